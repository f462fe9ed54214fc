//! Times the parts of compiling a document, for benchmarks.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Instant;

use super::{Classifiers, Compiler};
use crate::document::Document;
use crate::features::antecedents;
use crate::problem::Kind;

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let began = Instant::now();
    (black_box(work()), began.elapsed().as_secs_f64())
}

impl Compiler {
    /// Adds the seconds of `analysis`, `antecedents` (the first pass), `features`, `candidates` and
    /// `factors`, which together are all of it, and of the classifiers' weight `lookups` among them.
    ///
    /// Each part is run again on its own, and `factors` is what they leave of the whole.
    pub fn profile(
        &self,
        document: &Document,
        classifiers: &Classifiers,
        seconds: &mut BTreeMap<&'static str, f64>,
    ) {
        let mut add = |part, time: f64| *seconds.entry(part).or_default() += time;
        let (analysis, time) = timed(|| self.analyse(document));
        add("analysis", time);
        add("factors", timed(|| self.compile(&analysis, classifiers, None, false)).1);
        let (window, first_pass) = (self.settings.window, &classifiers.first_pass);
        let context = || self.context(&analysis, first_pass, None);
        for (task, weights) in classifiers.tasks.iter().enumerate() {
            let kind = self.settings.tasks[task].kind;
            let empty = || self.empty(task, false);
            let mut own = context();
            let time = timed(|| self.choices(&mut own, task, empty().scored(weights, false))).1;
            add(if kind == Kind::Candidate { "candidates" } else { "features" }, time);
            add("factors", -time);
            let rows = self.choices(&mut context(), task, empty()).rows;
            add("lookups", timed(|| rows.scores(weights)).1);
            if kind == Kind::Antecedent {
                let scored = self.first_pass().scored(first_pass, false);
                let time = timed(|| {
                    antecedents::keep(
                        &antecedents::choices(&analysis, window, scored),
                        self.settings.antecedents,
                    )
                })
                .1;
                add("antecedents", time);
                add("features", -time);
                let rows = antecedents::choices(&analysis, window, self.first_pass()).rows;
                add("lookups", timed(|| rows.scores(first_pass)).1);
            }
        }
    }
}
