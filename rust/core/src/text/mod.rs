//! Tokens, sentences and paragraphs of raw text, by rule, in the style of English Universal
//! Dependencies. Offsets count code points of the untouched text, and the time is linear.

mod sentences;
mod tokens;
mod words;

use crate::Result;
use crate::batch::Pool;

/// Where a text's tokens, sentences and paragraphs are.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Segments {
    /// The first code point of each token.
    pub starts: Vec<usize>,
    /// One past the last code point of each token.
    pub ends: Vec<usize>,
    /// The first token of each sentence.
    pub sentences: Vec<usize>,
    /// The first token of each paragraph. Each also starts a sentence.
    pub paragraphs: Vec<usize>,
}

/// Splits `text`. It fails only when `pool` is stopped.
pub fn segment(text: &str, pool: &Pool) -> Result<Segments> {
    let mut tokens = tokens::split(text, pool)?;
    sentences::free_full_stops(&mut tokens);
    let opens_paragraph = |&at: &usize| tokens[at].gap == tokens::Gap::Paragraph;
    Ok(Segments {
        starts: tokens.iter().map(|token| token.start).collect(),
        ends: tokens.iter().map(|token| token.end).collect(),
        sentences: sentences::starts(&tokens),
        paragraphs: (0..tokens.len()).filter(opens_paragraph).collect(),
    })
}

/// The ASCII mark that a typographic quote, apostrophe or hyphen stands for.
pub fn plain(character: char) -> char {
    match character {
        '‘' | '’' | '‚' | '‛' | 'ʼ' | '´' | '`' | '′' | '‹' | '›' => '\'',
        '“' | '”' | '„' | '‟' | '″' | '«' | '»' => '"',
        '\u{2010}' | '\u{2011}' => '-',
        other => other,
    }
}
