//! Word classes and short static vectors, distilled from an encoder.
//!
//! The file is little-endian: `mtsplex1`, one `f32` scale for each dimension, then three columns
//! with one item a word: its `u64` key, three `u16` classes, a byte for its gender and one
//! that is 1 for a given name, and its vector at four bits a dimension, the first half of the dimensions in the low bits.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::{Error, Result, hash};

/// The length of a word's vector.
pub const WIDTH: usize = 128;
const MAGIC: &[u8] = b"mtsplex1";
const PACKED: usize = WIDTH / 2;

/// A word's vector, of about unit length.
pub type Vector = [f32; WIDTH];

/// What the lexicon knows about one word.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    row: u32,
    /// The word's class among 40, among 300 and among 2,000.
    pub classes: [u16; 3],
    /// From 0 (clearly masculine) through 3 (neither) to 6 (clearly feminine).
    pub gender: u8,
    /// Whether it mostly begins the names of people.
    pub given_name: bool,
}

impl Entry {
    /// How much the word says, from 0 to 1. Rows are in about the order of frequency.
    pub fn rarity(self) -> f32 {
        (self.row.saturating_sub(200).max(1).ilog2().saturating_sub(6) as f32 / 6.0).min(1.0)
    }
}

/// Classes and vectors by word.
pub struct Lexicon {
    entries: FxHashMap<u64, Entry>,
    scales: Vec<f32>,
    vectors: Vec<[u8; PACKED]>,
}

/// The hash of a word in lower case with straight quotes, by which it is looked up.
pub fn key(word: &str) -> u64 {
    let mut buffer = [0; 32];
    if word.len() <= buffer.len() && word.is_ascii() {
        let lower = &mut buffer[..word.len()];
        lower.copy_from_slice(word.as_bytes());
        lower.make_ascii_lowercase();
        return xxhash_rust::xxh3::xxh3_64(lower);
    }
    hash::text(&word.to_lowercase().replace(['‘', '’'], "'").replace(['“', '”'], "\""))
}

impl Lexicon {
    /// Reads the layout above.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::Model("the lexicon is damaged or from a later release".into());
        let rest = bytes.strip_prefix(MAGIC).ok_or_else(damaged)?;
        let (scales, rest) = rest.split_at_checked(4 * WIDTH).ok_or_else(damaged)?;
        let scales: Vec<f32> =
            scales.as_chunks().0.iter().map(|b| f32::from_le_bytes(*b)).collect();
        if rest.len() % (16 + PACKED) != 0 || !scales.iter().all(|scale| scale.abs() < 1e3) {
            return Err(damaged());
        }
        let count = rest.len() / (16 + PACKED);
        let (keys, rest) = rest.split_at(8 * count);
        let (classes, vectors) = rest.split_at(8 * count);
        let rows = keys.as_chunks().0.iter().zip(classes.as_chunks::<8>().0).zip(0..);
        let entries = rows.map(|((key, b), row)| {
            let classes = [0, 2, 4].map(|at| u16::from_le_bytes([b[at], b[at + 1]]));
            (
                u64::from_le_bytes(*key),
                Entry { row, classes, gender: b[6].min(6), given_name: b[7] == 1 },
            )
        });
        Ok(Self { entries: entries.collect(), scales, vectors: vectors.as_chunks().0.to_vec() })
    }

    /// The entry of the word with this [`key`].
    #[inline]
    pub fn get(&self, key: u64) -> Option<Entry> {
        self.entries.get(&key).copied()
    }

    /// The entry of a word without its accents, as the encoder spelled most words.
    pub fn get_unaccented(&self, word: &str) -> Option<Entry> {
        let bare = || word.nfd().filter(|&letter| !is_combining_mark(letter)).collect::<String>();
        (!word.is_ascii()).then(|| self.get(key(&bare())))?
    }

    /// Adds `weight` times the word's vector to `sum`.
    #[inline(always)]
    pub fn add_vector(&self, entry: Entry, weight: f32, sum: &mut Vector) {
        let Some(packed) = self.vectors.get(entry.row as usize) else { return };
        let scales = &self.scales[..WIDTH];
        for (at, byte) in packed.iter().enumerate() {
            sum[at] += weight * scales[at] * (f32::from(byte & 15) - 7.5);
            sum[at + PACKED] += weight * scales[at + PACKED] * (f32::from(byte >> 4) - 7.5);
        }
    }
}

/// The dot product, summed in a fixed order that the compiler can still vectorise.
#[inline(always)]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    let mut lanes = [0.0; 16];
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks::<16>(), right.as_chunks::<16>());
    for (left, right) in left.iter().zip(right) {
        for lane in 0..16 {
            lanes[lane] += left[lane] * right[lane];
        }
    }
    let quarter: [f32; 4] =
        std::array::from_fn(|at| (lanes[at] + lanes[at + 4]) + (lanes[at + 8] + lanes[at + 12]));
    let rest: f32 = left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum();
    (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]) + rest
}

/// Scales a vector to unit length, unless it is zero.
#[inline(always)]
pub fn normalize(vector: &mut [f32]) {
    let length = dot(vector, vector).sqrt();
    if length > 0.0 {
        vector.iter_mut().for_each(|value| *value *= 1.0 / length);
    }
}
