"""The two searches that the structured SVM needs of its training documents."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mtsp import _core
from mtsp.model.core_types import Search, Stage

Vector = tuple[NDArray[np.uint32], NDArray[np.float32]]
"""A sparse vector's indices and values."""


class Loss(NamedTuple):
    """Each task's cost of a wrong, a missed and a spurious value; whether 1 − B³ is used."""

    costs: Sequence[tuple[float, float, float]]
    bcubed: bool


class Oracle(Protocol):
    """Training documents, each with a right output h* that can change. Results are in order."""

    def __len__(self) -> int: ...

    def complete(self, stage: Stage) -> list[Vector]:
        """Make h* the best-scoring right output, and return Φ(new h*) − Φ(old h*)."""

    def separate(self, stage: Stage) -> list[tuple[Vector, float]]:
        """For the ŷ with the highest score plus loss, Φ(h*) − Φ(ŷ) and the loss."""


class LocalOracle:
    """An `Oracle` over this process's threads."""

    def __init__(self, batch: _core.Batch, loss: Loss, search: Search, threads: int) -> None:
        self.start = self.truth = batch
        self._loss, self._search, self._threads = loss, search, threads

    def __len__(self) -> int:
        return len(self.start)

    def complete(self, stage: Stage) -> list[Vector]:
        previous, self.truth = self.truth, self.truth.complete(stage, self._search, self._threads)
        return self.truth.differences(previous, stage, self._threads)

    def separate(self, stage: Stage) -> list[tuple[Vector, float]]:
        return self.start.violations(self.truth, stage, self._loss, self._search, self._threads)


OracleFactory = Callable[[_core.Batch, Sequence[int], Loss, Search], Oracle]
"""Makes the oracle of some training documents, given by number, at the outputs of a batch."""
