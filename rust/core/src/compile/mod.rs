//! Turns a document into a [`Problem`], and trains the classifiers that this takes.

mod factors;
mod fit;
mod links;
mod prior;
mod profile;
mod stacked;

use std::sync::Arc;

pub use fit::{Annotated, training_aliases};
pub use stacked::FLOOR;

use crate::document::Document;
use crate::features::aliases::Aliases;
use crate::features::entity::Entities;
use crate::features::link::Table;
use crate::features::token::NONE;
use crate::features::{Analysis, Choices, Group, Groups, antecedents, coref, inter, label, link};
use crate::kb::KnowledgeBase;
use crate::lexicon::Lexicon;
use crate::problem::{Kind, MAX_TASKS, Problem, Task};
use crate::sparse::{Layout, MAX_WIDTH, Weights, table_length};
use crate::{Error, Result};

/// The bits of the first pass's table, which has few features and should stay in the cache.
pub const FIRST_PASS_BITS: u32 = 17;

/// One task.
#[derive(Clone, Debug)]
pub struct TaskSettings {
    /// Its name, which salts its features.
    pub name: String,
    /// What its values are.
    pub kind: Kind,
    /// The number of labels of a label task.
    pub labels: usize,
}

/// Everything that decides what a problem looks like.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The tasks. The weight at a task's place scales its classifier's log-probabilities.
    pub tasks: Vec<TaskSettings>,
    /// The groups of templates in use.
    pub groups: Groups,
    /// The bits of a classifier's table.
    pub bits: u32,
    /// The bits of a scoring function's table, which equal `bits` if `features` is set.
    pub scoring_bits: u32,
    /// How many recent mentions the first pass looks at.
    pub window: usize,
    /// How many antecedents it keeps.
    pub antecedents: usize,
    /// The paper's L: how many pairs of query and entity a mention retrieves.
    pub candidates: usize,
    /// How many of them the search sees.
    pub links: usize,
    /// Whether the classifiers' log-probabilities are features of the scoring function.
    pub scores: bool,
    /// Whether the classifiers' own features are.
    pub features: bool,
}

/// The i.i.d. classifiers.
#[derive(Clone, Debug, Default)]
pub struct Classifiers {
    /// The first pass over antecedents.
    pub first_pass: Weights,
    /// One for each task.
    pub tasks: Vec<Weights>,
}

/// Settings, with the resources that features read.
pub struct Compiler {
    settings: Settings,
    lexicon: Option<Arc<Lexicon>>,
    kb: Option<Arc<KnowledgeBase>>,
    aliases: Aliases,
}

impl Compiler {
    /// Fails where the settings are out of range. Without a knowledge base every link is NIL.
    pub fn new(
        settings: Settings,
        lexicon: Option<Arc<Lexicon>>,
        kb: Option<Arc<KnowledgeBase>>,
        aliases: Aliases,
    ) -> Result<Self> {
        let count = |kind| settings.tasks.iter().filter(|task| task.kind == kind).count();
        let has_labels = |task: &TaskSettings| {
            task.kind != Kind::Label || (1..=MAX_WIDTH).contains(&task.labels)
        };
        let valid = (1..=MAX_TASKS).contains(&settings.tasks.len())
            && count(Kind::Antecedent) <= 1
            && count(Kind::Candidate) <= 1
            && settings.tasks.iter().all(has_labels)
            && [settings.bits, settings.scoring_bits].iter().all(|bits| (8..=26).contains(bits))
            && (!settings.features || settings.bits == settings.scoring_bits)
            && [settings.window, settings.antecedents, settings.candidates, settings.links]
                .iter()
                .all(|size| (1..=1000).contains(size));
        if !valid {
            return Err(Error::Model("the tasks or the feature settings are out of range".into()));
        }
        if settings.groups.has(Group::Lexicon) && lexicon.is_none() {
            return Err(Error::Model("the features need a lexicon, which is missing".into()));
        }
        Ok(Self { settings, lexicon, kb, aliases })
    }

    /// The settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Fails unless the tables have the sizes that the settings call for.
    pub fn check(&self, classifiers: &Classifiers) -> Result<()> {
        let fits = classifiers.first_pass.len() == table_length(FIRST_PASS_BITS)
            && classifiers.tasks.len() == self.settings.tasks.len()
            && classifiers
                .tasks
                .iter()
                .all(|table| table.len() == table_length(self.settings.bits));
        fits.then_some(())
            .ok_or_else(|| Error::Model("the classifiers do not fit the settings".into()))
    }

    /// The analysis that every feature reads.
    pub fn analyse<'a>(&'a self, document: &'a Document) -> Analysis<'a> {
        Analysis::new(document, self.settings.groups, self.lexicon.as_deref())
    }

