//! The parts of reading CoNLL-U that touch every token: its rows, and the brackets of `Entity=`.

mod entities;
mod table;

pub use entities::{Fields, Span, percent_decoded, spans};
pub use table::{Row, Table};

const MOST_FAULTS: usize = 1000;

/// What is wrong with a document, in the order in which it was found.
#[derive(Debug, Default)]
pub struct Faults(
    /// Each fault's line, counted from 0, its cause and its fix.
    pub Vec<(usize, String, String)>,
);

impl Faults {
    fn add(&mut self, line: usize, cause: String, fix: &str) {
        if self.0.len() < MOST_FAULTS {
            self.0.push((line, cause, fix.to_owned()));
        }
    }
}

/// `text.split(mark)` for an ASCII `mark`; the standard one is slower on pieces this short.
fn split(text: &str, mark: u8) -> impl Iterator<Item = &str> {
    split_at_most(text, usize::MAX, mark)
}

fn split_at_most(text: &str, pieces: usize, mark: u8) -> impl Iterator<Item = &str> {
    let mut at = 0;
    text.as_bytes().splitn(pieces, move |&byte| byte == mark).map(move |piece| {
        at += piece.len() + 1;
        &text[at - piece.len() - 1..at - 1]
    })
}

/// A user's text, short and with control characters escaped, for a message.
fn shown(text: &str) -> String {
    let mut letters = text.chars();
    let start: String = letters.by_ref().take(56).flat_map(char::escape_debug).collect();
    format!("'{start}{}", if letters.next().is_some() { "..." } else { "'" })
}
