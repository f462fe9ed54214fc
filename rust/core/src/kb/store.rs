//! Reads a knowledge base. Entities are numbered in the byte order of their ids.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;
use std::sync::OnceLock;

use super::column::{Array, Dictionary, Files, Rows};
use super::index::{self, Index};
use super::manifest::{Manifest, PACKED};
use super::packed::Packed;
use super::variants::Variant;
use crate::Result;

/// What being an entity's name, or its name without the qualifier, is worth in anchors.
const TITLE_WEIGHT: f32 = 5.0;
const SHORT_TITLE_WEIGHT: f32 = 1.0;
/// Nobody keeps a longer list of entities by hand.
const LONGEST_TABLE: usize = 1_000_000;

pub(super) const TITLE: u32 = 1 << 31;
pub(super) const SHORT_TITLE: u32 = 1 << 30;
pub(super) const DISAMBIGUATION: u32 = 1 << 31;
/// The bits of a stored count that the flags above leave free.
pub(super) const COUNT: u32 = (1 << 30) - 1;

/// An entity's texts are one row: its [`Field`]s, and the items of a list, with these between.
pub(super) const BETWEEN_FIELDS: char = '\t';
pub(super) const BETWEEN_ITEMS: char = '\u{1f}';

#[derive(Clone, Copy)]
pub(super) enum Field {
    Name,
    Wikidata,
    Description,
    Types,
    ParentTypes,
    Websites,
    /// Only a packed knowledge base has them.
    Topics,
}

/// One entity that a key can mean, with the evidence for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The entity's number.
    pub entity: u32,
    /// How often the key is the text of a link to the entity.
    pub anchors: u32,
    /// The key is the entity's name.
    pub title: bool,
    /// The key is its name without a trailing `(...)` or `, ...` qualifier.
    pub short_title: bool,
    /// The key is this variant of its name. Only [`KnowledgeBase::matches`] knows variants.
    pub variant: Option<Variant>,
    /// The weighted sum of those: the paper's g(q, e).
    pub score: f32,
}

impl Hit {
    pub(super) fn unpack([entity, evidence]: [u32; 2]) -> Self {
        let (title, short_title) = (evidence & TITLE != 0, evidence & SHORT_TITLE != 0);
        let anchors = evidence & COUNT;
        let score = anchors as f32
            + TITLE_WEIGHT * f32::from(title)
            + SHORT_TITLE_WEIGHT * f32::from(short_title);
        Self { entity, anchors, title, short_title, variant: None, score }
    }

    /// The same entity and evidence as they are stored, unless the key is only a variant.
    fn exact(self) -> Option<[u32; 2]> {
        let flag = |set, flag| if set { flag } else { 0 };
        let evidence = self.anchors | flag(self.title, TITLE) | flag(self.short_title, SHORT_TITLE);
        (evidence != 0 || self.variant.is_none()).then_some([self.entity, evidence])
    }

    pub(super) fn with_variant(self, variant: Option<Variant>) -> Self {
        Self { variant, score: self.score + variant.map_or(0.0, Variant::weight), ..self }
    }
}

/// Unit vectors: one for each of `texts`, then one for each of `entities`.
struct Embeddings {
    texts: Dictionary,
    entities: Array<u32>,
    values: Array<f32>,
    dimensions: usize,
}

impl Embeddings {
    fn open(files: Files) -> Result<Self> {
        let texts = Dictionary::open(files, "vector-texts")?;
        let entities = Array::<u32>::open(files, "vector-entities.data")?;
        let values = Array::<f32>::open(files, "vectors.data")?;
        let (rows, size) = (texts.len() + entities.values().len(), values.values().len());
        let dimensions = size.checked_div(rows).unwrap_or(0);
        files.require(dimensions > 0 && dimensions * rows == size, "vectors.data")?;
        let bounded = values.values().iter().fold(true, |all, value| all & (value.abs() < 1.001));
        files.require(bounded && entities.values().is_sorted(), "vectors.data")?;
        Ok(Self { texts, entities, values, dimensions })
    }

    fn row(&self, row: usize) -> Option<&[f32]> {
        self.values.values().chunks_exact(self.dimensions).nth(row)
    }
}

/// The arrays that a build writes.
pub(super) struct Columns {
    ids: Dictionary,
    details: Rows<u8>,
    inlinks: Array<u32>,
    outlinks: Rows<u32>,
    keys: Dictionary,
    hits: Rows<[u32; 2]>,
}

