"""Whether a file that is written over its own input holds all that the input held."""

import json
from collections.abc import Iterator
from decimal import Decimal
from itertools import zip_longest
from pathlib import Path
from typing import Any

from mtsp.errors import InputError
from mtsp.textio import TextFile


def _within(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and _within(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) <= len(new) and all(map(_within, old, new))
    return bool(old == new)


def _records(path: Path) -> Iterator[Any]:
    for line in filter(str.strip, TextFile(path, "utf-8", max_line=None).lines()):
        is_json = line.startswith("{")
        yield json.loads(line, parse_float=Decimal, parse_constant=str) if is_json else line.split()


def keeps(old: Path, new: Path) -> bool:
    """Whether each line of `old` is in its place in `new`, at most with more keys or cells."""
    try:
        pairs = zip_longest(_records(old), _records(new))
        return all(before is None or _within(before, after) for before, after in pairs)
    except (InputError, ValueError, ArithmeticError, RecursionError):
        return False
