//! The heads, which read a trunk's vectors: tags, trees, mentions, types, antecedents, speakers.

use std::ops::Range;

use super::arrays::{Arrays, require};
use super::kernels::Kernel;
use super::linear::Linear;
use super::matrix::{Matrix, Quantised, Row, add, best, rectify};
use super::pairs::{self, Antecedents};
use super::pointer::{self, DISTANCES};
use super::ranker::{Ranker, Ranking};
use super::text::Word;
use super::{REPEATS, Span, Text, tree};
use crate::Result;
use crate::simd::wide;

/// How many of its likeliest starts and ends a mention tries, so as to cross no other.
const EDGES: usize = 4;

/// A word's tags and its place in the tree. Labels are numbered as in training.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tagged {
    /// The universal tag.
    pub upos: u32,
    /// The specific tag.
    pub xpos: u32,
    /// Its governor in the document, or `None` for a root.
    pub governor: Option<u32>,
    /// Its relation to that.
    pub relation: u32,
}

/// A mention that the network found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Found {
    /// Its place.
    pub span: Span,
    /// The probability that its head heads a mention, or two if this is the second.
    pub probability: f32,
}

/// What the heads make of a document's words.
#[derive(Default)]
pub struct Words {
    /// One for each word.
    pub tagged: Vec<Tagged>,
    /// For each word, the probabilities that it heads no mention, one and two.
    pub presence: Vec<[f32; 3]>,
    /// By start, the longer first.
    pub found: Vec<Found>,
    vectors: Quantised,
}

impl Words {
    /// Adds those of the next run of words.
    pub(super) fn append(&mut self, next: Self) {
        if self.tagged.is_empty() {
            return *self = next;
        }
        self.tagged.extend(next.tagged);
        self.presence.extend(next.presence);
        self.found.extend(next.found);
        self.vectors.append(next.vectors);
    }

    /// Frees the vectors, which are most of a long document's memory.
    pub fn forget_vectors(&mut self) {
        self.vectors = Quantised::default();
    }
}

/// See the module.
pub struct Heads {
    hidden: Linear,
    /// What the way in which a word recurs adds to that layer.
    repeats: Matrix,
    upos: Linear,
    xpos: Linear,
    /// The queries and keys of a pointer.
    arcs: [Linear; 2],
    /// What a dependent and a governor add to the layer from which their relation is read.
    roles: [Linear; 2],
    relation: Linear,
    presence: Linear,
    /// For the inner and the outer mention of a head, the queries of its start and its end.
    edges: [[Linear; 2]; 2],
    edge_keys: [Linear; 2],
    /// What the head, the first word and the last add to a mention's vector.
    mention: [Linear; 3],
    types: Linear,
    antecedents: Ranker,
    speakers: Ranker,
}

/// A vector for each of some spans.
pub struct Vectors(Quantised);

impl Heads {
    /// Takes the heads' arrays.
    pub fn load(arrays: &mut Arrays, kernel: Kernel) -> Result<Self> {
        let hidden = Linear::load(arrays, "heads.hidden", None, kernel)?;
        let mut load = |name: &str, inputs| {
            Linear::load(arrays, &format!("heads.{name}"), Some(inputs), kernel)
        };
        let (width, inner) = (hidden.inputs, hidden.outputs);
        let mut both = |name: &str| -> Result<[Linear; 2]> {
            Ok([load(&format!("{name}.0"), inner)?, load(&format!("{name}.1"), inner)?])
        };
        let (arcs, roles, edge_keys) = (both("arcs")?, both("roles")?, both("edge_keys")?);
        let edges = [both("edges.0")?, both("edges.1")?];
        let mention =
            [load("mention.0", width)?, load("mention.1", width)?, load("mention.2", width)?];
        let (size, rank) = (mention[0].outputs, edge_keys[0].outputs);
        let heads = Self {
            upos: load("upos", inner)?,
            xpos: load("xpos", inner)?,
            relation: load("relation", roles[0].outputs)?,
            presence: load("presence", inner)?,
            types: load("types", size)?,
            antecedents: Ranker::load(arrays, "heads.antecedents", size, kernel)?,
            speakers: Ranker::load(arrays, "heads.speakers", size, kernel)?,
            repeats: arrays.table("heads.repeats.weight")?.floats(),
            hidden,
            arcs,
            roles,
            edges,
            edge_keys,
            mention,
        };
        let fits = heads.arcs[0].outputs == heads.arcs[1].outputs + DISTANCES
            && heads.roles[0].outputs == heads.roles[1].outputs
            && [heads.repeats.rows(), heads.repeats.width()] == [REPEATS, inner]
            && heads.presence.outputs == 3
            && heads.edge_keys[1].outputs == rank
            && heads.edges.as_flattened().iter().all(|own| own.outputs == rank + DISTANCES)
            && heads.mention.iter().all(|own| own.outputs == size);
        require(fits, "heads").map(|()| heads)
    }

