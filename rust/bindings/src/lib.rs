//! The extension module `mtsp._core`: conversions only, with the work done in `mtsp-core`.

use pyo3::prelude::*;

mod runtime;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    Ok(())
}
