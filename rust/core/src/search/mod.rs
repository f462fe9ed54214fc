//! The one search: best-first beam search over complete outputs, with optional moves of whole trees.
//!
//! Prediction, loss-augmented search, the latent step and pruning differ only in their [`Tables`].

mod beam;
mod cluster_moves;
mod forest;
mod state;
mod tree_moves;

pub mod reference;

pub use beam::{Space, beam_search};
pub use state::State;

use crate::problem::{Output, Tables, best};

/// A gain smaller than this is rounding.
const EPSILON: f32 = 1e-4;

/// How to search.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The beam's width, which is also how many steps in a row may fail to improve.
    pub width: usize,
    /// The most steps.
    pub steps: usize,
    /// Whether whole trees are relabelled and regrouped before single slots change.
    pub tree_moves: bool,
}

/// The best state that the search finds from `start`, after any forbidden choice is replaced.
pub fn search<'a>(tables: &'a Tables<'a>, mut start: Output, settings: Settings) -> State<'a> {
    let problem = tables.problem;
    for task in tables.free() {
        for mention in 0..problem.mentions() {
            let scores = &tables.unary[task][problem.tasks[task].options(mention)];
            if scores[start.get(mention, task)] == f32::NEG_INFINITY {
                start.set(mention, task, best(scores));
            }
        }
    }
    if settings.tree_moves {
        start = tree_moves::improve(tables, start);
    }
    let mut state = State::new(tables, start);
    beam_search(&mut state, settings.width, settings.steps);
    state
}
