"""Line charts as SVG elements that take the page's colours."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

Line = Mapping[float, float]

# The ink is drawn in a colour that nothing else has, and then handed over to the page.
_INK = "#010203"
_COLOURS = ("#2f7ed8", "#e07b00", "#2aa876", "#cc5fa8", "#8f8f2a", "#8a6fdf", "#d9534f", "#7f8c99")
_MARKERS = "os^Dv<>P"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor"), _INK),
    **dict.fromkeys(("xtick.color", "ytick.color", "grid.color"), _INK),
}


def chart(lines: Mapping[str, Line], across: str, up: str, *, seconds: bool = False) -> Markup:
    """One line for each name. Times start at zero; scores span at least one point."""
    # Neither a worker nor a list of the runs pays for this import.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    ticks: Sequence[float] = sorted({x for line in lines.values() for x in line})
    # The salt keeps the ids of two charts in one page apart.
    with rc_context({**_STYLE, "svg.hashsalt": repr((lines, across, up))}):
        figure = Figure(figsize=(5.6, 3.5), layout="constrained")
        axes = figure.subplots()
        drawn = []
        for at, line in enumerate(lines.values()):
            colour, marker = _COLOURS[at % len(_COLOURS)], _MARKERS[at % len(_MARKERS)]
            drawn += axes.plot([*line], [*line.values()], color=colour, marker=marker, markersize=4)
        low, high = axes.get_ylim()
        spare = max(1 - (high - low), 0) / 2
        axes.set_ylim((0, high) if seconds else (low - spare, high + spare))
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.set(xlabel=across, ylabel=up)
        axes.grid(axis="y", alpha=0.15)
        figure.legend(drawn, [*lines], loc="outside lower center", ncols=3, frameon=False)
        text = io.StringIO()
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", transparent=True, metadata=unsigned)
    svg = text.getvalue()
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") + len("<svg") :])
    opening = Markup('<svg role="img" aria-label="{} by {}"').format(up, across.lower())
    # matplotlib escapes all text.
    return opening + Markup(svg.replace(f": {_INK}", ": currentColor"))
