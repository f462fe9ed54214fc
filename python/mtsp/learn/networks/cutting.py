"""Runs of a document's sentences, with their mentions, as documents for a network to learn from."""

from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

from mtsp.document import Document


def excerpt(document: Document, first: int, last: int) -> Document:
    """The sentences from `first` up to `last`, without the text."""
    bounds = [*document.sentence_starts, len(document.words)]
    start, end = bounds[first], bounds[min(last, len(bounds) - 1)]
    mentions = [
        replace(m, start=m.start - start, end=m.end - start, head=m.head and m.head - start)
        for m in document.mentions
        if start <= m.start and m.end <= end
    ]
    sentences = [at - start for at in document.sentence_starts[first:last]]
    part = Document(document.id, "", document.words[start:end], [], [], sentences, mentions)
    if document.paragraph_starts:
        inside = (at - start for at in document.paragraph_starts if start < at < end)
        part.paragraph_starts = [0, *inside]
    part.speakers = document.speakers and document.speakers[first:last]
    if document.governors:
        part.governors = [max(at - start, -1) for at in document.governors[start:end]]
    for layer in "upos", "xpos", "relations":
        if values := getattr(document, layer):
            setattr(part, layer, values[start:end])
    return part


def parts(document: Document, words: int) -> list[Document]:
    """The whole document, in near-equal runs of sentences with at most about so many words."""
    count, starts = -(-len(document.words) // words), document.sentence_starts
    cuts = {bisect_left(starts, len(document.words) * at // count) for at in range(count + 1)}
    bounds = sorted(cuts)
    return [excerpt(document, a, b) for a, b in pairwise(bounds)]
