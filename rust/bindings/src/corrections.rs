//! The corrections by which a model is adapted, and their training.

use mtsp_core::compile::correct;
use mtsp_core::evidence::Source;
use mtsp_core::evidence::corrections::{Corrections, Opinion};
use pyo3::prelude::*;

use crate::compiler::{PyCompiler, PyWeights, Training};
use crate::corpus::PyCorpus;
use crate::pipeline::{AnySource, Mentions, sources};
use crate::runtime::{exception, run};

/// `mtsp.model.core_types.Corrections`.
#[derive(FromPyObject)]
pub struct CorrectionTables {
    extending: Vec<usize>,
    tasks: Vec<Option<PyWeights>>,
    floor: f32,
    mentions: Option<PyWeights>,
    threshold: f32,
    opinion: Option<OpinionTables>,
    leans: Vec<f32>,
}

/// `mtsp.model.core_types.Opinion`.
#[derive(FromPyObject)]
struct OpinionTables {
    first_pass: PyWeights,
    weights: PyWeights,
    share: f32,
}

impl From<CorrectionTables> for Corrections {
    fn from(own: CorrectionTables) -> Self {
        let CorrectionTables { tasks, extending, floor, mentions, threshold, opinion, leans } = own;
        let opinion = opinion.map(|OpinionTables { first_pass, weights, share }| Opinion {
            first_pass: first_pass.0,
            weights: weights.0,
            share,
        });
        let table = |table: Option<PyWeights>| table.map(|table| table.0);
        let (tasks, mentions) = (tasks.into_iter().map(table).collect(), table(mentions));
        Self { tasks, extending, floor, mentions, threshold, opinion, leans }
    }
}

/// The documents of each table, the classifier's settings, the seed and the threads.
#[derive(FromPyObject)]
struct Plan(Vec<Vec<usize>>, Training, u64, usize);

/// See [`correct::fit_mentions`].
#[pyfunction]
fn fit_mentions(
    corpus: PyRef<PyCorpus>,
    wanted: Vec<Vec<(u32, u32)>>,
    drops: bool,
    plan: Plan,
) -> PyResult<Vec<PyWeights>> {
    let Plan(subsets, training, seed, threads) = plan;
    let (documents, settings) = (&corpus.documents, training.seeded(seed));
    let tables = run(corpus.py(), threads, |pool| {
        correct::fit_mentions(pool, documents, &wanted, drops, &subsets, settings)
    })?;
    Ok(tables.into_iter().map(PyWeights).collect())
}

/// Each document's mentions, under its own corrections.
#[pyfunction]
fn corrected_mentions(
    compiler: &PyCompiler,
    corpus: PyRef<PyCorpus>,
    each: Vec<CorrectionTables>,
    threads: usize,
) -> PyResult<Vec<Mentions>> {
    let (documents, each) = (&corpus.documents, each.into_iter().map(Corrections::from));
    let (each, settings) = (Vec::from_iter(each), compiler.inner.settings());
    each.iter().try_for_each(|own| own.check(settings)).map_err(exception)?;
    run(corpus.py(), threads, |pool| {
        pool.map(documents.len().min(each.len()), |at| {
            let document = &documents[at].document;
            let own = each[at].mentions_of(document, correct::found(document));
            Ok(Mentions { spans: own.spans, heads: own.heads, probabilities: own.probabilities })
        })
    })
}

/// See [`mtsp_core::compile::Compiler::fit_corrections`].
#[pyfunction]
fn fit_corrections(
    compiler: &PyCompiler,
    corpus: PyRef<PyCorpus>,
    numbers: Vec<u32>,
    corrected: Vec<AnySource>,
    untrained: CorrectionTables,
    plan: Plan,
) -> PyResult<Vec<Vec<PyWeights>>> {
    let (Plan(subsets, training, seed, threads), compiler) = (plan, &compiler.inner);
    let (sources, untrained) = (sources(corrected, compiler)?, Corrections::from(untrained));
    untrained.check(compiler.settings()).map_err(exception)?;
    corpus.require_gold(compiler.settings().tasks.len())?;
    let (documents, settings) = ((&corpus.documents[..], &numbers[..]), training.seeded(seed));
    let tables = run(corpus.py(), threads, |pool| {
        compiler.fit_corrections(pool, documents, (&sources, &untrained), &subsets, settings)
    })?;
    Ok(tables.into_iter().map(|own| own.into_iter().map(PyWeights).collect()).collect())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_mentions, module)?)?;
    module.add_function(wrap_pyfunction!(corrected_mentions, module)?)?;
    module.add_function(wrap_pyfunction!(fit_corrections, module)?)
}
