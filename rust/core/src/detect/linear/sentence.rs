//! A sentence as the steps of the chain hand it on. It holds nothing annotated.

use std::sync::LazyLock;

use super::classifier::Input;
use crate::detect::spans::{LEVELS, Span};
use crate::detect::words::Word;
use crate::lexicon::{Lexicon, WIDTH};
use crate::simd::wide;

/// The position of a token that does not exist, such as a root's governor.
pub const NOWHERE: usize = usize::MAX / 2;
/// The value of a class that is not predicted yet, or that belongs to no token.
pub const UNKNOWN: u16 = u16::MAX;

static NO_WORD: LazyLock<Word> = LazyLock::new(Word::default);

/// A word, and what has been predicted for it so far.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub word: &'a Word,
    /// The universal tag, or the specific one where there is no other.
    pub coarse: u16,
    /// The specific tag, or the universal one where there is no other.
    pub tag: u16,
    pub governor: usize,
    pub relation: u16,
    /// The governor in the tree before this one.
    pub guess: usize,
    /// The probabilities that it heads at least one mention, and two.
    pub heads: [f32; LEVELS],
}

impl<'a> Token<'a> {
    fn new(word: &'a Word) -> Self {
        let [coarse, tag, relation] = [UNKNOWN; 3];
        Self { word, coarse, tag, governor: NOWHERE, relation, guess: NOWHERE, heads: [0.0; 2] }
    }
}

/// A mention that awaits its final probability.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub span: Span,
    /// The probability of its boundaries, given its head.
    pub fit: f32,
}

#[derive(Clone)]
pub struct Sentence<'a> {
    pub tokens: Vec<Token<'a>>,
    pub candidates: Vec<Candidate>,
    outside: Token<'a>,
    lexicon: Option<&'a Lexicon>,
}

impl<'a> Sentence<'a> {
    pub fn new(words: &'a [Word], lexicon: Option<&'a Lexicon>) -> Self {
        let tokens = words.iter().map(Token::new).collect();
        Self { tokens, candidates: Vec::new(), outside: Token::new(&NO_WORD), lexicon }
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// The token at `at`, or a blank one outside the sentence.
    #[inline(always)]
    pub fn at(&self, at: usize) -> &Token<'a> {
        self.tokens.get(at).unwrap_or(&self.outside)
    }

    /// The tokens that are `steps` from `at`.
    #[inline(always)]
    pub fn around<const N: usize>(&self, at: usize, steps: [isize; N]) -> [&Token<'a>; N] {
        let mut tokens = [&self.outside; N];
        for (token, step) in tokens.iter_mut().zip(steps) {
            *token = self.at(at.wrapping_add_signed(step));
        }
        tokens
    }

    /// Gives `input` the vector of the word at `at`, if it has one, for the dense weights at `row`.
    pub fn add_vector(&self, at: usize, row: usize, input: &mut Input) {
        if let (Some(lexicon), Some(entry)) = (self.lexicon, self.at(at).word.entry) {
            let mut vector = [0.0; WIDTH];
            wide!(lexicon.add_vector(entry, 1.0, &mut vector));
            input.vectors.push((row, vector));
        }
    }

    /// Puts the tokens and their tree in the opposite order.
    pub fn reverse(&mut self) {
        let length = self.len();
        self.tokens.reverse();
        for token in self.tokens.iter_mut().filter(|token| token.governor != NOWHERE) {
            token.governor = length - 1 - token.governor;
        }
    }

    /// The first and last token of each token's subtree, in the tree that `governor` reads.
    pub fn extents(&self, governor: impl Fn(&Token) -> usize) -> Vec<[usize; 2]> {
        let mut extents: Vec<_> = (0..self.len()).map(|at| [at, at]).collect();
        // In a projective tree, a left dependent's subtree starts before any that it is part of.
        for at in 0..self.len() {
            if let Some(above) =
                Some(governor(&self.tokens[at])).filter(|&g| at < g && g != NOWHERE)
            {
                extents[above][0] = extents[above][0].min(extents[at][0]);
            }
        }
        for at in (0..self.len()).rev() {
            if let Some(above) = Some(governor(&self.tokens[at])).filter(|&g| g < at) {
                extents[above][1] = extents[above][1].max(extents[at][1]);
            }
        }
        extents
    }
}
