//! The strings under which a mention is looked up: its substrings and its expansions.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::english::{self, Function};
use super::mention::{Form, Kind, Mention};
use super::token::Shape;
use super::voice::name_parts;
use super::{Analysis, Group};
use crate::kb::{bare, normalize};

/// Where a query comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The whole mention, with or without its determiner.
    Whole,
    /// Its head with the words that modify it from the left, or its name.
    Core,
    /// The core, continued to a later capitalised word.
    Longer,
    /// The core, less some first words.
    Suffix,
    /// The core, less some last words.
    Prefix,
    /// A capitalised run beside a head that is not, as in "the Apollo programme".
    Modifier,
    /// The core in the singular.
    Singular,
    /// A longer name in the document that holds this one.
    FullName,
    /// A name in the document that has these initials.
    Acronym,
    /// The place of which the word could be the demonym.
    Demonym,
    /// The name of whoever says "I", or is called "you".
    Speaker,
    /// The mention with its possessive clitic, as in "Kellogg's".
    Possessive,
    /// The mention without a legal form.
    Bare,
    /// The core and the name after the comma that follows it, as in "Paris, Texas".
    Qualified,
    /// The first and the last word of the core.
    Outer,
    /// The core without spaces: "US" for "U.S.".
    Joined,
    /// A key that is one edit from the core.
    OneEdit,
    /// One that is two edits from it.
    TwoEdits,
}

impl Source {
    /// The name by which users see it.
    pub fn name(self) -> &'static str {
        const NAMES: [&str; 18] = [
            "whole",
            "core",
            "longer",
            "suffix",
            "prefix",
            "modifier",
            "singular",
            "full name",
            "acronym",
            "demonym",
            "speaker",
            "possessive",
            "without legal form",
            "qualified",
            "first and last word",
            "joined",
            "one edit",
            "two edits",
        ];
        NAMES[self as usize]
    }
}

/// One lookup.
#[derive(Clone, Debug)]
pub struct Query {
    /// The normalised key.
    pub key: String,
    /// Where it comes from.
    pub source: Source,
    /// The tokens that it spells, which for an expansion lie in another mention.
    pub tokens: Range<u32>,
}

/// No name has more tokens than this.
const LONGEST: usize = 12;

/// Finds the queries of a document's mentions.
pub struct Queries<'a> {
    analysis: &'a Analysis<'a>,
    /// For a word of a name, the first few distinct longer names that hold it.
    full_names: FxHashMap<u32, Vec<u32>>,
    /// For some initials, the first name that has them.
    spelled_out: FxHashMap<u64, u32>,
}

