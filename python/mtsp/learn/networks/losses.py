"""The loss of some lessons. Each part takes only what a lesson labels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from mtsp.learn.networks.anchoring import Anchored, Guesses, anchored, complete
from mtsp.learn.networks.batch import Batch
from mtsp.learn.networks.heads import END, NEVER, START, Heads, Ranker
from mtsp.learn.networks.lessons import NEW, UNKNOWN, Integers, Lesson

WEIGHTS = {
    **{"presence": 1.0, "edges": 0.4, "types": 0.6, "antecedents": 1.0, "speakers": 2.0},
    **{"tags": 0.1, "governors": 0.2, "relations": 0.1},
}
_ROUGH = 0.4
"""The weight of the rough scores' own loss, which keeps a right antecedent among the best."""


class Choices(NamedTuple):
    """Some choosers, what they see and what is right, with mentions numbered through the batch."""

    seen: Integers
    facts: NDArray[np.uint8]
    clusters: Integers
    """Those of `seen`."""
    targets: Integers
    weights: NDArray[np.float32]
    closed: NDArray[np.bool_]


def _joined(parts: Sequence[Choices]) -> list[Tensor]:
    def stacked(arrays: Sequence[NDArray[np.generic]], filler: int) -> Tensor:
        shape = np.max([own.shape for own in arrays], axis=0)[1:]
        result = np.full((sum(map(len, arrays)), *shape), filler, arrays[0].dtype)
        for own, end in zip(arrays, np.cumsum([len(own) for own in arrays]), strict=True):
            result[(slice(end - len(own), end), *map(slice, own.shape[1:]))] = own
        return torch.from_numpy(result)

    fillers = -1, 0, UNKNOWN, NEW, 0, False
    return list(map(stacked, zip(*parts, strict=True), fillers))


def _marginal(scores: Tensor, right: Tensor, weights: Tensor) -> Tensor:
    """Minus the log of the summed probability of each target's right options."""
    totals = (scores.softmax(1)[:, None] * right).sum(2)
    return -(weights * right.any(2) * (totals + 1e-12).log()).sum()


def _ranking(
    ranker: Ranker, sides: tuple[Tensor, Tensor], parts: Sequence[Choices], best: int
) -> Tensor:
    """Where clusters are not closed, an unlabelled mention is left out if a labelled one is right,
    and is otherwise as right as choosing nobody.
    """
    seen, facts, clusters, targets, weights, closed = _joined(parts)
    right = (clusters[:, None] == targets[:, :, None]) & (targets[:, :, None] >= 0)
    found = right.any(2)
    nobody = targets == NEW
    nobody[:, 0] = ~found[:, 0]
    unlabelled = (clusters == UNKNOWN) & (seen >= 0) & ~closed[:, None]
    right[:, 0] |= unlabelled & nobody[:, :1]
    right = torch.cat([nobody[:, :, None], right], 2)
    seen = seen.masked_fill(unlabelled & found[:, :1], -1)

    facts = facts.long()
    rough = ranker.rough(sides, seen, facts)
    with torch.no_grad():
        order = rough[:, 1:].clone()
        likeliest = order.masked_fill(~right[:, 0, 1:], NEVER).argmax(1, keepdim=True)
        order.scatter_add_(1, likeliest, found[:, :1] * -NEVER)
        kept = order.topk(min(best, order.shape[1]), sorted=False).indices
    rows = torch.arange(len(kept))[:, None]
    fine = ranker.fine(sides, seen[rows, kept], facts[rows, kept])
    options = torch.cat([torch.zeros_like(kept[:, :1]), kept + 1], 1)
    scores = rough.gather(1, options) + pad(fine, (1, 0))
    kept_right = right.gather(2, options[:, None].expand(-1, right.shape[1], -1))
    return _marginal(scores, kept_right, weights) + _ROUGH * _marginal(rough, right, weights)


def _choice(scores: Tensor, targets: Tensor) -> Tensor:
    """A row of `targets` is a distribution, or has a 1 for each of several right values."""
    logs, totals = scores.log_softmax(1), targets.sum(1)
    several = totals > 1.5
    any_of = logs[several].masked_fill(targets[several] == 0, NEVER).logsumexp(1)
    return -(logs * targets)[~several].sum() - any_of.sum()


def _pointing(scores: Tensor, batch: Batch, words: Tensor, chosen: Tensor) -> Tensor:
    """A choice outside the word's sentence teaches nothing."""
    inside = (batch.segment[words, 0] <= chosen) & (chosen < batch.segment[words, 1])
    columns = batch.column[chosen].masked_fill(~inside, UNKNOWN)
    return cross_entropy(scores, columns, ignore_index=UNKNOWN, reduction="sum")


@torch.no_grad()
def _guesses(heads: Heads, hidden: Tensor, batch: Batch) -> Guesses:
    shares, words = heads.presence(hidden).softmax(1), torch.arange(len(batch))
    first = batch.rows[batch.row, :1]
    starts, ends = (
        first
        + torch.stack([heads.edge(hidden, batch, words, o, side).argmax(1) for o in (0, 1)], 1)
        for side in (START, END)
    )
    probabilities = torch.stack([1 - shares[:, 0], shares[:, 2]], 1)
    return Guesses(probabilities.numpy(), starts.numpy(), ends.numpy() + 1)


