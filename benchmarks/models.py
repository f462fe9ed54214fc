"""The accuracy of ready models from bare text, on every set that has a scorer.

    python benchmarks/models.py SHARED default accurate [--sets gum-dev gap ...]

SHARED holds the folders `corpora`, `inputs` and `tools`. A model is a name or a folder.
"""

import argparse
import json
import runpy
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import mtsp
from mtsp import Document, metrics

Record = dict[str, Any]
Figures = dict[str, float]
PARTLY_LABELLED = {
    **{name: f"{name}/dev.jsonl.xz" for name in ("gap", "meantime", "tne", "docred", "winobias")},
    "names": "names/uner-ewt-dev.jsonl.xz",
}
GENDERS = dict.fromkeys(("he", "him", "his", "himself"), "m")
GENDERS |= dict.fromkeys(("she", "her", "hers", "herself"), "f")


def records(documents: Iterable[Document]) -> list[Record]:
    """The documents as `mtsp predict` writes them."""
    with TemporaryDirectory() as folder:
        mtsp.write(documents, path := Path(folder, "predicted.jsonl"))
        return [json.loads(line) for line in path.read_bytes().splitlines()]


def one_gender(documents: Iterable[Record]) -> float:
    """The share of the clusters with a form of "he" or "she" that do not have both."""
    genders = defaultdict[tuple[int, int], set[str]](set)
    for number, document in enumerate(documents):
        for own in document["mentions"]:
            if gender := GENDERS.get(document["text"][own["start_char"] : own["end_char"]].lower()):
                genders[number, own["cluster"]].add(gender)
    return 100 * mean(len(own) == 1 for own in genders.values())


class Sets:
    """Each measure takes a model, and gives percentages."""

    def __init__(self, shared: Path, threads: int, most: int | None = None) -> None:
        self.shared, self.threads, self.most = shared, threads, most
        self.measures: dict[str, Callable[[mtsp.Model], Figures]] = {
            "gum-dev": partial(self.gum, "dev"),
            "gum-test": partial(self.gum, "test"),
            **{name: partial(self.partly_labelled, name) for name in PARTLY_LABELLED},
            "cases": partial(self.cases, shared / "inputs" / "cases.jsonl"),
            "fresh": partial(self.cases, Path(__file__).with_name("cases.jsonl")),
            "novels": self.novels,
        }

    def tool(self, name: str) -> dict[str, Any]:
        return runpy.run_path(str(self.shared / "tools" / f"{name}.py"))

    def gum(self, split: str, model: mtsp.Model) -> Figures:
        """From words and sentence breaks alone, matched by head. CoNLL leaves out singletons."""
        gold = list(mtsp.read(self.shared / "corpora" / "gum" / f"{split}.conllu"))
        bare = [replace(d, speakers=None, addressees=None, paragraph_starts=None) for d in gold]
        found = list(model.predict(bare, mentions="detect", threads=self.threads))
        scores = metrics.score(gold, found, match="head", singletons=False)
        whole = metrics.score(gold, found, match="head")
        return {"conll": scores.conll, "mentions": whole["mentions.f1"], "type": whole.accuracy()}

    def partly_labelled(self, name: str, model: mtsp.Model) -> Figures:
        tool = self.tool("yardstick")
        gold = tool["read"](self.shared / "corpora" / PARTLY_LABELLED[name])[: self.most]
        with TemporaryDirectory() as folder:
            path = Path(folder, "texts.jsonl")
            path.write_text("".join(json.dumps(tool["strip"](own)) + "\n" for own in gold))
            found = records(model.predict(mtsp.read(path), threads=self.threads))
        figures = {k: v for k, v in tool["score"](gold, found).items() if "link" not in k}
        if name == "gap":
            figures["one gender"] = one_gender(found)
        for half in ("pro", "anti") if name == "winobias" else ():
            pairs = [pair for pair in zip(gold, found, strict=True) if f"_{half}_" in pair[0]["id"]]
            figures[half] = tool["score"](*zip(*pairs, strict=True))["pronoun"]
        return figures

    def cases(self, lines: Path, model: mtsp.Model) -> Figures:
        """The share that are wholly right, links aside. The texts are model-written."""
        faults = self.tool("cases")["faults"]
        cases = [
            own for own in map(json.loads, lines.read_bytes().splitlines()) if "links" not in own
        ]
        found = list(model.predict([case["text"] for case in cases], threads=self.threads))
        rows = zip(cases, records(found), found, strict=True)
        right = [not faults(case, own["mentions"], d.resolved_text()) for case, own, d in rows]
        return {"right": 100 * mean(right)}

    def novels(self, model: mtsp.Model) -> Figures:
        each = []
        for path in sorted((self.shared / "corpora" / "novels").glob("*/novel_text.txt")):
            (found,) = records([model(path.read_text(encoding="utf-8"), threads=self.threads)])
            each.append(self.tool("books")["figures"](path.parent, found))
        return {name: mean(own[name] for own in each) for name in each[0]}

    def measured(self, model: mtsp.Model, names: Sequence[str]) -> Figures:
        each = ((name, self.measures[name](model)) for name in names)
        return {f"{name} {k}": round(float(v), 1) for name, own in each for k, v in own.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--threads", type=int, default=0)
    arguments = parser.parse_args()
    sets = Sets(arguments.shared, arguments.threads)
    for name in arguments.models:
        for own in arguments.sets or sets.measures:
            print(name, json.dumps(sets.measured(mtsp.load(name), [own])), flush=True)


if __name__ == "__main__":
    main()
