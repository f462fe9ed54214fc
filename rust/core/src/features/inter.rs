//! The features that join two tasks, and the few with which the search corrects a classifier.

use rustc_hash::FxHashMap;

use super::entity::Entities;
use super::mention::{Form, Kind, Mention};
use super::pair::Match;
use super::token::NONE;
use super::{Analysis, Choices, Group, label, tenths};
use crate::hash;
use crate::sparse::{Layout, Rows, feature, key};

/// The first of two reserved weights, for a phrase that describes an entity.
pub const DESCRIBED: usize = 40;

/// What the coreference classifier says of a link candidate.
#[derive(Clone, Copy, Debug)]
pub struct Support {
    /// Whether the mention has it only from those that it could corefer with.
    pub inherited: bool,
    /// About how likely it is that the mention, or one that corefers with it, names the entity.
    pub belief: f32,
}

/// One row for each item.
fn rows_of<T>(
    layout: Layout,
    width: usize,
    items: impl IntoIterator<Item = T>,
    mut fill: impl FnMut(T, &mut Rows),
) -> Rows {
    let mut rows = Rows::new(layout, width);
    for item in items {
        fill(item, &mut rows);
        rows.end();
    }
    rows
}

/// Each option of a task, with its mention and its place among the mention's options.
fn options<'a>(
    analysis: &'a Analysis,
    choices: &'a Choices,
) -> impl Iterator<Item = (&'a Mention, usize, usize)> {
    let mentions = analysis.mentions.iter().enumerate();
    mentions.flat_map(|(at, mention)| {
        choices.options(at).enumerate().map(move |(place, option)| (mention, place, option))
    })
}

/// The bias of a new cluster, or of NIL: the first option of both tasks.
pub fn first_option_bias(
    analysis: &Analysis,
    choices: &Choices,
    supports: &[Support],
    layout: Layout,
) -> Rows {
    rows_of(layout, 1, options(analysis, choices), |(mention, place, option), rows| {
        if place == 0 {
            feature!(rows, "first option");
            feature!(rows, "first option, form", mention.form);
        } else if supports.get(option).is_some_and(|support| support.inherited) {
            feature!(rows, "inherited");
            feature!(rows, "inherited, form", mention.form);
        }
    })
}

/// The bias of each label.
pub fn label_bias(analysis: &Analysis, labels: usize, layout: Layout) -> Rows {
    rows_of(layout, labels, &analysis.mentions, |mention, rows| {
        feature!(rows, "label, kind", mention.kind)
    })
}

/// What decides how far the two ends of a left link should agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LinkClass {
    kind: Kind,
    /// The antecedent's kind and how the two match, or nothing for a new cluster.
    antecedent: Option<(Kind, u8)>,
}

/// The distinct classes of a document's left links, and the class of each antecedent option.
pub fn link_classes(analysis: &Analysis, antecedents: &Choices) -> (Vec<LinkClass>, Vec<u16>) {
    let (mut classes, mut places) = (Vec::new(), FxHashMap::default());
    let of_options = options(analysis, antecedents).map(|(mention, place, option)| {
        let earlier = &analysis.mentions[antecedents.values[option] as usize];
        let closeness = || match analysis.matching(mention, earlier) {
            Match::Exact | Match::Core => 2,
            Match::Head | Match::Name | Match::Acronym => 1,
            _ => 0,
        };
        let class = LinkClass {
            kind: mention.kind,
            antecedent: (place > 0).then(|| (earlier.kind, closeness())),
        };
        *places.entry(class).or_insert_with(|| {
            classes.push(class);
            classes.len() as u16 - 1
        })
    });
    let of_options = of_options.collect();
    (classes, of_options)
}

