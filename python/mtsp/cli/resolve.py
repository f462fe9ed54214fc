"""`mtsp resolve`."""

import sys
from typing import Annotated, Literal

from typer import Option

from mtsp.cli.inputs import Inputs, with_inputs
from mtsp.cli.options import Kb, ModelFolder, MovedEncoder, Sources, Threads


@with_inputs
def resolve(
    sources: Sources,
    out: Annotated[
        str,
        Option(metavar="FILE|DIR/", help="A folder gets each file in its own format."),
    ],
    inputs: Inputs,
    model: ModelFolder = None,
    kb: Kb = None,
    encoder: MovedEncoder = None,
    min_confidence: Annotated[
        float | None, Option(metavar="P", help="Less sure changes are not made. By default safe.")
    ] = None,
    nouns: Annotated[bool, Option(help='Whether "the firm" is replaced too.')] = True,
    passages: Annotated[
        Literal["paragraphs", "sentences"] | None,
        Option(help="Name an entity just once in each of these."),
    ] = None,
    threads: Threads = 0,
) -> None:
    """Replace pronouns with what they refer to, and leave all else as it is."""
    from mtsp.model.model import load
    from mtsp.resolving import resolve_files

    totals = resolve_files(
        load(model, kb=kb, encoder=encoder),
        sources,
        out,
        nouns=nouns,
        min_confidence=min_confidence,
        passages=passages,
        reading=inputs.options,
        on_error=inputs.on_error,
        threads=threads,
    )
    if out != "-":
        counts = ", ".join(f"{name} {count:,}" for name, count in totals._asdict().items())
        print(f"Wrote {out}: {counts}", file=sys.stderr)
