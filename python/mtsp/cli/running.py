"""Runs a command so that every way of failing ends in one message and a status."""

import errno
import sys
import warnings
from collections.abc import Callable

from mtsp import _core, cancellation
from mtsp.cli.streams import standard_streams
from mtsp.errors import MtspError

# How the loader and the interpreter say it.
_MEMORY_SIGNS = ("failed to map segment", "annot allocate memory", "can't start new thread")


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"warning: {message}", file=sys.stderr)


def _message(error: Exception) -> str | None:
    """What to tell the user, or `None` for an error that is mtsp's own fault."""
    if isinstance(error, MtspError):
        return str(error)
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return _core.OUT_OF_MEMORY
    if any(sign in str(error) for sign in _MEMORY_SIGNS):
        return _core.OUT_OF_MEMORY
    if isinstance(error, OSError):
        fix = "Check the path, its permissions and the free space."
        return str(MtspError(error.strerror or str(error), path=error.filename, fix=fix))
    return None


def run(command: Callable[[], object]) -> None:
    warnings.showwarning = _show_warning
    with cancellation.terminable(), standard_streams():
        try:
            try:
                command()
            finally:
                sys.stdout.flush()
        except BrokenPipeError:  # The reader has left, as `head` does.
            sys.exit(141)
        except Exception as error:
            if (message := _message(error)) is None:
                raise
            print(f"error: {message}", file=sys.stderr)
            sys.exit(2)
