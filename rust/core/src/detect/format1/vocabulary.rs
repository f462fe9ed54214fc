//! The rows of the embeddings that stand for each word.

use rustc_hash::FxHashMap;

use crate::detect::Text;
use crate::detect::words::{RECURRENCES, Word};
use crate::hash::{self, Random, mix};
use crate::lexicon::Entry;

/// The word, its shape, four suffixes, a prefix, two classes, and how it recurs in its document.
const SLOTS: usize = 10;
const RECURRENCE: usize = SLOTS - 1;

/// A token as one row of the embeddings for each slot, its entry in the lexicon, and its vector.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub rows: [u32; SLOTS],
    pub entry: Option<Entry>,
    pub vector: &'a [i8],
    pub is_emoji: bool,
}

/// The hashed facts that have a row. Slot `k`'s row for any other fact is row `k`.
pub struct Vocabulary {
    pub keys: Vec<u64>,
    rows: FxHashMap<u64, u32>,
}

fn facts(word: &Word) -> [u64; RECURRENCE] {
    let Word { form, shape, suffixes: [a, b, c, d], prefix, classes: [_, wide, narrow], .. } =
        *word;
    let facts = [form, shape, a, b, c, d, prefix, wide, narrow];
    std::array::from_fn(|slot| mix(hash::scramble(slot as u64 + 1), facts[slot]))
}

impl Vocabulary {
    /// The rows for recurrence follow the slots' own.
    const FIXED: usize = SLOTS + RECURRENCES;

    pub fn new(keys: Vec<u64>) -> Self {
        Self { rows: keys.iter().copied().zip(Self::FIXED as u32..).collect(), keys }
    }

    /// Keeps the facts seen twice, so that the rest train the rows for unknown ones.
    pub fn learn<'a>(words: impl Iterator<Item = &'a Word>) -> Self {
        let mut counts = FxHashMap::<_, usize>::default();
        words.flat_map(facts).for_each(|key| *counts.entry(key).or_default() += 1);
        let mut keys: Vec<_> = counts.into_iter().filter(|fact| fact.1 > 1).map(|f| f.0).collect();
        keys.sort_unstable();
        Self::new(keys)
    }

    pub fn rows(&self) -> usize {
        Self::FIXED + self.keys.len()
    }

    /// The tokens of `words`, which start at the token `first` of `text`.
    pub fn encode<'a>(&self, text: &'a Text, words: &[Word], first: usize) -> Vec<Token<'a>> {
        let token = |(word, at): (&Word, usize)| {
            let facts = facts(word);
            let row = |slot: usize| facts.get(slot).and_then(|key| self.rows.get(key));
            let mut rows = std::array::from_fn(|slot| *row(slot).unwrap_or(&(slot as u32)));
            rows[RECURRENCE] = SLOTS as u32 + u32::from(word.recurrence);
            Token {
                rows,
                entry: word.entry,
                is_emoji: word.is_emoji,
                vector: &text.vectors[at * text.width..][..text.width],
            }
        };
        words.iter().zip(first..).map(token).collect()
    }
}

impl Token<'_> {
    /// Forgets facts at random, the rarer the likelier, as if the word were new.
    pub fn blurred(mut self, counts: &[u32], random: &mut Random) -> Self {
        let luck = random.unit();
        for (slot, row) in (0..).zip(&mut self.rows[..RECURRENCE]) {
            if luck * (1.0 + counts[*row as usize] as f32) < 1.0 {
                *row = slot;
            }
        }
        self
    }
}
