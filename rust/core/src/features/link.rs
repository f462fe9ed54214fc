//! Link candidates, and their features. A candidate is a query with an entity that it finds.

use rustc_hash::FxHashMap;

use super::aliases::Aliases;
use super::entity::{self, Entities};
use super::mention::{Kind, Mention};
use super::queries::{Queries, Query, Source};
use super::token::{NONE, Shape};
use super::{Analysis, Choices, Group, bucket, tenths};
use crate::hash;
use crate::kb::{Hit, KnowledgeBase};
use crate::lexicon::{self, Vector};
use crate::sparse::{Rows, feature, key};

/// What a document of the training corpus that makes a link is worth, in anchors.
const ALIAS_WEIGHT: f32 = 10.0;
/// How many of a document's likeliest entities stand for its topic.
const TOPICS: usize = 16;

/// An entity that one query finds.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The query's place among its mention's.
    pub query: usize,
    /// The evidence, whose score is the paper's g(q, e) with the training aliases added.
    pub hit: Hit,
    /// How many training documents make this link.
    pub aliased: u32,
    /// Its place among the query's entities.
    pub rank: u32,
    /// Its share of the scores of the query's entities.
    pub share: f32,
}

/// The scored alias table: the knowledge base's, and the training corpus's.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    /// The knowledge base.
    pub kb: &'a KnowledgeBase,
    /// The training aliases.
    pub aliases: &'a Aliases,
    /// The number of the document at hand, if it is a training document.
    pub own: Option<u32>,
}

impl Table<'_> {
    /// The best `limit` candidates of some queries. Each query's best comes before any second best,
    /// and an expansion or substring counts for less than the mention's own words.
    pub fn candidates(&self, queries: &[Query], limit: usize) -> Vec<Candidate> {
        self.ranked(queries, limit, |query| self.kb.lookup(&query.key))
    }

    /// The same, from the `hits` of each query.
    pub(super) fn ranked<Hits: Iterator<Item = Hit>>(
        &self,
        queries: &[Query],
        limit: usize,
        hits: impl Fn(&Query) -> Hits,
    ) -> Vec<Candidate> {
        let mut found: Vec<Candidate> = Vec::new();
        for (query, asked @ Query { key, .. }) in queries.iter().enumerate() {
            let first = found.len();
            let candidate = |hit| Candidate { query, hit, aliased: 0, rank: 0, share: 0.0 };
            found.extend(hits(asked).take(limit).map(candidate));
            for (entity, count) in self.aliases.get(hash::text(key), self.own) {
                let known = found[first..].iter().position(|other| other.hit.entity == entity);
                let at = known.map_or(found.len(), |at| first + at);
                if known.is_none() {
                    found.push(candidate(Hit {
                        entity,
                        anchors: 0,
                        title: false,
                        short_title: false,
                        variant: None,
                        score: 0.0,
                    }));
                }
                found[at].aliased = count;
                found[at].hit.score += ALIAS_WEIGHT * count as f32;
            }
            let own = &mut found[first..];
            own.sort_by(|a, b| b.hit.score.total_cmp(&a.hit.score));
            let total: f32 = own.iter().map(|candidate| candidate.hit.score).sum();
            for (rank, candidate) in (0..).zip(own) {
                (candidate.rank, candidate.share) = (rank, candidate.hit.score / total.max(1.0));
            }
        }
        let order = |c: &Candidate| c.rank * if c.query == 0 { 1 } else { 3 };
        found.sort_by_key(order);
        found.truncate(limit);
        found
    }
}

/// What the rest of the document says about an entity.
struct Topic {
    vector: Vector,
    /// The sum of the knowledge base's vectors for the document's names.
    embedding: Vec<f32>,
    /// The entities that the most names find first.
    entities: Vec<u32>,
    /// For each entity, how many distinct mentions find it first.
    votes: FxHashMap<u32, u32>,
}

pub(super) type Lookup = (Vec<Query>, Vec<Candidate>);

impl Topic {
    fn new(analysis: &Analysis, kb: &KnowledgeBase, lookups: &[Lookup]) -> Self {
        let mut votes: FxHashMap<u32, u32> = FxHashMap::default();
        let mut embedding = vec![0.0; kb.dimensions()];
        for (queries, candidates) in lookups {
            let Some(best) = candidates.first() else { continue };
            let query = &queries[best.query];
            if analysis.tokens[query.tokens.end as usize - 1].shape.is_capital() {
                *votes.entry(best.hit.entity).or_default() += 1;
                let vector = kb.text_vector(&query.key).unwrap_or_default();
                embedding.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value);
            }
        }
        lexicon::normalize(&mut embedding);
        let mut entities: Vec<u32> = votes.keys().copied().collect();
        entities.sort_unstable_by_key(|entity| (std::cmp::Reverse(votes[entity]), *entity));
        entities.truncate(TOPICS);
        let heads = analysis.mentions.iter().filter(|mention| !mention.kind.is_pronoun());
        let step = (analysis.mentions.len() / 128).max(1);
        let vector = analysis.vector(heads.step_by(step).map(|mention| mention.head as usize));
        Self { vector, embedding, entities, votes }
    }

    /// How many of the document's entities have a page that links to `entity`'s, or from it.
    fn neighbours(&self, kb: &KnowledgeBase, entity: u32) -> u32 {
        let links = |from: u32, to: u32| kb.outlinks(from).binary_search(&to).is_ok();
        let others = self.entities.iter().filter(|&&other| other != entity);
        others.filter(|&&other| links(other, entity) || links(entity, other)).count() as u32
    }
}

