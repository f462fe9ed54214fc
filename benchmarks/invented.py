"""How often a model links invented names and their pronouns, given a table of them.

    python benchmarks/invented.py [--model MODEL]

The texts are short and model-written. They guided some features, so this is a dev figure.
"""

import argparse
import csv
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import mtsp

COMPANIES = (
    *("Norvik Marine", "Telora", "Quillon Foods", "Brastow Partners", "Zentrix Labs"),
    *("Halvane Energy", "Vexmoor", "Orlanta Systems", "Kelbrin Corp", "Dravix"),
)
WOMEN = ("Priya Nair", "Marta Kovac", "Ingrid Solvang", "Elena Vasquith", "Odile Brandt")
MEN = ("Omar Haddad", "Tomas Lindqvist", "Dmitri Okonkwo", "Jasper Thorne", "Henrik Valdor")
# {C} and {D} are companies, {F} is a woman and {M} a man. {It:C} is a word that refers to {C}.
TEXTS = """\
{C} reported a profit on Tuesday. {It:C} plans to hire 200 people.
{C} makes software. {It:C} is based in Lisbon.
{F} founded {C} in 2015. {She:F} still runs {it:C}.
{F} joined {C} last year. {She:F} runs {its:C} lab.
{C} hired {M}. {He:M} will lead {its:C} research.
{C} opened a new factory in Ohio. {The company:C} said that {it:C} would hire more staff.
{M} met {F} in Berlin. {She:F} told {him:M} about the merger.
{F} met {M} on Monday. {He:M} offered {her:F} a job at {C}.
{C} bought {D} for two million dollars. {M} said {he:M} was pleased.
{C} announced that {it:C} will close two plants. {Its:C} shares fell.
{M} is the chief executive of {C}. {He:M} joined {the firm:C} in 2010.
{F} sued {C}. {She:F} says {it:C} copied {her:F} design.
“{I:M} am leaving,” {M} said. “{My:M} train is late.”
{M} works for {C}. {He:M} likes {his:M} job.
{F} has led {C} since 2015. {Her:F} deputy is {M}.
{C} was founded by {F}. {It:C} sells batteries.
{C} is a robotics company. {It:C} employs 300 people. {F} is {its:C} founder.
{F} wrote to {C} because {she:F} wanted a refund.
{C} signed a contract with {D}. {F} negotiated the deal, and {she:F} praised {M}.
Yesterday {C} released {its:C} annual report. {M} read it and {he:M} was impressed.
""".splitlines()


def outcomes(model: mtsp.Model, template: str, chance: random.Random) -> Iterator[tuple[str, bool]]:
    """For each marked mention of one filled-in text, its kind and whether it was linked right."""
    names = dict(zip("CD", chance.sample(COMPANIES, 2), strict=True))
    names |= {"F": chance.choice(WOMEN), "M": chance.choice(MEN)}
    text, expected = "", []
    for before, word, role in re.findall(r"([^{]*)(?:\{(?:([^:}]*):)?(.)\})?", template):
        text += before
        if role:
            kind = "References to companies" if role == "C" else "References to people"
            expected.append((kind if word else "Names", len(text), word or names[role], role))
            text += word or names[role]
    links = {(m.start_char, m.text): m.link for m in model(text).mentions}
    for kind, start, words, role in expected:
        yield kind, links.get((start, words)) == names[role]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a folder, default or accurate")
    arguments, chance = parser.parse_args(), random.Random(0)
    with TemporaryDirectory() as folder:
        with Path(folder, "entities.csv").open("w", newline="") as file:
            rows = [(name, name, "company") for name in COMPANIES]
            rows += [(name, name, "person") for name in (*WOMEN, *MEN)]
            csv.writer(file).writerows([("id", "name", "type"), *rows])
        model = mtsp.load(arguments.model, kb=mtsp.kb.build(file.name, Path(folder, "kb")))
        counts = Counter(own for text in TEXTS * 10 for own in outcomes(model, text, chance))
    for kind in sorted({kind for kind, _ in counts}):
        total = counts[kind, True] + counts[kind, False]
        print(f"{kind}: {100 * counts[kind, True] / total:.1f}% of {total}")


if __name__ == "__main__":
    main()
