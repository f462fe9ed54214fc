//! One task's candidate values for every mention of a document, with their features.

use std::ops::Range;

use crate::sparse::{Layout, Rows, Weights};

/// Options, numbered through the document in the order in which `rows` scores them.
#[derive(Clone, Debug)]
pub struct Choices {
    /// Each mention's first option, and the end of the last.
    pub starts: Vec<usize>,
    /// What each option stands for: a mention, a label or an entity.
    pub values: Vec<u32>,
    /// The features: a row for each option, or for a label task a row for each mention.
    pub rows: Rows,
    /// The classifier's log-probability of each option among its mention's, where there is one.
    pub scores: Vec<f32>,
    classifier: Option<Weights>,
    keeps_rows: bool,
}

impl Choices {
    /// No mentions yet.
    pub fn new(layout: Layout, width: usize) -> Self {
        let (rows, starts) = (Rows::new(layout, width), vec![0]);
        Self { starts, values: vec![], rows, scores: vec![], classifier: None, keeps_rows: true }
    }

    /// Scores each mention as it closes. Rows that are not kept never leave the processor's cache.
    #[must_use]
    pub fn scored(self, classifier: &Weights, keeps_rows: bool) -> Self {
        Self { classifier: Some(classifier.clone()), keeps_rows, ..self }
    }

    /// Closes the open row as an option of the open mention.
    #[inline]
    pub fn end_option(&mut self, value: u32) {
        self.values.push(value);
        self.rows.end();
    }

    /// Closes the open row, which scores every label, and with it the open mention.
    pub fn end_labels(&mut self) {
        self.rows.end();
        self.values.extend(0..self.rows.width() as u32);
        self.end_mention();
    }

    /// Adds a mention with the value and log-probability of each option, which have no features.
    pub fn push_mention(&mut self, options: impl IntoIterator<Item = (u32, f32)>) {
        for (value, score) in options {
            self.values.push(value);
            self.scores.push(score);
        }
        (self.rows.count()..self.values.len() / self.rows.width()).for_each(|_| self.rows.end());
        self.starts.push(self.values.len());
    }

    /// The total probability of a mention's options with this value, if it has any.
    pub fn probability(&self, mention: usize, value: u32) -> Option<f32> {
        let options = self.options(mention).filter(|&option| self.values[option] == value);
        options.map(|option| self.scores[option].exp()).reduce(|a, b| a + b)
    }

    /// Closes the open mention.
    pub fn end_mention(&mut self) {
        let first = self.starts[self.mentions()];
        self.starts.push(self.values.len());
        let Some(weights) = &self.classifier else { return };
        self.scores.resize(self.values.len(), 0.0);
        let width = self.rows.width();
        let first_row = if self.keeps_rows { first / width } else { 0 };
        for (row, scores) in (first_row..).zip(self.scores[first..].chunks_mut(width)) {
            self.rows.score_row(row, weights, scores);
        }
        log_softmax(&mut self.scores[first..]);
        if !self.keeps_rows {
            self.rows.clear();
        }
    }

    /// The number of mentions.
    pub fn mentions(&self) -> usize {
        self.starts.len() - 1
    }

    /// The options of a mention.
    #[inline]
    pub fn options(&self, mention: usize) -> Range<usize> {
        self.starts[mention]..self.starts[mention + 1]
    }
}

/// Turns scores into log-probabilities.
pub fn log_softmax(scores: &mut [f32]) {
    let best = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    // Terms this far below the best are lost in rounding, and most are.
    let near = scores.iter().map(|score| score - best).filter(|gap| *gap > -16.0);
    let total = best + near.map(f32::exp).sum::<f32>().ln();
    scores.iter_mut().for_each(|score| *score -= total);
}
