"""The default model against the shipped knowledge base."""

from itertools import pairwise

import pytest

import mtsp

# Each is also a name by which the knowledge base knows somebody famous.
FIRST_NAMES = [
    "Bessie",
    "Marc",
    "Stanley",
    "Yvette",
    "Elias",
    "Sharon",
    "Todd",
    "Wesley",
    "Ricardo",
    "Adam",
    "Leo",
    "Laurie",
]


@pytest.fixture(scope="module")
def model():
    return mtsp.load(kb="wikipedia")


@pytest.mark.parametrize(
    "sentence", ["{} lent {} a ladder.", "Last night {} and {} cooked for the neighbours."]
)
def test_an_ordinary_first_name_is_not_linked(model, sentence):
    texts = [sentence.format(*pair) for pair in pairwise(FIRST_NAMES)]
    mentions = [mention for document in model.predict(texts) for mention in document.mentions]
    assert sum(mention.text in FIRST_NAMES for mention in mentions) >= len(texts)
    assert [(mention.text, mention.link) for mention in mentions if mention.link] == []


def test_a_famous_surname_is_linked(model):
    links = [mention.link for mention in model("Obama met Merkel in Berlin.").mentions]
    assert links == ["Barack_Obama", "Angela_Merkel", "Berlin"]
