//! The actions of a batch's start states. Results have one array for each document.

use std::collections::BTreeMap;

use mtsp_core::pruning::{self, Columns, Differences};
use numpy::{AllowTypeChange, PyArray1, PyArrayLike1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::batch::{PyBatch, require};
use crate::runtime::exception;
use crate::trees::PyTrees;

type Arrays<'py, T> = Vec<Bound<'py, PyArray1<T>>>;
/// The values, columns and row starts of a sparse matrix.
type Matrix<'py> =
    (Bound<'py, PyArray1<f32>>, Bound<'py, PyArray1<u16>>, Bound<'py, PyArray1<i64>>);

fn arrays<T: numpy::Element>(py: Python<'_>, all: Vec<Vec<T>>) -> Arrays<'_, T> {
    all.into_iter().map(|own| PyArray1::from_vec(py, own)).collect()
}

/// The column of each of the weight indices that a ranker sees.
pub fn columns(indices: Vec<u32>) -> PyResult<Columns> {
    require(indices.len() <= u16::MAX.into(), "a ranker has too many columns")?;
    Ok(indices.into_iter().zip(0..=u16::MAX).collect())
}

/// See [`pruning::top`].
#[pyfunction]
pub fn top<'py>(
    scores: PyArrayLike1<'py, f32, AllowTypeChange>,
    alpha: f64,
) -> Bound<'py, PyArray1<bool>> {
    PyArray1::from_vec(scores.py(), pruning::top(&scores.as_array().to_vec(), alpha))
}

/// Start states, with Ψ of each of their actions.
#[pyclass(name = "Actions", module = "mtsp._core", frozen)]
pub struct PyActions {
    batch: PyBatch,
    features: Vec<Differences>,
    width: usize,
}

#[pymethods]
impl PyActions {
    /// `columns` are the weight indices of the features that a ranker sees.
    #[new]
    fn new(batch: PyRef<PyBatch>, columns: Vec<u32>, threads: usize) -> PyResult<Self> {
        let (width, columns) = (columns.len(), self::columns(columns)?);
        let features =
            batch.map(batch.py(), threads, |own, _| own.action_features(&columns, width))?;
        Ok(Self { batch: PyBatch { examples: batch.examples.clone() }, features, width })
    }

    /// The weight indices of the commonest features of the actions, the commonest first.
    #[staticmethod]
    fn commonest(batch: PyRef<PyBatch>, count: usize, threads: usize) -> PyResult<Vec<u32>> {
        let mut totals: BTreeMap<u32, u64> = BTreeMap::new();
        for counts in batch.map(batch.py(), threads, |own, _| own.feature_counts())? {
            counts.into_iter().for_each(|(index, own)| *totals.entry(index).or_default() += own);
        }
        let mut totals: Vec<(u32, u64)> = totals.into_iter().collect();
        totals.sort_by_key(|total| std::cmp::Reverse(total.1));
        Ok(totals.into_iter().take(count).map(|total| total.0).collect())
    }

    /// Whether each action makes a wrong variable right.
    fn good<'py>(&self, py: Python<'py>, threads: usize) -> PyResult<Arrays<'py, bool>> {
        self.batch.require_gold()?;
        Ok(arrays(py, self.batch.map(py, threads, |own, _| own.good_actions())?))
    }

    /// Whether each action gives a variable the wrong value that it has in `found`.
    fn mistakes<'py>(
        &self,
        found: &Bound<'py, PyBatch>,
        threads: usize,
    ) -> PyResult<Arrays<'py, bool>> {
        let (py, found) = (found.py(), found.get());
        self.batch.require_gold().and(self.batch.require_twin(found))?;
        let all =
            self.batch.map(py, threads, |own, at| own.mistaken_actions(&found.examples[at].output));
        Ok(arrays(py, all?))
    }

    fn scores<'py>(
        &self,
        trees: &Bound<'py, PyTrees>,
        threads: usize,
    ) -> PyResult<Arrays<'py, f32>> {
        let (py, trees) = (trees.py(), &trees.get().inner);
        trees.require_width(self.width).map_err(exception)?;
        Ok(arrays(py, self.batch.map(py, threads, |_, at| self.features[at].scores(trees))?))
    }

    /// Ψ of some actions of each of some documents.
    fn rows<'py>(
        &self,
        py: Python<'py>,
        wanted: Vec<(usize, Vec<usize>)>,
    ) -> PyResult<Matrix<'py>> {
        let (mut values, mut columns, mut starts) = (Vec::new(), Vec::new(), vec![0]);
        for (document, actions) in wanted {
            let count = self.features.get(document).map_or(0, Differences::count);
            require(actions.iter().all(|&action| action < count), "there is no such action")?;
            for action in actions {
                let row = self.features[document].row(action);
                columns.extend(row.0);
                values.extend(row.1);
                starts.push(values.len() as i64);
            }
        }
        Ok((
            PyArray1::from_vec(py, values),
            PyArray1::from_vec(py, columns),
            PyArray1::from_vec(py, starts),
        ))
    }

    /// The start states, from which only the actions that are `kept` lead away.
    fn pruned(&self, kept: Vec<PyReadonlyArray1<bool>>) -> PyResult<PyBatch> {
        let kept: Vec<Vec<bool>> = kept.iter().map(|own| own.as_array().to_vec()).collect();
        let fits = kept.iter().map(Vec::len).eq(self.features.iter().map(Differences::count));
        require(fits, "the kept actions belong to other problems")?;
        let examples = self.batch.examples.iter().zip(&kept).map(|(own, kept)| own.pruned(kept));
        Ok(PyBatch { examples: examples.collect() })
    }
}
