//! What features know about each mention on its own.

use std::ops::Range;

use super::english::{self, Function};
pub use super::english::{Form, Gender};
use super::token::{NONE, Role, Shape, Token, lower};
use crate::document::Document;
use crate::hash::{self, mix};

/// A coarse [`Form`], for features that would be too sparse with the fine one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Kind {
    Name,
    Nominal,
    Clause,
    /// First and second person.
    Participant,
    /// `he` and `she`.
    Personal,
    /// `they`.
    Plural,
    /// `it`, demonstratives and the other pronouns.
    Impersonal,
}

/// The number of [`Kind`]s.
pub const KINDS: usize = 7;

impl Kind {
    fn of(form: Form) -> Self {
        match form {
            Form::I | Form::We | Form::You => Self::Participant,
            Form::He | Form::She => Self::Personal,
            Form::They => Self::Plural,
            Form::It | Form::This | Form::These | Form::OtherPronoun => Self::Impersonal,
            Form::Name => Self::Name,
            Form::Clause => Self::Clause,
            _ => Self::Nominal,
        }
    }

    /// Whether the mention is any pronoun.
    pub fn is_pronoun(self) -> bool {
        self as u8 >= Self::Participant as u8
    }
}

/// Grammatical number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Number {
    Unknown,
    Singular,
    Plural,
    Coordination,
}

/// The number of [`Number`]s.
pub const NUMBERS: usize = Number::Coordination as usize + 1;

/// A few word stems, with a filter that makes most comparisons one instruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Words {
    filter: u64,
    stems: [u32; 7],
    count: u8,
}

impl Words {
    /// Adds a stem, while there is room.
    pub fn insert(&mut self, stem: u64) {
        if (self.count as usize) < self.stems.len() && !self.contains(stem) {
            self.filter |= 1 << (stem & 63);
            self.stems[self.count as usize] = stem as u32;
            self.count += 1;
        }
    }

    /// The low 32 bits of each stem.
    pub fn stems(&self) -> &[u32] {
        &self.stems[..self.count as usize]
    }

    /// Whether `stem` is among them.
    #[inline]
    pub fn contains(&self, stem: u64) -> bool {
        // Comparing all places at once is quicker than stopping at the count.
        let equal = (0..self.stems.len())
            .fold(0, |bits, at| bits | u32::from(self.stems[at] == stem as u32) << at);
        equal & ((1 << self.count) - 1) != 0
    }

    /// The number of stems that both have.
    #[inline]
    pub fn shared(&self, other: &Self) -> usize {
        if self.filter & other.filter == 0 {
            return 0;
        }
        self.stems().iter().filter(|&&stem| other.contains(stem.into())).count()
    }

    /// How two sets relate: 0 both empty, 1 and 2 one empty, 3 equal, 4 and 5 one within the
    /// other, 6 overlapping, 7 disjoint.
    #[inline]
    pub fn relation(&self, other: &Self) -> u8 {
        match (self.count, other.count, self.shared(other) as u8) {
            (0, 0, _) => 0,
            (0, _, _) => 1,
            (_, 0, _) => 2,
            (mine, theirs, shared) if shared == mine && shared == theirs => 3,
            (mine, _, shared) if shared == mine => 4,
            (_, theirs, shared) if shared == theirs => 5,
            (_, _, 0) => 7,
            _ => 6,
        }
    }
}

