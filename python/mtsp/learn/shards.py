"""The oracle on a cluster. Workers compile their shard once, and keep it between passes.

A shard never changes: the outputs travel with each pass, which can thus be repeated anywhere.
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
from mtsp.learn.compiled import Compiled, core_corpus
from mtsp.learn.oracle import LocalOracle, Loss, Oracle, Vector
from mtsp.model import parts
from mtsp.model.parts import Alias, Classifiers, Search, Stage, Task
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
    held_out: Sequence[Classifiers]


class _Request(NamedTuple):
    """Some documents of one shard, and all that an oracle knows of them."""

    places: list[int]
    start: Outputs
    truth: Outputs
    loss: Loss
    search: Search


def _compile(
    numbers: Sequence[int],
    gold: Sequence[Document],
    prepared: Sequence[Prepared],
    features: int,
    recipe: _Recipe,
) -> _core.Batch:
    kb = None if recipe.kb is None else recipe.kb.core
    lexicon = None if recipe.lexicon_file is None else _core.Lexicon(recipe.lexicon_file)
    compiler = parts.compiler(recipe.config, recipe.tasks, lexicon, kb, recipe.aliases)
    corpus = core_corpus(gold, prepared, recipe.tasks, recipe.layers, kb)
    batch = compiler.compile(corpus, [recipe.held_out[number] for number in numbers], 1, numbers)
    if batch.features() != features:
        raise ClusterError("a worker found other features in the same documents", fix=SAME_RELEASE)
    return batch


def _local(shard: _core.Batch, request: _Request) -> LocalOracle:
    start = shard.subset(request.places).at(request.start)
    oracle = LocalOracle(start, request.loss, request.search, 1)
    oracle.truth = start.at(request.truth)
    return oracle


def _complete(shard: _core.Batch, stage: Stage, request: _Request) -> tuple[list[Vector], Outputs]:
    oracle = _local(shard, request)
    return oracle.complete(stage), oracle.truth.outputs()


def _separate(shard: _core.Batch, stage: Stage, request: _Request) -> list[tuple[Vector, float]]:
    return _local(shard, request).separate(stage)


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
        recipe = _Recipe(
            *(config, compiled.tasks, inputs.layers, inputs.lexicon_file),
            *(compiled.kb, compiled.aliases, compiled.held_out),
        )
        common = workers.place(recipe)
        sizes = [batch.subset([number]).features() for number in range(len(batch))]
        self._shards: list[Future] = []
        self._places: dict[int, tuple[int, int]] = {}
        for shard, numbers in enumerate(_deal(sizes, len(self._homes))):
            documents = [gold[n] for n in numbers], [prepared[n] for n in numbers]
            build = partial(_compile, numbers, *documents, sum(sizes[n] for n in numbers))
            self._shards.append(workers.place(build, common, near=self._homes[shard]))
            self._places |= {number: (shard, place) for place, number in enumerate(numbers)}

    def __call__(
        self, batch: _core.Batch, documents: Sequence[int], loss: Loss, search: Search
    ) -> Oracle:
        members: dict[int, list[int]] = {}
        for at, document in enumerate(documents):
            members.setdefault(self._places[document][0], []).append(at)
        requests = {}
        for shard, own in members.items():
            places, start = [self._places[documents[at]][1] for at in own], batch.subset(own)
            requests[shard] = _Request(places, start.outputs(), start.outputs(), loss, search)
        return _ShardedOracle(self, requests, [at for own in members.values() for at in own])

    def ask(
        self, function: Callable[..., Result], stage: Stage, requests: dict[int, _Request]
    ) -> list[Result]:
        """Each shard's answer to its request."""
        workers, weights = self._workers, self._workers.place(stage)
        futures = {
            shard: workers.submit(function, [self._shards[shard], weights], own, self._homes[shard])
            for shard, own in requests.items()
        }
        replies = {shard: workers.reply(future) for shard, future in futures.items()}
        for shard, reply in replies.items():
            self._homes[shard] = reply.worker  # It is compiled there, whatever made it move.
        return [reply.value for reply in replies.values()]


class _ShardedOracle:
    def __init__(self, shards: Shards, requests: dict[int, _Request], dealt: list[int]) -> None:
        self._shards, self._requests = shards, requests
        self._order = sorted(range(len(dealt)), key=dealt.__getitem__)

    def __len__(self) -> int:
        return len(self._order)

    def _in_order(self, answers: Sequence[list[Any]]) -> list[Any]:
        dealt = [answer for own in answers for answer in own]
        return [dealt[at] for at in self._order]

    def complete(self, stage: Stage) -> list[Vector]:
        answers = self._shards.ask(_complete, stage, self._requests)
        for shard, (_, truth) in zip(list(self._requests), answers, strict=True):
            self._requests[shard] = self._requests[shard]._replace(truth=truth)
        return self._in_order([changes for changes, _ in answers])

    def separate(self, stage: Stage) -> list[tuple[Vector, float]]:
        return self._in_order(self._shards.ask(_separate, stage, self._requests))
