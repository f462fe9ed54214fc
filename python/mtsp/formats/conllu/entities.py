"""Mentions from the spans of `Entity=`."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

from mtsp.document import Mention
from mtsp.formats import build
from mtsp.formats.conllu import syntax
from mtsp.formats.source import Faults, shown

_PART = re.compile(r"(.+)\[([0-9]{1,6})/([0-9]{1,6})\]")
_ROLES = {
    **dict.fromkeys(syntax.ID_FIELDS, "id"),
    **dict.fromkeys(syntax.TYPE_FIELDS, "type"),
    "identity": "link",
    "head": "head",
}


@dataclass(slots=True)
class EmptyNodes:
    """A document's empty nodes. Rows count multiword tokens and empty nodes as well as words."""

    rows: list[int] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)
    """The number of tokens before each."""
    nodes: list[list[Any]] = field(default_factory=list)
    """`[sentence, ID, DEPS]` for each."""


def roles(declaration: str) -> list[tuple[str, str]]:
    """What each declared field is to a mention, and the key under which it is kept."""
    found, taken = [], set()
    for name in declaration.split("-"):
        if (role := _ROLES.get(name)) and role not in taken:
            taken.add(role)
            found.append((role, "eid"))
        elif name in syntax.RAW_FIELDS:
            found.append(("raw", name))
        else:
            found.append(("label", syntax.LABEL_OF_FIELD.get(name, name)))
    return found


class EntityReader:
    """Joins the parts of discontinuous mentions, and finds heads and empty nodes."""

    def __init__(
        self, spans: dict[str, Any], first_line: int, empty: EmptyNodes, faults: Faults
    ) -> None:
        self._spans, self._first_line, self._empty, self._faults = spans, first_line, empty, faults

    def _fault(self, span: int, cause: str, fix: str) -> None:
        self._faults.add(self._first_line + self._spans["lines"][span], cause, fix)

    def _parts(self) -> dict[int, list[int]]:
        """For the first span of each discontinuous mention, all its spans."""
        extras, lasts = self._spans["extras"], self._spans["lasts"]
        parted = [span for span, extra in enumerate(extras) if extra["eid"][-1] == "]"]
        whole: dict[int, list[int]] = {}
        unfinished: dict[str, list[tuple[int, list[int]]]] = {}
        for span in sorted(parted, key=lambda span: (lasts[span], -span)):
            if not (part := _PART.fullmatch(extras[span]["eid"])):
                continue
            id, index, count = part[1], int(part[2]), int(part[3])
            extras[span]["eid"] = id
            waiting = unfinished.setdefault(id, [])
            if index == 1:
                waiting.append((count, whole.setdefault(span, [])))
                self._faults.source.check_depth(len(waiting), None, "discontinuous mentions")
            for entry in reversed(waiting):
                if entry[0] == count and len(entry[1]) == index - 1:
                    entry[1].append(span)
                    if index == count:
                        waiting.remove(entry)
                    break
            else:
                cause = f"part {index} of {count} of {shown(id)} follows no part {index - 1}"
                self._fault(span, cause, "Number the parts in order, from 1.")
        for id, waiting in unfinished.items():
            for count, spans in waiting:
                cause = f"a mention of {shown(id)} has only {len(spans)} of its {count} parts"
                self._fault(spans[0], cause, "Add the others.")
        return whole

    def _place_nodes(self, mention: Mention, own: list[int]) -> None:
        """Note the mention's empty nodes, and find its head, whose number counts them too."""
        spans, empty, head = self._spans, self._empty, self._spans["heads"][own[0]]
        position = int(head) - 1 if head and head.isdecimal() and len(head) < 10 else -1
        nodes: list[list[Any]] = []
        for span in own:
            token, end = spans["starts"][span], spans["ends"][span]
            low = bisect_left(empty.rows, spans["firsts"][span])
            for k in range(low, bisect_right(empty.rows, spans["lasts"][span])):
                stop = empty.tokens[k]
                if 0 <= position < stop - token:
                    mention.head = token + position
                elif position == stop - token:
                    mention.extra["empty_head"] = len(nodes)
                position -= stop - token + 1
                token = stop
                nodes.append(empty.nodes[k])
            if 0 <= position < end - token:
                mention.head = token + position
            position -= end - token
        if nodes:
            mention.extra["empty_nodes"] = nodes
        if head and mention.head is None and "empty_head" not in mention.extra:
            cause = f"the head {shown(head)} is not the number of a word in its mention"
            self._fault(own[0], cause, "Correct it, or the order of fields in # global.Entity.")

    def mentions(self) -> list[Mention]:
        """The mentions, zeros among them, in order and in clusters."""
        spans, none, zero = self._spans, repeat(None), repeat(0)
        starts, ends, heads = spans["starts"], spans["ends"], spans["heads"]
        # In the order of `Mention`'s fields, since keywords would double the cost.
        columns = (starts, ends, zero, zero, repeat(""), none, spans["types"], spans["links"], none)
        confidences: list[dict[str, float]] = [{} for _ in starts]
        more = (spans["labels"], confidences, none, none, spans["extras"])
        mentions: list[Mention] = list(map(Mention, *columns, *more))
        whole, rows = self._parts(), self._empty.rows
        if rows:
            build.check_nesting(
                spans["firsts"], spans["lasts"], self._faults.source, self._first_line
            )
        later = {span for own in whole.values() for span in own[1:]}
        if whole or rows or any(heads):
            for span, (first, last) in enumerate(zip(spans["firsts"], spans["lasts"], strict=True)):
                if span in whole:
                    parts = [(starts[s], ends[s]) for s in whole[span] if starts[s] < ends[s]]
                    build.set_parts(mentions[span], parts or [(starts[span], starts[span])])
                    self._place_nodes(mentions[span], whole[span])
                elif span not in later and (
                    heads[span] or last - first != ends[span] - starts[span] - 1
                ):
                    self._place_nodes(mentions[span], [span])
        self._faults.settle()
        if later:
            mentions = [mention for span, mention in enumerate(mentions) if span not in later]
        mentions.sort(key=build.span_order)
        numbers: dict[str, int] = {}
        for mention in mentions:
            mention.cluster = numbers.setdefault(mention.extra["eid"], len(numbers))
        return mentions
