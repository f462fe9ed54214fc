"""A document as flat lists, one item a token, and its mentions."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import polars as pl

    from mtsp.document.entities import Entity
    from mtsp.document.resolve import Replacement
    from mtsp.document.rewriting.passages import Passages

COREF, TYPE, LINK = "coref", "type", "link"
ENTITY = "entity"
"""The key of the confidence that a mention and the one that best names its entity corefer."""
CONFIDENCES = ("mention", COREF, TYPE, LINK)
"""The usual keys of `Mention.confidence`: that the span is a mention, and then each task."""


class Candidate(NamedTuple):
    """A knowledge-base id that a mention could name (`None` is NIL), and its probability."""

    id: str | None
    score: float


class Origin(NamedTuple):
    """How mtsp made a document from plain text. It is not stored."""

    segmentation: int
    """The version of the rules that split it."""
    turns: tuple[tuple[int, str], ...] = ()
    """The turns that were given with it, as `(start_char, speaker)`."""
    columns: tuple[str, ...] = ()
    """The keys of `Document.extra` that are the other columns of its table."""


@dataclass(slots=True)
class Mention:
    """A span of tokens, and what is known about the entity that it refers to."""

    start: int
    """The first token, counted through the whole document."""
    end: int
    """One past the last token."""
    start_char: int = 0
    end_char: int = 0
    text: str = ""
    cluster: int | None = None
    """Shared by the mentions of one entity, within one document."""
    type: str | None = None
    link: str | None = None
    """The knowledge base's id, or `None` for NIL."""
    head: int | None = None
    """The head token, where a file or a model declares one. Features never read it."""
    labels: dict[str, str] = field(default_factory=dict)
    """The values of further label tasks, by task."""
    confidence: dict[str, float] = field(default_factory=dict)
    """The probability that each task's decision is right, by task."""
    candidates: list[Candidate] | None = None
    """The link candidates, best first, where they were asked for."""
    entity: str | None = None
    """An id that holds across documents: the link, or the name of a NIL cluster."""
    extra: dict[str, Any] = field(default_factory=dict)
    """JSON values that mtsp carries along without using them."""
    parts: list[tuple[int, int]] | None = None
    """The token ranges of a discontinuous mention, which `start` and `end` enclose."""

    def label(self, task: str) -> str | None:
        """The value of the label task `task`."""
        return self.type if task == TYPE else self.labels.get(task)


@dataclass(slots=True)
class Quotation:
    """Quoted speech, in code points of the document's text, and who speaks."""

    start_char: int
    end_char: int
    speaker: int | None = None
    """The `cluster` of the speaker's mentions, or `None` where that is not known."""
    extra: dict[str, Any] = field(default_factory=dict)
    """JSON values that mtsp carries along without using them."""


