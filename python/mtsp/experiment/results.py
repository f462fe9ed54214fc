"""The finished runs of a study: which of them dev chooses, and how they compare on test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mtsp.config import Config
from mtsp.document.model import COREF, LINK
from mtsp.experiment.records import Record
from mtsp.experiment.runs import Run
from mtsp.metrics import Comparison, paired_bootstrap
from mtsp.metrics.scores import headline

BASELINES = ("stsp", "joint")
FEWEST_DOCUMENTS = 6
"""Of fewer, a system wins every one by chance more than one time in twenty."""


class Finished(NamedTuple):
    """A run and its result."""

    run: Run
    config: Config
    record: Record

    @property
    def name(self) -> str:
        return self.run.name

    def figure(self, split: str, measure: str = "mean") -> float | None:
        """A percentage on `dev` or `test`, if it was measured."""
        scored = self.record.dev if split == "dev" else self.record.test
        return None if scored is None else scored.figures.get(measure)

    def note(self, *path: str) -> float | None:
        """A number that training measured on dev. A run of a sweep has lists of one entry."""
        value: object = self.record.notes
        for name in path:
            value = value[0] if isinstance(value, list) and len(value) == 1 else value
            value = value.get(name) if isinstance(value, dict) else None
        return value if isinstance(value, int | float) else None

    @property
    def dev_by_cycle(self) -> list[float]:
        """Dev's score before any cycle of training, and after each."""
        values = self.record.notes.get("dev_by_cycle")
        return [v for v in values if isinstance(v, float)] if isinstance(values, list) else []


@dataclass(frozen=True, repr=False)
class Results:
    """See the module."""

    base: Config
    tasks: Sequence[str]
    extra_task: str | None
    sizes: Mapping[str, Mapping[str, int]]
    planned: Sequence[Run]
    rows: Sequence[Finished]
    folds: int | None = None
    _compared: dict[tuple[str, str, str], Comparison] = field(default_factory=dict)

    def get(self, name: str) -> Finished | None:
        return next((row for row in self.rows if row.name == name), None)

    def group(self, *names: str) -> list[Finished]:
        return [row for row in self.rows if row.run.group in names]

    def applies(self, name: str) -> bool:
        """Whether a run or a group is part of the study of these tasks."""
        return any(name in (run.name, run.group) for run in self.planned)

    def whole(self, name: str) -> list[Finished]:
        """The run or the group of this name, or nothing unless all of it is finished."""
        wanted = [self.get(run.name) for run in self.planned if name in (run.name, run.group)]
        return [row for row in wanted if row] if all(wanted) else []

    def best(self, rows: Sequence[Finished]) -> Finished | None:
        """Dev's choice, by the criterion of training, or b by CoNLL. Of equals, the first."""
        clusters_only = all(row.config.arch == "prune-and-score" for row in rows)
        criterion = headline(COREF) if clusters_only else self.base.svm.criterion
        return max(rows, key=lambda row: row.record.dev.figures[criterion], default=None)

    @property
    def moves(self) -> str:
        """The end of the names of the groups that search as the base configuration does."""
        return "" if self.base.search.tree_moves else "-plain"

    @property
    def measures(self) -> list[str]:
        """The one measure of each task."""
        return [*map(headline, self.tasks)]

    def headline(self) -> dict[str, Finished]:
        """One run for each architecture."""
        rows = {
            "STSP": self.get("stsp"),
            "Pipeline": self.best(self.group("pipeline")),
            "Joint, random start": self.get(f"start{self.moves}-random"),
            "Joint": self.get("joint"),
            "Joint, dev's beam": self._swept(f"beam{self.moves}"),
            "Joint, dev's C": self._swept("c"),
            "Score-agnostic pruning": self.best(self.group("agnostic")),
            "Score-sensitive pruning": self.best(self.group("sensitive")),
            "Cyclic, unshared weights": self.best(self.group("cyclic")),
            "Cyclic, shared weights": self.best(self.group("cyclic-shared")),
            "Only scoring": self.get("only-scoring"),
            "Prune-and-Score": self.best(self.group("prune-and-score")),
        }
        return {title: row for title, row in rows.items() if row}

    def swept(self, group: str) -> list[Finished]:
        """A group's runs, unless it has only the one that it shares with another group."""
        rows = self.group(group)
        return [] if all(row.config == self.base for row in rows) else rows

    def _swept(self, group: str) -> Finished | None:
        return self.best(self.swept(group))

    def compare(self, row: Finished, baseline: Finished, measure: str) -> Comparison | None:
        """A paired bootstrap on test, unless that has too few documents."""
        ours, theirs = row.record.test, baseline.record.test
        if ours is None or theirs is None or len(ours.documents) < FEWEST_DOCUMENTS:
            return None
        key = row.record.key, baseline.record.key, measure
        if key not in self._compared:
            self._compared[key] = paired_bootstrap(ours.scores(), theirs.scores(), measure)
        return self._compared[key]

    def comparisons(self) -> list[tuple[Finished, Finished, Comparison]]:
        """Each headline run against STSP and joint, and the further task jointly against alone."""
        measures = dict.fromkeys(["mean", *self.measures] if self.tasks[1:] else ["mean"])
        wanted = [
            (row, baseline, measure)
            for baseline in map(self.get, BASELINES)
            for row in self.headline().values()
            for measure in measures
            if baseline and row is not baseline
        ]
        if self.extra_task is not None and (pair := self.whole("extra-task")):
            wanted.append((pair[1], pair[0], headline(self.extra_task)))
        return [(*own[:2], found) for own in wanted if (found := self.compare(*own))]


def title(measure: str) -> str:
    """What a table calls a measure."""
    known = {
        "coref.conll": "CoNLL",
        "coref.conll_with_singletons": "CoNLL with singletons",
        "coref.conll_without_singletons": "CoNLL without singletons",
        f"{COREF}.muc.f1": "MUC",
        f"{COREF}.bcub.f1": "B³",
        f"{COREF}.ceafe.f1": "CEAFe",
        f"{LINK}.accuracy": "Link accuracy",
        f"{LINK}.f1": "Link F1",
        "nerlc": "NERLC",
        "cross_document.ceafm.f1": "Cross-doc. CEAFm",
        "mentions.f1": "Mention F1",
    }
    return known.get(measure) or measure[:1].upper() + measure[1:].removesuffix(".accuracy")
