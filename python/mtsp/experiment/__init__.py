"""The papers' whole study on one corpus: every architecture, the sweeps, and a report."""

from mtsp.experiment.study import run
from mtsp.experiment.study_report import StudyReport

__all__ = ["StudyReport", "run"]
