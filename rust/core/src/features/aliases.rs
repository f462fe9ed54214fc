//! Aliases gathered from the links of the training corpus.

use rustc_hash::FxHashMap;

/// For the hash of each key, the entities that it was linked to and the documents that did so.
#[derive(Debug, Default)]
pub struct Aliases(FxHashMap<u64, Vec<(u32, Vec<u32>)>>);

impl Aliases {
    /// Records that these training documents link `key` to `entity`.
    pub fn insert(&mut self, key: u64, entity: u32, documents: Vec<u32>) {
        self.0.entry(key).or_default().push((entity, documents));
    }

    /// The entities of a key, each with the number of documents, `own` apart, that link it.
    ///
    /// Every link of a training document is among the aliases, and few of a new document's are,
    /// so a training document must not see its own.
    pub fn get(&self, key: u64, own: Option<u32>) -> impl Iterator<Item = (u32, u32)> {
        let counted = self.0.get(&key).into_iter().flatten().map(move |(entity, documents)| {
            (*entity, documents.iter().filter(|&&document| Some(document) != own).count() as u32)
        });
        counted.filter(|&(_, count)| count > 0)
    }
}
