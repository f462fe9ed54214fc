//! The mentions that a ranker may choose from, and what it is told of each pair.
//!
//! A mention sees a window of recent ones, and through an index the latest earlier ones that share
//! its words or its speaker's name. So time is linear, and a name finds its entity far back.

use rustc_hash::FxHashMap;

use super::{Span, Text};
use crate::hash::{mix, scramble};
use crate::lexicon::key;

/// The number of values of each fact about a pair.
const SIZES: [u8; 9] = [14, 12, 16, 10, 16, 5, 24, 4, 12];
/// The number of values of all facts together.
pub const VALUES: usize = 113;
/// The most antecedents that come from the index.
pub const FAR: usize = 16;
const PER_KEY: usize = 3;
/// The mentions before and after a quotation that could be its speaker.
pub const SPEAKERS: [usize; 2] = [32, 8];

/// The facts about a pair, numbered through [`VALUES`].
pub type Facts = [u8; SIZES.len()];
/// A mention that could be chosen.
pub type Pair = (u32, Facts);

#[inline(always)]
fn numbered(values: [u8; SIZES.len()]) -> Facts {
    let mut first = 0;
    std::array::from_fn(|at| {
        first += SIZES[at];
        first - SIZES[at] + values[at].min(SIZES[at] - 1)
    })
}

/// The number itself up to 3, and then two steps for each doubling.
#[inline(always)]
fn bucket(number: u32) -> u8 {
    if number < 4 {
        return number as u8;
    }
    let octave = number.ilog2();
    (2 * octave + (number >> (octave - 1) & 1)) as u8
}

/// A few words, as two bits each.
#[derive(Clone, Copy, Default, PartialEq)]
struct Set(u128);

impl Set {
    fn of(keys: impl IntoIterator<Item = u64>) -> Self {
        Self(keys.into_iter().fold(0, |bits, key| bits | 1 << (key & 63) | 1 << (64 + (key >> 58))))
    }

    #[inline(always)]
    fn holds(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Both empty, one or the other empty, equal, within, around, overlapping, apart.
    #[inline(always)]
    fn relation(self, other: Self) -> u8 {
        let shared = self.0 & other.0;
        match (self.0, other.0) {
            (0, 0) => 0,
            (0, _) => 1,
            (_, 0) => 2,
            _ if shared as u64 == 0 || shared >> 64 == 0 => 7,
            _ if self == other => 3,
            _ if shared == self.0 => 4,
            _ if shared == other.0 => 5,
            _ => 6,
        }
    }
}

#[derive(Clone, Copy)]
struct Mention {
    span: Span,
    sentence: u32,
    paragraph: u32,
    quotation: u32,
    turn: u32,
    speaker: u64,
    speaker_names: [u64; 2],
    head: u64,
    text: u64,
    /// The first and last of the capitalised words around the head, or 0.
    name: [u64; 2],
    /// The key of the word that the mention's capitals would spell, or of its own.
    initials: u64,
    is_initials: bool,
    head_set: Set,
    words: Set,
    names: Set,
    modifiers: Set,
    /// How many earlier mentions have its head, and the next that has.
    repeats: u8,
    next: u32,
}

fn describe(text: &Text, span: Span, slight: &[u64]) -> Mention {
    let (start, end, at) = (span.start as usize, span.end as usize, span.head as usize);
    let (words, head) = (&text.words, text.words[at]);
    let keys = |range: std::ops::Range<usize>| {
        words[range].iter().map(|word| word.key).filter(|key| !slight.contains(key))
    };
    let capitals = |at: &usize| words[*at].capital.is_some();
    let before = (start..=at).rev().take(5).take_while(capitals).count();
    let name = at + 1 - before..(at..end).take(5).take_while(capitals).last().unwrap_or(at) + 1;
    let near = start.max(at.saturating_sub(6))..end.min(at + 7);
    let spelled = words[near.clone()].iter().filter(|word| !slight.contains(&word.key));
    let letters: String = spelled.filter_map(|word| word.capital).collect();
    let speaker = &text.speakers[head.sentence as usize];
    Mention {
        span,
        sentence: head.sentence,
        paragraph: head.paragraph,
        quotation: head.quotation,
        turn: head.quotation.checked_sub(1).map_or(0, |own| text.turns[own as usize]),
        speaker: speaker.key,
        speaker_names: speaker.names,
        head: head.key,
        text: keys(start..end.min(start + 30)).fold(0, mix),
        name: [keys(name.clone()).next(), keys(name.clone()).next_back()]
            .map(Option::unwrap_or_default),
        initials: match () {
            () if head.initials && name.len() <= 2 => head.key,
            () if letters.len() > 1 => key(&letters),
            () => 0,
        },
        is_initials: head.initials,
        head_set: Set::of([head.key]),
        words: Set::of(keys(near.clone())),
        names: Set::of(keys(name)),
        modifiers: Set::of(keys(near.start..at)),
        repeats: 0,
        next: u32::MAX,
    }
}

impl Mention {
    #[inline(always)]
    fn is_spoken_by(&self, other: &Self) -> bool {
        let names = |word| word != 0 && other.name.contains(&word);
        self.speaker != 0 && self.speaker_names.into_iter().any(names)
    }

