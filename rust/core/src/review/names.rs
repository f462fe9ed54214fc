//! The distinct names of a document, each taken apart into title, given name and surname.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::features::Analysis;
use crate::features::mention::{Kind, Mention, Number};
use crate::features::token::{NONE, Shape, Token, lower};
use crate::hash::{self, mix};

/// Titles that are used alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Title {
    #[default]
    None,
    Mr,
    Mrs,
    Miss,
    Ms,
    Sir,
    Lord,
    Lady,
    /// A rank or a profession, which takes the place of "Mr.".
    Rank,
    /// An office, which its holder's name often goes without.
    Office,
    Kin,
}

/// The kind of title that a word in lower case is, its usual spelling, and its leaning.
pub fn title(word: &str) -> Option<(Title, &str, f32)> {
    Some(match word {
        "mr" | "mister" | "monsieur" | "herr" | "signor" | "señor" => (Title::Mr, "mr", -1.0),
        "mrs" | "missus" | "madame" | "madam" | "mme" | "frau" | "signora" | "señora"
        | "mistress" | "widow" => (Title::Mrs, "mrs", 1.0),
        "miss" | "mademoiselle" | "mlle" | "fräulein" | "fraulein" | "signorina" => {
            (Title::Miss, "miss", 1.0)
        }
        "ms" => (Title::Ms, word, 1.0),
        "sir" | "master" | "don" => (Title::Sir, word, -1.0),
        "lord" | "count" | "baron" | "duke" | "king" | "prince" => (Title::Lord, word, -1.0),
        "lady" | "dame" | "countess" | "baroness" | "duchess" | "queen" | "princess" => {
            (Title::Lady, word, 1.0)
        }
        "dr" | "doctor" => (Title::Rank, "dr", 0.0),
        "prof" | "professor" => (Title::Rank, "prof", 0.0),
        "capt" | "captain" => (Title::Rank, "capt", 0.0),
        "col" | "colonel" => (Title::Rank, "col", 0.0),
        "gen" | "general" => (Title::Rank, "gen", 0.0),
        "lt" | "lieutenant" => (Title::Rank, "lt", 0.0),
        "sgt" | "sergeant" => (Title::Rank, "sgt", 0.0),
        "rev" | "reverend" => (Title::Rank, "rev", 0.0),
        "major" | "admiral" | "commander" | "corporal" | "inspector" | "superintendent"
        | "constable" | "detective" | "judge" | "squire" | "canon" | "bishop" | "nurse" | "mx" => {
            (Title::Rank, word, 0.0)
        }
        "president" | "senator" | "sen" | "governor" | "gov" | "mayor" | "minister" | "prime"
        | "secretary" | "chancellor" | "chairman" | "chief" | "executive" | "justice" | "vice"
        | "officer" | "coach" | "rep" | "representative" | "director" | "pope" | "hon" => {
            (Title::Office, "", 0.0)
        }
        "uncle" | "father" | "brother" | "grandfather" => (Title::Kin, word, -1.0),
        "aunt" | "auntie" | "mother" | "sister" | "grandmother" => (Title::Kin, word, 1.0),
        "cousin" => (Title::Kin, word, 0.0),
        _ => return None,
    })
}

fn is_epithet(word: &str) -> bool {
    matches!(word, "dear" | "dearest" | "poor" | "little" | "old" | "young" | "oh")
}

fn is_particle(word: &str) -> bool {
    matches!(word, "de" | "du" | "le" | "la" | "van" | "von" | "der" | "di" | "del")
}

/// The tokens of a mention's name, which reach past it where a title was taken for a mention of its
/// own, or was left out of one.
fn whole(analysis: &Analysis, mention: &Mention, buffer: &mut String) -> Range<u32> {
    let token = |at: u32| {
        let own = analysis.tokens.get(at as usize);
        own.filter(|own| own.sentence == mention.sentence && own.shape == Shape::Capitalised)
    };
    let mut is_title = |at: u32| {
        let word = || analysis.document.words.get(at as usize);
        token(at).is_some() && title(lower(word(), buffer).trim_end_matches('.')).is_some()
    };
    let Range { start, end } = mention.core;
    let goes_on = token(end).is_some_and(Token::is_content) && is_title(end - 1);
    start - u32::from(is_title(start.wrapping_sub(1)))..end + u32::from(goes_on)
}

