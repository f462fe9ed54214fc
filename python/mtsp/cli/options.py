"""The options that several commands share."""

from typing import Annotated

import typer

Sources = Annotated[list[str], typer.Argument(metavar="INPUT...", help="Files, folders or -.")]
MovedEncoder = Annotated[
    str | None,
    typer.Option(metavar="NAME_OR_FOLDER", help="Where the model's encoder is, if it has moved."),
]
Kb = Annotated[str | None, typer.Option("--kb", metavar="KB", help="wikipedia, or a built folder.")]
ModelFolder = Annotated[
    str | None, typer.Option("--model", metavar="MODEL", help="A folder, default or accurate.")
]
Threads = Annotated[int, typer.Option(metavar="N", help="0 is one for each core.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same model.")]
ConfigFile = Annotated[
    str | None, typer.Option("--config", metavar="FILE.toml", help="Further options, or `paper`.")
]
ClusterAddress = Annotated[
    str | None,
    typer.Option(
        "--cluster", metavar="ADDRESS|local", help="A Dask scheduler, or local to start one."
    ),
]
Partial = Annotated[
    bool, typer.Option("--partial", help="Unlabelled mentions are neither right nor wrong.")
]
