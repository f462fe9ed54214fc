"""Percentages from counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from mtsp.document import Document
from mtsp.document.model import COREF, LINK, TYPE
from mtsp.errors import ConfigError, InputError
from mtsp.metrics.calibration import BINS
from mtsp.metrics.coreference import Floats
from mtsp.metrics.counts import cluster_counts, cross_document_counts, mention_counts
from mtsp.metrics.decisions import MENTION
from mtsp.metrics.matching import Matching, match_mentions
from mtsp.metrics.pairing import pair_documents
from mtsp.metrics.partial import clustered, restricted

COREF_METRICS = ("muc", "bcub", "ceafe", "ceafm", "lea", "blanc")
_PARTS = ("recall", "precision", "f1")
_RESERVED = {MENTION, "mentions", "nerlc", "hamming", "mean", "calibration", "cross_document"}

Path = tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """Counts by document, and the percentages that follow from them.

    `scores["coref.muc.f1"]` is the value at that path in `to_dict()`.
    """

    documents: list[str]
    """The gold documents' ids."""
    tasks: tuple[str, ...]
    """The gold's tasks; further label tasks only if the prediction has them too."""
    shared_tasks: tuple[str, ...]
    """The tasks that both sides have, over which `mean` and `hamming` average."""
    counts: dict[str, Floats]
    """One value for each document. They add up."""
    corpus_counts: dict[str, float] = field(default_factory=dict)
    """Counts that exist only for the corpus as a whole."""

    def __repr__(self) -> str:
        figures = (f"{name}={self[name]:.2f}" for name in map(headline, self.tasks))
        return f"Scores({', '.join([f'{len(self.documents)} documents', *figures])})"

    def __getitem__(self, measure: str) -> float:
        if measure not in self.measures:
            raise ConfigError(
                f"there is no measure {measure!r}", fix=f"Choose from {', '.join(self.measures)}."
            )
        return self.measures[measure]

    @property
    def conll(self) -> float:
        """The mean of the F1 of MUC, B³ and CEAFe."""
        return self["coref.conll"]

    @property
    def link_f1(self) -> float:
        """Micro F1 of the links, where NIL is no answer."""
        return self["link.f1"]

    @property
    def hamming(self) -> float:
        """The mean over the tasks of the share of gold mentions that are decided right."""
        return self["hamming"]

    @property
    def mean(self) -> float:
        """The mean of CoNLL, each label task's accuracy and link F1."""
        return self["mean"]

    def accuracy(self, task: str = TYPE) -> float:
        """The share of gold mentions that are decided right in `task`."""
        return self[f"{task}.accuracy"]

    @cached_property
    def _totals(self) -> dict[Path, float]:
        totals = {name: count.sum() for name, count in self.counts.items()} | self.corpus_counts
        return {path: float(value) for path, value in _percentages(self, totals).items()}

    @cached_property
    def measures(self) -> dict[str, float]:
        """Every percentage, by its dotted name."""
        return {".".join(path): value for path, value in self._totals.items()}

    def to_dict(self) -> dict[str, Any]:
        """Every percentage, nested as `mtsp evaluate --json` prints them."""
        nested: dict[str, Any] = {}
        for (*parents, name), value in self._totals.items():
            level = nested
            for parent in parents:
                level = level.setdefault(parent, {})
            level[name] = value
        return nested

    def subset(self, documents: Sequence[int]) -> "Scores":
        """The scores of the documents at these positions."""
        counts = {name: count[list(documents)] for name, count in self.counts.items()}
        ids = [self.documents[index] for index in documents]
        return replace(self, documents=ids, counts=counts, corpus_counts={})

    def by_document(self) -> dict[str, Floats]:
        """Each measure for each document alone."""
        return {".".join(path): each for path, each in _percentages(self, self.counts).items()}

    def weighted(self, weights: Floats) -> dict[str, Floats]:
        """Each measure for each row of `weights`, which says how often each document counts."""
        sums = np.stack(list(self.counts.values())) @ weights.T
        totals = dict(zip(self.counts, sums, strict=True))
        return {".".join(path): each for path, each in _percentages(self, totals).items()}


def headline(task: str) -> str:
    """The name of the one measure that stands for `task`."""
    return {COREF: "coref.conll", LINK: "link.f1"}.get(task, f"{task}.accuracy")


def score(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    *,
    match: str = "exact",
    singletons: bool = True,
    align: str = "tokens",
    partial: bool = False,
) -> Scores:
    """Score predicted documents against gold ones.

    `match` is `exact` or `head`. Without `singletons`, the coreference metrics and mention F1 drop
    one-mention clusters from both sides. `align="characters"` admits other tokens of one text.
    With `partial`, a mention that the gold does not label is neither right nor wrong.
    """
    return score_matchings(matched(gold, predicted, match, align, partial), match, singletons)


