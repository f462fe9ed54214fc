//! What features know about the entities that a document could name. They describe an entity and
//! never identify it, so that a model can link against another knowledge base.

use rustc_hash::{FxHashMap, FxHashSet};

use super::english::{self, Function};
use super::mention::Words;
use super::token::lower;
use super::{Analysis, Group};

use crate::kb::KnowledgeBase;
use crate::lexicon::{self, Vector, WIDTH};
use crate::simd::wide;

/// One entity, as seen from one document.
pub struct Profile<'a> {
    /// Its name, without a qualifier.
    pub name: &'a str,
    /// Whether the name has a qualifier, and if so whether the document has a word of it: 0 to 2.
    pub qualifier: u8,
    /// The words of its name.
    pub name_words: Words,
    /// How many words of its name the document lacks.
    pub unseen: u32,

    /// Whether it has a description (bit 0), types (bit 1) and websites (bit 2).
    pub completeness: u8,
    /// How many content words of its description, its name apart, the document has.
    pub overlap: u32,
    /// The nouns that say what it is: from its description, its types and its qualifier.
    pub nouns: Vec<u64>,
    /// The direction of its description; zero without one or without a lexicon.
    pub vector: Vector,
}

/// An entity's links for each entity that there is, as a logarithm from 0 to 10. In a knowledge
/// base of a few entities every one counts as well known.
pub fn popularity(kb: &KnowledgeBase, entity: u32) -> u32 {
    (((u64::from(kb.inlinks(entity)) + 1) << 20) / kb.len().max(1) as u64).max(1).ilog2().min(10)
}

/// Calls `visit` with the stem and function of each word, until it returns false.
pub(super) fn words(text: &str, mut visit: impl FnMut(u64, Function) -> bool) {
    let mut buffer = String::new();
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let word = lower(word, &mut buffer);
        if !visit(english::stem(word), english::function(word)) {
            return;
        }
    }
}

/// The last word of the first noun phrase.
pub(super) fn head_noun(phrase: &str) -> Option<u64> {
    let mut head = None;
    words(phrase.split([',', '.', ';', '(']).next()?, |stem, function| {
        let ends = head.is_some() && matches!(function, Function::Boundary | Function::Determiner);
        if function == Function::Content {
            head = Some(stem);
        }
        !ends
    });
    head
}

/// What follows the copula of a defining sentence, or all of a description without one.
pub(super) fn predicate(description: &str) -> &str {
    let mut spaces = description.match_indices(' ').take(60).map(|(at, _)| &description[at..]);
    let copulas = [" is ", " was ", " are ", " were "];
    let after = spaces.find_map(|rest| copulas.iter().find_map(|copula| rest.strip_prefix(copula)));
    after.unwrap_or(description)
}

/// The entities that one document has asked about.
pub struct Entities<'a> {
    /// The knowledge base.
    pub kb: &'a KnowledgeBase,
    analysis: &'a Analysis<'a>,
    stems: FxHashSet<u64>,
    places: FxHashMap<u32, usize>,
    profiles: Vec<Profile<'a>>,
}

impl<'a> Entities<'a> {
    /// None yet.
    pub fn new(kb: &'a KnowledgeBase, analysis: &'a Analysis<'a>) -> Self {
        let content = analysis.tokens.iter().filter(|token| token.is_content());
        let stems = content.map(|token| token.stem).collect();
        Self { kb, analysis, stems, places: FxHashMap::default(), profiles: Vec::new() }
    }

    /// The profile of an entity, worked out on first use.
    pub fn profile(&mut self, entity: u32) -> &Profile<'a> {
        let place = *self.places.entry(entity).or_insert(self.profiles.len());
        if place == self.profiles.len() {
            self.profiles.push(self.describe(entity));
        }
        &self.profiles[place]
    }

    fn describe(&self, entity: u32) -> Profile<'a> {
        let kb = self.kb;
        let (full, description) = (kb.name(entity), kb.description(entity));
        let (name, qualifier) =
            full.split_once(" (").or(full.split_once(", ")).unwrap_or((full, ""));
        let (mut name_words, mut unseen, mut qualified) = (Words::default(), 0, false);
        words(name, |stem, function| {
            if function == Function::Content {
                name_words.insert(stem);
                unseen += u32::from(!self.stems.contains(&stem));
            }
            true
        });
        words(qualifier, |stem, _| {
            qualified |= self.stems.contains(&stem);
            true
        });
        let (mut vector, mut overlap, mut left) = ([0.0; WIDTH], 0, 12);
        let definition = predicate(description);
        if self.analysis.groups.has(Group::Context) {
            words(definition, |stem, function| {
                if function == Function::Content && !name_words.contains(stem) {
                    overlap += u32::from(self.stems.contains(&stem));
                    if let Some((lexicon, entry)) =
                        self.analysis.lexicon.and_then(|l| Some((l, l.get(stem)?)))
                    {
                        wide!(lexicon.add_vector(entry, 1.0, &mut vector));
                    }
                    left -= 1;
                }
                left > 0
            });
            lexicon::normalize(&mut vector);
        }
        let bracketed = if full.ends_with(')') { qualifier } else { "" };
        let phrases = [definition, bracketed].into_iter().chain(kb.types(entity).take(3));

        Profile {
            name,
            qualifier: u8::from(!qualifier.is_empty()) + u8::from(qualified),
            name_words,
            unseen,

            completeness: u8::from(!description.is_empty())
                | u8::from(kb.types(entity).next().is_some()) << 1
                | u8::from(kb.websites(entity).next().is_some()) << 2,
            overlap,
            nouns: phrases.filter_map(head_noun).collect(),
            vector,
        }
    }
}

/// How the links at the two ends of a left link relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Relation {
    BothNil,
    OwnNil,
    AntecedentNil,
    /// The paper's SameKBID.
    Same,
    Unrelated,
    /// The paper's SharedRelatedWebsite.
    SharedWebsite,
    LinkedPages,
    /// The paper's SameType.
    SameType,
    SharedOutlinks,
}

/// The number of [`Relation`]s.
pub const RELATIONS: usize = 9;

/// The closest relation between two different entities.
pub fn relation(kb: &KnowledgeBase, own: u32, other: u32) -> Relation {
    let links = |from: u32, to: &u32| kb.outlinks(from).binary_search(to).is_ok();
    if kb.websites(own).any(|site| kb.websites(other).any(|theirs| theirs == site)) {
        Relation::SharedWebsite
    } else if links(own, &other) || links(other, &own) {
        Relation::LinkedPages
    } else if kb
        .types(own)
        .take(8)
        .any(|class| kb.types(other).take(8).any(|theirs| theirs == class))
    {
        Relation::SameType
    } else if kb
        .outlinks(own)
        .iter()
        .take(64)
        .filter(|target| links(other, target))
        .nth(2)
        .is_some()
    {
        Relation::SharedOutlinks
    } else {
        Relation::Unrelated
    }
}
