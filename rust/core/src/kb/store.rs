//! Reads a knowledge base. Entities are numbered in the byte order of their ids.

use std::path::Path;

use super::column::{Array, Dictionary, Files, Rows};
use super::manifest::Manifest;
use crate::Result;

/// What being an entity's name, or its name without the qualifier, is worth in anchors.
const TITLE_WEIGHT: f32 = 5.0;
const SHORT_TITLE_WEIGHT: f32 = 1.0;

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
    /// The weighted sum of the three: the paper's g(q, e).
    pub score: f32,
}

impl Hit {
    pub(super) fn unpack([entity, evidence]: [u32; 2]) -> Self {
        let (title, short_title) = (evidence & TITLE != 0, evidence & SHORT_TITLE != 0);
        let anchors = evidence & COUNT;
        let score = anchors as f32
            + TITLE_WEIGHT * f32::from(title)
            + SHORT_TITLE_WEIGHT * f32::from(short_title);
        Self { entity, anchors, title, short_title, score }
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

/// An open knowledge base. A number that is no entity's has empty texts and no links.
pub struct KnowledgeBase {
    ids: Dictionary,
    details: Rows<u8>,
    inlinks: Array<u32>,
    outlinks: Rows<u32>,
    keys: Dictionary,
    hits: Rows<[u32; 2]>,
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
        let files = Files::Sealed(&manifest);
        let kb = Self {
            ids: Dictionary::open(files, "ids")?,
            details: Rows::open(files, "details")?,
            inlinks: Array::open(files, "inlinks.data")?,
            outlinks: Rows::open(files, "outlinks")?,
            keys: Dictionary::open(files, "keys")?,
            hits: Rows::open(files, "hits")?,
            embeddings: manifest
                .has("vectors.data")
                .then(|| Embeddings::open(files))
                .transpose()?,
            checksum: manifest.checksum(),
        };
        let count = kb.len();
        let known = |largest: Option<u32>| largest.is_none_or(|entity| (entity as usize) < count);
        files.require(kb.details.len() == count, "details")?;
        files.require(kb.inlinks.values().len() == count, "inlinks")?;
        files.require(kb.outlinks.len() == count, "outlinks")?;
        files.require(known(kb.outlinks.all().iter().copied().max()), "outlinks")?;
        files.require(kb.hits.len() == kb.keys.len(), "hits")?;
        files.require(known(kb.hits.all().iter().map(|hit| hit[0]).max()), "hits")?;
        Ok(kb)
    }

    /// The number of entities.
    pub fn len(&self) -> usize {
        self.ids.len()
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
        self.ids.find(id)
    }

    /// What a [normalised](super::normalize) key can mean: by score, then by incoming links.
    pub fn lookup<'a>(&'a self, key: &str) -> impl ExactSizeIterator<Item = Hit> + Clone + use<'a> {
        let hits = self.keys.find(key).map(|row| self.hits.get(row));
        hits.unwrap_or_default().iter().copied().map(Hit::unpack)
    }

    /// The id, as links are written.
    pub fn id(&self, entity: u32) -> &str {
        self.ids.strings.text(entity)
    }

    fn field(&self, entity: u32, field: Field) -> &str {
        let row = self.details.get(entity);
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

    fn flagged_inlinks(&self, entity: u32) -> u32 {
        self.inlinks.values().get(entity as usize).copied().unwrap_or(0)
    }

    /// How many pages link to it.
    pub fn inlinks(&self, entity: u32) -> u32 {
        self.flagged_inlinks(entity) & COUNT
    }

    /// The entities that its page links to, sorted.
    pub fn outlinks(&self, entity: u32) -> &[u32] {
        self.outlinks.get(entity)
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
