//! Splits text at white space, and each piece into tokens. A grapheme is never divided.

use unicode_segmentation::UnicodeSegmentation;

use super::{plain, words};
use crate::Result;
use crate::batch::Pool;

/// How far a rule may look ahead without consuming. The bound keeps the time linear.
const LOOKAHEAD: usize = 64;

/// What separates a token from the one before, from the least to the most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    None,
    Space,
    /// A line break, which ends no sentence by itself.
    Line,
    Sentence,
    Paragraph,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    /// Where `text` starts in bytes. `start` and `end` count code points.
    pub byte: usize,
    pub start: usize,
    pub end: usize,
    pub gap: Gap,
}

fn is_space(character: char) -> bool {
    character.is_whitespace()
        || character.is_control()
        || matches!(character, '\u{200b}' | '\u{feff}')
}

pub fn split<'a>(text: &'a str, pool: &Pool) -> Result<Vec<Token<'a>>> {
    let mut tokens = Vec::new();
    // For each grapheme of a piece: its first character, and its offsets in bytes and code points.
    let (mut letters, mut offsets) = (Vec::new(), Vec::new());
    let (mut byte, mut point, mut line_breaks) = (0, 0, 2);
    while let Some(first) = text[byte..].chars().next() {
        let rest = &text[byte..];
        if is_space(first) {
            let run = rest.bytes().take_while(|&next| next == b'\r').count();
            line_breaks += match first {
                '\r' if rest[run..].starts_with('\n') => 0,
                '\r' => run,
                '\n' | '\u{b}' | '\u{85}' | '\u{2028}' => 1,
                '\u{c}' | '\u{2029}' => 2,
                _ => 0,
            };
            byte += run.max(first.len_utf8());
            point += run.max(1);
            continue;
        }
        let piece = &rest[..rest.find(is_space).unwrap_or(rest.len())];
        letters.clear();
        offsets.clear();
        for grapheme in piece.graphemes(true) {
            letters.extend(grapheme.chars().next().map(plain));
            offsets.push((byte, point));
            byte += grapheme.len();
            point += grapheme.chars().count();
        }
        offsets.push((byte, point));
        let next = text[byte..].chars().take(LOOKAHEAD).find(|&next| !is_space(next));
        let mut gap = [Gap::Space, Gap::Line, Gap::Paragraph][line_breaks.min(2)];
        let mut at = 0;
        while at < letters.len() {
            pool.check()?;
            let length = token_length(&letters, at, next);
            let (from, to) = (offsets[at], offsets[at + length]);
            let text = &text[from.0..to.0];
            tokens.push(Token { text, byte: from.0, start: from.1, end: to.1, gap });
            gap = Gap::None;
            at += length;
        }
        line_breaks = 0;
    }
    Ok(tokens)
}

/// The length of the token at `at`. `next` is the first character of the following piece.
fn token_length(piece: &[char], at: usize, next: Option<char>) -> usize {
    let rest = &piece[at..];
    let attached = at > 0 && (piece[at - 1].is_alphanumeric() || piece[at - 1] == '.');
    if is_letter(rest[0]) {
        return address(rest).or_else(|| dotted(rest)).unwrap_or_else(|| word(rest, next));
    }
    let letters = run(&rest[1..], is_letter);
    let digits = run(&rest[1..], |c| c.is_ascii_digit());
    match rest[0] {
        '\'' if attached && is_clitic(&rest[1..=letters]) => 1 + letters,
        '\'' if at == 0 && is_elision(&rest[1..=letters]) && !rest[1..].contains(&'\'') => {
            1 + letters
        }
        '@' | '#' if !attached && letters > digits => 1 + letters,
        '.' if at == 0 && digits > 0 => 1 + digits,
        ':' | ';' if at == 0 && matches!(rest[1..], [')' | '(' | 'D' | 'P'] | ['-', _]) => {
            rest.len()
        }
        '!' | '?' => run(rest, |c| matches!(c, '!' | '?')),
        '.' | '…' => run(rest, |c| matches!(c, '.' | '…')),
        mark @ ('-' | '–' | '—' | '*' | '=' | '~' | '#' | '+') => run(rest, |c| c == mark),
        _ => 1,
    }
}

fn run(letters: &[char], test: impl Fn(char) -> bool) -> usize {
    letters.iter().take_while(|&&letter| test(letter)).count()
}

/// Whether a character joins its neighbours in a word. Han and kana are written without spaces,
/// so each is a token.
fn is_letter(character: char) -> bool {
    let unspaced =
        matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..);
    (character.is_alphanumeric() && !unspaced) || character == '_'
}

fn lower(letters: &[char]) -> String {
    letters.iter().take(LOOKAHEAD).map(char::to_ascii_lowercase).collect()
}

