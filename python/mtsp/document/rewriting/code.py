"""Keeps replacements out of the markup and the code of Markdown and HTML."""

import re
from collections.abc import Iterator
from html import escape

from mtsp import _core
from mtsp.document.model import Document

_MARKS = re.compile(r"[<>*_`\[\]~|\\]")
_CODE_TAG = re.compile(r"(?i)<(/?)(?:code|kbd|samp|tt|var)(?:\s[^<>]*)?>")
# The words of `[these]` and `[these][]` are also the key of the link's address.
_LABEL = re.compile(r"\[[^\[\]\n]*\](?!\(|\[[^\]])")
_ACTIVE_IN_MARKDOWN = re.compile(r"[\\`*\[\]<~|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#>+-]")


def _code_elements(text: str) -> Iterator[tuple[int, int]]:
    depth = start = 0
    for tag in _CODE_TAG.finditer(text):
        if not tag[1]:
            start, depth = start if depth else tag.start(), depth + 1
        elif depth and not (depth := depth - 1):
            yield start, tag.end()


def _code_spans(text: str) -> Iterator[tuple[int, int]]:
    """Markdown's inline code and formulas. The parser gives code without its backticks."""
    skipped, done = int(text.startswith("\ufeff")), 0
    for first, last, prose in _core.markdown_pieces(text[skipped:]):
        start, end = first + skipped, last + skipped
        if start == end:
            continue
        is_code = start > done and text[start - 1] == "`"
        if is_code or (prose and prose[0] == prose[-1] == "$"):
            yield start, end
        done = end
        while is_code and text[done : done + 1] == "`":
            done += 1


class Markup:
    """What may be replaced in a document's source, and how text is written into it."""

    def __init__(self, document: Document) -> None:
        self._text, self._kind = document.text, document.markup
        ranges = list(_code_elements(self._text)) if self._kind else []
        if self._kind == "markdown":
            ranges += [*_code_spans(self._text), *(m.span() for m in _LABEL.finditer(self._text))]
        self._code = bytearray(len(self._text) if ranges else 0)
        for start, end in ranges:
            self._code[start:end] = b"\1" * (end - start)

    def is_prose(self, start: int, end: int) -> bool:
        """Whether these characters can go without taking any markup or code with them."""
        return not self._kind or not (
            _MARKS.search(self._text, start, end) or any(self._code[start:end])
        )

    def escaped(self, text: str) -> str:
        """Source that reads as `text`."""
        if self._kind == "markdown":
            return _ACTIVE_IN_MARKDOWN.sub(r"\\\g<0>", text)
        return escape(text, quote=False) if self._kind else text
