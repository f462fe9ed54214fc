"""Learns the pruning function of the joint search (section 4.3), before or after its weights."""

import warnings
from collections.abc import Callable, Iterable
from functools import cached_property
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from mtsp import _core
from mtsp.errors import MtspWarning
from mtsp.learn import boosting, preferences
from mtsp.learn.checkpoints import digest
from mtsp.learn.learner import Learner, Position, Trained
from mtsp.learn.preferences import Preference
from mtsp.learn.progress import Step
from mtsp.model.core_types import Stage
from mtsp.model.rankers import ActionPruner, Flags, top
from mtsp.model.storage import Contents

Examples = list[tuple[int, Preference]]
"""The paper's R: ranking examples, each with the number of its document."""


def _usable(found: Iterable[tuple[int, Preference]]) -> Examples:
    return [(at, own) for at, own in found if len(own.better) and len(own.worse)]


class Collector:
    """A sample of the training documents' start states, from which pruners are learned."""

    def __init__(self, learner: Learner, starts: _core.Batch) -> None:
        self._learner, self._settings = learner, learner.config.pruner
        order = self._random().permutation(len(starts))
        sizes = np.array([len(own.document.mentions) for own in learner.compiled.train.prepared])
        count = np.searchsorted(np.cumsum(sizes[order]), self._settings.mentions) + 1
        self._starts = starts.subset(sorted(order[:count].tolist()))

    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self._learner.config.seed)

    @cached_property
    def columns(self) -> list[int]:
        return _core.Actions.commonest(self._starts, self._settings.columns, self._learner.threads)

    @cached_property
    def _actions(self) -> _core.Actions:
        return _core.Actions(self._starts, self.columns, self._learner.threads)

    @cached_property
    def _good(self) -> list[Flags]:
        return self._actions.good(self._learner.threads)

    def _good_over_bad(self) -> Examples:
        random, negatives = self._random(), self._settings.negatives
        found = (preferences.good_over_bad(good, negatives, random) for good in self._good)
        return _usable(enumerate(found))

    def _fit(self, examples: Examples) -> _core.Trees:
        from scipy.sparse import csr_matrix

        wanted = [(at, np.concatenate(own).tolist()) for at, own in examples]
        values, columns, starts = self._actions.rows(wanted)
        rows = csr_matrix((values, columns, starts), (len(starts) - 1, len(self.columns)))
        sides = np.array([[len(side) for side in own] for _, own in examples])
        relevance = np.repeat(np.tile(np.array([1, 0], np.float32), len(sides)), sides.ravel())
        settings, seed = self._settings.ranker, self._learner.config.seed
        return boosting.rank(rows, relevance, sides.sum(1), boosting.PAIRWISE, settings, seed)

    def _report(self, alpha: float, done: int, examples: Examples) -> None:
        message = f"α = {alpha}, iteration {done + 1}: {len(examples)} ranking examples"
        self._learner.progress(Step("pruner", message, done, self._settings.iterations))

    def agnostic(self, alpha: float) -> _core.Trees | None:
        """Each iteration adds examples for the good actions that the last one pruned."""
        trees, examples = None, self._good_over_bad()
        for done in range(self._settings.iterations if examples else 0):
            if trees is not None:
                scores = self._actions.scores(trees, self._learner.threads)
                pairs = zip(self._good, scores, strict=True)
                found = (preferences.missed_over_weakest(*pair, alpha) for pair in pairs)
                if not (further := _usable(enumerate(found))):
                    break
                examples += further
            self._report(alpha, done, examples)
            trees = self._fit(examples)
        return trees

    def sensitive(self, alpha: float, stage: Stage) -> _core.Trees | None:
        """Each iteration searches the pruned space, and learns to prune all mistakes so far."""
        settings, actions, threads = self._settings, self._actions, self._learner.threads
        trees, random = None, self._random()
        scores = [random.random(len(good), dtype=np.float32) for good in self._good]
        mistakes = [np.zeros_like(good) for good in self._good]
        anchors = self._good_over_bad() if settings.anchored else []
        for done in range(settings.iterations):
            if trees is not None:
                scores = actions.scores(trees, threads)
            found = self._learner.predict(actions.pruned([top(s, alpha) for s in scores]), stage)
            examples = []
            for at, fresh in enumerate(actions.mistakes(found, threads)):
                mistakes[at] |= fresh
                if fresh.any():
                    own = self._good[at], mistakes[at], scores[at], alpha, settings.few
                    examples.append((at, preferences.good_over_mistakes(*own)))
            if not (examples := _usable(examples) + anchors):
                break
            self._report(alpha, done, examples)
            trees = self._fit(examples)
        return trees


