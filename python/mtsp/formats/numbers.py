"""JSON whose numbers come out as they went in.

orjson is fast, but it rounds what exceeds 64 bits, and refuses the NaN and Infinity that Python's
`json` and pandas write. The few records that have those take the standard library's parser.
"""

import json
import math
from contextlib import suppress
from decimal import Decimal
from typing import Any

import orjson

_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)
_LONG = b"0" * 19
_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY


class Spelled(float):
    """A number that no `float` holds exactly, with its spelling in the file."""

    spelling: str


class NotFinite(Spelled):
    """NaN or an infinity, which only a key that mtsp does not read may hold."""


def _float(spelling: str) -> float:
    value = float(spelling)
    if math.isfinite(value) and Decimal(repr(value)) == Decimal(spelling):
        return value
    kept = (Spelled if math.isfinite(value) else NotFinite)(value)
    kept.spelling = spelling
    return kept


def _exactly(text: str) -> Any:
    value = json.loads(text, parse_float=_float, parse_constant=_float)
    # Half of a surrogate pair is no text, which only orjson checks.
    json.dumps(value, ensure_ascii=False).encode()
    return value


def loads(text: str) -> Any:
    """The value of `text`. The error is a `json.JSONDecodeError`."""
    data = text.encode()
    try:
        value = orjson.loads(data)
    except json.JSONDecodeError:
        with suppress(ValueError, ArithmeticError, RecursionError):
            return _exactly(text)
        raise
    if _LONG in data.translate(_DIGITS):
        with suppress(ValueError, ArithmeticError, RecursionError):
            return _exactly(text)
    return value


def _spelled_out(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _spelled_out(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_spelled_out, value))
    if isinstance(value, Spelled):
        return orjson.Fragment(value.spelling)
    return orjson.Fragment(str(value)) if type(value) is int and abs(value) >> 63 else value


def dumps(value: Any) -> bytes:
    """One line of JSON. The error is a `TypeError`."""
    try:
        return orjson.dumps(value, option=_OPTIONS)
    except TypeError:
        with suppress(ValueError, RecursionError):
            return orjson.dumps(_spelled_out(value), option=_OPTIONS)
        raise
