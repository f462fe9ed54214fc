//! What a few documents add to a trained model: sparse scores on top of its log-probabilities.
//!
//! With weights of zero the model's answers stand, so that is where training starts.

use rustc_hash::FxHashMap;

use super::sparse::{self, FIRST_PASS_BITS};
use super::{Evidence, Question, Source};
use crate::batch::Pool;
use crate::document::{Document, Mentions};
use crate::features::antecedents::Kept;
use crate::features::entity::Entities;
use crate::features::link::Retrieved;
use crate::features::linker;
use crate::features::mention::Mention;
use crate::features::{Analysis, Choices, coref, label, log_softmax, span};
use crate::problem::{Kind, Settings, best};
use crate::sparse::{Weights, key, table_length};
use crate::{Error, Result};

/// The bits of the table that corrects mentions.
pub const MENTION_BITS: u32 = 18;
/// How many of the latest mentions with the same words join the model's own antecedents.
const ALIKE: usize = 2;
/// The log-probability from which an antecedent of a second opinion alone is an option.
const FAINT: f32 = -5.0;

/// Corrections of the sources before it.
#[derive(Clone, Debug, Default)]
pub struct Corrections {
    /// One for each of the first tasks; none for a task that stays as it is.
    ///
    /// The label task `x+` has other labels in place of those of `x`, whose answers it reads.
    pub tasks: Vec<Option<Weights>>,
    /// Those of such tasks whose labels start with the earlier ones, and so inherit their scores.
    pub extending: Vec<usize>,
    /// The least log-probability that an option starts from.
    pub floor: f32,
    /// What drops and adds mentions.
    pub mentions: Option<Weights>,
    /// The probability from which it adds one.
    pub threshold: f32,
    /// A second opinion on antecedents.
    pub opinion: Option<Opinion>,
    /// For each of the first tasks, what is then added to a new cluster's or NIL's log-probability.
    pub leans: Vec<f32>,
}

/// An antecedent classifier that learned from the documents alone. Corrections learn little where
/// the model has seen those documents, and this does not depend on that.
#[derive(Clone, Debug)]
pub struct Opinion {
    /// What makes its shortlists.
    pub first_pass: Weights,
    /// What scores them.
    pub weights: Weights,
    /// Its share of the probability.
    pub share: f32,
}

impl Opinion {
    fn fits(&self, settings: &Settings) -> bool {
        self.first_pass.len() == table_length(FIRST_PASS_BITS)
            && self.weights.len() == table_length(settings.bits)
            && (0.0..1.0).contains(&self.share)
    }

    /// The antecedents of either. Their probabilities are mixed and not multiplied, as the two may
    /// believe in different mentions of one cluster.
    fn mixed(&self, question: &Question, leader: &Choices) -> Choices {
        let empty = question.choices().scored(&self.weights, false);
        let own = sparse::shortlists(question, &self.first_pass, empty);
        let mut all = question.choices();
        for mention in 0..leader.mentions() {
            let score = |value| {
                let [first, second] =
                    [leader, &own].map(|side| side.probability(mention, value).unwrap_or(0.0));
                ((1.0 - self.share) * first + self.share * second).max(1e-9).ln()
            };
            for option in leader.options(mention) {
                if question.keeps_rows() {
                    all.rows.extend(&leader.rows, option);
                }
                all.end_option(leader.values[option]);
                all.scores.push(score(leader.values[option]));
            }
            for option in own.options(mention).filter(|&option| own.scores[option] > FAINT) {
                if leader.probability(mention, own.values[option]).is_none() {
                    all.end_option(own.values[option]);
                    all.scores.push(score(own.values[option]));
                }
            }
            all.end_mention();
        }
        all
    }
}

/// Adds `amount` to the log-probability of each mention's first option.
fn lean(choices: &mut Choices, amount: f32) {
    let mut offsets = vec![0.0; choices.values.len()];
    choices.starts[..choices.mentions()].iter().for_each(|&first| offsets[first] = amount);
    shift(choices, &offsets);
}

/// Adds `offsets` to the scores, of which there may be none yet, and makes them log-probabilities.
pub fn shift(choices: &mut Choices, offsets: &[f32]) {
    choices.scores.resize(offsets.len(), 0.0);
    choices.scores.iter_mut().zip(offsets).for_each(|(score, offset)| *score += offset);
    for mention in 0..choices.mentions() {
        let options = choices.options(mention);
        log_softmax(&mut choices.scores[options]);
    }
}

