//! The features of NIL and of each candidate. None identifies an entity.
//!
//! A table's counts say nothing, and its entities were chosen because they will be met. So the
//! templates that say how far a match can be trusted have a second weight for each kind of
//! knowledge base.

use super::context::{Fit, Sketches, Topic};
use super::retrieval::{is_close, is_literal};
use super::sketch::Sketch;
use crate::features::link::{Candidate, Retrieved, Typed, is_plain};
use crate::features::mention::{Kind, Mention};
use crate::features::queries::{Query, Source};
use crate::features::token::{NONE, Shape, Token};
use crate::features::{Analysis, Choices, Group, bucket, tenths};
use crate::kb::{Hit, KnowledgeBase};
use crate::lexicon;
use crate::sparse::{Rows, feature, key};

/// A template with a shared weight, and one for the kind of knowledge base.
macro_rules! by_kb {
    ($rows:expr, $table:expr, $name:literal $(, $value:expr)*) => {{
        feature!($rows, $name, 2 $(, $value)*);
        feature!($rows, $name, $table $(, $value)*);
    }};
}

/// A template whose value is a number.
macro_rules! real {
    ($rows:expr, $amount:expr, $name:literal $(, $value:expr)*) => {
        $rows.add_real($name, key!($name $(, $value)*), $amount)
    };
}

/// The strongest reason why a key finds an entity.
fn reason(hit: &Hit) -> u8 {
    match hit.variant {
        _ if hit.title => 0,
        _ if hit.short_title => 1,
        Some(variant) => 3 + 2 * variant as u8 + u8::from(hit.anchors > 0),
        None => 2,
    }
}

/// What kind of word a name of one word is: unknown, a given name, or common to rare.
fn familiarity(token: &Token) -> u8 {
    token
        .entry
        .map_or(0, |entry| if entry.given_name { 1 } else { 2 + (entry.rarity() * 2.9) as u8 })
}

fn popularity(kb: &KnowledgeBase, entity: u32) -> u32 {
    (kb.inlinks(entity) + 1).ilog2().min(11)
}

/// One mention, as its candidates' templates see it.
struct Site<'a> {
    analysis: &'a Analysis<'a>,
    kb: &'a KnowledgeBase,
    mention: &'a Mention,
    queries: &'a [Query],
    /// A name, a phrase with a capital, a clause or pronoun, or a plain noun.
    sort: u8,
    table: bool,
    typed: Typed,
    /// Whether the document has a longer name for it.
    expanded: bool,
    /// The best reason why its own name finds anything, and whether its longer name does.
    found: (u8, bool),
    /// The popularity and number of its two best-known entities.
    best_known: [(u32, u32); 2],
}

impl<'a> Site<'a> {
    fn new(
        analysis: &'a Analysis,
        kb: &'a KnowledgeBase,
        retrieved: &'a Retrieved,
        at: usize,
    ) -> Self {
        let (mention, (queries, candidates)) = (&analysis.mentions[at], retrieved.of(at));
        let is_longer = |query: &Query| matches!(query.source, Source::FullName | Source::Acronym);
        let literal = candidates.iter().filter(|own| is_literal(queries[own.query].source));
        let best = literal.map(|own| reason(&own.hit).min(5)).min();
        let longer =
            candidates.iter().any(|own| is_longer(&queries[own.query]) && reason(&own.hit) < 5);
        let mut best_known = [(0, NONE); 2];
        for entity in candidates.iter().map(|own| own.hit.entity) {
            let own = (popularity(kb, entity), entity);
            if own.0 > best_known[0].0 {
                best_known = [own, best_known[0]];
            } else if own.0 > best_known[1].0 && own != best_known[0] {
                best_known[1] = own;
            }
        }
        Self {
            best_known,
            sort: match mention.kind {
                Kind::Name => 0,
                Kind::Nominal => 1 + 2 * u8::from(is_plain(analysis, mention)),
                _ => 2,
            },
            table: kb.is_table(),
            typed: retrieved.types.get(at).copied().unwrap_or((0, 0.0)),
            expanded: queries.iter().any(is_longer),
            found: (best.unwrap_or(6), longer),
            analysis,
            kb,
            mention,
            queries,
        }
    }

