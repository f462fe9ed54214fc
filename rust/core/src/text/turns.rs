//! The turns of a transcript, whose lines start with `NAME:`.

use rustc_hash::FxHashMap;

use super::lines::{Line, is_time};
use super::tokens::{Gap, Token};
use super::words;

/// The most tokens in a name, and in a role or a remark after it.
const LONGEST: usize = 8;
/// Labels that are rarer than one in so many tokens are accidents of some other kind of text.
const TOKENS_A_TURN: usize = 800;

/// The start of a turn.
pub struct Label {
    pub speaker: String,
    /// The name's tokens in the line; none for a mere number or letter, which names nobody.
    pub name: std::ops::Range<usize>,
    /// The token of the line at which the speech starts.
    pub speech: usize,
}

/// The length of a leading time, with its date and its brackets.
pub fn stamp(tokens: &[Token]) -> usize {
    let belongs = |token: &&Token| {
        token.text.starts_with(|c: char| c.is_ascii_digit())
            || matches!(token.text, "[" | "]" | "(" | ")" | "," | "-" | "AM" | "PM" | "am" | "pm")
    };
    let length = tokens.iter().take(LONGEST).take_while(belongs).count();
    let closed = tokens[..length].iter().position(|token| token.text == "]");
    let length = closed.map_or(length, |at| at + 1);
    if tokens[..length].iter().any(is_time) { length } else { 0 }
}

fn name_length(tokens: &[Token]) -> usize {
    let belongs = |&(at, token): &(usize, &Token)| {
        let is_number = token.text.bytes().all(|byte| byte.is_ascii_digit());
        let is_inner = is_number || words::PARTICLES.contains(token.text);
        token.text.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase())
            || (at > 0 && is_inner)
    };
    tokens.iter().enumerate().take(LONGEST).take_while(belongs).count()
}

fn label(text: &str, tokens: &[Token]) -> Option<Label> {
    let start = stamp(tokens);
    let is_handle = tokens.get(start)?.text.starts_with(char::is_lowercase);
    let mut end = start + if is_handle { 1 } else { name_length(&tokens[start..]) };
    let mut at = end;
    if !is_handle && tokens.get(at)?.text == "," {
        let role = name_length(&tokens[at + 1..]);
        at += 1 + role;
        // One word after a comma is a first name; more are a role.
        end = if role == 1 && end == start + 1 { at } else { end };
    }
    let mut is_timed = false;
    if matches!(tokens.get(at)?.text, "(" | "[") {
        let mut remark = tokens[at..].iter().take(LONGEST + 2);
        let length = 1 + remark.position(|token| matches!(token.text, ")" | "]"))?;
        is_timed = tokens[at..at + length].iter().any(is_time);
        at += length;
    }
    let time = stamp(&tokens[at..]);
    at += time;
    let speech = match tokens[at..] {
        [] if is_timed || time > 0 => at,
        [colon] if colon.text == ":" => at + 1,
        [colon, next, ..] if colon.text == ":" => {
            let is_spaced = next.gap != Gap::None || next.text.starts_with(char::is_uppercase);
            is_spaced.then_some(at + 1)?
        }
        _ => return None,
    };
    let (first, last) = (tokens[start..end].first()?, tokens[end - 1]);
    if [first, &last].iter().any(|token| words::CAPTIONS.contains(&*token.text.to_lowercase())) {
        return None;
    }
    let speaker = text[first.byte..last.byte + last.text.len()].split_whitespace();
    let is_named = last.text.chars().count() > 1 && !last.text.ends_with(char::is_numeric);
    let name = start..if is_named { end } else { start };
    Some(Label { speaker: speaker.collect::<Vec<_>>().join(" "), name, speech })
}

/// Gives "KOVAC" the name of an earlier "Marta Kovac", unless there are two Kovacs.
fn unify(labels: &mut [Option<Label>]) {
    let mut spellings: FxHashMap<String, String> = FxHashMap::default();
    let mut owners: FxHashMap<String, Option<String>> = FxHashMap::default();
    for label in labels.iter_mut().flatten() {
        let key = label.speaker.to_lowercase();
        if let Some(known) = spellings.get(&key).or_else(|| owners.get(&key)?.as_ref()) {
            label.speaker.clone_from(known);
            continue;
        }
        if let Some(((first, _), (_, last))) = key.split_once(' ').zip(key.rsplit_once(' ')) {
            for part in [first, last].into_iter().filter(|_| !label.name.is_empty()) {
                let owner = owners.entry(part.to_owned());
                owner.and_modify(|owner| *owner = None).or_insert(Some(label.speaker.clone()));
            }
        }
        spellings.insert(key, label.speaker.clone());
    }
}

/// Whether labelled lines are people talking, and not a form, a glossary or a list of credits.
fn is_dialogue(lines: &[Line], labels: &[Option<Label>], speakers: usize) -> bool {
    let (mut turns, mut personal, mut spoken, mut has_i, mut numbered) = (0, 0, 0, false, false);
    for (at, label) in labels.iter().enumerate() {
        let Some(label) = label else { continue };
        let more = labels[at + 1..].iter().take(3).take_while(|next| next.is_none()).count();
        let said = &lines[at..=at + more];
        let tokens = || said.iter().flat_map(|line| line.tokens).skip(label.speech).take(100);
        let is_personal = tokens().any(|token| words::PERSONAL.contains(token.text));
        turns += 1;
        personal += usize::from(is_personal);
        spoken += usize::from(is_personal || said.iter().any(Line::ends_sentence));
        has_i |= tokens().any(|token| matches!(token.text, "I" | "i" | "me" | "my" | "My" | "?"));
        numbered |= label.speaker.to_lowercase().starts_with("speaker");
    }
    let from_first = lines.iter().zip(labels).skip_while(|(_, label)| label.is_none());
    let tokens: usize = from_first.map(|(line, _)| line.tokens.len()).sum();
    let alternates = 4 * turns >= 5 * speakers
        && 2 * spoken >= turns
        && (4 * personal >= turns || 2 * turns > lines.len())
        && tokens <= turns * TOKENS_A_TURN;
    let converses = has_i && 2 * personal >= turns && 4 * tokens <= turns * TOKENS_A_TURN;
    (numbered && spoken > 0) || (speakers > 1 && (alternates || converses))
}

/// Each line's label, if the lines are a transcript.
pub fn labels(text: &str, lines: &[Line]) -> Option<Vec<Option<Label>>> {
    let mut labels: Vec<_> = lines.iter().map(|line| label(text, line.tokens)).collect();
    unify(&mut labels);
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    for label in labels.iter().flatten() {
        *counts.entry(label.speaker.clone()).or_default() += 1;
    }
    for at in 1..lines.len() {
        // A wrapped line may happen to start with a word and a colon.
        let is_sure = |label: &Label| {
            let is_handle = label.speaker.starts_with(char::is_lowercase);
            labels[at - 1].is_some()
                || lines[at].opens
                || lines[at - 1].ends_sentence()
                || (counts[&label.speaker] > 1 && !is_handle)
        };
        if !labels[at].as_ref().is_none_or(is_sure) {
            labels[at] = None;
        }
    }
    let mut speakers: Vec<_> = labels.iter().flatten().map(|label| &label.speaker).collect();
    speakers.sort_unstable();
    speakers.dedup();
    is_dialogue(lines, &labels, speakers.len()).then_some(labels)
}
