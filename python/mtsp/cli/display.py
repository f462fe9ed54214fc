"""Progress on standard error: a bar where that is a terminal, and a line for each piece of news."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stderr
from typing import TYPE_CHECKING, Any, TextIO, TypeVar, cast

from mtsp.cli.streams import Stream
from mtsp.document import Document
from mtsp.errors import printable
from mtsp.learn.progress import Progress, Step

if TYPE_CHECKING:
    import rich.progress

    from mtsp.cluster.drafts import Draft

Counted = TypeVar("Counted", Document, "Draft")


@contextmanager
def progress_bars(*columns: Any) -> Iterator["rich.progress.Progress"]:
    """Bars that show only on a terminal. Pass any text from a file through `printable`."""
    from rich.console import Console
    from rich.progress import Progress as Bars

    # Only the bars may steer the terminal, and not what is printed above them.
    console = Console(file=getattr(sys.stderr, "raw", sys.stderr), highlight=False, emoji=False)
    hidden = not console.is_terminal
    bars = Bars(*columns, console=console, transient=True, redirect_stdout=False, disable=hidden)
    with bars, redirect_stderr(cast("TextIO", Stream(sys.stderr))):
        yield bars


def _bars() -> AbstractContextManager["rich.progress.Progress"]:
    from rich.progress import BarColumn, TextColumn, TimeElapsedColumn

    description = TextColumn("{task.description}", markup=False)
    return progress_bars(description, BarColumn(), TimeElapsedColumn())


def _line(step: Step) -> None:
    if step.message:
        print(f"{step.part}: {step.message}", file=sys.stderr)


@contextmanager
def training_progress() -> Iterator[Progress]:
    """Shows the steps of training."""
    if not sys.stderr.isatty():
        yield _line
        return
    with _bars() as bars:
        shown = [bars.add_task("reading", total=None)]

        def show(step: Step) -> None:
            _line(step)
            if bars.tasks[0].description != printable(step.part):
                bars.remove_task(shown.pop())
                shown.append(bars.add_task(printable(step.part), total=step.total or None))
            bars.update(shown[0], completed=step.done)

        yield show


def counted(documents: Iterable[Counted]) -> Iterator[Counted]:
    """The same documents, or a cluster's drafts of them, while a bar counts them."""
    if not sys.stderr.isatty():
        yield from documents
        return
    with _bars() as bars:
        task, tokens = bars.add_task("starting", total=None), 0
        for count, document in enumerate(documents, 1):
            tokens += len(document.words) if isinstance(document, Document) else document.tokens
            bars.update(task, description=f"{count:,} documents, {tokens:,} tokens")
            yield document
