//! Opening, reading and building knowledge bases.

use std::path::PathBuf;
use std::sync::Arc;

use mtsp_core::Error;
use mtsp_core::batch::Pool;
use mtsp_core::features::lookup::lookup;
use mtsp_core::features::queries::Query;
use mtsp_core::kb::build::{self, Builder, Dump, Entity};
use mtsp_core::kb::{self, Hit, KnowledgeBase, Variant};
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::runtime::{exception, run};

/// An entity that a name can mean, with the evidence for it.
// A name can have hundreds, and making them as named tuples takes most of a lookup's time.
#[pyclass(module = "mtsp.kb", frozen, eq, get_all)]
#[derive(PartialEq)]
struct Candidate {
    id: String,
    /// The weighted sum of `anchors`, `title` and `short_title`.
    score: f32,
    /// How often the name is the text of a link to the entity.
    anchors: u32,
    /// It is the entity's own name.
    title: bool,
    /// It is that name without a final `(qualifier)` or `, qualifier`.
    short_title: bool,
}

#[pymethods]
impl Candidate {
    #[new]
    fn new(id: String, score: f32, anchors: u32, title: bool, short_title: bool) -> Self {
        Self { id, score, anchors, title, short_title }
    }

    fn __getnewargs__(&self) -> (&str, f32, u32, bool, bool) {
        (&self.id, self.score, self.anchors, self.title, self.short_title)
    }

    fn __repr__(&self) -> String {
        format!("<Candidate {:?}: score {}>", self.id, self.score)
    }
}

/// An open knowledge base. Entities are numbers.
#[pyclass(name = "KnowledgeBase", module = "mtsp._core", frozen)]
pub struct PyKnowledgeBase {
    /// Shared with the problems that link against it.
    pub inner: Arc<KnowledgeBase>,
}

impl PyKnowledgeBase {
    fn candidate(&self, Hit { entity, score, anchors, title, short_title, .. }: Hit) -> Candidate {
        Candidate::new(self.id(entity).to_owned(), score, anchors, title, short_title)
    }
}

