"""Which file each input becomes, and the run over them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from mtsp import guard
from mtsp.atomic import replace_folder
from mtsp.document import Document
from mtsp.document.resolve import applied
from mtsp.document.rewriting.passages import Passages
from mtsp.document.rows import Columns
from mtsp.errors import InputError, OutputError
from mtsp.formats import Limits, registry
from mtsp.formats.files import File, expand
from mtsp.formats.reading import check_options, is_foreign, report_ignored, results
from mtsp.formats.recognise import recognise
from mtsp.formats.rows.table import HeaderError
from mtsp.formats.source import Companions, split_name
from mtsp.formats.writing import opened
from mtsp.model.model import Model
from mtsp.resolving import copies, records
from mtsp.resolving.copies import Original, Rewritten
from mtsp.textio import STDIN, StrPath

_PROSE = ("text", "markdown", "html")
_LINES = registry.FORMATS["jsonl"].extensions
_TABLES = (".csv", ".tsv", ".parquet")
_PAGES = (".html", ".htm", ".xhtml")
_TEXTS = (".txt", ".text", ".md", ".markdown")


class Totals(NamedTuple):
    """What a run has done."""

    files: int = 0
    documents: int = 0
    replacements: int = 0


@dataclass
class _Run:
    model: Model
    threads: int
    options: dict[str, Any]
    reading: dict[str, Any]
    on_error: Callable[[InputError], None] | None
    totals: Totals = field(default_factory=Totals)

    @property
    def columns(self) -> Columns:
        return Columns.of(self.reading.get("text_column"), self.reading.get("id_column"))

    def report(self, error: InputError) -> None:
        if self.on_error is None:
            raise error
        self.on_error(error)

    def sources(self, files: list[File], links: StrPath | None) -> Iterator[tuple[File, Original]]:
        """Each file of documents, opened, with its format."""
        reading, ignored = self.reading, []
        companions = Companions(reading.get("texts"), reading.get("links") or links)
        limits, format = reading.get("limits") or Limits(), reading.get("format")
        for file in files:
            if file.problem:
                self.report(file.error())
            if file.problem or (file.id and companions.was_read(file.path)):
                continue
            settings = limits, reading.get("encoding"), file.id, companions, self.columns
            with closing(Original(file.path, *settings, bool(self.on_error))) as source:
                try:
                    foreign = not format and (
                        is_foreign(file, source) or _lacks_text(file, settings)
                    )
                    source.format = "" if foreign else format or recognise(source)
                except InputError as error:
                    self.report(error)
                    continue
                if foreign:
                    ignored.append(source.name)
                else:
                    yield file, source
        report_ignored(ignored, len(files), self.on_error)

    def rewritten(self, source: Original) -> Iterator[Rewritten]:
        """A bad document is reported. What leaves the rest of the file unread is raised."""
        lines = deque[int]()

        def documents() -> Iterator[Document]:
            for line, result in results(source, source.format):
                if isinstance(result, Document):
                    lines.append(line)
                    yield result
                elif line and source.format not in _PROSE:
                    self.report(result)
                else:
                    raise result

        for document in self.model.predict(documents(), threads=self.threads):
            changes = document.replacements(**self.options)
            files, count, made = self.totals
            self.totals = Totals(files, count + 1, made + len(changes))
            yield Rewritten(lines.popleft(), document, changes)
        self.totals = self.totals._replace(files=self.totals.files + 1)

    def joined(self, sources: Iterable[tuple[File, Original]]) -> Iterator[Rewritten]:
        for _, source in sources:
            source.uncopied = deque(maxlen=0)
            try:
                yield from self.rewritten(source)
            except InputError as error:
                self.report(error)

    def write_one(self, source: Original, out: StrPath, file: IO[bytes]) -> None:
        """Writes one source in the format of the output's extension."""
        suffix, found = split_name(out)[1], self.rewritten(source)
        own = suffix in (source.suffix, "")
        if source.format == "csv" and (
            own or (suffix in _TABLES[:2] and source.suffix not in _TABLES)
        ):
            copies.copy_delimited(source, found, file)
        elif source.format == "parquet" and source.is_file and (own or suffix == ".parquet"):
            copies.copy_parquet(source, found, file)
        elif source.format in _PROSE and (
            own or suffix in (_PAGES * (source.format == "html")) + _TEXTS
        ):
            copies.copy_prose(source, found, file)
        elif suffix in _TEXTS and len(first := list(islice(found, 2))) == 1:
            file.write(applied(first[0].document.text, first[0].changes).encode())
        else:
            self.write_joined(found, out, file)

    def write_joined(self, found: Iterable[Rewritten], out: StrPath, file: IO[bytes]) -> None:
        suffix = split_name(out)[1]
        if suffix in (*_LINES, ""):
            records.write_lines(found, file)
        elif suffix in _TABLES:
            records.write_table(found, file, suffix, self.columns)
        else:
            raise OutputError(
                "cannot hold this input",
                path=out,
                fix="Name a folder, .jsonl, .csv or .parquet. "
                "One text, Markdown or HTML file may also keep its own extension.",
            )

    def write_folder(self, sources: Iterable[tuple[File, Original]], out: StrPath) -> None:
        taken: dict[str, str] = {}
        with replace_folder(out) as folder:
            for file, source in sources:
                name = _name_in_folder(file, source)
                if (other := taken.setdefault(name.casefold(), source.name)) != source.name:
                    cause = f"both {other} and {source.name} would become {name}"
                    raise OutputError(cause, path=out, fix="Name the folder that holds them both.")
                try:
                    with opened(folder / name) as written:
                        self.write_one(source, name, written)
                except InputError as error:
                    self.report(error)


