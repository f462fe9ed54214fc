//! A trained network, as a source of evidence.

use std::sync::Arc;

use super::{Evidence, Question, Source};
use crate::Result;
use crate::batch::Pool;
use crate::document::{Document, Mentions, Quoted, Strings, Syntax};
use crate::features::english::Form;
use crate::features::traits::Bearer;
use crate::features::{Analysis, Choices, log_softmax};
use crate::network::{Network, Ranking, Span, Tagged, Text, Vectors, Words};
use crate::review::{self, Proposals, Review};
use crate::sparse::Weights;

/// A probability that no mention has.
const NEVER: f32 = 2.0;

/// The share of belief that goes to a quotation's tag as its speaker, and to the narrator's "I" as
/// the antecedent of the narrator's name.
const HEEDED: f32 = 0.6;

/// A network, and how a model uses it.
pub struct Reader {
    /// The network.
    pub network: Arc<Network>,
    /// The label task whose labels are the network's types, if there is one.
    pub types: Option<String>,
    /// The recent mentions among which a mention looks for its antecedent, beside the index's.
    pub window: usize,
    /// How many of them get a close look.
    pub best: usize,
    /// The least probability of an antecedent that the search sees, beside the likeliest.
    pub faint: f32,
    /// How far "I" in a quotation follows its speaker, against its own antecedents.
    pub voice: f32,
}

struct Reading<'a> {
    reader: &'a Reader,
    text: Text,
    words: Words,
    mentions: Option<Described>,
    quotations: Vec<Quoted>,
    bearers: Option<Vec<Bearer>>,
}

/// All that is read from the words' vectors once the mentions are known.
struct Described {
    spans: Vec<Span>,
    vectors: Vectors,
    speakers: Ranking,
}

/// Mentions with their probabilities. The first is nobody.
type Shares = Vec<(u32, f32)>;

fn shares(ranking: &Ranking) -> Vec<Shares> {
    let each = ranking.each().map(|(mentions, scores)| {
        let best = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let shares = scores.iter().map(|score| (score - best).exp());
        let mut own: Shares = mentions.iter().copied().zip(shares).collect();
        let total: f32 = own.iter().map(|option| option.1).sum();
        own.iter_mut().for_each(|option| option.1 /= total);
        own
    });
    each.collect()
}

fn add(shares: &mut Shares, mention: u32, share: f32) {
    match shares.iter_mut().find(|own| own.0 == mention) {
        Some(own) => own.1 += share,
        None => shares.push((mention, share)),
    }
}

/// Moves a part of the belief of the "I" at `voice` to its `speakers`. A speaker who is named after
/// the quotation lends its antecedents, and where it would start a cluster joins the "I".
fn follow(antecedents: &mut [Shares], voice: usize, speakers: &[(u32, f32)], weight: f32) {
    let mut moved = Shares::new();
    for &(speaker, share) in speakers {
        let share = share * weight;
        if (speaker as usize) < voice {
            moved.push((speaker, share));
            continue;
        }
        let own = &mut antecedents[speaker as usize];
        let earlier = own.iter().filter(|own| (own.0 as usize) < voice || own.0 == Ranking::NOBODY);
        moved.extend(earlier.map(|&(mention, own)| (mention, own * share)));
        let joining = own[0].1 * share;
        own[0].1 -= joining;
        add(own, voice as u32, joining);
    }
    let (own, kept) = (&mut antecedents[voice], 1.0 - moved.iter().map(|own| own.1).sum::<f32>());
    own.iter_mut().for_each(|option| option.1 *= kept.max(0.0));
    moved.into_iter().for_each(|(mention, share)| add(own, mention, share));
}

