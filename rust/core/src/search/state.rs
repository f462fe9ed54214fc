//! A complete output that knows the gain of every action, and keeps that up to date as it moves.

use std::collections::BinaryHeap;

use super::beam::Space;
use super::cluster_moves::Subtrees;
use super::forest::Forest;
use crate::problem::{Action, Output, Statistics, Tables};

/// How many actions, the best by their factors, are rescored when there are terms over clusters.
const PROPOSALS: usize = 32;

/// An output, and for each free variable the score of each choice given all other variables.
pub struct State<'a> {
    tables: &'a Tables<'a>,
    output: Output,
    forest: Forest,
    conditional: Vec<Vec<f32>>,
    /// A tournament tree. Its leaves hold each variable's best gain.
    gains: Vec<f32>,
    /// The variables whose scores are out of date, as a list and as flags.
    stale: Vec<usize>,
    is_stale: Vec<bool>,
    /// For each mention, from its offset on, the mentions that could point to it. Made on first use.
    pointers: Option<(Vec<usize>, Vec<u32>)>,
    totals: Vec<Statistics>,
    subtrees: Option<Subtrees<'a>>,
    queue: BinaryHeap<(i32, Branch)>,
}

/// What the queue of promising actions holds: a node of the tournament, or a variable's choice.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Branch {
    Node(usize),
    Choice(usize, usize),
}

/// An integer that orders as `gain` does.
#[inline]
fn rank(gain: f32) -> i32 {
    let bits = gain.to_bits() as i32;
    bits ^ ((bits >> 31) & i32::MAX)
}

impl<'a> State<'a> {
    /// Scores every action at `output`, which has no forbidden choice.
    pub fn new(tables: &'a Tables<'a>, output: Output) -> Self {
        let variables = output.choices().len();
        let leaves = variables.next_power_of_two();
        let mut state = Self {
            tables,
            forest: Forest::new(tables.problem, &output),
            totals: tables.totals(&output),
            subtrees: tables.wholes.as_ref().map(|own| Subtrees::new(own, tables.problem, &output)),
            output,
            conditional: tables.unary.clone(),
            gains: vec![f32::NEG_INFINITY; 2 * leaves],
            stale: Vec::new(),
            is_stale: vec![false; variables],
            pointers: None,
            queue: BinaryHeap::new(),
        };
        for mention in 0..tables.problem.mentions() {
            for task in tables.free() {
                state.gains[leaves + mention * tables.unary.len() + task] =
                    state.rescore(mention, task);
            }
        }
        for node in (1..leaves).rev() {
            state.gains[node] = state.gains[2 * node].max(state.gains[2 * node + 1]);
        }
        state
    }

    /// The output.
    pub fn output(&self) -> &Output {
        &self.output
    }

    /// The output, and for each free task the score of each option given all other variables.
    pub fn finish(mut self) -> (Output, Vec<Vec<f32>>) {
        self.refresh();
        (self.output, self.conditional)
    }

    /// The mentions whose factors an action on this variable changes.
    pub fn touched(&self, mention: usize, task: usize) -> impl Iterator<Item = usize> {
        let along_edges = self.tables.edge(task).is_some();
        std::iter::once(mention).chain(self.forest.children(mention).filter(move |_| along_edges))
    }

    /// Recomputes a variable's scores, and returns its best gain.
    fn rescore(&mut self, mention: usize, task: usize) -> f32 {
        let (tables, output) = (self.tables, &self.output);
        let problem = tables.problem;
        let options = problem.tasks[task].options(mention);
        if options.len() == 1 {
            return f32::NEG_INFINITY;
        }
        let scores = &mut self.conditional[task][options.clone()];
        if problem.antecedent == Some(task) {
            for (score, option) in scores.iter_mut().zip(options) {
                *score = tables.link_score(output, mention, option, None);
            }
        } else {
            scores.copy_from_slice(&tables.unary[task][options]);
            tables.add_locals(output, mention, task, scores);
        }
        if let Some((edge, antecedent)) = tables.edge(task).zip(problem.antecedent) {
            let other = output.get(self.forest.parent(mention), task);
            tables.add_edge(
                edge,
                mention,
                problem.option(output, mention, antecedent),
                other,
                scores,
            );
            for child in self.forest.children(mention) {
                let (option, own) =
                    (problem.option(output, child, antecedent), output.get(child, task));
                for (other, score) in scores.iter_mut().enumerate() {
                    *score += tables.edge_score(edge, child, option, own, other);
                }
            }
        }
        let current = output.get(mention, task);
        let others = scores[..current].iter().chain(&scores[current + 1..]);
        others.fold(f32::NEG_INFINITY, |best, &score| best.max(score)) - scores[current]
    }

