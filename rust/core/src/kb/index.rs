//! Every key, and every variant of a name, in one automaton that leads to their entities.
//!
//! A key's value is where its list starts. Each item of a list is an entity, a byte of flags, and
//! then its anchors if it has any.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use fst::{IntoStreamer, Map, MapBuilder, Streamer};

use super::column::{put_number, take_number};
use super::manifest::{Manifest, at};
use super::spelling::Misspellings;
use super::store::{COUNT, Hit, KnowledgeBase, SHORT_TITLE, TITLE};
use super::variants::{self, Variant, bare};
use super::{key::without_qualifier, normalize};
use crate::Result;

/// The files' names hold the version of the variants and of the lists.
pub(super) const KEYS: &str = "names1.fst";
const LISTS: &str = "names1.data";

/// The flags are the title's two, these two, and in the lowest three bits a variant.
const ANCHORED: u8 = 1 << 5;
const LAST: u8 = 1 << 4;

/// Outside a table, only so many entities, with at least so many links, go by a part of their name.
const WELL_KNOWN: (usize, u32) = (500_000, 6);
/// The most entities that share one variant of one kind.
const NAMESAKES: usize = 4;
/// The most keys that a misspelling finds.
const MOST_NEAR: usize = 16;

enum Bytes {
    Mapped(memmap2::Mmap),
    Owned(Vec<u8>),
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Mapped(bytes) => bytes,
            Self::Owned(bytes) => bytes,
        }
    }
}

pub(super) struct Index {
    /// Nothing stands for no keys.
    keys: Option<Map<Bytes>>,
    lists: Bytes,
}

/// The variants of the entities' names, sorted by key.
fn derived(kb: &KnowledgeBase) -> Vec<(String, Variant, u32)> {
    let mut known: Vec<u32> = (0..kb.len() as u32).collect();
    if !kb.is_table() {
        known.retain(|&entity| kb.inlinks(entity) >= WELL_KNOWN.1 && !kb.is_disambiguation(entity));
        known.sort_by_key(|&entity| Reverse(kb.inlinks(entity)));
        known.truncate(WELL_KNOWN.0);
    }
    let mut all = Vec::new();
    for entity in known {
        let parts = variants::parts(kb.name(entity)).into_iter();
        all.extend(parts.map(|(key, variant)| (key, variant, entity)));
    }
    let mut strip = |key: &str, entity| {
        all.extend((bare(key) != key).then(|| (bare(key).to_owned(), Variant::Bare, entity)));
    };
    if kb.is_table() {
        kb.keys().for_each(|(key, hits)| hits.for_each(|hit| strip(key, hit.entity)));
    } else {
        for entity in 0..kb.len() as u32 {
            let name = kb.name(entity);
            strip(&normalize(without_qualifier(name).unwrap_or(name)), entity);
            // A comma may stand before the legal form.
            name.contains(", ").then(|| strip(&normalize(name), entity));
        }
    }
    let order =
        |&(_, variant, entity): &(_, _, u32)| (variant, Reverse(kb.inlinks(entity)), entity);
    all.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| order(a).cmp(&order(b))));
    all.dedup();
    all
}

fn put_list(kb: &KnowledgeBase, hits: &mut [Hit], bytes: &mut Vec<u8>) {
    let worth = |hit: &Hit| hit.score + 0.5 * (kb.inlinks(hit.entity) + 1).ilog2() as f32;
    hits.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
    for (at, hit) in hits.iter().enumerate() {
        let flags = [
            (hit.title, (TITLE >> 24) as u8),
            (hit.short_title, (SHORT_TITLE >> 24) as u8),
            (hit.anchors > 0, ANCHORED),
            (at + 1 == hits.len(), LAST),
        ];
        let variant = hit.variant.map_or(0, |variant| variant as u8 + 1);
        put_number(bytes, hit.entity);
        bytes.push(flags.iter().filter(|flag| flag.0).fold(variant, |all, flag| all | flag.1));
        if hit.anchors > 0 {
            put_number(bytes, hit.anchors);
        }
    }
}

