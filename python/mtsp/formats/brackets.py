"""Spans as opening and closing brackets on rows, as both CoNLL formats write them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Bracket(NamedTuple):
    first: int
    last: int
    id: str
    """What closes the bracket."""
    label: str
    """What opens it."""


def cells(brackets: Iterable[Bracket], separator: str) -> tuple[dict[int, str], bool]:
    """Each row's brackets, and whether a span was left out.

    Two spans with one id cannot cross: a reader would pair their brackets the other way.
    """
    opening: defaultdict[int, list[str]] = defaultdict(list)
    single: defaultdict[int, list[str]] = defaultdict(list)
    closing: defaultdict[int, list[str]] = defaultdict(list)
    open_ends: defaultdict[str, list[int]] = defaultdict(list)
    crossed = False
    for first, last, id, label in sorted(brackets, key=lambda b: (b.first, -b.last)):
        if first == last:
            single[first].append(f"({label})")
            continue
        ends = open_ends[id]
        while ends and ends[-1] <= first:
            ends.pop()
        if ends and ends[-1] < last:
            crossed = True
            continue
        ends.append(last)
        opening[first].append(f"({label}")
        closing[last].append(f"{id})")
    result = {}
    for row in {*opening, *single, *closing}:
        opens, singles, closes = opening.get(row), single.get(row, []), closing.get(row, [])[::-1]
        result[row] = separator.join(closes + opens + singles if opens else singles + closes)
    return result, crossed
