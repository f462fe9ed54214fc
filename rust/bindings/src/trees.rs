//! A ranker that XGBoost learned, evaluated without it.

use std::sync::Arc;

use mtsp_core::trees::Trees;
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::runtime::exception;

/// Trees, and the JSON from which they were read.
#[pyclass(name = "Trees", module = "mtsp._core", frozen)]
pub struct PyTrees {
    pub inner: Arc<Trees>,
    #[pyo3(get)]
    json: Py<PyBytes>,
}

#[pymethods]
impl PyTrees {
    #[new]
    fn new(json: Bound<'_, PyBytes>) -> PyResult<Self> {
        let inner = Trees::from_json(json.as_bytes()).map_err(exception)?;
        Ok(Self { inner: inner.into(), json: json.unbind() })
    }

    fn __getnewargs__(&self) -> (&Py<PyBytes>,) {
        (&self.json,)
    }

    #[getter]
    fn width(&self) -> usize {
        self.inner.width()
    }

    /// The score of each row, in which NaN is a missing value.
    fn scores<'py>(&self, rows: PyReadonlyArray2<'py, f32>) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let (py, rows) = (rows.py(), rows.as_array());
        self.inner.require_width(rows.ncols()).map_err(exception)?;
        Ok(PyArray1::from_iter(py, rows.outer_iter().map(|row| self.inner.score(&row.to_vec()))))
    }
}
