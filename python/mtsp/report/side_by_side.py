"""The worst documents of a report, each beside its gold."""

from collections.abc import Sequence
from dataclasses import replace

from mtsp.document import Document, html_view
from mtsp.metrics import Scores
from mtsp.metrics.matching import Matching
from mtsp.metrics.pairing import Pair
from mtsp.report.analysis import worst_first

_TOKENS = 50_000
"""No document is added beyond this many, so that the page stays small enough to open."""


def render(matchings: Sequence[Matching], scores: Scores) -> str:
    """The page's HTML."""
    pairs, tokens = [], 0
    for index in worst_first(scores):
        pair = matchings[index].pair
        if tokens < _TOKENS and (pair.gold.mentions or pair.answers):
            pairs.append(pair)
            tokens += len(pair.gold.words)
    return html_view.page(map(_predicted, pairs), [pair.gold for pair in pairs])


def _predicted(pair: Pair) -> Document:
    """The prediction, moved to the gold's text if the same tokens are spelt otherwise there."""
    gold = pair.gold
    if "".join(gold.text.split()) == "".join(pair.predicted.text.split()):
        return replace(pair.predicted, id=gold.id)
    mentions = []
    for answer in pair.answers:
        at = gold.span(answer.start, answer.end)
        mentions.append(
            replace(answer, start_char=at.start_char, end_char=at.end_char, text=at.text)
        )
    return replace(gold, mentions=mentions, tasks=pair.predicted.tasks)
