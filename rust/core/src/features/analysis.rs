//! Everything about a document that is worked out once, before any template is filled.

use std::sync::OnceLock;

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
    /// For each mention, how many mentions before it and after it have its stem.
    pub repeats: Vec<(u32, u32)>,
    /// A kilobyte for each mention, so they are kept only for features of pairs.
    vectors: OnceLock<Vec<[Vector; 2]>>,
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
        let (repeats, vectors) = (repeats.collect(), OnceLock::new());
        Self { document, groups, lexicon, tokens, mentions, voices, repeats, vectors }
    }

    /// The unit vectors of a mention's head and of its content words.
    pub fn mention_vectors(&self, at: usize) -> [Vector; 2] {
        if let Some(all) = self.vectors.get() {
            return all[at];
        }
        let mention = &self.mentions[at];
        // No feature reads a pronoun's vector.
        let head =
            self.vector((!mention.kind.is_pronoun()).then_some(mention.head as usize).into_iter());
        match mention.content.stems().len() {
            0 | 1 => [head, head],
            _ => [head, self.vector(self.content(mention.start..mention.end).take(8))],
        }
    }

    /// Those of all mentions.
    #[inline]
    pub(super) fn all_vectors(&self) -> &[[Vector; 2]] {
        self.vectors
            .get_or_init(|| (0..self.mentions.len()).map(|at| self.mention_vectors(at)).collect())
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
