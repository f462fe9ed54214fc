//! What is nearly a rule of coreference, as features whose weights start at 1.
//!
//! Text seldom breaks such a rule in a way that tempts the classifier, so a corpus gives it few
//! mistakes to learn the rule from. Training still moves these weights where it has reason to.

use std::ops::Range;

use super::chains::Chain;
use super::mention::{Form, Kind, Mention};
use super::pair::Construction;
use super::token::{NONE, Role};
use super::{Analysis, Group};
use crate::sparse::{RESERVED, Rows, key};

/// The reserved weights of these features in a classifier's table.
pub const WEIGHTS: Range<usize> = RESERVED - 8..RESERVED;
/// What a rule is first worth, in log-odds.
const FIRM: f32 = 3.0;

fn add(rows: &mut Rows, name: &'static str, place: usize, value: f32) {
    rows.add_at(name, (WEIGHTS.start + place) as u32, value);
}

/// Whether two people's names share a word and still tell them apart.
fn namesakes(analysis: &Analysis, mention: &Mention, earlier: &Mention) -> bool {
    let given = |own: &Mention| {
        analysis.tokens[own.core.start as usize].entry.is_some_and(|e| e.given_name)
    };
    mention.human
        && earlier.human
        && mention.names.relation(&earlier.names) == 6
        && (mention.stem != earlier.stem || given(mention) && given(earlier))
}

/// Whether a new name would join, through `he` or `she`, an entity that is called otherwise.
///
/// This rule drops the option and has no weight. Training would unlearn one, since it counts the
/// link as right when only the pronoun's chain is wrong, though the link then merges two people.
pub fn renames(analysis: &Analysis, at: usize, earlier: &Mention, chain: &Chain) -> bool {
    let mention = &analysis.mentions[at];
    mention.kind == Kind::Name
        && analysis.repeats[at].0 == 0
        && earlier.kind == Kind::Personal
        && chain.kinds[Kind::Name as usize] > 0
        && mention.names.relation(&chain.names) == 7
        && !analysis.construction(mention, earlier).equates()
}

/// The one rule that the first pass needs too, as it can favour a distant antecedent.
#[inline]
pub fn speaker(analysis: &Analysis, at: usize, other: usize, rows: &mut Rows) {
    if analysis.quotes_self(at, other) {
        add(rows, "I and its speaker", 0, FIRM);
    }
}

/// The features of a mention with an antecedent, whose provisional chain is `chain`.
pub fn pair(analysis: &Analysis, at: usize, other: usize, chain: &Chain, rows: &mut Rows) {
    let (mention, earlier) = (&analysis.mentions[at], &analysis.mentions[other]);
    speaker(analysis, at, other, rows);
    let leaning = if earlier.leaning.abs() < 1.0 { chain.leaning } else { earlier.leaning };
    let agreement = mention.leaning * leaning.clamp(-1.0, 1.0);
    if agreement < 0.0 {
        add(rows, "genders clash", 1, FIRM * agreement);
    } else if agreement > 0.0 && mention.kind == Kind::Personal {
        add(rows, "genders agree", 2, FIRM / 2.0 * agreement);
    }
    let thing = |own: &Mention| own.form == Form::It;
    if thing(mention) && (earlier.human || chain.human) || thing(earlier) && mention.human {
        add(rows, "a person and it", 3, -FIRM);
    }
    if analysis.groups.has(Group::Constraints) && namesakes(analysis, mention, earlier) {
        add(rows, "namesakes", 4, -FIRM);
    }
    if !mention.kind.is_pronoun() {
        return;
    }
    if mention.start == earlier.start && mention.head != earlier.head {
        add(rows, "its own possessor", 5, -FIRM);
    }
    let last = &analysis.mentions[chain.last as usize];
    let bound = mention.role == Role::Object && last.role == Role::Subject && !mention.reflexive;
    if bound && analysis.construction(mention, last) == Construction::CoArgument {
        add(rows, "the object is its subject", 6, -FIRM);
    }
    if earlier.role == Role::Subject
        && mention.sentence - earlier.sentence.min(mention.sentence) <= 1
    {
        let main = analysis.governor(earlier).is_some_and(|verb| verb.governor == NONE);
        rows.add_real("recent subject", key!("recent subject", main, mention.kind), 2.0);
    }
}
