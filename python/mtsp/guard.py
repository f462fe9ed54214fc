"""Keeps every output off the files that were read to make it.

There is nothing to call in the usual case. Readers report their files to `note`, and
`mtsp.atomic` refuses to replace a file that was noted while its block ran, or at any time in a
command with `@with_inputs`. So write only through `mtsp.write` or `mtsp.atomic`. Beyond that:

- a reader that does not go through `mtsp.textio` or `mtsp.read` calls `note(path)`;
- a command calls `inputs.protect(sources, out)` to be refused before long work, and not after it.

Files are told apart by device and inode, so no link or spelling of a path gets round the guard.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mtsp.errors import OutputError

File = str | os.PathLike[str] | int
"""A path, or an open file's descriptor."""

_inputs: ContextVar[dict[tuple[int, int], File]] = ContextVar("inputs")


def _identity(file: File) -> tuple[int, int] | None:
    try:
        found = os.stat(file)  # noqa: PTH116 (also takes a descriptor)
    except (OSError, ValueError):
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


@contextmanager
def watching() -> Iterator[None]:
    """Remember the inputs that are noted until the outermost such block ends."""
    token = _inputs.set(_inputs.get({}))
    try:
        yield
    finally:
        _inputs.reset(token)


def note(file: File) -> None:
    """Say that `file`, where `-` is standard input, is an input of whatever is being written."""
    file = 0 if file == "-" else file
    if (inputs := _inputs.get(None)) is not None and (identity := _identity(file)):
        inputs.setdefault(identity, file)


def is_input(file: File) -> bool:
    identity = _identity(file)
    noted = _inputs.get({}).get(identity) if identity else None
    # The inode of an input that has been deleted may be in use again.
    return noted is not None and _identity(noted) == identity


def check(files: Iterable[File]) -> None:
    """Refuse to go on if any of `files`, which are about to be replaced, is an input."""
    for file in filter(is_input, files):
        name = "<stdout>" if isinstance(file, int) else file
        raise OutputError("is an input, and would be lost", path=name, fix="Name another output.")
