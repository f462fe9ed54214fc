"""Mentions from the brackets of `Entity=`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from mtsp.document import Mention
from mtsp.formats import build
from mtsp.formats.conllu import syntax
from mtsp.formats.source import Faults, shown

_BRACKET = re.compile(r"(?=.)(\(?)([^()]*)(\)?)")
_PART = re.compile(r"(.+)\[([0-9]{1,6})/([0-9]{1,6})\]")


@dataclass(slots=True)
class Rows:
    """How a document's rows, which include multiword tokens and empty nodes, map to tokens."""

    tokens_before: list[int]
    empty_rows: list[int]
    empty_nodes: list[list[Any]]
    """`[sentence, ID, DEPS]` for each of `empty_rows`."""
    line: Callable[[int], int]


class EntityReader:
    """Takes the `Entity=` values of one document in order."""

    def __init__(self, declaration: str, rows: Rows, faults: Faults) -> None:
        self._rows, self._faults, self._declaration = rows, faults, declaration
        names = declaration.split("-")
        self._size = len(names)

        def place(*wanted: str) -> int:
            # One past the declared fields is a value that is always empty.
            return next((i for i, name in enumerate(names) if name in wanted), len(names))

        self._id, self._type = place(*syntax.ID_FIELDS), place(*syntax.TYPE_FIELDS)
        self._head, self._link = place("head"), place("identity")
        self._open_ended = names[-1] in ("identity", "other")
        special = (self._id, self._type, self._head, self._link)
        rest = [(name, i) for i, name in enumerate(names) if i not in special]
        self._raw = [(name, i) for name, i in rest if name in syntax.RAW_FIELDS]
        self._labels = [
            (syntax.LABEL_OF_FIELD.get(name, name), i)
            for name, i in rest
            if name not in syntax.RAW_FIELDS
        ]
        self._open: dict[str, list[tuple[int, list[str]]]] = {}
        self._unfinished: dict[str, list[tuple[int, list[str], list[tuple[int, int]]]]] = {}
        self._mentions: list[Mention] = []

    def _fault(self, row: int, cause: str, fix: str) -> None:
        self._faults.add(self._rows.line(row), cause, fix)

    def feed(self, row: int, value: str) -> None:
        size = self._size
        for opens, body, closes in _BRACKET.findall(value):
            if opens:
                values = body.split("-", size - 1)
                values += [""] * (size + 1 - len(values))
                if "-" in values[size - 1] and not self._open_ended:
                    cause = f"{shown(body)} has more fields than {shown(self._declaration)}"
                    self._fault(row, cause, "Correct # global.Entity, or write a hyphen as %2D.")
                if not values[self._id]:
                    self._fault(
                        row, f"a mention has no entity id in {shown(value)}", "Give it one."
                    )
                elif closes:
                    self._close(row, row, values)
                elif stack := self._open.get(values[self._id]):
                    stack.append((row, values))
                else:
                    self._open[values[self._id]] = [(row, values)]
            elif not closes:
                self._fault(
                    row, f"Entity={shown(value)} lacks a bracket", "Write (id, id) or (id)."
                )
            elif stack := self._open.get(body):
                first, values = stack.pop()
                self._close(first, row, values)
            else:
                cause = f"a mention of entity {shown(body)} is closed but was never opened"
                self._fault(row, cause, "Add its opening bracket, or remove this one.")

    def _close(self, first: int, last: int, values: list[str]) -> None:
        id = values[self._id]
        if id[-1] != "]" or not (part := _PART.fullmatch(id)):
            self._add(id, values, [(first, last)])
            return
        id, index, count = part[1], int(part[2]), int(part[3])
        waiting = self._unfinished.setdefault(id, [])
        if index == 1:
            waiting.append((count, values, []))
            self._faults.source.check_depth(len(waiting), None, "discontinuous mentions")
        for entry in reversed(waiting):
            if entry[0] == count and len(entry[2]) == index - 1:
                entry[2].append((first, last))
                if index == count:
                    waiting.remove(entry)
                    self._add(id, entry[1], entry[2])
                return
        cause = f"part {index} of {count} of a mention of {shown(id)} follows no part {index - 1}"
        self._fault(first, cause, "Number the parts in order, from 1.")

    def _add(self, id: str, values: list[str], ranges: list[tuple[int, int]]) -> None:
        before = self._rows.tokens_before
        start, end = before[ranges[0][0]], before[ranges[-1][1] + 1]
        labels, extra = {}, {"eid": id}
        for name, index in self._labels:
            if value := values[index]:
                labels[name] = unquote(value) if "%" in value else value
        for name, index in self._raw:
            if value := values[index]:
                extra[name] = value
        kind, link = values[self._type] or None, values[self._link] or None
        if kind and "%" in kind:
            kind = unquote(kind)
        if link and "%" in link:
            link = unquote(link)
        mention = Mention(
            start, end, 0, 0, "", None, kind, link, None, labels, {}, None, None, extra
        )
        self._mentions.append(mention)
        if len(ranges) > 1:
            parts = [(before[a], before[b + 1]) for a, b in ranges if before[a] < before[b + 1]]
            build.set_parts(mention, parts or [(start, start)])
        if self._rows.empty_rows or values[self._head]:
            self._place_nodes(mention, ranges, values[self._head])

    def _place_nodes(self, mention: Mention, ranges: list[tuple[int, int]], head: str) -> None:
        """Note the mention's empty nodes, and find its head, whose number counts them too."""
        rows, before = self._rows, self._rows.tokens_before
        position = int(head) - 1 if head.isdecimal() and len(head) < 10 else -1
        nodes: list[list[Any]] = []
        for first, last in ranges:
            token = before[first]
            for k in range(
                bisect_left(rows.empty_rows, first), bisect_right(rows.empty_rows, last)
            ):
                stop = before[rows.empty_rows[k]]
                if 0 <= position < stop - token:
                    mention.head = token + position
                elif position == stop - token:
                    mention.extra["empty_head"] = len(nodes)
                position -= stop - token + 1
                token = stop
                nodes.append(rows.empty_nodes[k])
            if 0 <= position < before[last + 1] - token:
                mention.head = token + position
            position -= before[last + 1] - token
        if nodes:
            mention.extra["empty_nodes"] = nodes
        if head and mention.head is None and "empty_head" not in mention.extra:
            self._fault(
                ranges[0][0],
                f"the head {shown(head)} is not the number of a word in its mention",
                f"Correct it, or # global.Entity if the fields are not {self._declaration}.",
            )

    def finish(self) -> list[Mention]:
        """The mentions, zeros among them, in order and in clusters."""
        for id, stack in self._open.items():
            for row, _ in stack:
                cause = f"a mention of entity {shown(id)} is opened and never closed"
                self._fault(row, cause, "Add its closing bracket to the Entity= of its last word.")
        for id, waiting in self._unfinished.items():
            for count, _, ranges in waiting:
                cause = f"a mention of {shown(id)} has only {len(ranges)} of its {count} parts"
                self._fault(ranges[0][0], cause, "Add the others.")
        self._faults.settle()
        self._mentions.sort(key=build.span_order)
        numbers: dict[str, int] = {}
        for mention in self._mentions:
            mention.cluster = numbers.setdefault(mention.extra["eid"], len(numbers))
        return self._mentions
