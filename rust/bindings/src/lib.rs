//! The extension module `mtsp._core`: conversions only, with the work done in `mtsp-core`.

use pyo3::prelude::*;

mod conllu;
mod detect;
mod kb;
mod lexicon;
mod runtime;
mod text;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(text::segment, module)?)?;
    module.add_function(wrap_pyfunction!(conllu::split_conllu, module)?)?;
    module.add_class::<lexicon::PyLexicon>()?;
    module.add_function(wrap_pyfunction!(lexicon::word_key, module)?)?;
    kb::register(module)?;
    module.add_class::<detect::PyDetector>()?;
    module.add_function(wrap_pyfunction!(detect::train_detector, module)?)?;
    Ok(())
}
