//! The knowledge base: a versioned folder of memory-mapped arrays, and its builders.
//!
//! Opening verifies every byte, so no later call can fail or read damaged data.

mod column;
mod key;
mod manifest;
mod store;
#[cfg(test)]
mod tests;

pub mod build;

pub use key::normalize;
pub use manifest::{MANIFEST, VERSION};
pub use store::{Hit, KnowledgeBase};

#[cfg(target_endian = "big")]
compile_error!("knowledge bases are little-endian arrays that are mapped as they are");
