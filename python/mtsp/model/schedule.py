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

    @property
    def policy(self) -> _core.Policy | None:
        """Prune-and-Score as the core takes it."""
        return None if self.greedy is None else self.greedy.policy

    def run(self, batch: _core.Batch, search: Search, threads: int) -> _core.Batch:
        """The final outputs, given those that the evidence alone makes."""
        return batch.run(self, search, threads)

    def deciding(self, task: int) -> Stage | None:
        """The last stage that may change a task."""
        stages = reversed((*self.first, *self.stages))
        return next((stage for stage in stages if task in stage.free), None)
