//! Hashed sparse features, stored as rows of indices into one table of weights.

use std::sync::Arc;

use crate::hash;
use crate::simd::wide;

/// A table of weights, shared between threads.
pub type Weights = Arc<Vec<f32>>;

/// The first weights of a table are never hashed to, so that they can be given a prior.
pub const RESERVED: usize = 64;
/// The most labels that a task can have.
pub const MAX_WIDTH: usize = 256;

/// The length of a table of weights that is addressed by `bits` bits of a hash.
pub const fn table_length(bits: u32) -> usize {
    RESERVED + (1 << bits) + MAX_WIDTH
}

/// Hashes a template's name with the values that fill it.
macro_rules! key {
    ($name:literal $(, $value:expr)*) => {{
        let hash = const { $crate::hash::name($name) };
        $(let hash = $crate::hash::mix(hash, $value as u64);)*
        hash
    }};
}

/// Adds a template, filled with some values, to the open row.
macro_rules! add_feature {
    ($rows:expr, $name:literal $(, $value:expr)*) => {
        $rows.add($name, $crate::sparse::key!($name $(, $value)*))
    };
}

pub(crate) use {add_feature as feature, key};

/// Rows of features. A row of width `k` scores `k` options, with `k` adjacent weights a feature.
#[derive(Clone, Debug)]
pub struct Rows {
    bits: u32,
    salt: u64,
    width: usize,
    binary: Vec<u32>,
    real: Vec<(u32, f32)>,
    /// Where each row starts in `binary` and in `real`, and where the last one ends. A document
    /// within the limit on tokens has far fewer features than these can count.
    bounds: Vec<(u32, u32)>,
    /// The template of each entry of `binary` and of `real`, kept only to explain a decision.
    names: Option<[Vec<&'static str>; 2]>,
}

/// What a set of rows needs to know before its first feature.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The bits of a hash that address the weights.
    pub bits: u32,
    /// Whether to keep the name of every feature's template.
    pub named: bool,
    /// Sends the same template to other weights for another task.
    pub salt: u64,
}

impl Layout {
    /// The layout for the task, or pair of tasks, that is reached by adding the task `name`.
    #[must_use]
    pub fn of_task(self, name: &str) -> Self {
        Self { salt: hash::scramble(self.salt ^ hash::name(name)), ..self }
    }
}

impl Rows {
    /// No rows yet.
    pub fn new(layout: Layout, width: usize) -> Self {
        let names = layout.named.then(Default::default);
        let Layout { bits, salt, .. } = layout;
        Self { bits, salt, width, binary: vec![], real: vec![], bounds: vec![(0, 0)], names }
    }

    /// Removes every row, and keeps the memory.
    pub fn clear(&mut self) {
        self.binary.clear();
        self.real.clear();
        self.bounds.truncate(1);
        self.names.iter_mut().flatten().for_each(Vec::clear);
    }

    #[inline(always)]
    fn index(&self, hash: u64) -> u32 {
        RESERVED as u32 + ((hash ^ self.salt) >> (64 - self.bits)) as u32
    }

    /// Adds a feature of value 1 to the open row.
    #[inline(always)]
    pub fn add(&mut self, name: &'static str, hash: u64) {
        self.binary.push(self.index(hash));
        if let Some(names) = &mut self.names {
            names[0].push(name);
        }
    }

    /// Adds a feature of any value to the open row.
    #[inline(always)]
    pub fn add_real(&mut self, name: &'static str, hash: u64, value: f32) {
        self.add_at(name, self.index(hash), value);
    }

    /// Adds one feature for each dimension of a vector. Their weights are adjacent in memory.
    pub fn add_vector(&mut self, name: &'static str, hash: u64, vector: &[f32], scale: f32) {
        let (first, mask) = (self.index(hash) as usize, (1 << self.bits) - 1);
        let index = |at: usize| (RESERVED + ((first + at * self.width) & mask)) as u32;
        self.real.extend(vector.iter().enumerate().map(|(at, value)| (index(at), value * scale)));
        if let Some(names) = &mut self.names {
            names[1].resize(self.real.len(), name);
        }
    }

    /// Adds a feature at an index of the table, such as a reserved one.
    #[inline(always)]
    pub fn add_at(&mut self, name: &'static str, index: u32, value: f32) {
        self.real.push((index, value));
        if let Some(names) = &mut self.names {
            names[1].push(name);
        }
    }

    /// Closes the open row.
    #[inline(always)]
    pub fn end(&mut self) {
        self.bounds.push((self.binary.len() as u32, self.real.len() as u32));
    }

    #[inline(always)]
    fn bounds(&self, row: usize) -> [(usize, usize); 2] {
        [self.bounds[row], self.bounds[row + 1]].map(|own| (own.0 as usize, own.1 as usize))
    }

