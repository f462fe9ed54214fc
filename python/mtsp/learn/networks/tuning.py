"""Tunes a model's network on a user's documents, or trains new heads over an encoder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mtsp import _core
from mtsp.document import Document
from mtsp.document.model import COREF
from mtsp.learn.networks import rehearsal
from mtsp.learn.networks.batch import Batch
from mtsp.learn.networks.cutting import parts
from mtsp.learn.networks.fitting import Rates, fit, steps
from mtsp.learn.networks.lessons import COMPLETE, UNKNOWN, Floats, Lesson, headed, lesson
from mtsp.learn.networks.scaffold import Scaffold
from mtsp.learn.networks.tunable import Tunable
from mtsp.learn.progress import Progress, Step
from mtsp.metrics.matching import cluster_numbers
from mtsp.model import neural

_PART = 1100
"""The most words in a lesson, and in a step."""
_LEAST_STEPS = 12
"""In one pass, which a small corpus needs smaller steps for."""
_TABLE = 4.0
"""How much faster the embeddings learn, of which a step sees few."""
_WARM_UP_PASSES, _WARM_UP_RATE = 12, 1.5e-3
_CLOSING_RATE = 0.5
_NO_TYPES = ("",)


class Settings(NamedTuple):
    """One run's. The folder `work` keeps the checkpoints and the frozen layers' states."""

    passes: int
    rate: float
    partial: bool
    detects: bool
    """Whether a corpus that is not `partial` says what a mention is."""
    seed: int
    work: Path
    progress: Progress


@contextmanager
def session(seed: int, threads: int) -> Iterator[None]:
    """Leaves PyTorch's threads and random numbers as the caller had them."""
    before = torch.get_num_threads()
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        torch.set_num_threads(threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def _cut(document: Document, partial: bool) -> list[Document]:
    """In a whole corpus, a mention without a cluster is alone in one."""
    if COREF in document.tasks and not partial:
        pairs = zip(document.mentions, cluster_numbers(document.mentions), strict=True)
        document = replace(document, mentions=[replace(m, cluster=own) for m, own in pairs])
    return parts(document, _PART)


def _lesson(part: Document, labels: neural.Labels) -> Lesson:
    """A user's type is a name, whatever `lesson` would make of it."""
    plain = replace(part, mentions=[replace(own, type=None) for own in part.mentions])
    types = [[own.type == name for name in labels.types] for own in part.mentions]
    certain = np.array(types, np.float32).reshape(-1, len(labels.types))
    return replace(lesson(plain, COMPLETE, labels), types=certain)


def _mixtures(old: Sequence[str], new: Sequence[str], likenesses: Floats) -> Floats:
    """A type that the network has is itself. Another starts from those that it gave instead."""
    same = np.array([[own == other for other in old] for own in new], np.float32)
    counts = np.where(same.any(axis=1, keepdims=True), same, likenesses + 0.01)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True), np.float32)


def _with_syntax(documents: Sequence[Document]) -> list[Document]:
    """Those that lack a tree teach none, unless all do."""
    if not any(own.upos and own.governors and own.relations for own in documents):
        documents = [*map(Scaffold(documents), documents)]
    return [replace(own, xpos=own.xpos or own.upos) for own in documents]


def _labels(documents: Sequence[Document], types: tuple[str, ...]) -> neural.Labels:
    def values(layer: str) -> tuple[str, ...]:
        return tuple(sorted({value for own in documents for value in getattr(own, layer) or ()}))

    return neural.Labels(types or _NO_TYPES, *map(values, ("upos", "xpos", "relations")))


