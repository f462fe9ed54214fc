"""Progress on standard error: a bar where that is a terminal, and a line for each piece of news."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mtsp.document import Document
from mtsp.learn.progress import Progress, Step

if TYPE_CHECKING:
    import rich.progress


def _bars() -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bars

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    return Bars(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)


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
            if bars.tasks[0].description != step.part:
                bars.remove_task(shown.pop())
                shown.append(bars.add_task(step.part, total=step.total or None))
            bars.update(shown[0], completed=step.done)

        yield show


def counted(documents: Iterable[Document]) -> Iterator[Document]:
    """The same documents, while a bar counts them."""
    if not sys.stderr.isatty():
        yield from documents
        return
    with _bars() as bars:
        task, tokens = bars.add_task("starting", total=None), 0
        for count, document in enumerate(documents, 1):
            tokens += len(document.words)
            bars.update(task, description=f"{count:,} documents, {tokens:,} tokens")
            yield document
