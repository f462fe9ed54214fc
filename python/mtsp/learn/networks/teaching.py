"""Turns a teacher's scores into a lesson that labels everything, held to what a corpus labels."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from mtsp import _core
from mtsp.learn.networks.batch import text
from mtsp.learn.networks.lessons import COMPLETE, NEW, UNKNOWN, Beliefs, Integers, Lesson, Scheme

_BELIEFS = 3
"""The clusters of each mention whose probabilities are kept."""
_GUESSED = 0.35
"""The weight of a weak teacher's antecedents, beside a corpus's."""


def matched(lesson: Lesson, spans: Integers) -> Integers:
    """For each of `spans`, the lesson's span that holds its head and overlaps it most, or -1."""
    found, (starts, ends, heads) = np.full(len(spans), -1), spans.T
    for at in np.argsort(lesson.spans[:, 1] - lesson.spans[:, 0], kind="stable").tolist():
        start, end, _ = lesson.spans[at].tolist()
        shared = np.minimum(ends, end) - np.maximum(starts, start)
        overlap = shared / (np.maximum(ends, end) - np.minimum(starts, start))
        fit = overlap * ((start <= heads) & (heads < end) & (found < 0))
        if fit.any():
            found[fit.argmax()] = at
    return found


def _pooled(options: list[tuple[int, float]], clusters: list[int]) -> dict[int, float]:
    """The probability of each cluster, and of `NEW`."""
    shares, best = defaultdict[int, float](float), max(score for _, score in options)
    for mention, score in options:
        shares[NEW if mention < 0 else clusters[mention]] += math.exp(score - best)
    return shares


def taught(lesson: Lesson, scores: "_core.Scores", labelled: Integers | None = None) -> Lesson:
    """A labelled mention joins its labelled cluster, and no cluster that has another label.
    `labelled` stands in for what `matched` gives.
    """
    spans = scores["spans"]
    labelled = matched(lesson, spans) if labelled is None else labelled
    labels = np.append(lesson.clusters, UNKNOWN)[labelled].tolist()
    clusters: list[int] = []
    owners: dict[int, int] = {}
    targets = np.full((len(spans), _BELIEFS), NEW)
    weights = np.zeros(targets.shape, np.float32)
    for at, (label, options) in enumerate(zip(labels, scores["antecedents"], strict=True)):
        shares = {owners[label]: 1.0} if label in owners else _pooled(options, clusters)
        if label != UNKNOWN and label not in owners:
            shares = {own: share for own, share in shares.items() if own not in owners.values()}
        likeliest = sorted(shares, key=lambda own: -shares[own])[:_BELIEFS]
        kept = np.array([shares[own] for own in likeliest]) + 1e-9
        weight = 1.0 if label == UNKNOWN else lesson.scheme.weight
        targets[at, : len(kept)], weights[at, : len(kept)] = likeliest, weight * kept / kept.sum()
        clusters.append(at if likeliest[0] == NEW else likeliest[0])
        if label != UNKNOWN:
            owners[label] = clusters[-1]

    allowed = np.vstack([lesson.types, np.zeros(lesson.types.shape[1])])[labelled]
    barred = (allowed == 0) & allowed.any(axis=1, keepdims=True)
    types = softmax(scores["types"] - 100 * barred, axis=1) if len(spans) else scores["types"]
    quotations = [(word, owners[own]) for word, own in lesson.quotations.tolist() if own in owners]
    if not len(lesson.quotations):
        marks = text(lesson.document).quotations()
        for (word, _), options in zip(marks, scores["speakers"], strict=True):
            shares = _pooled(options, clusters)
            quotations.append((word, max(shares, key=shares.__getitem__)))
    return Lesson(
        lesson.document,
        COMPLETE,
        spans,
        np.array(clusters, np.int64),
        types.astype(np.float32).reshape(len(spans), lesson.types.shape[1]),
        np.array(quotations, np.int64).reshape(-1, 2),
        scores["syntax"],
        Beliefs(scores["presence"], targets, weights),
    )


def filled(lesson: Lesson, scores: "_core.Scores") -> Lesson:
    """The same from a weak teacher. Its edges, trees and speakers teach nothing, its antecedents
    little, and a labelled span that it missed is left open.
    """
    own, labelled = taught(lesson, scores), matched(lesson, scores["spans"])
    assert own.beliefs
    presence, _, weights = own.beliefs
    weights[np.append(lesson.clusters, UNKNOWN)[labelled] == UNKNOWN] *= _GUESSED
    for start, end, _ in np.delete(lesson.spans, labelled[labelled >= 0], axis=0).tolist():
        presence[start:end] = 0
    quotations = own.quotations if len(lesson.quotations) else lesson.quotations
    return replace(own, scheme=Scheme(True, closed=True), syntax=None, quotations=quotations)
