"""Which column holds what, and the brackets of the named-entity column."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from mtsp.formats.build import Named

BLANKS = frozenset(("-", "_", ""))
_MULTIWORD = re.compile(r"[0-9]+[-.][0-9]+")
_NAMED = re.compile(r"\(([^()*|]*)|\)")


class Layout(NamedTuple):
    """Columns count from 0. Coreference is always the last."""

    word: int
    number: int | None = None
    layers: tuple[tuple[str, int], ...] = ()
    parse: int | None = None
    head: int | None = None
    speaker: int | None = None
    paragraph: int | None = None
    named: int | None = None

    def is_word(self, row: Sequence[str]) -> bool:
        return self.head is None or not _MULTIWORD.fullmatch(row[0])


ONTONOTES = Layout(3, 2, (("xpos", 4), ("lemmas", 6)), parse=5, speaker=9, named=10)
_UNIVERSAL = (("lemmas", 2), ("upos", 3), ("xpos", 4), ("morphology", 5), ("relations", 7))
_DEPENDENCY = Layout(1, 0, _UNIVERSAL, head=6)
DEMOCRAT = _DEPENDENCY._replace(speaker=10, paragraph=11, named=12)


def layout_of(rows: Sequence[Sequence[str]], width: int) -> Layout | None:
    """The layout of a document's rows, of which most have `width` cells."""
    sample = [row for row in rows[:50] if len(row) >= width - 1 and len(row) > 1]

    def mostly(column: int) -> bool:
        return 2 * sum(row[column].isdecimal() for row in sample) > len(sample)

    if width < 2:
        return None
    if width <= 4:
        return Layout(width - 2, width - 3 if width > 2 and mostly(width - 3) else None)
    if width >= 9 and mostly(0) and mostly(6) and sample[0][2] != "0":
        return DEMOCRAT if width == 15 else _DEPENDENCY
    if mostly(1) and mostly(2):
        if width >= 12:
            return ONTONOTES
        return Layout(3, 2, (("xpos", 4),) if width > 5 else (), parse=5 if width > 6 else None)
    if width >= 9 and mostly(0):
        return DEMOCRAT if width == 15 else _DEPENDENCY
    return None


def named_spans(cells: Iterable[str], fault: Callable[[int, str], None]) -> list[Named]:
    """The spans of a column such as `(PERSON*`, `*`, `*)`."""
    spans: list[Named] = []
    opened: list[tuple[int, str]] = []
    for token, cell in enumerate(cells):
        if cell == "*" or cell in BLANKS:
            continue
        for match in _NAMED.finditer(cell):
            if match[0] != ")":
                opened.append((token, match[1]))
            elif opened:
                start, type = opened.pop()
                spans.append((start, token + 1, type))
            else:
                fault(token, "a named entity is closed but was never opened")
    for token, _ in opened:
        fault(token, "a named entity is opened and never closed")
    return spans
