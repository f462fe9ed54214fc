//! The tagger, parser and mention detector.

use std::sync::Arc;

use mtsp_core::detect::{self, Analysis, Detector, Example, Plan, Span, Text, Weights};
use mtsp_core::lexicon::Lexicon;
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::lexicon::PyLexicon;
use crate::runtime::{exception, run};

/// Words, and the first token of each sentence.
type Words = (Vec<String>, Vec<usize>);
/// The three layers of classes, the governors, and each mention's start, end, head and probability.
type Layers = ([Vec<usize>; 3], Vec<usize>, Vec<(usize, usize, usize, f32)>);
type Arrays<'py> = (Bound<'py, PyArray1<u64>>, Bound<'py, PyArray1<i8>>, Bound<'py, PyArray1<f32>>);

/// A trained network, with the lexicon that it reads.
#[pyclass(name = "Detector", module = "mtsp._core", frozen)]
pub struct PyDetector {
    inner: Detector,
    lexicon: Option<Arc<Lexicon>>,
}

#[pymethods]
impl PyDetector {
    #[new]
    fn new(
        classes: [usize; 3],
        keys: PyReadonlyArray1<u64>,
        values: PyReadonlyArray1<i8>,
        scales: PyReadonlyArray1<f32>,
        lexicon: Option<&PyLexicon>,
    ) -> PyResult<Self> {
        let weights = Weights {
            classes,
            keys: keys.to_vec()?,
            values: values.to_vec()?,
            scales: scales.to_vec()?,
        };
        let inner = Detector::from_weights(weights).map_err(exception)?;
        Ok(Self { inner, lexicon: lexicon.map(|lexicon| lexicon.inner.clone()) })
    }

    fn arrays<'py>(&self, py: Python<'py>) -> Arrays<'py> {
        let Weights { keys, values, scales, .. } = self.inner.weights();
        (keys.into_pyarray(py), values.into_pyarray(py), scales.into_pyarray(py))
    }

    fn annotate(
        &self,
        py: Python<'_>,
        texts: Vec<Words>,
        threshold: f32,
        threads: usize,
    ) -> PyResult<Vec<Layers>> {
        run(py, threads, |pool| {
            let texts = texts.into_iter().map(|(words, starts)| Text::new(words, &starts));
            let texts = texts.collect::<mtsp_core::Result<Vec<_>>>()?;
            let analyses = self.inner.annotate(&texts, self.lexicon.as_deref(), threshold, pool)?;
            let layers = analyses.into_iter().map(|Analysis { classes, governors, mentions }| {
                let mentions = mentions.iter().map(|m| (m.start, m.end, m.head, m.probability));
                (classes, governors, mentions.collect())
            });
            Ok(layers.collect())
        })
    }
}

/// Trains one detector for each job: the indices of its examples, and its number of epochs.
#[pyfunction]
pub fn train_detectors(
    py: Python<'_>,
    examples: Vec<(Words, Layers)>,
    classes: [usize; 3],
    jobs: Vec<(Vec<usize>, usize)>,
    lexicon: Option<&PyLexicon>,
    seed: u64,
    threads: usize,
) -> PyResult<Vec<PyDetector>> {
    let lexicon = lexicon.map(|lexicon| lexicon.inner.clone());
    run(py, threads, |pool| {
        let examples = examples.into_iter().map(|((words, starts), (layers, governors, spans))| {
            let span = |(start, end, head, probability)| Span { start, end, head, probability };
            let mentions = spans.into_iter().map(span).collect();
            let analysis = Analysis { classes: layers, governors, mentions };
            Example::new(Text::new(words, &starts)?, &analysis, classes)
        });
        let examples = examples.collect::<mtsp_core::Result<Vec<_>>>()?;
        pool.map(jobs.len(), |job| {
            let (members, epochs) = &jobs[job];
            let members: Vec<_> = members.iter().filter_map(|&at| examples.get(at)).collect();
            let plan = Plan { classes, epochs: *epochs, seed: seed.wrapping_add(job as u64) };
            let inner = detect::train(&members, lexicon.as_deref(), plan, pool)?;
            Ok(PyDetector { inner, lexicon: lexicon.clone() })
        })
    })
}
