//! What the members of a cluster show about their entity, as counts that add and subtract.

use std::ops::{AddAssign, Range, SubAssign};

/// A respect in which the mentions of one entity tend to agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    /// The gender of a pronoun, a title or a noun.
    Gender,
    /// The same, or else that which a given name suggests.
    Leaning,
    /// Grammatical number. `they` and `we` have none, as one person or firm may use them.
    Number,
    /// `he`, `she`, `it` or `they`.
    Pronoun,
    /// A person or `it`.
    Animacy,
    /// Grammatical person, in narration.
    Person,
    /// The annotated speaker who says `I`.
    Speaker,
    /// A given name.
    Given,
    /// The first word of a name, titles apart.
    Opening,
    /// Its last word, such as a surname.
    Ending,
    /// A name of one word.
    Short,
    /// `Mr`, `Mrs` or `Miss`.
    Title,
    /// A modifier that excludes others, such as `left` or `second`.
    Modifier,
    /// A number.
    Numeral,
    /// The type, where the leading source is sure of it.
    Type,
    /// The same for the link.
    Link,
}

/// The number of [`Attribute`]s.
pub const ATTRIBUTES: usize = Attribute::Link as usize + 1;
/// Their names.
#[rustfmt::skip]
pub const NAMES: [&str; ATTRIBUTES] = [
    "gender", "leaning", "number", "pronoun", "animacy", "person", "speaker", "given name",
    "opening", "ending", "short name", "title", "modifier", "numeral", "type", "link",
];
const NAME_PARTS: Range<usize> = Attribute::Given as usize..Attribute::Title as usize;
/// The values of one attribute that are told apart. In a document with more, rare ones share.
pub const VALUES: usize = 16;
/// The value of an attribute that a mention does not show.
pub const SILENT: u8 = u8::MAX;
/// The value of [`Attribute::Animacy`] for a person.
pub const HUMAN: usize = 0;

/// One mention's value of each attribute.
pub type Traits = [u8; ATTRIBUTES];

/// The kinds of feature that a summary has for each attribute.
#[derive(Clone, Copy)]
pub enum Measure {
    /// The square root of the number of members that differ from the commonest value.
    Conflict,
    /// The same, if a member shows a person.
    PersonalConflict,
    /// Minus the number of distinct values, so that a merge gains one for each that both sides
    /// have. A part of a name counts as the square root of its uses, and so holds a long chain
    /// together as firmly as a conflict parts it.
    Agreement,
}

/// A number for each [`Measure`] and [`Attribute`].
pub type Measures<T = f32> = [[T; ATTRIBUTES]; Measure::Agreement as usize + 1];

/// For each value and attribute, the number of members that show it. Counts wrap, so that
/// subtraction always undoes addition.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary([[u16; ATTRIBUTES]; VALUES]);

impl Summary {
    /// Adds one member.
    #[inline]
    pub fn insert(&mut self, traits: &Traits) {
        for (attribute, &value) in traits.iter().enumerate() {
            if let Some(counts) = self.0.get_mut(usize::from(value)) {
                counts[attribute] = counts[attribute].wrapping_add(1);
            }
        }
    }

    /// The features of the cluster.
    #[inline]
    pub fn measures(&self) -> Measures {
        let [mut total, mut most, mut distinct] = [[0_u16; ATTRIBUTES]; 3];
        for counts in &self.0 {
            for at in 0..ATTRIBUTES {
                total[at] = total[at].saturating_add(counts[at]);
                most[at] = most[at].max(counts[at]);
                distinct[at] = distinct[at].wrapping_add(u16::from(counts[at] != 0));
            }
        }
        let conflict = std::array::from_fn(|at| f32::from(total[at].wrapping_sub(most[at])).sqrt());
        let personal = self.0[HUMAN][Attribute::Animacy as usize] > 0;
        let mut agreement = distinct.map(|count| -f32::from(count));
        agreement[NAME_PARTS].fill(0.0);
        for counts in &self.0 {
            NAME_PARTS.for_each(|at| agreement[at] -= f32::from(counts[at]).sqrt());
        }
        [conflict, if personal { conflict } else { [0.0; ATTRIBUTES] }, agreement]
    }

    /// For each attribute, the share of the members that show another value than `traits` does. It
    /// is NaN where either side shows none.
    pub fn dissent(&self, traits: &Traits) -> [f32; ATTRIBUTES] {
        std::array::from_fn(|at| {
            let Some(same) = self.0.get(usize::from(traits[at])) else { return f32::NAN };
            1.0 - f32::from(same[at]) / self.0.iter().map(|own| f32::from(own[at])).sum::<f32>()
        })
    }

    #[inline]
    fn combine(&mut self, other: &Self, operation: impl Fn(u16, u16) -> u16) {
        let pairs = self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened());
        pairs.for_each(|(own, &other)| *own = operation(*own, other));
    }
}

impl AddAssign<&Self> for Summary {
    #[inline]
    fn add_assign(&mut self, other: &Self) {
        self.combine(other, u16::wrapping_add);
    }
}

impl SubAssign<&Self> for Summary {
    #[inline]
    fn sub_assign(&mut self, other: &Self) {
        self.combine(other, u16::wrapping_sub);
    }
}

impl<'a> FromIterator<&'a Traits> for Summary {
    fn from_iter<I: IntoIterator<Item = &'a Traits>>(members: I) -> Self {
        let mut summary = Self::default();
        members.into_iter().for_each(|traits| summary.insert(traits));
        summary
    }
}
