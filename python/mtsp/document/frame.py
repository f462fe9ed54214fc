"""Mentions as a polars frame. Importing this module imports polars."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import orjson
import polars as pl

from mtsp.document.model import CONFIDENCES, Document
from mtsp.document.rows import Columns, Header
from mtsp.errors import InputError

_DOCUMENTS_AT_ONCE = 200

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


def _beside(mentions: pl.DataFrame, others: pl.DataFrame, counts: list[int]) -> pl.DataFrame:
    """The mentions, with each row of `others` beside as many of them as `counts` says."""
    rows = [row for row, count in enumerate(counts) for _ in range(count)]
    taken = set(mentions.columns)
    for column in others.iter_columns():
        name = column.name
        while name in taken or (name != column.name and name in others.columns):
            name = f"document_{name}"
        taken.add(name)
        mentions = mentions.with_columns(
            column.gather(pl.Series(rows, dtype=pl.UInt32)).alias(name)
        )
    return mentions


def _cell(value: Any) -> Any:
    return orjson.dumps(value).decode() if isinstance(value, list | dict) else value


def with_carried(documents: Sequence[Document]) -> pl.DataFrame:
    """`frame`, and after its columns those of the table that the documents are rows of."""
    rows = [
        {name: _cell(own.extra.get(name)) for name in (own.origin.columns if own.origin else ())}
        for own in documents
    ]
    names = dict.fromkeys(name for row in rows for name in row)
    others = pl.DataFrame({name: [row.get(name) for row in rows] for name in names}, strict=False)
    return _beside(frame(documents), others, [len(own.mentions) for own in documents])


def analysed(
    table: pl.DataFrame | pl.LazyFrame,
    text: str | Sequence[str] | None,
    id: str | None,
    predict: Callable[[Iterable[Document]], Iterator[Document]],
) -> pl.DataFrame:
    """The mentions that `predict` finds in each row. Without ids, the rows are counted from 0."""
    if not isinstance(table, pl.DataFrame | pl.LazyFrame):
        raise InputError(
            f"cannot analyse an object of type {type(table).__name__}",
            fix="Give a polars frame; polars.from_pandas converts one of pandas.",
        )
    whole = table.lazy().collect()
    try:
        header = Header.of(whole.columns, Columns.of(text, id))
    except InputError as error:
        raise InputError(error.cause, fix="Name the columns with text= and id=.") from None
    predicted = predict(
        header.document(row, str(number)) for number, row in enumerate(whole.iter_rows())
    )
    parts, counts = [frame([])], []
    while documents := list(islice(predicted, _DOCUMENTS_AT_ONCE)):
        parts.append(frame(documents))
        counts += [len(document.mentions) for document in documents]
    others = pl.DataFrame([whole.to_series(at) for at in header.carried.values()])
    return _beside(pl.concat(parts, how="diagonal"), others, counts)
