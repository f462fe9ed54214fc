//! Joint coreference, entity typing and entity linking by search over complete outputs.
//!
//! Each module uses only those declared above it.

pub mod error;

pub mod hash;

mod simd;

pub mod lexicon;

pub mod batch;
pub mod conllu;

pub mod strings;

pub mod text;

pub mod detect;

pub mod kb;

pub mod sparse;

pub mod document;

pub mod network;

pub mod features;

pub mod problem;

pub mod search;

pub mod learn;

pub mod review;

pub mod evidence;

pub mod compile;

pub mod example;

pub mod decisions;

mod paths;

pub mod trees;

pub mod pruning;

pub mod prune_and_score;

pub mod schedule;

pub mod pipeline;

pub use error::{Error, Result};