/// One mention.
#[derive(Clone, Debug)]
pub struct Mention {
    /// Its first token.
    pub start: u32,
    /// One past its last token.
    pub end: u32,
    /// Its head token.
    pub head: u32,
    /// The head and the words that modify it from the left, or the whole of a name.
    pub core: Range<u32>,
    /// The number of its sentence.
    pub sentence: u32,
    /// The smallest mention that holds it, or [`NONE`].
    pub parent: u32,
    /// Its form.
    pub form: Form,
    /// Its form, coarsely.
    pub kind: Kind,
    /// Its number.
    pub number: Number,
    /// Its gender.
    pub gender: Gender,
    /// The lexicon's gender for its first name or its head, from 0 to 6; 7 where unknown.
    pub lean: u8,
    /// All the evidence of its gender, from -1 (masculine) to 1 (feminine).
    pub leaning: f32,
    /// Whether its words show a single person.
    pub human: bool,
    /// Its head's relation to its governor.
    pub role: Role,
    /// Whether it is a reflexive pronoun.
    pub reflexive: bool,
    /// The stem of its head, or the last word of its name.
    pub stem: u64,
    /// All its words, less a leading determiner and a possessive clitic.
    pub text: u64,
    /// The words of its core.
    pub core_text: u64,
    /// Its initials if it has several words, or its own letters if it is written in capitals.
    pub acronym: u64,
    /// Its first content words.
    pub content: Words,
    /// Its content words but for the head.
    pub modifiers: Words,
    /// The capitalised words of its core, titles apart.
    pub names: Words,
    /// Its numbers.
    pub numerals: Words,
}

/// Longer spans are described by this many of their first tokens, so cost stays linear.
const LONGEST: usize = 60;

/// The first root of the span that is not punctuation, or without a tree the last word before
/// any preposition, relative pronoun or comma.
fn head(document: &Document, tokens: &[Token], span: Range<usize>, english: bool) -> usize {
    let words =
        span.clone().take(LONGEST).filter(|&at| tokens[at].function != Function::Punctuation);
    if !document.governors.is_empty() {
        let mut roots = words.filter(|&at| !span.contains(&(tokens[at].governor as usize)));
        let first = roots.clone().next();
        return roots.find(|&at| tokens[at].role != Role::Case).or(first).unwrap_or(span.start);
    }
    if !english {
        let mut long = words.filter(|&at| document.words.get(at).chars().count() > 3);
        return long.next().unwrap_or(span.end - 1);
    }
    let mut head = span.start;
    for at in span.clone().take(LONGEST).skip(1) {
        let word = document.words.get(at);
        let settled = tokens[head].function != Function::Determiner;
        let adjective =
            || ["y", "l", "ed", "g"].iter().any(|end| document.words.get(head).ends_with(end));
        match tokens[at].function {
            Function::Boundary => break,
            Function::Determiner if settled => break,
            Function::Punctuation if settled && matches!(word, "(" | ";" | ":" | "--" | "—") => {
                break;
            }
            Function::Punctuation if settled && word == "," && !adjective() => break,
            Function::Content | Function::Speech | Function::Determiner => head = at,
            _ => {}
        }
    }
    head
}

/// The run of tokens around the head that names or describes it.
fn core(
    document: &Document,
    tokens: &[Token],
    span: &Range<usize>,
    head: usize,
    name: bool,
) -> Range<usize> {
    let joins = |at: usize| document.words.get(at) == "-";
    let belongs = |at: usize| {
        let token = &tokens[at];
        joins(at) || token.is_content() && !(name && token.shape == Shape::Lower)
    };
    let before = (span.start..head).rev().take(6).take_while(|&at| belongs(at)).count();
    let continues = |at: usize| match tokens[at].role {
        Role::Flat => true,
        _ => name && (joins(at) || tokens[at].shape.is_capital() && tokens[at].is_content()),
    };
    let after = (head + 1..span.end).take(6).take_while(|&at| continues(at)).count();
    head - before..head + after + 1
}

