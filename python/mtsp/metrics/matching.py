"""Which predicted mention answers which gold one, by exact span or by head."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from mtsp.document import Mention
from mtsp.errors import ConfigError, InputError
from mtsp.metrics.kinds import tree_head
from mtsp.metrics.pairing import Pair


@dataclass(slots=True)
class Matching:
    """The mentions that are scored, and a one-to-one match between them, all as indices."""

    pair: Pair
    gold: Sequence[int]
    answers: Sequence[int]
    gold_of: dict[int, int]
    """The gold mention of each matched answer."""


def cluster_numbers(mentions: Sequence[Mention]) -> list[int]:
    """Each mention's cluster, numbered by its first mention. One without a cluster is alone."""
    first: dict[int, int] = {}
    return [
        index if mention.cluster is None else first.setdefault(mention.cluster, index)
        for index, mention in enumerate(mentions)
    ]


def match_mentions(pair: Pair, match: str = "exact", singletons: bool = True) -> Matching:
    """Match a document's mentions. Singletons, if unwanted, are dropped before matching."""
    if match not in ("exact", "head"):
        raise ConfigError(f"unknown matching {match!r}", fix="Choose exact or head.")
    gold, answers = _kept(pair.gold.mentions, singletons), _kept(pair.answers, singletons)
    gold_keys, answer_keys = pair.gold_keys, pair.answer_keys
    if match == "head" and gold and answers:
        gold_heads, answer_heads = _heads(pair)
        gold_keys = list(zip(gold_keys, gold_heads, strict=True))
        answer_keys = list(zip(answer_keys, answer_heads, strict=True))
    if singletons and gold_keys == answer_keys:
        return Matching(pair, gold, answers, dict(zip(answers, gold, strict=True)))

    waiting: dict[Hashable, list[int]] = {}
    for index in reversed(gold):
        waiting.setdefault(gold_keys[index], []).append(index)
    gold_of, unmatched = {}, []
    for index in answers:
        same = waiting.get(answer_keys[index])
        if same is None:
            unmatched.append(index)
        elif same:
            gold_of[index] = same.pop()
        # Otherwise it repeats an answer, and the reference scorer ignores it.
    answers = sorted([*gold_of, *unmatched])
    if match == "head" and gold and unmatched:
        groups: defaultdict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for index in sorted(index for left in waiting.values() for index in left):
            groups[gold_heads[index]][0].append(index)
        for index in unmatched:
            groups[answer_heads[index]][1].append(index)
        for rows, columns in groups.values():
            if rows and columns:
                gold_of.update(_by_overlap(pair, rows, columns))
    return Matching(pair, gold, answers, gold_of)


def _kept(mentions: Sequence[Mention], singletons: bool) -> Sequence[int]:
    if singletons:
        return range(len(mentions))
    clusters = cluster_numbers(mentions)
    sizes = Counter(clusters)
    return [index for index, cluster in enumerate(clusters) if sizes[cluster] > 1]


def _heads(pair: Pair) -> tuple[list[int], list[int]]:
    sides = pair.gold.mentions, pair.answers
    gold, answers = ([m.head for m in side if m.head is not None] for side in sides)
    if len(gold) == len(sides[0]) and len(answers) == len(sides[1]):
        return gold, answers
    if not pair.gold.governors:
        raise InputError(
            f"document {pair.gold.id!r} has no heads to match: the gold has no dependency tree, "
            "and not every mention on both sides declares its head",
            fix="Use --match exact.",
        )
    gold, answers = ([tree_head(pair.gold, m.start, m.end) for m in side] for side in sides)
    return gold, answers


def _by_overlap(pair: Pair, rows: list[int], columns: list[int]) -> dict[int, int]:
    """Match mentions of one head so that as much of each gold span as possible is covered."""
    if len(rows) == len(columns) == 1:
        return {columns[0]: rows[0]}
    from scipy.optimize import linear_sum_assignment

    # Ties go to the mention that starts, and then ends, earlier.
    rows.sort(key=lambda i: (pair.gold.mentions[i].start, pair.gold.mentions[i].end))
    columns.sort(key=lambda i: (pair.answers[i].start, pair.answers[i].end))
    gold, answers = [pair.gold.mentions[i] for i in rows], [pair.answers[i] for i in columns]
    overlap = np.array(
        [
            [(min(g.end, a.end) - max(g.start, a.start)) / (g.end - g.start) for a in answers]
            for g in gold
        ]
    )
    chosen = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    return {columns[column]: rows[row] for row, column in chosen}
