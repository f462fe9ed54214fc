"""Chooses on held-back documents how far the corrections count, against the model's own answers.

The SSVM cannot: it sees only their sum, and the model may have learned from the training documents.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mtsp import _core
from mtsp.config import Config
from mtsp.learn.adaptation.mentions import Plan
from mtsp.model.core_types import Corrections, Opinion

ENOUGH = 1000
"""The held-back mentions that it takes to tell a gain from chance."""
SHARES = 0.4, 0.7
_STEP, _MOST_STEPS = 0.6, 4
_GAIN, _CLEAR_GAIN = 0.1, 0.5
_LITTLE, _MUCH = 0.2, 0.65
"""How far a partial corpus is trusted. It shows mostly mentions that corefer, so at full strength
its corrections would link too readily in any other text.
"""


def _scaled(table: _core.Weights | None, factor: float) -> _core.Weights | None:
    if table is None or factor == 1:
        return table
    length, indices, values = table.entries()
    return _core.Weights(length, indices, values * np.float32(factor))


def _changed(values: tuple[float, ...], at: int, value: float) -> tuple[float, ...]:
    return *values[:at], round(value, 2), *values[at + 1 :]


class Balance(NamedTuple):
    """For each task the factor of its corrections and its lean, and the second opinion's share."""

    trust: tuple[float, ...]
    leans: tuple[float, ...]
    share: float = 0

    @classmethod
    def even(cls, tasks: int) -> "Balance":
        return cls((1,) * tasks, (0,) * tasks)

    def applied(self, corrections: Corrections) -> Corrections:
        own = corrections.opinion if self.share else None
        return corrections._replace(
            tasks=[*map(_scaled, corrections.tasks, self.trust)],
            opinion=own and own._replace(share=self.share),
            leans=self.leans,
        )

    def leaning(self, task: int, amount: float) -> "Balance":
        return self._replace(leans=_changed(self.leans, task, self.leans[task] + amount))


Judge = Callable[[Balance, int], float]
"""Scores a balance at one task."""


def opinions(
    compiler: _core.Compiler, corpus: _core.Corpus, task: int, plan: Plan
) -> list[Opinion]:
    """An antecedent classifier for each subset, trained as from nothing."""
    settings = Config().classifier, plan.seed, plan.threads
    first_pass = compiler.fit_first_pass(corpus, task, *settings)
    tables = compiler.fit(corpus, task, first_pass, plan.subsets, *settings)
    return [Opinion(first_pass, table, 0) for table in tables]


def of_partial(judge: Judge, even: Balance, coref: int) -> Balance:
    """Corrections of antecedents cost something on other text, so they must clearly gain here."""
    little, much = (even._replace(trust=_changed(even.trust, coref, t)) for t in (_LITTLE, _MUCH))
    return much if judge(much, coref) > judge(little, coref) + _CLEAR_GAIN else little


def of_whole(judge: Judge, best: Balance, coref: int | None, others: Sequence[int]) -> Balance:
    """Climbs from `best`, one value at a time. `others` are the further tasks that may lean."""

    def improves(trial: Balance, task: int) -> bool:
        return judge(trial, task) > judge(best, task) + _GAIN

    if coref is not None:
        # A mixture spreads over more antecedents, so it may gain only once it leans to them.
        trials = [best._replace(share=share) for share in SHARES]
        trial = max([*trials, trials[0].leaning(coref, -_STEP)], key=lambda own: judge(own, coref))
        best = trial if improves(trial, coref) else best
    for task in others if coref is None else (coref, *others):
        for amount in -_STEP, _STEP:
            for _ in range(_MOST_STEPS):
                if not improves(trial := best.leaning(task, amount), task):
                    break
                best = trial
        if task == coref and best.share:
            for share in SHARES:
                best = trial if improves(trial := best._replace(share=share), task) else best
    return best
