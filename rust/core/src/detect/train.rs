//! Trains a detector: Adam for the network, and AdaGrad by row for the embeddings.

use super::gradient::{Gold, backward};
use super::layers::Dropout;
use super::matrix::{Matrix, wide};
use super::network::{Batch, EMBEDDING, Network};
use super::words::{Token, Vocabulary};
use super::{Analysis, Detector, Text};
use crate::batch::Pool;
use crate::hash::Random;
use crate::lexicon::{self, Lexicon};
use crate::{Error, Result};

/// A text with its annotation. A layer that it lacks is empty.
pub struct Example {
    text: Text,
    gold: Vec<Gold>,
}

impl Example {
    /// Fails unless the layers fit the text, and their classes are below `classes`.
    pub fn new(text: Text, analysis: &Analysis, classes: [usize; 3]) -> Result<Self> {
        let length = text.words.len();
        let fits = |layer: &[usize], bound: usize| {
            (layer.is_empty() || layer.len() == length) && layer.iter().all(|&value| value < bound)
        };
        let is_sound = (0..3).all(|kind| fits(&analysis.classes[kind], classes[kind].min(1 << 16)))
            && fits(&analysis.governors, length)
            && analysis
                .mentions
                .iter()
                .all(|m| m.start <= m.head && m.head < m.end && m.end <= length);
        if !is_sound {
            return Err(Error::Input("the tags, trees or mentions do not fit the words".into()));
        }
        let offset = |from: usize, to: usize| (to as i64 - from as i64).clamp(-9999, 9999) as i16;
        let mut gold = vec![Gold::default(); length];
        for sentence in &text.sentences {
            for token in sentence.clone() {
                let class = |layer: &Vec<usize>| layer.get(token).map(|&class| class as u16);
                let governor = analysis.governors.get(token).filter(|at| sentence.contains(at));
                gold[token].classes = analysis.classes.each_ref().map(class);
                gold[token].governor = governor.map(|&governor| offset(token, governor));
            }
        }
        let mut mentions = analysis.mentions.clone();
        mentions.sort_by_key(|mention| mention.end - mention.start);
        for mention in mentions {
            let edges =
                Some([mention.start, mention.end - 1].map(|edge| offset(mention.head, edge)));
            let levels = &mut gold[mention.head].mentions;
            if !levels.contains(&edges) {
                levels[usize::from(levels[0].is_some())] = edges;
            }
        }
        Ok(Self { text, gold })
    }
}

/// How to train one detector.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The number of universal tags, of specific tags and of relations.
    pub classes: [usize; 3],
    /// The number of passes over the examples.
    pub epochs: usize,
    /// The seed of the initial weights, the order and the dropout.
    pub seed: u64,
}

struct Adam {
    means: Vec<Matrix>,
    squares: Vec<Matrix>,
    /// The two decay rates to the power of the number of steps.
    decayed: [f32; 2],
}

impl Adam {
    const DECAY: [f32; 2] = [0.9, 0.98];

    fn new(network: &mut Network) -> Self {
        let means: Vec<_> = network.parameters().iter().map(|matrix| matrix.zeros_like()).collect();
        Self { squares: means.clone(), means, decayed: [1.0; 2] }
    }

    /// Moves the weights, and clears the gradient.
    fn step(&mut self, network: &mut Network, gradient: &mut Network, rate: f32) {
        let [first, second] = Self::DECAY;
        self.decayed = [self.decayed[0] * first, self.decayed[1] * second];
        let shrink = 1.0 - rate * 0.05;
        let rate = rate * (1.0 - self.decayed[1]).sqrt() / (1.0 - self.decayed[0]);
        let moments = self.means.iter_mut().zip(&mut self.squares);
        let matrices = network.parameters().into_iter().zip(gradient.parameters());
        for ((weights, slopes), (means, squares)) in matrices.zip(moments) {
            let moments = means.values_mut().iter_mut().zip(squares.values_mut());
            let values = weights.values_mut().iter_mut().zip(slopes.values_mut());
            wide!(for ((weight, slope), (mean, square)) in values.zip(moments) {
                // The tiny terms keep an unused weight's moments from becoming subnormal.
                *mean = first * *mean + (1.0 - first) * *slope + 1e-20;
                *square = second * *square + (1.0 - second) * *slope * *slope + 1e-8;
                *weight = shrink * *weight - rate * *mean / square.sqrt();
                *slope = 0.0;
            });
        }
    }
}