    /// Adds the features of a row of `other`, which has the same layout, to the open row.
    pub fn extend(&mut self, other: &Self, row: usize) {
        let [from, to] = other.bounds(row);
        self.binary.extend(&other.binary[from.0..to.0]);
        self.real.extend(&other.real[from.1..to.1]);
        if let (Some(names), Some(theirs)) = (&mut self.names, &other.names) {
            names[0].extend(&theirs[0][from.0..to.0]);
            names[1].extend(&theirs[1][from.1..to.1]);
        }
    }

    /// The number of closed rows.
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The number of options that each row scores.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of features in all rows, which is the number of lookups that scoring takes.
    pub fn features(&self) -> usize {
        self.binary.len() + self.real.len()
    }

    /// The binary and the real features of a row.
    #[inline]
    pub fn row(&self, row: usize) -> (&[u32], &[(u32, f32)]) {
        let [from, to] = self.bounds(row);
        (&self.binary[from.0..to.0], &self.real[from.1..to.1])
    }

    /// Calls `visit` with the weight index, value and template of each feature of an option.
    /// Options are numbered through all rows. The template is empty unless names are kept.
    #[inline]
    pub fn visit(&self, option: usize, mut visit: impl FnMut(u32, f32, &'static str)) {
        let (row, column) = (option / self.width, (option % self.width) as u32);
        let [from, to] = self.bounds(row);
        let name = |list: usize, at: usize| self.names.as_ref().map_or("", |all| all[list][at]);
        for at in from.0..to.0 {
            visit(self.binary[at] + column, 1.0, name(0, at));
        }
        for at in from.1..to.1 {
            visit(self.real[at].0 + column, self.real[at].1, name(1, at));
        }
    }

    /// Adds the scores of one row's options to `scores`.
    #[inline(always)]
    pub fn score_row(&self, row: usize, weights: &[f32], scores: &mut [f32]) {
        let (binary, real) = self.row(row);
        if let [score] = scores {
            // Four sums keep four lookups in flight.
            let (quads, rest) = binary.as_chunks::<4>();
            let mut sums = [0.0; 4];
            for quad in quads {
                (0..4).for_each(|lane| sums[lane] += weights[quad[lane] as usize]);
            }
            rest.iter().for_each(|&index| sums[0] += weights[index as usize]);
            real.iter().for_each(|&(index, value)| sums[1] += value * weights[index as usize]);
            *score += (sums[0] + sums[1]) + (sums[2] + sums[3]);
            return;
        }
        // Whole lanes are summed even past the last label: the table's padding allows it.
        const LANES: usize = 16;
        for (block, scores) in scores.chunks_mut(LANES).enumerate() {
            let mut sums = [0.0; LANES];
            let weights = &weights[block * LANES..];
            wide!({
                let mut own = [0.0; LANES];
                for &index in binary {
                    let lanes = &weights[index as usize..index as usize + LANES];
                    for lane in 0..LANES {
                        own[lane] += lanes[lane];
                    }
                }
                for &(index, value) in real {
                    let lanes = &weights[index as usize..index as usize + LANES];
                    for lane in 0..LANES {
                        own[lane] += value * lanes[lane];
                    }
                }
                sums = own;
            });
            scores.iter_mut().zip(sums).for_each(|(score, sum)| *score += sum);
        }
    }

    /// Adds the score of every option to `scores`.
    pub fn add_scores(&self, weights: &[f32], scores: &mut [f32]) {
        for (row, scores) in scores.chunks_mut(self.width).take(self.count()).enumerate() {
            self.score_row(row, weights, scores);
        }
    }

    /// The score of every option.
    pub fn scores(&self, weights: &[f32]) -> Vec<f32> {
        let mut scores = vec![0.0; self.count() * self.width];
        self.add_scores(weights, &mut scores);
        scores
    }
}

/// A sparse vector with sorted, distinct indices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sparse(pub Vec<(u32, f32)>);

impl Sparse {
    /// Sums the entries that share an index, and drops those that cancel.
    pub fn from_entries(mut entries: Vec<(u32, f32)>) -> Self {
        entries.sort_by_key(|entry| entry.0);
        let sums = entries
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| (run[0].0, run.iter().map(|entry| f64::from(entry.1)).sum::<f64>() as f32));
        Self(sums.filter(|entry| entry.1 != 0.0).collect())
    }

    /// `scale` times this vector, plus `other_scale` times `other`.
    #[must_use]
    pub fn combine(&self, scale: f32, other: &Self, other_scale: f32) -> Self {
        let own = self.0.iter().map(|&(index, value)| (index, scale * value));
        let theirs = other.0.iter().map(|&(index, value)| (index, other_scale * value));
        Self::from_entries(own.chain(theirs).collect())
    }

    /// The dot product with a table of weights.
    pub fn dot<W: Copy + Into<f64>>(&self, weights: &[W]) -> f64 {
        self.0.iter().map(|&(index, value)| f64::from(value) * weights[index as usize].into()).sum()
    }
}
