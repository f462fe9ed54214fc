"""The one learner, which trains any stage of any architecture."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from time import perf_counter
from typing import NamedTuple

from mtsp import _core
from mtsp.config import Config, Costs
from mtsp.learn import ssvm
from mtsp.learn.checkpoints import Checkpoints, digest
from mtsp.learn.oracle import LocalOracle, Loss, Oracle, OracleFactory
from mtsp.learn.problems import Compiled, folds
from mtsp.learn.progress import Progress, Step, silent
from mtsp.model.core_types import Search, Stage
from mtsp.model.schedule import Schedule
from mtsp.model.storage import Contents

_STACKING_FOLDS = 2


class Position(NamedTuple):
    """The outputs of the training and dev documents after some stages."""

    train: _core.Batch
    dev: _core.Batch
    key: str
    """A name for all that led here."""
    seconds: float = 0.0
    """The time that those stages took to train, whenever that was."""


class Trained(NamedTuple):
    """A stage, and what it took."""

    stage: Stage
    passes: int
    key: str
    seconds: float


@dataclass(frozen=True)
class Learner:
    """A compiled corpus with the settings of one run."""

    compiled: Compiled
    config: Config
    threads: int
    checkpoints: Checkpoints
    progress: Progress = silent
    oracles: OracleFactory | None = None
    """Where the oracle passes run, if not in this process."""

    @property
    def search(self) -> Search:
        return Search.of(self.config)

    @property
    def everything(self) -> tuple[int, ...]:
        """All tasks."""
        return tuple(range(len(self.compiled.tasks)))

    def origin(self) -> Position:
        """The outputs of the classifiers."""
        return Position(self.compiled.train.batch, self.compiled.dev.batch, self.compiled.key)

    def prior(self, free: Sequence[int], visible: Sequence[int] = ()) -> Stage:
        """The untrained stage, which agrees with the classifiers if it sees their scores."""
        others = tuple(task for task in visible if task not in free)
        return Stage(self.compiled.prior, tuple(free), others)

    def predict(self, batch: _core.Batch, *stages: Stage, cycles: int = 1) -> _core.Batch:
        return Schedule(stages, cycles).run(batch, self.search, self.threads)

    def judge(self, dev: _core.Batch, tasks: Sequence[int] = ()) -> float:
        """How good these outputs of dev are at some tasks, or at all."""
        return self.compiled.judge(dev, tasks or self.everything, self.config.svm.criterion)

    def _oracle(self, batch: _core.Batch, documents: Sequence[int]) -> Oracle:
        svm = self.config.svm
        costs = (svm.costs.get(task.name, Costs()) for task in self.compiled.tasks)
        loss = Loss([(own.wrong, own.missed, own.spurious) for own in costs], svm.loss == "bcubed")
        if self.oracles is not None:
            return self.oracles(batch.subset(documents), documents, loss, self.search)
        return LocalOracle(batch.subset(documents), loss, self.search, self.threads)

    def train(self, position: Position, prior: Stage, name: str, prior_key: str = "") -> Trained:
        """Train a stage that searches from `position`. `prior_key` names a learned prior."""
        svm, seed = self.config.svm, self.config.seed
        key = digest(position.key, prior[1:], prior_key, self.search, svm.model_dump())

        def report(number: int, result: ssvm.Pass, score: float) -> None:
            message = (
                f"pass {number} (round {result.round + 1}): objective {result.objective:.2f}, "
                f"{result.added} new of {result.constraints} constraints, dev {score:.2f}"
            )
            self.progress(Step(name, message, number, svm.rounds * svm.passes))

        def judge(stage: Stage) -> float:
            return self.judge(self.predict(position.dev, stage), stage.free)

        def compute() -> Contents:
            began, contents = perf_counter(), Contents()
            oracle = self._oracle(position.train, range(len(position.train)))
            stage, passes = ssvm.fit(oracle, prior, svm, seed, judge, report)
            contents.put("weights", stage.weights)
            contents.description = {"passes": passes, "seconds": perf_counter() - began}
            return contents

        contents = self.checkpoints.get(key, compute)
        stage, own = prior._replace(weights=contents.get("weights")), contents.description
        return Trained(stage, own["passes"], key, own["seconds"])

    def advance(self, position: Position, prior: Stage, trained: Trained) -> Position:
        """The position after a stage, for the next stage to learn from.

        A stage that weighs only out-of-fold scores and a few general features is as good on its
        training documents as on others. One that has the classifiers' own features is not, so its
        training outputs come from stages that were trained without them.
        """
        began, count = perf_counter(), len(position.train)
        if self.config.features.intra == "scores" or count < 2:
            train = self.predict(position.train, trained.stage)
        else:
            others = folds(count, _STACKING_FOLDS)

            def refit(documents: Sequence[int]) -> _core.Weights:
                oracle = self._oracle(position.train, documents)
                passes = ssvm.passes(oracle, prior, self.config.svm, self.config.seed)
                return [*islice(passes, trained.passes)][-1].stage.weights

            def compute() -> Contents:
                contents, tables = Contents(), [*map(refit, others)]
                contents.description = {
                    "tables": [contents.put(str(at), table) for at, table in enumerate(tables)],
                    "seconds": perf_counter() - began,
                }
                return contents

            refitted = self.checkpoints.get(f"{trained.key} refitted", compute)
            began = perf_counter() - refitted.description["seconds"]
            tables = map(refitted.get, refitted.description["tables"])
            order = [range(fold, count, len(others)) for fold in range(len(others))]
            batches = [
                self.predict(position.train.subset(documents), prior._replace(weights=weights))
                for documents, weights in zip(order, tables, strict=True)
            ]
            dealt = [document for documents in order for document in documents]
            train = sum(batches[1:], batches[0]).subset(sorted(range(count), key=dealt.__getitem__))
        dev = self.predict(position.dev, trained.stage)
        seconds = position.seconds + trained.seconds + perf_counter() - began
        return Position(train, dev, trained.key, seconds)
