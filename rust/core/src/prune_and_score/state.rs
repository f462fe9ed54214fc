//! A partial clustering, and the actions at its next mention. Each step takes bounded time.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::evidence::{Evidence, LABEL_TASKS, Link, likelier};
use crate::features::chains::Chain;
use crate::features::mention::{Form, Kind, Mention};
use crate::features::summary::Summary;

/// The sorts of mention of which a cluster remembers its latest.
#[derive(Clone, Copy)]
pub enum Sort {
    Name,
    Phrase,
    I,
    You,
    We,
    Pronoun,
}

impl Sort {
    pub fn of(mention: &Mention) -> Self {
        match (mention.form, mention.kind) {
            (Form::I, _) => Self::I,
            (Form::You, _) => Self::You,
            (Form::We, _) => Self::We,
            (_, Kind::Name) => Self::Name,
            (_, kind) if kind.is_pronoun() => Self::Pronoun,
            _ => Self::Phrase,
        }
    }
}

/// The words by which clusters are counted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Text(u64),
    Core(u64),
    Stem(u64),
    Content(u32),
    Governor(u64),
    Speaker(u64),
}

/// An entity so far.
#[derive(Default)]
pub struct Cluster {
    pub chain: Chain,
    pub summary: Summary,
    /// Its latest member of each [`Sort`].
    pub latest: [Option<u32>; 6],
    /// For each label task, the sum of its members' distributions.
    pub labels: [Vec<f32>; LABEL_TASKS],
    pub link: Link,
    /// The sum and the least of the probabilities of the actions that built it.
    pub support: f32,
    pub weakest: f32,
    /// Its members, each counting less the further back it is from the last.
    pub salience: f32,
}

/// NEW, or MERGE with one cluster.
#[derive(Clone, Copy)]
pub struct Move {
    /// The cluster, which for NEW is the next free number.
    pub cluster: u32,
    /// The likeliest of the mention's antecedent choices that lead there, and its mention.
    pub choice: usize,
    pub antecedent: usize,
    /// The number of those choices, and the sum and the greatest of their probabilities.
    pub count: u32,
    pub probability: f32,
    pub peak: f32,
}

/// See the module.
pub struct State<'a> {
    pub evidence: &'a Evidence<'a>,
    clusters: Vec<Cluster>,
    /// The cluster of each mention so far.
    of: Vec<u32>,
    /// The action that each took, and the likeliest other.
    pub history: Vec<(Move, Option<Move>)>,
    /// The members of each cluster that have a key.
    members: FxHashMap<(u32, Key), u32>,
    /// The mentions and the clusters that have a key.
    spread: FxHashMap<Key, (u32, u32)>,
}

/// What is left of a mention's salience this many mentions later.
pub fn decay(mentions: usize) -> f32 {
    0.95_f32.powi(mentions.min(400) as i32)
}

impl<'a> State<'a> {
    pub fn new(evidence: &'a Evidence) -> Self {
        let (members, spread) = Default::default();
        Self { evidence, clusters: vec![], of: vec![], history: vec![], members, spread }
    }

    /// The next mention.
    pub fn mention(&self) -> usize {
        self.of.len()
    }

    /// Its antecedent options.
    pub fn options(&self) -> Range<usize> {
        self.evidence.antecedents.options(self.mention())
    }

    /// The cluster of an earlier mention, or else the next free number.
    pub fn cluster_of(&self, mention: usize) -> u32 {
        self.of.get(mention).copied().unwrap_or(self.clusters.len() as u32)
    }

    /// The cluster that an action merges with.
    pub fn cluster(&self, action: &Move) -> Option<&Cluster> {
        self.clusters.get(action.cluster as usize)
    }

    /// How many members of an action's cluster have a key.
    pub fn members(&self, action: &Move, key: Key) -> u32 {
        self.members.get(&(action.cluster, key)).copied().unwrap_or(0)
    }

    /// How many mentions and how many clusters have a key.
    pub fn spread(&self, key: Key) -> (u32, u32) {
        self.spread.get(&key).copied().unwrap_or_default()
    }

    /// The actions at the next mention, with NEW first.
    pub fn moves(&self, moves: &mut Vec<Move>) {
        moves.clear();
        for (choice, option) in self.options().enumerate() {
            let antecedent = self.evidence.antecedents.values[option] as usize;
            let (cluster, peak) =
                (self.cluster_of(antecedent), self.evidence.probabilities[option]);
            match moves.iter_mut().find(|own| own.cluster == cluster) {
                None => {
                    moves.push(Move {
                        cluster,
                        choice,
                        antecedent,
                        count: 1,
                        probability: peak,
                        peak,
                    });
                }
                Some(own) => {
                    (own.count, own.probability) = (own.count + 1, own.probability + peak);
                    if peak > own.peak {
                        *own = Move { choice, antecedent, peak, ..*own };
                    }
                }
            }
        }
    }

    /// Takes one of the next mention's actions.
    pub fn apply(&mut self, moves: &[Move], chosen: usize) {
        let (at, action, evidence) = (self.mention(), moves[chosen], self.evidence);
        let (analysis, mention) = (evidence.analysis, &evidence.analysis.mentions[at]);
        if self.cluster(&action).is_none() {
            self.clusters.push(Cluster { weakest: 1.0, ..Cluster::default() });
        }
        let cluster = &mut self.clusters[action.cluster as usize];
        cluster.salience = 1.0 + cluster.salience * decay(at - cluster.chain.last as usize);
        cluster.chain.add(at, mention);
        evidence.traits.get(at).into_iter().for_each(|own| cluster.summary.insert(own));
        cluster.latest[Sort::of(mention) as usize] = Some(at as u32);
        cluster.link = likelier(cluster.link, evidence.links[at]);
        cluster.support += action.probability;
        cluster.weakest = cluster.weakest.min(action.probability);
        for (sums, labels) in cluster.labels.iter_mut().zip(&evidence.labels) {
            sums.resize(labels.width, 0.0);
            sums.iter_mut().zip(labels.own(at)).for_each(|(sum, own)| *sum += own);
        }
        let keys = [
            Key::Text(mention.text),
            Key::Core(mention.core_text),
            Key::Stem(mention.stem),
            Key::Speaker(analysis.voices[at].speaker),
        ];
        let content = mention.content.stems().iter().map(|&stem| Key::Content(stem));
        let governor = analysis.governor(mention).map(|governor| Key::Governor(governor.stem));
        for key in keys.into_iter().chain(content).chain(governor) {
            let members = self.members.entry((action.cluster, key)).or_default();
            let spread = self.spread.entry(key).or_default();
            *spread = (spread.0 + 1, spread.1 + u32::from(*members == 0));
            *members += 1;
        }
        self.of.push(action.cluster);
        self.history.push((action, rival(moves, chosen).copied()));
    }
}

/// The likeliest action but the one at `at`.
pub fn rival(moves: &[Move], at: usize) -> Option<&Move> {
    let others = moves.iter().filter(|other| other.cluster != moves[at].cluster);
    others.max_by(|a, b| a.probability.total_cmp(&b.probability))
}
