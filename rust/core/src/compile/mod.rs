//! Turns a document and the evidence on it into a [`Problem`], and trains the sparse classifiers.
//!
//! A task's options are the union of what the sources propose. The first source that answers leads:
//! its log-probabilities make the start state, and count in full from the start of training. Those
//! of each later one are a further term, whose weight starts at zero.

pub mod correct;
mod factors;
mod fit;
mod links;
mod prior;
mod spans;
mod stacked;
mod wholes;

use std::sync::Arc;

pub use fit::{Annotated, training_aliases};
pub use stacked::FLOOR;

use crate::document::Document;
use crate::evidence::{Evidence, Question};
use crate::features::aliases::Aliases;
use crate::features::entity::Entities;
use crate::features::link::{Retrieved, Table, Typed};
use crate::features::token::NONE;
use crate::features::{Analysis, Choices, Group, inter, linker};
use crate::kb::KnowledgeBase;
use crate::lexicon::Lexicon;
use crate::problem::{Kind, MAX_TASKS, Problem, Settings, Task, TaskSettings, best};
use crate::sparse::{Layout, MAX_WIDTH};
use crate::{Error, Result, hash};

/// Settings, with the resources that features read.
pub struct Compiler {
    settings: Settings,
    lexicon: Option<Arc<Lexicon>>,
    kb: Option<Arc<KnowledgeBase>>,
    aliases: Aliases,
    /// The task that gives types, and the hashes of their names.
    types: Option<(usize, Vec<u64>)>,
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
        Ok(Self { settings, lexicon, kb, aliases, types: None })
    }

    /// Lets the link classifier see the likeliest label of `task`, by its name among `labels`.
    #[must_use]
    pub fn with_types(self, task: usize, labels: &[String]) -> Self {
        Self { types: Some((task, labels.iter().map(|name| hash::text(name)).collect())), ..self }
    }

    /// Each mention's likeliest type, if their task is among those `answered` so far.
    fn typed(&self, answered: &[factors::Options]) -> Option<Vec<Typed>> {
        let (task, names) = self.types.as_ref()?;
        let (choices, _) = answered.get(*task)?;
        let likeliest = |mention| {
            let scores = &choices.scores[choices.options(mention)];
            Some((*names.get(best(scores))?, scores[best(scores)].exp()))
        };
        (0..choices.mentions()).map(likeliest).collect()
    }

    /// The settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The analysis that every feature reads.
    pub fn analyse<'a>(&'a self, document: &'a Document) -> Analysis<'a> {
        Analysis::new(document, self.settings.groups, self.lexicon.as_deref())
    }

    /// The candidates of a document. `own` is its number if it is a training document.
    fn retrieve(&self, analysis: &Analysis, kb: &KnowledgeBase, own: Option<u32>) -> Retrieved {
        let table = Table { kb, aliases: &self.aliases, own };
        linker::retrieve(analysis, table, self.settings.candidates)
    }

    /// The answer of each source that has one, the leading one first.
    fn ask(
        &self,
        question: &Question,
        evidence: &mut [Box<dyn Evidence + '_>],
        entities: Option<&mut Entities>,
        own: Option<u32>,
        answered: &[factors::Options],
    ) -> Result<Vec<Choices>> {
        let (task, sources) = (&self.settings.tasks[question.task], evidence.iter_mut());
        let mut links = None;
        let mut answers: Vec<_> = match (task.kind, entities) {
            (Kind::Antecedent, _) => sources.filter_map(|own| own.antecedents(question)).collect(),
            (Kind::Label, _) => sources.filter_map(|own| own.labels(question)).collect(),
            (Kind::Candidate, Some(entities)) => {
                let mut retrieved = self.retrieve(question.analysis, entities.kb, own);
                retrieved.types = self.typed(answered).unwrap_or_default();
                let (retrieved, entities) = links.insert((retrieved, entities));
                sources.filter_map(|own| own.candidates(question, retrieved, entities)).collect()
            }
            (Kind::Candidate, None) => {
                let mut nil = question.choices();
                question.analysis.mentions.iter().for_each(|_| nil.push_mention([(NONE, 0.0)]));
                vec![nil]
            }
        };
        for own in evidence {
            let links = links.as_mut().map(|(retrieved, entities)| (&*retrieved, &mut **entities));
            own.revise(question, &mut answers, links);
        }
        if answers.is_empty() {
            return Err(Error::Model(format!("no part of the model scores {}", task.name)));
        }
        Ok(answers)
    }

    /// The problem of a document. `own` is its number if it is a training document, and `named`
    /// keeps what it takes to explain a decision.
    pub fn compile(
        &self,
        document: &Document,
        evidence: &mut [Box<dyn Evidence + '_>],
        own: Option<u32>,
        named: bool,
    ) -> Result<Problem> {
        let (analysis, settings) = (&self.analyse(document), &self.settings);
        let question = |task| Question { analysis, settings, task, named };
        let keeps_rows = question(0).keeps_rows();
        let mut entities = self.kb.as_deref().map(|kb| Entities::new(kb, analysis));
        let (mut options, mut answers) = (Vec::<factors::Options>::new(), Vec::new());
        for (at, task) in settings.tasks.iter().enumerate() {
            let mut all = self.ask(&question(at), evidence, entities.as_mut(), own, &options)?;
            let united = task.kind == Kind::Antecedent && all.len() > 1;
            let choices = if united { stacked::union(&all, &question(at)) } else { all.remove(0) };
            options.push((choices, Vec::new()));
            answers.push(all);
        }
        let of_kind = |kind| settings.tasks.iter().position(|task| task.kind == kind);
        let antecedent = of_kind(Kind::Antecedent);
        if let Some(task) = of_kind(Kind::Candidate) {
            let (scored, antecedents) = (&options[task].0, antecedent.map(|task| &options[task].0));
            options[task] = links::select(scored, &answers[task], antecedents, &question(task));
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
            wholes: Default::default(),
            layout: Layout { bits: settings.scoring_bits, named, salt: 0 },
        };
        let classifier = |task| {
            let weights = evidence.iter().find_map(|own| own.noun_classifier(task))?;
            Some(Question { named: false, ..question(task) }.choices().scored(weights, false))
        };
        let tasks = &settings.tasks;
        factors::join(&mut problem, analysis, tasks, &options, entities.as_mut(), classifier);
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
            if !answers[at].is_empty() {
                let rows = stacked::further_rows(&task, &answers[at], layout);
                task.unary.push(problem.push_block(rows));
            }
            problem.tasks.push(task);
        }
        if settings.groups.has(Group::Wholes) && antecedent.is_some() {
            let bearers = evidence.iter_mut().find_map(|own| own.bearers()).unwrap_or_default();
            problem.wholes = wholes::describe(analysis, &bearers, &settings.tasks, &problem.tasks);
        }
        Ok(problem)
    }
}
