"""Every architecture is a schedule over the one search."""

from dataclasses import dataclass

from mtsp import _core
from mtsp.model.core_types import Search, Stage
from mtsp.model.rankers import ActionPruner, Greedy


@dataclass(frozen=True)
class Schedule:
    """Where the search starts, and the stages that follow."""

    stages: tuple[Stage, ...] = ()
    cycles: int = 1
    """The most times that `stages` are gone through."""
    first: tuple[Stage, ...] = ()
    """Stages that only make the start state."""
    random_seed: int | None = None
    """The seed of a random start state."""
    greedy: Greedy | None = None
    """Prune-and-Score, which makes the start state's clusters."""
    pruner: ActionPruner | None = None
    """What prunes the start state's actions."""

    def start(self, batch: _core.Batch, search: Search, threads: int) -> _core.Batch:
        """The start states, given the output of the classifiers."""
        if self.random_seed is not None:
            batch = batch.randomised(self.random_seed)
        if self.greedy is not None:
            batch = self.greedy.policy.run(batch, threads)
        if self.first:
            batch = batch.predict(self.first, 1, search, threads)
        return batch if self.pruner is None else self.pruner.prune(batch, threads)

    def run(self, batch: _core.Batch, search: Search, threads: int) -> _core.Batch:
        """The final outputs, given the output of the classifiers."""
        return self.start(batch, search, threads).predict(self.stages, self.cycles, search, threads)

    def deciding(self, task: int) -> Stage | None:
        """The last stage that may change a task."""
        stages = reversed((*self.first, *self.stages))
        return next((stage for stage in stages if task in stage.free), None)
