"""The heads, which read a trunk's vectors. `rust/core/src/network` runs them under these names."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mtsp import _core
from mtsp.learn.networks.batch import Batch
from mtsp.model.neural import Labels

NEVER = -1e4
"""The score of what cannot be chosen."""
START, END = 0, 1
_PLACES = torch.arange(_core.ROW)
_DISTANCES = torch.tensor(_core.DISTANCES)[_core.ROW + _PLACES - _PLACES[:, None]]
_CLASSES = max(_core.DISTANCES) + 1


class Sizes(NamedTuple):
    """The widths of the heads' layers, and how far they look."""

    hidden: int
    mention: int
    arc_rank: int
    pair_rank: int
    pair_hidden: int
    window: int
    """The recent mentions among which a mention looks for its antecedent, beside the index's."""
    best: int
    """How many of them get a close look."""
    edge_rank: int = 32
    role: int = 64


def dropped(values: Tensor, rate: float) -> Tensor:
    """Dropout, at a fraction of its usual cost on a CPU."""
    return values * (torch.rand_like(values) >= rate) / (1 - rate) if rate else values


def _point(queries: Tensor, keys: Tensor, batch: Batch, words: Tensor, among: Tensor) -> Tensor:
    """For each of `words`, a score for each column of its row. `among` is the range of words
    that it may choose. A query is a vector to multiply with a key, and a score for each distance.
    """
    rank, width = keys.shape[1], batch.grid.shape[1]
    row, column = batch.row[words], batch.column[words]
    places = row * width + column
    spread = queries.new_zeros(batch.grid.numel(), rank).index_copy(0, places, queries[:, :rank])
    laid_out = keys.index_select(0, batch.grid.flatten()).view(-1, width, rank)
    products = (spread.view(-1, width, rank) @ laid_out.mT).flatten(0, 1).index_select(0, places)
    scores = products + queries[:, rank:].gather(1, _DISTANCES[column, :width])
    chosen = batch.rows[row, :1] + _PLACES[:width]
    return scores.masked_fill((chosen < among[:, :1]) | (chosen >= among[:, 1:]), NEVER)


