"""Text from users' files, whatever their compression, encoding and line ends."""

import codecs
import io
import os
import re
import sys
import warnings
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from mtsp import guard
from mtsp.errors import InputError, MtspError, MtspWarning

StrPath = str | os.PathLike[str]

STDIN = "-"
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
MEGABYTE = 1_000_000
_CHUNK = 1 << 18

_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_UNICODE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# A short text cannot tell these apart, so they must be named, and are otherwise refused.
_REGIONAL = ("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030")
_UNDECODED = 0xDC00
"""A byte that cannot be decoded is kept as this code point plus its value, until it is reported."""
_TOO_LONG = "\udd00"
"""Likewise stands in for a line that is too long."""
_MOST_DROPPED = 1000 * MEGABYTE
"""Of one line, which may have no end."""
_LINE_END = re.compile(r"(\r\n?|\n)")
codecs.register_error("mtsp", lambda e: (chr(_UNDECODED + e.object[e.start]), e.end))  # type: ignore
_NOT_TEXT = (
    (0, b"PK\x03\x04", "a zip archive or an Office file", "Unpack it, or save it as text."),
    (0, b"\xd0\xcf\x11\xe0", "an Office file", "Save it as text."),
    (0, b"%PDF-", "a PDF file", "Extract its text first."),
    (0, b"{\\rtf", "an RTF file", "Save it as plain text."),
    (0, b"PAR1\x15", "a parquet file", "Give a text file."),
    (0, b"\x28\xb5\x2f\xfd", "compressed with zstd", "Unpack it, or use gzip, bzip2 or xz."),
    (257, b"ustar\0", "a tar archive", "Unpack it and give the folder."),
    (257, b"ustar  \0", "a tar archive", "Unpack it and give the folder."),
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


@dataclass(slots=True)
class Encoded:
    """How to write text as a file had it, as far as that has been read."""

    codec: str = "utf-8"
    mark: bytes = b""
    """The byte-order mark."""

    def note(self, codec: str, head: bytes) -> None:
        # These codecs would write a mark of their own, in this processor's byte order.
        self.codec = codecs.lookup(codec).name.removesuffix("-sig")
        if self.codec in ("utf-16", "utf-32"):
            self.codec += "-be" if head.startswith("\ufeff".encode(f"{self.codec}-be")) else "-le"
        if head.startswith(mark := "\ufeff".encode(self.codec, "ignore")):
            self.mark = mark


@dataclass(frozen=True, slots=True)
class TextFile:
    """A file, or `-` for standard input, and how to read it. Sizes of `None` are unlimited."""

    path: StrPath
    encoding: str | None = None
    """Where `None`, UTF-8, UTF-16, UTF-32 or Windows-1252 is recognised."""
    max_line: int | None = 100 * MEGABYTE
    max_decompressed: int | None = None
    error: type[MtspError] = InputError
    encoded: Encoded = field(default_factory=Encoded, compare=False)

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

    def _encoding_of(self, sample: bytes) -> str:
        """That of a file whose first bytes other than ASCII text are in `sample`."""
        text = sample.decode(errors="replace")
        # To a detector, UTF-8 with one damaged byte is Windows-1252, which would garble the rest.
        is_utf8 = 11 * text.count("\ufffd") <= 10 * (
            len(text) - len(text.encode("ascii", "ignore"))
        )
        usual = "utf-8" if is_utf8 else "cp1252"
        is_marked = sample.startswith(_MARKS)
        if not is_marked and (self.encoding or (is_utf8 and "\0" not in text)):
            return self.encoding or usual
        import chardet

        # Only other alphabets have whole words outside ASCII, and a detector needs ten bytes.
        known = (usual, *_UNICODE, *(_REGIONAL if re.search(rb"[\x80-\xff]{4}", sample) else ()))
        sample = sample[:4] if is_marked else sample * 5 if len(sample) < 10 else sample
        guess = chardet.detect(sample, include_encodings=known, no_match_encoding=usual)
        name = codecs.lookup(guess["encoding"] or usual).name
        if name == "cp1252" and "\0" not in text:
            message = f"{display_name(self.path)} is not UTF-8; read as Windows-1252"
            warnings.warn(message, MtspWarning, stacklevel=2)
        return "utf-8" if name in _REGIONAL else name

    def _decoded(self) -> Iterator[str]:
        chunks, decoder = self.chunks(), None
        for number, chunk in enumerate(chunks):
            for at, magic, kind, fix in () if number else _NOT_TEXT:
                if chunk.startswith(magic, at):
                    raise self._refuse(f"is {kind}, not text", fix)
            try:
                if not decoder and (self.encoding or not chunk.isascii() or b"\0" in chunk):
                    chunk += next(chunks, b"")
                    b"a".decode(name := self._encoding_of(chunk), "ignore")
                    decoder = codecs.getincrementaldecoder(name)("mtsp")
                    self.encoded.note(name, b"" if number else chunk)
                text = decoder.decode(chunk) if decoder else chunk.decode()
            except (LookupError, ValueError) as error:
                raise self._refuse(f"cannot be decoded: {error}", "Try utf-8 or cp1252.") from None
            yield text if number else text.removeprefix("\ufeff")
        yield decoder.decode(b"", True) if decoder else ""

    def check(self, text: str, line: int) -> None:
        """Refuse `text`, which starts at `line`, if it is damaged or holds too long a line."""
        if (at := damage(text)) < 0:
            return
        line += with_line_feeds(text[:at]).count("\n")
        if text[at] == _TOO_LONG:
            cause = f"the line is longer than {(self.max_line or 0) / MEGABYTE:g} MB"
            raise self._refuse(cause, "If that is right, raise --max-line-mb.", line)
        if text[at] == "\0":
            raise self._refuse("holds a zero byte, so it is not text", "Give text.", line)
        cause = f"byte 0x{ord(text[at]) & 0xFF:02X} is not in the file's encoding"
        fix = "Save the file as UTF-8, or name its encoding with --encoding."
        raise self._refuse(cause, fix, line)

    def blocks(self, marked: bool = False) -> Generator[str, None, None]:
        """The text in blocks of whole lines, with line ends as they are in the file.

        If `marked`, damage and overlong lines are not refused, but left for `check` to find.
        """
        pending: list[str] = []
        size = dropped = 0
        line = 1
        for text in self._decoded():
            if self.max_line and size + len(text) > self.max_line:
                pieces = _LINE_END.split("".join([*pending, text]))
                for at in range(0, len(pieces), 2):
                    if len(pieces[at]) > self.max_line:
                        dropped += len(pieces[at])
                        pieces[at] = _TOO_LONG
                text, pending, size = "".join(pieces), [], 0
            if not marked or dropped > _MOST_DROPPED:
                self.check(text, line)
            # A final CR may be the first half of a CRLF.
            if cut := text.rfind("\n") + 1 or text.rfind("\r", 0, -1) + 1:
                block = "".join([*pending, text[:cut]])
                pending, size, dropped, line = [], 0, 0, line + text.count("\n")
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


def damage(text: str) -> int:
    """The place of a zero byte or of the mark of something that could not be read, or -1."""
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError as error:
        return error.start
    return text.find("\0")


def with_line_feeds(text: str) -> str:
    """`text` with LF for each CRLF and CR."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(block: str) -> list[str]:
    """Split at LF, CRLF and CR only; `str.splitlines` also splits at characters inside tokens."""
    lines = with_line_feeds(block).split("\n")
    if not lines[-1]:
        lines.pop()
    return lines
