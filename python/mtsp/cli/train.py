"""`mtsp train`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from mtsp.cli.display import training_progress
from mtsp.cli.inputs import Inputs, with_inputs
from mtsp.cli.options import ClusterAddress, ConfigFile, Kb, Seed, Threads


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
    replaced_files(out)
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
        )
    model.save(out)
    Checkpoints(checkpoints).remove()
    for where, scores in model.info()["scores"].items():
        figures = ", ".join(f"{name} {value:.1f}" for name, value in scores.items())
        print(f"On {where}: {figures}")
    print(f"Wrote {out}", file=sys.stderr)
