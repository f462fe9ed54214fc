"""Parquet and CSV, with one row a mention. Importing this module imports polars."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl

from mtsp.document import Document
from mtsp.document.frame import frame
from mtsp.formats.losses import LAYERS, Losses, unheld

_BATCH_TOKENS = 100_000
# A table of mentions is not expected to hold the text and its layers, so only the rest is named.
_HELD = frozenset((*LAYERS, "coref", "type", "link", "labels", "confidence", "entity")) - {"zeros"}
_OF_MENTIONS = ("zero mentions", "gaps in mentions", "link candidates")
# What a spreadsheet takes for a formula, in ASCII and in its full-width forms.
_FORMULA = r"^(\s*[-=+@＝＋－＠]|[\t\r\n])"


def _batches(documents: Iterable[Document], losses: Losses) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    for document in documents:
        losses.update(lost for lost in unheld(document, _HELD) if lost in _OF_MENTIONS)
        batch.append(document)
        size += len(document.words) + 1
        if size >= _BATCH_TOKENS:
            yield batch
            batch, size = [], 0
    yield batch


@contextmanager
def _spooled(documents: Iterable[Document], losses: Losses) -> Iterator[list[pl.LazyFrame]]:
    """The rows, batch by batch, on disk: the columns are known only after the last document."""
    with TemporaryDirectory(prefix="mtsp-") as folder:
        parts, columns = [], dict[str, None]()
        for number, batch in enumerate(_batches(documents, losses)):
            rows, path = frame(batch), Path(folder) / f"{number}.arrow"
            rows.write_ipc(path, compression="lz4")
            columns |= dict.fromkeys(rows.columns)
            parts.append((path, rows.columns))
        yield [
            pl.scan_ipc(path, glob=False).select(
                name if name in own else pl.lit(None, pl.String).alias(name) for name in columns
            )
            for path, own in parts
        ]


def write_parquet(documents: Iterable[Document], file: IO[bytes], losses: Losses) -> None:
    with _spooled(documents, losses) as parts, TemporaryDirectory(prefix="mtsp-") as folder:
        # By way of a path, so that a failure to write `file` is Python's own `OSError`.
        pl.concat(parts).sink_parquet(path := Path(folder) / "mentions.parquet")
        with path.open("rb") as whole:
            copyfileobj(whole, file)


def write_csv(documents: Iterable[Document], file: IO[bytes], losses: Losses) -> None:
    with _spooled(documents, losses) as parts:
        for number, part in enumerate(parts):
            rows = part.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1")).collect()
            file.write(
                rows.write_csv(include_header=not number, quote_style="non_numeric").encode()
            )