@dataclass(slots=True, repr=False)
class Document:
    """A text, its tokens, their optional layers, and its mentions."""

    id: str
    text: str
    words: list[str]
    """Each token, without any markup and invisible characters that `text` has in it."""
    word_starts: list[int]
    """The offset of each token in `text`, in code points."""
    word_ends: list[int]
    sentence_starts: list[int]
    """The first token of each sentence."""
    mentions: list[Mention] = field(default_factory=list)
    """Ordered by start, the longer first."""
    tasks: frozenset[str] = frozenset()
    """The tasks that the mentions have values for. It tells NIL from a link nobody annotated."""
    paragraph_starts: list[int] | None = None
    """The first token of each paragraph."""
    lemmas: list[str] | None = None
    upos: list[str] | None = None
    xpos: list[str] | None = None
    morphology: list[str] | None = None
    """CoNLL-U's FEATS column."""
    governors: list[int] | None = None
    """Each token's parent in the dependency tree, counted through the document; -1 for a root."""
    relations: list[str] | None = None
    speakers: list[str] | None = None
    """One for each sentence; empty where unknown."""
    addressees: list[str] | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    """JSON values that mtsp carries along without using them, such as `genre`."""
    zeros: list[Mention] = field(default_factory=list)
    """Annotated mentions without a token (CorefUD's empty nodes), for which `start == end`."""
    markup: str | None = None
    """`markdown` or `html`, if `text` is a source of which only the prose has tokens."""
    origin: Origin | None = field(default=None, compare=False)
    quotations: list[Quotation] = field(default_factory=list)
    """In the order of the text. Empty from a model that does not look for them."""
    predicted_layers: dict[str, Any] | None = field(default=None, compare=False)
    """A model's own tags and tree, where those above are its input's. Names and replacements are
    worked out from these, so that no annotation reaches them. They are not stored.
    """

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        # An earlier release's pickle lacks the later fields, which keep their defaults.
        later: dict[str, Any] = {"markup": None, "origin": None, "quotations": []}
        later["predicted_layers"] = None
        for name, value in (later | state[1]).items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        return f"Document({self.id!r}, {len(self.words)} tokens, {len(self.mentions)} mentions)"

    @property
    def sentences(self) -> list[list[str]]:
        """The words, sentence by sentence."""
        ends = [*self.sentence_starts[1:], len(self.words)]
        return [self.words[a:b] for a, b in zip(self.sentence_starts, ends, strict=False)]

    def span(self, start: int, end: int) -> Mention:
        """A mention of the tokens `start` to `end`, with its offsets and text and nothing else."""
        first, last = self.word_starts[start], self.word_ends[end - 1]
        return Mention(start, end, first, last, self.text[first:last])

    # The modules behind the methods below build on this one, so each is imported on use.

    @property
    def entities(self) -> list["Entity"]:
        """The entities in the order of first mention, worked out from `mentions` at each use."""
        from mtsp.document.entities import entities

        return entities(self)

    def replacements(
        self,
        *,
        nouns: bool = True,
        min_confidence: float | None = None,
        passages: "Passages | None" = None,
    ) -> list["Replacement"]:
        """The changes that put the name of its entity in place of each third-person pronoun.

        With `nouns`, a bare description of a named entity ("the firm") is replaced too. A change
        needs `min_confidence`, which is a safe one by default if the model rates entities. With
        `passages` ("paragraphs", "sentences" or pairs of offsets), an entity is named only at its
        first reference in each.
        """
        from mtsp.document.resolve import replacements

        return replacements(self, nouns=nouns, min_confidence=min_confidence, passages=passages)

    def resolved_text(
        self,
        *,
        nouns: bool = True,
        min_confidence: float | None = None,
        passages: "Passages | None" = None,
    ) -> str:
        """The text with its `replacements` made."""
        from mtsp.document.resolve import resolved_text

        return resolved_text(self, nouns=nouns, min_confidence=min_confidence, passages=passages)

    def resolved_passages(
        self, passages: "Passages", *, nouns: bool = True, min_confidence: float | None = None
    ) -> list[str]:
        """Each passage's text, with just the `replacements` that it needs. They may overlap."""
        from mtsp.document.resolve import resolved_passages

        return resolved_passages(self, passages, nouns=nouns, min_confidence=min_confidence)

    def to_polars(self) -> "pl.DataFrame":
        """The mentions, one a row."""
        from mtsp.document.frame import frame

        return frame([self])

    def to_html(self, gold: "Document | None" = None) -> str:
        """A self-contained page that shows the entities, beside those of `gold` if it is given."""
        from mtsp.document.html_view import page

        return page([self], None if gold is None else [gold])

    def _repr_html_(self) -> str:
        from mtsp.document.html_view import notebook_view

        return notebook_view(self)


@cache
def _arguments(kind: Any) -> Callable[[Document], tuple[Any, ...]]:
    return attrgetter(*(own.name for own in fields(kind) if own.init))


def changed(document: Document, **changes: Any) -> Document:
    """As `dataclasses.replace`, which takes five times as long. That shows on short texts."""
    kind: Any = type(document)
    copy: Document = kind(*_arguments(kind)(document))
    for name, value in changes.items():
        setattr(copy, name, value)
    return copy
