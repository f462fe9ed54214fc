//! The gradient of the summed cross-entropy of tags, arcs, relations, heads and boundaries.
//!
//! Labels and boundaries are learned on top of the tree that the network itself predicts, under
//! dropout, so they meet the same kind of mistakes in training as in use.

use super::edges::Syntax;
use super::forward::{Batch, EMBEDDING, Labelling, Network, Reading, UNITS};
use super::layers::Dropout;
use super::matrix::{Matrix, add, sigmoid, softmax};
use crate::detect::RELATION;
use crate::detect::corpus::Gold;
use crate::detect::spans::LEVELS;
use crate::simd::wide;

/// Turns scores into the gradient of their cross-entropy.
#[inline(always)]
fn to_errors(scores: &mut [f32], right: usize) {
    softmax(scores);
    scores[right] -= 1.0;
}

/// The same with hopeless candidates zeroed, which spares most of a pointer's backward pass.
fn to_sparse_errors(scores: &mut [f32], right: usize) {
    wide!({
        softmax(scores);
        scores[right] = 0.0;
        scores.iter_mut().for_each(|score| *score *= f32::from(*score > 1e-3));
        // Unless the errors still sum to zero, all scores drift upwards without bound.
        scores[right] = -scores.iter().sum::<f32>();
    });
}

/// One backward pass.
struct Pass<'a> {
    network: &'a Network,
    batch: &'a Batch<'a>,
    gold: &'a [Gold],
    states: &'a Matrix,
    gradient: &'a mut Network,
    /// The gradient of `states`.
    errors: Matrix,
}

/// Adds the batch's gradient to `gradient`, and returns that of each token's summed embeddings.
pub fn backward(
    network: &Network,
    (batch, gold): (&Batch, &[Gold]),
    reading: Reading,
    dropout: Dropout,
    gradient: &mut Network,
) -> Matrix {
    let Reading { vectors, schedules, traces, states } = reading;
    let mut pass =
        Pass { network, batch, gold, states: &states, gradient, errors: states.zeros_like() };
    let governors =
        if network.classes[RELATION] > 0 { pass.arcs() } else { (0..gold.len()).collect() };
    let relations = pass.labels(&governors);
    pass.edges(&network.syntax(&governors, &relations));

    let mut errors = pass.errors;
    dropout.apply(traces.len(), &mut errors);
    for (layer, traces) in traces.into_iter().enumerate().rev() {
        let mut below = Matrix::zeros(gold.len(), if layer == 0 { EMBEDDING } else { 2 * UNITS });
        for (way, trace) in traces.into_iter().enumerate() {
            let gradient = &mut gradient.readers[layer][way];
            network.readers[layer][way].backward(
                trace,
                &schedules[way],
                (&errors, way * UNITS),
                gradient,
                &mut below,
            );
        }
        dropout.apply(layer, &mut below);
        if layer > 0 {
            add(below.values_mut(), errors.values());
        }
        errors = below;
    }
    gradient.vectors.collect(&vectors, &errors);
    errors
}

impl Pass<'_> {
    /// Returns the predicted governors.
    fn arcs(&mut self) -> Vec<usize> {
        let (arcs, gradient) = (&self.network.arcs, &mut self.gradient.arcs);
        let pairs = arcs.forward(self.states, self.states);
        let (mut below, mut errors) = (pairs.zeros_like(), Vec::new());
        let governors = self.network.parse(&pairs, self.batch, |(token, first), traits, scores| {
            let Some(offset) = self.gold[token].governor else { return };
            scores.clone_into(&mut errors);
            to_sparse_errors(&mut errors, token.wrapping_add_signed(offset.into()) - first);
            arcs.unscore(&pairs, (token, first), traits, &errors, gradient, &mut below);
        });
        let choosers =
            arcs.backward((self.states, self.states), &below, gradient, &mut self.errors);
        add(self.errors.values_mut(), choosers.values());
        governors
    }

    /// Returns the predicted relations.
    fn labels(&mut self, governors: &[usize]) -> Vec<usize> {
        let network = self.network;
        let Labelling { governor_states, hidden, mut scores } =
            network.label(self.states, governors);
        let relations = network.best_classes(&scores, RELATION);
        let weight = 2.0;
        wide!(for (token, gold) in self.gold.iter().enumerate() {
            let scores = scores.row_mut(token);
            for (kind, class) in gold.classes.iter().enumerate() {
                match class {
                    Some(class) => to_errors(&mut scores[network.columns(kind)], (*class).into()),
                    None => scores[network.columns(kind)].fill(0.0),
                }
            }
            // Each level's probability is conditional on the level below.
            let mut is_asked = true;
            for (level, mention) in gold.mentions.iter().enumerate() {
                let score = &mut scores[network.head_column(level)];
                let error = sigmoid(*score) - f32::from(mention.is_some());
                *score = if is_asked { weight * error } else { 0.0 };
                is_asked = mention.is_some();
            }
            scores[network.head_column(LEVELS)..].fill(0.0);
        });
        let mut errors = hidden.zeros_like();
        network.labels.backward(&hidden, &scores, &mut self.gradient.labels, &mut errors);
        wide!(for (error, &value) in errors.values_mut().iter_mut().zip(hidden.values()) {
            *error = if value > 0.0 { *error } else { 0.0 };
        });
        network.own.backward(self.states, &errors, &mut self.gradient.own, &mut self.errors);
        let mut below = governor_states.zeros_like();
        network.governor.backward(
            &governor_states,
            &errors,
            &mut self.gradient.governor,
            &mut below,
        );
        self.errors.scatter(governors, &below);
        relations
    }

    fn edges(&mut self, syntax: &Syntax) {
        let mut mentions = Vec::new();
        for sentence in &self.batch.sentences {
            for head in sentence.clone() {
                let levels = self.gold[head].mentions.iter().flatten().enumerate();
                mentions.extend(levels.map(|(level, edges)| (sentence, head, level, edges)));
            }
        }
        let heads: Vec<_> = mentions.iter().map(|mention| mention.1).collect();
        let choosers = self.states.gather(&heads);
        let (mut traits, mut errors) = (Vec::new(), Vec::new());
        for (side, (edge, gradient)) in
            self.network.edges.iter().zip(&mut self.gradient.edges).enumerate()
        {
            let pairs = edge.forward(&choosers, self.states);
            let mut below = pairs.zeros_like();
            for (chooser, &(sentence, head, level, edges)) in mentions.iter().enumerate() {
                let first = syntax.candidates(sentence, (head, level), side, &mut traits);
                let right = head.wrapping_add_signed(edges[side].into()).wrapping_sub(first);
                if right < traits.len() {
                    errors.resize(traits.len(), 0.0);
                    edge.score(&pairs, (chooser, first), &traits, &mut errors);
                    to_sparse_errors(&mut errors, right);
                    edge.unscore(&pairs, (chooser, first), &traits, &errors, gradient, &mut below);
                }
            }
            let errors =
                edge.backward((&choosers, self.states), &below, gradient, &mut self.errors);
            self.errors.scatter(&heads, &errors);
        }
    }
}
