"""`mtsp info`."""

import json
import textwrap
from typing import Annotated, Any

import typer


def _lines(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}: {'; '.join(_lines(own))}" for key, own in value.items()]
    return [", ".join(map(str, value))] if isinstance(value, list) else [str(value)]


def info(
    model: Annotated[str | None, typer.Argument(help="A folder, default or accurate.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every option.")] = False,
) -> None:
    """Print a model's card: tasks, inputs, data, scores, credit, licence and limits."""
    from mtsp.model.model import load

    card = load(model).info()
    if as_json:
        print(json.dumps(card, indent=2, ensure_ascii=False))
        return
    for key, value in card.items():
        lines = [part for line in _lines(value) for part in textwrap.wrap(line, 84)]
        for number, line in enumerate(lines if value and key != "config" else ()):
            print(f"{'' if number else key.replace('_', ' ').capitalize():16}{line}")
