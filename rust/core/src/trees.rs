//! Evaluates the rankers that XGBoost learned, read from its own JSON format.

use serde::Deserialize;

use crate::{Error, Result};

/// How many trees are walked side by side, so that one's loads hide the others' latency.
const LANES: usize = 8;
/// A bound on a leaf, under which no sum of leaves overflows.
const LARGEST: f32 = 1e20;

/// A split, whose children are adjacent. A leaf is its own left child, and never goes right.
#[derive(Clone, Copy)]
struct Node {
    threshold: f32,
    left: u32,
    feature: u16,
    missing_right: bool,
    value: f32,
}

/// A sum of regression trees.
pub struct Trees {
    /// Node 0 is a leaf of value zero, which fills the last group.
    nodes: Vec<Node>,
    /// The roots of some trees, and the depth of the deepest.
    groups: Vec<([u32; LANES], u32)>,
    base: f32,
    width: usize,
}

#[derive(Deserialize)]
struct Stored {
    learner: Learner,
}

#[derive(Deserialize)]
struct Learner {
    learner_model_param: Parameters,
    objective: Objective,
    gradient_booster: Booster,
}

#[derive(Deserialize)]
struct Parameters {
    num_feature: String,
    /// From XGBoost 3.1 on, a list with one number for each target.
    base_score: String,
}

#[derive(Deserialize)]
struct Objective {
    name: String,
}

#[derive(Deserialize)]
struct Booster {
    model: Forest,
}

#[derive(Deserialize)]
struct Forest {
    trees: Vec<Tree>,
}

/// Each list has an item for each node.
#[derive(Deserialize)]
struct Tree {
    left_children: Vec<i32>,
    right_children: Vec<i32>,
    split_indices: Vec<i32>,
    default_left: Vec<i32>,
    split_type: Vec<i32>,
    split_conditions: Vec<f32>,
}

impl Node {
    fn leaf(at: usize, value: f32) -> Self {
        Self { threshold: f32::NAN, left: at as u32, feature: 0, missing_right: false, value }
    }
}

impl Trees {
    /// Reads a `gbtree` model with a ranking objective and numerical splits.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        serde_json::from_slice(json).ok().and_then(Self::read).ok_or_else(|| {
            Error::Model("a ranker is damaged, or is not XGBoost's JSON of numerical trees".into())
        })
    }

    fn read(Stored { learner }: Stored) -> Option<Self> {
        let Parameters { num_feature, base_score } = learner.learner_model_param;
        let width: u16 = num_feature.parse().ok()?;
        let base: f32 = base_score.trim_matches(['[', ']']).parse().ok()?;
        let ranks = learner.objective.name.starts_with("rank:");
        (ranks && width > 0 && base.abs() < LARGEST).then_some(())?;
        let nodes = vec![Node::leaf(0, 0.0)];
        let mut trees = Self { nodes, groups: Vec::new(), base, width: width.into() };
        for group in learner.gradient_booster.model.trees.chunks(LANES) {
            let (mut roots, mut depth) = ([0; LANES], 0);
            for (root, tree) in roots.iter_mut().zip(group) {
                *root = u32::try_from(trees.nodes.len()).ok()?;
                depth = depth.max(trees.push(tree)?);
            }
            trees.groups.push((roots, depth));
        }
        Some(trees)
    }

    /// Lays out one tree level by level, and returns its depth. No node may be reached twice.
    fn push(&mut self, tree: &Tree) -> Option<u32> {
        let Tree { left_children: left, right_children: right, .. } = tree;
        tree.split_type.iter().all(|&kind| kind == 0).then_some(())?;
        let (first, mut seen, mut order) =
            (self.nodes.len(), vec![false; left.len()], vec![(0, 0)]);
        while let Some(&(at, depth)) = order.get(self.nodes.len() - first) {
            let value = *tree.split_conditions.get(at)?;
            if std::mem::replace(seen.get_mut(at)?, true) {
                return None;
            }
            self.nodes.push(if left[at] == -1 {
                (value.abs() < LARGEST).then(|| Node::leaf(self.nodes.len(), value))?
            } else {
                let feature = u16::try_from(*tree.split_indices.get(at)?).ok();
                let node = Node {
                    threshold: value,
                    left: u32::try_from(first + order.len()).ok()?,
                    feature: feature.filter(|&feature| usize::from(feature) < self.width)?,
                    missing_right: *tree.default_left.get(at)? == 0,
                    value: 0.0,
                };
                for child in [left[at], *right.get(at)?] {
                    order.push((usize::try_from(child).ok()?, depth + 1));
                }
                node
            });
        }
        order.last().map(|last| last.1)
    }

    /// The number of features in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Fails unless a row has `width` features.
    pub fn require_width(&self, width: usize) -> Result<()> {
        let misfit = || format!("a ranker reads {} features, and is given {width}", self.width);
        (self.width == width).then_some(()).ok_or_else(|| Error::Model(misfit()))
    }

    /// The score of a row of [`Trees::width`] features, in which NaN is a missing value.
    pub fn score(&self, row: &[f32]) -> f32 {
        let mut sum = self.base;
        for &(mut places, depth) in &self.groups {
            for _ in 0..depth {
                for place in &mut places {
                    let node = &self.nodes[*place as usize];
                    let value = row[usize::from(node.feature)];
                    let right = (value >= node.threshold) | (value.is_nan() & node.missing_right);
                    *place = node.left + u32::from(right);
                }
            }
            places.iter().for_each(|&place| sum += self.nodes[place as usize].value);
        }
        sum
    }
}
