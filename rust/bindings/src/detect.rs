//! The tagger, parser and mention detector.

use std::sync::Arc;

use mtsp_core::detect::{Analysis, Detector, Example, Plan, Span, Text, Weights};
use mtsp_core::lexicon::Lexicon;
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::lexicon::PyLexicon;
use crate::runtime::{exception, run};

/// Words, the first token of each sentence, and the words' vectors as signed bytes.
type Words = (Vec<String>, Vec<usize>, PyBackedBytes);
/// The three layers of classes, the governors, and each mention's start, end, head and probability.
type Layers = ([Vec<usize>; 3], Vec<usize>, Vec<(usize, usize, usize, f32)>);
type Arrays<'py> = (Bound<'py, PyArray1<u64>>, Bound<'py, PyArray1<i8>>, Bound<'py, PyArray1<f32>>);

fn text((words, starts, vectors): Words, width: usize) -> mtsp_core::Result<Text> {
    let vectors = vectors.iter().map(|byte| byte.cast_signed()).collect();
    Text::new(words, &starts)?.with_vectors(vectors, width)
}

fn layers(Analysis { classes, governors, mentions }: Analysis) -> Layers {
    (classes, governors, mentions.iter().map(|m| (m.start, m.end, m.head, m.probability)).collect())
}

/// A trained detector, with the lexicon that it reads.
#[pyclass(name = "Detector", module = "mtsp._core", frozen)]
pub struct PyDetector {
    inner: Detector,
    width: usize,
    lexicon: Option<Arc<Lexicon>>,
}

#[pymethods]
impl PyDetector {
    #[new]
    fn new(
        classes: [usize; 3],
        width: usize,
        keys: PyReadonlyArray1<u64>,
        values: PyReadonlyArray1<i8>,
        scales: PyReadonlyArray1<f32>,
        lexicon: Option<&PyLexicon>,
    ) -> PyResult<Self> {
        let weights =
            Weights { keys: keys.to_vec()?, values: values.to_vec()?, scales: scales.to_vec()? };
        let inner = Detector::from_weights(classes, width, weights).map_err(exception)?;
        Ok(Self { inner, width, lexicon: lexicon.map(|lexicon| lexicon.inner.clone()) })
    }

    fn arrays<'py>(&self, py: Python<'py>) -> Arrays<'py> {
        let Weights { keys, values, scales } = self.inner.weights();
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
            let texts = texts.into_iter().map(|words| text(words, self.width));
            let texts = texts.collect::<mtsp_core::Result<Vec<_>>>()?;
            let analyses = self.inner.annotate(&texts, self.lexicon.as_deref(), threshold, pool)?;
            Ok(analyses.into_iter().map(layers).collect())
        })
    }
}

/// A detector, and the examples' out-of-fold layers. `plan` has the fields of [`Plan`] in order.
#[pyfunction]
pub fn train_detector(
    py: Python<'_>,
    examples: Vec<(Words, Layers)>,
    plan: ([usize; 3], usize, usize, usize, f32, u64),
    lexicon: Option<&PyLexicon>,
    threads: usize,
) -> PyResult<(PyDetector, Vec<Layers>)> {
    let (classes, width, epochs, folds, floor, seed) = plan;
    let plan = Plan { classes, width, epochs, folds, floor, seed };
    let lexicon = lexicon.map(|lexicon| lexicon.inner.clone());
    run(py, threads, |pool| {
        let examples = examples.into_iter().map(|(words, (layers, governors, spans))| {
            let span = |(start, end, head, probability)| Span { start, end, head, probability };
            let mentions = spans.into_iter().map(span).collect();
            let analysis = Analysis { classes: layers, governors, mentions };
            Example::new(text(words, width)?, &analysis, classes)
        });
        let examples = examples.collect::<mtsp_core::Result<Vec<_>>>()?;
        let (inner, analyses) = Detector::train(&examples, lexicon.as_deref(), plan, pool)?;
        Ok((PyDetector { inner, width, lexicon }, analyses.into_iter().map(layers).collect()))
    })
}
