import subprocess
import sys

import pytest
from pytest import approx

from annotated import clustered, marked
from mtsp import MtspError
from mtsp.metrics import calibration_error, correct_decisions, score

GOLD = (
    "[Ada]0/person/A left [Bath]1/place/B . [She]0/person/A met [a friend]2/person [there]1/place/B"
)
GUESS = "[Ada]5/person/A left [Bath]6/person/B . "
GUESS += "[She]5/person met [a friend]5/person/C [there]7/place/X"


def test_labels_and_links_are_scored_as_defined():
    scores = score([marked(GOLD)], [marked(GUESS)])
    assert scores.accuracy("type") == approx(80)
    assert scores.accuracy("link") == approx(40)
    assert scores.accuracy("coref") == approx(60)
    assert scores.link_f1 == approx(50)
    assert scores["link.accuracy_without_pronouns"] == approx(50)
    assert scores["nerlc"] == approx(20)
    assert scores.hamming == approx(60)
    assert scores.mean == approx((scores.conll + 80 + 50) / 3)


def test_the_gold_scores_a_hundred_against_itself():
    scores = score([marked(GOLD)], [marked(GOLD)])
    assert scores.measures == approx(dict.fromkeys(scores.measures, 100))


def test_a_missed_mention_is_wrong_and_a_spurious_link_costs_precision():
    scores = score(
        [marked("[Ada]0/person/A met [him]1/person in Bath")],
        [marked("[Ada]0/person/A met him in [Bath]1/place/B")],
    )
    assert scores.to_dict()["link"] == approx(
        {
            "accuracy": 50,
            "accuracy_without_pronouns": 100,
            "recall": 100,
            "precision": 50,
            "f1": 200 / 3,
        }
    )
    assert scores["mentions.f1"] == scores["nerlc"] == scores.accuracy("type") == approx(50)


def test_dropping_singletons_leaves_labels_and_links_alone():
    both = [marked(GOLD)], [marked(GUESS)]
    kept, dropped = score(*both).to_dict(), score(*both, singletons=False).to_dict()
    assert kept["coref"]["conll"] != dropped["coref"]["conll"]
    assert all(kept[name] == dropped[name] for name in ("type", "link", "nerlc", "hamming"))


def test_a_task_that_the_prediction_lacks_scores_nothing_and_leaves_the_means():
    scores = score([marked("[a]0/x [b]0/x")], [marked("[a]0/x [b]0/y", tasks=["coref", "type"])])
    assert scores.accuracy("link") == 0
    assert scores.mean == scores.hamming == approx(75)


def test_only_the_golds_tasks_are_scored():
    scores = score([marked(GOLD, tasks=["type"])], [marked(GUESS)])
    assert set(scores.to_dict()) == {"type", "mentions", "hamming", "mean"}
    with pytest.raises(MtspError, match=r"type\.accuracy"):
        _ = scores.conll


def test_a_document_without_link_annotation_does_not_count_for_links():
    gold = [marked(GOLD), marked("[Bath]0/place", id="e", tasks=["coref", "type"])]
    predicted = [marked(GOLD), marked("[Bath]0/place/B", id="e")]
    assert score(gold, predicted).link_f1 == approx(100)


def test_a_further_label_task_is_scored_when_both_sides_have_it():
    gold, predicted = (marked("[a] [b] [c]", tasks=["mood"]) for _ in range(2))
    for side, moods in ((gold, "xy"), (predicted, "xxx")):
        for mention, mood in zip(side.mentions, moods, strict=False):
            mention.labels["mood"] = mood
    assert score([gold], [predicted]).mean == approx(50)
    predicted.tasks = frozenset()
    assert "mood" not in score([gold], [predicted]).to_dict()


def test_an_empty_prediction_scores_zero():
    scores = score([marked(GOLD)], [marked("Ada left Bath . She met a friend there", tasks=[])])
    assert set(scores.measures.values()) == {0}
    assert scores.mean == 0


def test_a_subset_scores_as_its_documents_alone():
    gold = [clustered([0, 0, 1, 1], "a"), clustered([0, 1, 1], "b"), clustered([0, 0, 0], "c")]
    guess = [clustered([0, 0, 0, 1], "a"), clustered([0, 0, 1], "b"), clustered([0, None, 0], "c")]
    scores = score(gold, guess)
    assert scores.subset([0, 2]).measures == approx(score(gold[::2], guess[::2]).measures)
    assert scores.by_document()["coref.conll"][1] == approx(score(gold[1:2], guess[1:2]).conll)


@pytest.mark.parametrize(
    ("gold", "predicted", "right"),
    [
        ([0, 0, 0], [0, 1, 1], [True, False, True]),
        ([0, 1, 0], [0, 0, 0], [True, False, True]),
        ([0, 1, 1], [0, 1, 0], [True, True, False]),
        ([None, 0, 0], [0, 0, 0], [False, False, True]),
        ([0, 0, 0], [None, 0, 0], [False, True]),
    ],
)
def test_a_coreference_decision_is_right_if_any_earlier_mention_is_shared(gold, predicted, right):
    assert correct_decisions([clustered(gold)], [clustered(predicted)])[0]["coref"] == right


def test_calibration_error_weighs_each_range_by_its_decisions():
    confidence, correct = [0.95, 0.95, 1.0, 0.25], [True, False, True, True]
    assert calibration_error(confidence, correct) == approx(100 * (0.9 + 0.75) / 4)
    assert calibration_error([], []) == 0


def test_calibration_is_scored_for_the_tasks_with_confidences():
    predicted = marked("[a]0/x [b]1/y [c]2/x")
    for mention in predicted.mentions:
        mention.confidence = {"type": 0.5, "mention": 0.9}
    scores = score([marked("[a]0/x [b]1/x c")], [predicted]).to_dict()
    assert scores["calibration"] == approx({"type": 50 - 100 / 3, "mention": 90 - 200 / 3})


def test_cross_document_ceafm_rewards_a_consistent_entity_whatever_its_id():
    gold = [marked("[a]0//A [b]1", id="1"), marked("[a]0//A [c]1//C", id="2")]
    renamed = [marked("[a]0//X [b]1", id="1"), marked("[a]0//X [c]1//Y", id="2")]
    split = [marked("[a]0//X [b]1", id="1"), marked("[a]0//Z [c]1//Y", id="2")]
    assert score(gold, renamed)["cross_document.ceafm.f1"] == approx(100)
    assert score(gold, split)["cross_document.ceafm.f1"] == approx(200 / 3)


def test_cross_document_ceafm_counts_nil_clusters_where_the_gold_has_them():
    def corpus(*entities):
        documents = [marked("[a]0 [b]1//B", id=str(at)) for at in range(2)]
        for document, entity in zip(documents, entities, strict=True):
            document.mentions[0].entity = entity
        return documents

    gold = corpus("NIL1", "NIL1")
    assert score(gold, corpus("NIL7", "NIL7"))["cross_document.ceafm.f1"] == approx(100)
    assert score(gold, corpus(None, None))["cross_document.ceafm.f1"] == approx(75)


def test_a_nil_cluster_can_stand_for_a_linked_entity():
    gold = [marked("[a]0//A [b]1", id=name) for name in "12"]
    predicted = [marked("[a]0 [b]1", id=name) for name in "12"]
    for document in predicted:
        document.mentions[0].entity, document.mentions[1].entity = "NIL1", f"NIL2{document.id}"
    assert score(gold, predicted)["cross_document.ceafm.f1"] == approx(100)


def test_scoring_loads_no_table_library():
    code = "import sys, mtsp.metrics; print({'polars', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
