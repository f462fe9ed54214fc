"""Stretches of a document as a reader sees them, without markup and invisible characters."""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import unescape
from itertools import accumulate, pairwise

from mtsp.document.model import Document

# Tags and the addresses of Markdown's links, whose own spaces separate no words.
_MARKUP = re.compile(r"<[^<>]*>|\]\([^()]*\)|\]\[[^\[\]]*\]")
_BREAK = re.compile(r"\s|\|")
_BREAKING_TAG = re.compile(r"(?i)</?(?:br|p|div|li|t[dh]|h[1-6]|img)\b")


def token(document: Document, at: int) -> str:
    """A token as it reads: its word where the source spells that with more than letters."""
    written = document.text[document.word_starts[at] : document.word_ends[at]]
    word = document.words[at]
    return word if len(word) < len(written) and not written.isalnum() else written


def space(gap: str) -> str:
    """What the source between two tokens reads as: a space, or nothing."""
    if gap in ("", " "):
        return gap
    is_break = _BREAKING_TAG.search(gap) or _BREAK.search(unescape(_MARKUP.sub("", gap)))
    return " " if is_break else ""


def pieces(document: Document, start: int, end: int) -> Iterator[str]:
    """The tokens `start` to `end` as they read, and between them their spaces."""
    text, starts, ends = document.text, document.word_starts, document.word_ends
    for at in range(start, end):
        if at > start:
            yield space(text[ends[at - 1] : starts[at]])
        yield token(document, at)


def phrase(document: Document, start: int, end: int) -> str:
    """The tokens `start` to `end` as they read, on one line."""
    if start >= end:
        return ""
    starts, ends = document.word_starts, document.word_ends
    written = document.text[starts[start] : ends[end - 1]].split()
    if "".join(written) != "".join(document.words[start:end]) and all(
        # The words of a contraction may share their characters.
        ends[one] <= starts[other]
        for one, other in pairwise(range(start, end))
    ):
        written = "".join(pieces(document, start, end)).split()
    return " ".join(written)


def prose(document: Document) -> Document:
    """The document with a text of its tokens alone, as they read. It is for display."""
    parts = [*pieces(document, 0, len(document.words))]
    offsets = list(accumulate(map(len, parts), initial=0))
    starts, ends = offsets[:-1:2], offsets[1::2]
    mentions = [
        replace(own, start_char=starts[own.start], end_char=ends[own.end - 1])
        for own in document.mentions
    ]
    text = "".join(parts)
    return replace(document, text=text, word_starts=starts, word_ends=ends, mentions=mentions)
