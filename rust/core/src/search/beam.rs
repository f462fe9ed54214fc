//! Best-first beam search. A node is one action away from its parent, and never a copy.

use rustc_hash::FxHashSet;

use super::EPSILON;
use crate::problem::Action;
use crate::{batch, hash};

/// A complete output that can be changed in place.
pub trait Space {
    /// Carries out an action.
    fn apply(&mut self, action: Action);

    /// Offers actions, each with the choice that it replaces and its gain, the most promising first,
    /// until `offer` returns false.
    fn successors(&mut self, offer: &mut dyn FnMut(Action, usize, f64) -> bool);
}

struct Node {
    parent: usize,
    depth: usize,
    action: Action,
    /// The choice that the action replaces.
    replaced: usize,
    score: f64,
    hash: u64,
}

/// The Zobrist key of a variable's choice.
fn zobrist(action: Action) -> u64 {
    hash::scramble(
        (action.mention as u64) << 24 | (action.task as u64) << 16 | action.choice as u64,
    )
}

/// Takes `space` from the node `from` to the node `to`, through their common ancestor.
fn travel(
    space: &mut impl Space,
    nodes: &[Node],
    mut from: usize,
    mut to: usize,
    path: &mut Vec<Action>,
) {
    while from != to {
        if nodes[from].depth >= nodes[to].depth {
            space.apply(Action { choice: nodes[from].replaced, ..nodes[from].action });
            from = nodes[from].parent;
        } else {
            path.push(nodes[to].action);
            to = nodes[to].parent;
        }
    }
    path.drain(..).rev().for_each(|action| space.apply(action));
}

/// Leaves `space` at the best output found, and returns that output's gain over the start.
///
/// Each step expands the best node of the beam and keeps the best `width` nodes. The search ends
/// after `steps` steps, or at a local optimum that `width - 1` further steps do not improve on.
pub fn beam_search(space: &mut impl Space, width: usize, steps: usize) -> f64 {
    let nothing = Action { mention: 0, task: 0, choice: 0 };
    let mut nodes =
        vec![Node { parent: 0, depth: 0, action: nothing, replaced: 0, score: 0.0, hash: 0 }];
    let mut seen: FxHashSet<u64> = [0].into_iter().collect();
    // Sorted with the best last.
    let mut beam: Vec<usize> = Vec::new();
    let (mut cursor, mut best, mut failures, mut path) = (0, 0, 0, Vec::new());
    for _ in 0..steps {
        let Node { depth, score, hash, .. } = nodes[cursor];
        let mut offers = 0;
        space.successors(&mut |action, replaced, gain| {
            let hash = hash ^ zobrist(action) ^ zobrist(Action { choice: replaced, ..action });
            let score = score + gain;
            if beam.len() == width && score <= nodes[beam[0]].score {
                return false;
            }
            if seen.insert(hash) {
                beam.insert(beam.partition_point(|&node| nodes[node].score < score), nodes.len());
                nodes.push(Node {
                    parent: cursor,
                    depth: depth + 1,
                    action,
                    replaced,
                    score,
                    hash,
                });
                beam.drain(..beam.len().saturating_sub(width));
                offers += 1;
            }
            offers < width
        });
        let Some(next) = beam.pop() else { break };
        if nodes[next].score > nodes[best].score + f64::from(EPSILON) {
            (best, failures) = (next, 0);
        } else {
            failures += 1;
        }
        if failures == width || batch::is_stopped() {
            break;
        }
        travel(space, &nodes, cursor, next, &mut path);
        cursor = next;
    }
    travel(space, &nodes, cursor, best, &mut path);
    nodes[best].score
}
