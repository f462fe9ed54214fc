"""A report as one page that needs no script, font or network."""

from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from mtsp.document.model import COREF, LINK, TYPE
from mtsp.metrics.scores import headline
from mtsp.report.analysis import worst_first
from mtsp.report.tables import Table, figure, settings, tables
from mtsp.report.templates import fill

if TYPE_CHECKING:
    from mtsp.report.evaluation import Report

# The parquet files hold everything; the page stays small enough to open.
_EXAMPLES = 100
_DOCUMENTS = 200
_LABELS = 25

_BREAKDOWNS = {
    "kind": "Mention kind",
    "distance": "Sentences to the antecedent",
    "cluster size": "Gold cluster size",
}


class Examples(NamedTuple):
    """The commonest errors of one class."""

    title: str
    total: int
    distinct: int
    rows: list[dict[str, Any]]


def render(report: "Report") -> str:
    """The page's HTML. All text from documents is escaped."""
    tasks, answered = report.scores.tasks, report.scores.shared_tasks
    leading = [headline(task) for task in tasks] or ["mentions.f1"]
    documents = report.documents[worst_first(report.scores)]
    groups = [
        _table(part.drop("by"), _BREAKDOWNS[by])
        for (by,), part in report.breakdown.group_by("by", maintain_order=True)
    ]
    if len(report.genres):
        groups.insert(0, _table(report.genres.select("genre", "documents", *leading), "Genre"))
    return fill(
        "mtsp.report",
        settings=settings(report),
        headlines=[(_title(measure), figure(report[measure])) for measure in leading],
        tables=tables(report),
        notes=report.notes,
        groups=groups,
        matrices=[_matrix(report.confusion, t) for t in answered if t not in (COREF, LINK)],
        errors={title: found for title, found in _errors(report).items() if found},
        documents=_table(documents.head(_DOCUMENTS).select("document", *leading), "Document"),
        document_count=len(documents),
    )


def _title(column: str) -> str:
    known = {"coref.conll": "CoNLL", "link.f1": "Link F1", "mentions.f1": "Mention F1"}
    return known.get(column) or column[:1].upper() + column[1:].replace(".", " ")


def _table(frame: pl.DataFrame, title: str) -> Table:
    rows = [[name, *map(figure, values)] for name, *values in frame.iter_rows()]
    return Table([title, *map(_title, frame.columns[1:])], rows)


def _matrix(confusion: pl.DataFrame, task: str) -> dict[str, Any]:
    cells = {(g, p): count for _, g, p, count in confusion.filter(task=task).iter_rows()}
    gold: Counter[str] = Counter()
    predicted: Counter[str | None] = Counter()
    for (expected, given), count in cells.items():
        gold[expected] += count
        predicted[given] += count
    labels = [label for label, _ in gold.most_common(_LABELS)]
    others = [label for label, _ in predicted.most_common(_LABELS) if label not in labels]
    return {
        "task": task,
        "columns": [*labels, *others],
        "rows": [
            (label, gold[label], [cells.get((label, other), 0) for other in (*labels, *others)])
            for label in labels
        ],
        "hidden": len(gold) - len(labels),
    }


def _errors(report: "Report") -> dict[str, list[Examples]]:
    mentions, answered = report.mentions, report.scores.shared_tasks
    nothing = pl.lit(None, pl.String)
    found = {}
    if LINK in answered:
        links = report.link_errors.with_columns(pl.col("gold", "predicted").fill_null("NIL"))
        found["Link errors"] = _examples(links)
    if COREF in answered:
        found["Coreference errors"] = _examples(
            mentions.with_columns(
                error="coref_error",
                gold=pl.col("antecedent_gold").fill_null("(new entity)"),
                predicted=pl.col("antecedent_predicted").fill_null("(new entity)"),
                cause=nothing,
            )
        )
    if TYPE in answered:
        found["Type errors"] = _examples(
            mentions.filter(status="found", type_right=False).with_columns(
                error=pl.lit("wrong"),
                gold="type_gold",
                predicted=pl.col("type_predicted").fill_null("(none)"),
                cause=nothing,
            )
        )
    found["Mention errors"] = _examples(
        mentions.filter(pl.col("status") != "found").with_columns(
            error="status", gold=nothing, predicted=nothing, cause=nothing
        )
    )
    return found


def _examples(errors: pl.DataFrame) -> list[Examples]:
    classes = []
    for (title,), part in errors.drop_nulls("error").group_by("error", maintain_order=True):
        distinct = (
            part.group_by("text", "gold", "predicted", "cause", maintain_order=True)
            .agg(pl.col("document", "before", "after").first(), count=pl.len())
            .sort("count", descending=True, maintain_order=True)
        )
        rows = distinct.head(_EXAMPLES).to_dicts()
        classes.append(Examples(title, len(part), len(distinct), rows))
    return sorted(classes, key=lambda examples: -examples.total)
