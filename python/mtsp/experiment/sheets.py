"""The study's tables, as text for the page and the terminal."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from mtsp.experiment.claims import LEVEL
from mtsp.experiment.results import Finished, Results, title
from mtsp.metrics.scores import headline
from mtsp.report.tables import Table, figure


class Column(NamedTuple):
    over: str
    """The heading that it shares with its neighbours."""
    title: str
    value: Callable[[Finished], float | str | None]


class Sheet(NamedTuple):
    """A table with a heading over each stretch of its columns."""

    table: Table
    over: list[tuple[str, int]]
    chosen: int | None = None
    """The row that dev chooses."""


def sheet(
    corner: str,
    rows: Mapping[str, Finished],
    columns: Sequence[Column],
    chosen: Finished | None = None,
) -> Sheet:
    """A row for each run, and those columns in which some run has a value."""
    columns = [c for c in columns if any(c.value(row) is not None for row in rows.values())]
    cells = [
        [label, *(v if isinstance(v := c.value(row), str) else figure(v) for c in columns)]
        for label, row in rows.items()
    ]
    over = [(name, len([*own])) for name, own in groupby(["", *(c.over for c in columns)])]
    at = next((at for at, row in enumerate(rows.values()) if row is chosen), None)
    return Sheet(Table([corner, *(c.title for c in columns)], cells), over, at)


def scores(split: str, measures: Sequence[str]) -> Iterator[Column]:
    for measure in measures:

        def value(row: Finished, measure: str = measure) -> float | None:
            return row.figure(split, measure)

        yield Column(split.capitalize(), title(measure), value)


def _error_rate(heading: str, name: str) -> Column:
    def value(row: Finished) -> float | None:
        errors, decisions = (row.note("prune_and_score", own) for own in (name, "decisions"))
        return None if errors is None or not decisions else 100 * errors / decisions

    return Column("Dev errors per 100 decisions", heading, value)


def _seconds(*parts: float | None) -> str | None:
    if not (known := [part for part in parts if part is not None]):
        return None
    return f"{sum(known):.{1 if sum(known) >= 10 else 2 if sum(known) >= 1 else 3}f}"


OWN_TIMES = (
    Column("Own seconds", "Train", lambda row: _seconds(row.record.train_seconds)),
    Column("Own seconds", "Predict", lambda row: _seconds(row.record.predict_seconds)),
)
TOTAL_TIMES = (
    Column(
        "Total seconds",
        "Train",
        lambda row: _seconds(row.record.train_seconds, row.record.shared_train_seconds),
    ),
    Column(
        "Total seconds",
        "Predict",
        lambda row: _seconds(row.record.predict_seconds, row.record.shared_predict_seconds),
    ),
)
CYCLES = (Column("Dev", "Cycles", lambda row: row.note("training_cycles")),)
PRUNING = (
    Column("Pruner", "Good actions kept", lambda row: row.note("pruning", "by_alpha", "good_kept")),
    Column(
        "Pruner",
        "Training seconds",
        lambda row: _seconds(row.note("pruning", "by_alpha", "pruner_seconds")),
    ),
)
LOSS_DECOMPOSITION = (
    _error_rate("ε", "wrong"),
    _error_rate("ε prune", "prune_errors"),
    _error_rate("ε score | prune", "score_errors"),
)
_NAME = Column("", "Run", lambda row: row.name)


def sweep(
    results: Results,
    corner: str,
    rows: Mapping[str, Finished],
    choices: Sequence[Finished],
    further: Sequence[Column] = (),
) -> Sheet:
    """Each task on dev and on test, with the times. Dev chooses one of `choices`."""
    tasks = results.measures
    if results.extra_task is not None:
        tasks.append(headline(results.extra_task))
    columns = [
        *further,
        *scores("dev", [*tasks, "hamming", "mean"]),
        *scores("test", [*tasks, "mean"]),
        *OWN_TIMES,
    ]
    return sheet(corner, rows, columns, results.best(choices))


def summary(results: Results) -> Sheet:
    """The architectures' main figures and their times."""
    columns = [_NAME, *scores("test", [*results.measures, "mean"]), *OWN_TIMES, *TOTAL_TIMES]
    return sheet("Architecture", results.headline(), columns)


def details(results: Results, split: str) -> Sheet:
    """Every measure of each architecture."""
    measures = [
        *("mentions.f1", "coref.muc.f1", "coref.bcub.f1", "coref.ceafe.f1"),
        *("coref.conll_with_singletons", "coref.conll_without_singletons"),
        *(measure for measure in results.measures if measure not in ("coref.conll", "link.f1")),
        *("link.accuracy", "link.f1", "nerlc", "cross_document.ceafm.f1", "hamming", "mean"),
    ]
    return sheet("Architecture", results.headline(), [*scores(split, measures)])


def significance(results: Results) -> Sheet:
    """Each architecture's lead over the two baselines."""
    tests = {(row.name, other.name, c.measure): c for row, other, c in results.comparisons()}

    def columns(baseline: str, heading: str) -> Iterator[Column]:
        def cell(measure: str, pattern: str) -> Callable[[Finished], str | None]:
            def value(row: Finished) -> str | None:
                if (test := tests.get((row.name, baseline, measure))) is None:
                    return None
                mark = "*" if test.p_value < LEVEL else "\N{FIGURE SPACE}"
                return pattern.format(test, mark)

            return value

        for measure in results.measures:
            yield Column(heading, title(measure), cell(measure, "{0.difference:+.2f}{1}"))
        yield Column(heading, "Mean", cell("mean", "{0.difference:+.2f}{1}"))
        yield Column(heading, "95% interval", cell("mean", "{0.low:+.2f} to {0.high:+.2f}"))
        yield Column(heading, "p", cell("mean", "{0.p_value:.4f}"))

    both = [*columns("stsp", "Against STSP"), *columns("joint", "Against joint")]
    return sheet("Architecture", results.headline(), both)
