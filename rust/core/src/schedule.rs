//! Every architecture is a schedule over the one search.

use crate::Result;
use crate::example::{Example, Stage};
use crate::prune_and_score::Policy;
use crate::pruning::Pruner;
use crate::search::Settings;

/// Where the search starts, and the stages that follow, in the order in which they apply.
#[derive(Default)]
pub struct Schedule {
    /// The seed of a random start state.
    pub random_seed: Option<u64>,
    /// Prune-and-Score, which makes the start state's clusters.
    pub policy: Option<Policy>,
    /// Stages that only make the start state.
    pub first: Vec<Stage>,
    /// What prunes the start state's actions.
    pub pruner: Option<Pruner>,
    /// The stages that decide.
    pub stages: Vec<Stage>,
    /// The most times that they are gone through.
    pub cycles: usize,
}

impl Schedule {
    /// The final output, given the one that the evidence alone makes.
    pub fn run(&self, mut example: Example, search: Settings) -> Result<Example> {
        self.first.iter().chain(&self.stages).try_for_each(|stage| stage.check(&example))?;
        if let Some(seed) = self.random_seed {
            example = example.randomised(seed);
        }
        if let Some(policy) = &self.policy {
            example = policy.run(&example)?;
        }
        if !self.first.is_empty() {
            example = example.predict(&self.first, 1, search);
        }
        if let Some(pruner) = &self.pruner {
            example = pruner.prune(&example)?;
        }
        Ok(example.predict(&self.stages, self.cycles, search))
    }
}
