"""Documents from files, folders and standard input."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Protocol, TypeVar

from mtsp import guard
from mtsp.document import Document
from mtsp.document.rows import Columns
from mtsp.errors import ConfigError, InputError, MtspWarning
from mtsp.formats import registry
from mtsp.formats.files import File, expand
from mtsp.formats.ids import SeenIds
from mtsp.formats.nil_ids import NilIds
from mtsp.formats.recognise import recognise
from mtsp.formats.rows.table import HeaderError
from mtsp.formats.source import Companions, Limits, Pending, Source, failing, shown
from mtsp.textio import StrPath

# In a folder, a file in no format of annotations is a document only under one of these names.
_TEXT_SUFFIXES = ("", ".txt", ".text", ".vtt", ".srt")


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


Read = TypeVar("Read", bound=_Identified)
Parse = Callable[[Source, str | None], Iterator[tuple[int, Read | InputError]]]
"""Like `results`, which is the usual one."""


def read(
    sources: StrPath | Iterable[StrPath],
    *,
    format: str | None = None,
    encoding: str | None = None,
    limits: Limits | None = None,
    texts: StrPath | None = None,
    links: StrPath | None = None,
    on_error: Callable[[InputError], None] | None = None,
    on_file: Callable[[str, str], None] | None = None,
    unique_ids: bool = True,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
) -> Iterator[Document]:
    """Stream the documents of files, folders or `-`, plain or compressed.

    Each file's format and encoding are recognised from its content, unless they are given.
    `texts` is the folder of a TAC file's source documents, and `links` is ACE-to-Wiki's file.
    A bad document raises `InputError`; with `on_error`, that is called and the rest are read.
    `on_file` is called with the name and the format of each file that has been read.
    `text_column` and `id_column` name a table's columns, or the keys of JSON Lines.
    """
    return read_through(
        results,
        sources,
        format=format,
        encoding=encoding,
        limits=limits,
        texts=texts,
        links=links,
        on_error=on_error,
        on_file=on_file,
        unique_ids=unique_ids,
        text_column=text_column,
        id_column=id_column,
    )


def read_through(
    parse: Parse[Read],
    sources: StrPath | Iterable[StrPath],
    *,
    texts: StrPath | None = None,
    links: StrPath | None = None,
    **options: Any,
) -> Iterator[Read]:
    """`read`, where `parse` says what becomes of each file's records."""
    check_options(options.get("format"), texts)
    files, found = expand([sources] if isinstance(sources, str | os.PathLike) else list(sources))
    for file in files:
        guard.note(file.path)
    companions, ignored = Companions(texts, links or found), list[str]()
    yield from read_files(parse, files, companions, ignored, **options)
    report_ignored(ignored, len(files), options.get("on_error"))


def check_options(format: str | None, texts: StrPath | None) -> None:
    """Refuse what `read` would refuse before it opens a file."""
    if format is not None:
        registry.reader(format)
    if texts is not None and not Path(texts).is_dir():
        raise ConfigError("is not a folder", path=texts, fix="Name that of the source documents.")


def _raise(error: InputError) -> None:
    raise error


def read_files(
    parse: Parse[Read],
    files: Sequence[File],
    companions: Companions,
    ignored: list[str],
    format: str | None = None,
    encoding: str | None = None,
    limits: Limits | None = None,
    on_error: Callable[[InputError], None] | None = None,
    on_file: Callable[[str, str], None] | None = None,
    unique_ids: bool = True,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
) -> Iterator[Read]:
    """`read`, for files that `expand` found. Those in no known format are added to `ignored`."""
    seen, columns = SeenIds(), Columns.of(text_column, id_column)
    report, limits, nils = on_error or _raise, limits or Limits(), NilIds()
    for file in files:
        if file.problem:
            report(file.error())
        if file.problem or (file.id and companions.was_read(file.path)):
            continue
        with closing(
            Source(file.path, limits, encoding, file.id, companions, columns, on_error is not None)
        ) as source:
            if format is None and is_foreign(file, source):
                ignored.append(source.name)
                continue
            for line, result in parse(source, format):
                if isinstance(result, HeaderError) and file.id and format is None:
                    # A table that merely lies in a folder need not be one of documents.
                    source.warn(None, result.cause)
                    ignored.append(source.name)
                elif isinstance(result, InputError):
                    report(result)
                elif earlier := seen.get(result.id):
                    name, first = earlier
                    cause = f"the document id {shown(result.id)} is also at {name}:{first}"
                    report(source.error(line, cause, "Give each document an id of its own."))
                else:
                    if unique_ids:
                        seen.add(result.id, (source.name, line))
                    if len(files) > 1 and isinstance(result, Document):
                        nils.apart(result, source)
                    yield result
                    # The reading may have begun before the writing did.
                    guard.note(file.path)
            if on_file and source.format:
                on_file(source.name, source.format)


def report_ignored(
    ignored: list[str], files: int, on_error: Callable[[InputError], None] | None
) -> None:
    """Warn of the files that were left out, and fail if that is all of them."""
    report = on_error or _raise
    if ignored:
        names = ", ".join(ignored[:5]) + (", …" if len(ignored) > 5 else "")
        if len(ignored) == files:
            fix = "Name the files themselves, or give --format or --text-column."
            report(InputError(f"no file is in a format that mtsp knows: {names}", fix=fix))
        else:
            message = f"left out the files in no known format ({len(ignored)}): {names}"
            warnings.warn(message, MtspWarning, stacklevel=3)


def is_foreign(file: File, source: Source) -> bool:
    """Whether a file that merely lies in a folder is something else than documents."""
    if file.id is None or source.suffix in (*_TEXT_SUFFIXES, *registry.EXTENSIONS):
        return False
    try:
        return recognise(source) == "text"
    except InputError:
        return True


def _with_hint(error: InputError, source: Source, format: str | None) -> InputError:
    """Prose can begin like any format, and then the error must show the way out."""
    guessed = format is None and source.format not in ("", "text")
    if guessed and source.suffix in _TEXT_SUFFIXES and error.path == source.name:
        error.fix = f"{error.fix} If it is plain text and not {source.format}, give --format text."
    return error


def pending(source: Source, format: str | None) -> Iterator[Pending]:
    """Each record of a file, not yet parsed. An error that ends the file has line 0."""
    try:
        source.format = format or recognise(source)
        line = 0
        for line, parse in registry.reader(source.format)(source):
            yield line, parse
        if not line:
            source.warn(None, "holds no documents")
    except InputError as error:
        yield 0, failing(error)


def parsed(
    parse: Callable[[], Document], source: Source, format: str | None
) -> Document | InputError:
    """The document of a record from `pending`, or its error."""
    try:
        return parse()
    except InputError as error:
        return _with_hint(error, source, format)


def results(source: Source, format: str | None) -> Iterator[tuple[int, Document | InputError]]:
    """Each document or its error, with its line."""
    for line, parse in pending(source, format):
        yield line, parsed(parse, source, format)
