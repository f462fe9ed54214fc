//! A knowledge base in a few bytes for each entity: no descriptions, websites or vectors.
//!
//! A row of `entities` is a block of records, which is unpacked on first use. A record is numbers:
//! the length that its id shares with the one before, the rest of the id, its incoming links and
//! disambiguation flag, its Wikidata number, and the lists of its name (if the id does not spell
//! it), types, topics and outgoing links. The first three lists are of rows of `words`, whose first
//! row is the site's address, and the last is of differences.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::column::{Files, RowWriter, Rows, put_number, take_number};
use super::index::Index;
use super::manifest::{Manifest, PACKED};
use super::store::{BETWEEN_FIELDS, BETWEEN_ITEMS, COUNT, DISAMBIGUATION, KnowledgeBase, Store};
use crate::{Error, Result};

const BLOCK: usize = 12;

/// One entity, as a build stores it.
pub(super) struct Record {
    pub id: Box<str>,
    pub details: Box<str>,
    pub inlinks: u32,
    pub outlinks: Box<[u32]>,
}

pub(super) struct Packed {
    blocks: Rows<u8>,
    words: Rows<u8>,
    unpacked: Vec<OnceLock<Box<[Record]>>>,
    pub count: usize,
}

/// Turns the id before into the one at the front of `bytes`.
fn take_id(bytes: &mut &[u8], id: &mut Vec<u8>) -> Option<()> {
    id.truncate(take_number(bytes)? as usize);
    let length = take_number(bytes)? as usize;
    id.extend(bytes.split_off(..length)?);
    Some(())
}

fn take_list(bytes: &mut &[u8]) -> Option<Vec<u32>> {
    (0..take_number(bytes)?).map(|_| take_number(bytes)).collect()
}

impl Packed {
    pub fn open(files: Files) -> Result<Self> {
        let (blocks, words) = (Rows::open(files, "entities")?, Rows::open(files, "words")?);
        let unpacked = std::iter::repeat_with(OnceLock::new).take(blocks.len()).collect();
        let last = blocks.len().saturating_sub(1);
        let mut own = Self { blocks, words, unpacked, count: 0 };
        own.count = last * BLOCK + own.unpack(last).len();
        files.require(own.count > last * BLOCK, "entities")?;
        Ok(own)
    }

    pub fn site(&self) -> &str {
        self.words.text(0)
    }

    fn take_record(&self, bytes: &mut &[u8], id: &mut Vec<u8>) -> Option<Record> {
        take_id(bytes, id)?;
        let (id, inlinks, wikidata) =
            (str::from_utf8(id).ok()?, take_number(bytes)?, take_number(bytes)?);
        let mut details = match take_list(bytes)?.first() {
            Some(&name) => self.words.text(name).to_owned(),
            None => id.replace('_', " "),
        };
        details.push(BETWEEN_FIELDS);
        if wikidata > 0 {
            details += &format!("Q{wikidata}");
        }
        // The fields that lie before the types, and then before the topics, are empty.
        for fields in [2, 3] {
            details.extend(std::iter::repeat_n(BETWEEN_FIELDS, fields));
            for _ in 0..take_number(bytes)? {
                details += self.words.text(take_number(bytes)?);
                details.push(BETWEEN_ITEMS);
            }
        }
        let targets = take_list(bytes)?.into_iter().scan(0_u32, |target, step| {
            *target = target.checked_add(step)?;
            ((*target as usize) < self.count).then_some(*target)
        });
        Some(Record {
            id: id.into(),
            details: details.into(),
            inlinks: inlinks >> 1 & COUNT | if inlinks & 1 == 1 { DISAMBIGUATION } else { 0 },
            outlinks: targets.collect(),
        })
    }

    fn unpack(&self, block: usize) -> Box<[Record]> {
        let (mut bytes, mut id) = (self.blocks.get(block as u32), Vec::new());
        std::iter::from_fn(|| self.take_record(&mut bytes, &mut id)).take(BLOCK).collect()
    }

