"""Finished parts of training, kept so that they are never done twice."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from mtsp import _core
from mtsp.atomic import StrPath
from mtsp.config import LAYERS
from mtsp.document import Document
from mtsp.errors import ModelError
from mtsp.model.storage import DESCRIPTION, Contents

_KEY = "[0-9a-f]" * 20


def digest(*values: object) -> str:
    """A short name for some JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]


def fingerprint(documents: Iterable[Document]) -> str:
    """A name for everything about the documents that training can read."""
    fields = ("words", "sentence_starts", "paragraph_starts", "speakers", "addressees", *LAYERS)
    return digest(
        [
            digest(
                [getattr(document, name) for name in fields],
                sorted(document.tasks),
                [(m.start, m.end, m.cluster, m.type, m.link, m.head) for m in document.mentions],
                [m.labels for m in document.mentions],
            )
            for document in documents
        ]
    )


class Checkpoints:
    """Results by key, in memory and, given a folder, on disk. A key names all that went in."""

    def __init__(self, folder: StrPath | None = None) -> None:
        self._folder = None if folder is None else Path(folder)
        self._kept: dict[str, Contents] = {}

    def get(self, key: str, compute: Callable[[], Contents]) -> Contents:
        """What `compute` returns, or returned earlier."""
        key = digest(_core.__version__, key)
        if key not in self._kept:
            self._kept[key] = self._read(key) or self._write(key, compute())
        return self._kept[key]

    def tables(
        self, key: str, compute: Callable[[], Sequence[_core.Weights]]
    ) -> list[_core.Weights]:
        """The same for a list of tables."""

        def packed() -> Contents:
            contents, tables = Contents(), compute()
            contents.description["tables"] = [contents.put(str(n), t) for n, t in enumerate(tables)]
            return contents

        contents = self.get(key, packed)
        return list(map(contents.get, contents.description["tables"]))

    def _read(self, key: str) -> Contents | None:
        try:
            return None if self._folder is None else Contents.read(self._folder / key)
        except ModelError:  # It was never finished, or is damaged: do the work again.
            return None

    def _write(self, key: str, contents: Contents) -> Contents:
        if self._folder is not None:
            # What is there is damaged, and may no longer look like anything that can be replaced.
            shutil.rmtree(self._folder / key, ignore_errors=True)
            contents.write(self._folder / key, compressed=False)
        return contents

    def saved(self) -> list[Path]:
        """The finished checkpoints in the folder."""
        found = self._folder.glob(f"{_KEY}/{DESCRIPTION}") if self._folder else ()
        return [description.parent for description in found]

    def remove(self) -> None:
        """Delete the checkpoints in the folder, and the folder if that empties it."""
        if self._folder is not None and self._folder.is_dir():
            for checkpoint in *self.saved(), *self._folder.glob(f".{_KEY}.*.partial"):
                shutil.rmtree(checkpoint)
            if not any(self._folder.iterdir()):
                self._folder.rmdir()
