"""The headline tables, which the terminal and the page both show."""

from typing import TYPE_CHECKING, NamedTuple

from mtsp.document.model import COREF, LINK
from mtsp.metrics.scores import COREF_METRICS

if TYPE_CHECKING:
    from mtsp.report.evaluation import Report

_METRICS = ("MUC", "B-cubed", "CEAFe", "CEAFm", "LEA", "BLANC")


class Table(NamedTuple):
    """Rows of text: a name, and then figures."""

    header: list[str]
    rows: list[list[str]]


def figure(value: float | None) -> str:
    """A count as it is, a percentage to two places, and nothing for no value."""
    if value is None:
        return ""
    return f"{value:,}" if isinstance(value, int) else f"{value:.2f}"


def settings(report: "Report") -> str:
    """What was scored, and how."""
    count = len(report.scores.documents)
    return (
        f"{count:,} document{'s' * (count != 1)}, {report.match} match, "
        f"{'with' if report.singletons else 'without'} singletons"
        f"{', labelled mentions only' * report.partial}"
    )


def tables(report: "Report") -> list[Table]:
    """The scores, the causes of link errors and the lead over a baseline."""
    causes = report.link_causes if LINK in report.scores.shared_tasks else {}
    errors = [
        [cause, figure(count), figure(100 * count / sum(causes.values()))]
        for cause, count in causes.items()
    ]
    leads = [
        [c.measure, f"{c.difference:+.2f}", f"{c.low:+.2f} to {c.high:+.2f}", f"{c.p_value:.4f}"]
        for c in report.comparisons
    ]
    every = [
        Table(["Measure", "Recall", "Precision", "Score"], _scores(report)),
        Table(["Link errors", "Mentions", "Share"], errors),
        Table(["Against the baseline", "Difference", "95% interval", "p"], leads),
    ]
    return [table for table in every if table.rows]


def _scores(report: "Report") -> list[list[str]]:
    measures = report.measures
    names = {"mentions.f1": "Mention F1"}
    for task in report.scores.tasks:
        if task == COREF:
            metrics = zip(COREF_METRICS, _METRICS, strict=True)
            names |= {f"coref.{metric}.f1": f"{name} F1" for metric, name in metrics}
            names |= {"coref.conll": "CoNLL", "coref.accuracy": "Coreference accuracy"}
        elif task == LINK:
            names |= {
                "link.f1": "Link F1",
                "link.accuracy": "Link accuracy",
                "link.accuracy_without_pronouns": "Link accuracy without pronouns",
                "link.candidate_recall": "Candidate recall of names",
            }
        else:
            names[f"{task}.accuracy"] = f"{task[:1].upper()}{task[1:]} accuracy"
    names |= {"nerlc": "NERLC", "cross_document.ceafm.f1": "Cross-document CEAFm F1"}
    if len(report.scores.shared_tasks) > 1:
        names |= {"hamming": "Mean Hamming accuracy", "mean": "Mean of the tasks"}
    for measure in measures:
        if measure.startswith("calibration."):
            names[measure] = f"Calibration error, {measure.partition('.')[2]}"

    def row(measure: str, name: str) -> list[str]:
        stem = measure.removesuffix("f1")
        parts = f"{stem}recall", f"{stem}precision", measure
        return [name, *(figure(measures.get(part)) for part in parts)]

    return [row(measure, name) for measure, name in names.items() if measure in measures]
