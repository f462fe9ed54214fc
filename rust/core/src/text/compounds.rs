//! Tokens that are one word: a `name` in backticks, and a word divided at a line's end.

use rustc_hash::FxHashSet;

use super::tokens::{Gap, Token};
use super::visible::SOFT_HYPHEN;

/// The most tokens between backticks.
const LONGEST: usize = 12;

/// Joins the tokens of `text` that are one word.
pub fn join<'a>(text: &'a str, tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let hyphenation = Hyphenation::of(tokens);
    let (mut joined, mut at) = (Vec::with_capacity(tokens.len()), 0);
    while let Some(&first) = tokens.get(at) {
        let rest = &tokens[at..tokens.len().min(at + LONGEST)];
        let length = if first.text == "`" { code(rest) } else { None };
        let length = length.unwrap_or_else(|| if hyphenation.divides(rest) { 3 } else { 1 });
        let last = rest[length - 1];
        let text = &text[first.byte..last.byte + last.text.len()];
        joined.push(Token { text, end: last.end, ..first });
        at += length;
    }
    joined
}

/// The word that a token spells, where that is not its text.
pub fn spelling(text: &str) -> Option<String> {
    let is_code = text.len() > 2 && text.starts_with('`') && text.ends_with('`');
    if !is_code && !text.contains(|c: char| c.is_whitespace() || matches!(c, 'ﬀ'..='ﬄ')) {
        return None;
    }
    let pieces = text.trim_matches('`').split_whitespace();
    let word: String = pieces.map(|piece| piece.trim_end_matches(is_hyphen)).collect();
    let ligatures = [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")];
    Some(ligatures.iter().fold(word, |word, &(one, letters)| word.replace(one, letters)))
}

fn is_hyphen(character: char) -> bool {
    matches!(character, '-' | '\u{2010}' | SOFT_HYPHEN)
}

fn code(tokens: &[Token]) -> Option<usize> {
    let mut inside = tokens[1..].iter().take_while(|token| token.gap == Gap::None);
    let length = inside.position(|token| token.text == "`")?;
    tokens[1].text.starts_with(char::is_alphanumeric).then_some(length + 2)
}

/// Tells "com-/pany" from "well-/known" by the words that the text has elsewhere.
#[derive(Default)]
struct Hyphenation {
    words: FxHashSet<String>,
    /// Whether the text is seen to divide words at all.
    is_usual: bool,
}

/// The halves of a word, if the tokens start with a hyphen at a line's end.
fn halves<'a>(tokens: &[Token<'a>]) -> Option<(&'a str, &'a str)> {
    let [head, hyphen, tail, ..] = tokens else { return None };
    (tail.gap == Gap::Line
        && hyphen.gap == Gap::None
        && hyphen.text.strip_prefix(is_hyphen) == Some("")
        && head.text.ends_with(char::is_alphabetic)
        && tail.text.starts_with(char::is_lowercase))
    .then_some((head.text, tail.text))
}

impl Hyphenation {
    fn of(tokens: &[Token]) -> Self {
        let mut known = Self::default();
        if tokens.windows(3).any(|three| halves(three).is_some()) {
            let is_half = |at: usize| {
                halves(&tokens[at..]).is_some() || (at > 1 && halves(&tokens[at - 2..]).is_some())
            };
            let whole = (0..tokens.len()).filter(|&at| !is_half(at));
            known.words = whole.map(|at| tokens[at].text.to_lowercase()).collect();
            let mut divided = tokens.windows(3).filter_map(halves);
            known.is_usual = divided.any(|(head, tail)| known.has(&[head, tail].concat()));
        }
        known
    }

    fn has(&self, word: &str) -> bool {
        self.words.contains(&word.to_lowercase())
    }

    fn divides(&self, tokens: &[Token]) -> bool {
        halves(tokens).is_some_and(|(head, tail)| {
            tokens[1].text.starts_with(SOFT_HYPHEN)
                || self.has(&[head, tail].concat())
                || (self.is_usual && !(self.has(head) && self.has(tail)))
        })
    }
}