/// For each class of left link, the score of each of `width` ways in which its ends can relate.
pub fn agreement(classes: &[LinkClass], width: usize, layout: Layout) -> Rows {
    rows_of(layout, width, classes, |&LinkClass { kind, antecedent }, rows| {
        let Some((earlier, closeness)) = antecedent else {
            return feature!(rows, "opening, kind", kind);
        };
        feature!(rows, "agreement");
        feature!(rows, "agreement, match", closeness, kind.is_pronoun(), earlier.is_pronoun());
        feature!(rows, "agreement, kinds", kind, earlier, closeness > 0);
    })
}

/// Whether a definite phrase such as "the city" says what an entity is.
fn description(
    analysis: &Analysis,
    mention: &Mention,
    entity: u32,
    entities: &mut Entities,
    rows: &mut Rows,
) {
    if !matches!(mention.form, Form::Definite | Form::Demonstrative)
        || !analysis.groups.has(Group::Descriptions)
    {
        return;
    }
    let nouns = &entities.profile(entity).nouns;
    let class = |noun: &u64| analysis.lexicon?.get(*noun).map(|entry| entry.classes[2]);
    if nouns.contains(&mention.stem) {
        rows.add_at("head is entity's noun", DESCRIBED as u32, 2.0);
    } else if nouns.iter().filter_map(class).any(|own| own == analysis.head(mention).class(2)) {
        rows.add_at("head is like entity's noun", DESCRIBED as u32 + 1, 1.0);
    }
}

/// Coreference with linking: a row for each candidate, with the belief that reaches it.
///
/// Without this a whole cluster's link would rest on its few names, against a loss that grows with
/// every pronoun.
pub fn beliefs(
    analysis: &Analysis,
    (links, supports): (&Choices, &[Support]),
    mut entities: Option<&mut Entities>,
    layout: Layout,
) -> Rows {
    rows_of(layout, 1, options(analysis, links), |(mention, place, option), rows| {
        let Support { inherited, belief } = supports[option];
        if place > 0 {
            let own = if inherited { 0.0 } else { links.scores[option].exp() };
            feature!(rows, "belief", inherited, tenths(belief) / 2);
            rows.add_real(
                "belief gained",
                key!("belief gained", inherited),
                (belief - own).max(0.0),
            );
            rows.add_real("belief, kind", key!("belief, kind", mention.kind), belief);
            if let Some(entities) = entities.as_mut().filter(|_| inherited) {
                description(analysis, mention, links.values[option], entities, rows);
            }
            let nil = links.scores[option - place];
            let (doubt, taken) = ((nil - links.scores[option]).max(0.0), 1.0 - nil.exp() - own);
            rows.add_real("belief, doubt", key!("belief, doubt"), (belief - own).max(0.0) * doubt);
            rows.add_real("other candidates", key!("other candidates", inherited), 2.0 * taken);
        }
    })
}

/// Coreference with a label task, beyond whether the labels agree.
pub struct LabelEdges {
    /// A row for each label of the antecedent, over the mention's.
    pub pairs: Rows,
    /// A row for each mention, over its antecedent's label.
    pub forward: Rows,
    /// A row for each mention, over the label of a mention that points to it.
    pub backward: Rows,
    /// A row for each mention, over its own label where it starts a cluster.
    pub opening: Rows,
}

/// The pair of labels, and each mention's words with the other's label.
pub fn label_edges(analysis: &Analysis, labels: usize, layout: Layout) -> LabelEdges {
    let words = |antecedent: bool| {
        rows_of(layout, labels, &analysis.mentions, |mention, rows| {
            feature!(rows, "form, other's label", antecedent, mention.form);
            if analysis.groups.has(Group::EdgeWords) && !mention.kind.is_pronoun() {
                feature!(rows, "head, other's label", antecedent, mention.stem);
                feature!(rows, "first, other's label", antecedent, analysis.word(mention.start));
            }
        })
    };
    LabelEdges {
        pairs: rows_of(layout, labels, 0..labels, |label, rows| {
            feature!(rows, "label pair", label)
        }),
        forward: words(false),
        backward: words(true),
        opening: rows_of(layout, labels, &analysis.mentions, |mention, rows| {
            feature!(rows, "opening label");
            feature!(rows, "opening label, form", mention.form);
        }),
    }
}

