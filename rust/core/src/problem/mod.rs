//! A document compiled to variables and factors: the paper's equation 2.
//!
//! There is one variable for each mention and task. An output's score is the sum of unary factors,
//! factors between two tasks at one mention, factors along each chosen left link, and optional
//! terms over whole clusters. Nothing here knows a task by name, only by [`Kind`].

mod loss;
mod output;
mod settings;
mod tables;
mod terms;
pub mod wholes;

use std::ops::Range;

pub use loss::{Costs, Gold, Loss, UNKNOWN};
pub use output::{Action, Output};
pub use settings::{Settings, TaskSettings};
pub use tables::Tables;
pub use terms::{Statistics, Term};

use crate::features::cluster::Member;
use crate::sparse::{Layout, Rows, Sparse};

/// The most tasks that a problem can have.
pub const MAX_TASKS: usize = 32;

/// What a task's values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An earlier mention, or as the first option the mention itself, for a new cluster.
    Antecedent,
    /// One of a fixed set.
    Label,
    /// One of a set for each mention, in which NIL is the first option.
    Candidate,
}

/// One task's variables. Options are numbered through the document, choices within a mention.
#[derive(Clone, Debug)]
pub struct Task {
    /// What its values are.
    pub kind: Kind,
    /// Each mention's first option, and the end of the last.
    pub starts: Vec<usize>,
    /// What each option stands for: a mention, a label or an entity.
    pub values: Vec<u32>,
    /// The leading source's log-probability of each option.
    pub scores: Vec<f32>,
    /// The blocks that score its options.
    pub unary: Vec<usize>,
    /// The one of those that holds `scores`, if they count.
    pub stacked: Option<usize>,
    /// The block with that source's own features, if they were kept.
    pub evidence: Option<usize>,
}

impl Task {
    /// The options of a mention.
    #[inline]
    pub fn options(&self, mention: usize) -> Range<usize> {
        self.starts[mention]..self.starts[mention + 1]
    }
}

/// A factor between a label task and another task at each mention.
#[derive(Clone, Copy, Debug)]
pub struct Local {
    /// The label task.
    pub label: usize,
    /// The other task.
    pub other: usize,
    /// A row for each option of the other task, over the labels.
    pub block: usize,
}

/// A factor between the antecedent task and one other task's values at both ends of a left link.
#[derive(Clone, Debug)]
pub struct Edge {
    /// The other task.
    pub task: usize,
    /// A row for each class of left link, over the ways in which the two values can relate.
    pub agreement: usize,
    /// A row for each option of the other task, with what the coreference classifier says of it.
    pub beliefs: Option<usize>,
    /// What else scores the two values.
    pub ends: Ends,
}

/// See [`Edge`].
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Ends {
    /// Labels relate as different (0) or equal (1). See [`crate::features::inter::LabelEdges`].
    Labels { pairs: usize, forward: usize, backward: usize, opening: usize },
    /// For each antecedent option, from its offset on, the relation of each of the antecedent's
    /// choices with each of the mention's. A new cluster has one such row.
    Candidates { offsets: Vec<usize>, relations: Vec<u8> },
}

/// Which tasks a search may change, and which it may see. Each is a set with one bit a task.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    /// The tasks whose variables may move.
    pub free: u32,
    /// The tasks whose values count, the free ones included.
    pub visible: u32,
}

impl Scope {
    /// Whether the variables of `task` may move.
    #[inline]
    pub fn frees(self, task: usize) -> bool {
        self.free >> task & 1 == 1
    }

    /// Whether a factor between two tasks counts. One between two held tasks is a constant.
    #[inline]
    pub fn joins(self, first: usize, second: usize) -> bool {
        let both = 1 << first | 1 << second;
        self.visible & both == both && self.free & both != 0
    }
}

/// One weight-independent score: an option of a block.
pub type Entry = (u32, u32);

/// A compiled document. It does not depend on the scoring function's weights.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The tasks.
    pub tasks: Vec<Task>,
    /// The antecedent task, if there is one.
    pub antecedent: Option<usize>,
    /// All features, to which the factors refer by number.
    pub blocks: Vec<Rows>,
    /// The factors at each mention.
    pub locals: Vec<Local>,
    /// The factors along left links.
    pub edges: Vec<Edge>,
    /// The class of each antecedent option.
    pub classes: Vec<u16>,
    /// What cluster features know of each mention; empty where they are off.
    pub members: Vec<Member>,
    /// What the term over whole entities reads.
    pub wholes: wholes::Wholes,
    /// The layout of features that are made during the search.
    pub layout: Layout,
}

impl Problem {
    /// The number of mentions.
    pub fn mentions(&self) -> usize {
        self.tasks.first().map_or(0, |task| task.starts.len() - 1)
    }

    /// The option that a variable has in `output`.
    #[inline]
    pub fn option(&self, output: &Output, mention: usize, task: usize) -> usize {
        self.tasks[task].starts[mention] + output.get(mention, task)
    }

    /// The value that a variable has in `output`.
    #[inline]
    pub fn value(&self, output: &Output, mention: usize, task: usize) -> u32 {
        self.tasks[task].values[self.option(output, mention, task)]
    }

    /// A mention's antecedent in `output`, which is itself at the start of a cluster.
    #[inline]
    pub fn parent(&self, output: &Output, mention: usize) -> usize {
        self.antecedent.map_or(mention, |task| self.value(output, mention, task) as usize)
    }

    /// The cluster of each mention, numbered in order of first mention.
    pub fn clusters(&self, output: &Output) -> Vec<u32> {
        let (mut clusters, mut count) = (Vec::with_capacity(self.mentions()), 0);
        for mention in 0..self.mentions() {
            let cluster = clusters.get(self.parent(output, mention)).copied().unwrap_or(count);
            count = count.max(cluster + 1);
            clusters.push(cluster);
        }
        clusters
    }

