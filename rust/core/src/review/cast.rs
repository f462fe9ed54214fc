//! Which of a document's names belong to one character.
//!
//! A mention sees only what precedes it, and "Miss Vane" and "Cecily" may be used for chapters
//! before "Cecily Vane" joins them. So the names choose first, the fullest before the others: each
//! joins a character that the earlier ones have made, or starts one.

use rustc_hash::FxHashMap;

use super::Proposals;
use super::names::{Name, Title, names};
use super::nicknames::{are_listed, formal, shortens};
use crate::features::mention::Form;
use crate::features::token::NONE;
use crate::features::{Analysis, Choices, bucket};
use crate::problem::best;
use crate::sparse::{Rows, feature, key};

/// The most characters that are kept under one word, and the most names that speak for one.
const FEW: usize = 8;
/// How many names before it a name counts as its neighbours.
const NEIGHBOURS: usize = 4;
/// How often a prominent character is named.
const PROMINENT: u32 = 5;
/// The mean probability from which a name may be a person's.
const PERSONAL: f32 = 0.25;

/// How the words of a name relate to those of another, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinship {
    /// In no way.
    Strangers,
    /// Two full names with one given name.
    GivenName,
    /// Two full names with one surname.
    Relatives,
    /// A word shortens the other's given name or only word.
    Shortened,
    /// It is a listed form of that.
    Nickname,
    /// One word is the other's surname.
    Surname,
    /// Each is the same one word.
    Word,
    /// One word is the other's given name.
    Given,
    /// One surname, and given names of which one is a form or the initial of the other.
    Variant,
    /// The same given name and surname.
    Same,
}

/// See [`Kinship`].
pub fn kinship(one: &Name, other: &Name) -> Kinship {
    let (a, b) = (one.words().next().unwrap_or_default(), other.words().next().unwrap_or_default());
    let initial = |a: &str, b: &str| a.len() == 1 && b.starts_with(a);
    match (one.is_full(), other.is_full(), a == b, one.last == other.last) {
        (true, true, true, true) => Kinship::Same,
        (true, true, true, false) => Kinship::GivenName,
        (true, true, false, true) => {
            let varies = are_listed(a, b) || shortens(a, b) || initial(a, b) || initial(b, a);
            if varies { Kinship::Variant } else { Kinship::Relatives }
        }
        (true, true, ..) => Kinship::Strangers,
        (false, false, true, _) => Kinship::Word,
        (.., true, _) => Kinship::Given,
        (.., true) => Kinship::Surname,
        _ if are_listed(a, b) => Kinship::Nickname,
        _ if shortens(a, b) => Kinship::Shortened,
        _ => Kinship::Strangers,
    }
}

/// What the text shows of one name, or of all the names of a character.
#[derive(Clone, Copy, Default)]
struct Usage {
    count: f32,
    /// The summed probability that it is a person's.
    personal: f32,
    /// That of each "he" and "she" that leads back to it, and what the name itself suggests.
    genders: [f32; 2],
}

impl Usage {
    /// From -2 (surely masculine) to 2.
    fn gender(&self) -> i32 {
        let [he, she] = self.genders;
        (2.6 * (she - he) / (she + he + 1.0)).round().clamp(-2.0, 2.0) as i32
    }

    fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.personal += other.personal;
        (0..2).for_each(|at| self.genders[at] += other.genders[at]);
    }
}

/// What the text shows of two names.
#[derive(Clone, Copy, Default)]
struct Company {
    /// The summed probability with which a mention of one leads back to the other.
    votes: f32,
    /// How often they are neighbours, and how often in one sentence.
    near: f32,
    together: f32,
}

struct Character {
    names: Vec<u32>,
    usage: Usage,
}

/// The names of a document, and whose they are.
pub struct Cast {
    /// In the order of their first use.
    pub names: Vec<Name>,
    /// Each mention's name, or [`NONE`].
    pub name_of: Vec<u32>,
    /// For each name, the fullest name of its character, which is its own if it has no other.
    pub fullest: Vec<u32>,
    /// For each fullest name, the number of mentions that name its character.
    pub counts: Vec<u32>,
    /// For each name, the probability of that choice.
    pub sureness: Vec<f32>,
    /// For each name, the fullest name of the character that came second, or [`NONE`].
    pub rival: Vec<u32>,
    /// For each name, whether it may be a person's.
    pub personal: Vec<bool>,
    /// The names that chose, in order.
    pub order: Vec<u32>,
    /// Their options: their own name, and then the fullest name of each character in question.
    pub choices: Choices,
}

type Companies = Vec<FxHashMap<u32, Company>>;