fn form(
    document: &Document,
    tokens: &[Token],
    span: &Range<usize>,
    head: usize,
    english: bool,
) -> Form {
    let mut buffer = String::new();
    let (token, upos) = (&tokens[head], document.upos.get(head));
    let word = lower(document.words.get(head), &mut buffer);
    let acronym = token.shape == Shape::Upper && matches!(word, "us" | "it") && upos != "PRON";
    match english::pronoun(word) {
        Some(form) if !acronym && span.len() <= 3 && !token.coordinated => return form,
        _ if word == "'s" && span.len() == 1 => return Form::We,
        _ => {}
    }
    let short = !english && span.len() == 1 && word.chars().count() <= 5;
    let capital =
        token.shape.is_capital() && (!token.initial || span.len() == 1 || upos == "PROPN");
    match upos {
        "PROPN" => return Form::Name,
        "VERB" | "AUX" => return Form::Clause,
        "ADJ" if token.predicate && span.len() > 2 => return Form::Clause,
        "NUM" => return Form::Numeric,
        "PRON" | "DET" | "ADV" if span.len() == 1 => return Form::OtherPronoun,
        "" if short && (token.initial || !capital) => return Form::OtherPronoun,
        "" if capital => return Form::Name,
        "" if matches!(token.shape, Shape::Year | Shape::Digits) => return Form::Numeric,
        _ => {}
    }
    let possessed = (span.start..head).any(|at| tokens[at].function == Function::Possessive);
    match english::determiner(lower(document.words.get(span.start), &mut buffer)) {
        _ if possessed => Form::Possessed,
        Some(form) => form,
        None if document.upos.get(span.start) == "NUM" => Form::Quantified,
        None if token.stem != token.word => Form::BarePlural,
        None => Form::Bare,
    }
}

fn number(
    document: &Document,
    tokens: &[Token],
    span: &Range<usize>,
    head: usize,
    form: Form,
) -> Number {
    let joined =
        || span.clone().take(LONGEST).any(|at| tokens[at].function == Function::Conjunction);
    let coordinated = tokens[head].coordinated || document.governors.is_empty() && span.len() < 8;
    match (form, document.xpos.get(head)) {
        (Form::We | Form::They | Form::These, _) => Number::Plural,
        (Form::I | Form::He | Form::She | Form::It | Form::This, _) => Number::Singular,
        (Form::You | Form::Clause, _) => Number::Unknown,
        _ if coordinated && joined() => Number::Coordination,
        (_, "NNS" | "NNPS") => Number::Plural,
        (_, "NN" | "NNP") => Number::Singular,
        _ if document.morphology.get(head).contains("Number=Plur") => Number::Plural,
        (Form::Numeric, _) => Number::Unknown,
        _ if form != Form::Name && tokens[head].stem != tokens[head].word => Number::Plural,
        _ => Number::Singular,
    }
}

/// A mention's `leaning`, and whether it is `human`.
fn personhood(
    document: &Document,
    tokens: &[Token],
    core: Range<usize>,
    form: Form,
    gender: Gender,
) -> (f32, bool) {
    match (gender, form) {
        (Gender::Masculine, _) => return (-1.0, true),
        (Gender::Feminine, _) => return (1.0, true),
        (_, Form::Name) => {}
        _ => return (0.0, form == Form::I),
    }
    // Titles may stand before a given name, but it is not the last of several words.
    let words = core.start..(core.end - 1).max(core.start + 1);
    let given = words.filter_map(|at| tokens[at].entry).find(|entry| entry.given_name);
    match given {
        Some(entry) => ((f32::from(entry.gender) - 3.0) / 3.0, true),
        None if core.len() > 1 && tokens[core.start].entry.is_none() => {
            (english::leaning_of_name(document.words.get(core.start)), false)
        }
        None => (0.0, false),
    }
}

