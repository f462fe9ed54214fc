//! A problem's scores under one weight vector. The search reads only these.

use super::terms::{BCubed, ClusterFeatures};
use super::wholes::Scorer;
use super::{Edge, Ends, Gold, Local, Loss, Output, Problem, Scope, Statistics, Term};

/// Flat tables of scores, for the factors that a scope leaves in play.
pub struct Tables<'a> {
    /// The problem.
    pub problem: &'a Problem,
    /// The scope.
    pub scope: Scope,
    /// For each free task, the score of each option. Minus infinity forbids an option.
    pub unary: Vec<Vec<f32>>,
    /// The factors along left links that count.
    pub edges: Vec<&'a Edge>,
    /// The terms over whole clusters.
    pub terms: Vec<Box<dyn Term + 'a>>,
    /// The term over the clusters' summaries, if it counts.
    pub wholes: Option<Scorer>,
    locals: Vec<Local>,
    blocks: Vec<Vec<f32>>,
}

/// A left link: an antecedent option, its mention, and the mention that it points to.
#[derive(Clone, Copy)]
struct Link {
    option: usize,
    mention: usize,
    parent: usize,
}

impl<'a> Tables<'a> {
    /// Every score zero.
    pub fn empty(problem: &'a Problem, scope: Scope) -> Self {
        let size =
            |(at, task): (usize, &super::Task)| if scope.frees(at) { task.values.len() } else { 0 };
        let unary = problem.tasks.iter().enumerate().map(|task| vec![0.0; size(task)]).collect();
        let blocks = vec![Vec::new(); problem.blocks.len()];
        Self {
            problem,
            scope,
            unary,
            edges: vec![],
            terms: vec![],
            wholes: None,
            locals: vec![],
            blocks,
        }
    }

    /// Takes every dot product once.
    pub fn new(problem: &'a Problem, scope: Scope, weights: &'a [f32]) -> Self {
        let mut tables = Self::empty(problem, scope);
        for (at, task) in problem.tasks.iter().enumerate().filter(|(at, _)| scope.frees(*at)) {
            for &block in &task.unary {
                problem.blocks[block].add_scores(weights, &mut tables.unary[at]);
            }
        }
        tables
            .locals
            .extend(problem.locals.iter().filter(|local| scope.joins(local.label, local.other)));
        let joined =
            |edge: &&Edge| problem.antecedent.is_some_and(|task| scope.joins(task, edge.task));
        tables.edges.extend(problem.edges.iter().filter(joined));
        let mut score = |block: usize| tables.blocks[block] = problem.blocks[block].scores(weights);
        tables.locals.iter().for_each(|local| score(local.block));
        for edge in &tables.edges {
            score(edge.agreement);
            if let Some(block) = edge.beliefs.filter(|_| scope.frees(edge.task)) {
                problem.blocks[block].add_scores(weights, &mut tables.unary[edge.task]);
            }
            if let Ends::Labels { pairs, forward, backward, opening } = edge.ends {
                [pairs, forward, backward, opening].into_iter().for_each(&mut score);
            }
        }
        if problem.has_cluster_features(scope) {
            tables.terms.push(Box::new(ClusterFeatures { problem, weights }));
        }
        tables.wholes = Scorer::new(problem, scope, weights);
        tables
    }

    /// Whether the factors are all that there is to the score.
    pub fn decomposes(&self) -> bool {
        self.terms.is_empty() && self.wholes.is_none()
    }

    /// The tasks whose variables may move.
    pub fn free(&self) -> impl Iterator<Item = usize> + use<> {
        let scope = self.scope;
        (0..self.problem.tasks.len()).filter(move |&task| scope.frees(task))
    }

    /// Adds the loss to the score, for loss-augmented search.
    pub fn augment(&mut self, gold: &'a Gold, loss: &Loss) {
        for task in self.free() {
            let costs = self.problem.costs(gold, task, loss.costs[task]);
            self.unary[task].iter_mut().zip(&costs).for_each(|(score, cost)| *score += cost);
            if loss.bcubed && self.problem.antecedent == Some(task) {
                let term =
                    BCubed::new(self.problem, task, &gold.0[task], costs, loss.costs[task].wrong);
                self.terms.push(Box::new(term));
            }
        }
    }

    /// Forbids the options of a free task for which `allowed` is false.
    pub fn restrict(&mut self, task: usize, allowed: impl Fn(usize) -> bool) {
        for (option, score) in self.unary[task].iter_mut().enumerate() {
            *score = if allowed(option) { *score } else { f32::NEG_INFINITY };
        }
    }

    /// Adds to each choice of a variable its factors with the mention's other tasks.
    #[inline(always)]
    pub fn add_locals(&self, output: &Output, mention: usize, task: usize, scores: &mut [f32]) {
        for local in &self.locals {
            let (table, width) =
                (&self.blocks[local.block], self.problem.blocks[local.block].width());
            if local.label == task {
                add(scores, &table[self.problem.option(output, mention, local.other) * width..]);
            } else if local.other == task {
                let first = self.problem.tasks[task].starts[mention] * width
                    + output.get(mention, local.label);
                scores
                    .iter_mut()
                    .zip(table[first..].iter().step_by(width))
                    .for_each(|(a, b)| *a += b);
            }
        }
    }

