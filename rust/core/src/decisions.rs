//! What an output says about each mention, how well that is supported, and why.

use rustc_hash::FxHashMap;

use crate::example::{Example, Stage};
use crate::problem::{Action, Kind, Tables};
use crate::{Error, Result};

/// The number of values that describe the support of one decision.
pub const SUPPORT: usize = 6;

/// The chosen value, the one that came second (or the only one again), and how much each template
/// favours the first over the second.
pub type Explanation = (u32, u32, Vec<(&'static str, f32)>);

/// The tasks for which each kind of [`Columns`] is wanted.
#[allow(missing_docs)]
pub struct Wanted {
    pub values: Vec<usize>,
    pub support: Vec<usize>,
    pub options: Option<usize>,
    /// Whether [`Example::paths`] follows the tasks' support.
    pub paths: bool,
}

/// What an output says, with an item for each mention in each column.
pub struct Columns {
    /// For each wanted task: clusters, labels or entities.
    pub values: Vec<Vec<u32>>,
    /// For each wanted task, [`Example::support`].
    pub support: Vec<Vec<[f32; SUPPORT]>>,
    /// The value and the score of each option.
    pub options: Vec<Vec<(u32, f32)>>,
}

pub(crate) fn odds(probability: f32) -> f32 {
    let probability = probability.clamp(1e-3, 1.0 - 1e-3);
    (probability / (1.0 - probability)).ln()
}

impl Example {
    /// The wanted columns of its output.
    pub fn columns(&self, wanted: &Wanted) -> Result<Columns> {
        let (problem, mentions) = (&self.problem, || 0..self.problem.mentions());
        let mut tasks = wanted.values.iter().chain(&wanted.support).chain(&wanted.options);
        if tasks.any(|&task| task >= problem.tasks.len()) {
            return Err(Error::Input("there is no such task".into()));
        }
        let values = |&task: &usize| match problem.tasks[task].kind {
            Kind::Antecedent => problem.clusters(&self.output),
            _ => mentions().map(|mention| problem.value(&self.output, mention, task)).collect(),
        };
        let options = |task: usize| {
            let (own, scores) = (&problem.tasks[task], self.option_scores(task));
            mentions().map(move |at| own.options(at).map(|o| (own.values[o], scores[o])).collect())
        };
        let support = wanted.support.iter().map(|&task| self.support(task));
        Ok(Columns {
            values: wanted.values.iter().map(values).collect(),
            support: support.chain(wanted.paths.then(|| self.paths())).collect(),
            options: wanted.options.into_iter().flat_map(options).collect(),
        })
    }

    /// What an option amounts to. Antecedents in one cluster, or queries for one entity, are alike.
    fn outcome(&self, clusters: &[u32], mention: usize, task: usize, option: usize) -> u32 {
        let own = &self.problem.tasks[task];
        match own.values[option] {
            value if own.kind != Kind::Antecedent => value,
            value if value as usize == mention => u32::MAX,
            value => clusters[value as usize],
        }
    }

    /// Each option's score given the rest of the output, or the classifier's if nothing searched it.
    pub fn option_scores(&self, task: usize) -> &[f32] {
        let searched = &self.conditional[task];
        if searched.is_empty() { &self.problem.tasks[task].scores } else { searched }
    }

    /// The best option that amounts to something else than the chosen one.
    fn rival(&self, clusters: &[u32], mention: usize, task: usize) -> Option<usize> {
        let (scores, outcome) =
            (self.option_scores(task), |option| self.outcome(clusters, mention, task, option));
        let chosen = outcome(self.problem.option(&self.output, mention, task));
        let others =
            self.problem.tasks[task].options(mention).filter(|&option| outcome(option) != chosen);
        others.max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
    }

    /// For each mention, the evidence from which the confidence of its decision is calibrated.
    pub fn support(&self, task: usize) -> Vec<[f32; SUPPORT]> {
        let (problem, own) = (&self.problem, &self.problem.tasks[task]);
        let (clusters, scores) = (problem.clusters(&self.output), self.option_scores(task));
        let chosen = |mention| problem.option(&self.output, mention, task);
        let outcome = |mention| self.outcome(&clusters, mention, task, chosen(mention));
        // An inherited candidate has NIL's score, and no support of its own.
        let inherited = |mention: usize, option: usize| {
            let first = own.starts[mention];
            own.kind == Kind::Candidate
                && option != first
                && own.scores[option] == own.scores[first]
        };
        let probability = |mention: usize| {
            let alike = |&option: &usize| {
                self.outcome(&clusters, mention, task, option) == outcome(mention)
            };
            let options =
                own.options(mention).filter(alike).filter(|&option| !inherited(mention, option));
            options.map(|option| own.scores[option].exp()).sum::<f32>()
        };
        let probabilities: Vec<f32> = (0..problem.mentions()).map(probability).collect();
        // The number, sum and maximum of those in one cluster that agree.
        let mut groups: FxHashMap<(u32, u32), (f32, f32, f32)> = FxHashMap::default();
        let key = |mention: usize| {
            (clusters[mention], if own.kind == Kind::Antecedent { 0 } else { outcome(mention) })
        };
        for (mention, &probability) in probabilities.iter().enumerate() {
            let group = groups.entry(key(mention)).or_default();
            *group = (group.0 + 1.0, group.1 + probability, group.2.max(probability));
        }
        let describe = |mention: usize| {
            let rival = self.rival(&clusters, mention, task);
            let margin =
                rival.map_or(f32::INFINITY, |rival| scores[chosen(mention)] - scores[rival]);
            let (count, sum, most) = groups[&key(mention)];
            let first = own.kind != Kind::Label && chosen(mention) == own.starts[mention];
            let margin = margin.clamp(0.0, 8.0).ln_1p();
            [
                odds(probabilities[mention]),
                odds(sum / count),
                odds(most),
                margin,
                count.ln(),
                f32::from(first),
            ]
        };
        (0..problem.mentions()).map(describe).collect()
    }

    /// Why a variable has its value, under the stage that decided and the task's classifier. The
    /// problem was compiled with names.
    pub fn explain(
        &self,
        stage: Option<&Stage>,
        classifier: &[f32],
        mention: usize,
        task: usize,
    ) -> Explanation {
        let (problem, own) = (&self.problem, &self.problem.tasks[task]);
        let chosen = problem.option(&self.output, mention, task);
        let rival = self.rival(&problem.clusters(&self.output), mention, task).unwrap_or(chosen);
        let (mut parts, mut scale) = (Vec::new(), f32::from(stage.is_none()));
        // What the classifier's scores contribute, less what its features have accounted for.
        let scores = self.option_scores(task);
        let mut rest = if stage.is_none() { scores[chosen] - scores[rival] } else { 0.0 };
        if let Some(stage) = stage {
            let mut other = self.output.clone();
            other.apply(Action { mention, task, choice: rival - own.starts[mention] });
            problem.visit_difference(
                stage.scope,
                [&self.output, &other],
                mention..problem.mentions(),
                |index, value, name| {
                    if index as usize == task {
                        scale = stage.weights[task];
                        rest += scale * value;
                    } else {
                        parts.push((name, value * stage.weights[index as usize]));
                    }
                },
            );
            let tables = Tables::new(problem, stage.scope, &stage.weights);
            let terms = |output| tables.clusters_score(output);
            parts.push(("whole clusters", (terms(&self.output) - terms(&other)) as f32));
        }
        if let Some(block) = own.evidence.filter(|_| scale != 0.0) {
            for (option, sign) in [(chosen, scale), (rival, -scale)] {
                problem.blocks[block].visit(option, |index, value, name| {
                    let part = sign * value * classifier[index as usize];
                    rest -= part;
                    parts.push((name, part));
                });
            }
            // A link's score sums over its queries, Prune-and-Score adds its trees to an
            // antecedent's, and very low scores are raised to a floor.
            let name = match own.kind {
                _ if problem.blocks[block].features() == 0 => "network",
                Kind::Antecedent => "rankers, and the floor",
                _ => "other queries, and the floor",
            };
            parts.extend((rest.is_finite() && rest.abs() > 1e-3).then_some((name, rest)));
        }
        parts.sort_by_key(|part| part.0);
        let sums = parts
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| (run[0].0, run.iter().map(|part| part.1).sum()));
        (own.values[chosen], own.values[rival], sums.collect())
    }
}
