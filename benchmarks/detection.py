"""Accuracy and CPU time of the tokenizer and the detector, on one thread.

    python benchmarks/detection.py TRAIN DEV TEST [--encoder NAME] [--peer en_core_web_sm]

The threshold is chosen on DEV. `--peer` names an installed spaCy pipeline, timed on the same text.
"""

import argparse
import time
from collections.abc import Callable, Iterable
from importlib.resources import files
from typing import Any, TypeVar

import mtsp
from mtsp import Document, _core
from mtsp.document.text import from_text, tokenize
from mtsp.learn.detector import train_detector
from mtsp.metrics import score
from mtsp.metrics.calibration import calibration_error
from mtsp.metrics.matching import match_mentions
from mtsp.metrics.pairing import pair_documents
from mtsp.model.detector import MENTION
from mtsp.model.encoder import Encoder

T = TypeVar("T")
PATTERNS = ("so she said ", "a.", "a-", "'", ".)", "a@", "\r", "1,", "x", "🇫", "www.,")


def timed(work: Callable[[], T], repeats: int = 3) -> tuple[T, float]:
    """The result, and the least CPU time that it took."""
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return result, min(seconds)


def overlap(
    gold: list[Document], found: list[Document], items: Callable[[Document], Iterable[Any]]
) -> float:
    """The F1 of the items of each pair of documents."""
    pairs = [(set(items(a)), set(items(b))) for a, b in zip(gold, found, strict=True)]
    return 200 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def accuracy(gold: list[Document], found: list[Document]) -> dict[str, float]:
    raw = [from_text(document.text) for document in gold]
    figures = {
        "Token F1": overlap(gold, raw, lambda d: zip(d.word_starts, d.word_ends, strict=True)),
        "Sentence F1": overlap(gold, raw, lambda d: (d.word_starts[s] for s in d.sentence_starts)),
    }
    layers = {"UPOS": ["upos"], "XPOS": ["xpos"], "UAS": ["governors"]}
    for name, fields in {**layers, "LAS": ["governors", "relations"]}.items():
        if all(getattr(d, field) for d in gold + found for field in fields):
            figures[name] = overlap(
                gold,
                found,
                lambda d, fields=fields: enumerate(
                    zip(*(getattr(d, f) for f in fields), strict=True)
                ),
            )
    matches = ["exact", "head"] if "UAS" in figures else ["exact"]
    for match in matches:
        figures[f"Mention F1, {match}"] = score(gold, found, match=match)["mentions.f1"]
    confidences, right = [], []
    for pair in pair_documents(gold, found, "tokens"):
        matched = match_mentions(pair, matches[-1]).gold_of
        confidences += [mention.confidence[MENTION] for mention in pair.answers]
        right += [at in matched for at in range(len(pair.answers))]
    return {**figures, "Calibration error": calibration_error(confidences, right)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "dev", "test", "--encoder", "--peer"):
        parser.add_argument(name)
    arguments = parser.parse_args()
    train, dev, test = (
        list(mtsp.read(p)) for p in (arguments.train, arguments.dev, arguments.test)
    )
    lexicon = _core.Lexicon(files("mtsp").joinpath("bundled/lexicon.bin").read_bytes())

    vectors = {}
    if arguments.encoder:
        encoder = Encoder(arguments.encoder)
        vectors = {id(d): encoder.encode([d.words])[0].vectors for d in train + dev + test}

    def encode(documents: list[Document]) -> list[Any]:
        return [vectors.get(id(document)) for document in documents]

    (detector, _), training = timed(
        lambda: train_detector(
            train, dev, lexicon=lexicon, threads=1, encode=encode if vectors else None
        ),
        repeats=1,
    )
    columns = [accuracy(d, detector.annotate(d, vectors=encode(d))) for d in (dev, test)]
    print("| | Dev | Test |\n|---|---|---|")
    for name in columns[0]:
        print(f"| {name} | {columns[0][name]:.1f} | {columns[1][name]:.1f} |")
    size = sum(array.nbytes for array in detector.to_arrays().values())
    print(f"\nTraining: {training:.0f} s, {size / 1e6:.1f} MB, threshold {detector.threshold}")

    tokens = sum(len(document.words) for document in test)
    jobs = {
        "Tokenizer": lambda: [from_text(document.text) for document in test],
        "Detector": lambda: detector.annotate(test, threads=1, vectors=encode(test)),
    }
    if arguments.peer:
        import spacy

        peer = spacy.load(arguments.peer)
        jobs["Peer"] = lambda: [peer(document.text) for document in test]
    seconds = {name: timed(job)[1] for name, job in jobs.items()}
    for name, spent in seconds.items():
        ratio = f", {seconds['Peer'] / spent:.1f} times the peer" if arguments.peer else ""
        print(f"{name}: {tokens / spent:,.0f} tokens/s{ratio}")

    def cost(text: str) -> float:
        return timed(lambda: tokenize(text))[1]

    growth = max(cost(unit * 300_000) / cost(unit * 30_000) for unit in PATTERNS)
    print(
        f"Ten times as much of one pattern takes the tokenizer {growth:.0f} times as long at most"
    )


if __name__ == "__main__":
    main()
