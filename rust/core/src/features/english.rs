//! English closed classes. Other languages match none of them and rely on learned word features.

use crate::hash;

/// What a mention looks like: its pronoun, or how its noun phrase is determined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Form {
    I,
    We,
    You,
    He,
    She,
    It,
    They,
    This,
    These,
    OtherPronoun,
    Name,
    Definite,
    Demonstrative,
    Possessed,
    Indefinite,
    Quantified,
    BarePlural,
    Bare,
    Numeric,
    Clause,
}

/// The number of [`Form`]s.
pub const FORMS: usize = Form::Clause as usize + 1;
/// How many of the first ones are pronouns.
pub const PRONOUN_FORMS: usize = Form::OtherPronoun as usize + 1;

/// Defines a class of words once: as a table, which Python reads too, and as a quick lookup.
macro_rules! forms {
    ($(#[$doc:meta])* $table:ident, $lookup:ident { $($form:ident: $($word:literal)*,)* }) => {
        $(#[$doc])*
        pub const $table: &[(Form, &[&str])] = &[$((Form::$form, &[$($word),*])),*];

        #[doc = concat!("The form that [`", stringify!($table), "`] gives a word in lower case.")]
        pub fn $lookup(word: &str) -> Option<Form> {
            match word {
                $($($word)|* => Some(Form::$form),)*
                _ => None,
            }
        }
    };
}

forms! {
    /// The personal and demonstrative pronouns.
    PRONOUNS, pronoun {
        I: "i" "me" "my" "mine" "myself",
        We: "we" "us" "our" "ours" "ourselves",
        You: "you" "your" "yours" "yourself" "yourselves" "ya" "thou" "thee" "thy" "thine" "ye",
        He: "he" "him" "his" "himself",
        She: "she" "her" "hers" "herself",
        It: "it" "its" "itself",
        They: "they" "them" "their" "theirs" "themselves" "'em" "em",
        This: "this" "that",
        These: "these" "those",
    }
}

forms! {
    /// The first words that give a noun phrase its form.
    DETERMINERS, determiner {
        Definite: "the",
        Demonstrative: "this" "that" "these" "those" "such",
        Possessed: "my" "our" "your" "his" "her" "its" "their" "thy",
        Indefinite: "a" "an" "another",
        Quantified: "some" "any" "no" "every" "each" "all" "many" "several" "most" "few" "both"
            "other" "more" "much",
    }
}

/// The part that a function word plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// Not a function word.
    Content,
    /// A determiner or a pronoun.
    Determiner,
    /// A word after which a noun phrase's head cannot come.
    Boundary,
    /// `and` or `or`.
    Conjunction,
    /// A form of `be`.
    Copula,
    /// The possessive clitic.
    Possessive,
    /// A verb that reports speech.
    Speech,
    /// A token without letters or digits.
    Punctuation,
}

/// The part that a word in lower case plays.
pub fn function(word: &str) -> Function {
    match word {
        "of" | "in" | "on" | "at" | "to" | "for" | "from" | "with" | "by" | "about" | "as"
        | "into" | "over" | "under" | "between" | "without" | "upon" | "near" | "like" | "who"
        | "whom" | "whose" | "which" | "where" | "when" | "than" | "through" | "during"
        | "around" | "against" | "among" | "within" | "behind" => Function::Boundary,
        "and" | "or" | "&" => Function::Conjunction,
        "is" | "are" | "was" | "were" | "be" | "been" | "am" | "'m" | "'re" => Function::Copula,
        "'s" => Function::Possessive,
        "said" | "says" | "say" | "asked" | "asks" | "replied" | "answered" | "cried" | "told"
        | "added" | "continued" | "exclaimed" | "whispered" | "shouted" | "returned" | "wrote"
        | "stated" | "remarked" | "observed" | "muttered" | "murmured" | "explained"
        | "thought" | "declared" | "repeated" | "inquired" | "noted" => Function::Speech,
        _ if pronoun(word).is_some() || determiner(word).is_some() => Function::Determiner,
        _ if !word.chars().any(char::is_alphanumeric) => Function::Punctuation,
        _ => Function::Content,
    }
}

/// The gender of a mention, as far as its words show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Gender {
    Unknown,
    Masculine,
    Feminine,
    Neuter,
}

