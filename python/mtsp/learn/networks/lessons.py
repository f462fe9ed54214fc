"""What one document teaches a network. Corpora label different things, and each says which."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtsp.document import Document, Mention
from mtsp.document.model import COREF, TYPE
from mtsp.model.neural import Labels

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]

UNKNOWN = -1
NEW = -2
"""In place of a cluster: that a mention starts one."""
QUOTATION = "quotation"
"""The type of a span that is no mention but a quotation. Its cluster is its speaker's."""


class Scheme(NamedTuple):
    """How a corpus's mentions stand to those that the network should find."""

    complete: bool = False
    """They are the same. All else is no mention, and the tree gives the heads."""
    exact: bool = False
    """They are some of them, edges included, and no other lies inside one."""
    sure: bool = False
    """Each holds the head of one."""
    closed: bool = False
    """No unlabelled mention belongs to a labelled cluster."""
    weight: float = 1.0
    """Of its antecedents in the loss."""


COMPLETE = Scheme(True, True, True, True)


class Beliefs(NamedTuple):
    """A teacher's probabilities, where a corpus has certainties."""

    presence: Floats
    """For each word, that it heads no mention, one and two."""
    clusters: Integers
    weights: Floats
    """For each mention, its likeliest few clusters or `NEW`, and their probabilities."""


@dataclass(frozen=True)
class Lesson:
    """The document holds only what a network may read."""

    document: Document
    scheme: Scheme
    spans: Integers
    """For each mention its start, its end, and its head or `UNKNOWN`."""
    clusters: Integers
    types: Floats
    """Probabilities in a complete scheme, and otherwise 1 for each type that could be right."""
    quotations: Integers
    """For each, a word inside it and its speaker's cluster."""
    syntax: Integers | None = None
    """For each word its universal tag, its specific tag, its governor and its relation."""
    beliefs: Beliefs | None = None
    edges: Integers | None = None
    """The spans that teach where mentions start and end, if `spans` do not."""


def bare(document: Document) -> Document:
    """The words, with their sentences, paragraphs and speakers."""
    empty = Document(document.id, "", document.words, [], [], document.sentence_starts)
    return replace(empty, paragraph_starts=document.paragraph_starts, speakers=document.speakers)


def syntax(document: Document, labels: Labels) -> Integers | None:
    """The value of `Lesson.syntax`."""
    if not (document.upos and document.xpos and document.governors and document.relations):
        return None

    def numbered(values: Sequence[str], names: Sequence[str]) -> list[int]:
        numbers = {name: at for at, name in enumerate(names)}
        return [numbers.get(value, UNKNOWN) for value in values]

    upos, xpos = numbered(document.upos, labels.upos), numbered(document.xpos, labels.xpos)
    relations = numbered(document.relations, labels.relations)
    return np.array([upos, xpos, document.governors, relations], np.int64).T


def lesson(document: Document, scheme: Scheme, labels: Labels) -> Lesson:
    """A mention's `type` lists those that could be right, joined by `|`."""
    mentions = [mention for mention in document.mentions if mention.type != QUOTATION]
    mentions.sort(key=lambda mention: (mention.start, -mention.end))
    quoted = [m for m in document.mentions if m.type == QUOTATION and m.cluster is not None]
    spans = [(m.start, m.end, UNKNOWN if m.head is None else m.head) for m in mentions]
    types = [[name in (m.type or "").split("|") for name in labels.types] for m in mentions]
    return Lesson(
        bare(document),
        scheme,
        np.array(spans, np.int64).reshape(-1, 3),
        np.array([UNKNOWN if m.cluster is None else m.cluster for m in mentions], np.int64),
        np.array(types, np.float32).reshape(-1, len(labels.types)),
        np.array([((m.start + m.end) // 2, m.cluster) for m in quoted], np.int64).reshape(-1, 2),
        syntax(document, labels),
    )


def labelled(lesson: Lesson, labels: Labels) -> Document:
    """The document of a complete lesson, with its clusters and likeliest types."""
    rows = zip(lesson.spans.tolist(), lesson.clusters.tolist(), lesson.types, strict=True)
    mentions = [
        Mention(start, end, cluster=cluster, type=labels.types[types.argmax()], head=head)
        for (start, end, head), cluster, types in rows
    ]
    return replace(lesson.document, mentions=mentions, tasks=frozenset([COREF, TYPE]))


def excerpt(lesson: Lesson, first: int, last: int) -> Lesson:
    """The sentences of a complete lesson from `first` up to `last`, as one paragraph."""
    document = lesson.document
    start, *_, end = [*document.sentence_starts, len(document.words)][first : last + 1]
    sentences = [at - start for at in document.sentence_starts[first:last]]
    part = Document(document.id, "", document.words[start:end], [], [], sentences)
    part.speakers = document.speakers and document.speakers[first:last]
    inside = (start <= lesson.spans[:, 0]) & (lesson.spans[:, 1] <= end)
    quoted = lesson.quotations[(start <= lesson.quotations[:, 0]) & (lesson.quotations[:, 0] < end)]
    layers, beliefs = lesson.syntax, lesson.beliefs
    if layers is not None:
        layers = layers[start:end].copy()
        layers[:, 2] = np.maximum(layers[:, 2] - start, -1)
    return Lesson(
        part,
        lesson.scheme,
        *(lesson.spans[inside] - start, lesson.clusters[inside], lesson.types[inside]),
        quoted - np.array([start, 0]),
        layers,
        beliefs and Beliefs(beliefs[0][start:end], beliefs[1][inside], beliefs[2][inside]),
    )


def headed(spans: Integers, table: Integers, labels: Labels) -> Integers:
    """The spans with the heads that the core finds in the tree of `table`, a `Lesson.syntax`: the
    first root that is neither punctuation nor a case marker.
    """
    slight = [at for at, name in enumerate(labels.relations) if name in ("punct", "case")]
    weighty, result = ~np.isin(table[:, 3], slight), spans.copy()
    for row, (start, end, _) in zip(result, spans.tolist(), strict=True):
        roots = (table[start:end, 2] < start) | (table[start:end, 2] >= end)
        row[2] = start + (roots * (1 + weighty[start:end])).argmax()
    return result
