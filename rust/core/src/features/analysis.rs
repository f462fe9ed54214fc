//! Everything about a document that is worked out once, before any template is filled.

use rustc_hash::FxHashMap;

use super::mention::{self, Mention};
use super::token::{self, Token};
use super::voice::{self, Voice};
use super::{Group, Groups};
use crate::document::Document;
use crate::lexicon::{self, Lexicon, Vector, WIDTH};
use crate::simd::wide;

/// A document's tokens and mentions, as features see them.
pub struct Analysis<'a> {
    /// The document.
    pub document: &'a Document,
    /// The groups of templates in use.
    pub groups: Groups,
    /// The lexicon, where its group is in use.
    pub lexicon: Option<&'a Lexicon>,
    /// The tokens.
    pub tokens: Vec<Token>,
    /// The mentions.
    pub mentions: Vec<Mention>,
    /// The voice at each mention.
    pub voices: Vec<Voice>,
    /// The unit vector of each mention's head; empty without a lexicon.
    pub head_vectors: Vec<Vector>,
    /// The unit vector of each mention's content words; empty without a lexicon.
    pub span_vectors: Vec<Vector>,
    /// For each mention, how many mentions before it and after it have its stem.
    pub repeats: Vec<(u32, u32)>,
}

impl<'a> Analysis<'a> {
    /// Analyses a document that has passed [`Document::validate`].
    pub fn new(document: &'a Document, groups: Groups, lexicon: Option<&'a Lexicon>) -> Self {
        let lexicon = lexicon.filter(|_| groups.has(Group::Lexicon));
        let tokens = token::tokens(document, lexicon);
        let mentions = mention::mentions(document, &tokens);
        let voices = voice::voices(document, &tokens, &mentions);
        let mut counts: FxHashMap<u64, u32> = FxHashMap::default();
        let mut count = |mention: &Mention| {
            let count = counts.entry(mention.stem).or_default();
            std::mem::replace(count, *count + 1)
        };
        let before: Vec<u32> = mentions.iter().map(&mut count).collect();
        let repeats = mentions.iter().zip(before).map(|(m, n)| (n, counts[&m.stem] - n - 1));
        let mut analysis = Self {
            document,
            groups,
            lexicon,
            repeats: repeats.collect(),
            tokens,
            mentions,
            voices,
            head_vectors: Vec::new(),
            span_vectors: Vec::new(),
        };
        if lexicon.is_some() {
            // No feature reads a pronoun's vector.
            let head = |m: &Mention| {
                analysis.vector((!m.kind.is_pronoun()).then_some(m.head as usize).into_iter())
            };
            let heads: Vec<Vector> = analysis.mentions.iter().map(head).collect();
            let spans = analysis.mentions.iter().zip(&heads).map(|(mention, head)| {
                if mention.content.stems().len() < 2 {
                    return *head;
                }
                analysis.vector(analysis.content(mention.start..mention.end).take(8))
            });
            analysis.span_vectors = spans.collect();
            analysis.head_vectors = heads;
        }
        analysis
    }

    /// The content words among a range of tokens.
    pub fn content(&self, range: std::ops::Range<u32>) -> impl Iterator<Item = usize> + Clone {
        let end = (range.end as usize).min(self.tokens.len());
        (range.start as usize..end).filter(|&at| self.tokens[at].is_content())
    }

    /// The direction of the sum of these tokens' vectors; zero if the lexicon knows none.
    pub fn vector(&self, tokens: impl Iterator<Item = usize>) -> Vector {
        let mut sum = [0.0; WIDTH];
        let Some(lexicon) = self.lexicon else { return sum };
        wide!({
            for at in tokens {
                if let Some(entry) = self.tokens[at].entry {
                    lexicon.add_vector(entry, 1.0, &mut sum);
                }
            }
            lexicon::normalize(&mut sum);
        });
        sum
    }

    /// The head token of a mention.
    #[inline]
    pub fn head(&self, mention: &Mention) -> &Token {
        &self.tokens[mention.head as usize]
    }

    /// The word at a token, or 0 where there is no such token.
    #[inline]
    pub fn word(&self, at: u32) -> u64 {
        self.tokens.get(at as usize).map_or(0, |token| token.word)
    }

    /// The token at `offset` from the start of a mention (if negative) or from its last token,
    /// if it is in the same sentence.
    #[inline]
    pub fn beside(&self, mention: &Mention, offset: i32) -> Option<&Token> {
        let from = if offset < 0 { mention.start } else { mention.end - 1 };
        let token = self.tokens.get(from.checked_add_signed(offset)? as usize)?;
        (token.sentence == self.tokens[from as usize].sentence).then_some(token)
    }

    /// The word of [`Analysis::beside`], or 0 at the edge of the sentence.
    #[inline]
    pub fn word_beside(&self, mention: &Mention, offset: i32) -> u64 {
        self.beside(mention, offset).map_or(0, |token| token.word)
    }

    /// The token that governs a mention's head.
    #[inline]
    pub fn governor(&self, mention: &Mention) -> Option<&Token> {
        self.tokens.get(self.head(mention).governor as usize)
    }
}
