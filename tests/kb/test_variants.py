"""The names under which an entity is found, and the packed format."""

import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import mtsp
from mtsp import KnowledgeBase, _core
from mtsp.errors import KnowledgeBaseError
from mtsp.kb.addresses import addresses

TABLE = """id,name,ticker,wikidata,website
1,The Halvane Energy Group plc,LSE: HLV,Q42,
2,Renée Okafor,,,okafor.example/about
3,Northern Institute of Marine Science,,,javascript:alert(1)
4,Brandt GmbH & Co. KG,,,
5,France,,,
6,Model A380,,,
"""


@pytest.mark.parametrize(
    ("mention", "id", "source"),
    [
        ("halvane energy", "1", "bare name"),
        ("Halvane", "1", "first words"),
        ("HLV", "1", "whole"),
        ("Halvane Energy Inc.", "1", "bare name"),
        ("Dr Okafor's", "2", "last word"),
        ("Renee T. Okafor", "2", "first and last word"),
        ("NIMS", "3", "initials"),
        ("Brandt", "4", "bare name"),
        ("French", "5", "demonym"),
        ("Renee Okafro", "2", "one edit"),
        ("Rennee Okafur", "2", "two edits"),
    ],
)
def test_a_name_is_found_as_people_write_it(build, mention, id, source):
    found = build(TABLE).candidates(mention)
    assert {own.candidate.id: own.source for own in found}.get(id) == source


def test_lookup_stays_exact_and_loose_matches_have_limits(build):
    kb = build(TABLE)
    assert kb.lookup("Halvane") == []
    assert kb.candidates("Nims") == []
    assert not any("edit" in own.source for own in kb.candidates("Model A350"))


def test_a_knowledge_base_without_a_stored_index_has_variants_too():
    kb = KnowledgeBase(Path(__file__).parents[1] / "compatibility" / "774f3a2" / "kb")
    wanted = kb.lookup("Brindlewick")[0].id
    assert wanted in [own.candidate.id for own in kb.candidates("Brindelwick")]


def test_an_address_is_the_items_or_else_the_websites(build):
    kb = build(TABLE).core
    assert addresses(kb, "1") == {"wikidata": "Q42", "url": "https://www.wikidata.org/wiki/Q42"}
    assert addresses(kb, "2") == {"url": "https://okafor.example"}
    assert addresses(kb, "3") == addresses(kb, "4") == {}


@pytest.fixture
def packed(sample_kb, tmp_path):
    sample_kb.core.pack([["topic"]] * len(sample_kb), "https://wiki.example/", tmp_path)
    return KnowledgeBase(tmp_path)


def test_packing_keeps_all_but_descriptions_websites_and_parent_types(sample_kb, packed):
    assert list(packed) == list(sample_kb)
    for id in sample_kb:
        entry = sample_kb.entity(id)
        assert packed.entity(id) == replace(entry, description="", websites=[], parent_types=[])
        assert packed.candidates(entry.name) == sample_kb.candidates(entry.name)
        assert f"{id}x" not in packed
    for key, *_ in sample_kb.core.anchors():
        assert packed.lookup(key) == sample_kb.lookup(key)
    assert "" not in packed


def test_damage_to_any_packed_file_is_refused(packed):
    folder = packed.path
    for file in sorted(set(folder.iterdir()) - {folder / _core.KB_MANIFEST}):
        copy = shutil.copytree(folder, folder.with_name(f"{folder.name}-{file.name}"))
        (copy / file.name).write_bytes(file.read_bytes()[:-1] + b"\xee")
        with pytest.raises(KnowledgeBaseError, match="damaged"):
            KnowledgeBase(copy)


def test_wikipedia_ships_small_and_without_sentences():
    kb = KnowledgeBase("wikipedia")
    assert len(kb) >= 200_000
    assert sum(file.stat().st_size for file in kb.path.iterdir()) <= 20_000_000
    assert "CC BY-SA" in (kb.path / "CREDITS.txt").read_text()
    assert kb.lookup("FBI")[0].id == "Federal_Bureau_of_Investigation"
    assert kb.entity("Barack_Obama").description == ""
    assert addresses(kb.core, "Barack_Obama") == {
        "wikidata": "Q76",
        "url": "https://en.wikipedia.org/wiki/Barack_Obama",
    }


def test_a_folder_comes_before_the_shipped_name(tmp_path, monkeypatch):
    shipped = KnowledgeBase("wikipedia")
    pickled = pickle.dumps(shipped)
    assert str(shipped.path).encode() not in pickled
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text(TABLE, encoding="utf-8")
    mtsp.kb.build("table.csv", "wikipedia", threads=1)
    assert len(KnowledgeBase("wikipedia")) == 6
    assert pickle.loads(pickled).checksum == shipped.checksum