impl Corrections {
    /// The mentions of `document`, given those that were `found` in it.
    pub fn mentions_of(&self, document: &Document, found: Mentions) -> Mentions {
        let Some(weights) = &self.mentions else { return found };
        let empty = Choices::new(span::layout(MENTION_BITS), 1).scored(weights, false);
        let span::Decisions { mut choices, ends, offsets } =
            span::decisions(document, &found, empty);
        shift(&mut choices, &offsets);
        let (mut all, mut added) = (Vec::new(), Vec::<(u32, u32)>::new());
        for (at, &end) in ends.iter().enumerate() {
            let options = choices.options(at);
            let probability = 1.0 - choices.scores[options.start].exp();
            if let Some(&own) = found.spans.get(at) {
                let before = found.probabilities.get(at).copied().unwrap_or(probability);
                all.extend((probability >= 0.5).then(|| (own, span::head(&found, at), before)));
            } else if options.len() > 1 && probability >= self.threshold {
                let spans = options.start + 1..options.end;
                let start = choices.values[spans.start + best(&choices.scores[spans])];
                let mut overlapping = added.iter().rev().take_while(|other| other.1 > start);
                if overlapping.all(|other| other.0 >= start) {
                    added.push((start, end));
                    all.push(((start, end), end - 1, probability));
                }
            }
        }
        all.sort_by_key(|&((start, end), ..)| (start, u32::MAX - end));
        let headed = found.heads.len() == found.spans.len();
        Mentions {
            spans: all.iter().map(|own| own.0).collect(),
            heads: all.iter().filter(|_| headed).map(|own| own.1).collect(),
            probabilities: all.iter().map(|own| own.2).collect(),
        }
    }

    /// Its evidence on one document. With `lessons`, one for each task, it changes no score, and
    /// keeps the options of the tasks that it has, with their features and the model's scores.
    pub fn evidence<'a>(&'a self, lessons: Option<&'a mut [Option<Choices>]>) -> Correcting<'a> {
        Correcting { corrections: self, labels: Vec::new(), lessons }
    }
}

impl Source for Corrections {
    fn check(&self, settings: &Settings) -> Result<()> {
        let fits = self.mentions.iter().all(|table| table.len() == table_length(MENTION_BITS))
            && self.tasks.len() <= settings.tasks.len()
            && self.tasks.iter().flatten().all(|table| table.len() == table_length(settings.bits))
            && self.opinion.iter().all(|own| own.fits(settings))
            && self.leans.iter().all(|own| own.abs() <= 100.0)
            && (-100.0..=0.0).contains(&self.floor)
            && (0.0..=1.0).contains(&self.threshold);
        fits.then_some(())
            .ok_or_else(|| Error::Model("the corrections do not fit the settings".into()))
    }

    fn read(
        &self,
        documents: &[&Document],
        _: Option<f32>,
        _: &Pool,
    ) -> Result<Vec<Box<dyn Evidence + '_>>> {
        Ok(documents.iter().map(|_| Box::new(self.evidence(None)) as _).collect())
    }
}

/// See [`Corrections::evidence`].
pub struct Correcting<'a> {
    corrections: &'a Corrections,
    /// The place of each label task so far, and its log-probabilities.
    labels: Vec<(usize, Vec<f32>)>,
    lessons: Option<&'a mut [Option<Choices>]>,
}

/// The leader's antecedents, the best first, and then those with the same words. Without a leader
/// the latest mentions stand in.
fn shortlists(question: &Question, leader: Option<&Choices>, floor: f32) -> Vec<Vec<Kept>> {
    let mut earlier: FxHashMap<u64, Vec<u32>> = FxHashMap::default();
    let shortlist = |(at, mention): (u32, &Mention)| {
        let kept = |mention, score: f32| Kept { mention, score: score.max(floor) };
        let mut all: Vec<Kept> = match leader {
            Some(own) => {
                own.options(at as usize).map(|at| kept(own.values[at], own.scores[at])).collect()
            }
            None => (0..=at)
                .rev()
                .take(1 + question.settings.antecedents)
                .map(|m| kept(m, floor))
                .collect(),
        };
        all[1..].sort_by(|a, b| b.score.total_cmp(&a.score));
        let acronym = (mention.acronym != 0).then(|| key!("acronym", mention.acronym));
        let words = [key!("text", mention.text), key!("core", mention.core_text)];
        for key in words.into_iter().chain([key!("stem", mention.stem)]).chain(acronym) {
            let alike = earlier.entry(key).or_default();
            for &other in alike.iter().rev().take(ALIKE).filter(|_| !mention.kind.is_pronoun()) {
                if all.iter().all(|own| own.mention != other) {
                    all.push(kept(other, floor));
                }
            }
            alike.push(at);
        }
        all
    };
    (0..).zip(&question.analysis.mentions).map(shortlist).collect()
}

