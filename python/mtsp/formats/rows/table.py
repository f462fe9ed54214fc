"""What all tables share: a header under any title, and a document for each row below it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

from mtsp.document import Document
from mtsp.document.rows import Columns, Header
from mtsp.errors import InputError
from mtsp.formats.source import DocumentError, Pending, Source
from mtsp.formats.standoff import CHARACTERS_A_TOKEN

HEAD = 40
"""The header is among so many rows."""

Row = tuple[int, Sequence[Any] | InputError]
"""A row's line in the file, and its cells or why it has none."""


class HeaderError(DocumentError):
    """A table lacks a column that is wanted."""


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled(cells: Sequence[Any]) -> int:
    return len(cells) - sum(map(_is_blank, cells))


def names_of(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell).lstrip("\ufeff").strip() for cell in cells]


def header_place(rows: Sequence[Sequence[Any]], columns: Columns) -> int:
    """The row that names the wanted columns or, failing that, the first that is no title."""
    named = [at for at, cells in enumerate(rows) if columns.are_among(names_of(cells))]
    if named:
        return max(named, key=lambda at: filled(rows[at]) > 1)
    widths = [filled(cells) for cells in rows]
    usual = max(filter(None, widths), key=widths.count, default=0)
    return next(at for at, width in enumerate(widths) if width >= usual)


def header_of(names: Sequence[str], source: Source, line: int | None) -> Header:
    try:
        return Header.of(names, source.columns)
    except InputError as error:
        raise HeaderError(error.cause, path=source.name, line=line, fix=error.fix) from None


def _document(source: Source, header: Header, row: Row, number: int) -> Document:
    line, cells = row
    if isinstance(cells, InputError):
        raise cells
    try:
        source.check_count(len(header.text_of(cells)) // CHARACTERS_A_TOKEN, line)
        document = header.document(cells, f"{source.id}-{number}")
    except InputError as error:
        raise source.error(line, error.cause, error.fix or "Correct the row.") from None
    source.check_count(len(document.words), line)
    return document


def documents(source: Source, header: Header, rows: Iterable[Row]) -> Iterator[Pending]:
    """A document for each row that is not empty."""
    rows = (row for row in rows if isinstance(row[1], InputError) or filled(row[1]))
    for number, row in enumerate(rows, 1):
        yield row[0], partial(_document, source, header, row, number)


def _fitted(source: Source, names: list[str], header: Header, rows: Iterable[Row]) -> Iterator[Row]:
    """The rows with a cell for each column, an empty one as `None`."""
    width, first = len(names), header.text[0]
    named = max(at for at, name in enumerate(names) if name) + 1
    for line, cells in rows:
        if isinstance(cells, InputError):
            yield line, cells
        elif not filled(cells):
            continue
        elif filled(cells[width:]) or len(cells) <= max(header.text):
            cause = f"the row has {len(cells)} cell{'s' * (len(cells) > 1)}, and the header {named}"
            fix = "Put double quotes around a cell that holds a separator or a line break."
            yield line, source.error(line, cause, fix)
        # Files that were joined repeat their header.
        elif names_of(cells[first : first + 1]) != [names[first]] or names_of(cells) != names:
            if len(cells) < named:
                source.warn(None, "has rows with fewer cells than its header; the rest are empty")
            if any(not name and cell for name, cell in zip(names[1:], cells[1:], strict=False)):
                source.warn(None, "has cells under no column name, which are left out")
            yield line, [*(cell or None for cell in cells), *[None] * (width - len(cells))]


def read_sheet(source: Source, rows: Iterator[Row]) -> Iterator[Pending]:
    """The documents of rows of text, among the first of which is the header."""
    head = list(islice(rows, HEAD))
    cells = [[] if isinstance(own, InputError) else own for _, own in head]
    if not any(map(filled, cells)):
        for _, fault in head:
            if isinstance(fault, InputError):
                raise fault
        return
    place = header_place(cells, source.columns)
    names = names_of(cells[place])
    header = header_of(names, source, head[place][0])
    below = chain(head[place + 1 :], rows)
    yield from documents(source, header, _fitted(source, names, header, below))
