//! The link features that the paper names, on five entities that "Vik" can mean.

use std::sync::LazyLock;

use mtsp_core::features::Group;
use mtsp_core::features::entity::Relation;
use mtsp_core::problem::{Action, Problem, Scope};

use crate::fixtures::{self, KB};

const COREF: usize = 0;
const LINK: usize = 2;
const IDS: [&str; 5] = ["Vik", "Vik_Rail", "Vik_Air", "Nordlicht", "Fjord"];

static PROBLEM: LazyLock<Problem> = LazyLock::new(|| {
    let mut settings = fixtures::settings(2);
    (settings.bits, settings.scoring_bits) = (20, 20);
    settings.groups = settings.groups.without(Group::Names);
    let document = fixtures::document("We took [Vik] . Then [Vik] was late , and [it] stopped .");
    fixtures::compile(&document, &settings, 0.0, true)
});

fn option(mention: usize, id: &str) -> Option<usize> {
    let task = &PROBLEM.tasks[LINK];
    task.options(mention).find(|&option| Some(task.values[option]) == KB.find(id))
}

/// The weight indices and values that a template gives one option of a block.
fn filled(block: usize, option: usize, template: &str) -> Vec<(u32, f32)> {
    let mut found = Vec::new();
    PROBLEM.blocks[block].visit(option, |index, value, name| {
        found.extend((name == template).then_some((index, value)));
    });
    found
}

fn own(template: &str, id: &str) -> Vec<(u32, f32)> {
    let block = PROBLEM.tasks[LINK].evidence.expect("it was compiled with names");
    filled(block, option(0, id).expect("it is a candidate"), template)
}

/// The candidates to which a template gives the same feature as to `id`.
fn alike(template: &str, id: &str) -> Vec<&'static str> {
    assert!(!own(template, id).is_empty(), "{id} lacks {template}");
    IDS.into_iter().filter(|other| own(template, other) == own(template, id)).collect()
}

#[test]
fn surface_features_compare_the_mention_with_the_name() {
    assert_eq!(alike("ExactMatch", "Vik_Rail"), ["Vik_Rail", "Vik_Air", "Nordlicht", "Fjord"]);
    assert_eq!(alike("SubString", "Vik_Rail"), ["Vik_Rail", "Vik_Air"]);
    assert_eq!(alike("SameInitial", "Vik"), ["Vik", "Vik_Rail", "Vik_Air"]);
}

#[test]
fn completeness_features_say_what_an_entity_has() {
    assert_eq!(alike("HasDescription", "Vik_Rail"), ["Vik_Rail", "Vik_Air", "Fjord"]);
    assert_eq!(alike("HasType", "Vik_Rail"), ["Vik_Rail", "Vik_Air", "Nordlicht"]);
    assert_eq!(alike("HasWebsites", "Vik_Rail"), ["Vik_Rail", "Vik_Air"]);
}

#[test]
fn the_generation_score_grows_with_anchors_and_titles() {
    let best_first = ["Vik_Rail", "Vik", "Vik_Air", "Nordlicht", "Fjord"];
    let scores = best_first.map(|id| own("CandidateGenScore", id)[0]);
    assert!(scores.is_sorted_by(|a, b| a.0 == b.0 && a.1 > b.1), "{scores:?}");
}

#[test]
fn the_cosine_is_that_of_the_query_and_the_entity() {
    assert!((own("CosineSimilarity", "Vik_Rail")[0].1 - 0.6).abs() < 1e-6);
    assert!(own("CosineSimilarity", "Vik_Air")[0].1.abs() < 1e-6);
    assert!(own("CosineSimilarity", "Fjord").is_empty());
}

#[test]
fn a_label_is_paired_with_the_type_and_with_the_parent_type() {
    let pair = |template, id, label| {
        filled(PROBLEM.locals[0].block, 2 * option(0, id).unwrap() + label, template)
    };
    for (template, same, other, without) in [
        ("TypePair", "Nordlicht", "Vik_Air", "Fjord"),
        ("ParentTypePair", "Vik_Air", "Fjord", "Nordlicht"),
    ] {
        let rail = pair(template, "Vik_Rail", 0);
        assert_eq!(rail, pair(template, same, 0));
        assert_ne!(rail, pair(template, other, 0));
        assert_ne!(rail, pair(template, "Vik_Rail", 1));
        assert!(pair(template, without, 0).is_empty());
    }
}

#[test]
fn a_left_link_knows_how_its_two_entities_relate() {
    let edge = PROBLEM.edges.iter().find(|edge| edge.task == LINK).unwrap();
    for (id, expected) in [
        ("Vik_Rail", Relation::Same),
        ("Vik_Air", Relation::SharedWebsite),
        ("Nordlicht", Relation::SameType),
        ("Fjord", Relation::Unrelated),
    ] {
        let mut output = PROBLEM.classified();
        output.apply(Action { mention: 1, task: COREF, choice: 1 });
        for (mention, id) in [(0, "Vik_Rail"), (1, id)] {
            let choice = option(mention, id).unwrap() - PROBLEM.tasks[LINK].starts[mention];
            output.apply(Action { mention, task: LINK, choice });
        }
        let (mut relations, width) = (Vec::new(), PROBLEM.blocks[edge.agreement].width());
        PROBLEM.entries(Scope { free: 0b111, visible: 0b111 }, &output, 1, |(block, option)| {
            relations.extend((block as usize == edge.agreement).then(|| option as usize % width));
        });
        assert_eq!(relations, [expected as usize], "{id}");
    }
}

#[test]
fn a_pronoun_inherits_candidates_from_the_names_before_it() {
    assert!(IDS.iter().any(|id| option(2, id).is_some()));
}
