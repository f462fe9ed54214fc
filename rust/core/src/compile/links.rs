//! Chooses the link candidates that the search sees, from those that the sources scored.

use super::FLOOR;
use crate::evidence::Question;
use crate::features::Choices;
use crate::features::inter::Support;
use crate::features::token::NONE;

/// Less likely candidates only slow the search.
const UNLIKELY: f32 = 0.004;
/// How many entities a mention may take over from the mentions that it could corefer with.
const INHERITED: usize = 3;
/// The least belief for which it does.
const FAINT: f32 = 0.04;

/// An option of the classifier, and the probability of its entity.
#[derive(Clone, Copy)]
struct Found {
    option: usize,
    entity: u32,
    probability: f32,
}

/// The likeliest candidates of a mention. Unless `by_query`, the latent query is summed out.
fn own(scored: &Choices, mention: usize, limit: usize, by_query: bool) -> Vec<Found> {
    let found = |option: usize| Found {
        option,
        entity: scored.values[option],
        probability: scored.scores[option].exp(),
    };
    let mut all: Vec<Found> = scored.options(mention).skip(1).map(found).collect();
    all.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    let mut kept: Vec<Found> = Vec::new();
    for found in all {
        match kept.iter_mut().find(|other| other.entity == found.entity && !by_query) {
            Some(other) => other.probability += found.probability,
            None => kept.push(found),
        }
    }
    kept.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    kept.retain(|found| found.probability > UNLIKELY);
    kept.truncate(limit);
    kept
}

/// The likeliest candidates by any source, with the leading one's probabilities.
fn shortlist(
    leader: &Choices,
    others: &[Choices],
    mention: usize,
    question: &Question,
) -> Vec<Found> {
    let (limit, by_query) = (question.settings.links, question.settings.features);
    let mut kept = own(leader, mention, limit, by_query);
    for found in others.iter().flat_map(|other| own(other, mention, limit, false)) {
        if kept.iter().all(|other| other.entity != found.entity) {
            let probability = leader.probability(mention, found.entity).unwrap_or(0.0);
            kept.push(Found { probability: probability.max(FLOOR.exp()), ..found });
        }
    }
    kept
}

/// A few entities, each with a belief that the mention refers to it.
type Beliefs = Vec<(u32, f32)>;

fn update(beliefs: &mut Beliefs, entity: u32, change: impl Fn(f32) -> f32) {
    match beliefs.iter_mut().find(|belief| belief.0 == entity) {
        Some(belief) => belief.1 = change(belief.1),
        None => beliefs.push((entity, change(0.0))),
    }
}

fn trim(beliefs: &mut Beliefs) {
    beliefs.retain(|belief| belief.1 > FAINT);
    beliefs.sort_by(|a, b| b.1.total_cmp(&a.1));
    beliefs.truncate(INHERITED);
}

/// Spreads each mention's entities back to its likely antecedents, and then forward again.
fn spread(own: &[Vec<Found>], antecedents: &Choices) -> Vec<Beliefs> {
    let mut beliefs: Vec<Beliefs> =
        own.iter().map(|found| found.iter().map(|f| (f.entity, f.probability)).collect()).collect();
    // A mention that is likelier than not to have an antecedent passes its belief on undiminished.
    let sources = |mention: usize| {
        let options = antecedents.options(mention);
        let anaphoric = (1.0 - antecedents.scores[options.start].exp()).max(0.5);
        let likely = options.skip(1).filter(|&option| antecedents.scores[option] > -5.0);
        likely.map(move |option| {
            (antecedents.values[option] as usize, antecedents.scores[option].exp() / anaphoric)
        })
    };
    for mention in (0..own.len()).rev() {
        trim(&mut beliefs[mention]);
        let (earlier, rest) = beliefs.split_at_mut(mention);
        for (source, weight) in sources(mention).filter(|_| !rest[0].is_empty()) {
            for &(entity, belief) in &rest[0] {
                update(&mut earlier[source], entity, |old| old.max(belief * weight.sqrt()));
            }
        }
    }
    let mut received = Beliefs::new();
    for mention in 0..own.len() {
        for (source, weight) in sources(mention) {
            for &(entity, belief) in &beliefs[source] {
                update(&mut received, entity, |old| old + belief * weight);
            }
        }
        for (entity, belief) in received.drain(..) {
            update(&mut beliefs[mention], entity, |old| old.max(belief));
        }
        trim(&mut beliefs[mention]);
    }
    beliefs
}

/// The search's options, and what coreference says of each.
///
/// Pronouns and most common nouns have no useful alias, so they inherit the candidates of the
/// mentions that they could corefer with. To the classifier such a candidate is as likely as NIL:
/// only the factors along left links can tell them apart.
pub fn select(
    scored: &Choices,
    others: &[Choices],
    antecedents: Option<&Choices>,
    question: &Question,
) -> (Choices, Vec<Support>) {
    let own: Vec<_> =
        (0..scored.mentions()).map(|at| shortlist(scored, others, at, question)).collect();
    let beliefs = antecedents.map(|antecedents| spread(&own, antecedents)).unwrap_or_default();
    let (mut choices, mut supports) = (question.choices(), Vec::new());
    for (mention, own) in own.iter().enumerate() {
        let nil = scored.starts[mention];
        let mut push = |entity: u32, like: usize, score: f32| {
            if question.keeps_rows() {
                choices.rows.extend(&scored.rows, like);
            }
            choices.end_option(entity);
            choices.scores.push(score);
            let belief =
                beliefs.get(mention).into_iter().flatten().find(|belief| belief.0 == entity);
            supports.push(Support {
                inherited: like == nil && entity != NONE,
                belief: belief.map_or(0.0, |belief| belief.1),
            });
        };
        push(NONE, nil, scored.scores[nil]);
        own.iter().for_each(|found| push(found.entity, found.option, found.probability.ln()));
        for &(entity, _) in beliefs.get(mention).into_iter().flatten() {
            if own.iter().all(|found| found.entity != entity) {
                push(entity, nil, scored.scores[nil]);
            }
        }
        choices.end_mention();
    }
    (choices, supports)
}
