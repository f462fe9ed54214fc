"""What boosted trees do in prediction. The core evaluates them, so XGBoost is not imported."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtsp import _core
from mtsp._core import top as top
from mtsp.errors import ModelError
from mtsp.model.storage import Contents

FEATURES = 1
"""The version of Prune-and-Score's features, which its trees address by place."""

Flags = NDArray[np.bool_]
Scores = NDArray[np.float32]


def _put(contents: Contents, name: str, trees: _core.Trees | None) -> str | None:
    if trees is None:
        return None
    contents.files[name] = trees.json
    return name


def _get(contents: Contents, name: str | None) -> _core.Trees | None:
    return None if name is None else _core.Trees(contents.files[name])


class Greedy(NamedTuple):
    """Prune-and-Score's policy. A ranker that is absent leaves the classifier's order."""

    b: int | None
    """The actions that the pruner keeps, or `None` for all."""
    pruner: _core.Trees | None = None
    scorer: _core.Trees | None = None
    bias: float = 0.0
    """What the scorer adds to every MERGE."""

    @property
    def policy(self) -> _core.Policy:
        return _core.Policy(self.b, self.pruner, self.scorer, self.bias)

    def put(self, contents: Contents) -> dict[str, Any]:
        """Add the trees to `contents`, and return the description."""
        return {
            "features": FEATURES,
            "b": self.b,
            "bias": self.bias,
            "pruner": _put(contents, "coref-pruner.json", self.pruner),
            "scorer": _put(contents, "coref-scorer.json", self.scorer),
        }

    @classmethod
    def get(cls, contents: Contents, description: Mapping[str, Any]) -> "Greedy":
        """The reverse of `put`."""
        if description["features"] != FEATURES:
            raise ModelError(
                f"its rankers read version {description['features']} of the entity features, "
                f"and this release has version {FEATURES}",
                fix="Train the model again, or use the release that wrote it.",
            )
        pruner, scorer = (_get(contents, description[name]) for name in ("pruner", "scorer"))
        return cls(description["b"], pruner, scorer, description["bias"])


class ActionPruner(NamedTuple):
    """The paper's pruning function P, and the share α of a start state's actions that it keeps."""

    columns: list[int]
    """The weight index of each feature of Ψ that the trees see."""
    trees: _core.Trees
    alpha: float

    def kept(self, actions: _core.Actions, threads: int) -> list[Flags]:
        """For each document, whether each action stays."""
        return [top(scores, self.alpha) for scores in actions.scores(self.trees, threads)]

    def prune(self, batch: _core.Batch, threads: int) -> _core.Batch:
        """The same start states, with their pruned action sets."""
        actions = _core.Actions(batch, self.columns, threads)
        return actions.pruned(self.kept(actions, threads))

    def put(self, contents: Contents) -> dict[str, Any]:
        """Add the trees and the columns to `contents`, and return the description."""
        contents.arrays["pruner.columns"] = np.array(self.columns, dtype="<u4")
        return {"alpha": self.alpha, "trees": _put(contents, "pruner.json", self.trees)}

    @classmethod
    def get(cls, contents: Contents, description: Mapping[str, Any]) -> "ActionPruner":
        """The reverse of `put`."""
        if not 0 < description["alpha"] <= 1:
            raise ValueError("α is not between 0 and 1")
        trees = _core.Trees(contents.files[description["trees"]])
        return cls(contents.arrays["pruner.columns"].tolist(), trees, description["alpha"])
