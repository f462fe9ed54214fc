"""A damaged source is refused, or gives a knowledge base that can be read."""

import random

import pytest

from damage import ROUNDS, SEED, damaged
from mtsp import MtspError
from wikis import item, page, wikidata, wikipedia

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
ARTICLE = """{{Infobox city | website = {{URL|a.test}} }}[[File:A.jpg|The [[quay]]]]
'''Café''' is a [[Caf%C3%A9#a|pier]]s<ref>[[b]]</ref> &amp; <!-- c --> [http://a.test d].
{| [[Лондон]]е |}
* [[Category:Ports|A]] [[fr:Quai]] {{surname}}"""
ITEM = item("Q1", "Café", title="Café", aliases=["pier"], P31=["Q2"], P856=["https://a.test"])
SOURCES = {
    "xml": wikipedia(page("Café", ARTICLE), page("Quay", redirect="Café")),
    "wikidata": wikidata(ITEM, item("Q2", "port", P279=["Q1"])),
    "table": 'id,name,aliases,popularity\n1,Café,"pier|quay\nport",3\n2,Quay,,\n',
}


def read_whole(build, source):
    try:
        kb = build(source)
    except MtspError as error:
        assert len(str(error)) < 1000
        return
    for id in kb:
        assert kb.entity(id).id == id and all(hit.id in kb for hit in kb.lookup(id))


@pytest.mark.parametrize("name", SOURCES)
def test_a_damaged_source_is_refused_or_readable(name, build, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    for number in range(ROUNDS // 4):
        read_whole(build, damaged(SOURCES[name], random.Random(f"{SEED}{name}{number}")))


def test_damaged_wikitext_is_always_read(build):
    chance = random.Random(SEED)
    pages = [
        page(f"P{number}", damaged(ARTICLE, chance).replace("\v", ""))
        for number in range(ROUNDS * 20)
    ]
    assert len(build(wikipedia(*pages, language="ru"))) == len(pages)
