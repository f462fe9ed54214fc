//! Trains a network: Adam for the dense weights, and AdaGrad by row for the embeddings.

use super::Detector;
use super::forward::{Batch, EMBEDDING, Network};
use super::gradient::backward;
use super::layers::Dropout;
use super::matrix::Matrix;
use super::vocabulary::{Token, Vocabulary};
use crate::Result;
use crate::batch::Pool;
use crate::detect::corpus::{Example, deal};
use crate::detect::words::{Word, describe};
use crate::detect::{Analysis, Plan, runs};
use crate::hash::Random;
use crate::lexicon::{self, Lexicon};
use crate::simd::wide;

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

/// Trains a detector on everything, and one without each fold to analyse that fold.
pub fn train(
    examples: &[Example],
    lexicon: Option<&Lexicon>,
    plan: Plan,
    pool: &Pool,
) -> Result<(Detector, Vec<Analysis>)> {
    let words = pool.map(examples.len(), |at| Ok(describe(&examples[at].text.words, lexicon)))?;
    let folds = deal(examples, plan.folds.max(1));
    let mut detectors = pool.map(plan.folds + 1, |job| {
        let held_out = job.checked_sub(1);
        let mut sentences = Vec::new();
        for ((example, words), folds) in examples.iter().zip(&words).zip(&folds) {
            let ranges = example.text.sentences.iter().zip(folds);
            let kept = ranges.filter(|(_, fold)| Some(**fold) != held_out);
            sentences.extend(kept.map(|(range, _)| (example, &words[range.clone()], range.start)));
        }
        // A fold's detector only has to make typical mistakes.
        let epochs = if job == 0 { plan.epochs } else { plan.epochs.div_ceil(2) };
        let seed = plan.seed.wrapping_add(job as u64);
        fit(&sentences, lexicon, Plan { epochs, seed, ..plan }, pool)
    })?;
    let analyses = pool.map(if plan.folds > 0 { examples.len() } else { 0 }, |at| {
        let (text, mut analysis, mut first) = (&examples[at].text, Analysis::default(), 0);
        for same in folds[at].chunk_by(|a, b| a == b) {
            let detector = &detectors[1 + same[0]];
            for run in runs(&text.sentences[first..][..same.len()]) {
                pool.check()?;
                let part = detector.analyse(text, &words[at], run, lexicon, plan.floor);
                analysis.append(part, run[0].start);
            }
            first += same.len();
        }
        Ok(analysis)
    })?;
    Ok((detectors.swap_remove(0), analyses))
}

/// Trains on one thread, so that the result depends on the plan alone. A sentence is given as its
/// example, its words and its first token.
fn fit<'a>(
    sentences: &[(&'a Example, &[Word], usize)],
    lexicon: Option<&Lexicon>,
    plan: Plan,
    pool: &Pool,
) -> Result<Detector> {
    let random = &mut Random::new(plan.seed);
    let vocabulary = Vocabulary::learn(sentences.iter().flat_map(|sentence| sentence.1));
    let mut counts = vec![0; vocabulary.rows()];
    let encode = |&(example, words, first): &(&'a Example, &[Word], usize)| {
        let tokens = vocabulary.encode(&example.text, words, first);
        tokens.iter().flat_map(|token| token.rows).for_each(|row| counts[row as usize] += 1);
        pool.check().map(|()| (tokens, &example.gold[first..][..words.len()]))
    };
    let mut sentences = sentences.iter().map(encode).collect::<Result<Vec<_>>>()?;

    let mut network = Network::new(plan.classes, plan.width, random);
    let mut gradient = network.clone();
    gradient.parameters().into_iter().for_each(|matrix| matrix.values_mut().fill(0.0));
    let mut adam = Adam::new(&mut network);
    let mut embeddings = Matrix::zeros(vocabulary.rows(), EMBEDDING);
    let mut squares = vec![0.01; vocabulary.rows()];
    let total = plan.epochs * sentences.iter().map(|sentence| sentence.0.len()).sum::<usize>();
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
    Detector::from_weights(
        plan.classes,
        plan.width,
        Detector { vocabulary, embeddings, network }.weights(),
    )
}
