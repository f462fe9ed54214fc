//! A trained network.

use std::collections::HashMap;
use std::sync::Arc;

use mtsp_core::document::Document;
use mtsp_core::evidence::network::Reader;
use mtsp_core::network::{Array, Arrays, Kernel, Labels, Network, Ranking, Span, Tagged};
use numpy::ndarray::{Array2, arr2};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::corpus::document;
use crate::lexicon::PyLexicon;
use crate::runtime::{exception, run};

#[derive(FromPyObject)]
enum AnyArray<'py> {
    Floats(PyReadonlyArray1<'py, f32>),
    Bytes(PyReadonlyArray2<'py, i8>),
}

impl From<AnyArray<'_>> for Array {
    fn from(array: AnyArray) -> Self {
        match array {
            AnyArray::Floats(own) => Self::Floats(own.as_array().to_vec()),
            AnyArray::Bytes(own) => {
                let own = own.as_array();
                let values =
                    own.as_slice().map_or_else(|| own.iter().copied().collect(), Vec::from);
                Self::Bytes(values, own.nrows())
            }
        }
    }
}

/// `mtsp.model.core_types.NetworkSource`.
#[derive(FromPyObject)]
pub struct NetworkSource {
    network: PyNetwork,
    types: Option<String>,
    window: u16,
    best: u8,
    faint: f32,
    voice: f32,
}

impl From<NetworkSource> for Reader {
    fn from(NetworkSource { network, types, window, best, faint, voice }: NetworkSource) -> Self {
        let (window, best) = (window.into(), best.max(1).into());
        Self { network: network.0, types, window, best, faint, voice }
    }
}

/// All that a network says of a document, as a dictionary.
#[derive(IntoPyObject)]
struct Scores<'py> {
    syntax: Bound<'py, PyArray2<i64>>,
    presence: Bound<'py, PyArray2<f32>>,
    spans: Bound<'py, PyArray2<i64>>,
    types: Bound<'py, PyArray2<f32>>,
    antecedents: Vec<Vec<(i32, f32)>>,
    speakers: Vec<Vec<(i32, f32)>>,
}

fn options(ranking: &Ranking) -> Vec<Vec<(i32, f32)>> {
    let each = ranking.each().map(|(mentions, scores)| mentions.iter().zip(scores));
    each.map(|own| own.map(|(&mention, &score)| (mention as i32, score)).collect()).collect()
}

/// See [`Network`].
#[pyclass(name = "Network", module = "mtsp._core", frozen, from_py_object)]
#[derive(Clone)]
pub struct PyNetwork(Arc<Network>);

#[pymethods]
impl PyNetwork {
    /// `portable` does without the processor's vector products.
    #[new]
    #[pyo3(signature = (arrays, labels, lexicon, portable = false))]
    fn new(
        arrays: HashMap<String, AnyArray>,
        labels: [Vec<String>; 4],
        lexicon: Option<&PyLexicon>,
        portable: bool,
    ) -> PyResult<Self> {
        let arrays = Arrays(arrays.into_iter().map(|(name, own)| (name, own.into())).collect());
        let [types, upos, xpos, relations] = labels;
        let (labels, lexicon) =
            (Labels { types, upos, xpos, relations }, lexicon.map(|own| own.inner.clone()));
        let kernel = if portable { Kernel::PORTABLE } else { Kernel::fastest() };
        Ok(Self(Network::load(arrays, labels, lexicon, kernel).map_err(exception)?.into()))
    }

    /// The heads' own scores for the mentions that they find in a view. Nobody is -1.
    fn scores<'py>(
        &self,
        view: Bound<'py, PyAny>,
        threshold: f32,
        window: usize,
        best: usize,
    ) -> PyResult<Scores<'py>> {
        let (py, heads, document): (_, _, Document) = (view.py(), &self.0.heads, document(&view)?);
        let (words, spans, types, antecedents, speakers) = run(py, 1, |pool| {
            let (text, words) = self.0.read(&[&document], threshold, pool)?.remove(0);
            let spans: Vec<Span> = words.found.iter().map(|own| own.span).collect();
            let (vectors, best) = (heads.vectors(&words, &spans), best.max(1));
            let antecedents = heads.antecedents(&text, (&spans, &vectors), window, best);
            let speakers = heads.speakers((&text, &words), (&spans, &vectors), best);
            Ok((words, spans, heads.types(&vectors), antecedents, speakers))
        })?;
        let syntax = |&Tagged { upos, xpos, governor, relation }: &Tagged| {
            [upos.into(), xpos.into(), governor.map_or(-1, i64::from), relation.into()]
        };
        let span = |own: &Span| [own.start, own.end, own.head].map(i64::from);
        let shape = (types.rows(), types.width());
        Ok(Scores {
            syntax: arr2(&Vec::from_iter(words.tagged.iter().map(syntax))).into_pyarray(py),
            presence: arr2(&words.presence).into_pyarray(py),
            spans: arr2(&Vec::from_iter(spans.iter().map(span))).into_pyarray(py),
            types: Array2::from_shape_fn(shape, |(at, label)| types.row(at)[label])
                .into_pyarray(py),
            antecedents: options(&antecedents),
            speakers: options(&speakers),
        })
    }
}
