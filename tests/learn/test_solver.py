"""The structured SVM against scipy, on problems whose outputs can all be listed."""

import numpy as np
import pytest
from scipy.optimize import minimize

from mtsp import _core
from mtsp.config import Svm
from mtsp.learn import ssvm
from mtsp.model.core_types import Stage

DOCUMENTS, OUTPUTS, FEATURES = 6, 12, 8


def dense(weights):
    length, indices, values = weights.entries()
    table = np.zeros(length)
    table[indices] = values
    return table


def sparse(vector):
    return np.arange(len(vector), dtype=np.uint32), vector.astype(np.float32)


class Listed:
    """An exact oracle. The first `right` outputs of each document have no loss."""

    def __init__(self, seed, right=1):
        random = np.random.default_rng(seed)
        self.features = random.integers(0, 3, (DOCUMENTS, OUTPUTS, FEATURES)).astype(float)
        self.losses = random.integers(1, 5, (DOCUMENTS, OUTPUTS)).astype(float)
        self.losses[:, :right] = 0
        self.prior = random.integers(-4, 5, FEATURES) / 8
        self.right, self.truth = right, self.features[:, 0]

    def __len__(self):
        return DOCUMENTS

    def best_right(self, weights):
        places = (self.features[:, : self.right] @ weights).argmax(axis=1)
        return self.features[range(DOCUMENTS), places]

    def complete(self, stage):
        previous, self.truth = self.truth, self.best_right(dense(stage.weights))
        return [sparse(change) for change in self.truth - previous]

    def separate(self, stage):
        worst = (self.features @ dense(stage.weights) + self.losses).argmax(axis=1)
        return [
            (sparse(self.truth[at] - self.features[at, place]), self.losses[at, place])
            for at, place in enumerate(worst)
        ]

    def violations(self, weights, truth):
        return self.losses - (truth[:, None] - self.features) @ weights

    def objective(self, weights, c):
        slacks = self.violations(weights, self.best_right(weights)).max(axis=1)
        return ((weights - self.prior) ** 2).sum() / 2 + c * (slacks**2).sum()

    def minimum(self, truth, c):
        """Of the convex problem with these right outputs, over weights and slacks."""

        def margins(x):
            return (x[FEATURES:, None] - self.violations(x[:FEATURES], truth)).ravel()

        result = minimize(
            lambda x: ((x[:FEATURES] - self.prior) ** 2).sum() / 2 + c * (x[FEATURES:] ** 2).sum(),
            np.concatenate([self.prior, np.full(DOCUMENTS, 10.0)]),
            constraints={"type": "ineq", "fun": margins},
            method="SLSQP",
            options={"maxiter": 1000, "ftol": 1e-9},
        )
        assert margins(result.x).min() > -1e-5
        return result.fun

    def passes(self, **settings):
        prior = Stage(_core.Weights(FEATURES, *sparse(self.prior)), (0,))
        defaults = {"rounds": 300, "tolerance": 1e-4, "average": False}
        return list(ssvm.passes(self, prior, Svm(**defaults | settings), 0))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("c", [0.01, 0.3])
@pytest.mark.parametrize(
    "settings", [{"damping": 0}, {}, {"passes": 1}, {"passes": 1, "damping": 30}, {"cache": 4}]
)
def test_the_solver_reaches_the_objective_of_scipy(seed, c, settings):
    oracle = Listed(seed)
    *_, last = oracle.passes(c=c, **settings)
    best = pytest.approx(oracle.minimum(oracle.truth, c), rel=1e-3)
    assert oracle.objective(dense(last.stage.weights), c) == best
    assert last.objective == best and not last.added


@pytest.mark.parametrize("seed", range(3))
def test_cccp_descends_to_weights_that_are_best_for_their_own_latent_outputs(seed):
    oracle = Listed(seed, right=4)
    ends = {
        own.round: dense(own.stage.weights) for own in oracle.passes(c=0.2, passes=100, damping=0)
    }
    objectives = [oracle.objective(weights, 0.2) for weights in (oracle.prior, *ends.values())]
    assert np.diff(objectives).max() < 1e-2 and objectives[-1] < objectives[0]
    truth = oracle.best_right(ends[max(ends)])
    assert objectives[-1] == pytest.approx(oracle.minimum(truth, 0.2), rel=1e-3)


def test_the_cache_is_bounded():
    assert max(own.constraints for own in Listed(0).passes(c=1, cache=2, rounds=9)) <= 2 * DOCUMENTS


def test_training_keeps_the_pass_that_dev_likes_best_and_runs_out_of_patience():
    oracle, scores, seen = Listed(0), iter([50, 70, 60, 65, 99]), []
    prior = Stage(_core.Weights(FEATURES, *sparse(oracle.prior)), (0,))
    settings = Svm(c=1, patience=2, tolerance=1e-4)
    stage, number = ssvm.fit(
        oracle, prior, settings, 0, lambda _: next(scores), lambda _, own, __: seen.append(own)
    )
    assert (number, len(seen)) == (2, 4) and stage is seen[1].stage
