//! The network, and its forward pass over a batch of sentences.

use std::ops::Range;

use super::edges::{Syntax, trait_count};
use super::layers::{Dropout, Linear, Lstm, LstmTrace, Pairs, Pointer, Schedule};
use super::matrix::{LANES, Matrix, add, best, larger, sigmoid, softmax};
use super::tree;
use super::vocabulary::Token;
use crate::detect::RELATION;
use crate::detect::spans::{self, DISTANCES, LEVELS, Proposal, Span};
use crate::hash::Random;
use crate::lexicon::{self, Lexicon};
use crate::simd::wide;

pub const EMBEDDING: usize = 64;
pub const UNITS: usize = 64;
const HIDDEN: usize = 64;
/// The factors that bring each value of both kinds of vector to a size of about a third.
const LEXICON_WEIGHT: f32 = 4.0;
const ENCODER_WEIGHT: f32 = 1.0 / 96.0;

/// The length of a word's vector from the lexicon followed by one of `width` from the encoder.
fn inputs(width: usize) -> usize {
    lexicon::WIDTH + width.next_multiple_of(LANES)
}

/// Every weight but the embeddings.
#[derive(Clone)]
pub struct Network {
    /// The number of universal tags, of specific tags and of relations; 0 where not learned.
    pub classes: [usize; 3],
    /// The length of the encoder's vectors.
    pub width: usize,
    pub vectors: Linear,
    /// Layers of a left-to-right and a right-to-left reader.
    pub readers: Vec<[Lstm; 2]>,
    pub arcs: Pointer,
    /// From a token's state, and from its governor's, to the hidden layer under `labels`.
    pub own: Linear,
    pub governor: Linear,
    /// The scores of each kind of class, then of heading a mention at each level.
    pub labels: Linear,
    /// The choosers of a mention's first and last token.
    pub edges: [Pointer; 2],
}

/// Sentences side by side.
#[derive(Default)]
pub struct Batch<'a> {
    pub tokens: Vec<Token<'a>>,
    pub sentences: Vec<Range<usize>>,
}

impl<'a> Batch<'a> {
    pub fn push(&mut self, sentence: impl Iterator<Item = Token<'a>>) {
        let start = self.tokens.len();
        self.tokens.extend(sentence);
        self.sentences.push(start..self.tokens.len());
    }
}

/// Each token's state in its sentence, and what the backward pass needs.
pub struct Reading {
    pub vectors: Matrix,
    pub schedules: [Schedule; 2],
    pub traces: Vec<[LstmTrace; 2]>,
    pub states: Matrix,
}

/// The class scores of each token, and what the backward pass needs.
pub struct Labelling {
    pub governor_states: Matrix,
    pub hidden: Matrix,
    pub scores: Matrix,
}

impl Network {
    pub fn new(classes: [usize; 3], width: usize, random: &mut Random) -> Self {
        let state = 2 * UNITS;
        let outputs = (classes.iter().sum::<usize>() + LEVELS).next_multiple_of(LANES);
        let edge_traits = trait_count(classes[RELATION].max(1));
        Self {
            classes,
            width,
            vectors: Linear::new(inputs(width), EMBEDDING, random),
            readers: (0..2)
                .map(|layer| {
                    [(); 2].map(|()| {
                        Lstm::new(if layer == 0 { EMBEDDING } else { state }, UNITS, random)
                    })
                })
                .collect(),
            arcs: Pointer::new(state, 2 * DISTANCES, random),
            own: Linear::new(state, HIDDEN, random),
            governor: Linear::new(state, HIDDEN, random),
            labels: Linear::new(HIDDEN, outputs, random),
            edges: [(); 2].map(|()| Pointer::new(state, edge_traits, random)),
        }
    }

    /// Every matrix, in the order of a saved model.
    pub fn parameters(&mut self) -> Vec<&mut Matrix> {
        let linear = [&mut self.vectors, &mut self.own, &mut self.governor, &mut self.labels];
        let mut all: Vec<_> = linear.into_iter().flat_map(Linear::parameters).collect();
        all.extend(self.readers.iter_mut().flatten().flat_map(Lstm::parameters));
        all.extend(self.edges.iter_mut().chain([&mut self.arcs]).flat_map(Pointer::parameters));
        all
    }

    /// The columns of the label scores that belong to one kind of class.
    pub fn columns(&self, kind: usize) -> Range<usize> {
        let start = self.classes[..kind].iter().sum();
        start..start + self.classes[kind]
    }

    /// The column of the label scores for heading a mention at `level`.
    pub fn head_column(&self, level: usize) -> usize {
        self.classes.iter().sum::<usize>() + level
    }

