"""Which columns of a table are a document's text and id, and the document of one row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, time
from typing import Any, NamedTuple

from mtsp.document.model import Document, Origin
from mtsp.document.text import SEGMENTATION
from mtsp.errors import InputError

_LISTED = 30


class Columns(NamedTuple):
    """The columns that a user has named."""

    text: tuple[str, ...] = ()
    """Each becomes a paragraph. By default the column `text`."""
    id: str | None = None
    """By default the column `id`, if there is one."""

    @classmethod
    def of(cls, text: str | Sequence[str] | None, id: str | None) -> "Columns":
        return cls((text,) if isinstance(text, str) else tuple(text or ()), id)

    def are_among(self, names: Sequence[str]) -> bool:
        """Whether a row with these cells could be the header."""
        return set(map(_folded, self.text or ["text"])) <= set(map(_folded, names))


def _folded(name: str) -> str:
    return " ".join(name.replace("\ufeff", "").split()).casefold()


def _listed(names: Sequence[str]) -> str:
    shown = [repr(name[:40]) for name in names if name]
    return ", ".join(shown[:_LISTED]) + ", …" * (len(shown) > _LISTED) or "none"


def _place(names: Sequence[str], wanted: str, role: str) -> int:
    places = [at for at, name in enumerate(names) if name == wanted]
    places = places or [at for at, name in enumerate(names) if _folded(name) == _folded(wanted)]
    if len(places) == 1:
        return places[0]
    fix = f"Name the one that holds the {role} with --{role}-column."
    if places:
        raise InputError(f"{len(places)} columns are called {wanted!r}", fix="Rename all but one.")
    raise InputError(f"there is no column {wanted!r}; the columns are {_listed(names)}", fix=fix)


def _as_json(value: Any) -> Any:
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case dict():
            return {key: _as_json(item) for key, item in value.items()}
        case list():
            return list(map(_as_json, value))
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.hex()
    return str(value)


@dataclass(frozen=True, slots=True)
class Header:
    """The places of a table's columns."""

    text: tuple[int, ...]
    id: int | None
    carried: dict[str, int]

    @classmethod
    def of(cls, names: Sequence[str], columns: Columns) -> "Header":
        """Refuses, and lists the columns, where one that is wanted is missing."""
        text = tuple(_place(names, name, "text") for name in columns.text or ["text"])
        has_id = columns.id is not None or "id" in map(_folded, names)
        id = _place(names, columns.id or "id", "id") if has_id else None
        carried: dict[str, int] = {}
        for at, name in enumerate(names):
            if name and at != id and at not in text:
                while name in carried:
                    name += f"_{at + 1}"
                carried[name] = at
        return cls(text, id, carried)

    def text_of(self, row: Sequence[Any]) -> str:
        cells = [row[at] for at in self.text]
        for cell in cells:
            if not isinstance(cell, str | None):
                raise InputError(
                    f"the text is {cell!r:.40}, not a string", fix="Name a column of text."
                )
        return "\n\n".join(filter(None, cells))

    def id_of(self, row: Sequence[Any], default: str) -> str:
        value = None if self.id is None else _as_json(row[self.id])
        # A data frame holds 2.0 for 2 in a column that has gaps.
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        return default if value is None else str(value).strip() or default

    def document(self, row: Sequence[Any], default_id: str) -> Document:
        # Every command imports this module, and few of them need an HTML parser.
        from mtsp.document.markup import from_cell

        document = from_cell(self.text_of(row), id=self.id_of(row, default_id))
        document.extra = {name: _as_json(row[at]) for name, at in self.carried.items()}
        document.origin = Origin(SEGMENTATION, columns=tuple(self.carried))
        return document
