//! What features know about each token.

use unicode_normalization::UnicodeNormalization;

use super::english::{self, Function};
use crate::document::Document;
use crate::hash;
use crate::lexicon::{Entry, Lexicon};

/// The dependency relations that features tell apart by rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Role {
    Other,
    Subject,
    Object,
    Oblique,
    Possessor,
    Modifier,
    Compound,
    Flat,
    Apposition,
    Conjunct,
    Complement,
    Copula,
    Case,
    Vocative,
    Root,
}

fn role(relation: &str) -> Role {
    match relation.split(':').next().unwrap_or_default() {
        "nmod" if relation == "nmod:poss" => Role::Possessor,
        "nsubj" | "csubj" | "expl" => Role::Subject,
        "obj" | "iobj" => Role::Object,
        "obl" => Role::Oblique,
        "nmod" => Role::Modifier,
        "compound" | "amod" | "nummod" => Role::Compound,
        "flat" => Role::Flat,
        "appos" => Role::Apposition,
        "conj" => Role::Conjunct,
        "xcomp" => Role::Complement,
        "cop" => Role::Copula,
        "case" | "mark" => Role::Case,
        "vocative" => Role::Vocative,
        "root" => Role::Root,
        _ => Role::Other,
    }
}

/// Marks an absent token, mention or entity.
pub const NONE: u32 = u32::MAX;

/// One token, with its strings hashed.
#[derive(Clone, Debug)]
pub struct Token {
    /// The word in lower case.
    pub word: u64,
    /// The same, made singular.
    pub stem: u64,
    /// Its finest tag.
    pub tag: u64,
    /// Its relation to its governor, with the subtype.
    pub relation: u64,
    /// The same, coarsely.
    pub role: Role,
    /// Its governor, or [`NONE`].
    pub governor: u32,
    /// The preposition or subordinator that depends on it, or [`NONE`].
    pub case: u32,
    /// Whether a copula depends on it.
    pub predicate: bool,
    /// Whether a conjunct depends on it.
    pub coordinated: bool,
    /// The number of its sentence.
    pub sentence: u32,
    /// The number of its paragraph.
    pub paragraph: u32,
    /// Whether it starts a sentence or follows an opening mark, where any word is capitalised.
    pub initial: bool,
    /// Its letter case.
    pub shape: Shape,
    /// Its part as an English function word.
    pub function: Function,
    /// What the lexicon knows.
    pub entry: Option<Entry>,
}

/// The letter case of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Shape {
    Lower,
    Capitalised,
    Upper,
    Year,
    Digits,
    Other,
}

impl Shape {
    fn of(word: &str) -> Self {
        match word.chars().next() {
            Some(first) if first.is_lowercase() => Self::Lower,
            Some(first) if first.is_uppercase() => {
                let upper = word.len() > 1 && !word.chars().any(char::is_lowercase);
                if upper { Self::Upper } else { Self::Capitalised }
            }
            Some('1' | '2') if word.len() == 4 && word.parse::<u16>().is_ok() => Self::Year,
            Some(first) if first.is_numeric() => Self::Digits,
            _ => Self::Other,
        }
    }

    /// Whether the word starts with a capital.
    pub fn is_capital(self) -> bool {
        matches!(self, Self::Capitalised | Self::Upper)
    }
}

impl Token {
    /// Whether the word carries meaning of its own.
    pub fn is_content(&self) -> bool {
        matches!(self.function, Function::Content | Function::Speech)
    }

    /// The word's class at a granularity from 0 to 2. Unknown words are classed by shape.
    pub fn class(&self, level: usize) -> u16 {
        self.entry.map_or(u16::MAX - self.shape as u16, |entry| entry.classes[level])
    }
}

/// Writes `word` into `buffer` in lower case, with straight quotes.
pub fn lower<'a>(word: &str, buffer: &'a mut String) -> &'a str {
    buffer.clear();
    if word.is_ascii() {
        buffer.push_str(word);
        buffer.make_ascii_lowercase();
    } else {
        buffer.extend(word.nfc().map(crate::text::plain).flat_map(char::to_lowercase));
    }
    buffer
}

/// The tokens of a document.
pub fn tokens(document: &Document, lexicon: Option<&Lexicon>) -> Vec<Token> {
    let mut buffer = String::new();
    let (mut sentence, mut paragraph, mut opened) = (0, 0, false);
    let mut tokens = Vec::with_capacity(document.words.len());
    for at in 0..document.words.len() {
        let started = |starts: &[u32], count: &mut usize| {
            let before = *count;
            while starts.get(*count).is_some_and(|&start| start as usize <= at) {
                *count += 1;
            }
            *count > before
        };
        let initial = started(&document.sentence_starts, &mut sentence) || opened;
        started(&document.paragraph_starts, &mut paragraph);
        let text = document.words.get(at);
        let lowered = lower(text, &mut buffer);
        opened = matches!(lowered, "\"" | "``" | "'" | ":");
        let (word, stem) = (hash::text(lowered), english::stem(lowered));
        let tags = if document.xpos.is_empty() { &document.upos } else { &document.xpos };
        let governor = document.governors.get(at).map_or(NONE, |&governor| governor as u32);
        tokens.push(Token {
            word,
            stem,
            tag: hash::name(tags.get(at)),
            relation: hash::name(document.relations.get(at)),
            role: role(document.relations.get(at)),
            governor,
            case: NONE,
            predicate: false,
            coordinated: false,
            sentence: sentence as u32,
            paragraph: paragraph as u32,
            initial,
            shape: Shape::of(text),
            function: english::function(lowered),
            entry: lexicon.and_then(|lexicon| {
                lexicon
                    .get(word)
                    .or_else(|| lexicon.get(stem))
                    .or_else(|| lexicon.get_unaccented(lowered))
            }),
        });
    }
    for at in 0..tokens.len() {
        let (role, governor) = (tokens[at].role, tokens[at].governor);
        let Some(governor) = tokens.get_mut(governor as usize) else { continue };
        match role {
            Role::Case if governor.case == NONE => governor.case = at as u32,
            Role::Copula => governor.predicate = true,
            Role::Conjunct => governor.coordinated = true,
            _ => {}
        }
    }
    tokens
}
