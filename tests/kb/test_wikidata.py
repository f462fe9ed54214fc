import bz2
import json
import lzma

import pytest

import mtsp.kb
from mtsp.errors import KnowledgeBaseError, MtspWarning
from wikis import item, page, statement, wikidata, wikipedia

ITEMS = [
    item(
        "Q1",
        "Port Averly",
        title="Port Averly (city)",
        aliases=["the Gate"],
        description="city on the Senn",
        P31=["Q2", statement("Q5", "preferred"), statement("Q3", "deprecated")],
        P856=["https://www.averly.test/"],
    ),
    item("Q2", "city", P279=["Q3"]),
    item("Q3", "settlement"),
    item("Q4", "Marn", title="Marn", P31=["Q4167410"]),
    item("Q5", "port"),
    item("Q6", "Hafen", language="de", title="Hafen"),
    item("Q7", "Ilsa Marn", language="mul"),
    item("P31", "instance of") | {"type": "property"},
]
DUMP = wikidata(*ITEMS)


def test_alone_its_labelled_items_are_the_entities(build):
    kb = build(DUMP)
    assert list(kb) == ["Q1", "Q2", "Q3", "Q4", "Q5", "Q7"]
    city = kb.entity("Q1")
    assert (city.name, city.description) == ("Port Averly", "city on the Senn")
    assert (city.types, city.parent_types) == (["port", "city"], ["settlement"])
    assert city.websites == ["averly.test"]
    assert [hit.id for hit in kb.lookup("the gate")] == ["Q1"]
    assert kb.entity("Q4").is_disambiguation


def test_beside_wikipedia_it_enriches_articles_and_adds_none(build):
    articles = wikipedia(page("Port Averly (city)", "A city. [[Category:Ports]]"), page("Tram"))
    kb = build(DUMP, articles)
    assert list(kb) == ["Port_Averly_(city)", "Tram"]
    city = kb.entity("Port_Averly_(city)")
    assert (city.wikidata, city.description) == ("Q1", "A city.")
    assert (city.types, city.parent_types) == (["port", "city", "Ports"], ["settlement"])
    assert [hit.id for hit in kb.lookup("the Gate")] == [city.id]
    assert build(articles, DUMP).checksum == kb.checksum


def test_the_language_is_the_option_or_that_of_the_wikipedia_dump(build):
    assert list(build(DUMP, language="de")) == ["Q6", "Q7"]
    assert build(DUMP, wikipedia(page("Hafen"), language="de")).entity("Hafen").wikidata == "Q6"
    with pytest.raises(KnowledgeBaseError, match="labels in the chosen language"):
        build(wikidata(ITEMS[0]), language="German")


@pytest.mark.parametrize(
    "dump",
    [
        "\n".join(map(json.dumps, ITEMS)),
        DUMP.replace("\n", "\r\n").encode("utf-8-sig"),
        DUMP.replace(": {}", ": []"),
        bz2.compress(b"[\n") + bz2.compress(DUMP[2:].encode()),
    ],
    ids=["lines", "Windows", "PHP's empty objects", "bracket in a stream of its own"],
)
def test_packaging_changes_nothing(build, dump):
    assert build(dump).checksum == build(DUMP).checksum


@pytest.mark.parametrize(
    "dump, message",
    [
        (DUMP.removesuffix("]\n"), "truncated"),
        (DUMP[: DUMP.index('"Q3", "labels"')], ":4: the dump is truncated"),
        (DUMP.replace('"Q3", "labels"', '"Q3" "labels"'), ":4: the dump is corrupt"),
        (DUMP.replace('"id": "Q3", "labels"', '"labels"'), ":4: .*no id"),
        (json.dumps(ITEMS) + "\n", ":1: .*each line must hold one whole item"),
    ],
    ids=["no bracket", "cut", "bad JSON", "no id", "one line"],
)
def test_a_bad_dump_is_refused_with_its_line(build, dump, message):
    with pytest.raises(KnowledgeBaseError, match=message):
        build(dump)


def test_a_real_dump_agrees_with_a_general_json_parser(shared, tmp_path):
    dump = shared / "formats/dumps/wikidata-entities-head.json.xz"
    with pytest.raises(KnowledgeBaseError, match="truncated"):
        mtsp.kb.build(dump, tmp_path / "kb", threads=1)
    with pytest.warns(MtspWarning, match="truncated"):
        kb = mtsp.kb.build(dump, tmp_path / "kb", threads=1, allow_truncated=True)
    lines = lzma.decompress(dump.read_bytes()).splitlines()[1:]
    items = [json.loads(line.rstrip(b",")) for line in lines]
    assert list(kb) == sorted(entity["id"] for entity in items) and len(kb) == 49
    for entity in items:
        entry = kb.entity(entity["id"])
        assert entry.name == entity["labels"]["en"]["value"]
        assert bool(entry.websites) == ("P856" in entity["claims"])
        for alias in entity["aliases"].get("en", []):
            if any(map(str.isalnum, alias["value"])):
                assert entry.id in [hit.id for hit in kb.lookup(alias["value"])]


def test_a_real_dump_without_labels_says_what_it_lacks(shared, tmp_path):
    with pytest.raises(KnowledgeBaseError, match="labels"):
        mtsp.kb.build(shared / "formats/dumps/sample-dump-20150815.json.gz", tmp_path / "kb")
