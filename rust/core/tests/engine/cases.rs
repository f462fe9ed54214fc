//! Random problems, each with weights, a scope, right answers and a loss.

use std::ops::RangeInclusive;
use std::sync::Arc;

use mtsp_core::example::{Example, Stage};
use mtsp_core::features::Groups;
use mtsp_core::features::token::NONE;
use mtsp_core::hash::Random;
use mtsp_core::problem::TaskSettings;
use mtsp_core::problem::{Costs, Gold, Kind, Loss, Output, Problem, Scope, Tables, UNKNOWN};
use mtsp_core::search::Settings;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::fixtures::{self, KB};

/// Sums in single precision differ by less than this.
pub const ROUNDING: f64 = 2e-3;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn beam(width: usize, tree_moves: bool) -> Settings {
    Settings { width, steps: usize::MAX, tree_moves }
}

/// All that decides a [`Case`].
#[derive(Clone, Debug)]
pub struct Recipe {
    pub seed: u64,
    pub mentions: usize,
    /// The number of labels, of antecedents and of links.
    pub options: usize,
    /// Which of coreference, two label tasks and linking there are, one bit each.
    pub tasks: u32,
    pub clusters: bool,
    pub bcubed: bool,
    /// Whether the classifiers' own features are in the scoring function.
    pub features: bool,
}

pub fn recipes(mentions: RangeInclusive<usize>, options: usize) -> impl Strategy<Value = Recipe> {
    let tasks = prop_oneof![Just(0b1011), Just(0b1111), 1..16_u32];
    (any::<u64>(), mentions, 1..=options, tasks, any::<[bool; 3]>()).prop_map(
        |(seed, mentions, options, tasks, [clusters, bcubed, features])| Recipe {
            seed,
            mentions,
            options,
            tasks,
            clusters,
            bcubed,
            features,
        },
    )
}

pub struct Case {
    /// At a random output.
    pub example: Example,
    pub stage: Stage,
    pub loss: Loss,
}

fn gold(problem: &Problem, labels: usize, random: &mut Random) -> Gold {
    let mut value = |kind| match kind {
        Kind::Antecedent => random.below(3) as u32,
        _ if random.below(10) == 0 => UNKNOWN,
        Kind::Label => random.below(labels) as u32,
        Kind::Candidate if random.below(3) == 0 => NONE,
        Kind::Candidate => random.below(KB.len()) as u32,
    };
    let mentions = problem.mentions();
    Gold(
        problem
            .tasks
            .iter()
            .map(|task| (0..mentions).map(|_| value(task.kind)).collect())
            .collect(),
    )
}

impl Recipe {
    /// The same without terms over clusters.
    pub fn decomposable(self) -> Self {
        Self { clusters: false, bcubed: false, ..self }
    }

    pub fn case(&self) -> Case {
        let random = &mut Random::new(self.seed);
        let mut settings = fixtures::settings(self.options);
        let further =
            TaskSettings { name: "status".into(), kind: Kind::Label, labels: self.options };
        settings.tasks.insert(2, further);
        let mut present = (0..).map(|at| self.tasks >> at & 1 == 1);
        settings.tasks.retain(|_| present.next() == Some(true));
        random.shuffle(&mut settings.tasks);
        (settings.antecedents, settings.links) = (self.options, self.options);
        settings.features = self.features;
        if self.clusters {
            settings.groups = Groups::ALL;
        }
        let document = fixtures::story(random, self.mentions);
        let problem = fixtures::compile(&document, &settings, 0.2, true);

        let all = (1 << settings.tasks.len()) - 1;
        let mut some = || if random.below(2) == 0 { all } else { 1 + random.below(all) } as u32;
        let (free, seen) = (some(), some());
        let weights = Arc::new(fixtures::weights(random, settings.scoring_bits, 0.5));
        let mut cost = || 0.5 + random.unit();
        let costs = settings.tasks.iter();
        let costs = costs.map(|_| Costs { wrong: cost(), missed: cost(), spurious: cost() });
        let loss = Loss { costs: costs.collect(), bcubed: self.bcubed };
        let gold = Arc::new(gold(&problem, self.options, random));
        Case {
            example: Example::new(problem, gold).randomised(self.seed),
            stage: Stage { weights, scope: Scope { free, visible: free | seen } },
            loss,
        }
    }
}

impl Case {
    pub fn problem(&self) -> &Problem {
        &self.example.problem
    }

    pub fn start(&self) -> Output {
        self.example.output.clone()
    }

