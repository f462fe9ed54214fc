import pytest
from pytest import approx

from annotated import marked
from mtsp import MtspError, MtspWarning
from mtsp.document.text import from_text
from mtsp.metrics import score

TREE = {"governors": [2, 2, 3, -1], "upos": ["PUNCT", "DET", "NOUN", "VERB"]}


def found(gold, predicted, **options):
    return score([gold], [predicted], **options)["mentions.f1"]


def test_heads_come_from_the_gold_tree():
    gold = marked("“ [the dog]0 barked", **TREE)
    assert found(gold, marked("“ the [dog]0 barked")) == 0
    assert found(gold, marked("“ the [dog]0 barked"), match="head") == 100
    assert found(gold, marked("“ [the dog barked]0"), match="head") == 0


def test_punctuation_is_not_a_head():
    gold = marked("“ [the dog]0 barked", **TREE | {"governors": [3, 2, 3, -1]})
    assert found(gold, marked("[“ the dog]0 barked"), match="head") == 100


def test_declared_heads_count_only_if_both_sides_declare_them():
    gold, predicted = marked("“ [the dog]0 barked", **TREE), marked("“ [the dog]0 barked")
    predicted.mentions[0].head = 1
    assert found(gold, predicted, match="head") == 100
    gold.mentions[0].head = 2
    assert found(gold, predicted, match="head") == 0


def test_one_answer_matches_one_of_two_mentions_with_its_head():
    gold = marked("“ [the [dog]0/inner]1/outer barked", **TREE)
    scores = score([gold], [marked("“ the [dog]0/inner barked")], match="head")
    assert scores["mentions.recall"] == scores.accuracy("type") == 50


def test_head_matching_without_heads_is_refused():
    with pytest.raises(MtspError, match="--match exact"):
        found(marked("[the dog]0"), marked("the [dog]0"), match="head")


def test_a_repeated_answer_earns_nothing():
    scores = score([marked("[a]0//A [b]1//B")], [marked("[[a]0//A]0//A b")])
    assert (scores["link.recall"], scores["link.precision"]) == (50, 100)


@pytest.mark.parametrize("repeated", ["[[c]0]1", "[[c]1]0"])
def test_a_repeated_answer_stays_in_the_cluster_that_begins_first(repeated):
    scores = score([marked("[a]0 [b]1 [c]0")], [marked(f"[a]0 [b]1 {repeated}")])
    assert scores.conll == approx(100)


def test_documents_pair_by_id_and_otherwise_in_order():
    first, second = marked("[a]0 [b]0", id="1"), marked("[c]0 [d]1 e", id="2")
    assert score([first, second], [second, first]).conll == approx(100)
    assert score([first], [marked("[a]0 [b]0", id="other")]).conll == approx(100)


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ([], "not predicted: 'd'"),
        ([marked("a b c d e f"), marked("x", id="e")], "not in the gold: 'e'"),
        ([marked("a b c d e")], "5, against 6"),
        ([marked("x b c d e f")], "token 0 is 'x'"),
        ([marked("a u v w x y", id="e")], "paired in order with 'e'"),
    ],
)
def test_other_documents_or_tokens_are_refused(predicted, message):
    with pytest.raises(MtspError, match=message):
        score([marked("[a]0 b c d e f")], predicted)


def test_another_spelling_outside_the_mentions_only_warns():
    with pytest.warns(MtspWarning, match="-LRB-"):
        assert found(marked("[a]0 ( c d e f"), marked("[a]0 -LRB- c d e f")) == 100


def test_other_tokens_of_the_same_text_are_scored_by_characters():
    gold = marked("[Jean - Luc]0/person met [the U . S . envoy]1/person [there]2/place")
    text = "\nJean-Luc met the U.S. envoy\r\nthere\n"
    predicted = from_text(text, id="d", spans=[(1, 9), (14, 28), (30, 33)])
    with pytest.raises(MtspError, match="--align characters"):
        found(gold, predicted)
    assert found(gold, predicted, align="characters") == approx(200 / 3)


def test_heads_match_across_other_tokens():
    gold = marked("“ [the dog]0 barked", **TREE)
    assert found(gold, marked("“the [do g]0 barked"), match="head", align="characters") == 100


def test_another_text_is_refused():
    with pytest.raises(MtspError, match="another text"):
        found(marked("[a]0 dog"), marked("[a]0 cat"), align="characters")


@pytest.mark.parametrize("option", ["match", "align"])
def test_an_unknown_choice_is_refused(option):
    with pytest.raises(MtspError, match="Choose"):
        found(marked("[a]0"), marked("[a]0"), **{option: "fuzzy"})


@pytest.mark.parametrize("align", ["tokens", "characters"])
def test_a_discontinuous_mention_is_not_its_enclosing_span(align):
    gold, whole = marked("[a b c]0"), marked("[a b c]0")
    gold.mentions[0].parts = [(0, 1), (2, 3)]
    assert found(gold, gold, align=align) == 100
    assert found(gold, whole, align=align) == 0
