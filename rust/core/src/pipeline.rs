//! From a batch of texts or documents to their answers: tokens, evidence, syntax and mentions, a
//! problem, the search, and columns.

use std::sync::Arc;

use crate::Result;
use crate::batch::Pool;
use crate::compile::Compiler;
use crate::decisions::{Columns, Wanted};
use crate::document::{Annotation, Document, Quoted, Strings};
use crate::evidence::{Evidence, Source};
use crate::example::Example;
use crate::schedule::Schedule;
use crate::search;
use crate::text::{Rules, Segments};

/// What the pipeline takes.
pub enum Input {
    /// A text, whose mentions are detected, and the rules that split it.
    Text(String, Rules),
    /// A valid document, and whether its mentions are detected.
    Document(Box<Document>, bool),
}

/// All that the pipeline adds to an input before the search.
pub struct Reading {
    /// The words of a text, and where they are.
    pub segments: Option<(Strings, Segments)>,
    /// The syntax and mentions that the sources gave.
    pub annotation: Annotation,
    /// The quotations that they found.
    pub quotations: Vec<Quoted>,
}

/// A document with its syntax and mentions, and each source's evidence on it.
pub type Read<'a> = (Reading, Document, Vec<Box<dyn Evidence + 'a>>);

/// Has each source read the inputs. Mentions are detected from the probability `threshold`.
pub fn read<'a>(
    sources: &'a [Arc<dyn Source>],
    inputs: Vec<Input>,
    threshold: f32,
    pool: &Pool,
) -> Result<Vec<Read<'a>>> {
    let tokenised = pool.consume(inputs, |input| match input {
        Input::Document(document, detect) => Ok((None, *document, detect)),
        Input::Text(text, rules) => {
            let segments = rules.segment(&text, pool)?;
            let document = Document::of_text(&text, &segments);
            Ok((Some((document.words.clone(), segments)), document, true))
        }
    })?;
    let documents: Vec<_> = tokenised.iter().map(|(_, document, _)| document).collect();
    let threshold = tokenised.iter().any(|&(.., detect)| detect).then_some(threshold);
    let read = |source: &'a Arc<dyn Source>| source.read(&documents, threshold, pool);
    let mut all =
        sources.iter().map(|own| Ok(read(own)?.into_iter())).collect::<Result<Vec<_>>>()?;
    let evidence =
        std::iter::repeat_with(|| Vec::from_iter(all.iter_mut().flat_map(Iterator::next)));
    let paired = tokenised.into_iter().zip(evidence).collect();
    pool.consume(paired, |((segments, mut document, detect), mut evidence)| {
        let syntax = evidence.iter_mut().find_map(|own| own.syntax());
        let mentions = evidence.iter_mut().filter(|_| detect).find_map(|own| own.mentions());
        let mut annotation = Annotation { syntax, mentions };
        document.annotate(annotation.clone())?;
        if let Some(found) = annotation.mentions {
            let all = evidence.iter_mut();
            annotation.mentions =
                Some(all.fold(found, |so_far, own| own.revise_mentions(&document, so_far)));
            document
                .annotate(Annotation { syntax: None, mentions: annotation.mentions.clone() })?;
        }
        Ok((Reading { segments, annotation, quotations: Vec::new() }, document, evidence))
    })
}

/// A model.
pub struct Pipeline {
    /// Its tasks, settings and knowledge base.
    pub compiler: Arc<Compiler>,
    /// Its sources of evidence, which have passed [`Source::check`].
    pub sources: Vec<Arc<dyn Source>>,
    /// The probability from which a mention is offered to the search.
    pub threshold: f32,
    /// Its architecture.
    pub schedule: Schedule,
    /// How it searches.
    pub search: search::Settings,
}

impl Pipeline {
    /// Each input's reading, and what `then` makes of its problem. `named` keeps what it takes to
    /// explain a decision.
    pub fn compile<T: Send>(
        &self,
        inputs: Vec<Input>,
        named: bool,
        pool: &Pool,
        then: impl Fn(Example) -> Result<T> + Sync,
    ) -> Result<Vec<(Reading, T)>> {
        let documents = read(&self.sources, inputs, self.threshold, pool)?;
        pool.consume(documents, |(mut reading, mut document, mut evidence)| {
            if let Some(mentions) = &mut reading.annotation.mentions {
                self.compiler.repair_spans(&mut document, mentions)?;
            }
            let example =
                Example::compile(&self.compiler, document.into(), &mut evidence, None, named);
            reading.quotations.extend(evidence.into_iter().flat_map(|mut own| own.quotations()));
            Ok((reading, then(example?)?))
        })
    }

    /// Each input's reading and answers.
    pub fn predict(
        &self,
        inputs: Vec<Input>,
        wanted: &Wanted,
        pool: &Pool,
    ) -> Result<Vec<(Reading, Columns)>> {
        let solve = |example| self.schedule.run(example, self.search)?.columns(wanted);
        self.compile(inputs, false, pool, solve)
    }
}