/// Whether a mention has no capital in its core. Such mentions are many and seldom linked, so their
/// entities are not worth a close look.
pub(super) fn is_plain(analysis: &Analysis, mention: &Mention) -> bool {
    let core = &analysis.tokens[mention.core.start as usize..mention.core.end as usize];
    mention.kind == Kind::Nominal && !core.iter().any(|token| token.shape.is_capital())
}

/// The features that need nothing but the alias table.
fn evidence(
    mention: &Mention,
    query: &Query,
    candidate: &Candidate,
    popularity: u32,
    rows: &mut Rows,
) {
    let Candidate { hit, aliased, rank, share, .. } = *candidate;
    let (kind, source, words) = (mention.kind, query.source, query.tokens.len().min(3));
    feature!(rows, "source, words", source, words, mention.form);
    feature!(rows, "title", source, hit.title, hit.short_title, hit.anchors > 0);
    feature!(rows, "title, words", kind, hit.title, words, rank.min(2));
    feature!(rows, "share", kind, tenths(share));
    feature!(rows, "anchors", bucket(hit.anchors), hit.title);
    rows.add_real("CandidateGenScore", key!("CandidateGenScore"), 0.3 * hit.score.ln_1p());
    rows.add_real("popularity", key!("popularity", kind), 0.2 * popularity as f32);
    feature!(rows, "popularity, words", kind, popularity / 2, words);
    feature!(rows, "popularity, source", source, popularity / 3);
    if aliased > 0 {
        feature!(rows, "training alias", aliased.min(3), source == Source::Whole);
    }
}

fn nil(analysis: &Analysis, at: usize, rows: &mut Rows) {
    let mention = &analysis.mentions[at];
    let (head, kind) = (analysis.head(mention), mention.kind);
    feature!(rows, "NIL, form", mention.form, head.shape, head.initial);
    feature!(rows, "NIL, number", kind, mention.number);
    feature!(rows, "NIL, length", kind, bucket(mention.end - mention.start));
    feature!(rows, "NIL, head", head.word, head.shape.is_capital());
    feature!(rows, "NIL, first", kind, analysis.word(mention.start));
    feature!(rows, "NIL, previous", kind, analysis.word_beside(mention, -1));
    feature!(rows, "NIL, next", kind, analysis.word_beside(mention, 1));
    feature!(rows, "NIL, relation", kind, head.relation);
    feature!(rows, "NIL, speech", kind, analysis.voices[at].speaker != 0);
    if analysis.groups.has(Group::Lexicon) {
        feature!(rows, "NIL, class", kind, head.class(0));
        feature!(rows, "NIL, finer class", kind, head.class(1));
    }
}

/// How a candidate's query and name compare with the mention's words.
fn surface(analysis: &Analysis, mention: &Mention, query: &Query, name: &str, rows: &mut Rows) {
    let (kind, source) = (mention.kind, query.source);
    let tokens = &analysis.tokens[query.tokens.start as usize..query.tokens.end as usize];
    let spelled =
        query.tokens.clone().flat_map(|at| analysis.document.words.get(at as usize).chars());
    let exact = spelled.clone().eq(name.chars().filter(|letter| *letter != ' '));
    let capitals = tokens.iter().filter(|token| token.shape.is_capital() && !token.initial).count();
    let outside = |at: &usize| !query.tokens.contains(&(*at as u32));
    let dropped = analysis.content(mention.start..mention.end).take(16).filter(outside);
    let (dropped, dropped_names) = dropped.fold((0, 0), |(all, names), at| {
        (all + 1, names + u32::from(analysis.tokens[at].shape.is_capital()))
    });
    let initials =
        || name.split(' ').filter_map(|word| word.chars().next()).filter(|c| c.is_uppercase());
    let acronym =
        tokens[0].shape == Shape::Upper && spelled.clone().filter(|c| *c != '.').eq(initials());
    feature!(rows, "ExactMatch", kind, exact, tokens.len().min(3));
    feature!(rows, "SameInitial", spelled.clone().next() == name.chars().next(), acronym);
    feature!(rows, "query's shape", kind, tokens[0].shape, capitals.min(2), tokens.len().min(3));
    feature!(rows, "dropped words", source, bucket(dropped), dropped_names.min(2));
    if source == Source::Suffix {
        let before = &analysis.tokens[query.tokens.start as usize - 1];
        feature!(rows, "dropped word's class", before.class(1), tokens.len() > 1);
    }
}

/// The hash of a type's name, and its probability.
pub type Typed = (u64, f32);

/// What every mention of a document retrieves, before anything has scored it.
pub struct Retrieved {
    pub(super) lookups: Vec<Lookup>,
    /// Each mention's queries, and the place of their lookup.
    pub(super) asked: Vec<(Vec<Query>, usize)>,
    /// Each mention's likeliest type, if a source has given types.
    pub types: Vec<Typed>,
}

