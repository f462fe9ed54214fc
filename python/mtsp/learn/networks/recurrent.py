"""The small trunk: layers of bidirectional LSTMs over rows of sentences."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from mtsp import _core
from mtsp.learn.networks.batch import NARROW, Batch
from mtsp.learn.networks.heads import dropped

_FACT_ROWS = 1 << 15
_FORGOTTEN = 0.06
"""How often a word is read as if it were unknown, so that context and spelling count."""
_VECTOR_SCALE = 6.0
"""The lexicon's vectors have unit length, which is little beside a layer's usual input."""


class Recurrent(nn.Module):
    """Each layer adds to the sum of those below it, and reads that sum."""

    def __init__(
        self, lexicon: _core.Lexicon, embedding: int, state: int, layers: int, dropout: float
    ) -> None:
        super().__init__()
        self.lexicon, self.width, self.dropout = lexicon, 2 * state, dropout
        self.facts = nn.Embedding(_FACT_ROWS, embedding, sparse=True)
        self.vector = nn.Linear(_core.LEXICON_WIDTH, embedding)
        inputs = [embedding] + [self.width] * (layers - 1)
        self.lstms = nn.ModuleList(nn.LSTM(own, state) for own in inputs for _ in "fb")
        nn.init.zeros_(self.facts.weight)

    def _embedded(self, batch: Batch) -> Tensor:
        described = [text.words(self.lexicon, _FACT_ROWS) for text in batch.texts]
        facts, vectors = (
            torch.from_numpy(np.concatenate(own)) for own in zip(*described, strict=True)
        )
        weights = torch.ones(facts.shape)
        if self.training:
            chance = torch.rand(len(facts))
            weights[:, 0] = chance > 2 * _FORGOTTEN
            vectors = vectors * (chance > _FORGOTTEN / 2)[:, None]
        used, places = facts.unique(return_inverse=True)
        sums = nn.functional.embedding_bag(
            places, self.facts(used), mode="sum", per_sample_weights=weights
        )
        return sums + self.vector(vectors * _VECTOR_SCALE)

    def _read(self, embedded: Tensor, rows: Tensor) -> Tensor:
        """The vectors of the rows' words, row by row. Padding trails in both directions."""
        lengths = rows[:, 1] - rows[:, 0]
        # oneDNN compiles a kernel for each shape that it meets, so there are few.
        times = torch.arange(-(-int(lengths.max()) // 8) * 8)[:, None]
        real, columns = times < lengths, torch.arange(len(rows))
        mirror = (torch.where(real, lengths - 1 - times, times) * len(rows) + columns).flatten()

        def mirrored(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view_as(values)

        inputs = embedded[(rows[:, 0] + times) * real].to(NARROW)
        sums = inputs.new_zeros(())
        for forwards, backwards in zip(self.lstms[::2], self.lstms[1::2], strict=True):
            inputs = dropped(inputs, self.dropout if self.training else 0)
            with torch.autocast("cpu", enabled=torch.bfloat16 == NARROW):
                both = forwards(inputs)[0], mirrored(backwards(mirrored(inputs))[0])
            inputs = sums = sums + torch.cat(both, 2)
        return sums.transpose(0, 1)[real.T].float()

    def forward(self, batch: Batch) -> Tensor:
        embedded, short = self._embedded(batch), batch.lengths <= _core.ROW // 2
        vectors = embedded.new_zeros(len(batch), self.width)
        for group in short, ~short:
            if group.any():
                vectors[group[batch.row]] = self._read(embedded, batch.rows[group])
        return vectors

    def load(self, weights: Mapping[str, Tensor]) -> None:
        """The reverse of `weights`."""
        with torch.no_grad():
            for name, own in self.weights():
                own.copy_(weights[name])
            self.vector.weight.copy_(weights["vector.weight"] / _VECTOR_SCALE)

    def weights(self) -> Iterator[tuple[str, Tensor]]:
        """By the names that the core reads."""
        yield "facts.weight", self.facts.weight
        yield "vector.weight", self.vector.weight * _VECTOR_SCALE
        yield "vector.bias", self.vector.bias
        for at, lstm in enumerate(self.lstms):
            for name, own in lstm.named_parameters():
                kind, source, _ = name.split("_")
                yield f"{at // 2}.{at % 2}.{'input' if source == 'ih' else 'state'}.{kind}", own
