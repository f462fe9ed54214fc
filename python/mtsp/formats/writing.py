"""Documents to a file that appears whole or not at all."""

import io
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Any, cast

from mtsp.atomic import replace_file
from mtsp.document import Document
from mtsp.errors import MtspWarning, OutputError, printable
from mtsp.formats import registry
from mtsp.formats.keeping import keeps
from mtsp.formats.losses import Losses
from mtsp.formats.source import split_name
from mtsp.textio import STDIN, StrPath

_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
# Opening these by name would replace or empty a file that the shell is appending to.
_STDOUT = (STDIN, "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")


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


class _Terminal(io.RawIOBase):
    """Standard output, where that is a terminal, which a document's text must not steer."""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        sys.stdout.buffer.write(printable(bytes(data).decode(errors="replace")).encode())
        return len(data)


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    try:
        sys.stdout.flush()
        yield cast("IO[bytes]", _Terminal()) if sys.stdout.isatty() else sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write: {error.strerror}", path="<stdout>") from error


@contextmanager
def opened(path: StrPath) -> Iterator[IO[bytes]]:
    """An output file, guarded and whole or not at all, compressed as its extension says; or `-`."""
    if os.fspath(path) in _STDOUT:
        with _standard_output() as stream:
            yield stream
        return
    with replace_file(path, keeps) as temporary, temporary.open("wb") as file:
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

    An earlier file stays as it is unless all goes well, and one that the documents are being read
    from is replaced only if nothing of it is lost. A warning names what the format left out.
    """
    format = output_format(path, format)
    losses = Losses()
    stream = [documents] if isinstance(documents, Document) else documents
    if registry.FORMATS[format].by_path:
        registry.writer(format)(stream, path, losses)
    else:
        with opened(path) as file:
            registry.writer(format)(stream, file, losses)
    if losses:
        lost = "; ".join(f"{what} ({n} document{'s' * (n != 1)})" for what, n in losses.items())
        warnings.warn(f"{path}: the {format} format leaves out {lost}", MtspWarning, stacklevel=2)
