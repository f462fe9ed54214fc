"""Gives a document what a model needs of it: mentions, tags and trees, an encoder's vectors."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from mtsp.document import Document
from mtsp.errors import InputError, MtspWarning
from mtsp.model.detector import Detector
from mtsp.model.encoder import Encoded

Mentions = Literal["given", "detect"]
FLOOR = 0.15
"""The probability from which a mention is offered to a search that may drop it, in training too."""


class Prepared(NamedTuple):
    """A document that is ready to be compiled."""

    document: Document
    detected: bool
    """Whether a detector found its mentions."""
    encoded: Encoded | None


def in_order(document: Document) -> Document:
    """The document with its mentions ordered by start, the longer first."""
    mentions = sorted(document.mentions, key=lambda mention: (mention.start, -mention.end))
    return replace(document, mentions=mentions)


def _require_spans(documents: Sequence[Document], mentions: Mentions | None) -> None:
    """Among documents that have mentions, one may well have none. Alone, it is raw text."""
    detect = mentions == "detect"
    bare = [d for d in documents if detect or (d.words and not (d.mentions or d.tasks))]
    if bare and (detect or not (mentions or any(document.mentions for document in documents))):
        raise InputError(
            f"the document {bare[0].id!r} needs its mentions detected, "
            "and this model was trained on given mentions",
            fix="Give the mentions' spans and --mentions given, train with --detect-mentions, "
            "or leave out --model to use the bundled one.",
        )
    if bare:
        others = f" and {len(bare) - 1} more" if len(bare) > 1 else ""
        message = f"no mentions are given in {bare[0].id!r}{others}, and none are detected"
        warnings.warn(message, MtspWarning, stacklevel=1)


@dataclass(frozen=True)
class Preparation:
    """The layers that a model reads, and what it has to make them with."""

    layers: Sequence[str]
    detector: Detector | None
    over_generates: bool
    encode: Callable[[Sequence[Sequence[str]], int], list[Encoded]] | None
    tagger: Callable[[], Detector | None] = lambda: None
    """Gives the detector that stands in for layers that the input lacks."""
    floor: float = FLOOR

    def __call__(
        self, documents: Sequence[Document], mentions: Mentions | None, threads: int
    ) -> list[Prepared]:
        if self.detector is None or mentions == "given":
            _require_spans(documents, mentions)
        detected = [self._detects(document, mentions) for document in documents]
        encoded = self.encode([own.words for own in documents], threads) if self.encode else None
        documents = [in_order(document) for document in documents]
        if self.detector is None:
            documents = self._with_layers(documents, threads)
        else:
            for detects in set(detected):
                places = [at for at, own in enumerate(detected) if own == detects]
                annotated = self.detector.annotate(
                    [documents[at] for at in places],
                    threads=threads,
                    threshold=self.floor if self.over_generates else None,
                    keep_mentions=not detects,
                    vectors=[encoded[at].vectors for at in places] if encoded else None,
                )
                for at, document in zip(places, annotated, strict=True):
                    documents[at] = document
        each: Sequence[Encoded | None] = encoded or [None for _ in documents]
        return list(map(Prepared, documents, detected, each))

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
