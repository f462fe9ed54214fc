import numpy as np
import pytest

from mtsp.config import Network
from mtsp.learn.format1 import network
from mtsp.model.format1.network import Choices, corrected, piece

SETTINGS = Network(hidden=8, pair_hidden=8, rank=8, epochs=30, rate=0.01, dropout=0)


def twins(seed, count=96, width=6, options=4):
    """Each mention is a noisy copy of its right target, which no score or fact gives away."""
    rng = np.random.default_rng(seed)
    targets = rng.standard_normal((count * options, width)).astype(np.float32)
    answers = rng.integers(1, options, count) + options * np.arange(count)
    target = np.arange(count * options)
    target[::options] = -1
    mentions = targets[answers] + 0.1 * rng.standard_normal((count, width)).astype(np.float32)
    facts = rng.standard_normal((len(target), 2)).astype(np.float32)
    scores = np.full(len(target), -np.log(options), np.float32)
    choices = Choices(mentions, targets, options * np.arange(count + 1), target, facts, scores)
    return network.Example(choices, np.isin(np.arange(len(target)), answers))


def test_gradients_are_those_of_finite_differences():
    rng, (choices, right) = np.random.default_rng(0), twins(0, count=5)
    right[[0, 1, 2, 3, 4]] = False, False, False, False, True  # None is right, and two are.
    shapes = network.initial(choices, 1, SETTINGS, rng)
    weights = {name: 0.3 * rng.standard_normal(own.shape) for name, own in shapes.items()}
    given = piece(choices, 0, 5)._replace(scores=rng.standard_normal(20))
    for name, gradient in network.gradients(weights, given, right)[1].items():
        step = 1e-6 * rng.standard_normal(gradient.shape)
        up, down = (
            network.gradients(weights | {name: weights[name] + own}, given, right)[0]
            for own in (step, -step)
        )
        assert up - down == pytest.approx(2 * (gradient * step).sum(), rel=1e-4), name


def test_projections_find_the_target_that_resembles_the_mention():
    weights = network.fit([twins(n) for n in range(8)], [twins(8)], 1, SETTINGS, [0])
    choices, right = twins(9)
    picked = corrected([weights], choices).reshape(-1, 4).argmax(axis=1)
    assert right.reshape(-1, 4)[np.arange(96), picked].mean() > 0.85


def test_a_network_that_only_harms_the_held_out_fold_corrects_nothing():
    choices, right = twins(8)
    contrary = network.Example(choices, np.arange(len(right)) % 4 == 0)
    weights = network.fit([twins(0)], [contrary], 1, SETTINGS, [0])
    assert corrected([weights], choices) == pytest.approx(choices.scores, abs=1e-6)
