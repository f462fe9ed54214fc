//! What a network is told of a document's layout.

use std::ops::Range;

use super::quotations::{Quotation, quotations};
use super::repeats::repeats;
use crate::document::Document;
use crate::lexicon;

/// The most words in a row. A longer sentence is read in equal pieces, each with its own root.
pub const ROW: usize = 120;

/// A mention's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// Its first word.
    pub start: u32,
    /// One past its last word.
    pub end: u32,
    /// Its head word.
    pub head: u32,
}

/// One word.
#[derive(Clone, Copy, Default)]
pub(super) struct Word {
    /// Its [`lexicon::key`].
    pub key: u64,
    /// Its first letter, if that is a capital.
    pub capital: Option<char>,
    /// Whether it is two to six capitals, and perhaps full stops.
    pub initials: bool,
    pub is_emoji: bool,
    pub sentence: u32,
    pub paragraph: u32,
    /// The number of its quotation, from 1, or 0.
    pub quotation: u32,
}

/// Who speaks a sentence.
#[derive(Clone, Default)]
pub(super) struct Speaker {
    /// The name's hash, or 0.
    pub key: u64,
    /// The keys of the name's first and last words.
    pub names: [u64; 2],
}

/// A document's words, sentences, rows and quotations.
pub struct Text {
    pub(super) words: Vec<Word>,
    pub(super) speakers: Vec<Speaker>,
    /// The sentences, or their pieces, within which a word's governor and edges lie.
    pub segments: Vec<Range<usize>>,
    /// Runs of whole segments, which a recurrent trunk reads as one.
    pub rows: Vec<Range<usize>>,
    /// The quotations.
    pub quotations: Vec<Quotation>,
    /// For each quotation, the number of its turn: a run that one speaker probably says.
    pub turns: Vec<u32>,
    /// For each word, how it recurs, as one of [`super::REPEATS`] values.
    pub repeats: Vec<u8>,
}

fn speaker(name: &str) -> Speaker {
    let mut spaced = String::new();
    for letter in name.chars().take(80) {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
    }
    let words = spaced.split_whitespace();
    let names = [words.clone().next(), words.last()].map(|word| word.map_or(0, lexicon::key));
    Speaker { key: if name.is_empty() { 0 } else { lexicon::key(name) }, names }
}

/// The ranges between `starts`, which cover all `count` words whatever the starts are.
fn between(starts: &[u32], count: usize) -> impl Iterator<Item = Range<usize>> {
    let ends = starts.iter().skip(1).map(move |&end| count.min(end as usize)).chain([count]);
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}

impl Text {
    /// Reads a valid document.
    pub fn new(document: &Document) -> Self {
        let count = document.words.len();
        let word = |at| {
            let word = document.words.get(at);
            let mut letters = word.chars().filter(|&letter| letter != '.');
            let capital = letters.clone().next().filter(|letter| letter.is_uppercase());
            let short = capital.is_some() && (2..=6).contains(&letters.clone().count());
            let initials = short && letters.all(char::is_uppercase);
            let key =
                if initials { lexicon::key(&word.replace('.', "")) } else { lexicon::key(word) };
            Word {
                key,
                capital,
                initials,
                is_emoji: crate::text::is_emoji(word),
                ..Word::default()
            }
        };
        let mut words: Vec<Word> = (0..count).map(word).collect();
        let (mut segments, mut speakers) = (Vec::new(), Vec::new());
        for (number, sentence) in between(&document.sentence_starts, count).enumerate() {
            words[sentence.clone()].iter_mut().for_each(|word| word.sentence = number as u32);
            speakers.push(speaker(document.speakers.get(number)));
            let pieces = sentence.len().div_ceil(ROW);
            let cut = |at| sentence.start + sentence.len() * at / pieces;
            segments.extend((0..pieces).map(|at| cut(at)..cut(at + 1)));
        }
        for (number, paragraph) in between(&document.paragraph_starts, count).enumerate() {
            words[paragraph].iter_mut().for_each(|word| word.paragraph = number as u32);
        }
        let mut rows: Vec<Range<usize>> = Vec::new();
        for segment in &segments {
            match rows.last_mut() {
                Some(row) if segment.end - row.start <= ROW => row.end = segment.end,
                _ => rows.push(segment.clone()),
            }
        }

        let (quotations, mut turns) = (quotations(document), Vec::new());
        for (number, own) in quotations.iter().enumerate() {
            let inside = &mut words[own.start as usize..own.end as usize];
            inside.iter_mut().for_each(|word| word.quotation = number as u32 + 1);
            let goes_on = number > 0 && {
                let before = words[quotations[number - 1].end as usize - 1];
                let first = words[own.start as usize];
                let has_paragraphs = document.paragraph_starts.len() > 1;
                let together = has_paragraphs && before.paragraph == first.paragraph;
                own.continues || together || before.sentence == first.sentence
            };
            turns.push(turns.last().unwrap_or(&0) + u32::from(!goes_on));
        }
        Self { repeats: repeats(&words), words, speakers, segments, rows, quotations, turns }
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }
}
