//! What the term over whole entities reads of a document, and the weights that it starts from.

use crate::features::summary::{Attribute, Measure};
use crate::features::token::NONE;
use crate::features::traits::Bearer;
use crate::features::{Analysis, traits};
use crate::problem::wholes::Wholes;
use crate::problem::{Kind, Task, TaskSettings, best};
use crate::sparse::Layout;

/// The probability from which a mention shows its type or link.
const SURE: f32 = 0.8;

/// What a conflict first costs, in log-odds, in any entity and further in a person. A corpus has too
/// few such mistakes to learn these from nothing.
const CONFLICTS: [(Attribute, f32, f32); 10] = [
    (Attribute::Gender, 2.0, 0.0),
    (Attribute::Leaning, 1.0, 0.0),
    (Attribute::Animacy, 1.5, 0.0),
    (Attribute::Speaker, 1.5, 0.0),
    (Attribute::Given, 2.0, 0.0),
    (Attribute::Opening, 1.0, -0.5),
    (Attribute::Ending, 0.0, 1.0),
    (Attribute::Title, 1.5, 0.0),
    (Attribute::Modifier, 1.5, 0.0),
    (Attribute::Numeral, 1.0, 0.0),
];

/// What it is first worth that two mentions call their entity by one name.
const SHARED_NAME: f32 = 1.0;

/// Sets the term's weights to their prior.
pub fn expect_agreement(layout: Layout, weights: &mut [f32]) {
    let places = Wholes::places(layout);
    for (attribute, any, personal) in CONFLICTS {
        weights[places[Measure::Conflict as usize][attribute as usize]] = -any;
        weights[places[Measure::PersonalConflict as usize][attribute as usize]] = -personal;
    }
    for attribute in [Attribute::Given, Attribute::Short] {
        weights[places[Measure::Agreement as usize][attribute as usize]] = SHARED_NAME;
    }
}

/// The traits of a document whose tasks have their options.
pub fn describe(
    analysis: &Analysis,
    bearers: &[Bearer],
    settings: &[TaskSettings],
    tasks: &[Task],
) -> Wholes {
    let attribute = |task: &TaskSettings| match task.kind {
        Kind::Label if task.name == "type" => Some(Attribute::Type),
        Kind::Candidate => Some(Attribute::Link),
        _ => None,
    };
    let borrowed: Vec<_> =
        settings.iter().zip(0..).filter_map(|(task, at)| Some((attribute(task)?, at))).collect();
    let sure = |attribute, mention| {
        let task: &Task = &tasks[borrowed.iter().find(|own| own.0 == attribute)?.1];
        let option = task.starts[mention] + best(&task.scores[task.options(mention)]);
        Some(task.values[option]).filter(|&value| value != NONE && task.scores[option] > SURE.ln())
    };
    Wholes { traits: traits::traits(analysis, bearers, sure), borrowed }
}
