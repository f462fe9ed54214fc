//! The strings under which a mention is looked up, and the candidates that they find.

use mtsp_core::features::aliases::Aliases;
use mtsp_core::features::link::Table;
use mtsp_core::features::queries::{Queries, Query, Source};
use mtsp_core::features::{Analysis, Groups};
use mtsp_core::hash;

use crate::fixtures::{KB, document};

/// The queries of a text's last mention.
fn queries(text: &str) -> Vec<Query> {
    let document = document(text);
    let analysis = Analysis::new(&document, Groups::ALL, None);
    Queries::new(&analysis).of(&analysis.mentions[document.spans.len() - 1])
}

fn source(text: &str, key: &str) -> Option<Source> {
    queries(text).iter().find(|query| query.key == key).map(|query| query.source)
}

fn ids(text: &str, aliases: &Aliases, own: Option<u32>, limit: usize) -> Vec<&'static str> {
    let candidates = Table { kb: &KB, aliases, own }.candidates(&queries(text), limit);
    candidates.iter().map(|candidate| KB.id(candidate.hit.entity)).collect()
}

#[test]
fn a_name_is_looked_up_whole_and_by_its_substrings() {
    let text = "We met [the Northern Rail Union 's] leader .";
    assert_eq!(queries(text)[0].key, "northern rail union");
    assert_eq!(source(text, "the northern rail union"), Some(Source::Whole));
    assert_eq!(source(text, "rail union"), Some(Source::Suffix));
    assert_eq!(source(text, "northern rail"), Some(Source::Prefix));
    assert_eq!(source("We took [the Vik Air flight] .", "vik air"), Some(Source::Modifier));
}

#[test]
fn an_acronym_is_expanded_to_a_name_in_the_document() {
    let key = "northern rail union";
    assert_eq!(
        source("[The Northern Rail Union] met . Then [NRU] left", key),
        Some(Source::Acronym)
    );
    assert_eq!(source("[The Northern Rail Union] met . Then [NRA] left", key), None);
}

#[test]
fn a_surname_is_expanded_to_the_full_name() {
    assert_eq!(
        source("[Edda Marsh] flew . Then [Marsh] left", "edda marsh"),
        Some(Source::FullName)
    );
    assert_eq!(source("[Edda Marsh] flew . Then [Tom Marsh] left", "edda marsh"), None);
}

#[test]
fn a_demonym_is_expanded_to_its_place() {
    for (word, place) in [
        ("Italian", "italy"),
        ("Italians", "italy"),
        ("Canadian", "canada"),
        ("Japanese", "japan"),
        ("Swedish", "sweden"),
        ("New Yorker", "new york"),
        ("Iraqi", "iraq"),
    ] {
        assert_eq!(
            source(&format!("We met [{word}] there"), place),
            Some(Source::Demonym),
            "{word}"
        );
    }
}

#[test]
fn a_pronoun_has_no_query() {
    assert!(queries("[Edda Marsh] flew . [She] left").is_empty());
}

#[test]
fn the_best_of_each_query_survive_the_limit() {
    let none = Aliases::default();
    assert_eq!(ids("We took [Vik]", &none, None, 3), ["Vik_Rail", "Vik", "Vik_Air"]);
    assert_eq!(
        ids("[Edda Marsh] flew . Then [Marsh] left", &none, None, 2),
        ["Fjord", "Edda_Marsh"]
    );
}

#[test]
fn a_training_document_never_sees_an_alias_that_only_it_gives() {
    let mut aliases = Aliases::default();
    aliases.insert(hash::text("zed"), KB.find("Italy").unwrap(), vec![7]);
    assert!(ids("We met [Zed]", &aliases, Some(7), 5).is_empty());
    assert_eq!(ids("We met [Zed]", &aliases, Some(8), 5), ["Italy"]);
    assert_eq!(ids("We met [Zed]", &aliases, None, 5), ["Italy"]);
}
