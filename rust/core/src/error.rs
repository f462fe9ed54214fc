//! The one error type of the crate.

use std::path::PathBuf;

/// Everything that can go wrong in the core.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A document or an argument breaks a documented precondition.
    #[error("{0}")]
    Input(String),
    /// Weights, trees or their description do not fit together.
    #[error("{0}")]
    Model(String),
    /// A knowledge base is damaged, or cannot be built from what it was given.
    #[error("{0}")]
    KnowledgeBase(String),
    /// The operating system refused a file.
    #[error("{path}: {source}")]
    Io {
        /// The file.
        path: PathBuf,
        /// The refusal.
        source: std::io::Error,
    },
    /// The caller asked for the work to stop.
    #[error("interrupted")]
    Interrupted,
}

/// A result with the crate's error.
pub type Result<T> = std::result::Result<T, Error>;