    fn nil(&self, at: usize, rows: &mut Rows) {
        let Self { analysis, mention, sort, table, typed: (label, belief), .. } = *self;
        let (head, words) = (analysis.head(mention), mention.core.len().min(3));
        let first = &analysis.tokens[mention.core.start as usize];
        by_kb!(rows, table, "NIL, form", mention.form, head.shape, head.initial);
        by_kb!(rows, table, "NIL, words", sort, words, familiarity(first), self.expanded);
        by_kb!(rows, table, "NIL, best match", sort, self.found.0, self.found.1, self.expanded);
        feature!(rows, "NIL, word and form", mention.form, words, familiarity(head), head.initial);
        feature!(rows, "NIL, tag", head.tag, head.shape, words);
        feature!(rows, "NIL, number", sort, mention.number);
        feature!(rows, "NIL, length", sort, bucket(mention.end - mention.start));
        feature!(rows, "NIL, head", head.word, head.shape.is_capital(), table);
        feature!(rows, "NIL, class", sort, head.class(1), table);
        feature!(rows, "NIL, first", sort, analysis.word(mention.start), table);
        feature!(rows, "NIL, previous", sort, analysis.word_beside(mention, -1));
        feature!(rows, "NIL, next", sort, analysis.word_beside(mention, 1));
        feature!(
            rows,
            "NIL, repeats",
            sort,
            bucket(analysis.repeats[at].0 + analysis.repeats[at].1)
        );
        real!(rows, belief, "NIL, type", label, sort, table);
        real!(rows, belief, "NIL, type and words", label, sort, words, familiarity(first) == 1);
    }

    /// The features that need nothing but the index.
    fn evidence(&self, candidate: &Candidate, rows: &mut Rows) {
        let Self { analysis, kb, sort, table, typed: (label, belief), .. } = *self;
        let Candidate { query, hit, aliased, rank, share } = *candidate;
        let Query { source, ref tokens, .. } = self.queries[query];
        let (reason, words, literal) = (reason(&hit), tokens.len().min(3), is_literal(source));
        let first = &analysis.tokens[tokens.start as usize];
        let word = if words == 1 { familiarity(first) } else { 9 };
        by_kb!(rows, table, "source", source, sort);
        by_kb!(rows, table, "match", reason, words, literal);
        by_kb!(rows, table, "source, match", source, reason, words > 1);
        by_kb!(rows, table, "match, word", reason, word, first.shape);
        by_kb!(rows, table, "source, word", source, word, self.found.0 < 5);
        feature!(rows, "match, longer name", reason, literal, self.expanded, self.found.1);
        feature!(rows, "share", table, literal, tenths(share), rank.min(2));
        real!(rows, 0.3 * (share + 0.01).ln(), "share", table);
        real!(rows, belief, "match, type", label, reason, words > 1, literal);
        if aliased > 0 {
            feature!(rows, "training alias", aliased.min(3), source == Source::Whole);
        }
        if table {
            return;
        }
        let popularity = popularity(kb, hit.entity);
        let rival = if hit.entity == self.best_known[0].1 { 1 } else { 0 };
        let lead = (popularity as i32 - self.best_known[rival].0 as i32).clamp(-5, 5);
        feature!(rows, "lead in popularity", lead, words > 1, literal);
        feature!(rows, "anchors", bucket(hit.anchors), hit.title, words > 1);
        real!(rows, 0.3 * hit.score.ln_1p(), "CandidateGenScore", sort == 3);
        real!(rows, 0.2 * popularity as f32, "popularity", sort, words > 1);
        real!(rows, 0.2 * popularity as f32, "popularity, source", source);
        feature!(rows, "popularity, word", popularity, word, sort == 3);
        feature!(rows, "popularity, match", popularity / 2, reason, words > 1);
    }

