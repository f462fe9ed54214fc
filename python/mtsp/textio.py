"""Text from users' files, whatever their compression, encoding and line ends."""

import codecs
import io
import os
import sys
import warnings
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from mtsp import guard
from mtsp.errors import InputError, MtspError, MtspWarning

StrPath = str | os.PathLike[str]

STDIN = "-"
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
MEGABYTE = 1_000_000
_CHUNK = 1 << 18

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_TEXT = (
    (b"PK\x03\x04", "a zip archive or an Office file", "Unpack it, or save it as text."),
    (b"\xd0\xcf\x11\xe0", "an Office file", "Save it as text."),
    (b"%PDF-", "a PDF file", "Extract its text first."),
    (b"{\\rtf", "an RTF file", "Save it as plain text."),
    (b"PAR1\x15", "a parquet file", "Give a text file."),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", "Unpack it, or use gzip, bzip2 or xz."),
)


def display_name(path: StrPath) -> str:
    """What messages call `path`."""
    return "<stdin>" if path == STDIN else os.fspath(path)


class _Rejoined(io.RawIOBase):
    """A stream whose first bytes were already taken; a pipe cannot seek back to them."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _decompressor(head: bytes) -> Any:
    if head.startswith(b"\x1f\x8b"):
        import gzip

        return gzip.open
    if head.startswith(b"BZh") and head[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        import bz2

        return bz2.open
    if head.startswith(b"\xfd7zXZ\x00"):
        import lzma

        return lzma.open
    return None


@dataclass(frozen=True, slots=True)
class TextFile:
    """A file, or `-` for standard input, and how to read it. Sizes of `None` are unlimited."""

    path: StrPath
    encoding: str | None = None
    """Where `None`, UTF-8, UTF-16, UTF-32 or Windows-1252 is recognised."""
    max_line: int | None = 100 * MEGABYTE
    max_decompressed: int | None = None
    error: type[MtspError] = InputError

    def _refuse(self, cause: str, fix: str, line: int | None = None) -> MtspError:
        return self.error(cause, path=display_name(self.path), line=line, fix=fix)

    def chunks(self) -> Generator[bytes, None, None]:
        """The decompressed bytes."""
        from lzma import LZMAError

        opener = None
        guard.note(self.path)
        try:
            with ExitStack() as stack:
                if self.path == STDIN and sys.stdin is None:
                    raise OSError("it is closed")
                file: IO[bytes] = (
                    sys.stdin.buffer
                    if self.path == STDIN
                    else stack.enter_context(Path(self.path).open("rb"))
                )
                head = file.read(10)
                if opener := _decompressor(head):
                    file = stack.enter_context(opener(io.BufferedReader(_Rejoined(head, file))))
                    head = b""
                size = 0
                while chunk := head + file.read(_CHUNK):
                    head, size = b"", size + len(chunk)
                    if opener and self.max_decompressed and size > self.max_decompressed:
                        raise self._refuse(
                            f"decompresses to more than {self.max_decompressed / MEGABYTE:g} MB",
                            "If that is right, raise --max-decompressed-mb.",
                        )
                    yield chunk
        except (OSError, EOFError, zlib.error, LZMAError) as error:
            if opener:
                raise self._refuse(
                    f"the compressed data is damaged or cut off ({error})",
                    "Copy or download the file again.",
                ) from error
            cause = getattr(error, "strerror", None) or error
            raise self._refuse(f"cannot read: {cause}", "Check the path.") from error

    def _first_encoding(self, head: bytes) -> str:
        for magic, kind, fix in _NOT_TEXT:
            if head.startswith(magic):
                raise self._refuse(f"is {kind}, not text", fix)
        if head[257:262] == b"ustar" and b"\0" in head[:257]:
            raise self._refuse("is a tar archive", "Unpack it and give the folder.")
        for mark, name in _MARKS:
            if head.startswith(mark):
                return name
        if self.encoding:
            return self.encoding
        even, odd = head[:4096:2], head[1:4096:2]
        for zeros, other, name in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
            if zeros.count(0) > len(zeros) / 2 and other.count(0) <= len(other) / 20:
                return name
        return "utf-8"

    def _is_windows_1252(self, data: bytes) -> bool:
        """Whether bytes that are not UTF-8 are Western text, in which accents are sparse."""
        text = data.decode("utf-8", "replace")
        invalid = text.count("\ufffd")
        valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
        high = data.translate(bytes(128) + b"\1" * 128)
        return valid * 10 < invalid and high.count(b"\1\1\1\1") * 20 <= invalid

    def _undecodable(self, error: UnicodeError, name: str, line: int) -> MtspError:
        fix = "Save the file as UTF-8, or name its encoding with --encoding."
        if not isinstance(error, UnicodeDecodeError):
            return self._refuse(f"is not {name}: {error}", fix, line)
        if name == "utf-8" and not self.encoding and error.object[: error.start].isascii():
            from charset_normalizer import from_bytes

            if guess := from_bytes(error.object).best():
                fix += f" It may be {guess.encoding}."
        line += error.object[: error.start].count(b"\n")
        return self._refuse(f"byte 0x{error.object[error.start]:02X} is not {name}", fix, line)

    def _decoded(self) -> Iterator[str]:
        chunks = self.chunks()
        chunk = next(chunks, b"")
        name = self._first_encoding(chunk)
        try:
            b"a".decode(name, "ignore")
            decoder = codecs.getincrementaldecoder(name)()
        except (LookupError, ValueError):
            raise self._refuse(f"unknown encoding {name!r}", "Try utf-8 or cp1252.") from None
        # While all is ASCII, UTF-8 and Windows-1252 agree, and the choice can wait.
        undecided = name == "utf-8" and not self.encoding
        line, first = 1, True
        while True:
            try:
                text = decoder.decode(chunk, not chunk)
            except UnicodeError as error:
                chunk = getattr(error, "object", chunk)
                if not (undecided and self._is_windows_1252(chunk)):
                    raise self._undecodable(error, name, line) from None
                if b"\0" not in chunk:
                    message = f"{display_name(self.path)} is not UTF-8; read as Windows-1252"
                    warnings.warn(message, MtspWarning, stacklevel=2)
                name, undecided = "cp1252", False
                decoder = codecs.getincrementaldecoder(name)()
                continue
            undecided = undecided and text.isascii()
            if (zero := text.find("\0")) >= 0:
                line += text.count("\n", 0, zero)
                raise self._refuse("holds a zero byte, so it is not text", "Give text.", line)
            line += text.count("\n")
            yield text.removeprefix("\ufeff") if first else text
            if not chunk:
                return
            chunk, first = next(chunks, b""), False

    def blocks(self) -> Generator[str, None, None]:
        """The text in blocks of whole lines, with line ends as they are in the file."""
        pending: list[str] = []
        size, line = 0, 1
        for text in self._decoded():
            # A final CR may be the first half of a CRLF.
            cut = text.rfind("\n") + 1 or text.rfind("\r", 0, -1) + 1
            if self.max_line and size + len(text) > self.max_line:
                for number, piece in enumerate(split_lines(text)):
                    if len(piece) + (0 if number else size) > self.max_line:
                        raise self._refuse(
                            f"the line is longer than {self.max_line / MEGABYTE:g} MB",
                            "If that is right, raise --max-line-mb.",
                            line + number,
                        )
            if cut:
                block = "".join([*pending, text[:cut]])
                pending, size, line = [], 0, line + text.count("\n")
                yield block
            pending.append(text[cut:])
            size += len(text) - cut
        if size:
            yield "".join(pending)

    def lines(self) -> Iterator[str]:
        """The lines, without their ends."""
        for block in self.blocks():
            yield from split_lines(block)

    def text(self) -> str:
        """The whole text, with line ends as they are in the file."""
        return "".join(self.blocks())


def with_line_feeds(text: str) -> str:
    """`text` with LF for each CRLF and CR."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(block: str) -> list[str]:
    """Split at LF, CRLF and CR only; `str.splitlines` also splits at characters inside tokens."""
    lines = with_line_feeds(block).split("\n")
    if not lines[-1]:
        lines.pop()
    return lines
