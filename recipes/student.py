"""Trains the network of `default` on the teacher's labels, and on GUM's own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch

from mtsp import _core
from mtsp.learn.networks.export import quantised
from mtsp.learn.networks.fitting import Network, Rates, Step, fit, steps
from mtsp.learn.networks.heads import Heads, Sizes
from mtsp.learn.networks.lessons import Lesson, excerpt, labelled
from mtsp.learn.networks.recurrent import Recurrent
from mtsp.model import neural
from mtsp.model.parameters import bundled_lexicon
from recipes import augment
from recipes.curriculum import Curriculum


class Shape(NamedTuple):
    """The size of a trunk and of its heads."""

    embedding: int
    state: int
    layers: int
    heads: Sizes


SHAPES = {
    "small": Shape(96, 64, 2, Sizes(128, 128, 32, 48, 64, window=64, best=8, role=32)),
    "medium": Shape(128, 128, 2, Sizes(192, 192, 32, 64, 96, window=64, best=10)),
    "large": Shape(128, 128, 3, Sizes(192, 192, 32, 64, 96, window=64, best=10)),
}
_WORDS = 1600
"""In one step."""
_RENAMED, _CROPPED = 0.3, 0.1
RATES = Rates(trunk=3e-3, heads=2e-3, table=6e-3, decay=0.03)
_CLOSING = Rates(trunk=4e-4, heads=5e-4, table=2e-3)


class Student:
    """Keeps its checkpoint in the file `checkpoint`."""

    def __init__(self, curriculum: Curriculum, shape: Shape, checkpoint: Path) -> None:
        self.curriculum, self.shape, self.checkpoint = curriculum, shape, checkpoint
        torch.manual_seed(0)
        self.trunk = Recurrent(_core.Lexicon(bundled_lexicon()), *shape[:3], dropout=0.08)
        heads = Heads(self.trunk.width, shape.heads, curriculum.corpora.labels, dropout=0.08)
        self.network = Network(self.trunk, heads)

    def _varied(self, lesson: Lesson, random: Random) -> Iterator[Lesson]:
        own = self.curriculum
        if random.random() < _RENAMED:
            renamed = augment.renamed(labelled(lesson, own.corpora.labels), own.names, random)
            lesson = replace(lesson, document=replace(renamed, mentions=[]))
        sentences = len(lesson.document.sentence_starts)
        if random.random() > _CROPPED:
            yield lesson
            return
        for first, last in augment.runs(sentences, random):
            crop = excerpt(lesson, first, last)
            yield replace(crop, document=augment.recased(crop.document, random))

    def plan(self, taught: Sequence[Lesson], epochs: int) -> list[Step]:
        """Each pass has GUM twice, as its labels are the only ones that are wholly right. The last
        two give an eighth of their steps to new invented texts, which teach names and their gender.
        """
        own, random, plan = self.curriculum, Random(0), []
        for epoch in range(epochs):
            lessons = [part for lesson in taught for part in self._varied(lesson, random)]
            added = steps([*lessons, *own.gum(), *own.varied_gum(epoch)], _WORDS, random)
            if epoch >= epochs - 2:
                places = range(0, len(added), 8)
                invented = own.invented(len(places) * _WORDS // 45, 10 + epoch)
                for at, step in zip(places, steps(invented, _WORDS * 2 // 3, random), strict=False):
                    added[at] = step
            plan += added
        return plan

    def closing_round(self, taught: Sequence[Lesson]) -> list[Step]:
        """A short one at a low rate, with more of the short texts and names that users bring."""
        own, random = self.curriculum, Random(1)
        sample = [part for lesson in taught[::14] for part in self._varied(lesson, random)]
        plan = steps([*sample, *own.gum(), *own.cropped_gum(7)[::2]], _WORDS, random)
        plan += steps([*own.invented(4000, 20), *own.wnut()], _WORDS * 2 // 3, random)
        return random.sample(plan, len(plan))

    def exported(self) -> neural.Network:
        sizes, heads = self.shape.heads, self.network.heads.weights()
        labels = self.curriculum.corpora.labels
        design = neural.Design(labels=labels, window=sizes.window, best=sizes.best)
        arrays = quantised(heads, "heads") | quantised(self.trunk.weights(), "trunk")
        return neural.Network(design, arrays, self.trunk.lexicon)

    def trained(self, taught: Sequence[Lesson], epochs: int) -> neural.Network:
        fit(self.network, self.plan(taught, epochs), RATES, self.checkpoint)
        closed = self.checkpoint.with_stem(f"{self.checkpoint.stem}-closed")
        fit(self.network, self.closing_round(taught), _CLOSING, closed)
        return self.exported()
