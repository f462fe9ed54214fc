//! Repairs detected mentions that cut a name which the knowledge base knows.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Compiler;
use crate::Result;
use crate::document::{Annotation, Document, Mentions, Strings};
use crate::features::Group;
use crate::kb::{KnowledgeBase, Variant, normalize};

/// The most tokens of a name.
const LONGEST: u32 = 8;
/// The probability of a mention that only the knowledge base found.
const ADDED: f32 = 0.5;

#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
    head: u32,
    probability: f32,
}

struct Text<'a> {
    words: &'a Strings,
    kb: &'a KnowledgeBase,
    /// How often each word in capitals occurs.
    counts: FxHashMap<&'a str, u32>,
}

fn is_capital(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

fn is_clitic(word: &str) -> bool {
    matches!(word, "'s" | "’s")
}

impl Text<'_> {
    fn word(&self, at: u32) -> &str {
        self.words.get(at as usize)
    }

    fn is_name(&self, start: u32, end: u32) -> bool {
        let words: Vec<_> = (start..end).map(|at| self.word(at)).collect();
        self.kb.matches(&normalize(&words.join(" "))).take(4).any(|hit| {
            let own = hit.title || hit.short_title || hit.variant == Some(Variant::Bare);
            let name = || self.kb.name(hit.entity).split(" (").next().unwrap_or_default();
            match is_clitic(self.word(end - 1)) {
                true => hit.title && name().ends_with("'s"),
                false => own || self.kb.is_table() && hit.anchors > 0,
            }
        })
    }

    /// The ends of the runs of two or more tokens from `start` that could be a name, the last first.
    fn ends(&self, start: u32, limit: u32) -> impl Iterator<Item = u32> {
        let closes = |at: u32| is_capital(self.word(at)) || is_clitic(self.word(at));
        let joins =
            |at: u32| matches!(self.word(at), "of" | "and" | "&" | "the" | "for" | "de" | "-");
        let run = (start + 1..limit.min(start + LONGEST)).take_while(|&at| closes(at) || joins(at));
        (start + 1..=run.last().unwrap_or(start))
            .rev()
            .filter(move |&at| closes(at))
            .map(|at| at + 1)
    }

    /// Makes one of `spans` hold the name `start..end`, unless two would then cross.
    fn repair(&self, spans: &mut Vec<Span>, start: u32, end: u32) {
        let is_headed = |span: &Span| (start..end).contains(&span.head);
        let holds = |span: &Span| span.start <= start && end <= span.end;
        let is_part = |span: &Span| start <= span.start && span.end <= end && !holds(span);
        if !spans.iter().any(|span| is_headed(span) && holds(span)) {
            let cuts = |span: &Span| {
                span.start < end && start < span.end && !holds(span) && !is_part(span)
            };
            let sticks_out =
                |left| spans.iter().any(|span| cuts(span) && (span.start < start) == left);
            if sticks_out(true) && sticks_out(false) {
                return;
            }
            let headed = spans.iter().enumerate().filter(|(_, span)| is_headed(span));
            let longest = headed.max_by_key(|(_, span)| span.end - span.start).map(|(at, _)| at);
            let inside_more = is_capital(self.word(end)) || is_clitic(self.word(end - 1));
            if longest.is_none() && inside_more {
                return;
            }
            for (at, span) in spans.iter_mut().enumerate() {
                if cuts(span) || Some(at) == longest {
                    (span.start, span.end) = (span.start.min(start), span.end.max(end));
                }
            }
            spans.extend(longest.is_none().then_some(Span {
                start,
                end,
                head: end - 1,
                probability: ADDED,
            }));
        }
        // "Trinidad" is no mention in "Trinidad and Tobago", unless the text has it elsewhere too.
        let count = |at| self.counts.get(self.word(at)).copied().unwrap_or(0);
        let joined = (start..end).any(|at| matches!(self.word(at), "and" | "&"));
        if joined && count(start) == count(end - 1) {
            spans.retain(|span| !is_part(span));
        }
    }

    /// Repairs the mentions of the sentence `start..end`.
    fn sentence(&self, spans: &mut Vec<Span>, mut start: u32, end: u32) {
        while start < end {
            let opens = is_capital(self.word(start))
                && !matches!(self.word(start), "The" | "A" | "I" | "It" | "In");
            let is_whole = |last: u32| {
                let plain = (start..last).all(|at| is_capital(self.word(at)));
                plain
                    && spans.iter().any(|span| {
                        span.start <= start
                            && last <= span.end
                            && (start..last).contains(&span.head)
                    })
            };
            // Most names are whole, and need no lookup.
            let mut ends = self.ends(start, if opens { end } else { start });
            match ends.find(|&last| is_whole(last) || self.is_name(start, last)) {
                Some(last) => {
                    self.repair(spans, start, last);
                    start = last;
                }
                None => start += 1,
            }
        }
    }
}

impl Compiler {
    /// Repairs the detected `mentions`, and those of their `document`, if the model has the group.
    pub fn repair_spans(&self, document: &mut Document, mentions: &mut Mentions) -> Result<()> {
        let Some(kb) = self.kb.as_deref().filter(|_| self.settings.groups.has(Group::Spans)) else {
            return Ok(());
        };
        let mut text = Text { words: &document.words, kb, counts: FxHashMap::default() };
        for word in document.words.iter().filter(|word| is_capital(word)) {
            *text.counts.entry(word).or_default() += 1;
        }
        let found = mentions.spans.iter().enumerate().map(|(at, &(start, end))| Span {
            start,
            end,
            head: mentions.heads.get(at).copied().unwrap_or(end - 1),
            probability: mentions.probabilities.get(at).copied().unwrap_or(1.0),
        });
        let (mut found, mut all, mut start) = (found.peekable(), Vec::new(), 0);
        let tokens = document.words.len() as u32;
        for end in document.sentence_starts.iter().map(|&end| end.min(tokens)).chain([tokens]) {
            let mut own =
                Vec::from_iter(std::iter::from_fn(|| found.next_if(|span| span.start < end)));
            text.sentence(&mut own, start, end);
            own.sort_by_key(|span| (span.start, Reverse(span.end)));
            own.dedup_by_key(|span| (span.start, span.end));
            all.append(&mut own);
            start = end;
        }
        let headed = mentions.heads.len() == mentions.spans.len();
        *mentions = Mentions {
            spans: all.iter().map(|span| (span.start, span.end)).collect(),
            heads: all.iter().filter(|_| headed).map(|span| span.head).collect(),
            probabilities: all.iter().map(|span| span.probability).collect(),
        };
        document.annotate(Annotation { syntax: None, mentions: Some(mentions.clone()) })
    }
}
