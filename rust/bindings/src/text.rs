//! Tokens and sentences.

use mtsp_core::batch::Pool;
use pyo3::prelude::*;

use crate::runtime::{exception, run};

/// A text of so many bytes is split sooner than another Python thread would give the GIL back.
const SHORT: usize = 1 << 16;

/// The tokens' starts and ends, and the first token of each sentence and of each paragraph.
#[pyfunction]
pub fn segment(py: Python<'_>, text: &str) -> PyResult<[Vec<usize>; 4]> {
    let work = |pool: &Pool| mtsp_core::text::segment(text, pool);
    let is_short = text.len() <= SHORT;
    let found = if is_short { work(&Pool::inline()).map_err(exception) } else { run(py, 1, work) }?;
    Ok([found.starts, found.ends, found.sentences, found.paragraphs])
}
