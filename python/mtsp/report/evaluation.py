"""`mtsp.evaluate` and the report that it returns."""

import io
import json
import os
import warnings
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property
from typing import Any

import polars as pl

from mtsp import formats, upgrades
from mtsp._core import __version__
from mtsp.atomic import StrPath, replace_folder
from mtsp.document import Document
from mtsp.document.model import LINK
from mtsp.errors import InputError, MtspWarning
from mtsp.metrics import Comparison, Scores, paired_bootstrap
from mtsp.metrics.matching import Matching
from mtsp.metrics.scores import headline, matched, score_matchings
from mtsp.report import analysis, page, terminal
from mtsp.report.mentions import CAUSES, genre, mention_frame

FORMAT_VERSION = upgrades.REPORT.version
MARKER = "report.json"
FRAMES = ("summary", "documents", "mentions", "genres", "breakdown", "confusion", "link_errors")

Reader = Callable[[StrPath], Iterable[Document]]
Source = StrPath | Document | Iterable[StrPath | Document]


class Report:
    """The scores of a prediction, and where its errors are. Printing it shows a table."""

    def __init__(
        self,
        matchings: Sequence[Matching],
        match: str,
        singletons: bool,
        kb: Container[str] | None,
    ) -> None:
        self._matchings = matchings
        self._kb = kb
        self.match = match
        self.singletons = singletons
        self.partial = any(matching.pair.partial for matching in matchings)
        self.scores: Scores = score_matchings(matchings, match, singletons)
        self.comparisons: list[Comparison] = []
        """The lead over the baseline in each headline measure, where one was given."""

    def __repr__(self) -> str:
        return f"Report({self.scores!r})"

    def __str__(self) -> str:
        return terminal.text(self)

    def __getitem__(self, measure: str) -> float:
        return self._further[measure] if measure in self._further else self.scores[measure]

    @cached_property
    def _further(self) -> dict[str, float]:
        recall = None if self._kb is None else analysis.candidate_recall(self.mentions)
        return {} if recall is None else {"link.candidate_recall": recall}

    @property
    def measures(self) -> dict[str, float]:
        """Every percentage, by its dotted name."""
        return self.scores.measures | self._further

    def to_dict(self) -> dict[str, Any]:
        """Every percentage, nested as `mtsp evaluate --json` prints them."""
        nested = self.scores.to_dict()
        if self._further:
            nested[LINK]["candidate_recall"] = self["link.candidate_recall"]
        if self.comparisons:
            nested["baseline"] = {
                c.measure: {k: getattr(c, k) for k in ("difference", "low", "high", "p_value")}
                for c in self.comparisons
            }
        return nested

    @cached_property
    def summary(self) -> pl.DataFrame:
        """One row for each measure."""
        return pl.DataFrame({"measure": list(self.measures), "value": list(self.measures.values())})

    @cached_property
    def documents(self) -> pl.DataFrame:
        """One row for each document, and one column for each measure."""
        return analysis.document_frame(self.scores, list(map(genre, self._matchings)))

    @cached_property
    def mentions(self) -> pl.DataFrame:
        """One row for each gold mention, and for each predicted one that answers none."""
        return mention_frame(self._matchings, self.scores.tasks, self.scores.shared_tasks, self._kb)

    @cached_property
    def genres(self) -> pl.DataFrame:
        """One row for each genre, and one column for each measure."""
        return analysis.genre_frame(self.scores, list(map(genre, self._matchings)))

    @cached_property
    def breakdown(self) -> pl.DataFrame:
        """Accuracy by mention kind, by distance to the antecedent and by cluster size."""
        return analysis.breakdown_frame(self.mentions, self.scores.tasks)

    @cached_property
    def confusion(self) -> pl.DataFrame:
        """The confusion matrix of each label task, one row a cell."""
        return analysis.confusion_frame(self.mentions, self.scores.tasks)

    @cached_property
    def link_errors(self) -> pl.DataFrame:
        """One row for each missed, spurious or wrong link, with its text and its cause."""
        return analysis.link_error_frame(self.mentions)

    @property
    def link_causes(self) -> dict[str, int]:
        """The number of link errors of each cause that occurs."""
        counts = Counter(self.link_errors["cause"])
        return {cause: counts[cause] for cause in CAUSES if counts[cause]}

    @property
    def notes(self) -> list[str]:
        """What the split of link errors could not tell apart."""
        if LINK not in self.scores.shared_tasks or not self.link_causes:
            return []
        notes = []
        if self._kb is None:
            notes.append("Give --kb to count the gold links that the knowledge base lacks.")
        if all(m.candidates is None for each in self._matchings for m in each.pair.answers):
            notes.append("The prediction lists no candidates, so missing ones are not counted.")
        return notes

    def write(self, folder: StrPath) -> None:
        """Write the frames as parquet, the scores as JSON and the pages, all or nothing."""
        # Only writing pays for the view's templates.
        from mtsp.report import side_by_side

        description = {
            "format": "mtsp-report",
            "version": FORMAT_VERSION,
            "mtsp": __version__,
            "match": self.match,
            "singletons": self.singletons,
            "partial": self.partial,
            "scores": self.to_dict(),
            "link_errors": self.link_causes,
        }
        with replace_folder(folder, MARKER, own=()) as temporary:
            for name in FRAMES:
                # Through Python, so that a full disk is an OSError.
                buffer = io.BytesIO()
                getattr(self, name).write_parquet(buffer)
                (temporary / f"{name}.parquet").write_bytes(buffer.getbuffer())
            (temporary / "report.html").write_text(page.render(self), encoding="utf-8")
            beside = side_by_side.render(self._matchings, self.scores)
            (temporary / "documents.html").write_text(beside, encoding="utf-8")
            (temporary / MARKER).write_text(json.dumps(description, indent=2) + "\n", "utf-8")


