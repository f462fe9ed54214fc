//! Which keys a mention is looked up under, and which of their entities it may mean.

use rustc_hash::FxHashMap;

use crate::features::Analysis;
use crate::features::link::{Candidate, Lookup, Retrieved, Table, is_plain};
use crate::features::mention::{Form, Kind, Mention};
use crate::features::queries::{Queries, Query, Source};
use crate::features::token::Shape;
use crate::hash;
use crate::kb::{Hit, Variant, bare, normalize};
use crate::sparse::key;

/// The most candidates of a common noun, and of a query that is not the mention's own name.
const FEW: [usize; 2] = [2, 4];

/// Whether a mention is worth a close look: it may be a name, or any word may be in the table.
pub fn is_close(analysis: &Analysis, mention: &Mention, table: bool) -> bool {
    let is_caseless = || {
        let before = analysis.tokens[..=mention.start as usize].iter().rev().take(40);
        let mut sentence = before.take_while(|token| token.sentence == mention.sentence);
        mention.form == Form::Bare && !sentence.any(|token| token.shape.is_capital())
    };
    table || !is_plain(analysis, mention) || is_caseless()
}

/// Whether the query is all of the mention's name.
pub fn is_literal(source: Source) -> bool {
    use Source::{Bare, Core, Joined, Longer, Possessive, Qualified, Whole};
    matches!(source, Whole | Core | Longer | Possessive | Bare | Qualified | Joined)
}

fn is_exact(candidate: &Candidate) -> bool {
    let Hit { anchors, title, short_title, variant, .. } = candidate.hit;
    anchors + candidate.aliased > 0 || title || short_title || variant == Some(Variant::Bare)
}

/// A guess at a part of a name is not stacked on a guess at a part of the mention.
fn admits(analysis: &Analysis, query: &Query, hit: &Hit) -> bool {
    let shape = |at: u32| analysis.tokens[at as usize].shape;
    let whole =
        is_literal(query.source) || matches!(query.source, Source::FullName | Source::OneEdit);
    match hit.variant.filter(|_| hit.anchors == 0 && !hit.title && !hit.short_title) {
        None | Some(Variant::Bare) => true,
        Some(Variant::Initials) => {
            is_literal(query.source) && shape(query.tokens.start) == Shape::Upper
        }
        Some(_) if query.source == Source::Joined => false,
        Some(_) => whole || query.source == Source::Suffix,
    }
}

/// The best `limit` candidates of a mention. Where its `queries` find no name, and it has a word
/// that the lexicon lacks, the keys of which it may be a misspelling are added to them.
pub fn candidates(
    analysis: &Analysis,
    mention: &Mention,
    table: Table,
    queries: &mut Vec<Query>,
    limit: usize,
) -> Vec<Candidate> {
    let (kb, plain) = (table.kb, is_plain(analysis, mention));
    let look_up = |queries: &[Query]| {
        table.ranked(queries, limit, |query| {
            let few = !is_literal(query.source) && limit < usize::MAX;
            let admitted = |hit: &Hit| admits(analysis, query, hit);
            let hits = kb.matches(&query.key).filter(admitted);
            Vec::from_iter(hits.take(if few { FEW[1] } else { limit })).into_iter()
        })
    };
    let found = look_up(queries);
    let core = mention.core.start as usize..mention.core.end as usize;
    let is_strange =
        |at: usize| analysis.tokens[at].entry.is_none() && analysis.tokens[at].is_content();
    let is_named = |own: &Candidate| {
        let source = queries[own.query].source;
        is_exact(own) && (is_literal(source) || source == Source::FullName)
    };
    let named = mention.kind == Kind::Name || mention.kind == Kind::Nominal && !plain;
    if !named || core.len() > 4 || !core.clone().any(is_strange) || found.iter().any(is_named) {
        return found;
    }
    let words: Vec<_> = core.map(|at| analysis.document.words.get(at)).collect();
    let (mut near, asked) = (kb.near(bare(&normalize(&words.join(" ")))), queries.len());
    near.retain(|(key, _)| queries.iter().all(|query| query.key != *key));
    near.sort_by_key(|&(_, edits)| edits);
    queries.extend(near.into_iter().take(FEW[1]).map(|(key, edits)| {
        let source = if edits == 1 { Source::OneEdit } else { Source::TwoEdits };
        Query { key, source, tokens: mention.core.clone() }
    }));
    if queries.len() == asked { found } else { look_up(queries) }
}

pub fn retrieve(analysis: &Analysis, table: Table, limit: usize) -> Retrieved {
    let finder = Queries::new(analysis);
    let mut lookups: Vec<Lookup> = Vec::new();
    let mut places: FxHashMap<u64, usize> = FxHashMap::default();
    let mut look_up = |mention: &Mention| {
        let mut queries = finder.of(mention);
        let close = is_close(analysis, mention, table.kb.is_table());
        let limit = if close { limit } else { limit.min(FEW[0]) };
        let all = queries.iter().fold(key!("", limit, mention.kind), |all, query| {
            let shape = analysis.tokens[query.tokens.start as usize].shape;
            key!("", all, hash::text(&query.key), query.source, shape == Shape::Upper)
        });
        let place = *places.entry(all).or_insert(lookups.len());
        if place == lookups.len() {
            let found = match queries.is_empty() {
                true => Vec::new(),
                false => candidates(analysis, mention, table, &mut queries, limit),
            };
            lookups.push((queries.clone(), found));
        }
        let near = lookups[place].0.iter().skip(queries.len());
        queries.extend(near.map(|query| Query { tokens: mention.core.clone(), ..query.clone() }));
        (queries, place)
    };
    let asked: Vec<_> = analysis.mentions.iter().map(&mut look_up).collect();
    Retrieved { lookups, asked, types: Vec::new() }
}