impl<'a> Queries<'a> {
    /// Indexes the document's names.
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        let mut full_names: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
        let mut spelled_out = FxHashMap::default();
        for (at, mention) in analysis.mentions.iter().enumerate() {
            if mention.kind != Kind::Name || mention.content.stems().len() < 2 {
                continue;
            }
            spelled_out.entry(mention.acronym).or_insert(at as u32);
            for &word in mention.names.stems().iter().filter(|_| mention.names.stems().len() > 1) {
                let known = full_names.entry(word).or_default();
                let is_new =
                    |&other: &u32| analysis.mentions[other as usize].core_text != mention.core_text;
                if known.len() < 3 && known.iter().all(is_new) {
                    known.push(at as u32);
                }
            }
        }
        Self { analysis, full_names, spelled_out }
    }

    /// The tokens of a mention, less a possessive clitic and the punctuation around it.
    fn trimmed(&self, mention: &Mention) -> Range<u32> {
        let function = |at: u32| self.analysis.tokens[at as usize].function;
        let (mut start, mut end) = (mention.start, mention.end);
        while end > start + 1
            && matches!(function(end - 1), Function::Possessive | Function::Punctuation)
        {
            end -= 1;
        }
        while start + 1 < end && function(start) == Function::Punctuation {
            start += 1;
        }
        start..end
    }

    fn undetermined(&self, mention: &Mention) -> Range<u32> {
        let Range { start, end } = self.trimmed(mention);
        let determined = self.analysis.tokens[start as usize].function == Function::Determiner;
        start + u32::from(determined && start + 1 < end)..end
    }

    fn key(&self, tokens: Range<u32>) -> String {
        let mut text = String::new();
        tokens.for_each(|at| text.extend([self.analysis.document.words.get(at as usize), " "]));
        normalize(&text)
    }

    /// The key under which a training link of this mention becomes an alias, if it may.
    pub fn alias(&self, mention: &Mention) -> Option<String> {
        let named = mention.kind == Kind::Name || self.analysis.head(mention).shape.is_capital();
        let tokens = self.undetermined(mention);
        (named && !mention.kind.is_pronoun() && tokens.len() <= LONGEST).then(|| self.key(tokens))
    }

    /// The name of the one person for whom a first or second person singular stands.
    fn participant(&self, mention: &Mention) -> Option<Query> {
        let (document, sentence) =
            (self.analysis.document, (mention.sentence as usize).wrapping_sub(1));
        let name = match mention.form {
            Form::I => document.speakers.get(sentence),
            Form::You => document.addressees.get(sentence),
            _ => return None,
        };
        let words: Vec<&str> = name_parts(name).collect();
        // A single word is a first name or a role, which says too little.
        (words.len() > 1 && !name.contains(',') && self.analysis.groups.has(Group::Speakers)).then(
            || Query {
                key: normalize(&words.join(" ")),
                source: Source::Speaker,
                tokens: mention.start..mention.end,
            },
        )
    }

    /// The distinct queries of a mention, the most literal first.
    pub fn of(&self, mention: &Mention) -> Vec<Query> {
        let analysis = self.analysis;
        let shape = |at: u32| analysis.tokens[at as usize].shape;
        let capital = |at: u32| shape(at).is_capital() && analysis.tokens[at as usize].is_content();
        let short = (mention.end - mention.start) as usize <= LONGEST;
        if mention.kind.is_pronoun()
            || mention.kind == Kind::Clause && !(short && capital(mention.head))
        {
            return self.participant(mention).into_iter().collect();
        }
        let (core, whole) = (mention.core.clone(), self.undetermined(mention));
        let named = mention.kind == Kind::Name || capital(mention.head);
        let mut spans = vec![(whole.clone(), Source::Whole)];
        if named {
            spans.extend([(self.trimmed(mention), Source::Whole), (core.clone(), Source::Core)]);
            let ends_run = |&at: &u32| capital(at) && (at + 1 == whole.end || !capital(at + 1));
            let ends = (core.end..whole.end).take(8).filter(ends_run).take(2);
            spans.extend(ends.map(|last| (core.start..last + 1, Source::Longer)));
            spans.extend((core.start + 1..core.end).map(|at| (at..core.end, Source::Suffix)));
            spans.extend(
                (core.start + 1..core.end).rev().take(2).map(|at| (core.start..at, Source::Prefix)),
            );
        } else if let Some(first) = core.clone().find(|&at| capital(at)) {
            let run = (first..core.end).take_while(|&at| capital(at)).count() as u32;
            spans.extend([(first..core.end, Source::Core), (first..first + run, Source::Modifier)]);
        }
        if mention.kind == Kind::Name {
            let holders = mention.names.stems().last().and_then(|word| self.full_names.get(word));
            for full in holders.into_iter().flatten().map(|&at| &analysis.mentions[at as usize]) {
                if mention.names.relation(&full.names) == 4 {
                    let last_two =
                        full.core.end.saturating_sub(2).max(full.core.start)..full.core.end;
                    spans
                        .extend([full.core.clone(), last_two].map(|span| (span, Source::FullName)));
                }
            }
        }
        if shape(mention.head) == Shape::Upper && core.len() == 1 && mention.acronym != 0 {
            let full = self.spelled_out.get(&mention.acronym);
            spans.extend(
                full.map(|&at| {
                    (self.undetermined(&analysis.mentions[at as usize]), Source::Acronym)
                }),
            );
        }

        let mut queries: Vec<Query> = Vec::new();
        let mut push = |key: String, source, tokens| {
            if !key.is_empty() && queries.iter().all(|query| query.key != key) {
                queries.push(Query { key, source, tokens });
            }
        };
        for (at, (tokens, source)) in spans.iter().enumerate() {
            if tokens.len() <= LONGEST && spans[..at].iter().all(|(earlier, _)| earlier != tokens) {
                push(self.key(tokens.clone()), *source, tokens.clone());
            }
        }
        if named || mention.form == Form::BarePlural && whole == core {
            let mut key = self.key(core.clone());
            if let Some((stem, ending)) = english::singular(&key) {
                key = [stem, ending].concat();
                push(key.clone(), Source::Singular, core.clone());
            }
            if named && core.len() <= 2 {
                english::places(&key).for_each(|place| push(place, Source::Demonym, core.clone()));
            }
        }
        if named && analysis.groups.has(Group::Names) {
            self.further(mention, push);
        }
        queries
    }

    /// The queries of a name that only the group `names` has.
    fn further(&self, mention: &Mention, mut push: impl FnMut(String, Source, Range<u32>)) {
        let (tokens, words) = (&self.analysis.tokens, &self.analysis.document.words);
        let (core, whole) = (mention.core.clone(), self.undetermined(mention));
        let key = self.key(core.clone());
        if whole.end < mention.end && whole.len() < LONGEST {
            let all = whole.start..mention.end;
            push(self.key(all.clone()), Source::Possessive, all);
        }
        push(bare(&key).to_owned(), Source::Bare, core.clone());
        if whole != core && whole.len() <= LONGEST {
            push(bare(&self.key(whole.clone())).to_owned(), Source::Bare, whole);
        }
        if words.get(core.end as usize) == "," {
            let after = tokens.iter().skip(core.end as usize + 1).take(3);
            let length = after.take_while(|token| token.shape.is_capital()).count() as u32;
            push(self.key(core.start..core.end + 1 + length), Source::Qualified, core.clone());
        }
        let parts: Vec<&str> = bare(&key).split(' ').collect();
        if let [first, _, last] | [first, _, _, last] = parts[..]
            && first.len() > 1
        {
            push([first, last].join(" "), Source::Outer, core.clone());
        }
        if parts.len() == 2 || parts.iter().all(|part| part.len() == 1) {
            push(parts.concat(), Source::Joined, core.clone());
        }
        if let Some(place) = english::irregular_place(&key) {
            push(place.to_owned(), Source::Demonym, core);
        }
    }
}
