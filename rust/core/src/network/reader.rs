//! A whole network: from a batch of documents to what its heads make of their words.

use std::ops::Range;
use std::sync::Arc;

use super::arrays::{Arrays, require};
use super::heads::{Heads, Words};
use super::kernels::Kernel;
use super::recurrent::Recurrent;
use super::text::Text;
use crate::batch::Pool;
use crate::document::Document;
use crate::lexicon::Lexicon;
use crate::sparse::{Weights, table_length};
use crate::{Error, Result};

/// A thread reads about so many words at a time: enough rows to share each pass over the weights,
/// and few enough to stay in the cache.
const WORDS: usize = 1400;
/// So many such pieces are read before they are joined, so that a book is never in memory twice.
const WAVE: usize = 128;

const REVIEW: &str = "heads.review";

/// The values that a network chooses from.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Labels {
    pub types: Vec<String>,
    pub upos: Vec<String>,
    pub xpos: Vec<String>,
    pub relations: Vec<String>,
}

/// Consecutive rows of one document.
pub(super) struct Run<'a> {
    pub number: usize,
    pub document: &'a Document,
    pub text: &'a Text,
    pub rows: &'a [Range<usize>],
    pub words: Range<usize>,
}

/// A trunk and its heads.
pub struct Network {
    /// Without one, documents bring their own vectors.
    trunk: Option<(Recurrent, Arc<Lexicon>)>,
    /// The heads.
    pub heads: Heads,
    /// The names of their outputs.
    pub labels: Labels,
    /// The weights of a second look at its antecedents, if it has learned any.
    pub review: Option<Weights>,
}

/// The rows of all documents, in runs that add up to about [`WORDS`].
fn divided<'a>(documents: &[&'a Document], texts: &'a [Text]) -> Vec<Vec<Run<'a>>> {
    let (mut all, mut size) = (Vec::<Vec<Run>>::new(), WORDS);
    for (number, (document, text)) in documents.iter().zip(texts).enumerate() {
        let mut left = &text.rows[..];
        while let Some(first) = left.first() {
            if size >= WORDS {
                all.push(Vec::new());
                size = 0;
            }
            let count = left.partition_point(|row| size + row.start - first.start < WORDS);
            let (rows, words) = (&left[..count], first.start..left[count - 1].end);
            (left, size) = (&left[count..], size + words.len());
            if let Some(runs) = all.last_mut() {
                runs.push(Run { number, document, text, rows, words });
            }
        }
    }
    all
}

impl Network {
    /// Fails unless the arrays fit each other and the labels.
    pub fn load(
        mut arrays: Arrays,
        labels: Labels,
        lexicon: Option<Arc<Lexicon>>,
        kernel: Kernel,
    ) -> Result<Self> {
        let heads = Heads::load(&mut arrays, kernel)?;
        let Labels { types, upos, xpos, relations } = &labels;
        require(heads.labels() == [types, upos, xpos, relations].map(Vec::len), "heads")?;
        let trunk = match (Recurrent::load(&mut arrays, kernel)?, lexicon) {
            (None, _) => None,
            (Some(trunk), Some(lexicon)) => Some((trunk, lexicon)),
            _ => return Err(Error::Model("the network needs a lexicon, which is missing".into())),
        };
        require(trunk.iter().all(|own| own.0.width() == heads.width()), "trunk")?;
        let review =
            arrays.has(REVIEW).then(|| arrays.floats(REVIEW, table_length(super::REVIEW_BITS)));
        Ok(Self { trunk, heads, labels, review: review.transpose()?.map(Arc::new) })
    }

    /// Reads valid documents, and finds the mentions that are at least as probable as `threshold`.
    /// No document's result depends on the others, or on the threads.
    pub fn read(
        &self,
        documents: &[&Document],
        threshold: f32,
        pool: &Pool,
    ) -> Result<Vec<(Text, Words)>> {
        let width = self.heads.width();
        let fits = |own: &&Document| own.vectors.len() == own.words.len() * width;
        if self.trunk.is_none() && !documents.iter().all(fits) {
            return Err(Error::Model(format!("the network needs {width} values for each word")));
        }
        let texts = pool.map(documents.len(), |at| Ok(Text::new(documents[at])))?;
        let read = |runs: Vec<Run>| {
            let states = self.trunk.as_ref().map(|(trunk, lexicon)| trunk.read(&runs, lexicon));
            let mut left = states.as_ref().map(|own| own.values());
            let words = |Run { number, document, text, words, .. }| {
                let own = left.as_mut().and_then(|left| left.split_off(..words.len() * width));
                let given = || &document.vectors[words.start * width..words.end * width];
                let place = |word| text.segments.partition_point(|own| own.start < word);
                let segments = &text.segments[place(words.start)..place(words.end)];
                (number, self.heads.words(text, own.unwrap_or_else(given), segments, threshold))
            };
            Ok(runs.into_iter().map(words).collect::<Vec<_>>())
        };
        let mut each: Vec<Words> = texts.iter().map(|_| Words::default()).collect();
        let mut left = divided(documents, &texts);
        while !left.is_empty() {
            let wave = pool.consume(left.drain(..WAVE.min(left.len())).collect(), read)?;
            wave.into_iter().flatten().for_each(|(number, words)| each[number].append(words));
        }
        Ok(texts.into_iter().zip(each).collect())
    }
}
