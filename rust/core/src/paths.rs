//! How surely each mention is one entity with the mention that names its cluster. One link says
//! little about that: the probability is summed over all paths of antecedents between the two.

use crate::decisions::{SUPPORT, odds};
use crate::example::Example;

impl Example {
    /// For each mention, the evidence from which that is calibrated. The last value is 1 for the
    /// mentions that name a cluster: the first with a proper noun for a head and those with the same
    /// word, or else all that are no pronouns, or else the first mention.
    pub fn paths(&self) -> Vec<[f32; SUPPORT]> {
        let (problem, count) = (&self.problem, self.problem.mentions());
        let (Some(task), Some((_, document))) = (problem.antecedent, &self.source) else {
            return vec![[0.0; SUPPORT]; count];
        };
        let (task, clusters) = (&problem.tasks[task], problem.clusters(&self.output));
        let cluster = |at: usize| clusters[at] as usize;
        let head = |at: usize| {
            document.heads.get(at).map_or(document.spans[at].1 - 1, |&own| own) as usize
        };
        let tagged = |at, tag| document.upos.get(head(at)) == tag;
        let links = |at: usize| {
            let all =
                task.options(at).map(|own| (task.values[own] as usize, task.scores[own].exp()));
            all.filter(move |&(other, _)| other != at && cluster(other) == cluster(at))
        };
        let mut anchors = vec![None; count];
        let described = (0..count).filter(|&at| !tagged(at, "PRON"));
        for at in (0..count).filter(|&at| tagged(at, "PROPN")).chain(described).chain(0..count) {
            anchors[cluster(at)].get_or_insert(at);
        }
        let anchor = |at| anchors[cluster(at)].unwrap_or(at);
        let names = |at| {
            let [own, name] = [at, anchor(at)].map(|own| document.words.get(head(own)));
            match tagged(anchor(at), "PROPN") {
                true => own == name && tagged(at, "PROPN"),
                false => at == anchor(at) || !tagged(at, "PRON"),
            }
        };

        // Back from the anchor to the mentions before it, and then on from all of those.
        let mut reach: Vec<f32> = (0..count).map(|at| f32::from(names(at))).collect();
        for at in (0..count).rev().filter(|&at| at <= anchor(at)) {
            let own = reach[at];
            links(at).for_each(|(other, share)| reach[other] += own * share);
        }
        let describe = |at: usize| {
            let through: f32 = links(at).map(|(other, share)| share * reach[other]).sum();
            reach[at] = (reach[at] + (1.0 - reach[at]) * through).min(1.0);
            if names(at) {
                return [0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
            }
            [
                odds(reach[at]),
                if tagged(at, "PRON") { odds(reach[at]) } else { 0.0 },
                odds(document.span_probabilities.get(at).copied().unwrap_or(0.99)),
                f32::from(tagged(at, "PRON")),
                f32::from(tagged(anchor(at), "PROPN")),
                0.0,
            ]
        };
        (0..count).map(describe).collect()
    }
}
