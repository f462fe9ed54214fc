//! A text as its reader sees it: without invisible characters and marks of emphasis.

use std::borrow::Cow;
use std::ops::Range;

/// Marks that are further apart than this many bytes are no pair.
const LONGEST_EMPHASIS: usize = 600;

pub const SOFT_HYPHEN: char = '\u{ad}';

pub struct Visible<'a> {
    pub text: Cow<'a, str>,
    /// For each character that was left out, the number of visible ones before it.
    left_out: Vec<usize>,
}

impl<'a> Visible<'a> {
    pub fn of(source: &'a str) -> Self {
        let mut hidden = emphasis(source);
        if !source.is_ascii() {
            let invisible = source.char_indices().filter(|&(at, c)| is_invisible(source, at, c));
            hidden.extend(invisible.map(|(at, c)| at..at + c.len_utf8()));
        }
        if hidden.is_empty() {
            return Self { text: source.into(), left_out: Vec::new() };
        }
        hidden.sort_unstable_by_key(|range| range.start);
        let (mut text, mut left_out) = (String::with_capacity(source.len()), Vec::new());
        let (mut byte, mut points) = (0, 0);
        for range in hidden {
            let kept = &source[byte..range.start];
            text.push_str(kept);
            points += kept.chars().count();
            byte = range.end;
            left_out.extend(source[range].chars().map(|_| points));
        }
        text.push_str(&source[byte..]);
        Self { text: text.into(), left_out }
    }

    /// Where a range of visible code points is in the source. Nothing hidden is at its edges.
    pub fn in_source(&self, range: Range<usize>) -> Range<usize> {
        let start = range.start + self.left_out.partition_point(|&at| at <= range.start);
        start..range.end + self.left_out.partition_point(|&at| at < range.end)
    }
}

fn is_invisible(text: &str, at: usize, character: char) -> bool {
    let before = || text[..at].chars().next_back();
    let rest = &text[at + character.len_utf8()..];
    match character {
        // One that divides a word at a line's end is seen.
        SOFT_HYPHEN => {
            let next_line = rest.strip_prefix("\r\n").or_else(|| rest.strip_prefix(['\n', '\r']));
            !(before().is_some_and(char::is_alphabetic)
                && next_line.is_some_and(|line| line.starts_with(char::is_lowercase)))
        }
        // The joiners are part of the spelling of emoji, and of Persian and Indian scripts.
        '\u{200c}' | '\u{200d}' => {
            before().is_none_or(|c| c < '\u{600}' || matches!(c, '\u{1e00}'..='\u{206f}'))
        }
        '\u{200b}' | '\u{2060}' | '\u{feff}' => true,
        // Marks of writing direction.
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' => true,
        '\u{2066}'..='\u{2069}' => true,
        _ => false,
    }
}

/// The bytes of the marks around `_words_`, `*words*` and `**words**`.
fn emphasis(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut found, mut end) = (text.as_bytes(), Vec::new(), 0);
    // For each mark and each length of its run, where one is open.
    let mut open = [[None::<usize>; 3]; 2];
    while let Some(ahead) = memchr::memchr2(b'*', b'_', &bytes[end..]) {
        let start = end + ahead;
        let length = bytes[start..].iter().take_while(|&&byte| byte == bytes[start]).count();
        end = start + length;
        let Some(slot) = open[usize::from(bytes[start] == b'_')].get_mut(length - 1) else {
            continue;
        };
        let before = text[..start].chars().next_back().unwrap_or(' ');
        let after = text[end..].chars().next().unwrap_or(' ');
        let closes = !before.is_whitespace() && !after.is_alphanumeric();
        match slot.filter(|&first| closes && start - first <= LONGEST_EMPHASIS) {
            Some(first) => {
                found.extend([first..first + length, start..end]);
                *slot = None;
            }
            None if !(before.is_alphanumeric() || before == '/' || after.is_whitespace()) => {
                *slot = Some(start);
            }
            None => {}
        }
    }
    found
}
