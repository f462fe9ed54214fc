//! Tables of weights, the classifiers, and the compiler that turns documents into problems.

use std::sync::Arc;

use mtsp_core::Error;
use mtsp_core::batch::Pool;
use mtsp_core::compile::{Annotated, Compiler};
use mtsp_core::evidence::sparse::Classifiers;
use mtsp_core::example::Example;
use mtsp_core::features::Groups;
use mtsp_core::features::aliases::Aliases;
use mtsp_core::learn::classifier;
use mtsp_core::problem::{Kind, Settings, TaskSettings};
use mtsp_core::sparse::Weights;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::batch::PyBatch;
use crate::corpus::PyCorpus;
use crate::kb::PyKnowledgeBase;
use crate::lexicon::PyLexicon;
use crate::pipeline::{AnySource, sources};
use crate::runtime::{exception, run};

/// A table of weights. It crosses to Python as its length and its non-zero entries.
#[pyclass(name = "Weights", module = "mtsp._core", frozen, from_py_object)]
#[derive(Clone)]
pub struct PyWeights(pub Weights);

type Entries<'py> = (usize, Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<f32>>);

#[pymethods]
impl PyWeights {
    #[new]
    fn new(
        length: usize,
        indices: PyReadonlyArray1<u32>,
        values: PyReadonlyArray1<f32>,
    ) -> PyResult<Self> {
        let (indices, values) = (indices.as_array(), values.as_array());
        let valid = length < 1 << 27
            && indices.len() == values.len()
            && indices.iter().all(|&index| (index as usize) < length)
            && values.iter().all(|value| value.abs() < 1e6);
        if !valid {
            return Err(exception(Error::Model("a table of weights is damaged".into())));
        }
        let mut table = vec![0.0; length];
        indices.iter().zip(values).for_each(|(&index, &value)| table[index as usize] = value);
        Ok(Self(Arc::new(table)))
    }

    /// The constructor's arguments.
    fn entries<'py>(&self, py: Python<'py>) -> Entries<'py> {
        let (indices, values) =
            (0..).zip(self.0.iter().copied()).filter(|entry| entry.1 != 0.0).unzip();
        (self.0.len(), PyArray1::from_vec(py, indices), PyArray1::from_vec(py, values))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> Entries<'py> {
        self.entries(py)
    }
}

/// `mtsp.model.core_types.Classifiers`.
#[derive(FromPyObject)]
pub struct ClassifierTables {
    first_pass: Option<PyWeights>,
    tasks: Vec<Option<PyWeights>>,
}

impl From<ClassifierTables> for Classifiers {
    fn from(own: ClassifierTables) -> Self {
        let table = |table: Option<PyWeights>| table.map(|table| table.0);
        Self {
            first_pass: table(own.first_pass),
            tasks: own.tasks.into_iter().map(table).collect(),
        }
    }
}

