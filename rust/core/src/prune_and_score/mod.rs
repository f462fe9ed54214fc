//! Prune-and-Score (Ma et al. 2014): greedy search from left to right over partial clusterings.
//!
//! A mention's actions are NEW, and MERGE with each cluster that holds one of its kept antecedents.
//! A pruner keeps the best b by a few cheap features, and a scorer picks among them by all features.
//! Both add their trees to the classifier's log-probability of the action, which is feature 0.

mod evidence;
mod features;
mod pairs;
mod row;
mod state;
mod truth;

use std::sync::Arc;

use crate::example::Example;
use crate::problem::best;
use crate::trees::Trees;
use crate::{Error, Result};
use evidence::Evidence;
use row::Row;
use state::{Move, State};
use truth::Truth;

/// The highest log-probability that a pruned action keeps.
const PRUNED: f32 = -4.0;

/// The two rankers. An absent one leaves the classifier's order as it is.
#[derive(Clone)]
pub struct Policy {
    /// The pruning function.
    pub pruner: Option<Arc<Trees>>,
    /// The scoring function.
    pub scorer: Option<Arc<Trees>>,
    /// How many actions the pruner keeps; at least 1.
    pub b: usize,
    /// What the scorer adds to every MERGE.
    pub bias: f32,
}

/// What a ranker learns from: groups of actions, each with a better and a worse one.
#[derive(Default)]
pub struct Rankings {
    /// The name of each feature; empty if there are no groups.
    pub names: Vec<String>,
    /// The features of each action.
    pub rows: Vec<f32>,
    /// How well each action's cluster agrees with the gold entity so far, from 0 to 1.
    pub relevance: Vec<f32>,
    /// The number of actions in each group.
    pub sizes: Vec<u32>,
}

/// The loss decomposition, counted over the mentions whose entity is annotated.
#[derive(Clone, Copy, Default)]
pub struct Errors {
    /// All decisions.
    pub decisions: usize,
    /// Those where no right action was kept.
    pub prune: usize,
    /// The part of `prune` where there was none to keep, as the first pass had missed the entity.
    pub first_pass: usize,
    /// Those where a right action was kept and not chosen.
    pub score: usize,
}

fn rank(trees: Option<&Arc<Trees>>, row: &Row) -> Result<f32> {
    let Some(trees) = trees else { return Ok(row.values[0]) };
    trees.require_width(row.values.len())?;
    Ok(row.values[0] + trees.score(&row.values))
}

/// Goes through the mentions. `decide` returns the place of the action to take. The result is the
/// example with those decisions as its antecedents.
fn walk(
    example: &Example,
    mut decide: impl FnMut(&State, &[Move]) -> Result<usize>,
) -> Result<Example> {
    let problem = &*example.problem;
    let (Some(task), Some((compiler, document))) = (problem.antecedent, &example.source) else {
        return Err(Error::Input("Prune-and-Score needs the task coref".into()));
    };
    let analysis = compiler.analyse(document);
    let evidence = Evidence::new(&analysis, problem, task);
    let (mut state, mut result, mut moves) = (State::new(&evidence), example.clone(), Vec::new());
    for mention in 0..problem.mentions() {
        state.moves(&mut moves);
        let chosen = decide(&state, &moves)?;
        result.output.set(mention, task, moves[chosen].choice);
        state.apply(&moves, chosen);
    }
    Ok(result)
}

/// The place of the action that the example's own output takes.
fn taken(example: &Example, state: &State, moves: &[Move]) -> usize {
    let cluster = state.cluster_of(example.problem.parent(&example.output, state.mention()));
    moves.iter().position(|own| own.cluster == cluster).unwrap_or(0)
}

/// For each of the mention's antecedent options: the softmax of the actions' scores, shared among
/// an action's options as the classifier shares it.
fn log_probabilities(state: &State, moves: &[Move], scores: &[f32]) -> impl Iterator<Item = f32> {
    let (task, most) = (state.evidence.antecedents, scores[best(scores)]);
    let total = most + scores.iter().map(|score| (score - most).exp()).sum::<f32>().ln();
    state.options().map(move |option| {
        let cluster = state.cluster_of(task.values[option] as usize);
        let at = moves.iter().position(|own| own.cluster == cluster).unwrap_or(0);
        let before = moves[at].probability.max(f32::MIN_POSITIVE).ln();
        let after = if scores[at].is_finite() { scores[at] - total } else { before.min(PRUNED) };
        after + (task.scores[option] - before).min(0.0)
    })
}

