"""Ends the core's work on threads other than the main one, which Ctrl-C never reaches."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager

_own = threading.local()


def check() -> None:
    """Raises if nobody waits for this thread any more. The core calls it ten times a second."""
    if hasattr(_own, "abandoned") and _own.abandoned.is_set():
        raise CancelledError


@contextmanager
def workers(count: int) -> Iterator[ThreadPoolExecutor]:
    """An executor whose unfinished work is given up when the block ends."""
    abandoned = threading.Event()
    executor = ThreadPoolExecutor(count, initializer=lambda: setattr(_own, "abandoned", abandoned))
    try:
        yield executor
    finally:
        abandoned.set()
        executor.shutdown(wait=False, cancel_futures=True)
