//! The actions of a start state, their features Ψ, and the pruned action set (section 4.3).

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::Result;
use crate::example::Example;
use crate::problem::{Action, Costs, Output, Scope};
use crate::trees::Trees;

/// The column of each weight index that a ranker sees.
pub type Columns = FxHashMap<u32, u16>;

/// Ψ of every action of one start state, as sparse rows.
pub struct Differences {
    starts: Vec<usize>,
    columns: Vec<u16>,
    values: Vec<f32>,
}

impl Differences {
    /// The number of actions.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The columns and values of an action.
    pub fn row(&self, action: usize) -> (&[u16], &[f32]) {
        let range = self.starts[action]..self.starts[action + 1];
        (&self.columns[range.clone()], &self.values[range])
    }

    /// Each action's score, under trees that are as wide as the columns. An absent feature is missing.
    pub fn scores(&self, trees: &Trees) -> Vec<f32> {
        let mut row = vec![f32::NAN; trees.width()];
        let score = |action: usize| {
            let (columns, values) = self.row(action);
            columns.iter().zip(values).for_each(|(&at, &value)| row[usize::from(at)] = value);
            let score = trees.score(&row);
            columns.iter().for_each(|&at| row[usize::from(at)] = f32::NAN);
            score
        };
        (0..self.count()).map(score).collect()
    }
}

/// Which actions are among the best `alpha` of them, rounded up. Of equals, the first are.
pub fn top(scores: &[f32], alpha: f64) -> Vec<bool> {
    // Without the rounding, 0.07 × 100 would count as more than 7.
    let count = ((alpha * scores.len() as f64 * 1e6).round() / 1e6).ceil() as usize;
    let (mut order, mut kept) = (Vec::from_iter(0..scores.len()), vec![false; scores.len()]);
    if count < order.len() {
        // Adding zero makes both zeros equal.
        let by_score = |a: usize, b: usize| (scores[b] + 0.0).total_cmp(&(scores[a] + 0.0));
        order.select_nth_unstable_by(count, |&a, &b| by_score(a, b).then(a.cmp(&b)));
    }
    order.iter().take(count).for_each(|&action| kept[action] = true);
    kept
}

/// The paper's pruning function P, and the share α of a start state's actions that it keeps.
#[allow(missing_docs)]
pub struct Pruner {
    pub columns: Columns,
    pub trees: Arc<Trees>,
    pub alpha: f64,
}

impl Pruner {
    /// The same start state, with its pruned action set.
    pub fn prune(&self, example: &Example) -> Result<Example> {
        let width = self.columns.values().max().map_or(0, |&last| usize::from(last) + 1);
        self.trees.require_width(width)?;
        let scores = example.action_features(&self.columns, width).scores(&self.trees);
        Ok(example.pruned(&top(&scores, self.alpha)))
    }
}

impl Example {
    /// The paper's A(I): every change of one variable, by task, mention and choice.
    pub fn actions(&self) -> impl Iterator<Item = Action> {
        self.problem.tasks.iter().enumerate().flat_map(move |(task, own)| {
            (0..self.problem.mentions()).flat_map(move |mention| {
                let (choices, held) =
                    (0..own.options(mention).len(), self.output.get(mention, task));
                choices.filter(move |&c| c != held).map(move |choice| Action {
                    mention,
                    task,
                    choice,
                })
            })
        })
    }

    fn option_of(&self, action: Action) -> usize {
        self.problem.tasks[action.task].starts[action.mention] + action.choice
    }

    /// Calls `visit` for each action with the indices and values of Ψ = Φ(child) − Φ(parent), in
    /// which an index may come more than once. Terms over whole clusters are left out.
    fn visit_actions(&self, mut visit: impl FnMut(&[(u32, f32)])) {
        let problem = &self.problem;
        let everything = Scope { free: u32::MAX, visible: u32::MAX };
        // A value also scores along the left links that point to its mention.
        let mut touched: Vec<Vec<usize>> = (0..problem.mentions()).map(|own| vec![own]).collect();
        for mention in 0..problem.mentions() {
            let parent = problem.parent(&self.output, mention);
            touched[parent].extend((parent != mention).then_some(mention));
        }
        let (mut child, mut entries) = (self.output.clone(), Vec::new());
        for action in self.actions() {
            let touched = &touched[action.mention];
            let count = if problem.antecedent == Some(action.task) { 1 } else { touched.len() };
            let undo = child.apply(action);
            entries.clear();
            problem.visit_difference(
                everything,
                [&child, &self.output],
                touched[..count].iter().copied(),
                |index, value, _| entries.push((index, value)),
            );
            child.apply(undo);
            visit(&entries);
        }
    }