fn write(kb: &KnowledgeBase, automaton: impl Write, mut lists: impl Write) -> io::Result<()> {
    let mut automaton = MapBuilder::new(automaton).map_err(io::Error::other)?;
    let derived = derived(kb);
    let (mut exact, mut loose) =
        (kb.keys().peekable(), derived.chunk_by(|a, b| a.0 == b.0).peekable());
    let (mut hits, mut bytes, mut written) = (Vec::<Hit>::new(), Vec::new(), 0);
    loop {
        let next = [exact.peek().map(|own| own.0), loose.peek().map(|own| own[0].0.as_str())];
        let Some(key) = next.into_iter().flatten().min() else { break };
        if let Some((_, own)) = exact.next_if(|own| own.0 == key) {
            hits.extend(own);
        }
        let kinds = loose.next_if(|own| own[0].0 == key).unwrap_or_default();
        for (_, variant, entity) in
            kinds.chunk_by(|a, b| a.1 == b.1).flat_map(|kind| kind.iter().take(NAMESAKES))
        {
            match hits.iter_mut().find(|hit| hit.entity == *entity) {
                Some(hit) if hit.variant.is_some() => {}
                Some(hit) => *hit = hit.with_variant(Some(*variant)),
                None => hits.push(Hit::unpack([*entity, 0]).with_variant(Some(*variant))),
            }
        }
        if !hits.is_empty() {
            put_list(kb, &mut hits, &mut bytes);
            automaton.insert(key, written).map_err(io::Error::other)?;
            lists.write_all(&bytes)?;
            written += bytes.len() as u64;
        }
        hits.clear();
        bytes.clear();
    }
    automaton.finish().map_err(io::Error::other)?;
    lists.flush()
}

impl Index {
    pub fn open(manifest: &Manifest) -> Result<Self> {
        let keys = Map::new(Bytes::Mapped(manifest.verified(KEYS)?));
        let keys = keys.map_err(|_| manifest.damaged(KEYS, "is no automaton"))?;
        Ok(Self { keys: Some(keys), lists: Bytes::Mapped(manifest.verified(LISTS)?) })
    }

    /// Writes the index of a knowledge base that was built, not packed.
    pub fn store(kb: &KnowledgeBase, folder: &Path) -> Result<()> {
        let create = |name| File::create(folder.join(name)).map(BufWriter::new).map_err(at(folder));
        write(kb, create(KEYS)?, create(LISTS)?).map_err(at(folder))
    }

    /// The index of a knowledge base that was built without one.
    pub fn in_memory(kb: &KnowledgeBase) -> Self {
        let (mut keys, mut lists) = (Vec::new(), Vec::new());
        // Only keys that are out of order, which no build writes, make this fail.
        let written = write(kb, &mut keys, &mut lists).ok();
        let keys = written.and_then(|()| Map::new(Bytes::Owned(keys)).ok());
        Self { keys, lists: Bytes::Owned(lists) }
    }

    /// `fst` may panic on malformed bytes, which only a forged checksum lets through.
    fn ask<T: Default>(&self, question: impl FnOnce(&Map<Bytes>) -> T) -> T {
        catch_unwind(AssertUnwindSafe(|| self.keys.as_ref().map(question)))
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    pub fn hits<'a>(&'a self, key: &str) -> impl Iterator<Item = Hit> + use<'a> {
        let start = self.ask(|keys| keys.get(key));
        let mut bytes = start.and_then(|at| self.lists.as_ref().get(at as usize..)).unwrap_or(&[]);
        std::iter::from_fn(move || {
            let (entity, flags) = (take_number(&mut bytes)?, *bytes.split_off_first()?);
            let anchors = if flags & ANCHORED == 0 { 0 } else { take_number(&mut bytes)? & COUNT };
            if flags & LAST != 0 {
                bytes = &[];
            }
            let variant = Variant::ALL.get(usize::from(flags & 7).wrapping_sub(1)).copied();
            let titles = u32::from(flags) << 24 & (TITLE | SHORT_TITLE);
            Some(Hit::unpack([entity, titles | anchors]).with_variant(variant))
        })
    }

    pub fn near(&self, key: &str) -> Vec<(String, u8)> {
        let Some(automaton) = Misspellings::of(key) else { return Vec::new() };
        self.ask(|keys| {
            let (mut found, mut stream) =
                (Vec::new(), keys.search_with_state(&automaton).into_stream());
            while found.len() < MOST_NEAR
                && let Some((key, _, state)) = stream.next()
            {
                found.extend(String::from_utf8(key.to_vec()).ok().zip(automaton.edits(&state)));
            }
            found
        })
    }
}
