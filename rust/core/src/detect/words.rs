//! What a detector is told about each word.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::hash::mix;
use crate::lexicon::{self, Entry, Lexicon};
use crate::text::plain;

/// How many tokens away another use of a word still counts.
const NEARBY: usize = 500;

/// Hashed facts about one token.
#[derive(Clone, Copy, Default)]
pub struct Word {
    /// Its letters in lower case.
    pub form: u64,
    /// Its runs of capitals, small letters, digits and marks, and whether it is a given name.
    pub shape: u64,
    /// Its last one to four letters.
    pub suffixes: [u64; 4],
    pub prefix: u64,
    /// Its classes in the lexicon from coarse to fine, or 0.
    pub classes: [u64; 3],
    pub entry: Option<Entry>,
    /// How close its last and next use are, below [`RECURRENCES`]. Some schemes mark a modifier or
    /// a verb only if the text refers to it again.
    pub recurrence: u8,
    /// Bits for whether those uses differ in the word before, in the word after, and in shape.
    pub variety: u8,
    pub is_emoji: bool,
}

/// The number of values of [`Word::recurrence`].
pub const RECURRENCES: usize = 9;

impl Word {
    fn new(word: &str, lexicon: Option<&Lexicon>) -> Self {
        let is_emoji = crate::text::is_emoji(word);
        // Corpora have hardly any of these marks, so each is read as a common one of its kind.
        let word = match word {
            _ if is_emoji => "—",
            "<" | "{" => "(",
            ">" | "}" => ")",
            "|" | "^" | "\\" => "—",
            _ => word,
        };
        let composed: String = word.nfc().map(plain).collect();
        let (mut shape, mut last, mut runs) = (0, ' ', 0);
        let mut letters = Vec::with_capacity(word.len());
        for letter in composed.chars() {
            let class = match letter {
                _ if letter.is_uppercase() => 'X',
                _ if letter.is_alphabetic() => 'x',
                _ if letter.is_numeric() => 'd',
                _ => letter,
            };
            if (class != last || class == 'd') && runs < 5 {
                (shape, runs) = (mix(shape, class.into()), runs + 1);
            }
            last = class;
            letters.extend(letter.to_lowercase());
        }
        let of = |letters: &[char]| letters.iter().fold(1, |sum, &letter| mix(sum, letter.into()));
        let entry = lexicon.and_then(|lexicon| {
            let find = |word: &str| lexicon.get(lexicon::key(word));
            let last_part = || composed.rsplit_once('-').and_then(|(_, part)| find(part));
            find(&composed).or_else(last_part).or_else(|| lexicon.get_unaccented(&composed))
        });
        if composed.starts_with(char::is_uppercase) && entry.is_some_and(|entry| entry.given_name) {
            shape = mix(shape, 1);
        }
        Self {
            form: of(&letters),
            shape,
            suffixes: [1, 2, 3, 4].map(|size| of(&letters[letters.len().saturating_sub(size)..])),
            prefix: of(&letters[..letters.len().min(3)]),
            classes: entry.map_or([0; 3], |entry| entry.classes.map(|class| 1 + u64::from(class))),
            entry,
            recurrence: 0,
            variety: 0,
            is_emoji,
        }
    }
}

/// The facts about each word of one document.
pub fn describe(text: &[String], lexicon: Option<&Lexicon>) -> Vec<Word> {
    let mut known = FxHashMap::default();
    let lookup = |word| *known.entry(word).or_insert_with(|| Word::new(word, lexicon));
    let mut words: Vec<_> = text.iter().map(String::as_str).map(lookup).collect();
    let mut latest = FxHashMap::<u64, usize>::default();
    for at in 0..words.len() {
        let earlier = latest.insert(words[at].form, at);
        let Some(earlier) = earlier.filter(|earlier| at - earlier <= NEARBY) else { continue };
        let closeness = 1 + u8::from(at - earlier <= NEARBY / 10);
        let form = |at: usize, step| words.get(at.wrapping_add_signed(step)).map(|word| word.form);
        let differs = |step| u8::from(form(at, step) != form(earlier, step));
        let recased = u8::from(words[at].shape != words[earlier].shape);
        let variety = differs(-1) | differs(1) << 1 | recased << 2;
        for (at, weight) in [(at, 1), (earlier, 3)] {
            words[at].recurrence += weight * closeness;
            words[at].variety |= variety;
        }
    }
    words
}
