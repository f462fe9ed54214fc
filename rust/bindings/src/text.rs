//! Tokens and sentences.

use std::collections::BTreeMap;

use mtsp_core::batch::Pool;
use mtsp_core::document::Strings;
use mtsp_core::features::english;
use mtsp_core::text::{Rules, markdown};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use rustc_hash::FxHashMap;

use crate::runtime::{exception, run};

/// A text of so many bytes is split sooner than another Python thread would give the GIL back.
const SHORT: usize = 1 << 16;

/// The words and the fields of [`mtsp_core::text::Segments`], as a dictionary.
#[derive(IntoPyObject)]
pub struct Segments<'py> {
    words: Vec<Bound<'py, PyString>>,
    starts: Vec<usize>,
    ends: Vec<usize>,
    sentences: Vec<usize>,
    paragraphs: Vec<usize>,
    speakers: Vec<String>,
}

/// The English pronouns and determiners, by the name of their form.
pub fn words_by_form() -> BTreeMap<String, Vec<&'static str>> {
    let classes = english::PRONOUNS.iter().chain(english::DETERMINERS);
    classes.map(|(form, words)| (format!("{form:?}"), words.to_vec())).collect()
}

/// Equal strings become one object.
pub fn shared(py: Python<'_>, strings: Strings) -> Vec<Bound<'_, PyString>> {
    let mut known = FxHashMap::default();
    let object = |own| known.entry(own).or_insert_with(|| PyString::new(py, own)).clone();
    strings.iter().map(object).collect()
}

/// The rules that have the number `version`.
pub fn rules(version: u32) -> PyResult<Rules> {
    Rules::of(version).ok_or_else(|| PyValueError::new_err(format!("no segmentation {version}")))
}

fn split(py: Python<'_>, text: &str, rules: Rules) -> PyResult<mtsp_core::text::Segments> {
    let work = |pool: &Pool| rules.segment(text, pool);
    if text.len() <= SHORT { work(&Pool::inline()).map_err(exception) } else { run(py, 1, work) }
}

/// The tokens' starts and ends, and the first token of each sentence and of each paragraph.
#[pyfunction]
pub fn segment(py: Python<'_>, text: &str) -> PyResult<[Vec<usize>; 4]> {
    let found = split(py, text, Rules::Literal)?;
    Ok([found.starts, found.ends, found.sentences, found.paragraphs])
}

/// All that the rules of `version` find in `text`.
#[pyfunction]
pub fn segment_by<'py>(py: Python<'py>, text: &str, version: u32) -> PyResult<Segments<'py>> {
    let found = split(py, text, rules(version)?)?;
    let words = shared(py, found.words(text));
    let mtsp_core::text::Segments { starts, ends, sentences, paragraphs, speakers, .. } = found;
    Ok(Segments { words, starts, ends, sentences, paragraphs, speakers })
}

/// The start, end and text of each piece of a Markdown source. HTML has no text.
#[pyfunction]
pub fn markdown_pieces(py: Python<'_>, source: &str) -> Vec<(usize, usize, Option<String>)> {
    let pieces = py.detach(|| markdown::pieces(source));
    pieces.into_iter().map(|piece| (piece.range.start, piece.range.end, piece.text)).collect()
}
