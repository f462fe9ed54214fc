//! A trained network, as it predicts: a trunk gives each word a vector, and small heads read those.
//!
//! PyTorch trains the same parts under the same names, in `mtsp.learn.networks`, and takes what a
//! network is told of a document from [`Text`], [`words`] and [`pairs`]. A stored network depends
//! on those, so a change to them needs a new [`VERSION`].

mod arrays;
mod heads;
mod kernels;
mod linear;
mod lstm;
mod matrix;
pub mod pairs;
mod pointer;
pub mod quotations;
mod ranker;
mod reader;
mod recurrent;
mod repeats;
mod text;
mod tree;
pub mod words;

pub use arrays::{Array, Arrays};
pub use heads::{Found, Heads, Tagged, Vectors, Words};
pub use kernels::Kernel;
pub use matrix::Matrix;
pub use pointer::{DISTANCES, distance};
pub use ranker::Ranking;
pub use reader::{Labels, Network};
pub use repeats::REPEATS;
pub use text::{ROW, Span, Text};

/// The bits of the table with which a network's antecedents are reviewed.
pub const REVIEW_BITS: u32 = 15;

/// The version of what a network is told of a document.
pub const VERSION: u32 = 1;
