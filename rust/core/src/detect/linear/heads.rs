//! The probability that each token heads a mention, and that it heads two.

use super::classifier::{Input, Model, decide, features};
use super::sentence::{NOWHERE, Sentence, UNKNOWN};
use crate::detect::corpus::Gold;

/// The rows of dense weights: for the word, its two neighbours and its governor.
pub const ROWS: usize = 4;
/// A less likely head is not considered further.
pub const FAINT: f32 = 0.03;

pub fn find(sentence: &mut Sentence, gold: &[Gold], model: &mut impl Model) {
    let mut dependents = vec![Vec::new(); sentence.len()];
    for (at, token) in sentence.tokens.iter().enumerate().filter(|t| t.1.governor != NOWHERE) {
        dependents[token.governor].push(at);
    }
    let mut input = Input::default();
    for (at, dependents) in dependents.iter().enumerate() {
        let truth = |level: usize| gold.get(at).map(|gold| gold.mentions[level].is_some());
        describe(sentence, at, dependents, &mut input);
        let one = decide(model, &mut input, 0.0, truth(0));
        let mut two = 0.0;
        if truth(0).unwrap_or(one >= FAINT) {
            describe_outer(sentence, at, dependents, &mut input);
            two = one * decide(model, &mut input, 0.0, truth(1));
        }
        sentence.tokens[at].heads = [one, two];
    }
}

fn describe(sentence: &Sentence, at: usize, dependents: &[usize], input: &mut Input) {
    let [l2, l1, own, r1, r2] = sentence.around(at, [-2, -1, 0, 1, 2]);
    let (word, before, after) = (own.word, l1.word, r1.word);
    let (tag, relation) = (own.tag, own.relation);
    input.clear();
    features!(input.features, 0;
        0; word.form; word.form, tag; tag, own.coarse; word.classes[0], tag; word.classes[1];
        word.classes[2]; word.suffixes[1], tag; word.suffixes[2]; word.prefix; word.shape, tag;
        before.form, tag; after.form, tag; before.form, word.form; word.form, after.form;
        before.form, word.form, after.form; l2.word.form, before.form, tag;
        tag, after.form, r2.word.form; word.form, r2.word.form; word.form, r1.tag;
        word.form, l1.tag; word.form, r1.tag, r2.tag; l1.tag, tag; tag, r1.tag;
        l1.tag, tag, r1.tag; tag, r1.tag, r2.tag; l2.tag, l1.tag, tag;
        before.shape, word.shape, after.shape; word.shape, after.shape, r2.word.shape, tag;
        after.classes[1], tag; before.classes[1], tag; after.classes[2], word.shape;
        tag, relation, word.recurrence; tag, relation, word.variety, word.recurrence > 0;
        word.shape, word.variety, after.shape, after.variety, after.recurrence > 0;
    );
    for (row, step) in [-1, 0, 1].into_iter().enumerate() {
        sentence.add_vector(at.wrapping_add_signed(step), row, input);
    }
    if relation == UNKNOWN {
        return;
    }
    let (above, side) = (sentence.at(own.governor), own.governor < at);
    let agrees = own.guess == own.governor;
    let relations =
        dependents.iter().fold(0_u64, |set, &at| set | 1 << (sentence.at(at).relation % 64));
    features!(input.features, 1;
        relation; relation, tag, agrees; relation, word.form; relation, word.classes[1];
        relation, tag, above.tag, side; relation, own.coarse, above.word.form;
        word.form, above.word.form; relation, own.coarse, above.relation;
        relation, own.coarse, above.word.classes[1]; relation, word.shape, above.word.shape;
        relation, l1.relation, r1.relation; tag, relations; relation, relations; word.form, relations;
        tag, sentence.at(own.guess).tag, own.guess < at, own.guess.abs_diff(at) == 1;
        r1.governor == at, l1.governor == at, r1.guess == at, l1.guess == at, tag;
    );
    sentence.add_vector(own.governor, 3, input);
    for dependent in dependents.iter().take(8).map(|&at| sentence.at(at)) {
        features!(input.features, 2;
            dependent.relation, own.coarse; dependent.word.form, own.coarse, relation;
        );
    }
    // Whether "it" is empty shows in its governor's other dependents.
    if own.governor != NOWHERE && dependents.is_empty() {
        let siblings = sentence.tokens[at + 1..].iter().take(12);
        for sibling in siblings.filter(|token| token.governor == own.governor) {
            features!(input.features, 3; word.form, sibling.relation, above.coarse;);
        }
    }
}

fn describe_outer(sentence: &Sentence, at: usize, dependents: &[usize], input: &mut Input) {
    let [own, r1, r2, r3] = sentence.around(at, [0, 1, 2, 3]);
    input.clear();
    features!(input.features, 4;
        0; own.tag; own.relation; own.word.form; r1.word.form; r1.word.form, r2.tag;
        own.tag, r1.tag, r2.tag, r3.tag; own.word.recurrence, own.tag, r1.tag;
    );
    for dependent in dependents.iter().take(8).map(|&at| sentence.at(at)) {
        features!(input.features, 5;
            dependent.relation; dependent.relation, dependent.tag, own.tag;
            dependent.relation, own.relation; dependent.relation, own.word.shape, r1.tag;
        );
    }
}
