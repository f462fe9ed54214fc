"""A user's table of entities."""

import ast
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from mtsp import _core
from mtsp.errors import MtspWarning
from mtsp.kb.records import Record
from mtsp.kb.source import Source

# A table has no link counts, and a model trained on Wikipedia distrusts a name that nothing links
# to. Someone chose these entities, so each is given the counts of a well-known page.
NAME_ANCHORS = 30
ALIAS_ANCHORS = 15
INLINKS = 60

_MOST_POPULAR = 10**9
_TITLES = {
    "id": ("id", "entity id"),
    "name": ("name", "entity name"),
    "aliases": ("aliases", "alias", "synonyms"),
    "tickers": ("ticker", "tickers"),
    "types": ("type", "types", "entity type"),
    "parent_types": ("parent type", "parent types"),
    "description": ("description",),
    "websites": ("website", "websites"),
    "wikidata": ("wikidata",),
    "popularity": ("popularity",),
}
_COLUMNS = {title.replace(" ", ""): name for name, titles in _TITLES.items() for title in titles}
# How databases, spreadsheets and data frames write a missing value. "NA" may be an acronym.
_MISSING = {"NULL", "null", "\\N", "N/A", "n/a", "#N/A", "nan", "NaN", "None", "-"}
_SCIENTIFIC = re.compile(r"\d[.,]\d+E\+\d+")
# Not "1.200" or "1,200", which mean different numbers in different countries.
_GROUPED = re.compile(r"[0-9]{1,3}(?:([ '’])[0-9]{3}(?:\1[0-9]{3})*|([.,])[0-9]{3}(?:\2[0-9]{3})+)")
# Beside the bar, the line breaks that spreadsheets put into a cell.
_SEPARATOR = re.compile(r"[|\n\r\v\x85\u2028\u2029]|_x000[AD]_")
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
# A data frame saves a list into CSV as a literal: Python's, NumPy's without commas, or JSON's.
_LIST = re.compile(rf"\[\s*(?:(?:{_STRING.pattern})[,\s]*+)*+]")


class Row(NamedTuple):
    """One entity, as the builder takes it."""

    line: int
    id: str
    name: str
    wikidata: str
    description: str
    aliases: list[tuple[str, int]]
    types: list[str]
    parent_types: list[str]
    websites: list[str]
    inlinks: int


@lru_cache(1024)
def _column(title: str) -> str | None:
    return _COLUMNS.get(re.sub(r"[\W_]", "", title.casefold()))


def is_header(titles: list[str]) -> bool:
    """Whether these are the titles of a table of entities."""
    return {"id", "name"} <= set(map(_column, titles))


def _text(value: Any) -> str:
    if isinstance(value, str):
        # JSON can spell a lone surrogate, which this refuses with a ValueError.
        return value.encode().decode().strip()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | tuple | dict | bytes):
        raise ValueError("it is nested or binary")
    # A column of whole numbers with a gap in it is often saved as floats.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _optional(value: Any) -> str:
    return "" if (text := _text(value)) in _MISSING else text


def _string(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    try:
        return str(json.loads(literal) if literal[0] == '"' else ast.literal_eval(literal))
    except (ValueError, SyntaxError):
        raise ValueError(f"{literal[:80]} has a stray backslash") from None


def _items(value: Any) -> list[str]:
    if isinstance(value, str) and re.fullmatch(r"""(?s)\[\s*(['"].*)?]""", value.strip()):
        if not _LIST.fullmatch(value.strip()):
            raise ValueError("it is a list with unbalanced quotes")
        value = list(map(_string, _STRING.findall(value)))
    items = value if isinstance(value, list) else _SEPARATOR.split(_optional(value))
    return [text for item in items if (text := _text(item))]


def _popularity(value: Any) -> int:
    text = unicodedata.normalize("NFKC", _optional(value) or "0")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1] or grouped[2], "")
    if not re.fullmatch(r"[0-9]+(\.0)?|[0-9](\.[0-9]+)?[Ee]\+?[0-9]+", text):
        raise ValueError(f"{text[:80]!r} is not a whole number in plain digits")
    return round(min(float(text), _MOST_POPULAR))


