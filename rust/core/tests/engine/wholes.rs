//! Whole entities under the weights that training starts from.

use std::sync::Arc;

use mtsp_core::example::{Example, Stage};
use mtsp_core::features::{Group, Groups};
use mtsp_core::problem::Scope;

use crate::cases::beam;
use crate::fixtures;

/// The clusters of a text in which each mention after the first prefers the one before it to a new
/// cluster, by the log-odds in `margins`.
fn clusters(text: &str, margins: &[f32], tree_moves: bool) -> Vec<u32> {
    let mut settings = fixtures::settings(1);
    settings.tasks.truncate(1);
    settings.groups = Groups::ALL.without(Group::Clusters).without(Group::Constraints);
    let mut problem = fixtures::compile(&fixtures::document(text), &settings, 0.0, false);
    let task = &problem.tasks[0];
    let scores = (0..problem.mentions()).flat_map(|at| {
        task.values[task.options(at)].iter().map(move |&value| match at - value as usize {
            0 => at.checked_sub(1).map_or(0.0, |link| -margins[link]),
            1 => 0.0,
            _ => -12.0,
        })
    });
    problem.rescore(0, scores.collect());
    let weights = Arc::new(fixtures::compiler(&settings).prior());
    let stage = Stage { weights, scope: Scope { free: 1, visible: 1 } };
    let found = Example::new(problem, Arc::default()).predict(&[stage], 1, beam(5, tree_moves));
    found.problem.clusters(&found.output)
}

#[test]
fn an_entity_that_contradicts_itself_breaks_at_its_weakest_link() {
    for text in [
        "[Anna Berg] came . [She] sat . [Maria Berg] rose . [She] left .",
        "[He] came . [The pilot] sat . [The captain] rose . [She] left .",
        "[Mrs. Berg] came . [She] sat . [Miss Berg] rose . [She] left .",
        "[The upper deck] shook . [It] held . [The lower deck] shook . [It] fell .",
        "[Gate 4] opened . [It] shut . [Gate 7] opened . [It] shut .",
    ] {
        for tree_moves in [true, false] {
            assert_eq!(clusters(text, &[0.6, 0.3, 0.6], tree_moves), [0, 0, 1, 1], "{text}");
            assert_eq!(clusters(text, &[0.3, 0.6, 0.6], tree_moves), [0, 1, 1, 1], "{text}");
        }
    }
}

#[test]
fn a_conflict_is_a_cost_that_sure_links_outweigh() {
    let text = "[He] came . [The pilot] sat . [She] left .";
    assert_eq!(clusters(text, &[6.0, 6.0], true), [0, 0, 0]);
}

#[test]
fn short_names_titles_and_they_are_no_conflict() {
    for text in [
        "[Anna Berg] came . [Berg] sat . [Dr. Berg] rose . [Anna] left .",
        "[Anna Berg] came . [They] sat . [She] rose . [They] left .",
        "[Vik Rail] grew . [It] hired . [The company] won . [They] cheered .",
    ] {
        assert_eq!(clusters(text, &[0.1; 3], true), [0; 4], "{text}");
    }
}
