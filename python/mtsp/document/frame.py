"""Mentions as a polars frame. Importing this module imports polars."""

from bisect import bisect_right
from collections.abc import Iterable

import polars as pl

from mtsp.document.model import CONFIDENCES, Document

SCHEMA = pl.Schema(
    {
        "document": pl.String(),
        "sentence": pl.Int64(),
        "start": pl.Int64(),
        "end": pl.Int64(),
        "start_char": pl.Int64(),
        "end_char": pl.Int64(),
        "text": pl.String(),
        "cluster": pl.Int64(),
        "name": pl.String(),
        "type": pl.String(),
        "link": pl.String(),
        "entity": pl.String(),
        "speaker": pl.String(),
        **{f"{key}_confidence": pl.Float64() for key in CONFIDENCES},
    }
)


def frame(documents: Iterable[Document]) -> pl.DataFrame:
    """One row a mention, with the columns of `SCHEMA`.

    Each further label task that the mentions have adds a last column, `label_<task>`.
    """
    rows = []
    labels: list[dict[str, str]] = []
    for document in documents:
        names = {id(m): entity.name for entity in document.entities for m in entity.mentions}
        for mention in document.mentions:
            sentence = max(bisect_right(document.sentence_starts, mention.start) - 1, 0)
            rows.append(
                (
                    document.id,
                    sentence,
                    mention.start,
                    mention.end,
                    mention.start_char,
                    mention.end_char,
                    mention.text,
                    mention.cluster,
                    names[id(mention)],
                    mention.type,
                    mention.link,
                    mention.entity,
                    (document.speakers[sentence] or None) if document.speakers else None,
                    *map(mention.confidence.get, CONFIDENCES),
                )
            )
            labels.append(mention.labels)
    return pl.DataFrame(rows, schema=SCHEMA, orient="row").with_columns(
        pl.Series(f"label_{task}", [row.get(task) for row in labels], dtype=pl.String)
        for task in sorted(set().union(*labels))
    )
