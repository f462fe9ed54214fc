//! What features know about a mention and a possible antecedent.

use super::english::Function;
use super::mention::{Form, Kind, Mention};
use super::token::{NONE, Role, Shape};
use super::{Analysis, Group};
use crate::hash::mix;
use crate::lexicon;
use crate::simd::wide;

/// How closely the words of two mentions match, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    /// No content word in common.
    None,
    /// Some content word in common.
    Overlap,
    /// One holds the other's head.
    Contains,
    /// One is the other's initials.
    Acronym,
    /// The words of one name are all in the other.
    Name,
    /// The same head, or forms of the same pronoun.
    Head,
    /// The same head and left modifiers.
    Core,
    /// The same words.
    Exact,
}

/// The number of levels of [`Match`].
pub const MATCHES: usize = 8;

/// How the sentence joins two mentions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Construction {
    None,
    SameSentence,
    Apposition,
    Predicate,
    SecondaryPredicate,
    Conjunct,
    CoArgument,
    PossessorOfCoArgument,
    Nested,
    NestedWithSameHead,
    Adjacent,
    AfterComma,
    AfterBracket,
    AfterCopula,
}

impl Construction {
    /// Whether it states that the two are one thing.
    pub fn equates(self) -> bool {
        matches!(self, Self::Apposition | Self::Predicate | Self::AfterCopula)
    }
}

