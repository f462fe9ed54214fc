"""Markdown and HTML: one document a file."""

from collections.abc import Callable, Iterator

from mtsp.document import Document
from mtsp.document.markup import from_html, from_markdown
from mtsp.formats.source import Pending, Source
from mtsp.formats.standoff import CHARACTERS_A_TOKEN


def _read(source: Source, parse: Callable[..., Document]) -> Document:
    text = source.text()
    source.check_count(len(text) // CHARACTERS_A_TOKEN, 1)
    document = parse(text, id=source.id)
    source.check_count(len(document.words), 1)
    if text.strip() and not document.words:
        source.warn(None, "holds only markup and code, and no prose")
    return document


def read_markdown(source: Source) -> Iterator[Pending]:
    yield 1, lambda: _read(source, from_markdown)


def read_html(source: Source) -> Iterator[Pending]:
    yield 1, lambda: _read(source, from_html)
