"""`mtsp entities`."""

from typing import Annotated

import typer

from mtsp.cli.display import counted
from mtsp.cli.inputs import Inputs, with_inputs


@with_inputs
def entities(
    sources: Annotated[
        list[str], typer.Argument(metavar="PREDICTED...", help="Files, folders or -.")
    ],
    out: Annotated[
        str, typer.Option(metavar="FILE", help="A .csv, .parquet or .html file, or - for CSV.")
    ],
    inputs: Inputs,
) -> None:
    """List each named or linked entity of a whole corpus, and where it occurs."""
    from mtsp.outputs.entities import write_entities

    inputs.protect(sources, out)
    write_entities(counted(inputs.read(sources)), out)
