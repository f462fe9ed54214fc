//! Learns the review's weights. Its features depend on its own earlier choices, so each round
//! learns from the entities that the round before makes.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::entities::Majority;
use super::templates::discourage_new_names;
use super::{BITS, LAYOUT, Proposals, Review, review};
use crate::Result;
use crate::batch::Pool;
use crate::features::token::NONE;
use crate::features::{Analysis, Choices};
use crate::learn::classifier::{self, Lesson, Settings};
use crate::problem::UNKNOWN;
use crate::sparse::{Rows, Weights, table_length};

const ROUNDS: usize = 3;
/// A name that misses its entity splits it, which costs more than likelihood knows. Dev chose this.
const MISSED: f32 = 0.5;

/// A document to learn from.
pub struct Text<'a> {
    /// Its words and mentions.
    pub analysis: Analysis<'a>,
    /// What the network says of them.
    pub proposals: Proposals<'a>,
    /// Each mention's cluster, or [`UNKNOWN`].
    pub gold: &'a [u32],
    /// Whether a labelled entity may have unlabelled mentions, such as its pronouns.
    pub open: bool,
}

/// The commonest known cluster of some mentions.
fn commonest(clusters: impl Iterator<Item = u32>) -> u32 {
    let mut counts: FxHashMap<u32, u32> = FxHashMap::default();
    clusters.filter(|&own| own != UNKNOWN).for_each(|own| *counts.entry(own).or_default() += 1);
    counts.into_iter().max_by_key(|&(own, count)| (count, own)).map_or(UNKNOWN, |own| own.0)
}

/// Adds the costs of one decision, given the cluster of each option but the first. If none is
/// right, so is any that is [`UNKNOWN`] where the labels are `open`.
fn judge(truth: u32, clusters: &[u32], open: bool, costs: &mut Vec<f32>) {
    let reachable = clusters.contains(&truth);
    let is_wrong = |own: u32| own != truth && (reachable || own != UNKNOWN || !open);
    costs.push(f32::from(truth != UNKNOWN && reachable));
    costs.extend(clusters.iter().map(|&own| f32::from(truth != UNKNOWN && is_wrong(own))));
}

fn lessons(text: &Text, weights: &Weights) -> [Lesson; 2] {
    let Review { cast, antecedents, offsets, entities, .. } =
        review(&text.analysis, &text.proposals, weights, true);
    let others = |choices: &Choices, at: usize| choices.values[choices.options(at)][1..].to_vec();
    let owner = |name: u32| {
        commonest(cast.names[name as usize].mentions.iter().map(|&at| text.gold[at as usize]))
    };
    let owners: Vec<u32> = (0..cast.names.len() as u32).map(owner).collect();
    let mut costs = Vec::new();
    for (at, &name) in cast.order.iter().enumerate() {
        let clusters = others(&cast.choices, at).into_iter().map(|own| owners[own as usize]);
        judge(owners[name as usize], &Vec::from_iter(clusters), true, &mut costs);
    }
    let mut choices = cast.choices;
    choices.scores.fill(0.0);
    let of_names = (choices, costs);

    // An unlabelled antecedent stands for most of its entity. So does any of a name, which should
    // rather start afresh than make two characters one.
    let (open, mut costs) = (text.open, Vec::new());
    let mut met = FxHashSet::default();
    let mut majorities = vec![Majority(UNKNOWN, 0); entities.len()];
    for (at, &truth) in text.gold.iter().enumerate() {
        let named = open && cast.name_of[at] != NONE;
        let cluster = |other: u32| match text.gold[other as usize] {
            own if named || open && own == UNKNOWN => {
                majorities[entities[other as usize] as usize].0
            }
            own => own,
        };
        let clusters = Vec::from_iter(others(&antecedents, at).into_iter().map(cluster));
        // That the right antecedent is out of sight is no lesson in starting an entity.
        let teaches = met.insert(truth) || named || clusters.contains(&truth);
        judge(if teaches { truth } else { UNKNOWN }, &clusters, open, &mut costs);
        if truth != UNKNOWN {
            majorities[entities[at] as usize].vote(truth);
        }
    }
    let mut choices = antecedents;
    choices.scores = offsets;
    [of_names, (choices, costs)]
}

/// The weights that make the right antecedents and characters of `texts` likeliest.
pub fn fit(pool: &Pool, texts: &[Text], settings: Settings) -> Result<Weights> {
    let mut weights = Arc::new(vec![0.0; table_length(BITS)]);
    for _ in 0..ROUNDS {
        let all = pool.map(texts.len(), |at| Ok(lessons(&texts[at], &weights)))?;
        let all = Vec::from_iter(all.iter().flatten());
        weights = Arc::new(classifier::train(pool, &all, BITS, settings)?);
    }
    let mut weights = Arc::unwrap_or_clone(weights);
    discourage_new_names(Rows::new(LAYOUT, 1), MISSED, &mut weights);
    Ok(Arc::new(weights))
}