    /// The tables of loss-augmented search. A slight noise breaks ties between equal mentions.
    pub fn augmented(&self) -> Tables<'_> {
        let (mut tables, mut random) = (self.example.tables(&self.stage), Random::new(1));
        tables.augment(&self.example.gold, &self.loss);
        tables.unary.iter_mut().flatten().for_each(|score| *score += 0.1 * random.unit());
        tables
    }

    /// Every variable, as its mention and task.
    pub fn variables(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let tasks = self.problem().tasks.len();
        (0..self.problem().mentions() * tasks).map(move |at| (at / tasks, at % tasks))
    }

    /// The number of outputs that a search can reach.
    pub fn outputs(&self) -> f64 {
        let free = self.variables().filter(|&(_, task)| self.stage.scope.frees(task));
        free.map(|(mention, task)| self.problem().tasks[task].options(mention).len() as f64)
            .product()
    }

    /// w · (Φ(`first`) − Φ(`second`)), from the features themselves.
    pub fn margin(&self, first: &Output, second: &Output) -> f64 {
        self.problem().difference(self.stage.scope, first, second).dot(&self.stage.weights)
    }

    /// The cost of a variable's option, worked out from the definition.
    pub fn cost(&self, mention: usize, task: usize, option: usize, costs: Costs) -> f32 {
        let (own, gold) = (&self.problem().tasks[task], &self.example.gold.0[task]);
        let is_blank = |option| own.kind != Kind::Label && option == own.starts[mention];
        let meaning = |option: usize| match own.kind {
            Kind::Antecedent => gold[own.values[option] as usize],
            _ => own.values[option],
        };
        let hits = |option| !is_blank(option) && meaning(option) == gold[mention];
        match (own.options(mention).any(hits), is_blank(option)) {
            _ if gold[mention] == UNKNOWN || hits(option) => 0.0,
            (true, true) => costs.missed,
            (true, false) => costs.wrong,
            (false, true) => 0.0,
            (false, false) => costs.spurious,
        }
    }

    /// The loss of an output, worked out from the definitions.
    pub fn loss_of(&self, output: &Output) -> f64 {
        let (problem, mentions) = (self.problem(), self.problem().mentions());
        let of_task = |task: usize| {
            let costs = self.loss.costs[task];
            if self.loss.bcubed && problem.antecedent == Some(task) && mentions > 0 {
                let f1 = bcubed(&self.example.gold.0[task], &problem.clusters(output));
                return f64::from(costs.wrong) * mentions as f64 * (1.0 - f1);
            }
            let cost = |at| f64::from(self.cost(at, task, problem.option(output, at, task), costs));
            (0..mentions).map(cost).sum()
        };
        (0..problem.tasks.len()).filter(|&task| self.stage.scope.frees(task)).map(of_task).sum()
    }

    /// Forbids about half of the options, and leaves each variable at least one.
    pub fn prune(&mut self, seed: u64) {
        let random = &mut Random::new(!seed);
        let (problem, spared) = (self.problem(), self.example.randomised(!seed).output);
        let mut allowed: Vec<Vec<bool>> = (problem.tasks.iter())
            .map(|task| task.values.iter().map(|_| random.below(2) == 0).collect())
            .collect();
        for (mention, task) in self.variables() {
            allowed[task][problem.option(&spared, mention, task)] = true;
        }
        self.example.allowed = Some(Arc::new(allowed));
    }

    pub fn allows(&self, task: usize, option: usize) -> bool {
        self.example.allowed.as_ref().is_none_or(|allowed| allowed[task][option])
    }
}

/// B³ F1, mention by mention.
fn bcubed(gold: &[u32], found: &[u32]) -> f64 {
    let count =
        |alike: &dyn Fn(usize) -> bool| (0..gold.len()).filter(|&b| alike(b)).count() as f64;
    let mean = |own: &[u32]| {
        let share = |a: usize| {
            count(&|b| gold[a] == gold[b] && found[a] == found[b]) / count(&|b| own[a] == own[b])
        };
        (0..gold.len()).map(share).sum::<f64>() / gold.len() as f64
    };
    let (precision, recall) = (mean(found), mean(gold));
    2.0 * precision * recall / (precision + recall)
}

/// Fails the case unless two scores are equal but for rounding.
macro_rules! assert_close {
    ($found:expr, $expected:expr) => {{
        let (found, expected): (f64, f64) = ($found, $expected);
        prop_assert!((found - expected).abs() < $crate::cases::ROUNDING, "{found} ≠ {expected}");
    }};
}

pub(crate) use assert_close;
