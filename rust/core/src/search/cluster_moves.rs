//! Moves that split and merge clusters, under the term over their summaries.

use super::EPSILON;
use super::forest::Forest;
use crate::features::summary::Summary;
use crate::problem::wholes::{Scorer, subtrees};
use crate::problem::{Output, Problem, Tables};

/// An antecedent whose link scores this much less than the best option so far is not tried.
const REACH: f32 = 2.0;

/// The summary of the tree below each mention. Giving a mention another antecedent splits that tree
/// from one cluster and merges it with another.
pub struct Subtrees<'a> {
    scorer: &'a Scorer,
    below: Vec<Summary>,
}

impl<'a> Subtrees<'a> {
    pub fn new(scorer: &'a Scorer, problem: &Problem, output: &Output) -> Self {
        Self { scorer, below: subtrees(problem, output) }
    }

    /// What the term would gain if `mention` moved under `parent`.
    pub fn gain(&self, forest: &Forest, mention: usize, parent: usize) -> f32 {
        let from = forest.root(mention);
        let to = if parent == mention { mention } else { forest.root(parent) };
        if from == to {
            return 0.0;
        }
        let (scorer, moved) = (self.scorer, &self.below[mention]);
        let mut left = self.below[from].clone();
        left -= moved;
        let joined = if to == mention {
            scorer.score(moved)
        } else {
            scorer.merged(&self.below[to], moved) - scorer.score(&self.below[to])
        };
        joined + scorer.score(&left) - scorer.score(&self.below[from])
    }

    /// Follows that move, before `forest` does.
    pub fn graft(&mut self, forest: &Forest, mention: usize, parent: usize) {
        let moved = self.below[mention].clone();
        // The two paths to the root meet, if at all, and from there nothing changes.
        let above = |at: usize, parent: usize| (parent != at).then_some(parent);
        let (mut old, mut new) = (above(mention, forest.parent(mention)), above(mention, parent));
        while let Some(at) = old.max(new).filter(|_| old != new) {
            if old > new {
                self.below[at] -= &moved;
                old = above(at, forest.parent(at));
            } else {
                self.below[at] += &moved;
                new = above(at, forest.parent(at));
            }
        }
    }
}

/// The root of a mention's tree, among trees whose paths are shortened on the way.
fn find(parents: &mut [usize], mut mention: usize) -> usize {
    while parents[mention] != mention {
        parents[mention] = parents[parents[mention]];
        mention = parents[mention];
    }
    mention
}

/// Splits every cluster, and merges the mentions again from the surest link to the least sure, each
/// seeing the clusters so far. So a cluster that contradicts itself breaks at its weakest link.
/// Returns whether that is better, in which case `output` has changed.
pub fn regroup(tables: &Tables, output: &mut Output) -> bool {
    let problem = tables.problem;
    let (Some(scorer), Some(task)) = (&tables.wholes, problem.antecedent) else { return false };
    let (links, clusters) = (&problem.tasks[task], problem.clusters(output));
    let (mut scores, mut order) = (Vec::with_capacity(links.values.len()), Vec::new());
    for mention in 0..problem.mentions() {
        let options = links.options(mention);
        scores
            .extend(options.clone().map(|option| tables.link_score(output, mention, option, None)));
        let held = problem.option(output, mention, task);
        let cluster = |option: usize| {
            (option != options.start).then(|| clusters[links.values[option] as usize])
        };
        let rivals = options.clone().filter(|&option| cluster(option) != cluster(held));
        let rival = rivals.fold(f32::NEG_INFINITY, |best, option| best.max(scores[option]));
        // A mention that starts a cluster comes last, when it knows all that follows from it.
        let margin = if held == options.start { f32::MIN } else { scores[held] - rival };
        order.push((margin, mention));
    }
    order.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut trees: Vec<Summary> =
        problem.wholes.traits.iter().map(|own| [own].into_iter().collect()).collect();
    let mut values: Vec<f32> = trees.iter().map(|tree| scorer.score(tree)).collect();
    let mut parents: Vec<usize> = (0..trees.len()).collect();
    let (mut regrouped, mut gain) = (output.clone(), 0.0);
    for (_, mention) in order {
        let held = problem.option(output, mention, task);
        let others = links.options(mention).filter(|&option| option != held);
        let mut best = (f32::NEG_INFINITY, held, mention, values[mention]);
        for option in std::iter::once(held).chain(others) {
            if scores[option] + REACH <= best.0 {
                continue;
            }
            let root = find(&mut parents, links.values[option] as usize);
            let (value, change) = if root == mention {
                (values[mention], 0.0)
            } else {
                let value = scorer.merged(&trees[root], &trees[mention]);
                (value, value - values[root] - values[mention])
            };
            if scores[option] + change > best.0 + EPSILON {
                best = (scores[option] + change, option, root, value);
            }
        }
        let (_, option, root, value) = best;
        if let Ok([into, own]) = trees.get_disjoint_mut([root, mention]) {
            *into += own;
        }
        (parents[mention], values[root]) = (root, value);
        regrouped.set(mention, task, option - links.starts[mention]);
        gain += f64::from(scores[option] - scores[held]);
    }
    let roots = (0..parents.len()).filter(|&at| parents[at] == at);
    gain += roots.map(|root| f64::from(values[root])).sum::<f64>();
    drop(trees);
    let better = regrouped != *output && gain > scorer.total(problem, output) + f64::from(EPSILON);
    if better {
        *output = regrouped;
    }
    better
}