    /// How often each weight index occurs in the actions' features.
    pub fn feature_counts(&self) -> FxHashMap<u32, u64> {
        let mut counts = FxHashMap::default();
        self.visit_actions(|entries| {
            entries.iter().for_each(|entry| *counts.entry(entry.0).or_default() += 1);
        });
        counts
    }

    /// Ψ of every action, as far as it falls into `columns`, which are below `width`.
    pub fn action_features(&self, columns: &Columns, width: usize) -> Differences {
        let mut rows = Differences { starts: vec![0], columns: Vec::new(), values: Vec::new() };
        // Where each column was last written, plus one.
        let mut places = vec![0; width];
        self.visit_actions(|entries| {
            let start = rows.values.len();
            for (index, value) in entries {
                let Some(&column) = columns.get(index) else { continue };
                let place = &mut places[usize::from(column)];
                if *place <= start {
                    rows.columns.push(column);
                    rows.values.push(0.0);
                    *place = rows.values.len();
                }
                rows.values[*place - 1] += value;
            }
            rows.starts.push(rows.values.len());
        });
        rows
    }

    /// For each action, whether `judge` holds of it and of the Hamming costs before and after it.
    fn judge_actions(&self, judge: impl Fn(Action, f32, f32) -> bool) -> Vec<bool> {
        let costs = |task| self.problem.costs(&self.gold, task, Costs::HAMMING);
        let costs: Vec<Vec<f32>> = (0..self.problem.tasks.len()).map(costs).collect();
        let judge = |action: Action| {
            let held = self.problem.option(&self.output, action.mention, action.task);
            judge(action, costs[action.task][held], costs[action.task][self.option_of(action)])
        };
        self.actions().map(judge).collect()
    }

    /// Whether each action makes a wrong variable right.
    pub fn good_actions(&self) -> Vec<bool> {
        self.judge_actions(|_, before, after| after < before)
    }

    /// Whether each action gives a variable the wrong value that it has in `found`.
    pub fn mistaken_actions(&self, found: &Output) -> Vec<bool> {
        self.judge_actions(|action, _, after| {
            after > 0.0 && found.get(action.mention, action.task) == action.choice
        })
    }

    /// The same output, from which only the actions that are `kept` lead away.
    #[must_use]
    pub fn pruned(&self, kept: &[bool]) -> Self {
        let mut allowed: Vec<Vec<bool>> =
            self.problem.tasks.iter().map(|task| vec![true; task.values.len()]).collect();
        for (action, &kept) in self.actions().zip(kept) {
            allowed[action.task][self.option_of(action)] = kept;
        }
        Self { allowed: Some(Arc::new(allowed)), ..self.clone() }
    }

    /// Whether each option of each task may be chosen.
    pub fn mask(&self) -> Vec<bool> {
        let options = self.problem.tasks.iter().map(|task| task.values.len()).sum();
        self.allowed.as_ref().map_or_else(|| vec![true; options], |allowed| allowed.concat())
    }

    /// The reverse of [`Example::mask`]. Returns whether `flags` left every variable an option.
    pub fn set_mask(&mut self, flags: &mut impl Iterator<Item = bool>) -> bool {
        let tasks = &self.problem.tasks;
        let allowed: Vec<Vec<bool>> =
            tasks.iter().map(|task| flags.take(task.values.len()).collect()).collect();
        let valid = tasks.iter().zip(&allowed).all(|(task, allowed)| {
            allowed.len() == task.values.len()
                && task.starts.windows(2).all(|ends| allowed[ends[0]..ends[1]].contains(&true))
        });
        self.allowed = Some(Arc::new(allowed));
        valid
    }
}
