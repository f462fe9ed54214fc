//! What each mention adds to the [`super::summary::Summary`] of its cluster.

use rustc_hash::{FxHashMap, FxHashSet};

use super::mention::{Form, Gender, Kind, Mention, Number};
use super::summary::{ATTRIBUTES, Attribute, HUMAN, SILENT, Traits, VALUES};
use super::token::{Shape, Token, lower};
use super::{Analysis, english};

/// The least leaning of a given name that counts as a gender.
const CLEAR: f32 = 0.6;

/// The attributes that grammar settles, each of which has a few values.
fn grammar(analysis: &Analysis, at: usize) -> Traits {
    let (mention, voice) = (&analysis.mentions[at], &analysis.voices[at]);
    let (mut traits, form) = ([SILENT; ATTRIBUTES], mention.form);
    let mut show = |attribute: Attribute, shown: bool, value: u8| {
        traits[attribute as usize] = if shown { value } else { SILENT };
    };
    let gendered = matches!(mention.gender, Gender::Masculine | Gender::Feminine);
    let third = matches!(form, Form::He | Form::She | Form::It | Form::They);
    let numbered = mention.number != Number::Unknown && !matches!(form, Form::We | Form::They);
    let narrated = voice.turn == 0 && voice.speaker == 0;
    show(Attribute::Gender, gendered, mention.gender as u8);
    show(Attribute::Leaning, mention.leaning.abs() > CLEAR, u8::from(mention.leaning > 0.0));
    show(Attribute::Number, numbered, u8::from(mention.number == Number::Singular));
    show(Attribute::Pronoun, third, form as u8);
    show(
        Attribute::Animacy,
        mention.human || form == Form::It,
        HUMAN as u8 + u8::from(!mention.human),
    );
    let person = if third { Form::He } else { form };
    show(Attribute::Person, narrated && (third || mention.kind == Kind::Participant), person as u8);
    traits
}

/// Whom a mention names, where a source of evidence has settled that.
#[derive(Clone, Copy, Debug)]
pub struct Bearer {
    /// A mention with the bearer's fullest name, which may be the mention itself.
    pub fullest: u32,
    /// Whether the bearer is a person whom the document names often.
    pub prominent: bool,
}

/// The words of a name.
struct Name<'a> {
    title: Option<u8>,
    given: Option<&'a Token>,
    first: &'a Token,
    /// Absent from a name of one word.
    last: Option<&'a Token>,
}

fn is_given(token: &Token) -> bool {
    token.entry.is_some_and(|entry| entry.given_name)
}

impl<'a> Name<'a> {
    fn of(analysis: &'a Analysis, mention: &Mention, buffer: &mut String) -> Option<Self> {
        let (mut title, [mut given, mut first, mut last]) = (None, [None::<&Token>; 3]);
        for at in analysis.content(mention.core.clone()) {
            let (token, word) = (&analysis.tokens[at], analysis.document.words.get(at));
            let word = lower(word, buffer).trim_end_matches('.');
            if english::is_title(word) {
                title = title.or(english::exclusive_title(word));
            } else if word.chars().nth(1).is_some() {
                given = given.or(last.or(first).filter(|before| is_given(before)));
                last = first.and(Some(token));
                first = first.or(Some(token));
            }
        }
        Some(Self { title, given, first: given.or(first)?, last })
    }
}

/// The values that are words or entities, each with its mention, by attribute.
type Open = [Vec<(usize, u64)>; ATTRIBUTES];

