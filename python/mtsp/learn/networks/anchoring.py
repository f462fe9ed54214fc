"""Lays a corpus's spans over the network's own mentions, where the two follow different schemes."""

from typing import NamedTuple

import numpy as np

from mtsp.learn.networks.lessons import UNKNOWN, Floats, Integers, Lesson

_DOUBTFUL = 0.3
"""Where a span need not hold a mention, it is dropped unless one is at least so probable."""


class Guesses(NamedTuple):
    """For each word, its inner and its outer mention, as the network sees them now."""

    probabilities: Floats
    starts: Integers
    ends: Integers


class Anchored(NamedTuple):
    """The mentions of a lesson, labelled or not, by start and the longer first."""

    spans: Integers
    clusters: Integers
    types: Floats
    presence: Floats
    """For each word, which of no mention, one and two it may head. Zeros if that is unknown."""


def complete(lesson: Lesson) -> Anchored:
    """A lesson that labels every mention, with its head."""
    counts = np.bincount(lesson.spans[:, 2], minlength=len(lesson.document.words)).clip(max=2)
    presence = lesson.beliefs.presence if lesson.beliefs else np.eye(3, dtype=np.float32)[counts]
    return Anchored(lesson.spans, lesson.clusters, lesson.types, presence)


def anchored(lesson: Lesson, guesses: Guesses) -> Anchored:
    """Each labelled span takes the likeliest guess that is headed in it and overlaps it well. The
    other probable guesses stay, unlabelled.
    """
    scheme, (probabilities, starts, ends) = lesson.scheme, guesses
    taken = np.zeros(probabilities.shape, bool)
    presence = np.zeros((len(taken), 3), np.float32)
    rows = []
    for at in np.argsort(lesson.spans[:, 1] - lesson.spans[:, 0], kind="stable").tolist():
        start, end, _ = lesson.spans[at].tolist()
        own = slice(start, end)
        shared = np.minimum(ends[own], end) - np.maximum(starts[own], start)
        overlap = shared / (np.maximum(ends[own], end) - np.minimum(starts[own], start))
        fit = overlap * (probabilities[own] + 0.001) * ~taken[own]
        if scheme.exact:
            fit[:, 1] *= taken[own, 0]
        offset, outer = divmod(int(fit.argmax()), 2)
        head = start + offset
        if fit[offset, outer] == 0 or not (scheme.sure or probabilities[head, outer] > _DOUBTFUL):
            continue
        taken[head, outer] = True
        if scheme.exact:
            presence[own] = np.eye(3)[taken[own].sum(axis=1)]
        else:
            start, end = starts[head, outer], ends[head, outer]
            presence[head, 1 + outer :] = scheme.sure
        rows.append((start, end, head, at))
    free = (probabilities > 0.5) & ~taken
    if scheme.exact:
        free[presence.any(axis=1)] = False
    rows += [(starts[own], ends[own], own[0], -1) for own in zip(*free.nonzero(), strict=True)]
    table = np.array(sorted(rows, key=lambda row: (row[0], -row[1])), np.int64).reshape(-1, 4)
    clusters = np.append(lesson.clusters, UNKNOWN)
    types = np.vstack([lesson.types, np.zeros(lesson.types.shape[1], np.float32)])
    return Anchored(table[:, :3], clusters[table[:, 3]], types[table[:, 3]], presence)
