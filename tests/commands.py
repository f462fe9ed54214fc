"""Runs the command inside the test's process, and takes snapshots of folders."""

import gc
import io
import sys
import warnings
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from mtsp.cli import main


class Result(NamedTuple):
    status: int
    out: str
    error: str


def run(*arguments):
    out, error = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    status, thresholds = 0, gc.get_threshold()
    with (
        patch.object(sys, "argv", ["mtsp", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(error),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("always")
        try:
            main()
        except SystemExit as end:
            status = end.code
    gc.set_threshold(*thresholds)
    return Result(status, out.buffer.getvalue().decode(), error.buffer.getvalue().decode())


def snapshot(folder):
    """The content of every file under `folder`, by its path in there."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
