//! Training one link classifier under several knowledge bases.

use mtsp_core::hash;
use mtsp_core::learn::classifier::{self, Lesson};
use pyo3::prelude::*;

use crate::compiler::{PyCompiler, PyWeights, Training};
use crate::corpus::PyCorpus;
use crate::runtime::run;

/// Documents' link options with their features and costs, which no longer need a knowledge base.
#[pyclass(name = "LinkLessons", module = "mtsp._core")]
#[derive(Default)]
pub struct PyLinkLessons {
    lessons: Vec<Lesson>,
    bits: u32,
}

#[pymethods]
impl PyLinkLessons {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Adds a corpus whose first task is linking. `types` has each mention's likeliest type.
    fn add(
        &mut self,
        compiler: PyRef<PyCompiler>,
        corpus: PyRef<PyCorpus>,
        types: Vec<Vec<(String, f32)>>,
    ) -> PyResult<()> {
        compiler.require_task(&corpus, 0)?;
        let hashed = |own: Vec<(String, f32)>| {
            own.into_iter().map(|(name, probability)| (hash::text(&name), probability)).collect()
        };
        let types: Vec<_> = types.into_iter().map(hashed).collect();
        let (inner, documents) = (&compiler.inner, &corpus.documents);
        self.bits = self.bits.max(inner.settings().bits);
        self.lessons
            .extend(run(corpus.py(), 1, |pool| inner.link_lessons(pool, documents, 0, &types))?);
        Ok(())
    }

    fn fit(&self, py: Python<'_>, training: Training, seed: u64) -> PyResult<PyWeights> {
        let (lessons, settings) = (Vec::from_iter(&self.lessons), training.seeded(seed));
        let weights = run(py, 1, |pool| classifier::train(pool, &lessons, self.bits, settings))?;
        Ok(PyWeights(weights.into()))
    }
}
