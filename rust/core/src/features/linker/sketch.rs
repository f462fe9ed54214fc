//! What an entity is like, from whatever its knowledge base has: a name alone will do.

use crate::features::english::Function;
use crate::features::entity::{head_noun, predicate, words};
use crate::features::mention::Words;
use crate::kb::{KnowledgeBase, bare, normalize};
use crate::lexicon::{self, Entry, Lexicon, Vector, WIDTH};
use crate::simd::wide;

/// The most words that describe an entity.
const BAG: usize = 14;
/// The rarity of a word that the lexicon lacks.
const UNKNOWN: f32 = 1.0;

/// What a name shows by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    Word,
    /// Several words in capitals.
    Proper,
    /// The same, and the first is a given name.
    Personal,
    /// It has a legal form.
    Company,
    /// "Paris, Texas".
    Located,
    /// "Light rail".
    Common,
    /// It starts with a digit.
    Dated,
}

/// One entity.
pub struct Sketch<'a> {
    /// Its name without the qualifier.
    pub name: &'a str,
    pub look: Look,
    /// The stems of that name, its legal form apart.
    pub words: Words,
    pub qualifier: Words,
    /// The noun that says what it is, with its entry; failing that, the last word of a long name.
    pub noun: Option<(u64, Option<Entry>)>,
    /// Whether the knowledge base gives that noun.
    pub classed: bool,
    /// The other stems that describe it, with their rarity.
    pub bag: Vec<(u64, f32)>,
    /// The directions of all its words, and of its noun and qualifier.
    pub vectors: [Vector; 2],
}

impl<'a> Sketch<'a> {
    pub fn new(kb: &'a KnowledgeBase, entity: u32, lexicon: Option<&Lexicon>) -> Self {
        let full = kb.name(entity);
        let key = normalize(full.split(" (").next().unwrap_or(full));
        let company = !key.ends_with(bare(&key))
            && ![" s", " jr", " sr"].iter().any(|end| key.ends_with(end));
        let comma = full.split_once(", ").filter(|_| !company);
        let (name, qualifier) = full.split_once(" (").or(comma).unwrap_or((full, ""));
        let entry = |stem| lexicon.and_then(|lexicon| lexicon.get(stem));
        let mut vectors = [[0.0; WIDTH]; 2];
        let mut add = |stem, weight: f32, which: usize| match lexicon.zip(entry(stem)) {
            Some((lexicon, entry)) => {
                wide!(lexicon.add_vector(
                    entry,
                    weight * entry.rarity().max(0.3),
                    &mut vectors[which]
                ));
                entry.rarity()
            }
            None => UNKNOWN,
        };

        let (mut own, mut stems) = (Words::default(), Vec::new());
        words(if company { bare(&key) } else { name }, |stem, function| {
            if function == Function::Content {
                own.insert(stem);
                stems.push(stem);
                add(stem, 0.6, 0);
            }
            stems.len() < 7
        });
        let definition = predicate(kb.description(entity));
        let bracketed = if full.ends_with(')') { qualifier } else { "" };
        let noun =
            [definition, bracketed].into_iter().chain(kb.types(entity).take(1)).find_map(head_noun);
        noun.map(|noun| add(noun, 1.0, 1));
        let (mut qualifying, mut bag) = (Words::default(), Vec::<(u64, f32)>::new());
        let lists = kb.types(entity).take(3).chain(kb.topics(entity));
        for (at, text) in [qualifier, definition].into_iter().chain(lists).enumerate() {
            words(text, |stem, function| {
                let new = !own.contains(stem) && bag.iter().all(|other| other.0 != stem);
                if function == Function::Content && new && bag.len() < BAG {
                    if at == 0 {
                        qualifying.insert(stem);
                        add(stem, 1.0, 1);
                    }
                    bag.push((stem, add(stem, if at == 0 { 1.5 } else { 1.0 }, 0)));
                }
                bag.len() < BAG
            });
        }
        wide!(vectors.iter_mut().for_each(|vector| lexicon::normalize(vector)));

        let is_common = |word: &str| word.len() > 3 && word.starts_with(char::is_lowercase);
        let look = match stems[..] {
            _ if company => Look::Company,
            _ if name.starts_with(char::is_numeric) => Look::Dated,
            _ if name.split(' ').any(is_common) => Look::Common,
            _ if comma.is_some() => Look::Located,
            [] | [_] => Look::Word,
            [first, _] | [first, _, _] if entry(first).is_some_and(|own| own.given_name) => {
                Look::Personal
            }
            _ => Look::Proper,
        };
        let head = || {
            head_noun(name).filter(|_| matches!(look, Look::Proper | Look::Common | Look::Dated))
        };
        let (classed, noun) = (noun.is_some(), noun.or_else(head).map(|noun| (noun, entry(noun))));
        Self { name, look, words: own, qualifier: qualifying, noun, classed, bag, vectors }
    }
}