def _lacks_text(file: File, settings: tuple[Any, ...]) -> bool:
    """Whether a table that merely lies in a folder is not one of documents."""
    if file.id is None:
        return False
    with closing(Original(file.path, *settings)) as source:
        if (format := recognise(source)) not in ("csv", "parquet", "excel"):
            return False
        return isinstance(next(results(source, format), (0, None))[1], HeaderError)


def _name_in_folder(file: File, source: Original) -> str:
    """The input's own path and name. A format that is not copied gives way to one that is near."""
    name = "stdin.txt" if file.path == STDIN else Path(file.path).name
    if source.format not in (*_PROSE, "csv", "parquet"):
        name = split_name(name)[0] + (".csv" if source.format == "excel" else ".jsonl")
    return (Path(file.id or "").parent / name).as_posix()


def _files(sources: Sequence[StrPath], out: StrPath) -> tuple[list[File], StrPath | None]:
    """The inputs, with READMEs, which are prose like any other, and without an earlier output."""
    files, links = expand(sources)
    for folder in (Path(source) for source in sources if os.path.isdir(source)):  # noqa: PTH112
        inside = (
            path.relative_to(folder) for path in sorted(folder.rglob("[Rr][Ee][Aa][Dd][Mm][Ee].md"))
        )
        readmes = [p for p in inside if not any(part.startswith(".") for part in p.parts)]
        if readmes:
            files = [
                file for file in files if not (file.problem and file.path in (folder, str(folder)))
            ]
        files += [File(folder / path, path.with_suffix("").as_posix()) for path in readmes]
    if os.path.isdir(out):  # noqa: PTH112 (never raises)
        target = Path(out).resolve()
        files = [f for f in files if not (f.id and Path(f.path).resolve().is_relative_to(target))]
    if not files:
        raise OutputError("holds the input, which would be lost", path=out, fix="Name another.")
    return files, links


def _is_folder(out: StrPath, only: File | None) -> bool:
    """A new path without an extension is one, unless the `only` input has none either."""
    if out == STDIN:
        return False
    if os.fspath(out).endswith(("/", os.sep)) or os.path.isdir(out):  # noqa: PTH112 (never raises)
        return True
    is_bare = not split_name(out)[1] and not os.path.lexists(out)
    return is_bare and not (only and not split_name(only.path)[1])


def resolve_files(
    model: Model,
    sources: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    nouns: bool = True,
    min_confidence: float | None = None,
    passages: Passages | None = None,
    reading: dict[str, Any] | None = None,
    on_error: Callable[[InputError], None] | None = None,
    threads: int = 0,
) -> Totals:
    """Write files and folders anew, with the `replacements` of each document made.

    A folder `out` gets a file for each input, in the input's own format. A file `out` takes the
    format of its extension. No input is replaced. `reading` holds the options of `mtsp.read`, and
    `on_error` is as there.
    """
    options = {"nouns": nouns, "min_confidence": min_confidence, "passages": passages}
    run = _Run(model, threads, options, dict(reading or {}), on_error)
    Document("", "", [], [], [], []).replacements(**run.options)  # Refuses bad options now.
    check_options(run.reading.get("format"), run.reading.get("texts"))
    paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    files, links = _files(paths, out)
    alone = len(files) == 1 and files[0].id is None
    with guard.watching():
        for file in files:
            guard.note(file.path)
        guard.check([1 if out == STDIN else out])
        if _is_folder(out, files[0] if alone else None):
            run.write_folder(run.sources(files, links), out)
        elif alone and out != STDIN and split_name(out)[1] not in _LINES:
            for _, source in run.sources(files, links):
                with opened(out) as written:
                    run.write_one(source, out, written)
        else:
            with opened(out) as written:
                run.write_joined(run.joined(run.sources(files, links)), out, written)
    return run.totals
