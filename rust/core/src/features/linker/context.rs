//! What a sentence, a document and its other names say for an entity.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::retrieval::is_literal;
use super::sketch::Sketch;
use crate::features::Analysis;
use crate::features::link::Retrieved;
use crate::features::mention::Mention;
use crate::features::token::Token;
use crate::kb::KnowledgeBase;
use crate::lexicon::{self, Vector, WIDTH};
use crate::simd::wide;

/// The tokens on either side of a mention that count as near.
const NEAR: u32 = 14;
/// How many of a document's words, and of its entities, stand for its topic.
const TOPIC: (usize, usize) = (120, 20);

/// The entities that a document has asked about.
pub struct Sketches<'a> {
    kb: &'a KnowledgeBase,
    analysis: &'a Analysis<'a>,
    known: FxHashMap<u32, Box<Sketch<'a>>>,
}

impl<'a> Sketches<'a> {
    pub fn new(kb: &'a KnowledgeBase, analysis: &'a Analysis<'a>) -> Self {
        Self { kb, analysis, known: FxHashMap::default() }
    }

    pub fn get(&mut self, entity: u32) -> &Sketch<'a> {
        let new = || Sketch::new(self.kb, entity, self.analysis.lexicon).into();
        self.known.entry(entity).or_insert_with(new)
    }
}

fn add(analysis: &Analysis, token: &Token, sign: f32, sum: &mut Vector) {
    if let Some((lexicon, entry)) = analysis.lexicon.zip(token.entry) {
        wide!(lexicon.add_vector(entry, sign * entry.rarity(), sum));
    }
}

/// The whole document.
pub struct Topic {
    /// The low bits of its content words' stems.
    stems: FxHashSet<u32>,
    /// The sum of the vectors of its first distinct words, and their stems.
    words: (Vector, FxHashSet<u64>),
    /// The likeliest entity of its first unambiguous names, each with the name's lookup.
    entities: Vec<(usize, u32)>,
    /// The sum of their vectors.
    sum: Vector,
    /// For an entity, the first lookup with a name of several words that finds it first.
    spelled_out: FxHashMap<u32, usize>,
}

/// The surroundings of one mention, without its own words.
pub struct Surroundings {
    /// The directions of the words near it, of the document's, and of its other entities.
    pub vectors: [Vector; 3],
    near: Vec<u32>,
    lookup: usize,
}

/// How well an entity fits.
pub struct Fit {
    /// The cosines of the entity with each of [`Surroundings::vectors`], and of its noun and
    /// qualifier with the first two.
    pub cosines: [f32; 5],
    /// The rarity of the entity's words that are near, and that are anywhere in the document.
    pub overlap: [f32; 2],
    /// 0 without a qualifier, and then whether a word of it is absent, present or near.
    pub qualifier: u8,
    /// How many words of its name the document lacks.
    pub unseen: usize,
    /// How many of the document's other entities it has a link with.
    pub neighbours: u32,
    /// Whether another, long name finds it first.
    pub spelled_out: bool,
}