class Pruned(NamedTuple):
    """A scoring function with its pruner."""

    stage: Stage
    pruner: ActionPruner | None
    seconds: float
    notes: dict[str, Any]


def _kept(
    learner: Learner, key: str, learn: Callable[[], ActionPruner | None]
) -> tuple[ActionPruner | None, float]:
    """A pruner, and the time that learning it took, whenever that was."""

    def compute() -> Contents:
        began, contents, pruner = perf_counter(), Contents(), learn()
        contents.description["pruner"] = pruner and pruner.put(contents)
        contents.description["seconds"] = perf_counter() - began
        return contents

    contents = learner.checkpoints.get(key, compute)
    own = contents.description
    return own["pruner"] and ActionPruner.get(contents, own["pruner"]), own["seconds"]


def _good_kept(pruner: ActionPruner | None, starts: _core.Batch, threads: int) -> float:
    """The percentage of the good actions that stay."""
    if pruner is None:
        return 100.0
    actions = _core.Actions(starts, pruner.columns, threads)
    good, kept = (
        np.concatenate(actions.good(threads)),
        np.concatenate(pruner.kept(actions, threads)),
    )
    return 100 * float(kept[good].mean()) if good.any() else 100.0


def _at_alpha(
    learner: Learner, start: Position, collector: Collector, complete: Trained | None, alpha: float
) -> Pruned:
    """`complete` is the scoring function of the whole space, for a score-sensitive pruner."""
    config, threads = learner.config, learner.threads
    settings = config.pruner.model_dump(exclude={"alphas"})
    key = digest(start.key, "pruner", complete and complete.key, settings, alpha)

    def learn() -> ActionPruner | None:
        trees = (
            collector.sensitive(alpha, complete.stage) if complete else collector.agnostic(alpha)
        )
        return None if trees is None else ActionPruner(collector.columns, trees, alpha)

    pruner, pruner_seconds = _kept(learner, key, learn)
    if pruner is None:
        message = "the training documents give the pruner no ranking examples, so nothing is pruned"
        warnings.warn(message, MtspWarning, stacklevel=2)

    def prune(batch: _core.Batch) -> tuple[_core.Batch, float]:
        began = perf_counter()
        return pruner.prune(batch, threads) if pruner else batch, perf_counter() - began

    (dev, dev_seconds), trained = prune(start.dev), complete
    if trained is None:
        train, seconds = prune(start.train)
        pruner_seconds += seconds + dev_seconds
        prior = learner.prior(learner.everything)
        trained = learner.train(Position(train, dev, key), prior, f"joint, α = {alpha}")
    began = perf_counter()
    found = learner.predict(dev, trained.stage)
    notes = {
        "alpha": alpha,
        "predict_seconds": dev_seconds + perf_counter() - began,
        "good_kept": _good_kept(pruner, start.dev, threads),
        "dev": learner.judge(found),
        "train_seconds": pruner_seconds + trained.seconds,
        "pruner_seconds": pruner_seconds,
    }
    message = f"α = {alpha} keeps {notes['good_kept']:.1f}% of good actions, dev {notes['dev']:.2f}"
    learner.progress(Step("pruner", message, 1, 1))
    seconds = pruner_seconds + (0 if complete else trained.seconds)
    return Pruned(trained.stage, pruner, seconds, notes)


def learn_pruned(learner: Learner, start: Position) -> Pruned:
    """The joint scoring function and its pruner, at the α that is given or that dev likes best."""
    config, collector, complete = learner.config, Collector(learner, start.train), None
    if config.pruning == "sensitive":
        complete = learner.train(start, learner.prior(learner.everything), "joint")
    alphas = sorted({*config.pruner.alphas}) if config.alpha is None else [config.alpha]
    tried = [_at_alpha(learner, start, collector, complete, alpha) for alpha in alphas]
    best = max(tried, key=lambda own: own.notes["dev"])
    seconds = sum(own.seconds for own in tried) + (complete.seconds if complete else 0)
    notes = {"alpha": best.notes["alpha"], "by_alpha": [own.notes for own in tried]}
    return best._replace(seconds=seconds, notes={"pruning": notes})
