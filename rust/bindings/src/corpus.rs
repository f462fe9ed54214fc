//! Documents and their right answers, copied into Rust.

use std::sync::Arc;

use mtsp_core::Error;
use mtsp_core::compile::{self, Annotated};
use mtsp_core::document::{Document, Strings};
use mtsp_core::problem::Gold;
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::runtime::exception;

fn strings(items: Bound<'_, PyAny>) -> PyResult<Strings> {
    let mut strings = Strings::default();
    for item in items.try_iter()? {
        strings.push(&item?.cast_into::<PyString>()?.to_string_lossy());
    }
    Ok(strings)
}

fn matrix(values: Bound<'_, PyAny>) -> PyResult<Vec<f32>> {
    let values: Option<PyReadonlyArray2<f32>> = values.extract()?;
    Ok(values.map_or(Vec::new(), |values| values.as_array().iter().copied().collect()))
}

/// The valid document of a `mtsp.model.feature_view.View`.
pub fn document(view: &Bound<'_, PyAny>) -> PyResult<Document> {
    let id = view.getattr("id")?;
    let refusal =
        |cause| exception(Error::Input(format!("the document {id:?} is inconsistent: {cause}")));
    macro_rules! fields {
        ($($($name:ident),+ => $read:expr;)+) => {{
            let invalid = |name| refusal(format!("it has invalid {name}"));
            Document { $($($name: view.getattr(stringify!($name)).and_then($read)
                .map_err(|_| invalid(stringify!($name)))?,)+)+ }
        }};
    }
    let document = fields! {
        words, upos, xpos, morphology, relations, speakers, addressees => strings;
        sentence_starts, paragraph_starts, governors => |own| own.extract();
        spans, span_probabilities, heads => |own| own.extract();
        vectors => matrix;
    };
    document.validate().map_err(|error| refusal(error.to_string()))?;
    Ok(document)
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

    fn append(&mut self, view: &Bound<'_, PyAny>, gold: Vec<Vec<u32>>) -> PyResult<()> {
        let document = document(view)?;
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
