//! The entities that the review has made of the mentions so far.

use super::Proposals;
use super::cast::Cast;
use super::speech::Speech;
use crate::features::Analysis;
use crate::features::mention::{Form, Gender, Kind, Number};
use crate::features::token::{NONE, Role};

/// What is known of a document before any mention chooses.
pub struct Known<'a> {
    pub analysis: &'a Analysis<'a>,
    pub proposals: &'a Proposals<'a>,
    pub cast: &'a Cast,
    pub speeches: &'a [Speech],
}

/// The value that most votes are for, or [`NONE`], and its lead, by Boyer and Moore's method.
#[derive(Clone, Copy)]
pub struct Majority(pub u32, pub u32);

impl Default for Majority {
    fn default() -> Self {
        Self(NONE, 0)
    }
}

impl Majority {
    pub fn vote(&mut self, value: u32) {
        *self = match *self {
            Self(held, lead) if held == value => Self(held, lead + 1),
            Self(_, 0) => Self(value, 1),
            Self(held, lead) => Self(held, lead - 1),
        };
    }
}

/// What the members of one entity have shown.
#[derive(Clone, Default)]
pub struct Entity {
    /// The number of members.
    pub size: u32,
    /// The latest member.
    pub last: u32,
    /// The latest that is no pronoun, or [`NONE`].
    pub phrase: u32,
    /// A bit for each [`Form`] of a member.
    pub forms: u32,
    /// The masculine and the feminine pronouns, titles and nouns.
    pub genders: [u32; 2],
    /// The sum of the leanings of the other members.
    pub leaning: f32,
    /// The number of the first member that is no pronoun, or else of the first.
    pub number: Option<Number>,
    /// The summed probability that a member that is no pronoun is a person, and their count.
    pub personal: (f32, f32),
    /// The character that most of its names belong to.
    pub character: Majority,
    /// The latest turn of a dialogue that it spoke, or 0.
    pub spoke: u32,
    /// The latest in which it was spoken to.
    pub heard: u32,
}

impl Entity {
    /// Whether a member has this form.
    pub fn has(&self, form: Form) -> bool {
        self.forms >> form as u32 & 1 != 0
    }

    /// ±3 if a pronoun, title or noun shows it, positive for feminine, and less by a given name.
    pub fn gender(&self) -> i32 {
        match self.genders[1].cmp(&self.genders[0]) as i32 {
            0 => (2.4 * self.leaning.clamp(-1.0, 1.0)).round() as i32,
            shown => 3 * shown,
        }
    }

    /// From 0 (a thing) to 2 (a person), or 3 if it has only pronouns.
    pub fn personhood(&self) -> u32 {
        let (sum, count) = self.personal;
        if count == 0.0 { 3 } else { (2.99 * sum / count) as u32 }
    }
}

/// A clustering of the mentions so far.
#[derive(Default)]
pub struct Entities {
    all: Vec<Entity>,
    /// The entity of each mention.
    pub of: Vec<u32>,
}

impl Entities {
    /// The entity of an earlier mention.
    pub fn holding(&self, mention: u32) -> &Entity {
        &self.all[self.of[mention as usize] as usize]
    }

    /// Whether two mentions are both placed, and in one entity.
    pub fn joins(&self, one: u32, other: u32) -> bool {
        let of = |mention: u32| self.of.get(mention as usize);
        of(one).is_some() && of(one) == of(other)
    }

    /// Places the next mention with `antecedent`, which is the mention itself for a new entity.
    pub fn push(&mut self, known: &Known, antecedent: u32) {
        let Known { analysis, proposals, cast, speeches } = known;
        let at = self.of.len();
        let place = self.of.get(antecedent as usize).copied().unwrap_or_else(|| {
            self.all.push(Entity { phrase: NONE, ..Entity::default() });
            self.all.len() as u32 - 1
        });
        self.of.push(place);
        let (entity, mention) = (&mut self.all[place as usize], &analysis.mentions[at]);
        (entity.size, entity.last) = (entity.size + 1, at as u32);
        entity.forms |= 1 << mention.form as u32;
        match mention.gender {
            _ if mention.number == Number::Coordination => {}
            Gender::Masculine => entity.genders[0] += 1,
            Gender::Feminine => entity.genders[1] += 1,
            _ => entity.leaning += mention.leaning,
        }
        let is_phrase = !mention.kind.is_pronoun() || mention.number == Number::Coordination;
        if entity.number.is_none() || is_phrase && entity.phrase == NONE {
            entity.number = Some(mention.number);
        }
        if is_phrase {
            entity.phrase = at as u32;
            entity.personal = (entity.personal.0 + proposals.personal(at), entity.personal.1 + 1.0);
        }
        let Speech { turn, tags, .. } = speeches[at];
        entity.spoke = entity.spoke.max(if mention.form == Form::I { turn } else { tags });
        if mention.form == Form::You || mention.role == Role::Vocative {
            entity.heard = entity.heard.max(turn);
        }
        if mention.kind == Kind::Name && cast.character(at) != NONE {
            entity.character.vote(cast.character(at));
        }
    }
}
