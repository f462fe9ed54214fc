"""Turns the core's quotations into a document's."""

from collections import defaultdict
from collections.abc import Sequence

from mtsp import _core
from mtsp.document import Document, Mention, Quotation

_SURE = 0.2
"""A speaker who is less probable than this is not named."""


def quotations(
    document: Document, mentions: Sequence[Mention], found: Sequence["_core.Quoted"]
) -> list[Quotation]:
    """The speaker is the cluster whose mentions are together the likeliest."""
    result = []
    for own in found:
        shares = defaultdict[int | None, float](float, {None: _SURE})
        for mention, share in own["speakers"]:
            shares[mentions[mention].cluster] += share
        start, end = document.word_starts[own["start"]], document.word_ends[own["end"] - 1]
        result.append(Quotation(start, end, max(shares, key=shares.__getitem__)))
    return result