/// `mtsp.model.core_types.Task`.
#[derive(FromPyObject)]
struct Task {
    name: String,
    kind: String,
    labels: Vec<String>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct FeatureSettings {
    groups: Vec<String>,
    bits: u32,
    scoring_bits: u32,
    window: usize,
    antecedents: usize,
    candidates: usize,
    links: usize,
    intra: String,
}

/// `mtsp.config.Classifier`.
#[derive(FromPyObject)]
pub struct Training {
    epochs: usize,
    rate: f32,
    damping: f32,
    dropout: f32,
}

impl Training {
    pub fn seeded(self, seed: u64) -> classifier::Settings {
        let Self { epochs, rate, damping, dropout } = self;
        classifier::Settings { epochs, rate, damping, dropout, seed }
    }
}

/// Feature settings, with the lexicon, knowledge base and aliases that features read.
#[pyclass(name = "Compiler", module = "mtsp._core", frozen)]
pub struct PyCompiler {
    pub inner: Arc<Compiler>,
}

impl PyCompiler {
    pub fn require_task(&self, corpus: &PyCorpus, task: usize) -> PyResult<()> {
        if task >= self.inner.settings().tasks.len() {
            return Err(exception(Error::Input(format!("there is no task {task}"))));
        }
        corpus.require_gold(task + 1)
    }
}

#[pymethods]
impl PyCompiler {
    #[new]
    fn new(
        tasks: Vec<Task>,
        features: FeatureSettings,
        lexicon: Option<PyRef<PyLexicon>>,
        kb: Option<PyRef<PyKnowledgeBase>>,
        aliases: Vec<(u64, u32, Vec<u32>)>,
    ) -> PyResult<Self> {
        let types = tasks.iter().position(|task| task.name == "type");
        let types = types.map(|at| (at, tasks[at].labels.clone()));
        let task = |Task { name, kind, labels }| {
            let kind = match kind.as_str() {
                "antecedent" => Kind::Antecedent,
                "candidate" => Kind::Candidate,
                _ => Kind::Label,
            };
            TaskSettings { name, kind, labels: labels.len() }
        };
        let settings = Settings {
            tasks: tasks.into_iter().map(task).collect(),
            groups: Groups::named(&features.groups).map_err(exception)?,
            bits: features.bits,
            scoring_bits: features.scoring_bits,
            window: features.window,
            antecedents: features.antecedents,
            candidates: features.candidates,
            links: features.links,
            scores: features.intra != "features",
            features: features.intra != "scores",
        };
        let mut table = Aliases::default();
        aliases
            .into_iter()
            .for_each(|(key, entity, documents)| table.insert(key, entity, documents));
        let (lexicon, kb) =
            (lexicon.map(|lexicon| lexicon.inner.clone()), kb.map(|kb| kb.inner.clone()));
        let mut inner = Compiler::new(settings, lexicon, kb, table).map_err(exception)?;
        if let Some((task, labels)) = types {
            inner = inner.with_types(task, &labels);
        }
        Ok(Self { inner: inner.into() })
    }

    /// The weights from which a scoring function starts.
    fn prior(&self) -> PyWeights {
        PyWeights(self.inner.prior().into())
    }

    /// For each type of an entity, the first of its weights, which run over its mention's types.
    fn entity_label_places(&self) -> Vec<usize> {
        self.inner.entity_label_places()
    }

    fn fit_first_pass(
        &self,
        corpus: PyRef<PyCorpus>,
        task: usize,
        training: Training,
        seed: u64,
        threads: usize,
    ) -> PyResult<PyWeights> {
        self.require_task(&corpus, task)?;
        let (documents, settings) = (&corpus.documents, training.seeded(seed));
        run(corpus.py(), threads, |pool| self.inner.fit_first_pass(pool, documents, task, settings))
            .map(PyWeights)
    }

    #[allow(clippy::too_many_arguments)]
    fn fit(
        &self,
        corpus: PyRef<PyCorpus>,
        task: usize,
        first_pass: Option<PyWeights>,
        subsets: Vec<Vec<usize>>,
        training: Training,
        seed: u64,
        threads: usize,
    ) -> PyResult<Vec<PyWeights>> {
        self.require_task(&corpus, task)?;
        let (documents, settings) = (&corpus.documents, training.seeded(seed));
        let first_pass = first_pass.as_ref().map(|table| &table.0);
        let tables = run(corpus.py(), threads, |pool| {
            self.inner.fit(pool, documents, task, first_pass, &subsets, settings)
        })?;
        Ok(tables.into_iter().map(PyWeights).collect())
    }

    /// Compiles each document under its own list of sources, with the syntax and the mentions that
    /// it has. `numbers` says which training document each is.
    #[pyo3(signature = (corpus, each, threads, numbers = Vec::new()))]
    fn compile(
        &self,
        corpus: PyRef<PyCorpus>,
        each: Vec<Vec<AnySource>>,
        threads: usize,
        numbers: Vec<u32>,
    ) -> PyResult<PyBatch> {
        let each = each.into_iter().map(|own| sources(own, &self.inner));
        let (each, documents) = (each.collect::<PyResult<Vec<_>>>()?, &corpus.documents);
        let examples = run(corpus.py(), threads, |pool| {
            pool.map(documents.len().min(each.len()), |at| {
                let (Annotated { document, gold }, mut evidence) = (documents[at].clone(), vec![]);
                for source in &each[at] {
                    evidence.extend(source.read(&[&document], None, &Pool::inline())?);
                }
                let own = numbers.get(at).copied();
                Ok(Example {
                    gold,
                    ..Example::compile(&self.inner, document, &mut evidence, own, false)?
                })
            })
        })?;
        Ok(PyBatch { examples })
    }
}
