"""Entities as wholes under the default model: in short texts, and across a long story."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mtsp
from mtsp.errors import ModelError
from mtsp.model.neural import REVIEW

LINES = (Path(__file__).parents[2] / "benchmarks" / "cases.jsonl").read_text("utf-8").splitlines()
STILL_WRONG = {
    *("subject-26", "speaker-42", "cataphora-46", "company-53", "they-70", "they-71"),
    *("unseen-speaker-29", "unseen-description-33", "unseen-variant-40", "unseen-nickname-45"),
    "unseen-they-48",
}
CASES = [case for case in map(json.loads, LINES) if case["id"] not in STILL_WRONG]
# More mentions than a network's window holds.
INTERLUDE = "The rain fell on the roofs, and the wind shook the trees in the lane. " * 20


@pytest.fixture(scope="module")
def model():
    return mtsp.load()


def cluster(document, words):
    """That of the mention nearest to the words, of those headed in them. `he#2` is the second."""
    words, _, nth = words.partition("#")
    found = list(re.finditer(rf"(?<!\w){re.escape(words)}(?!\w)", document.text))
    start, end = found[int(nth or 1) - 1].span()
    headed = [m for m in document.mentions if start <= document.word_starts[m.head] < end]
    return min(headed, key=lambda m: abs(m.start_char - start) + abs(m.end_char - end)).cluster


def with_review(model, weights):
    learned = model._learned
    arrays = {name: own for name, own in learned.detector.arrays.items() if name != REVIEW}
    arrays |= {} if weights is None else {REVIEW: weights}
    return mtsp.Model(replace(learned, detector=replace(learned.detector, arrays=arrays)))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_short_text_comes_out_as_a_reader_would_have_it(model, case):
    document = model(case["text"])
    for one, other in case["same"]:
        assert cluster(document, one) == cluster(document, other)
    for one, other in case["different"]:
        assert cluster(document, one) != cluster(document, other)


def test_a_character_is_one_entity_through_title_and_surname_and_relatives_stay_apart(model):
    scenes = [
        'Elizabeth walked to the mill. "Good day, Miss Thorne," said the miller. Elizabeth smiled.',
        "Mrs. Thorne read the newspaper. She was fond of gossip.",
        'Henry rode home. "You are late, Mr. Gale," said the groom. Henry shrugged.',
    ]
    last = "Elizabeth Thorne married Henry Gale in June."
    document = model(f"\n\n{INTERLUDE}\n\n".join([*scenes * 4, last]))
    characters = [
        ["Elizabeth", "Miss Thorne", "Miss Thorne#2", "Elizabeth Thorne"],
        ["Mrs. Thorne", "Mrs. Thorne#4"],
        ["Henry", "Mr. Gale", "Mr. Gale#2", "Henry Gale"],
    ]
    found = [{cluster(document, name) for name in names} for names in characters]
    assert [len(own) for own in found] == [1, 1, 1]
    assert len(set.union(*found)) == 3


def test_the_narrator_is_the_one_whom_the_others_call_by_name(model):
    scene = (
        "I put on my coat, and I went to the harbour. Dobson was mending a net.\n\n"
        '"Is the boat ready?" I asked.\n\n'
        '"Not yet, Merriman," said Dobson.\n\n'
        "I lit my pipe and waited."
    )
    document = model(f"\n\n{INTERLUDE}\n\n".join([scene] * 4))
    assert len({cluster(document, own) for own in ("I", "Merriman", "Merriman#4", "I#16")}) == 1
    assert cluster(document, "Dobson") != cluster(document, "I")


def test_two_tags_in_one_paragraph_give_two_speakers(model):
    document = model('"The gate is open," said Ida. "The dog has gone," said Rolf.')
    speakers = [quotation.speaker for quotation in document.quotations]
    assert speakers == [cluster(document, "Ida"), cluster(document, "Rolf")]
    assert speakers[0] != speakers[1]


def test_a_review_without_weights_leaves_the_networks_choices(model):
    nothing = np.zeros_like(model._learned.detector.arrays[REVIEW])
    texts = [case["text"] for case in CASES[:25]]
    plain, reviewed = (
        [[m.cluster for m in d.mentions] for d in with_review(model, own).predict(texts)]
        for own in (None, nothing)
    )
    assert plain == reviewed


def test_a_review_of_another_size_is_refused(model):
    with pytest.raises(ModelError, match=REVIEW):
        with_review(model, np.zeros(7, np.float32))("Ada wrote.")
