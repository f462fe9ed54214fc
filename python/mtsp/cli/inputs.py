"""The options of every command that reads documents."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from mtsp import formats, guard
from mtsp.atomic import listed
from mtsp.document import Document
from mtsp.errors import InputError
from mtsp.formats.files import expand
from mtsp.formats.registry import FORMATS, READABLE
from mtsp.formats.source import split_name
from mtsp.textio import STDIN, StrPath

_LIMITS = formats.Limits()
_STORED = ("model", "start_from", "kb", "encoder", "config")
"""The parameters that name what a command reads beside its documents."""
_RESULTS = {suffix for format in FORMATS.values() for suffix in format.extensions} - {".json"}

Sources = Annotated[list[str], typer.Argument(metavar="INPUT...", help="Files, folders or -.")]


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


@dataclass
class Inputs:
    """How to read a command's documents, and those that were skipped."""

    format: Annotated[
        str | None,
        _option(
            "--format", "NAME", f"The input's format, if not recognised: {', '.join(READABLE)}."
        ),
    ] = None
    encoding: Annotated[
        str | None, _option("--encoding", "NAME", "The input's encoding, if not recognised.")
    ] = None
    text_column: Annotated[
        list[str] | None,
        _option("--text-column", "NAME", "A table's column of text; several become paragraphs."),
    ] = None
    id_column: Annotated[
        str | None, _option("--id-column", "NAME", "A table's column of document ids.")
    ] = None
    texts: Annotated[
        str | None, _option("--texts", "DIR", "The source documents of a TAC tab file.")
    ] = None
    links: Annotated[
        str | None, _option("--links", "FILE", "ACE-to-Wiki's links for ACE documents.")
    ] = None
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="List bad documents, go on, and end with status 2.")
    ] = False
    max_tokens: Annotated[int, _option("--max-tokens", "N", "Limit for one document.")] = (
        _LIMITS.tokens
    )
    max_document_mb: Annotated[
        float, _option("--max-document-mb", "MB", "Limit for one document in its file.")
    ] = _LIMITS.document_mb
    max_line_mb: Annotated[float, _option("--max-line-mb", "MB", "Limit for one line.")] = (
        _LIMITS.line_mb
    )
    max_nesting: Annotated[
        int, _option("--max-nesting", "N", "Limit for nested mentions, JSON, XML and trees.")
    ] = _LIMITS.nesting
    max_decompressed_mb: Annotated[
        float, _option("--max-decompressed-mb", "MB", "Limit for one compressed file.")
    ] = _LIMITS.decompressed_mb
    skipped: int = field(default=0, init=False)

    @property
    def limits(self) -> formats.Limits:
        return formats.Limits(
            self.max_tokens,
            self.max_document_mb,
            self.max_line_mb,
            self.max_nesting,
            self.max_decompressed_mb,
        )

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments of `mtsp.read`."""
        names = ("format", "encoding", "limits", "texts", "links", "text_column", "id_column")
        return {name: getattr(self, name) for name in names}

    @property
    def on_error(self) -> Callable[[InputError], None] | None:
        return self._skip if self.skip_bad else None

    def read(self, sources: StrPath | Iterable[StrPath]) -> Iterator[Document]:
        return formats.read(sources, on_error=self.on_error, **self.options)

    def protect(self, sources: Iterable[StrPath], out: StrPath) -> None:
        """Refuse now an output that is, or holds, an input. Writing would, but after the work."""
        for file in expand(list(sources))[0]:
            guard.note(file.path)
        guard.check([1] if out == STDIN else [out, *_listed_in(Path(out))])

    def _skip(self, error: InputError) -> None:
        self.skipped += 1
        print(f"skipped: {error}", file=sys.stderr)


def _listed_in(folder: Path) -> list[Path]:
    return [folder / name for name in listed(folder) or ()]


def _note_stored(path: StrPath) -> None:
    """Guard a file, or the files of a model or a knowledge base but for results kept with them."""
    guard.note(path)
    with suppress(OSError, ValueError):
        for file in Path(path).iterdir():
            if split_name(file)[1] not in _RESULTS:
                guard.note(file)


def with_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `Inputs`, which it receives as its parameter `inputs`.

    Nothing that the command writes can replace a file that it has read.
    """
    options = [option for option in fields(Inputs) if option.init]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        inputs = Inputs(**{option.name: arguments.pop(option.name) for option in options})
        with guard.watching():
            for path in filter(None, [inputs.links, *map(arguments.get, _STORED)]):
                _note_stored(path)
            command(**arguments, inputs=inputs)
        if inputs.skipped:
            what = "document or file" if inputs.skipped == 1 else "documents or files"
            raise InputError(f"skipped {inputs.skipped} bad {what}, listed above")

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [p.replace(kind=keyword) for p in own if p.name != "inputs"]
    parameters += [
        inspect.Parameter(option.name, keyword, default=option.default, annotation=option.type)
        for option in options
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
