//! The tasks and the sizes of a model's problems.

use super::Kind;
use crate::features::Groups;

/// One task.
#[derive(Clone, Debug)]
pub struct TaskSettings {
    /// Its name, which salts its features.
    pub name: String,
    /// What its values are.
    pub kind: Kind,
    /// The number of labels of a label task.
    pub labels: usize,
}

/// Everything that decides what a problem looks like.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The tasks. The weight at a task's place scales its leading source's log-probabilities.
    pub tasks: Vec<TaskSettings>,
    /// The groups of templates in use.
    pub groups: Groups,
    /// The bits of a classifier's table.
    pub bits: u32,
    /// The bits of a scoring function's table, which equal `bits` if `features` is set.
    pub scoring_bits: u32,
    /// How many recent mentions the first pass looks at.
    pub window: usize,
    /// How many antecedents it keeps.
    pub antecedents: usize,
    /// The paper's L: how many pairs of query and entity a mention retrieves.
    pub candidates: usize,
    /// How many of them the search sees.
    pub links: usize,
    /// Whether the classifiers' log-probabilities are features of the scoring function.
    pub scores: bool,
    /// Whether the classifiers' own features are.
    pub features: bool,
}
