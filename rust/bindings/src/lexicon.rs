//! The lexicon of word classes and vectors.

use std::sync::Arc;

use mtsp_core::lexicon::{self, Lexicon};
use pyo3::prelude::*;

use crate::runtime::exception;

/// Word classes and vectors, read from the bytes of `lexicon.bin`.
#[pyclass(name = "Lexicon", module = "mtsp._core", frozen)]
pub struct PyLexicon {
    pub inner: Arc<Lexicon>,
}

#[pymethods]
impl PyLexicon {
    #[new]
    fn new(data: &[u8]) -> PyResult<Self> {
        Ok(Self { inner: Arc::new(Lexicon::from_bytes(data).map_err(exception)?) })
    }
}

/// The key under which the lexicon files a word.
#[pyfunction]
pub fn word_key(word: &str) -> u64 {
    lexicon::key(word)
}
