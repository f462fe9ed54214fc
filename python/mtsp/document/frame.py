"""Mentions as a polars frame. Importing this module imports polars."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import orjson
import polars as pl

from mtsp.document.model import CONFIDENCES, LINK, Document, Mention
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
_ADDRESSES = ("wikidata", "url")
"""The keys that a link adds to a mention's `extra`."""


class Rows(NamedTuple):
    """What a table holds of one document."""

    cells: list[tuple[Any, ...]]
    """Each mention's values for `SCHEMA`."""
    labels: list[dict[str, str]]
    addresses: list[tuple[str | None, ...]] | None
    """`None` unless the document has addresses, or is a prediction that could have them."""
    carried: dict[str, Any]
    """The other cells of the table's row that it was read from."""

    @classmethod
    def of(cls, document: Document) -> "Rows":
        mentions, cells = document.mentions, []
        names = {id(m): entity.name for entity in document.entities for m in entity.mentions}
        for mention in mentions:
            sentence = max(bisect_right(document.sentence_starts, mention.start) - 1, 0)
            cells.append(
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
        addresses = list(map(_addresses, mentions))
        # Whatever they happen to link, the partitions of one run must have the same columns.
        linking = LINK in document.tasks and all(LINK in m.confidence for m in mentions)
        columns = document.origin.columns if document.origin else ()
        return cls(
            cells,
            [mention.labels for mention in mentions],
            addresses if linking or any(map(any, addresses)) else None,
            {name: document.extra.get(name) for name in columns},
        )

    def with_entities(self, entities: Mapping[str, str]) -> "Rows":
        """These rows, with other values of `entity` in place of the keys of `entities`."""
        at = SCHEMA.names().index("entity")
        cells = [(*own[:at], entities.get(own[at], own[at]), *own[at + 1 :]) for own in self.cells]
        return self._replace(cells=cells)


def _addresses(mention: Mention) -> tuple[str | None, ...]:
    if mention.link is None:
        return None, None
    return tuple(own if type(own) is str else None for own in map(mention.extra.get, _ADDRESSES))


def _cell(value: Any) -> Any:
    return orjson.dumps(value).decode() if isinstance(value, list | dict) else value


def _mentions(documents: Sequence[Rows]) -> pl.DataFrame:
    labels = [own for rows in documents for own in rows.labels]
    further = {
        f"label_{task}": [own.get(task) for own in labels] for task in sorted(set().union(*labels))
    }
    if any(rows.addresses is not None for rows in documents):
        found = [
            o for rows in documents for o in rows.addresses or [(None, None)] * len(rows.cells)
        ]
        further |= {f"link_{key}": [own[at] for own in found] for at, key in enumerate(_ADDRESSES)}
    cells = [own for rows in documents for own in rows.cells]
    return pl.DataFrame(cells, schema=SCHEMA, orient="row").with_columns(
        pl.Series(name, values, dtype=pl.String) for name, values in further.items()
    )


def frame(documents: Iterable[Document]) -> pl.DataFrame:
    """One row a mention, with the columns of `SCHEMA`.

    After those, each further label task that the mentions have adds `label_<task>`, and a
    prediction with links adds `link_wikidata` and `link_url`.
    """
    return _mentions(list(map(Rows.of, documents)))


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


def with_carried(documents: Sequence[Rows]) -> pl.DataFrame:
    """`frame`, and after its columns those of the table that the documents are rows of."""
    rows = [{name: _cell(value) for name, value in own.carried.items()} for own in documents]
    names = dict.fromkeys(name for row in rows for name in row)
    others = pl.DataFrame({name: [row.get(name) for row in rows] for name in names}, strict=False)
    return _beside(_mentions(documents), others, [len(own.cells) for own in documents])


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
