"""A source file, read once: its first bytes tell what it is, and bzip2 unpacks in parallel."""

import bz2
import os
import re
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, Literal

from mtsp.errors import KnowledgeBaseError
from mtsp.textio import STDIN, TextFile, display_name

Kind = Literal["wikipedia", "wikidata", "parquet", "table"]

_BZIP2_STREAM = re.compile(rb"BZh[1-9]1AY&SY")
_SEGMENT, _HEAD = 1 << 20, 64
# A worker unpacks at most this many chunks ahead, however well its segment was compressed.
_CHUNK, _CHUNKS_AHEAD = 1 << 20, 16


def _unpack(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The content of whole bzip2 streams, one after another."""
    stream, inside = bz2.BZ2Decompressor(), False
    for data in pieces:
        while data or (inside and not stream.needs_input):
            chunk, data, inside = stream.decompress(data, _CHUNK), b"", True
            if chunk:
                yield chunk
            if stream.eof:
                data, stream, inside = stream.unused_data, bz2.BZ2Decompressor(), False
    if inside:
        raise EOFError("it ends inside a block")


def _unpack_ahead(segment: bytes) -> Iterator[bytes]:
    chunks = _unpack([segment])
    return chain([chunk for _, chunk in zip(range(_CHUNKS_AHEAD), chunks, strict=False)], chunks)


def _unpack_in_parallel(file: IO[bytes], threads: int) -> Iterator[bytes]:
    """Wikipedia's multistream dumps are short bzip2 streams, which unpack independently."""
    running: deque[Future[Iterator[bytes]]] = deque()
    with ThreadPoolExecutor(threads) as workers:
        rest = b""
        while len(rest) < 8 * _SEGMENT and (data := file.read(_SEGMENT)):
            rest += data
            if cut := max((match.start() for match in _BZIP2_STREAM.finditer(rest)), default=0):
                running.append(workers.submit(_unpack_ahead, rest[:cut]))
                rest = rest[cut:]
            if len(running) > threads:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    # The last stream, or all that follows one too long to hold.
    yield from _unpack(chain([rest], iter(lambda: file.read(_SEGMENT), b"")))


@dataclass(frozen=True, slots=True)
class Source(TextFile):
    """A file whose start can be looked at without being used up, since a pipe cannot rewind."""

    error: type[KnowledgeBaseError] = KnowledgeBaseError
    threads: int = 0
    _started: list[tuple[bytes, Iterator[bytes]]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return display_name(self.path)

    def refuse(self, cause: str, fix: str, line: int | None = None) -> KnowledgeBaseError:
        return KnowledgeBaseError(cause, path=self.name, line=line, fix=fix)

    def _open(self) -> Iterator[bytes]:
        try:
            if self.path != STDIN and Path(self.path).is_file():
                with Path(self.path).open("rb") as file:
                    if _BZIP2_STREAM.match(file.read(10)):
                        file.seek(0)
                        yield from _unpack_in_parallel(file, self.threads or os.cpu_count() or 1)
                        return
        except (OSError, EOFError) as error:
            if reason := getattr(error, "strerror", None):
                raise self.refuse(f"cannot read: {reason}", "Check the path.") from error
            cause = f"the compressed data is damaged or cut off ({error})"
            raise self.refuse(cause, "Copy or download the file again.") from error
        yield from TextFile.chunks(self)

    def chunks(self) -> Generator[bytes, None, None]:
        """The decompressed bytes."""
        if self._started:
            head, rest = self._started.pop()
            yield from chain([head] if head else [], rest)
        else:
            yield from self._open()

    def kind(self) -> Kind:
        """What the content is."""
        chunks = self.chunks()
        head = next(chunks, b"")
        # The first of several bzip2 streams may hold only a bracket.
        while len(head) < _HEAD and (chunk := next(chunks, b"")):
            head += chunk
        # A file is opened again later, so that a folder of a thousand parts holds none open.
        if self.path == STDIN or not Path(self.path).is_file():
            self._started.append((head, chunks))
        else:
            chunks.close()
        start = head.removeprefix(b"\xef\xbb\xbf").lstrip()
        if start.startswith(b"<") and b"<mediawiki" in start:
            return "wikipedia"
        first = start.lstrip(b"[ \r\n").partition(b"\n")[0]
        if (
            first.startswith(b"{")
            and re.search(rb'"type": ?"(item|property)"|"id": ?"[QP]\d+"', first)
            and re.search(rb'"(labels|claims|sitelinks)": ?\{|"(claims|sitelinks)": ?\[]', first)
        ):
            return "wikidata"
        return "parquet" if head.startswith(b"PAR1\x15") else "table"