impl Columns {
    fn open(files: Files) -> Result<Self> {
        let own = Self {
            ids: Dictionary::open(files, "ids")?,
            details: Rows::open(files, "details")?,
            inlinks: Array::open(files, "inlinks.data")?,
            outlinks: Rows::open(files, "outlinks")?,
            keys: Dictionary::open(files, "keys")?,
            hits: Rows::open(files, "hits")?,
        };
        let count = own.ids.len();
        let known = |largest: Option<u32>| largest.is_none_or(|entity| (entity as usize) < count);
        files.require(own.details.len() == count, "details")?;
        files.require(own.inlinks.values().len() == count, "inlinks")?;
        files.require(own.outlinks.len() == count, "outlinks")?;
        files.require(known(own.outlinks.all().iter().copied().max()), "outlinks")?;
        files.require(own.hits.len() == own.keys.len(), "hits")?;
        files.require(known(own.hits.all().iter().map(|hit| hit[0]).max()), "hits")?;
        Ok(own)
    }
}

pub(super) enum Store {
    Built(Box<Columns>),
    Packed(Packed),
}

/// An open knowledge base. A number that is no entity's has empty texts and no links.
pub struct KnowledgeBase {
    pub(super) store: Store,
    /// Where none is stored, it is made on first use.
    index: OnceLock<Index>,
    embeddings: Option<Embeddings>,
    checksum: u64,
}

impl KnowledgeBase {
    /// Maps the folder and verifies all of it.
    ///
    /// # Errors
    /// [`Error::KnowledgeBase`](crate::Error) if it is missing, damaged or of another format.
    pub fn open(folder: &Path) -> Result<Self> {
        let manifest = Manifest::read(folder)?;
        let (files, packed) = (Files::Sealed(&manifest), manifest.version == PACKED);
        let store = match packed {
            true => Store::Packed(Packed::open(files)?),
            false => Store::Built(Columns::open(files)?.into()),
        };
        let index = (packed || manifest.has(index::KEYS)).then(|| Index::open(&manifest));
        let embeddings = manifest.has("vectors.data").then(|| Embeddings::open(files));
        Ok(Self {
            store,
            index: index.transpose()?.map(OnceLock::from).unwrap_or_default(),
            embeddings: embeddings.transpose()?,
            checksum: manifest.checksum(),
        })
    }

    /// The number of entities.
    pub fn len(&self) -> usize {
        match &self.store {
            Store::Built(own) => own.ids.len(),
            Store::Packed(own) => own.count,
        }
    }

    /// Whether it is a list that someone chose, whose counts say nothing about the world.
    pub fn is_table(&self) -> bool {
        let unlinked = matches!(&self.store, Store::Built(own) if own.outlinks.all().is_empty());
        unlinked && self.len() <= LONGEST_TABLE
    }

    /// What stands before an id in the address of its page, or nothing.
    pub fn site(&self) -> &str {
        match &self.store {
            Store::Built(_) => "",
            Store::Packed(own) => own.site(),
        }
    }

    /// Whether there are no entities.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A hash of the contents: the same sources give the same one.
    pub fn checksum(&self) -> u64 {
        self.checksum
    }

    /// The entity with exactly this id.
    pub fn find(&self, id: &str) -> Option<u32> {
        match &self.store {
            Store::Built(own) => own.ids.find(id),
            Store::Packed(own) => own.find(id),
        }
    }

