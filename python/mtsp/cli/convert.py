"""`mtsp convert`."""

from typing import Annotated

import typer

from mtsp import formats
from mtsp.cli.inputs import Inputs, Sources, with_inputs
from mtsp.formats.registry import WRITABLE


@with_inputs
def convert(
    sources: Sources,
    out: Annotated[str, typer.Option(metavar="FILE", help="Its extension gives its format.")],
    inputs: Inputs,
    to: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"The output's format: {', '.join(WRITABLE)}."),
    ] = None,
) -> None:
    """Convert documents to another format, and warn about what it cannot hold."""
    if out == "-":
        inputs.protect(sources, out)
    formats.write(inputs.read(sources), out, format=to)
