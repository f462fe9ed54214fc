"""Learns which of a model's mentions a corpus drops, and which it adds."""

from collections.abc import Sequence
from typing import NamedTuple

from mtsp import _core
from mtsp.config import Classifier
from mtsp.document import Document
from mtsp.learn.partial import loosely_matched
from mtsp.model import feature_view
from mtsp.model.core_types import Corrections
from mtsp.model.preparation import Prepared

_FASTER = 4
"""Than the tasks' corrections, as few of these decisions are mistakes to learn from."""


class Plan(NamedTuple):
    """How the core trains one table for each list of documents in `subsets`."""

    subsets: Sequence[Sequence[int]]
    classifier: Classifier
    seed: int
    threads: int


def _corpus(prepared: Sequence[Prepared], layers: Sequence[str]) -> _core.Corpus:
    corpus = _core.Corpus()
    for own in prepared:
        corpus.append(feature_view.view(own.document, layers, detected=True), [])
    return corpus


def fit(
    gold: Sequence[Document],
    prepared: Sequence[Prepared],
    layers: Sequence[str],
    partial: bool,
    plan: Plan,
) -> list[Corrections]:
    """The corrections of mentions alone, for each subset.

    A `partial` corpus drops nothing. It labels a share of the mentions that were found, and is
    taken to label the same share of those that were missed (Elkan and Noto, 2008).
    """
    wanted, labelled, found = [], 0, 0
    for truth, own in zip(gold, prepared, strict=True):
        pairs = zip(own.document.mentions, loosely_matched(truth, own.document), strict=True)
        kept = {id(match): mention for mention, match in pairs if match}
        spans = (kept.get(id(mention), mention) for mention in truth.mentions)
        wanted.append([(span.start, span.end) for span in spans])
        labelled, found = labelled + len(kept), found + len(own.document.mentions)
    share = max(labelled / max(found, 1), 0.3) if partial else 1
    rate = plan.classifier.rate * _FASTER
    plan = plan._replace(classifier=plan.classifier.model_copy(update={"rate": rate}))
    tables = _core.fit_mentions(_corpus(prepared, layers), wanted, not partial, plan)
    return [Corrections(mentions=table, threshold=round(share / 2, 3)) for table in tables]


def corrected(
    prepared: Sequence[Prepared],
    layers: Sequence[str],
    compiler: _core.Compiler,
    each: Sequence[Corrections],
    threads: int,
) -> list[Prepared]:
    """The documents, each with the mentions that its corrections leave it."""
    found = _core.corrected_mentions(compiler, _corpus(prepared, layers), each, threads)
    return [
        own._replace(document=feature_view.with_mentions(own.document, mentions))
        for own, mentions in zip(prepared, found, strict=True)
    ]
