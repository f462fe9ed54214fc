"""Precision against coverage of a model's replacements, over a range of thresholds.

    python benchmarks/rewriting.py gum/test.conllu default accurate --plot docs/rewriting.svg

A system is a model, which predicts once and without the gold tags and trees, or a file of such
predictions with the same ids and tokens. `LABEL=SYSTEM` renames it. The system `gold` stands for
the gold clusters, and shows what the rules of wording alone leave out.

A predicted mention matches a gold one that holds its head, one to one and the largest overlap
first. Precision is the share of replacements whose mention and source match mentions of one gold
entity; their mean confidence should be near it. Coverage is the share of gold third-person
pronouns, in entities that have a fuller mention, that are rightly replaced.
"""

import argparse
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import mtsp
from mtsp import Document, Mention
from mtsp.config import LAYERS

THIRD = re.compile(r"(?i)he|him|his|she|her|hers|it|its|they|them|their|theirs")
OTHER = re.compile(r"(?i)\w+sel(?:f|ves)|i|me|my|we|us|our|you|your|this|that|these|those")
THRESHOLDS = (0, 0.2, 0.3, 0.4, *(percent / 100 for percent in range(50, 100, 5)), 0.98)


class Point(NamedTuple):
    """A threshold's figures. `None` is the default one."""

    threshold: float | None
    made: int
    confidence: float
    precision: float
    coverage: float


def matches(gold: Document, predicted: Document) -> dict[tuple[int, int], Mention]:
    """The gold mention of each predicted span that has one."""
    by_head: dict[int, list[tuple[int, Mention]]] = {}
    for place, own in enumerate(predicted.mentions):
        by_head.setdefault(own.end - 1 if own.head is None else own.head, []).append((place, own))
    pairs = []
    for number, true in enumerate(gold.mentions):
        for token in range(true.start, true.end):
            for place, own in by_head.get(token, ()):
                common = min(true.end, own.end) - max(true.start, own.start)
                union = max(true.end, own.end) - min(true.start, own.start)
                pairs.append((common / union, number, place))
    found, taken = {}, set()
    for _, number, place in sorted(pairs, reverse=True):
        span = predicted.mentions[place].start, predicted.mentions[place].end
        if number not in taken and span not in found:
            found[span] = gold.mentions[number]
            taken.add(number)
    return found


def replaceable(gold: Document) -> int:
    """The third-person pronouns whose entity has a fuller mention."""
    full = {
        m.cluster for m in gold.mentions if not (THIRD.fullmatch(m.text) or OTHER.fullmatch(m.text))
    }
    return sum(m.cluster in full for m in gold.mentions if THIRD.fullmatch(m.text))


def curve(gold: list[Document], predicted: list[Document], errors: bool = False) -> list[Point]:
    """A point for each threshold, and last one for the default."""
    counts = {threshold: Counter[str]() for threshold in (*THRESHOLDS, None)}
    for true, document in zip(gold, predicted, strict=True):
        truth = matches(true, document)
        for threshold, count in counts.items():
            for change in document.replacements(min_confidence=threshold):
                mention, source = (
                    truth.get((m.start, m.end)) for m in (change.mention, change.source)
                )
                right = bool(mention and source and mention.cluster == source.cluster)
                covers = bool(right and mention and THIRD.fullmatch(mention.text))
                count.update(made=1, sure=change.confidence, right=int(right), covered=int(covers))
                if errors and threshold is None and not right:
                    start, end, text = change.start_char, change.end_char, document.text
                    marked = f"[{text[start:end]} → {change.text}]"
                    line = f"{text[max(start - 60, 0) : start]}{marked}{text[end : end + 30]}"
                    print(f"{change.confidence:.2f}", *line.split())
    wanted, points = sum(map(replaceable, gold)), []
    for threshold, n in counts.items():
        shares = (
            n["sure"] / max(n["made"], 1),
            n["right"] / max(n["made"], 1),
            n["covered"] / wanted,
        )
        points.append(Point(threshold, n["made"], *(100 * share for share in shares)))
    return points


def predictions(system: str, gold: list[Document], threads: int) -> list[Document]:
    """One for each gold document."""
    if system == "gold":
        return gold
    if not Path(system).is_file():
        # A prediction keeps its input's tags and tree, and the rules of wording would read them.
        bare = [replace(document, **dict.fromkeys(LAYERS)) for document in gold]
        return list(mtsp.load(system).predict(bare, mentions="detect", threads=threads))
    found = {document.id: document for document in mtsp.read(system)}
    for true in gold:
        if true.id not in found or found[true.id].words != true.words:
            sys.exit(f"{system} lacks the document {true.id}, or has other tokens for it")
    if all(true.relations and found[true.id].relations == true.relations for true in gold):
        sys.exit(f"{system} holds the gold trees. Predict from a copy without tags and trees.")
    return [found[true.id] for true in gold]


def plot(curves: dict[str, list[Point]], path: str) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, (*points, default) in curves.items():
        points = [point for point in points if point.made >= 20]
        (line,) = axes.plot(
            [p.coverage for p in points], [p.precision for p in points], ".-", label=name
        )
        axes.plot(default.coverage, default.precision, "o", ms=11, mfc="none", c=line.get_color())
        for point in points:
            if point.threshold in (0, 0.5, 0.8, 0.95):
                place = point.coverage, point.precision
                axes.annotate(f"{point.threshold:g}", place, (6, 6), textcoords="offset points")
    axes.set(xlabel="Coverage of pronouns (%)", ylabel="Precision (%)")
    axes.set_title("By min_confidence; a ring is the default", fontsize="medium")
    axes.margins(0.1)
    axes.grid(alpha=0.3)
    axes.legend()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "mtsp"}):
        figure.savefig(path, metadata={"Date": None} if path.endswith(".svg") else None)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("gold", help="a corpus in which every mention is labelled")
    parser.add_argument("systems", nargs="+", metavar="SYSTEM")
    parser.add_argument("--plot", metavar="FILE", help="an .svg or .png")
    parser.add_argument("--errors", action="store_true", help="list the default's wrong changes")
    parser.add_argument("--threads", type=int, default=0)
    arguments = parser.parse_args()
    gold, curves = list(mtsp.read(arguments.gold)), {}
    for given in arguments.systems:
        label, _, system = given.rpartition("=")
        label, predicted = label or system, predictions(system, gold, arguments.threads)
        curves[label] = curve(gold, predicted, arguments.errors)
        print(f"\n| {label} | Made | Mean confidence | Precision | Coverage |\n{'|---' * 5}|")
        for threshold, made, *shares in curves[label]:
            shown = "default" if threshold is None else threshold
            print(f"| {shown} | {made} |", *(f"{share:.1f} |" for share in shares))
    if arguments.plot:
        plot(curves, arguments.plot)


if __name__ == "__main__":
    main()
