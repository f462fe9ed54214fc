"""Rewritten documents of any format, as JSON Lines or as a new table."""

import io
import json
from collections.abc import Iterable
from typing import IO, Any

from mtsp.document import Document, Mention
from mtsp.document.resolve import Replacement, applied
from mtsp.document.rows import Columns
from mtsp.formats.jsonvalues import dump
from mtsp.resolving.copies import Rewritten


def _span(own: Mention | Replacement) -> dict[str, Any]:
    return {"start_char": own.start_char, "end_char": own.end_char, "text": own.text}


def to_record(document: Document, changes: list[Replacement]) -> dict[str, Any]:
    """The id, the new text, and the replacements, whose offsets count in the old text."""
    listed = [_span(c) | {"confidence": c.confidence, "source": _span(c.source)} for c in changes]
    return {"id": document.id, "text": applied(document.text, changes), "replacements": listed}


def _with_extra(record: dict[str, Any], document: Document, *reserved: str) -> dict[str, Any]:
    """Adds the document's other columns. A name that is taken gets an underscore."""
    for key, value in document.extra.items():
        while key in record or key in reserved:
            key += "_"
        record[key] = value
    return record


def write_lines(found: Iterable[Rewritten], file: IO[bytes]) -> None:
    for _, document, changes in found:
        # These two would be read as annotation of the new text.
        record = _with_extra(to_record(document, changes), document, "mentions", "sentences")
        file.write(dump(record, document.id))


def write_table(found: Iterable[Rewritten], file: IO[bytes], suffix: str, names: Columns) -> None:
    """A row for each document, with its other columns. The table is held in memory."""
    import polars as pl

    from mtsp.formats.tables import inert

    id, text = names.id or "id", names.text[0] if len(names.text) == 1 else "text"
    rows = [
        {
            key: json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
            for key, value in _with_extra({id: d.id, text: applied(d.text, changes)}, d).items()
        }
        for _, d, changes in found
    ]
    keys = dict.fromkeys([id, text, *(key for row in rows for key in row)])
    frame = pl.DataFrame([pl.Series(k, [row.get(k) for row in rows], strict=False) for k in keys])
    buffer = io.BytesIO()
    if suffix == ".parquet":
        frame.write_parquet(buffer)
    else:
        inert(frame, [text]).write_csv(buffer, separator="\t" if suffix == ".tsv" else ",")
    file.write(buffer.getbuffer())
