"""The rows of a table as people save it: CSV with any delimiter, JSON, JSON Lines or parquet."""

import csv
import io
import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from mtsp.kb.source import Source
from mtsp.textio import STDIN

Record = tuple[int, list[tuple[str, Any]]]
"""A row's line, and its cells with their columns' titles."""

HEADER_WITHIN = 50
_DELIMITERS = ",\t;|"
_LONGEST_CELL = 1 << 17
_ROWS_AT_ONCE = 50_000
_SPACE = re.compile(r"\s*")


def parquet_records(source: Source) -> Iterator[Record]:
    """The rows of a parquet file, numbered from 1."""
    import polars as pl

    try:
        if source.path != STDIN and Path(source.path).suffix.lower() == ".parquet":
            frame = pl.scan_parquet(Path(source.path).resolve(), glob=False)
        else:
            frame = pl.scan_parquet(io.BytesIO(b"".join(source.chunks())))
        start = 0
        while (part := frame.slice(start, _ROWS_AT_ONCE).collect()).height:
            for number, row in enumerate(part.iter_rows(named=True), start + 1):
                yield number, list(row.items())
            start += part.height
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise source.refuse(f"is not a whole parquet file ({cause})", "Export it again.") from error


def text_records(source: Source, is_header: Callable[[list[str]], bool]) -> Iterator[Record]:
    """The rows of a text file. In a delimited one, `is_header` finds the line of titles."""
    lines = source.lines()
    head = list(islice(lines, HEADER_WITHIN))
    start = "".join(head).lstrip()
    if start.startswith("{"):
        return _json_lines(source, chain(head, lines))
    if re.match(r"\[\s*[{\]]", start):
        return _json_array(source, "\n".join(chain(head, lines)))
    for number, line in enumerate(head, 1):
        for delimiter in _DELIMITERS:
            header = [title.strip().strip('"') for title in line.split(delimiter)]
            if is_header(header):
                return _delimited(source, chain(head[number - 1 :], lines), number, delimiter)
    first = next((line.strip() for line in head if line.strip()), None)
    raise source.refuse(
        f"no header with the columns id and name; it starts with {first[:80]!r}"
        if first
        else "is empty",
        "Give a table with those two columns, a Wikipedia or Wikidata dump, or a folder.",
    )


def _delimited(source: Source, lines: Iterator[str], line: int, delimiter: str) -> Iterator[Record]:
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (text := again.popleft() if again else next(lines, None)) is not None:
            taken.append(text)
            # A space after a closing quote is harmless, but a strict reader refuses it.
            yield (text.rstrip(" ") if text.rstrip(" ").endswith('"') else text) + "\n"

    def parse() -> Iterator[list[str]]:
        return csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=True)

    def is_whole_row(text: str) -> bool:
        return text.count(delimiter) == len(header) - 1

    rows = parse()
    header: list[str] = []
    while True:
        line += len(taken)
        taken.clear()
        try:
            cells = next(rows)
            # The module's own limit is global, and the reader of documents raises it.
            if max(map(len, cells), default=0) > _LONGEST_CELL:
                raise csv.Error(f"a value is over the limit of {_LONGEST_CELL:,} characters")
            if delimiter == "\t" and len(taken) > 1 and all(map(is_whole_row, taken)):
                raise csv.Error("two stray quotes would join whole rows")
        except StopIteration:
            return
        except csv.Error as error:
            if delimiter != "\t":
                fix = 'Close the quote, and write a quote inside a value as "".'
                if "limit" in str(error):
                    fix += " If the value really is that long, use JSON Lines or parquet."
                raise source.refuse(f"the row cannot be read: {error}", fix, line) from None
            # Much tab-separated text has no quoting: the quote is part of the value.
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            rows, cells = parse(), taken[0].split("\t")
        if not header:
            header = cells
            while header and not header[-1].strip():
                header.pop()
        elif any(cell.strip() for cell in cells[len(header) :]):
            raise source.refuse(
                f"the row has {len(cells)} cells, but the header has {len(header)}",
                f"Put quotes around a value that holds {delimiter!r}, and title every column.",
                line,
            )
        elif cells[: len(header)] != header:
            yield line, list(zip(header, chain(cells, [""] * len(header)), strict=False))


def _json_record(source: Source, text: str, start: int, line: int) -> tuple[Record, int]:
    """The object at `start`, and where the next thing begins."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError) as error:
        line += text.count("\n", start, getattr(error, "pos", start))
        cause = getattr(error, "msg", "nested too deeply or too long a number")
        fix = "Write one object a line, or one array of objects."
        raise source.refuse(f"not valid JSON: {cause}", fix, line) from None
    if not isinstance(value, tuple):
        raise source.refuse("not a JSON object", 'Write {"id": ..., "name": ...}.', line)
    return (line, list(value)), _skip_space(text, end)


# Pairs keep a repeated key, which a dictionary would drop in silence.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, strict=False)


def _skip_space(text: str, start: int) -> int:
    match = _SPACE.match(text, start)
    return match.end() if match else start


def _json_lines(source: Source, lines: Iterator[str]) -> Iterator[Record]:
    for line, text in enumerate(lines, 1):
        at = _skip_space(text, 0)
        while text[at:] not in ("", ","):
            record, at = _json_record(source, text, at, line)
            yield record


def _json_array(source: Source, text: str) -> Iterator[Record]:
    at, line, counted = _skip_space(text, text.index("[") + 1), 1, 0
    while True:
        line, counted = line + text.count("\n", counted, at), at
        if text.startswith("]", at):
            break
        record, at = _json_record(source, text, at, line)
        yield record
        at = _skip_space(text, at + text.startswith(",", at))
    if text[at + 1 :].strip():
        raise source.refuse("text follows the array", "Write one array of objects.", line)
