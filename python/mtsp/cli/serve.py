"""`mtsp serve`."""

from typing import Annotated

from typer import Option

from mtsp.cli.options import Kb, ModelFolder, MovedEncoder, Threads
from mtsp.errors import ConfigError


def serve(
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 lets anyone on the network in.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    model: ModelFolder = None,
    kb: Kb = None,
    encoder: MovedEncoder = None,
    threads: Threads = 0,
    max_bytes: Annotated[
        int, Option(metavar="N", min=1, help="A larger request gets 413.")
    ] = 1_000_000,
    max_requests: Annotated[
        int, Option(metavar="N", min=1, help="Beyond so many at once, a request gets 503.")
    ] = 64,
) -> None:
    """Answer over HTTP: /v1/predict, /v1/resolve, and a page at /."""
    from mtsp.extras import install_fix
    from mtsp.model.model import load

    try:
        from mtsp import server
    except ModuleNotFoundError as error:
        cause = f"the server needs {error.name}, which is not installed"
        raise ConfigError(cause, fix=install_fix("serve")) from None

    limits = server.Limits(max_bytes, max_requests)
    loaded = load(model, kb=kb, encoder=encoder)
    server.serve(loaded, host=host, port=port, threads=threads, limits=limits)
