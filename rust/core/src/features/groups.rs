//! The groups of feature templates that can be switched off.

use crate::{Error, Result};

/// A group of templates.
#[derive(Clone, Copy, Debug)]
pub enum Group {
    /// Words in and around a mention, for coreference.
    Words,
    /// The words of pronouns that are on no English list.
    Pronouns,
    /// Dependency relations, apposition and copula.
    Syntax,
    /// Annotated speakers and quotations.
    Speakers,
    /// Compatibility of names, modifiers and numbers; acronyms.
    Modifiers,
    /// The provisional chains of the first pass.
    Chains,
    /// [`Group::Agreement`] with two rules for names, which [`Group::Wholes`] replaces.
    Constraints,
    /// Near rules of gender, personhood, binding and quotation.
    Agreement,
    /// The conflicts and agreements within each whole entity.
    Wholes,
    /// The lexicon's word classes and vectors.
    Lexicon,
    /// Aliases gathered from the training links.
    Aliases,
    /// How well an entity's description fits the document.
    Context,
    /// An entity's types and description as evidence for a label.
    Descriptions,
    /// Each mention's words with the other's label, along a left link.
    EdgeWords,
    /// Links, types and websites shared by two different entities along a left link.
    Relatedness,
    /// The cosine of the knowledge base's embeddings.
    Embeddings,
    /// Features of whole clusters, a higher-order term.
    Clusters,
    /// Links by variants and misspellings of names, ranked by context, in place of the first
    /// release's templates for a link.
    Names,
    /// The repair of detected spans by the names that the knowledge base knows.
    Spans,
}

/// The name of each [`Group`], in order.
const NAMES: &[&str] = &[
    "words",
    "pronouns",
    "syntax",
    "speakers",
    "modifiers",
    "chains",
    "constraints",
    "agreement",
    "wholes",
    "lexicon",
    "aliases",
    "context",
    "descriptions",
    "edge-words",
    "relatedness",
    "embeddings",
    "clusters",
    "names",
    "spans",
];

/// A set of groups.
#[derive(Clone, Copy, Debug)]
pub struct Groups(u32);

impl Groups {
    /// Every group.
    pub const ALL: Self = Self(u32::MAX);

    /// The groups with these names.
    pub fn named<S: AsRef<str>>(names: &[S]) -> Result<Self> {
        names.iter().map(AsRef::as_ref).try_fold(Self(0), |groups, name| {
            let at = NAMES.iter().position(|known| *known == name);
            at.map(|at| Self(groups.0 | 1 << at))
                .ok_or_else(|| Error::Model(format!("this release has no feature group {name:?}")))
        })
    }

    /// The same set without `group`.
    #[must_use]
    pub fn without(self, group: Group) -> Self {
        Self(self.0 & !(1 << group as u32))
    }

    /// Whether the near rules are in the set, under either name.
    #[inline]
    pub fn has_rules(self) -> bool {
        self.has(Group::Agreement) || self.has(Group::Constraints)
    }

    /// Whether `group` is in the set.
    #[inline]
    pub fn has(self, group: Group) -> bool {
        self.0 & 1 << group as u32 != 0
    }
}
