"""Has the teacher label texts. Each finished part is kept, so a run resumes where it stopped."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from mtsp import _core
from mtsp.learn.networks.frozen import Frozen
from mtsp.learn.networks.lessons import Lesson
from mtsp.learn.networks.teaching import taught
from mtsp.model.feature_view import view
from mtsp.model.neural import Network
from mtsp.model.transformer.base import WEIGHTS
from mtsp.model.transformer.trunk import Layers, by_word
from recipes.base import BASE, FROZEN

Teaching = Callable[[Lesson, "_core.Scores"], Lesson]
_PART = 200
"""Lessons in one file."""


class Labeller:
    """Reads what the teacher's training has kept of the frozen layers in the folder `work`."""

    def __init__(self, teacher: Network, work: Path, learned: Teaching = taught) -> None:
        self.teacher, self.work, self._learned = teacher, work, learned
        self.frozen = Frozen(BASE, teacher.arrays, FROZEN, work / "frozen")

    @cached_property
    def _upper(self) -> Layers:
        layers = range(FROZEN, self.teacher.design.depth)
        return Layers(BASE.file(WEIGHTS), self.teacher.arrays, layers)

    def scores(self, lesson: Lesson) -> "_core.Scores":
        split, design = self.frozen.pieces(lesson.document), self.teacher.design
        lower = (self.frozen.states(own, keep=False).astype(np.float32) for own in split.windows)
        shown = view(lesson.document, ())._replace(vectors=by_word(split, map(self._upper, lower)))
        return self.teacher.core.scores(shown, design.threshold, design.window, design.best)

    def label(self, lesson: Lesson) -> Lesson:
        return self._learned(lesson, self.scores(lesson))

    def part(self, name: str, lessons: Sequence[Lesson], first: int) -> list[Lesson]:
        path = self.work / "labels" / f"{name}-{first:06}.pickle"
        if not path.exists():
            labelled = [self.label(own) for own in lessons[first:][:_PART] if own.document.words]
            path.parent.mkdir(exist_ok=True)
            path.with_suffix(".new").write_bytes(pickle.dumps(labelled))
            path.with_suffix(".new").replace(path)
        return list(pickle.loads(path.read_bytes()))

    def labelled(self, name: str, lessons: Sequence[Lesson]) -> Iterator[Lesson]:
        for first in range(0, len(lessons), _PART):
            yield from self.part(name, lessons, first)
