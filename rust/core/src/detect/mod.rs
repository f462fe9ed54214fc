//! Tags, dependency trees and mentions from words alone.
//!
//! One small bidirectional LSTM reads each sentence. From its states, each token chooses its
//! governor, and the best projective tree is kept. Each token with its governor then yields tags, a
//! relation, and the probability of heading a mention. Each likely head chooses its boundaries.

mod gradient;
mod layers;
mod matrix;
mod network;
mod spans;
mod train;
mod tree;
mod words;

use std::ops::Range;

use layers::Dropout;
use matrix::{LANES, Matrix};
use network::{Batch, EMBEDDING, Network};
pub use spans::Span;
pub use train::{Example, Plan, train};
use words::{Token, Vocabulary};

use crate::batch::Pool;
use crate::hash::Random;
use crate::lexicon::Lexicon;
use crate::{Error, Result};

/// The place of relations among the kinds of class, after universal and specific tags.
const RELATION: usize = 2;
/// A longer sentence is read in equal pieces, each with a tree of its own, in linear time.
const LONGEST: usize = 256;
/// How many tokens are read at once in prediction.
const BATCH: usize = 512;

/// Words and sentences: all that a detector sees.
pub struct Text {
    words: Vec<String>,
    sentences: Vec<Range<usize>>,
}

impl Text {
    /// Fails unless `starts`, the first token of each sentence, rise from 0 within the words.
    pub fn new(words: Vec<String>, starts: &[usize]) -> Result<Self> {
        let length = words.len();
        if starts.first().map_or(length, |&first| first) != 0
            || !starts.is_sorted()
            || starts.last().is_some_and(|&last| last > length)
        {
            return Err(Error::Input("the sentence starts do not fit the words".into()));
        }
        let mut sentences = Vec::new();
        for (&start, &end) in starts.iter().zip(starts.iter().skip(1).chain([&length])) {
            let pieces = (end - start).div_ceil(LONGEST);
            let edge = |piece| start + (end - start) * piece / pieces;
            sentences.extend((0..pieces).map(|piece| edge(piece)..edge(piece + 1)));
        }
        Ok(Self { words, sentences })
    }
}

/// The layers and mentions of one text. A layer that is absent is empty.
#[derive(Debug, Default, PartialEq)]
pub struct Analysis {
    /// Each token's universal tag, specific tag and relation.
    pub classes: [Vec<usize>; 3],
    /// Each token's governor; a root's is itself.
    pub governors: Vec<usize>,
    /// Ordered by start, the longer first.
    pub mentions: Vec<Span>,
}

/// A detector as flat arrays.
pub struct Weights {
    /// The number of universal tags, of specific tags and of relations.
    pub classes: [usize; 3],
    /// The hashes of the words, affixes, shapes and word classes that have an embedding.
    pub keys: Vec<u64>,
    /// Every matrix, row by row, in units of its block's scale.
    pub values: Vec<i8>,
    /// One for each block of 16 values.
    pub scales: Vec<f32>,
}

/// A trained tagger, parser and mention detector.
pub struct Detector {
    vocabulary: Vocabulary,
    embeddings: Matrix,
    network: Network,
}

impl Detector {
    /// The weights, rounded to eight bits.
    pub fn weights(&self) -> Weights {
        let (mut values, mut scales) = (Vec::new(), Vec::new());
        let mut network = self.network.clone();
        for matrix in network.parameters().into_iter().map(|m| &*m).chain([&self.embeddings]) {
            for block in matrix.values().chunks(LANES) {
                // Under a power of two, rounding the rounded weights changes nothing.
                let largest = block.iter().fold(1e-6, |top, value| value.abs().max(top));
                let below = f32::from_bits((largest / 127.5).to_bits() & 0x7f80_0000);
                scales.push(2.0 * below);
                values.extend(block.iter().map(|value| (value / (2.0 * below)).round() as i8));
            }
        }
        Weights { classes: network.classes, keys: self.vocabulary.keys.clone(), values, scales }
    }

