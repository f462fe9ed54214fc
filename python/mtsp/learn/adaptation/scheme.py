"""Fits a corpus and the user's options to the model from which training starts."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from mtsp import _core
from mtsp.config import Config
from mtsp.document import Document
from mtsp.errors import ConfigError, InputError, MtspWarning
from mtsp.model.core_types import REPLACED, Task
from mtsp.model.parameters import Learned

_FREE = ("seed", "beam", "search", "svm", "classifier", "tasks", "detect_mentions")
_CLASSIFIER = {"epochs": 3, "rate": 0.02}
"""Gentler than from nothing, so that the model stays good at other text."""
_TUNING, _NEW_NETWORK = {"epochs": 3, "rate": 4e-4}, {"epochs": 4, "rate": 6e-4}
_USUAL_WORDS = 900
"""The length of the documents for which the SSVM's default C was chosen."""
_MOST_TASKS = 32
_SHOWN = 12


def _changes(usual: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _changes(usual[key], own) if isinstance(own, dict) and key in usual else own
        for key, own in given.items()
        if usual.get(key) != own
    }


def configuration(
    start: Learned | None, given: Config, train: Sequence[Document], tunes: bool
) -> Config:
    """The start's, or a new network's, with the options in which `given` leaves the defaults."""
    if start and (start.rescorer is not None or start.config.features.intra != "scores"):
        raise ConfigError(
            "a model that was trained with features.intra, or with --encoder and without "
            "--fine-tune, cannot be adapted",
            fix="Start from default or accurate, or train on both corpora at once.",
        )
    base = start.config if start else Config(detect_mentions=True)
    changes = _changes(Config().model_dump(), given.model_dump())
    fixed = _changes(base.model_dump(), changes).keys() - {*_FREE, *["network"] * tunes}
    if given.detect_mentions and start and start.detector is None:
        fixed.add("detect_mentions")
    if fixed and start is None:
        cause = f"the option {min(fixed)!r} does not work with --fine-tune"
        raise ConfigError(cause, fix="Leave out one of them.")
    if fixed:
        raise ConfigError(
            f"the option {min(fixed)!r} is settled by the model that training starts from",
            fix="Leave it out, or train without --from.",
        )
    # Slack grows with a document's length, and the objective squares it.
    length = sum(len(document.words) for document in train) / max(len(train), 1)
    c = Config().svm.c / max(length / _USUAL_WORDS, 1) ** 2
    usual = {
        "svm": {"c": float(f"{c:.1e}"), "rounds": 2},
        "classifier": _CLASSIFIER if start else {},
    }
    if tunes:
        usual["network"] = _TUNING if start else _NEW_NETWORK
    return base.changed(usual).changed(changes)


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(map(repr, labels[:_SHOWN])) + ", …" * (len(labels) > _SHOWN)


def tasks(start: Sequence[Task], corpus: Sequence[Task]) -> tuple[tuple[Task, ...], list[int]]:
    """The start's tasks and then the new ones, with the places of those that extend another.

    A task with new labels is a new task. The one that it replaces goes on out of sight, so that
    every weight keeps its meaning.
    """
    result, extending = list(start), []
    for task in corpus:
        known = next((own for own in start if own.name == task.name), None)
        new = [label for label in task.labels if known is None or label not in known.labels]
        if known is not None and not new:
            continue
        if known is not None:
            outcome = "and none of the model's, so the new model gives only the corpus's"
            if len(new) < len(task.labels):
                outcome = "so the new model gives these beside the others"
                task = Task(task.name, (*known.labels, *new))
                extending.append(len(result))
            message = (
                f"for {task.name}, the model has {_listed(known.labels)}. "
                f"The corpus has {_listed(new)}, {outcome}"
            )
            warnings.warn(message, MtspWarning, stacklevel=4)
            for at, own in enumerate(result):
                if own.name.lstrip(REPLACED) == task.name:
                    result[at] = own._replace(name=REPLACED + own.name)
        result.append(task)
    if len(result) > _MOST_TASKS or any(len(own.labels) > _core.MAX_LABELS for own in result):
        raise InputError(
            "the model and the corpus together have too many tasks or labels",
            fix=f"Use at most {_MOST_TASKS} tasks of {_core.MAX_LABELS} labels.",
        )
    return tuple(result), extending