    /// The mentions of each cluster.
    pub fn partition(&self, output: &Output) -> Vec<Vec<u32>> {
        let mut partition: Vec<Vec<u32>> = Vec::new();
        for (mention, cluster) in (0..).zip(self.clusters(output)) {
            partition.resize(partition.len().max(cluster as usize + 1), Vec::new());
            partition[cluster as usize].push(mention);
        }
        partition
    }

    /// Calls `visit` with everything that scores `output` at a mention and along its left link.
    /// This defines the model; [`Tables`] is the fast way to the same numbers.
    pub fn entries(
        &self,
        scope: Scope,
        output: &Output,
        mention: usize,
        mut visit: impl FnMut(Entry),
    ) {
        let mut entry = |block: usize, row: usize, column: usize| {
            visit((block as u32, (row * self.blocks[block].width() + column) as u32));
        };
        for (at, task) in self.tasks.iter().enumerate().filter(|(at, _)| scope.frees(*at)) {
            task.unary.iter().for_each(|&block| entry(block, 0, self.option(output, mention, at)));
        }
        for local in self.locals.iter().filter(|local| scope.joins(local.label, local.other)) {
            entry(
                local.block,
                self.option(output, mention, local.other),
                output.get(mention, local.label),
            );
        }
        let Some(antecedent) = self.antecedent else { return };
        let (link, parent) =
            (self.option(output, mention, antecedent), self.parent(output, mention));
        for edge in self.edges.iter().filter(|edge| scope.joins(antecedent, edge.task)) {
            let (own, other) = (output.get(mention, edge.task), output.get(parent, edge.task));
            let class = self.classes[link] as usize;
            if let Some(block) = edge.beliefs.filter(|_| scope.frees(edge.task)) {
                entry(block, self.option(output, mention, edge.task), 0);
            }
            match edge.ends {
                Ends::Labels { opening, .. } if parent == mention => entry(opening, mention, own),
                Ends::Labels { pairs, forward, backward, .. } => {
                    entry(edge.agreement, class, usize::from(own == other));
                    entry(pairs, other, own);
                    entry(forward, mention, other);
                    entry(backward, parent, own);
                }
                Ends::Candidates { ref offsets, ref relations } => {
                    let row = if parent == mention { 0 } else { other };
                    let width = self.tasks[edge.task].options(mention).len();
                    entry(
                        edge.agreement,
                        class,
                        relations[offsets[link] + row * width + own].into(),
                    );
                }
            }
        }
    }

    /// Whether cluster features count under `scope`.
    pub fn has_cluster_features(&self, scope: Scope) -> bool {
        !self.members.is_empty() && self.antecedent.is_some_and(|task| scope.frees(task))
    }

    /// Calls `visit` with the weight index, value and template of each feature of Φ(`first`) −
    /// Φ(`second`), as far as the factors at `mentions` go. An index may come more than once.
    pub fn visit_difference(
        &self,
        scope: Scope,
        [first, second]: [&Output; 2],
        mentions: impl Iterator<Item = usize>,
        mut visit: impl FnMut(u32, f32, &'static str),
    ) {
        let (mut entries, mut own): (Vec<(Entry, f32)>, Vec<Entry>) = Default::default();
        for mention in mentions {
            own.clear();
            self.entries(scope, first, mention, |entry| own.push(entry));
            self.entries(scope, second, mention, |entry| {
                match own.iter().position(|&o| o == entry) {
                    Some(at) => drop(own.swap_remove(at)),
                    None => entries.push((entry, -1.0)),
                }
            });
            entries.extend(own.iter().map(|&entry| (entry, 1.0)));
        }
        entries.sort_unstable_by_key(|entry| entry.0);
        for run in entries.chunk_by(|a, b| a.0 == b.0) {
            let ((block, option), count) = (run[0].0, run.iter().map(|entry| entry.1).sum::<f32>());
            if count != 0.0 {
                let scaled = |index, value: f32, name| visit(index, count * value, name);
                self.blocks[block as usize].visit(option as usize, scaled);
            }
        }
    }

    /// Φ(`first`) − Φ(`second`).
    pub fn difference(&self, scope: Scope, first: &Output, second: &Output) -> Sparse {
        let mut entries = Vec::new();
        let push = |index, value, _| entries.push((index, value));
        self.visit_difference(scope, [first, second], 0..self.mentions(), push);
        if self.has_cluster_features(scope) {
            for (output, sign) in [(first, 1.0), (second, -1.0)] {
                for members in self.partition(output) {
                    let row = terms::cluster_row(self, &members);
                    row.visit(0, |index, value, _| entries.push((index, sign * value)));
                }
            }
        }
        self.visit_wholes(scope, first, |index, value| entries.push((index, value)));
        self.visit_wholes(scope, second, |index, value| entries.push((index, -value)));
        Sparse::from_entries(entries)
    }

    /// The output in which each variable takes the choice that `choose` gives for its task and
    /// options.
    pub fn output(&self, mut choose: impl FnMut(usize, Range<usize>) -> usize) -> Output {
        let mut output = Output::new(self.mentions(), self.tasks.len());
        for mention in 0..self.mentions() {
            for (at, task) in self.tasks.iter().enumerate() {
                output.set(mention, at, choose(at, task.options(mention)));
            }
        }
        output
    }

    /// The output of the i.i.d. classifiers.
    pub fn classified(&self) -> Output {
        self.output(|task, options| best(&self.tasks[task].scores[options]))
    }
}

/// The place of the highest score, the first among equals.
#[inline]
pub fn best(scores: &[f32]) -> usize {
    (0..scores.len()).fold(0, |best, at| if scores[at] > scores[best] { at } else { best })
}