/// A word alone is the part of a name that it is elsewhere in the document. A mention shows the
/// fullest name of its bearer, so that a nickname is no conflict, and a prominent bearer counts as
/// a given name, so that two of them are one.
fn names(analysis: &Analysis, bearers: &[Bearer], open: &mut Open) {
    let mut buffer = String::new();
    let named = analysis.mentions.iter().enumerate().filter(|(_, own)| own.kind == Kind::Name);
    let single = named.filter(|(_, own)| own.number != Number::Coordination);
    let name = |(at, own)| {
        let fullest = bearers.get(at).map(|own: &Bearer| &analysis.mentions[own.fullest as usize]);
        Some((at, Name::of(analysis, fullest.unwrap_or(own), &mut buffer)?))
    };
    let names: Vec<(usize, Name)> = single.filter_map(name).collect();
    let full = || names.iter().filter_map(|(_, name)| Some((name.first.stem, name.last?.stem)));
    let (firsts, lasts): (FxHashSet<u64>, FxHashSet<u64>) = full().unzip();
    let prominent = bearers.iter().enumerate().filter(|own| own.1.prominent);
    open[Attribute::Given as usize].extend(prominent.map(|(at, own)| (at, own.fullest.into())));
    for &(at, Name { title, given, first, last }) in &names {
        let prominent = bearers.get(at).filter(|own| own.prominent);
        let mut show = |attribute: Attribute, token: Option<&Token>| {
            let token = token.filter(|_| attribute != Attribute::Given || prominent.is_none());
            open[attribute as usize].extend(token.map(|token| (at, token.stem)));
        };
        if last.is_some() {
            show(Attribute::Given, given);
            show(Attribute::Opening, Some(first));
            show(Attribute::Ending, last);
        } else if first.shape != Shape::Upper {
            let opens = firsts.contains(&first.stem) || is_given(first);
            let ends = title.is_some() || lasts.contains(&first.stem) || !opens;
            show(Attribute::Short, Some(first));
            show(if ends { Attribute::Ending } else { Attribute::Opening }, Some(first));
            show(Attribute::Given, Some(first).filter(|first| !ends && is_given(first)));
        }
        open[Attribute::Title as usize].extend(title.map(|title| (at, title.into())));
    }
}

/// Numbers the values by frequency, so that only rare ones share a number.
fn number(values: &[(usize, u64)], attribute: usize, traits: &mut [Traits]) {
    let mut counts: FxHashMap<u64, (usize, usize)> = FxHashMap::default();
    values.iter().for_each(|&(at, value)| counts.entry(value).or_insert((0, at)).0 += 1);
    let mut order: Vec<&mut (usize, usize)> = counts.values_mut().collect();
    order.sort_unstable_by_key(|&&mut (count, first)| (std::cmp::Reverse(count), first));
    order.into_iter().enumerate().for_each(|(rank, own)| own.0 = rank % VALUES);
    values.iter().for_each(|(at, value)| traits[*at][attribute] = counts[value].0 as u8);
}

/// The traits of each mention. `sure` gives its type or link, where that is clear.
pub fn traits(
    analysis: &Analysis,
    bearers: &[Bearer],
    sure: impl Fn(Attribute, usize) -> Option<u32>,
) -> Vec<Traits> {
    let (mut open, mut buffer) = (Open::default(), String::new());
    names(analysis, bearers, &mut open);
    for (at, (mention, voice)) in analysis.mentions.iter().zip(&analysis.voices).enumerate() {
        let mut show = |attribute: Attribute, value: Option<u64>| {
            open[attribute as usize].extend(value.map(|value| (at, value)));
        };
        let speaks = mention.form == Form::I && voice.turn == 0 && voice.speaker != 0;
        show(Attribute::Speaker, speaks.then_some(voice.speaker));
        let modifier = analysis.content(mention.core.start..mention.head).find(|&at| {
            english::excludes_others(lower(analysis.document.words.get(at), &mut buffer))
        });
        show(Attribute::Modifier, modifier.map(|at| analysis.tokens[at].word));
        let mut core = analysis.content(mention.core.clone()).map(|at| analysis.tokens[at].word);
        show(Attribute::Numeral, core.find(|&word| mention.numerals.contains(word)));
        for attribute in [Attribute::Type, Attribute::Link] {
            show(attribute, sure(attribute, at).map(u64::from));
        }
    }
    let mut traits: Vec<_> = (0..analysis.mentions.len()).map(|at| grammar(analysis, at)).collect();
    open.iter().enumerate().for_each(|(attribute, own)| number(own, attribute, &mut traits));
    traits
}
