"""A user's document as a lesson for a trained network.

What the document labels is taught as certain. For all else the network rehearses its own earlier
probabilities, so that it keeps what the corpus says nothing about.
"""

from dataclasses import replace

import numpy as np

from mtsp import _core
from mtsp.document import Document
from mtsp.learn.networks.lessons import UNKNOWN, Floats, Integers, Lesson, headed
from mtsp.learn.networks.teaching import matched, taught
from mtsp.model.neural import Labels

_KNOWN = 0.95
"""The share of a corpus's tags or relations that must be the network's, for it to learn them."""
_LEAST_SHARE = 0.3


def _syntax(document: Document, predicted: Integers, labels: Labels) -> Integers:
    """The document's tags and tree where they follow the network's scheme."""
    table = predicted.copy()
    for column, layer in (0, "upos"), (1, "xpos"), (3, "relations"):
        numbers = {name: at for at, name in enumerate(getattr(labels, layer))}
        own = np.array([numbers.get(name, UNKNOWN) for name in getattr(document, layer) or ()])
        if len(own) and (own != UNKNOWN).mean() >= _KNOWN:
            if layer != "relations":
                table[:, column] = own
            elif document.governors:
                table[:, 2], table[:, 3] = document.governors, own
    return table


def _for_spans(scores: "_core.Scores", spans: Integers, sources: Integers) -> "_core.Scores":
    """The scores of other spans, each of which has those of its source, or none at -1."""
    places = {source: at for at, source in enumerate(sources.tolist())} | {-1: -1}

    def moved(options: list[tuple[int, float]], before: int) -> list[tuple[int, float]]:
        return [(places[own], score) for own, score in options if places.get(own, before) < before]

    options = [*scores["antecedents"], [(-1, 0.0)]]
    types = np.vstack([scores["types"], np.zeros(scores["types"].shape[1], np.float32)])
    result = scores.copy()
    result["spans"], result["types"] = spans, types[sources]
    result["antecedents"] = [moved(options[own], at) for at, own in enumerate(sources.tolist())]
    result["speakers"] = [moved(own, len(spans)) for own in scores["speakers"]]
    return result


def _counts(spans: Integers, words: int) -> Floats:
    return np.eye(3, dtype=np.float32)[np.bincount(spans[:, 2], minlength=words).clip(max=2)]


def _partial_presence(believed: Floats, spans: Integers, labelled: Integers, found: int) -> Floats:
    """A labelled mention is certain. That a word heads none counts only as much as the share of
    the found mentions that are labelled, since the same share of the missed ones is.
    """
    presence = believed * np.float32(np.clip(found / max(len(spans), 1), _LEAST_SHARE, 1))
    heads = spans[labelled >= 0, 2]
    presence[heads] = _counts(spans, len(presence))[heads]
    return presence


def likenesses(gold: Lesson, scores: "_core.Scores") -> Floats:
    """For each of the lesson's types, how often the network gives each of its own in its place."""
    found, counts = matched(gold, scores["spans"]), scores["types"].shape[1]
    guesses = np.eye(counts, dtype=np.float32)[scores["types"].argmax(axis=1)]
    return gold.types[found[found >= 0]].T @ guesses[found >= 0]


def rehearsed(
    document: Document,
    gold: Lesson,
    scores: "_core.Scores",
    labels: Labels,
    types: tuple[str, ...],
    *,
    partial: bool,
    detects: bool,
) -> Lesson:
    """The network that gave `scores` has `labels`. It is to learn `types`, which are those of
    `gold`. If the corpus is `partial` it learns to add mentions, and if it `detects` to find just
    these. Otherwise it finds mentions as before.
    """
    syntax, found = _syntax(document, scores["syntax"], labels), scores["spans"]
    given, matches = headed(gold.spans, syntax, labels), matched(gold, found)
    sources = np.full(len(given), -1)
    sources[matches[matches >= 0]] = np.flatnonzero(matches >= 0)
    spans, labelled = given, np.arange(len(given))
    if partial:
        missed = np.flatnonzero(sources < 0)
        spans, labelled = np.vstack([found, given[missed]]), np.append(matches, missed)
        order = np.lexsort((-spans[:, 1], spans[:, 0]))
        spans, labelled = spans[order], labelled[order]
        sources = np.where(order < len(found), order, -1)

    untyped = replace(gold, types=np.zeros((len(given), len(labels.types)), np.float32))
    own = taught(untyped, _for_spans(scores, spans, sources), labelled)
    assert own.beliefs
    believed = np.zeros((len(spans), len(types)), np.float32)
    if types[: len(labels.types)] == labels.types:
        believed[sources >= 0, : len(labels.types)] = own.types[sources >= 0]
    certain = np.vstack([gold.types, np.zeros(len(types), np.float32)])[labelled]
    presence = _counts(spans, len(syntax)) if detects else own.beliefs.presence
    if partial:
        presence = _partial_presence(scores["presence"], spans, labelled, (matches >= 0).sum())
    return replace(
        own,
        types=np.where(certain.any(axis=1, keepdims=True), certain, believed),
        syntax=syntax,
        beliefs=own.beliefs._replace(presence=presence),
        edges=None if partial or detects else found,
    )
