//! Logistic regression on hashed features, learned by AdaGrad and kept at eight bits.
//!
//! A feature's hash picks a place in one table, and its weights for the classes follow from there.
//! Rows overlap, which costs little because an update touches only the few likely classes.

use std::ops::Range;

use crate::hash::Random;
use crate::lexicon::{Vector, WIDTH, dot};
use crate::simd::wide;

/// Scores are summed in blocks of this many classes, so a table has as many spare places.
const BLOCK: usize = 16;
/// A smaller error moves no weight.
const NEGLIGIBLE: f32 = 0.02;
/// Dense weights learn this much faster, since a word vector's values are small.
const DENSE_RATE: f32 = 20.0;
/// How often a learner carries on from its own decision.
const EXPLORATION: f32 = 0.9;

/// Appends one feature for each list of values. A list's place is part of its hash, so changing
/// these lists changes the format of a saved detector.
macro_rules! features {
    ($out:expr, $group:expr; $($($value:expr),+;)+) => {{
        let mut seed: u64 = $crate::hash::scramble($group as u64 + 1);
        $out.extend_from_slice(&[$({
            seed = seed.wrapping_add(0x632b_e59b_d9b4_e019);
            let hash = seed;
            $(let hash = $crate::hash::mix(hash, $value as u64);)+
            hash
        }),+]);
    }};
}
pub(super) use features;

/// What one decision is based on.
#[derive(Default)]
pub struct Input {
    /// At most 256 hashes, so that a sum of their eight-bit weights fits 16 bits.
    pub features: Vec<u64>,
    /// Word vectors, each with the row of dense weights for the first class.
    pub vectors: Vec<(usize, Vector)>,
}

impl Input {
    pub fn clear(&mut self) {
        self.features.clear();
        self.vectors.clear();
    }

    #[inline(always)]
    fn add_dense(&self, rows: &[Vector], scores: &mut [f32]) {
        for (first, vector) in &self.vectors {
            for (sum, row) in scores.iter_mut().zip(&rows[*first..]) {
                *sum += dot(row, vector);
            }
        }
    }
}

/// A classifier, finished or still learning. Each step of the chain is written once, for both.
pub trait Model {
    /// Sets the score of each class.
    fn score(&mut self, input: &mut Input, scores: &mut [f32]);

    /// Moves against `errors`, the slope of the loss in the scores of the input just scored.
    fn learn(&mut self, _input: &Input, _errors: &[f32]) {}

    /// Whether to carry on from a wrong decision, to learn what follows mistakes.
    fn explores(&mut self) -> bool {
        true
    }
}

/// The sizes of a classifier.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The number of places that a hash can pick.
    pub places: usize,
    /// The most classes in one decision.
    pub classes: usize,
    /// The number of rows of dense weights.
    pub rows: usize,
}

impl Shape {
    /// The length of the table.
    pub fn length(self) -> usize {
        self.places + self.classes + BLOCK
    }

    #[inline(always)]
    fn place(self, feature: u64) -> usize {
        (((feature >> 32) * self.places as u64) >> 32) as usize
    }

    /// Sums the features' rows of `table` into `scores`, in the type `S`.
    #[inline(always)]
    fn sum<W: Copy, S>(self, table: &[W], features: &[u64], scores: &mut [f32])
    where
        S: Copy + Default + From<W> + Into<f32> + std::ops::AddAssign,
    {
        macro_rules! in_blocks {
            ($width:expr) => {
                for (block, scores) in scores.chunks_mut($width).enumerate() {
                    let mut sums = [S::default(); $width];
                    for &feature in features {
                        let row = &table[self.place(feature) + block * $width..][..$width];
                        sums.iter_mut().zip(row).for_each(|(sum, &weight)| *sum += weight.into());
                    }
                    scores.iter_mut().zip(sums).for_each(|(score, sum)| *score = sum.into());
                }
            };
        }
        match scores.len() {
            1 => in_blocks!(1),
            2..=4 => in_blocks!(4),
            17..=32 => in_blocks!(2 * BLOCK),
            33..=48 => in_blocks!(3 * BLOCK),
            49..=64 => in_blocks!(4 * BLOCK),
            65..=80 => in_blocks!(5 * BLOCK),
            _ => in_blocks!(BLOCK),
        }
    }
}

/// A finished classifier.
pub struct Classifier {
    pub shape: Shape,
    /// In units of `scale`.
    pub table: Vec<i8>,
    pub scale: f32,
    pub dense: Vec<Vector>,
}

impl Model for &Classifier {
    fn score(&mut self, input: &mut Input, scores: &mut [f32]) {
        wide!({
            self.shape.sum::<i8, i16>(&self.table, &input.features, scores);
            scores.iter_mut().for_each(|score| *score *= self.scale);
            input.add_dense(&self.dense, scores);
        });
    }
}

