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
AGAIN = "+"
"""What the core's name for a task gains for each earlier task of that name."""
REPLACED = "~"
"""Starts the name of a label task of an adapted model that a later task stands in for."""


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


class Opinion(NamedTuple):
    """An antecedent classifier of its own, and its share of the probability."""

    first_pass: _core.Weights
    weights: _core.Weights
    share: float


class Corrections(NamedTuple):
    """What adapting a model has added to the answers of the sources before it."""

    extending: Sequence[int] = ()
    """The tasks whose labels start with those of the task that they replace."""
    tasks: Sequence[_core.Weights | None] = ()
    floor: float = 0.0
    """The least log-probability that an option starts from."""
    mentions: _core.Weights | None = None
    """What drops and adds mentions."""
    threshold: float = 0.5
    """The probability from which it adds one."""
    opinion: Opinion | None = None
    leans: Sequence[float] = ()
    """For each task, what is then added to the log-probability of a new cluster or of NIL."""


Source = _core.Detector | NetworkSource | Classifiers | Corrections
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


def as_trained(tasks: Sequence[Task]) -> list[Task]:
    """The tasks as the core knows them. A task's name says where its weights are, so one that was
    replaced keeps its own, and each that replaced it has a further `+`.
    """
    names = [task.name.lstrip(REPLACED) or task.name for task in tasks]
    if len(set(names)) == len(names):
        return list(tasks)
    return [Task(n + AGAIN * names[:at].count(n), tasks[at].labels) for at, n in enumerate(names)]


def shown(tasks: Sequence[Task]) -> list[int]:
    """The places of the tasks that no later one has replaced."""
    names = [task.name for task in tasks]
    return [at for at, n in enumerate(names) if not (n[:1] == REPLACED and n[1:] in names)]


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
        as_trained(tasks),
        config.features.model_dump() | {"scoring_bits": config.features.scoring_bits},
        lexicon,
        kb,
        [(alias.key, entity, alias.documents) for alias, entity in found if entity is not None],
    )
