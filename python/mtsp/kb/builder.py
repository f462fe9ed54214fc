"""Builds a knowledge base from its sources."""

import bz2
import gzip
import lzma
import os
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from mtsp import _core
from mtsp.atomic import StrPath, replace_folder
from mtsp.errors import KnowledgeBaseError
from mtsp.kb.store import KnowledgeBase

_OPENERS: dict[str, Any] = {"": open, ".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def build(sources: StrPath | Iterable[StrPath], out: StrPath, *, threads: int = 0) -> KnowledgeBase:
    """Build a knowledge base in the folder `out`, and open it."""
    paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    with (
        replace_folder(out, _core.KB_MANIFEST) as folder,
        closing(_core.KnowledgeBaseBuilder(folder, 128 << 20, threads)) as builder,
    ):
        for source in map(Path, paths):
            if not any(source.glob("entities.tsv*")):
                raise KnowledgeBaseError("is not a folder with an entities.tsv", path=source)
            for kind in ("entities", "aliases", "links"):
                for suffix, opener in _OPENERS.items():
                    path = source / f"{kind}.tsv{suffix}"
                    if path.is_file():
                        builder.start_source(str(path))
                        with opener(path, "rt", encoding="utf-8-sig") as file:
                            header, line = file.readline().lower().split(), 2
                            while rows := file.readlines(1 << 22):
                                builder.add_rows(kind, header, "".join(rows), line)
                                line += len(rows)
        builder.finish()
    return KnowledgeBase(out)
