"""`mtsp check`."""

import json
from collections import Counter
from typing import Annotated

import typer

from mtsp import formats
from mtsp.cli.inputs import Inputs, Sources, with_inputs
from mtsp.errors import InputError

_MOST_LABELS = 30


def _listed(counts: Counter[str]) -> str:
    items = [
        f"{name if name.isprintable() else repr(name)} {count:,}"
        for name, count in counts.most_common(_MOST_LABELS)
    ]
    if len(counts) > _MOST_LABELS:
        items.append(f"and {len(counts) - _MOST_LABELS} more")
    return ", ".join(items) or "none"


@with_inputs
def check(
    sources: Sources,
    inputs: Inputs,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Print a corpus's counts, layers and labels, and list all its problems."""
    summary = formats.check(sources, **inputs.options)
    if as_json:
        errors = [
            {"file": e.path and str(e.path), "line": e.line, "cause": e.cause, "fix": e.fix}
            for e in summary.errors
        ]
        keys = ("formats", "counts", "layers", "tasks", "labels", "warnings")
        print(json.dumps({key: getattr(summary, key) for key in keys} | {"errors": errors}))
    else:
        rows = {"files": _listed(summary.formats)}
        rows |= {name: f"{n:,}" for name, n in summary.counts.items() if n or name == "mentions"}
        rows |= {"layers": _listed(summary.layers), "tasks": _listed(summary.tasks)}
        rows |= {f"labels of {task!r}": _listed(values) for task, values in summary.labels.items()}
        for name, value in rows.items():
            print(f"{name:<24}{value}")
        for kind, problems in (("warning", summary.warnings), ("error", summary.errors)):
            for problem in problems:
                print(f"{kind}: {problem}")
    if count := len(summary.errors):
        raise InputError(
            f"found {count} problem{'s' * (count > 1)}; the first: {summary.errors[0]}"
        )
