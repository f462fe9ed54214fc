"""The entities of a corpus as a frame, and as a file. Importing this module imports polars."""

from collections.abc import Iterable
from io import BytesIO
from itertools import islice
from typing import IO

import polars as pl

from mtsp.document import Document
from mtsp.errors import OutputError
from mtsp.formats.source import split_name
from mtsp.formats.tables import inert
from mtsp.formats.writing import opened
from mtsp.outputs.entities import page
from mtsp.outputs.entities.census import census
from mtsp.textio import STDIN, StrPath

SCHEMA = pl.Schema(
    {
        "name": pl.String(),
        "type": pl.String(),
        "link": pl.String(),
        "other_names": pl.List(pl.String()),
        "mentions": pl.Int64(),
        "documents": pl.Int64(),
        "quotations": pl.Int64(),
        "quoted_words": pl.Int64(),
        "document_ids": pl.List(pl.String()),
        "document_mentions": pl.List(pl.Int64()),
    }
)
_ROWS_AT_ONCE = 5000


def entity_table(documents: Document | Iterable[Document]) -> pl.DataFrame:
    """One row for each named or linked entity of the documents, those in most documents first."""
    with census(documents) as found:
        rows = (
            (
                *(row.name, row.type, row.link, row.other_names, row.mentions, len(row.documents)),
                *(row.quotations, row.quoted_words),
                [found.ids[number] for number in row.documents],
                list(row.documents.values()),
            )
            for row in found.rows()
        )
        parts = [pl.DataFrame(schema=SCHEMA)]
        while part := list(islice(rows, _ROWS_AT_ONCE)):
            parts.append(pl.DataFrame(part, schema=SCHEMA, orient="row"))
    return pl.concat(parts)


def _write_csv(documents: Document | Iterable[Document], file: IO[bytes]) -> None:
    table = entity_table(documents)
    lists = [name for name, kind in SCHEMA.items() if kind == pl.List]
    joined = pl.col(lists).cast(pl.List(pl.String)).list.join(" | ").replace("", None)
    for start in range(0, max(table.height, 1), _ROWS_AT_ONCE):
        rows = inert(table.slice(start, _ROWS_AT_ONCE).with_columns(joined), SCHEMA)
        file.write(rows.write_csv(include_header=not start, quote_style="non_numeric").encode())


def _write_parquet(documents: Document | Iterable[Document], file: IO[bytes]) -> None:
    # By way of memory, so that a failure to write `file` is Python's own `OSError`.
    entity_table(documents).write_parquet(packed := BytesIO())
    file.write(packed.getbuffer())


_WRITERS = {".csv": _write_csv, ".parquet": _write_parquet, ".html": page.write, ".htm": page.write}


def write_entities(documents: Document | Iterable[Document], path: StrPath) -> None:
    """Write `entity_table` as `.csv` or `.parquet`, or as an `.html` page; `-` is CSV."""
    writer = _WRITERS.get(".csv" if path == STDIN else split_name(path)[1])
    if writer is None:
        cause = "the extension names no format for entities"
        raise OutputError(cause, path=path, fix="Use .csv, .parquet or .html.")
    with opened(path) as file:
        writer(documents, file)
