//! Terms that do not decompose over left links: cluster features, and the loss 1 − B³.
//!
//! To add one, implement [`Term`] and push it onto [`super::Tables::terms`].

use rustc_hash::FxHashMap;

use super::{Output, Problem, UNKNOWN};
use crate::features::cluster;
use crate::sparse::Rows;

/// Numbers that add up over clusters.
pub type Statistics = [f64; 3];

/// Any function of sums over clusters. After an action, the search asks only about the one or two
/// clusters that the action changes.
pub trait Term: Sync {
    /// The statistics of one cluster, whose members come in any order.
    fn statistics(&self, members: &[u32], output: &Output) -> Statistics;

    /// The term's value, from the sums of all clusters' statistics.
    fn value(&self, totals: Statistics) -> f64;
}

/// The features of one cluster, as one row.
pub(super) fn cluster_row(problem: &Problem, members: &[u32]) -> Rows {
    let mut rows = Rows::new(problem.layout, 1);
    if members.len() > 1 {
        cluster::features(members.iter().map(|&at| problem.members[at as usize]), &mut rows);
    }
    rows.end();
    rows
}

/// The weighted features of every cluster.
pub(super) struct ClusterFeatures<'a> {
    pub problem: &'a Problem,
    pub weights: &'a [f32],
}

impl Term for ClusterFeatures<'_> {
    fn statistics(&self, members: &[u32], _: &Output) -> Statistics {
        let mut score = [0.0];
        if members.len() > 1 {
            cluster_row(self.problem, members).score_row(0, self.weights, &mut score);
        }
        [score[0].into(), 0.0, 0.0]
    }

    fn value(&self, totals: Statistics) -> f64 {
        totals[0]
    }
}

/// `scale` × (1 − B³ F1), less the Hamming loss.
///
/// The Hamming loss stays in the tables, where it proposes actions that are likely to raise this
/// loss too, and cancels here.
pub(super) struct BCubed<'a> {
    problem: &'a Problem,
    task: usize,
    gold: &'a [u32],
    sizes: FxHashMap<u32, f64>,
    hamming: Vec<f32>,
    scale: f64,
}

impl<'a> BCubed<'a> {
    pub fn new(
        problem: &'a Problem,
        task: usize,
        gold: &'a [u32],
        hamming: Vec<f32>,
        weight: f32,
    ) -> Self {
        let mut sizes = FxHashMap::default();
        gold.iter().for_each(|&cluster| *sizes.entry(cluster).or_default() += 1.0);
        let scale =
            if sizes.contains_key(&UNKNOWN) { 0.0 } else { f64::from(weight) * gold.len() as f64 };
        Self { problem, task, gold, sizes, hamming, scale }
    }
}

impl Term for BCubed<'_> {
    fn statistics(&self, members: &[u32], output: &Output) -> Statistics {
        let mut clusters: Vec<u32> = members.iter().map(|&at| self.gold[at as usize]).collect();
        clusters.sort_unstable();
        let (mut precision, mut recall) = (0.0, 0.0);
        for shared in clusters.chunk_by(|a, b| a == b) {
            let pairs = (shared.len() * shared.len()) as f64;
            precision += pairs / members.len() as f64;
            recall += pairs / self.sizes[&shared[0]];
        }
        let cost = |&at: &u32| {
            f64::from(self.hamming[self.problem.option(output, at as usize, self.task)])
        };
        [precision, recall, members.iter().map(cost).sum()]
    }

    fn value(&self, [precision, recall, hamming]: Statistics) -> f64 {
        let f1 =
            2.0 * precision * recall / ((precision + recall) * self.gold.len() as f64).max(1e-9);
        self.scale * (1.0 - f1) - hamming
    }
}
