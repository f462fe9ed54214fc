"""Learns rankers with XGBoost, which only training imports."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtsp import _core
from mtsp.config import Ranker

LAMBDAMART = {
    "objective": "rank:ndcg",
    "ndcg_exp_gain": False,
    # Unscaled gradients keep scores on the scale of the log-probabilities that they are added to.
    "lambdarank_normalization": False,
    "lambdarank_score_normalization": False,
}
PAIRWISE = {
    "objective": "rank:pairwise",
    # Pairs are drawn from the whole list, because the cut at α lies far below its top.
    "lambdarank_pair_method": "mean",
    "lambdarank_num_pair_per_sample": 2,
    "lambdarank_normalization": False,
    "lambdarank_score_normalization": False,
}
_BINS = 32
_SKETCHED = 10_000
"""At most this many dense rows decide the bins. With all, that takes longer than many trees."""


def rank(
    rows: Any,
    relevance: NDArray[np.float32],
    sizes: Sequence[int] | NDArray[np.uint32],
    objective: dict[str, Any],
    settings: Ranker,
    seed: int,
    *,
    margins: NDArray[np.float32] | None = None,
) -> _core.Trees:
    """Trees that order each group of rows by relevance, when they are added to `margins`.

    `rows` is an array in which NaN is a missing value, or a sparse matrix. One thread learns, as
    XGBoost's sums would otherwise depend on the number of threads.
    """
    import xgboost

    bins = None
    if isinstance(rows, np.ndarray):  # A sample would miss the rare features of a sparse matrix.
        some = np.random.default_rng(seed).permutation(len(rows))[:_SKETCHED]
        bins = xgboost.QuantileDMatrix(rows[np.sort(some)], max_bin=_BINS, nthread=1)
    data = xgboost.QuantileDMatrix(
        rows, relevance, base_margin=margins, ref=bins, max_bin=_BINS, nthread=1
    )
    data.set_group(sizes)
    parameters = {
        "max_depth": settings.depth,
        "eta": settings.rate,
        "min_child_weight": settings.leaf,
        "lambda": settings.ridge,
        "colsample_bytree": settings.sample,
        "max_bin": _BINS,
        "base_score": 0,
        "seed": seed,
        "nthread": 1,
    }
    booster = xgboost.train(parameters | objective, data, settings.rounds)
    return _core.Trees(bytes(booster.save_raw("json")))