    pub fn read(
        &self,
        embeddings: &Matrix,
        lexicon: Option<&Lexicon>,
        batch: &Batch,
        dropout: Dropout,
    ) -> Reading {
        let mut vectors = Matrix::zeros(batch.tokens.len(), inputs(self.width));
        wide!(for (at, token) in batch.tokens.iter().enumerate() {
            let Some((fixed, contextual)) = vectors.row_mut(at).split_first_chunk_mut() else {
                continue;
            };
            if let (Some(lexicon), Some(entry)) = (lexicon, token.entry) {
                lexicon.add_vector(entry, LEXICON_WEIGHT, fixed);
            }
            for (input, &value) in contextual.iter_mut().zip(token.vector) {
                *input = ENCODER_WEIGHT * f32::from(value);
            }
        });
        dropout.apply(self.readers.len() + 1, &mut vectors);
        let mut states = self.vectors.forward(&vectors);
        wide!(for (at, token) in batch.tokens.iter().enumerate() {
            for row in token.rows {
                add(states.row_mut(at), embeddings.row(row as usize));
            }
        });
        let schedules = Schedule::both(&batch.sentences);
        let mut traces = Vec::new();
        for (layer, readers) in self.readers.iter().enumerate() {
            // Each layer after the first adds to the one below.
            let mut output =
                if layer == 0 { Matrix::zeros(states.rows(), 2 * UNITS) } else { states.clone() };
            dropout.apply(layer, &mut states);
            traces.push([0, 1].map(|way| {
                readers[way].forward(&states, &schedules[way], &mut output, way * UNITS)
            }));
            states = output;
        }
        dropout.apply(self.readers.len(), &mut states);
        Reading { vectors, schedules, traces, states }
    }

    /// Each token's governor in the batch; a root's is itself. `visit` is shown the traits and
    /// scores of each token's candidates, with the token and the first candidate.
    pub fn parse(
        &self,
        pairs: &Pairs,
        batch: &Batch,
        mut visit: impl FnMut((usize, usize), &[[usize; 1]], &[f32]),
    ) -> Vec<usize> {
        let longest = batch.sentences.iter().map(Range::len).max().unwrap_or(0);
        let before = (0..longest).rev().map(|step| [spans::distance(step)]);
        let after = (1..longest).map(|step| [DISTANCES + spans::distance(step)]);
        let distances: Vec<_> = before.chain(after).collect();
        let (mut governors, mut scores) = (Vec::new(), Vec::new());
        for sentence in &batch.sentences {
            let (first, length) = (sentence.start, sentence.len());
            scores.resize(length * length, 0.0);
            for (token, scores) in scores.chunks_mut(length).enumerate() {
                let traits = &distances[longest - 1 - token..][..length];
                self.arcs.score(pairs, (first + token, first), traits, scores);
                visit((first + token, first), traits, scores);
            }
            governors.extend(tree::decode(&scores, length).iter().map(|governor| first + governor));
        }
        governors
    }

    pub fn label(&self, states: &Matrix, governors: &[usize]) -> Labelling {
        let governor_states = states.gather(governors);
        let mut hidden = self.own.forward(states);
        let from_governor = self.governor.forward(&governor_states);
        wide!(for (own, other) in hidden.values_mut().iter_mut().zip(from_governor.values()) {
            *own = larger(*own + other, 0.0);
        });
        Labelling { governor_states, scores: self.labels.forward(&hidden), hidden }
    }

    /// Each token's best class of one kind.
    pub fn best_classes(&self, scores: &Matrix, kind: usize) -> Vec<usize> {
        let columns = self.columns(kind);
        (0..scores.rows()).map(|token| best(&scores.row(token)[columns.clone()])).collect()
    }

    pub fn syntax<'a>(&self, governors: &'a [usize], relations: &'a [usize]) -> Syntax<'a> {
        Syntax { governors, relations, relation_count: self.classes[RELATION].max(1) }
    }

    /// The batch's mentions whose probability is at least `threshold`, in order.
    pub fn mentions(
        &self,
        batch: &Batch,
        states: &Matrix,
        scores: &Matrix,
        syntax: &Syntax,
        threshold: f32,
    ) -> Vec<Span> {
        let mut heads = Vec::new();
        for token in 0..states.rows() {
            let mut probability = 1.0;
            for level in 0..LEVELS {
                probability *= sigmoid(scores.row(token)[self.head_column(level)]);
                if probability >= threshold {
                    heads.push((token, level, probability));
                }
            }
        }
        let choosers = Matrix::stack(states.columns(), heads.iter().map(|head| states.row(head.0)));
        let pairs = self.edges.each_ref().map(|edge| edge.forward(&choosers, states));
        let mut heads = heads.into_iter().enumerate().peekable();
        let (mut found, mut proposals, mut traits) = (Vec::new(), Vec::new(), Vec::new());
        for sentence in &batch.sentences {
            proposals.clear();
            while let Some((chooser, (head, level, probability))) =
                heads.next_if(|(_, head)| head.0 < sentence.end)
            {
                let sides = [0, 1].map(|side| {
                    let first = syntax.candidates(sentence, (head, level), side, &mut traits);
                    let mut scores = vec![0.0; traits.len()];
                    self.edges[side].score(&pairs[side], (chooser, first), &traits, &mut scores);
                    softmax(&mut scores);
                    (first, scores)
                });
                let proposal = Proposal { head, probability, sides };
                proposals.extend(proposal.without_emoji(|at| batch.tokens[at].is_emoji));
            }
            found.extend(spans::choose(&mut proposals).into_iter().map(|chosen| chosen.0));
        }
        spans::sort(&mut found);
        found
    }
}
