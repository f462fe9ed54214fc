"""The small values that the model and the core pass between them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from mtsp import _core
from mtsp.config import Config
from mtsp.document.model import COREF, LINK

MENTION = "mention"
"""The label task that keeps or drops a detected mention."""
DROP, KEEP = "drop", "keep"


class Task(NamedTuple):
    """A task. Any name but `coref` and `link` is a label task."""

    name: str
    labels: tuple[str, ...] = ()

    @property
    def kind(self) -> Literal["antecedent", "candidate", "label"]:
        return "antecedent" if self.name == COREF else "candidate" if self.name == LINK else "label"


class Classifiers(NamedTuple):
    """The sparse classifiers: the first pass over antecedents, and one for each task.

    They abstain from a task that has none.
    """

    first_pass: _core.Weights | None
    tasks: tuple[_core.Weights | None, ...]


class NetworkSource(NamedTuple):
    """A network, the task that takes its types, and the values of its `Design`."""

    network: _core.Network
    types: str | None
    window: int
    best: int
    faint: float
    voice: float


Source = _core.Detector | NetworkSource | Classifiers
"""A source of evidence. Of a model's sources, the first that answers a question leads."""


class Stage(NamedTuple):
    """A scoring function, the tasks that it may change, and the others that it sees."""

    weights: _core.Weights
    free: tuple[int, ...]
    visible: tuple[int, ...] = ()


class Search(NamedTuple):
    """How the core searches."""

    width: int
    steps: int
    tree_moves: bool

    @classmethod
    def of(cls, config: Config) -> "Search":
        return cls(config.beam, config.search.steps, config.search.tree_moves)


class Alias(NamedTuple):
    """The hash of a name, the id to which training documents link it, and those documents."""

    key: int
    id: str
    documents: list[int]


def table(bits: int) -> _core.Weights:
    """A table of weights that are all zero."""
    return _core.Weights(2**bits + _core.PADDING, np.zeros(0, np.uint32), np.zeros(0, np.float32))


def compiler(
    config: Config,
    tasks: Sequence[Task],
    lexicon: _core.Lexicon | None,
    kb: _core.KnowledgeBase | None,
    aliases: Sequence[Alias],
) -> _core.Compiler:
    """The compiler of these tasks. An alias counts only if the knowledge base has its id."""
    found = [(alias, kb.find(alias.id)) for alias in aliases] if kb is not None else []
    return _core.Compiler(
        tasks,
        config.features.model_dump() | {"scoring_bits": config.features.scoring_bits},
        lexicon,
        kb,
        [(alias.key, entity, alias.documents) for alias, entity in found if entity is not None],
    )