fn move_embeddings(
    embeddings: &mut Matrix,
    squares: &mut [f32],
    tokens: &[Token],
    errors: &Matrix,
    rate: f32,
) {
    wide!(for (at, token) in tokens.iter().enumerate() {
        let error = errors.row(at);
        let square = lexicon::dot(error, error) / error.len() as f32;
        for row in token.rows.map(|row| row as usize) {
            squares[row] += square;
            let step = rate / squares[row].sqrt();
            embeddings.row_mut(row).iter_mut().zip(error).for_each(|(value, e)| *value -= step * e);
        }
    });
}

/// Trains on one thread, so that the result depends on the plan alone.
pub fn train(
    examples: &[&Example],
    lexicon: Option<&Lexicon>,
    plan: Plan,
    pool: &Pool,
) -> Result<Detector> {
    let random = &mut Random::new(plan.seed);
    let words = examples.iter().flat_map(|example| example.text.words.iter().map(String::as_str));
    let vocabulary = Vocabulary::learn(words, lexicon);
    let encode =
        |example: &&Example| pool.check().map(|()| vocabulary.encode(&example.text.words, lexicon));
    let tokens = examples.iter().map(encode).collect::<Result<Vec<_>>>()?;
    let mut counts = vec![0; vocabulary.rows()];
    tokens.iter().flatten().flat_map(|token| token.rows).for_each(|row| counts[row as usize] += 1);
    let mut sentences = Vec::new();
    for (example, tokens) in examples.iter().zip(&tokens) {
        let ranges = example.text.sentences.iter();
        sentences
            .extend(ranges.map(|range| (&tokens[range.clone()], &example.gold[range.clone()])));
    }

    let mut network = Network::new(plan.classes, random);
    let mut gradient = network.clone();
    gradient.parameters().into_iter().for_each(|matrix| matrix.values_mut().fill(0.0));
    let mut adam = Adam::new(&mut network);
    let mut embeddings = Matrix::zeros(vocabulary.rows(), EMBEDDING);
    let mut squares = vec![0.01; vocabulary.rows()];
    let total = plan.epochs * tokens.iter().map(Vec::len).sum::<usize>();
    let mut seen = 0;
    for _ in 0..plan.epochs {
        random.shuffle(&mut sentences);
        let mut waiting = sentences.iter().peekable();
        while waiting.peek().is_some() {
            pool.check()?;
            let (mut batch, mut gold) = (Batch::default(), Vec::new());
            while let Some(sentence) = waiting.next_if(|_| gold.len() < 400) {
                batch.push(sentence.0.iter().map(|token| token.blurred(&counts, random)));
                gold.extend(sentence.1);
            }
            let dropout = Dropout { rate: 0.2, seed: random.bits() as u32 };
            let reading = network.read(&embeddings, lexicon, &batch, dropout);
            let errors = backward(&network, (&batch, &gold), reading, dropout, &mut gradient);
            // The rate rises briefly, then falls to zero.
            let done = (seen + gold.len() / 2) as f32 / total as f32;
            let pace = (done / 0.02).min(1.0 - done);
            adam.step(&mut network, &mut gradient, 0.006 * pace);
            move_embeddings(&mut embeddings, &mut squares, &batch.tokens, &errors, 0.1 * pace);
            seen += gold.len();
        }
    }
    // The trained detector is rounded as a saved one is, so that both predict the same.
    Detector::from_weights(Detector { vocabulary, embeddings, network }.weights())
}
