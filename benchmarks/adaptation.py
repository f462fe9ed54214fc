"""The figures of docs/adapting.md, as Markdown tables.

    python benchmarks/adaptation.py curve TRAIN TEST [--other FILE] [--documents 5 20 50]
    python benchmarks/adaptation.py whole TRAIN TEST [--dev DEV] [--kb KB]

`curve` adapts with --partial to the first documents of TRAIN, in which a random `--share` of the
entities keep their labels. Each model finds the mentions of TEST, and of another domain's file,
from the words alone. The score is CoNLL without singletons, by head, over the labelled mentions.

`whole` learns from all of a fully labelled corpus, and is given the mentions of TEST.
"""

import argparse
import random
import time
from dataclasses import replace
from itertools import islice
from typing import Any

import mtsp
from mtsp import Document, metrics


def thinned(document: Document, share: float) -> Document:
    clusters = sorted({mention.cluster or 0 for mention in document.mentions})
    kept = set(random.Random(document.id).sample(clusters, round(share * len(clusters))))
    return replace(document, mentions=[m for m in document.mentions if m.cluster in kept])


def conll(model: mtsp.Model, gold: list[Document]) -> str:
    found = list(model.predict(gold, mentions="detect", threads=1))
    return f"{metrics.score(gold, found, partial=True, match='head', singletons=False).conll:.1f}"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def trained(
    train: list[Document], given: argparse.Namespace, **options: Any
) -> tuple[mtsp.Model, str]:
    """The model, and the CPU seconds that it took."""
    began = time.process_time()
    model = mtsp.train(
        train,
        dev=given.dev and mtsp.read(given.dev),
        kb=given.kb,
        start_from=None if given.encoder else given.start,
        fine_tune=given.fine_tune,
        encoder=given.encoder,
        network=given.epochs and {"epochs": given.epochs},
        threads=1,
        **options,
    )
    return model, f"{time.process_time() - began:.0f}"


def curve(given: argparse.Namespace) -> None:
    tests = [list(mtsp.read(path)) for path in (given.test, given.other) if path]
    header("Documents", *["Test", "Other"][: len(tests)], "CPU seconds")
    for count in given.documents:
        train = [thinned(own, given.share) for own in islice(mtsp.read(given.train), count)]
        model, seconds = (
            trained(train, given, partial=True) if count else (mtsp.load(given.start), "")
        )
        row(len(train), *(conll(model, gold) for gold in tests), seconds)


def whole(given: argparse.Namespace) -> None:
    (model, seconds), gold = (
        trained(list(mtsp.read(given.train)), given),
        list(mtsp.read(given.test)),
    )
    found = list(model.predict(gold, mentions="given", threads=1))
    scores, alone = (metrics.score(gold, found, singletons=own) for own in (True, False))
    others = [scores.measures.get(name) for name in ("type.accuracy", "link.f1")]
    header("CoNLL", "Type", "Link F1", "CPU seconds")
    row(
        f"{scores.conll:.1f} / {alone.conll:.1f}",
        *(f"{own:.1f}" if own else "" for own in others),
        seconds,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("curve", "whole"))
    parser.add_argument("train")
    parser.add_argument("test")
    for name in "--other", "--dev", "--kb", "--encoder":
        parser.add_argument(name)
    parser.add_argument("--start", default="default")
    parser.add_argument("--fine-tune", action="store_true")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--documents", type=int, nargs="+", default=[0, 5, 20, 50])
    parser.add_argument("--share", type=float, default=1.0)
    given = parser.parse_args()
    {"curve": curve, "whole": whole}[given.part](given)


if __name__ == "__main__":
    main()
