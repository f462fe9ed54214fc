//! The seam: a second source of evidence, alone and beside the sparse classifiers.

use std::sync::Arc;

use mtsp_core::batch::Pool;
use mtsp_core::decisions::Wanted;
use mtsp_core::document::{Document, Mentions, Syntax};
use mtsp_core::evidence::{Evidence, Question, Source};
use mtsp_core::example::{Example, Stage};
use mtsp_core::features::Choices;
use mtsp_core::features::entity::Entities;
use mtsp_core::features::link::Retrieved;
use mtsp_core::features::token::NONE;
use mtsp_core::pipeline::{Input, Pipeline};
use mtsp_core::problem::{Scope, Settings};
use mtsp_core::schedule::Schedule;
use mtsp_core::text::Rules;
use mtsp_core::{Error, Result};

use crate::cases::beam;
use crate::fixtures::{self, KB};

const TEXT: &str = "Vik met Edda and Italy and Marsh and then Vera";
const JOINT: Scope = Scope { free: 0b111, visible: 0b111 };
const SURE: f32 = -0.01;
const UNLIKELY: f32 = -5.0;

/// Its vector for a word is the first letter. Capitals head mentions, equal ones corefer, `V` is
/// label 1, and the last candidate is right.
struct Initials;

struct Letters(Vec<u8>);

impl Source for Initials {
    fn read(
        &self,
        all: &[&Document],
        _: Option<f32>,
        _: &Pool,
    ) -> Result<Vec<Box<dyn Evidence + '_>>> {
        let letters = |own: &Document| own.words.iter().map(|word| word.as_bytes()[0]).collect();
        Ok(all.iter().map(|document| Box::new(Letters(letters(document))) as _).collect())
    }
}

impl Letters {
    fn of(&self, question: &Question, mention: usize) -> u8 {
        self.0[question.analysis.mentions[mention].head as usize]
    }
}

/// Gives each mention the options that `options` lists, and is sure of the last.
fn answer(question: &Question, options: impl Fn(usize) -> Vec<u32>) -> Option<Choices> {
    let mut choices = question.choices();
    for own in (0..question.analysis.mentions.len()).map(options) {
        let score = |at: usize| if at + 1 == own.len() { SURE } else { UNLIKELY };
        choices.push_mention(own.iter().enumerate().map(|(at, &value)| (value, score(at))));
    }
    Some(choices)
}

impl Evidence for Letters {
    fn syntax(&mut self) -> Option<Syntax> {
        let tags = self.0.iter().map(|own| if own.is_ascii_uppercase() { "PROPN" } else { "X" });
        Some(Syntax { upos: Some(tags.collect()), ..Syntax::default() })
    }

    fn mentions(&mut self) -> Option<Mentions> {
        let tokens = 0..self.0.len() as u32;
        let heads: Vec<_> = tokens.filter(|&at| self.0[at as usize].is_ascii_uppercase()).collect();
        let spans = heads.iter().map(|&head| (head, head + 1)).collect();
        Some(Mentions { spans, probabilities: vec![0.9; heads.len()], heads })
    }

    fn labels(&mut self, question: &Question) -> Option<Choices> {
        let mut choices = question.choices();
        for mention in 0..question.analysis.mentions.len() {
            let is_v = self.of(question, mention) == b'V';
            choices.push_mention((0..).zip(if is_v { [UNLIKELY, SURE] } else { [SURE, UNLIKELY] }));
        }
        Some(choices)
    }

    fn antecedents(&mut self, question: &Question) -> Option<Choices> {
        answer(question, |at| {
            let alike = (0..at).filter(|&other| self.of(question, other) == self.of(question, at));
            [at].into_iter().chain(alike).map(|own| own as u32).collect()
        })
    }

    fn candidates(
        &mut self,
        question: &Question,
        found: &Retrieved,
        _: &mut Entities,
    ) -> Option<Choices> {
        answer(question, |at| {
            [NONE].into_iter().chain(found.of(at).1.iter().map(|own| own.hit.entity)).collect()
        })
    }
}

