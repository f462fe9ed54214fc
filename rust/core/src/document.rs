//! A document as flat arrays. It has no place for clusters, types or links, so that no feature
//! can see the answers.

use crate::{Error, Result};

/// Many strings in one buffer.
#[derive(Clone, Debug, Default)]
pub struct Strings {
    text: String,
    ends: Vec<usize>,
}

impl Strings {
    /// Appends a string.
    pub fn push(&mut self, item: &str) {
        self.text.push_str(item);
        self.ends.push(self.text.len());
    }

    /// The number of strings.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The string at `at`, or the empty string past the end, so that an absent layer reads as blank.
    #[inline]
    pub fn get(&self, at: usize) -> &str {
        let Some(&end) = self.ends.get(at) else { return "" };
        &self.text[at.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }
}

impl<S: AsRef<str>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(items: I) -> Self {
        let mut strings = Self::default();
        items.into_iter().for_each(|item| strings.push(item.as_ref()));
        strings
    }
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
}

impl Document {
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
        ];
        for (name, found, expected) in layers {
            if found != expected && found != 0 {
                return fail(format!("{name} has {found} items, where {expected} are needed"));
            }
        }
        if !self.sentence_starts.is_sorted() || !self.paragraph_starts.is_sorted() {
            return fail("sentences or paragraphs are out of order".into());
        }
        if let Some(governor) = self.governors.iter().find(|&&g| g < -1 || g >= tokens as i32) {
            return fail(format!("the governor {governor} is outside the {tokens} tokens"));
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