impl Topic {
    pub fn new(analysis: &Analysis, retrieved: &Retrieved, sketches: &mut Sketches) -> Self {
        let (mut stems, mut words) = (FxHashSet::default(), ([0.0; WIDTH], FxHashSet::default()));
        // A long document is sampled evenly.
        let step = analysis.tokens.len() / (6 * TOPIC.0) + 1;
        for (at, token) in analysis.tokens.iter().enumerate().filter(|own| own.1.is_content()) {
            stems.insert(token.stem as u32);
            if at % step == 0 && words.1.insert(token.stem) {
                add(analysis, token, 1.0, &mut words.0);
            }
        }
        let (mut entities, mut sum) = (Vec::<(usize, u32)>::new(), [0.0; WIDTH]);
        let mut spelled_out = FxHashMap::default();
        for (lookup, (queries, candidates)) in retrieved.lookups.iter().enumerate() {
            let Some(best) = candidates.first() else { continue };
            let query = &queries[best.query];
            let capital = analysis.tokens[query.tokens.end as usize - 1].shape.is_capital();
            if !capital || !is_literal(query.source) || best.share < 0.45 || best.hit.score < 1.0 {
                continue;
            }
            if query.tokens.len() > 1 {
                spelled_out.entry(best.hit.entity).or_insert(lookup);
            }
            if entities.len() < TOPIC.1 && entities.iter().all(|own| own.1 != best.hit.entity) {
                entities.push((lookup, best.hit.entity));
                let vector = &sketches.get(best.hit.entity).vectors[0];
                sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value);
            }
        }
        Self { stems, words, entities, sum, spelled_out }
    }

    pub fn around(
        &self,
        mention: &Mention,
        retrieved: &Retrieved,
        lookup: usize,
        sketches: &mut Sketches,
    ) -> Surroundings {
        let analysis = sketches.analysis;
        let tokens = |range: Range<u32>| analysis.content(range).map(|at| &analysis.tokens[at]);
        let core = mention.core.clone();
        let own: Vec<&Token> = tokens(core.clone()).collect();
        let (mut vectors, mut near) = ([[0.0; WIDTH], self.words.0, self.sum], Vec::new());
        for token in tokens(core.start.saturating_sub(NEAR)..core.end + NEAR) {
            if own.iter().all(|own| own.stem != token.stem) {
                near.push(token.stem as u32);
                let weight = if token.sentence == mention.sentence { 1.0 } else { 0.5 };
                add(analysis, token, weight, &mut vectors[0]);
            }
        }
        for token in own.iter().filter(|token| self.words.1.contains(&token.stem)) {
            add(analysis, token, -1.0, &mut vectors[1]);
        }
        // The name's own first guess is no evidence.
        let first = retrieved.lookups[lookup].1.first().map(|best| best.hit.entity);
        if let Some(&(_, entity)) = self.entities.iter().find(|own| Some(own.1) == first) {
            let vector = &sketches.get(entity).vectors[0];
            vectors[2].iter_mut().zip(vector).for_each(|(sum, value)| *sum -= value);
        }
        // What is left of a sum when all its terms are taken away is rounding.
        for vector in &mut vectors {
            wide!(match lexicon::dot(vector, vector) > 1e-4 {
                true => lexicon::normalize(vector),
                false => vector.fill(0.0),
            });
        }
        Surroundings { vectors, near, lookup }
    }

    pub fn fit(
        &self,
        kb: &KnowledgeBase,
        entity: u32,
        sketch: &Sketch,
        around: &Surroundings,
    ) -> Fit {
        let pairs = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)];
        let cosine = |(own, theirs): (usize, usize)| {
            lexicon::dot(&sketch.vectors[own], &around.vectors[theirs])
        };
        let presence = |stem: u32| match self.stems.contains(&stem) {
            true => 1 + u8::from(around.near.contains(&stem)),
            false => 0,
        };
        let mut overlap = [0.0; 2];
        for &(stem, rarity) in &sketch.bag {
            overlap
                .iter_mut()
                .rev()
                .take(presence(stem as u32).into())
                .for_each(|sum| *sum += rarity);
        }
        let outlinks = kb.outlinks(entity);
        let is_neighbour = |&&(lookup, other): &&(usize, u32)| {
            lookup != around.lookup
                && (outlinks.binary_search(&other).is_ok()
                    || kb.outlinks(other).binary_search(&entity).is_ok())
        };
        Fit {
            cosines: wide!(pairs.map(cosine)),
            overlap,
            qualifier: sketch
                .qualifier
                .stems()
                .iter()
                .map(|&stem| 1 + presence(stem))
                .max()
                .unwrap_or(0),
            unseen: sketch.words.stems().iter().filter(|stem| !self.stems.contains(stem)).count(),
            neighbours: self.entities.iter().filter(is_neighbour).count() as u32,
            spelled_out: self
                .spelled_out
                .get(&entity)
                .is_some_and(|&lookup| lookup != around.lookup),
        }
    }
}
