"""The learning curve of docs/adapting.md, as a Markdown table.

    python benchmarks/adaptation.py TRAIN TEST [--other FILE] [--documents 5 20 50] [--share 0.5]

Each model is adapted with --partial to the first documents of TRAIN, in which a random share of the
entities keep their labels. It finds the mentions of TEST, and of another domain's file, from the
words alone. The score is CoNLL without singletons, by head, over the labelled mentions.
"""

import argparse
import random
import time
from dataclasses import replace
from itertools import islice

import mtsp
from mtsp import Document


def thinned(document: Document, share: float) -> Document:
    clusters = sorted({mention.cluster or 0 for mention in document.mentions})
    kept = set(random.Random(document.id).sample(clusters, round(share * len(clusters))))
    return replace(document, mentions=[m for m in document.mentions if m.cluster in kept])


def conll(model: mtsp.Model, gold: list[Document]) -> str:
    predicted = model.predict(gold, mentions="detect", threads=1)
    report = mtsp.evaluate(gold, predicted, partial=True, match="head", singletons=False)
    return f"{report.scores.conll:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--other")
    parser.add_argument("--start")
    parser.add_argument("--documents", type=int, nargs="+", default=[5, 20, 50])
    parser.add_argument("--share", type=float, default=1.0)
    options = parser.parse_args()
    start = mtsp.load(options.start)
    tests = [list(mtsp.read(path)) for path in (options.test, options.other) if path]
    print("| Documents | Test |" + " Other |" * (len(tests) - 1) + " CPU seconds |")
    print("|---" * (len(tests) + 2) + "|")
    print("| 0 |", " | ".join(conll(start, gold) for gold in tests), "| |", flush=True)
    for count in options.documents:
        train = [thinned(own, options.share) for own in islice(mtsp.read(options.train), count)]
        began = time.process_time()
        model = mtsp.train(train, start_from=start, partial=True, threads=1)
        seconds = time.process_time() - began
        figures = " | ".join(conll(model, gold) for gold in tests)
        print(f"| {len(train)} | {figures} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
