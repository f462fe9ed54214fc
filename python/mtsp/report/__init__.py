"""Scores and error analysis as polars frames, a terminal table and a page."""

from mtsp.report.evaluation import Report, evaluate

__all__ = ["Report", "evaluate"]
