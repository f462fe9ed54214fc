//! The weights from which a scoring function starts, and towards which it is regularised.

use super::{Compiler, wholes};
use crate::features::{Group, inter};
use crate::problem::{Kind, MAX_TASKS};
use crate::sparse::{Layout, table_length};

/// Below 1, so that the likeliest antecedent within a cluster still wins.
const POOLING: f32 = 0.8;

impl Compiler {
    /// Weights that agree with the classifiers, and that expect an entity to agree with itself and
    /// a linked mention to have its entity's label. They are zero, as in the paper, where the
    /// classifiers' scores are no features.
    pub fn prior(&self) -> Vec<f32> {
        let settings = &self.settings;
        let mut weights = vec![0.0; table_length(settings.scoring_bits)];
        if !settings.scores {
            return weights;
        }
        weights[..settings.tasks.len()].fill(1.0);
        weights[MAX_TASKS] = POOLING;
        weights[inter::DESCRIBED..][..2].fill(1.0);
        let of_kind = |kind| settings.tasks.iter().filter(move |task| task.kind == kind);
        let layout = Layout { bits: settings.scoring_bits, named: false, salt: 0 };
        if settings.groups.has(Group::Wholes) {
            wholes::expect_agreement(layout, &mut weights);
        }
        // Only a type says what an entity is. Other labels, such as givenness, do not.
        for label in of_kind(Kind::Label).filter(|task| task.name == "type") {
            for link in of_kind(Kind::Candidate) {
                let layout = layout.of_task(&label.name).of_task(&link.name);
                inter::expect_entity_labels(label.labels, layout, &mut weights);
            }
        }
        weights
    }
}
