"""The corpus of a study, and a small value from which another process can get it too."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from mtsp import formats
from mtsp.atomic import StrPath
from mtsp.document import Document
from mtsp.errors import ConfigError, InputError, MtspWarning
from mtsp.kb import KnowledgeBase
from mtsp.learn.checkpoints import digest, fingerprint
from mtsp.model.model import open_kb
from mtsp.model.preparation import in_order

Source = StrPath | Iterable[Document]
SPLITS = ("train", "dev", "test")


class Fold(NamedTuple):
    """One part of a cross-validation."""

    number: int
    """From 0."""
    of: int


class Corpus(NamedTuple):
    """Three splits and a knowledge base."""

    train: list[Document]
    dev: list[Document]
    test: list[Document]
    kb: KnowledgeBase | None

    def fingerprint(self) -> str:
        """A name for all that training and scoring read."""
        scored = [
            (d.id, [(m.entity, m.parts) for m in d.mentions], repr(d.zeros), "conllu" in d.extra)
            for d in (*self.dev, *self.test)
        ]
        checksum = None if self.kb is None else self.kb.checksum
        return digest([fingerprint(split) for split in self[:3]], scored, checksum)

    def folds(self, count: int | None) -> list[Fold | None]:
        """The parts of a cross-validation, or without one a single `None`."""
        if count is None:
            return [None]
        most = sum(bool(document.mentions) for document in self.train)
        if not (isinstance(count, int) and 2 <= count <= most):
            raise ConfigError(
                f"cannot make {count!r} folds of {most} annotated training documents",
                fix="Ask for at least 2, and at most one for each document.",
            )
        return [Fold(number, count) for number in range(count)]

    def held_out(self, fold: Fold | None) -> "Corpus":
        """The corpus whose test is a fold's share of train and of test. None learns from test."""
        if fold is None:
            return self
        train = [document for document in self.train if document.mentions]
        # Scoring pairs documents by id, and those of train need not be distinct.
        pool = [replace(d, id=f"{d.id}#{at}") for at, d in enumerate([*train, *self.test])]
        kept = [document for at, document in enumerate(train) if at % fold.of != fold.number]
        return self._replace(train=kept, test=pool[fold.number :: fold.of])

    def check(self, tasks: Sequence[str]) -> None:
        """Refuse held-out documents that cannot score these tasks, and warn of seen ones."""
        seen = {tuple(document.words) for document in self.train}
        for name, documents in ("dev", self.dev), ("test", self.test):
            annotated = {task for d in documents if d.mentions for task in d.tasks}
            if missing := [task for task in tasks if task not in annotated]:
                raise InputError(
                    f"the {name} documents do not annotate {', '.join(missing)}",
                    fix="Name documents that do, or set `tasks` in the configuration.",
                )
            if len({document.id for document in documents}) < len(documents):
                raise InputError(f"two {name} documents have one id", fix="Give each its own.")
            texts = [tuple(document.words) for document in documents if document.mentions]
            if repeated := sum(text in seen for text in texts):
                earlier = "train" if name == "dev" else "train or dev"
                message = f"{repeated} {name} documents are also in {earlier}, so scores flatter"
                warnings.warn(message, MtspWarning, stacklevel=3)
            seen.update(texts)


@dataclass(frozen=True)
class Data:
    """Where a corpus is. A split that came from no file travels as its documents."""

    fingerprint: str
    splits: tuple[str | list[Document], ...]
    kb: str | None
    options: Mapping[str, Any]
    """The keyword arguments of `mtsp.read`."""

    def read(self) -> Corpus:
        """The corpus, provided that it is the one that `gather` saw."""
        # Documents that the first reading refused or skipped cannot pass the fingerprint unseen.
        corpus, _ = gather(self.splits, self.kb, self.options, lambda error: None)
        if corpus.fingerprint() != self.fingerprint:
            raise InputError(
                "the corpus or the knowledge base differs from the one that the study began with",
                fix="Give every worker the same files under the same paths, and leave them as is.",
            )
        return corpus


def gather(
    sources: Sequence[Source],
    kb: KnowledgeBase | StrPath | None,
    options: Mapping[str, Any],
    on_error: Callable[[InputError], None] | None = None,
) -> tuple[Corpus, Data]:
    """Read the three splits."""
    if sum(source == "-" for source in sources) > 1:
        raise ConfigError("standard input can be read only once", fix="Give the others as files.")
    opened = open_kb(kb)
    splits, places = [], list[str | list[Document]]()
    for name, source in zip(SPLITS, sources, strict=True):
        path = None
        if isinstance(source, str | os.PathLike):
            path, source = Path(source), formats.read(source, on_error=on_error, **options)
        documents = list(source) if isinstance(source, Iterable) else [source]
        if not all(isinstance(document, Document) for document in documents):
            raise InputError(f"the {name} data are not documents", fix="Pass a path.")
        splits.append([*map(in_order, documents)])
        lasting = path is not None and str(path) != "-" and (path.is_file() or path.is_dir())
        places.append(str(path.absolute()) if path and lasting else splits[-1])
    corpus = Corpus(splits[0], splits[1], splits[2], opened)
    where = None if opened is None else str(opened.path)
    beside = {
        name: Path(own).absolute() for name in ("texts", "links") if (own := options.get(name))
    }
    return corpus, Data(corpus.fingerprint(), tuple(places), where, {**options, **beside})