/// The sparse classifiers keep one antecedent and one candidate, and hardly look back.
fn pipeline(sources: Vec<Arc<dyn Source>>) -> Pipeline {
    let settings = Settings { window: 1, antecedents: 1, links: 1, ..fixtures::settings(2) };
    let compiler = Arc::new(fixtures::compiler(&settings));
    let stages = vec![Stage { weights: compiler.prior().into(), scope: JOINT }];
    let schedule = Schedule { stages, cycles: 1, ..Schedule::default() };
    Pipeline { compiler, sources, threshold: 0.5, schedule, search: beam(3, true) }
}

fn sparse() -> Arc<dyn Source> {
    Arc::new(fixtures::classifiers(3, 12, 0.0))
}

fn predict(pipeline: &Pipeline, input: Input) -> Result<Vec<Vec<u32>>> {
    let wanted = Wanted { values: vec![0, 1, 2], support: vec![], options: None, paths: false };
    Ok(pipeline.predict(vec![input], &wanted, &Pool::inline())?.remove(0).1.values)
}

fn compile(sources: Vec<Arc<dyn Source>>) -> Example {
    let found = pipeline(sources).compile(
        vec![Input::Text(TEXT.into(), Rules::Literal)],
        true,
        &Pool::inline(),
        Ok,
    );
    found.expect("it compiles").remove(0).1
}

#[test]
fn one_source_without_sparse_features_takes_a_text_to_its_answers() -> Result<()> {
    let values =
        predict(&pipeline(vec![Arc::new(Initials)]), Input::Text(TEXT.into(), Rules::Literal))?;
    assert_eq!(values[..2], [[0, 1, 2, 3, 0], [1, 0, 0, 0, 1]]);
    assert_eq!(Some(values[2][2]), KB.find("Italy"));
    Ok(())
}

#[test]
fn given_mentions_are_scored_and_not_replaced() -> Result<()> {
    let given = Input::Document(fixtures::document("[Vik] met Edda and [very] few").into(), false);
    assert_eq!(predict(&pipeline(vec![Arc::new(Initials)]), given)?[..2], [[0, 1], [1, 0]]);
    Ok(())
}

#[test]
fn a_later_source_adds_what_the_leading_one_cut_and_has_its_own_weight() {
    let (alone, both) =
        (compile(vec![Arc::new(Initials)]), compile(vec![sparse(), Arc::new(Initials)]));
    let (problem, options) = (&both.problem, |task: usize, mention| {
        let own = &both.problem.tasks[task];
        &own.values[own.options(mention)]
    });
    assert_eq!(options(0, 4), [4, 3, 0]);
    let last = alone.problem.value(&alone.output, 0, 2);
    assert!(options(2, 0)[1] != last && options(2, 0)[2] == last);

    // Weights on nothing but the later source's terms give that source's answers.
    let mut weights = vec![0.0; mtsp_core::sparse::table_length(12)];
    for task in &problem.tasks {
        let rows = &problem.blocks[*task.unary.last().expect("it has terms")];
        (0..task.values.len()).for_each(|option| {
            // Each option has a term of the later source, which comes last.
            let mut terms = Vec::new();
            rows.visit(option, |index, _, name| terms.push((index as usize, name)));
            let (index, name) = terms.pop().expect("it has one");
            weights[index] = if name == "not proposed" { -1.0 } else { 1.0 };
        });
    }
    let found = both.predict(&[Stage { weights: weights.into(), scope: JOINT }], 1, beam(3, true));
    let wanted = Wanted { values: vec![0, 1], support: vec![], options: None, paths: false };
    let values = |example: &Example| example.columns(&wanted).expect("the tasks exist").values;
    assert_eq!(values(&found), values(&alone));
    assert_ne!(values(&both), values(&alone));
    assert_eq!(problem.value(&found.output, 0, 2), last);
}

#[test]
fn a_task_from_which_every_source_abstains_is_an_error() {
    let mut classifiers = fixtures::classifiers(3, 12, 0.0);
    classifiers.tasks[0] = None;
    let given = || Input::Document(fixtures::document("[Vik] met [Vera]").into(), false);
    let mut sources: Vec<Arc<dyn Source>> = vec![Arc::new(classifiers)];
    assert!(matches!(predict(&pipeline(sources.clone()), given()), Err(Error::Model(_))));
    sources.push(Arc::new(Initials));
    assert_eq!(predict(&pipeline(sources), given()).expect("one answers")[0], [0, 0]);
}
