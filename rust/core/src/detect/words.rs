//! What the network is told about each word.

use rustc_hash::FxHashMap;

use crate::hash::{self, Random, mix};
use crate::lexicon::{self, Entry, Lexicon};
use crate::text::plain;

/// The word, its shape, four suffixes, a prefix, two classes, and how it recurs in its document.
pub const SLOTS: usize = 10;
const RECURRENCE: usize = SLOTS - 1;
/// How many tokens away another use of a word still counts.
const NEARBY: usize = 500;

/// A token as one row of the embeddings for each slot, and its entry in the lexicon.
#[derive(Clone, Copy)]
pub struct Token {
    pub rows: [u32; SLOTS],
    pub entry: Option<Entry>,
}

/// The hashed facts that have a row. Slot `k`'s row for any other fact is row `k`.
pub struct Vocabulary {
    pub keys: Vec<u64>,
    rows: FxHashMap<u64, u32>,
}

fn facts(word: &str, lexicon: Option<&Lexicon>) -> ([u64; RECURRENCE], Option<Entry>) {
    let (mut shape, mut last, mut runs) = (0, ' ', 0);
    let mut letters = Vec::with_capacity(word.len());
    for letter in word.chars().map(plain) {
        let class = match letter {
            _ if letter.is_uppercase() => 'X',
            _ if letter.is_alphabetic() => 'x',
            _ if letter.is_numeric() => 'd',
            _ => letter,
        };
        if (class != last || class == 'd') && runs < 5 {
            (shape, runs) = (mix(shape, class.into()), runs + 1);
        }
        last = class;
        letters.extend(letter.to_lowercase());
    }
    let of = |letters: &[char]| letters.iter().fold(1, |sum, &letter| mix(sum, letter.into()));
    let suffix = |length| of(&letters[letters.len().saturating_sub(length)..]);
    let entry = lexicon.and_then(|lexicon| {
        let last_part =
            || word.rsplit_once('-').and_then(|(_, part)| lexicon.get(lexicon::key(part)));
        lexicon.get(lexicon::key(&word.chars().map(plain).collect::<String>())).or_else(last_part)
    });
    let class = |level: usize| entry.map_or(u64::MAX, |entry| entry.classes[level].into());
    let prefix = of(&letters[..letters.len().min(3)]);
    let facts = [
        of(&letters),
        shape,
        suffix(1),
        suffix(2),
        suffix(3),
        suffix(4),
        prefix,
        class(1),
        class(2),
    ];
    (std::array::from_fn(|slot| mix(hash::scramble(slot as u64 + 1), facts[slot])), entry)
}

impl Vocabulary {
    /// The rows for recurrence follow the slots' own.
    const FIXED: usize = SLOTS + 9;

    pub fn new(keys: Vec<u64>) -> Self {
        Self { rows: keys.iter().copied().zip(Self::FIXED as u32..).collect(), keys }
    }

    /// Keeps the facts seen twice, so that the rest train the rows for unknown ones.
    pub fn learn<'a>(words: impl Iterator<Item = &'a str>, lexicon: Option<&Lexicon>) -> Self {
        let mut forms = FxHashMap::<_, usize>::default();
        words.for_each(|word| *forms.entry(word).or_default() += 1);
        let mut counts = FxHashMap::<_, usize>::default();
        for (form, count) in forms {
            facts(form, lexicon).0.iter().for_each(|&key| *counts.entry(key).or_default() += count);
        }
        let mut keys: Vec<_> = counts.into_iter().filter(|fact| fact.1 > 1).map(|f| f.0).collect();
        keys.sort_unstable();
        Self::new(keys)
    }

    pub fn rows(&self) -> usize {
        Self::FIXED + self.keys.len()
    }

    /// The tokens of one document.
    pub fn encode(&self, words: &[String], lexicon: Option<&Lexicon>) -> Vec<Token> {
        let mut known = FxHashMap::default();
        let mut latest = FxHashMap::<u64, usize>::default();
        let mut tokens: Vec<Token> = Vec::with_capacity(words.len());
        for (at, word) in words.iter().enumerate() {
            let (key, mut token) = *known.entry(word.as_str()).or_insert_with(|| {
                let (facts, entry) = facts(word, lexicon);
                let row = |slot: usize| facts.get(slot).and_then(|key| self.rows.get(key));
                let mut rows = std::array::from_fn(|slot| *row(slot).unwrap_or(&(slot as u32)));
                rows[RECURRENCE] = SLOTS as u32;
                (facts[0], Token { rows, entry })
            });
            // Some schemes mark a modifier or a verb only if the text refers to it again.
            if let Some(earlier) = latest.insert(key, at).filter(|earlier| at - earlier <= NEARBY) {
                let closeness = 1 + u32::from(at - earlier <= NEARBY / 10);
                token.rows[RECURRENCE] += closeness;
                tokens[earlier].rows[RECURRENCE] += 3 * closeness;
            }
            tokens.push(token);
        }
        tokens
    }
}

impl Token {
    /// Forgets facts at random, the rarer the likelier, as if the word were new.
    pub fn blurred(mut self, counts: &[u32], random: &mut Random) -> Self {
        let luck = random.unit();
        let alpha = 1.0;
        for (slot, row) in (0..).zip(&mut self.rows[..RECURRENCE]) {
            if luck * (alpha + counts[*row as usize] as f32) < alpha {
                *row = slot;
            }
        }
        self
    }
}