fn survey(
    analysis: &Analysis,
    proposals: &Proposals,
    (names, name_of): (&[Name], &[u32]),
) -> (Vec<Usage>, Companies) {
    let (mut usages, mut companies) = (vec![Usage::default(); names.len()], Companies::new());
    companies.resize_with(names.len(), Default::default);
    let (mut leads, mut recent) = (Vec::<u32>::new(), Vec::<usize>::new());
    let links = proposals.antecedents;
    for (at, (mention, &name)) in analysis.mentions.iter().zip(name_of).enumerate() {
        let options = links.options(at);
        let lead = |option: usize| leads.get(links.values[option] as usize).map_or(NONE, |&n| n);
        let led = options.clone().map(|option| (lead(option), links.scores[option].exp()));
        let led = led.filter(|own| own.0 != NONE && own.0 != name);
        if name == NONE {
            let gender = [Form::He, Form::She].iter().position(|&form| form == mention.form);
            if let Some(gender) = gender {
                led.for_each(|(name, share)| usages[name as usize].genders[gender] += share);
            }
            leads.push(lead(options.start + best(&links.scores[options])));
            continue;
        }
        let personal = proposals.personal(at);
        usages[name as usize].add(&Usage { count: 1.0, personal, ..Usage::default() });
        if personal > PERSONAL {
            let mut note = |other: u32, change: &dyn Fn(&mut Company)| {
                change(companies[name as usize].entry(other).or_default());
                change(companies[other as usize].entry(name).or_default());
            };
            led.for_each(|(other, share)| note(other, &|own| own.votes += share));
            for &other in recent.iter().rev().take(NEIGHBOURS).filter(|&&m| name_of[m] != name) {
                let together = f32::from(analysis.mentions[other].sentence == mention.sentence);
                note(name_of[other], &|own| {
                    (own.near, own.together) = (own.near + 1.0, own.together + together);
                });
            }
            recent.push(at);
        }
        leads.push(name);
    }
    for (name, usage) in names.iter().zip(&mut usages) {
        let weight = if name.is_gendered { 8.0 + 4.0 * usage.count } else { 2.0 };
        usage.genders[usize::from(name.leaning > 0.0)] += weight * name.leaning.abs();
    }
    (usages, companies)
}

/// The words under which a name is filed and looks for others. Any two kin names share one.
fn keys(name: &Name) -> impl Iterator<Item = &str> {
    let given = name.words().take(1);
    let forms = given.flat_map(|word| formal(word).iter().copied().chain(word.get(..3)));
    name.words().chain(forms)
}

/// A name with one character in question.
struct Candidate<'a> {
    character: &'a Character,
    /// The character's closest name.
    closest: &'a Name,
    kinship: Kinship,
    /// Whether another of its names is only a relative's or a namesake's.
    clashes: bool,
    /// Its commonest name with a title, or any.
    titled: &'a Name,
    company: Company,
    /// The product of the two genders.
    agreement: i32,
}

impl Candidate<'_> {
    fn is_plausible(&self) -> bool {
        self.kinship >= Kinship::Shortened && self.agreement >= 0 && !self.clashes
    }

    fn describe(&self, name: &Name, usage: &Usage, all: &[Self], rows: &mut Rows) {
        let Self { closest, kinship, titled, company, agreement, .. } = *self;
        let (theirs, shape) = (&self.character.usage, shape(name));
        let rivals = || all.iter().filter(|own| own.is_plausible());
        let larger = rivals().filter(|own| own.character.usage.count > theirs.count).count();
        let closer = rivals().filter(|own| own.company.near > company.near).count();
        let (rivals, kin) = (rivals().count().min(3), self.is_plausible());
        let (titles, least) = (name.titles(titled), usage.count.min(theirs.count));
        let share = |count: f32| bucket((8.0 * count / (least + 1.0)).round() as u32);
        feature!(rows, "kinship", kinship);
        feature!(rows, "kinship, shapes", kinship, shape, closest.is_full());
        feature!(rows, "kinship, title", kinship, name.title, name.is_full());
        feature!(rows, "kinship, closest title", kinship, name.title, closest.title);
        feature!(rows, "kinship, genders", kinship >= Kinship::Shortened, agreement);
        feature!(rows, "kinship, clash", self.clashes);
        feature!(rows, "kinship, given", kinship, name.is_given, closest.is_given);
        feature!(rows, "suffixes", name.suffix == closest.suffix);
        feature!(rows, "votes", kin, share(company.votes));
        feature!(rows, "together", kin, share(company.together));
        feature!(rows, "near", kin, share(company.near), least > 3.0);
        if kin {
            feature!(rows, "titles", name.title, titled.title);
            feature!(rows, "two titles", titles);
            feature!(rows, "two titles, kinship", titles, kinship);
            feature!(rows, "rivals", rivals, larger.min(2), closer.min(2));
            feature!(rows, "kinship, counts", kinship, bucket(least as u32) / 2);
            feature!(rows, "title, gender", name.title, usage.gender(), theirs.gender());
        }
    }
}

fn shape(name: &Name) -> u32 {
    u32::from(name.is_full()) + 2 * u32::from(name.title != Title::None)
}

