//! The features of a mention for a label task, such as its type.

use super::mention::Kind;
use super::token::{NONE, lower};
use super::{Analysis, Choices, Group, bucket, tenths};
use crate::sparse::{Rows, feature, key};
use crate::{hash, lexicon};

fn spelling(word: &str, rows: &mut Rows) {
    let from_end =
        |count: usize| word.char_indices().rev().nth(count - 1).map_or(word, |(at, _)| &word[at..]);
    let prefix = word.char_indices().nth(4).map_or(word, |(at, _)| &word[..at]);
    feature!(rows, "suffix 2", hash::name(from_end(2)));
    feature!(rows, "suffix 3", hash::name(from_end(3)));
    feature!(rows, "suffix 4", hash::name(from_end(4)));
    feature!(rows, "prefix", hash::name(prefix));
}

fn row(analysis: &Analysis, at: usize, buffer: &mut String, rows: &mut Rows) {
    let mention = &analysis.mentions[at];
    let (head, kind) = (analysis.head(mention), mention.kind);
    let (previous, next) = (analysis.word_beside(mention, -1), analysis.word_beside(mention, 1));
    let (before, after) = analysis.repeats[at];
    let shapes = analysis.tokens[mention.core.start as usize..mention.core.end as usize].iter();
    feature!(rows, "bias");
    feature!(rows, "form", mention.form, mention.number);
    feature!(rows, "head", head.word);
    feature!(rows, "stem", mention.stem);
    feature!(rows, "text", mention.text);
    feature!(rows, "first", analysis.word(mention.start));
    feature!(rows, "last", analysis.word(mention.end - 1));
    feature!(rows, "previous", previous);
    feature!(rows, "next", next);
    feature!(rows, "previous, kind", previous, kind);
    feature!(rows, "next, kind", next, kind);
    feature!(rows, "previous two", previous, analysis.word_beside(mention, -2));
    feature!(rows, "next two", next, analysis.word_beside(mention, 2));
    feature!(rows, "length", kind, bucket(mention.end - mention.start));
    feature!(
        rows,
        "shapes",
        shapes.fold(0, |hash, token| hash << 3 | (token.shape as u64 + 1)),
        kind
    );
    feature!(rows, "tag", head.tag);
    feature!(rows, "gender", kind, mention.gender);
    feature!(rows, "repeats", kind, before.min(3), after.min(2));
    spelling(lower(analysis.document.words.get(mention.head as usize), buffer), rows);
    for word in analysis.content(mention.start..mention.end).take(8) {
        feature!(rows, "word", analysis.tokens[word].stem, word > mention.head as usize);
    }
    if let Some(&probability) = analysis.document.span_probabilities.get(at) {
        let odds = (probability.max(1e-3) / (1.0 - probability).max(1e-3)).ln();
        feature!(rows, "detector", tenths(probability));
        rows.add_real("detector's odds", key!("detector's odds"), odds);
    }
    let governor = analysis.governor(mention).filter(|_| analysis.groups.has(Group::Syntax));
    if let Some(governor) = governor {
        let case = analysis.word(head.case);
        feature!(rows, "relation", head.relation, kind);
        feature!(rows, "governor", head.relation, governor.stem);
        feature!(rows, "governor, case", governor.stem, case);
        feature!(rows, "case, stem", case, mention.stem);
        feature!(rows, "case, kind", case, kind, mention.parent != NONE);
    }
    if analysis.groups.has(Group::Lexicon) {
        feature!(rows, "class", head.class(0), kind);
        feature!(rows, "finer class", head.class(1));
        feature!(rows, "finest class", head.class(2));
        feature!(rows, "lean", kind, mention.lean);
        if kind == Kind::Name {
            rows.add_real(
                "given name",
                key!("given name", mention.human, mention.core.len().min(3)),
                2.0,
            );
        }
        if let Some(governor) = governor {
            feature!(rows, "governor's class", mention.role, governor.class(1));
        }
        if !kind.is_pronoun() {
            let [head, span] = analysis.mention_vectors(at);
            rows.add_vector("head vector", key!("head vector"), &head, 2.0);
            rows.add_vector("span vector", key!("span vector"), &span, 2.0);
        }
        let around = mention.start.saturating_sub(8)..mention.end + 8;
        let context = analysis.vector(analysis.content(around).take(24));
        rows.add_vector("context vector", key!("context vector"), &context, 1.0);
    }
}

/// Features of a mention that is nothing but a common noun, so that a classifier can label what an
/// entity is said to be.
pub fn noun(analysis: &Analysis, stem: u64, rows: &mut Rows) {
    feature!(rows, "head", stem);
    feature!(rows, "stem", stem);
    feature!(rows, "last", stem);
    feature!(rows, "word", stem, false);
    if let Some((lexicon, entry)) = analysis.lexicon.and_then(|own| Some((own, own.get(stem)?))) {
        let mut vector = [0.0; lexicon::WIDTH];
        lexicon.add_vector(entry, 1.0, &mut vector);
        lexicon::normalize(&mut vector);
        feature!(rows, "class", entry.classes[0], Kind::Nominal);
        feature!(rows, "finer class", entry.classes[1]);
        feature!(rows, "finest class", entry.classes[2]);
        rows.add_vector("head vector", key!("head vector"), &vector, 2.0);
        rows.add_vector("span vector", key!("span vector"), &vector, 2.0);
    }
}

/// One row for each mention, as wide as there are labels.
pub fn choices(analysis: &Analysis, mut choices: Choices) -> Choices {
    let mut buffer = String::new();
    for at in 0..analysis.mentions.len() {
        row(analysis, at, &mut buffer, &mut choices.rows);
        choices.end_labels();
    }
    choices
}
