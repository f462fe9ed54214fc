"""A small network that corrects the log-probabilities of one task's options.

Each mention's first `fixed` options mean the same everywhere: the labels, a new cluster, or NIL.
One hidden layer over the mention scores them. Any further option names a target, an antecedent
or an entity, and has a hidden layer over both sides and the product of their projections.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Places = NDArray[np.intp]
Flags = NDArray[np.bool_]
Parameters = Mapping[str, Floats]
NAMES = ("mention", "target", "joined", "fixed", "paired", "direct", "trust")
RUN = 512
"""The mentions that are scored at one time."""


class Choices(NamedTuple):
    """Some mentions with their options in one task."""

    mentions: NDArray[Any]
    targets: NDArray[Any]
    starts: Places
    """Each mention's first option, and the end of the last."""
    target: Places
    """For each option its target, or -1 if it is fixed."""
    facts: NDArray[Any]
    """A row for each option."""
    scores: Floats
    """The linear classifier's log-probabilities."""

    @property
    def size(self) -> int:
        return len(self.starts) - 1


class Piece(NamedTuple):
    """Some of the mentions of `Choices`, with only the targets that they name."""

    mentions: Floats
    targets: Floats
    counts: Places
    target: Places
    facts: Floats
    scores: Floats


def piece(choices: Choices, first: int, end: int) -> Piece:
    """The mentions from `first` to `end`, at full precision."""
    starts = choices.starts[first : end + 1]
    options = slice(starts[0], starts[-1])
    target = choices.target[options].copy()
    named, target[target >= 0] = np.unique(target[target >= 0], return_inverse=True)
    return Piece(
        choices.mentions[first:end].astype(np.float32),
        choices.targets[named].astype(np.float32),
        np.diff(starts),
        target,
        choices.facts[options].astype(np.float32),
        choices.scores[options],
    )


class Trace(NamedTuple):
    """The corrections, and the values on the way to them that gradients need."""

    corrections: Floats
    alone: Floats
    mention: Places
    """For each option that is not fixed, its mention."""
    query: Floats
    key: Floats
    joined: Floats
    hidden: Floats


def forward(weights: Parameters, given: Piece) -> Trace:
    """What to add to each option's log-probability."""
    size, width = len(weights["fixed"]), len(weights["paired"])
    paired = given.target >= 0
    mention = np.repeat(np.arange(len(given.counts)), given.counts)[paired]
    projected = given.mentions @ weights["mention"]
    alone = np.maximum(projected[:, :size], 0)
    left = projected[mention, size:]
    right = (given.targets @ weights["target"])[given.target[paired]]
    query, key = left[:, width:], right[:, width:]
    joined = np.hstack([query * key, given.facts[paired]])
    hidden = np.maximum(joined @ weights["joined"] + left[:, :width] + right[:, :width], 0)
    corrections = np.empty_like(given.scores)
    corrections[~paired] = (alone @ weights["fixed"]).ravel()
    corrections[paired] = hidden @ weights["paired"] + joined @ weights["direct"]
    corrections += weights["trust"] * given.scores
    return Trace(corrections, alone, mention, query, key, joined, hidden)


def log_softmax(scores: Floats, counts: Places) -> Floats:
    """Normalised within each run of `counts` scores."""
    starts = np.cumsum(counts) - counts
    scores = scores.copy()
    scores -= np.repeat(np.maximum.reduceat(scores, starts), counts)
    scores -= np.repeat(np.log(np.add.reduceat(np.exp(scores), starts)), counts)
    return scores


def corrected(networks: Sequence[Parameters], choices: Choices) -> Floats:
    """The log-probabilities under the mean of the networks' corrections."""
    results = [np.empty(0, np.float32)]
    for first in range(0, choices.size, RUN):
        given = piece(choices, first, first + RUN)
        mean = np.mean([forward(weights, given).corrections for weights in networks], axis=0)
        results.append(log_softmax(given.scores + mean, given.counts))
    return np.concatenate(results)
