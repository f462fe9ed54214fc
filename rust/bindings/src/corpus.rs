//! Documents and their right answers, copied into Rust.

use std::sync::Arc;

use mtsp_core::Error;
use mtsp_core::compile::{self, Annotated};
use mtsp_core::document::{Document, Strings};
use mtsp_core::problem::Gold;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::runtime::exception;

fn strings(items: &Bound<'_, PyAny>) -> PyResult<Strings> {
    let mut strings = Strings::default();
    for item in items.try_iter()? {
        strings.push(&item?.cast_into::<PyString>()?.to_string_lossy());
    }
    Ok(strings)
}

/// `mtsp.model.view.View`.
#[derive(FromPyObject)]
struct View {
    #[pyo3(from_py_with = strings)]
    words: Strings,
    sentence_starts: Vec<u32>,
    paragraph_starts: Vec<u32>,
    #[pyo3(from_py_with = strings)]
    upos: Strings,
    #[pyo3(from_py_with = strings)]
    xpos: Strings,
    #[pyo3(from_py_with = strings)]
    morphology: Strings,
    governors: Vec<i32>,
    #[pyo3(from_py_with = strings)]
    relations: Strings,
    #[pyo3(from_py_with = strings)]
    speakers: Strings,
    #[pyo3(from_py_with = strings)]
    addressees: Strings,
    spans: Vec<(u32, u32)>,
    span_probabilities: Vec<f32>,
}

impl From<View> for Document {
    fn from(view: View) -> Self {
        Self {
            words: view.words,
            sentence_starts: view.sentence_starts,
            paragraph_starts: view.paragraph_starts,
            upos: view.upos,
            xpos: view.xpos,
            morphology: view.morphology,
            governors: view.governors,
            relations: view.relations,
            speakers: view.speakers,
            addressees: view.addressees,
            spans: view.spans,
            span_probabilities: view.span_probabilities,
        }
    }
}

/// Documents, each with gold values for every task or for none.
#[pyclass(name = "Corpus", module = "mtsp._core")]
#[derive(Default)]
pub struct PyCorpus {
    pub documents: Vec<Annotated>,
}

impl PyCorpus {
    /// Fails unless every document has gold values for `tasks` tasks.
    pub fn require_gold(&self, tasks: usize) -> PyResult<()> {
        require_gold(self.documents.iter().map(|document| &*document.gold), tasks)
    }
}

/// Fails unless each of `golds` has values for `tasks` tasks.
pub fn require_gold<'a>(mut golds: impl Iterator<Item = &'a Gold>, tasks: usize) -> PyResult<()> {
    let complete = golds.all(|gold| gold.0.len() >= tasks);
    complete.then_some(()).ok_or_else(|| exception(Error::Input("gold values are missing".into())))
}

#[pymethods]
impl PyCorpus {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn __len__(&self) -> usize {
        self.documents.len()
    }

    #[pyo3(signature = (view, gold = Vec::new()))]
    fn append(&mut self, view: View, gold: Vec<Vec<u32>>) -> PyResult<()> {
        let document = Document::from(view);
        document.validate().map_err(exception)?;
        if gold.iter().any(|values| values.len() != document.spans.len()) {
            return Err(exception(Error::Input(
                "gold values and mentions differ in number".into(),
            )));
        }
        self.documents.push(Annotated { document: Arc::new(document), gold: Arc::new(Gold(gold)) });
        Ok(())
    }

    /// The hash of a key, an entity, and the documents whose task `task` links the two.
    fn aliases(&self, task: usize) -> PyResult<Vec<(u64, u32, Vec<u32>)>> {
        self.require_gold(task + 1)?;
        let aliases = compile::training_aliases(&self.documents, task).into_iter();
        Ok(aliases.map(|((key, entity), documents)| (key, entity, documents)).collect())
    }
}
