"""Documents to a file that appears whole or not at all."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO

from mtsp.atomic import replace_file
from mtsp.document import Document
from mtsp.errors import MtspWarning, OutputError
from mtsp.formats import registry
from mtsp.formats.losses import Losses
from mtsp.formats.source import split_name
from mtsp.textio import STDIN, StrPath

_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def output_format(path: StrPath, format: str | None = None) -> str:
    """The format in which `path` would be written. Call it to fail before long work."""
    if format is not None:
        registry.writer(format)
        if path == STDIN and registry.FORMATS[format].by_path:
            raise OutputError(f"{format} is several files, not a stream", fix="Name a path.")
        return format
    if path == STDIN:
        return "jsonl"
    suffix = split_name(path)[1]
    for name, known in registry.FORMATS.items():
        if suffix in known.extensions:
            return name
    choices = ", ".join(f.extensions[0] for f in registry.FORMATS.values() if f.extensions)
    fix = f"Use one of {choices}."
    if suffix == ".ann":
        fix = "brat is written as a folder of .ann and .txt files: name it NAME.brat."
    raise OutputError("the extension names no format that mtsp writes", path=path, fix=fix)


@contextmanager
def _opened(path: StrPath) -> Iterator[IO[bytes]]:
    if path == STDIN:
        try:
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise OutputError(f"cannot write: {error.strerror}", path="<stdout>") from error
        return
    with replace_file(path) as temporary, temporary.open("wb") as file:
        module = _COMPRESSORS.get(Path(path).suffix.lower())
        if module is None:
            yield file
        elif module == "gzip":
            # Without a name and a time, the same documents give the same bytes.
            with import_module(module).GzipFile("", "wb", 6, file, mtime=0) as packed:
                yield packed
        else:
            with import_module(module).open(file, "wb") as packed:
                yield packed


def write(
    documents: Document | Iterable[Document], path: StrPath, *, format: str | None = None
) -> None:
    """Stream documents to `path`, in the format of its extension; `-` is standard output.

    An earlier file stays as it is unless all goes well. A warning names what the format lost.
    """
    format = output_format(path, format)
    losses = Losses()
    stream = [documents] if isinstance(documents, Document) else documents
    if registry.FORMATS[format].by_path:
        registry.writer(format)(stream, path, losses)
    else:
        with _opened(path) as file:
            registry.writer(format)(stream, file, losses)
    if losses:
        lost = "; ".join(f"{what} ({n} document{'s' * (n != 1)})" for what, n in losses.items())
        warnings.warn(f"{path}: the {format} format leaves out {lost}", MtspWarning, stacklevel=2)
