"""CSV and TSV, a row at a time, so that a pipe or a compressed file streams like any other."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from mtsp.document.rows import Columns, Header
from mtsp.errors import InputError
from mtsp.formats.rows import table
from mtsp.formats.source import Limits, Pending, Source
from mtsp.textio import MEGABYTE

_SEPARATORS = ",\t;|"
LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
_QUOTING = "Put double quotes around the cell, and write a quote inside it twice."


def _reader(lines: Iterable[str], separator: str, strict: bool = True) -> Iterator[list[str]]:
    # The module's own limit, which is global, is 131,072 characters. Ours is `Limits`.
    csv.field_size_limit(2**31 - 1)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _head(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += islice(_reader(lines, separator, strict=False), table.HEAD)
    return rows or [[]]


def _separator(lines: list[str], source: Source) -> str:
    """The one that shows the wanted columns, in the widest header, above rows that fit it."""

    def merit(separator: str) -> tuple[bool, int, int]:
        rows = _head(lines, separator)
        place = table.header_place(rows, source.columns)
        misfits = sum(len(row) > len(rows[place]) for row in rows[place:])
        return source.columns.are_among(rows[place]), table.filled(rows[place]), -misfits

    return max("\t" * (source.suffix == ".tsv") + _SEPARATORS, key=merit)


def is_table(lines: list[str], columns: Columns) -> bool:
    """Whether lines under no telling extension are a header with the text's column, and rows."""
    for separator in _SEPARATORS:
        rows = _head(lines[:10], separator)
        for place, names in enumerate(rows[:5]):
            if len(names) > 1 and columns.are_among(names):
                # Prose may list "text, images, sound", but with spaces, and not line after line.
                is_terse = f"{separator} " not in lines[place]
                below = rows[place + 1 : place + 4]
                fit = below and all(len(row) == len(names) for row in below)
                if separator == "\t" or columns.text or (is_terse and fit):
                    return True
    return False


def _checked(
    source: Source, line: int, taken: list[str], cells: list[str]
) -> list[str] | InputError:
    try:
        source.check_text("".join(taken), line)
    except InputError as error:
        return error
    return cells


def _rows(source: Source, lines: Iterator[str], separator: str) -> Iterator[table.Row]:
    again, taken = deque[str](), list[str]()
    number, size = 1, 0

    def take() -> str | None:
        nonlocal size
        if (line := again.popleft() if again else next(lines, None)) is not None:
            taken.append(line)
            size += len(line)
            # A row that is merely skipped may pass a lowered limit, but memory is still bounded.
            if not source.skips or size > Limits().document_mb * MEGABYTE:
                source.check_size(size, number)
        return line

    reader = _reader(iter(take, None), separator)
    while True:
        try:
            yield number, _checked(source, number, taken, next(reader))
        except StopIteration:
            return
        except csv.Error as error:
            # A stray quote takes the following lines for its cell. They are read again.
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader = _reader(iter(take, None), separator)
            if separator == "\t":
                # Tab-separated values need no quoting, and there a quote is just a character.
                yield number, _checked(source, number, taken, taken[0].rstrip("\r\n").split("\t"))
            else:
                how = "is never closed" if "end of data" in str(error) else "is out of place"
                yield number, source.error(number, f"a double quote {how}", _QUOTING)
        number, size = number + len(taken), 0
        taken.clear()


def read_delimited(source: Source) -> Iterator[Pending]:
    lines = chain.from_iterable(map(LINE.findall, source.blocks(by_record=True)))
    head = list(islice(lines, 5 * table.HEAD))
    separator = _separator([line[:10_000] for line in head], source)
    yield from table.read_sheet(source, _rows(source, chain(head, lines), separator))


def layout(source: Source, lines: Sequence[str]) -> tuple[str, Header]:
    """The separator and the header that `read_delimited` found in a file's first lines."""
    separator = _separator([line[:10_000] for line in islice(lines, 5 * table.HEAD)], source)
    rows = islice(_rows(source, iter(lines), separator), table.HEAD)
    cells = [[] if isinstance(own, InputError) else own for _, own in rows]
    names = table.names_of(cells[table.header_place(cells, source.columns)])
    return separator, table.header_of(names, source, None)


def first_row(source: Source, lines: Iterable[str], separator: str) -> Sequence[str]:
    """The cells of the row with which the lines begin."""
    _, cells = next(_rows(source, iter(lines), separator))
    if isinstance(cells, InputError):
        raise cells
    return cells
