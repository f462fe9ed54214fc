//! What one source says of one entity, and how the sayings of several are merged.

use rustc_hash::FxHashSet;

use super::spill::Fields;
use crate::kb::store::{BETWEEN_FIELDS, BETWEEN_ITEMS, COUNT, DISAMBIGUATION, Field};

/// An entity as a source gives it. Only the id is required.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entity {
    /// The id, without control characters.
    pub id: String,
    /// The name. Without one, it is the id with spaces for underscores.
    pub name: String,
    /// The Wikidata id.
    pub wikidata: String,
    /// A sentence about it.
    pub description: String,
    /// Its classes and categories.
    pub types: Vec<String>,
    /// The superclasses of its types.
    pub parent_types: Vec<String>,
    /// Addresses or hosts.
    pub websites: Vec<String>,
    /// Incoming links. The larger of this and the number of links that the build sees is kept.
    pub inlinks: u32,
    /// It only lists the meanings of a name.
    pub disambiguation: bool,
}

/// Where a record comes from. Records of one id are merged in this order.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    /// It adds to an entity of another source, and is dropped if there is none.
    pub supplement: bool,
    /// Another record of this id in the same source is an error.
    pub unique: bool,
    pub source: u32,
    pub line: u32,
}

/// `text` with single spaces for all white space and control characters.
pub(super) fn tidy(text: &str) -> String {
    let mut tidy = String::with_capacity(text.len());
    for word in text.split(|letter: char| letter.is_whitespace() || letter.is_control()) {
        if !word.is_empty() && !tidy.is_empty() {
            tidy.push(' ');
        }
        tidy.push_str(word);
    }
    tidy
}

/// The host of an address, so that two pages of one site are the same website.
fn host(address: &str) -> String {
    let address = address.trim().to_lowercase();
    // An archived copy stands for the site that it copies.
    let archived =
        address.split_once("archive.org/web/").and_then(|(_, rest)| rest.split_once('/'));
    let address = archived.map_or(address.as_str(), |(_, original)| original);
    let rest = address.split_once("//").filter(|(scheme, _)| !scheme.contains(['/', '.']));
    let rest = rest.map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#', ' ']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next());
    tidy(host.unwrap_or_default().trim_start_matches("www.").trim_end_matches('.'))
}

fn join(items: impl Iterator<Item = String>) -> String {
    let mut seen = FxHashSet::default();
    let items = items.filter(|item| !item.is_empty() && seen.insert(item.clone()));
    items.collect::<Vec<_>>().join(BETWEEN_ITEMS.encode_utf8(&mut [0; 4]))
}

impl Entity {
    /// The record to sort: by id, then by origin.
    pub(super) fn record(&self, origin: Origin) -> Vec<u8> {
        let list = |items: &[String]| join(items.iter().map(|item| tidy(item)));
        let texts: [String; FIELDS] = [
            tidy(&self.name),
            tidy(&self.wikidata),
            tidy(&self.description),
            list(&self.types),
            list(&self.parent_types),
            join(self.websites.iter().map(|address| host(address))),
        ];
        let flag = if self.disambiguation { DISAMBIGUATION } else { 0 };
        let inlinks = self.inlinks.min(COUNT) | flag;
        let mut record = [self.id.as_bytes(), &[0]].concat();
        for number in
            [origin.supplement.into(), origin.source, origin.line, origin.unique.into(), inlinks]
        {
            record.extend(number.to_be_bytes());
        }
        record.extend(texts.join("\0").bytes());
        record
    }
}

const FIELDS: usize = Field::Websites as usize + 1;

/// The records of one id, so far.
pub(super) struct Merged {
    pub id: String,
    pub origin: Origin,
    /// The count, with the disambiguation flag.
    pub inlinks: u32,
    texts: [String; FIELDS],
}

impl Merged {
    pub fn read(record: &[u8]) -> Self {
        let mut fields = Fields(record);
        let id = fields.text().to_owned();
        let [supplement, source, line, unique, inlinks] = std::array::from_fn(|_| fields.number());
        let texts = std::array::from_fn(|_| fields.text().to_owned());
        Self {
            id,
            origin: Origin { supplement: supplement != 0, unique: unique != 0, source, line },
            inlinks,
            texts,
        }
    }

    /// Fills empty texts from `later`, and joins the lists.
    pub fn absorb(&mut self, later: Self) {
        let flag = (self.inlinks | later.inlinks) & DISAMBIGUATION;
        self.inlinks = (self.inlinks & COUNT).max(later.inlinks & COUNT) | flag;
        for (field, (own, other)) in self.texts.iter_mut().zip(later.texts).enumerate() {
            if own.is_empty() {
                *own = other;
            } else if field >= Field::Types as usize {
                // Wikidata's classes say more than categories do, so they come first.
                let lists = if later.origin.supplement { [&other, own] } else { [&*own, &other] };
                let items = lists.into_iter().flat_map(|list| list.split(BETWEEN_ITEMS));
                *own = join(items.map(str::to_owned));
            }
        }
        self.origin = later.origin;
    }

    /// The name, and the row to store.
    pub fn finish(mut self) -> (String, String) {
        let name = &mut self.texts[Field::Name as usize];
        if name.is_empty() {
            *name = tidy(&self.id.replace('_', " "));
        }
        (name.clone(), self.texts.join(BETWEEN_FIELDS.encode_utf8(&mut [0; 4])))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_website_is_its_host() {
        for address in [
            "https://WWW.Acme.org:80/a//b?c",
            "acme.org/a//b",
            " //me@acme.org. ",
            "https://web.archive.org/web/2009/http://acme.org/",
        ] {
            assert_eq!(super::host(address), "acme.org");
        }
    }
}
