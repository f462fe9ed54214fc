"""What runs on a worker: values that are unpickled once, and the wrapper of every task."""

import pickle
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from mtsp import _core
from mtsp.errors import ClusterError, MtspError, MtspWarning

SAME_RELEASE = "Install the same release of mtsp for the scheduler, the workers and this command."

_caught: ContextVar[list[str]] = ContextVar("caught")
_hooking = threading.Lock()


def release() -> str:
    """The release of mtsp in this process."""
    return _core.__version__


class Parcel:
    """A pickled value, which is built when a task first needs it and then stays on its worker.

    Only the pickle ever travels, so Dask can move, spill or rebuild a parcel whatever is in it.
    """

    def __init__(self, sender: str, pickled: bytes, *needs: "Parcel") -> None:
        self._sender, self._pickled, self._needs = sender, pickled, needs
        self._lock = threading.Lock()
        self._opened: list[Any] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self._sender, self._pickled, *self._needs)

    def __sizeof__(self) -> int:
        return len(self._pickled) + sum(need.__sizeof__() for need in self._needs)

    def open(self) -> Any:
        """The value; or, if the parcel needs others, the result of calling it with theirs."""
        with self._lock:
            if not self._opened:
                if self._sender != release():
                    cause = f"a worker has mtsp {release()}, and this is {self._sender}"
                    raise ClusterError(cause, fix=SAME_RELEASE)
                value = pickle.loads(self._pickled)
                needs = [need.open() for need in self._needs]
                self._opened.append(value(*needs) if needs else value)
            return self._opened[0]


class Reply(NamedTuple):
    """A task's result or its error, the warnings on the way, and where it ran."""

    value: Any
    error: MtspError | None
    warnings: list[str]
    worker: str


class _Hook:
    """Takes the warnings of tasks, and passes on all others."""

    def __init__(self, show: Callable[..., None]) -> None:
        self._show = show

    def __call__(self, message: Warning | str, *place: Any, **more: Any) -> None:
        if isinstance(message, MtspWarning) and (caught := _caught.get(None)) is not None:
            caught.append(str(message))
        else:
            self._show(message, *place, **more)


@contextmanager
def _catching() -> Iterator[list[str]]:
    """`warnings.catch_warnings` would mix up the tasks of a worker with several threads."""
    with _hooking:
        if not isinstance(warnings.showwarning, _Hook):
            warnings.showwarning = _Hook(warnings.showwarning)
            warnings.simplefilter("always", MtspWarning)
    token = _caught.set([])
    try:
        yield _caught.get()
    finally:
        _caught.reset(token)


def run(function: Callable[..., Any], item: bytes, *parcels: Parcel) -> Reply:
    """Call `function` with the parcels' values and then the pickled `item`."""
    from distributed import get_worker

    value = error = None
    with _catching() as caught:
        try:
            value = function(*(parcel.open() for parcel in parcels), pickle.loads(item))
        except MtspError as raised:
            error = raised
    return Reply(value, error, list(dict.fromkeys(caught)), get_worker().address)
