//! Who is speaking at each mention: the annotated speaker, or the source of a quotation.

use super::english::Function;
use super::mention::{Kind, Mention, Words};
use super::token::{NONE, Role, Token};
use crate::document::Document;
use crate::lexicon;

/// The speaker at one mention.
#[derive(Clone, Copy, Debug, Default)]
pub struct Voice {
    /// The annotated speaker's name, hashed, or 0.
    pub speaker: u64,
    /// The words of that name.
    pub speaker_words: Words,
    /// The annotated addressees' names.
    pub addressees: Words,
    /// The words of those names.
    pub addressee_words: Words,
    /// The number of the quoted turn that holds the mention, from 1, or 0 outside quotations.
    pub turn: u32,
    /// The mention to which that turn is attributed, or [`NONE`].
    pub source: u32,
    /// Whether a verb of speech made that attribution, rather than mere nearness.
    pub attributed: bool,
}

/// The token ranges between quotation marks.
fn quotations(document: &Document, tokens: &[Token]) -> Vec<(usize, usize)> {
    let mut found = Vec::new();
    let mut open: Option<(usize, bool)> = None;
    for (at, token) in tokens.iter().enumerate() {
        if let Some((start, _)) = open.filter(|_| token.paragraph != tokens[at - 1].paragraph) {
            found.push((start, at));
            open = None;
        }
        if token.function != Function::Punctuation {
            continue;
        }
        let after_mark = at == 0 || tokens[at - 1].function == Function::Punctuation;
        let in_single = open.is_some_and(|(_, single)| single);
        let (opens, single) = match document.words.get(at) {
            "“" | "``" | "«" => (true, false),
            "”" | "''" | "»" => (false, false),
            "\"" => (open.is_none(), false),
            // An apostrophe follows a word, so only a mark after punctuation delimits speech.
            "'" | "‘" | "’" if after_mark && (open.is_none() || in_single) => {
                (open.is_none(), true)
            }
            _ => continue,
        };
        if let Some((start, _)) = open.take() {
            found.push((start, at + usize::from(!opens)));
        }
        open = opens.then_some((at, single));
    }
    found.extend(open.map(|(start, _)| (start, tokens.len())));
    found
}

/// The mention that is the subject of a verb of speech among `range`, which is unquoted.
fn sayer(tokens: &[Token], mentions: &[Mention], range: std::ops::Range<usize>) -> Option<u32> {
    let first = mentions.partition_point(|mention| (mention.start as usize) < range.start);
    let near = mentions[first..].iter().zip(first as u32..);
    let mut near = near.take_while(|(mention, _)| (mention.start as usize) < range.end);
    let speaks = |at: u32| tokens.get(at as usize).is_some_and(|t| t.function == Function::Speech);
    let found = near.find(|(mention, _)| match tokens[mention.head as usize].governor {
        NONE => speaks(mention.end) || speaks(mention.start.wrapping_sub(1)),
        governor => mention.role == Role::Subject && speaks(governor),
    });
    found.map(|(_, at)| at)
}

/// The words of a speaker's name, which may be written as `FirstLast` or `First_Last`.
pub fn name_parts(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphabetic());
        let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
        let end = pairs.find(|(before, (_, c))| {
            !c.is_alphabetic() || before.is_lowercase() && c.is_uppercase()
        });
        let word;
        (word, rest) = rest.split_at(end.map_or(rest.len(), |(_, (at, _))| at));
        (!word.is_empty()).then_some(word)
    })
}

fn name_words(name: &str, words: &mut Words) {
    for word in name_parts(name).map(str::to_lowercase) {
        words.insert(super::english::stem(&word));
    }
}

fn annotated(document: &Document, sentence: usize) -> Voice {
    let mut voice = Voice { source: NONE, ..Voice::default() };
    let (speaker, addressees) =
        (document.speakers.get(sentence), document.addressees.get(sentence));
    if !speaker.is_empty() {
        voice.speaker = lexicon::key(speaker);
        name_words(speaker, &mut voice.speaker_words);
    }
    for addressee in addressees.split(',').map(str::trim).filter(|name| !name.is_empty()) {
        voice.addressees.insert(lexicon::key(addressee));
        name_words(addressee, &mut voice.addressee_words);
    }
    voice
}

/// The voice at each mention.
pub fn voices(document: &Document, tokens: &[Token], mentions: &[Mention]) -> Vec<Voice> {
    let mut voices: Vec<Voice> = Vec::with_capacity(mentions.len());
    for (at, mention) in mentions.iter().enumerate() {
        let same = at > 0 && mentions[at - 1].sentence == mention.sentence;
        let sentence = (mention.sentence as usize).wrapping_sub(1);
        voices.push(if same { voices[at - 1] } else { annotated(document, sentence) });
    }
    let quotations = quotations(document, tokens);
    let from = |token: usize| mentions.partition_point(|mention| (mention.start as usize) < token);
    let (mut turn, mut source, mut attributed) = (0, NONE, false);
    for (at, &(start, end)) in quotations.iter().enumerate() {
        let before = at.checked_sub(1).map_or(0, |previous| quotations[previous].1);
        let after = quotations.get(at + 1).map_or(tokens.len(), |next| next.0);
        let lead = before.max(start.saturating_sub(12))..start;
        let same_paragraph = at > 0 && tokens[before - 1].paragraph == tokens[start].paragraph;
        let sayer_before = sayer(tokens, mentions, lead.clone())
            .filter(|_| same_paragraph || tokens[start - 1].sentence == tokens[start].sentence);
        let sayer_after = sayer(tokens, mentions, end..after.min(end + 5));
        let resumes = same_paragraph
            && (!document.paragraph_starts.is_empty()
                || sayer_after.is_none() && sayer_before.is_some_and(|found| found == source));
        if !resumes {
            (turn, source, attributed) = (turn + 1, NONE, false);
        }
        if let Some(found) = sayer_after.or(sayer_before).filter(|_| !attributed) {
            (source, attributed) = (found, true);
        } else if source == NONE {
            let subject =
                (from(before.max(start.saturating_sub(40)))..from(start)).rev().find(|&m| {
                    let (mention, head) = (&mentions[m], &tokens[mentions[m].head as usize]);
                    matches!(mention.kind, Kind::Name | Kind::Personal)
                        && (mention.role == Role::Subject || tokens[mention.start as usize].initial)
                        && head.paragraph == tokens[start].paragraph
                });
            source = subject.map_or(NONE, |found| found as u32);
        }
        for voice in &mut voices[from(start)..from(end)] {
            *voice = Voice { turn, source, attributed, ..*voice };
        }
    }
    voices
}
