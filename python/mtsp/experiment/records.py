"""What a finished run leaves behind, so that it is never done again."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from pydantic import BaseModel, JsonValue, ValidationError

from mtsp import upgrades
from mtsp.atomic import replace_file
from mtsp.metrics import Scores

VERSION = upgrades.STUDY.version
"""Of the study's folder. It is part of each record's key."""
_SINGLETONS = ("coref.conll_with_singletons", "coref.conll_without_singletons")


def _mean(values: Sequence[Any]) -> Any:
    """The mean of the numbers at each place in JSON values. Anything else is as in the first."""
    first = values[0]
    if all(value == first for value in values):
        return first
    if all(isinstance(value, dict) for value in values):
        keys = dict.fromkeys(key for own in values for key in own)
        return {key: _mean([own[key] for own in values if key in own]) for key in keys}
    if all(isinstance(value, list) for value in values):
        return [*map(_mean, zip(*values, strict=False))]
    return fmean(values) if all(type(value) in (int, float) for value in values) else first


class Scored(BaseModel):
    """A run's result on one split."""

    figures: dict[str, float]
    """The percentages that the tables show."""
    documents: list[str]
    tasks: tuple[str, ...]
    shared_tasks: tuple[str, ...]
    counts: dict[str, list[float]]
    """By document, for the bootstrap."""

    def scores(self) -> Scores:
        counts = {name: np.array(values) for name, values in self.counts.items()}
        return Scores(self.documents, self.tasks, self.shared_tasks, counts)

    @classmethod
    def pooled(cls, folds: Sequence["Scored"]) -> "Scored":
        """The documents of all folds. A figure that their counts cannot give is the folds' mean."""
        counts = {
            name: [n for own in folds for n in own.counts.get(name, [0.0] * len(own.documents))]
            for name in dict.fromkeys(name for own in folds for name in own.counts)
        }
        documents = [document for own in folds for document in own.documents]
        whole = max(folds, key=lambda own: len(own.shared_tasks))
        pooled = whole.model_copy(update={"documents": documents, "counts": counts})
        exact = dict(pooled.scores().measures)
        # Of the two ways to count singletons, the counts give the headline's own.
        for name in filter(whole.figures.__contains__, _SINGLETONS):
            if all(own.figures.get(name) == own.figures.get("coref.conll") for own in folds):
                exact[name] = exact["coref.conll"]
        means = _mean([own.figures for own in folds])
        pooled.figures = {name: exact.get(name, means[name]) for name in whole.figures}
        return pooled


class Record(BaseModel):
    """A finished run. Its own times leave out what all architectures share."""

    key: str
    """A name for its data and its configuration."""
    dev: Scored
    test: Scored | None
    threads: int
    train_seconds: float
    shared_train_seconds: float
    """Of training the detector and the classifiers, and of compiling train and dev."""
    predict_seconds: float | None
    shared_predict_seconds: float | None
    """Of compiling test, which includes detection and the classifiers."""
    notes: dict[str, JsonValue]

    @classmethod
    def pooled(cls, folds: Sequence["Record"]) -> "Record":
        """One run over all its folds, with the means of their times and notes."""
        if len(folds) == 1:
            return folds[0]
        tests = [own.test for own in folds if own.test is not None]
        rest = _mean([own.model_dump(exclude={"dev", "test", "threads"}) for own in folds])
        dev, test = (
            Scored.pooled([own.dev for own in folds]),
            Scored.pooled(tests) if tests else None,
        )
        return cls(**rest, dev=dev, test=test, threads=max(own.threads for own in folds))

    def save(self, folder: Path) -> None:
        with replace_file(folder / f"{self.key}.json") as file:
            file.write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def find(cls, folder: Path, key: str) -> "Record | None":
        """The record under a key, unless it is missing or damaged and so must be made again."""
        try:
            record = cls.model_validate_json((folder / f"{key}.json").read_bytes())
        except (OSError, ValidationError):
            return None
        return record if record.key == key else None
