//! One CoNLL-U document as Python's lists.

use std::borrow::Cow;

use mtsp_core::conllu::{Faults, Fields, Span, Table, percent_decoded, spans};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use rustc_hash::FxHashMap;

/// Makes each distinct string once: most cells of a column repeat.
struct Strings<'py, 'a>(Python<'py>, FxHashMap<Cow<'a, str>, Bound<'py, PyString>>);

impl<'py, 'a> Strings<'py, 'a> {
    fn get(&mut self, text: impl Into<Cow<'a, str>>) -> Bound<'py, PyString> {
        let py = self.0;
        self.1.entry(text.into()).or_insert_with_key(|text| PyString::new(py, text)).clone()
    }
}

/// What a declared field is to a mention.
#[derive(Clone, Copy)]
enum Role {
    Id,
    Type,
    Link,
    Head,
    Label,
    Raw,
}

impl Role {
    fn named(name: &str) -> Self {
        match name {
            "id" => Self::Id,
            "type" => Self::Type,
            "link" => Self::Link,
            "head" => Self::Head,
            "label" => Self::Label,
            _ => Self::Raw,
        }
    }
}

type Text<'py> = Option<Bound<'py, PyString>>;

/// The spans of `Entity=`, with a list for each of their properties.
#[derive(Default, IntoPyObject)]
struct Spans<'py> {
    lines: Vec<usize>,
    firsts: Vec<usize>,
    lasts: Vec<usize>,
    starts: Vec<usize>,
    ends: Vec<usize>,
    types: Vec<Text<'py>>,
    links: Vec<Text<'py>>,
    heads: Vec<Text<'py>>,
    labels: Vec<Bound<'py, PyDict>>,
    extras: Vec<Bound<'py, PyDict>>,
}

/// A document's cells; `_core.pyi` describes the keys.
#[derive(IntoPyObject)]
pub struct Parsed<'py> {
    columns: Vec<Bound<'py, PyList>>,
    sentence_starts: Vec<usize>,
    governors: Option<Vec<i64>>,
    comments: Vec<String>,
    special: Vec<(usize, usize, usize, Vec<String>)>,
    spans: Spans<'py>,
    faults: Vec<(usize, String, String)>,
}

fn convert<'py, 'a>(
    found: &[Span<'a>],
    table: &Table,
    fields: &Fields,
    roles: &[(Role, Bound<'py, PyString>)],
    strings: &mut Strings<'py, 'a>,
) -> PyResult<Spans<'py>> {
    let mut all = Spans::default();
    for span in found {
        let (labels, extra) = (PyDict::new(strings.0), PyDict::new(strings.0));
        let (mut kind, mut link, mut head) = (None, None, None);
        for (value, (role, key)) in span.values(fields).zip(roles) {
            match role {
                _ if value.is_empty() => {}
                Role::Type => kind = Some(strings.get(percent_decoded(value))),
                Role::Link => link = Some(strings.get(percent_decoded(value))),
                Role::Head => head = Some(strings.get(value)),
                Role::Label => labels.set_item(key, strings.get(percent_decoded(value)))?,
                Role::Id | Role::Raw => extra.set_item(key, strings.get(value))?,
            }
        }
        let last = &table.rows[span.last];
        all.lines.push(table.rows[span.first].line);
        all.firsts.push(span.first);
        all.lasts.push(span.last);
        all.starts.push(table.rows[span.first].token);
        all.ends.push(last.token + usize::from(last.is_word));
        all.types.push(kind);
        all.links.push(link);
        all.heads.push(head);
        all.labels.push(labels);
        all.extras.push(extra);
    }
    Ok(all)
}

/// Each sentence's comments, joined, and then those after the last word.
fn comments(table: &Table) -> Vec<String> {
    let starts = &table.sentence_starts;
    let mut texts = vec![String::new(); starts.len() + 1];
    for &(token, line) in &table.comments {
        let sentence = starts.partition_point(|&start| start <= token);
        let text = &mut texts[sentence - usize::from(token < table.size)];
        if !text.is_empty() {
            text.push('\n');
        }
        text.push_str(line);
    }
    texts
}

/// Splits one document, or returns `None` if it has more than `most` rows, comments or mentions.
#[pyfunction]
pub fn split_conllu<'py>(
    py: Python<'py>,
    text: &str,
    declaration: &str,
    roles: Vec<(String, Bound<'py, PyString>)>,
    most: usize,
) -> PyResult<Option<Parsed<'py>>> {
    let roles: Vec<_> = roles.into_iter().map(|(role, key)| (Role::named(&role), key)).collect();
    let fields = Fields {
        declaration,
        count: roles.len(),
        id: roles.iter().position(|(role, _)| matches!(role, Role::Id)).unwrap_or(roles.len()),
        open_ended: matches!(declaration.rsplit('-').next(), Some("identity" | "other")),
    };
    let mut faults = Faults::default();
    let Some(table) = Table::read(text, most, &mut faults) else { return Ok(None) };
    let Some(found) = spans(&table, &fields, most, &mut faults) else { return Ok(None) };
    let mut strings = Strings(py, FxHashMap::default());
    strings.1.reserve(table.size.min(1 << 16) * 2);
    let words: Vec<_> = table.words().collect();
    let mut columns = Vec::new();
    for column in [1, 2, 3, 4, 5, 7, 8] {
        columns.push(PyList::new(py, words.iter().map(|row| strings.get(row.cells[column])))?);
    }
    columns.push(PyList::new(py, words.iter().map(|row| strings.get(&*row.misc)))?);
    let special = table.rows.iter().enumerate().filter(|(_, row)| !row.is_word).map(|(at, row)| {
        let cells = row.cells.iter().copied().chain([&*row.misc]).map(str::to_owned);
        (at, row.line, row.token, cells.collect())
    });
    Ok(Some(Parsed {
        columns,
        sentence_starts: table.sentence_starts.clone(),
        governors: table.governors(&mut faults),
        comments: comments(&table),
        special: special.collect(),
        spans: convert(&found, &table, &fields, &roles, &mut strings)?,
        faults: faults.0,
    }))
}
