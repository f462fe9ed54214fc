"""CorefUD's mentions whose head is an empty node, such as a dropped subject."""

from collections.abc import Hashable
from typing import NamedTuple

from mtsp.document import Mention

# As in the CorefUD scorer, a shared relation outweighs any number of shared parents.
_RELATION_WEIGHT = 10


class EmptyNode(NamedTuple):
    """A node of the enhanced tree that is no token."""

    sentence: int
    id: str
    dependencies: str
    """CoNLL-U's DEPS column."""


def _nodes(mention: Mention) -> list[EmptyNode]:
    try:
        return [EmptyNode(int(s), str(i), str(d)) for s, i, d in mention.extra["empty_nodes"]]
    except (KeyError, TypeError, ValueError):
        # `extra` is free for users to fill, so anything else there is not about empty nodes.
        return []


def empty_head(mention: Mention) -> EmptyNode | None:
    """The mention's head, if that is an empty node."""
    at = mention.extra.get("empty_head", 0 if mention.start == mention.end else None)
    if not isinstance(at, int):
        return None
    nodes = _nodes(mention)
    return nodes[at] if 0 <= at < len(nodes) else None


def zero_key(mention: Mention) -> Hashable:
    """What tells one mention without tokens from another."""
    return mention.start, tuple((node.sentence, node.id) for node in _nodes(mention))


def similarity(gold: EmptyNode, predicted: EmptyNode) -> float:
    """How alike two empty nodes of one sentence are attached; zero if they share no parent."""
    arcs = [set(node.dependencies.split("|")) - {"_"} for node in (gold, predicted)]
    parents = [{arc.partition(":")[0] for arc in side} for side in arcs]
    return _RELATION_WEIGHT * _f1(*arcs) + _f1(*parents)


def _f1(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / max(len(first) + len(second), 1)
