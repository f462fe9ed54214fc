//! Linking under the group `names`: candidates by variants and misspellings, ranked by context.
//! A model without the group gets those of [`link`].

mod context;
mod retrieval;
mod sketch;
mod templates;

pub use retrieval::candidates;

use super::entity::Entities;
use super::link::{self, Retrieved, Table};
use super::{Analysis, Choices, Group};

/// At most `limit` pairs of query and entity for each mention.
pub fn retrieve(analysis: &Analysis, table: Table, limit: usize) -> Retrieved {
    if analysis.groups.has(Group::Names) {
        retrieval::retrieve(analysis, table, limit)
    } else {
        Retrieved::new(analysis, table, limit)
    }
}

/// The options of every mention: NIL, and then its candidates.
pub fn choices(
    analysis: &Analysis,
    retrieved: &Retrieved,
    entities: &mut Entities,
    choices: Choices,
) -> Choices {
    if analysis.groups.has(Group::Names) {
        templates::choices(analysis, retrieved, entities.kb, choices)
    } else {
        link::choices(analysis, retrieved, entities, choices)
    }
}
