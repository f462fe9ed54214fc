"""The ranking examples of the two pruners (section 4.3), each from one start state's actions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtsp.model.rankers import Flags, Scores, top


class Preference(NamedTuple):
    """The paper's Q > Q′: each of some actions should rank above each of some others."""

    better: NDArray[np.intp]
    worse: NDArray[np.intp]


def _best_first(among: Flags, scores: Scores) -> NDArray[np.intp]:
    actions = np.flatnonzero(among)
    return actions[np.argsort(-scores[actions], kind="stable")]


def good_over_bad(good: Flags, negatives: int, random: np.random.Generator) -> Preference:
    """GOOD > BAD, with a sample of at most `negatives` bad actions for each good one."""
    better, worse = np.flatnonzero(good), np.flatnonzero(~good)
    if len(worse) > (most := negatives * len(better)):
        worse = np.sort(random.choice(worse, most, replace=False))
    return Preference(better, worse)


def missed_over_weakest(good: Flags, scores: Scores, alpha: float) -> Preference:
    """Score-agnostic: the good actions M that were pruned > the bottom |M| kept bad ones."""
    kept = top(scores, alpha)
    missed = np.flatnonzero(good & ~kept)
    return Preference(missed, _best_first(kept & ~good, scores)[::-1][: len(missed)])


def good_over_mistakes(
    good: Flags, mistakes: Flags, scores: Scores, alpha: float, few: float
) -> Preference:
    """Score-sensitive: GOOD′ > M′, where M′ holds the mistakes of all iterations so far.

    GOOD′ is GOOD and the best other actions outside M′: `few` for each good one, rounded up, as
    long as it stays no larger than the pruned set.
    """
    better = np.flatnonzero(good)
    room = max(int(top(scores, alpha).sum()) - len(better), 0)
    harmless = _best_first(~good & ~mistakes, scores)[: min(int(np.ceil(few * len(better))), room)]
    return Preference(np.concatenate([better, harmless]), np.flatnonzero(mistakes & ~good))
