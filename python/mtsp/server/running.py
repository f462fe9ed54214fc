"""Runs the application under uvicorn until a signal stops it."""

import signal
import socket
import sys
import threading
from contextlib import ExitStack

import uvicorn

from mtsp.errors import ConfigError
from mtsp.model.model import Model
from mtsp.server.admission import Limits
from mtsp.server.app import create_app


def _listening(host: str, port: int, stall_seconds: float) -> socket.socket:
    try:
        # An empty host would mean every interface, which must be asked for by name.
        family, *_, address = socket.getaddrinfo(host or "127.0.0.1", None)[0]
        listener = socket.create_server((address[0], port), family=family, backlog=2048)
    except (OSError, OverflowError, UnicodeError) as error:
        raise ConfigError(
            f"cannot listen on {host}, port {port}: {error}", fix="Choose another --host or --port."
        ) from None
    # A response is written in two pieces, and the second would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if sys.platform == "linux":
        # Drops a client that stops reading, which an ASGI application has no means to do.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(1000 * stall_seconds))
    return listener


def serve(
    model: Model,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    threads: int = 0,
    limits: Limits | None = None,
) -> None:
    """Answer requests until SIGTERM or Ctrl-C, and then finish those in flight.

    Port 0 takes a free one. The address is printed to standard error.
    """
    limits = limits or Limits()
    app = create_app(model, threads=threads, limits=limits)
    # No access log: an address may hold a user's text. h11 bounds the size of the headers.
    config = uvicorn.Config(app, http="h11", ws="none", access_log=False, log_level="warning")
    server = uvicorn.Server(config)
    with _listening(host, port, limits.stall_seconds) as listener, ExitStack() as stack:
        # uvicorn raises the signal again once it has stopped. This makes that an ordinary end.
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, signal.SIGTERM:
                stack.callback(signal.signal, number, signal.signal(number, server.handle_exit))
        name, port = listener.getsockname()[:2]
        shown = f"[{name}]" if ":" in name else name
        print(f"Serving on http://{shown}:{port}", file=sys.stderr, flush=True)
        server.run([listener])
