"""An open knowledge base."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mtsp import _core
from mtsp.errors import ConfigError, KnowledgeBaseError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from mtsp.atomic import StrPath

SHIPPED = {"wikipedia": Path(__file__).parent / "wikipedia"}
"""The knowledge bases that come with mtsp, by name."""


@dataclass(frozen=True, slots=True)
class Entry:
    """All that a knowledge base holds on one entity."""

    id: str
    name: str
    description: str
    wikidata: str
    types: list[str]
    parent_types: list[str]
    websites: list[str]
    inlinks: int
    outlinks: list[str]
    is_disambiguation: bool


class Retrieved(NamedTuple):
    """A candidate, and the query that found it."""

    candidate: _core.Candidate
    query: str
    source: str
    """How the query comes from the mention, such as `whole`, `suffix` or `demonym`."""


def located(name: StrPath) -> Path:
    """The folder of that name, or else that of the knowledge base which ships under it."""
    return Path(name) if Path(name).is_dir() else SHIPPED.get(os.fspath(name), Path(name))


def _encodable(text: str) -> str:
    """Lone surrogates, as undecodable arguments give, cannot cross into Rust."""
    return text if text.isascii() else text.encode(errors="replace").decode()


class KnowledgeBase:
    """A folder written by `build`, memory-mapped and verified. Threads may share it.

    `wikipedia` names the one that ships, unless there is such a folder. It pickles as that name or
    as its path, so each process that unpickles it needs the same folder there.
    """

    def __init__(self, path: StrPath) -> None:
        self.core = _core.KnowledgeBase(located(path))
        self.path = located(path).resolve()

    def __len__(self) -> int:
        return len(self.core)

    def __contains__(self, id: object) -> bool:
        return isinstance(id, str) and self.core.find(_encodable(id)) is not None

    def __iter__(self) -> Iterator[str]:
        return map(self.core.id, range(len(self)))

    def __repr__(self) -> str:
        return f"<KnowledgeBase {str(self.path)!r}: {len(self):,} entities>"

    def __reduce__(self) -> tuple[Any, ...]:
        names = {folder.resolve(): name for name, folder in SHIPPED.items()}
        return _reopen, (names.get(self.path, str(self.path)), self.checksum)

    @property
    def checksum(self) -> str:
        """A hash of the contents."""
        return f"{self.core.checksum:016x}"

    @property
    def dimensions(self) -> int:
        """The length of its vectors; 0 without embeddings."""
        return self.core.dimensions

    def lookup(self, query: str, limit: int | None = None) -> list[_core.Candidate]:
        """What the name `query` can mean, best first. Case, accents and punctuation are ignored.

        A candidate's score is its anchor count, plus 5 if the query is its name, or 1 if it is
        that name without the qualifier.
        """
        if limit is not None and limit < 0:
            raise ConfigError(f"the limit is {limit}", fix="Give 0 or more.")
        most = sys.maxsize if limit is None else min(limit, sys.maxsize)
        return self.core.lookup(_encodable(query), most)

    def candidates(self, mention: str) -> list[Retrieved]:
        """What the linker retrieves for a mention: by its whole text, then by its other queries."""
        text = _encodable(mention)
        starts, ends, *_ = _core.segment(text)
        words = [text[start:end] for start, end in zip(starts, ends, strict=True)]
        return [Retrieved(*found) for found in self.core.candidates(text, words)]

    def entity(self, id: str) -> Entry:
        """The entity with exactly this id."""
        return Entry(**self.core.entity(self._number(id)))

    def entity_vector(self, id: str) -> NDArray[np.float32] | None:
        """The entity's unit vector, if it has one."""
        return self.core.entity_vector(self._number(id))

    def text_vector(self, text: str) -> NDArray[np.float32] | None:
        """The unit vector of a word or a mention, if it has one."""
        return self.core.text_vector(_encodable(text))

    def _number(self, id: str) -> int:
        number = self.core.find(_encodable(id))
        if number is None:
            raise KnowledgeBaseError(
                f"no entity has the id {id!r}", path=self.path, fix="Find ids with lookup(name)."
            )
        return number


def _reopen(path: str, checksum: str) -> KnowledgeBase:
    kb = KnowledgeBase(SHIPPED.get(path, path))
    if kb.checksum != checksum:
        raise KnowledgeBaseError(
            "holds another knowledge base than the one that was opened",
            path=path,
            fix="Give every worker the same copy, and do not rebuild it during a run.",
        )
    return kb
