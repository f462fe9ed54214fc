//! The candidates of one name, outside any document.

use super::aliases::Aliases;
use super::link::Table;
use super::queries::{Queries, Query, Source};
use super::{Analysis, Groups, linker};
use crate::document::Document;
use crate::kb::{Hit, KnowledgeBase, normalize};

/// Each entity that the mention `name`, whose tokens are `words`, can retrieve, with the first query
/// that finds it. The most literal query comes first, and each one's entities by score.
pub fn lookup(kb: &KnowledgeBase, name: &str, words: &[String]) -> Vec<(Query, Hit)> {
    let mut document = Document { words: words.iter().collect(), ..Document::default() };
    let tokens = 0..document.words.len() as u32;
    document.spans.extend((!tokens.is_empty()).then_some((0, tokens.end)));
    let analysis = Analysis::new(&document, Groups::ALL, None);
    let finder = Queries::new(&analysis);
    // A name that reads as a pronoun, or is very long, has no queries of its own.
    let mut queries = vec![Query { key: normalize(name), source: Source::Whole, tokens }];
    queries.extend(analysis.mentions.iter().flat_map(|mention| finder.of(mention)));
    let table = Table { kb, aliases: &Aliases::default(), own: None };
    let mut found = match analysis.mentions.first() {
        Some(mention) => linker::candidates(&analysis, mention, table, &mut queries, usize::MAX),
        None => table.candidates(&queries, usize::MAX),
    };
    // What only a variant finds comes last.
    let is_loose = |hit: Hit| hit.anchors == 0 && !hit.title && !hit.short_title;
    found.sort_by_key(|candidate| (is_loose(candidate.hit), candidate.query));
    let mut seen = rustc_hash::FxHashSet::default();
    found.retain(|candidate| seen.insert(candidate.hit.entity));
    found.into_iter().map(|candidate| (queries[candidate.query].clone(), candidate.hit)).collect()
}