/// The gender of a title or of a noun for a person, in lower case.
pub fn gender(word: &str) -> Gender {
    match word.trim_end_matches('.') {
        "mr" | "sir" | "lord" | "king" | "prince" | "duke" | "emperor" | "man" | "boy"
        | "father" | "dad" | "papa" | "son" | "brother" | "husband" | "uncle" | "nephew"
        | "gentleman" | "grandfather" | "guy" | "fellow" | "lad" | "master" | "boyfriend" => {
            Gender::Masculine
        }
        "mrs" | "ms" | "miss" | "madam" | "madame" | "lady" | "queen" | "princess" | "duchess"
        | "woman" | "girl" | "mother" | "mom" | "mum" | "mamma" | "daughter" | "sister"
        | "wife" | "aunt" | "niece" | "grandmother" | "widow" | "mistress" | "girlfriend" => {
            Gender::Feminine
        }
        _ => Gender::Unknown,
    }
}

/// A weak guess at the gender of an unknown given name, from -1 (masculine) to 1 (feminine).
pub fn leaning_of_name(word: &str) -> f32 {
    let feminine = ["a", "ah", "ine", "ile", "lle", "tte", "ie", "lyn"];
    if feminine.iter().any(|ending| word.ends_with(ending)) { 0.5 } else { -0.2 }
}

/// Whether a word in lower case is a title that can stand before a name.
pub fn is_title(word: &str) -> bool {
    let titles = ["mr", "mrs", "ms", "miss", "dr", "prof", "sir", "madam", "madame", "st"];
    titles.contains(&word.trim_end_matches('.'))
}

/// Which of the titles that tell relatives apart a word in lower case is.
pub fn exclusive_title(word: &str) -> Option<u8> {
    ["mr", "mrs", "miss"].iter().position(|title| *title == word).map(|at| at as u8)
}

/// Whether a modifier in lower case picks one thing from several of a kind.
#[rustfmt::skip]
pub fn excludes_others(word: &str) -> bool {
    matches!(
        word,
        "left" | "right" | "upper" | "lower" | "top" | "bottom" | "front" | "back" | "rear"
            | "inner" | "outer" | "north" | "south" | "east" | "west" | "northern" | "southern"
            | "eastern" | "western" | "first" | "second" | "third" | "fourth" | "fifth"
            | "previous" | "next" | "old" | "new" | "older" | "elder" | "younger" | "eldest"
            | "youngest" | "larger" | "smaller" | "male" | "female" | "black" | "white" | "red"
            | "green" | "blue" | "yellow" | "brown" | "grey" | "gray"
    )
}

/// The singular of a word in lower case that looks plural, as a stem and an ending.
pub fn singular(word: &str) -> Option<(&str, &str)> {
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    let cut = |count: usize| &word[..word.len() - count];
    match word {
        "people" => Some(("person", "")),
        "children" => Some(("child", "")),
        _ if ends(&["men"]) && !ends(&["imen", "domen"]) => Some((cut(3), "man")),
        _ if word.len() < 4 || !ends(&["s"]) || ends(&["ss", "us", "is"]) => None,
        _ if word.len() > 4 && ends(&["ies"]) => Some((cut(3), "y")),
        _ if ends(&["sses", "shes", "ches", "xes"]) => Some((cut(2), "")),
        _ => Some((cut(1), "")),
    }
}

/// The hash of the singular of a word in lower case.
pub fn stem(word: &str) -> u64 {
    match singular(word) {
        None => hash::text(word),
        Some((stem, "")) => hash::text(stem),
        Some((stem, ending)) => hash::text(&[stem, ending].concat()),
    }
}

/// The places of which a word in lower case could be the demonym. Most of them do not exist.
pub fn places(word: &str) -> impl Iterator<Item = String> {
    const ENDINGS: [(&str, &[&str]); 6] = [
        ("ian", &["ia", "a", "y", ""]),
        ("an", &["a", "o", "e", "y", ""]),
        ("ese", &["", "a"]),
        ("ish", &["and", "en", "ey", "ain"]),
        ("er", &[""]),
        ("i", &[""]),
    ];
    let split =
        ENDINGS.iter().find_map(|(ending, places)| Some((word.strip_suffix(ending)?, *places)));
    let split = split.filter(|(stem, _)| stem.len() > 2).into_iter();
    split.flat_map(|(stem, places)| places.iter().map(move |ending| [stem, ending].concat()))
}

/// The place of a demonym that [`places`] cannot derive.
pub fn irregular_place(word: &str) -> Option<&'static str> {
    Some(match word {
        "american" | "americans" => "united states",
        "british" | "britons" => "united kingdom",
        "french" => "france",
        "dutch" => "netherlands",
        "swiss" => "switzerland",
        "greek" | "greeks" => "greece",
        "danish" | "danes" => "denmark",
        "irish" => "ireland",
        "welsh" => "wales",
        "scottish" | "scots" => "scotland",
        "finnish" | "finns" => "finland",
        "norwegian" | "norwegians" => "norway",
        "belgian" | "belgians" => "belgium",
        "portuguese" => "portugal",
        "thai" => "thailand",
        _ => return None,
    })
}
