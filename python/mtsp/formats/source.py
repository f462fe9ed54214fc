"""An input file as the readers see it, the limits on it, and how they report its faults."""

import os
import re
import reprlib
import warnings
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, fields
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

from mtsp.document import Document
from mtsp.document.rows import Columns
from mtsp.errors import ConfigError, InputError, MtspWarning
from mtsp.textio import (
    COMPRESSED_SUFFIXES,
    MEGABYTE,
    STDIN,
    StrPath,
    TextFile,
    damage,
    display_name,
    split_lines,
)

_SHORT = reprlib.Repr()
_SHORT.maxstring = 1000
_HEAD = 1 << 16
_CELLS_A_TOKEN = 10
_MOST_FAULTS = 1000


@dataclass(frozen=True, slots=True)
class Limits:
    """How large an input may be. A megabyte of text is a million characters."""

    tokens: int = 1_500_000
    """Tokens in one document, and also its mentions."""
    document_mb: float = 200
    """One document as its file stores it."""
    line_mb: float = 200
    nesting: int = 100
    """Mentions over one token, and the depth of JSON, XML and parse trees."""
    decompressed_mb: float = 2000
    """One compressed file."""

    def __post_init__(self) -> None:
        for limit in fields(self):
            if not 0 < getattr(self, limit.name) < 1e12:
                raise ConfigError(f"the limit on {limit.name} must be a positive number")


class DocumentError(InputError):
    """The first fault of a document. `others` holds the rest."""

    others: tuple[InputError, ...] = ()


Pending = tuple[int, Callable[[], Document]]
"""A document's first line, and the call that parses it. If that fails, the file can go on."""


def _raise(error: InputError) -> NoReturn:
    raise error


def failing(error: InputError) -> Callable[[], Any]:
    """The call of a record that is already known to be bad."""
    return partial(_raise, error)


def shown(value: object) -> str:
    """A user's value, short and with control characters escaped, for a message."""
    text = _SHORT.repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def split_name(path: StrPath) -> tuple[str, str]:
    """A file's stem and lower-case extension, apart from an extension for compression."""
    name = Path(Path(path).name)
    if name.suffix.lower() in COMPRESSED_SUFFIXES:
        name = Path(name.stem)
    return name.stem, name.suffix.lower()


@dataclass(slots=True)
class Companions:
    """The files that annotations need beside themselves, for all the files of one reading."""

    texts: StrPath | None = None
    links: StrPath | None = None
    _read: set[Path] = field(default_factory=set)
    _loaded: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, load: Callable[[], Any]) -> Any:
        if key not in self._loaded:
            self._loaded[key] = load()
        return self._loaded[key]

    def note(self, path: StrPath) -> None:
        self._read.add(Path(path).absolute())

    @property
    def paths(self) -> list[Path]:
        """Those that have been read."""
        return sorted(self._read)

    def was_read(self, path: StrPath) -> bool:
        return Path(path).absolute() in self._read


