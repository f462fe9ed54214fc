//! A second look at a network's antecedents, with whole entities in view.
//!
//! A network scores two mentions at a time, and knows neither what else an antecedent's entity is
//! called nor what the rest of the document will say. The review first settles the cast. Then it
//! goes through the mentions in order, and adds to each log-probability a linear score of the
//! mention against the antecedent's entity so far. With weights of zero the network's choices stand.

mod cast;
mod entities;
pub mod fit;
mod missed;
mod names;
mod narrator;
mod nicknames;
mod speech;
mod templates;

use cast::Cast;
use entities::Known;
pub use missed::with_missed_names;
pub use speech::tag;
use templates::Scene;

use crate::features::mention::Form;
use crate::features::token::{NONE, Role};
use crate::features::traits::Bearer;
use crate::features::{Analysis, Choices, log_softmax};
use crate::network::REVIEW_BITS as BITS;
use crate::problem::best;
use crate::sparse::{Layout, Weights};

const LAYOUT: Layout = Layout { bits: BITS, named: false, salt: 0 };
/// The review sees antecedents that are this much fainter than those that the search does.
pub const KEENER: f32 = 0.2;
/// The log-probability from which an antecedent starts that the network did not propose.
const UNSEEN: f32 = -8.0;
/// How many mentions back a pronoun looks for a further antecedent that fits it.
const REACH: u32 = 12;

/// What a network says of each mention.
#[derive(Clone, Copy)]
pub struct Proposals<'a> {
    /// The mention itself, and then its antecedents.
    antecedents: &'a Choices,
    types: &'a [f32],
    width: usize,
    person: Option<usize>,
}

impl<'a> Proposals<'a> {
    /// `types` has the probability of each of `labels`, one mention after another.
    pub fn new(antecedents: &'a Choices, types: &'a [f32], labels: &[String]) -> Self {
        let person = labels.iter().position(|label| label == "person");
        Self { antecedents, types, width: labels.len(), person }
    }

    fn types_of(&self, mention: usize) -> &[f32] {
        &self.types[mention * self.width..][..self.width]
    }

    fn personal(&self, mention: usize) -> f32 {
        self.person.map_or(0.0, |person| self.types_of(mention)[person])
    }

    /// The probability that two mentions have one type.
    fn alike(&self, one: usize, other: usize) -> f32 {
        self.types_of(one).iter().zip(self.types_of(other)).map(|(a, b)| a * b).sum()
    }
}

/// The outcome.
pub struct Review {
    /// The document's names and characters.
    cast: Cast,
    /// Each mention's options, with their new log-probabilities.
    pub antecedents: Choices,
    /// The log-probabilities that those started from.
    offsets: Vec<f32>,
    /// Each mention's entity, if each takes the likeliest in turn.
    entities: Vec<u32>,
    /// Whom each mention names.
    pub bearers: Vec<Bearer>,
    /// Each mention that names the narrator, with the narration's latest "I" before it.
    pub narrated: Vec<(u32, u32)>,
}

/// Adds the antecedents that a network may have missed. `latest` has, for each name, its latest
/// mention, and the latest that agreed with its entity on being that character.
fn widen(scene: &Scene, latest: &[[u32; 2]], at: u32, options: &mut Vec<(u32, f32)>) {
    let (cast, entities) = (scene.cast, &scene.entities);
    let mention = &scene.analysis.mentions[at as usize];
    let mut offer = |other: u32| {
        if other != NONE && !options.iter().any(|own| entities.joins(own.0, other)) {
            options.push((other, UNSEEN));
        }
    };
    let name = cast.name_of[at as usize] as usize;
    if let Some(&[same, _]) = latest.get(name) {
        let characters = [cast.fullest[name], cast.rival[name]];
        characters.iter().filter_map(|&own| latest.get(own as usize)).for_each(|own| offer(own[1]));
        offer(same);
    } else if matches!(mention.form, Form::He | Form::She | Form::It | Form::They) {
        let recent = (at.saturating_sub(REACH)..at).rev();
        recent.filter(|&own| scene.fits(mention, entities.holding(own))).take(2).for_each(offer);
    } else if matches!(mention.form, Form::I | Form::You) && scene.speeches[at as usize].turn != 0 {
        let turn = scene.speeches[at as usize].turn;
        let takes_part = |&own: &u32| {
            let entity = entities.holding(own);
            entity.last == own && entity.spoke.max(entity.heard) + 2 >= turn.max(3)
        };
        (at.saturating_sub(2 * REACH)..at).rev().filter(takes_part).take(3).for_each(offer);
    }
}