/// One way to name somebody or something, in lower case.
#[derive(Clone, Debug, Default)]
pub struct Name {
    /// The kind of its title.
    pub title: Title,
    /// The hash of the title itself, or 0.
    pub style: u64,
    /// The same for "Jr." or "III".
    pub suffix: u64,
    /// The first of several words, or nothing.
    pub first: String,
    /// The last word, or the only one.
    pub last: String,
    /// Whether the lexicon has the first or only word as a given name.
    pub is_given: bool,
    /// The gender of its title, or else of its given name, from -1 to 1 (feminine).
    pub leaning: f32,
    /// Whether that comes from a title.
    pub is_gendered: bool,
    /// The mentions that use it.
    pub mentions: Vec<u32>,
}

impl Name {
    /// A mention's name, and a hash of all its words.
    fn of(analysis: &Analysis, mention: &Mention, buffer: &mut String) -> Option<(u64, Self)> {
        let (mut name, mut key) = (Self::default(), 0);
        let words = analysis.content(whole(analysis, mention, buffer));
        let end = words.clone().last()?;
        for at in words {
            let word = lower(analysis.document.words.get(at), buffer).trim_end_matches('.');
            let opens = name.last.is_empty() && at != end;
            let given = analysis.tokens[at].entry.filter(|entry| entry.given_name);
            if let Some((title, style, leaning)) = title(word).filter(|_| opens) {
                (name.title, name.style) = (title, hash::text(style));
                (name.leaning, name.is_gendered) = (leaning, leaning != 0.0);
            } else if !name.last.is_empty() && matches!(word, "jr" | "sr" | "ii" | "iii" | "iv") {
                name.suffix = hash::text(word);
            } else if !(opens && is_epithet(word) || at != end && is_particle(word)) {
                if name.last.is_empty() {
                    name.is_given = given.is_some();
                    if let Some(entry) = given.filter(|_| !name.is_gendered) {
                        name.leaning = (f32::from(entry.gender) - 3.0) / 3.0;
                    }
                } else if name.first.is_empty() {
                    name.first = std::mem::take(&mut name.last);
                }
                word.clone_into(&mut name.last);
                key = mix(key, analysis.tokens[at].word);
            }
        }
        Some((mix(mix(key, name.style), name.suffix), name))
    }

    /// 0 if either has no title, 1 if both have the same, 3 if they have two of "Mr.", "Mrs." and
    /// "Miss", and otherwise 2.
    pub fn titles(&self, other: &Self) -> u32 {
        let polite = |name: &Self| matches!(name.title, Title::Mr | Title::Mrs | Title::Miss);
        match (self.style, other.style) {
            _ if [self.title, other.title].contains(&Title::None) => 0,
            (own, theirs) if own == theirs => 1,
            _ => 2 + u32::from(polite(self) && polite(other)),
        }
    }

    /// Whether it has several words beside its title.
    pub fn is_full(&self) -> bool {
        !self.first.is_empty()
    }

    /// Its words that could be a given name and a surname.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        [self.first.as_str(), &self.last].into_iter().filter(|word| !word.is_empty())
    }
}

/// The names in the order of their first use, and the place among them of each mention's, or
/// [`NONE`].
pub fn names(analysis: &Analysis) -> (Vec<Name>, Vec<u32>) {
    let (mut names, mut places) = (Vec::<Name>::new(), FxHashMap::default());
    let mut buffer = String::new();
    let place = |(at, mention): (u32, &Mention)| {
        let named = mention.kind == Kind::Name && mention.number != Number::Coordination;
        let Some((key, name)) = named.then(|| Name::of(analysis, mention, &mut buffer)).flatten()
        else {
            return NONE;
        };
        let place = *places.entry(key).or_insert(names.len());
        names.extend((place == names.len()).then_some(name));
        names[place].mentions.push(at);
        place as u32
    };
    let of = (0..).zip(&analysis.mentions).map(place).collect();
    (names, of)
}
