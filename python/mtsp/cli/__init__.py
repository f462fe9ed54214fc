"""The `mtsp` command: one module a command, each thin over an importable function.

A command imports its work when it runs, so that every other command starts without it.
"""

import atexit
import gc
import os

import typer

from mtsp.cli.check import check
from mtsp.cli.convert import convert
from mtsp.cli.data import data
from mtsp.cli.demo import demo
from mtsp.cli.entities import entities
from mtsp.cli.evaluate import evaluate
from mtsp.cli.experiment import experiment
from mtsp.cli.info import info
from mtsp.cli.kb import kb
from mtsp.cli.predict import explain, predict
from mtsp.cli.resolve import resolve
from mtsp.cli.running import run
from mtsp.cli.serve import serve
from mtsp.cli.train import train

COLLECTION_THRESHOLD = 200_000
"""Documents are many small objects without cycles, which the collector would visit repeatedly."""

app = typer.Typer(
    help="Joint coreference, entity typing and entity linking on a CPU.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in demo, predict, entities, resolve, serve:
    app.command()(command)
for command in train, evaluate, experiment, explain, info, convert, check:
    app.command()(command)
app.add_typer(kb, name="kb")
app.add_typer(data, name="data")


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    if version:
        from mtsp._core import __version__

        print(f"mtsp {__version__}")
        raise typer.Exit


def main() -> None:
    """Run the command line. Bad input or usage ends with one message and status 2."""
    gc.set_threshold(COLLECTION_THRESHOLD)
    # NumPy's BLAS threads would spin for a tenth of a second when it is imported.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # The collections at exit would visit every object.
    atexit.register(gc.freeze)
    run(lambda: app(prog_name="mtsp"))
