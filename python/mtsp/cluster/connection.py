"""Reaches a running scheduler, or starts one on this machine."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

from mtsp.cluster.tasks import SAME_RELEASE, release
from mtsp.cluster.workers import Workers
from mtsp.errors import ClusterError
from mtsp.extras import install_fix
from mtsp.model.model import thread_count

if TYPE_CHECKING:
    from distributed import Client

Cluster: TypeAlias = "str | Client | Workers"
"""A scheduler's address, `local`, a Dask client, or what `connect` gave."""

_CONNECT_SECONDS = 5
_LOOPBACK = "127.0.0.1"
# Ctrl-C reaches the terminal's whole process group, and it is this process that stops the workers.
_IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"


def _distributed() -> Any:
    try:
        return import_module("distributed")
    except ImportError:
        raise ClusterError(
            "a cluster needs Dask, which is not installed",
            fix=install_fix("dask"),
        ) from None


def _start(processes: int) -> Any:
    """Dask would listen on every interface, and serve HTTP there even without a dashboard."""
    return _distributed().LocalCluster(
        n_workers=processes,
        threads_per_worker=1,
        processes=True,
        host=_LOOPBACK,
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
        memory_limit=None,
        preload=[_IGNORE_CTRL_C],
        silence_logs=logging.CRITICAL,
    )


def _client(address: str) -> Any:
    client = _distributed().Client
    fix = "Give the address that `dask scheduler` prints, as tcp://HOST:PORT, or `local`."
    if not address.strip():
        raise ClusterError("the cluster's address is empty", fix=fix)
    try:
        return client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        cause = f"cannot reach a Dask scheduler at {address} ({str(error).splitlines()[0]})"
        raise ClusterError(cause, fix=fix) from None


def _check_releases(client: Any) -> None:
    """The scheduler unpickles every task, so it needs mtsp as the workers do."""
    try:
        found = {"the scheduler": client.run_on_scheduler(release), **client.run(release)}
    except Exception as error:  # Whatever importing mtsp raised over there.
        cause = f"the cluster cannot run mtsp ({type(error).__name__}: {error})"
        raise ClusterError(cause, fix=SAME_RELEASE) from None
    for name, version in found.items():
        if version != release():
            cause = f"{name} has mtsp {version}, and this is {release()}"
            raise ClusterError(cause, fix=SAME_RELEASE)


@contextmanager
def connect(cluster: Cluster, threads: int = 0) -> Iterator[Workers]:
    """The workers of a cluster. What this starts or opens, it also stops.

    `local` starts `threads` worker processes, one for each core by default, on loopback.
    """
    if isinstance(cluster, Workers):
        yield cluster
        return
    with ExitStack() as stack:
        client: Any = cluster
        if isinstance(cluster, str):
            if cluster == "local":
                cluster = stack.enter_context(_start(thread_count(threads))).scheduler_address
            client = stack.enter_context(_client(str(cluster)))
        elif not isinstance(cluster, _distributed().Client):
            raise ClusterError(
                f"a {type(cluster).__name__} does not name a cluster",
                fix="Give a scheduler's address, `local`, or a Dask client.",
            )
        _check_releases(client)
        yield Workers(client)
