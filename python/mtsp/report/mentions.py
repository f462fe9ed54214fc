"""One row for each gold mention and for each predicted one that answers none."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import Any

import polars as pl

from mtsp.document import Mention
from mtsp.document.model import COREF, LINK
from mtsp.metrics.decisions import decisions
from mtsp.metrics.kinds import mention_kinds
from mtsp.metrics.matching import Matching, cluster_numbers

CAUSES = (
    "not in the knowledge base",
    "mention not found",
    "not among the candidates",
    "wrongly NIL",
    "ranked wrong",
    "other entity",
    "should be NIL",
    "not a gold mention",
)
"""Why a link is wrong. An error has the first cause that applies."""

_CONTEXT = 6


def _schema(tasks: Sequence[str]) -> dict[str, Any]:
    schema: dict[str, Any] = {
        **dict.fromkeys(("document", "genre", "status", "kind"), pl.String),
        **dict.fromkeys(("start", "end", "start_char", "end_char"), pl.Int64),
        **dict.fromkeys(("before", "text", "after", "predicted_text"), pl.String),
    }
    for task in tasks:
        value = pl.Int64 if task == COREF else pl.String
        schema |= {f"{task}_gold": value, f"{task}_predicted": value}
        schema |= {f"{task}_right": pl.Boolean, f"{task}_confidence": pl.Float64}
    if COREF in tasks:
        schema |= {"cluster_size": pl.Int64, "distance": pl.Int64}
        schema |= dict.fromkeys(("antecedent_gold", "antecedent_predicted"), pl.String)
        schema |= {"coref_error": pl.String}
    if LINK in tasks:
        schema |= {"in_kb": pl.Boolean, "in_candidates": pl.Boolean}
        schema |= {"link_error": pl.String, "link_cause": pl.String}
    return schema


def mention_frame(
    matchings: Sequence[Matching],
    tasks: Sequence[str],
    answered: Sequence[str],
    kb: Container[str] | None,
) -> pl.DataFrame:
    """The rows of all documents, in the order of the text."""
    schema = _schema(tasks)
    frames = []
    for matching in matchings:
        annotated = [task for task in tasks if matching.pair.annotates(task)]
        rows = list(_rows(matching, annotated, answered, kb))
        frame = pl.DataFrame({name: [row.get(name) for row in rows] for name in schema}, schema)
        frames.append(frame.sort("start", -pl.col("end"), maintain_order=True))
    return pl.concat(frames, rechunk=True)


def genre(matching: Matching) -> str | None:
    """The gold document's genre, where it names one."""
    value = matching.pair.gold.extra.get("genre")
    return None if value is None else str(value)


def _rows(
    matching: Matching, tasks: Sequence[str], answered: Sequence[str], kb: Container[str] | None
) -> Iterator[dict[str, Any]]:
    document, answers = matching.pair.gold, matching.pair.answers
    gold = document.mentions
    right = decisions(matching, tasks)
    answer_of = {i: j for j, i in matching.gold_of.items()}
    spurious = [j for j in matching.answers if j not in matching.gold_of]
    shown = [*gold, *(answers[j] for j in spurious)]
    partners = [*(answer_of.get(i) for i in range(len(gold))), *spurious]
    kinds = mention_kinds(document, shown)
    gold_before, answer_before = _antecedents(gold), _antecedents(answers)
    clusters = cluster_numbers(gold)
    sizes = Counter(clusters)
    sentences = [bisect_right(document.sentence_starts, mention.start) for mention in gold]

    for i, (mention, j) in enumerate(zip(shown, partners, strict=True)):
        truth = mention if i < len(gold) else None
        answer = None if j is None else answers[j]
        first, last = document.word_starts[mention.start], document.word_ends[mention.end - 1]
        left = document.word_starts[max(mention.start - _CONTEXT, 0)]
        far = document.word_ends[min(mention.end + _CONTEXT, len(document.words)) - 1]
        row: dict[str, Any] = {
            "document": document.id,
            "genre": genre(matching),
            "status": "spurious" if truth is None else "missed" if answer is None else "found",
            "kind": kinds[i],
            "start": mention.start,
            "end": mention.end,
            "start_char": first,
            "end_char": last,
            "before": document.text[left:first],
            "text": document.text[first:last],
            "after": document.text[last:far],
            "predicted_text": None if answer is None else answer.text,
        }
        for task in tasks:
            row[f"{task}_gold"] = expected = _value(truth, task)
            row[f"{task}_predicted"] = _value(answer, task)
            row[f"{task}_confidence"] = None if answer is None else answer.confidence.get(task)
            if truth is not None and (expected is not None or task in (COREF, LINK)):
                row[f"{task}_right"] = j is not None and task in answered and right[task][j]
        if COREF in tasks:
            chosen = None if j is None else answer_before[j]
            row["antecedent_predicted"] = None if chosen is None else answers[chosen].text
            if truth is not None:
                row["cluster_size"] = sizes[clusters[i]]
                if (nearest := gold_before[i]) is not None:
                    row["antecedent_gold"] = gold[nearest].text
                    row["distance"] = sentences[i] - sentences[nearest]
                if answer is not None and not row["coref_right"] and COREF in answered:
                    row["coref_error"] = _coref_error(nearest, chosen)
        if LINK in tasks:
            row |= _link_error(truth, answer, kb)
        yield row


def _value(mention: Mention | None, task: str) -> int | str | None:
    if mention is None:
        return None
    if task == COREF:
        return mention.cluster
    return mention.link if task == LINK else mention.label(task)


def _antecedents(mentions: Sequence[Mention]) -> list[int | None]:
    """The nearest earlier mention of each mention's cluster."""
    latest: dict[int, int] = {}
    before = []
    for index, cluster in enumerate(cluster_numbers(mentions)):
        before.append(latest.get(cluster))
        latest[cluster] = index
    return before


def _coref_error(gold_antecedent: int | None, predicted_antecedent: int | None) -> str:
    if predicted_antecedent is None:
        return "wrongly new"
    return "wrongly anaphoric" if gold_antecedent is None else "wrong antecedent"


def _link_error(
    truth: Mention | None, answer: Mention | None, kb: Container[str] | None
) -> dict[str, Any]:
    given = None if answer is None else answer.link
    if truth is None or truth.link is None:
        cause = "not a gold mention" if truth is None else "should be NIL"
        return {} if given is None else {"link_error": "spurious", "link_cause": cause}
    in_kb = None if kb is None else truth.link in kb
    offered = None
    if answer is not None and answer.candidates is not None:
        offered = any(candidate.id == truth.link for candidate in answer.candidates)
    facts: dict[str, Any] = {"in_kb": in_kb, "in_candidates": offered}
    if given != truth.link:
        applies = (in_kb is False, answer is None, offered is False, given is None, offered, True)
        facts["link_error"] = "missed" if given is None else "wrong"
        facts["link_cause"] = CAUSES[applies.index(True)]
    return facts
