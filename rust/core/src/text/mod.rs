//! Tokens, sentences and paragraphs of raw text, by rule, in the style of English Universal
//! Dependencies. Offsets count code points of the untouched text, and the time is linear.

mod compounds;
mod layout;
mod lines;
pub mod markdown;
mod news;
mod sentences;
mod tokens;
mod turns;
mod visible;
mod words;

use crate::Result;
use crate::batch::Pool;
use crate::strings::Strings;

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
    /// The tokens whose word is not the text between their offsets, each with its word.
    pub spellings: Vec<(usize, String)>,
    /// The speaker of each sentence, empty before the first turn. Only a transcript has any.
    pub speakers: Vec<String>,
}

impl Segments {
    /// The word of each token of `text`.
    pub fn words(&self, text: &str) -> Strings {
        let bytes: Vec<_> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
        let ranges = self.starts.iter().zip(&self.ends);
        let mut words: Vec<_> =
            ranges.map(|(&start, &end)| &text[bytes[start]..bytes[end]]).collect();
        self.spellings.iter().for_each(|(token, word)| words[*token] = word);
        words.into_iter().collect()
    }
}

/// The versions of the rules. A stored model names its own, so none may change once released.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// Version 1: every visible character is in a token, and only a blank line ends a paragraph.
    Literal,
    /// Version 2: also reads lines, lists, datelines, turns, emphasis and invisible characters.
    Layout,
}

impl Rules {
    /// The rules that have this number.
    pub fn of(version: u32) -> Option<Self> {
        match version {
            1 => Some(Self::Literal),
            2 => Some(Self::Layout),
            _ => None,
        }
    }

    /// Splits `text`. It fails only when `pool` is stopped.
    pub fn segment(self, text: &str, pool: &Pool) -> Result<Segments> {
        match self {
            Self::Literal => segment(text, pool),
            Self::Layout => segment_layout(text, pool),
        }
    }
}

/// Splits `text` by [`Rules::Literal`]. It fails only when `pool` is stopped.
pub fn segment(text: &str, pool: &Pool) -> Result<Segments> {
    let mut tokens = tokens::split(text, pool)?;
    sentences::free_full_stops(&mut tokens);
    Ok(segments(&tokens))
}

fn segment_layout(source: &str, pool: &Pool) -> Result<Segments> {
    let visible = visible::Visible::of(source);
    let text = &*visible.text;
    let layout = layout::Layout::of(text, &tokens::split(text, pool)?);
    let mut tokens = compounds::join(text, &layout.tokens);
    sentences::free_full_stops(&mut tokens);
    let mut found = segments(&tokens);
    for (at, token) in tokens.iter().enumerate() {
        let range = visible.in_source(token.start..token.end);
        let shortened = || (range.len() > token.end - token.start).then(|| token.text.to_owned());
        let spelling = compounds::spelling(token.text).or_else(shortened);
        found.spellings.extend(spelling.map(|word| (at, word)));
        (found.starts[at], found.ends[at]) = (range.start, range.end);
    }
    if !layout.turns.is_empty() {
        let speaker = |&first: &usize| {
            let begun = layout.turns.partition_point(|turn| turn.0 <= tokens[first].start);
            layout.turns[..begun].last().map(|turn| turn.1.clone()).unwrap_or_default()
        };
        found.speakers = found.sentences.iter().map(speaker).collect();
    }
    Ok(found)
}

fn segments(tokens: &[tokens::Token]) -> Segments {
    let opens_paragraph = |&at: &usize| tokens[at].gap == tokens::Gap::Paragraph;
    Segments {
        starts: tokens.iter().map(|token| token.start).collect(),
        ends: tokens.iter().map(|token| token.end).collect(),
        sentences: sentences::starts(tokens),
        paragraphs: (0..tokens.len()).filter(opens_paragraph).collect(),
        ..Segments::default()
    }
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

/// Whether a token is an emoji, which is never a mention's head or edge.
pub fn is_emoji(word: &str) -> bool {
    word.starts_with(|c| matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f000}'..='\u{1faff}'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: RngSeed::Fixed(0),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn tokens_are_in_order_and_leave_out_only_white_space(
            text in r#"([aIsnt1é東.,:;'’"@#&/()\[\]!?…_ \n\r\u{301}-]|www|://|n't|Dr|km|The){0,30}"#
        ) {
            let found = segment(&text, &Pool::new(1).unwrap()).unwrap();
            let ranges = found.starts.iter().zip(&found.ends);
            prop_assert!(ranges.clone().all(|(start, end)| start < end));
            let covered: Vec<_> = ranges.flat_map(|(&start, &end)| start..end).collect();
            let visible = text.chars().enumerate().filter(|(_, letter)| !letter.is_whitespace());
            prop_assert_eq!(covered, visible.map(|(at, _)| at).collect::<Vec<_>>());
            prop_assert!(found.sentences.is_sorted_by(|a, b| a < b));
            prop_assert!(found.paragraphs.iter().all(|at| found.sentences.contains(at)));
        }
    }

    #[test]
    fn a_stopped_pool_interrupts_it() {
        let pool = Pool::new(1).unwrap();
        pool.stop();
        assert!(matches!(segment("Ada left.", &pool), Err(crate::Error::Interrupted)));
    }
}
