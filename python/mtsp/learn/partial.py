"""Learning from a corpus that labels only some mentions, and noticing such a corpus."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mtsp.document import Document, Mention
from mtsp.document.model import COREF
from mtsp.errors import MtspWarning
from mtsp.metrics.matching import match_mentions
from mtsp.metrics.pairing import pair_documents
from mtsp.metrics.partial import by_heads, is_labelled

# Every scheme of English coreference marks these, and almost none of them is alone.
_PRONOUNS = frozenset(("he", "she", "him", "they", "them"))
_ENOUGH = 20
_USUAL_SHARE = 0.7
_WORDS_A_MENTION = 25


def _sign(documents: Sequence[Document]) -> str | None:
    mentions = [mention for document in documents for mention in document.mentions]
    clustered = sum(mention.cluster is not None for mention in mentions)
    if len(mentions) >= _ENOUGH and clustered < _USUAL_SHARE * len(mentions):
        return f"{len(mentions) - clustered:,} of its {len(mentions):,} mentions have no cluster"
    marked = []
    for document in documents:
        starts = {mention.start for mention in document.mentions}
        marked += [at in starts for at, w in enumerate(document.words) if w.lower() in _PRONOUNS]
    if len(marked) >= _ENOUGH and sum(marked) < _USUAL_SHARE * len(marked):
        return f"only {sum(marked):,} of its {len(marked):,} personal pronouns are mentions"
    words = sum(len(document.words) for document in documents)
    if words > _WORDS_A_MENTION * max(len(mentions), _ENOUGH):
        return f"it has only {len(mentions):,} mentions in {words:,} words"
    return None


def check_complete(documents: Sequence[Document]) -> None:
    """Warns if the documents that have clusters look partly labelled."""
    if sign := _sign([document for document in documents if COREF in document.tasks]):
        message = (
            f"the corpus looks partly labelled: {sign}. "
            "Unless you add --partial, what it leaves out is learned as wrong"
        )
        warnings.warn(message, MtspWarning, stacklevel=4)


def loosely_matched(gold: Document, found: Document) -> list[Mention | None]:
    """For each found mention, the gold one with its head, or without a tree the one around it."""
    if gold.governors:
        gold_of = match_mentions(pair_documents([gold], [found])[0], "head").gold_of
    else:
        gold_of = by_heads(gold.mentions, found.mentions)
    return [
        gold.mentions[gold_of[at]] if at in gold_of else None for at in range(len(found.mentions))
    ]


def judged(
    gold: Sequence[Document], answers: Sequence[Document]
) -> tuple[list[Document], NDArray[np.bool_]]:
    """Only the answers that a label judges, each on that label's span, and which they are."""
    documents, known = [], list[bool]()
    for truth, answer in zip(gold, answers, strict=True):
        matches = [m if m and is_labelled(m) else None for m in loosely_matched(truth, answer)]
        mentions = [
            replace(own, start=match.start, end=match.end, parts=match.parts, head=match.head)
            for own, match in zip(answer.mentions, matches, strict=True)
            if match
        ]
        documents.append(replace(answer, mentions=mentions))
        known += map(bool, matches)
    return documents, np.array(known, dtype=bool)
