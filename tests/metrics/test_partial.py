"""Where the gold labels only some mentions, the others are neither right nor wrong."""

import json
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

import mtsp
from annotated import marked
from commands import run
from mtsp.formats.build import from_sentences
from mtsp.metrics import score

VALUES = st.tuples(st.integers(0, 2), st.sampled_from("ab"), st.sampled_from([None, "X", "Y"]))


def document(values):
    own = from_sentences("d", [list("abcdefgh")])
    for at, (cluster, type, link) in sorted(values.items()):
        own.mentions.append(replace(own.span(at, at + 1), cluster=cluster, type=type, link=link))
    return replace(own, tasks=frozenset({"coref", "type", "link"}))


@given(*[st.dictionaries(st.integers(0, 7), VALUES, min_size=1)] * 2, st.booleans())
def test_it_scores_as_if_only_labelled_spans_had_been_predicted(gold, answers, singletons):
    kept = {at: values for at, values in answers.items() if at in gold}
    partly = score([document(gold)], [document(answers)], singletons=singletons, partial=True)
    assert (
        partly.measures == score([document(gold)], [document(kept)], singletons=singletons).measures
    )


def test_a_span_without_a_cluster_is_not_a_singleton():
    gold = document({0: (0, "a", None), 1: (0, "a", None), 2: (None, "b", None), 3: (None,) * 3})
    predicted = document(dict.fromkeys(range(4), (0, "a", None)))
    scores = score([gold], [predicted], partial=True)
    assert (scores.conll, round(scores.accuracy())) == (100, 67)
    assert score([gold], [predicted]).conll < 70


def test_without_gold_heads_a_span_matches_the_mention_whose_head_it_holds(tmp_path):
    gold = marked("[the dog]0 of Ada barked , and [it]0 left")
    predicted = marked("[the dog of [Ada]1]0 barked , and [it]0 left")
    for mention, head in zip(predicted.mentions, (1, 3, 7), strict=True):
        mention.head = head
    assert mtsp.evaluate(gold, predicted, partial=True)["mentions.recall"] == 50
    files = tmp_path / "gold.jsonl", tmp_path / "predicted.jsonl"
    list(map(mtsp.write, (gold, predicted), files))
    command = "evaluate", *files, "--partial", "--match", "head"
    assert json.loads(run(*command, "--json").out)["coref"]["conll"] == 100
    assert "labelled mentions only" in run(*command, "--out", tmp_path / "report").out