    /// What it is filed under, and with `asking` also what else it looks for.
    fn keys(&self, asking: bool) -> impl Iterator<Item = u64> {
        let voice = mix(mix(self.head, self.speaker), u64::from(self.quotation != 0));
        let own =
            [self.text, self.name[0], self.name[1], self.initials, self.head, scramble(voice)];
        own.into_iter().chain(self.speaker_names.into_iter().filter(move |_| asking))
    }

    #[inline(always)]
    fn facts(&self, at: u32, earlier: &Self, place: u32) -> Facts {
        let same_head = self.head == earlier.head;
        let strings = u8::from(same_head)
            | u8::from(self.text == earlier.text) << 1
            | u8::from(earlier.words.holds(self.head_set)) << 2
            | u8::from(self.words.holds(earlier.head_set)) << 3;
        let abbreviates = self.is_initials != earlier.is_initials && self.initials != 0;
        let names = match self.names.relation(earlier.names) {
            _ if abbreviates && self.initials == earlier.initials => 9,
            6 if self.name[0] == earlier.name[0] => 8,
            relation => relation,
        };
        let nesting = match self.span.start.checked_sub(earlier.span.end) {
            None => 1 + u8::from(self.span.head == earlier.span.head),
            Some(0..=1) => 3,
            Some(2..=3) => 4,
            Some(_) => 0,
        };
        let quoting = match (self.quotation, earlier.quotation) {
            (0, 0) => 0,
            (_, 0) => 1,
            (0, _) => 2,
            (own, other) if own == other => 3,
            _ => 4 + self.turn.abs_diff(earlier.turn).min(3) as u8,
        };
        let speakers = match (self.speaker, earlier.speaker) {
            (0, 0) => 0,
            (own, other) => 1 + u8::from(own != other),
        };
        let sentences = bucket(self.sentence.abs_diff(earlier.sentence)).min(5);
        numbered([
            bucket(at - place - 1),
            sentences * 2 + u8::from(self.paragraph == earlier.paragraph),
            strings,
            names,
            self.modifiers.relation(earlier.modifiers) * 2 + u8::from(same_head),
            nesting,
            quoting * 3 + speakers,
            u8::from(self.is_spoken_by(earlier)) * 2 + u8::from(earlier.is_spoken_by(self)),
            bucket(earlier.repeats.into()).min(5) * 2 + u8::from(earlier.next < at),
        ])
    }
}

/// Gives the antecedents in view of each mention in turn.
pub struct Antecedents {
    mentions: Vec<Mention>,
    window: usize,
    /// The latest mentions under each key that have left the window, the latest first.
    index: FxHashMap<u64, [u32; PER_KEY]>,
    at: usize,
}

impl Antecedents {
    /// The spans lie within the text, with their heads, and are in textual order.
    pub fn new(text: &Text, spans: &[Span], window: usize) -> Self {
        let slight = ["the", "a", "an", "'s", "'", ",", "-", "\"", "."].map(key);
        let mut mentions: Vec<_> = spans.iter().map(|&own| describe(text, own, &slight)).collect();
        let mut latest = FxHashMap::default();
        for at in 0..mentions.len() {
            if let Some(before) = latest.insert(mentions[at].head, at) {
                mentions[before].next = at as u32;
                mentions[at].repeats = mentions[before].repeats.saturating_add(1);
            }
        }
        Self { mentions, window, index: FxHashMap::default(), at: 0 }
    }

