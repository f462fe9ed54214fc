//! The pipeline, and the named values that go into it and come out of it.

use std::sync::Arc;

use mtsp_core::compile::Compiler;
use mtsp_core::decisions::{self, SUPPORT};
use mtsp_core::document::{self, Strings};
use mtsp_core::evidence::Source;
use mtsp_core::evidence::corrections::Corrections;
use mtsp_core::evidence::network::Reader;
use mtsp_core::evidence::sparse::Classifiers;
use mtsp_core::example::Stage;
use mtsp_core::pipeline::{self, Input, Pipeline};
use mtsp_core::problem::Scope;
use mtsp_core::pruning::Pruner;
use mtsp_core::{schedule, search};
use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::batch::PyBatch;
use crate::compiler::{ClassifierTables, PyCompiler, PyWeights};
use crate::corpus::document;
use crate::corrections::CorrectionTables;
use crate::detect::PyDetector;
use crate::network::NetworkSource;
use crate::prune_and_score::PyPolicy;
use crate::pruning::columns;
use crate::runtime::{exception, run};
use crate::text::{rules, shared};
use crate::trees::PyTrees;

/// Each kind of [`Source`].
#[derive(FromPyObject)]
pub enum AnySource {
    Detector(PyDetector),
    Network(NetworkSource),
    Corrections(CorrectionTables),
    Classifiers(ClassifierTables),
}

impl From<AnySource> for Arc<dyn Source> {
    fn from(source: AnySource) -> Self {
        match source {
            AnySource::Detector(detector) => detector.0,
            AnySource::Network(network) => Arc::new(Reader::from(network)),
            AnySource::Corrections(tables) => Arc::new(Corrections::from(tables)),
            AnySource::Classifiers(tables) => Arc::new(Classifiers::from(tables)),
        }
    }
}

/// The sources, if they fit the compiler.
pub fn sources(all: Vec<AnySource>, compiler: &Compiler) -> PyResult<Vec<Arc<dyn Source>>> {
    let all: Vec<Arc<dyn Source>> = all.into_iter().map(Into::into).collect();
    all.iter().try_for_each(|source| source.check(compiler.settings())).map_err(exception)?;
    Ok(all)
}

/// `mtsp.model.core_types.Stage`.
#[derive(FromPyObject)]
pub struct StageTables {
    weights: PyWeights,
    free: Vec<u8>,
    visible: Vec<u8>,
}

impl From<StageTables> for Stage {
    fn from(StageTables { weights, free, visible }: StageTables) -> Self {
        let set = |tasks: &[u8]| tasks.iter().fold(0, |set, &task| set | 1 << (task % 32));
        let scope = Scope { free: set(&free), visible: set(&free) | set(&visible) };
        Self { weights: weights.0, scope }
    }
}

/// `mtsp.model.core_types.Search`.
#[derive(FromPyObject)]
pub struct Search {
    width: usize,
    steps: usize,
    tree_moves: bool,
}

impl From<Search> for search::Settings {
    fn from(Search { width, steps, tree_moves }: Search) -> Self {
        Self { width: width.max(1), steps, tree_moves }
    }
}

/// `mtsp.model.rankers.ActionPruner`.
#[derive(FromPyObject)]
struct ActionPruner {
    columns: Vec<u32>,
    trees: Py<PyTrees>,
    alpha: f64,
}

/// `mtsp.model.schedule.Schedule`.
#[derive(FromPyObject)]
pub struct Schedule {
    random_seed: Option<u64>,
    policy: Option<Py<PyPolicy>>,
    first: Vec<StageTables>,
    pruner: Option<ActionPruner>,
    stages: Vec<StageTables>,
    cycles: usize,
}

impl Schedule {
    pub fn checked(self) -> PyResult<schedule::Schedule> {
        let Self { random_seed, policy, first, pruner, stages, cycles } = self;
        let [first, stages] = [first, stages].map(|own| own.into_iter().map(Into::into).collect());
        let pruner = pruner.map(|ActionPruner { columns: own, trees, alpha }| {
            PyResult::Ok(Pruner { columns: columns(own)?, trees: trees.get().inner.clone(), alpha })
        });
        let (policy, pruner) = (policy.map(|own| own.get().0.clone()), pruner.transpose()?);
        Ok(schedule::Schedule { random_seed, policy, first, pruner, stages, cycles })
    }
}

/// `mtsp.model.answers.Wanted`.
#[derive(Default, FromPyObject)]
pub struct Wanted {
    pub values: Vec<usize>,
    pub support: Vec<usize>,
    pub options: Option<usize>,
    pub paths: bool,
}

impl From<Wanted> for decisions::Wanted {
    fn from(Wanted { values, support, options, paths }: Wanted) -> Self {
        Self { values, support, options, paths }
    }
}

/// The [`decisions::Columns`] of a batch's documents, end to end.
#[pyclass(module = "mtsp._core", frozen, get_all)]
pub struct Columns {
    pub values: Vec<Py<PyArray1<u32>>>,
    support: Vec<Py<PyArray2<f32>>>,
    options: Vec<Vec<(u32, f32)>>,
}

impl Columns {
    pub fn new(
        py: Python<'_>,
        wanted: &decisions::Wanted,
        all: Vec<decisions::Columns>,
    ) -> PyResult<Self> {
        let values = |at: usize| all.iter().flat_map(move |own| &own.values[at]).copied();
        let values =
            (0..wanted.values.len()).map(|at| PyArray1::from_iter(py, values(at)).unbind());
        let support = (0..wanted.support.len() + usize::from(wanted.paths)).map(|at| {
            let flat = PyArray1::from_iter(py, all.iter().flat_map(|own| own.support[at].concat()));
            Ok(flat.reshape([flat.len()? / SUPPORT, SUPPORT])?.unbind())
        });
        let (values, support) = (values.collect(), support.collect::<PyResult<_>>()?);
        Ok(Self { values, support, options: all.into_iter().flat_map(|own| own.options).collect() })
    }
}

