"""What the networks see of a document: an encoder's vectors by mention, and facts by option."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtsp import _core
from mtsp.document import Document
from mtsp.model import encoder
from mtsp.model.encoder import Encoded, Vectors
from mtsp.model.format1.network import Choices, Flags, Floats, Places

_DISTANCES = (1, 2, 3, 4, 6, 9, 16, 32, 64)
_ROWS = 256
"""The mentions that are held at full precision at one time."""
_UNLIKELY = -7.0
"""An antecedent with a lower log-probability is not worth a network's time."""


class Whitening(NamedTuple):
    """Turns an encoder's vectors into their principal components, at more equal sizes."""

    mean: Floats
    matrix: Floats

    def __call__(self, vectors: NDArray[Any]) -> Vectors:
        flat = vectors.reshape(-1, len(self.mean))
        result = np.empty((len(flat), self.matrix.shape[1]), np.float16)
        for at in range(0, len(flat), _ROWS):
            result[at : at + _ROWS] = (flat[at : at + _ROWS] - self.mean) @ self.matrix
        return result.reshape(*vectors.shape[:-1], self.matrix.shape[1])


class Options(NamedTuple):
    """One document's `Batch.classified`. Every mention has an option."""

    counts: Places
    values: Places
    scores: Floats

    @classmethod
    def of(cls, batch: _core.Batch, document: int, task: int) -> "Options":
        counts, values, scores = batch.subset([document]).classified(task)
        return cls(counts.astype(np.intp), values.astype(np.intp), scores)

    @property
    def starts(self) -> Places:
        return np.cumsum(self.counts) - self.counts

    @property
    def mention(self) -> Places:
        """The mention of each option."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @property
    def first(self) -> Places:
        """For each option, the first one of its mention."""
        return np.repeat(self.starts, self.counts)

    @property
    def is_first(self) -> Flags:
        return np.diff(self.mention, prepend=-1) > 0

    def among(self, wanted: Flags) -> tuple[Places, Places, "Options"]:
        """The first options and the `wanted` ones of the mentions that then have a choice.

        Returns those mentions, the places of their options, and the options.
        """
        kept = wanted | self.is_first
        counts = np.bincount(self.mention[kept], minlength=len(self.counts))
        asked, places = (
            np.flatnonzero(counts > 1),
            np.flatnonzero(kept & (counts > 1)[self.mention]),
        )
        scores = np.maximum(self.scores[places], np.float32(_core.SCORE_FLOOR))
        return asked, places, Options(counts[asked], self.values[places], scores)


class Question(NamedTuple):
    """What a network is asked about one task of one document."""

    choices: Choices
    places: Places
    """Where its options lie among all of the task's."""


class Mentions(NamedTuple):
    """A row for each mention of a document."""

    words: Vectors
    """Two vectors: its head, and the mean of its words."""
    around: Vectors
    """The first components of the words before and after it."""
    traits: Vectors
    heads: Places
    spans: Places
    sentences: Places
    is_pronoun: Flags
    spellings: Places
    """Two numbers, which are equal where heads and where whole mentions are spelled alike."""


def _one_of(values: NDArray[Any], count: int) -> Flags:
    return np.asarray(np.minimum(values, count - 1)[:, None] == np.arange(count))


def _binned(values: NDArray[Any], edges: Sequence[int]) -> Flags:
    return _one_of(np.searchsorted(edges, values, "right"), len(edges) + 1)


def _columns(*columns: NDArray[Any]) -> Vectors:
    return np.column_stack([column.astype(np.float16) for column in columns])


def _flat(vectors: Vectors, size: int) -> Vectors:
    """The first `size` components of both vectors of each row, side by side."""
    return np.hstack([vectors[:, 0, :size], vectors[:, 1, :size]])


