"""Predictions that a worker has made ready to write, but for the ids of their NIL clusters.

Those depend on all earlier documents, so the process that writes fills them in.
"""

import uuid
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any, NamedTuple

import orjson

from mtsp import formats
from mtsp.document import Document
from mtsp.formats import registry
from mtsp.formats.losses import Losses
from mtsp.formats.writing import opened
from mtsp.model.nil import Cast, NilClusterer, cast_of
from mtsp.textio import StrPath

_TABLES = ("csv", "parquet")


class _Line(NamedTuple):
    """A line of JSON, with `%b` for each blank."""

    template: bytes
    chains: list[int]
    """The chain whose id fills each blank."""


class Draft(NamedTuple):
    """One document. The id of its unlinked chain `n` is `blank` followed by `n`."""

    id: str
    tokens: int
    cast: Cast | None
    """`None` where no ids are wanted."""
    blank: str
    body: Any
    """A `_Line`, the rows of a table or, for any other format, the document."""

    @classmethod
    def of(cls, document: Document, format: str, with_ids: bool) -> "Draft":
        cast, unlinked = cast_of(document) if with_ids else (None, [])
        blank = uuid.uuid4().hex  # So that no text holds it.
        for number, chain in enumerate(unlinked):
            id = f"{blank}{number}"
            for mention in chain:
                mention.entity = id
        return cls(document.id, len(document.words), cast, blank, _body(document, format, blank))

    def filled(self, ids: list[str]) -> Any:
        """What the format's writer takes or, for JSON Lines, the line."""
        body = self.body
        if isinstance(body, _Line):
            quoted = list(map(orjson.dumps, ids))
            return body.template % tuple(map(quoted.__getitem__, body.chains))
        entities = {f"{self.blank}{number}": id for number, id in enumerate(ids)}
        if not isinstance(body, Document):
            return body._replace(rows=body.rows.with_entities(entities))
        for mention in body.mentions:
            mention.entity = entities.get(mention.entity or "", mention.entity)
        return body


def _body(document: Document, format: str, blank: str) -> Any:
    if format in _TABLES:
        from mtsp.formats.tables import Tabulated

        return Tabulated.of(document)
    if format != "jsonl":
        return document
    registry.writer(format)([document], line := BytesIO(), Losses())
    first, *others = line.getvalue().replace(b"%", b"%%").split(f'"{blank}'.encode())
    blanks = [other.partition(b'"') for other in others]
    template = b"%b".join([first, *(rest for _, _, rest in blanks)])
    return _Line(template, [int(number) for number, _, _ in blanks])


def _filled(drafts: Iterable[Draft], prefix: str) -> Iterator[Any]:
    clusterer = NilClusterer(prefix=prefix)
    for draft in drafts:
        yield draft.filled([] if draft.cast is None else clusterer.ids(draft.cast))


def write(drafts: Iterable[Draft], path: StrPath, format: str, prefix: str | None = "NIL") -> None:
    """Write what `mtsp.write` would for the predictions, with NIL ids that start with `prefix`."""
    filled = _filled(drafts, prefix or "")
    if format == "jsonl":
        with opened(path) as file:
            for line in filled:
                file.write(line)
    else:
        formats.write(filled, path, format=format)