    /// Replaces `pairs` by those of the next mention, the nearest first.
    #[inline(always)]
    pub fn next(&mut self, pairs: &mut Vec<Pair>) {
        let (at, near) = (self.at, self.at.saturating_sub(self.window));
        let mention = &self.mentions[at];
        let mut far: Vec<u32> = Vec::new();
        if let Some(left) = near.checked_sub(1) {
            for key in self.mentions[left].keys(false).filter(|&key| key != 0) {
                let filed = self.index.entry(key).or_insert([u32::MAX; PER_KEY]);
                if filed[0] != left as u32 {
                    filed.rotate_right(1);
                    filed[0] = left as u32;
                }
            }
            for &other in mention.keys(true).filter_map(|key| self.index.get(&key)).flatten() {
                if other != u32::MAX && far.len() < FAR && !far.contains(&other) {
                    far.push(other);
                }
            }
            far.sort_unstable();
        }
        pairs.clear();
        for other in far.into_iter().chain(near as u32..at as u32).rev() {
            pairs.push((other, mention.facts(at as u32, &self.mentions[other as usize], other)));
        }
        self.at += 1;
    }
}

/// For each quotation, the mentions around it that are in none.
pub fn speakers(text: &Text, spans: &[Span]) -> Vec<Vec<Pair>> {
    let word = |at: u32| text.words[at as usize];
    let unquoted = |at: &u32| word(spans[*at as usize].start).quotation == 0;
    let outside: Vec<u32> = (0..spans.len() as u32).filter(unquoted).collect();
    let turn = |span: Span| {
        let before = text.quotations.partition_point(|own| own.start < span.start);
        before.checked_sub(1).map_or(0, |own| text.turns[own])
    };
    let each = text.quotations.iter().zip(&text.turns).map(|(own, &own_turn)| {
        let after = outside.partition_point(|&at| spans[at as usize].start < own.start);
        let near = after.saturating_sub(SPEAKERS[0])..outside.len().min(after + SPEAKERS[1]);
        let pair = |place: usize| {
            let (span, follows) = (spans[outside[place] as usize], place >= after);
            let (rank, gap, edge) = match follows {
                true => (place - after, span.start.saturating_sub(own.end), own.end - 1),
                false => (after - place - 1, own.start.saturating_sub(span.end), own.start),
            };
            let (head, edge) = (word(span.head), word(edge));
            let sided = |value: u32, most: u8| bucket(value).min(most) * 2 + u8::from(follows);
            let facts = [
                sided(rank as u32, 6),
                sided(head.sentence.abs_diff(edge.sentence), 5),
                sided(gap, 7),
                sided(head.paragraph.abs_diff(edge.paragraph), 4),
                sided(own_turn.abs_diff(turn(span)), 7),
                bucket(own.end - own.start) / 2,
                u8::from(own.continues),
                u8::from(head.capital.is_some()),
                0,
            ];
            (outside[place], numbered(facts))
        };
        near.map(pair).collect()
    });
    each.collect()
}

#[test]
fn the_facts_fill_their_values() {
    assert_eq!(usize::from(numbered([u8::MAX; 9])[8]) + 1, VALUES);
}
