"""`mtsp kb build` and `mtsp kb lookup`."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Annotated, Any

import typer

from mtsp.cli.display import progress_bars

kb = typer.Typer(
    help="Build a knowledge base, and look names up in it.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def _option(metavar: str, help: str, **limits: int) -> Any:
    return typer.Option(metavar=metavar, help=help, min=limits.get("min"), max=limits.get("max"))


def _printable(text: str) -> str:
    """Text that cannot steer the terminal, and that its encoding can show."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "replace").decode(encoding)


@contextmanager
def _progress() -> Iterator[Callable[[str, int], None]]:
    """A line for each stage, and on a terminal its bytes, speed and time."""
    from rich import progress

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TextColumn("{task.fields[size]}"),
        progress.TimeElapsedColumn(),
    )
    with progress_bars(*columns) as display:
        task, current, size = display.add_task("starting", total=None, size=""), "", 0

        def report(stage: str, more: int) -> None:
            nonlocal current, size
            if stage != current and display.disable:
                print(_printable(stage), file=sys.stderr)
            current, size = stage, more + (size if stage == current else 0)
            shown = f"{size / 1e6:,.0f} MB" if size else ""
            display.update(task, description=_printable(stage), size=shown)

        yield report


@kb.command()
def build(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Tables, dumps, folders or -.")
    ],
    out: Annotated[str, _option("KB", "The folder to write.")],
    embeddings: Annotated[
        bool, typer.Option("--embeddings", help="Also learn vectors; needs mtsp[embeddings].")
    ] = False,
    language: Annotated[
        str | None, _option("CODE", "Of Wikidata's labels. Default: the Wikipedia dump's, or en.")
    ] = None,
    allow_truncated: Annotated[
        bool, typer.Option("--allow-truncated", help="Keep what there is of a cut-off dump.")
    ] = False,
    encoding: Annotated[str | None, _option("NAME", "A table's, if not recognised.")] = None,
    max_line_mb: Annotated[float, _option("MB", "Limit for one line of a table.")] = 100,
    sort_memory_mb: Annotated[float, _option("MB", "What a sort holds before using disk.")] = 128,
    threads: Annotated[
        int, _option("N", "0: all cores, but one for embeddings, so that they repeat.", min=0)
    ] = 0,
) -> None:
    """Build a knowledge base from tables of entities, or Wikipedia and Wikidata dumps."""
    import mtsp.kb

    with _progress() as report:
        built = mtsp.kb.build(
            sources,
            out,
            embeddings=embeddings and mtsp.kb.Embeddings(workers=max(threads, 1)),
            language=language,
            allow_truncated=allow_truncated,
            encoding=encoding,
            max_line_mb=max_line_mb,
            sort_memory_mb=sort_memory_mb,
            threads=threads,
            progress=report,
        )
    vectors = f", with vectors of {built.dimensions} dimensions" if built.dimensions else ""
    entities = "1 entity" if len(built) == 1 else f"{len(built):,} entities"
    print(_printable(f"{out}: {entities}{vectors}"))


@kb.command()
def lookup(
    path: Annotated[str, typer.Argument(metavar="KB", help="wikipedia, or a built folder.")],
    query: Annotated[str, typer.Argument(metavar="QUERY", help="A name, an alias or an id.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print an array of objects.")] = False,
    limit: Annotated[int, _option("N", "How many to show; 0 shows all.", min=0)] = 20,
) -> None:
    """Show the entities that a name can mean, best first, and then those of its parts."""
    from rich.cells import cell_len, set_cell_size

    from mtsp.kb import Candidate, KnowledgeBase
    from mtsp.kb.store import Retrieved

    opened = KnowledgeBase(path)
    found = opened.candidates(query)
    if query in opened and all(own.candidate.id != query or own.source != "whole" for own in found):
        found = [own for own in found if own.candidate.id != query]
        place = sum(own.source == "whole" for own in found)
        found.insert(place, Retrieved(Candidate(query, 0.0, 0, False, False), query, "whole"))
    shown = [(*own, opened.entity(own.candidate.id)) for own in found[: limit or None]]
    if as_json:
        evidence = ("id", "score", "anchors", "title", "short_title")
        objects = [
            {name: getattr(hit, name) for name in evidence}
            | {"query": key, "source": source}
            | asdict(entry)
            for hit, key, source, entry in shown
        ]
        # A page's links can be thousands; `KnowledgeBase.entity` lists them.
        print(json.dumps([fields | {"outlinks": len(fields["outlinks"])} for fields in objects]))
    elif shown:
        rows = [["score", "anchors", "match", "id", "query", "about"]]
        for hit, key, source, entry in shown:
            match = "name" if hit.title else "short name" if hit.short_title else "alias"
            name = "" if entry.name == entry.id.replace("_", " ") else entry.name
            about = ": ".join(filter(None, [name, entry.description or ", ".join(entry.types)]))
            about = about if len(about) <= 70 else about[:67] + "..."
            cells = [f"{hit.score:.0f}", str(hit.anchors), match if hit.score else "id"]
            asked = key if source == "whole" else f"{key} ({source})"
            rows.append([*cells, *map(_printable, (hit.id, asked, about))])
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            numbers, texts = (
                map(str.rjust, row[:2], widths),
                map(set_cell_size, row[2:], widths[2:]),
            )
            print("  ".join([*numbers, *texts]).rstrip())
    if not found:
        print(f"no entity is called {query!r}", file=sys.stderr)
    elif len(found) > len(shown):
        print(f"{len(found) - len(shown):,} more; --limit 0 shows all", file=sys.stderr)
