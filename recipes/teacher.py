"""Trains the network of `accurate`."""

from functools import cached_property
from pathlib import Path
from random import Random

import torch
from torch import Tensor

from mtsp.learn.networks import adapted
from mtsp.learn.networks.batch import Batch
from mtsp.learn.networks.export import quantised
from mtsp.learn.networks.fitting import Network, Rates, Step, fit, steps
from mtsp.learn.networks.frozen import Frozen
from mtsp.learn.networks.heads import Heads
from mtsp.learn.networks.teaching import filled
from mtsp.learn.networks.tunable import SIZES
from mtsp.model import neural
from mtsp.model.transformer.trunk import Floats
from recipes.base import BASE, FROZEN, LAYERS, RANK
from recipes.curriculum import Curriculum
from recipes.labelling import Labeller

_WORDS = 900
"""In one step."""
_CLOSING = Rates(3e-4, 4e-4, 6e-3)


class Teacher:
    """Keeps the frozen layers' states and the checkpoints in the folder `work`."""

    def __init__(self, curriculum: Curriculum, work: Path) -> None:
        self.curriculum, self.work = curriculum, work
        torch.manual_seed(0)
        self._model = adapted.pretrained(BASE, LAYERS)
        self.frozen = Frozen(BASE, self.outliers, FROZEN, work / "frozen")
        self.trunk = adapted.Adapted(self._model, self.frozen, RANK)
        self.trunk.standardise(Batch(curriculum.corpora.gum[::28]))
        heads = Heads(self.trunk.width, SIZES, curriculum.corpora.labels, dropout=0.15)
        self.network = Network(self.trunk, heads)

    @cached_property
    def outliers(self) -> dict[str, Floats]:
        sample = Frozen(BASE, {}, FROZEN, self.work / "frozen").pieces(
            self.curriculum.corpora.gum[0]
        )
        return adapted.outliers(self._model, sample.windows[0].ids.tolist())

    def warm_up(self) -> None:
        """The heads alone learn first, which is five times as cheap."""
        known: dict[int, Tensor] = {}

        def vectors(batch: Batch) -> Tensor:
            for document in batch.documents:
                if id(document) not in known:
                    with torch.no_grad():
                        known[id(document)] = self.trunk(Batch([document])).half()
            return torch.cat([known[id(document)] for document in batch.documents]).float()

        gum, random = self.curriculum.gum(), Random(0)
        plan = [step for _ in range(4) for step in steps(gum, _WORDS, random)]
        fit(self.network, plan, Rates(0, 1.5e-3, 6e-3), self.work / "warm.pt", vectors=vectors)

    def rounds(self) -> list[list[Step]]:
        """Five rounds of about 450,000 words. Each has GUM in some form, whose scheme must win."""
        own, random = self.curriculum, Random(1)
        gum, varied, crops = own.gum(), own.varied_gum(2), own.cropped_gum(1)
        tne, gap, litbank = own.tne()[:3000], own.gap(), own.litbank()
        names, invented = own.docred()[:600] + own.wnut(), own.invented(4500, 0)
        rounds = [
            [*crops, *gap[::2], *litbank[::2]],
            [*varied, *gap[1::2], *litbank[1::2]],
            [*gum, *gap[::2], *litbank[::3]],
            [*crops[::2], *varied[::2], *gap[1::2], *litbank[1::3]],
            [*crops[1::2], *gum, *varied[1::2], *gap[::3], *litbank[2::3]],
        ]
        for at, lessons in enumerate(rounds):
            lessons += [*tne[at::5], *names[at::5], *invented[at::5]]
        return [steps(lessons, _WORDS, random) for lessons in rounds]

    def closing_round(self, gum_only: neural.Network) -> list[Step]:
        """A corpus that labels only some mentions never says what is none, so a network comes to
        see mentions everywhere in texts of its kind. Here one that knows only GUM says so.
        """
        own, labeller = self.curriculum, Labeller(gum_only, self.work, filled)
        partial = [*own.tne()[:3000:3], *own.gap()[1::2], *own.litbank()[::3]]
        partial += [*own.docred()[:600:3], *own.wnut()[::2]]
        whole = [*own.gum(), *own.cropped_gum(1)[::2], *own.invented(1500, 1)]
        return steps([*labeller.labelled("filled", partial), *whole], _WORDS, Random(2))

    def exported(self) -> neural.Network:
        labels = self.curriculum.corpora.labels
        design = neural.Design(
            labels=labels, window=SIZES.window, best=SIZES.best, base=BASE, depth=LAYERS
        )
        heads = quantised(self.network.heads.weights(), "heads")
        return neural.Network(design, heads | self.trunk.arrays() | self.outliers)

    def trained(self) -> neural.Network:
        self.warm_up()
        gum_only, (*first, last) = self.exported(), self.rounds()
        plan = [step for own in first for step in own]
        fit(self.network, plan, Rates(6e-4, 6e-4, 6e-3), self.work / "tuned.pt")
        fit(self.network, last, Rates(2e-4, 3e-4, 8e-3), self.work / "finished.pt")
        fit(self.network, self.closing_round(gum_only), _CLOSING, self.work / "closed.pt")
        return self.exported()
