"""Trains the detector, and annotates the training documents as if they were unseen."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from math import ceil

from mtsp import _core
from mtsp.document.model import Document, Mention
from mtsp.errors import ConfigError, InputError, MtspWarning
from mtsp.model.detector import LABELLED, MENTION, Detector

FLOOR = 0.15
"""The lowest probability of a mention in the out-of-fold documents."""

# By default, training reads about this many tokens, within these numbers of epochs.
_TOKENS, _FEWEST_EPOCHS, _MOST_EPOCHS = 4_000_000, 5, 40
# A fold's detector only has to make typical mistakes, so it gets this share of the epochs.
_FOLD_SHARE = 0.5
# The nearest to even odds comes first, and so wins a tie.
_THRESHOLDS = sorted((step / 20 for step in range(5, 15)), key=lambda value: abs(value - 0.5))


def train_detector(
    train: Iterable[Document],
    dev: Iterable[Document] | None = None,
    *,
    lexicon: _core.Lexicon | None = None,
    seed: int = 0,
    threads: int = 0,
    folds: int = 3,
    epochs: int | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> tuple[Detector, list[Document]]:
    """A detector, and `train` as annotated by detectors that did not see each document.

    Those documents hold every mention down to the probability `FLOOR`. Tags and trees are learned
    from the documents that have them. The threshold is chosen on `dev`, or else on the out-of-fold
    documents. With `folds=0` the second result is empty. `threads` never changes a result.
    """
    train, dev = list(train), list(dev or ())
    if folds < 0 or folds == 1:
        raise ConfigError(f"cannot train the detector with {folds} folds", fix="Use 2 or more.")
    if epochs is not None and epochs < 1:
        raise ConfigError(f"cannot train the detector for {epochs} epochs", fix="Use 1 or more.")
    if not any(document.mentions for document in train):
        raise InputError("the training documents have no mentions to learn detection from")

    tokens = sum(len(document.words) for document in train)
    epochs = epochs or min(max(round(_TOKENS / tokens), _FEWEST_EPOCHS), _MOST_EPOCHS)
    held_out = _deal(train, folds)
    everything = range(len(train))
    jobs = [(list(everything), epochs)]
    if len(held_out) > 1:
        jobs += [(sorted({*everything} - {*fold}), ceil(epochs * _FOLD_SHARE)) for fold in held_out]
    elif folds:
        warnings.warn(
            "only one training document has mentions, so later stages learn from detections on "
            "text that the detector has seen. Split it into several documents.",
            MtspWarning,
            stacklevel=2,
        )

    labels = {
        layer: sorted({label for document in train for label in _layer(document, layer)})
        for layer in LABELLED
    }
    progress(f"Training the detector: {tokens:,} tokens, {epochs} epochs, {len(jobs) - 1} folds")
    numbers = {layer: {label: n for n, label in enumerate(labels[layer])} for layer in LABELLED}
    examples = [
        ((document.words, document.sentence_starts), _gold(document, numbers)) for document in train
    ]
    classes = [len(labels[layer]) for layer in LABELLED]
    networks = _core.train_detectors(examples, classes, jobs, lexicon, seed % 2**64, threads)
    detector, *others = (Detector(network, labels, lexicon is not None) for network in networks)

    annotated: dict[int, Document] = {}
    for fold, other in zip(held_out, others or [detector], strict=False):
        documents = other.annotate((train[at] for at in fold), threads=threads, threshold=FLOOR)
        annotated.update(zip(fold, documents, strict=True))
    out_of_fold = [annotated[at] for at in sorted(annotated)]

    if any(document.mentions for document in dev):
        where, gold, found = "dev", dev, detector.annotate(dev, threads=threads, threshold=FLOOR)
    elif others:
        where, gold, found = "held-out folds", train, out_of_fold
    else:
        return detector, out_of_fold
    threshold, f1 = _best_threshold(gold, found)
    progress(f"Detector: mention F1 {f1:.1f} on {where}, at the threshold {threshold:.2f}")
    return replace(detector, threshold=threshold), out_of_fold


def _deal(documents: Sequence[Document], folds: int) -> list[list[int]]:
    """Deals the documents out in turn, so that each fold has every genre of a sorted corpus."""
    folds = min(folds, sum(bool(document.mentions) for document in documents))
    order = sorted(range(len(documents)), key=lambda at: not documents[at].mentions)
    return [order[fold::folds] for fold in range(folds)]


def _layer(document: Document, layer: str) -> list[str]:
    """The document's labels, or none. Relations count only together with their tree."""
    if layer == "relations":
        return (document.relations or ["dep"] * len(document.words)) if document.governors else []
    return getattr(document, layer) or []


def _gold(
    document: Document, numbers: dict[str, dict[str, int]]
) -> tuple[list[list[int]], list[int], list[tuple[int, int, int, float]]]:
    classes = [[numbers[layer][label] for label in _layer(document, layer)] for layer in LABELLED]
    governors = [token if g < 0 else g for token, g in enumerate(document.governors or ())]
    spans = sorted({(m.start, m.end) for m in document.mentions if m.start < m.end})
    if document.governors:
        heads = [_tree_head(document, start, end) for start, end in spans]
    else:
        heads = _anchors(spans)
    return classes, governors, [(*span, head, 1.0) for span, head in zip(spans, heads, strict=True)]


def _tree_head(document: Document, start: int, end: int) -> int:
    """The span's first root that is not punctuation."""
    governors, tags = document.governors or [], document.upos
    roots = [token for token in range(start, end) if not start <= governors[token] < end] or [start]
    return next((token for token in roots if not tags or tags[token] != "PUNCT"), roots[0])


def _anchors(spans: list[tuple[int, int]]) -> list[int]:
    """What stands in for heads without a tree: each span's first token outside shorter spans."""
    taken: set[int] = set()
    anchors = {}
    for start, end in sorted(spans, key=lambda span: span[1] - span[0]):
        anchors[start, end] = next((t for t in range(start, end) if t not in taken), start)
        taken.update(range(start, end))
    return [anchors[span] for span in spans]


def _best_threshold(gold: Sequence[Document], found: Sequence[Document]) -> tuple[float, float]:
    """The threshold with the best mention F1, by head where there is a tree, and that F1."""
    outcomes = []
    for truth, guess in zip(gold, found, strict=True):

        def key(mention: Mention, truth: Document = truth) -> object:
            span = mention.start, mention.end
            return _tree_head(truth, *span) if truth.governors else span

        unmatched = Counter(key(mention) for mention in truth.mentions)
        for mention in sorted(guess.mentions, key=lambda m: -m.confidence[MENTION]):
            outcomes.append((mention.confidence[MENTION], unmatched[match := key(mention)] > 0))
            unmatched[match] -= 1
    total = sum(len(document.mentions) for document in gold)

    def f1(threshold: float) -> float:
        kept = [is_right for probability, is_right in outcomes if probability >= threshold]
        return 200 * sum(kept) / (len(kept) + total)

    threshold = max(_THRESHOLDS, key=f1)
    return threshold, f1(threshold)
