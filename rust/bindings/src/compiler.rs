//! Tables of weights, the classifiers, and the compiler that turns documents into problems.

use std::collections::BTreeMap;
use std::sync::Arc;

use mtsp_core::Error;
use mtsp_core::compile::{Classifiers, Compiler, Settings, TaskSettings};
use mtsp_core::example::Example;
use mtsp_core::features::Groups;
use mtsp_core::features::aliases::Aliases;
use mtsp_core::features::mention::Mention;
use mtsp_core::learn::classifier;
use mtsp_core::problem::Kind;
use mtsp_core::sparse::Weights;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::batch::PyBatch;
use crate::corpus::PyCorpus;
use crate::kb::PyKnowledgeBase;
use crate::lexicon::PyLexicon;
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

/// `mtsp.model.parts.Classifiers`.
#[derive(FromPyObject)]
pub struct ClassifierTables {
    first_pass: PyWeights,
    tasks: Vec<PyWeights>,
}

impl From<ClassifierTables> for Classifiers {
    fn from(own: ClassifierTables) -> Self {
        Self {
            first_pass: own.first_pass.0,
            tasks: own.tasks.into_iter().map(|table| table.0).collect(),
        }
    }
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
struct Training {
    epochs: usize,
    rate: f32,
    damping: f32,
    dropout: f32,
}

impl Training {
    fn seeded(self, seed: u64) -> classifier::Settings {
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
    fn require_task(&self, corpus: &PyCorpus, task: usize) -> PyResult<()> {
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
        tasks: Vec<(String, String, usize)>,
        features: FeatureSettings,
        lexicon: Option<PyRef<PyLexicon>>,
        kb: Option<PyRef<PyKnowledgeBase>>,
        aliases: Vec<(u64, u32, Vec<u32>)>,
    ) -> PyResult<Self> {
        let task = |(name, kind, labels): (String, String, usize)| {
            let kind = match kind.as_str() {
                "antecedent" => Kind::Antecedent,
                "candidate" => Kind::Candidate,
                _ => Kind::Label,
            };
            TaskSettings { name, kind, labels }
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
        Ok(Self { inner: Compiler::new(settings, lexicon, kb, table).map_err(exception)?.into() })
    }

    /// The weights from which a scoring function starts.
    fn prior(&self) -> PyWeights {
        PyWeights(self.inner.prior().into())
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
        first_pass: PyWeights,
        subsets: Vec<Vec<usize>>,
        training: Training,
        seed: u64,
        threads: usize,
    ) -> PyResult<Vec<PyWeights>> {
        self.require_task(&corpus, task)?;
        let (documents, settings) = (&corpus.documents, training.seeded(seed));
        let tables = run(corpus.py(), threads, |pool| {
            self.inner.fit(pool, documents, task, &first_pass.0, &subsets, settings)
        })?;
        Ok(tables.into_iter().map(PyWeights).collect())
    }

    /// The seconds that each part of compiling the corpus takes on one thread.
    fn profile(
        &self,
        corpus: PyRef<PyCorpus>,
        classifiers: ClassifierTables,
    ) -> PyResult<BTreeMap<&'static str, f64>> {
        let (classifiers, mut seconds) = (classifiers.into(), BTreeMap::new());
        self.inner.check(&classifiers).map_err(exception)?;
        for own in &corpus.documents {
            self.inner.profile(&own.document, &classifiers, &mut seconds);
        }
        Ok(seconds)
    }

    /// For every mention of every document: its head token, its form and its number.
    fn describe(&self, corpus: PyRef<PyCorpus>) -> Vec<(u32, u8, u8)> {
        let describe = |mention: &Mention| (mention.head, mention.form as u8, mention.number as u8);
        let each = corpus.documents.iter().map(|own| self.inner.analyse(&own.document).mentions);
        each.flat_map(|mentions| mentions.iter().map(describe).collect::<Vec<_>>()).collect()
    }

    /// Compiles each document with its own entry of `classifiers`. `numbers` says which training
    /// document each is.
    #[pyo3(signature = (corpus, classifiers, threads, numbers = Vec::new(), named = false))]
    fn compile(
        &self,
        corpus: PyRef<PyCorpus>,
        classifiers: Vec<ClassifierTables>,
        threads: usize,
        numbers: Vec<u32>,
        named: bool,
    ) -> PyResult<PyBatch> {
        let classifiers: Vec<Classifiers> = classifiers.into_iter().map(Into::into).collect();
        classifiers.iter().try_for_each(|own| self.inner.check(own)).map_err(exception)?;
        let documents = &corpus.documents;
        let examples = run(corpus.py(), threads, |pool| {
            pool.map(documents.len().min(classifiers.len()), |at| {
                let analysis = self.inner.analyse(&documents[at].document);
                let problem = self.inner.compile(
                    &analysis,
                    &classifiers[at],
                    numbers.get(at).copied(),
                    named,
                );
                let source = Some((self.inner.clone(), documents[at].document.clone()));
                Ok(Example { source, ..Example::new(problem, documents[at].gold.clone()) })
            })
        })?;
        Ok(PyBatch { examples })
    }
}
