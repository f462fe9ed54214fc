"""The documents of one training step, with their words numbered through all of them."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch

from mtsp import _core
from mtsp.document import Document

NARROW = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
"""What a trunk multiplies in. A processor that must imitate 16 bits is faster without them."""


def text(document: Document) -> _core.Layout:
    """What the core tells a network of a document."""
    layout = document.sentence_starts, document.paragraph_starts or [], document.speakers or []
    return _core.Layout(document.words, *layout)


class Batch:
    """The words are also laid out in a grid, with one row for each of the core's."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents, self.texts = documents, [text(document) for document in documents]
        self.offsets = [0, *accumulate(len(document.words) for document in documents)]
        shifted = list(zip(self.texts, self.offsets, strict=False))
        rows = np.concatenate([np.array(own.rows()) + at for own, at in shifted])
        segments = np.concatenate([np.array(own.segments()) + at for own, at in shifted])
        self.rows = torch.from_numpy(rows)
        """Each row's first word and the end of its last."""
        self.lengths = self.rows[:, 1] - self.rows[:, 0]
        self.row = torch.repeat_interleave(self.lengths)
        self.column = torch.arange(len(self)) - self.rows[self.row, 0]
        """Where each word is in the grid."""
        columns = torch.arange(int(self.lengths.max()))
        self.grid = (self.rows[:, :1] + columns).clamp(max=len(self) - 1)
        """The word at each place. Past a row's end it is any word."""
        self.segment = torch.from_numpy(segments.repeat(segments[:, 1] - segments[:, 0], axis=0))
        """For each word, the first word of its sentence and the end of the last."""
        self.repeats = torch.tensor([own for text in self.texts for own in text.repeats()])

    def __len__(self) -> int:
        return self.offsets[-1]
