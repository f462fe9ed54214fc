//! The key under which a name is looked up. Stored keys depend on it: a change needs a new
//! [`VERSION`](super::VERSION).

use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{UnicodeNormalization, char::decompose_compatible};

/// The alias key of `text`: its runs of letters and digits, without case or accents, joined by
/// single spaces.
///
/// Punctuation only separates, so the key does not depend on how the text was tokenised. For the
/// same reason `n't`, each Han or kana character and each of `+ # $ % € £ ¥` stand alone. `&` is
/// `and`.
pub fn normalize(text: &str) -> String {
    let mut key = Key { text: String::with_capacity(text.len()), inside: false, negation: false };
    if text.is_ascii() {
        text.chars().for_each(|letter| key.push(letter.to_ascii_lowercase()));
    } else {
        // Decomposed, these would add letters to the word before them.
        for letter in text.chars().filter(|letter| !matches!(letter, '™' | '℠')) {
            let letter = if letter == '´' { '\'' } else { letter };
            decompose_compatible(letter, |part| {
                part.to_lowercase().for_each(|part| key.fold(part))
            });
        }
    }
    key.end_word();
    if key.text.is_ascii() { key.text } else { key.text.nfc().collect() }
}

struct Key {
    text: String,
    /// The last character continues a word.
    inside: bool,
    /// The latest word follows a longer word's final `n` and an apostrophe.
    negation: bool,
}

impl Key {
    fn fold(&mut self, letter: char) {
        let plain = match letter {
            // Accents, Hebrew and Arabic vowel points, and what is invisible.
            '\u{300}'..='\u{36f}' | '\u{1ab0}'..='\u{1aff}' | '\u{1dc0}'..='\u{1dff}' => "",
            '\u{5b0}'..='\u{5bd}' | '\u{64b}'..='\u{652}' | 'ʻ' | 'ʾ' | 'ʿ' => "",
            '\u{ad}' | '\u{200c}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => "",
            '\u{fe00}'..='\u{fe0f}' => "",
            '’' | '‘' | 'ʼ' => "'",
            'ß' => "ss",
            'æ' => "ae",
            'œ' => "oe",
            'þ' => "th",
            'ø' => "o",
            'ł' => "l",
            'đ' | 'ð' => "d",
            'ħ' => "h",
            'ı' => "i",
            'ς' => "σ",
            _ => return self.push(letter),
        };
        plain.chars().for_each(|letter| self.push(letter));
    }

    fn push(&mut self, letter: char) {
        match letter {
            'a'..='z' | '0'..='9' => self.extend_word(letter),
            // Kana's voicing marks belong to the character before them.
            '\u{3099}' | '\u{309a}' if !self.text.is_empty() => self.text.push(letter),
            '&' => self.alone("and"),
            '+' | '#' | '$' | '%' | '€' | '£' | '¥' => {
                self.alone(letter.encode_utf8(&mut [0; 4]));
            }
            '\u{3041}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}'
                if letter.is_alphabetic() =>
            {
                self.alone(letter.encode_utf8(&mut [0; 4]));
            }
            _ if letter.is_alphanumeric() || is_combining_mark(letter) => self.extend_word(letter),
            _ => {
                let stem = self.text.strip_suffix('n').filter(|_| self.inside && letter == '\'');
                let negation = stem.is_some_and(|stem| !stem.is_empty() && !stem.ends_with(' '));
                self.end_word();
                self.negation = negation;
            }
        }
    }

    fn extend_word(&mut self, letter: char) {
        if !self.inside && !self.text.is_empty() {
            self.text.push(' ');
        }
        self.text.push(letter);
        self.inside = true;
    }

    fn end_word(&mut self) {
        // Treebank tokenisers split "don't" into "do" and "n't".
        if self.negation && self.inside && self.text.ends_with("n t") {
            self.text.insert(self.text.len() - 3, ' ');
        }
        self.inside = false;
        self.negation = false;
    }

    fn alone(&mut self, word: &str) {
        self.end_word();
        word.chars().for_each(|letter| self.extend_word(letter));
        self.inside = false;
    }
}

/// `name` without a final `(qualifier)`, or else without what follows its first comma.
pub(super) fn without_qualifier(name: &str) -> Option<&str> {
    let bracket = name.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
    bracket.or_else(|| name.split_once(", ")).map(|(short, _)| short)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_share_a_key() {
        for (key, spellings) in [
            ("u s", ["U.S.", "U.S", "u. s."]),
            ("jean paul", ["Jean - Paul", "Jean–Paul", "JEAN_PAUL"]),
            ("women s", ["Women 's", "Women’s", "Women´s"]),
            ("do n t stop", ["Don't Stop", "Do n’t stop", "(DON'T) stop!"]),
            ("lodz strasse", ["Łódź Straße", "LODZ STRASSE", "Ło\u{301}dz\u{a0}Stras\u{ad}se"]),
            ("at and t", ["AT&T", "AT & T™", "ＡＴ and Ｔ"]),
            ("c + +", ["C++", "C ++", "c + +"]),
            ("東 京 ガ ス", ["東京ガス", "東京 ガス", "東京ｶﾞｽ"]),
            ("οδοσ", ["ΟΔΟΣ", "οδός", "Οδος"]),
            ("", ["", " ... ", "“”"]),
        ] {
            assert_eq!(spellings.map(normalize), [key; 3]);
        }
    }

    #[test]
    fn vowel_signs_stay_in_their_word() {
        assert_eq!(normalize("दिल्ली"), "दिल्ली");
    }

    #[test]
    fn a_qualifier_is_a_final_bracket_or_follows_a_comma() {
        assert_eq!(without_qualifier("Paris, Texas (film)"), Some("Paris, Texas"));
        assert_eq!(without_qualifier("Paris, Texas"), Some("Paris"));
        assert_eq!(without_qualifier("(I) Can"), None);
    }
}
