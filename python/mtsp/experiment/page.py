"""The study as one page that needs no script, font or network."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from mtsp._core import __version__
from mtsp.experiment import sheets
from mtsp.experiment.claims import LEVEL, RULES, claims
from mtsp.experiment.figures import chart
from mtsp.experiment.results import Finished, Results, title
from mtsp.experiment.runs import FEATURES, MOVES
from mtsp.experiment.sheets import Column, Sheet, sweep
from mtsp.metrics.scores import headline
from mtsp.report.templates import fill

_SEARCHES = {end: "With tree moves" if on else "Plain search" for end, on in MOVES.items()}


class Section(NamedTuple):
    title: str
    counterpart: str
    """The paper's table or figure."""
    text: str
    sheets: Sequence[Sheet]
    charts: Sequence[Markup] = ()


def _labelled(rows: Sequence[Finished], label: Callable[[Finished], object]) -> dict[str, Finished]:
    return {str(label(row)): row for row in rows}


def _order(row: Finished) -> str:
    return " → ".join(row.config.order or ())


def _mean(row: Finished) -> float:
    return row.record.dev.figures["mean"]


def _architectures(results: Results) -> Iterator[Section]:
    if not (rows := results.headline()):
        return
    shared = next(iter(rows.values())).record
    yield Section(
        "Architectures",
        "Tables 2 and 3",
        "Dev chooses each row's order, α or b. Own time is the architecture's, with its pruner. "
        f"The total adds what all of them share: {shared.shared_train_seconds:.1f} s to train the "
        f"classifiers and compile train and dev, and {shared.shared_predict_seconds:.2f} s to "
        "compile test.",
        [sheets.summary(results), *(sheets.details(results, split) for split in ("test", "dev"))],
    )
    if len((tests := sheets.significance(results)).table.header) > 1:
        text = f"Differences on test, by a paired bootstrap over documents. * marks p < {LEVEL}."
        yield Section("Significance", "", text, [tests])


def _pipelines(results: Results) -> Iterator[Section]:
    if rows := results.group("pipeline"):
        labelled = _labelled(results.group("stsp"), lambda _: "STSP") | _labelled(rows, _order)
        text = "Each task sees the outputs of those before it."
        yield Section("Pipelines", "Table 1", text, [sweep(results, "Order", labelled, rows)])


def _search(results: Results) -> Iterator[Section]:
    starts = {search: results.swept(f"start{end}") for end, search in _SEARCHES.items()}
    starts[_SEARCHES[results.moves]] += results.group("start-prune-and-score")
    if tables := [
        sweep(results, search, _labelled(rows, lambda row: f"from {row.config.start}"), rows)
        for search, rows in starts.items()
        if rows
    ]:
        text = (
            "The output from which the joint search starts. Plain search changes one slot at a "
            "time, as in the paper; a tree move relabels a whole cluster."
        )
        yield Section("Start state", "Tables 2 and 3", text, tables)
    beams = {search: results.swept(f"beam{end}") for end, search in _SEARCHES.items()}
    if beams := {search: rows for search, rows in beams.items() if rows}:
        tables = [
            sweep(results, search, _labelled(rows, lambda row: f"beam {row.config.beam}"), rows)
            for search, rows in beams.items()
        ]

        def lines(value: Callable[[Finished], float]) -> dict[str, dict[float, float]]:
            return {name: {r.config.beam: value(r) for r in rows} for name, rows in beams.items()}

        times = lines(lambda row: row.record.train_seconds)
        charts = [
            chart(lines(_mean), "Beam width", "Dev mean"),
            chart(times, "Beam width", "Own training seconds", seconds=True),
        ]
        text = "The joint model, trained and run at each width."
        yield Section("Beam width", "Figure 1", text, tables, charts)
    if rows := results.swept("c"):
        table = sweep(results, "C", _labelled(rows, lambda row: f"{row.config.svm.c:g}"), rows)
        yield Section("Regularisation", "", "The joint model under each C of the SVM.", [table])


def _pruning(results: Results) -> Iterator[Section]:
    for group, counterpart, text in (
        ("agnostic", "Table 4", "The pruner is learned before the scoring function."),
        ("sensitive", "Table 5", "The pruner is learned after the scoring function."),
    ):
        if rows := results.group(group):
            labelled = _labelled(rows, lambda row: row.config.alpha)
            labelled |= _labelled(results.group("joint"), lambda _: "1 (none)")
            table = sweep(results, "α", labelled, rows, sheets.PRUNING)
            text += " It keeps the share α of the start state's actions. Own time includes it."
            yield Section(f"Score-{group} pruning", counterpart, text, [table])


