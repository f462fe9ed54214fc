//! A document as flat arrays. It has no place for clusters, types or links, so that no feature
//! can see the answers.

pub use crate::strings::Strings;
use crate::text::Segments;
use crate::{Error, Result};

/// Predicted layers, as in [`Document`].
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Syntax {
    pub upos: Option<Strings>,
    pub xpos: Option<Strings>,
    pub governors: Option<Vec<i32>>,
    pub relations: Option<Strings>,
}

/// Detected mentions, ordered by start, the longer first.
#[derive(Clone, Debug, Default)]
pub struct Mentions {
    /// Their token ranges.
    pub spans: Vec<(u32, u32)>,
    /// Their head tokens, or none.
    pub heads: Vec<u32>,
    /// How likely each is to be a mention.
    pub probabilities: Vec<f32>,
}

/// A quotation's token range, and the mentions that may be its speaker, with their probabilities.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Quoted {
    pub start: u32,
    pub end: u32,
    pub speakers: Vec<(u32, f32)>,
}

/// What a model adds to a document's words.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Annotation {
    pub syntax: Option<Syntax>,
    pub mentions: Option<Mentions>,
}

/// What features may see. A layer that the document lacks is empty.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// The tokens.
    pub words: Strings,
    /// The first token of each sentence.
    pub sentence_starts: Vec<u32>,
    /// The first token of each paragraph.
    pub paragraph_starts: Vec<u32>,
    /// Universal part-of-speech tags.
    pub upos: Strings,
    /// The treebank's own tags.
    pub xpos: Strings,
    /// CoNLL-U's FEATS column.
    pub morphology: Strings,
    /// Each token's parent in the tree, or -1.
    pub governors: Vec<i32>,
    /// Each token's relation to its parent.
    pub relations: Strings,
    /// Who speaks each sentence.
    pub speakers: Strings,
    /// Who each sentence is spoken to, joined by commas.
    pub addressees: Strings,
    /// The mentions, as token ranges in textual order.
    pub spans: Vec<(u32, u32)>,
    /// A detector's probability for each span.
    pub span_probabilities: Vec<f32>,
    /// A detector's head token for each span.
    pub heads: Vec<u32>,
    /// An encoder's vector for each word, one after another.
    pub vectors: Vec<f32>,
}

impl Document {
    /// The words, sentences, paragraphs and speakers of a text.
    pub fn of_text(text: &str, segments: &Segments) -> Self {
        let narrow = |tokens: &[usize]| tokens.iter().map(|&token| token as u32).collect();
        Self {
            words: segments.words(text),
            speakers: segments.speakers.iter().collect(),
            sentence_starts: narrow(&segments.sentences),
            paragraph_starts: narrow(&segments.paragraphs),
            ..Self::default()
        }
    }

    /// Replaces the layers and the mentions, where `annotation` has them.
    pub fn annotate(&mut self, annotation: Annotation) -> Result<()> {
        if let Some(Syntax { upos, xpos, governors, relations }) = annotation.syntax {
            [self.upos, self.xpos, self.relations, self.morphology] =
                [upos, xpos, relations, None].map(Option::unwrap_or_default);
            self.governors = governors.unwrap_or_default();
        }
        if let Some(Mentions { spans, heads, probabilities }) = annotation.mentions {
            (self.spans, self.heads, self.span_probabilities) = (spans, heads, probabilities);
        }
        self.validate()
    }

    /// Checks everything that features index by.
    pub fn validate(&self) -> Result<()> {
        let tokens = self.words.len();
        let fail = |problem: String| Err(Error::Input(problem));
        let sentences = self.sentence_starts.len();
        let layers = [
            ("upos", self.upos.len(), tokens),
            ("xpos", self.xpos.len(), tokens),
            ("morphology", self.morphology.len(), tokens),
            ("governors", self.governors.len(), tokens),
            ("relations", self.relations.len(), tokens),
            ("speakers", self.speakers.len(), sentences),
            ("addressees", self.addressees.len(), sentences),
            ("span probabilities", self.span_probabilities.len(), self.spans.len()),
            ("heads", self.heads.len(), self.spans.len()),
        ];
        for (name, found, expected) in layers {
            if found != expected && found != 0 {
                return fail(format!("{name} has {found} items, where {expected} are needed"));
            }
        }
        if !self.sentence_starts.is_sorted() || !self.paragraph_starts.is_sorted() {
            return fail("the sentence starts or paragraph starts are out of order".into());
        }
        if let Some(governor) = self.governors.iter().find(|&&g| g < -1 || g >= tokens as i32) {
            return fail(format!("the governor {governor} is outside the {tokens} tokens"));
        }
        if self.heads.iter().zip(&self.spans).any(|(head, span)| !(span.0..span.1).contains(head)) {
            return fail("a head is outside its mention".into());
        }
        match self.spans.iter().find(|(start, end)| start >= end || *end as usize > tokens) {
            Some((start, end)) => {
                fail(format!("the mention {start}..{end} is empty or outside the {tokens} tokens"))
            }
            None if !self.spans.is_sorted_by_key(|span| span.0) => {
                fail("mentions are not in textual order".into())
            }
            None => Ok(()),
        }
    }
}
