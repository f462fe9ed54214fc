"""Trains `model.network` by softmax over the options, in which any right option counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mtsp import cancellation
from mtsp.config import Network
from mtsp.model.format1.network import (
    RUN,
    Choices,
    Flags,
    Floats,
    Parameters,
    Piece,
    Places,
    forward,
    log_softmax,
    piece,
)

_PIECE, _PIECES = 48, 4
"""A step learns from a few runs of mentions, since neighbours share most of their antecedents."""
_AVERAGE = 0.99
_OVER_FACTS, _FASTER = ("joined", "paired", "direct", "trust"), 3
"""These few weights overfit much later than the projections, so they learn faster."""
_PATIENCE, _FEWEST_STEPS = 2, 100
"""Training stops after this many epochs without gain, once it has taken this many steps."""
_FAR = np.float32(-1e4)


class Example(NamedTuple):
    """A document's options, and which are right. A mention with none teaches nothing."""

    choices: Choices
    right: Flags


def initial(
    choices: Choices, fixed: int, settings: Network, rng: np.random.Generator
) -> Parameters:
    """Weights that correct nothing."""
    mention, target = choices.mentions.shape[1], choices.targets.shape[1]
    size, width, rank = (
        settings.hidden,
        *((settings.pair_hidden, settings.rank) if target else (0, 0)),
    )
    joined = rank + choices.facts.shape[1]

    def random(rows: int, columns: int) -> Floats:
        return rng.standard_normal((rows, columns), np.float32) * np.float32(
            max(rows, 1) ** -0.5 / 2
        )

    weights = {
        "mention": random(mention, size + width + rank),
        "target": random(target, width + rank),
        "joined": random(joined, width),
    }
    # Both sides start with one projection of their words, so that the product is a similarity.
    shared = min(mention, target)
    weights["target"][:shared, width:] = weights["mention"][:shared, size + width :]
    zeros = {"fixed": (size, fixed), "paired": (width,), "direct": (joined,), "trust": (1,)}
    return weights | {name: np.zeros(shape, np.float32) for name, shape in zeros.items()}


def _sums(rows: Floats, places: Places, count: int) -> Floats:
    from scipy.sparse import csr_array

    ones = np.ones(len(places), np.float32)
    spread = csr_array((ones, places, np.arange(len(places) + 1)), (len(places), count))
    return np.asarray(spread.T @ rows)


def _likelihood(scores: Floats, counts: Places, right: Flags) -> tuple[float, Floats]:
    """The negative log-probability of the right options, and its gradient."""
    everything = log_softmax(scores, counts)
    wanted = log_softmax(np.where(right, scores, _FAR), counts)
    known = np.repeat(np.logical_or.reduceat(right, np.cumsum(counts) - counts), counts)
    shares = np.exp(wanted) * known
    return float((shares * (wanted - everything)).sum()), np.exp(everything) * known - shares


def gradients(weights: Parameters, given: Piece, right: Flags) -> tuple[float, Parameters]:
    """The loss, summed over the mentions, and its gradient."""
    trace, paired = forward(weights, given), given.target >= 0
    loss, error = _likelihood(given.scores + trace.corrections, given.counts, right)
    fixed, pairs = error[~paired].reshape(len(given.counts), -1), error[paired]
    alone = (fixed @ weights["fixed"].T) * (trace.alone > 0)
    hidden = np.outer(pairs, weights["paired"]) * (trace.hidden > 0)
    rank = trace.key.shape[1]
    product = hidden @ weights["joined"][:rank].T + np.outer(pairs, weights["direct"][:rank])
    left = _sums(np.hstack([hidden, product * trace.key]), trace.mention, len(given.counts))
    other = np.hstack([hidden, product * trace.query])
    return loss, {
        "mention": given.mentions.T @ np.hstack([alone, left]),
        "target": given.targets.T @ _sums(other, given.target[paired], len(given.targets)),
        "joined": trace.joined.T @ hidden,
        "fixed": trace.alone.T @ fixed,
        "paired": pairs @ trace.hidden,
        "direct": pairs @ trace.joined,
        "trust": np.array([error @ given.scores]),
    }


def _gathered(runs: Sequence[tuple[Example, int, int]]) -> tuple[Piece, Flags]:
    pieces, right, offset = [], [], 0
    for (choices, own), first, end in runs:
        pieces.append(last := piece(choices, first, end))
        last.target[last.target >= 0] += offset
        offset += len(last.targets)
        right.append(own[choices.starts[first] : choices.starts[end]])
    return Piece(*map(np.concatenate, zip(*pieces, strict=True))), np.concatenate(right)


def _runs(examples: Sequence[Example], size: int) -> list[tuple[Example, int, int]]:
    return [
        (example, first, min(first + size, example.choices.size))
        for example in examples
        for first in range(0, example.choices.size, size)
    ]


def loss(weights: Parameters, examples: Sequence[Example]) -> float:
    """The loss, summed over the mentions."""
    total = 0.0
    for run in _runs(examples, RUN):
        given, right = _gathered([run])
        scores = given.scores + forward(weights, given).corrections
        total += _likelihood(scores, given.counts, right)[0]
    return total


def _drop(rows: Floats, share: float, rng: np.random.Generator) -> None:
    cut = round(256 * share)
    rows *= np.frombuffer(rng.bytes(rows.size), np.uint8).reshape(rows.shape) >= cut
    rows *= 256 / (256 - cut)


def fit(
    train: Sequence[Example],
    held_out: Sequence[Example],
    fixed: int,
    settings: Network,
    seed: Sequence[int],
) -> Parameters:
    """RMSProp with dropout. The result is the running mean of the weights after the epoch that is
    best on `held_out`, and corrects nothing if no epoch helps.
    """
    rng, runs = np.random.default_rng(seed), _runs(train, _PIECE)
    weights = dict(initial(train[0].choices, fixed, settings, rng))
    mean, best = ({name: own.copy() for name, own in weights.items()} for _ in range(2))
    second = {name: np.zeros_like(own) for name, own in weights.items()}
    lowest, step, stale = loss(best, held_out), 0, 0
    for _ in range(settings.epochs):
        order = rng.permutation(len(runs))
        for at in range(0, len(runs), _PIECES):
            cancellation.check()
            given, right = _gathered([runs[run] for run in order[at : at + _PIECES]])
            _drop(given.mentions, settings.dropout, rng)
            _drop(given.targets, settings.dropout, rng)
            step += 1
            rate = settings.rate * (1 - 0.999**step) ** 0.5
            for name, gradient in gradients(weights, given, right)[1].items():
                second[name] += 0.001 * (gradient * gradient - second[name])
                own = rate * (_FASTER if name in _OVER_FACTS else 1)
                weights[name] *= 1 - settings.rate * settings.decay
                weights[name] -= own * gradient / (np.sqrt(second[name]) + 1e-4)
                mean[name] += max(1 - _AVERAGE, 4 / (step + 3)) * (weights[name] - mean[name])
        stale += 1
        if (current := loss(mean, held_out)) < lowest:
            lowest, best, stale = current, {name: own.copy() for name, own in mean.items()}, 0
        if stale >= _PATIENCE and step >= _FEWEST_STEPS:
            break
    return best
