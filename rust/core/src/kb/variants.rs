//! The shorter ways in which people write a name. A stored index depends on them.

use super::key::{normalize, without_qualifier};

/// How a key comes from an entity's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variant {
    /// See [`bare`].
    Bare,
    /// "Okafor" for "Ada Okafor".
    LastWord,
    /// "Halvane" for "Halvane Energy".
    FirstWords,
    /// "WHO" for "World Health Organization".
    Initials,
}

impl Variant {
    pub(super) const ALL: [Self; 4] =
        [Self::Bare, Self::LastWord, Self::FirstWords, Self::Initials];

    /// What it is worth in anchors.
    pub(super) fn weight(self) -> f32 {
        if self == Self::Bare { 3.0 } else { 0.5 }
    }

    /// The name by which users see it.
    pub fn name(self) -> &'static str {
        ["bare name", "last word", "first words", "initials"][self as usize]
    }
}

/// Whether these words, as a key spells them, only close the name of a company or a person.
fn is_suffix(words: &str) -> bool {
    matches!(
        words,
        "inc"
            | "incorporated"
            | "corp"
            | "corporation"
            | "co"
            | "company"
            | "companies"
            | "cos"
            | "ltd"
            | "limited"
            | "llc"
            | "l l c"
            | "llp"
            | "lp"
            | "l p"
            | "plc"
            | "p l c"
            | "pty"
            | "pte"
            | "pvt"
            | "bhd"
            | "berhad"
            | "tbk"
            | "ag"
            | "a g"
            | "aktiengesellschaft"
            | "gmbh"
            | "kg"
            | "kgaa"
            | "se"
            | "sa"
            | "s a"
            | "sas"
            | "sarl"
            | "societe anonyme"
            | "spa"
            | "s p a"
            | "srl"
            | "s r l"
            | "nv"
            | "n v"
            | "bv"
            | "b v"
            | "ab"
            | "publ"
            | "asa"
            | "a s"
            | "oy"
            | "oyj"
            | "kk"
            | "k k"
            | "pjsc"
            | "ojsc"
            | "jsc"
            | "group"
            | "holding"
            | "holdings"
            | "and"
            | "jr"
            | "sr"
    )
}

/// A key without its article, form of address, legal form and possessive. A word is always left.
pub fn bare(key: &str) -> &str {
    let opening = ["the ", "mr ", "mrs ", "ms ", "dr ", "prof ", "sir ", "dame "];
    let mut key = opening.iter().find_map(|word| key.strip_prefix(word)).unwrap_or(key);
    loop {
        let mut spaces = key.rmatch_indices(' ').take(3).map(|(at, _)| at);
        let Some(end) = spaces.find(|&at| is_suffix(&key[at + 1..])) else { break };
        key = &key[..end];
    }
    // The last letter of "U.S." is no possessive.
    let is_word = |rest: &&str| rest.rsplit(' ').next().is_some_and(|word| word.len() > 1);
    key.strip_suffix(" s").filter(is_word).unwrap_or(key)
}

fn is_particle(word: &str) -> bool {
    matches!(
        word,
        "of" | "the"
            | "and"
            | "for"
            | "in"
            | "on"
            | "at"
            | "to"
            | "a"
            | "s"
            | "de"
            | "la"
            | "du"
            | "von"
            | "van"
            | "der"
    )
}

/// The keys that stand for a part of `name`. Only names in capitals have any: "light rail" has none.
pub(super) fn parts(name: &str) -> Vec<(String, Variant)> {
    let name = without_qualifier(name).unwrap_or(name);
    let is_common =
        |word: &str| word.chars().all(char::is_lowercase) && !is_particle(word) && !is_suffix(word);
    if name.starts_with(char::is_numeric) || name.split(' ').any(is_common) {
        return Vec::new();
    }
    let key = normalize(name);
    let words: Vec<&str> = bare(&key).split(' ').collect();
    let mut parts = Vec::new();
    let is_plain = !words.iter().any(|word| matches!(*word, "of" | "the" | "and" | "in" | "for"));
    if let [_, .., last] = words[..]
        && is_plain
        && words.len() <= 4
        && last.len() > 2
    {
        parts.push((last.to_owned(), Variant::LastWord));
    }
    for length in (1..words.len().min(4)).filter(|length| words.len() - length <= 3) {
        let (last, next) = (words[length - 1], words[length]);
        if !is_particle(last) && (length > 1 || last.len() > 1 && next != "of") {
            parts.push((words[..length].join(" "), Variant::FirstWords));
        }
    }
    // A legal form may count, as in "BBC", or not, as in "IBM".
    for words in [words, key.split(' ').collect()] {
        let content = words.iter().filter(|word| !is_particle(word));
        let initials: String = content.filter_map(|word| word.chars().next()).collect();
        if (2..=6).contains(&initials.len()) {
            parts.push((initials, Variant::Initials));
        }
    }
    parts.dedup();
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_name_keeps_what_tells_it_from_others() {
        for (name, expected) in [
            ("The Halvane Group, Inc.", "halvane"),
            ("Brandt GmbH & Co. KG", "brandt"),
            ("Orsini S.p.A.", "orsini"),
            ("Dr. Ada Okafor's", "ada okafor"),
            ("U.S.", "u s"),
            ("The Company", "company"),
            ("Bank of Kent", "bank of kent"),
        ] {
            assert_eq!(bare(&normalize(name)), expected);
        }
    }

    #[test]
    fn only_a_proper_name_has_parts() {
        let keys = |name| Vec::from_iter(parts(name).into_iter().map(|part| part.0));
        assert_eq!(keys("Halvane Energy plc"), ["energy", "halvane", "he", "hep"]);
        assert_eq!(keys("Bank of Kent (1820)"), ["bk"]);
        assert!(keys("Light rail").is_empty() && keys("").is_empty());
    }
}
