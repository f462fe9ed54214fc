"""The layers of a transformer that training leaves alone. They are run once, and kept on disk."""

import hashlib
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mtsp.document import Document
from mtsp.model.transformer.base import WEIGHTS, Base
from mtsp.model.transformer.pieces import Pieces, Window, pieces
from mtsp.model.transformer.trunk import Floats, Layers, tokenizer


class Frozen:
    """The first `layers` layers, with 8-bit products as in prediction, so that the layers above
    learn from what they will be given. `files` is where those of `base` are, unless downloaded.
    """

    def __init__(
        self,
        base: Base,
        outliers: Mapping[str, Floats],
        layers: int,
        folder: Path,
        files: Path | None = None,
    ) -> None:
        self._base, self._outliers, self.layers = base, outliers, layers
        self._tokenizer, self._files = tokenizer(base, files), files
        self._folder = folder / f"{base.revision}-{layers}"
        self._folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def _run(self) -> Layers:
        weights, shape = self._base.file(WEIGHTS, self._files), self._base.shape(self._files)
        return Layers(weights, self._outliers, range(self.layers), shape)

    def pieces(self, document: Document) -> Pieces:
        return pieces(self._tokenizer, document)

    def states(self, window: Window, keep: bool = True) -> NDArray[np.float16]:
        """What the last frozen layer makes of a window."""
        path = self._folder / f"{hashlib.sha256(window.ids.tobytes()).hexdigest()[:24]}.npy"
        if path.exists():
            return np.asarray(np.load(path))
        states = self._run(window.ids).astype(np.float16)
        if keep:
            np.save(partial := path.with_name(f"{os.getpid()}.npy"), states)
            partial.replace(path)
        return states
