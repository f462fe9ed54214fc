"""The study as data: each run is a name, a group and some changes to the base configuration."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from mtsp.config import GROUPS, Config
from mtsp.document.model import COREF, LINK
from mtsp.errors import ConfigError, MtspWarning

BEAMS = (1, 5, 10, 20, 40, 60)
C_VALUES = (0.00001, 0.0001, 0.001, 0.01)
ALPHAS = {"agnostic": (0.3, 0.5, 0.7, 0.9), "sensitive": (0.1, 0.3, 0.5, 0.6, 0.7, 0.9)}
KEPT_ACTIONS = (1, 2, 3, 5, 8)
"""Prune-and-Score's b."""
MOST_CYCLES = 6
MOVES = {"": True, "-plain": False}
"""The end of a name, and whether that run's search has tree moves."""
FEATURES = "features"
"""The group that runs only when it is named, because each of its runs compiles the corpus."""

_SET_BY_RUNS = ("arch", "order", "shared_weights", "pruning", "alpha")
_LINK_FEATURES = {"aliases", "context", "descriptions", "relatedness", "embeddings"}


class Run(NamedTuple):
    """One model to train and score."""

    name: str
    group: str
    changes: Mapping[str, Any]

    @property
    def tested(self) -> bool:
        """Whether it is scored on test as well as on dev."""
        return self.group != FEATURES


def base_of(config: Config) -> Config:
    """The configuration of the run `joint`: `config` without what the runs set themselves."""
    default = Config()
    options = [*_SET_BY_RUNS, *(["start"] if config.start not in ("classifiers", "stsp") else [])]
    if reset := [name for name in options if getattr(config, name) != getattr(default, name)]:
        message = f"each run sets its own {', '.join(reset)}, so the configuration's is not used"
        warnings.warn(message, MtspWarning, stacklevel=3)
    return config.changed({name: getattr(default, name) for name in reset})


def orders(tasks: Sequence[str]) -> list[tuple[str, ...]]:
    """Each rotation of the tasks, forwards and backwards. Of up to three tasks, every order."""
    turns = [(*tasks[at:], *tasks[:at]) for at in range(len(tasks))]
    every = {*turns, *(turn[::-1] for turn in turns)}
    return sorted(every, key=lambda order: [*map(tasks.index, order)])


def _architecture(name: str, **changes: Any) -> dict[str, Any]:
    # Only the joint architecture has a choice of start.
    return {"arch": name, "start": "classifiers", **changes}


def _ordered(base: Config, tasks: Sequence[str]) -> Iterator[Run]:
    for group, changes in (
        ("pipeline", _architecture("pipeline")),
        ("cyclic", _architecture("cyclic")),
        ("cyclic-shared", _architecture("cyclic", shared_weights=True)),
    ):
        for order in orders(tasks):
            yield Run("-".join((group, *order)), group, {**changes, "order": order})
    cycles = {"training_cycles": max(MOST_CYCLES, base.cyclic.training_cycles)}
    yield Run("cycles", "cycles", _architecture("cyclic", cyclic=cycles))


def _joint(base: Config) -> Iterator[Run]:
    for ending, tree_moves in MOVES.items():
        moves = {"search": {"tree_moves": tree_moves}}
        for start in "random", "classifiers", "stsp":
            yield Run(f"start{ending}-{start}", f"start{ending}", {"start": start, **moves})
        for beam in BEAMS:
            yield Run(f"beam{ending}-{beam}", f"beam{ending}", {"beam": beam, **moves})
    for c in sorted({*C_VALUES, base.svm.c}):
        yield Run(f"c-{c!r}", "c", {"svm": {"c": c}})
    for pruning, alphas in ALPHAS.items():
        for alpha in alphas:
            yield Run(f"{pruning}-{alpha}", pruning, {"pruning": pruning, "alpha": alpha})


def _prune_and_score(base: Config) -> Iterator[Run]:
    def keeping(b: int | str) -> dict[str, Any]:
        return _architecture("prune-and-score", prune_and_score={"b": b})

    own = base.prune_and_score.b
    for b in sorted({*KEPT_ACTIONS, *([] if own == "all" else [own])}):
        yield Run(f"prune-and-score-{b}", "prune-and-score", keeping(b))
    yield Run("only-scoring", "only-scoring", keeping("all"))
    yield Run("start-prune-and-score", "start-prune-and-score", {"start": "prune-and-score"})


def _features(base: Config, tasks: Sequence[str]) -> Iterator[Run]:
    yield Run("features-base", FEATURES, {})
    used = set(base.features.groups)
    for group in GROUPS:
        if LINK in tasks or group not in _LINK_FEATURES:
            groups = [own for own in GROUPS if own in used ^ {group}]
            name = f"features-{'without' if group in used else 'with'}-{group}"
            yield Run(name, FEATURES, {"features": {"groups": groups}})


def plan(base: Config, tasks: Sequence[str], extra_task: str | None = None) -> list[Run]:
    """Every run that applies to these tasks. Neighbours share their compiled corpus and stages."""
    runs = [Run("stsp", "stsp", _architecture("stsp")), Run("joint", "joint", {})]
    if len(tasks) > 1:
        runs += _ordered(base, tasks)
    runs += _joint(base)
    if COREF in tasks:
        runs += _prune_and_score(base)
    if extra_task is not None:
        if extra_task in (*tasks, COREF, LINK):
            raise ConfigError(
                f"--extra-task cannot be {extra_task!r}",
                fix=f"Name a label task that is not among {', '.join(tasks)}.",
            )
        every = [*tasks, extra_task]
        runs.append(Run("extra-task-alone", "extra-task", _architecture("stsp", tasks=every)))
        runs.append(Run("extra-task-joint", "extra-task", {"tasks": every}))
    return [*runs, *_features(base, tasks)]


def select(runs: Sequence[Run], only: str | Sequence[str] = ()) -> list[Run]:
    """The runs that `only` names, themselves or by their group. By default all but `features`."""
    values = [only] if isinstance(only, str) else only
    if not values:
        return [run for run in runs if run.group != FEATURES]
    names = {name.strip() for value in values for name in value.split(",")} - {""} or {""}
    groups = dict.fromkeys(run.group for run in runs)
    if unknown := names - {*groups, *(run.name for run in runs)}:
        raise ConfigError(
            f"this study has no run or group {min(unknown)!r}",
            fix="Name the task with --extra-task."
            if min(unknown).startswith("extra-task") and "extra-task" not in groups
            else f"--list shows the runs. The groups are {', '.join(groups)}.",
        )
    return [run for run in runs if {run.name, run.group} & names]
