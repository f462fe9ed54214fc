"""JSON objects from a file: one a line, indented one after another, or in one array."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, compress
from typing import Any

import orjson

from mtsp.errors import OutputError
from mtsp.formats.source import Source, shown

Record = dict[str, Any]

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]')
_FIX = "Write each document as one JSON object on one line."
# A token of a fully annotated document takes about this many JSON values.
_VALUES_A_TOKEN = 12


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
    source.check_size(len(text), line)
    if len(text) > source.limits.tokens:
        containers = text.count("[") + text.count("{")
        # Counted before parsing, since tiny values take thirty times their size in memory.
        source.check_count((text.count(",") + 3 * containers) // _VALUES_A_TOKEN, line)
    try:
        record = orjson.loads(text)
    except json.JSONDecodeError as error:
        cause = f"invalid JSON at column {error.colno}: {error.msg}"
        raise source.error(line + error.lineno - 1, cause, _FIX) from None
    if type(record) is not dict:
        raise source.error(line, f"expected a JSON object, not {shown(record)}", _FIX)
    return record


def _spread(source: Source, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Each outermost object, wherever the line breaks fall."""
    depth = size = first = arrays = number = 0
    pieces: list[str] = []
    for number, text in lines:
        size += len(text) + 1
        source.check_size(size, first or number)
        at = 0
        for match in _STRING_OR_BRACKET.finditer(text):
            mark = match[0]
            if not depth:
                if text[at : match.start()].strip(", \t") or mark not in ("{", "[", "]"):
                    break
                at = match.start() if mark == "{" else match.end()
                arrays += (mark == "[") - (mark == "]")
                source.check_depth(arrays, number, "JSON values")
                first, depth = number, int(mark == "{")
            elif mark in ("{", "["):
                depth += 1
                source.check_depth(depth, number, "JSON values")
            elif mark in ("}", "]"):
                depth -= 1
                if not depth:
                    yield first, "\n".join([*pieces, text[at : match.end()]])
                    pieces, size, at = [], 0, match.end()
        if depth:
            pieces.append(text[at:])
            source.check_count(len(pieces) // _VALUES_A_TOKEN, first)
        elif text[at:].strip(", \t"):
            raise source.error(number, f"expected a JSON object, not {shown(text[at:])}", _FIX)
    if depth or arrays:
        cause = "a JSON bracket is never closed"
        raise source.error(first if depth else number, cause, "Check that the file is whole.")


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
    for line, text in _spread(source, source.lines()) if spread else source.filled_lines():
        yield line, partial(_load, text, source, line)


def dump(record: Record, id: str) -> bytes:
    try:
        return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)
    except TypeError as error:
        cause = f"document {shown(id)} cannot be written as JSON: {error}"
        raise OutputError(cause, fix="Keep only valid text and JSON values in it.") from None
