//! What a network is told of a document, for PyTorch to train on.

use std::ops::Range;

use mtsp_core::Error;
use mtsp_core::document::Document;
use mtsp_core::lexicon;
use mtsp_core::network::pairs::{self, Antecedents, Facts, Pair};
use mtsp_core::network::{self, Span, Text, words};
use numpy::ndarray::{Array2, Array3, ArrayView1};
use numpy::{IntoPyArray, PyArray2, PyArray3, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::lexicon::PyLexicon;
use crate::runtime::exception;

/// For each chooser, its mentions, padded with -1, and the facts about each pair.
type Pairs<'py> = (Bound<'py, PyArray2<i64>>, Bound<'py, PyArray3<u8>>);
type Words<'py> = (Bound<'py, PyArray2<i64>>, Bound<'py, PyArray2<f32>>);

fn padded(py: Python<'_>, each: Vec<Vec<Pair>>) -> Pairs<'_> {
    let width = each.iter().map(Vec::len).max().unwrap_or(0).max(1);
    let mut mentions = Array2::from_elem((each.len(), width), -1);
    let mut facts = Array3::zeros((each.len(), width, size_of::<Facts>()));
    let places = facts.as_slice_mut().unwrap_or_default().as_chunks_mut().0;
    for (chooser, pairs) in each.into_iter().enumerate() {
        for (at, (mention, own)) in pairs.into_iter().enumerate() {
            (mentions[[chooser, at]], places[chooser * width + at]) = (mention.into(), own);
        }
    }
    (mentions.into_pyarray(py), facts.into_pyarray(py))
}

fn bounds(ranges: &[Range<usize>]) -> Vec<(usize, usize)> {
    ranges.iter().map(|range| (range.start, range.end)).collect()
}

/// The spans of an array with a row of start, end and head for each, among `count` words.
fn spans(rows: &PyReadonlyArray2<i64>, count: usize) -> PyResult<Vec<Span>> {
    let span = |row: ArrayView1<i64>| match row.to_vec()[..] {
        [start, end, head] if 0 <= start && start <= head && head < end && end <= count as i64 => {
            Ok(Span { start: start as u32, end: end as u32, head: head as u32 })
        }
        _ => Err(exception(Error::Input(format!("{row} is not a start, an end and a head")))),
    };
    rows.as_array().rows().into_iter().map(span).collect()
}

/// A document's words, sentences, paragraphs and speakers.
#[pyclass(name = "Layout", module = "mtsp._core", frozen)]
pub struct PyText {
    document: Document,
    text: Text,
}

#[pymethods]
impl PyText {
    #[new]
    fn new(
        words: Vec<String>,
        sentence_starts: Vec<u32>,
        paragraph_starts: Vec<u32>,
        speakers: Vec<String>,
    ) -> PyResult<Self> {
        let (words, speakers) = (words.iter().collect(), speakers.iter().collect());
        let document =
            Document { words, sentence_starts, paragraph_starts, speakers, ..Document::default() };
        document.validate().map_err(exception)?;
        Ok(Self { text: Text::new(&document), document })
    }

    fn segments(&self) -> Vec<(usize, usize)> {
        bounds(&self.text.segments)
    }

    fn rows(&self) -> Vec<(usize, usize)> {
        bounds(&self.text.rows)
    }

    fn repeats(&self) -> Vec<u16> {
        self.text.repeats.iter().map(|&own| own.into()).collect()
    }

    fn quotations(&self) -> Vec<(u32, u32)> {
        self.text.quotations.iter().map(|own| (own.start, own.end)).collect()
    }

    /// Each word's facts, as rows of a table of `rows`, and its vector.
    fn words<'py>(&self, lexicon: PyRef<'py, PyLexicon>, rows: usize) -> Words<'py> {
        let count = self.text.len();
        let mut facts = Array2::zeros((count, words::FACTS));
        let mut vectors = Array2::zeros((count, lexicon::WIDTH));
        for at in 0..count {
            let (own, entry) =
                words::describe(&self.document, &self.text, &lexicon.inner, at, rows.max(1));
            let mut vector = [0.0; lexicon::WIDTH];
            entry.iter().for_each(|&entry| lexicon.inner.add_vector(entry, 1.0, &mut vector));
            facts.row_mut(at).assign(&ArrayView1::from(&own.map(|row| row as i64)));
            vectors.row_mut(at).assign(&ArrayView1::from(&vector));
        }
        (facts.into_pyarray(lexicon.py()), vectors.into_pyarray(lexicon.py()))
    }

    fn antecedents<'py>(
        &self,
        mentions: PyReadonlyArray2<'py, i64>,
        window: usize,
    ) -> PyResult<Pairs<'py>> {
        let spans = spans(&mentions, self.text.len())?;
        let mut antecedents = Antecedents::new(&self.text, &spans, window);
        let mut each = vec![Vec::new(); spans.len()];
        each.iter_mut().for_each(|own| antecedents.next(own));
        Ok(padded(mentions.py(), each))
    }

    fn speakers<'py>(&self, mentions: PyReadonlyArray2<'py, i64>) -> PyResult<Pairs<'py>> {
        let spans = spans(&mentions, self.text.len())?;
        Ok(padded(mentions.py(), pairs::speakers(&self.text, &spans)))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let reach = network::ROW as isize;
    module.add_class::<PyText>()?;
    module.add("NETWORK_VERSION", network::VERSION)?;
    module.add("PAIR_VALUES", pairs::VALUES)?;
    module.add("LEXICON_WIDTH", lexicon::WIDTH)?;
    module.add("REPEATS", network::REPEATS)?;
    module.add("ROW", network::ROW)?;
    module.add("DISTANCES", Vec::from_iter((-reach..=reach).map(network::distance)))
}