    fn refresh(&mut self) {
        let tasks = self.tables.unary.len();
        while let Some(variable) = self.stale.pop() {
            self.is_stale[variable] = false;
            let mut node = self.gains.len() / 2 + variable;
            let mut gain = self.rescore(variable / tasks, variable % tasks);
            while node > 0 && self.gains[node] != gain {
                self.gains[node] = gain;
                gain = gain.max(self.gains[node ^ 1]);
                node /= 2;
            }
        }
    }

    fn invalidate(&mut self, mention: usize, task: usize) {
        let variable = mention * self.tables.unary.len() + task;
        if self.tables.scope.frees(task) && !std::mem::replace(&mut self.is_stale[variable], true) {
            self.stale.push(variable);
        }
    }

    /// Marks the antecedent variable of every mention that could point to `mention`.
    fn invalidate_pointers(&mut self, mention: usize, antecedent: usize) {
        let (offsets, pointers) = self.pointers.take().unwrap_or_else(|| {
            let task = &self.tables.problem.tasks[antecedent];
            let mut offsets = vec![0; task.starts.len()];
            task.values.iter().for_each(|&target| offsets[target as usize] += 1);
            (1..offsets.len()).for_each(|at| offsets[at] += offsets[at - 1]);
            let mut pointers = vec![0; task.values.len()];
            for source in 0..task.starts.len() - 1 {
                for &target in &task.values[task.options(source)] {
                    offsets[target as usize] -= 1;
                    pointers[offsets[target as usize]] = source as u32;
                }
            }
            (offsets, pointers)
        });
        for &source in &pointers[offsets[mention]..offsets[mention + 1]] {
            self.invalidate(source as usize, antecedent);
        }
        self.pointers = Some((offsets, pointers));
    }

    /// The antecedent that an action gives, if it is of that task.
    fn new_parent(&self, Action { mention, task, choice }: Action) -> Option<usize> {
        let (problem, own) = (self.tables.problem, &self.tables.problem.tasks[task]);
        (problem.antecedent == Some(task))
            .then(|| own.values[own.starts[mention] + choice] as usize)
    }

    /// Changes the output, its trees and the totals of the terms, and returns the undoing action.
    fn shift(&mut self, action: Action) -> Action {
        let (tables, mention) = (self.tables, action.mention);
        let (old, regrafted) = (self.forest.parent(mention), self.new_parent(action));
        let new = regrafted.unwrap_or(old);
        let tally = |state: &mut Self, sign: f64| {
            if tables.terms.is_empty() {
                return;
            }
            let mut roots = [mention, old, new].map(|at| state.forest.root(at));
            roots.sort_unstable();
            for same in roots.chunk_by(|a, b| a == b) {
                let members = state.forest.members(same[0]);
                for (term, totals) in tables.terms.iter().zip(&mut state.totals) {
                    let own = term.statistics(&members, &state.output);
                    totals.iter_mut().zip(own).for_each(|(total, own)| *total += sign * own);
                }
            }
        };
        tally(self, -1.0);
        if regrafted.is_some() {
            self.subtrees.iter_mut().for_each(|own| own.graft(&self.forest, mention, new));
            self.forest.graft(mention, new);
        }
        let undo = self.output.apply(action);
        tally(self, 1.0);
        undo
    }

