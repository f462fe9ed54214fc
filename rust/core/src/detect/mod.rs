//! Tags, dependency trees and mentions from words alone.
//!
//! There are two detectors: a chain of linear classifiers, and a network for texts that come with
//! an encoder's vectors. Both find a mention's head first, and then its boundaries.

mod corpus;
mod format1;
mod linear;
mod spans;
mod words;

use std::ops::Range;

pub use corpus::Example;
pub use spans::Span;

use crate::batch::Pool;
use crate::lexicon::Lexicon;
use crate::{Error, Result};

/// The place of relations among the kinds of class, after universal and specific tags.
const RELATION: usize = 2;
/// A longer sentence is read in equal pieces, each with a tree of its own, in linear time.
const LONGEST: usize = 256;
/// How many tokens are read at once in prediction.
const BATCH: usize = 512;
/// How many such runs the linear detector takes through one table before it turns to the next.
const RUNS: usize = 24;
/// The most classes of one kind, and the longest vector.
const MOST: usize = 1 << 14;

/// Words, sentences and perhaps an encoder's vectors: all that a detector sees.
pub struct Text {
    words: Vec<String>,
    sentences: Vec<Range<usize>>,
    vectors: Vec<i8>,
    width: usize,
}

impl Text {
    /// Fails unless `starts`, the first token of each sentence, rise from 0 within the words.
    pub fn new(words: Vec<String>, starts: &[usize]) -> Result<Self> {
        let length = words.len();
        if starts.first().map_or(length, |&first| first) != 0
            || !starts.is_sorted()
            || starts.last().is_some_and(|&last| last > length)
        {
            return Err(Error::Input("the sentence starts do not fit the words".into()));
        }
        let mut sentences = Vec::new();
        for (&start, &end) in starts.iter().zip(starts.iter().skip(1).chain([&length])) {
            let pieces = (end - start).div_ceil(LONGEST);
            let edge = |piece| start + (end - start) * piece / pieces;
            sentences.extend((0..pieces).map(|piece| edge(piece)..edge(piece + 1)));
        }
        Ok(Self { words, sentences, vectors: Vec::new(), width: 0 })
    }

    /// Adds `width` values for each word, whose root mean square should be about 32.
    pub fn with_vectors(self, vectors: Vec<i8>, width: usize) -> Result<Self> {
        if Some(vectors.len()) != self.words.len().checked_mul(width) {
            return Err(Error::Input("the vectors do not fit the words".into()));
        }
        Ok(Self { vectors, width, ..self })
    }
}

/// The layers and mentions of one text. A layer that is absent is empty.
#[derive(Debug, Default, PartialEq)]
pub struct Analysis {
    /// Each token's universal tag, specific tag and relation.
    pub classes: [Vec<usize>; 3],
    /// Each token's governor; a root's is itself.
    pub governors: Vec<usize>,
    /// Ordered by start, the longer first.
    pub mentions: Vec<Span>,
}

impl Analysis {
    /// Adds the analysis of the next sentences, which counts tokens from `offset`.
    fn append(&mut self, part: Self, offset: usize) {
        self.classes.iter_mut().zip(part.classes).for_each(|(all, some)| all.extend(some));
        self.governors.extend(part.governors.iter().map(|governor| offset + governor));
        self.mentions.extend(part.mentions.iter().map(|span| {
            let [start, end, head] = [span.start, span.end, span.head].map(|at| offset + at);
            Span { start, end, head, ..*span }
        }));
    }
}

/// A detector as flat arrays, which each kind of detector lays out in its own way.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Weights {
    /// The hash of each feature that has weights.
    pub keys: Vec<u64>,
    /// Weights rounded to eight bits.
    pub values: Vec<i8>,
    /// Their units, and any weights that are not rounded.
    pub scales: Vec<f32>,
}

/// How to train a detector.
#[derive(Clone, Copy, Default)]
pub struct Plan {
    /// The number of universal tags, of specific tags and of relations; 0 where there are none.
    pub classes: [usize; 3],
    /// The length of the texts' vectors. With 0 the detector is linear.
    pub width: usize,
    /// The number of passes over the examples.
    pub epochs: usize,
    /// The number of folds in which the examples are analysed, or 0 for no analyses.
    pub folds: usize,
    /// The lowest probability of a mention in those analyses.
    pub floor: f32,
    /// The seed of the initial weights, the order and the dropout.
    pub seed: u64,
}

