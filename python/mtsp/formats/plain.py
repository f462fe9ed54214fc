"""Plain text: one document a file."""

from collections.abc import Iterator

from mtsp.formats import standoff
from mtsp.formats.source import Pending, Source


def read(source: Source) -> Iterator[Pending]:
    yield 1, lambda: standoff.tokenised(source.id, source.text(), (), source, 1)
