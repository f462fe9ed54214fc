//! Pronouns that are on no English list, as all of another language's are.
//!
//! They share one form, so a template over forms cannot tell "il" from "nous". These have the word.

use super::chains::Chain;
use super::mention::{Form, Mention};
use super::token::NONE;
use super::{Analysis, Group, bucket};
use crate::hash;
use crate::sparse::{Rows, feature};

/// The word of such a pronoun, where these templates are in use.
#[inline]
pub fn unlisted(analysis: &Analysis, mention: &Mention) -> Option<u64> {
    let applies = mention.form == Form::OtherPronoun && analysis.groups.has(Group::Pronouns);
    applies.then_some(mention.text)
}

/// What a mention shows of its person, gender and number: a pronoun itself, or a phrase's article.
fn marker(analysis: &Analysis, mention: &Mention) -> u64 {
    if mention.end - mention.start > 1 || mention.kind.is_pronoun() {
        analysis.word(mention.start)
    } else {
        mention.kind as u64
    }
}

/// The features of such a pronoun with an antecedent that are cheap enough for the first pass.
pub fn rough(analysis: &Analysis, word: u64, at: usize, other: usize, rows: &mut Rows) {
    let (mention, earlier) = (&analysis.mentions[at], &analysis.mentions[other]);
    let same = earlier.text == word;
    let sentences = bucket(mention.sentence.abs_diff(earlier.sentence));
    feature!(rows, "word, marker", word, marker(analysis, earlier));
    feature!(rows, "word, sentences", word, sentences, same);
    feature!(rows, "word, mentions", word, bucket((at - other) as u32), same);
    feature!(rows, "word, kind", word, earlier.kind, earlier.parent != NONE);
}

/// All its features with an antecedent, whose provisional chain is `chain`.
pub fn pair(
    analysis: &Analysis,
    word: u64,
    at: usize,
    other: usize,
    chain: &Chain,
    rows: &mut Rows,
) {
    let (mention, earlier) = (&analysis.mentions[at], &analysis.mentions[other]);
    let head = analysis.document.words.get(earlier.head as usize);
    let ending = head.char_indices().last().map_or(head, |(at, _)| &head[at..]);
    let opens = analysis.tokens[earlier.start as usize].initial;
    rough(analysis, word, at, other, rows);
    feature!(rows, "word, ending", word, hash::name(ending), earlier.kind);
    feature!(rows, "word, opening", word, opens, earlier.sentence == mention.sentence);
    feature!(rows, "word, chain size", word, bucket(chain.size));
    for member in [chain.first, chain.last].map(|at| &analysis.mentions[at as usize]) {
        feature!(rows, "word, member's marker", word, marker(analysis, member));
    }
}
