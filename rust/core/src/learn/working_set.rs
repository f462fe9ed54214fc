//! The active constraints of an L2-loss structured SVM, solved by dual coordinate descent.
//!
//! It minimises ½‖w − w₀‖² + C Σ_d ξ_d², where each constraint of the document `d` asks that
//! w · δ ≥ loss − ξ_d, and δ = Φ(right output) − Φ(some other output).
//!
//! A few cutting planes describe that objective only near the weights at which they were found, and
//! their minimum can lie far from there. So a solve may also pay ½ Σ D_j (w_j − v_j)² for leaving
//! the last weights v, as in a proximal bundle method. The optimum is the same, in far fewer passes.

use crate::Result;
use crate::batch::Pool;
use crate::hash::Random;
use crate::sparse::Sparse;

struct Constraint {
    difference: Sparse,
    loss: f64,
    /// δ · (1 + D)⁻¹ δ.
    norm: f64,
    /// Its dual variable.
    alpha: f64,
}

fn add(weights: &mut [f64], mobility: &[f32], scale: f64, vector: &Sparse) {
    for &(index, value) in &vector.0 {
        weights[index as usize] += scale * f64::from(value) * f64::from(mobility[index as usize]);
    }
}

/// Constraints by document, and the weights.
pub struct WorkingSet {
    documents: Vec<Vec<Constraint>>,
    prior: Vec<f32>,
    weights: Vec<f64>,
    /// For each weight, the size of the gradients offered since the last solve, to which D is tied.
    pull: Vec<f32>,
    c: f64,
    /// The most constraints that a document keeps.
    capacity: usize,
    random: Random,
}

impl WorkingSet {
    /// No constraints, and so the weights `prior`.
    pub fn new(documents: usize, prior: Vec<f32>, c: f64, capacity: usize, seed: u64) -> Self {
        let documents = (0..documents).map(|_| Vec::new()).collect();
        let weights = prior.iter().map(|&weight| weight.into()).collect();
        let pull = vec![0.0; prior.len()];
        Self {
            documents,
            prior,
            weights,
            pull,
            c,
            capacity: capacity.max(2),
            random: Random::new(seed),
        }
    }

    /// The weights.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The number of documents.
    pub fn documents(&self) -> usize {
        self.documents.len()
    }

    /// The number of constraints.
    pub fn constraints(&self) -> usize {
        self.documents.iter().map(Vec::len).sum()
    }

    fn slack(&self, document: usize) -> f64 {
        let violations =
            self.documents[document].iter().map(|c| c.loss - c.difference.dot(&self.weights));
        violations.fold(0.0, f64::max)
    }

    /// The objective, as far as the constraints at hand go.
    pub fn objective(&self) -> f64 {
        let moved =
            self.weights.iter().zip(&self.prior).map(|(w, &prior)| (w - f64::from(prior)).powi(2));
        let slacks = (0..self.documents.len()).map(|document| self.slack(document).powi(2));
        0.5 * moved.sum::<f64>() + self.c * slacks.sum::<f64>()
    }

    /// Adds a constraint if it is violated by `tolerance` more than the right output and than every
    /// cached one: the search is approximate, and may return less than it found before.
    pub fn add(&mut self, document: usize, difference: Sparse, loss: f64, tolerance: f64) -> bool {
        let violation = loss - difference.dot(&self.weights);
        let strength = (2.0 * self.c * violation.max(0.0)) as f32;
        difference
            .0
            .iter()
            .for_each(|&(index, value)| self.pull[index as usize] += strength * value.abs());
        let violated = violation > self.slack(document) + tolerance;
        if violated {
            let constraints = &mut self.documents[document];
            if constraints.len() == self.capacity {
                merge_weakest(constraints);
            }
            constraints.push(Constraint { norm: 0.0, difference, loss, alpha: 0.0 });
        }
        violated
    }

    /// Adds `change`, which is Φ(new right output) − Φ(old one), to a document's constraints.
    pub fn shift(&mut self, document: usize, change: &Sparse) {
        for constraint in self.documents[document].iter_mut().filter(|_| !change.0.is_empty()) {
            constraint.difference = constraint.difference.combine(1.0, change, 1.0);
        }
    }

    /// Sets D to `damping` times the pull, and the weights to those that the dual variables then
    /// stand for. Returns (1 + D)⁻¹.
    fn recentre(&mut self, damping: f32) -> Vec<f32> {
        let mobility: Vec<f32> =
            self.pull.iter().map(|pull| 1.0 / (1.0 + damping * pull)).collect();
        self.pull.fill(0.0);
        for ((weight, &prior), &mobility) in self.weights.iter_mut().zip(&self.prior).zip(&mobility)
        {
            *weight += f64::from(mobility) * (f64::from(prior) - *weight);
        }
        for constraint in self.documents.iter_mut().flatten() {
            let terms = constraint.difference.0.iter();
            constraint.norm =
                terms.map(|&(at, value)| f64::from(value * value * mobility[at as usize])).sum();
            add(&mut self.weights, &mobility, constraint.alpha, &constraint.difference);
        }
        mobility
    }

    /// Sweeps until no dual gradient exceeds `tolerance`, or `sweeps` times, and then drops the
    /// constraints whose dual variable is zero.
    pub fn solve(
        &mut self,
        pool: &Pool,
        damping: f32,
        tolerance: f64,
        sweeps: usize,
    ) -> Result<()> {
        let mobility = self.recentre(damping);
        let mut order: Vec<usize> = (0..self.documents.len()).collect();
        let diagonal = 0.5 / self.c;
        for _ in 0..sweeps {
            pool.check()?;
            self.random.shuffle(&mut order);
            let mut worst: f64 = 0.0;
            for &document in &order {
                let constraints = &mut self.documents[document];
                let mut total: f64 = constraints.iter().map(|constraint| constraint.alpha).sum();
                for constraint in constraints.iter_mut().rev() {
                    let gradient = constraint.loss
                        - constraint.difference.dot(&self.weights)
                        - diagonal * total;
                    let step = (gradient / (constraint.norm + diagonal)).max(-constraint.alpha);
                    if step != 0.0 {
                        worst = worst.max(gradient.abs());
                        constraint.alpha += step;
                        total += step;
                        add(&mut self.weights, &mobility, step, &constraint.difference);
                    }
                }
            }
            if worst < tolerance {
                break;
            }
        }
        self.documents.iter_mut().for_each(|constraints| constraints.retain(|c| c.alpha > 0.0));
        Ok(())
    }
}

/// Replaces the two constraints with the least dual weight by their weighted mean, which every
/// solution satisfies too, and which leaves the weights as they are.
fn merge_weakest(constraints: &mut Vec<Constraint>) {
    constraints.sort_by(|a, b| b.alpha.total_cmp(&a.alpha));
    let (Some(first), Some(second)) = (constraints.pop(), constraints.pop()) else { return };
    let alpha = first.alpha + second.alpha;
    let share = if alpha > 0.0 { first.alpha / alpha } else { 0.5 };
    let difference = first.difference.combine(share as f32, &second.difference, 1.0 - share as f32);
    let loss = share * first.loss + (1.0 - share) * second.loss;
    constraints.push(Constraint { norm: 0.0, difference, loss, alpha });
}
