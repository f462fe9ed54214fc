"""Sends work to a cluster, and brings back its results, errors and warnings."""

import pickle
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from mtsp.cluster import tasks
from mtsp.errors import ClusterError, MtspWarning

Future: TypeAlias = Any
"""One of Dask's, whose types are there only with the extra."""
Result = TypeVar("Result")

_AHEAD = 3
"""Tasks under way for each thread. It bounds the memory of the client and the scheduler."""
_POLL_SECONDS = 1


def _pickled(value: object) -> bytes:
    """Dask looks inside the lists and tuples that it is given, which is slow for documents."""
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


class Workers:
    """The workers of a cluster, from `connect`. Tasks may run twice, and each uses one thread."""

    patience = 60.0
    """The seconds for which a cluster may have no workers."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._address = client.scheduler.address

    def threads(self) -> list[str]:
        """A worker's address for each of its threads. Waits until there is one."""
        deadline = time.monotonic() + self.patience
        while True:
            with self._reaching():
                counts = self._client.nthreads()
            if counts:
                return [address for address in sorted(counts) for _ in range(counts[address])]
            if time.monotonic() > deadline:
                raise ClusterError(
                    f"the scheduler at {self._address} has had no workers for {self.patience:g} s",
                    fix=f"Start some with `dask worker {self._address}`.",
                )
            time.sleep(0.1)

    def place(self, value: object, *needs: Future, near: str | None = None) -> Future:
        """Keep a value on the cluster while the result lives, and restore it if a worker is lost.

        With `needs`, which were placed earlier, `value` is a function of them that builds it.
        """
        return self._submit(near, tasks.Parcel, tasks.release(), _pickled(value), *needs)

    def submit(
        self, function: Callable[..., Any], placed: Sequence[Future], item: object, near: str | None
    ) -> Future:
        """Start `function(*placed, item)`, on the worker `near` for as long as that lives."""
        return self._submit(near, tasks.run, function, _pickled(item), *placed)

    def reply(self, future: Future) -> tasks.Reply:
        """Wait for a task, repeat its warnings and raise its error."""
        self._wait([future])
        with self._reaching():
            reply: tasks.Reply = future.result()
        for message in reply.warnings:
            warnings.warn(message, MtspWarning, stacklevel=1)
        if reply.error is not None:
            raise reply.error
        return reply

    def map(
        self,
        function: Callable[..., Result],
        items: Iterable[object],
        *common: object,
        ordered: bool = True,
    ) -> Iterator[Result]:
        """`function(*common, item)` for each item, in order or else as they finish.

        `function` must be importable. `common` is unpickled once for each worker.
        """
        items, room, counted = iter(items), _AHEAD * len(self.threads()), time.monotonic()
        placed, pending = [self.place(value) for value in common], list[Future]()
        try:
            while True:
                if time.monotonic() > counted + _POLL_SECONDS:  # Workers may join at any time.
                    room, counted = _AHEAD * len(self.threads()), time.monotonic()
                more = islice(items, max(room - len(pending), 0))
                pending += (self.submit(function, placed, item, None) for item in more)
                if not pending:
                    return
                yield self.reply(pending.pop(0 if ordered else self._wait(pending))).value
        finally:
            # An error's traceback would keep these alive, and the cluster at work.
            for future in (*pending, *placed):
                future.release()

    def _submit(self, near: str | None, function: Callable[..., Any], *arguments: object) -> Future:
        import dask.config

        where = {} if near is None else {"workers": [near], "allow_other_workers": True}
        # Data go into the graph on purpose: scattered data would be lost with their worker.
        quiet = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
        with quiet, self._reaching():
            return self._client.submit(function, *arguments, pure=False, **where)

    def _wait(self, futures: Sequence[Future]) -> int:
        """The place of a future that has ended."""
        wait = import_module("distributed").wait

        while True:
            for at, future in enumerate(futures):
                if future.done():
                    return at
            with self._reaching(), self._client.as_current(), suppress(TimeoutError):
                wait(futures, _POLL_SECONDS, "FIRST_COMPLETED")
                continue
            self.threads()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker:
            raise ClusterError(
                "one task ended each worker that ran it",
                fix="The workers' logs say why. They may need more memory.",
            ) from None
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise ClusterError(
                f"lost the connection to the scheduler at {self._address}",
                fix="Run this again when it is back: finished partitions and stages are kept.",
            ) from error
