"""Mentions that are given by character offsets into a text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from mtsp.document import Document
from mtsp.formats.source import Source, shown

# Text takes about five characters a token, so this is well beyond any text within the limit.
_CHARACTERS_A_TOKEN = 8


def same_text(quoted: str, found: str) -> bool:
    """Whether a file's quotation of a span is the span, however it is spaced."""
    return "".join(quoted.split()) == "".join(found.split())


def _trimmed(text: str, first: int, last: int) -> tuple[int, int]:
    while first < last and text[first].isspace():
        first += 1
    while first < last and text[last - 1].isspace():
        last -= 1
    return first, last


def tokenised(
    id: str, text: str, spans: Iterable[tuple[int, int]], source: Source, line: int
) -> Document:
    """A document without mentions, whose tokens break at the edges of the sound `spans`."""
    from mtsp.document.text import from_text

    source.check_count(len(text) // _CHARACTERS_A_TOKEN, line)
    trimmed = (_trimmed(text, a, b) for a, b in spans if 0 <= a < b <= len(text))
    # The pieces between successive edges break tokens as the spans would, and never nest.
    edges = sorted({edge for first, last in trimmed if first < last for edge in (first, last)})
    pieces = (_trimmed(text, a, b) for a, b in zip(edges, edges[1:], strict=False))
    document = from_text(text, id=id, spans=[(a, b) for a, b in pieces if a < b])
    source.check_count(len(document.words), line)
    document.mentions = []
    return document


def tokens_at(
    document: Document, first: int, last: int, quoted: str | None = None
) -> tuple[int, int]:
    """The tokens at the characters `first` to `last`. A `ValueError` says why there are none."""
    text = document.text
    if not 0 <= first < last <= len(text):
        raise ValueError(f"spans characters {first} to {last}, in a text of {len(text)}")
    if quoted is not None and not same_text(quoted, text[first:last]):
        raise ValueError(
            f"has the text {shown(quoted)}, but its characters are {shown(text[first:last])}"
        )
    first, last = _trimmed(text, first, last)
    start = bisect_right(document.word_ends, first)
    end = bisect_left(document.word_starts, last)
    if start >= end or first == last:
        raise ValueError("covers only white space")
    if document.word_starts[start] < first or document.word_ends[end - 1] > last:
        raise ValueError(f"begins or ends inside a token, at {shown(text[first:last])}")
    return start, end
