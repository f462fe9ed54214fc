"""One file, shared among the workers.

Only a reader that starts at the top can tell where a record begins: a cell of CSV may hold line
breaks, and the file may be compressed or a pipe. So this process cuts the file into records, and
the workers parse, analyse and serialise them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from mtsp.cluster.drafts import Draft
from mtsp.cluster.workers import Workers
from mtsp.document import Document
from mtsp.errors import InputError
from mtsp.formats.reading import parsed, pending
from mtsp.formats.source import Source
from mtsp.model.model import Model

_SELF_CONTAINED = ("jsonl", "csv", "parquet", "excel")
"""The formats whose records can be parsed without the file."""
_CHARACTERS = 40_000, 500_000
"""The least and the most in a task."""
_GROWTH = 50
"""A task has this fraction of what came before, so a long run has few tasks and a short tail."""

Record = Callable[[], Document] | Document | InputError
Result = tuple[int, Draft | InputError]


class _Task(NamedTuple):
    source: Source
    format: str | None
    """The one that the user named."""
    records: list[tuple[int, Record]]


def _characters(value: object) -> int:
    """About those of a record, and a few for what each of its parts costs."""
    if isinstance(value, partial):
        value = value.args
    if isinstance(value, list | tuple):
        return sum(map(_characters, value))
    text = value.text if isinstance(value, Document) else value
    return 10 + (len(text) if isinstance(text, str | bytes) else 0)


def _tasks(source: Source, format: str | None) -> Iterator[_Task]:
    records: list[tuple[int, Record]] = []
    size = total = 0
    least, most = _CHARACTERS
    for line, parse in pending(source, format):
        record = parse if source.format in _SELF_CONTAINED else parsed(parse, source, format)
        records.append((line, record))
        size += _characters(record)
        if size >= min(max(total // _GROWTH, least), most):
            yield _Task(source, format, records)
            records, size, total = [], 0, total + size
    if records:
        yield _Task(source, format, records)


def _analyse(
    model: Model, options: dict[str, Any], output: str, task: _Task
) -> tuple[list[Result], list[tuple[int | None, str]]]:
    """On a worker: each record's draft or error, and the warnings about the file."""
    source, format, records = task
    read = [(at, parsed(own, source, format) if callable(own) else own) for at, own in records]
    documents = [own for _, own in read if isinstance(own, Document)]
    with_ids = options.get("nil_prefix", "") is not None
    options = options | {"threads": 1, "nil_prefix": None}
    predicted = model.predict(documents, **options)
    drafts = (Draft.of(document, output, with_ids) for document in predicted)
    results = [(at, next(drafts) if isinstance(own, Document) else own) for at, own in read]
    return results, source.deferred or []


@dataclass(frozen=True)
class Sharing:
    """The `parse` of a reading whose documents the workers turn into drafts in `output`."""

    workers: Workers
    model: Model
    options: dict[str, Any]
    """Those of `Model.predict`."""
    output: str

    def __call__(self, source: Source, format: str | None) -> Iterator[Result]:
        common = self.model, self.options, self.output
        for results, warnings in self.workers.map(_analyse, _tasks(source, format), *common):
            for line, cause in warnings:
                source.warn(line, cause)
            yield from results