impl Retrieved {
    /// At most `limit` pairs of query and entity for each mention.
    pub fn new(analysis: &Analysis, table: Table, limit: usize) -> Self {
        let finder = Queries::new(analysis);
        let mut lookups: Vec<Lookup> = Vec::new();
        let mut places: FxHashMap<u64, usize> = FxHashMap::default();
        let mut look_up = |mention: &Mention| {
            // Mentions with the same words find the same entities, but their queries' tokens differ.
            let queries = finder.of(mention);
            let keys = queries.iter().fold(0, |hash, query| key!("", hash, hash::text(&query.key)));
            let limit = if is_plain(analysis, mention) { limit.min(2) } else { limit };
            let place = *places.entry(key!("", keys, limit)).or_insert(lookups.len());
            if place == lookups.len() {
                lookups.push((queries.clone(), table.candidates(&queries, limit)));
            }
            (queries, place)
        };
        let asked: Vec<_> = analysis.mentions.iter().map(&mut look_up).collect();
        Self { lookups, asked, types: Vec::new() }
    }

    /// A mention's queries, and their candidates.
    pub fn of(&self, mention: usize) -> (&[Query], &[Candidate]) {
        let (queries, place) = &self.asked[mention];
        (queries, &self.lookups[*place].1)
    }
}

/// The options of every mention: NIL, and then its candidates.
pub fn choices(
    analysis: &Analysis,
    retrieved: &Retrieved,
    entities: &mut Entities,
    mut choices: Choices,
) -> Choices {
    let kb = entities.kb;
    let topic = Topic::new(analysis, kb, &retrieved.lookups);
    let mut neighbours: FxHashMap<u32, u32> = FxHashMap::default();

    for (at, mention) in analysis.mentions.iter().enumerate() {
        let ((queries, candidates), kind) = (retrieved.of(at), mention.kind);
        if !candidates.is_empty() {
            nil(analysis, at, &mut choices.rows);
        }
        choices.end_option(NONE);
        let first_query = candidates.iter().map(|candidate| candidate.query).min();
        let plain = is_plain(analysis, mention);
        for candidate @ &Candidate { hit, rank, .. } in candidates {
            let (rows, query) = (&mut choices.rows, &queries[candidate.query]);
            let words = query.tokens.len().min(3);
            feature!(
                rows,
                "source",
                kind,
                query.source,
                Some(candidate.query) == first_query,
                plain
            );
            feature!(
                rows,
                "repeats",
                kind,
                plain,
                bucket(analysis.repeats[at].0 + analysis.repeats[at].1)
            );
            evidence(mention, query, candidate, entity::popularity(kb, hit.entity), rows);
            if plain {
                choices.end_option(hit.entity);
                continue;
            }
            let profile = entities.profile(hit.entity);
            feature!(rows, "disambiguation page", kb.is_disambiguation(hit.entity));
            feature!(rows, "HasDescription", profile.completeness & 1);
            feature!(rows, "HasType", profile.completeness & 2);
            feature!(rows, "HasWebsites", profile.completeness & 4);
            feature!(rows, "SubString", kind, mention.content.relation(&profile.name_words));
            surface(analysis, mention, query, profile.name, rows);
            if analysis.groups.has(Group::Context) {
                let near = *neighbours
                    .entry(hit.entity)
                    .or_insert_with(|| topic.neighbours(kb, hit.entity));
                let votes = topic.votes.get(&hit.entity).copied().unwrap_or(0);
                feature!(rows, "qualifier", profile.qualifier, kind);
                feature!(rows, "name in document", profile.unseen.min(2), hit.title, words);
                feature!(rows, "neighbours", kind, bucket(near));
                feature!(rows, "votes", kind, votes.min(3), rank == 0);

                if profile.completeness & 1 != 0 {
                    feature!(rows, "description's words", kind, profile.overlap.min(5));
                    feature!(
                        rows,
                        "description's cosine",
                        tenths(lexicon::dot(&profile.vector, &topic.vector))
                    );
                    feature!(
                        rows,
                        "head in description",
                        kind,
                        profile.nouns.contains(&mention.stem)
                    );
                }
            }
            if analysis.groups.has(Group::Descriptions) {
                let entry = profile.nouns.first().and_then(|&noun| analysis.lexicon?.get(noun));
                entry
                    .into_iter()
                    .for_each(|entry| feature!(rows, "entity's class", kind, entry.classes[1]));
            }
            if let Some(vector) =
                kb.entity_vector(hit.entity).filter(|_| analysis.groups.has(Group::Embeddings))
            {
                let own = kb.text_vector(&query.key).map_or(0.0, |own| lexicon::dot(own, vector));
                rows.add_real("CosineSimilarity", key!("CosineSimilarity"), own);
                feature!(
                    rows,
                    "CosineSimilarity to document",
                    tenths(lexicon::dot(&topic.embedding, vector))
                );
            }
            choices.end_option(hit.entity);
        }
        choices.end_mention();
    }
    choices
}
