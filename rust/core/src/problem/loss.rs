//! The right answers, and what it costs to miss them. Features never see this module.

use super::{Kind, Output, Problem, Scope};
use crate::features::token::NONE;

/// The gold value of a variable that nobody annotated. Every choice is then right.
pub const UNKNOWN: u32 = NONE - 1;

/// For each task and mention: its cluster, its label, or its entity ([`NONE`] for NIL).
#[derive(Clone, Debug, Default)]
pub struct Gold(pub Vec<Vec<u32>>);

/// The cost of each way to be wrong in one task.
#[derive(Clone, Copy, Debug)]
pub struct Costs {
    /// A wrong antecedent, label or entity.
    pub wrong: f32,
    /// A new cluster or NIL, where another option is right.
    pub missed: f32,
    /// An antecedent or entity, where the new cluster or NIL is right.
    pub spurious: f32,
}

impl Costs {
    /// The Hamming loss: every mistake counts 1.
    pub const HAMMING: Self = Self { wrong: 1.0, missed: 1.0, spurious: 1.0 };

    /// The cost of each option. Where the gold value is not among a mention's options, the new
    /// cluster or NIL is right, as the reachable value with the lowest loss.
    pub fn of_options(
        self,
        kind: Kind,
        starts: &[usize],
        values: &[u32],
        gold: &[u32],
    ) -> Vec<f32> {
        let mut costs = Vec::with_capacity(values.len());
        for (bounds, &truth) in starts.windows(2).zip(gold) {
            let values = &values[bounds[0]..bounds[1]];
            let first = usize::from(kind != Kind::Label);
            let is_right = |&value: &u32| match kind {
                Kind::Antecedent => gold[value as usize] == truth,
                _ => value == truth,
            };
            let reachable = values[first..].iter().any(is_right);
            costs.extend(values.iter().enumerate().map(|(place, value)| match place < first {
                _ if truth == UNKNOWN => 0.0,
                true if reachable => self.missed,
                true => 0.0,
                false if is_right(value) => 0.0,
                false if reachable => self.wrong,
                false => self.spurious,
            }));
        }
        costs
    }
}

/// What training minimises.
#[derive(Clone, Debug)]
pub struct Loss {
    /// The costs of each task.
    pub costs: Vec<Costs>,
    /// Whether coreference costs 1 − B³ for each mention instead of the count of wrong antecedents.
    pub bcubed: bool,
}

impl Problem {
    /// The cost of each option of a task.
    pub fn costs(&self, gold: &Gold, task: usize, costs: Costs) -> Vec<f32> {
        let own = &self.tasks[task];
        costs.of_options(own.kind, &own.starts, &own.values, &gold.0[task])
    }

    /// The loss of the free tasks of `output`.
    pub fn loss(&self, gold: &Gold, loss: &Loss, scope: Scope, output: &Output) -> f64 {
        let mut tables = super::Tables::empty(self, scope);
        tables.augment(gold, loss);
        tables.score(output)
    }
}
