"""`mtsp predict` and `mtsp explain`."""

import sys
import warnings
from typing import Annotated, Any

import typer

from mtsp import formats
from mtsp.cli.display import counted, training_progress
from mtsp.cli.inputs import Inputs, with_inputs
from mtsp.cli.options import ClusterAddress, Kb, ModelFolder, MovedEncoder, Sources, Threads
from mtsp.errors import InputError, MtspWarning
from mtsp.formats.registry import WRITABLE
from mtsp.learn.progress import Step


@with_inputs
def predict(
    sources: Sources,
    out: Annotated[
        str,
        typer.Option(
            metavar="FILE|DIR/",
            help="Its extension gives its format. A folder gets a partition for each input file.",
        ),
    ],
    inputs: Inputs,
    model: ModelFolder = None,
    kb: Kb = None,
    encoder: MovedEncoder = None,
    mentions: Annotated[
        str | None,
        typer.Option(metavar="given|detect", help="By default the input's, where it has any."),
    ] = None,
    candidates: Annotated[
        bool, typer.Option("--candidates", help="List each mention's ranked link candidates.")
    ] = False,
    nil_threshold: Annotated[
        float | None, typer.Option(metavar="P", help="Links with less confidence become NIL.")
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"The output's format: {', '.join(WRITABLE)}."),
    ] = None,
    threads: Threads = 0,
    cluster: ClusterAddress = None,
) -> None:
    """Find clusters, types and links. It links only with --kb."""
    from mtsp.cluster import partitions, stream
    from mtsp.model.model import load

    options: dict[str, Any] = {
        "mentions": mentions,
        "candidates": candidates,
        "nil_threshold": nil_threshold,
        "threads": threads,
    }
    partitioned = partitions.is_partitioned(sources, out, to, cluster is not None)
    if not partitioned:
        inputs.protect(sources, out)
    loaded = load(model, kb=kb, encoder=encoder)
    if model is not None and kb is None and "link" in loaded.tasks:
        message = "the model can link, but only against a knowledge base (--kb)"
        warnings.warn(message, MtspWarning, stacklevel=1)
    if partitioned:
        with training_progress() as show:
            totals = partitions.predict_files(
                *(loaded, sources, out),
                cluster=cluster,
                format=to,
                reading=inputs.options,
                on_error=inputs.on_error,
                progress=lambda totals: show(Step("files", "", totals.done, totals.files)),
                **options,
            )
        print(
            f"Wrote {out}: {totals.documents:,} documents of {totals.files:,} files, "
            f"{totals.reused:,} of them from an earlier run",
            file=sys.stderr,
        )
        return
    if cluster is not None:
        options["reading"] = inputs.options | {"on_error": inputs.on_error}
        options["watch"] = iter if out == "-" else counted
        stream.predict_file(loaded, sources, out, cluster, format=to, **options)
        return
    predictions = loaded.predict(inputs.read(sources), **options)
    formats.write(predictions if out == "-" else counted(predictions), out, format=to)


@with_inputs
def explain(
    sources: Sources,
    mention: Annotated[int, typer.Option(metavar="N", help="Its place in the prediction, from 0.")],
    inputs: Inputs,
    task: Annotated[str, typer.Option(metavar="NAME", help="coref, type, link.")] = "coref",
    document: Annotated[
        str | None, typer.Option(metavar="ID", help="By default the first.")
    ] = None,
    model: ModelFolder = None,
    kb: Kb = None,
    encoder: MovedEncoder = None,
) -> None:
    """Show the features that made one decision."""
    from mtsp.model.model import load

    loaded = load(model, kb=kb, encoder=encoder)
    found = next((own for own in inputs.read(sources) if document in (None, own.id)), None)
    if found is None:
        named = "" if document is None else f" {document!r}"
        raise InputError(f"there is no document{named}", fix="`mtsp convert` shows the ids.")
    result = loaded.explain(found, mention, task)
    nothing = {"coref": "a new cluster", "link": "NIL"}.get(task)
    chosen, second = (nothing if value is None else repr(value) for value in result[1:3])
    print(
        f"{result.text!r}: {chosen}, over {second}"
        if result.features
        else f"{result.text!r}: {chosen}"
    )
    for name, weight in result.features:
        print(f"{weight:+8.3f}  {name}")