/// Reviews `proposals` under a network's table. `keeps_rows` keeps the features.
pub fn review(
    analysis: &Analysis,
    proposals: &Proposals,
    weights: &Weights,
    keeps_rows: bool,
) -> Review {
    let empty = || Choices::new(LAYOUT, 1);
    let cast = Cast::new(analysis, proposals, empty().scored(weights, keeps_rows));
    let speeches = &speech::speeches(analysis);
    let known = Known { analysis, proposals, cast: &cast, speeches };
    let mut scene = Scene {
        analysis,
        proposals,
        cast: &cast,
        entities: Default::default(),
        subjects: vec![NONE; analysis.tokens.len()],
        topics: Vec::new(),
        speeches,
    };
    let (mut choices, mut offsets) = (empty().scored(weights, keeps_rows), Vec::new());
    let (mut latest, mut bearers) = (vec![[NONE; 2]; cast.names.len()], Vec::new());
    let (links, mut options, mut pooled) = (proposals.antecedents, Vec::new(), Vec::new());
    for (at, mention) in (0..).zip(&analysis.mentions) {
        options.clear();
        let proposed = links.options(at as usize);
        options
            .extend(proposed.clone().map(|own| (links.values[own], links.scores[own].max(UNSEEN))));
        widen(&scene, &latest, at, &mut options);
        let concerns = options.len() > 1 && scene.concerns(at, options[1].0);
        for (place, &(other, score)) in options.iter().enumerate() {
            if concerns {
                scene.trust(at, other, score, &mut choices.rows);
                match place {
                    0 => scene.opening(at, &options, &mut choices.rows),
                    _ => scene.joining(at, other, place < proposed.len(), &mut choices.rows),
                }
            }
            choices.end_option(other);
        }
        choices.end_mention();
        let scores = &mut choices.scores[offsets.len()..];
        scores.iter_mut().zip(&options).for_each(|(score, own)| *score += own.1);
        log_softmax(scores);
        offsets.extend(options.iter().map(|own| own.1));

        // An entity's probability is that of all its members together.
        pooled.clear();
        pooled.resize(options.len(), 0.0);
        for (place, (own, score)) in options.iter().zip(scores).enumerate() {
            let first = options[..place].iter().position(|o| scene.entities.joins(o.0, own.0));
            pooled[first.unwrap_or(place)] += score.exp();
        }
        scene.entities.push(&known, options[best(&pooled)].0);

        let (name, character) = (cast.name_of[at as usize], cast.character(at as usize));
        let held = scene.entities.holding(at).character.0;
        let agrees = name != NONE && held == character;
        let prominent =
            name != NONE && cast.is_prominent(name as usize) && held != cast.rival[name as usize];
        // Two full names that differ stay a conflict, which only sure links outweigh.
        let stands_in = prominent || agrees && !cast.is_renamed(name as usize);
        let fullest = if stands_in { cast.names[character as usize].mentions[0] } else { at };
        bearers.push(Bearer { fullest, prominent });
        if name != NONE {
            latest[name as usize][0] = at;
        }
        if agrees {
            latest[character as usize][1] = at;
        }
        let verb = analysis.head(mention).governor;
        let is_whole =
            analysis.mentions.get(mention.parent as usize).is_none_or(|m| m.head != mention.head);
        if mention.role == Role::Subject && verb != NONE && is_whole {
            scene.subjects[verb as usize] = at;
            let verb = &analysis.tokens[verb as usize];
            scene
                .topics
                .extend((verb.governor == NONE || verb.role == Role::Conjunct).then_some(at));
        }
    }
    let entities = scene.entities.of;
    let narrator = narrator::narrator(analysis, &cast, speeches);
    let narrated = narrator.map(|own| own.cast(&cast, &mut bearers)).unwrap_or_default();
    Review { cast, antecedents: choices, offsets, entities, bearers, narrated }
}
