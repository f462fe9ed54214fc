//! Wikidata's JSON dump: an array with one item on each line, or the same lines without the array.
//!
//! An item names its classes by id, and their labels may come later in the dump. So items wait on
//! disk until the end, and only the labels of classes are held in memory.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::dump::{Fault, Piece};
use super::entity::tidy;
use super::spill::{Fields, Sorter, Spool};
use super::{Builder, Entity, Origin};
use crate::Result;
use crate::batch::Pool;

/// The classes of disambiguation pages (two), set indices, family names and given names (four).
const DISAMBIGUATION: [&str; 8] = [
    "Q4167410",
    "Q22808320",
    "Q15623926",
    "Q101352",
    "Q202444",
    "Q12308941",
    "Q11879590",
    "Q3409032",
];
/// The code of a label that holds for all languages.
const EVERY_LANGUAGE: &str = "mul";

/// How one dump is read, and whether its array is open.
pub(super) struct Brackets {
    language: Option<String>,
    enrich: bool,
    open: bool,
}

impl Brackets {
    pub fn new(language: Option<String>, enrich: bool) -> Self {
        Self { language, enrich, open: false }
    }
}

#[derive(Default)]
struct Item {
    id: String,
    label: String,
    description: String,
    /// Its Wikipedia page, with underscores.
    page: String,
    sitelinks: u32,
    aliases: Vec<String>,
    classes: Vec<String>,
    superclasses: Vec<String>,
    websites: Vec<String>,
}

enum Line {
    Item(Box<Item>),
    Bracket { opens: bool },
    Other,
}

/// A line of the dump. Its objects are not parsed yet: most of each is for other languages.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    id: String,
    labels: Option<&'a RawValue>,
    descriptions: Option<&'a RawValue>,
    aliases: Option<&'a RawValue>,
    sitelinks: Option<&'a RawValue>,
    claims: Option<Claims>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Claims {
    #[serde(rename = "P31")]
    instance_of: Vec<Statement>,
    #[serde(rename = "P279")]
    subclass_of: Vec<Statement>,
    #[serde(rename = "P856")]
    official_website: Vec<Statement>,
}

#[derive(Deserialize)]
struct Statement {
    #[serde(default)]
    rank: String,
    mainsnak: Option<Snak>,
}

#[derive(Deserialize)]
struct Snak {
    datavalue: Option<Holder<Target>>,
}

/// A label, a sitelink or a statement's value.
#[derive(Default, Deserialize)]
struct Holder<T = String> {
    #[serde(alias = "title")]
    value: T,
}

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "kebab-case")]
enum Target {
    Number { numeric_id: u64 },
    Id { id: String },
    Text(String),
}

type Object<'a> = FxHashMap<String, &'a RawValue>;

fn object(json: Option<&RawValue>) -> serde_json::Result<Object<'_>> {
    // Older dumps write an empty object as PHP does.
    serde_json::from_str(json.map(RawValue::get).filter(|&json| json != "[]").unwrap_or("{}"))
}

fn get<T: DeserializeOwned + Default>(object: &Object, key: &str) -> serde_json::Result<T> {
    object.get(key).map_or(Ok(T::default()), |json| serde_json::from_str(json.get()))
}

/// The values of statements, the preferred first and the deprecated left out.
fn values(mut statements: Vec<Statement>) -> Vec<String> {
    statements.retain(|statement| statement.rank != "deprecated");
    statements.sort_by_key(|statement| statement.rank != "preferred");
    let targets = statements.into_iter().filter_map(|statement| statement.mainsnak?.datavalue);
    let texts = targets.map(|target| match target.value {
        Target::Number { numeric_id } => format!("Q{numeric_id}"),
        Target::Id { id: text } | Target::Text(text) => tidy(&text),
    });
    texts.filter(|text| !text.is_empty()).collect()
}

fn item(record: Record, language: &str, site: &str) -> serde_json::Result<Item> {
    let text = |object: &Object, key| get(object, key).map(|text: Holder| tidy(&text.value));
    let (labels, aliases) = (object(record.labels)?, object(record.aliases)?);
    let (claims, sitelinks) = (record.claims.unwrap_or_default(), object(record.sitelinks)?);
    let mut item = Item {
        id: tidy(&record.id),
        description: text(&object(record.descriptions)?, language)?,
        page: text(&sitelinks, site)?.replace(' ', "_"),
        sitelinks: sitelinks.len() as u32,
        classes: values(claims.instance_of),
        superclasses: values(claims.subclass_of),
        websites: values(claims.official_website),
        ..Item::default()
    };
    for language in [language, EVERY_LANGUAGE] {
        if item.label.is_empty() {
            item.label = text(&labels, language)?;
        }
        let aliases: Vec<Holder> = get(&aliases, language)?;
        item.aliases.extend(aliases.iter().map(|alias| tidy(&alias.value)));
    }
    Ok(item)
}

fn line(piece: Piece, language: &str, site: &str) -> std::result::Result<Line, Fault> {
    let json = match piece.text()?.trim().trim_end_matches(',') {
        "" => return Ok(Line::Other),
        bracket @ ("[" | "]") => return Ok(Line::Bracket { opens: bracket == "[" }),
        json => json,
    };
    let fault = |error: serde_json::Error| {
        let message = error.to_string();
        let cause: String =
            message.split(" at line").next().unwrap_or("").chars().take(99).collect();
        Fault(0, format!("each line must hold one whole item, and this does not ({cause})"))
    };
    let item = serde_json::from_str(json).and_then(|record| item(record, language, site));
    let item = item.map_err(fault)?;
    match item.id.chars().next() {
        None => Err(Fault(0, "each line must hold one item, and this has no id".into())),
        Some('Q') => Ok(Line::Item(Box::new(item))),
        // Properties and lexemes are nothing that a mention names.
        Some(_) => Ok(Line::Other),
    }
}

