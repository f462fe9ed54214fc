"""The oracle on a cluster. Workers compile their shard once, and keep it between passes.

Nothing on a worker ever changes: a stage's start states go out once and the right outputs travel
with each pass, which can thus be repeated anywhere.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mtsp import _core
from mtsp.cluster.tasks import SAME_RELEASE
from mtsp.cluster.workers import Future, Workers
from mtsp.config import Config
from mtsp.document import Document
from mtsp.errors import ClusterError
from mtsp.kb import KnowledgeBase
from mtsp.learn.oracle import LocalOracle, Loss, Oracle, Vector
from mtsp.learn.problems import Compiled, core_corpus
from mtsp.model import core_types
from mtsp.model.core_types import Alias, Search, Source, Stage, Task
from mtsp.model.preparation import Prepared

Outputs = NDArray[np.uint16]
Result = TypeVar("Result")


class _Recipe(NamedTuple):
    """What all shards are compiled with."""

    config: Config
    tasks: Sequence[Task]
    layers: Sequence[str]
    lexicon_file: bytes | None
    kb: KnowledgeBase | None
    aliases: Sequence[Alias]
    held_out: Sequence[Sequence[Source]]
    partial: bool


class _Start(NamedTuple):
    """Some documents of one shard, and all that earlier stages have made of them."""

    places: list[int]
    scores: list[NDArray[np.float32]]
    """For each task. An encoder or a ranker may have replaced the classifier's."""
    outputs: Outputs
    masks: NDArray[np.bool_] | None
    features: int

    def restore(self, shard: _core.Batch) -> _core.Batch:
        batch = shard.subset(self.places)
        replaced = [
            (task, scores)
            for task, scores in enumerate(self.scores)
            if not np.array_equal(scores, batch.classified(task)[2])
        ]
        batch = batch.rescored(replaced) if replaced else batch
        if batch.features() != self.features:
            cause = "a worker found other features in the same documents"
            raise ClusterError(cause, fix=SAME_RELEASE)
        return batch.at(self.outputs).masked(self.masks)


class _Request(NamedTuple):
    """What a pass needs beside the start states and the weights."""

    truth: Outputs
    loss: Loss
    search: Search


def _compile(
    numbers: Sequence[int],
    gold: Sequence[Document],
    prepared: Sequence[Prepared],
    recipe: _Recipe,
) -> _core.Batch:
    kb = None if recipe.kb is None else recipe.kb.core
    lexicon = None if recipe.lexicon_file is None else _core.Lexicon(recipe.lexicon_file)
    compiler = core_types.compiler(recipe.config, recipe.tasks, lexicon, kb, recipe.aliases)
    corpus = core_corpus(gold, prepared, recipe.tasks, recipe.layers, kb, recipe.partial)
    return compiler.compile(corpus, [recipe.held_out[number] for number in numbers], 1, numbers)


def _local(start: _core.Batch, request: _Request) -> LocalOracle:
    oracle = LocalOracle(start, request.loss, request.search, 1)
    oracle.truth = start.at(request.truth)
    return oracle


def _complete(start: _core.Batch, stage: Stage, request: _Request) -> tuple[list[Vector], Outputs]:
    oracle = _local(start, request)
    return oracle.complete(stage), oracle.truth.outputs()


def _separate(start: _core.Batch, stage: Stage, request: _Request) -> list[tuple[Vector, float]]:
    return _local(start, request).separate(stage)


def _deal(sizes: Sequence[int], count: int) -> list[list[int]]:
    """At most `count` groups of about equal size: each item, largest first, joins the smallest."""
    groups: list[list[int]] = [[] for _ in range(min(count, len(sizes)))]
    loads = [0] * len(groups)
    for item in sorted(range(len(sizes)), key=lambda item: -sizes[item]):
        lightest = loads.index(min(loads))
        groups[lightest].append(item)
        loads[lightest] += sizes[item] + 1
    return groups


class Shards:
    """The training documents on a cluster, one shard a thread. It is an `OracleFactory`."""

    def __init__(self, workers: Workers, compiled: Compiled, config: Config) -> None:
        inputs, (gold, prepared, batch) = compiled.inputs, compiled.train
        self._workers, self._homes = workers, workers.threads()
        self._tasks = range(len(compiled.tasks))
        recipe = _Recipe(
            *(config, compiled.tasks, inputs.layers, inputs.lexicon_file),
            *(compiled.kb, compiled.aliases, compiled.held_out, compiled.partial),
        )
        common = workers.place(recipe)
        sizes = [batch.subset([number]).features() for number in range(len(batch))]
        self._shards: list[Future] = []
        self._places: dict[int, tuple[int, int]] = {}
        for shard, numbers in enumerate(_deal(sizes, len(self._homes))):
            documents = [gold[n] for n in numbers], [prepared[n] for n in numbers]
            build = partial(_compile, numbers, *documents)
            self._shards.append(workers.place(build, common, near=self._homes[shard]))
            self._places |= {number: (shard, place) for place, number in enumerate(numbers)}

    def __call__(
        self, batch: _core.Batch, documents: Sequence[int], loss: Loss, search: Search
    ) -> Oracle:
        members: dict[int, list[int]] = {}
        for at, document in enumerate(documents):
            members.setdefault(self._places[document][0], []).append(at)
        starts, requests = {}, {}
        for shard, own in members.items():
            places, part = [self._places[documents[at]][1] for at in own], batch.subset(own)
            scores = [part.classified(task)[2] for task in self._tasks]
            start = _Start(places, scores, part.outputs(), part.masks(), part.features())
            home = self._homes[shard]
            starts[shard] = self._workers.place(start.restore, self._shards[shard], near=home)
            requests[shard] = _Request(start.outputs, loss, search)
        dealt = [at for own in members.values() for at in own]
        return _ShardedOracle(self, starts, requests, dealt)

    def ask(
        self,
        function: Callable[..., Result],
        stage: Stage,
        starts: dict[int, Future],
        requests: dict[int, _Request],
    ) -> list[Result]:
        """Each shard's answer to its request."""
        workers, weights = self._workers, self._workers.place(stage)
        futures = {
            shard: workers.submit(function, [starts[shard], weights], own, self._homes[shard])
            for shard, own in requests.items()
        }
        replies = {shard: workers.reply(future) for shard, future in futures.items()}
        for shard, reply in replies.items():
            self._homes[shard] = reply.worker  # It is compiled there, whatever made it move.
        return [reply.value for reply in replies.values()]


class _ShardedOracle:
    def __init__(
        self,
        shards: Shards,
        starts: dict[int, Future],
        requests: dict[int, _Request],
        dealt: list[int],
    ) -> None:
        self._shards, self._starts, self._requests = shards, starts, requests
        self._order = sorted(range(len(dealt)), key=dealt.__getitem__)

    def __len__(self) -> int:
        return len(self._order)

    def _in_order(self, answers: Sequence[list[Any]]) -> list[Any]:
        dealt = [answer for own in answers for answer in own]
        return [dealt[at] for at in self._order]

    def complete(self, stage: Stage) -> list[Vector]:
        answers = self._shards.ask(_complete, stage, self._starts, self._requests)
        for shard, (_, truth) in zip(list(self._requests), answers, strict=True):
            self._requests[shard] = self._requests[shard]._replace(truth=truth)
        return self._in_order([changes for changes, _ in answers])

    def separate(self, stage: Stage) -> list[tuple[Vector, float]]:
        return self._in_order(self._shards.ask(_separate, stage, self._starts, self._requests))