enum Kind {
    Linear(linear::Detector),
    Network(Box<format1::Detector>),
}

/// A trained tagger, parser and mention detector.
pub struct Detector {
    kind: Kind,
    /// The length of the vectors that it reads.
    pub width: usize,
}

fn damaged() -> Error {
    Error::Model("the detector's weights do not fit its description".into())
}

/// The units of work: runs of sentences, so that one book keeps every thread busy.
fn runs(sentences: &[Range<usize>]) -> impl Iterator<Item = &[Range<usize>]> {
    sentences.chunk_by(|a, b| a.start / BATCH == b.start / BATCH)
}

impl Detector {
    /// A detector, and each example as analysed by a detector that was trained without it.
    /// The number of threads changes neither.
    pub fn train(
        examples: &[Example],
        lexicon: Option<&Lexicon>,
        plan: Plan,
        pool: &Pool,
    ) -> Result<(Self, Vec<Analysis>)> {
        let Plan { classes, width, .. } = plan;
        if classes.iter().chain([&width]).any(|&count| count > MOST) {
            let cause = format!("a detector takes {MOST} tags, relations or dimensions at most");
            return Err(Error::Input(cause));
        }
        let (kind, analyses) = if width == 0 {
            let (detector, analyses) = linear::train(examples, lexicon, plan, pool)?;
            (Kind::Linear(detector), analyses)
        } else {
            let (detector, analyses) = format1::train(examples, lexicon, plan, pool)?;
            (Kind::Network(Box::new(detector)), analyses)
        };
        Ok((Self { kind, width }, analyses))
    }

    /// All that was learned.
    pub fn weights(&self) -> Weights {
        match &self.kind {
            Kind::Linear(detector) => detector.weights(),
            Kind::Network(detector) => detector.weights(),
        }
    }

    /// Fails unless the arrays fit the `classes` and `width` of the detector's [`Plan`].
    pub fn from_weights(classes: [usize; 3], width: usize, weights: Weights) -> Result<Self> {
        if classes.iter().chain([&width]).any(|&count| count > MOST)
            || !weights.scales.iter().all(|scale| scale.abs() < 1e3)
        {
            return Err(damaged());
        }
        let kind = match width {
            0 => Kind::Linear(linear::Detector::from_weights(classes, &weights)?),
            _ => Kind::Network(format1::Detector::from_weights(classes, width, weights)?.into()),
        };
        Ok(Self { kind, width })
    }

    /// Analyses each text, with the mentions whose probability is at least `threshold`.
    /// `lexicon` and the width of the vectors must be those that the detector was trained with.
    pub fn annotate(
        &self,
        texts: &[Text],
        lexicon: Option<&Lexicon>,
        threshold: f32,
        pool: &Pool,
    ) -> Result<Vec<Analysis>> {
        let words = pool.map(texts.len(), |at| Ok(words::describe(&texts[at].words, lexicon)))?;
        let runs_of = |at: usize| runs(&texts[at].sentences).map(move |run| (at, run));
        let runs: Vec<_> = (0..texts.len()).flat_map(runs_of).collect();
        let parts = match &self.kind {
            Kind::Linear(detector) => {
                let own: Vec<_> = runs.iter().map(|&(at, run)| (&words[at][..], run)).collect();
                let groups: Vec<_> = own.chunks(RUNS).collect();
                let analyse = |at: usize| Ok(detector.analyse(groups[at], lexicon, threshold));
                pool.map(groups.len(), analyse)?.into_iter().flatten().collect()
            }
            Kind::Network(detector) => pool.map(runs.len(), |run| {
                let (at, run) = runs[run];
                Ok(detector.analyse(&texts[at], &words[at], run, lexicon, threshold))
            })?,
        };
        let mut analyses: Vec<_> = texts.iter().map(|_| Analysis::default()).collect();
        for (&(at, run), part) in runs.iter().zip(parts) {
            analyses[at].append(part, run[0].start);
        }
        Ok(analyses)
    }
}
