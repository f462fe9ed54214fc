"""Tags, trees and mentions from words and sentence breaks alone."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtsp import _core
from mtsp.document.model import Document, Mention
from mtsp.errors import ConfigError, InputError, ModelError

FORMAT = 1
MENTION = "mention"
"""The key of a detected mention's probability in `Mention.confidence`."""
LABELLED = ("upos", "xpos", "relations")
"""The layers that give each token a label, in the order of the network's outputs."""

_ARRAYS = {"keys": np.uint64, "values": np.int8, "scales": np.float32}


@dataclass(frozen=True, repr=False)
class Detector:
    """A tagger, a parser and a mention detector in one network."""

    network: _core.Detector
    labels: dict[str, list[str]]
    """The labels of each of `LABELLED`; none for a layer that was not learned."""
    uses_lexicon: bool
    threshold: float = 0.5
    """The probability from which a mention is kept."""

    @property
    def layers(self) -> tuple[str, ...]:
        """The fields of `Document` that it predicts."""
        learned = tuple(layer for layer in LABELLED if self.labels[layer])
        return (*learned, "governors") if "relations" in learned else learned

    def annotate(
        self,
        documents: Iterable[Document],
        *,
        threads: int = 0,
        threshold: float | None = None,
        keep_mentions: bool = False,
    ) -> list[Document]:
        """New documents with predicted layers and mentions. The input's layers are never read.

        Each mention has its probability in `confidence["mention"]`, and a `head` if the detector
        learned trees. Those found at one `threshold` are the likelier of those found at a lower
        one. With `keep_mentions`, the input's mentions and tasks are copied instead.
        """
        threshold = self.threshold if threshold is None else threshold
        if not 0 <= threshold <= 1:
            raise ConfigError(f"the mention threshold {threshold} is not between 0 and 1")
        documents = list(documents)
        texts = [(document.words, document.sentence_starts) for document in documents]
        try:
            analyses = self.network.annotate(texts, 2.0 if keep_mentions else threshold, threads)
        except UnicodeEncodeError as error:
            raise InputError(f"the word {error.object!a:.80} is not valid Unicode") from None

        results = []
        for document, (classes, governors, spans) in zip(documents, analyses, strict=True):
            upos, xpos, relations = (
                list(map(names.__getitem__, numbers)) if (names := self.labels[layer]) else None
                for layer, numbers in zip(LABELLED, classes, strict=True)
            )
            parsed = relations is not None
            result = replace(
                document,
                mentions=[_copy(mention) for mention in document.mentions if keep_mentions],
                tasks=document.tasks if keep_mentions else frozenset(),
                lemmas=None,
                morphology=None,
                upos=upos,
                xpos=xpos,
                governors=[-1 if g == t else g for t, g in enumerate(governors)]
                if parsed
                else None,
                relations=relations,
                extra=dict(document.extra),
            )
            for start, end, head, probability in spans:
                mention = result.span(start, end)
                mention.head = head if parsed else None
                mention.confidence[MENTION] = probability
                result.mentions.append(mention)
            results.append(result)
        return results

    def describe(self) -> dict[str, Any]:
        """Everything but the weights, as JSON values."""
        return {
            "format": FORMAT,
            "labels": deepcopy(self.labels),
            "lexicon": self.uses_lexicon,
            "threshold": self.threshold,
        }

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """The weights. Words appear in them only as hashes."""
        return dict(zip(_ARRAYS, self.network.arrays(), strict=True))

    @classmethod
    def from_arrays(
        cls,
        description: Mapping[str, Any],
        arrays: Mapping[str, NDArray[Any]],
        lexicon: _core.Lexicon | None = None,
    ) -> "Detector":
        """The detector that gave `describe()` and `to_arrays()`, or a `ModelError`."""
        labels, uses_lexicon, threshold = _checked_description(description)
        if uses_lexicon and lexicon is None:
            raise ModelError("the detector was trained with a lexicon, and none was given")
        keys, values, scales = (_checked_array(arrays, name) for name in _ARRAYS)
        classes = [len(labels[layer]) for layer in LABELLED]
        network = _core.Detector(classes, keys, values, scales, lexicon if uses_lexicon else None)
        return cls(network, labels, uses_lexicon, threshold)


def _copy(mention: Mention) -> Mention:
    return replace(
        mention,
        labels=dict(mention.labels),
        confidence=dict(mention.confidence),
        extra=dict(mention.extra),
    )


def _checked_description(description: object) -> tuple[dict[str, list[str]], bool, float]:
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
        } if 0 <= threshold <= 1 and all(
            isinstance(label, str) for layer in LABELLED for label in labels[layer]
        ):
            return {layer: list(labels[layer]) for layer in LABELLED}, uses_lexicon, threshold
    raise ModelError("the detector's description is damaged", fix="Copy or train the model again.")


def _checked_array(arrays: Mapping[str, NDArray[Any]], name: str) -> NDArray[Any]:
    array, dtype = arrays.get(name), _ARRAYS[name]
    if not isinstance(array, np.ndarray) or array.ndim != 1 or array.dtype.type is not dtype:
        raise ModelError(
            f"the detector's array {name!r} is missing, or is not a vector of {dtype.__name__}",
            fix="Copy or train the model again.",
        )
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])
