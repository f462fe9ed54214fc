"""All that the core may see of a document. It has no place for clusters, types or links."""

from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtsp import _core
from mtsp.document import Document
from mtsp.document.model import changed
from mtsp.model.core_types import MENTION


class Text(NamedTuple):
    """A raw text, which the pipeline splits by the rules of `segmentation`."""

    id: str
    text: str
    segmentation: int


class View(NamedTuple):
    """A layer that the document lacks, or that the model does not read, is empty."""

    id: str
    words: Sequence[str]
    sentence_starts: Sequence[int]
    paragraph_starts: Sequence[int] = ()
    speakers: Sequence[str] = ()
    addressees: Sequence[str] = ()
    spans: Sequence[tuple[int, int]] = ()
    span_probabilities: Sequence[float] = ()
    heads: Sequence[int] = ()
    upos: Sequence[str] = ()
    xpos: Sequence[str] = ()
    morphology: Sequence[str] = ()
    governors: Sequence[int] = ()
    relations: Sequence[str] = ()
    vectors: NDArray[np.float32] | None = None
    """An encoder's, with a row for each word."""
    detect: bool = False
    """Whether the pipeline is to find the mentions."""


def view(document: Document, layers: Collection[str], *, detected: bool = False) -> View:
    """A document's view. Only `detected` mentions show their probabilities and heads."""
    found = document.mentions if detected else ()
    read: dict[str, Any] = {layer: getattr(document, layer) or () for layer in layers}
    return View(
        document.id,
        document.words,
        document.sentence_starts,
        document.paragraph_starts or (),
        document.speakers or (),
        document.addressees or (),
        [(mention.start, mention.end) for mention in document.mentions],
        [mention.confidence.get(MENTION, 1.0) for mention in found],
        [mention.head for mention in found if mention.head is not None],
        **read,
    )


def with_layers(document: Document, reading: "_core.Reading") -> Document:
    """The document with the tokens and the layers that the core gave it."""
    changes: dict[str, Any] = {**(reading["tokens"] or {})}
    if syntax := reading["syntax"]:
        changes.update(syntax, lemmas=None, morphology=None, extra=dict(document.extra))
    return changed(document, **changes) if changes else document


def annotated(document: Document, reading: "_core.Reading") -> Document:
    """The same, with the mentions too."""
    document = with_layers(document, reading)
    return with_mentions(document, found) if (found := reading["mentions"]) else document


def with_mentions(document: Document, found: "_core.Mentions") -> Document:
    """The document with these mentions in place of its own."""
    document = changed(document, mentions=[], zeros=[], tasks=frozenset())
    for span, head, probability in zip_longest(
        found["spans"], found["heads"], found["probabilities"]
    ):
        mention = document.span(*span)
        mention.head, mention.confidence[MENTION] = head, probability
        document.mentions.append(mention)
    return document
