"""Tags, trees and mentions from words and sentence breaks alone."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtsp import _core
from mtsp.document.model import Document, changed
from mtsp.document.text import check_text
from mtsp.errors import ConfigError, InputError, ModelError
from mtsp.model.core_types import Task
from mtsp.model.feature_view import View, annotated, view

FORMAT = 1
LABELLED = ("upos", "xpos", "relations")
"""The layers that give each token a label, in the order that the core uses."""

_ARRAYS = {"keys": np.uint64, "values": np.int8, "scales": np.float32}
_SPREAD = 25
"""The mean absolute value of a word's vector as the core takes it, at eight bits a value."""


@dataclass(frozen=True, repr=False)
class Detector:
    """A tagger, a parser and a mention detector: linear, or a network that reads vectors."""

    core: _core.Detector
    labels: dict[str, list[str]]
    """The labels of each of `LABELLED`; none for a layer that was not learned."""
    uses_lexicon: bool
    threshold: float = 0.5
    """The probability from which a mention is kept."""
    width: int = 0
    """The length of the encoder's vectors that it needs, or 0 for the linear detector."""

    @property
    def layers(self) -> tuple[str, ...]:
        """The fields of `Document` that it predicts."""
        learned = tuple(layer for layer in LABELLED if self.labels[layer])
        return (*learned, "governors") if "relations" in learned else learned

    def source(self, tasks: Sequence[Task] = ()) -> _core.Detector:
        """It says nothing of any task."""
        return self.core

    def annotate(
        self,
        documents: Iterable[Document],
        *,
        threads: int = 0,
        threshold: float | None = None,
        keep_mentions: bool = False,
        vectors: Sequence[NDArray[Any]] | None = None,
    ) -> list[Document]:
        """New documents with predicted layers and mentions. The input's layers are never read.

        Each mention has its probability in `confidence["mention"]`, and a `head` if the detector
        learned trees. Those found at one `threshold` are the likelier of those found at a lower
        one. With `keep_mentions`, the input's mentions and tasks are copied instead. A detector
        trained with an encoder needs `vectors`, a matrix a document; any other ignores them.
        """
        threshold = self.threshold if threshold is None else threshold
        if not 0 <= threshold <= 1:
            raise ConfigError(f"the mention threshold {threshold} is not between 0 and 1")
        documents = list(documents)
        if keep_mentions:
            documents = [
                replace(d, mentions=deepcopy(d.mentions), zeros=deepcopy(d.zeros))
                for d in documents
            ]
        words = [replace(document, mentions=[]) for document in documents]
        views = word_views(words, vectors, self.width, [not keep_mentions] * len(words))
        return list(map(annotated, documents, _core.annotate(self.core, views, threshold, threads)))

    def describe(self) -> dict[str, Any]:
        """Everything but the weights, as JSON values."""
        return {
            "format": FORMAT,
            "labels": deepcopy(self.labels),
            "lexicon": self.uses_lexicon,
            "threshold": self.threshold,
            "width": self.width,
        }

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """The weights. Words appear in them only as hashes."""
        return dict(zip(_ARRAYS, self.core.arrays(), strict=True))

    @classmethod
    def from_arrays(
        cls,
        description: Mapping[str, Any],
        arrays: Mapping[str, NDArray[Any]],
        lexicon: _core.Lexicon | None = None,
    ) -> "Detector":
        """The detector that gave `describe()` and `to_arrays()`, or a `ModelError`."""
        labels, uses_lexicon, threshold, width = _checked_description(description)
        if uses_lexicon and lexicon is None:
            raise ModelError("the detector was trained with a lexicon, and none was given")
        keys, values, scales = (_checked_array(arrays, name) for name in _ARRAYS)
        lexicon = lexicon if uses_lexicon else None
        core = _core.Detector(list(labels.values()), width, keys, values, scales, lexicon)
        return cls(core, labels, uses_lexicon, threshold, width)


def word_views(
    documents: Sequence[Document],
    vectors: Sequence[NDArray[Any]] | None,
    width: int,
    detect: Sequence[bool],
) -> list[View]:
    """What a model with a detector is shown: no layers, and vectors of `width` unless that is 0."""
    if width and (vectors is None or len(vectors) != len(documents)):
        raise InputError(
            "this detector reads an encoder's vectors",
            fix="Give one matrix for each document, from the encoder that it was trained with.",
        )
    views = []
    for at, document in enumerate(documents):
        check_text("".join(document.words))
        own = view(changed(document, mentions=[]) if detect[at] else document, ())
        matrix = _rounded(vectors[at], document, width) if width and vectors is not None else None
        views.append(own._replace(vectors=matrix, detect=detect[at]))
    return views


def _rounded(vectors: NDArray[Any], document: Document, width: int) -> NDArray[np.float32]:
    matrix, rows = np.asarray(vectors, dtype=np.float32), len(document.words)
    if matrix.shape != (rows, width) or not np.isfinite(matrix).all():
        raise InputError(
            f"the vectors of document {document.id!r} are not {rows} by {width} finite numbers"
        )
    # Not the root mean square: in some encoders a few huge values would make up most of it.
    sizes = np.abs(matrix).mean(axis=1, keepdims=True) + 1e-12
    return np.asarray(np.rint(matrix * (_SPREAD / sizes)).clip(-127, 127), np.float32)


def _checked_description(description: object) -> tuple[dict[str, list[str]], bool, float, int]:
    match description:
        case {"format": int(version)} if version > FORMAT:
            raise ModelError(
                f"the detector has format {version}, and this release reads format {FORMAT}",
                fix="Upgrade mtsp.",
            )
        case {
            "format": 1,
            "labels": {"upos": list(), "xpos": list(), "relations": list()} as labels,
            "lexicon": bool(uses_lexicon),
            "threshold": float(threshold) | int(threshold),
            "width": int(width),
        } if (
            0 <= threshold <= 1
            and 0 <= width < 2**31
            and all(isinstance(label, str) for layer in LABELLED for label in labels[layer])
        ):
            names = {layer: list(labels[layer]) for layer in LABELLED}
            return names, uses_lexicon, threshold, width
    raise ModelError("the detector's description is damaged", fix="Copy or train the model again.")


def _checked_array(arrays: Mapping[str, NDArray[Any]], name: str) -> NDArray[Any]:
    array, dtype = arrays.get(name), _ARRAYS[name]
    if not isinstance(array, np.ndarray) or array.ndim != 1 or array.dtype.type is not dtype:
        raise ModelError(
            f"the detector's array {name!r} is missing, or is not a vector of {dtype.__name__}",
            fix="Copy or train the model again.",
        )
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])