impl Analysis<'_> {
    /// How closely `mention` matches `earlier`.
    #[inline(always)]
    pub fn matching(&self, mention: &Mention, earlier: &Mention) -> Match {
        if mention.kind.is_pronoun() || earlier.kind.is_pronoun() {
            return match mention.form == earlier.form {
                true if mention.text == earlier.text => Match::Exact,
                true if mention.form != Form::OtherPronoun => Match::Head,
                _ => Match::None,
            };
        }
        if mention.text == earlier.text {
            return Match::Exact;
        }
        if mention.stem == earlier.stem {
            return if mention.core_text == earlier.core_text { Match::Core } else { Match::Head };
        }
        let names = self.groups.has(Group::Modifiers);
        if names && mention.acronym == earlier.acronym && mention.acronym != 0 {
            let upper = |mention| self.head(mention).shape == Shape::Upper;
            if upper(mention) || upper(earlier) {
                return Match::Acronym;
            }
        }
        if mention.content.shared(&earlier.content) == 0 {
            Match::None
        } else if names && matches!(mention.names.relation(&earlier.names), 3..=5) {
            Match::Name
        } else if mention.content.contains(earlier.stem) || earlier.content.contains(mention.stem) {
            Match::Contains
        } else {
            Match::Overlap
        }
    }

    /// How the sentence joins `mention` to `earlier`.
    #[inline]
    pub fn construction(&self, mention: &Mention, earlier: &Mention) -> Construction {
        if mention.sentence != earlier.sentence {
            return Construction::None;
        }
        if mention.head == earlier.head {
            return Construction::NestedWithSameHead;
        }
        if mention.end <= earlier.end {
            return Construction::Nested;
        }
        if !self.groups.has(Group::Syntax) {
            return Construction::SameSentence;
        }
        let (head, other) = (self.head(mention), self.head(earlier));
        let siblings = head.governor == other.governor && head.governor != NONE;
        let grandparent = self.governor(mention).map_or(NONE, |governor| governor.governor);
        let uncle = grandparent == other.governor && grandparent != NONE;
        let after_as = || self.word(head.case) == lexicon::key("as");
        match (mention.role, earlier.role) {
            (Role::Apposition, role)
                if head.governor == earlier.head || siblings && role == Role::Apposition =>
            {
                return Construction::Apposition;
            }
            (_, Role::Subject) if other.governor == mention.head && head.case == NONE => {
                return Construction::Predicate;
            }
            (Role::Subject, _) if head.governor == earlier.head && other.case == NONE => {
                return Construction::Predicate;
            }
            (Role::Conjunct, role)
                if head.governor == earlier.head || siblings && role == Role::Conjunct =>
            {
                return Construction::Conjunct;
            }
            (role, _) if siblings && (role == Role::Complement || after_as()) => {
                return Construction::SecondaryPredicate;
            }
            (Role::Possessor, _) if uncle => return Construction::PossessorOfCoArgument,
            _ if siblings => return Construction::CoArgument,
            _ => {}
        }
        match mention.start.checked_sub(earlier.end) {
            Some(0) => Construction::Adjacent,
            Some(gap @ (1 | 2)) => match self.document.words.get(earlier.end as usize) {
                "," if gap == 1 => Construction::AfterComma,
                "(" | ":" | "—" | "–" | "--" | "-" if gap == 1 => Construction::AfterBracket,
                _ if self.tokens[earlier.end as usize].function == Function::Copula => {
                    Construction::AfterCopula
                }
                _ => Construction::SameSentence,
            },
            _ => Construction::SameSentence,
        }
    }

    /// How the voices at two mentions relate, as a code below 256.
    #[inline]
    pub fn voicing(&self, mention: usize, earlier: usize) -> u32 {
        if !self.groups.has(Group::Speakers) {
            return 0;
        }
        let (own, other) = (&self.voices[mention], &self.voices[earlier]);
        let speakers = match (
            own.addressees.contains(other.speaker),
            other.addressees.contains(own.speaker),
        ) {
            _ if own.speaker == 0 || other.speaker == 0 => 0,
            _ if own.speaker == other.speaker => {
                1 + u32::from(own.addressees.relation(&other.addressees) > 3)
            }
            (to, from) => 3 + u32::from(to) + 2 * u32::from(from),
        };
        let same_source = || {
            let stem = |source: u32| self.mentions.get(source as usize).map(|m| m.stem);
            stem(own.source).zip(stem(other.source)).map(|(a, b)| a == b)
        };
        let quotations = match (own.turn, other.turn) {
            (0, 0) => 0,
            _ if own.source == earlier as u32 => 1 + u32::from(own.attributed),
            _ if other.source == mention as u32 => 3,
            (0, _) => 4,
            (_, 0) => 5,
            (turn, before) if turn == before => 6,
            (turn, before) => {
                7 + 3 * (turn.abs_diff(before) - 1).min(2)
                    + same_source().map_or(0, |same| 1 + u32::from(same))
            }
        };
        speakers * 16 + quotations
    }

    /// Whether one mention names the other's annotated speaker (1) or addressee (2), or has the
    /// head of the source of the other's quotation (3).
    #[inline]
    pub fn naming(&self, mention: usize, earlier: usize) -> u32 {
        let names = |name: usize, pronoun: usize| {
            let (voice, name) = (&self.voices[pronoun], &self.mentions[name]);
            match self.mentions.get(voice.source as usize) {
                _ if name.names.shared(&voice.speaker_words) > 0 => 1,
                _ if name.names.shared(&voice.addressee_words) > 0 => 2,
                Some(source) if source.stem == name.stem => 3,
                _ => 0,
            }
        };
        match (self.mentions[mention].kind, self.mentions[earlier].kind) {
            _ if !self.groups.has(Group::Speakers) => 0,
            (Kind::Participant, Kind::Participant) => 0,
            (Kind::Participant, _) => names(earlier, mention),
            (_, Kind::Participant) => names(mention, earlier),
            _ => 0,
        }
    }

    /// Whether one mention is a quoted "I", and a verb of speech gives the other as its speaker.
    #[inline]
    pub fn quotes_self(&self, mention: usize, earlier: usize) -> bool {
        let says = |pronoun: usize, source: usize| {
            let voice = &self.voices[pronoun];
            voice.source as usize == source
                && voice.attributed
                && self.mentions[pronoun].form == Form::I
        };
        self.groups.has(Group::Speakers) && (says(mention, earlier) || says(earlier, mention))
    }

    /// The relations along the tree between two heads of one sentence, or 0 if it is a long way.
    pub fn path(&self, mention: &Mention, earlier: &Mention) -> u64 {
        let ancestors = |head: u32| {
            let up = |&at: &u32| Some(self.tokens[at as usize].governor).filter(|&up| up != NONE);
            std::iter::successors(Some(head), up).take(4)
        };
        let along = |head: u32, steps: usize, seed: u64| {
            ancestors(head)
                .take(steps)
                .fold(seed, |hash, at| mix(hash, self.tokens[at as usize].relation))
        };
        for (up, at) in ancestors(mention.head).enumerate() {
            if let Some(down) = ancestors(earlier.head).position(|other| other == at) {
                return along(earlier.head, down, mix(along(mention.head, up, 1), 1));
            }
        }
        0
    }

    /// The cosine of two mentions' heads, or 0 without a lexicon or for a pronoun.
    #[inline]
    pub fn head_cosine(&self, mention: usize, earlier: usize) -> f32 {
        self.cosine(0, mention, earlier)
    }

    /// The same for their content words.
    #[inline]
    pub fn span_cosine(&self, mention: usize, earlier: usize) -> f32 {
        self.cosine(1, mention, earlier)
    }

    #[inline]
    fn cosine(&self, which: usize, mention: usize, earlier: usize) -> f32 {
        let pronoun = |at: usize| self.mentions[at].kind.is_pronoun();
        if self.lexicon.is_none() || pronoun(mention) || pronoun(earlier) {
            return 0.0;
        }
        let vectors = self.all_vectors();
        wide!(lexicon::dot(&vectors[mention][which], &vectors[earlier][which]))
    }
}
