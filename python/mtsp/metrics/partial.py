"""Gold that labels only some mentions. The others are neither right nor wrong."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import replace

from mtsp.document import Mention
from mtsp.metrics.matching import match_mentions
from mtsp.metrics.pairing import Pair
from mtsp.metrics.zeros import zero_key


def is_labelled(mention: Mention) -> bool:
    return mention.cluster is not None or bool(mention.type or mention.link or mention.labels)


def _head(mention: Mention) -> int:
    return mention.end - 1 if mention.head is None else mention.head


def by_heads(gold: Sequence[Mention], answers: Sequence[Mention]) -> dict[int, int]:
    """For an answer, a gold span that holds its head: one to one, the largest overlap first."""
    heads = sorted((_head(answer), at) for at, answer in enumerate(answers))
    pairs = []
    for index, wanted in enumerate(gold):
        first, last = (bisect_left(heads, (edge, 0)) for edge in (wanted.start, wanted.end))
        for _, at in heads[first:last]:
            a, b, c, d = sorted((wanted.start, wanted.end, answers[at].start, answers[at].end))
            pairs.append(((b - c) / (d - a), index, at))
    gold_of, taken = dict[int, int](), set[int]()
    for _, index, at in sorted(pairs):
        if at not in gold_of and index not in taken:
            gold_of[at] = index
            taken.add(index)
    return gold_of


def _narrowed(pair: Pair, gold: Collection[int], gold_of: dict[int, int]) -> Pair:
    """These gold mentions and their answers, each of which takes the key of its gold mention."""
    answers = sorted(at for at, index in gold_of.items() if index in gold)
    zeros = set(map(zero_key, pair.gold.zeros))
    return Pair(
        replace(pair.gold, mentions=[pair.gold.mentions[index] for index in sorted(gold)]),
        replace(
            pair.predicted,
            mentions=[pair.predicted.mentions[at] for at in answers],
            zeros=[zero for zero in pair.predicted.zeros if zero_key(zero) in zeros],
        ),
        [pair.answers[at] for at in answers],
        [pair.gold_keys[index] for index in sorted(gold)],
        [pair.gold_keys[gold_of[at]] for at in answers],
        partial=True,
    )


def restricted(pair: Pair, match: str) -> Pair:
    """The pair with only the labelled mentions, and the answers that match them."""
    gold = pair.gold.mentions
    if match == "head" and not pair.gold.governors and any(m.head is None for m in gold):
        gold_of = by_heads(gold, pair.answers)
    else:
        gold_of = match_mentions(pair, match).gold_of
    known = {at for at, mention in enumerate(gold) if is_labelled(mention) or not pair.gold.tasks}
    return _narrowed(pair, known, gold_of)


def clustered(pair: Pair) -> Pair:
    """A restricted pair without the mentions whose cluster the gold leaves open."""
    known = {at for at, mention in enumerate(pair.gold.mentions) if mention.cluster is not None}
    return _narrowed(pair, known, match_mentions(pair).gold_of)
