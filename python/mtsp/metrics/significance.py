"""Whether one system's lead over another could be chance."""

from dataclasses import dataclass

import numpy as np

from mtsp.errors import ConfigError, InputError
from mtsp.metrics.scores import Scores

# Resamples are drawn in batches of at most this many weights.
_BATCH_CELLS = 2_000_000


@dataclass(frozen=True, slots=True)
class Comparison:
    """How far a system is ahead of a baseline, in percentage points."""

    measure: str
    difference: float
    low: float
    """The lower end of the difference's 95% percentile interval."""
    high: float
    p_value: float
    """Two-sided: twice the share of resamples on the rarer side of zero."""


def paired_bootstrap(
    system: Scores, baseline: Scores, measure: str = "mean", *, samples: int = 10_000, seed: int = 0
) -> Comparison:
    """Compare two systems' scores on the same gold, by resampling its documents."""
    if system.documents != baseline.documents:
        raise InputError(
            "the two scores are not of the same documents", fix="Score both against one gold."
        )
    size = len(system.documents)
    if size < 2:
        raise InputError("a bootstrap over documents needs at least two documents")
    if samples < 1:
        raise ConfigError(f"cannot draw {samples} samples", fix="Ask for at least one.")
    difference = system[measure] - baseline[measure]
    if measure.startswith("cross_document."):
        raise ConfigError(f"{measure} does not add up over documents", fix="Choose another.")
    if measure in ("mean", "hamming") and system.shared_tasks != baseline.shared_tasks:
        raise ConfigError(
            f"the two systems' {measure} covers different tasks", fix="Choose one task's measure."
        )

    random = np.random.default_rng(seed)
    batch = max(min(_BATCH_CELLS // size, 10_000), 1)
    batches = []
    for done in range(0, samples, batch):
        drawn = random.multinomial(size, np.full(size, 1 / size), min(batch, samples - done))
        weights = drawn.astype(np.float64)
        batches.append(system.weighted(weights)[measure] - baseline.weighted(weights)[measure])
    # Rounding keeps a tie from falling on one side by floating-point error.
    differences = np.concatenate(batches).round(9)
    low, high = np.percentile(differences, [2.5, 97.5])
    rarer = int(min((differences <= 0).sum(), (differences >= 0).sum()))
    p_value = min(2 * (rarer + 1) / (samples + 1), 1.0)
    return Comparison(measure, difference, float(low), float(high), p_value)