#[pymethods]
impl PyKnowledgeBase {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let inner = py.detach(|| KnowledgeBase::open(&path)).map_err(exception)?;
        Ok(Self { inner: Arc::new(inner) })
    }

    fn __len__(&self) -> usize {
        self.inner.len()
    }

    #[getter]
    fn checksum(&self) -> u64 {
        self.inner.checksum()
    }

    #[getter]
    fn dimensions(&self) -> usize {
        self.inner.dimensions()
    }

    fn find(&self, id: &str) -> Option<u32> {
        self.inner.find(id)
    }

    fn id(&self, entity: u32) -> &str {
        self.inner.id(entity)
    }

    fn lookup(&self, query: &str, limit: usize) -> Vec<Candidate> {
        let hits = self.inner.lookup(&kb::normalize(query));
        hits.take(limit).map(|hit| self.candidate(hit)).collect()
    }

    /// The candidates of a mention, each with the query that found it and that query's source.
    fn candidates(&self, name: &str, words: Vec<String>) -> Vec<(Candidate, String, &'static str)> {
        let found = lookup(&self.inner, name, &words).into_iter();
        let described = |(query, hit): (Query, Hit)| {
            let loose = hit.variant.filter(|_| hit.anchors == 0 && !hit.title && !hit.short_title);
            let source = loose.map_or(query.source.name(), Variant::name);
            (self.candidate(hit), query.key, source)
        };
        found.map(described).collect()
    }

    /// An entity's Wikidata id, what stands before its id in its page's address, and its website.
    fn identifiers(&self, entity: u32) -> (&str, &str, Option<&str>) {
        (self.inner.wikidata(entity), self.inner.site(), self.inner.websites(entity).next())
    }

    /// Each key that links to an entity, with the entity and how often.
    fn anchors(&self) -> Vec<(&str, u32, u32)> {
        let each = self
            .inner
            .keys()
            .flat_map(|(key, hits)| hits.map(move |hit| (key, hit.entity, hit.anchors)));
        each.filter(|&(.., anchors)| anchors > 0).collect()
    }

    fn pack(&self, topics: Vec<Vec<String>>, site: &str, folder: PathBuf) -> PyResult<()> {
        writing(kb::pack(&self.inner, &topics, site, &folder))
    }

    fn entity<'py>(&self, py: Python<'py>, entity: u32) -> PyResult<Bound<'py, PyDict>> {
        let (kb, fields) = (&self.inner, PyDict::new(py));
        let outlinks = kb.outlinks(entity).iter().map(|&target| kb.id(target));
        fields.set_item("id", kb.id(entity))?;
        fields.set_item("name", kb.name(entity))?;
        fields.set_item("description", kb.description(entity))?;
        fields.set_item("wikidata", kb.wikidata(entity))?;
        fields.set_item("types", Vec::from_iter(kb.types(entity)))?;
        fields.set_item("parent_types", Vec::from_iter(kb.parent_types(entity)))?;
        fields.set_item("websites", Vec::from_iter(kb.websites(entity)))?;
        fields.set_item("inlinks", kb.inlinks(entity))?;
        fields.set_item("outlinks", Vec::from_iter(outlinks))?;
        fields.set_item("is_disambiguation", kb.is_disambiguation(entity))?;
        Ok(fields)
    }

    fn entity_vector<'py>(&self, py: Python<'py>, entity: u32) -> Option<Vector<'py>> {
        self.inner.entity_vector(entity).map(|vector| PyArray1::from_slice(py, vector))
    }

    fn text_vector<'py>(&self, py: Python<'py>, text: &str) -> Option<Vector<'py>> {
        self.inner.text_vector(&kb::normalize(text)).map(|vector| PyArray1::from_slice(py, vector))
    }
}

type Vector<'py> = Bound<'py, PyArray1<f32>>;

/// Takes the sources piece by piece, as Python decompresses and decodes them.
#[pyclass(name = "KnowledgeBaseBuilder", module = "mtsp._core")]
struct PyBuilder {
    builder: Option<Builder>,
    dump: Option<Dump>,
    threads: usize,
}

/// One row of a user's table.
#[derive(FromPyObject)]
struct Row {
    line: u32,
    id: String,
    name: String,
    wikidata: String,
    description: String,
    aliases: Vec<(String, u32)>,
    types: Vec<String>,
    parent_types: Vec<String>,
    websites: Vec<String>,
    inlinks: u32,
}

fn closed() -> Error {
    Error::Input("the builder is closed".into())
}

/// A refused write becomes an `OSError`, which `mtsp.atomic` reports against the output's name.
fn writing<T>(result: mtsp_core::Result<T>) -> PyResult<T> {
    result.map_err(|error| match error {
        Error::Io { source, .. } => source.into(),
        other => exception(other),
    })
}

impl PyBuilder {
    fn feed<T: Send>(
        &mut self,
        py: Python<'_>,
        work: impl FnOnce(&mut Builder, &Pool) -> mtsp_core::Result<T> + Send,
    ) -> PyResult<T> {
        let builder = writing(self.builder.as_mut().ok_or_else(closed))?;
        writing(run(py, self.threads, |pool| Ok(work(builder, pool)))?)
    }
}

#[pymethods]
impl PyBuilder {
    #[new]
    fn new(
        folder: PathBuf,
        memory: usize,
        threads: usize,
        corpus: Option<PathBuf>,
    ) -> PyResult<Self> {
        let mut builder = writing(Builder::new(&folder, memory))?;
        writing(corpus.map_or(Ok(()), |corpus| builder.keep_text(&corpus)))?;
        Ok(Self { builder: Some(builder), dump: None, threads })
    }

    fn start_source(&mut self, name: &str) -> PyResult<()> {
        writing(self.builder.as_mut().ok_or_else(closed))?.start_source(name);
        Ok(())
    }