def _row(source: Source, line: int, cells: dict[str, Any]) -> Row:
    def read(column: str, convert: Any) -> Any:
        try:
            return convert(cells.get(column))
        except ValueError as error:
            cause = "it is not valid Unicode" if isinstance(error, UnicodeError) else error
            raise source.refuse(f"cannot read {column}: {cause}", "Correct it.", line) from None

    id, name, popularity = read("id", _text), read("name", _text), read("popularity", _popularity)
    for column, value in (("id", id), ("name", name)):
        if not value:
            fix = "Give every entity an id and a name, or delete the row."
            raise source.refuse(f"the {column} is missing", fix, line)
    if _SCIENTIFIC.fullmatch(id):
        fix = "Format the column as text, and enter the ids again."
        raise source.refuse(f"the id {id} is a number that a spreadsheet has rounded", fix, line)
    # "NYSE: HLV" is written "HLV".
    tickers = [ticker.rpartition(":")[2] for ticker in read("tickers", _items)]
    counts = {_core.alias_key(alias): ALIAS_ANCHORS for alias in read("aliases", _items) + tickers}
    counts[_core.alias_key(name)] = NAME_ANCHORS
    return Row(
        line=line,
        id=id,
        name=name,
        wikidata=read("wikidata", _optional),
        description=read("description", _optional),
        aliases=[(key, count + popularity) for key, count in counts.items() if key],
        types=read("types", _items),
        parent_types=read("parent_types", _items),
        websites=read("websites", _items),
        inlinks=INLINKS + popularity,
    )


def rows(source: Source, records: Iterable[Record]) -> Iterator[Row]:
    """The entities in `records`. Empty rows are skipped, and unknown columns get a warning."""
    ignored: dict[str, None] = {}
    nameless: list[int] = []
    # The first line with each mark in its aliases.
    marks: dict[str, int] = {}
    for line, record in records:
        filled = [
            (title, value)
            for title, value in record
            if value is not None and (not isinstance(value, str) or value.strip())
        ]
        cells: dict[str, Any] = {}
        for title, value in filled:
            if (column := _column(title)) is None:
                ignored[title] = None
            elif column in cells:
                raise source.refuse(f"two columns give the {column}", "Keep one of them.", line)
            else:
                cells[column] = value
        if filled:
            yield (row := _row(source, line, cells))
            if not row.aliases:
                nameless.append(line)
            if isinstance(aliases := cells.get("aliases"), str) and aliases[0] != "[":
                marks = {mark: line for mark in "|\n;," if mark in aliases} | marks
    if ignored:
        warn_of_columns(source, ignored, [titles[0] for titles in _TITLES.values()])
    if marks and marks.keys().isdisjoint("|\n"):
        mark = min(marks, key=marks.__getitem__)
        warnings.warn(
            f"{source.name}:{marks[mark]}: the aliases hold {mark!r} and were read as one name. "
            "If they are several, join them with '|'.",
            MtspWarning,
            stacklevel=2,
        )
    if nameless:
        warnings.warn(
            f"{source.name}:{nameless[0]}: the name has no letter or digit, so no mention can "
            f"find it (rows like this: {len(nameless):,}). Give it an alias.",
            MtspWarning,
            stacklevel=2,
        )


def warn_of_columns(source: Source, ignored: Iterable[str], known: Iterable[str]) -> None:
    """Name the columns that were not read, since one may be a misspelling."""
    warnings.warn(
        f"{source.name}: ignored the columns {', '.join(map(repr, list(ignored)[:20]))}. "
        f"Those that are read: {', '.join(known)}.",
        MtspWarning,
        stacklevel=3,
    )