    /// How much `action` would raise the score.
    pub fn gain(&mut self, action: Action) -> f64 {
        self.refresh();
        let Action { mention, task, choice } = action;
        let scores = &self.conditional[task][self.tables.problem.tasks[task].options(mention)];
        let mut gain = f64::from(scores[choice] - scores[self.output.get(mention, task)]);
        if let Some((subtrees, parent)) = self.subtrees.as_ref().zip(self.new_parent(action)) {
            gain += f64::from(subtrees.gain(&self.forest, mention, parent));
        }
        if !self.tables.terms.is_empty() {
            let before = self.totals.clone();
            let undo = self.shift(action);
            gain += self.tables.terms_value(&self.totals) - self.tables.terms_value(&before);
            self.shift(undo);
            self.totals = before;
        }
        gain
    }

    /// The next best action by the factors alone, with that gain.
    fn next_action(&mut self) -> Option<(Action, f32)> {
        let (tasks, leaves) = (self.tables.unary.len(), self.gains.len() / 2);
        loop {
            let variable = match self.queue.pop()?.1 {
                Branch::Choice(variable, choice) => {
                    let (mention, task) = (variable / tasks, variable % tasks);
                    let scores =
                        &self.conditional[task][self.tables.problem.tasks[task].options(mention)];
                    let gain = scores[choice] - scores[self.output.get(mention, task)];
                    return Some((Action { mention, task, choice }, gain));
                }
                Branch::Node(mut node) => {
                    // The winner of a match has its parent's gain, and so need not wait in the queue.
                    while node < leaves {
                        node =
                            2 * node + usize::from(self.gains[2 * node + 1] > self.gains[2 * node]);
                        if self.gains[node ^ 1] > f32::NEG_INFINITY {
                            self.queue.push((rank(self.gains[node ^ 1]), Branch::Node(node ^ 1)));
                        }
                    }
                    node - leaves
                }
            };
            let (mention, task) = (variable / tasks, variable % tasks);
            let scores = &self.conditional[task][self.tables.problem.tasks[task].options(mention)];
            let current = self.output.get(mention, task);
            for (choice, score) in scores.iter().enumerate() {
                if choice != current && *score > f32::NEG_INFINITY {
                    self.queue
                        .push((rank(score - scores[current]), Branch::Choice(variable, choice)));
                }
            }
        }
    }
}

impl Space for State<'_> {
    fn apply(&mut self, action: Action) {
        let (tables, mention) = (self.tables, action.mention);
        let old = self.forest.parent(mention);
        self.shift(action);
        (0..tables.unary.len()).for_each(|task| self.invalidate(mention, task));
        let Some(antecedent) = tables.problem.antecedent else { return };
        if action.task == antecedent {
            for edge in &tables.edges {
                self.invalidate(old, edge.task);
                self.invalidate(self.forest.parent(mention), edge.task);
            }
        } else if tables.edge(action.task).is_some() {
            self.invalidate(old, action.task);
            let children: Vec<usize> = self.forest.children(mention).collect();
            children.into_iter().for_each(|child| self.invalidate(child, action.task));
            if tables.scope.frees(antecedent) {
                self.invalidate_pointers(mention, antecedent);
            }
        }
    }

    fn successors(&mut self, offer: &mut dyn FnMut(Action, usize, f64) -> bool) {
        self.refresh();
        self.queue.clear();
        if self.gains[1] > f32::NEG_INFINITY {
            self.queue.push((0, Branch::Node(1)));
        }
        let mut rescored: Vec<(Action, f64)> = Vec::new();
        loop {
            while !self.tables.decomposes() && rescored.len() < PROPOSALS {
                let Some((action, _)) = self.next_action() else { break };
                rescored.push((action, self.gain(action)));
            }
            let next = match (0..rescored.len())
                .max_by(|&a, &b| rescored[a].1.total_cmp(&rescored[b].1))
            {
                Some(best) => Some(rescored.swap_remove(best)),
                None => self.next_action().map(|(action, gain)| (action, gain.into())),
            };
            let Some((action, gain)) = next else { return };
            if !offer(action, self.output.get(action.mention, action.task), gain) {
                return;
            }
        }
    }
}
