"""What a finished run leaves behind, so that it is never done again."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, JsonValue, ValidationError

from mtsp import upgrades
from mtsp.atomic import replace_file
from mtsp.metrics import Scores

VERSION = upgrades.STUDY.version
"""Of the study's folder. It is part of each record's key."""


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
