//! A problem with its present output, and everything that learners and architectures ask of it.

use std::sync::Arc;

use crate::compile::Compiler;
use crate::document::Document;
use crate::evidence::Evidence;
use crate::hash::Random;
use crate::problem::{Costs, Gold, Loss, Output, Problem, Scope, Tables};
use crate::search::{Settings, search};
use crate::sparse::{Sparse, Weights, table_length};
use crate::{Error, Result};

/// The share of unchanged variables above which a cyclic schedule stops.
const SETTLED: f64 = 0.95;

/// One scoring function, and the tasks that it moves and sees.
#[derive(Clone)]
pub struct Stage {
    /// The scoring function.
    pub weights: Weights,
    /// The tasks.
    pub scope: Scope,
}

impl Stage {
    /// Fails unless its table has the size that the problem addresses.
    pub fn check(&self, example: &Example) -> Result<()> {
        let fits = table_length(example.problem.layout.bits) == self.weights.len();
        fits.then_some(())
            .ok_or_else(|| Error::Model("a scoring function does not fit the settings".into()))
    }
}

/// A problem, an output from which the next search starts, and the options that it may use.
#[derive(Clone)]
pub struct Example {
    /// The problem.
    pub problem: Arc<Problem>,
    /// The right answers; no tasks where there are none.
    pub gold: Arc<Gold>,
    /// The output.
    pub output: Output,
    /// The pruned action set: whether each option of each task may be chosen.
    pub allowed: Option<Arc<Vec<Vec<bool>>>>,
    /// For each task, each option's score given the rest of the output, as the latest search of
    /// that task left it; empty before there was one.
    pub conditional: Vec<Arc<Vec<f32>>>,
    /// What made the problem, for features that depend on the clusters so far.
    pub source: Option<(Arc<Compiler>, Arc<Document>)>,
}

impl Example {
    /// The problem at the output of its classifiers.
    pub fn new(problem: Problem, gold: Arc<Gold>) -> Self {
        let (output, conditional) =
            (problem.classified(), vec![Arc::default(); problem.tasks.len()]);
        Self { problem: Arc::new(problem), gold, output, allowed: None, conditional, source: None }
    }

    /// The same for a document, without gold. See [`Compiler::compile`].
    pub fn compile(
        compiler: &Arc<Compiler>,
        document: Arc<Document>,
        evidence: &mut [Box<dyn Evidence + '_>],
        own: Option<u32>,
        named: bool,
    ) -> Result<Self> {
        let problem = compiler.compile(&document, evidence, own, named)?;
        Ok(Self {
            source: Some((compiler.clone(), document)),
            ..Self::new(problem, Arc::default())
        })
    }

    /// The same problem at another output.
    #[must_use]
    pub fn at(&self, output: Output) -> Self {
        Self { output, ..self.clone() }
    }

    /// The same problem at a random output, which depends only on the seed and the problem.
    #[must_use]
    pub fn randomised(&self, seed: u64) -> Self {
        let mut random = Random::new(crate::hash::mix(seed, self.problem.mentions() as u64));
        self.at(self.problem.output(|_, options| random.below(options.len())))
    }

    /// The scores under a stage, with the pruned options forbidden.
    pub fn tables<'a>(&'a self, stage: &'a Stage) -> Tables<'a> {
        let mut tables = Tables::new(&self.problem, stage.scope, &stage.weights);
        if let Some(allowed) = &self.allowed {
            tables.free().for_each(|task| tables.restrict(task, |option| allowed[task][option]));
        }
        tables
    }

    /// Searches with each stage in turn, up to `cycles` times over, or until a cycle leaves more
    /// than 95% of the variables as they were.
    #[must_use]
    pub fn predict(&self, stages: &[Stage], cycles: usize, settings: Settings) -> Self {
        let tables: Vec<Tables> = stages.iter().map(|stage| self.tables(stage)).collect();
        let mut result = self.clone();
        for _ in 0..cycles {
            let before = result.output.clone();
            for tables in &tables {
                let mut scores;
                (result.output, scores) = search(tables, result.output, settings).finish();
                tables.free().for_each(|task| {
                    result.conditional[task] = Arc::new(std::mem::take(&mut scores[task]))
                });
            }
            let variables = before.choices().len() as f64;
            if variables - result.output.changes(&before) as f64 > SETTLED * variables {
                break;
            }
        }
        result
    }

    /// The latent step: the best output among those in which every free variable is right, or as
    /// nearly right as its options allow.
    #[must_use]
    pub fn complete(&self, stage: &Stage, settings: Settings) -> Self {
        let mut tables = self.tables(stage);
        for task in tables.free() {
            let costs = self.problem.costs(&self.gold, task, Costs::HAMMING);
            let mut right = vec![true; costs.len()];
            for mention in 0..self.problem.mentions() {
                let options = self.problem.tasks[task].options(mention);
                let open = options.clone().filter(|&option| tables.unary[task][option].is_finite());
                let least = open.map(|option| costs[option]).fold(f32::INFINITY, f32::min);
                options.for_each(|option| right[option] = costs[option] == least);
            }

            tables.restrict(task, |option| right[option]);
        }
        self.at(search(&tables, self.output.clone(), settings).finish().0)
    }

    /// Loss-augmented search. For the output ŷ that it finds, returns Φ(`truth`) − Φ(ŷ) and how much
    /// more loss ŷ has.
    pub fn violation(
        &self,
        stage: &Stage,
        truth: &Output,
        loss: &Loss,
        settings: Settings,
    ) -> (Sparse, f64) {
        let mut tables = self.tables(stage);
        tables.augment(&self.gold, loss);
        let (found, _) = search(&tables, self.output.clone(), settings).finish();
        let loss = |output| self.problem.loss(&self.gold, loss, stage.scope, output);
        (self.problem.difference(stage.scope, truth, &found), loss(&found) - loss(truth))
    }
}
