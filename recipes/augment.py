"""Variations on a labelled document: users' texts are shorter and rougher than a corpus's."""

import csv
import lzma
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from random import Random

from mtsp import Document
from mtsp.learn.networks.cutting import excerpt


def table(path: Path) -> Iterator[dict[str, str]]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        yield from csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)


class Names:
    """Given names of one gender, `f` or `m`, or of either, `p`. Rare ones stand in for surnames."""

    def __init__(self, lexicons: Path) -> None:
        self.gender: dict[str, str] = {}
        self._rare: list[str] = []
        weighted: dict[str, list[tuple[str, float]]] = {"f": [], "m": [], "p": []}
        for row in table(lexicons / "first-names.tsv.xz"):
            female, male = int(row["female"]), int(row["male"])
            if female + male < 60:
                self._rare.append(row["name"])
            elif female + male > 400 and min(female, male) < 0.03 * (female + male):
                gender = self.gender[row["name"]] = "f" if female > male else "m"
                # Flattened, so that names from outside the United States come up.
                weighted[gender].append((row["name"], (female + male) ** 0.5))
            elif female + male > 400:
                weighted["p"].append((row["name"], (female + male) ** 0.5))
        self._given = {
            gender: ([name for name, _ in own], list(accumulate(weight for _, weight in own)))
            for gender, own in weighted.items()
        }

    def given(self, gender: str, random: Random) -> str:
        names, weights = self._given[gender]
        return random.choices(names, cum_weights=weights)[0]

    def coined(self, random: Random) -> str:
        """A word that could name anything."""
        first, second = random.choice(self._rare), random.choice(self._rare)
        return first[: random.randint(3, 5)] + second[-random.randint(2, 4) :].lower()


def renamed(document: Document, names: Names, random: Random) -> Document:
    """Each person who is named by a given name gets another, of the same gender, and a surname."""
    swaps: dict[str, str] = {}
    for mention in document.mentions:
        words = document.words[mention.start : mention.end]
        named = mention.type == "person" and len(words) <= 3 and all(map(str.istitle, words))
        if named and words[0] in names.gender:
            swaps.setdefault(words[0], names.given(names.gender[words[0]], random))
            if len(words) > 1:
                swaps.setdefault(words[-1], names.coined(random))
    return replace(document, words=[swaps.get(word, word) for word in document.words])


def recased(document: Document, random: Random) -> Document:
    """Mostly as it is, but at times all in lower case, or with a first line in capitals."""
    words, chance = document.words, random.random()
    if chance < 0.14:
        return replace(document, words=[word.lower() for word in words])
    if chance < 0.2:
        end = [*document.sentence_starts, len(words)][1]
        shout = str.upper if chance < 0.17 else lambda word: word[:1].upper() + word[1:]
        return replace(document, words=[*map(shout, words[:end]), *words[end:]])
    return document


def thinned(document: Document, random: Random) -> Document:
    """At times without speakers or paragraphs, so that a network also does without them."""
    if random.random() < 0.5:
        document = replace(document, speakers=None)
    return replace(document, paragraph_starts=None) if random.random() < 0.3 else document


def runs(sentences: int, random: Random) -> Iterator[tuple[int, int]]:
    """Divides so many sentences into runs of one to five."""
    first = 0
    while first < sentences:
        last = first + random.randint(1, 5)
        yield first, last
        first = last


def crops(document: Document, random: Random) -> Iterator[Document]:
    return (excerpt(document, *run) for run in runs(len(document.sentence_starts), random))