fn describe(
    document: &Document,
    tokens: &[Token],
    span: Range<usize>,
    head: usize,
    english: bool,
) -> Mention {
    let mut buffer = String::new();
    let form = form(document, tokens, &span, head, english);
    let kind = Kind::of(form);
    let core = core(document, tokens, &span, head, form == Form::Name);
    let last_name =
        core.clone().rev().find(|&at| form == Form::Name && tokens[at].shape.is_capital());
    let stem = tokens[last_name.unwrap_or(head)].stem;

    let (mut content, mut modifiers, mut names, mut numerals) = Default::default();
    let (mut text, mut initials) = (0, String::new());
    let insert = |words: &mut Words, stem| words.insert(stem);
    for at in span.clone().take(LONGEST) {
        let token = &tokens[at];
        let skipped = match token.function {
            Function::Determiner => at == span.start && at != head,
            Function::Possessive => at + 1 == span.end,
            function => function == Function::Punctuation,
        };
        if !skipped {
            text = mix(text, token.word);
        }
        if token.is_content() {
            insert(&mut content, token.stem);
            if token.stem != stem {
                insert(&mut modifiers, token.stem);
            }
            if matches!(token.shape, Shape::Year | Shape::Digits) || document.upos.get(at) == "NUM"
            {
                insert(&mut numerals, token.word);
            }
            let initial = document.words.get(at).chars().take(1).flat_map(char::to_lowercase);
            if span.len() <= 8 && (form != Form::Name || token.shape == Shape::Capitalised) {
                initials.extend(initial);
            }
        }
    }
    let (mut gender, mut lean) = (Gender::Unknown, None);
    for at in core.clone().filter(|&at| form == Form::Name || at == head) {
        let word = lower(document.words.get(at), &mut buffer);
        if gender == Gender::Unknown {
            gender = english::gender(word);
        }
        if !english::is_title(word) {
            lean = lean.or(tokens[at].entry.map(|entry| entry.gender));
            if form == Form::Name && tokens[at].shape.is_capital() {
                insert(&mut names, tokens[at].stem);
            }
        }
    }
    let morphology = document.morphology.get(head);
    let gender = match form {
        Form::He => Gender::Masculine,
        Form::She => Gender::Feminine,
        Form::It | Form::This => Gender::Neuter,
        _ if morphology.contains("Gender=Masc") => Gender::Masculine,
        _ if morphology.contains("Gender=Fem") => Gender::Feminine,
        _ => gender,
    };
    let (leaning, human) = personhood(document, tokens, core.clone(), form, gender);
    let word = lower(document.words.get(head), &mut buffer);
    if tokens[head].shape == Shape::Upper && core.len() == 1 {
        initials = word.replace('.', "");
    }
    Mention {
        start: span.start as u32,
        end: span.end as u32,
        head: head as u32,
        sentence: tokens[head].sentence,
        parent: NONE,
        form,
        kind,
        number: number(document, tokens, &span, head, form),
        gender,
        lean: lean.unwrap_or(7),
        leaning,
        human,
        role: tokens[head].role,
        reflexive: kind.is_pronoun() && (word.ends_with("self") || word.ends_with("selves")),
        stem,
        text,
        core_text: tokens[core.clone()].iter().fold(0, |hash, token| mix(hash, token.stem)),
        core: core.start as u32..core.end as u32,
        acronym: if initials.len() > 1 && !kind.is_pronoun() { hash::text(&initials) } else { 0 },
        content,
        modifiers,
        names,
        numerals,
    }
}

/// Whether the text reads as English: enough of its words are function words, or too few of them
/// are in lower case to tell.
fn is_english(tokens: &[Token]) -> bool {
    let words = || tokens.iter().filter(|token| token.shape == Shape::Lower);
    let count = words().count();
    count < 40 || words().filter(|token| !token.is_content()).count() * 8 > count
}

/// The mentions of a document.
pub fn mentions(document: &Document, tokens: &[Token]) -> Vec<Mention> {
    let english = is_english(tokens);
    let mut open: Vec<u32> = Vec::new();
    let mut mentions: Vec<Mention> = Vec::with_capacity(document.spans.len());
    for (at, &(start, end)) in document.spans.iter().enumerate() {
        while open.last().is_some_and(|&outer| mentions[outer as usize].end < end) {
            open.pop();
        }
        let parent = open.last().copied().unwrap_or(NONE);
        let span = start as usize..end as usize;
        let head = match document.heads.get(at) {
            Some(&head) if document.governors.is_empty() => head as usize,
            _ => head(document, tokens, span.clone(), english),
        };
        let mention = describe(document, tokens, span, head, english);
        mentions.push(Mention { parent, ..mention });
        open.push(at as u32);
    }
    mentions
}