class Tuner:
    """A network, and the lessons of each document. The documents' mentions are in order."""

    def __init__(self, tunable: Tunable, lessons: list[list[Lesson]], settings: Settings) -> None:
        self._tunable, self._lessons, self._settings = tunable, lessons, settings
        self._random = Random(settings.seed)
        # The corpus's scheme is the one to learn.
        tunable.network.heads.foreign.requires_grad_(False)

    @classmethod
    def of(
        cls,
        start: neural.Network,
        documents: Sequence[Document],
        types: tuple[str, ...],
        settings: Settings,
    ) -> "Tuner":
        """`start` is to give `types`, and to keep all that the documents leave open."""
        tunable, labels = Tunable.of(start, settings.work), start.design.labels
        wanted, each = labels._replace(types=types), []
        for at, document in enumerate(documents):
            settings.progress(Step("reading", "", at, len(documents)))
            cut = _cut(document, settings.partial)
            scores = [tunable.scores(start, part) for part in cut]
            each.append([*zip(cut, (_lesson(own, wanted) for own in cut), scores, strict=True)])
        if types != labels.types:
            likenesses = sum(rehearsal.likenesses(*own[1:]) for rows in each for own in rows)
            tunable.retype(types, _mixtures(labels.types, types, np.asarray(likenesses)))

        def rehearsed(part: Document, gold: Lesson, scores: "_core.Scores") -> Lesson:
            given = part, gold, scores, labels, types
            return rehearsal.rehearsed(*given, partial=settings.partial, detects=settings.detects)

        lessons = [[rehearsed(*own) for own in rows] for rows in each]
        return cls(tunable, lessons, settings)

    @classmethod
    def over(
        cls, encoder: str, documents: Sequence[Document], types: tuple[str, ...], settings: Settings
    ) -> "Tuner":
        """A new network. It has nothing to rehearse, so its mentions are the labelled ones."""
        documents = _with_syntax(documents)
        labels, scaffold = _labels(documents, types), Scaffold(documents)

        def whole(part: Document) -> Lesson:
            own = _lesson(part, labels)
            tree = own.syntax
            if tree is None:
                tree = np.full((len(part.words), 4), UNKNOWN)
                tree[:, 2] = scaffold(part).governors or []
            spans, scheme = headed(own.spans, tree, labels), COMPLETE
            scheme = scheme._replace(closed=not settings.partial)
            return replace(own, spans=spans, edges=spans, scheme=scheme)

        lessons = [[*map(whole, _cut(own, settings.partial))] for own in documents]
        sample = [own.document for rows in lessons for own in rows]
        return cls(Tunable.over(encoder, labels, sample, settings.work), lessons, settings)

    def _fit(
        self,
        name: str,
        documents: Sequence[int],
        passes: int,
        rates: Rates,
        vectors: Callable[[Batch], Tensor] | None = None,
    ) -> None:
        lessons = [own for at in documents for own in self._lessons[at]]
        words = min(_PART, -(-sum(len(own.document.words) for own in lessons) // _LEAST_STEPS))
        plan = [step for _ in range(passes) for step in steps(lessons, words, self._random)]
        progress = self._settings.progress
        fit(
            *(self._tunable.network, plan, rates, self._settings.work / f"{name}.pt"),
            lambda line: progress(Step(name, line.removeprefix(f"{name}: "))),
            vectors,
            lambda done: progress(Step(name, "", done, len(plan))),
        )

    def warm_up(self, documents: Sequence[int]) -> None:
        """New heads first learn alone, from vectors that are computed once."""
        known = {id(own.document): own.document for at in documents for own in self._lessons[at]}
        kept = cache(lambda key: self._tunable.vectors(known[key]).half())

        def vectors(batch: Batch) -> Tensor:
            return torch.cat([kept(id(own)) for own in batch.documents]).float()

        rates = Rates(0, _WARM_UP_RATE, _WARM_UP_RATE * _TABLE)
        self._fit("heads", documents, _WARM_UP_PASSES, rates, vectors)

    def tuned(self, documents: Sequence[int]) -> neural.Network:
        """The network, once trunk and heads have learned from these documents."""
        passes, rate = self._settings[:2]
        self._fit("network", documents, passes, Rates(rate, rate, rate * _TABLE, decay=0))
        return self._tunable.stored()

    def closed(self, held: Sequence[int]) -> neural.Network:
        """The network after a closing round on the `held` documents, and as many others."""
        others = [at for at in range(len(self._lessons)) if at not in held]
        documents = [*held, *self._random.sample(others, min(len(held), len(others)))]
        passes, rate = -(-self._settings.passes // 2), self._settings.rate * _CLOSING_RATE
        self._fit("closing", documents, passes, Rates(rate, rate, rate * _TABLE, decay=0))
        return self._tunable.stored()
