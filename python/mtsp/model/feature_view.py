"""All that features may see of a document. It has no place for clusters, types or links."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from mtsp import _core
from mtsp.document import Document
from mtsp.errors import InputError
from mtsp.model.core_types import MENTION


class View(NamedTuple):
    """A layer that the document lacks, or that the model does not read, is empty."""

    words: Sequence[str]
    sentence_starts: Sequence[int]
    paragraph_starts: Sequence[int]
    speakers: Sequence[str]
    addressees: Sequence[str]
    spans: Sequence[tuple[int, int]]
    span_probabilities: Sequence[float]
    upos: Sequence[str] = ()
    xpos: Sequence[str] = ()
    morphology: Sequence[str] = ()
    governors: Sequence[int] = ()
    relations: Sequence[str] = ()


def append(
    corpus: _core.Corpus,
    document: Document,
    layers: Collection[str],
    *,
    detected: bool = False,
    gold: Sequence[Sequence[int]] = (),
) -> None:
    """Add a document's view to a corpus. Only `detected` mentions have probabilities."""
    mentions = document.mentions
    view = View(
        document.words,
        document.sentence_starts,
        document.paragraph_starts or (),
        document.speakers or (),
        document.addressees or (),
        [(mention.start, mention.end) for mention in mentions],
        [mention.confidence.get(MENTION, 1.0) for mention in mentions] if detected else (),
        **{layer: getattr(document, layer) or () for layer in layers},
    )
    try:
        corpus.append(view, gold)
    except (InputError, TypeError, OverflowError) as error:
        cause = str(error).replace("failed to extract field View.", "it has invalid ")
        raise InputError(f"the document {document.id!r} is inconsistent: {cause}") from None