    /// The length of the vectors that they read.
    pub fn width(&self) -> usize {
        self.hidden.inputs
    }

    /// The numbers of types, universal tags, specific tags and relations.
    pub fn labels(&self) -> [usize; 4] {
        [&self.types, &self.upos, &self.xpos, &self.relation].map(|own| own.outputs)
    }

    /// Reads whole `segments` of a text, whose words have `vectors`. It finds the mentions that are
    /// at least as probable as `threshold`.
    pub fn words(
        &self,
        text: &Text,
        vectors: &[f32],
        segments: &[Range<usize>],
        threshold: f32,
    ) -> Words {
        let mut words = Words { vectors: Quantised::of(vectors, self.width()), ..Words::default() };
        let first = segments.first().map_or(0, |segment| segment.start);
        for segment in segments {
            let own = segment.clone().map(|at| words.vectors.row(at - first));
            let mut hidden = self.hidden.apply(&own.collect::<Vec<_>>());
            wide!(for (at, &own) in text.repeats[segment.clone()].iter().enumerate() {
                add(hidden.row_mut(at), self.repeats.row(own.into()));
            });
            let hidden = hidden.rectified().quantised();
            let hidden = hidden.rows();
            words.tagged.extend(self.syntax(&hidden, segment.start as u32));
            let scores = self.presence.apply(&hidden);
            let presence = (0..hidden.len()).map(|at| {
                let own = &scores.row(at)[..3];
                let shares = [0, 1, 2].map(|count| (own[count] - own[best(own)]).exp());
                shares.map(|share| share / shares.iter().sum::<f32>())
            });
            words.presence.extend(presence);
            let presence = &words.presence[segment.start - first..];
            let own = (&text.words[segment.clone()], segment.start as u32);
            words.found.extend(self.mentions(&hidden, presence, own, threshold));
        }
        words
    }

    fn syntax(&self, hidden: &[Row], first: u32) -> Vec<Tagged> {
        let count = hidden.len();
        let [queries, keys] = self.arcs.each_ref().map(|own| own.apply(hidden));
        let mut scores = Vec::with_capacity(count * count);
        wide!(for at in 0..count {
            let query = (queries.row(at), self.arcs[1].outputs);
            pointer::scores(query, &keys, at, 0..count, &mut scores);
        });
        let governors = tree::governors(&mut scores, count);
        let [mut pairs, governing] = self.roles.each_ref().map(|own| own.apply(hidden));
        (0..count).for_each(|at| add(pairs.row_mut(at), governing.row(governors[at])));
        let labels = |layer: &Linear, rows: &[Row]| -> Vec<u32> {
            let scores = layer.apply(rows);
            (0..count).map(|at| best(&scores.row(at)[..layer.outputs]) as u32).collect()
        };
        let relations = labels(&self.relation, &pairs.rectified().quantised().rows());
        let (upos, xpos) = (labels(&self.upos, hidden), labels(&self.xpos, hidden));
        let tagged = |at: usize| Tagged {
            upos: upos[at],
            xpos: xpos[at],
            governor: (governors[at] != at).then_some(first + governors[at] as u32),
            relation: relations[at],
        };
        (0..count).map(tagged).collect()
    }