fn antecedents(analysis: &Analysis, kept: &[Vec<Kept>], empty: Choices) -> (Choices, Vec<f32>) {
    let (choices, mut offsets) = (coref::choices(analysis, kept, empty), Vec::new());
    for (mention, kept) in kept.iter().enumerate() {
        let values = &choices.values[choices.options(mention)];
        offsets
            .extend(kept.iter().filter(|own| values.contains(&own.mention)).map(|own| own.score));
    }
    (choices, offsets)
}

impl Correcting<'_> {
    /// A label task reads the leader's scores, or else those of the task that it replaces.
    fn label_choices(
        &self,
        question: &Question,
        leader: Option<&Choices>,
        mut choices: Choices,
    ) -> (Choices, Vec<f32>) {
        let (tasks, analysis) = (&question.settings.tasks, question.analysis);
        let replaced = tasks[question.task].name.strip_suffix('+');
        let earlier = self.labels.iter().find(|own| Some(&*tasks[own.0].name) == replaced);
        let scores = leader.map(|own| &own.scores).or(earlier.map(|own| &own.1));
        let scores = scores.map_or(&[][..], Vec::as_slice);
        let inherits = leader.is_some() || self.corrections.extending.contains(&question.task);
        let (own, mut offsets) = (label::choices(analysis, question.choices()), Vec::new());
        let width = scores.len() / analysis.mentions.len().max(1);
        for at in 0..analysis.mentions.len() {
            let scores = &scores[at * width..][..width];
            choices.rows.extend(&own.rows, at);
            for (label, score) in scores.iter().enumerate().filter(|own| *own.1 > -4.0) {
                choices.rows.add_real(
                    "label before",
                    key!("label before", label),
                    3.0 * score.exp(),
                );
            }
            choices.end_labels();
            let floor = self.corrections.floor;
            // A new label starts half way, so that a few examples can lift it.
            let known = |label| scores.get(label).filter(|_| inherits).copied();
            let labels = 0..tasks[question.task].labels;
            offsets.extend(
                labels.map(|label| known(label).map_or(floor / 2.0, |own: f32| own.max(floor))),
            );
        }
        (choices, offsets)
    }

    fn corrected(
        &mut self,
        question: &Question,
        leader: Option<&Choices>,
        links: Option<(&Retrieved, &mut Entities)>,
    ) -> Option<Choices> {
        let weights = self.corrections.tasks.get(question.task)?.as_ref()?;
        let (analysis, floor) = (question.analysis, self.corrections.floor);
        let empty = match self.lessons {
            Some(_) => question.choices(),
            None => question.choices().scored(weights, question.keeps_rows()),
        };
        let (mut choices, offsets) = match question.settings.tasks[question.task].kind {
            Kind::Label => self.label_choices(question, leader, empty),
            Kind::Antecedent => antecedents(analysis, &shortlists(question, leader, floor), empty),
            Kind::Candidate => {
                let (retrieved, entities) = links?;
                let choices = linker::choices(analysis, retrieved, entities, empty);
                let score = |at: usize| leader.map_or(0.0, |own| own.scores[at].max(floor));
                let offsets = (0..choices.values.len()).map(score).collect();
                (choices, offsets)
            }
        };
        shift(&mut choices, &offsets);
        if let Some(lessons) = &mut self.lessons {
            lessons[question.task] = Some(choices.clone());
        }
        Some(choices)
    }
}

impl Evidence for Correcting<'_> {
    fn revise_mentions(&mut self, document: &Document, found: Mentions) -> Mentions {
        self.corrections.mentions_of(document, found)
    }

    fn revise(
        &mut self,
        question: &Question,
        answers: &mut Vec<Choices>,
        links: Option<(&Retrieved, &mut Entities)>,
    ) {
        if let Some(choices) = self.corrected(question, answers.first(), links) {
            answers.splice(..answers.len().min(1), [choices]);
        }
        let (Some(leader), Corrections { opinion, leans, .. }) =
            (answers.first_mut(), self.corrections)
        else {
            return;
        };
        match (question.settings.tasks[question.task].kind, opinion) {
            (Kind::Label, _) => self.labels.push((question.task, leader.scores.clone())),
            (Kind::Antecedent, Some(own)) => *leader = own.mixed(question, leader),
            _ => {}
        }
        if let Some(&amount) = leans.get(question.task).filter(|amount| **amount != 0.0) {
            lean(leader, amount);
        }
    }
}