def _cyclic(results: Results) -> Iterator[Section]:
    groups = {"Unshared weights": "cyclic", "Shared weights": "cyclic-shared"}
    if tables := [
        sweep(results, corner, _labelled(rows, _order), rows, sheets.CYCLES)
        for corner, group in groups.items()
        if (rows := results.group(group))
    ]:
        text = "Dev chooses the number of training cycles. The time is that of all that were tried."
        yield Section("Cyclic orders", "Figure 2", text, tables)
    lines: dict[str, dict[float, float]] = {}
    for row in results.group("cyclic", "cycles"):
        order = " → ".join(row.config.order or results.tasks)
        lines[order] = dict(enumerate(row.dev_by_cycle))
    if lines:
        up = f"Dev {results.base.svm.criterion.replace('hamming', 'Hamming accuracy')}"
        longest = _labelled(results.group("cycles"), lambda r: r.config.cyclic.training_cycles)
        yield Section(
            "Training cycles",
            "Figure 3",
            "Unshared weights. Cycle 0 is the output of the classifiers.",
            [sweep(results, "Most cycles", longest, (), sheets.CYCLES)] if longest else [],
            [chart(lines, "Training cycles", up)],
        )


def _prune_and_score(results: Results) -> Iterator[Section]:
    if rows := results.group("prune-and-score", "only-scoring"):
        labelled = _labelled(rows, lambda row: row.name.removeprefix("prune-and-score-"))
        choices = results.group("prune-and-score")
        text = (
            "The pruner keeps b actions, and the scorer picks one. A decision is a pruning error "
            "if no right action was kept, and a scoring error if one was kept and not chosen. "
            "Dev chooses b by CoNLL."
        )
        table = sweep(results, "b", labelled, choices, sheets.LOSS_DECOMPOSITION)
        yield Section("Prune-and-Score", "", text, [table])


def _further(results: Results) -> Iterator[Section]:
    if (rows := results.group("extra-task")) and results.extra_task is not None:
        measure = headline(results.extra_task)
        text = "Each task alone, and all of them jointly. The means include the further task."
        if test := rows[1:] and results.compare(rows[1], rows[0], measure):
            text += (
                f" On test, joint learning changes its accuracy by {test.difference:+.2f} "
                f"({test.low:+.2f} to {test.high:+.2f}, p = {test.p_value:.4f})."
            )
        labelled = _labelled(rows, lambda row: row.name.rpartition("-")[2])
        table = sweep(results, "Learned", labelled, ())
        yield Section(f"A further task: {title(measure)}", "", text, [table])
    if rows := results.group(FEATURES):
        base = results.get("features-base") or results.get("joint")
        change = Column("Dev", "Change", lambda row: base and f"{_mean(row) - _mean(base):+.2f}")
        columns = [
            *sheets.scores("dev", [*results.measures, "hamming", "mean"]),
            change,
            *sheets.OWN_TIMES,
            *sheets.TOTAL_TIMES,
        ]
        labelled = _labelled(rows, lambda row: " ".join(row.name.split("-", 2)[1:]))
        text = "The joint model with one group of features switched, on dev only."
        yield Section("Features", "", text, [sheets.sheet("Features", labelled, columns)])


def settings(results: Results) -> str:
    """What was run, and how it was scored."""
    sizes = ", ".join(
        f"{name} {size['documents']:,} ({size['mentions']:,} mentions)"
        for name, size in results.sizes.items()
    )
    if results.folds:
        sizes += f". Test stands for all of train and test, held out in {results.folds} folds"
    mentions = "Given mentions, CoNLL with singletons"
    if results.base.detect_mentions:
        mentions = "Detected mentions, CoNLL without singletons"
    threads = sorted({row.record.threads for row in results.rows})
    timing = f"Times are on {' or '.join(map(str, threads))} thread{'s' * (threads != [1])}"
    timing += ", so not all of them are comparable" * (len(threads) > 1)
    return f"Documents: {sizes}. {mentions}. {timing}."


def render(results: Results) -> str:
    """The page's HTML. All text from the user is escaped."""
    parts = _architectures, _pipelines, _search, _pruning, _cyclic, _prune_and_score, _further
    return fill(
        "mtsp.experiment",
        settings=settings(results),
        tasks=[*map(title, results.measures)],
        claims=claims(results),
        rules=RULES,
        sections=[section for part in parts for section in part(results)],
        configuration=results.base.model_dump_json(indent=2),
        version=__version__,
    )
