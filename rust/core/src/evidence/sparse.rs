//! The i.i.d. classifiers over hashed features, as a source of evidence.

use super::{Evidence, Question, Source};
use crate::batch::Pool;
use crate::document::Document;
use crate::features::entity::Entities;
use crate::features::link::Retrieved;
use crate::features::{Choices, antecedents, coref, label, linker};
use crate::problem::Settings;
use crate::sparse::{Layout, Weights, table_length};
use crate::{Error, Result};

/// The bits of the first pass's table, which has few features and should stay in the cache.
pub const FIRST_PASS_BITS: u32 = 17;

/// The classifiers. They abstain from a task that has none, and then compute no feature for it.
#[derive(Clone, Debug, Default)]
pub struct Classifiers {
    /// The first pass, which makes the antecedent classifier's shortlists.
    pub first_pass: Option<Weights>,
    /// One for each task.
    pub tasks: Vec<Option<Weights>>,
}

/// The first pass, without any mention yet.
pub fn first_pass() -> Choices {
    Choices::new(Layout { bits: FIRST_PASS_BITS, named: false, salt: 0 }, 1)
}

/// Fills `choices` with the antecedents that the first pass keeps under `weights`.
pub fn shortlists(question: &Question, weights: &Weights, choices: Choices) -> Choices {
    let Question { analysis, settings, .. } = *question;
    let all = antecedents::choices(analysis, settings.window, first_pass().scored(weights, false));
    coref::choices(analysis, &antecedents::keep(&all, settings.antecedents), choices)
}

impl Classifiers {
    fn scored(&self, question: &Question) -> Option<Choices> {
        Some(question.choices().scored(self.tasks[question.task].as_ref()?, question.keeps_rows()))
    }
}

impl Source for Classifiers {
    fn check(&self, settings: &Settings) -> Result<()> {
        let fits = self.first_pass.iter().all(|table| table.len() == table_length(FIRST_PASS_BITS))
            && self.tasks.len() == settings.tasks.len()
            && self.tasks.iter().flatten().all(|table| table.len() == table_length(settings.bits));
        fits.then_some(())
            .ok_or_else(|| Error::Model("the classifiers do not fit the settings".into()))
    }

    fn read(
        &self,
        documents: &[&Document],
        _: Option<f32>,
        _: &Pool,
    ) -> Result<Vec<Box<dyn Evidence + '_>>> {
        Ok(documents.iter().map(|_| Box::new(self) as _).collect())
    }
}

impl Evidence for &Classifiers {
    fn labels(&mut self, question: &Question) -> Option<Choices> {
        Some(label::choices(question.analysis, self.scored(question)?))
    }

    fn antecedents(&mut self, question: &Question) -> Option<Choices> {
        Some(shortlists(question, self.first_pass.as_ref()?, self.scored(question)?))
    }

    fn candidates(
        &mut self,
        question: &Question,
        retrieved: &Retrieved,
        entities: &mut Entities,
    ) -> Option<Choices> {
        Some(linker::choices(question.analysis, retrieved, entities, self.scored(question)?))
    }

    fn noun_classifier(&self, task: usize) -> Option<&Weights> {
        self.tasks[task].as_ref()
    }
}
