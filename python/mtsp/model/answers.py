"""Turns the core's outputs into documents."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import repeat
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtsp import _core
from mtsp.document import Document, Mention
from mtsp.document.model import COREF, ENTITY, LINK, TYPE, Candidate, changed
from mtsp.kb import addresses
from mtsp.model.core_types import KEEP, MENTION, Task, shown
from mtsp.model.preparation import Prepared
from mtsp.model.quotations import quotations

Calibration = Mapping[str, Sequence[float]]
"""For each task, the weights of a logistic model of a decision's support, and then its bias."""

# What readers keep of the annotation itself, and which a prediction replaces.
_ANNOTATION = frozenset({"eid", "other", "minspan", "MIN"})
_FIELDS = [*map(attrgetter, ("start", "end", "start_char", "end_char", "text", "head", "parts"))]
_KNOWN_ENTITIES = 20_000


def confidences(support: NDArray[np.float32], weights: Sequence[float]) -> NDArray[np.float64]:
    """The probability that each decision is right."""
    odds = (support * np.array(weights[:-1])).sum(axis=1) + weights[-1]
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2))


class Wanted(NamedTuple):
    """The places of the tasks whose values, whose support and whose options the core returns."""

    values: Sequence[int] = ()
    support: Sequence[int] = ()
    options: int | None = None
    paths: bool = False
    """Whether the support of `confidence["entity"]` follows that of the tasks."""


@dataclass(frozen=True)
class Answers:
    """What to read from an output, and how."""

    tasks: Sequence[Task]
    kb: _core.KnowledgeBase | None
    calibration: Calibration | None = None
    candidates: bool = False
    nil_threshold: float | None = None

    @cached_property
    def wanted(self) -> Wanted:
        """The columns that `documents` reads."""
        names = [task.name for task in self.tasks]
        used = [at for at in shown(self.tasks) if names[at] != LINK or self.kb is not None]
        rated = [at for at in used if (self.calibration or {}).get(names[at])]
        ranks = self.candidates or self.nil_threshold
        paths = ENTITY in (self.calibration or {})
        return Wanted(used, rated, names.index(LINK) if ranks else None, paths)

    def _values(self, task: Task, values: list[int]) -> list[Any]:
        if task.name == COREF:
            return values
        if task.name != LINK:
            return list(map(task.labels.__getitem__, values))
        ids = {entity: self._id(entity) for entity in set(values)}
        return list(map(ids.__getitem__, values))

    def _id(self, entity: int) -> str | None:
        return None if entity == _core.NIL or self.kb is None else self.kb.id(entity)

    def documents(self, found: _core.Columns, prepared: Sequence[Prepared]) -> list[Document]:
        """Copies of the documents, with new mentions that hold the answers."""
        tasks, calibration = self.tasks, self.calibration or {}
        values = {
            tasks[at].name: self._values(tasks[at], column.tolist())
            for at, column in zip(self.wanted.values, found.values, strict=True)
        }
        supported = [*(tasks[at].name for at in self.wanted.support), ENTITY]
        rated = {
            name: confidences(support, calibration[name]).round(4).tolist()
            for name, support in zip(supported, found.support, strict=False)
        }
        names = frozenset(values) - {MENTION}
        further = {
            name: values[name] for name in values if name not in (COREF, TYPE, LINK, MENTION)
        }
        count = sum(
            len(own.found["spans"] if own.found else own.document.mentions) for own in prepared
        )
        cluster, kind, link = (
            iter(values.get(name) or repeat(None)) for name in (COREF, TYPE, LINK)
        )
        labels, confidence = iter(_rows(further, count)), iter(_rows(rated, count))
        kept, options = iter(values.get(MENTION, ())), iter(found.options)

        results = []
        for own in prepared:
            document, spans = own.document, _spans(own)
            answers = cluster, kind, link, spans.heads, labels, confidence
            unset = repeat(None), repeat(None)
            mentions = list(
                map(Mention, *spans.places, *answers, *unset, spans.extras, spans.parts)
            )
            for mention, ranked in zip(mentions, options, strict=False):
                self._revise_link(mention, ranked)
            spoken = quotations(document, mentions, own.quotations)
            if self.kb is not None:
                for mention in mentions:
                    if mention.link is not None:
                        mention.extra = self._addresses(mention.link) | mention.extra
            if MENTION in values:
                mentions = _kept(mentions, kept, own.detected)
            elif own.detected:
                for mention, probability in zip(mentions, spans.probabilities, strict=True):
                    mention.confidence[MENTION] = round(probability, 4)
            results.append(
                changed(document, mentions=mentions, tasks=names, zeros=[], quotations=spoken)
            )
        return results

    @cached_property
    def _addresses(self) -> Callable[[str], dict[str, str]]:
        assert self.kb is not None
        return lru_cache(_KNOWN_ENTITIES)(partial(addresses.addresses, self.kb))

    def _revise_link(self, mention: Mention, options: list[tuple[int, float]]) -> None:
        confidence = mention.confidence.get(LINK, 1.0)
        others: dict[str | None, float] = {}
        for entity, score in options:
            if (id := self._id(entity)) != mention.link and score > -math.inf:
                others[id] = max(score, others.get(id, score))
        # The others share what the chosen link leaves, and none outranks it.
        best = max(others.values(), default=0.0)
        total = sum(math.exp(score - best) for score in others.values())
        ranked = [Candidate(mention.link, confidence)] + [
            Candidate(id, round(min(confidence, (1 - confidence) * math.exp(s - best) / total), 4))
            for id, s in sorted(others.items(), key=lambda item: -item[1])
        ]
        if self.candidates:
            mention.candidates = ranked
        if mention.link is not None and confidence < (self.nil_threshold or 0):
            mention.link = None
            mention.confidence[LINK] = dict(ranked).get(None, 0.0)