def _syntax(
    heads: Heads, hidden: Tensor, batch: Batch, lessons: Sequence[Lesson]
) -> Iterator[tuple[str, Tensor]]:
    tables = []
    for lesson, offset in zip(lessons, batch.offsets, strict=False):
        if lesson.syntax is not None:
            own = np.column_stack([np.arange(len(lesson.syntax)), lesson.syntax])
            own[:, 3] = np.where(own[:, 3] < 0, own[:, 0], own[:, 3])
            tables.append(own + np.array([offset, 0, 0, offset, 0]))
    if not tables:
        return

    def labelled(scores: Tensor, labels: Tensor) -> Tensor:
        return cross_entropy(scores, labels, ignore_index=UNKNOWN, reduction="sum")

    words, upos, xpos, governors, relations = torch.from_numpy(np.concatenate(tables)).T
    tagged = hidden.index_select(0, words)
    yield "tags", labelled(heads.upos(tagged), upos) + labelled(heads.xpos(tagged), xpos)
    yield "governors", _pointing(heads.governors(hidden, batch, words), batch, words, governors)
    yield "relations", labelled(heads.relations(hidden, words, governors), relations)


def _edges(heads: Heads, hidden: Tensor, batch: Batch, spans: Integers) -> Tensor:
    """Of the mentions on one head, the shortest is the inner and the longest the outer."""
    spans = spans[np.lexsort((spans[:, 1] - spans[:, 0], spans[:, 2]))]
    first = np.diff(spans[:, 2], prepend=-1) != 0
    last = np.diff(spans[:, 2], append=-1) != 0
    loss = hidden.new_zeros(())
    for outer, chosen in enumerate([first, last & ~first]):
        starts, ends, words = torch.from_numpy(spans[chosen]).T
        for side, edges in [(START, starts), (END, ends - 1)] if len(words) else ():
            loss = loss + _pointing(
                heads.edge(hidden, batch, words, outer, side), batch, words, edges
            )
    return loss


def _choices(
    pairs: tuple[Integers, NDArray[np.uint8]],
    first: int,
    own: Anchored,
    lesson: Lesson,
    targets: Integers,
    weights: NDArray[np.float32],
) -> Choices:
    seen, facts = pairs
    clusters = np.append(own.clusters, UNKNOWN)[seen]
    closed = np.full(len(seen), lesson.scheme.closed)
    return Choices(np.where(seen < 0, -1, seen + first), facts, clusters, targets, weights, closed)


def losses(
    heads: Heads, vectors: Tensor, batch: Batch, lessons: Sequence[Lesson]
) -> dict[str, Tensor]:
    """Each part of the loss, summed over the lessons, before `WEIGHTS`."""
    vectors = heads.drop(vectors)
    hidden = heads.words(vectors, batch)
    parts = dict(_syntax(heads, hidden, batch, lessons))
    partial = not all(lesson.scheme.complete for lesson in lessons)
    guesses = _guesses(heads, hidden, batch) if partial else None

    labelled, placed, exact, antecedents, quoted, speakers, count = [], [], [], [], [], [], 0
    for at, (lesson, text) in enumerate(zip(lessons, batch.texts, strict=True)):
        offset, words = batch.offsets[at], slice(*batch.offsets[at : at + 2])
        if guesses is None or lesson.scheme.complete:
            own = complete(lesson)
        else:
            probabilities, starts, ends = (array[words] for array in guesses)
            own = anchored(lesson, Guesses(probabilities, starts - offset, ends - offset))
        labelled.append(own)
        placed.append(own.spans + offset)
        known = own.clusters != UNKNOWN
        edges = own.spans[known & lesson.scheme.exact] if lesson.edges is None else lesson.edges
        exact.append(edges + offset)
        targets, weights = own.clusters[:, None], known[:, None] * np.float32(lesson.scheme.weight)
        if lesson.beliefs:
            _, targets, weights = lesson.beliefs
        pairs = text.antecedents(own.spans, heads.sizes.window)
        antecedents.append(_choices(pairs, count, own, lesson, targets, weights))
        if len(lesson.quotations) and (marks := np.array(text.quotations(), np.int64)).size:
            inside, clusters = lesson.quotations.T
            holds = (marks[:, :1] <= inside) & (inside < marks[:, 1:])
            targets = np.where(holds.any(axis=1), clusters[holds.argmax(axis=1)], NEW)[:, None]
            weights = np.ones(targets.shape, np.float32)
            quoted.append(marks[:, [0, 1, 0]] + offset)
            speakers.append(
                _choices(text.speakers(own.spans), count, own, lesson, targets, weights)
            )
        count += len(own.spans)

    def joined(arrays: Sequence[NDArray[np.generic]]) -> Tensor:
        return torch.from_numpy(np.concatenate(arrays))

    parts["presence"] = _choice(heads.presence(hidden), joined([own.presence for own in labelled]))
    if count:
        mentions, best = heads.vectors(vectors, joined(placed)), heads.sizes.best
        parts["edges"] = _edges(heads, hidden, batch, np.concatenate(exact))
        parts["types"] = _choice(heads.types(mentions), joined([own.types for own in labelled]))
        choosing, chosen = heads.antecedents.project(mentions, mentions)
        foreign = np.repeat([not own.scheme.exact for own in lessons], list(map(len, placed)))
        if foreign.any():
            shift = heads.foreign(mentions) * torch.from_numpy(foreign)[:, None]
            choosing = choosing + pad(shift, (choosing.shape[1] - shift.shape[1], 0))
        parts["antecedents"] = _ranking(heads.antecedents, (choosing, chosen), antecedents, best)
        if speakers:
            sides = heads.speakers.project(heads.vectors(vectors, joined(quoted)), mentions)
            parts["speakers"] = _ranking(heads.speakers, sides, speakers, best)
    return parts
