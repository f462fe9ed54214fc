"""Stopping cleanly: on a signal, and on the threads that a signal never reaches."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager

_own = threading.local()
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Terminated(BaseException):
    """Unwinds the stack for a signal that would have ended the process on the spot."""


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int], None]) -> Iterator[None]:
    on_main = threading.current_thread() is threading.main_thread()
    earlier = {n: signal.signal(n, lambda n, _: handler(n)) for n in numbers if on_main}
    try:
        yield
    finally:
        for number, own in earlier.items():
            signal.signal(number, own)


@contextmanager
def terminable() -> Iterator[None]:
    """SIGTERM and SIGHUP end the process as usual, but only after the block has cleaned up.

    A signal that the program handles or ignores is left to it.
    """
    caught: list[int] = []

    def unwind(number: int) -> None:
        caught.append(number)
        if len(caught) == 1:
            raise _Terminated

    try:
        with _handling([n for n in _ENDINGS if signal.getsignal(n) == signal.SIG_DFL], unwind):
            yield
    finally:
        if caught:
            signal.raise_signal(caught[0])
            # A container's first process is not ended by a signal that it does not handle.
            raise SystemExit(128 + caught[0])


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C, SIGTERM and SIGHUP back until the block is over."""
    caught: list[int] = []
    numbers = [n for n in (signal.SIGINT, *_ENDINGS) if signal.getsignal(n) is not None]
    try:
        with _handling(numbers, caught.append):
            yield
    finally:
        for number in caught:
            signal.raise_signal(number)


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