/// Fields of `mtsp.Document`, for a text.
#[derive(IntoPyObject)]
struct Tokens<'py> {
    words: Vec<Bound<'py, PyString>>,
    word_starts: Vec<usize>,
    word_ends: Vec<usize>,
    sentence_starts: Vec<usize>,
    paragraph_starts: Vec<usize>,
    speakers: Option<Vec<String>>,
}

/// Fields of `mtsp.Document`.
#[derive(IntoPyObject)]
struct Syntax<'py> {
    upos: Option<Vec<Bound<'py, PyString>>>,
    xpos: Option<Vec<Bound<'py, PyString>>>,
    governors: Option<Vec<i32>>,
    relations: Option<Vec<Bound<'py, PyString>>>,
}

#[derive(IntoPyObject)]
pub struct Mentions {
    pub spans: Vec<(u32, u32)>,
    pub heads: Vec<u32>,
    pub probabilities: Vec<f32>,
}

#[derive(IntoPyObject)]
struct Quoted {
    start: u32,
    end: u32,
    speakers: Vec<(u32, f32)>,
}

/// A [`pipeline::Reading`], as a dictionary.
#[derive(IntoPyObject)]
pub struct Reading<'py> {
    tokens: Option<Tokens<'py>>,
    syntax: Option<Syntax<'py>>,
    mentions: Option<Mentions>,
    quotations: Vec<Quoted>,
}

/// The readings as Python takes them.
pub fn readings(
    py: Python<'_>,
    all: impl IntoIterator<Item = pipeline::Reading>,
) -> Vec<Reading<'_>> {
    let layer = |strings: Option<Strings>| strings.map(|strings| shared(py, strings));
    let quoted = |document::Quoted { start, end, speakers }| Quoted { start, end, speakers };
    let reading = |pipeline::Reading { segments, annotation, quotations }| Reading {
        quotations: quotations.into_iter().map(quoted).collect(),
        tokens: segments.map(|(words, own)| Tokens {
            words: shared(py, words),
            speakers: (!own.speakers.is_empty()).then_some(own.speakers),
            word_starts: own.starts,
            word_ends: own.ends,
            sentence_starts: own.sentences,
            paragraph_starts: own.paragraphs,
        }),
        syntax: annotation.syntax.map(|own| Syntax {
            upos: layer(own.upos),
            xpos: layer(own.xpos),
            governors: own.governors,
            relations: layer(own.relations),
        }),
        mentions: annotation.mentions.map(|own| Mentions {
            spans: own.spans,
            heads: own.heads,
            probabilities: own.probabilities,
        }),
    };
    all.into_iter().map(reading).collect()
}

/// Each item is a `Text` or a `View` of `mtsp.model.feature_view`.
fn inputs(items: &Bound<'_, PyAny>) -> PyResult<Vec<Input>> {
    let input = |item: Bound<'_, PyAny>| {
        Ok(match item.getattr_opt("segmentation")? {
            Some(version) => {
                Input::Text(item.getattr("text")?.extract()?, rules(version.extract()?)?)
            }
            None => Input::Document(document(&item)?.into(), item.getattr("detect")?.extract()?),
        })
    };
    items.try_iter()?.map(|item| input(item?)).collect()
}

/// The pipeline as far as the syntax and the mentions, for one source.
#[pyfunction]
pub fn annotate<'py>(
    source: AnySource,
    items: Bound<'py, PyAny>,
    threshold: f32,
    threads: usize,
) -> PyResult<Vec<Reading<'py>>> {
    let (sources, inputs) = ([source.into()], inputs(&items)?);
    let read = run(items.py(), threads, |pool| pipeline::read(&sources, inputs, threshold, pool))?;
    Ok(readings(items.py(), read.into_iter().map(|(reading, ..)| reading)))
}

/// See [`Pipeline`].
#[pyclass(name = "Pipeline", module = "mtsp._core", frozen)]
pub struct PyPipeline(Pipeline);

#[pymethods]
impl PyPipeline {
    #[new]
    fn new(
        compiler: &PyCompiler,
        sources: Vec<AnySource>,
        threshold: f32,
        schedule: Schedule,
        search: Search,
    ) -> PyResult<Self> {
        let (compiler, schedule) = (compiler.inner.clone(), schedule.checked()?);
        let sources = self::sources(sources, &compiler)?;
        Ok(Self(Pipeline { compiler, sources, threshold, schedule, search: search.into() }))
    }

    fn predict<'py>(
        &self,
        items: Bound<'py, PyAny>,
        wanted: Wanted,
        threads: usize,
    ) -> PyResult<(Vec<Reading<'py>>, Columns)> {
        let (py, inputs, wanted) = (items.py(), inputs(&items)?, wanted.into());
        let all = run(py, threads, |pool| self.0.predict(inputs, &wanted, pool))?;
        let (found, columns): (Vec<_>, _) = all.into_iter().unzip();
        Ok((readings(py, found), Columns::new(py, &wanted, columns)?))
    }

    /// The same, stopped before the search.
    fn compile<'py>(
        &self,
        items: Bound<'py, PyAny>,
        named: bool,
        threads: usize,
    ) -> PyResult<(Vec<Reading<'py>>, PyBatch)> {
        let inputs = inputs(&items)?;
        let all = run(items.py(), threads, |pool| self.0.compile(inputs, named, pool, Ok))?;
        let (found, examples): (Vec<_>, _) = all.into_iter().unzip();
        Ok((readings(items.py(), found), PyBatch { examples }))
    }
}
