import json
import random
import sys

import numpy as np
import pytest

from mtsp.errors import ConfigError, KnowledgeBaseError
from mtsp.kb import Embeddings
from wikis import page, wikipedia

TOPICS = {
    "Mercury_(planet)": [f"sky{number}" for number in range(15)],
    "Mercury_(element)": [f"lab{number}" for number in range(15)],
}
QUICK = Embeddings(dimensions=12, epochs=12)


def paragraphs(id):
    pick = random.Random(id)
    anchor = "swift planet" if "planet" in id else "liquid metal"
    for _ in range(400):
        words = pick.choices(TOPICS[id], k=14)
        yield " ".join([*words[:7], f"[[{id}|{anchor}]]", *words[7:]])


def folder():
    # The pages are no entities, so only anchors can tie an entity to its words.
    pages = [{"title": "Notes", "paragraphs": list(paragraphs(id))} for id in TOPICS]
    return {
        "entities.tsv": "\n".join(["id", *TOPICS, "Unseen"]),
        "anchored-text.jsonl": "\n".join(map(json.dumps, pages)),
    }


def dump():
    notes = [page(f"Notes {id}", "\n".join(paragraphs(id))) for id in TOPICS]
    return wikipedia(*notes, *map(page, [*TOPICS, "Unseen"]))


@pytest.fixture
def gensim():
    pytest.importorskip("gensim")


@pytest.mark.parametrize("source", [folder, dump])
def test_anchors_put_words_mentions_and_entities_in_one_space(gensim, build, source):
    kb = build(source(), embeddings=QUICK)
    planet, element = map(kb.entity_vector, TOPICS)
    assert kb.dimensions == 12 and np.linalg.norm(planet) == pytest.approx(1, abs=1e-5)
    for text in ["Swift Planet", *TOPICS["Mercury_(planet)"]]:
        assert kb.text_vector(text) @ planet > kb.text_vector(text) @ element + 0.5
    for text in ["liquid metal", *TOPICS["Mercury_(element)"]]:
        assert kb.text_vector(text) @ element > kb.text_vector(text) @ planet + 0.5
    assert kb.entity_vector("Unseen") is None and kb.text_vector("unseen") is None


def test_one_worker_repeats_its_vectors_and_lookups_do_not_change(gensim, build):
    options = Embeddings(dimensions=4, epochs=1)
    first, second = (build(dump(), embeddings=options) for _ in range(2))
    plain = build(dump())
    assert first.checksum == second.checksum != plain.checksum
    assert first.lookup("swift planet") == plain.lookup("swift planet") != []
    assert plain.dimensions == 0 and plain.entity_vector("Mercury_(planet)") is None


@pytest.mark.parametrize(
    "source, message",
    [
        ("id,name\n1,Ada\n", "too little text"),
        ({"entities.tsv": "id\nA\n", "anchored-text.jsonl": '\n{"title": "A"}'}, ":2: not a page"),
    ],
)
def test_missing_or_bad_text_is_refused(gensim, build, source, message):
    with pytest.raises(KnowledgeBaseError, match=message):
        build(source, embeddings=True)


def test_a_missing_extra_is_named_before_any_source_is_read(build, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.raises(ConfigError, match=r"mtsp\[embeddings\]"):
        build("not a table", embeddings=True)


def test_an_option_out_of_range_is_refused():
    with pytest.raises(ConfigError, match="dimensions"):
        Embeddings(dimensions=0)