    fn add_rows(
        &mut self,
        py: Python<'_>,
        kind: &str,
        header: Vec<String>,
        text: &str,
        first_line: u32,
    ) -> PyResult<()> {
        self.feed(py, |builder, pool| builder.add_rows(pool, kind, &header, text, first_line))
    }

    fn add_entities(&mut self, py: Python<'_>, rows: Vec<Row>) -> PyResult<()> {
        self.feed(py, |builder, pool| {
            for row in rows {
                for (alias, count) in &row.aliases {
                    builder.add_alias(alias, &row.id, *count)?;
                }
                let Row { id, name, wikidata, description, types, parent_types, websites, .. } =
                    row;
                let entity = Entity {
                    id,
                    name,
                    wikidata,
                    description,
                    types,
                    parent_types,
                    websites,
                    inlinks: row.inlinks,
                    disambiguation: false,
                };
                builder.add_entity(pool, &entity, row.line)?;
            }
            Ok(())
        })
    }

    fn add_text(&mut self, id: &str, text: &str) -> PyResult<()> {
        writing(self.builder.as_mut().ok_or_else(closed).and_then(|b| b.add_text(id, text)))
    }

    fn start_wikipedia(&mut self) {
        self.dump = Some(Dump::wikipedia());
    }

    fn start_wikidata(&mut self, language: Option<String>, enrich: bool) {
        self.dump = Some(Dump::wikidata(language, enrich));
    }

    fn add_dump(&mut self, py: Python<'_>, bytes: &[u8]) -> PyResult<()> {
        let mut dump = writing(self.dump.take().ok_or_else(closed))?;
        self.feed(py, |builder, pool| builder.add_dump(pool, &mut dump, bytes))?;
        self.dump = Some(dump);
        Ok(())
    }

    fn end_dump(&mut self, py: Python<'_>) -> PyResult<Option<u32>> {
        let dump = writing(self.dump.take().ok_or_else(closed))?;
        self.feed(py, |builder, pool| builder.end_dump(pool, dump))
    }

    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let builder = writing(self.builder.take().ok_or_else(closed))?;
        let summary = writing(run(py, self.threads, |pool| Ok(builder.finish(pool)))?)?;
        let fields = PyDict::new(py);
        fields.set_item("entities", summary.entities)?;
        fields.set_item("keys", summary.keys)?;
        fields.set_item("links", summary.links)?;
        fields.set_item("stray_aliases", summary.stray_aliases)?;
        fields.set_item("stray_links", summary.stray_links)?;
        fields.set_item("stray_example", summary.stray_example)?;
        Ok(fields)
    }

    /// Closes the scratch files, which Windows cannot delete while they are open.
    fn close(&mut self) {
        self.builder = None;
    }
}

#[pyfunction]
fn add_embeddings(
    py: Python<'_>,
    folder: PathBuf,
    tokens: Vec<String>,
    vectors: PyReadonlyArray2<'_, f32>,
) -> PyResult<()> {
    let vectors = vectors.as_slice()?;
    writing(py.detach(|| build::add_embeddings(&folder, &tokens, vectors)))
}

#[pyfunction]
fn alias_key(text: &str) -> String {
    kb::normalize(text)
}

#[pyfunction]
fn bare_key(text: &str) -> String {
    kb::bare(&kb::normalize(text)).to_owned()
}

/// Adds this file's classes and functions to the module.
pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("KB_MANIFEST", kb::MANIFEST)?;
    module.add_class::<Candidate>()?;
    module.add_class::<PyKnowledgeBase>()?;
    module.add_class::<PyBuilder>()?;
    module.add_function(wrap_pyfunction!(add_embeddings, module)?)?;
    module.add_function(wrap_pyfunction!(bare_key, module)?)?;
    module.add_function(wrap_pyfunction!(alias_key, module)?)
}
