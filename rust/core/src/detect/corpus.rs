//! Annotated texts, and their division into folds.

use super::spans::LEVELS;
use super::{Analysis, Text};
use crate::{Error, Result};

/// What is annotated on one token. Positions are relative to it.
#[derive(Clone, Copy, Default)]
pub struct Gold {
    pub classes: [Option<u16>; 3],
    pub governor: Option<i16>,
    /// The first and last token of the mentions that it heads, the inner one first.
    pub mentions: [Option<[i16; 2]>; LEVELS],
}

/// A text with its annotation. A layer that it lacks is empty.
pub struct Example {
    pub(super) text: Text,
    pub(super) gold: Vec<Gold>,
}

impl Example {
    /// Fails unless the layers fit the text, and their classes are below `classes`.
    pub fn new(text: Text, analysis: &Analysis, classes: [usize; 3]) -> Result<Self> {
        let length = text.words.len();
        let fits = |layer: &[usize], bound: usize| {
            (layer.is_empty() || layer.len() == length) && layer.iter().all(|&value| value < bound)
        };
        let is_sound = (0..3).all(|kind| fits(&analysis.classes[kind], classes[kind]))
            && fits(&analysis.governors, length)
            && analysis
                .mentions
                .iter()
                .all(|m| m.start <= m.head && m.head < m.end && m.end <= length);
        if !is_sound {
            return Err(Error::Input("the tags, trees or mentions do not fit the words".into()));
        }
        let offset = |from: usize, to: usize| (to as i64 - from as i64).clamp(-9999, 9999) as i16;
        let mut gold = vec![Gold::default(); length];
        for sentence in &text.sentences {
            for token in sentence.clone() {
                let class = |layer: &Vec<usize>| layer.get(token).map(|&class| class as u16);
                let governor = analysis.governors.get(token).filter(|at| sentence.contains(at));
                gold[token].classes = analysis.classes.each_ref().map(class);
                gold[token].governor = governor.map(|&governor| offset(token, governor));
            }
        }
        let mut mentions = analysis.mentions.clone();
        mentions.sort_by_key(|mention| mention.end - mention.start);
        for mention in mentions {
            let edges =
                Some([mention.start, mention.end - 1].map(|edge| offset(mention.head, edge)));
            let levels = &mut gold[mention.head].mentions;
            if !levels.contains(&edges) {
                levels[usize::from(levels[0].is_some())] = edges;
            }
        }
        Ok(Self { text, gold })
    }
}

/// The fold of each sentence of each example.
///
/// Examples are dealt out in turn, so that each fold has every genre of a sorted corpus. With
/// fewer annotated examples than folds, each is cut into runs of sentences instead.
pub fn deal(examples: &[Example], folds: usize) -> Vec<Vec<usize>> {
    let has_mentions = |example: &Example| example.gold.iter().any(|g| g.mentions[0].is_some());
    let whole = examples.iter().filter(|example| has_mentions(example)).count() >= folds;
    let mut turns = [0, 0];
    let assign = |example| {
        let turn = &mut turns[usize::from(has_mentions(example))];
        *turn += 1;
        let count = example.text.sentences.len();
        (0..count).map(|at| (*turn + if whole { 0 } else { at * folds / count }) % folds).collect()
    };
    examples.iter().map(assign).collect()
}