/// The items that wait for the labels of their classes.
pub(super) struct Waiting {
    items: Spool,
    labels: Spool,
    classes: FxHashSet<String>,
}

impl Waiting {
    pub fn create(scratch: &Path) -> Result<Self> {
        let items = Spool::create(scratch.join("items"))?;
        let labels = Spool::create(scratch.join("labels"))?;
        Ok(Self { items, labels, classes: FxHashSet::default() })
    }

    /// Turns the items into entities, with labels for their types and parent types.
    pub fn release(self, pool: &Pool, entities: &mut Sorter) -> Result<()> {
        let mut known = FxHashMap::default();
        self.labels.close()?.each(pool, |record| {
            let mut fields = Fields(record);
            if let Some(class) = self.classes.get(fields.text()) {
                known.insert(class.as_str(), (fields.text().to_owned(), fields.text().to_owned()));
            }
            Ok(())
        })?;
        // A class that the dump lacks, or does not label, keeps its id.
        let label = |class: &str| {
            let label = known.get(class).map(|known| known.0.as_str());
            label.filter(|label| !label.is_empty()).unwrap_or(class).to_owned()
        };
        let record = |record: &[u8]| {
            let mut fields = Fields(record);
            let [supplement, source, inlinks] = std::array::from_fn(|_| fields.number());
            let [id, name, wikidata, description, classes, websites] =
                std::array::from_fn(|_| fields.text());
            let classes = classes.split_terminator('\t');
            let parents = classes.clone().filter_map(|class| known.get(class));
            let entity = Entity {
                id: id.to_owned(),
                name: name.to_owned(),
                wikidata: wikidata.to_owned(),
                description: description.to_owned(),
                disambiguation: classes.clone().any(|class| DISAMBIGUATION.contains(&class)),
                types: classes.map(label).collect(),
                parent_types: parents.flat_map(|k| k.1.split_terminator('\t')).map(label).collect(),
                websites: websites.split_terminator('\t').map(str::to_owned).collect(),
                inlinks,
            };
            entity.record(Origin { supplement: supplement != 0, unique: false, source, line: 0 })
        };
        self.items.close()?.map(pool, record, |record| entities.push(pool, &[&record]))
    }
}

impl Builder {
    /// The language to read, and the key of its Wikipedia among an item's sitelinks.
    fn language_and_site(&self, dump: &Brackets) -> (String, String) {
        let site = self.site.clone().unwrap_or_default();
        let language = dump.language.clone().unwrap_or(site.language);
        let language = if language.is_empty() { "en".into() } else { language };
        let usual = format!("{}wiki", language.replace('-', "_"));
        (language, if site.database.is_empty() { usual } else { site.database })
    }

    pub(super) fn add_items(
        &mut self,
        pool: &Pool,
        dump: &mut Brackets,
        pieces: &[Piece],
    ) -> Result<()> {
        let (language, site) = self.language_and_site(dump);
        for line in self.parse_all(pool, pieces, |piece| line(piece, &language, &site))? {
            match line {
                Line::Item(item) => self.add_item(&item, dump.enrich)?,
                Line::Bracket { opens } => dump.open = opens,
                Line::Other => {}
            }
        }
        Ok(())
    }

    fn add_item(&mut self, item: &Item, enrich: bool) -> Result<()> {
        let label = [item.id.as_str(), &item.label, &item.superclasses.join("\t")].join("\0");
        self.waiting.labels.push(&[label.as_bytes()])?;
        self.waiting.classes.extend(item.superclasses.iter().cloned());
        // The number of wikis with an article on an item stands in for the links it lacks.
        let (id, name, count) = match enrich {
            true if !item.page.is_empty() => (&item.page, "", 0),
            false if !item.label.is_empty() => (&item.id, item.label.as_str(), item.sitelinks),
            _ => return Ok(()),
        };
        self.waiting.classes.extend(item.classes.iter().cloned());
        let classes = if item.classes.is_empty() { &item.superclasses } else { &item.classes };
        let numbers = [enrich.into(), self.origin(0).source, count].map(u32::to_be_bytes);
        let (classes, websites) = (classes.join("\t"), item.websites.join("\t"));
        let texts = [id.as_str(), name, &item.id, &item.description, &classes, &websites];
        self.waiting.items.push(&[numbers.as_flattened(), texts.join("\0").as_bytes()])?;
        self.add_alias(&item.label, id, count.max(1))?;
        item.aliases.iter().try_for_each(|alias| self.add_alias(alias, id, (count / 4).max(1)))
    }

    /// Reads the last line, which lacks its line end, and says whether the dump is whole.
    pub(super) fn end_items(
        &mut self,
        pool: &Pool,
        mut dump: Brackets,
        rest: Piece,
    ) -> Result<bool> {
        if line(rest, "", "").is_err() {
            return Ok(false);
        }
        self.add_items(pool, &mut dump, &[rest])?;
        Ok(!dump.open)
    }
}