impl Cast {
    /// `choices` is empty, and scores the options.
    pub fn new(analysis: &Analysis, proposals: &Proposals, mut choices: Choices) -> Self {
        let (names, name_of) = names(analysis);
        let (usages, companies) = survey(analysis, proposals, (&names, &name_of));
        let personal: Vec<bool> = (names.iter().zip(&usages))
            .map(|(name, usage)| name.is_gendered || usage.personal > PERSONAL * usage.count)
            .collect();
        let mut order: Vec<u32> =
            (0..names.len() as u32).filter(|&at| personal[at as usize]).collect();
        order.sort_by_key(|&at| {
            let name = &names[at as usize];
            (!name.is_full(), std::cmp::Reverse(name.mentions.len()))
        });
        let mut fullest = Vec::from_iter(0..names.len() as u32);
        let (mut sureness, mut rival) = (vec![1.0; names.len()], vec![NONE; names.len()]);
        let mut characters: FxHashMap<u32, Character> = FxHashMap::default();
        let mut index: FxHashMap<&str, Vec<u32>> = FxHashMap::default();
        for &at in &order {
            let (name, usage) = (&names[at as usize], &usages[at as usize]);
            let mut met: FxHashMap<u32, Company> = FxHashMap::default();
            for (&other, company) in &companies[at as usize] {
                let sum = met.entry(fullest[other as usize]).or_default();
                sum.votes += company.votes;
                sum.near += company.near;
                sum.together += company.together;
            }
            let voted = |own: &Company| own.votes > 0.3 + 0.02 * usage.count;
            let mut found: Vec<u32> =
                keys(name).filter_map(|key| index.get(key)).flatten().copied().collect();
            found.extend(met.iter().filter(|own| voted(own.1)).map(|own| own.0));
            found.sort_unstable();
            found.dedup();
            let candidate = |head: &u32| {
                let (character, company) =
                    (characters.get(head)?, met.get(head).copied().unwrap_or_default());
                let own = || character.names.iter().map(|&other| &names[other as usize]);
                let (kinship, closest) =
                    own().rev().map(|own| (kinship(name, own), own)).max_by_key(|own| own.0)?;
                let clashes = name.is_full()
                    && own()
                        .any(|own| own.is_full() && self::kinship(name, own) < Kinship::Variant);
                let titled = own().max_by_key(|own| (own.style != 0, own.mentions.len()))?;
                let agreement = usage.gender() * character.usage.gender();
                (kinship > Kinship::Strangers || voted(&company)).then_some(Candidate {
                    character,
                    closest,
                    kinship,
                    clashes,
                    titled,
                    company,
                    agreement,
                })
            };
            let all: Vec<Candidate> = found.iter().filter_map(candidate).collect();
            let rows = &mut choices.rows;
            feature!(rows, "own character", shape(name), name.is_given);
            feature!(rows, "own character, title", name.title);
            feature!(rows, "own character, count", shape(name), bucket(usage.count as u32) / 2);
            rows.add_real("own character, person", key!("person"), usage.personal / usage.count);
            choices.end_option(at);
            for own in &all {
                own.describe(name, usage, &all, &mut choices.rows);
                choices.end_option(own.character.names[0]);
            }
            choices.end_mention();

            let options = choices.options(choices.mentions() - 1);
            let chosen = options.start + best(&choices.scores[options.clone()]);
            let others = options.skip(1).filter(|&option| option != chosen);
            let second = others.max_by(|&a, &b| choices.scores[a].total_cmp(&choices.scores[b]));
            let head = choices.values[chosen];
            (fullest[at as usize], sureness[at as usize]) = (head, choices.scores[chosen].exp());
            rival[at as usize] = second.map_or(NONE, |option| choices.values[option]);
            let fresh = || Character { names: Vec::new(), usage: Usage::default() };
            let character = characters.entry(head).or_insert_with(fresh);
            character.usage.add(usage);
            character.names.extend((character.names.len() < FEW).then_some(at));
            for key in keys(name) {
                let filed = index.entry(key).or_default();
                filed.extend((filed.len() < FEW && !filed.contains(&head)).then_some(head));
            }
        }
        let mut counts = vec![0; names.len()];
        (names.iter().zip(&fullest))
            .for_each(|(own, &head)| counts[head as usize] += own.mentions.len() as u32);
        Self { names, name_of, fullest, counts, sureness, rival, personal, order, choices }
    }

    /// Whether a name is that of a person who is named often, and who surely is not somebody else.
    pub fn is_prominent(&self, name: usize) -> bool {
        let counts = self.counts[self.fullest[name] as usize];
        self.personal[name] && counts >= PROMINENT && self.sureness[name] > 0.5
    }

    /// Whether a name is a full one, and no variant of its character's fullest.
    pub fn is_renamed(&self, name: usize) -> bool {
        let (own, fullest) = (&self.names[name], &self.names[self.fullest[name] as usize]);
        own.is_full() && kinship(own, fullest) < Kinship::Variant
    }

    /// The fullest name of a mention's character, or [`NONE`] if it has no name.
    pub fn character(&self, mention: usize) -> u32 {
        self.fullest.get(self.name_of[mention] as usize).map_or(NONE, |&own| own)
    }
}
