//! The i.i.d. classifiers: a softmax over each mention's options, trained by AdaGrad.
//!
//! Several options can be right (any antecedent in the cluster, any query that finds the entity).
//! Which one is latent, so the objective is the log of their total probability.

use crate::Result;
use crate::batch::Pool;
use crate::features::{Choices, constraints, log_softmax};
use crate::hash::Random;
use crate::sparse::table_length;

/// A document's options, and the cost of each. Those that cost nothing are right. Where the
/// options have scores, the classifier learns what to add to them.
pub type Lesson = (Choices, Vec<f32>);

/// How to train.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The passes over the data.
    pub epochs: usize,
    /// AdaGrad's rate.
    pub rate: f32,
    /// Where each feature's sum of squared gradients starts. It keeps rare features small.
    pub damping: f32,
    /// The chance that a binary feature is left out of an update's scores.
    pub dropout: f32,
    /// The seed of the order.
    pub seed: u64,
}

/// Smaller gradients are not worth their memory traffic.
const NEGLIGIBLE: f32 = 2e-3;

/// The weights of a table of `bits` bits.
pub fn train(pool: &Pool, lessons: &[&Lesson], bits: u32, settings: Settings) -> Result<Vec<f32>> {
    let mut weights = vec![0.0; table_length(bits)];
    if lessons.iter().all(|lesson| lesson.0.scores.is_empty()) {
        weights[constraints::WEIGHTS].fill(1.0);
    }
    let mut squares = vec![settings.damping; weights.len()];
    let mut order: Vec<(&Lesson, usize)> = Vec::new();
    for &lesson @ (choices, costs) in lessons {
        let teaches = |&mention: &usize| {
            let costs = &costs[choices.options(mention)];
            costs.contains(&0.0) && costs.iter().any(|&cost| cost > 0.0)
        };
        order.extend((0..choices.mentions()).filter(teaches).map(|mention| (lesson, mention)));
    }
    let mut random = Random::new(settings.seed);
    let (mut scores, mut targets) = (Vec::new(), Vec::new());
    let threshold = (settings.dropout * 256.0) as u32;
    for epoch in 0..settings.epochs {
        random.shuffle(&mut order);
        for (step, &((choices, costs), mention)) in order.iter().enumerate() {
            if step % 1024 == 0 {
                pool.check()?;
            }
            // The rate falls to zero over the last epoch, which does what averaging would.
            let left = (settings.epochs - epoch) as f32 - step as f32 / order.len() as f32;
            let rate = settings.rate * left.min(1.0);
            let (options, width) = (choices.options(mention), choices.rows.width());
            let rows = options.start / width..options.end / width;
            // A feature is dropped from all of a mention's options or from none.
            let noise = random.bits() as u32 | 1;
            let kept = |index: &&u32| index.wrapping_mul(noise) >> 24 >= threshold;
            let boost = 1.0 / (1.0 - settings.dropout);

            scores.clear();
            scores.extend(choices.scores.get(options.clone()).unwrap_or_default());
            scores.resize(options.len(), 0.0);
            for (row, scores) in rows.clone().zip(scores.chunks_mut(width)) {
                let (binary, real) = choices.rows.row(row);
                let binary = binary.iter().filter(kept).map(|&index| (index, boost));
                binary.chain(real.iter().copied()).for_each(|(index, value)| {
                    scores
                        .iter_mut()
                        .zip(&weights[index as usize..])
                        .for_each(|(score, weight)| *score += value * weight);
                });
            }
            targets.clear();
            let right = scores.iter().zip(&costs[options]);
            targets.extend(
                right.map(|(&score, &cost)| if cost == 0.0 { score } else { f32::NEG_INFINITY }),
            );
            log_softmax(&mut scores);
            log_softmax(&mut targets);
            scores
                .iter_mut()
                .zip(&targets)
                .for_each(|(score, target)| *score = score.exp() - target.exp());

            for (row, gradients) in rows.zip(scores.chunks(width)) {
                if gradients.iter().all(|gradient| gradient.abs() < NEGLIGIBLE) {
                    continue;
                }
                let (binary, real) = choices.rows.row(row);
                let binary = binary.iter().filter(kept).map(|&index| (index, 1.0));
                binary.chain(real.iter().copied()).for_each(|(index, value)| {
                    let slots =
                        weights[index as usize..].iter_mut().zip(&mut squares[index as usize..]);
                    for ((weight, square), gradient) in slots.zip(gradients) {
                        let gradient = gradient * value;
                        *square += gradient * gradient;
                        *weight -= rate * gradient / square.sqrt();
                    }
                });
            }
        }
    }
    // Steps this fine lose nothing, and the saved table is a fraction of the size.
    Ok(weights.into_iter().map(|weight| (weight * 64.0).round() / 64.0).collect())
}
