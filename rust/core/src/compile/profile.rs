//! The floor under the time of compiling a document, for benchmarks.

use std::hint::black_box;
use std::time::Instant;

use super::Compiler;
use crate::document::Document;
use crate::evidence::sparse::{Classifiers, first_pass};
use crate::features::antecedents;
use crate::sparse::{Rows, Weights};

impl Compiler {
    /// The seconds that the classifiers' weight lookups take, given the features.
    pub fn lookup_seconds(&self, document: &Document, classifiers: &Classifiers) -> f64 {
        let timed = |rows: Rows, weights: &Weights| {
            let began = Instant::now();
            black_box(rows.scores(weights));
            began.elapsed().as_secs_f64()
        };
        let (analysis, first) = (self.analyse(document), classifiers.first_pass.as_ref());
        let tasks = classifiers.tasks.iter().enumerate().filter_map(|(task, weights)| {
            Some(timed(self.features(&analysis, task, first, None).ok()?.rows, weights.as_ref()?))
        });
        let shortlists = || antecedents::choices(&analysis, self.settings.window, first_pass());
        tasks.chain(first.map(|weights| timed(shortlists().rows, weights))).sum()
    }
}
