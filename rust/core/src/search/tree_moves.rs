//! Moves of whole trees, which changing one slot at a time cannot make: the first change breaks
//! agreement with its neighbours.

use super::EPSILON;
use super::cluster_moves::regroup;
use crate::problem::{Output, Tables, best};

/// The most rounds over the tasks. Later rounds change next to nothing.
const ROUNDS: usize = 3;

/// Gives one task its best values for the present trees, exactly, by dynamic programming. If it
/// `regrafts`, each mention may also take another antecedent, together with the value that suits it
/// and everything below it. The score of the factors never falls. Returns whether anything changed.
fn relabel(tables: &Tables, output: &mut Output, task: usize, regrafts: bool) -> bool {
    let problem = tables.problem;
    let (own, mentions) = (&problem.tasks[task], problem.mentions());
    let edge = tables.edge(task).zip(problem.antecedent);
    // For each option, the best score of the tree below its mention.
    let mut below = tables.unary[task].clone();
    let mut scores = Vec::new();
    for mention in (0..mentions).rev() {
        let (earlier, rest) = below.split_at_mut(own.starts[mention]);
        let subtree = &mut rest[..own.options(mention).len()];
        tables.add_locals(output, mention, task, subtree);
        let parent = problem.parent(output, mention);
        let Some((edge, antecedent)) = edge.filter(|_| parent != mention) else { continue };
        let option = problem.option(output, mention, antecedent);
        for (other, total) in earlier[own.options(parent)].iter_mut().enumerate() {
            subtree.clone_into(&mut scores);
            tables.add_edge(edge, mention, option, other, &mut scores);
            *total += scores.iter().fold(f32::NEG_INFINITY, |best, &score| best.max(score));
        }
    }

    let mut changed = false;
    for mention in 0..mentions {
        let subtree = &below[own.options(mention)];
        let current = output.get(mention, task);
        let improved = |scores: &[f32]| {
            let choice = best(scores);
            if scores[choice] > scores[current] + EPSILON { choice } else { current }
        };
        let mut choice = improved(subtree);
        if let Some((edge, antecedent)) = edge {
            let links = &problem.tasks[antecedent];
            let mut evaluate = |option: usize| {
                subtree.clone_into(&mut scores);
                tables.add_edge(
                    edge,
                    mention,
                    option,
                    output.get(links.values[option] as usize, task),
                    &mut scores,
                );
                let choice = improved(&scores);
                (
                    scores[choice] + tables.link_score(output, mention, option, Some(task)),
                    option,
                    choice,
                )
            };
            let held = problem.option(output, mention, antecedent);
            let mut winner = evaluate(held);
            if regrafts && tables.scope.frees(antecedent) {
                for challenger in
                    links.options(mention).filter(|&option| option != held).map(&mut evaluate)
                {
                    winner = if challenger.0 > winner.0 + EPSILON { challenger } else { winner };
                }
            }
            changed |= winner.1 != held;
            output.set(mention, antecedent, winner.1 - links.starts[mention]);
            choice = winner.2;
        }
        changed |= choice != current;
        output.set(mention, task, choice);
    }
    changed
}

/// Gives each mention its best antecedent for the other tasks' present values.
fn regraft(tables: &Tables, output: &mut Output, task: usize) {
    let mut scores = Vec::new();
    for mention in 0..tables.problem.mentions() {
        let options = tables.problem.tasks[task].options(mention);
        scores.clear();
        scores.extend(options.map(|option| tables.link_score(output, mention, option, None)));
        output.set(mention, task, best(&scores));
    }
}

/// An output that scores at least as well as `start`.
pub fn improve(tables: &Tables, start: Output) -> Output {
    let antecedent = tables.problem.antecedent;
    let valued: Vec<usize> = tables.free().filter(|&task| Some(task) != antecedent).collect();
    let mut output = start.clone();
    // One task is solved in one round, unless its antecedents move too.
    let rounds = if tables.free().count() > 1 { ROUNDS } else { 1 };
    for _ in 0..rounds {
        if !valued
            .iter()
            .fold(false, |changed, &task| relabel(tables, &mut output, task, true) | changed)
        {
            break;
        }
    }
    if let Some(task) = antecedent.filter(|&task| tables.scope.frees(task) && valued.is_empty()) {
        regraft(tables, &mut output, task);
    }
    if regroup(tables, &mut output) {
        for &task in &valued {
            relabel(tables, &mut output, task, false);
        }
    }
    // Not all of these moves see the terms over clusters.
    if tables.decomposes() || tables.score(&output) >= tables.score(&start) {
        output
    } else {
        start
    }
}
