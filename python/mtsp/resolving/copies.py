"""Copies of a file in its own format, in which nothing differs but the replaced words."""

import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

from mtsp.document import Document
from mtsp.document.resolve import Replacement, applied
from mtsp.document.rows import Header
from mtsp.formats.rows import delimited, table
from mtsp.formats.source import Source

_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]")


class Rewritten(NamedTuple):
    """A document, where it starts in its file, and its replacements."""

    line: int
    document: Document
    changes: list[Replacement]


class Original(Source):
    """A source that keeps a table's lines from when they are read until they are copied."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.uncopied = deque[str]()

    def blocks(self, by_record: bool = False) -> Iterator[str]:
        for block in super().blocks(by_record):
            if self.format == "csv":
                self.uncopied += delimited.LINE.findall(block)
            yield block


def copy_prose(source: Original, found: Iterable[Rewritten], file: IO[bytes]) -> None:
    """Plain text, Markdown or HTML, with its encoding, byte-order mark and line ends."""
    for _, document, changes in found:
        mark, encoding = source.encoded.mark, source.encoded.codec
        # A page of ASCII may declare any encoding, and both markups read a character reference.
        if document.markup and document.text.isascii() and not mark and encoding == "utf-8":
            encoding = "ascii"
        file.write(mark + applied(document.text, changes).encode(encoding, "xmlcharrefreplace"))


def _new_cells(header: Header, cells: Sequence[Any], changes: list[Replacement]) -> dict[int, str]:
    """The cells that change, by column. The document's text joins them with a blank line."""
    text, start, new = header.text_of(cells), 0, {}
    for column in (column for column in header.text if cells[column]):
        end = start + len(cells[column])
        inside = [c for c in changes if start <= c.start_char and c.end_char <= end]
        # A spreadsheet would run a cell that came to start with a name like "=Rand".
        if _FORMULA.match(applied(text, inside, start, end)) and not _FORMULA.match(cells[column]):
            del inside[0]
        if inside:
            new[column] = applied(text, inside, start, end)
        start = end + len("\n\n")
    return new


def _spliced(row: str, separator: str, cells: Sequence[str], new: dict[int, str]) -> str:
    """A row as it was written, with some cells exchanged."""
    pieces, at = [], 0
    for column, cell in enumerate(cells[: max(new) + 1]):
        # The reader drops spaces before a cell, unless it took the row's quotes literally.
        while row.startswith(" ", at) and not (cell[:1] == " " and row.startswith(cell, at)):
            pieces.append(" ")
            at += 1
        quoted = '"' + cell.replace('"', '""') + '"'
        is_quoted = row.startswith(quoted, at)
        written = quoted if is_quoted else cell
        at += len(written)
        if (text := new.get(column)) is not None:
            needs_quotes = is_quoted or separator in text or (text[0] == '"' != cell[0])
            written = '"' + text.replace('"', '""') + '"' if needs_quotes else text
        pieces += [written, row[at : at + 1]]
        at += 1
    return "".join([*pieces, row[at:]])


def copy_delimited(source: Original, found: Iterable[Rewritten], file: IO[bytes]) -> None:
    """CSV or TSV. Titles, other cells, quoting and rows that were skipped stay as they are."""
    lines, number = source.uncopied, 1
    layout: tuple[str, Header] | None = None

    def take(count: int) -> str:
        nonlocal number
        number += count
        return "".join([lines.popleft() for _ in range(count)])

    def write(text: str, is_first: bool) -> None:
        try:
            data = text.encode(source.encoded.codec, "surrogateescape")
        except UnicodeEncodeError:
            cause = "has a row that could be neither read nor copied"
            raise source.error(None, cause, "Mend that row, or write .jsonl.") from None
        file.write(source.encoded.mark * is_first + data)

    for line, _, changes in found:
        layout = layout or delimited.layout(source, lines)
        separator, header = layout
        is_first, text = number == 1, take(line - number)
        if changes:
            cells = delimited.first_row(source, lines, separator)
            row = take(len(delimited.LINE.findall(".".join([*cells, "."]))))
            new = _new_cells(header, cells, changes)
            row, codec = _spliced(row, separator, cells, new) if new else row, source.encoded.codec
            # A cell of HTML may have spelled a name's letter as a character reference.
            text += row.encode(codec, "xmlcharrefreplace").decode(codec)
        write(text, is_first)
    is_first = number == 1
    write(take(len(lines)), is_first)


def copy_parquet(source: Original, found: Iterable[Rewritten], file: IO[bytes]) -> None:
    """Parquet, with its other columns and their types. The table is held in memory."""
    import polars as pl

    changed = {line - 1: changes for line, _, changes in found if changes}
    frame = pl.read_parquet(b"".join(source.chunks()))
    header = table.header_of(frame.columns, source, None)
    columns = {column: frame.to_series(column).to_list() for column in header.text}
    for row, changes in changed.items():
        for column, text in _new_cells(header, frame.row(row), changes).items():
            columns[column][row] = text
    new = (pl.Series(frame.columns[at], cells, pl.String) for at, cells in columns.items())
    # Through Python, so that a full disk is an OSError.
    frame.with_columns(new).write_parquet(buffer := io.BytesIO())
    file.write(buffer.getbuffer())
