//! The feature templates, and the analysis of a document that they read.
//!
//! A saved model names the groups of templates that it was trained with. A released template keeps
//! its name and meaning: a better one goes into a new group.

pub mod aliases;
pub mod antecedents;
pub mod chains;
pub mod cluster;
pub mod constraints;
pub mod coref;
pub mod english;
pub mod entity;
pub mod inter;
pub mod label;
pub mod link;
pub mod linker;
pub mod lookup;
pub mod mention;
pub mod pair;
pub mod pronouns;
pub mod queries;
pub mod span;
pub mod summary;
pub mod token;
pub mod traits;
pub mod voice;

mod analysis;
mod choices;
mod groups;

pub use analysis::Analysis;
pub use choices::{Choices, log_softmax};
pub use groups::{Group, Groups};

/// A count, exact up to 4 and then in ranges that double.
#[inline]
pub fn bucket(count: u32) -> u32 {
    if count <= 4 { count } else { (count - 1).ilog2().min(9) + 3 }
}

/// A cosine or a probability in tenths, with 0 for everything below 0.
#[inline]
pub fn tenths(value: f32) -> u32 {
    (value * 10.0 + 1.0).clamp(0.0, 10.0) as u32
}
