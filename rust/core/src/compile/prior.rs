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
        if settings.groups.has(Group::Wholes) {
            wholes::expect_agreement(self.scoring_layout(), &mut weights);
        }
        // Learned from nothing these stay small, as the classifier already knows the famous names
        // that a corpus links. For a name that it has never seen, the knowledge base knows best.
        for (label, place) in self.entity_label_places().into_iter().enumerate() {
            weights[place + label] = 1.0;
        }
        weights
    }

    fn scoring_layout(&self) -> Layout {
        Layout { bits: self.settings.scoring_bits, named: false, salt: 0 }
    }

    /// See [`inter::entity_label_places`]. Only a type says what an entity is; other labels, such
    /// as givenness, do not. Without types or links there are none.
    pub fn entity_label_places(&self) -> Vec<usize> {
        let of_kind = |kind| self.settings.tasks.iter().filter(move |task| task.kind == kind);
        let types = of_kind(Kind::Label).find(|task| task.name == "type");
        types.zip(of_kind(Kind::Candidate).next()).map_or(Vec::new(), |(types, link)| {
            let layout = self.scoring_layout().of_task(&types.name).of_task(&link.name);
            inter::entity_label_places(types.labels, layout)
        })
    }
}
