"""Documents from files, folders and standard input."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from mtsp.document import Document
from mtsp.errors import InputError
from mtsp.formats import registry
from mtsp.formats.recognise import recognise
from mtsp.formats.source import Limits, Source, shown
from mtsp.textio import STDIN, StrPath


def _files(path: StrPath) -> Iterator[StrPath]:
    if path == STDIN or not Path(path).is_dir():
        yield path
        return
    yield from sorted(p for p in Path(path).rglob("*") if p.is_file() and p.name[0] != ".")


def read(
    sources: StrPath | Iterable[StrPath],
    *,
    format: str | None = None,
    encoding: str | None = None,
    limits: Limits | None = None,
    on_error: Callable[[InputError], None] | None = None,
    unique_ids: bool = True,
) -> Iterator[Document]:
    """Stream the documents of files, folders or `-`, plain or compressed.

    Each file's format and encoding are recognised from its content, unless they are given.
    A bad document raises `InputError`; with `on_error`, that is called and the rest are read.
    """
    paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    seen: dict[str, tuple[str, int]] = {}

    def report(error: InputError) -> None:
        if on_error is None:
            raise error
        on_error(error)

    for path in (file for given in paths for file in _files(given)):
        with closing(Source(path, limits or Limits(), encoding)) as source:
            for line, result in _results(source, format):
                if isinstance(result, InputError):
                    report(result)
                elif result.id in seen:
                    name, first = seen[result.id]
                    cause = f"the document id {shown(result.id)} is also at {name}:{first}"
                    report(source.error(line, cause, "Give each document an id of its own."))
                else:
                    if unique_ids:
                        seen[result.id] = source.name, line
                    yield result


def _results(source: Source, format: str | None) -> Iterator[tuple[int, Document | InputError]]:
    try:
        for line, parse in registry.reader(format or recognise(source))(source):
            try:
                yield line, parse()
            except InputError as error:
                yield line, error
    except InputError as error:
        yield 0, error
