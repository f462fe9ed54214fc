"""The replacements that a passage needs to stand alone: one for each entity that it never names."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import index
from typing import Literal, NamedTuple

from mtsp.document.model import Document
from mtsp.errors import ConfigError

Passages = Literal["paragraphs", "sentences"] | Iterable[tuple[int, int]]


class Reference(NamedTuple):
    """A mention that says which entity it is, as it stands or once it is replaced."""

    start_char: int
    end_char: int
    entity: int
    change: int | None
    """The place of its replacement in the document's list."""


def ranges(document: Document, passages: Passages) -> list[tuple[int, int]]:
    """The start and end of each passage, in characters."""
    fix = 'Give "paragraphs", "sentences", or pairs of start_char and end_char within the text.'
    if isinstance(passages, str):
        if passages not in ("paragraphs", "sentences"):
            raise ConfigError(f"passages cannot be {passages!r}", fix=fix)
        tokens = document.sentence_starts if passages == "sentences" else document.paragraph_starts
        starts = [document.word_starts[token] for token in tokens or () if token]
        return list(pairwise([0, *starts, len(document.text)]))
    try:
        found = [(index(start), index(end)) for start, end in passages]
    except (TypeError, ValueError):
        raise ConfigError(f"passages cannot be {passages!r:.80}", fix=fix) from None
    for start, end in found:
        if not 0 <= start <= end <= len(document.text):
            raise ConfigError(f"there is no passage ({start}, {end})", fix=fix)
    return found


def needed(references: list[Reference], start: int, end: int) -> Iterator[int]:
    """The replacements among the sorted `references` that are an entity's first in a passage."""
    known = set()
    for own in references[bisect_left(references, (start,)) : bisect_left(references, (end,))]:
        if own.end_char <= end and own.entity not in known:
            known.add(own.entity)
            if own.change is not None:
                yield own.change