    /// What a [normalised](super::normalize) key can mean: by score, then by incoming links.
    pub fn lookup<'a>(&'a self, key: &str) -> impl ExactSizeIterator<Item = Hit> + Clone + use<'a> {
        let hits: Cow<[[u32; 2]]> = match &self.store {
            Store::Built(own) => own.keys.find(key).map_or(&[][..], |row| own.hits.get(row)).into(),
            Store::Packed(_) => {
                let mut hits: Vec<_> = self.matches(key).filter_map(Hit::exact).collect();
                // The bits of numbers that are not negative have the order of the numbers.
                let order = |hit: Hit| (hit.score.to_bits(), self.inlinks(hit.entity));
                hits.sort_by_key(|&hit| Reverse(order(Hit::unpack(hit))));
                hits.into()
            }
        };
        (0..hits.len()).map(move |at| Hit::unpack(hits[at]))
    }

    /// Every key in order, with its hits. A packed knowledge base lists none.
    pub fn keys(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = Hit>)> {
        let columns = if let Store::Built(columns) = &self.store { Some(columns) } else { None };
        columns.into_iter().flat_map(|own| {
            let hits = |row| own.hits.get(row).iter().copied().map(Hit::unpack);
            (0..own.keys.len() as u32).map(move |row| (own.keys.strings.text(row), hits(row)))
        })
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::in_memory(self))
    }

    /// What a key can mean as a name or as a [`Variant`] of one, the likeliest first.
    pub fn matches<'a>(&'a self, key: &str) -> impl Iterator<Item = Hit> + use<'a> {
        let count = self.len();
        self.index().hits(key).take_while(move |hit| (hit.entity as usize) < count)
    }

    /// The keys of which `key` may be a misspelling, each with the number of edits.
    pub fn near(&self, key: &str) -> Vec<(String, u8)> {
        self.index().near(key)
    }

    /// The id, as links are written.
    pub fn id(&self, entity: u32) -> &str {
        match &self.store {
            Store::Built(own) => own.ids.strings.text(entity),
            Store::Packed(own) => own.record(entity).map_or("", |record| &record.id),
        }
    }

    fn field(&self, entity: u32, field: Field) -> &str {
        let row = match &self.store {
            Store::Built(own) => own.details.get(entity),
            Store::Packed(own) => {
                own.record(entity).map_or("", |record| &record.details).as_bytes()
            }
        };
        let mut ends = memchr::memchr_iter(BETWEEN_FIELDS as u8, row);
        let start = (field as usize)
            .checked_sub(1)
            .map_or(0, |before| ends.nth(before).map_or(row.len(), |at| at + 1));
        str::from_utf8(&row[start..ends.next().unwrap_or(row.len())]).unwrap_or_default()
    }

    fn list(&self, entity: u32, field: Field) -> impl Iterator<Item = &str> + Clone {
        self.field(entity, field).split_terminator(BETWEEN_ITEMS)
    }

    /// The name; for Wikipedia, the title with spaces.
    pub fn name(&self, entity: u32) -> &str {
        self.field(entity, Field::Name)
    }

    /// The Wikidata id, or nothing.
    pub fn wikidata(&self, entity: u32) -> &str {
        self.field(entity, Field::Wikidata)
    }

    /// A sentence about the entity, or nothing.
    pub fn description(&self, entity: u32) -> &str {
        self.field(entity, Field::Description)
    }

    /// Its classes, infobox type and categories.
    pub fn types(&self, entity: u32) -> impl Iterator<Item = &str> + Clone {
        self.list(entity, Field::Types)
    }

    /// The classes of which its types are subclasses.
    pub fn parent_types(&self, entity: u32) -> impl Iterator<Item = &str> + Clone {
        self.list(entity, Field::ParentTypes)
    }

    /// The hosts of its websites, in lower case and without `www.`.
    pub fn websites(&self, entity: u32) -> impl Iterator<Item = &str> + Clone {
        self.list(entity, Field::Websites)
    }

    /// Words that go with it, where they stand in for a description.
    pub fn topics(&self, entity: u32) -> impl Iterator<Item = &str> + Clone {
        self.list(entity, Field::Topics)
    }

    fn flagged_inlinks(&self, entity: u32) -> u32 {
        match &self.store {
            Store::Built(own) => own.inlinks.values().get(entity as usize).copied().unwrap_or(0),
            Store::Packed(own) => own.record(entity).map_or(0, |record| record.inlinks),
        }
    }

    /// How many pages link to it.
    pub fn inlinks(&self, entity: u32) -> u32 {
        self.flagged_inlinks(entity) & COUNT
    }

    /// The entities that its page links to, sorted.
    pub fn outlinks(&self, entity: u32) -> &[u32] {
        match &self.store {
            Store::Built(own) => own.outlinks.get(entity),
            Store::Packed(own) => own.record(entity).map_or(&[], |record| &record.outlinks),
        }
    }

    /// Whether it is a page that only lists the meanings of a name.
    pub fn is_disambiguation(&self, entity: u32) -> bool {
        self.flagged_inlinks(entity) & DISAMBIGUATION != 0
    }

    /// The length of a vector; 0 without embeddings.
    pub fn dimensions(&self) -> usize {
        self.embeddings.as_ref().map_or(0, |embeddings| embeddings.dimensions)
    }

    /// The entity's unit vector.
    pub fn entity_vector(&self, entity: u32) -> Option<&[f32]> {
        let embeddings = self.embeddings.as_ref()?;
        let row = embeddings.entities.values().binary_search(&entity).ok()?;
        embeddings.row(embeddings.texts.len() + row)
    }

    /// The unit vector of a word's or a mention's key.
    pub fn text_vector(&self, key: &str) -> Option<&[f32]> {
        let embeddings = self.embeddings.as_ref()?;
        embeddings.row(embeddings.texts.find(key)? as usize)
    }
}
