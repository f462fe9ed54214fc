"""`mtsp data get`."""

from typing import Annotated

import typer

from mtsp.cli.display import progress_bars

data = typer.Typer(help="Download public corpora.", no_args_is_help=True, rich_markup_mode=None)


@data.command()
def get(
    name: Annotated[str, typer.Argument(metavar="NAME", help="gum or litbank.")],
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="The folder to write; NAME by default.")
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Another address of the repository's files.")
    ] = None,
) -> None:
    """Download a corpus from its pinned commit, verify it, and write its splits."""
    from mtsp import corpora

    if name in corpora.CORPORA:
        print(corpora.CORPORA[name].licence, flush=True)
    with progress_bars() as bar:
        task = bar.add_task("downloading", total=None)
        splits = corpora.get(
            name,
            out,
            mirror=mirror,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    for path in splits.values():
        print(path)
