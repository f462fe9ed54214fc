//! A greedy tagger. A second pass, in the other direction, sees tags on both sides.

use super::classifier::{Input, Model, best, features, to_errors};
use super::sentence::{Sentence, Token, UNKNOWN};
use crate::detect::corpus::Gold;

/// Tags the sentence with `counts` universal and specific tags, of which one may be 0.
pub fn tag(sentence: &mut Sentence, counts: [usize; 2], gold: &[Gold], model: &mut impl Model) {
    let columns = [0..counts[0], counts[0]..counts[0] + counts[1]];
    let (mut input, mut scores) = (Input::default(), vec![0.0; columns[1].end]);
    for at in 0..sentence.len() {
        describe(sentence, at, &mut input);
        model.score(&mut input, &mut scores);
        let [universal, specific] =
            columns.clone().map(|range| (best(&scores, range.clone()) - range.start) as u16);
        let token = &mut sentence.tokens[at];
        token.coarse = if counts[0] > 0 { universal } else { specific };
        token.tag = if counts[1] > 0 { specific } else { universal };
        let Some(gold) = gold.get(at) else { continue };
        for (range, right) in columns.clone().into_iter().zip(gold.classes) {
            match right {
                Some(right) => to_errors(&mut scores[range], right.into()),
                None => scores[range].fill(0.0),
            }
        }
        model.learn(&input, &scores);
    }
}

fn describe(sentence: &Sentence, at: usize, input: &mut Input) {
    let [l2, l1, own, r1, r2] = sentence.around(at, [-2, -1, 0, 1, 2]);
    let (word, before, after) = (own.word, l1.word, r1.word);
    input.clear();
    features!(input.features, 0;
        word.form; word.prefix; word.shape, word.entry.is_some(); word.shape, word.variety;
        word.suffixes[0]; word.suffixes[1]; word.suffixes[2]; word.suffixes[3];
        word.classes[1]; word.classes[2]; word.suffixes[1], word.shape;
        before.shape, word.shape, after.shape; l2.word.shape, before.shape, word.shape, word.suffixes[0];
        l1.tag; l1.tag, l2.tag; l1.tag, word.form; l1.tag, word.suffixes[1];
        before.form; before.form, word.form; l2.word.form;
        after.form; after.form, word.form; r2.word.form; after.suffixes[1]; after.classes[1];
    );
    // Only the first pass reads the word's vector, which costs more than all else.
    if own.tag == UNKNOWN {
        sentence.add_vector(at, 0, input);
        return;
    }
    // The nearest tags of other kinds reach over adverbs and runs of nouns.
    let other = |token: &&Token| token.coarse != l1.coarse;
    let earlier = sentence.tokens[..at].iter().rev().take(6).find(other).unwrap_or(l2);
    features!(input.features, 1;
        own.tag, own.coarse; own.tag, l1.tag; own.tag, r1.tag; own.tag, before.form;
        r1.tag; r1.tag, r2.tag; l1.tag, r1.tag; r1.tag, word.form; r1.tag, word.suffixes[1];
        l1.coarse, r1.coarse, word.form; r1.coarse, r2.coarse, word.form;
        earlier.word.form, l1.coarse; earlier.tag, l1.coarse, own.tag;
    );
}
