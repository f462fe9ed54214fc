//! The features by which an adapted model drops mentions that were found, and adds short ones.

use rustc_hash::FxHashMap;

use super::token::{self, NONE, Token};
use super::{Choices, bucket, tenths};
use crate::document::{Document, Mentions};
use crate::hash;
use crate::sparse::{Layout, Rows, feature};

/// The most tokens in an added mention.
const LONGEST: u32 = 4;
/// Before training, the log-odds against dropping a mention, and against adding one.
const RELUCTANCE: f32 = 3.0;

/// A decision for each found mention, and then one for each word that could end another.
pub struct Decisions {
    /// The first option is no mention. The value of any other is the mention's first token.
    pub choices: Choices,
    /// For each decision, where its mention ends.
    pub ends: Vec<u32>,
    /// What is added to each option's score.
    pub offsets: Vec<f32>,
}

struct Context<'a> {
    document: &'a Document,
    tokens: Vec<Token>,
    /// How often each run of a few stems occurs.
    texts: FxHashMap<u64, u32>,
    /// How many found mentions have each stem as their head.
    heads: FxHashMap<u64, u32>,
    /// The start and head of the innermost found mention at each token.
    around: Vec<Option<(u32, u32)>>,
}

impl Context<'_> {
    fn span(&self, start: u32, end: u32) -> &[Token] {
        &self.tokens[start.max(end.saturating_sub(LONGEST)) as usize..end as usize]
    }

    fn text(&self, start: u32, end: u32) -> u64 {
        self.span(start, end).iter().fold(0, |text, token| hash::mix(text, token.stem))
    }

    fn row(&self, (start, end): (u32, u32), head: u32, found: bool, rows: &mut Rows) {
        let token = |at: u32| self.tokens.get(at as usize);
        let word = |at: u32| token(at).map_or(0, |own| own.word);
        let tag = |at: u32| token(at).map_or(0, |own| own.tag);
        let (own, before) = (&self.tokens[head as usize], start.wrapping_sub(1));
        let (length, text) = (bucket(end - start), self.text(start, end));
        let count = |counts: &FxHashMap<u64, u32>, key| bucket(*counts.get(&key).unwrap_or(&0));
        let (repeats, heading) = (count(&self.texts, text), count(&self.heads, own.stem));
        let inside = |token: &Token| (start..end).contains(&token.governor);
        let roots = self.span(start, end).iter().filter(|token| !inside(token)).count();
        let cut = (token(before).is_some_and(inside), token(end).is_some_and(inside));
        let place = self.around[head as usize].map_or(0, |(first, other)| {
            1 + u32::from(first == start)
                + 2 * u32::from(other > head)
                + 4 * u32::from(other == end)
        });
        let spelled = self.document.words.get(head as usize);
        let suffix = spelled.char_indices().rev().nth(2).map_or(spelled, |(at, _)| &spelled[at..]);
        let digits = spelled.bytes().any(|byte| byte.is_ascii_digit());
        feature!(rows, "length", found, length);
        feature!(rows, "head", found, own.stem);
        feature!(rows, "text", found, text);
        feature!(rows, "first", found, word(start), length.min(2));
        feature!(rows, "previous", found, word(before));
        feature!(rows, "next", found, word(end));
        feature!(rows, "suffix", found, hash::name(suffix));
        feature!(rows, "shape", found, own.shape, digits, own.initial, length.min(2));
        feature!(rows, "tags", found, tag(start), own.tag, length.min(3));
        feature!(rows, "tags before", found, tag(before), tag(start));
        feature!(rows, "tags after", found, tag(end - 1), tag(end));
        feature!(rows, "relation", found, own.relation, own.tag);
        feature!(rows, "subtree", found, roots, cut.0, cut.1, length.min(2));
        feature!(rows, "place", found, place, own.role, length.min(2));
        feature!(rows, "repeats", found, repeats, length.min(3));
        feature!(rows, "repeats, tag", found, repeats.min(3), own.tag);
        feature!(rows, "heads others", found, heading, own.shape);
    }
}

/// The head of the found mention `at`, which without a tree is its last token.
pub fn head(found: &Mentions, at: usize) -> u32 {
    found.heads.get(at).copied().unwrap_or(found.spans[at].1 - 1)
}

/// The layout of a table of `bits` bits.
pub fn layout(bits: u32) -> Layout {
    Layout { bits, named: false, salt: 0 }
}

/// The decisions about a document in which the mentions `found` are valid.
pub fn decisions(document: &Document, found: &Mentions, mut choices: Choices) -> Decisions {
    let tokens = token::tokens(document, None);
    let (count, (texts, heads)) = (tokens.len(), Default::default());
    let mut context = Context { document, tokens, texts, heads, around: vec![None; count] };
    for end in 1..=count as u32 {
        for start in end.saturating_sub(LONGEST)..end {
            *context.texts.entry(context.text(start, end)).or_default() += 1;
        }
    }
    // At each boundary, the other end of the longest mention that ends there, and that starts there.
    let mut reach: Vec<(u32, u32)> = (0..=count as u32).map(|at| (at, at)).collect();
    let mut taken = vec![false; count];
    for (at, &(start, end)) in found.spans.iter().enumerate() {
        let head = head(found, at);
        *context.heads.entry(context.tokens[head as usize].stem).or_default() += 1;
        context.around[start as usize..end as usize].fill(Some((start, head)));
        reach[end as usize].0 = reach[end as usize].0.min(start);
        reach[start as usize].1 = reach[start as usize].1.max(end);
        taken[head as usize] = true;
    }

    let (mut ends, mut offsets) = (Vec::new(), Vec::new());
    for (at, &span) in found.spans.iter().enumerate() {
        choices.end_option(NONE);
        context.row(span, head(found, at), true, &mut choices.rows);
        feature!(choices.rows, "detector", found.probabilities.get(at).map_or(0, |&p| tenths(p)));
        choices.end_option(span.0);
        choices.end_mention();
        ends.push(span.1);
        offsets.extend([-RELUCTANCE, 0.0]);
    }
    for (last, token) in (0_u32..).zip(&context.tokens) {
        let end = last + 1;
        if taken[last as usize]
            || !document.words.get(last as usize).contains(char::is_alphanumeric)
        {
            continue;
        }
        choices.end_option(NONE);
        offsets.push(0.0);
        for start in end.saturating_sub(LONGEST)..end {
            let mut within = reach[start as usize + 1..end as usize].iter();
            let crosses = within.any(|&(first, other)| first < start || other > end);
            let same = &found.spans[found.spans.partition_point(|span| span.0 < start)..];
            let known = same.iter().take_while(|span| span.0 == start).any(|span| span.1 == end);
            if context.tokens[start as usize].sentence == token.sentence && !crosses && !known {
                context.row((start, end), last, false, &mut choices.rows);
                choices.end_option(start);
                offsets.push(-RELUCTANCE - (last - start) as f32);
            }
        }
        choices.end_mention();
        ends.push(end);
    }
    Decisions { choices, ends, offsets }
}
