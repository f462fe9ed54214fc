"""Brings an encoder into the search: networks correct the classifiers' log-probabilities."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from mtsp import _core
from mtsp.config import Network
from mtsp.model.core_types import Stage, Task
from mtsp.model.encoder import Encoded, Encoder, Vectors
from mtsp.model.format1 import features
from mtsp.model.format1.features import Options, Question, Whitening
from mtsp.model.format1.network import NAMES, Floats, Parameters, corrected
from mtsp.model.preparation import Prepared
from mtsp.model.storage import Contents

_KEPT_ENTITIES = 50_000
_REST = "and the floor"
"""The end of the core's name for what no template explains, which includes the networks' part."""
_lock = threading.Lock()
_limits: list[Any] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's sums depend on its threads. Their number is restored when the last user leaves."""
    from threadpoolctl import threadpool_limits

    with _lock:
        _limits.append(None if _limits else threadpool_limits(1, "blas"))
    try:
        yield
    finally:
        with _lock:
            if (first := _limits.pop()) is not None:
                first.restore_original_limits()


def entity_texts(kb: _core.KnowledgeBase, entities: Sequence[int]) -> list[tuple[str, str]]:
    """Each entity's title, and its description or else its types."""
    entries = map(kb.entity, entities)
    return [(own["name"], own["description"] or ", ".join(own["types"])) for own in entries]


class Reader(NamedTuple):
    """Turns compiled documents into the questions of each task."""

    tasks: Sequence[Task]
    settings: Network
    heads: int
    """The encoder's attention heads."""
    describe: Callable[[list[int]], Vectors]

    def __call__(
        self, whitening: Whitening, prepared: Sequence[Prepared], batch: _core.Batch
    ) -> Iterator[list[Question]]:
        """For each document, one for each task."""
        rows, size = (
            np.array(batch.describe(), np.intp).reshape(-1, 3),
            self.settings.pair_dimensions,
        )
        for at, (document, _, encoded, *_) in enumerate(prepared):
            assert encoded is not None
            own, rows = np.split(rows, [len(document.mentions)])
            mentions, questions = features.mentions(document, encoded.vectors, own, whitening), []
            for place, task in enumerate(self.tasks):
                options = Options.of(batch, at, place)
                if task.kind == "antecedent":
                    question = features.antecedents(mentions, options, size, encoded, self.heads)
                elif task.kind == "candidate":
                    question = features.links(
                        mentions, options, size, lambda ids: whitening(self.describe(ids))
                    )
                else:
                    question = features.labels(mentions, options)
                questions.append(question)
            yield questions


def rescored(
    batch: _core.Batch,
    tasks: Sequence[Task],
    questions: Iterator[list[Question]],
    networks: Sequence[Sequence[Sequence[Parameters]]],
) -> _core.Batch:
    """The batch under the mean corrections of `networks`, which are by document and task."""
    scores: list[list[Floats]] = [[np.empty(0, np.float32)] for _ in tasks]
    for document, (asked, own) in enumerate(zip(questions, networks, strict=True)):
        for at, (choices, places) in enumerate(asked):
            options = Options.of(batch, document, at)
            new = options.scores.copy()
            new[places] = corrected(own[at], choices)
            if tasks[at].kind == "candidate":
                new = np.where(features.inherited(options), new[options.first], new)
            scores[at].append(new)
    return batch.rescored([(at, np.concatenate(own)) for at, own in enumerate(scores)])