/// The likeliest antecedent of each mention, and the others that are not `faint`.
fn shortlists(question: &Question, all: impl IntoIterator<Item = Shares>, faint: f32) -> Choices {
    let mut choices = question.choices();
    for (at, mut own) in (0..).zip(all) {
        own[0].0 = at;
        own[1..].sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        let likely = own.iter().skip(2).take_while(|option| option.1 >= faint).count();
        own.truncate((2 + likely).min(1 + question.settings.antecedents));
        choices.push_mention(own.iter().map(|&(value, share)| (value, share.max(1e-9).ln())));
    }
    choices
}

/// Moves a part of the belief to `mention`.
fn heed(shares: &mut Shares, mention: u32) {
    shares.iter_mut().for_each(|own| own.1 *= 1.0 - HEEDED);
    add(shares, mention, HEEDED);
}

impl Reading<'_> {
    fn reviewed(
        &mut self,
        question: &Question,
        antecedents: &Choices,
        vectors: &Vectors,
        weights: &Weights,
    ) -> Choices {
        let (network, mut types) = (&self.reader.network, Vec::new());
        let (scores, labels) = (network.heads.types(vectors), &network.labels.types);
        for at in 0..scores.rows() {
            types.extend_from_slice(&scores.row(at)[..labels.len()]);
            log_softmax(&mut types[at * labels.len()..]);
        }
        types.iter_mut().for_each(|score| *score = score.exp());
        let proposals = Proposals::new(antecedents, &types, labels);
        let Review { antecedents: own, bearers, narrated, .. } =
            review::review(question.analysis, &proposals, weights, false);
        self.bearers = Some(bearers);
        let shares =
            |at| own.options(at).map(|at| (own.values[at], own.scores[at].exp())).collect();
        let mut all: Vec<Shares> = (0..own.mentions()).map(shares).collect();
        narrated.into_iter().for_each(|(name, voice)| heed(&mut all[name as usize], voice));
        shortlists(question, all, self.reader.faint)
    }

    /// A given mention's head comes from the tree.
    fn mentions_of(&mut self, analysis: &Analysis) -> Described {
        self.mentions.take().unwrap_or_else(|| {
            let spans = analysis.mentions.iter().enumerate().map(|(at, own)| {
                let head = analysis.document.heads.get(at).copied().unwrap_or(own.head);
                Span { start: own.start, end: own.end, head }
            });
            let spans: Vec<Span> = spans.collect();
            let (heads, best) = (&self.reader.network.heads, self.reader.best);
            let vectors = heads.vectors(&self.words, &spans);
            let speakers = heads.speakers((&self.text, &self.words), (&spans, &vectors), best);
            self.words.forget_vectors();
            Described { spans, vectors, speakers }
        })
    }
}

impl Source for Reader {
    fn read(
        &self,
        documents: &[&Document],
        threshold: Option<f32>,
        pool: &Pool,
    ) -> Result<Vec<Box<dyn Evidence + '_>>> {
        let read = self.network.read(documents, threshold.unwrap_or(NEVER), pool)?.into_iter();
        let reading = |(text, words)| {
            Box::new(Reading {
                reader: self,
                text,
                words,
                mentions: None,
                quotations: vec![],
                bearers: None,
            }) as _
        };
        Ok(read.map(reading).collect())
    }
}

