"""Which predicted mention answers which gold one, by exact span or by head."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from mtsp.document import Mention
from mtsp.document.heads import tokens, tree_head
from mtsp.errors import ConfigError, InputError
from mtsp.metrics.pairing import Pair
from mtsp.metrics.zeros import empty_head, similarity


@dataclass(slots=True)
class Matching:
    """The mentions that are scored, and a one-to-one match between them, all as indices."""

    pair: Pair
    gold: Sequence[int]
    answers: Sequence[int]
    gold_of: dict[int, int]
    """The gold mention of each matched answer."""
    repeats: dict[int, int] = field(default_factory=dict)
    """The gold mention of each answer that repeats a matched one in another cluster."""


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
    by_head = match == "head" and not pair.partial and gold and answers
    if by_head:
        gold_heads, answer_heads = _heads(pair)
        gold_keys = list(zip(gold_keys, gold_heads, strict=True))
        answer_keys = list(zip(answer_keys, answer_heads, strict=True))
    if singletons and not pair.gold.zeros and gold_keys == answer_keys:
        return Matching(pair, gold, answers, dict(zip(answers, gold, strict=True)))

    matching = Matching(pair, gold, answers, _by_dependencies(pair, gold, answers))
    _by_key(matching, gold_keys, answer_keys)
    if by_head:
        done = set(matching.gold_of.values())
        answered = matching.gold_of | matching.repeats
        matching.gold_of |= _assign(
            {i: gold_heads[i] for i in _by_position(pair.gold.mentions, gold) if i not in done},
            {
                j: answer_heads[j]
                for j in _by_position(pair.answers, matching.answers)
                if j not in answered
            },
            lambda i, j: _coverage(pair.gold.mentions[i], pair.answers[j]),
        )
    return matching


def _kept(mentions: Sequence[Mention], singletons: bool) -> Sequence[int]:
    if singletons:
        return range(len(mentions))
    clusters = cluster_numbers(mentions)
    sizes = Counter(clusters)
    return [index for index, cluster in enumerate(clusters) if sizes[cluster] > 1]


def _by_key(matching: Matching, gold_keys: list[Hashable], answer_keys: list[Hashable]) -> None:
    """Match equal keys, and settle the answers that repeat a matched one.

    The CoNLL scorer keeps such a mention only in the cluster that begins first. The CorefUD scorer
    keeps it once in each cluster.
    """
    pair, done = matching.pair, set(matching.gold_of.values())
    waiting: dict[Hashable, list[int]] = {}
    for index in reversed(matching.gold):
        if index not in done:
            waiting.setdefault(gold_keys[index], []).append(index)
    latest: dict[Hashable, int] = {}
    seen: set[tuple[Hashable, int | None]] = set()
    scored, order = [], matching.answers
    if not pair.corefud:
        order = sorted(order, key=cluster_numbers(pair.answers).__getitem__)
    for index in order:
        key = answer_keys[index]
        if key in waiting and index not in matching.gold_of:
            member = key, pair.answers[index].cluster
            if waiting[key]:
                matching.gold_of[index] = latest[key] = waiting[key].pop()
            elif pair.corefud and member not in seen:
                matching.repeats[index] = latest[key]
            else:
                continue
            seen.add(member)
        scored.append(index)
    matching.answers = sorted(scored)


def _by_dependencies(pair: Pair, gold: Iterable[int], answers: Iterable[int]) -> dict[int, int]:
    """Match empty heads by where they hang, since their place in the sentence is arbitrary."""
    ours = {i: node for i in gold if (node := empty_head(pair.gold.mentions[i]))}
    if not ours:
        return {}
    theirs = {j: node for j in answers if (node := empty_head(pair.answers[j]))}
    return _assign(
        {i: node.sentence for i, node in ours.items()},
        {j: node.sentence for j, node in theirs.items()},
        lambda i, j: similarity(ours[i], theirs[j]),
    )


def _heads(pair: Pair) -> tuple[list[Hashable], list[Hashable]]:
    def declared(mention: Mention) -> Hashable:
        return node[:2] if (node := empty_head(mention)) else mention.head

    def in_tree(mention: Mention) -> Hashable:
        return tree_head(pair.gold, mention) if mention.start < mention.end else declared(mention)

    sides = pair.gold.mentions, pair.answers
    gold, answers = (list(map(declared, side)) for side in sides)
    if None in gold or None in answers:
        if not pair.gold.governors:
            raise InputError(
                f"document {pair.gold.id!r} has no heads to match: the gold has no dependency "
                "tree, and not every mention on both sides declares its head",
                fix="Use --match exact.",
            )
        gold, answers = (list(map(in_tree, side)) for side in sides)
    return gold, answers


def _by_position(mentions: Sequence[Mention], indices: Iterable[int]) -> list[int]:
    """The order in which ties are broken: the mention that starts, and then ends, earlier."""
    return sorted(indices, key=lambda index: (mentions[index].start, mentions[index].end))


def _coverage(gold: Mention, answer: Mention) -> float:
    """The share of the gold mention that the answer holds. A common empty head is one token."""
    ours = set(tokens(gold))
    head = empty_head(gold) is not None
    return max(len(ours.intersection(tokens(answer))) + head, 1) / max(len(ours) + head, 1)


def _assign(
    gold: Mapping[int, Hashable],
    answers: Mapping[int, Hashable],
    weight: Callable[[int, int], float],
) -> dict[int, int]:
    """The heaviest one-to-one match inside each group, given each index's group."""
    groups: defaultdict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, members in enumerate((gold, answers)):
        for index, group in members.items():
            groups[group][side].append(index)
    gold_of: dict[int, int] = {}
    for rows, columns in groups.values():
        if not (rows and columns):
            continue
        table = np.array([[weight(i, j) for j in columns] for i in rows])
        chosen: Iterable[tuple[int, int]] = [(0, 0)]
        if table.size > 1:
            from scipy.optimize import linear_sum_assignment

            chosen = zip(*linear_sum_assignment(table, maximize=True), strict=True)
        gold_of |= {columns[c]: rows[r] for r, c in chosen if table[r, c] > 0}
    return gold_of
