//! Tokens and sentences.

use pyo3::prelude::*;

use crate::runtime::run;

/// The tokens' starts and ends, and the first token of each sentence and of each paragraph.
#[pyfunction]
pub fn segment(py: Python<'_>, text: &str) -> PyResult<[Vec<usize>; 4]> {
    let found = run(py, 1, |pool| mtsp_core::text::segment(text, pool))?;
    Ok([found.starts, found.ends, found.sentences, found.paragraphs])
}