    fn first_pass(&self) -> Choices {
        Choices::new(Layout { bits: FIRST_PASS_BITS, named: false, salt: 0 }, 1)
    }

    fn empty(&self, task: usize, named: bool) -> Choices {
        let own = &self.settings.tasks[task];
        let layout = Layout { bits: self.settings.bits, named, salt: 0 }.of_task(&own.name);
        Choices::new(layout, if own.kind == Kind::Label { own.labels } else { 1 })
    }

    /// Fills `choices` with a task's options, as its classifier sees them.
    fn choices(&self, context: &mut Context, task: usize, mut choices: Choices) -> Choices {
        let Context { analysis, first_pass, own, .. } = *context;
        match (self.settings.tasks[task].kind, context.entities.as_mut()) {
            (Kind::Antecedent, _) => {
                let all = antecedents::choices(
                    analysis,
                    self.settings.window,
                    self.first_pass().scored(first_pass, false),
                );
                coref::choices(
                    analysis,
                    &antecedents::keep(&all, self.settings.antecedents),
                    choices,
                )
            }
            (Kind::Label, _) => label::choices(analysis, choices),
            (Kind::Candidate, Some(entities)) => {
                let table = Table { kb: entities.kb, aliases: &self.aliases, own };
                link::choices(analysis, table, entities, self.settings.candidates, choices)
            }
            (Kind::Candidate, None) => {
                for _ in &analysis.mentions {
                    choices.end_option(NONE);
                    choices.end_mention();
                }
                choices
            }
        }
    }

    fn context<'a>(
        &'a self,
        analysis: &'a Analysis,
        first_pass: &'a Weights,
        own: Option<u32>,
    ) -> Context<'a> {
        let entities = self.kb.as_deref().map(|kb| Entities::new(kb, analysis));
        Context { analysis, first_pass, own, entities }
    }

    /// The problem of a document. `own` is its number if it is a training document, and `named`
    /// keeps what it takes to explain a decision. `classifiers` have passed [`Compiler::check`].
    pub fn compile(
        &self,
        analysis: &Analysis,
        classifiers: &Classifiers,
        own: Option<u32>,
        named: bool,
    ) -> Problem {
        let settings = &self.settings;
        let keeps_rows = settings.features || named;
        let mut context = self.context(analysis, &classifiers.first_pass, own);
        let mut options: Vec<factors::Options> = Vec::new();
        for (task, weights) in classifiers.tasks.iter().enumerate() {
            let empty = self.empty(task, named).scored(weights, keeps_rows);
            options.push((self.choices(&mut context, task, empty), Vec::new()));
        }
        let of_kind = |kind| settings.tasks.iter().position(|task| task.kind == kind);
        let antecedent = of_kind(Kind::Antecedent);
        if let Some(task) = of_kind(Kind::Candidate) {
            let (scored, antecedents) = (&options[task].0, antecedent.map(|task| &options[task].0));
            options[task] = links::select(
                scored,
                antecedents,
                settings.links,
                settings.features,
                keeps_rows,
                self.empty(task, named),
            );
        }

        let clustered = analysis.mentions.iter().filter(|_| settings.groups.has(Group::Clusters));
        let mut problem = Problem {
            tasks: Vec::new(),
            antecedent,
            blocks: Vec::new(),
            locals: Vec::new(),
            edges: Vec::new(),
            classes: Vec::new(),
            members: clustered.map(Into::into).collect(),
            layout: Layout { bits: settings.scoring_bits, named, salt: 0 },
        };
        let classifier = |task| self.empty(task, false).scored(&classifiers.tasks[task], false);
        factors::join(
            &mut problem,
            analysis,
            &settings.tasks,
            &options,
            context.entities.as_mut(),
            classifier,
        );
        for (at, (own, (choices, supports))) in settings.tasks.iter().zip(options).enumerate() {
            let layout = problem.layout.of_task(&own.name);
            let mut unary = vec![problem.push_block(match own.kind {
                Kind::Label => inter::label_bias(analysis, own.labels, layout),
                _ => inter::first_option_bias(analysis, &choices, &supports, layout),
            })];
            let Choices { starts, values, scores, rows, .. } = choices;
            let evidence = keeps_rows.then(|| problem.push_block(rows));
            unary.extend(evidence.filter(|_| settings.features));
            let mut task =
                Task { kind: own.kind, starts, values, scores, unary, stacked: None, evidence };
            task.stacked =
                settings.scores.then(|| problem.push_block(stacked::rows(&task, at, layout)));
            task.unary.extend(task.stacked);
            problem.tasks.push(task);
        }
        problem
    }
}

/// What the features of one document share.
struct Context<'a> {
    analysis: &'a Analysis<'a>,
    first_pass: &'a Weights,
    own: Option<u32>,
    entities: Option<Entities<'a>>,
}
