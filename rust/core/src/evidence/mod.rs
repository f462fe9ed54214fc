//! The one seam through which anything says what a document's mentions are, and how likely each of
//! their values is.
//!
//! A model is a list of [`Source`]s. Each reads a batch of documents once, and keeps what it needs
//! of each in an [`Evidence`], which may answer any question and abstains by default. The first
//! answer gives the syntax and the mentions. For a task every answer counts: see [`crate::compile`].
//! An adapted model ends in [`corrections`], which revise what the others have said.

pub mod corrections;
pub mod detector;
pub mod network;
pub mod sparse;

use crate::Result;
use crate::batch::Pool;
use crate::document::{Document, Mentions, Quoted, Syntax};
use crate::features::entity::Entities;
use crate::features::link::Retrieved;
use crate::features::traits::Bearer;
use crate::features::{Analysis, Choices};
use crate::problem::{Kind, Settings};
use crate::sparse::{Layout, Weights};

/// Something trained, such as the sparse classifiers or a network.
pub trait Source: Send + Sync {
    /// Fails unless it fits the tasks and the settings.
    fn check(&self, _settings: &Settings) -> Result<()> {
        Ok(())
    }

    /// Its evidence on each document. With a `threshold`, it may be asked for the mentions that are
    /// at least so probable.
    fn read(
        &self,
        documents: &[&Document],
        threshold: Option<f32>,
        pool: &Pool,
    ) -> Result<Vec<Box<dyn Evidence + '_>>>;
}

/// What one source knows of one document. Each question is asked at most once, and a task's answer
/// is [`Question::choices`], filled with every mention's options and their log-probabilities.
pub trait Evidence: Send {
    /// The tags and the tree.
    fn syntax(&mut self) -> Option<Syntax> {
        None
    }

    /// The mentions, which are not asked for where they are given.
    fn mentions(&mut self) -> Option<Mentions> {
        None
    }

    /// Every label of a label task, in order.
    fn labels(&mut self, _question: &Question) -> Option<Choices> {
        None
    }

    /// The mention itself, for a new cluster, and then its own shortlist of earlier mentions.
    fn antecedents(&mut self, _question: &Question) -> Option<Choices> {
        None
    }

    /// NIL, and then the entity of each of the mention's `retrieved` candidates, in order.
    fn candidates(
        &mut self,
        _question: &Question,
        _retrieved: &Retrieved,
        _entities: &mut Entities,
    ) -> Option<Choices> {
        None
    }

    /// Whom each mention names, which is asked for after the tasks.
    fn bearers(&mut self) -> Option<Vec<Bearer>> {
        None
    }

    /// The quotations, which are asked for after the tasks.
    fn quotations(&mut self) -> Vec<Quoted> {
        Vec::new()
    }

    /// The mentions, given those that were `found`, in a document that has its syntax.
    fn revise_mentions(&mut self, _document: &Document, found: Mentions) -> Mentions {
        found
    }

    /// Changes a task's `answers`, once every source has given its own.
    fn revise(
        &mut self,
        _question: &Question,
        _answers: &mut Vec<Choices>,
        _links: Option<(&Retrieved, &mut Entities)>,
    ) {
    }

    /// A sparse classifier that gives a task's labels to the nouns that describe an entity.
    fn noun_classifier(&self, _task: usize) -> Option<&Weights> {
        None
    }
}

/// One task of one document, whose mentions are settled.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// The document, with its tokens and mentions.
    pub analysis: &'a Analysis<'a>,
    /// The model's settings.
    pub settings: &'a Settings,
    /// The task's place among them.
    pub task: usize,
    /// Whether a decision may have to be explained.
    pub named: bool,
}

impl Question<'_> {
    /// An answer without any mention yet.
    pub fn choices(&self) -> Choices {
        let own = &self.settings.tasks[self.task];
        let layout = Layout { bits: self.settings.bits, named: self.named, salt: 0 };
        Choices::new(
            layout.of_task(&own.name),
            if own.kind == Kind::Label { own.labels } else { 1 },
        )
    }

    /// Whether the features behind an answer are still needed once it is scored.
    pub fn keeps_rows(&self) -> bool {
        self.settings.features || self.named
    }
}
