//! The extension module `mtsp._core`: conversions only, with the work done in `mtsp-core`.

use pyo3::prelude::*;

mod batch;
mod compiler;
mod conllu;
mod corpus;
mod corrections;
mod detect;
mod kb;
mod lexicon;
mod linking;
mod memory;
mod network;
mod network_inputs;
mod pipeline;
mod prune_and_score;
mod pruning;
mod review;
mod runtime;
mod text;
mod trees;
mod working_set;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(text::segment, module)?)?;
    module.add_function(wrap_pyfunction!(text::segment_by, module)?)?;
    module.add_function(wrap_pyfunction!(text::markdown_pieces, module)?)?;
    module.add_function(wrap_pyfunction!(conllu::split_conllu, module)?)?;
    module.add_class::<lexicon::PyLexicon>()?;
    module.add_function(wrap_pyfunction!(lexicon::word_key, module)?)?;
    module.add_class::<linking::PyLinkLessons>()?;
    kb::register(module)?;
    network_inputs::register(module)?;
    module.add_class::<network::PyNetwork>()?;
    corrections::register(module)?;
    memory::register(module)?;
    module.add_class::<detect::PyDetector>()?;
    module.add_function(wrap_pyfunction!(detect::train_detector, module)?)?;
    module.add_class::<corpus::PyCorpus>()?;
    module.add_class::<compiler::PyWeights>()?;
    module.add_class::<compiler::PyCompiler>()?;
    module.add_class::<batch::PyBatch>()?;
    module.add_class::<working_set::PyWorkingSet>()?;
    module.add_class::<trees::PyTrees>()?;
    module.add_class::<pruning::PyActions>()?;
    module.add_class::<prune_and_score::PyPolicy>()?;
    module.add_class::<pipeline::PyPipeline>()?;
    module.add_class::<pipeline::Columns>()?;
    module.add_function(wrap_pyfunction!(pipeline::annotate, module)?)?;
    module.add_function(wrap_pyfunction!(review::fit_review, module)?)?;
    module.add_function(wrap_pyfunction!(pruning::top, module)?)?;
    module.add("WORDS", text::words_by_form())?;
    module.add("FORMS", mtsp_core::features::english::FORMS)?;
    module.add("PRONOUN_FORMS", mtsp_core::features::english::PRONOUN_FORMS)?;
    module.add("NUMBERS", mtsp_core::features::mention::NUMBERS)?;
    module.add("NIL", mtsp_core::features::token::NONE)?;
    module.add("UNKNOWN", mtsp_core::problem::UNKNOWN)?;

    module.add("MAX_LABELS", mtsp_core::sparse::MAX_WIDTH)?;
    module.add("FIRST_PASS_BITS", mtsp_core::evidence::sparse::FIRST_PASS_BITS)?;
    module.add("REVIEW_KEENER", mtsp_core::review::KEENER)?;
    module.add("SCORE_FLOOR", mtsp_core::compile::FLOOR)?;
    module.add("PADDING", mtsp_core::sparse::table_length(0) - 1)?;
    Ok(())
}
