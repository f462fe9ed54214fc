"""The files that a list of inputs stands for."""

import json
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mtsp.errors import InputError, MtspWarning
from mtsp.formats.folder import MARKER
from mtsp.formats.source import split_name
from mtsp.textio import STDIN, StrPath

# Capitals tell a folder's own notes from documents such as `notice-12.txt`.
_ABOUT = re.compile(
    r"(?:(?:README|LICEN[CS]E|NOTICE|COPYING)(?:-[A-Z]+)?|SOURCE|(?i:readme))(?:\.md|\.txt|\.rst)?"
    r"|(?i:.*\.conf|thumbs\.db|desktop\.ini|.*~)"
)
_LINKS = "acetowiki"
RUN = f"{MARKER}/run.json"
"""In a folder of partitions, the record of the run that wrote them."""
UNFINISHED = "the run that wrote these partitions did not finish"


class File(NamedTuple):
    path: StrPath
    id: str | None = None
    """For a file that was found in a folder, its path in there, without the extension."""
    problem: str | None = None
    """Why a folder gave no file, or not all of them."""

    def error(self) -> InputError:
        fix = "Run it again to finish it." if self.problem == UNFINISHED else "Check the path."
        return InputError(self.problem or "does not exist", path=self.path, fix=fix)


def _is_unfinished(folder: Path) -> bool:
    if not os.path.isdir(folder / MARKER):  # noqa: PTH112 (never raises)
        return False
    try:
        return json.loads((folder / RUN).read_bytes())["complete"] is not True
    except (OSError, ValueError, LookupError, TypeError):
        return True


def _walk(folder: Path) -> Iterator[File]:
    problems: list[OSError] = []
    visited = set()
    for root, folders, names in os.walk(folder, onerror=problems.append, followlinks=True):
        here = Path(root)
        if (real := here.resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        if _is_unfinished(here):
            yield File(here, problem=UNFINISHED)
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith((".", "__MACOSX"))
            and not (name.endswith(".source") and (here / name / MARKER).exists())
        )
        # A TAC file comes first, and its source documents are then known to belong to it.
        for name in sorted(names, key=lambda name: (split_name(name)[1] != ".tab", name)):
            path = here / name
            special = path.exists() and not path.is_file()
            if not (name.startswith(".") or _ABOUT.fullmatch(name) or special):
                yield File(path, (here.relative_to(folder) / split_name(name)[0]).as_posix())
    for error in problems:
        yield File(error.filename, problem=f"cannot read the folder: {error.strerror}")


def _key(path: StrPath) -> tuple[Path, str, str]:
    stem, suffix = split_name(path)
    if suffix == ".xml" and stem.lower().endswith((".apf", ".ag")):
        stem, _, inner = stem.rpartition(".")
        suffix = f".{inner.lower()}{suffix}"
    return Path(path).parent, stem, suffix


def _without_companions(files: list[File]) -> list[File]:
    """Leave out the files that are read along with another, such as the text of a brat file."""
    keys = [_key(file.path) for file in files]
    present = set(keys)
    owners = {
        ".txt": (".ann",),
        ".sgm": (".apf.xml",),
        ".ag.xml": (".apf.xml",),
        ".tab": (".apf.xml",),
        ".xml": (".tab",),
    }
    return [
        file
        for file, (folder, stem, suffix) in zip(files, keys, strict=True)
        if not any((folder, stem, owner) in present for owner in owners.get(suffix, ()))
        and not (suffix == ".score" and stem.endswith(".apf.xml"))
    ]


def expand(sources: Sequence[StrPath]) -> tuple[list[File], StrPath | None]:
    """The files to read, in order, and ACE-to-Wiki's file of links if it is among them."""
    files: list[File] = []
    for path in sources:
        if path == STDIN or not os.path.isdir(path):  # noqa: PTH112 (never raises)
            files.append(File(path))
        else:
            files += list(_walk(Path(path))) or [
                File(path, problem="the folder holds no documents")
            ]
    for folder in dict.fromkeys(Path(f.path).parent for f in files if not (f.id or f.problem)):
        if STDIN not in sources and _is_unfinished(folder):
            warnings.warn(f"{folder}: {UNFINISHED}", MtspWarning, stacklevel=2)
    links = [file for file in files if Path(file.path).name.lower().startswith(_LINKS)]
    if links and any(_key(file.path)[2] == ".apf.xml" for file in files):
        return _without_companions([f for f in files if f not in links]), links[0].path
    return _without_companions(files), None
