"""How well confidences agree with accuracy."""

from collections.abc import Sequence

import numpy as np

BINS = 10


def calibration_gaps(confidence: Sequence[float], correct: Sequence[bool]) -> list[float]:
    """In each of ten equal ranges of confidence, the sum of confidence less correctness."""
    values = np.asarray(confidence, dtype=np.float64)
    bins = np.clip(np.nan_to_num(values * BINS), 0, BINS - 1).astype(np.intp)
    return [float(gap) for gap in np.bincount(bins, values - np.asarray(correct), BINS)]


def calibration_error(confidence: Sequence[float], correct: Sequence[bool]) -> float:
    """The expected calibration error over ten equal ranges of confidence, as a percentage."""
    return 100 * sum(map(abs, calibration_gaps(confidence, correct))) / max(len(confidence), 1)
