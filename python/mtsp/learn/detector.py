"""Trains the detector, and annotates the training documents as if they were unseen."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from mtsp import _core
from mtsp.document.heads import tree_head
from mtsp.document.model import Document, Mention
from mtsp.errors import ConfigError, InputError
from mtsp.model.core_types import MENTION
from mtsp.model.detector import LABELLED, Detector, word_views
from mtsp.model.feature_view import View, annotated
from mtsp.model.preparation import FLOOR

# By default, training reads about this many tokens, without and with an encoder.
_LINEAR_TOKENS, _NETWORK_TOKENS = 1_800_000, 2_800_000
_FEWEST_EPOCHS, _MOST_EPOCHS = 5, 40
_ROUNDS = 4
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
    encode: Callable[[list[Document]], Sequence[NDArray[Any]]] | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> tuple[Detector, list[Document]]:
    """A detector, and `train` as annotated by detectors that did not see each document.

    Those documents hold every mention down to the probability `FLOOR`. Tags and trees are learned
    from the documents that have them. The threshold is chosen on `dev`, or else on the out-of-fold
    documents. With `folds=0` the second result is empty. `threads` never changes a result.
    The detector is linear, unless `encode` gives it a matrix of word vectors for each document.
    """
    train, dev = list(train), list(dev or ())
    if folds < 0 or folds == 1:
        raise ConfigError(f"cannot train the detector with {folds} folds", fix="Use 2 or more.")
    if epochs is not None and epochs < 1:
        raise ConfigError(f"cannot train the detector for {epochs} epochs", fix="Use 1 or more.")
    if not any(document.mentions for document in train):
        raise InputError("the training documents have no mentions to learn detection from")

    tokens = sum(len(document.words) for document in train)
    budget = _NETWORK_TOKENS if encode else _LINEAR_TOKENS
    epochs = epochs or min(max(round(budget / max(tokens, 1)), _FEWEST_EPOCHS), _MOST_EPOCHS)
    vectors = encode(train) if encode else None
    width = 0 if vectors is None else _width(vectors)
    progress(f"Training the detector on {tokens:,} tokens")
    views = word_views(train, vectors, width, [True] * len(train))
    examples = list(map(_with_gold, views, train, _heads(train)))
    core, held_out = _core.train_detector(
        examples,
        lexicon,
        threads,
        width=width,
        epochs=epochs,
        folds=folds,
        floor=FLOOR,
        seed=seed % 2**64,
    )
    labels = dict(zip(LABELLED, core.labels(), strict=True))
    detector = Detector(core, labels, lexicon is not None, width=width)
    out_of_fold = list(map(annotated, train, held_out))

    if any(document.mentions for document in dev):
        vectors = encode(dev) if encode else None
        found = detector.annotate(dev, threads=threads, threshold=FLOOR, vectors=vectors)
        where, gold = "dev", dev
    elif folds:
        where, gold, found = "held-out folds", train, out_of_fold
    else:
        return detector, out_of_fold
    threshold, f1 = _best_threshold(gold, found)
    progress(f"Detector: mention F1 {f1:.1f} on {where}, at the threshold {threshold:.2f}")
    return replace(detector, threshold=threshold), out_of_fold


def _width(vectors: Sequence[NDArray[Any]]) -> int:
    shape: tuple[int, ...] = getattr(vectors[0], "shape", ()) if len(vectors) else ()
    if len(shape) != 2 or not shape[1]:
        raise InputError("the encoder must give each document a matrix with a row for each word")
    return int(shape[1])


def _with_gold(words: View, document: Document, heads: dict[tuple[int, int], int]) -> View:
    """Relations count only together with their tree."""
    governors, spans = document.governors or (), sorted(heads)
    return words._replace(
        upos=document.upos or (),
        xpos=document.xpos or (),
        governors=governors,
        relations=(document.relations or ["dep"] * len(governors)) if governors else (),
        spans=spans,
        heads=[heads[span] for span in spans],
    )


def _heads(documents: Sequence[Document]) -> list[dict[tuple[int, int], int]]:
    """Each span's head. Without a tree it is the word that best predicts a mention, by EM."""
    words = [[word.lower() for word in document.words] for document in documents]
    options = [_possible_heads(document) for document in documents]
    counts = Counter(word for text in words for word in text)
    rates = dict.fromkeys(counts, 1.0)
    for _ in range(0 if all(document.governors for document in documents) else _ROUNDS):
        expected = dict.fromkeys(counts, 0.0)
        for text, spans in zip(words, options, strict=True):
            for tokens in spans.values():
                total = sum(rates[text[token]] for token in tokens)
                for token in tokens:
                    expected[text[token]] += rates[text[token]] / total
        rates = {word: (expected[word] + 0.1) / (counts[word] + 1) for word in counts}
    return [
        {span: max((rates[text[t]], t) for t in tokens)[1] for span, tokens in spans.items()}
        for text, spans in zip(words, options, strict=True)
    ]


def _possible_heads(document: Document) -> dict[tuple[int, int], list[int]]:
    """For each span, its head in the tree, or else its tokens outside shorter spans."""
    spans = {(m.start, m.end) for m in document.mentions if m.start < m.end}
    if document.governors:
        return {span: [tree_head(document, Mention(*span))] for span in sorted(spans)}
    taken: set[int] = set()
    options = {}
    for start, end in sorted(spans, key=lambda span: (span[1] - span[0], span)):
        options[start, end] = [t for t in range(start, end) if t not in taken] or [start]
        taken.update(range(start, end))
    return options


def _best_threshold(gold: Sequence[Document], found: Sequence[Document]) -> tuple[float, float]:
    """The threshold with the best mention F1, by head where there is a tree, and that F1."""
    outcomes = []
    for truth, guess in zip(gold, found, strict=True):

        def key(mention: Mention, truth: Document = truth) -> object:
            span = mention.start, mention.end
            return tree_head(truth, mention) if truth.governors else span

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
