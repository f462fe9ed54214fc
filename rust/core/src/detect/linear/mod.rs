//! The default detector: a chain of linear classifiers, each reading what the last ones predicted.

mod classifier;
mod edges;
mod heads;
mod parser;
mod sentence;
mod tagger;
mod train;
mod verdict;

use std::ops::Range;

use classifier::{Classifier, Model, Shape};
use sentence::{NOWHERE, Sentence};
pub use train::train;

use super::corpus::Gold;
use super::words::Word;
use super::{Analysis, RELATION, Weights, damaged, spans};
use crate::Result;
use crate::lexicon::{Lexicon, WIDTH};

/// One link of the chain.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    TagBackwards,
    Tag,
    ParseBackwards,
    Parse,
    Heads,
    Edges,
    Verdict,
}

/// The number of universal tags, of specific tags and of relations.
#[derive(Clone, Copy)]
struct Classes([usize; 3]);

impl Classes {
    /// Whether the corpus has no tags, so that each token's place in mentions stands in for them.
    fn are_untagged(self) -> bool {
        self.0[0] + self.0[1] == 0
    }

    fn tags(self) -> [usize; 2] {
        if self.are_untagged() { train::PLACES } else { [self.0[0], self.0[1]] }
    }

    fn steps(self) -> Vec<Step> {
        let parsing: &[_] =
            if self.0[RELATION] > 0 { &[Step::ParseBackwards, Step::Parse] } else { &[] };
        [&[Step::TagBackwards, Step::Tag], parsing, &[Step::Heads, Step::Edges, Step::Verdict]]
            .concat()
    }

    fn shape(self, step: Step, places: usize) -> Shape {
        let tags = self.tags().iter().sum();
        let (classes, rows) = match step {
            Step::TagBackwards => (tags, tags),
            Step::Tag => (tags, 0),
            Step::ParseBackwards | Step::Parse => (self.0[RELATION].max(parser::MOVES), 0),
            Step::Heads => (1, heads::ROWS),
            Step::Edges | Step::Verdict => (1, 0),
        };
        Shape { places, classes, rows }
    }

    /// Adds one step's predictions to the sentence. A learner is given `gold`; others get none.
    fn run(self, step: Step, sentence: &mut Sentence, gold: &[Gold], model: &mut impl Model) {
        match step {
            Step::Tag => tagger::tag(sentence, self.tags(), gold, model),
            Step::Parse => parser::parse(sentence, self.0[RELATION], gold, model),
            Step::Heads => heads::find(sentence, gold, model),
            Step::Edges => edges::delimit(sentence, gold, model),
            Step::Verdict => verdict::judge(sentence, gold, model),
            Step::TagBackwards | Step::ParseBackwards => {
                let turn = |gold: &Gold| Gold { governor: gold.governor.map(|g| -g), ..*gold };
                let gold: Vec<_> = gold.iter().rev().map(turn).collect();
                let forwards = if step == Step::TagBackwards { Step::Tag } else { Step::Parse };
                sentence.reverse();
                self.run(forwards, sentence, &gold, model);
                sentence.reverse();
            }
        }
    }

    /// The layers that were learned, and the mentions whose probability is at least `threshold`.
    fn analysis(self, sentence: &Sentence, threshold: f32) -> Analysis {
        let mut analysis = Analysis::default();
        for (at, token) in sentence.tokens.iter().enumerate() {
            let found = [token.coarse, token.tag, token.relation];
            for kind in (0..found.len()).filter(|&kind| self.0[kind] > 0) {
                analysis.classes[kind].push(found[kind].into());
            }
            if self.0[RELATION] > 0 {
                analysis.governors.push(if token.governor == NOWHERE {
                    at
                } else {
                    token.governor
                });
            }
        }
        let candidates = sentence.candidates.iter().map(|candidate| candidate.span);
        analysis.mentions.extend(candidates.filter(|span| span.probability >= threshold));
        spans::sort(&mut analysis.mentions);
        analysis
    }
}

/// A classifier for each step.
pub struct Detector {
    classes: Classes,
    steps: Vec<(Step, Classifier)>,
}

impl Detector {
    /// For each step: its number of places, its table, and its scale followed by its dense rows.
    pub fn weights(&self) -> Weights {
        let mut weights = Weights::default();
        for (_, classifier) in &self.steps {
            weights.keys.push(classifier.shape.places as u64);
            weights.values.extend(&classifier.table);
            weights.scales.push(classifier.scale);
            weights.scales.extend(classifier.dense.as_flattened());
        }
        weights
    }

    /// Fails unless the arrays have the sizes that the classes and keys imply.
    pub fn from_weights(classes: [usize; 3], weights: &Weights) -> Result<Self> {
        let (classes, mut steps) = (Classes(classes), Vec::new());
        let (mut keys, mut values, mut scales) =
            (weights.keys.iter(), &weights.values[..], &weights.scales[..]);
        for step in classes.steps() {
            let places = keys.next().filter(|&&places| places < 1 << 30).ok_or_else(damaged)?;
            let shape = classes.shape(step, *places as usize);
            let table = values.split_off(..shape.length()).ok_or_else(damaged)?.to_vec();
            let floats = scales.split_off(..1 + shape.rows * WIDTH).ok_or_else(damaged)?;
            let (scale, dense) = (floats[0], floats[1..].as_chunks().0.to_vec());
            steps.push((step, Classifier { shape, table, scale, dense }));
        }
        if keys.len() + values.len() + scales.len() > 0 {
            return Err(damaged());
        }
        Ok(Self { classes, steps })
    }

    /// Analyses runs of adjacent sentences, each given with the words of its text. Tokens are
    /// counted from the start of their run.
    pub fn analyse(
        &self,
        runs: &[(&[Word], &[Range<usize>])],
        lexicon: Option<&Lexicon>,
        threshold: f32,
    ) -> Vec<Analysis> {
        let mut sentences = Vec::new();
        for &(words, ranges) in runs {
            sentences.extend(ranges.iter().map(|own| Sentence::new(&words[own.clone()], lexicon)));
        }
        // One step at a time keeps its table in the cache. No mention is wanted above 1.
        let is_needed = |step: Step| threshold <= 1.0 || step != Step::Heads;
        for (step, classifier) in self.steps.iter().take_while(|step| is_needed(step.0)) {
            for sentence in &mut sentences {
                self.classes.run(*step, sentence, &[], &mut &*classifier);
            }
        }
        let mut sentences = sentences.iter();
        let joined = |&(_, ranges): &(_, &[Range<usize>])| {
            let mut analysis = Analysis::default();
            for (range, sentence) in ranges.iter().zip(&mut sentences) {
                let own = self.classes.analysis(sentence, threshold);
                analysis.append(own, range.start - ranges[0].start);
            }
            analysis
        };
        runs.iter().map(joined).collect()
    }
}
