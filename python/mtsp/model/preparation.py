"""Decides what the core gets of each text or document, and whose mentions it detects."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtsp import _core
from mtsp.document import Document
from mtsp.document.model import Origin, changed
from mtsp.document.text import from_text
from mtsp.errors import InputError, MtspWarning
from mtsp.model.detector import Detector, word_views
from mtsp.model.encoder import Encoded
from mtsp.model.feature_view import Text, View, annotated, view, with_layers
from mtsp.model.neural import Network

Mentions = Literal["given", "detect"]
FLOOR = 0.15
"""The probability from which a mention is offered to a search that may drop it, in training too."""


class Prepared(NamedTuple):
    """A document as the core gets it, or as it has read it."""

    document: Document
    detected: bool
    """Whether a detector found its mentions."""
    encoded: Encoded | None
    vectors: NDArray[np.float32] | None = None
    """Those that the core gets for a network."""
    quotations: Sequence["_core.Quoted"] = ()
    found: "_core.Mentions | None" = None
    """Detected mentions that stand for the document's, where only the answers need them."""


def completed(prepared: Sequence[Prepared], readings: Sequence["_core.Reading"]) -> list[Prepared]:
    """The documents with all that the core has added to them."""
    pairs = zip(prepared, readings, strict=True)
    return [
        own._replace(document=annotated(own.document, reading), quotations=reading["quotations"])
        for own, reading in pairs
    ]


def for_answers(
    prepared: Sequence[Prepared], readings: Sequence["_core.Reading"]
) -> list[Prepared]:
    """As `completed`, without an object for each mention that the answers would only copy."""
    return [
        Prepared(
            with_layers(own.document, reading),
            own.detected,
            own.encoded,
            quotations=reading["quotations"],
            found=reading["mentions"],
        )
        for own, reading in zip(prepared, readings, strict=True)
    ]


def in_order(document: Document) -> Document:
    """The document with its mentions ordered by start, the longer first."""
    mentions = sorted(document.mentions, key=lambda mention: (mention.start, -mention.end))
    return changed(document, mentions=mentions)


def _unsplit(text: Text) -> Document:
    return Document(text.id, text.text, [], [], [], [], origin=Origin(text.segmentation))


def _require_spans(documents: Sequence[Document], mentions: Mentions | None) -> None:
    """Among documents that have mentions, one may well have none. Alone, it is raw text."""
    detect = mentions == "detect"
    bare = [d for d in documents if detect or (d.words and not (d.mentions or d.tasks))]
    if bare and (detect or not (mentions or any(document.mentions for document in documents))):
        raise InputError(
            f"the document {bare[0].id!r} needs its mentions detected, "
            "and this model was trained on given mentions",
            fix="Give the mentions' spans and --mentions given, train with --detect-mentions, "
            "or leave out --model to use the default one.",
        )
    if bare:
        others = f" and {len(bare) - 1} more" if len(bare) > 1 else ""
        message = f"no mentions are given in {bare[0].id!r}{others}, and none are detected"
        warnings.warn(message, MtspWarning, stacklevel=1)


@dataclass(frozen=True)
class Preparation:
    """The layers that a model reads, and what it has to make them with."""

    layers: Sequence[str]
    detector: Detector | Network | None
    over_generates: bool
    encode: Callable[[Sequence[Sequence[str]], int], list[Encoded]] | None
    tagger: Callable[[], Detector | None] = lambda: None
    """Gives the detector that stands in for layers that the input lacks."""
    floor: float = FLOOR

    @property
    def threshold(self) -> float:
        """The probability from which a detected mention goes to the search."""
        return (
            self.floor if self.over_generates or self.detector is None else self.detector.threshold
        )

    def __call__(
        self, items: Sequence[Text | Document], mentions: Mentions | None, threads: int
    ) -> tuple[list[Prepared], list[Text | View]]:
        """The documents, for `completed`, and what the core gets of each."""
        given = self.detector is None or mentions == "given"
        if given or self.encode or (self.detector and self.detector.width):
            items = [from_text(**i._asdict()) if isinstance(i, Text) else i for i in items]
        documents = [_unsplit(item) if isinstance(item, Text) else in_order(item) for item in items]
        if given:
            _require_spans(documents, mentions)
        encoded = self.encode([own.words for own in documents], threads) if self.encode else None
        detected = [self._detects(document, mentions) for document in documents]
        if self.detector is None:
            documents = self._with_layers(documents, threads)
            views = [view(document, self.layers) for document in documents]
        elif isinstance(self.detector, Network):
            views = self.detector.views(documents, detected, threads)
        else:
            vectors = None if encoded is None else [own.vectors for own in encoded]
            views = word_views(documents, vectors, self.detector.width, detected)
        each: Sequence[Encoded | None] = encoded or [None for _ in documents]
        inputs = [i if isinstance(i, Text) else v for i, v in zip(items, views, strict=True)]
        return list(
            map(Prepared, documents, detected, each, (own.vectors for own in views))
        ), inputs

    def _detects(self, document: Document, mentions: Mentions | None) -> bool:
        if mentions == "given" or (mentions is None and document.mentions):
            return False
        return self.detector is not None

    def _with_layers(self, documents: list[Document], threads: int) -> list[Document]:
        """Fills the layers that are missing, and says so."""
        for at, document in enumerate(documents):
            missing = [layer for layer in self.layers if not getattr(document, layer)]
            if not missing or not document.mentions:
                continue
            tagger = self.tagger()
            supplied = [layer for layer in missing if tagger and layer in tagger.layers]
            outcome = "so the bundled English tagger stands in and " if supplied else "so "
            warnings.warn(
                f"the model was trained with the layers {', '.join(missing)}, which the input "
                f"lacks, {outcome}accuracy is lower. For such input, train with --detect-mentions.",
                MtspWarning,
                stacklevel=1,
            )
            if tagger and supplied:
                (tagged,) = tagger.annotate([document], threads=threads, keep_mentions=True)
                documents[at] = replace(
                    document, **{name: getattr(tagged, name) for name in supplied}
                )
        return documents