fn is_clitic(letters: &[char]) -> bool {
    matches!(lower(letters).as_str(), "s" | "m" | "d" | "re" | "ve" | "ll")
}

/// Whether an apostrophe before these letters is part of the word, as in '90s.
fn is_elision(letters: &[char]) -> bool {
    matches!(letters, ['0'..='9', '0'..='9'] | ['0'..='9', '0', 's'] | ['e', 'm'])
        || is_clitic(letters)
}

/// The length of a leading URL or e-mail address.
fn address(rest: &[char]) -> Option<usize> {
    let ahead = &rest[..rest.len().min(LOOKAHEAD)];
    let name = run(ahead, |c| c.is_ascii_alphanumeric());
    let is_url = match ahead[name..] {
        [':', '/', '/', _, ..] => name > 0,
        ['.', _, ..] => lower(&ahead[..name]) == "www",
        [':', _, ..] => matches!(lower(&ahead[..name]).as_str(), "doi" | "mailto"),
        _ => false,
    };
    let mut end = if is_url {
        let mut depth = 0;
        let outside = rest.iter().position(|&c| {
            depth += i64::from(matches!(c, '(' | '[')) - i64::from(matches!(c, ')' | ']'));
            depth < 0 || matches!(c, '"' | '<' | '>' | '—' | '。' | '，')
        });
        outside.unwrap_or(rest.len())
    } else {
        let in_name = |c| is_letter(c) || matches!(c, '.' | '-' | '+');
        let local = run(ahead, in_name);
        if ahead.get(local) != Some(&'@') || !is_letter(*rest.get(local + 1)?) {
            return None;
        }
        local + 1 + run(&rest[local + 1..], in_name)
    };
    while matches!(rest[end - 1], '.' | ',' | ';' | ':' | '!' | '?' | '\'' | '…') {
        end -= 1;
    }
    Some(end)
}

/// The length of leading letters with full stops, such as U.S. or a.m.
fn dotted(rest: &[char]) -> Option<usize> {
    let is_initial = |pair: &&[char]| pair[0].is_alphabetic() && pair[1] == '.';
    let initials = rest.chunks_exact(2).take_while(is_initial).count();
    (initials > 1).then_some(2 * initials)
}

/// Whether the mark at `at` is inside the word that starts `rest`, whose last part began at `part`.
fn joins(rest: &[char], part: usize, at: usize) -> bool {
    let Some(&after) = rest.get(at + 1).filter(|&&after| is_letter(after)) else { return false };
    let before = rest[at - 1];
    let numeric = before.is_numeric() && after.is_numeric();
    let following = &rest[at + 1..][..run(&rest[at + 1..], is_letter)];
    match rest[at] {
        ',' => numeric && following.len() <= 5,
        ':' | '/' => numeric,
        '.' => {
            numeric
                || (after.is_lowercase() && !before.is_numeric())
                || (part == 0
                    && words::ABBREVIATIONS.contains(&*lower(&rest[..=at + following.len()])))
        }
        '&' => before.is_uppercase() && after.is_uppercase() && at - part <= 2,
        '\'' => !is_clitic(following),
        '\u{ad}' | '·' => true,
        '-' => {
            let is_phone = numeric && at - part == 3 && following.len() == 4;
            is_phone || words::PREFIXES.contains(&*lower(&rest[part..at]))
        }
        _ => false,
    }
}

/// The length of a leading word or number, without its clitics and with an abbreviation's stop.
fn word(rest: &[char], next: Option<char>) -> usize {
    let (mut part, mut end) = (0, run(rest, is_letter));
    while end < rest.len() && joins(rest, part, end) {
        part = end + 1;
        end = part + run(&rest[part..], is_letter);
    }
    let form = lower(&rest[..end]);
    if end > 3 && end <= LOOKAHEAD && form.ends_with("n't") {
        return end - 3;
    }
    if let Some(first) = words::fused(&form).filter(|_| end > 3 || rest[1].is_lowercase()) {
        return first;
    }
    let number = run(&rest[..end], |c| matches!(c, '0'..='9' | '.' | ',' | ':'));
    if number > 0 && words::UNITS.contains(&*lower(&rest[number..end])) {
        return number;
    }
    if rest.get(end) != Some(&'.') || rest.get(end + 1) == Some(&'.') {
        return end;
    }
    let (form, next) = (form.as_str(), rest.get(end + 1).copied().or(next));
    let is_abbreviation = words::LEADING.contains(form)
        || words::ABBREVIATIONS.contains(form)
        || matches!(form, "mr" | "mrs" | "dr")
        || (rest[0].is_uppercase()
            && (end == 1 || words::TITLES.contains(form) || words::CAPITALISED.contains(form)))
        || (words::BEFORE_NUMBER.contains(form) && next.is_some_and(char::is_numeric));
    end + usize::from(is_abbreviation)
}
