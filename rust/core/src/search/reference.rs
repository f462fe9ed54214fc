//! Slow searches that are plainly right, against which tests and benchmarks check the fast one.

use super::beam::Space;
use crate::problem::{Action, Output, Tables};

/// Every action that `tables` allows at `output`.
pub fn actions(tables: &Tables, output: &Output) -> Vec<Action> {
    let mut actions = Vec::new();
    for mention in 0..tables.problem.mentions() {
        for task in tables.free() {
            let scores = &tables.unary[task][tables.problem.tasks[task].options(mention)];
            let allowed =
                |&choice: &usize| choice != output.get(mention, task) && scores[choice].is_finite();
            actions.extend((0..scores.len()).filter(allowed).map(|choice| Action {
                mention,
                task,
                choice,
            }));
        }
    }
    actions
}

/// A space that scores each successor as a whole output.
pub struct Rescoring<'a> {
    /// The scores.
    pub tables: &'a Tables<'a>,
    /// The output.
    pub output: Output,
}

impl Space for Rescoring<'_> {
    fn apply(&mut self, action: Action) {
        self.output.apply(action);
    }

    fn successors(&mut self, offer: &mut dyn FnMut(Action, usize, f64) -> bool) {
        let before = self.tables.score(&self.output);
        let mut scored = Vec::new();
        for action in actions(self.tables, &self.output) {
            let undo = self.output.apply(action);
            scored.push((action, undo.choice, self.tables.score(&self.output) - before));
            self.output.apply(undo);
        }
        scored.sort_by(|a, b| b.2.total_cmp(&a.2));
        scored.into_iter().all(|(action, replaced, gain)| offer(action, replaced, gain));
    }
}

/// The highest score of any output that keeps the held tasks of `start`. It takes exponential time.
pub fn exhaustive(tables: &Tables, start: &Output) -> f64 {
    fn descend(tables: &Tables, output: &mut Output, variables: &[(usize, usize)]) -> f64 {
        let Some((&(mention, task), rest)) = variables.split_first() else {
            return tables.score(output);
        };
        let scores = (0..tables.problem.tasks[task].options(mention).len()).map(|choice| {
            output.set(mention, task, choice);
            descend(tables, output, rest)
        });
        scores.fold(f64::NEG_INFINITY, f64::max)
    }
    let mentions = 0..tables.problem.mentions();
    let variables: Vec<_> =
        mentions.flat_map(|mention| tables.free().map(move |task| (mention, task))).collect();
    descend(tables, &mut start.clone(), &variables)
}
