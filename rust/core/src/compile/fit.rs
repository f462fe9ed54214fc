//! Trains the i.i.d. classifiers, on all documents and with each fold left out.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Compiler;
use crate::batch::Pool;
use crate::document::Document;
use crate::evidence::Question;
use crate::evidence::sparse::{self, FIRST_PASS_BITS};
use crate::features::entity::Entities;
use crate::features::link::Typed;
use crate::features::queries::Queries;
use crate::features::{Analysis, Choices, Groups, antecedents, label, linker};
use crate::learn::classifier::{self, Lesson, Settings};
use crate::problem::{Costs, Gold, Kind, UNKNOWN};
use crate::sparse::Weights;
use crate::{Error, Result, hash};

/// A document, and beside it its right answers, if it has any.
#[derive(Clone)]
pub struct Annotated {
    /// What features see.
    pub document: Arc<Document>,
    /// What only the loss sees.
    pub gold: Arc<Gold>,
}

/// For each pair of a key's hash and an entity, the documents whose task `task` links the two.
pub fn training_aliases(corpus: &[Annotated], task: usize) -> BTreeMap<(u64, u32), Vec<u32>> {
    let mut aliases: BTreeMap<_, Vec<u32>> = BTreeMap::new();
    for (number, Annotated { document, gold }) in (0..).zip(corpus) {
        let analysis = Analysis::new(document, Groups::ALL, None);
        let queries = Queries::new(&analysis);
        for (mention, &entity) in
            analysis.mentions.iter().zip(&gold.0[task]).filter(|(_, entity)| **entity < UNKNOWN)
        {
            let Some(key) = queries.alias(mention) else { continue };
            let documents = aliases.entry((hash::text(&key), entity)).or_default();
            documents.extend((documents.last() != Some(&number)).then_some(number));
        }
    }
    aliases
}

impl Compiler {
    /// A task's options, with the features that its classifier sees.
    pub(super) fn features(
        &self,
        analysis: &Analysis,
        task: usize,
        first_pass: Option<&Weights>,
        own: Option<u32>,
    ) -> Result<Choices> {
        let question = Question { analysis, settings: &self.settings, task, named: false };
        let choices = question.choices();
        Ok(match (self.settings.tasks[task].kind, first_pass, self.kb.as_deref()) {
            (Kind::Label, ..) => label::choices(analysis, choices),
            (Kind::Antecedent, Some(weights), _) => sparse::shortlists(&question, weights, choices),
            (Kind::Candidate, _, Some(kb)) => {
                let retrieved = self.retrieve(analysis, kb, own);
                linker::choices(analysis, &retrieved, &mut Entities::new(kb, analysis), choices)
            }
            _ => {
                return Err(Error::Input("the task needs a first pass or a knowledge base".into()));
            }
        })
    }

    pub(super) fn lesson(&self, choices: Choices, gold: &Gold, task: usize) -> Lesson {
        let kind = self.settings.tasks[task].kind;
        let costs =
            Costs::HAMMING.of_options(kind, &choices.starts, &choices.values, &gold.0[task]);
        (choices, costs)
    }

    /// What the candidate task `task` of each document teaches, given its mentions' `types`.
    /// Lessons under several knowledge bases can train one classifier.
    pub fn link_lessons(
        &self,
        pool: &Pool,
        corpus: &[Annotated],
        task: usize,
        types: &[Vec<Typed>],
    ) -> Result<Vec<Lesson>> {
        let missing = || Error::Input("the task needs a knowledge base".into());
        let kb = self.kb.as_deref().ok_or_else(missing)?;
        pool.map(corpus.len(), |at| {
            let analysis = &self.analyse(&corpus[at].document);
            let mut retrieved = self.retrieve(analysis, kb, None);
            retrieved.types = types.get(at).cloned().unwrap_or_default();
            let empty =
                Question { analysis, settings: &self.settings, task, named: false }.choices();
            let choices =
                linker::choices(analysis, &retrieved, &mut Entities::new(kb, analysis), empty);
            Ok(self.lesson(choices, &corpus[at].gold, task))
        })
    }

    /// The first pass of the antecedent task `task`. It has too few features to need folds.
    pub fn fit_first_pass(
        &self,
        pool: &Pool,
        corpus: &[Annotated],
        task: usize,
        settings: Settings,
    ) -> Result<Weights> {
        let lessons = pool.map(corpus.len(), |at| {
            let analysis = self.analyse(&corpus[at].document);
            let choices =
                antecedents::choices(&analysis, self.settings.window, sparse::first_pass());
            Ok(self.lesson(choices, &corpus[at].gold, task))
        })?;
        classifier::train(pool, &Vec::from_iter(&lessons), FIRST_PASS_BITS, settings).map(Arc::new)
    }

    /// One classifier of `task` for each of `subsets`, which lists the documents to train it on.
    pub fn fit(
        &self,
        pool: &Pool,
        corpus: &[Annotated],
        task: usize,
        first_pass: Option<&Weights>,
        subsets: &[Vec<usize>],
        settings: Settings,
    ) -> Result<Vec<Weights>> {
        let lessons = pool.map(corpus.len(), |at| {
            let analysis = self.analyse(&corpus[at].document);
            let choices = self.features(&analysis, task, first_pass, Some(at as u32))?;
            Ok(self.lesson(choices, &corpus[at].gold, task))
        })?;
        pool.map(subsets.len(), |subset| {
            let own: Vec<&Lesson> =
                subsets[subset].iter().filter_map(|&at| lessons.get(at)).collect();
            classifier::train(pool, &own, self.settings.bits, settings).map(Arc::new)
        })
    }
}
