//! Lets a word choose another of its sentence: its governor, or an edge of its mention.

use std::ops::Range;

use super::Matrix;
use crate::lexicon::dot;

/// The number of values of [`distance`].
pub const DISTANCES: usize = 19;

/// The class of the signed distance from one word to another.
#[inline(always)]
pub fn distance(offset: isize) -> usize {
    const CLASSES: [u8; 17] = [0, 1, 2, 3, 4, 5, 6, 7, 7, 7, 8, 8, 8, 8, 8, 8, 9];
    let class = usize::from(CLASSES[offset.unsigned_abs().min(16)]);
    if offset < 0 { 9 - class } else { 9 + class }
}

/// Appends the score of each word of `among` for the word `from`. The query holds a vector of
/// `rank` to multiply with a word's key, and then a score for each distance.
#[inline(always)]
pub fn scores(
    (query, rank): (&[f32], usize),
    keys: &Matrix,
    from: usize,
    among: Range<usize>,
    scores: &mut Vec<f32>,
) {
    let (vector, distances) = query.split_at(rank);
    for at in among {
        let bias = distances[distance(at as isize - from as isize)];
        scores.push(dot(vector, &keys.row(at)[..rank]) + bias);
    }
}
