"""`mtsp evaluate`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mtsp.atomic import check_replaceable
from mtsp.cli.inputs import Inputs, with_inputs
from mtsp.cli.options import Partial
from mtsp.errors import ConfigError


class Match(StrEnum):
    EXACT = "exact"
    HEAD = "head"


class Align(StrEnum):
    TOKENS = "tokens"
    CHARACTERS = "characters"


@with_inputs
def evaluate(
    gold: Annotated[str, Argument(metavar="GOLD", help="The annotated file or folder.")],
    predicted: Annotated[str, Argument(metavar="PREDICTED", help="The prediction for it.")],
    inputs: Inputs,
    match: Annotated[Match, Option(help="Match mentions by span or by head.")] = Match.EXACT,
    singletons: Annotated[
        bool, Option(help="Count one-mention clusters in the coreference metrics.")
    ] = True,
    align: Annotated[
        Align, Option(help="Use characters if the prediction has other tokens for the same text.")
    ] = Align.TOKENS,
    kb: Annotated[
        Path | None, Option(help="A knowledge base, to count the gold links that it lacks.")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="FILE", help="Another prediction, to test the lead over it.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write parquet tables and report.html here.")
    ] = None,
    partial: Partial = False,
) -> None:
    """Score a prediction against the gold, and analyse its errors."""
    from mtsp.report import evaluation

    if [gold, predicted, baseline].count("-") > 1:
        raise ConfigError("standard input can be read only once", fix="Give the others as files.")
    if out is not None:
        check_replaceable(out, evaluation.MARKER)
    report = evaluation.evaluate(
        gold,
        predicted,
        match=match.value,
        singletons=singletons,
        align=align.value,
        kb=kb,
        baseline=baseline,
        read=inputs.read,
        partial=partial,
    )
    if out is not None:
        report.write(out)
    print(json.dumps(report.to_dict()) if as_json else report)
