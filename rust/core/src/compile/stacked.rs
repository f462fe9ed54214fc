//! The sources' log-probabilities as features of the scoring function.

use crate::evidence::Question;
use crate::features::Choices;
use crate::problem::{Kind, MAX_TASKS, Problem, Task, best};
use crate::sparse::{Layout, Rows, feature, key};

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

/// The antecedents that any of `answers` proposes, under the first one's log-probabilities.
pub fn union(answers: &[Choices], question: &Question) -> Choices {
    let (leader, mut all) = (&answers[0], question.choices());
    for mention in 0..leader.mentions() {
        for option in leader.options(mention) {
            if question.keeps_rows() {
                all.rows.extend(&leader.rows, option);
            }
            all.end_option(leader.values[option]);
            all.scores.push(leader.scores[option]);
        }
        for &value in answers[1..].iter().flat_map(|own| &own.values[own.options(mention)]) {
            if !all.values[all.starts[mention]..].contains(&value) {
                all.end_option(value);
                all.scores.push(FLOOR);
            }
        }
        all.end_mention();
    }
    all
}

/// A row for each option, with a term for each of `answers`. An antecedent that a source did not
/// propose has a learned score, and a candidate that a mention inherits has that of NIL.
pub fn further_rows(task: &Task, answers: &[Choices], layout: Layout) -> Rows {
    let mut rows = Rows::new(layout, 1);
    for mention in 0..task.starts.len() - 1 {
        for &value in &task.values[task.options(mention)] {
            for (source, answer) in answers.iter().enumerate() {
                let score = match answer.probability(mention, value) {
                    // The leader's antecedents are among these, and have their term already.
                    Some(_) if source == 0 && task.kind == Kind::Antecedent => continue,
                    Some(probability) => probability.ln(),
                    None if task.kind == Kind::Candidate => answer.scores[answer.starts[mention]],
                    None => {
                        feature!(rows, "not proposed", source);
                        continue;
                    }
                };
                rows.add_real("further source", key!("further source", source), score.max(FLOOR));
            }
            rows.end();
        }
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
