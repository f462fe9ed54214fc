"""Parquet and workbooks, through polars, which is imported only when one is read."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

from mtsp.formats.rows import table
from mtsp.formats.source import Pending, Source, shown
from mtsp.textio import COMPRESSED_SUFFIXES, MEGABYTE

_ROWS_AT_ONCE = 20_000


@contextmanager
def _seekable(source: Source) -> Iterator[Path]:
    """The file, or a copy of a stream: both formats keep their index at the end."""
    if source.is_file and Path(source.path).suffix.lower() not in COMPRESSED_SUFFIXES:
        yield Path(source.path).absolute()
        return
    with TemporaryDirectory(prefix="mtsp-") as folder:
        with (path := Path(folder, "table")).open("wb") as file:
            file.writelines(source.chunks())
        yield path


@contextmanager
def _refusing(source: Source, kind: str, *errors: type[BaseException]) -> Iterator[None]:
    from polars.exceptions import PanicException, PolarsError

    errors += (PolarsError, PanicException, OSError)
    try:
        yield
    except errors as error:
        reason = shown(str(error).partition("\n")[0])
        fix = "Save or copy it again, without a password."
        raise source.error(None, f"cannot be read as {kind}: {reason}", fix) from None


def read_parquet(source: Source) -> Iterator[Pending]:
    import polars as pl

    with _seekable(source) as path, _refusing(source, "parquet"):
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        header = table.header_of(scan.collect_schema().names(), source, None)
        starts = range(0, scan.select(pl.len()).collect().item(), _ROWS_AT_ONCE)
        parts = (scan.slice(start, _ROWS_AT_ONCE).collect().iter_rows() for start in starts)
        yield from table.documents(source, header, zip(count(1), chain.from_iterable(parts)))


def _check_unpacked_size(path: Path, source: Source) -> None:
    most = source.limits.decompressed_mb
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > most * MEGABYTE:
                fix = "If that is right, raise --max-decompressed-mb."
                raise source.error(None, f"decompresses to more than {most:g} MB", fix)


def read_workbook(source: Source) -> Iterator[Pending]:
    """The first sheet that has the text's column. A workbook is read whole."""
    import fastexcel

    errors = fastexcel.FastExcelError, zipfile.BadZipFile
    with _seekable(source) as path, _refusing(source, "a workbook", *errors):
        _check_unpacked_size(path, source)
        book = fastexcel.read_excel(path.read_bytes())
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    sheets = {name: sheet for name, sheet in sheets.items() if sheet.height}
    fitting = [
        name
        for name, sheet in sheets.items()
        if any(source.columns.are_among(table.names_of(r)) for r in sheet.head(table.HEAD).rows())
    ]
    if len(fitting) > 1:
        others = ", ".join(map(shown, fitting[1:]))
        source.warn(None, f"only the sheet {shown(fitting[0])} is read, and not {others}")
    if sheets:
        chosen = fitting[0] if fitting else max(sheets, key=lambda name: sheets[name].height)
        yield from table.read_sheet(source, zip(count(1), sheets[chosen].iter_rows()))