class Source:
    """One file, which is read once: it may be a pipe."""

    def __init__(
        self,
        path: StrPath,
        limits: Limits,
        encoding: str | None = None,
        id: str | None = None,
        companions: Companions | None = None,
        columns: Columns | None = None,
        skips: bool = False,
    ) -> None:
        self.path, self.limits, self.encoding = path, limits, encoding
        self.companions = companions or Companions()
        self.columns = columns or Columns()
        self.name = display_name(path)
        stem, self.suffix = split_name(path)
        # A file's name need not be valid Unicode, but an id must.
        self.id = (id or ("stdin" if path == STDIN else stem)).encode(errors="replace").decode()
        self._file = TextFile(
            path, encoding, int(limits.line_mb * MEGABYTE), int(limits.decompressed_mb * MEGABYTE)
        )
        self.skips = skips
        """Whether reading goes on after a bad record."""
        self._blocks = self._file.blocks(marked=skips)
        self._seen: list[str] = []
        self.encoded = self._file.encoded
        self.format = ""
        """The name of the format, once that is known."""
        self._warned: set[str] = set()
        self.deferred: list[tuple[int | None, str]] | None = None
        """In a pickled copy, the warnings, which are for the original to give."""

    def __getstate__(self) -> dict[str, Any]:
        """A copy cannot read the file, but it can parse the records that were read."""
        return vars(self) | {"_blocks": None, "_seen": [], "companions": None, "deferred": []}

    @property
    def is_file(self) -> bool:
        return self.path != STDIN and Path(self.path).is_file()

    def require_file(self, reason: str) -> None:
        if not self.is_file:
            raise self.error(None, f"{reason}, and a stream has none", "Give the file's path.")

    def beside(self, path: StrPath) -> "Source":
        """Another file that belongs to this one, such as the text of stand-off annotations."""
        self.companions.note(path)
        return Source(path, self.limits, self.encoding)

    def _namesakes(self, suffix: str) -> Iterator[Path]:
        stem = split_name(self.path)[0]
        if suffix == ".sgm":
            stem = re.sub(r"(?i)\.apf$", "", stem)
        for packing in ("", *COMPRESSED_SUFFIXES):
            for ending in (suffix + packing, (suffix + packing).upper()):
                yield Path(self.path).with_name(stem + ending)

    def find(self, suffix: str) -> Path | None:
        """The file of this one's name with the extension `suffix`, if there is one."""
        return next(filter(os.path.isfile, self._namesakes(suffix)), None) if self.is_file else None

    def companion(self, suffix: str) -> "Source":
        if (path := self.find(suffix)) is None:
            wanted = next(self._namesakes(suffix)).name
            raise self.error(None, f"the file {wanted} is missing", "Put it in the same folder.")
        return self.beside(path)

    def close(self) -> None:
        self._blocks.close()

    def chunks(self) -> Iterator[bytes]:
        """The decompressed bytes of a file that is not text."""
        return self._file.chunks()

    def head(self) -> list[str]:
        """The first lines that are neither blank nor damaged, stripped, without using them up."""
        size = sum(map(len, self._seen))
        filled = sum(len(block) for block in self._seen if not block.isspace())
        while filled < _HEAD and (block := next(self._blocks, "")):
            self._seen.append(block)
            size += len(block)
            filled += 0 if block.isspace() else len(block)
            self.check_size(size - filled, 1)
        lines = (line for block in self._seen for line in split_lines(block.strip()))
        stripped = (line.lstrip("\ufeff").strip() for line in lines if damage(line) < 0)
        return [line for line in stripped if line]

    def blocks(self, by_record: bool = False) -> Iterator[str]:
        """Whole lines. A reader that asks `by_record` must pass each record to `check_text`."""
        seen, self._seen = self._seen, []
        line = 1
        for block in chain(seen, self._blocks):
            if self.skips and not by_record:
                self._file.check(block, line)
                line += block.count("\n")
            yield block

    def check_text(self, text: str, line: int) -> None:
        """Refuse a record that is too large, or that holds what could not be read."""
        self.check_size(len(text), line)
        if self.skips:
            self._file.check(text, line)

    def lines(self, by_record: bool = False) -> Iterator[tuple[int, str]]:
        """Numbered lines. Files that were joined have byte-order marks inside, which go."""
        blocks = (block.replace("\n\ufeff", "\n") for block in self.blocks(by_record))
        return enumerate(chain.from_iterable(map(split_lines, blocks)), 1)

    def filled_lines(self, by_record: bool = False) -> Iterator[tuple[int, str]]:
        """The numbered lines that are not blank, without white space at their ends."""
        previous = 0
        for number, line in self.lines(by_record):
            if line := line.strip(" \t"):
                previous = number
                yield number, line
            elif number - previous > self.limits.tokens:
                self.check_count(number - previous, previous + 1, "lines")

    def text(self) -> str:
        """The whole file, which is one document."""
        blocks, size = [], 0
        for block in self.blocks():
            blocks.append(block)
            size += len(block)
            self.check_size(size, 1)
        return "".join(blocks)

    def error(self, line: int | None, cause: str, fix: str) -> DocumentError:
        return DocumentError(cause, path=self.name, line=line, fix=fix)

    def warn(self, line: int | None, cause: str) -> None:
        """Warn, once a file for each cause."""
        if self.deferred is not None:
            self.deferred.append((line, cause))
        elif cause not in self._warned:
            self._warned.add(cause)
            place = f"{self.name}:{line}" if line else self.name
            warnings.warn(f"{place}: {cause}", MtspWarning, stacklevel=2)

    def check_size(self, characters: int, line: int) -> None:
        if characters > self.limits.document_mb * MEGABYTE:
            raise self.error(
                line,
                f"the document is larger than {self.limits.document_mb:g} MB",
                "Split it, or raise --max-document-mb.",
            )

    def too_large(self, line: int | None, what: str = "tokens") -> DocumentError:
        cause = f"the document is too large for the limit of {self.limits.tokens:,} {what}"
        return self.error(line, cause, "Split it, or raise --max-tokens.")

    def check_count(self, count: int, line: int | None, what: str = "tokens") -> None:
        if count > self.limits.tokens:
            raise self.too_large(line, what)

    def check_depth(self, depth: int, line: int | None, what: str) -> None:
        if depth > self.limits.nesting:
            raise self.error(
                line,
                f"{what} nest more than {self.limits.nesting} deep",
                "Look for a missing closing bracket, or raise --max-nesting.",
            )


class Budget:
    """Holds the lines of one document to the limits, before they are split into cells."""

    def __init__(self, source: Source, first: int) -> None:
        self._source, self._first = source, first
        self._size = self._cells = 0

    def spend(self, line: str) -> None:
        source, most = self._source, self._source.limits.tokens
        self._size += len(line)
        source.check_size(self._size, self._first)
        # A short cell takes twenty times its size in memory, which only a large document feels.
        if self._size > most and self._size > _HEAD:
            cells = len(line.split(maxsplit=most)) + sum(map(line.count, ("\t\t", *"(|;")))
            self._cells += cells
            source.check_count(max(cells, self._cells // _CELLS_A_TOKEN), self._first)


class Faults:
    """Gathers the faults of one document, so that `mtsp check` can list them all."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._found: list[DocumentError] = []

    def add(self, line: int | None, cause: str, fix: str) -> None:
        self._found.append(self.source.error(line, cause, fix))
        if len(self._found) >= _MOST_FAULTS:
            self.settle()

    def settle(self) -> None:
        """Raise the earliest fault, if there is any."""
        if self._found:
            first, *others = sorted(self._found, key=lambda fault: fault.line or 0)
            first.others = tuple(others)
            raise first
