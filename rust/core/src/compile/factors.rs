//! Joins the tasks of a problem: every pair of tasks gets the factor that their kinds call for.

use rustc_hash::FxHashMap;

use crate::features::entity::{self, Entities, RELATIONS, Relation};
use crate::features::token::NONE;
use crate::features::{Analysis, Choices, Group, inter};
use crate::problem::{Edge, Ends, Kind, Local, Problem, TaskSettings};
use crate::sparse::Rows;

/// One task's options, and for a candidate task what coreference says of each.
pub type Options = (Choices, Vec<inter::Support>);

impl Problem {
    pub(super) fn push_block(&mut self, rows: Rows) -> usize {
        self.blocks.push(rows);
        self.blocks.len() - 1
    }
}

fn candidate_ends(
    antecedents: &Choices,
    (links, supports): &Options,
    related: impl Fn(u32, u32) -> Relation,
) -> Ends {
    let (mut offsets, mut relations) = (Vec::with_capacity(antecedents.values.len()), Vec::new());
    let mut known: FxHashMap<(u32, u32), Relation> = FxHashMap::default();
    for mention in 0..antecedents.mentions() {
        let own = &links.values[links.options(mention)];
        for &parent in &antecedents.values[antecedents.options(mention)] {
            offsets.push(relations.len());
            if parent as usize == mention {
                let opening = |option: usize| {
                    u8::from(links.values[option] != NONE) + u8::from(supports[option].inherited)
                };
                relations.extend(links.options(mention).map(opening));
                continue;
            }
            for &other in &links.values[links.options(parent as usize)] {
                relations.extend(own.iter().map(|&own| match (own, other) {
                    (NONE, NONE) => Relation::BothNil,
                    (NONE, _) => Relation::OwnNil,
                    (_, NONE) => Relation::AntecedentNil,
                    _ if own == other => Relation::Same,
                    _ => *known.entry((own, other)).or_insert_with(|| related(own, other)),
                } as u8));
            }
        }
    }
    Ends::Candidates { offsets, relations }
}

/// Adds the factors between tasks to `problem`. `classifier` gives a task's, with no options yet.
pub fn join(
    problem: &mut Problem,
    analysis: &Analysis,
    tasks: &[TaskSettings],
    options: &[Options],
    mut entities: Option<&mut Entities>,
    classifier: impl Fn(usize) -> Option<Choices>,
) {
    let layout = problem.layout;
    for (label, own) in tasks.iter().enumerate().filter(|(_, task)| task.kind == Kind::Label) {
        for (other, theirs) in tasks.iter().enumerate() {
            let (layout, (choices, supports)) =
                (layout.of_task(&own.name).of_task(&theirs.name), &options[other]);
            let rows = match (theirs.kind, entities.as_deref_mut()) {
                (Kind::Label, _) if other < label => {
                    inter::label_with_label(analysis, own.labels, choices, layout)
                }
                (Kind::Candidate, Some(entities)) => inter::label_with_link(
                    analysis,
                    (own.labels, classifier(label)),
                    (choices, supports),
                    entities,
                    layout,
                ),
                _ => continue,
            };
            let block = problem.push_block(rows);
            problem.locals.push(Local { label, other, block });
        }
    }
    let Some(antecedents) = problem.antecedent.map(|task| &options[task].0) else { return };
    let classes;
    (classes, problem.classes) = inter::link_classes(analysis, antecedents);
    let kb = entities
        .as_ref()
        .map(|entities| entities.kb)
        .filter(|_| analysis.groups.has(Group::Relatedness));
    for (task, own) in tasks.iter().enumerate() {
        let layout = layout.of_task(&own.name);
        let (width, ends) = match own.kind {
            Kind::Antecedent => continue,
            Kind::Label => {
                let rows = inter::label_edges(analysis, own.labels, layout);
                let [pairs, forward, backward, opening] =
                    [rows.pairs, rows.forward, rows.backward, rows.opening]
                        .map(|rows| problem.push_block(rows));
                (2, Ends::Labels { pairs, forward, backward, opening })
            }
            Kind::Candidate => {
                let related = |own, other| {
                    kb.map_or(Relation::Unrelated, |kb| entity::relation(kb, own, other))
                };
                (RELATIONS, candidate_ends(antecedents, &options[task], related))
            }
        };
        let agreement = problem.push_block(inter::agreement(&classes, width, layout));
        let (choices, supports) = &options[task];
        let beliefs = (own.kind == Kind::Candidate).then(|| {
            problem.push_block(inter::beliefs(
                analysis,
                (choices, supports),
                entities.as_deref_mut(),
                layout,
            ))
        });
        problem.edges.push(Edge { task, agreement, beliefs, ends });
    }
}