def matched(
    gold: Sequence[Document], predicted: Sequence[Document], match: str, align: str, partial: bool
) -> list[Matching]:
    """Each gold document's mentions, matched with those of its prediction."""
    pairs = pair_documents(gold, predicted, align)
    return [match_mentions(restricted(pair, match) if partial else pair, match) for pair in pairs]


def score_matchings(matchings: Sequence[Matching], match: str, singletons: bool) -> Scores:
    """`score`, given the matchings of all mentions."""
    pairs = [matching.pair for matching in matchings]
    asked = frozenset[str]().union(*(pair.gold.tasks for pair in pairs))
    answered = frozenset[str]().union(*(pair.predicted.tasks for pair in pairs))
    if not any(pair.answers for pair in pairs):
        answered = asked
    further = sorted((asked & answered) - {COREF, TYPE, LINK})
    if taken := _RESERVED.intersection(further):
        raise InputError(f"the task {min(taken)!r} has the name of a score", fix="Rename the task.")
    tasks = (*(task for task in (COREF, TYPE, LINK) if task in asked), *further)
    shared = tuple(task for task in tasks if task in answered)

    rows = [mention_counts(matching, tasks, shared) for matching in matchings]
    counts = {
        name: np.array([row.get(name, 0) for row in rows], dtype=np.float64)
        for name in dict.fromkeys(name for row in rows for name in row)
    }
    singletons = singletons or COREF not in tasks
    counts |= cluster_counts([_for_clusters(each, match, singletons) for each in matchings])
    ids = [pair.gold.id for pair in pairs]
    return Scores(ids, tasks, shared, counts, cross_document_counts(matchings))


def _for_clusters(matching: Matching, match: str, singletons: bool) -> Matching:
    """The matching for the metrics of the official scorers, in which zeros count too."""
    pair = matching.pair
    if pair.partial and COREF in pair.gold.tasks:
        matching = match_mentions(pair := clustered(pair), match)
    if pair.gold.zeros or pair.predicted.zeros:
        return match_mentions(pair.with_zeros(), match, singletons)
    return matching if singletons else match_mentions(pair, match, singletons)


def _ratio(numerator: Any, denominator: Any) -> Floats:
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.inf))


def _percentages(scores: Scores, counts: Mapping[str, Any]) -> dict[Path, Floats]:
    """The measures, from counts that are numbers or arrays of one shape."""
    values: dict[Path, Floats] = {}

    def three(name: str) -> Floats:
        recall = _ratio(counts[f"{name}.gold_right"], counts[f"{name}.gold"])
        precision = _ratio(counts[f"{name}.predicted_right"], counts[f"{name}.predicted"])
        return np.stack([recall, precision, _ratio(2 * recall * precision, recall + precision)])

    def put(name: str, parts: Floats) -> None:
        values.update({(*name.split("."), p): v for p, v in zip(_PARTS, parts, strict=True)})

    for task in scores.tasks:
        if task == COREF:
            for metric in COREF_METRICS[:-1]:
                put(f"coref.{metric}", three(f"coref.{metric}"))
            kinds = [(three(k), counts[f"{k}.occurs"] > 0) for k in ("coref.joined", "coref.apart")]
            put("coref.blanc", _ratio(sum(v * has for v, has in kinds), sum(h for _, h in kinds)))
            values[COREF, "conll"] = np.mean([values[COREF, m, "f1"] for m in COREF_METRICS[:3]], 0)
        right, total = counts[f"accuracy.{task}.right"], counts[f"accuracy.{task}.gold"]
        values[task, "accuracy"] = _ratio(right, total)
        if task == LINK:
            without_pronouns = _ratio(counts["link.full_right"], counts["link.full"])
            values[LINK, "accuracy_without_pronouns"] = without_pronouns
            put(LINK, three(LINK))
    if "nerlc.gold" in counts:
        values["nerlc",] = three("nerlc")[2]
    put("mentions", three("mentions"))
    if "cross_document.ceafm.gold" in counts:
        put("cross_document.ceafm", three("cross_document.ceafm"))
    if tasks := scores.shared_tasks:
        values["hamming",] = np.mean([values[task, "accuracy"] for task in tasks], 0)
        leading = {COREF: "conll", LINK: "f1"}
        values["mean",] = np.mean([values[t, leading.get(t, "accuracy")] for t in tasks], 0)
    for task in (*scores.tasks, MENTION):
        if f"calibration.{task}.rated" in counts:
            gaps = sum(abs(counts[f"calibration.{task}.gap{at}"]) for at in range(BINS))
            values["calibration", task] = _ratio(gaps, counts[f"calibration.{task}.rated"])
    return {path: 100 * value for path, value in values.items()}