def evaluate(
    gold: Source,
    predicted: Source,
    *,
    match: str = "exact",
    singletons: bool = True,
    align: str = "tokens",
    kb: StrPath | Container[str] | None = None,
    baseline: Source | None = None,
    read: Reader = formats.read,
    partial: bool = False,
) -> Report:
    """Score a prediction against the gold. Each is documents, or paths to read them from.

    `match` is `exact` or `head`. Without `singletons`, the coreference metrics drop one-mention
    clusters from both sides. `align="characters"` admits other tokens of the same text. With `kb`,
    the report tells which gold links that knowledge base lacks. With `baseline`, another
    prediction, it tests the difference by a paired bootstrap. `read` reads a path. With
    `partial`, a mention that the gold does not label is neither right nor wrong.
    """
    if isinstance(kb, str | os.PathLike):
        from mtsp.kb import KnowledgeBase

        kb = KnowledgeBase(kb)
    documents = _documents(gold, read)
    if not any(document.mentions for document in documents):
        raise InputError(
            "the gold has no mentions to score against",
            path=_path(gold),
            fix="Give the annotated documents first, and the prediction second.",
        )

    def report_on(source: Source) -> Report:
        answers = _documents(source, read)
        try:
            matchings = matched(documents, answers, match, align, partial)
            report = Report(matchings, match, singletons, kb)
        except InputError as error:
            error.path = _path(source)
            raise
        if unanswered := [t for t in report.scores.tasks if t not in report.scores.shared_tasks]:
            warnings.warn(
                f"{_path(source) or 'the prediction'} has no values for {' or '.join(unanswered)}, "
                "which the gold has. The means leave that out.",
                MtspWarning,
                stacklevel=3,
            )
        return report

    report = report_on(predicted)
    if baseline is not None:
        ours, theirs = report.scores, report_on(baseline).scores
        measures = [headline(task) for task in ours.shared_tasks if task in theirs.shared_tasks]
        if len(measures) > 1 and ours.shared_tasks == theirs.shared_tasks:
            measures.append("mean")
        report.comparisons = [
            paired_bootstrap(ours, theirs, m) for m in measures or ["mentions.f1"]
        ]
    return report


def _path(source: Source) -> StrPath | None:
    return source if isinstance(source, str | os.PathLike) else None


def _documents(source: Source, read: Reader) -> list[Document]:
    documents = []
    for item in [source] if isinstance(source, str | os.PathLike | Document) else source:
        if isinstance(item, Document):
            documents.append(item)
        elif isinstance(item, str | os.PathLike):
            documents.extend(read(item))
        else:
            raise InputError(
                f"cannot score a {type(item).__name__}", fix="Give documents or their paths."
            )
    return documents
