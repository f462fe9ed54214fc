//! Prune-and-Score over a batch.

use mtsp_core::Result;
use mtsp_core::example::Example;
use mtsp_core::prune_and_score::{self, Errors, Policy, Rankings};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::batch::{PyBatch, require};
use crate::runtime::run;
use crate::trees::PyTrees;

type Array<'py, T> = Bound<'py, PyArray1<T>>;
/// The fields of [`Rankings`].
type Groups<'py> = (Vec<String>, Array<'py, f32>, Array<'py, f32>, Array<'py, u32>);

fn each<T: Send>(
    batch: &Bound<'_, PyBatch>,
    threads: usize,
    work: impl Fn(&Example) -> Result<T> + Send + Sync,
) -> PyResult<Vec<T>> {
    let examples = &batch.get().examples;
    run(batch.py(), threads, |pool| pool.map(examples.len(), |at| work(&examples[at])))
}

/// A pruner that keeps `b` actions, or all, and a scorer.
#[pyclass(name = "Policy", module = "mtsp._core", frozen)]
pub struct PyPolicy(pub Policy);

#[pymethods]
impl PyPolicy {
    #[new]
    fn new(
        b: Option<usize>,
        pruner: Option<PyRef<PyTrees>>,
        scorer: Option<PyRef<PyTrees>>,
        bias: f32,
    ) -> PyResult<Self> {
        require(b != Some(0), "a pruner must keep an action")?;
        require(bias.is_finite(), "a scorer's bias must be a number")?;
        let [pruner, scorer] = [pruner, scorer].map(|trees| trees.map(|own| own.inner.clone()));
        Ok(Self(Policy { pruner, scorer, b: b.unwrap_or(usize::MAX), bias }))
    }

    /// The batch with the clusters that the best actions make.
    #[staticmethod]
    fn oracle(batch: &Bound<'_, PyBatch>, threads: usize) -> PyResult<PyBatch> {
        batch.get().require_gold()?;
        Ok(PyBatch { examples: each(batch, threads, prune_and_score::oracle)? })
    }

    /// The batch with the clusters that the policy finds.
    fn run(&self, batch: &Bound<'_, PyBatch>, threads: usize) -> PyResult<PyBatch> {
        Ok(PyBatch { examples: each(batch, threads, |example| self.0.run(example))? })
    }

    /// What the pruner or the scorer learns from the states that lead to the batch's outputs.
    fn rankings<'py>(
        &self,
        batch: &Bound<'py, PyBatch>,
        scoring: bool,
        threads: usize,
    ) -> PyResult<Groups<'py>> {
        batch.get().require_gold()?;
        let (py, mut all) = (batch.py(), Rankings::default());
        for own in each(batch, threads, |example| self.0.rankings(example, scoring))? {
            all.names = if all.names.is_empty() { own.names } else { all.names };
            all.rows.extend(own.rows);
            all.relevance.extend(own.relevance);
            all.sizes.extend(own.sizes);
        }
        let [rows, relevance] = [all.rows, all.relevance].map(|own| PyArray1::from_vec(py, own));
        Ok((all.names, rows, relevance, PyArray1::from_vec(py, all.sizes)))
    }

    /// The decisions, and the errors of pruning, of scoring and of the first pass, in what `run` made.
    fn errors(&self, batch: &Bound<'_, PyBatch>, threads: usize) -> PyResult<[usize; 4]> {
        batch.get().require_gold()?;
        let all = each(batch, threads, |example| self.0.errors(example))?;
        let counts = |own: &Errors| [own.decisions, own.prune, own.score, own.first_pass];
        Ok(std::array::from_fn(|at| all.iter().map(|own| counts(own)[at]).sum()))
    }
}