/// Two label tasks at one mention: a row for each option of `other`, over `labels` labels.
pub fn label_with_label(
    analysis: &Analysis,
    labels: usize,
    other: &Choices,
    layout: Layout,
) -> Rows {
    rows_of(layout, labels, options(analysis, other), |(mention, label, _), rows| {
        feature!(rows, "labels", label);
        feature!(rows, "labels, kind", label, mention.kind);
    })
}

/// The labels that a classifier gives to the nouns that say what entities are.
///
/// It has seen far more nouns as mentions than any corpus has linked entities, so this carries over
/// to the types and descriptions of another knowledge base.
struct NounLabels {
    scored: Choices,
    places: FxHashMap<u64, usize>,
}

impl NounLabels {
    /// The mean probability of each label.
    fn of(&mut self, analysis: &Analysis, nouns: &[u64]) -> Vec<f32> {
        let scored = &mut self.scored;
        let mut mean = vec![0.0; scored.rows.width()];
        for &noun in nouns {
            let place = *self.places.entry(noun).or_insert_with(|| {
                label::noun(analysis, noun, &mut scored.rows);
                scored.end_labels();
                scored.mentions() - 1
            });
            let scores = mean.iter_mut().zip(&scored.scores[scored.options(place)]);
            scores.for_each(|(mean, score)| *mean += score.exp() / nouns.len() as f32);
        }
        mean
    }
}

fn entity_label(label: usize, share: f32, rows: &mut Rows) {
    rows.add_real("entity's label", key!("entity's label", label), 3.0 * share);
}

/// For each label of an entity, the first of its weights, which run over its mention's labels.
pub fn entity_label_places(labels: usize, layout: Layout) -> Vec<usize> {
    let rows = rows_of(layout, labels, 0..labels, |label, rows| entity_label(label, 1.0, rows));
    (0..labels).map(|label| rows.row(label).1[0].0 as usize).collect()
}

/// A label task with linking: a row for each candidate, over the labels. `classifier` is the label
/// task's, with no options yet.
pub fn label_with_link(
    analysis: &Analysis,
    (labels, classifier): (usize, Option<Choices>),
    (links, supports): (&Choices, &[Support]),
    entities: &mut Entities,
    layout: Layout,
) -> Rows {
    let mut nouns = classifier.map(|scored| NounLabels { scored, places: FxHashMap::default() });
    rows_of(layout, labels, options(analysis, links), |(mention, _, option), rows| {
        let (entity, kb) = (links.values[option], entities.kb);
        if entity == NONE {
            return;
        }
        feature!(rows, "linked", mention.form == Form::Name, supports[option].inherited);
        // The entity is evidence once for each name that finds it, not again for each pronoun.
        if supports[option].inherited || !analysis.groups.has(Group::Descriptions) {
            return;
        }
        kb.types(entity).take(4).for_each(|class| feature!(rows, "TypePair", hash::name(class)));
        kb.parent_types(entity)
            .take(4)
            .for_each(|class| feature!(rows, "ParentTypePair", hash::name(class)));
        let profile = entities.profile(entity);
        feature!(rows, "qualifier", profile.qualifier > 0);
        let shares = nouns.as_mut().map(|nouns| nouns.of(analysis, &profile.nouns));
        for (label, share) in shares.into_iter().flatten().enumerate() {
            if share > 0.1 {
                entity_label(label, share, rows);
            }
        }
        for &noun in &profile.nouns {
            feature!(rows, "entity's noun", noun);
            if let Some(entry) = analysis.lexicon.and_then(|lexicon| lexicon.get(noun)) {
                feature!(rows, "entity's class", entry.classes[0]);
                feature!(rows, "entity's finer class", entry.classes[1]);
            }
        }
    })
}
