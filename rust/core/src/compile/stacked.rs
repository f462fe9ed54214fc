//! A classifier's log-probabilities as features of the scoring function.

use crate::problem::{Kind, MAX_TASKS, Problem, Task, best};
use crate::sparse::{Layout, Rows};

/// A log-probability below this says no more than this.
pub const FLOOR: f32 = -12.0;

/// For each antecedent option, the log of the total probability of its mention's options in the
/// same cluster, when each mention joins the likeliest cluster in turn.
///
/// The classifier spreads its belief over all right antecedents, so that the best single one
/// understates a large cluster, against a small one and against starting a new one.
fn pooled(task: &Task) -> Vec<f32> {
    let (mut pooled, mut clusters) = (Vec::with_capacity(task.scores.len()), Vec::new());
    let mut own: Vec<(u32, f32)> = Vec::new();
    for mention in 0..task.starts.len() - 1 {
        let options = task.options(mention);
        let cluster = |option: usize| {
            clusters.get(task.values[option] as usize).copied().unwrap_or(mention as u32)
        };
        own.clear();
        own.extend(
            options.clone().map(|option| (cluster(option), task.scores[option].max(FLOOR).exp())),
        );
        let total = |cluster: u32| {
            own.iter().filter(|other| other.0 == cluster).map(|other| other.1).sum::<f32>()
        };
        pooled.extend(own.iter().map(|option| total(option.0).ln()));
        clusters.push(own[best(&pooled[options])].0);
    }
    pooled
}

/// A row for each option. The weight at the task's own place scales its log-probability, and the
/// one at [`MAX_TASKS`] what pooling adds to an antecedent's.
pub fn rows(task: &Task, place: usize, layout: Layout) -> Rows {
    let mut rows = Rows::new(layout, 1);
    let pooled = if task.kind == Kind::Antecedent { pooled(task) } else { Vec::new() };
    for (option, score) in task.scores.iter().map(|score| score.max(FLOOR)).enumerate() {
        rows.add_at("classifier", place as u32, score);
        if let Some(pooled) = pooled.get(option) {
            rows.add_at("other antecedents in the cluster", MAX_TASKS as u32, pooled - score);
        }
        rows.end();
    }
    rows
}

impl Problem {
    /// Replaces the log-probabilities of `task`, one for each option.
    pub fn rescore(&mut self, task: usize, scores: Vec<f32>) {
        self.tasks[task].scores = scores;
        if let Some(block) = self.tasks[task].stacked {
            self.blocks[block] = rows(&self.tasks[task], task, self.layout);
        }
    }
}
