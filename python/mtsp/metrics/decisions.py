"""Whether each predicted mention's decisions are right."""

from collections.abc import Sequence

from mtsp.document import Document
from mtsp.document.model import COREF, LINK
from mtsp.metrics.matching import Matching, cluster_numbers, match_mentions
from mtsp.metrics.pairing import pair_documents

MENTION = "mention"


def correct_decisions(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    *,
    match: str = "exact",
    align: str = "tokens",
) -> list[dict[str, list[bool]]]:
    """For each gold document and task, whether each of its predicted mentions is right.

    The tasks are `mention` and those that both documents have. A mention that is not in the gold
    is wrong in all of them. A coreference decision is right if the mention starts a cluster on both
    sides, or if its predicted and its gold cluster share an earlier mention.
    """
    return [
        decisions(match_mentions(pair, match), sorted(pair.gold.tasks & pair.predicted.tasks))
        for pair in pair_documents(gold, predicted, align)
    ]


def decisions(matching: Matching, tasks: Sequence[str]) -> dict[str, list[bool]]:
    """`correct_decisions` for one document."""
    gold, answers = matching.pair.gold.mentions, matching.pair.answers
    found = [
        None if (i := matching.gold_of.get(j)) is None else gold[i] for j in range(len(answers))
    ]
    both = list(zip(found, answers, strict=True))
    right = {MENTION: [g is not None for g in found]}
    for task in tasks:
        if task == COREF:
            right[task] = _antecedents(matching)
        elif task == LINK:
            right[task] = [g is not None and g.link == a.link for g, a in both]
        else:
            right[task] = [g is not None and g.label(task) == a.label(task) for g, a in both]
    return right


def _antecedents(matching: Matching) -> list[bool]:
    gold = cluster_numbers(matching.pair.gold.mentions)
    earliest: dict[tuple[int, int], int] = {}
    right = []
    for answer, cluster in enumerate(cluster_numbers(matching.pair.answers)):
        index = matching.gold_of.get(answer)
        if index is None:
            right.append(False)
            continue
        first = earliest.setdefault((gold[index], cluster), index)
        if index < first:
            earliest[gold[index], cluster] = index
        right.append(first < index or (gold[index] == index and cluster == answer))
    return right
