//! Features of a whole cluster: a higher-order term, which no left link can express.

use super::bucket;
use super::mention::{Form, Gender, Kind, Mention, Number};
use crate::sparse::{Rows, feature};

/// What cluster features know about one mention.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    form: Form,
    kind: Kind,
    gender: Gender,
    number: Number,
}

impl From<&Mention> for Member {
    fn from(&Mention { form, kind, gender, number, .. }: &Mention) -> Self {
        Self { form, kind, gender, number }
    }
}

/// Adds the features of a cluster of two or more mentions to the open row.
pub fn features(members: impl ExactSizeIterator<Item = Member>, rows: &mut Rows) {
    let size = members.len() as u32;
    let (mut pronouns, mut kinds, mut genders, mut numbers) = (0_u32, 0_u32, 0_u32, 0_u32);
    for member in members {
        pronouns |= u32::from(member.kind.is_pronoun()) << member.form as u32;
        kinds |= 1 << member.kind as u32;
        genders |= 1 << member.gender as u32;
        numbers |= 1 << member.number as u32;
    }
    let phrases = kinds & (1 << Kind::Name as u32 | 1 << Kind::Nominal as u32);
    feature!(rows, "cluster's size", bucket(size), phrases);
    feature!(rows, "cluster's pronouns", pronouns, phrases != 0);
    feature!(rows, "cluster's genders", genders >> 1);
    feature!(rows, "cluster's numbers", numbers >> 1);
}
