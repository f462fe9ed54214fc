"""Files and folders that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

from mtsp.errors import OutputError

StrPath = str | os.PathLike[str]


def _beside(target: Path, suffix: str) -> Path:
    return target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.{suffix}")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def _writing(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"cannot write: {error.strerror or error}",
            path=path,
            fix="Check the path, its permissions and the free space. Earlier output is intact.",
        ) from error


@contextmanager
def replace_file(path: StrPath) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` if the block succeeds."""
    if Path(path).is_dir():
        raise OutputError("is a folder", path=path, fix="Name a file.")
    if Path(path).exists() and not Path(path).is_file():
        # A pipe or a device such as /dev/null must be written to, never replaced.
        with _writing(path):
            yield Path(path)
        return
    target = Path(path).resolve()
    temporary = _beside(target, "partial")
    with _writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            _flush(temporary)
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def check_replaceable(path: StrPath, marker: str) -> None:
    """Refuse a `path` that is neither free, nor empty, nor a folder that holds `marker`."""
    target = Path(path)
    if path == "-":
        raise OutputError("a folder cannot go to standard output", fix="Name a path.")
    with _writing(path):
        if target.exists() and not (
            target.is_dir() and ((target / marker).is_file() or not any(target.iterdir()))
        ):
            raise OutputError(
                f"exists, and is not a folder with a {marker} that could be replaced",
                path=path,
                fix="Choose another path, or remove this one.",
            )
        parent = next(folder for folder in target.resolve().parents if folder.exists())
        if not (parent.is_dir() and os.access(parent, os.W_OK)):
            raise OutputError(
                f"{parent} is not a folder that can be written", path=path, fix="Choose another."
            )


@contextmanager
def replace_folder(path: StrPath, marker: str, own: Collection[str] = ("*",)) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `path` if the block succeeds.

    Only a folder that holds the file `marker` is replaced, so a slip cannot delete other data.
    What it holds beside the new files and those that match a pattern in `own` is the user's,
    and stays.
    """
    check_replaceable(path, marker)
    target = Path(path).resolve()
    temporary, previous = _beside(target, "partial"), _beside(target, "previous")
    with _writing(path):
        try:
            temporary.mkdir(parents=True)
            yield temporary
            for file in temporary.rglob("*"):
                if file.is_file():
                    _flush(file)
            if target.exists():
                target.rename(previous)
            temporary.rename(target)
            for entry in list(previous.iterdir()) if previous.exists() else ():
                stale = any(fnmatchcase(entry.name, pattern) for pattern in own)
                if not (stale or os.path.lexists(target / entry.name)):
                    entry.rename(target / entry.name)
            shutil.rmtree(previous, ignore_errors=True)
        finally:
            if previous.exists() and not target.exists():
                previous.rename(target)
            shutil.rmtree(temporary, ignore_errors=True)