def mentions(
    document: Document, vectors: Vectors, described: Places, whitening: Whitening
) -> Mentions:
    """`described` has the rows of `Batch.describe`."""
    heads, forms, numbers = described.T
    spans = np.array([(m.start, m.end) for m in document.mentions], np.intp).reshape(-1, 2)
    beside = np.clip(spans - np.array([1, 0], np.intp), 0, len(vectors) - 1)
    half = whitening._replace(matrix=whitening.matrix[:, : whitening.matrix.shape[1] // 2 + 1])
    lengths = _binned(spans[:, 1] - spans[:, 0], (2, 3, 5, 9))
    numbered: dict[str, int] = {}
    spellings = [
        numbered.setdefault(" ".join(document.words[start:end]).lower(), len(numbered))
        for head, span in zip(heads.tolist(), spans.tolist(), strict=True)
        for start, end in ((head, head + 1), span)
    ]
    return Mentions(
        whitening(np.stack([vectors[heads], encoder.means(vectors, *spans.T)], axis=1)),
        half(vectors[beside]),
        4 * _columns(_one_of(forms, _core.FORMS), _one_of(numbers, _core.NUMBERS), lengths),
        heads,
        spans,
        np.searchsorted(document.sentence_starts, heads, "right"),
        forms < _core.PRONOUN_FORMS,
        np.array(spellings, np.intp).reshape(-1, 2),
    )


def _units(vectors: NDArray[Any]) -> Floats:
    vectors = vectors.astype(np.float32)
    return np.asarray(
        vectors / (np.sqrt(np.einsum("ijk,ijk->ij", vectors, vectors)) + 1e-6)[..., None]
    )


def _cosines(left: NDArray[Any], i: Places, right: NDArray[Any], j: Places) -> Floats:
    """Between the two vectors of `left[i]` and the two of `right[j]`: four for each pair."""
    result = np.empty((len(i), 4), np.float32)
    for at in range(0, len(i), _ROWS):
        (a, of_a), (b, of_b) = (np.unique(k[at : at + _ROWS], return_inverse=True) for k in (i, j))
        products = np.tensordot(_units(left[a]), _units(right[b]), (2, 2))
        result[at : at + _ROWS] = products[of_a, :, of_b].reshape(-1, 4)
    return result


def _similarities(cosines: Floats, options: Options) -> Floats:
    """The cosines, and how far each is below the highest among its mention's targets."""
    values = np.where(options.is_first[:, None], -1, cosines)
    highest = np.maximum.reduceat(values, options.starts)[options.mention]
    return np.asarray(4 * np.hstack([cosines, values - highest]))


def _beliefs(scores: Floats) -> Vectors:
    return _columns(scores / 3 + 1, 2 * np.exp(scores))


def labels(own: Mentions, options: Options) -> Question:
    """A label task."""
    count = len(options.scores)
    rows = np.hstack(
        [_flat(side, side.shape[2]) for side in (own.words, own.around)] + [own.traits]
    )
    choices = Choices(
        rows,
        np.empty((0, 0), np.float16),
        np.concatenate([[0], np.cumsum(options.counts)]),
        np.full(count, -1),
        np.empty((count, 0), np.float16),
        np.maximum(options.scores, np.float32(_core.SCORE_FLOOR)),
    )
    return Question(choices, np.arange(count))


def _paired(
    rows: Vectors, targets: Vectors, target: Places, options: Options, facts: Sequence[NDArray[Any]]
) -> Choices:
    """Mentions whose first option is fixed, and whose others name targets."""
    beliefs = _beliefs(options.scores)
    return Choices(
        np.hstack([rows, 4 * beliefs[options.starts]]),
        targets,
        np.concatenate([[0], np.cumsum(options.counts)]),
        np.where(options.is_first, -1, target),
        _columns(beliefs, beliefs[options.first], *facts),
        options.scores,
    )


def _clusters(options: Options) -> tuple[Places, Floats]:
    """Each mention's cluster when each joins the likeliest in turn, and for each option the
    probability of its cluster.
    """
    clusters: list[int] = []
    pooled: list[float] = []
    pairs = zip(options.values.tolist(), np.exp(options.scores).tolist(), strict=True)
    for mention, count in enumerate(options.counts.tolist()):
        totals: dict[int, float] = {}
        own = []
        for _ in range(count):
            value, probability = next(pairs)
            own.append(cluster := clusters[value] if value < mention else mention)
            totals[cluster] = totals.get(cluster, 0.0) + probability
        clusters.append(max(totals, key=totals.__getitem__))
        pooled += map(totals.__getitem__, own)
    return np.array(clusters, np.intp), np.array(pooled, np.float32)


def _so_far(own: Mentions, clusters: Places) -> tuple[Floats, Places]:
    """For each mention, the mean words and the size of its cluster so far. Pronouns say little."""
    means, sizes = own.words.astype(np.float32), np.ones(len(clusters), np.intp)
    weights = np.where(own.is_pronoun, 0.1, 1.0).tolist()
    latest: dict[int, int] = {}
    for mention, cluster in enumerate(clusters.tolist()):
        if (last := latest.get(cluster)) is not None:
            kept = weights[last] / (weights[last] + weights[mention])
            means[mention] += kept * (means[last] - means[mention])
            sizes[mention], weights[mention] = sizes[last] + 1, weights[last] + weights[mention]
        latest[cluster] = mention
    return means, sizes


def attention(encoded: Encoded, heads: int, sources: Places, targets: Places) -> Floats:
    """For each pair of words and each of the `heads`, the attention from source to target."""
    length = len(encoded.vectors)
    pairs, of_pair = np.unique(sources * length + targets, return_inverse=True)
    source, target, head, weight = encoded.attended(np.unique(sources))
    keys = source * length + target
    places = np.minimum(np.searchsorted(pairs, keys), len(pairs) - 1)
    found, table = pairs[places] == keys, np.zeros((len(pairs), heads), np.float32)
    np.add.at(table, (places[found], head[found]), weight[found])
    return table[of_pair]


def _attention_both_ways(encoded: Encoded, heads: int, later: Places, earlier: Places) -> Vectors:
    result = np.empty((len(later), 2, heads), np.float16)
    for at in range(0, len(later), 32 * _ROWS):
        part = slice(at, at + 32 * _ROWS)
        for way, ends in enumerate([(later[part], earlier[part]), (earlier[part], later[part])]):
            result[part, way] = 0.7 * np.log1p(100 * attention(encoded, heads, *ends))
    return _flat(result, heads)


def antecedents(own: Mentions, every: Options, size: int, encoded: Encoded, heads: int) -> Question:
    """Coreference. The projections read `size` components."""
    clusters, pooled = _clusters(every)
    means, sizes = _so_far(own, clusters)
    asked, places, options = every.among(every.scores > _UNLIKELY)
    i, j, pooled = asked[options.mention], options.values, pooled[places]
    cosines = np.hstack([_cosines(own.words, i, other, j) for other in (own.words, means)])
    facts = [
        2 * pooled,
        np.log(pooled + 1e-4) / 3 + 1,
        np.log(sizes[j]) / 2,
        sizes[j] == 1,
        _similarities(cosines, options),
        2 * (own.spellings[i] == own.spellings[j]),
        _binned(i - j, _DISTANCES[1:]),
        _binned(own.sentences[i] - own.sentences[j], _DISTANCES[:6]),
        own.spans[i, 1] <= own.spans[j, 1],
        own.is_pronoun[i],
        own.is_pronoun[j],
        _attention_both_ways(encoded, heads, own.heads[i], own.heads[j]),
    ]
    rows = np.hstack([_flat(own.words, size), own.traits])
    return Question(_paired(rows[asked], rows, j, options, facts), places)


def inherited(options: Options) -> Flags:
    """The candidates that only coreference offers. The core gives them the score of NIL."""
    return np.asarray((options.scores == options.scores[options.first]) & ~options.is_first)


def links(
    own: Mentions, every: Options, size: int, describe: Callable[[list[int]], Vectors]
) -> Question:
    """Linking. `describe` gives each entity two vectors: of its name, and with its description."""
    asked, places, options = every.among(~inherited(every))
    entities, target = np.unique(options.values, return_inverse=True)
    # NIL is the highest value. Nothing reads its facts.
    vectors, target = describe(entities[:-1].tolist()), np.where(options.is_first, 0, target)
    i, found = asked[options.mention], np.where(options.is_first, 0, np.exp(options.scores))
    topic = own.words.sum(axis=0, dtype=np.float32, keepdims=True)
    cosines = np.hstack(
        [_cosines(own.words, i, vectors, target), _cosines(topic, 0 * i, vectors, target)]
    )
    most, total = np.zeros((2, len(entities)), np.float32)
    np.maximum.at(most, target, found)
    np.add.at(total, target, found)
    facts = [
        2 * most[target],
        np.log1p(total[target]),
        np.log(options.counts[options.mention]),
        _similarities(cosines, options),
    ]
    rows = np.hstack([_flat(own.words[asked], size), own.traits[asked]])
    return Question(_paired(rows, _flat(vectors, size), target, options, facts), places)
