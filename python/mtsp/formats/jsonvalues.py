"""JSON objects from a file: one a line, indented one after another, or in one array."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, compress
from typing import Any

from mtsp.errors import InputError, OutputError
from mtsp.formats import numbers
from mtsp.formats.source import Source, failing, shown

Record = dict[str, Any]

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]')
_FIX = "Write each document as one JSON object on one line."
# A token of a fully annotated document takes about this many JSON values.
_VALUES_A_TOKEN = 12
_MARGIN = 100


def all_of(values: Iterable[Any], *kinds: type) -> bool:
    return set(map(type, values)).issubset(kinds)


def is_list_of(value: Any, kind: type) -> bool:
    return type(value) is list and all_of(value, kind)


def sentences_of(record: Record, source: Source, line: int) -> list[list[str]]:
    """The record's sentences, without the empty ones."""
    sentences = record.get("sentences")
    if not (is_list_of(sentences, list) and all_of(chain.from_iterable(sentences or ()), str)):
        fix = 'Give a list of lists of tokens, such as [["She", "wrote", "."]].'
        raise source.error(line, f'"sentences" is {shown(sentences)}', fix)
    kept = [sentence for sentence in record["sentences"] if sentence]
    source.check_count(sum(map(len, kept)), line)
    if any("" in sentence for sentence in kept):
        raise source.error(line, '"sentences" has an empty token', "Remove it.")
    return kept


def check_depth(records: list[Record], source: Source, line: int) -> None:
    """Refuse deep nesting in the values that are carried along unread."""
    level: list[Any] = records
    depth = 0
    while level:
        depth += 1
        source.check_depth(depth, line, "JSON values")
        values = list(chain.from_iterable([v.values() if type(v) is dict else v for v in level]))
        level = list(compress(values, map((dict, list).__contains__, map(type, values))))


def _load(text: str, source: Source, line: int) -> Record:
    source.check_text(text, line)
    if len(text) > source.limits.tokens:
        containers = text.count("[") + text.count("{")
        # Counted before parsing, since tiny values take thirty times their size in memory.
        source.check_count((text.count(",") + 3 * containers) // _VALUES_A_TOKEN, line)
    try:
        record = numbers.loads(text)
    except json.JSONDecodeError as error:
        cause = f"invalid JSON at column {error.colno}: {error.msg}"
        raise source.error(line + error.lineno - 1, cause, _FIX) from None
    if type(record) is not dict:
        raise source.error(line, f"expected a JSON object, not {shown(record)}", _FIX)
    return record


class _Spread:
    """Finds each outermost object, wherever the line breaks fall."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._depth = self._arrays = self._size = self._first = 0
        self._pieces: list[str] = []
        self._margin: str | None = None
        """What precedes an object on its line, by which the next is found after a broken one."""

    def _objects(self, number: int, text: str) -> Iterator[tuple[int, str]]:
        source, at = self._source, 0
        self._size += len(text) + 1
        for match in _STRING_OR_BRACKET.finditer(text):
            mark = match[0]
            if not self._depth:
                if text[at : match.start()].strip(", \t") or mark not in ("{", "[", "]"):
                    break
                at = match.start() if mark == "{" else match.end()
                self._arrays += (mark == "[") - (mark == "]")
                source.check_depth(self._arrays, number, "JSON values")
                self._first, self._depth = number, int(mark == "{")
                if self._depth and at < _MARGIN and not text[:at].strip():
                    self._margin = text[:at]
            elif mark in ("{", "["):
                self._depth += 1
                source.check_depth(self._depth, number, "JSON values")
            elif mark in ("}", "]"):
                self._depth -= 1
                if not self._depth:
                    yield self._first, "\n".join([*self._pieces, text[at : match.end()]])
                    self._pieces, self._size, at = [], 0, match.end()
        source.check_size(self._size, self._first or number)
        if self._depth:
            self._pieces.append(text[at:])
            source.check_count(len(self._pieces) // _VALUES_A_TOKEN, self._first)
        elif text[at:].strip(", \t"):
            source.check_text(text[at:], number)
            raise source.error(number, f"expected a JSON object, not {shown(text[at:])}", _FIX)

    def _unclosed(self, line: int) -> tuple[int, Callable[[], Record]]:
        cause, fix = "a JSON bracket is never closed", "Check that the file is whole."
        return line, failing(self._source.error(line, cause, fix))

    def records(self) -> Iterator[tuple[int, Callable[[], Record]]]:
        source, lost, flat, number = self._source, False, False, 0
        for number, text in source.lines(by_record=True):
            # Where keys stand as far left as their object, the margin tells nothing.
            flat = flat or (self._margin is not None and text.startswith(f'{self._margin}"'))
            if (
                text.lstrip().startswith("{")
                if self._margin is None
                else text.startswith(f"{self._margin}{{")
            ):
                if self._depth and source.skips and not flat and self._margin is not None:
                    yield self._unclosed(self._first)
                    self._depth, self._size, self._pieces = 0, 0, []
                lost = False
            try:
                for line, whole in () if lost else self._objects(number, text):
                    yield line, partial(_load, whole, source, line)
            except InputError as error:
                yield number, failing(error)
                self._depth, self._size, self._pieces, lost = 0, 0, [], True
        if not lost and (self._depth or self._arrays):
            yield self._unclosed(self._first if self._depth else number)


def _is_spread(head: list[str]) -> bool:
    """Whether the file is an array, or its first object goes on past the first line."""
    if not head or head[0].startswith("["):
        return bool(head)
    return len(head) > 1 and not head[0].endswith("}") and not head[1].startswith('{"')


def records(source: Source) -> Iterator[tuple[int, Callable[[], Record]]]:
    """Each object's first line, and the call that parses it."""
    head = source.head()
    spread = _is_spread(head) or (len(head) > 1 and head[0].endswith((",", "[")))
    del head
    if spread:
        yield from _Spread(source).records()
    for line, text in () if spread else source.filled_lines(by_record=True):
        yield line, partial(_load, text, source, line)


def dump(record: Record | list[Record], id: str) -> bytes:
    try:
        return numbers.dumps(record)
    except TypeError as error:
        cause = f"document {shown(id)} cannot be written as JSON: {error}"
        raise OutputError(cause, fix="Keep only valid text and JSON values in it.") from None