    /// How the entity's name compares with the mention's words.
    fn surface(&self, candidate: &Candidate, sketch: &Sketch, rows: &mut Rows) {
        let Self { analysis, mention, sort, table, .. } = *self;
        let Query { source, ref tokens, .. } = self.queries[candidate.query];
        let (reason, words) = (reason(&candidate.hit), tokens.len().min(3));
        let spelled =
            tokens.clone().flat_map(|at| analysis.document.words.get(at as usize).chars());
        let mut name = sketch.name.chars().filter(|letter| *letter != ' ');
        let opens = spelled.clone().all(|letter| name.next() == Some(letter));
        let exact = u8::from(opens) + u8::from(opens && name.next().is_none());
        let first = &analysis.tokens[tokens.start as usize];
        let upper = !sketch.name.contains(char::is_lowercase);
        let outside = analysis.content(mention.start..mention.end).take(16);
        let dropped =
            outside.filter(|&at| !tokens.contains(&(at as u32))).map(|at| &analysis.tokens[at]);
        let is_foreign =
            |token: &&Token| token.shape.is_capital() && !sketch.words.contains(token.stem);
        let foreign = dropped.clone().filter(is_foreign);
        let given = foreign.clone().any(|token| token.entry.is_none_or(|entry| entry.given_name));
        let foreign = foreign.count();
        by_kb!(rows, table, "ExactMatch", exact, first.shape, upper, words > 1, reason < 2);
        by_kb!(
            rows,
            table,
            "SubString",
            sort,
            mention.content.relation(&sketch.words),
            is_literal(source)
        );
        by_kb!(rows, table, "dropped names", source, foreign.min(2), given, words > 1);
        feature!(rows, "dropped words", source, bucket(dropped.count() as u32));
        by_kb!(rows, table, "look", sketch.look, reason, words > 1);
        feature!(
            rows,
            "article",
            mention.form,
            reason,
            words > 1,
            familiarity(first),
            sketch.name.starts_with("The ")
        );
        feature!(rows, "look, form", sketch.look, mention.form, first.shape == Shape::Upper);
        feature!(rows, "look, word", sketch.look, reason, familiarity(first), words > 1);
        let beside = match source {
            Source::Suffix => analysis.tokens.get(tokens.start as usize - 1),
            Source::Prefix | Source::Modifier => analysis.tokens.get(tokens.end as usize),
            _ => None,
        };
        if let Some(token) = beside {
            feature!(rows, "dropped word", source, token.word);
            feature!(rows, "dropped word's class", source, token.class(1), words > 1);
        }
    }

    /// What the entity is, against what the mention seems to be.
    fn kinds(&self, entity: u32, sketch: &Sketch, rows: &mut Rows) {
        let Self { analysis, kb, mention, table, typed: (label, belief), .. } = *self;
        let (previous, article) =
            (analysis.word_beside(mention, -1), mention.start < mention.core.start);
        let described = !kb.description(entity).is_empty() || sketch.classed;
        feature!(rows, "disambiguation page", kb.is_disambiguation(entity));
        feature!(rows, "HasDescription", table, described, kb.wikidata(entity).is_empty());
        real!(rows, belief, "type, look", label, sketch.look, sketch.classed);
        feature!(rows, "previous, look", previous, sketch.look);
        let Some((noun, entry)) = sketch.noun else { return };
        feature!(rows, "entity's noun", noun, article);
        feature!(
            rows,
            "noun is head",
            noun == analysis.head(mention).stem,
            self.sort,
            sketch.classed
        );
        real!(rows, belief, "type, noun", label, noun);
        if let Some([coarse, middle, _]) = entry.map(|entry| entry.classes) {
            real!(rows, belief, "type, noun's class", label, coarse, sketch.classed);
            real!(rows, belief, "type, noun's finer class", label, middle);
            feature!(rows, "previous, noun's class", previous, coarse);
            feature!(rows, "noun's class", middle, article, mention.number);
            let next = analysis.beside(mention, 1).map_or(0, |token| token.class(0));
            feature!(rows, "next, noun's class", next, coarse);
        }
    }

