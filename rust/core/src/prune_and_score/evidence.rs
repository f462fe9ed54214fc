//! What the classifiers and the text say of each mention, before any decision is made.

use crate::features::Analysis;
use crate::features::summary::Traits;
use crate::features::token::NONE;
use crate::lexicon::Vector;
use crate::problem::{Kind, Problem, Task, best};

/// A later mention that gives less probability than this to an antecedent says nothing about it.
const FAINT: f32 = 0.02;
/// The most such mentions that are kept for one antecedent.
const FOLLOWERS: usize = 6;
/// How many label tasks features read.
pub const LABEL_TASKS: usize = 2;

/// A distribution over a label task's values for each mention.
pub struct Labels {
    pub width: usize,
    own: Vec<f32>,
    /// The sum over the mention and its [`Sequel`].
    ahead: Vec<f32>,
}

impl Labels {
    pub fn own(&self, mention: usize) -> &[f32] {
        &self.own[mention * self.width..][..self.width]
    }

    pub fn ahead(&self, mention: usize) -> &[f32] {
        &self.ahead[mention * self.width..][..self.width]
    }
}

/// A mention and the later ones that lead back to it by the classifier's best antecedents.
#[derive(Clone, Copy, Default)]
pub struct Sequel {
    pub size: u32,
    /// Its members of each gender and of each number.
    pub genders: [u32; 4],
    pub numbers: [u32; 4],
    /// The first later member that is no pronoun.
    pub phrase: Option<u32>,
    /// The likeliest entity of any member.
    pub entity: Link,
}

/// An entity of the knowledge base and its probability, which is 0 for none.
pub type Link = (u32, f32);

/// See the module.
pub struct Evidence<'a> {
    pub analysis: &'a Analysis<'a>,
    pub antecedents: &'a Task,
    /// Empty without the group `wholes`.
    pub traits: &'a [Traits],
    /// The probability of each antecedent option.
    pub probabilities: Vec<f32>,
    pub labels: Vec<Labels>,
    /// Each mention's likeliest entity.
    pub links: Vec<Link>,
    /// The first later mentions that may point to each, with their probabilities.
    pub followers: Vec<Vec<(u32, f32)>>,
    pub sequels: Vec<Sequel>,
    /// The direction of each sentence's content words.
    pub sentences: Vec<Vector>,
}

fn likeliest(task: &Task, mention: usize) -> Link {
    let options = task.options(mention);
    // A candidate that is only inherited from other mentions has NIL's score.
    let nil = task.scores[options.start];
    let own = options.filter(|&option| task.scores[option] != nil);
    own.map(|option| (task.values[option], task.scores[option].exp())).fold((NONE, 0.0), likelier)
}

/// The likelier of two links, the first among equals.
pub fn likelier(first: Link, second: Link) -> Link {
    if second.1 > first.1 { second } else { first }
}

fn sentences(analysis: &Analysis) -> Vec<Vector> {
    let (mut vectors, mut start) = (Vec::new(), 0);
    for run in analysis.tokens.chunk_by(|a, b| a.sentence == b.sentence) {
        let end = start + run.len() as u32;
        vectors.resize(run[0].sentence as usize + 1, analysis.vector(analysis.content(start..end)));
        start = end;
    }
    vectors
}

impl<'a> Evidence<'a> {
    pub fn new(analysis: &'a Analysis, problem: &'a Problem, task: usize) -> Self {
        let (antecedents, mentions) = (&problem.tasks[task], problem.mentions());
        let probabilities = |task: &Task| task.scores.iter().map(|s| s.exp()).collect::<Vec<f32>>();
        let of_kind = |kind| problem.tasks.iter().filter(move |task| task.kind == kind);
        let labels = of_kind(Kind::Label).take(LABEL_TASKS).map(|task| {
            let own = probabilities(task);
            Labels { width: own.len() / mentions.max(1), ahead: own.clone(), own }
        });
        let candidates = of_kind(Kind::Candidate).next();
        let link = |mention| candidates.map_or((NONE, 0.0), |task| likeliest(task, mention));
        let mut evidence = Self {
            analysis,
            traits: &problem.wholes.traits,
            antecedents,
            probabilities: probabilities(antecedents),
            labels: labels.collect(),
            links: (0..mentions).map(link).collect(),
            followers: vec![Vec::new(); mentions],
            sequels: vec![Sequel::default(); mentions],
            sentences: sentences(analysis),
        };
        for mention in 0..mentions {
            for option in antecedents.options(mention).skip(1) {
                let followers = &mut evidence.followers[antecedents.values[option] as usize];
                if evidence.probabilities[option] > FAINT && followers.len() < FOLLOWERS {
                    followers.push((mention as u32, evidence.probabilities[option]));
                }
            }
        }
        (0..mentions).rev().for_each(|mention| evidence.close_sequel(mention));
        evidence
    }

    /// Completes a mention's sequel, and hands it on to its best antecedent.
    fn close_sequel(&mut self, at: usize) {
        let (mention, own) = (&self.analysis.mentions[at], &mut self.sequels[at]);
        own.size += 1;
        own.genders[mention.gender as usize] += 1;
        own.numbers[mention.number as usize] += 1;
        own.entity = likelier(self.links[at], own.entity);
        let (own, options) = (*own, self.antecedents.options(at));
        let choice = best(&self.antecedents.scores[options.clone()]);
        if choice == 0 {
            return;
        }
        let parent = self.antecedents.values[options.start + choice] as usize;
        let sequel = &mut self.sequels[parent];
        sequel.size += own.size;
        for value in 0..4 {
            sequel.genders[value] += own.genders[value];
            sequel.numbers[value] += own.numbers[value];
        }
        let phrase = if mention.kind.is_pronoun() { own.phrase } else { Some(at as u32) };
        sequel.phrase = phrase.into_iter().chain(sequel.phrase).min();
        sequel.entity = likelier(own.entity, sequel.entity);
        for Labels { width, ahead, .. } in &mut self.labels {
            (0..*width)
                .for_each(|label| ahead[parent * *width + label] += ahead[at * *width + label]);
        }
    }
}
