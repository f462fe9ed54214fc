"""Plain text: one document a file."""

from collections.abc import Iterator

from mtsp.formats import standoff
from mtsp.formats.source import Pending, Source

_NOT_PROSE = (".xml",)


def read(source: Source) -> Iterator[Pending]:
    if source.suffix in _NOT_PROSE:
        source.warn(None, "is in no format that mtsp knows, and is read as plain text")
    yield 1, lambda: standoff.plain(source.id, source.text(), source, 1)
