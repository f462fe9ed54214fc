//! The higher-order term over each cluster's [`Summary`]. Since summaries add and subtract, a split
//! or a merge is scored in constant time.

use super::{Output, Problem, Scope};
use crate::features::summary::{ATTRIBUTES, Attribute, Measures, Summary, Traits};
use crate::sparse::{Layout, Rows, feature};

/// What a problem keeps for this term.
#[derive(Clone, Debug, Default)]
pub struct Wholes {
    /// Those of each mention; empty where the term is off.
    pub traits: Vec<Traits>,
    /// The attributes that come from another task, and count only where that task is in sight.
    pub borrowed: Vec<(Attribute, usize)>,
}

impl Wholes {
    /// The weight index of each feature.
    pub fn places(layout: Layout) -> Measures<usize> {
        let mut rows = Rows::new(Layout { named: false, ..layout }, 1);
        let count = Measures::<usize>::default().as_flattened().len();
        (0..count).for_each(|at| feature!(rows, "whole entity", at));
        rows.end();
        let places = rows.row(0).0;
        std::array::from_fn(|row| std::array::from_fn(|at| places[row * ATTRIBUTES + at] as usize))
    }
}

impl Problem {
    /// Calls `visit` with the measure, attribute and weight index of each feature under `scope`.
    fn whole_features(&self, scope: Scope, mut visit: impl FnMut(usize, usize, usize)) {
        let hidden = self.wholes.borrowed.iter().filter(|own| scope.visible >> own.1 & 1 == 0);
        let hidden = hidden.fold(0, |bits, own| bits | 1 << own.0 as u32);
        for (measure, places) in Wholes::places(self.layout).iter().enumerate() {
            let seen = (0..ATTRIBUTES).filter(|at| hidden >> at & 1 == 0);
            seen.for_each(|attribute| visit(measure, attribute, places[attribute]));
        }
    }

    fn has_wholes(&self, scope: Scope) -> bool {
        !self.wholes.traits.is_empty() && self.antecedent.is_some_and(|task| scope.frees(task))
    }

    /// Calls `visit` with the weight index and value of each of the term's features of `output`.
    /// This defines the term; [`Scorer`] is the fast way to the same numbers.
    pub(super) fn visit_wholes(
        &self,
        scope: Scope,
        output: &Output,
        mut visit: impl FnMut(u32, f32),
    ) {
        if !self.has_wholes(scope) {
            return;
        }
        let mut sums = Measures::<f64>::default();
        for members in self.partition(output) {
            let summary: Summary =
                members.iter().map(|&at| &self.wholes.traits[at as usize]).collect();
            let measures = summary.measures();
            let pairs = sums.as_flattened_mut().iter_mut().zip(measures.as_flattened());
            pairs.for_each(|(sum, &own)| *sum += f64::from(own));
        }
        self.whole_features(scope, |measure, at, place| {
            visit(place as u32, sums[measure][at] as f32)
        });
    }
}

/// The term's weights.
pub struct Scorer(Measures);

impl Scorer {
    /// Absent where the term does not count.
    pub(super) fn new(problem: &Problem, scope: Scope, weights: &[f32]) -> Option<Self> {
        problem.has_wholes(scope).then(|| {
            let mut own = Measures::default();
            problem.whole_features(scope, |measure, at, place| own[measure][at] = weights[place]);
            Self(own)
        })
    }

    /// The score of one cluster.
    pub fn score(&self, summary: &Summary) -> f32 {
        let mut sums = [0.0; ATTRIBUTES];
        for (measures, weights) in summary.measures().iter().zip(&self.0) {
            (0..ATTRIBUTES).for_each(|at| sums[at] += measures[at] * weights[at]);
        }
        sums.iter().sum()
    }

    /// The score of two clusters as one.
    pub fn merged(&self, first: &Summary, second: &Summary) -> f32 {
        let mut both = first.clone();
        both += second;
        self.score(&both)
    }

    /// The score of all clusters of `output`.
    pub fn total(&self, problem: &Problem, output: &Output) -> f64 {
        let trees = subtrees(problem, output);
        let roots = (0..trees.len()).filter(|&at| problem.parent(output, at) == at);
        roots.map(|root| f64::from(self.score(&trees[root]))).sum()
    }
}

/// For each mention, the summary of itself and all below it.
pub fn subtrees(problem: &Problem, output: &Output) -> Vec<Summary> {
    let mut trees = vec![Summary::default(); problem.mentions()];
    for (mention, traits) in problem.wholes.traits.iter().enumerate().rev() {
        let (earlier, own) = trees.split_at_mut(mention);
        own[0].insert(traits);
        if let Some(parent) = earlier.get_mut(problem.parent(output, mention)) {
            *parent += &own[0];
        }
    }
    trees
}
