//! Corrects each candidate's probability, now that its span and its neighbours are known.

use super::classifier::{Input, Model, decide, features};
use super::sentence::{Candidate, Sentence, Token};
use crate::detect::corpus::Gold;
use crate::detect::spans::{Span, distance};

fn logit(probability: f32) -> f32 {
    let probability = probability.clamp(1e-3, 1.0 - 1e-3);
    (probability / (1.0 - probability)).ln()
}

/// Candidates come likeliest first, which is also the order in which they claim gold mentions.
pub fn judge(sentence: &mut Sentence, gold: &[Gold], model: &mut impl Model) {
    let (mut input, mut unclaimed) = (Input::default(), gold.to_vec());
    let candidates = sentence.candidates.clone();
    for (at, candidate) in candidates.iter().enumerate() {
        describe(sentence, &candidates, at, &mut input);
        let truth = (!gold.is_empty()).then(|| claim(&mut unclaimed, candidate.span));
        let prior = logit(candidate.span.probability);
        sentence.candidates[at].span.probability = decide(model, &mut input, prior, truth);
    }
}

/// Takes away the mention that `span` matches: by head in a tree, and otherwise exactly.
fn claim(gold: &mut [Gold], span: Span) -> bool {
    let tokens = span.start..span.end;
    let is_root =
        |at: usize, step: i16| step == 0 || !tokens.contains(&at.wrapping_add_signed(step.into()));
    if let Some(root) = tokens.clone().find(|&at| gold[at].governor.is_some_and(|g| is_root(at, g)))
    {
        return gold[root].mentions.iter_mut().any(|mention| mention.take().is_some());
    }
    tokens.clone().any(|at| {
        let edges = [span.start, span.end - 1].map(|edge| edge as i16 - at as i16);
        gold[at].mentions.contains(&Some(edges))
    })
}

fn describe(sentence: &Sentence, candidates: &[Candidate], at: usize, input: &mut Input) {
    let Candidate { span, fit } = candidates[at];
    let ([before, first], head) = (sentence.around(span.start, [-1, 0]), sentence.at(span.head));
    let [last, after] = sentence.around(span.end, [-1, 0]);
    let grade = |probability: f32| logit(probability).round() as i8;
    let (odds, fit, size) = (grade(span.probability), grade(fit), distance(span.end - span.start));
    let tokens = span.start..span.end;
    let count = |governor: fn(&Token) -> usize| {
        let inside = sentence.tokens[tokens.clone()].iter();
        inside.filter(|token| !tokens.contains(&governor(token))).count().min(3)
    };
    let roots = [count(|token| token.governor), count(|token| token.guess)];
    input.clear();
    features!(input.features, 0;
        0; odds; fit; odds / 2, fit / 2; head.tag, odds / 2; size, fit / 2; roots[0], roots[1];
        first.tag, head.tag, size.min(3); last.tag, after.tag; before.tag, first.tag;
        head.relation, head.coarse, size.min(3); head.word.shape, head.word.recurrence, size.min(3);
    );
    let overlaps = |other: &(usize, &Candidate)| {
        other.0 != at && other.1.span.start < span.end && span.start < other.1.span.end
    };
    for (_, Candidate { span: other, .. }) in candidates.iter().enumerate().filter(overlaps).take(8)
    {
        let order = [other.start.cmp(&span.start), other.end.cmp(&span.end)];
        let (rival, apart) = (grade(other.probability) / 2, other.head.abs_diff(span.head).min(3));
        features!(input.features, 1;
            order[0] as i8, order[1] as i8, apart, rival;
            order[0] as i8, order[1] as i8, rival > 0, head.coarse, sentence.at(other.head).coarse;
        );
    }
}