impl Evidence for Reading<'_> {
    fn syntax(&mut self) -> Option<Syntax> {
        let (labels, tagged) = (&self.reader.network.labels, &self.words.tagged);
        let layer = |names: &[String], label: fn(&Tagged) -> u32| -> Option<Strings> {
            Some(tagged.iter().map(|own| &names[label(own) as usize]).collect())
        };
        let governor = |own: &Tagged| own.governor.map_or(-1, |governor| governor as i32);
        // The two tags are chosen apart, and an unknown name can look like a pronoun to one of them.
        let universal = |own: &Tagged| match (
            labels.upos[own.upos as usize].as_str(),
            &labels.xpos[own.xpos as usize],
        ) {
            ("PRON", specific) if specific.starts_with("NNP") => "PROPN",
            (tag, _) => tag,
        };
        Some(Syntax {
            upos: Some(tagged.iter().map(universal).collect()),
            xpos: layer(&labels.xpos, |own| own.xpos),
            governors: Some(tagged.iter().map(governor).collect()),
            relations: layer(&labels.relations, |own| own.relation),
        })
    }

    fn mentions(&mut self) -> Option<Mentions> {
        let found = &self.words.found;
        Some(Mentions {
            spans: found.iter().map(|own| (own.span.start, own.span.end)).collect(),
            heads: found.iter().map(|own| own.span.head).collect(),
            probabilities: found.iter().map(|own| own.probability).collect(),
        })
    }

    fn labels(&mut self, question: &Question) -> Option<Choices> {
        let (task, network) = (&question.settings.tasks[question.task], &self.reader.network);
        if self.reader.types.as_ref() != Some(&task.name)
            || task.labels != network.labels.types.len()
        {
            return None;
        }
        let (mentions, mut choices) = (self.mentions_of(question.analysis), question.choices());
        let (all, mut scores) = (network.heads.types(&mentions.vectors), vec![0.0; task.labels]);
        for at in 0..all.rows() {
            scores.copy_from_slice(all.row(at));
            log_softmax(&mut scores);
            choices.push_mention((0..).zip(scores.iter().copied()));
        }
        self.mentions = Some(mentions);
        Some(choices)
    }

    fn antecedents(&mut self, question: &Question) -> Option<Choices> {
        let (reader, analysis) = (self.reader, question.analysis);
        let described = self.mentions_of(analysis);
        let (heads, Described { spans, vectors, speakers }) = (&reader.network.heads, &described);
        let mut all =
            shares(&heads.antecedents(&self.text, (spans, vectors), reader.window, reader.best));
        for (own, mut speakers) in self.text.quotations.iter().zip(shares(speakers)) {
            speakers.retain(|own| own.0 != Ranking::NOBODY && own.1 >= reader.faint);
            let place = |word| spans.partition_point(|span| span.start < word);
            let is_voice = |at: &usize| analysis.mentions[*at].form == Form::I;
            if let Some(voice) = (place(own.start)..place(own.end)).find(is_voice) {
                follow(&mut all, voice, &speakers, reader.voice);
            }
            self.quotations.push(Quoted { start: own.start, end: own.end, speakers });
        }

        let choices = match &reader.network.review {
            None => shortlists(question, all, reader.faint),
            Some(weights) => {
                // A network gives a paragraph to one speaker, even where its tags name two.
                for own in &mut self.quotations {
                    review::tag(analysis, own.start..own.end)
                        .inspect(|&tag| heed(&mut own.speakers, tag));
                }
                let proposed = shortlists(question, all, reader.faint * review::KEENER);
                self.reviewed(question, &proposed, vectors, weights)
            }
        };
        self.mentions = Some(described);
        Some(choices)
    }

    fn bearers(&mut self) -> Option<Vec<Bearer>> {
        self.bearers.take()
    }

    fn revise_mentions(&mut self, document: &Document, found: Mentions) -> Mentions {
        match self.reader.network.review {
            Some(_) => review::with_missed_names(document, found),
            None => found,
        }
    }

    fn quotations(&mut self) -> Vec<Quoted> {
        std::mem::take(&mut self.quotations)
    }
}

#[test]
fn a_voice_follows_a_speaker_who_is_named_after_it() {
    const NOBODY: u32 = Ranking::NOBODY;
    let mut all = vec![vec![(NOBODY, 1.0)]; 2];
    all.push(vec![(NOBODY, 0.25), (0, 0.75)]);
    follow(&mut all, 1, &[(2, 1.0)], 0.5);
    assert_eq!(all[1], [(NOBODY, 0.625), (0, 0.375)]);
    assert_eq!(all[2], [(NOBODY, 0.125), (0, 0.75), (1, 0.125)]);
}
