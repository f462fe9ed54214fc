"""`mtsp experiment`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mtsp.cli.display import training_progress
from mtsp.cli.inputs import Inputs, with_inputs
from mtsp.cli.options import ClusterAddress, ConfigFile, Kb, Seed, Threads
from mtsp.document.model import COREF, LINK, TYPE
from mtsp.errors import ConfigError


@with_inputs
def experiment(
    inputs: Inputs,
    train: Annotated[
        str | None, Argument(metavar="TRAIN", help="Annotated documents to train on.")
    ] = None,
    dev: Annotated[
        str | None, Option("--dev", metavar="DEV", help="Documents that decide every choice.")
    ] = None,
    test: Annotated[
        str | None, Option("--test", metavar="TEST", help="Documents that are only scored.")
    ] = None,
    out: Annotated[
        str | None, Option(metavar="DIR", help="The folder for the tables and report.html.")
    ] = None,
    kb: Kb = None,
    only: Annotated[
        list[str] | None, Option(metavar="NAMES", help="Groups or runs, as in stsp,joint,beam-20.")
    ] = None,
    listing: Annotated[bool, Option("--list", help="Print the runs, and do none.")] = False,
    extra_task: Annotated[
        str | None, Option(metavar="TASK", help="A further label task, to learn jointly and alone.")
    ] = None,
    folds: Annotated[
        int | None, Option(metavar="K", help="Cross-validate: score train too, in K folds.")
    ] = None,
    detect_mentions: Annotated[
        bool, Option("--detect-mentions", help="Work from words alone.")
    ] = False,
    config: ConfigFile = None,
    seed: Seed = None,
    threads: Threads = 0,
    cluster: ClusterAddress = None,
) -> None:
    """Compare every architecture on a corpus. Run it again to resume after an interruption."""
    from mtsp.experiment import runs, study
    from mtsp.learn.training import configuration

    settings = configuration(config, {"detect_mentions": detect_mentions or None, "seed": seed})
    if listing:
        base = runs.base_of(settings)
        tasks = list(base.tasks or (COREF, TYPE, LINK))
        if train is not None:
            tasks = study.task_names(list(inputs.read(train)), base, kb is not None)
        planned = runs.plan(base, tasks, extra_task)
        for run in runs.select(planned, only) if only else planned:
            print(f"{run.group:16} {run.name:30} {json.dumps(run.changes)}")
        return
    if train is None or dev is None or test is None or not out:
        given = {"TRAIN": train, "--dev": dev, "--test": test, "--out": out}
        raise ConfigError(
            f"missing {', '.join(name for name, value in given.items() if not value)}",
            fix="Run mtsp experiment TRAIN --dev DEV --test TEST --out DIR.",
        )
    with training_progress() as progress:
        report = study.run(
            train,
            dev=dev,
            test=test,
            out=out,
            kb=kb,
            config=settings,
            only=only or (),
            extra_task=extra_task,
            folds=folds,
            threads=threads,
            cluster=cluster,
            read_options=inputs.options,
            on_error=inputs.on_error,
            progress=progress,
        )
    print(report)
    print(f"Wrote {Path(out, 'report.html')}", file=sys.stderr)