def with_encoder(
    features: list[tuple[str, float]],
    batches: tuple[_core.Batch, _core.Batch],
    variable: tuple[int, int],
    values: tuple[int, int],
    stage: Stage | None,
) -> list[tuple[str, float]]:
    """The parts of `Batch.explain` for a mention and task, with what the networks gave the first
    of `values` over the second. `batches` are those before and after the networks.
    """
    (mention, task), totals = variable, dict(features)
    old, new = (Options.of(batch, 0, task) for batch in batches)
    chosen, rival = (
        np.flatnonzero((old.mention == mention) & (old.values == v))[0] for v in values
    )
    floor = -np.inf if stage is None else _core.SCORE_FLOOR
    changes = np.maximum(new.scores, floor) - np.maximum(old.scores, floor)
    share = float(changes[chosen] - changes[rival])
    if stage is not None:
        _, indices, weights = stage.weights.entries()
        share *= float(weights[indices == task].sum())
    for name in totals:
        if name.endswith(_REST):
            totals[name] -= share
    return [*totals.items(), ("encoder", share)]


class Rescorer(NamedTuple):
    """All that is learned over an encoder's vectors."""

    whitening: Whitening
    networks: tuple[tuple[Parameters, ...], ...]
    """For each task, one that was trained without each fold."""

    def __call__(
        self, reader: Reader, prepared: Sequence[Prepared], batch: _core.Batch
    ) -> _core.Batch:
        """Unseen documents under the mean of each task's networks."""
        questions = reader(self.whitening, prepared, batch)
        with one_blas_thread():
            return rescored(batch, reader.tasks, questions, [self.networks] * len(batch))

    def put(self, contents: Contents) -> dict[str, Any]:
        """Add the arrays to `contents`, and return their description."""
        contents.arrays |= {f"whitening.{k}": v for k, v in self.whitening._asdict().items()}
        for task, networks in enumerate(self.networks):
            for fold, weights in enumerate(networks):
                contents.arrays |= {f"network{task}.{fold}.{k}": v for k, v in weights.items()}
        return {"networks": [len(networks) for networks in self.networks]}

    @classmethod
    def get(cls, contents: Contents, description: Mapping[str, Any]) -> "Rescorer":
        """What `put` added."""

        def array(name: str) -> Floats:
            if not np.isfinite(values := contents.arrays[name].astype("=f4")).all():
                raise ValueError(f"{name} is not finite")
            return values

        networks = (
            tuple({k: array(f"network{task}.{fold}.{k}") for k in NAMES} for fold in range(count))
            for task, count in enumerate(description["networks"])
        )
        return cls(Whitening(array("whitening.mean"), array("whitening.matrix")), tuple(networks))


class Rescoring:
    """A rescorer at work. Its encoder is loaded at the first prediction, so that a model can
    be inspected without the extra.
    """

    def __init__(
        self,
        rescorer: Rescorer,
        settings: Network,
        tasks: Sequence[Task],
        kb: _core.KnowledgeBase | None,
        load: Callable[[], Encoder],
    ) -> None:
        self._rescorer, self._settings, self._tasks, self._kb = rescorer, settings, tasks, kb
        self._load, self._lock = cache(load), threading.Lock()
        self._kept: dict[int, Vectors] = {}

    def _loaded(self) -> Encoder:
        with self._lock:
            return self._load()

    def encode(self, texts: Sequence[Sequence[str]], threads: int) -> list[Encoded]:
        """What the encoder makes of each list of words."""
        return self._loaded().encode(texts, threads)

    def _describe(self, entities: list[int], threads: int) -> Vectors:
        """The vectors of entities, made when they are first asked for."""
        encoder, pieces = self._loaded(), self._settings.description
        kept = self._kept = self._kept if len(self._kept) < _KEPT_ENTITIES else {}
        if (new := [entity for entity in entities if entity not in kept]) and self._kb is not None:
            vectors = encoder.summarise(entity_texts(self._kb, new), pieces, threads)
            kept.update(zip(new, vectors, strict=True))
        return np.array([kept[own] for own in entities], np.float16).reshape(-1, 2, encoder.width)

    def __call__(
        self, prepared: Sequence[Prepared], batch: _core.Batch, threads: int
    ) -> _core.Batch:
        describe = partial(self._describe, threads=threads)
        reader = Reader(self._tasks, self._settings, self._loaded().heads, describe)
        return self._rescorer(reader, prepared, batch)
