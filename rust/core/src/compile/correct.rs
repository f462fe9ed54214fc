//! Trains the corrections of a model, on all documents and with each fold left out.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Annotated, Compiler};
use crate::Result;
use crate::batch::Pool;
use crate::document::{Document, Mentions};
use crate::evidence::Source;
use crate::evidence::corrections::{Corrections, MENTION_BITS, shift};
use crate::features::{Choices, span};
use crate::learn::classifier::{self, Lesson, Settings};
use crate::sparse::Weights;

/// One table for each of `subsets`, from the lesson of each of its documents.
fn tables<'a>(
    pool: &Pool,
    lesson: impl Fn(usize) -> Option<&'a Lesson> + Sync,
    subsets: &[Vec<usize>],
    bits: u32,
    settings: Settings,
) -> Result<Vec<Weights>> {
    pool.map(subsets.len(), |subset| {
        let own: Vec<_> = subsets[subset].iter().filter_map(|&at| lesson(at)).collect();
        classifier::train(pool, &own, bits, settings).map(Arc::new)
    })
}

/// The mentions that a detector has put into a document.
pub fn found(document: &Document) -> Mentions {
    let Document { spans, heads, span_probabilities, .. } = document;
    Mentions {
        spans: spans.clone(),
        heads: heads.clone(),
        probabilities: span_probabilities.clone(),
    }
}

/// For each of `subsets`, the table that makes the `wanted` spans of those that were found in each
/// document. Unless it `drops`, a found mention teaches nothing.
pub fn fit_mentions(
    pool: &Pool,
    corpus: &[Annotated],
    wanted: &[Vec<(u32, u32)>],
    drops: bool,
    subsets: &[Vec<usize>],
    settings: Settings,
) -> Result<Vec<Weights>> {
    let lessons = pool.map(corpus.len().min(wanted.len()), |at| {
        let (document, wanted) = (&corpus[at].document, FxHashSet::from_iter(&wanted[at]));
        let empty = Choices::new(span::layout(MENTION_BITS), 1);
        let span::Decisions { mut choices, ends, offsets } =
            span::decisions(document, &found(document), empty);
        shift(&mut choices, &offsets);
        let mut costs = Vec::new();
        for (decision, &end) in ends.iter().enumerate() {
            let starts = &choices.values[choices.options(decision)][1..];
            let is_wanted = |&start: &u32| wanted.contains(&(start, end));
            let weight = f32::from(drops || decision >= document.spans.len());
            costs.push(weight * f32::from(starts.iter().any(is_wanted)));
            costs.extend(starts.iter().map(|start| weight * f32::from(!is_wanted(start))));
        }
        Ok((choices, costs))
    })?;
    tables(pool, |at| lessons.get(at), subsets, MENTION_BITS, settings)
}

impl Compiler {
    /// For each task, one table for each of `subsets`; none where `untrained` has none. They correct
    /// `sources`. `numbers` says which training document each is.
    pub fn fit_corrections(
        &self,
        pool: &Pool,
        (corpus, numbers): (&[Annotated], &[u32]),
        (sources, untrained): (&[Arc<dyn Source>], &Corrections),
        subsets: &[Vec<usize>],
        settings: Settings,
    ) -> Result<Vec<Vec<Weights>>> {
        let lessons = pool.map(corpus.len(), |at| {
            let Annotated { document, gold } = &corpus[at];
            let (mut kept, mut evidence) = (vec![None; self.settings.tasks.len()], Vec::new());
            for source in sources {
                evidence.extend(source.read(&[document], None, &Pool::inline())?);
            }
            evidence.push(Box::new(untrained.evidence(Some(&mut kept))));
            self.compile(document, &mut evidence, numbers.get(at).copied(), false)?;
            drop(evidence);
            let lesson = |(task, own): (_, Option<_>)| Some(self.lesson(own?, gold, task));
            Ok(Vec::from_iter(kept.into_iter().enumerate().map(lesson)))
        })?;
        let fit = |(task, table): (usize, &Option<Weights>)| {
            let subsets = if table.is_some() { subsets } else { &[] };
            let lesson = |at: usize| lessons.get(at)?[task].as_ref();
            tables(pool, lesson, subsets, self.settings.bits, settings)
        };
        untrained.tasks.iter().enumerate().map(fit).collect()
    }
}