    /// Fails unless the arrays have the sizes that the classes and keys imply.
    pub fn from_weights(weights: Weights) -> Result<Self> {
        let Weights { classes, keys, values, scales } = weights;
        let damaged = || Error::Model("the detector's weights do not fit its description".into());
        if classes.iter().any(|&count| count > 1 << 16) || !scales.iter().all(|s| s.abs() < 1e3) {
            return Err(damaged());
        }
        let vocabulary = Vocabulary::new(keys);
        let mut network = Network::new(classes, &mut Random::new(0));
        let dense: usize = network.parameters().iter().map(|matrix| matrix.values().len()).sum();
        if values.len() != dense + vocabulary.rows() * EMBEDDING
            || values.len() != scales.len() * LANES
        {
            return Err(damaged());
        }
        let mut embeddings = Matrix::zeros(vocabulary.rows(), EMBEDDING);
        let matrices = network.parameters().into_iter().chain([&mut embeddings]);
        let blocks = matrices.flat_map(|matrix| matrix.values_mut().as_chunks_mut::<LANES>().0);
        for ((block, values), scale) in blocks.zip(values.as_chunks::<LANES>().0).zip(scales) {
            *block = values.map(|value| scale * f32::from(value));
        }
        Ok(Self { vocabulary, embeddings, network })
    }

    /// Analyses each text, with the mentions whose probability is at least `threshold`.
    /// `lexicon` must be the one that the detector was trained with.
    pub fn annotate(
        &self,
        texts: &[Text],
        lexicon: Option<&Lexicon>,
        threshold: f32,
        pool: &Pool,
    ) -> Result<Vec<Analysis>> {
        let tokens =
            pool.map(texts.len(), |at| Ok(self.vocabulary.encode(&texts[at].words, lexicon)))?;
        // The unit of work is a run of sentences, so that one book keeps every thread busy.
        let mut runs = Vec::new();
        for (at, text) in texts.iter().enumerate() {
            runs.extend(
                text.sentences
                    .chunk_by(|a, b| a.start / BATCH == b.start / BATCH)
                    .map(|run| (at, run)),
            );
        }
        let parts = pool.map(runs.len(), |run| {
            let (text, sentences) = runs[run];
            Ok(self.analyse(&tokens[text], sentences, lexicon, threshold))
        })?;
        let mut analyses: Vec<_> = texts.iter().map(|_| Analysis::default()).collect();
        for (&(text, sentences), part) in runs.iter().zip(parts) {
            let (whole, offset) = (&mut analyses[text], sentences[0].start);
            whole.classes.iter_mut().zip(part.classes).for_each(|(all, some)| all.extend(some));
            whole.governors.extend(part.governors.iter().map(|governor| offset + governor));
            whole.mentions.extend(part.mentions.iter().map(|span| {
                let [start, end, head] = [span.start, span.end, span.head].map(|at| offset + at);
                Span { start, end, head, ..*span }
            }));
        }
        Ok(analyses)
    }

    /// Analyses adjacent sentences, counting tokens from the start of the first.
    fn analyse(
        &self,
        tokens: &[Token],
        sentences: &[Range<usize>],
        lexicon: Option<&Lexicon>,
        threshold: f32,
    ) -> Analysis {
        let (network, mut batch) = (&self.network, Batch::default());
        sentences.iter().for_each(|sentence| batch.push(tokens[sentence.clone()].iter().copied()));
        let states = network.read(&self.embeddings, lexicon, &batch, Dropout::default()).states;
        let parses = network.classes[RELATION] > 0;
        let governors = if parses {
            network.parse(&network.arcs.forward(&states, &states), &batch, |_, _, _| ())
        } else {
            (0..states.rows()).collect()
        };
        let scores = network.label(&states, &governors).scores;
        let mut classes = [0, 1, 2].map(|kind| network.best_classes(&scores, kind));
        let syntax = network.syntax(&governors, &classes[RELATION]);
        let mentions = network.mentions(&batch, &states, &scores, &syntax, threshold);
        for (layer, count) in classes.iter_mut().zip(network.classes) {
            if count == 0 {
                layer.clear();
            }
        }
        Analysis { classes, governors: if parses { governors } else { Vec::new() }, mentions }
    }
}
