"""Parquet and CSV, with one row a mention. Importing this module imports polars."""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

import polars as pl

from mtsp.document import Document
from mtsp.document.frame import SCHEMA, Rows, with_carried
from mtsp.formats.losses import LAYERS, Losses, unheld

_BATCH_TOKENS = 100_000
# A table of mentions is not expected to hold the text and its layers, so only the rest is named.
_HELD = frozenset((*LAYERS, "coref", "type", "link", "labels", "confidence", "entity")) - {"zeros"}
_OF_MENTIONS = ("zero mentions", "gaps in mentions", "link candidates")
# What a spreadsheet takes for a formula, in ASCII and in its full-width forms.
_FORMULA = r"^(\s*[-=+@＝＋－＠]|[\t\r\n])"
_NEGATIVE = r"^-[0-9]+([.,][0-9]+)*$"


class Tabulated(NamedTuple):
    """A document as the writers here need it. They take these in place of documents."""

    rows: Rows
    tokens: int
    lost: list[str]

    @classmethod
    def of(cls, document: Document) -> "Tabulated":
        lost = [own for own in unheld(document, _HELD) if own in _OF_MENTIONS]
        return cls(Rows.of(document), len(document.words), lost)


Documents = Iterable[Document | Tabulated]


def _batches(documents: Documents, losses: Losses) -> Iterator[list[Rows]]:
    batch: list[Rows] = []
    size = 0
    for document in documents:
        own = document if isinstance(document, Tabulated) else Tabulated.of(document)
        losses.update(own.lost)
        batch.append(own.rows)
        size += own.tokens + 1
        if size >= _BATCH_TOKENS:
            yield batch
            batch, size = [], 0
    yield batch


@contextmanager
def _spooled(documents: Documents, losses: Losses) -> Iterator[list[pl.LazyFrame]]:
    """The rows, batch by batch, on disk: the columns are known only after the last document."""
    with TemporaryDirectory(prefix="mtsp-") as folder:
        parts, columns = [], pl.DataFrame()
        for number, batch in enumerate(_batches(documents, losses)):
            rows, path = with_carried(batch), Path(folder) / f"{number}.arrow"
            rows.write_ipc(path, compression="lz4")
            columns = pl.concat([columns, rows.clear()], how="diagonal_relaxed")
            parts.append((path, rows.columns))
        kinds = {name: pl.String if own == pl.Null else own for name, own in columns.schema.items()}
        yield [
            pl.scan_ipc(path, glob=False).select(
                (pl.nth(own.index(name)) if name in own else pl.lit(None)).cast(kind).alias(name)
                for name, kind in kinds.items()
            )
            for path, own in parts
        ]


def write_parquet(documents: Documents, file: IO[bytes], losses: Losses) -> None:
    with _spooled(documents, losses) as parts, TemporaryDirectory(prefix="mtsp-") as folder:
        # By way of a path, so that a failure to write `file` is Python's own `OSError`.
        pl.concat(parts).sink_parquet(path := Path(folder) / "mentions.parquet")
        with path.open("rb") as whole:
            copyfileobj(whole, file)


def inert(rows: pl.DataFrame, prose: Container[str]) -> pl.DataFrame:
    """The rows with an apostrophe before whatever a spreadsheet would run.

    Outside the columns `prose`, a negative number stays a number.
    """
    columns = []
    for cells in rows.iter_columns():
        if cells.dtype == pl.String:
            safe = cells.str.replace(_FORMULA, "'$1")
            is_number = cells.str.contains(_NEGATIVE).fill_null(False)
            cells = safe if cells.name in prose else cells.zip_with(is_number, safe)
        columns.append(cells.alias(re.sub(_FORMULA, r"'\1", cells.name)))
    return pl.DataFrame(columns)


def write_csv(documents: Documents, file: IO[bytes], losses: Losses) -> None:
    with _spooled(documents, losses) as parts:
        for number, part in enumerate(parts):
            rows = inert(part.collect(), SCHEMA)
            file.write(
                rows.write_csv(include_header=not number, quote_style="non_numeric").encode()
            )
