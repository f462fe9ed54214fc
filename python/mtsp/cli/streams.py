"""The command's standard streams, which no file's text can steer and no full disk can crash."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO, cast

from mtsp.errors import OutputError, printable


class Stream:
    """Stands in for a text stream. A failure to write ends the command if it is `essential`."""

    def __init__(self, raw: TextIO, essential: bool = False) -> None:
        self.raw, self._essential = raw, essential

    def __getattr__(self, name: str) -> Any:
        return getattr(self.raw, name)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # What is still buffered must not fail again when Python exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.raw.fileno())
            if self._essential and isinstance(error, BrokenPipeError):
                raise
            if self._essential:
                cause, fix = f"cannot write: {error.strerror}", "Check the free space."
                raise OutputError(cause, path="<stdout>", fix=fix) from error

    def write(self, text: str) -> int:
        with self._writing():
            self.raw.write(printable(text))
        return len(text)

    def flush(self) -> None:
        with self._writing():
            self.raw.flush()


@contextmanager
def standard_streams() -> Iterator[None]:
    """Put a `Stream` in the place of standard output and of standard error."""
    earlier = sys.stdout, sys.stderr
    # Python has `None` for a stream that was closed before it started.
    out, error = (own or open(os.devnull, "w") for own in earlier)  # noqa: PTH123, SIM115
    if isinstance(out, io.TextIOWrapper):
        out.reconfigure(errors="backslashreplace")
    sys.stdout, sys.stderr = cast("TextIO", Stream(out, True)), cast("TextIO", Stream(error))
    try:
        yield
    finally:
        with suppress(OutputError, BrokenPipeError):
            sys.stdout.flush()
        sys.stdout, sys.stderr = earlier
