//! Names with a title in which a network has found no mention.
//!
//! It must choose between "Mrs." and "Vane" as the head, and with its belief split takes neither.

use rustc_hash::FxHashSet;

use super::names::{Title, title};
use crate::document::{Document, Mentions};
use crate::features::token::lower;
use crate::hash::{self, mix};

/// The most words after a title.
const LONGEST: usize = 3;
/// The probability that such a mention is given.
const LIKELY: f32 = 0.8;

/// `found`, and each such name whose title is only used of people, or that is a mention elsewhere.
pub fn with_missed_names(document: &Document, found: Mentions) -> Mentions {
    let (words, mut buffer) = (&document.words, String::new());
    let capital = |at: usize| words.get(at).starts_with(char::is_uppercase);
    let is_name = |&at: &usize| {
        capital(at)
            && document.upos.get(at) == "PROPN"
            && document.sentence_starts.binary_search(&(at as u32)).is_err()
    };
    // A bit for a head, and one for an edge before the word.
    let mut marks = vec![0_u8; words.len() + 1];
    found.heads.iter().for_each(|&head| marks[head as usize] |= 1);
    found.spans.iter().flat_map(|own| [own.0, own.1]).for_each(|edge| marks[edge as usize] |= 2);
    let (mut known, mut missed) = (FxHashSet::default(), Vec::new());
    let mut at = 0;
    while at < words.len() {
        let word = capital(at).then(|| lower(words.get(at), &mut buffer).trim_end_matches('.'));
        let (start, kind) = (at, word.and_then(title).map(|own| own.0));
        at += 1;
        let Some(kind) = kind else { continue };
        at += (at..words.len()).take(LONGEST).take_while(is_name).count();
        let key = (start..at).fold(0, |key, own| mix(key, hash::text(words.get(own))));
        if marks[start..at].iter().any(|mark| mark & 1 != 0) {
            known.insert(key);
        } else if at > start + 1 && marks[start + 1..at].iter().all(|&mark| mark == 0) {
            let end = at + usize::from(matches!(words.get(at), "'s" | "’s") && marks[at] == 0);
            let polite = matches!(kind, Title::Mr | Title::Mrs | Title::Miss | Title::Ms);
            missed.push((key, polite, (start as u32, end as u32)));
        }
    }
    missed.retain(|own| own.1 || known.contains(&own.0));
    if missed.is_empty() {
        return found;
    }
    let heads = found.heads.into_iter().zip(found.probabilities);
    let added = missed.into_iter().map(|(.., span)| (span, (span.0 + 1, LIKELY)));
    let mut all: Vec<_> = found.spans.into_iter().zip(heads).chain(added).collect();
    all.sort_by_key(|&((start, end), _)| (start, u32::MAX - end));
    let (spans, (heads, probabilities)) = all.into_iter().unzip();
    Mentions { spans, heads, probabilities }
}