/// Takes the best action by the gold clusters at every mention.
pub fn oracle(example: &Example) -> Result<Example> {
    let mut truth = Truth::new(example);
    walk(example, |state, moves| {
        let chosen = best(&truth.targets(state, moves));
        truth.record(state, &moves[chosen]);
        Ok(chosen)
    })
}

impl Policy {
    /// The places of the best b actions, in their first order.
    fn prune(&self, state: &State, moves: &[Move], row: &mut Row) -> Result<Vec<usize>> {
        let mut kept: Vec<usize> = (0..moves.len()).collect();
        if moves.len() > self.b {
            let score = |at| rank(self.pruner.as_ref(), state.describe(moves, at, false, row));
            let scores: Vec<f32> = (0..moves.len()).map(score).collect::<Result<_>>()?;
            kept.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
            kept.truncate(self.b);
            kept.sort_unstable();
        }
        Ok(kept)
    }

    /// The example with the clusters that the policy finds, and with the scorer's log-probabilities
    /// in the place of the classifier's, so that a later search knows why they were chosen.
    pub fn run(&self, example: &Example) -> Result<Example> {
        let (mut row, mut options, mut conditional) = (Row::default(), Vec::new(), Vec::new());
        let mut result = walk(example, |state, moves| {
            let mut scores = vec![f32::NEG_INFINITY; moves.len()];
            for at in self.prune(state, moves, &mut row)? {
                let score = rank(self.scorer.as_ref(), state.describe(moves, at, true, &mut row))?;
                scores[at] = if at == 0 { score } else { score + self.bias };
            }
            let first = conditional.len();
            conditional.resize(first + state.options().len(), f32::NEG_INFINITY);
            moves.iter().zip(&scores).for_each(|(own, &s)| conditional[first + own.choice] = s);
            options.extend(log_probabilities(state, moves, &scores));
            Ok(best(&scores))
        })?;
        if let Some(task) = example.problem.antecedent {
            result.conditional[task] = Arc::new(conditional);
            Arc::make_mut(&mut result.problem).rescore(task, options);
        }
        Ok(result)
    }

    /// The rankings at the states that lead to the example's output: of all actions for the
    /// pruner, or if `scoring` of those that the pruner keeps.
    pub fn rankings(&self, example: &Example, scoring: bool) -> Result<Rankings> {
        let (mut truth, mut row, mut all) =
            (Truth::new(example), Row::default(), Rankings::default());
        walk(example, |state, moves| {
            let kept = if scoring {
                self.prune(state, moves, &mut row)?
            } else {
                (0..moves.len()).collect()
            };
            let targets = truth.targets(state, moves);
            if truth.knows(state) && kept.iter().any(|&at| targets[at] != targets[kept[0]]) {
                if all.names.is_empty() {
                    all.names = state.describe(moves, 0, scoring, &mut Row::named()).names();
                }
                for &at in &kept {
                    all.rows.extend(&state.describe(moves, at, scoring, &mut row).values);
                    all.relevance.push(targets[at]);
                }
                all.sizes.push(kept.len() as u32);
            }
            let chosen = taken(example, state, moves);
            truth.record(state, &moves[chosen]);
            Ok(chosen)
        })?;
        Ok(all)
    }

    /// The errors of an output that [`Policy::run`] made, in the problem that it was given.
    pub fn errors(&self, example: &Example) -> Result<Errors> {
        let (mut truth, mut row, mut errors) =
            (Truth::new(example), Row::default(), Errors::default());
        walk(example, |state, moves| {
            let (kept, chosen) =
                (self.prune(state, moves, &mut row)?, taken(example, state, moves));
            let right = |at: usize| truth.relevance(state, &moves[at]) > 0.0;
            if truth.knows(state) {
                let survives = kept.into_iter().any(right);
                errors.decisions += 1;
                errors.prune += usize::from(!survives);
                errors.first_pass += usize::from(!(0..moves.len()).any(right));
                errors.score += usize::from(survives && !right(chosen));
            }
            truth.record(state, &moves[chosen]);
            Ok(chosen)
        })?;
        Ok(errors)
    }
}
