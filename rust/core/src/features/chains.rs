//! Summaries of growing clusters, for features about a whole entity so far.

use super::Analysis;
use super::mention::{Gender, Kind, Mention, Number, Words};
use super::token::{NONE, Role};

/// What the members of a cluster have shown so far.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    /// The number of members.
    pub size: u32,
    /// The first member.
    pub first: u32,
    /// The latest member.
    pub last: u32,
    /// The latest member that is not a pronoun, or [`NONE`].
    pub last_phrase: u32,
    /// The number of members of each [`Kind`].
    pub kinds: [u32; super::mention::KINDS],
    /// The number of members of each [`Gender`].
    pub genders: [u32; 4],
    /// The number of members of each [`Number`].
    pub numbers: [u32; 4],
    /// A bit for each form that a member has.
    pub forms: u32,
    /// The sum of the members' leanings.
    pub leaning: f32,
    /// Whether a member shows a single person.
    pub human: bool,
    /// The number of members that are subjects.
    pub subjects: u32,
    /// The first heads.
    pub heads: Words,
    /// The first words of names.
    pub names: Words,
    /// The first modifiers.
    pub modifiers: Words,
}

impl Chain {
    /// Adds the mention at `at`.
    pub fn add(&mut self, at: usize, mention: &Mention) {
        if self.size == 0 {
            (self.first, self.last_phrase) = (at as u32, NONE);
        }
        self.size += 1;
        self.last = at as u32;
        self.kinds[mention.kind as usize] += 1;
        self.genders[mention.gender as usize] += 1;
        self.numbers[mention.number as usize] += 1;
        self.leaning += mention.leaning;
        self.human |= mention.human;
        self.forms |= 1 << mention.form as u32;
        self.subjects += u32::from(mention.role == Role::Subject);
        if !mention.kind.is_pronoun() {
            self.last_phrase = at as u32;
            self.heads.insert(mention.stem);
            mention.names.stems().iter().for_each(|&stem| self.names.insert(stem.into()));
            mention.modifiers.stems().iter().for_each(|&stem| self.modifiers.insert(stem.into()));
        }
    }

    /// The commonest gender that a member shows.
    pub fn gender(&self) -> Gender {
        let known = [Gender::Masculine, Gender::Feminine, Gender::Neuter].into_iter();
        let best = known.max_by_key(|&gender| self.genders[gender as usize]);
        best.filter(|&gender| self.genders[gender as usize] > 0).unwrap_or(Gender::Unknown)
    }

    /// The commonest number that a member shows.
    pub fn number(&self) -> Number {
        match (self.numbers[1], self.numbers[2] + self.numbers[3]) {
            (0, 0) => Number::Unknown,
            (singular, plural) if singular >= plural => Number::Singular,
            _ => Number::Plural,
        }
    }

    /// Whether it has a name (bit 0), a nominal (bit 1) and a first or second person (bit 2).
    pub fn makeup(&self) -> u32 {
        let has = |kind: Kind| u32::from(self.kinds[kind as usize] > 0);
        has(Kind::Name) | has(Kind::Nominal) << 1 | has(Kind::Participant) << 2
    }
}

/// A clustering of the mentions so far.
#[derive(Clone, Debug, Default)]
pub struct Chains {
    /// The clusters, in order of first mention.
    pub chains: Vec<Chain>,
    /// The cluster of each mention so far.
    pub of: Vec<u32>,
}

impl Chains {
    /// Places the next mention with `antecedent`, which is the mention itself for a new cluster.
    pub fn push(&mut self, analysis: &Analysis, antecedent: u32) {
        let at = self.of.len();
        let chain = self.of.get(antecedent as usize).copied().unwrap_or_else(|| {
            self.chains.push(Chain::default());
            self.chains.len() as u32 - 1
        });
        self.of.push(chain);
        self.chains[chain as usize].add(at, &analysis.mentions[at]);
    }

    /// The cluster of an earlier mention.
    pub fn holding(&self, mention: usize) -> &Chain {
        &self.chains[self.of[mention] as usize]
    }
}
