"""The figures of docs/results.md that `mtsp experiment` does not give, as Markdown tables.

    python benchmarks/accuracy.py CORPORA --kb KB [--only PART...]

CORPORA holds gum/ and litbank/ as `mtsp data get` writes them and, for the part `french`,
democrat/. Every model stops on dev and is scored on test, unless `--split dev` is given.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import mtsp
from mtsp import Document, metrics
from mtsp.experiment import runs

Row = tuple[str, dict[str, float]]
FILES = {
    "gum": "{}.conllu",
    "litbank": "{}.jsonl",
    "democrat": "dem1921_sg_cut2000.{}.jsonlines",
}
FOLDS = 3


def same_string(document: Document) -> Document:
    """The baseline: mentions corefer if they are the same in lower case."""
    clusters: dict[str, int] = {}
    mentions = [
        replace(m, cluster=clusters.setdefault(m.text.lower(), len(clusters)))
        for m in document.mentions
    ]
    return replace(document, mentions=mentions)


def words_only(document: Document) -> Document:
    fields = ("id", "text", "words", "word_starts", "word_ends", "sentence_starts")
    return Document(**{name: getattr(document, name) for name in fields})


def genre(document: Document) -> str:
    return document.id.split("_")[1]


class Bench:
    """Each public method is a part, and yields the rows of one table."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        self._kb = mtsp.KnowledgeBase(arguments.kb)
        self._read = cache(self._read_split)

    def _read_split(self, corpus: str, split: str) -> list[Document]:
        return list(mtsp.read(self._arguments.corpora / corpus / FILES[corpus].format(split)))

    def _scored(self, corpus: str) -> list[Document]:
        return self._read(corpus, self._arguments.split)

    def _train(self, corpus: str, **options: Any) -> mtsp.Model:
        options.setdefault("kb", self._kb if corpus == "gum" else None)
        train, dev = self._read(corpus, "train"), self._read(corpus, "dev")
        began = time.perf_counter()
        model = mtsp.train(train, dev=dev, checkpoints=self._arguments.checkpoints, **options)
        self._seconds = time.perf_counter() - began
        return model

    def _figures(
        self, gold: Sequence[Document], found: Sequence[Document], **options: Any
    ) -> dict[str, float]:
        measures = mtsp.evaluate(gold, found, kb=self._kb, **options).measures
        columns = {
            "Mention F1": measures["mentions.f1"] if options else None,
            "CoNLL": measures["coref.conll"],
            "without singletons": metrics.score(gold, found, singletons=False, **options).conll,
            "Type": measures.get("type.accuracy"),
            "Link F1": measures.get("link.f1"),
            "Candidate recall": measures.get("link.candidate_recall"),
        }
        for task in ("coref", "type", "link"):
            columns[f"ECE, {task}"] = measures.get(f"calibration.{task}")
        return {name: value for name, value in columns.items() if value is not None}

    def _given(self, corpus: str, **options: Any) -> dict[str, float]:
        model, gold = self._train(corpus, **options), self._scored(corpus)
        found = list(model.predict(gold, candidates=model.kb is not None))
        return self._figures(gold, found) | {"Training, s": self._seconds}

    def _detected(self, name: str, model: mtsp.Model) -> Iterator[Row]:
        gold = self._scored("gum")
        found = list(model.predict(map(words_only, gold)))
        yield f"{name}, from words", self._figures(gold, found, match="head")
        found = list(model.predict(document.text for document in gold))
        yield f"{name}, from raw text", self._figures(gold, found, match="head", align="characters")

    def given(self) -> Iterator[Row]:
        yield "GUM", self._given("gum")
        yield "GUM, STSP", self._given("gum", arch="stsp")
        yield "LitBank", self._given("litbank")

    def detected(self) -> Iterator[Row]:
        for name, task in ("Fixed detector", False), ("Mentions as a task", True):
            model = self._train("gum", detect_mentions=True, mention_task=task)
            yield from self._detected(name, model)

    def bundled(self) -> Iterator[Row]:
        yield from self._detected("default", mtsp.load(kb=self._kb))

    def genres(self) -> Iterator[Row]:
        """Each document is predicted by a model that saw no document of its genre."""
        train, dev, gold = self._read("gum", "train"), self._read("gum", "dev"), self._scored("gum")
        names, found = sorted({*map(genre, train)}), {}
        for fold in range(FOLDS):
            unseen = names[fold::FOLDS]
            others, held = ([d for d in own if genre(d) not in unseen] for own in (train, dev))
            model = mtsp.train(others, dev=held, kb=self._kb)
            found |= {d.id: d for d in model.predict(d for d in gold if genre(d) in unseen)}
        yield "Genre left out", self._figures(gold, [found[d.id] for d in gold])
        as_many = [[d for at, d in enumerate(own) if at % FOLDS] for own in (train, dev)]
        model = mtsp.train(as_many[0], dev=as_many[1], kb=self._kb)
        yield "As many documents, of all genres", self._figures(gold, list(model.predict(gold)))

    def groups(self) -> Iterator[Row]:
        """Each feature group switched, cross-validated on train: dev is too small to show them."""
        train, dev = self._read("gum", "train"), self._read("gum", "dev")
        for run in runs.select(runs.plan(mtsp.Config(), ("coref", "type", "link")), runs.FEATURES):
            if run.name.endswith("embeddings"):  # They have a part of their own.
                continue
            gold, found = [], []
            for fold in range(FOLDS):
                others = [d for at, d in enumerate(train) if at % FOLDS != fold]
                model = mtsp.train(others, dev=dev, kb=self._kb, **run.changes)
                gold += train[fold::FOLDS]
                found += model.predict(train[fold::FOLDS])
            yield run.name, self._figures(gold, found)

    def french(self) -> Iterator[Row]:
        gold = self._read("democrat", "test")
        model = mtsp.train(self._read("democrat", "dev"))
        yield "Democrat", self._figures(gold, list(model.predict(gold)))
        yield "Same string", self._figures(gold, [*map(same_string, gold)])

    def embeddings(self) -> Iterator[Row]:
        if self._arguments.embedded_kb:
            yield "GUM, with embeddings", self._given("gum", kb=self._arguments.embedded_kb)


def table(rows: Sequence[tuple[str, Mapping[str, float]]]) -> str:
    columns = list({name: None for _, figures in rows for name in figures})
    lines = [["", *columns], ["---"] * (1 + len(columns))]
    for name, figures in rows:
        lines.append([name, *(f"{figures[c]:.2f}" if c in figures else "" for c in columns)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parts = [name for name in vars(Bench) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--kb", type=Path, required=True)
    parser.add_argument("--embedded-kb", type=Path, help="the same, built with --embeddings")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--checkpoints", type=Path, help="reuse training, which voids its times")
    arguments = parser.parse_args()
    bench = Bench(arguments)
    for name in arguments.only:
        part: Callable[[], Iterator[Row]] = getattr(bench, name)
        if rows := list(part()):
            print(f"## {name}\n\n{table(rows)}\n", flush=True)


if __name__ == "__main__":
    main()
