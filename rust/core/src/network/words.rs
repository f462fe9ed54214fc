//! What a recurrent trunk is told of each word: hashed facts, and the lexicon's vector.

use super::Text;
use crate::document::Document;
use crate::hash::{self, mix};
use crate::lexicon::{Entry, Lexicon};

/// The number of facts. The first is the word itself.
pub const FACTS: usize = 7;

/// The kinds of the word's characters, with runs cut to two.
fn shape(word: &str) -> u64 {
    let (mut shape, mut last) = (0, ['\0'; 2]);
    for letter in word.chars().take(24) {
        let kind = match letter {
            _ if letter.is_uppercase() => 'X',
            _ if letter.is_alphabetic() => 'x',
            _ if letter.is_numeric() => 'd',
            _ => letter,
        };
        if last != [kind; 2] {
            shape = mix(shape, kind as u64);
        }
        last = [last[1], kind];
    }
    shape
}

fn letters(letters: impl Iterator<Item = char>, count: usize) -> u64 {
    letters.take(count).fold(0, |hash, letter| mix(hash, letter.to_ascii_lowercase() as u64))
}

/// The rows of the facts of the word `at` in a table of `rows`, and its entry in the lexicon.
pub fn describe(
    document: &Document,
    text: &Text,
    lexicon: &Lexicon,
    at: usize,
    rows: usize,
) -> ([usize; FACTS], Option<Entry>) {
    let (spelled, word) = (document.words.get(at), text.words[at]);
    let entry = lexicon.get(word.key).or_else(|| lexicon.get_unaccented(spelled));
    let before = at.checked_sub(1).map(|before| text.words[before]);
    let speaker = |sentence: u32| text.speakers[sentence as usize].key;
    let starts = before.map_or(2, |before| match () {
        () if speaker(before.sentence) != speaker(word.sentence) => 3,
        () if before.paragraph != word.paragraph => 2,
        () => u64::from(before.sentence != word.sentence),
    });
    let capital = u64::from(word.capital.is_some());
    let facts = [
        word.key,
        letters(spelled.chars().rev(), 2),
        letters(spelled.chars().rev(), 4),
        letters(spelled.chars(), 3),
        shape(spelled),
        entry.map_or(99, |own| u64::from(own.gender) * 2 + u64::from(own.given_name)) * 2 + capital,
        (starts * 2 + u64::from(word.quotation != 0)) * 2 + capital,
    ];
    let row = |kind: usize| hash::scramble(mix(kind as u64 + 1, facts[kind])) % rows as u64;
    (std::array::from_fn(|kind| row(kind) as usize), entry)
}