/// A classifier in training.
pub struct Learner {
    shape: Shape,
    table: Vec<f32>,
    dense: Vec<Vector>,
    /// The sums of squared errors, for each weight of the table and for each dense row.
    squares: [Vec<f32>; 2],
    /// The share of features that each decision must do without.
    dropout: f32,
    pub rate: f32,
    pub random: Random,
}

impl Learner {
    pub fn new(shape: Shape, dropout: f32, seed: u64) -> Self {
        Self {
            shape,
            table: vec![0.0; shape.length()],
            dense: vec![[0.0; WIDTH]; shape.rows],
            squares: [vec![1.0; shape.length()], vec![1.0; shape.rows]],
            dropout,
            rate: 0.0,
            random: Random::new(seed),
        }
    }

    pub fn finish(self) -> Classifier {
        let largest = self.table.iter().fold(1e-6, |top, weight| weight.abs().max(top));
        let table = self.table.iter().map(|weight| (weight * 127.0 / largest).round() as i8);
        let scale = (1.0 - self.dropout) * largest / 127.0;
        Classifier { shape: self.shape, table: table.collect(), scale, dense: self.dense }
    }
}

impl Model for Learner {
    fn score(&mut self, input: &mut Input, scores: &mut [f32]) {
        let (salt, bar) = (self.random.bits() | 1, (self.dropout * 65536.0) as u64);
        let mut kept = 0;
        for at in 0..input.features.len() {
            let feature = input.features[at];
            input.features[kept] = feature;
            kept += usize::from(feature.wrapping_mul(salt) >> 48 >= bar);
        }
        input.features.truncate(kept);
        wide!({
            self.shape.sum::<f32, f32>(&self.table, &input.features, scores);
            input.add_dense(&self.dense, scores);
        });
    }

    fn learn(&mut self, input: &Input, errors: &[f32]) {
        let [table_squares, dense_squares] = &mut self.squares;
        for (class, &error) in errors.iter().enumerate().filter(|e| e.1.abs() > NEGLIGIBLE) {
            for &feature in &input.features {
                let at = self.shape.place(feature) + class;
                table_squares[at] += error * error;
                self.table[at] -= self.rate * error / table_squares[at].sqrt();
            }
            for (first, vector) in &input.vectors {
                let row = first + class;
                dense_squares[row] += error * error;
                let step = DENSE_RATE * self.rate * error / dense_squares[row].sqrt();
                self.dense[row].iter_mut().zip(vector).for_each(|(w, value)| *w -= step * value);
            }
        }
    }

    fn explores(&mut self) -> bool {
        self.random.unit() < EXPLORATION
    }
}

/// The first of the highest scores among `classes`.
pub fn best(scores: &[f32], classes: Range<usize>) -> usize {
    let first = classes.start;
    classes.fold(first, |top, class| if scores[class] > scores[top] { class } else { top })
}

/// Turns scores into probabilities.
pub fn softmax(scores: &mut [f32]) {
    let top = scores.iter().fold(f32::MIN, |top, score| score.max(top));
    for score in &mut *scores {
        *score = if *score - top < -9.0 { 0.0 } else { (*score - top).exp() };
    }
    let total: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}

/// Turns scores into the slope of their cross-entropy.
pub fn to_errors(scores: &mut [f32], right: usize) {
    softmax(scores);
    scores[right] -= 1.0;
}

/// The probability of a yes-or-no decision, given a `prior` score. It learns from any `truth`.
pub fn decide(model: &mut impl Model, input: &mut Input, prior: f32, truth: Option<bool>) -> f32 {
    let mut score = [0.0];
    model.score(input, &mut score);
    let probability = 1.0 / (1.0 + (-score[0] - prior).exp());
    if let Some(truth) = truth {
        model.learn(input, &[probability - f32::from(truth)]);
    }
    probability
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_of_classes_sums_the_same_weights_as_a_plain_loop() {
        let mut random = Random::new(1);
        for classes in 1..=100 {
            let shape = Shape { places: 5, classes, rows: 0 };
            let table: Vec<_> = (0..shape.length()).map(|_| random.bits() as i8).collect();
            let features: Vec<_> = (0..256).map(|_| random.bits()).collect();
            let mut scores = vec![0.0; classes];
            shape.sum::<i8, i16>(&table, &features, &mut scores);
            for (class, &score) in scores.iter().enumerate() {
                let weight = |&feature: &u64| f32::from(table[shape.place(feature) + class]);
                assert_eq!(score, features.iter().map(weight).sum::<f32>());
            }
        }
    }
}