    fn context(&self, candidate: &Candidate, sketch: &Sketch, fit: &Fit, rows: &mut Rows) {
        let query = &self.queries[candidate.query];
        let (reason, long, table) = (reason(&candidate.hit), query.tokens.len() > 1, self.table);
        // A cosine says the more, the more words stand behind it.
        let known = sketch.bag.len().div_ceil(4).min(2);
        for (which, &cosine) in fit.cosines.iter().enumerate() {
            real!(rows, 4.0 * cosine, "cosine", which);
            real!(rows, 4.0 * cosine, "cosine, words", which, known, long);
        }
        feature!(rows, "near cosine", tenths(1.5 * fit.cosines[0]), known, table);
        feature!(rows, "document's cosine", tenths(1.5 * fit.cosines[1]), known, table);
        feature!(rows, "words near", (2.0 * fit.overlap[0]).min(4.0), known);
        feature!(rows, "words in document", (1.5 * fit.overlap[1]).min(6.0), known);
        feature!(rows, "qualifier", fit.qualifier, sketch.look, table);
        by_kb!(rows, table, "name in document", fit.unseen.min(2), reason, self.expanded);
        feature!(rows, "name in document, source", fit.unseen.min(2), query.source, sketch.look);
        feature!(rows, "neighbours", bucket(fit.neighbours), long, table);
        by_kb!(rows, table, "spelled out", fit.spelled_out, long, is_literal(query.source));
    }

    fn embeddings(&self, candidate: &Candidate, rows: &mut Rows) {
        let own = self.kb.text_vector(&self.queries[candidate.query].key);
        if let Some((own, theirs)) = own.zip(self.kb.entity_vector(candidate.hit.entity)) {
            real!(rows, lexicon::dot(own, theirs), "CosineSimilarity");
        }
    }
}

pub fn choices(
    analysis: &Analysis,
    retrieved: &Retrieved,
    kb: &KnowledgeBase,
    mut choices: Choices,
) -> Choices {
    let (mut sketches, groups) = (Sketches::new(kb, analysis), analysis.groups);
    let topic = groups.has(Group::Context).then(|| Topic::new(analysis, retrieved, &mut sketches));
    for (at, mention) in analysis.mentions.iter().enumerate() {
        let (_, candidates) = retrieved.of(at);
        if candidates.is_empty() {
            choices.end_option(NONE);
            choices.end_mention();
            continue;
        }
        let site = Site::new(analysis, kb, retrieved, at);
        site.nil(at, &mut choices.rows);
        choices.end_option(NONE);
        let close = is_close(analysis, mention, site.table);
        let around = topic.as_ref().filter(|_| close).map(|topic| {
            (topic, topic.around(mention, retrieved, retrieved.asked[at].1, &mut sketches))
        });
        for candidate in candidates {
            let (rows, entity) = (&mut choices.rows, candidate.hit.entity);
            feature!(rows, "close look", close, site.sort);
            site.evidence(candidate, rows);
            if close {
                let sketch = sketches.get(entity);
                site.surface(candidate, sketch, rows);
                if groups.has(Group::Descriptions) {
                    site.kinds(entity, sketch, rows);
                }
                if let Some((topic, around)) = &around {
                    site.context(candidate, sketch, &topic.fit(kb, entity, sketch, around), rows);
                }
                if groups.has(Group::Embeddings) {
                    site.embeddings(candidate, rows);
                }
            }
            choices.end_option(entity);
        }
        choices.end_mention();
    }
    choices
}
