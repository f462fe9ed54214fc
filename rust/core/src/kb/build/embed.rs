//! The two ends of learning embeddings: the text to learn from, and the vectors to store.
//!
//! The text aligns words and entities by anchors (Wang et al., 2014): a link's mention and its
//! entity are put among the words of its sentence, so that skip-gram gives all three one space.
//! A token is a word's key, a mention's key with `_` for spaces, or `@` and an entity's number.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use super::finish::Resolver;
use super::spill::{Fields, Run};
use super::wikitext::pieces;
use crate::batch::Pool;
use crate::kb::column::{Array, RowWriter};
use crate::kb::manifest::{Manifest, at};
use crate::kb::normalize;
use crate::{Error, Result};

/// A page's own entity recurs after this many of its words, as if the page linked to itself.
const STRIDE: usize = 12;

fn sentences(record: &[u8], resolver: &Resolver) -> String {
    let mut fields = Fields(record);
    let (page, mut out) = (resolver.entity(fields.text()), String::new());
    // Writing to a string cannot fail.
    let write_entity = |out: &mut String, entity| write!(out, "@{entity} ").unwrap_or(());
    for paragraph in fields.text().lines() {
        let mut words = 0;
        for (text, target) in pieces(paragraph) {
            let key = normalize(text);
            if let Some(entity) = target.and_then(|target| resolver.entity(target)) {
                write_entity(&mut out, entity);
                if key.contains(' ') {
                    out.extend([&key.replace(' ', "_"), " "]);
                }
            }
            for word in key.split_terminator(' ') {
                if let Some(page) = page.filter(|_| words % STRIDE == 0) {
                    write_entity(&mut out, page);
                }
                out.extend([word, " "]);
                words += 1;
            }
        }
        if words > 0 {
            out.push('\n');
        }
    }
    out
}

pub(super) fn write_corpus(pool: &Pool, texts: Run, resolver: &Resolver, to: &Path) -> Result<()> {
    let mut file = BufWriter::new(File::create(to).map_err(at(to))?);
    let write = |text: String| file.write_all(text.as_bytes()).map_err(at(to));
    texts.map(pool, |record| sentences(record, resolver), write)?;
    file.flush().map_err(at(to))
}

/// Adds a vector for each of the distinct `tokens` to a knowledge base that nobody has open.
///
/// Skip-gram vectors share a large common direction, which would make every cosine high, so their
/// mean is subtracted before they are scaled to unit length.
pub fn add_embeddings(folder: &Path, tokens: &[String], vectors: &[f32]) -> Result<()> {
    let dimensions = vectors.len().checked_div(tokens.len()).unwrap_or(0);
    let finite = vectors.iter().all(|value| value.is_finite());
    if dimensions == 0 || dimensions * tokens.len() != vectors.len() || !finite {
        return Err(Error::KnowledgeBase("the vectors do not fit their tokens".into()));
    }
    let mut mean = vec![0.0; dimensions];
    for vector in vectors.chunks_exact(dimensions) {
        let share = |value| f64::from(value) / tokens.len() as f64;
        mean.iter_mut().zip(vector).for_each(|(mean, &value)| *mean += share(value));
    }
    let entity = |token: &str| token.strip_prefix('@')?.parse::<u32>().ok();
    let mut rows: Vec<_> = tokens.iter().zip(vectors.chunks_exact(dimensions)).collect();
    rows.sort_by_cached_key(|(token, _)| entity(token));

    let (mut texts, mut entities) = (RowWriter::create(folder, "vector-texts")?, Vec::new());
    let mut file = BufWriter::new(File::create(folder.join("vectors.data")).map_err(at(folder))?);
    for (token, vector) in rows {
        match entity(token) {
            Some(entity) => entities.push(entity),
            None => texts.push(token.replace('_', " ").as_bytes())?,
        }
        let centred = vector.iter().zip(&mean).map(|(&value, mean)| f64::from(value) - mean);
        let length = centred.clone().map(|value| value * value).sum::<f64>().sqrt().max(1e-30);
        let unit: Vec<f32> = centred.map(|value| (value / length) as f32).collect();
        file.write_all(bytemuck::cast_slice(&unit)).map_err(at(folder))?;
    }
    file.flush().map_err(at(folder))?;
    texts.index()?;
    Array::write(folder, "vector-entities.data", &entities)?;
    Manifest::seal(folder)
}