class _Spans(NamedTuple):
    """The fields of a document's mentions that are no answers, a column at a time."""

    places: Sequence[Iterable[Any]]
    """The tokens' starts and ends, the characters' starts and ends, and the texts."""
    heads: Iterable[int | None]
    extras: Iterable[dict[str, Any]]
    parts: Iterable[list[tuple[int, int]] | None]
    probabilities: Iterable[float]


def _spans(prepared: Prepared) -> _Spans:
    document, found = prepared.document, prepared.found
    if found is None:
        given = document.mentions
        *places, heads, parts = (map(getter, given) for getter in _FIELDS)
        carried = ({} if _ANNOTATION.issuperset(m.extra) else _carried(m) for m in given)
        return _Spans(places, heads, carried, parts, (m.confidence[MENTION] for m in given))
    starts, ends = (list(map(itemgetter(side), found["spans"])) for side in (0, 1))
    firsts = list(map(document.word_starts.__getitem__, starts))
    lasts = [document.word_ends[end - 1] for end in ends]
    texts = map(document.text.__getitem__, map(slice, firsts, lasts))
    return _Spans(
        (starts, ends, firsts, lasts, texts),
        found["heads"] or repeat(None),
        ({} for _ in starts),
        repeat(None),
        found["probabilities"],
    )


def _carried(mention: Mention) -> dict[str, Any]:
    """The addresses of the input's link go with it."""
    dropped = _ANNOTATION.union(addresses.KEYS) if mention.link else _ANNOTATION
    return {key: value for key, value in mention.extra.items() if key not in dropped}


def _rows(columns: Mapping[str, Sequence[Any]], count: int) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    for name, column in columns.items():
        for row, value in zip(rows, column, strict=True):
            row[name] = value
    return rows


def _kept(mentions: list[Mention], decisions: Iterator[str], detected: bool) -> list[Mention]:
    """The mentions that the search kept. A user's own spans are never dropped."""
    decided = list(zip(mentions, decisions, strict=False))
    if not detected:
        for mention in mentions:
            mention.confidence.pop(MENTION, None)
        return mentions
    return [mention for mention, decision in decided if decision == KEEP]