class Ranker(nn.Module):
    """A rough score for all the mentions in view, and a small network over the best few."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.parts = [sizes.pair_rank, sizes.pair_rank, sizes.pair_hidden]
        self.chooser = nn.Linear(sizes.mention, sum(self.parts) + _core.PAIR_VALUES + 1)
        self.chosen = nn.Linear(sizes.mention, sum(self.parts))
        self.product = nn.Linear(sizes.pair_rank, sizes.pair_hidden)
        self.facts = nn.EmbeddingBag(_core.PAIR_VALUES, sizes.pair_hidden, mode="sum")
        self.score = nn.Parameter(torch.randn(sizes.pair_hidden) * sizes.pair_hidden**-0.5)
        nn.init.normal_(self.facts.weight, std=0.15)

    def project(self, choosers: Tensor, mentions: Tensor) -> tuple[Tensor, Tensor]:
        """What `rough` and `fine` read of each side."""
        return self.chooser(choosers), self.chosen(mentions)

    def rough(self, sides: tuple[Tensor, Tensor], seen: Tensor, facts: Tensor) -> Tensor:
        """The score of choosing nobody, and then each of `seen`, which is padded with -1."""
        (own, other), rank = sides, self.parts[0]
        weights = own[:, sum(self.parts) :]
        scores = (own[:, :rank] @ other[:, :rank].T).gather(1, seen.clamp(min=0))
        scores = scores + weights.gather(1, facts.flatten(1)).view_as(facts).sum(2)
        return torch.cat([weights[:, -1:], scores.masked_fill(seen < 0, NEVER)], 1)

    def fine(self, sides: tuple[Tensor, Tensor], kept: Tensor, facts: Tensor) -> Tensor:
        """What a close look adds to the rough scores of `kept`."""
        own = sides[0][:, None, self.parts[0] : sum(self.parts)].split(self.parts[1:], 2)
        other = sides[1][:, self.parts[0] :].index_select(0, kept.clamp(min=0).flatten())
        vector, part = other.unflatten(0, kept.shape).split(self.parts[1:], 2)
        hidden = self.product(own[0] * vector) + own[1] + part
        scores: Tensor = (hidden + self.facts(facts.flatten(0, 1)).view_as(hidden)).relu()
        return scores @ self.score


def _linears(count: int, inputs: int, outputs: int) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(inputs, outputs) for _ in range(count))


class Heads(nn.Module):
    """A mention is its head word, which points to its edges. A word heads at most two: an inner
    one such as "Nadia", and an outer one such as "Nadia and Felix".
    """

    def __init__(self, width: int, sizes: Sizes, labels: Labels, dropout: float) -> None:
        super().__init__()
        self.sizes, self.dropout, inner = sizes, dropout, sizes.hidden
        self.hidden = nn.Linear(width, inner)
        self.upos = nn.Linear(inner, len(labels.upos))
        self.xpos = nn.Linear(inner, len(labels.xpos))
        self.arcs = nn.ModuleList(nn.Linear(inner, sizes.arc_rank + own) for own in (_CLASSES, 0))
        self.roles = _linears(2, inner, sizes.role)
        self.relation = nn.Linear(sizes.role, len(labels.relations))
        self.presence = nn.Linear(inner, 3)
        self.edges = nn.ModuleList(_linears(2, inner, sizes.edge_rank + _CLASSES) for _ in "io")
        self.edge_keys = _linears(2, inner, sizes.edge_rank)
        self.mention = _linears(3, width, sizes.mention)
        self.types = nn.Linear(sizes.mention, len(labels.types))
        self.antecedents, self.speakers = Ranker(sizes), Ranker(sizes)
        self.repeats = nn.Embedding(_core.REPEATS, inner, sparse=True)
        self.foreign = nn.Linear(sizes.mention, _core.PAIR_VALUES + 1, bias=False)
        """Added to the rough scores in a corpus of another scheme, so that what that scheme links
        differently is not learned for all texts. Prediction does without it.
        """
        nn.init.zeros_(self.repeats.weight)
        nn.init.zeros_(self.foreign.weight)

    def weights(self) -> Iterator[tuple[str, Tensor]]:
        """Those that the core reads."""
        return (own for own in self.named_parameters() if own[1] is not self.foreign.weight)

    def drop(self, values: Tensor) -> Tensor:
        return dropped(values, self.dropout if self.training else 0)

    def words(self, vectors: Tensor, batch: Batch) -> Tensor:
        """The layer from which tags, trees and mentions are read."""
        return (self.hidden(vectors) + self.repeats(batch.repeats)).relu()

    def governors(self, hidden: Tensor, batch: Batch, words: Tensor) -> Tensor:
        """A root points to itself."""
        queries, keys = self.arcs[0](hidden[words]), self.arcs[1](hidden)
        return _point(queries, keys, batch, words, batch.segment[words])

    def relations(self, hidden: Tensor, words: Tensor, governors: Tensor) -> Tensor:
        pairs = self.roles[0](hidden)[words] + self.roles[1](hidden)[governors]
        return self.relation(pairs.relu())

    def edge(self, hidden: Tensor, batch: Batch, heads: Tensor, outer: int, side: int) -> Tensor:
        """Each head points to the first word of its mention, or to the last."""
        queries = self.edges.get_submodule(f"{outer}.{side}")(hidden[heads])
        among = batch.segment[heads].clone()
        among[:, 1 - side] = heads + 1 - side
        return _point(queries, self.edge_keys[side](hidden), batch, heads, among)

    def vectors(self, vectors: Tensor, spans: Tensor) -> Tensor:
        """A vector for each row of start, end and head."""
        words = spans[:, 2], spans[:, 0], spans[:, 1] - 1
        parts = [
            own(vectors.index_select(0, at)) for own, at in zip(self.mention, words, strict=True)
        ]
        return self.drop((parts[0] + parts[1] + parts[2]).relu())
