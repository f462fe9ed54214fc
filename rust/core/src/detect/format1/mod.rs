//! The detector that reads an encoder's vectors. Only `--encoder` and its stored models need it.
//!
//! One small bidirectional LSTM reads each sentence. From its states, each token chooses its
//! governor, and the best projective tree is kept. Each token with its governor then yields tags, a
//! relation, and the probability of heading a mention. Each likely head chooses its boundaries.

mod edges;
mod forward;
mod gradient;
mod layers;
mod matrix;
mod train;
mod tree;
mod vocabulary;

use std::ops::Range;

use forward::{Batch, EMBEDDING, Network};
use layers::Dropout;
use matrix::{LANES, Matrix};
pub use train::train;
use vocabulary::Vocabulary;

use super::words::Word;
use super::{Analysis, RELATION, Text, Weights, damaged};
use crate::Result;
use crate::hash::Random;
use crate::lexicon::Lexicon;

/// A trained tagger, parser and mention detector.
pub struct Detector {
    vocabulary: Vocabulary,
    embeddings: Matrix,
    network: Network,
}

impl Detector {
    /// The embedded facts, every matrix rounded to eight bits, and a scale for each 16 values.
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
        Weights { keys: self.vocabulary.keys.clone(), values, scales }
    }

    /// Fails unless the arrays have the sizes that the classes and keys imply.
    pub fn from_weights(classes: [usize; 3], width: usize, weights: Weights) -> Result<Self> {
        let Weights { keys, values, scales } = weights;
        let vocabulary = Vocabulary::new(keys);
        let mut network = Network::new(classes, width, &mut Random::new(0));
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

    /// Analyses adjacent sentences, counting tokens from the start of the first.
    pub fn analyse(
        &self,
        text: &Text,
        words: &[Word],
        sentences: &[Range<usize>],
        lexicon: Option<&Lexicon>,
        threshold: f32,
    ) -> Analysis {
        let (network, mut batch) = (&self.network, Batch::default());
        for sentence in sentences {
            batch.push(
                self.vocabulary.encode(text, &words[sentence.clone()], sentence.start).into_iter(),
            );
        }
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
