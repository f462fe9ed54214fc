//! The knowledge base: a versioned folder of memory-mapped arrays, and its builders.
//!
//! Opening verifies every byte, so no later call can fail or read damaged data.

mod column;
mod index;
mod key;
mod manifest;
mod packed;
mod spelling;
mod store;
#[cfg(test)]
mod tests;
mod variants;

pub mod build;

pub use key::normalize;
pub use manifest::{MANIFEST, VERSION};
pub use packed::pack;
pub use store::{Hit, KnowledgeBase};
pub use variants::{Variant, bare};

#[cfg(target_endian = "big")]
compile_error!("knowledge bases are little-endian arrays that are mapped as they are");
