"""The chart of accuracy against speed."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

import mtsp

REFERENCES = {
    "CorPipe 24 (published, on an earlier GUM; no speed given)": 74.4,
    "xrenner 2.2 (its stored output from gold trees; not timed)": 55.2,
}


def conll(model: str | Path) -> float:
    """The score on GUM's test set that the model's card gives."""
    (scores,) = mtsp.load(model).info()["scores"].values()
    return next(value for name, value in scores.items() if "conll" in name.lower())


def draw(points: dict[str, tuple[float, float]], path: Path) -> None:
    """Each point is a speed and a score."""
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.set(xscale="log", xlim=(0.05, 40), ylim=(53, 77), ylabel="CoNLL on GUM test")
    axes.set_xticks([0.1, 1, 10], ["0.1", "1", "10"])
    axes.set_xlabel("Speed on one thread, × spaCy's small pipeline")
    axes.spines[["top", "right"]].set_visible(False)
    for name, score in REFERENCES.items():
        axes.axhline(score, color="grey", linestyle=":")
        axes.text(0.055, score + 0.4, name, color="grey")
    for name, point in points.items():
        axes.plot(*point, "o", color="tab:blue")
        axes.annotate(name, point, (0, 7), textcoords="offset points", ha="center")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "mtsp"}):
        figure.savefig(path, metadata={"Date": None})
