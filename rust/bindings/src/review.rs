//! The training of a network's review.

use mtsp_core::features::Choices;
use mtsp_core::problem::Kind;
use mtsp_core::review::Proposals;
use mtsp_core::review::fit::{Text, fit};
use pyo3::prelude::*;

use crate::batch::{PyBatch, require};
use crate::compiler::{PyWeights, Training};
use crate::runtime::run;

/// See [`fit`]. The batch's first tasks hold a network's antecedents and its `types`. Each lesson
/// is whether its labels are open, and the cluster of each mention.
#[pyfunction]
pub fn fit_review(
    batch: PyRef<PyBatch>,
    lessons: Vec<(bool, Vec<u32>)>,
    types: Vec<String>,
    training: Training,
    threads: usize,
) -> PyResult<PyWeights> {
    let mut read = Vec::new();
    for (example, (open, gold)) in batch.examples.iter().zip(&lessons) {
        let (problem, mentions) = (&example.problem, gold.len());
        let fits = matches!(&problem.tasks[..], [links, own, ..] if links.kind == Kind::Antecedent
            && problem.mentions() == mentions
            && own.scores.len() == mentions * types.len());
        require(fits, "the lessons do not fit the batch")?;
        let (links, mut antecedents) = (&problem.tasks[0], Choices::new(problem.layout, 1));
        for at in 0..mentions {
            let options = links.options(at);
            antecedents.push_mention(options.map(|own| (links.values[own], links.scores[own])));
        }
        let shares = Vec::from_iter(problem.tasks[1].scores.iter().map(|score| score.exp()));
        read.extend(example.source.as_ref().map(|own| (own, antecedents, shares, gold, *open)));
    }
    let weights = run(batch.py(), threads, |pool| {
        let texts = pool.map(read.len(), |at| {
            let ((compiler, document), antecedents, shares, gold, open) = &read[at];
            let proposals = Proposals::new(antecedents, shares, &types);
            Ok(Text { analysis: compiler.analyse(document), proposals, gold, open: *open })
        })?;
        fit(pool, &texts, training.seeded(0))
    })?;
    Ok(PyWeights(weights))
}
