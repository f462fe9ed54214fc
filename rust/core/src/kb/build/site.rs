//! What differs between wikis: how a link names a page, and which letters after it belong to it.

use html_escape::decode_html_entities;
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::entity::tidy;

/// The languages in which the capital of `i` is `İ`.
const DOTTED_CAPITAL: [&str; 4] = ["tr", "az", "kk", "kaa"];

#[derive(Clone, Default)]
pub(super) struct Site {
    /// Such as `enwiki`.
    pub database: String,
    pub language: String,
    pub case_sensitive: bool,
    /// The local names of two namespaces, in lower case.
    pub file: String,
    pub category: String,
}

/// A link's target without percent escapes, and without the direction marks that get pasted in.
pub(super) fn decoded(target: &str) -> String {
    let is_mark = |letter| matches!(letter, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}');
    let target = percent_decode_str(target).decode_utf8_lossy();
    let target = decode_html_entities(&target);
    if target.is_ascii() {
        target.into_owned()
    } else {
        target.replace(is_mark, "").nfc().collect()
    }
}

impl Site {
    /// The id of the page that a link's target names, once that is [`decoded`].
    pub fn id(&self, target: &str) -> String {
        let title = tidy(&target.split('#').next().unwrap_or_default().replace('_', " "));
        let mut id = title.replace(' ', "_");
        if let Some(first) = id.chars().next().filter(|_| !self.case_sensitive) {
            id.replace_range(..first.len_utf8(), self.capital(first).encode_utf8(&mut [0; 4]));
        }
        id
    }

    fn capital(&self, letter: char) -> char {
        let mut upper = letter.to_uppercase();
        match letter {
            'i' if DOTTED_CAPITAL.contains(&self.language.as_str()) => 'İ',
            // Georgian's upper case is for whole words, and no title starts with it.
            '\u{10d0}'..='\u{10ff}' => letter,
            _ if upper.len() == 1 => upper.next().unwrap_or(letter),
            _ => letter,
        }
    }

    /// The letters at the start of `after` that join the link before them: `[[bus]]es`.
    ///
    /// MediaWiki lists them for each language. This takes any alphabet's small letters instead.
    pub fn trail<'a>(&self, after: &'a str) -> &'a str {
        let language = self.language.split('-').next().unwrap_or_default();
        let joins = |letter: char| match (language, letter) {
            ("zh", _) => false,
            ("" | "en", _) => letter.is_ascii_lowercase(),
            // From Thai to Burmese, in Khmer and in East Asia, the word's end is not in the text.
            (_, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..) => false,
            _ => (letter.is_alphabetic() && !letter.is_uppercase()) || is_combining_mark(letter),
        };
        &after[..after.find(|letter| !joins(letter)).unwrap_or(after.len())]
    }
}
