//! The tagger, parser and mention detector, as a source of evidence.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Evidence, Source};
use crate::Result;
use crate::batch::Pool;
use crate::detect::{Analysis, Detector, Example, Plan, Span, Text};
use crate::document::{Annotation, Document, Mentions, Strings, Syntax};
use crate::lexicon::Lexicon;

/// A probability that no mention has.
const NEVER: f32 = 2.0;

/// A detector, with the names of its classes and the lexicon that it was trained with.
pub struct Annotator {
    /// The detector.
    pub detector: Detector,
    /// Its universal tags, specific tags and relations; none for a layer that it did not learn.
    pub labels: [Vec<String>; 3],
    /// Its lexicon.
    pub lexicon: Option<Arc<Lexicon>>,
}

/// The vectors are already whole numbers that fit eight bits.
fn text(document: &Document, width: usize) -> Result<Text> {
    let starts: Vec<_> = document.sentence_starts.iter().map(|&start| start as usize).collect();
    let vectors = document.vectors.iter().filter(|_| width > 0).map(|&value| value as i8);
    Text::new(document.words.iter().map(Into::into).collect(), &starts)?
        .with_vectors(vectors.collect(), width)
}

fn layers(document: &Document) -> [&Strings; 3] {
    [&document.upos, &document.xpos, &document.relations]
}

fn gold(document: &Document, labels: &[Vec<String>; 3]) -> Analysis {
    let classes = std::array::from_fn(|kind| {
        let class = |name: &str| labels[kind].partition_point(|label| label.as_str() < name);
        layers(document)[kind].iter().map(class).collect()
    });
    let governors = document.governors.iter().enumerate();
    let span = |(&(start, end), &head): (&(u32, u32), &u32)| {
        let [start, end, head] = [start, end, head].map(|token| token as usize);
        Span { start, end, head, probability: 1.0 }
    };
    Analysis {
        classes,
        governors: governors.map(|(token, &own)| usize::try_from(own).unwrap_or(token)).collect(),
        mentions: document.spans.iter().zip(&document.heads).map(span).collect(),
    }
}

impl Annotator {
    /// Learns the layers and the headed mentions of `documents`. Also returns each one's annotation
    /// by a detector that did not see it.
    pub fn train(
        documents: &[Document],
        lexicon: Option<Arc<Lexicon>>,
        plan: Plan,
        pool: &Pool,
    ) -> Result<(Self, Vec<Annotation>)> {
        let labels = [0, 1, 2].map(|kind| {
            let names = documents.iter().flat_map(|document| layers(document)[kind].iter());
            BTreeSet::from_iter(names).into_iter().map(String::from).collect::<Vec<_>>()
        });
        let plan = Plan { classes: labels.each_ref().map(Vec::len), ..plan };
        let example = |own| Example::new(text(own, plan.width)?, &gold(own, &labels), plan.classes);
        let examples = documents.iter().map(example).collect::<Result<Vec<_>>>()?;
        let (detector, analyses) = Detector::train(&examples, lexicon.as_deref(), plan, pool)?;
        let annotator = Self { detector, labels, lexicon };
        let annotations = analyses.iter().map(|own| annotator.annotation(own)).collect();
        Ok((annotator, annotations))
    }

    fn annotation(&self, Analysis { classes, governors, mentions }: &Analysis) -> Annotation {
        let [upos, xpos, relations] = [0, 1, 2].map(|kind| {
            let names = &self.labels[kind];
            (!names.is_empty()).then(|| classes[kind].iter().map(|&class| &names[class]).collect())
        });
        let parsed = relations.is_some();
        let governor = |(token, &own): (usize, &usize)| if own == token { -1 } else { own as i32 };
        let governors = parsed.then(|| governors.iter().enumerate().map(governor).collect());
        Annotation {
            syntax: Some(Syntax { upos, xpos, governors, relations }),
            mentions: Some(Mentions {
                spans: mentions.iter().map(|own| (own.start as u32, own.end as u32)).collect(),
                // Without a tree, the token that a mention is found from need not be its head.
                heads: mentions.iter().filter(|_| parsed).map(|own| own.head as u32).collect(),
                probabilities: mentions.iter().map(|own| own.probability).collect(),
            }),
        }
    }
}

impl Source for Annotator {
    fn read(
        &self,
        documents: &[&Document],
        threshold: Option<f32>,
        pool: &Pool,
    ) -> Result<Vec<Box<dyn Evidence + '_>>> {
        let texts = documents.iter().map(|document| text(document, self.detector.width));
        let (texts, threshold) = (texts.collect::<Result<Vec<_>>>()?, threshold.unwrap_or(NEVER));
        let analyses = self.detector.annotate(&texts, self.lexicon.as_deref(), threshold, pool)?;
        Ok(analyses.iter().map(|own| Box::new(self.annotation(own)) as _).collect())
    }
}

impl Evidence for Annotation {
    fn syntax(&mut self) -> Option<Syntax> {
        self.syntax.take()
    }

    fn mentions(&mut self) -> Option<Mentions> {
        self.mentions.take()
    }
}
