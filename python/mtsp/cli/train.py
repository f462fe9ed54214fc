"""`mtsp train`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from mtsp.cli.display import training_progress
from mtsp.cli.inputs import Inputs, with_inputs
from mtsp.cli.options import ClusterAddress, ConfigFile, Kb, Partial, Seed, Threads
from mtsp.errors import OutputError


def _compared(before: dict[str, float], after: dict[str, float]) -> str:
    from mtsp.report.tables import Table
    from mtsp.report.terminal import columns

    def row(name: str) -> list[str]:
        if name not in before:
            return [name, "", f"{after[name]:.1f}", ""]
        change = after[name] - before[name]
        return [name, f"{before[name]:.1f}", f"{after[name]:.1f}", f"{change:+.1f}"]

    return columns(Table(["Measure", "Starting model", "New model", "Change"], [*map(row, after)]))


@with_inputs
def train(
    sources: Annotated[list[str], typer.Argument(metavar="TRAIN...", help="Annotated documents.")],
    out: Annotated[str, typer.Option(metavar="MODEL", help="The folder to write.")],
    inputs: Inputs,
    dev: Annotated[
        str | None, typer.Option("--dev", metavar="DEV", help="Documents that decide when to stop.")
    ] = None,
    kb: Kb = None,
    arch: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="stsp, pipeline, joint (default), cyclic, prune-and-score."
        ),
    ] = None,
    order: Annotated[
        str | None, typer.Option(metavar="TASKS", help="For pipeline and cyclic: coref,type,link.")
    ] = None,
    shared_weights: Annotated[
        bool, typer.Option("--shared-weights", help="For cyclic: one weight vector for all tasks.")
    ] = False,
    pruning: Annotated[
        str | None, typer.Option(metavar="NAME", help="For joint: none, agnostic or sensitive.")
    ] = None,
    alpha: Annotated[
        float | None, typer.Option(metavar="A", help="The share of actions kept; by default dev's.")
    ] = None,
    beam: Annotated[int | None, typer.Option(metavar="B", help="The beam's width.")] = None,
    detect_mentions: Annotated[
        bool, typer.Option("--detect-mentions", help="Learn to work from words alone.")
    ] = False,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME_OR_FOLDER", help="A transformer, for more accuracy.")
    ] = None,
    config: ConfigFile = None,
    seed: Seed = None,
    threads: Threads = 0,
    cluster: ClusterAddress = None,
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="Adapt default, accurate or a folder."),
    ] = None,
    partial: Partial = False,
    fine_tune: Annotated[
        bool,
        typer.Option("--fine-tune", help="Tune the network of --from, or --encoder, in PyTorch."),
    ] = False,
) -> None:
    """Learn the tasks that a corpus annotates. Run it again to resume after an interruption."""
    from mtsp.learn import training
    from mtsp.learn.checkpoints import Checkpoints
    from mtsp.model.storage import replaced_files

    options = {
        "arch": arch,
        "order": order,
        "shared_weights": shared_weights or None,
        "pruning": pruning,
        "alpha": alpha,
        "beam": beam,
        "detect_mentions": detect_mentions or None,
        "encoder": encoder,
        "seed": seed,
    }
    settings = training.configuration(config, options)
    if replaced_files(out) and start_from and Path(start_from).resolve() == Path(out).resolve():
        raise OutputError("is the model to start from", path=out, fix="Name another folder.")
    checkpoints = f"{Path(out).resolve()}.checkpoints"
    with training_progress() as progress:
        model = training.train(
            inputs.read(sources),
            dev=None if dev is None else inputs.read(dev),
            kb=kb,
            config=settings,
            threads=threads,
            cluster=cluster,
            checkpoints=checkpoints,
            progress=progress,
            start_from=start_from,
            partial=partial,
            fine_tune=fine_tune,
        )
    model.save(out)
    Checkpoints(checkpoints).remove()
    card = model.info()
    for where, scores in card["scores"].items():
        if start_from is None:
            print(f"On {where}:", ", ".join(f"{name} {own:.1f}" for name, own in scores.items()))
        else:
            print(f"On {where}:", _compared(card["starting_scores"][where], scores), sep="\n")
    print(f"Wrote {out}", file=sys.stderr)
