//! How the gold clusters judge the actions of any state, one with earlier mistakes too.

use rustc_hash::FxHashMap;

use super::state::{Move, State};
use crate::example::Example;
use crate::problem::UNKNOWN;

/// The gold entities of the mentions so far. Features never see it.
pub struct Truth<'a> {
    gold: &'a [u32],
    /// The mentions so far of each entity, and of each entity in each cluster.
    sizes: FxHashMap<u32, u32>,
    shared: FxHashMap<(u32, u32), u32>,
}

impl<'a> Truth<'a> {
    /// Before the first mention of an example that has its gold values.
    pub fn new(example: &'a Example) -> Self {
        let gold = example.problem.antecedent.map_or(&[][..], |task| &example.gold.0[task]);
        Self { gold, sizes: FxHashMap::default(), shared: FxHashMap::default() }
    }

    /// Whether the next mention's entity is annotated.
    pub fn knows(&self, state: &State) -> bool {
        self.gold[state.mention()] != UNKNOWN
    }

    /// The Jaccard index of the action's cluster and the entity's earlier mentions. An action is
    /// right if it is above 0: NEW at an entity's first mention, or MERGE with some of its mentions.
    pub fn relevance(&self, state: &State, action: &Move) -> f32 {
        let entity = self.gold[state.mention()];
        let earlier = self.sizes.get(&entity).copied().unwrap_or(0);
        let shared = self.shared.get(&(action.cluster, entity)).copied().unwrap_or(0);
        match earlier + state.cluster(action).map_or(0, |cluster| cluster.chain.size) - shared {
            0 => 1.0,
            union => shared as f32 / union as f32,
        }
    }

    /// The relevance of each action. Where none is right, NEW does the least harm.
    pub fn targets(&self, state: &State, moves: &[Move]) -> Vec<f32> {
        let mut targets: Vec<f32> = moves.iter().map(|own| self.relevance(state, own)).collect();
        if targets.iter().all(|&target| target == 0.0) {
            targets[0] = 1.0;
        }
        targets
    }

    /// Notes the action that is about to be taken.
    pub fn record(&mut self, state: &State, action: &Move) {
        if self.knows(state) {
            let entity = self.gold[state.mention()];
            *self.sizes.entry(entity).or_default() += 1;
            *self.shared.entry((action.cluster, entity)).or_default() += 1;
        }
    }
}
