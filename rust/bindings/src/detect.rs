//! The tagger, parser and mention detector.

use std::sync::Arc;

use mtsp_core::detect::{Detector, Plan, Weights};
use mtsp_core::evidence::detector::Annotator;
use mtsp_core::pipeline;
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::corpus::document;
use crate::lexicon::PyLexicon;
use crate::pipeline::{Reading, readings};
use crate::runtime::{exception, run};

type Arrays<'py> = (Bound<'py, PyArray1<u64>>, Bound<'py, PyArray1<i8>>, Bound<'py, PyArray1<f32>>);

/// A trained detector, with the lexicon that it reads.
#[pyclass(name = "Detector", module = "mtsp._core", frozen, from_py_object)]
#[derive(Clone)]
pub struct PyDetector(pub Arc<Annotator>);

#[pymethods]
impl PyDetector {
    #[new]
    fn new(
        labels: [Vec<String>; 3],
        width: usize,
        keys: PyReadonlyArray1<u64>,
        values: PyReadonlyArray1<i8>,
        scales: PyReadonlyArray1<f32>,
        lexicon: Option<&PyLexicon>,
    ) -> PyResult<Self> {
        let weights =
            Weights { keys: keys.to_vec()?, values: values.to_vec()?, scales: scales.to_vec()? };
        let classes = labels.each_ref().map(Vec::len);
        let detector = Detector::from_weights(classes, width, weights).map_err(exception)?;
        let lexicon = lexicon.map(|lexicon| lexicon.inner.clone());
        Ok(Self(Annotator { detector, labels, lexicon }.into()))
    }

    fn labels(&self) -> [Vec<String>; 3] {
        self.0.labels.clone()
    }

    fn arrays<'py>(&self, py: Python<'py>) -> Arrays<'py> {
        let Weights { keys, values, scales } = self.0.detector.weights();
        (keys.into_pyarray(py), values.into_pyarray(py), scales.into_pyarray(py))
    }
}

/// A detector, and each view as read by one that did not see it. See [`Plan`].
#[pyfunction]
#[allow(clippy::too_many_arguments)]
pub fn train_detector<'py>(
    views: Bound<'py, PyAny>,
    lexicon: Option<&PyLexicon>,
    threads: usize,
    width: usize,
    epochs: usize,
    folds: usize,
    floor: f32,
    seed: u64,
) -> PyResult<(PyDetector, Vec<Reading<'py>>)> {
    let plan = Plan { width, epochs, folds, floor, seed, ..Plan::default() };
    let lexicon = lexicon.map(|lexicon| lexicon.inner.clone());
    let documents = views.try_iter()?.map(|view| document(&view?)).collect::<PyResult<Vec<_>>>()?;
    let (annotator, found) =
        run(views.py(), threads, |pool| Annotator::train(&documents, lexicon, plan, pool))?;
    let found = found.into_iter().map(|annotation| pipeline::Reading {
        segments: None,
        annotation,
        quotations: Vec::new(),
    });
    Ok((PyDetector(annotator.into()), readings(views.py(), found)))
}