    /// The likeliest mention chooses its edges first, so a higher threshold only removes mentions.
    fn mentions(
        &self,
        hidden: &[Row],
        presence: &[[f32; 3]],
        (words, first): (&[Word], u32),
        threshold: f32,
    ) -> Vec<Found> {
        let keys = self.edge_keys.each_ref().map(|own| own.apply(hidden));
        let (rank, mut scores, mut proposals) = (self.edge_keys[0].outputs, Vec::new(), Vec::new());
        for (outer, layers) in self.edges.iter().enumerate() {
            let probability = |at: usize| presence[at][outer + 1..].iter().sum::<f32>().min(1.0);
            let is_head = |&at: &usize| probability(at) >= threshold && !words[at].is_emoji;
            let heads: Vec<_> = (0..hidden.len()).filter(is_head).collect();
            let rows: Vec<Row> = heads.iter().map(|&at| hidden[at]).collect();
            let queries = layers.each_ref().map(|own| own.apply(&rows));
            wide!(for (number, &head) in heads.iter().enumerate() {
                let mut edges = [[(0, f32::NEG_INFINITY); EDGES]; 2];
                for (side, among) in [0..head + 1, head..hidden.len()].into_iter().enumerate() {
                    scores.clear();
                    let query = (queries[side].row(number), rank);
                    pointer::scores(query, &keys[side], head, among.clone(), &mut scores);
                    for (score, word) in scores.iter_mut().zip(&words[among.clone()]) {
                        *score = if word.is_emoji { f32::NEG_INFINITY } else { *score };
                    }
                    for edge in &mut edges[side] {
                        let at = best(&scores);
                        let score = std::mem::replace(&mut scores[at], f32::NEG_INFINITY);
                        *edge = (first + (among.start + at + side) as u32, score);
                    }
                }
                proposals.push((probability(head), first + head as u32, edges));
            });
        }
        proposals.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut found: Vec<Found> = Vec::new();
        for (probability, head, [starts, ends]) in proposals {
            let mut chosen = (None, f32::NEG_INFINITY);
            for (start, start_score) in starts {
                for (end, end_score) in ends {
                    let clashes = |&Found { span: other, .. }: &Found| {
                        (start, end) == (other.start, other.end)
                            || start < other.start && other.start < end && end < other.end
                            || other.start < start && start < other.end && other.end < end
                    };
                    if start_score + end_score > chosen.1 && !found.iter().any(clashes) {
                        chosen = (Some(Span { start, end, head }), start_score + end_score);
                    }
                }
            }
            found.extend(chosen.0.map(|span| Found { span, probability }));
        }
        found.sort_by_key(|own| (own.span.start, std::cmp::Reverse(own.span.end)));
        found
    }

    /// The vectors of spans that lie within the words, with their heads.
    pub fn vectors(&self, words: &Words, spans: &[Span]) -> Vectors {
        let (size, mut bias) = (self.mention[0].outputs, vec![0.0; self.mention[0].bias().len()]);
        self.mention.iter().for_each(|own| add(&mut bias, own.bias()));
        let mut vectors = Quantised::zeros(spans.len(), size);
        for (block, spans) in spans.chunks(64).enumerate() {
            let mut sums = bias.repeat(spans.len());
            for (part, layer) in self.mention.iter().enumerate() {
                let word = |span: &Span| [span.head, span.start, span.end - 1][part] as usize;
                let rows: Vec<Row> = spans.iter().map(|own| words.vectors.row(word(own))).collect();
                layer.add(&rows, &mut sums);
            }
            wide!(for (at, sums) in sums.chunks_mut(bias.len()).enumerate() {
                sums.iter_mut().for_each(|sum| *sum = rectify(*sum));
                vectors.set(block * 64 + at, &sums[..size]);
            });
        }
        Vectors(vectors)
    }

    /// The score of each type, mention by mention.
    pub fn types(&self, mentions: &Vectors) -> Matrix {
        let (scores, count) = (self.types.apply(&mentions.0.rows()), self.types.outputs);
        Matrix::new(
            (0..scores.rows()).flat_map(|at| &scores.row(at)[..count]).copied().collect(),
            count,
        )
    }

    /// The `best` antecedents of each mention, of those in a `window` and in the index.
    pub fn antecedents(
        &self,
        text: &Text,
        (spans, mentions): (&[Span], &Vectors),
        window: usize,
        best: usize,
    ) -> Ranking {
        let (rows, mut pairs) = (mentions.0.rows(), Antecedents::new(text, spans, window));
        self.antecedents.rank(
            &rows,
            &rows,
            best,
            #[inline(always)]
            |own| pairs.next(own),
        )
    }

    /// The `best` speakers of each of the text's quotations.
    pub fn speakers(
        &self,
        (text, words): (&Text, &Words),
        (spans, mentions): (&[Span], &Vectors),
        best: usize,
    ) -> Ranking {
        if text.quotations.is_empty() {
            return Ranking::default();
        }
        let span = |own: &super::quotations::Quotation| Span {
            start: own.start,
            end: own.end,
            head: own.start,
        };
        let quoted = self.vectors(words, &text.quotations.iter().map(span).collect::<Vec<_>>());
        let mut pairs = pairs::speakers(text, spans).into_iter();
        let next = |own: &mut Vec<_>| *own = pairs.next().unwrap_or_default();
        self.speakers.rank(&quoted.0.rows(), &mentions.0.rows(), best, next)
    }
}
