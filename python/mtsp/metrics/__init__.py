"""Scores of predicted documents against gold ones, without tables or files."""

from mtsp.metrics.calibration import calibration_error
from mtsp.metrics.decisions import correct_decisions
from mtsp.metrics.scores import Scores, score
from mtsp.metrics.significance import Comparison, paired_bootstrap

__all__ = [
    "Comparison",
    "Scores",
    "calibration_error",
    "correct_decisions",
    "paired_bootstrap",
    "score",
]
