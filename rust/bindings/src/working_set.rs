//! The structured SVM's constraints.

use std::sync::Arc;

use mtsp_core::learn::working_set::WorkingSet;
use mtsp_core::sparse::Sparse;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::batch::require;
use crate::compiler::PyWeights;
use crate::runtime::run;

type Vector<'py> = (PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, f32>);

/// Constraints by document, and the weights that satisfy them best.
#[pyclass(name = "WorkingSet", module = "mtsp._core")]
pub struct PyWorkingSet(WorkingSet);

impl PyWorkingSet {
    fn sparse(&self, document: usize, (indices, values): Vector<'_>) -> PyResult<Sparse> {
        let entries: Vec<_> =
            indices.as_array().iter().copied().zip(values.as_array().iter().copied()).collect();
        let inside = entries.iter().all(|entry| (entry.0 as usize) < self.0.weights().len());
        require(inside && document < self.0.documents(), "a constraint is out of range")?;
        Ok(Sparse::from_entries(entries))
    }
}

#[pymethods]
impl PyWorkingSet {
    #[new]
    fn new(documents: usize, prior: PyWeights, c: f64, capacity: usize, seed: u64) -> Self {
        Self(WorkingSet::new(documents, prior.0.to_vec(), c, capacity, seed))
    }

    fn __len__(&self) -> usize {
        self.0.constraints()
    }

    fn add(
        &mut self,
        document: usize,
        difference: Vector<'_>,
        loss: f64,
        tolerance: f64,
    ) -> PyResult<bool> {
        let difference = self.sparse(document, difference)?;
        Ok(self.0.add(document, difference, loss, tolerance))
    }

    fn shift(&mut self, document: usize, change: Vector<'_>) -> PyResult<()> {
        let change = self.sparse(document, change)?;
        self.0.shift(document, &change);
        Ok(())
    }

    fn solve(
        &mut self,
        py: Python<'_>,
        damping: f32,
        tolerance: f64,
        sweeps: usize,
    ) -> PyResult<()> {
        run(py, 1, |pool| self.0.solve(pool, damping, tolerance, sweeps))
    }

    fn objective(&self) -> f64 {
        self.0.objective()
    }

    /// The weights, or with `mean` a step of `share` from `mean` towards them.
    #[pyo3(signature = (mean = None, share = 1.0))]
    fn weights(&self, mean: Option<PyWeights>, share: f64) -> PyWeights {
        let old = |at: usize| {
            mean.as_ref().and_then(|mean| mean.0.get(at)).map_or(0.0, |&old| f64::from(old))
        };
        let blend = |(at, new): (usize, &f64)| (share * new + (1.0 - share) * old(at)) as f32;
        PyWeights(Arc::new(self.0.weights().iter().enumerate().map(blend).collect()))
    }
}
