"""The core's evaluation of XGBoost's trees, and the share of actions that stays."""

import json

import numpy as np
import pytest
import xgboost

from mtsp import _core
from mtsp.errors import ModelError
from mtsp.model.rankers import top


def rows(random, count):
    """Continuous, whole and constant columns, a quarter of whose values are missing."""
    values = random.normal(size=(count, 6)).astype(np.float32)
    values[:, 2:4], values[:, 5] = values[:, 2:4].round(), 0
    values[random.random(values.shape) < 0.25] = np.nan
    return values


def booster(objective="rank:ndcg", depth=3, rounds=3, **further):
    random = np.random.default_rng(0)
    values = rows(random, 1000)
    signal = np.nan_to_num(values[:, 0], nan=2) + np.nan_to_num(values[:, 2], nan=-2)
    data = xgboost.DMatrix(values, signal + random.normal(size=1000) > 0, group=[10] * 100)
    parameters = {"objective": objective, "max_depth": depth, "min_child_weight": 0, "nthread": 1}
    return xgboost.train(parameters | further, data, rounds)


@pytest.mark.parametrize("objective", ["rank:ndcg", "rank:pairwise"])
@pytest.mark.parametrize(("depth", "rounds", "base"), [(1, 1, 0), (4, 8, 0.5), (20, 19, -3)])
def test_trees_give_the_predictions_of_xgboost(objective, depth, rounds, base):
    own = booster(objective, depth, rounds, base_score=base)
    saved = bytes(own.save_raw("json"))
    values = rows(np.random.default_rng(1), 500)
    # Rows that lie exactly on each threshold, and one in which all is missing.
    tree = json.loads(saved)["learner"]["gradient_booster"]["model"]["trees"][0]
    edges = np.repeat(np.float32([*tree["split_conditions"], np.nan])[:, None], 6, axis=1)
    values = np.concatenate([values, edges])
    expected = own.predict(xgboost.DMatrix(values), output_margin=True)
    assert len(set(expected)) > 1
    np.testing.assert_allclose(_core.Trees(saved).scores(values), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("left_children", 0),
        ("right_children", 10**6),
        ("right_children", -5),
        ("split_indices", 6),
        ("split_type", 1),
        ("split_conditions", None),
    ],
)
def test_a_tree_with_a_loop_or_a_stray_index_is_refused(key, value):
    model = json.loads(booster().save_raw("json"))
    _core.Trees(json.dumps(model).encode())
    model["learner"]["gradient_booster"]["model"]["trees"][1][key][0] = value
    with pytest.raises(ModelError, match="damaged"):
        _core.Trees(json.dumps(model).encode())


def test_other_models_and_other_widths_are_refused():
    saved = bytes(booster().save_raw("json"))
    for other in b"", b"\xff", saved[:-9], bytes(booster("binary:logistic").save_raw("json")):
        with pytest.raises(ModelError):
            _core.Trees(other)
    with pytest.raises(ModelError, match="reads 6 features"):
        _core.Trees(saved).scores(np.zeros((1, 5), np.float32))


@pytest.mark.parametrize(
    ("alpha", "kept"), [(0.01, [3]), (0.4, [1, 3]), (0.5, [1, 2, 3]), (1, [0, 1, 2, 3, 4])]
)
def test_the_top_share_is_rounded_up_and_ties_go_to_the_first(alpha, kept):
    assert np.flatnonzero(top(np.float32([0, 5, 5, 9, 5]), alpha)).tolist() == kept


def test_the_top_share_is_exact_and_may_be_of_nothing():
    assert top(np.arange(100, dtype=np.float32), 0.07).sum() == 7
    assert top(np.float32([]), 0.5).tolist() == []
