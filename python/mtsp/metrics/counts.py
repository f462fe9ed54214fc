"""What is counted in each document. All counts add up over documents."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mtsp.document import Mention
from mtsp.document.model import COREF, LINK, TYPE
from mtsp.metrics.calibration import calibration_gaps
from mtsp.metrics.coreference import (
    Floats,
    Integers,
    Partition,
    best_alignments,
    coreference_counts,
)
from mtsp.metrics.decisions import MENTION, decisions
from mtsp.metrics.kinds import is_pronoun
from mtsp.metrics.matching import Matching, cluster_numbers


def mention_counts(
    matching: Matching, tasks: Sequence[str], answered: Sequence[str]
) -> dict[str, float]:
    """The counts of everything that is judged mention by mention."""
    pair = matching.pair
    gold, answers = pair.gold.mentions, pair.answers
    tasks = [task for task in tasks if pair.annotates(task)]
    right = decisions(matching, tasks)
    matched = [(gold[i], j) for j, i in matching.gold_of.items()]
    counts: dict[str, float] = {}
    for task in tasks:
        good = right[task]
        if task not in answered:
            # No answer is not the answer "NIL" or "a new cluster".
            good = right[task] = [False] * len(answers)
        if task in (COREF, LINK):
            total, correct = len(gold), sum(good)
        else:
            total = sum(m.label(task) is not None for m in gold)
            correct = sum(good[j] and m.label(task) is not None for m, j in matched)
        counts[f"accuracy.{task}.right"], counts[f"accuracy.{task}.gold"] = correct, total

    if LINK in tasks:
        good = right[LINK]
        pronouns = {id(m) for m in gold if is_pronoun(pair.gold, m)}
        counts["link.full_right"] = sum(good[j] and id(m) not in pronouns for m, j in matched)
        counts["link.full"] = len(gold) - len(pronouns)
        found = sum(good[j] and m.link is not None for m, j in matched)
        counts["link.gold_right"] = counts["link.predicted_right"] = found
        counts["link.gold"] = sum(m.link is not None for m in gold)
        counts["link.predicted"] = sum(answers[j].link is not None for j in matching.answers)
        if TYPE in tasks:
            both = sum(good[j] and (m.type is None or right[TYPE][j]) for m, j in matched)
            counts["nerlc.gold_right"] = counts["nerlc.predicted_right"] = both
            counts["nerlc.gold"], counts["nerlc.predicted"] = len(gold), len(matching.answers)

    confident = [j for j in matching.answers if answers[j].confidence]
    for task in (MENTION, *tasks):
        if rated := [j for j in confident if task in answers[j].confidence]:
            confidence = [answers[j].confidence[task] for j in rated]
            gaps = calibration_gaps(confidence, [right[task][j] for j in rated])
            counts[f"calibration.{task}.rated"] = len(rated)
            counts |= {f"calibration.{task}.gap{at}": gap for at, gap in enumerate(gaps)}
    return counts


def cluster_counts(matchings: Sequence[Matching]) -> dict[str, Floats]:
    """The counts of the coreference metrics and of mention detection, by document."""
    found = [(m, m.gold_of | m.repeats) for m in matchings]
    gold, in_gold = _partition([(m.pair.gold.mentions, m.gold, [*f.values()]) for m, f in found])
    predicted, in_predicted = _partition([(m.pair.answers, m.answers, [*f]) for m, f in found])
    recalled = np.concatenate([_recalled(*each) for each in found])
    counts = coreference_counts(gold, predicted, (in_gold, in_predicted), recalled, len(matchings))
    # BLANC averages over the kinds of pair that occur: in the gold, or for CorefUD on either side.
    corefud = np.array([m.pair.corefud for m in matchings])
    for kind in ("coref.joined", "coref.apart"):
        counts[f"{kind}.occurs"] = counts[f"{kind}.gold"] + corefud * counts[f"{kind}.predicted"]
    annotated = np.array([m.pair.annotates(COREF) for m in matchings])
    return {k: v * annotated if k.startswith("coref.") else v for k, v in counts.items()}


def _recalled(matching: Matching, found: dict[int, int]) -> NDArray[np.bool_]:
    """For recall, the CorefUD scorer takes a repeated mention to be in the last of its clusters."""
    if not matching.repeats:
        return np.ones(len(found), dtype=np.bool_)
    answers = matching.pair.answers
    clusters = cluster_numbers(answers)

    def order(answer: int) -> tuple[int, int, str]:
        first = answers[clusters[answer]]
        return first.start, -first.end, str(first.extra.get("eid"))

    last = {found[answer]: answer for answer in sorted(found, key=order)}
    return np.array([last[index] == answer for answer, index in found.items()])


def _partition(
    documents: list[tuple[list[Mention], Sequence[int], list[int]]],
) -> tuple[Partition, Integers]:
    """The clusters of the scored mentions, and the cluster of each matched one."""
    scored, matched, ends = [], [], [0]
    for mentions, kept, found in documents:
        numbers = np.array(cluster_numbers(mentions), dtype=np.intp) + ends[-1]
        scored.append(numbers if len(kept) == len(mentions) else numbers[list(kept)])
        matched.append(numbers[found])
        ends.append(ends[-1] + len(mentions))
    clusters, sizes = np.unique(np.concatenate(scored), return_counts=True)
    partition = Partition(sizes, np.searchsorted(ends, clusters, side="right") - 1)
    return partition, np.searchsorted(clusters, np.concatenate(matched))


def cross_document_counts(matchings: Sequence[Matching]) -> dict[str, float]:
    """The counts of CEAFm over corpus-wide entities, which do not add up over documents.

    If the gold names no entities but its links, only the mentions that it links count, on both
    sides: it cannot say which of the others belong together.
    """
    with_nil = any(m.entity and not m.link for each in matchings for m in each.pair.gold.mentions)
    cells: Counter[tuple[int, int]] = Counter()
    gold_ids: dict[object, int] = {}
    answer_ids: dict[object, int] = {}
    counts = {"gold": 0.0, "predicted": 0.0}
    for number, each in enumerate(matchings):
        gold, answers = each.pair.gold.mentions, each.pair.answers
        if not (with_nil or LINK in each.pair.gold.tasks):
            continue
        found = [(i, j) for j, i in each.gold_of.items() if with_nil or gold[i].link]
        counts["gold"] += len(gold) if with_nil else sum(bool(m.link) for m in gold)
        counts["predicted"] += len(each.answers if with_nil else found)
        cells.update(
            (
                gold_ids.setdefault(_entity(gold[i], number, i), len(gold_ids)),
                answer_ids.setdefault(_entity(answers[j], number, j), len(answer_ids)),
            )
            for i, j in found
        )
    if not counts["gold"]:
        return {}
    rows, columns = np.array(list(cells), dtype=np.intp).reshape(-1, 2).T
    overlap = np.array(list(cells.values()), dtype=np.float64)
    right = float(overlap[best_alignments(rows, columns, overlap)[0]].sum())
    counts |= {"gold_right": right, "predicted_right": right}
    return {f"cross_document.ceafm.{name}": count for name, count in counts.items()}


def _entity(mention: Mention, document: int, index: int) -> object:
    within = (document, None, index) if mention.cluster is None else (document, mention.cluster)
    return mention.entity or mention.link or within