    /// The factor along left links that involves `task`, if it counts.
    #[inline(always)]
    pub fn edge(&self, task: usize) -> Option<&'a Edge> {
        self.edges.iter().copied().find(|edge| edge.task == task)
    }

    #[inline(always)]
    fn link(&self, mention: usize, option: usize) -> Link {
        let parent = self
            .problem
            .antecedent
            .map_or(mention, |task| self.problem.tasks[task].values[option] as usize);
        Link { option, mention, parent }
    }

    #[inline(always)]
    fn agreement(&self, edge: &Edge, option: usize) -> &[f32] {
        let width = self.problem.blocks[edge.agreement].width();
        &self.blocks[edge.agreement][self.problem.classes[option] as usize * width..][..width]
    }

    /// The score of an edge along the antecedent option `option` of `mention`, with the choices
    /// `own` at the mention and `other` at the antecedent.
    #[inline(always)]
    pub fn edge_score(
        &self,
        edge: &Edge,
        mention: usize,
        option: usize,
        own: usize,
        other: usize,
    ) -> f32 {
        let Link { option, mention, parent } = self.link(mention, option);
        let width = self.problem.tasks[edge.task].options(mention).len();
        let at = |block: usize, row: usize, column: usize| self.blocks[block][row * width + column];
        match edge.ends {
            Ends::Labels { opening, .. } if parent == mention => at(opening, mention, own),
            Ends::Labels { pairs, forward, backward, .. } => {
                let agreement = self.agreement(edge, option)[usize::from(own == other)];
                agreement
                    + at(forward, mention, other)
                    + at(pairs, other, own)
                    + at(backward, parent, own)
            }
            Ends::Candidates { ref offsets, ref relations } => {
                let row = if parent == mention { 0 } else { other };
                self.agreement(edge, option)
                    [relations[offsets[option] + row * width + own] as usize]
            }
        }
    }

    /// Adds [`Tables::edge_score`] to `scores`, for each choice at the mention.
    #[inline(always)]
    pub fn add_edge(
        &self,
        edge: &Edge,
        mention: usize,
        option: usize,
        other: usize,
        scores: &mut [f32],
    ) {
        let (link, width) = (self.link(mention, option), scores.len());
        match edge.ends {
            Ends::Labels { pairs, forward, backward, .. } if link.parent != mention => {
                let agreement = self.agreement(edge, option);
                let base = agreement[0] + self.blocks[forward][mention * width + other];
                let pairs = &self.blocks[pairs][other * width..][..width];
                let backward = &self.blocks[backward][link.parent * width..][..width];
                (0..width).for_each(|own| scores[own] += base + pairs[own] + backward[own]);
                scores[other] += agreement[1] - agreement[0];
            }
            _ => (0..width)
                .for_each(|own| scores[own] += self.edge_score(edge, mention, option, own, other)),
        }
    }

    /// The score of an antecedent option with every edge along it, but for the task `except`.
    #[inline(always)]
    pub fn link_score(
        &self,
        output: &Output,
        mention: usize,
        option: usize,
        except: Option<usize>,
    ) -> f32 {
        let parent = self.link(mention, option).parent;
        let unary = self.problem.antecedent.and_then(|task| self.unary[task].get(option));
        let edges = self.edges.iter().filter(|edge| Some(edge.task) != except);
        edges.fold(unary.copied().unwrap_or(0.0), |score, edge| {
            let (own, other) = (output.get(mention, edge.task), output.get(parent, edge.task));
            score + self.edge_score(edge, mention, option, own, other)
        })
    }

    /// The statistics of each term, summed over the clusters of `output`.
    pub fn totals(&self, output: &Output) -> Vec<Statistics> {
        let partition =
            if self.terms.is_empty() { Vec::new() } else { self.problem.partition(output) };
        let total = |term: &dyn Term| {
            let each = partition.iter().map(|members| term.statistics(members, output));
            each.fold([0.0; 3], |sum, own| std::array::from_fn(|at| sum[at] + own[at]))
        };
        self.terms.iter().map(|term| total(term.as_ref())).collect()
    }

    /// The value of all terms, given their totals.
    pub fn terms_value(&self, totals: &[Statistics]) -> f64 {
        self.terms.iter().zip(totals).map(|(term, &totals)| term.value(totals)).sum()
    }

    /// What the clusters of an output add to its factors.
    pub fn clusters_score(&self, output: &Output) -> f64 {
        let wholes = self.wholes.as_ref().map_or(0.0, |own| own.total(self.problem, output));
        wholes + self.terms_value(&self.totals(output))
    }

    /// The score of a whole output.
    pub fn score(&self, output: &Output) -> f64 {
        let problem = self.problem;
        let mut score = self.clusters_score(output);
        for mention in 0..problem.mentions() {
            for task in self.free().filter(|&task| Some(task) != problem.antecedent) {
                score += f64::from(self.unary[task][problem.option(output, mention, task)]);
            }
            for local in &self.locals {
                let row = problem.option(output, mention, local.other)
                    * problem.blocks[local.block].width();
                score +=
                    f64::from(self.blocks[local.block][row + output.get(mention, local.label)]);
            }
            if let Some(task) = problem.antecedent {
                score += f64::from(self.link_score(
                    output,
                    mention,
                    problem.option(output, mention, task),
                    None,
                ));
            }
        }
        score
    }
}

#[inline(always)]
fn add(scores: &mut [f32], terms: &[f32]) {
    scores.iter_mut().zip(terms).for_each(|(score, term)| *score += term);
}
