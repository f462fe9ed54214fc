"""Where the errors are: groupings of the per-mention frame."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mtsp.document.model import COREF, LINK
from mtsp.metrics import Scores
from mtsp.metrics.kinds import NAME, NOMINAL, PRONOUN

_DISTANCES = {0: "0", 1: "1", 2: "2", 3: "3–5", 6: "6–20", 21: "21+"}
_SIZES = {1: "1", 2: "2", 3: "3–5", 6: "6–20", 21: "21+"}
_FIRST = "first mention"


def document_frame(scores: Scores, genres: Sequence[str | None]) -> pl.DataFrame:
    """Every measure for each document, and null where it has nothing to judge."""
    columns = {
        "document": pl.Series(scores.documents, dtype=pl.String),
        "genre": pl.Series(genres, dtype=pl.String),
    }
    for name, values in scores.by_document().items():
        columns[name] = pl.Series(values).set(pl.Series(~_judged(scores, name)), None)
    return pl.DataFrame(columns)


def genre_frame(scores: Scores, genres: Sequence[str | None]) -> pl.DataFrame:
    """Every measure for each genre that the gold names."""
    rows = []
    for genre in sorted({genre for genre in genres if genre is not None}):
        part = scores.subset([index for index, other in enumerate(genres) if other == genre])
        values = {m: value for m, value in part.measures.items() if _judged(part, m).any()}
        rows.append({"genre": genre, "documents": len(part.documents), **values})
    measures = dict.fromkeys(scores.by_document(), pl.Float64)
    return pl.DataFrame(rows, {"genre": pl.String, "documents": pl.Int64, **measures})


def _judged(scores: Scores, measure: str) -> NDArray[np.bool_]:
    """For each document, whether `measure` has anything to judge there, so that 0 means wrong."""
    counts = scores.counts
    if measure in ("link.recall", "link.precision", "link.f1"):
        return counts["link.gold"] + counts["link.predicted"] > 0
    everywhere = np.ones(len(scores.documents))
    return counts.get(f"accuracy.{measure.partition('.')[0]}.gold", everywhere) > 0


def worst_first(scores: Scores) -> list[int]:
    """The documents' positions by accuracy. F1 would blame a document for having no links."""
    values = scores.by_document()["hamming" if scores.shared_tasks else "mentions.f1"]
    return [int(index) for index in values.argsort(kind="stable")]


def _percent(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    return pl.when(whole > 0).then(100 * part.cast(pl.Float64) / whole)


def _ranges(column: str, ranges: dict[int, str]) -> pl.Expr:
    label = pl.lit(None, pl.String)
    for least, name in ranges.items():
        label = pl.when(pl.col(column) >= least).then(pl.lit(name)).otherwise(label)
    return label


def breakdown_frame(mentions: pl.DataFrame, tasks: Sequence[str]) -> pl.DataFrame:
    """Each task's accuracy on the gold mentions of each kind, distance and cluster size."""
    groupings = {"kind": (pl.col("kind"), [NAME, NOMINAL, PRONOUN])}
    if COREF in tasks:
        first = pl.when(pl.col("cluster_size").is_not_null()).then(pl.lit(_FIRST))
        distance = _ranges("distance", _DISTANCES).fill_null(first)
        groupings["distance"] = distance, [_FIRST, *_DISTANCES.values()]
        groupings["cluster size"] = _ranges("cluster_size", _SIZES), [*_SIZES.values()]
    measures = {
        "mentions": pl.len().cast(pl.Int64),
        "found": _percent((pl.col("status") == "found").sum(), pl.len()),
    }
    for task in tasks:
        right = pl.col(f"{task}_right")
        measures[f"{task}.accuracy"] = _percent(right.sum(), right.count())
    if LINK in tasks:
        gold, given = pl.col("link_gold"), pl.col("link_predicted")
        measures["link.f1"] = _percent(2 * (gold == given).sum(), gold.count() + given.count())
    judged = mentions.filter(pl.col("status") != "spurious")
    return pl.concat(
        judged.group_by(group.cast(pl.Enum(order)).alias("group"))
        .agg(**measures)
        .drop_nulls("group")
        .sort("group")
        .select(pl.lit(name).alias("by"), pl.col("group").cast(pl.String), pl.exclude("group"))
        for name, (group, order) in groupings.items()
    )


def confusion_frame(mentions: pl.DataFrame, tasks: Sequence[str]) -> pl.DataFrame:
    """How often each gold label got each predicted one; null is no label or no mention."""
    schema = {"task": pl.String, "gold": pl.String, "predicted": pl.String, "mentions": pl.Int64}
    frames = [
        mentions.filter(pl.col(f"{task}_right").is_not_null())
        .group_by(gold=pl.col(f"{task}_gold"), predicted=pl.col(f"{task}_predicted"))
        .agg(mentions=pl.len().cast(pl.Int64))
        .sort("gold", "predicted", nulls_last=True)
        .select(pl.lit(task).alias("task"), pl.all())
        for task in tasks
        if task not in (COREF, LINK)
    ]
    return pl.concat([pl.DataFrame(schema=schema), *frames])


def link_error_frame(mentions: pl.DataFrame) -> pl.DataFrame:
    """The missed, spurious and wrong links, with their text."""
    place = ["document", "start", "end", "kind", "before", "text", "after"]
    names = {f"link_{name}": name for name in ("gold", "predicted", "error", "cause")}
    if "link_error" not in mentions.columns:
        nothing = (pl.lit(None, pl.String).alias(name) for name in names)
        mentions = mentions.with_columns(nothing)
    return mentions.drop_nulls("link_error").select(*place, *names).rename(names)


def candidate_recall(mentions: pl.DataFrame) -> float | None:
    """Of the found names whose gold link the knowledge base has, the share that were offered it."""
    if "in_kb" not in mentions.columns or not mentions["in_candidates"].count():
        return None
    names = mentions.filter(pl.col("kind") == NAME, pl.col("status") == "found", pl.col("in_kb"))
    return 100 * int(names["in_candidates"].sum()) / len(names) if len(names) else None