    fn block(&self, block: usize) -> &[Record] {
        self.unpacked.get(block).map_or(&[], |own| own.get_or_init(|| self.unpack(block)))
    }

    pub fn record(&self, entity: u32) -> Option<&Record> {
        self.block(entity as usize / BLOCK).get(entity as usize % BLOCK)
    }

    pub fn find(&self, id: &str) -> Option<u32> {
        let (mut low, mut high) = (0, self.blocks.len());
        while high - low > 1 {
            let (middle, mut first) = (low.midpoint(high), Vec::new());
            take_id(&mut self.blocks.get(middle as u32), &mut first)?;
            (low, high) = if *first <= *id.as_bytes() { (middle, high) } else { (low, middle) };
        }
        let place = self.block(low).iter().position(|record| *record.id == *id)?;
        Some((low * BLOCK + place) as u32)
    }
}

fn put_list(bytes: &mut Vec<u8>, numbers: impl Iterator<Item = u32> + Clone) {
    put_number(bytes, numbers.clone().count() as u32);
    numbers.for_each(|number| put_number(bytes, number));
}

/// Packs a built knowledge base into `folder`. `topics` has a list of words for each entity, and
/// `site` is what stands before an id in the address of its page.
pub fn pack(kb: &KnowledgeBase, topics: &[Vec<String>], site: &str, folder: &Path) -> Result<()> {
    let is_plain = |word: &String| !word.contains(char::is_control);
    if matches!(kb.store, Store::Packed(_))
        || topics.len() != kb.len()
        || !topics.iter().flatten().all(is_plain)
    {
        let cause = "packing needs a built knowledge base, and a list of words for each entity";
        return Err(Error::KnowledgeBase(cause.into()));
    }
    let lists = |entity: u32| -> [Vec<&str>; 3] {
        let name = Some(kb.name(entity)).filter(|name| **name != kb.id(entity).replace('_', " "));
        let topics = topics[entity as usize].iter().map(String::as_str);
        [Vec::from_iter(name), kb.types(entity).collect(), topics.collect()]
    };
    let mut numbers: FxHashMap<&str, u32> = FxHashMap::default();
    for word in (0..kb.len() as u32).flat_map(lists).flatten() {
        *numbers.entry(word).or_default() += 1;
    }
    let mut commonest: Vec<_> =
        numbers.iter().map(|(&word, &count)| (Reverse(count), word)).collect();
    commonest.sort_unstable();
    let mut words = RowWriter::create(folder, "words")?;
    words.push(site.as_bytes())?;
    for (_, word) in commonest {
        numbers.insert(word, words.len());
        words.push(word.as_bytes())?;
    }
    words.finish()?;

    let mut blocks = RowWriter::create(folder, "entities")?;
    for first in (0..kb.len()).step_by(BLOCK) {
        let (mut bytes, mut before) = (Vec::new(), "");
        for entity in first as u32..kb.len().min(first + BLOCK) as u32 {
            let id = kb.id(entity);
            let shared = id.bytes().zip(before.bytes()).take_while(|(a, b)| a == b).count();
            put_number(&mut bytes, shared as u32);
            put_number(&mut bytes, (id.len() - shared) as u32);
            bytes.extend(&id.as_bytes()[shared..]);
            put_number(
                &mut bytes,
                kb.inlinks(entity) << 1 | u32::from(kb.is_disambiguation(entity)),
            );
            let wikidata = kb.wikidata(entity).strip_prefix('Q').and_then(|own| own.parse().ok());
            put_number(&mut bytes, wikidata.unwrap_or(0));
            for list in lists(entity) {
                put_list(&mut bytes, list.iter().map(|word| numbers[word]));
            }
            let targets = kb.outlinks(entity);
            let previous = std::iter::once(&0).chain(targets);
            put_list(&mut bytes, targets.iter().zip(previous).map(|(own, before)| own - before));
            before = id;
        }
        blocks.push(&bytes)?;
    }
    blocks.finish()?;
    Index::store(kb, folder)?;
    Manifest::seal_as(folder, PACKED)
}
