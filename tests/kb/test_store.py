import pickle
import shutil
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mtsp.kb
from mtsp import _core
from mtsp.errors import ConfigError, KnowledgeBaseError
from mtsp.kb import KnowledgeBase

FOLDER = {
    "entities.tsv": "id\ttypes\nŁódź\tcity\nLodz_(film)\t\nAT&T\tcompany\n",
    "aliases.tsv": "alias\tid\tcount\nMa Bell\tAT&T\t4\n",
    "links.tsv": "id\ttargets\nLodz_(film)\tŁódź\n",
}


@pytest.fixture
def kb(build):
    return build(FOLDER)


@pytest.fixture
def copy(kb, tmp_path):
    return shutil.copytree(kb.path, tmp_path / "copy")


def test_a_name_is_found_whatever_its_case_accents_and_punctuation(kb):
    assert [hit.id for hit in kb.lookup("LODZ")] == ["Łódź", "Lodz_(film)"]
    assert [hit.id for hit in kb.lookup("łódź", limit=1)] == ["Łódź"]
    assert kb.lookup("at and t") == kb.lookup("AT & T.") != []
    assert kb.lookup("") == kb.lookup("...") == kb.lookup("\udc80") == kb.lookup("Ma") == []
    with pytest.raises(ConfigError):
        kb.lookup("Lodz", limit=-1)


def test_an_id_is_exact(kb):
    assert "Łódź" in kb and "Lodz" not in kb and 0 not in kb
    with pytest.raises(KnowledgeBaseError, match="no entity has the id 'Lodz'"):
        kb.entity("Lodz")


@given(st.text() | st.text("nt'’ a&+é\u0301ｶﾞ東ßİ"))
def test_a_key_is_its_own_key_in_every_normal_form(text):
    key = _core.alias_key(text)
    assert _core.alias_key(key) == key == _core.alias_key(unicodedata.normalize("NFD", text))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-1],
        lambda data: b"",
        lambda data: data + b"\0",
        lambda data: data[:-2] + bytes([data[-2] ^ 1]) + data[-1:],
    ],
    ids=["cut", "emptied", "longer", "one bit"],
)
def test_damage_to_any_file_is_found_on_opening(copy, damage):
    for file in sorted(copy.iterdir()):
        data = file.read_bytes()
        file.write_bytes(damage(data))
        with pytest.raises(KnowledgeBaseError, match=f"damaged: {file.name} .*rebuild"):
            KnowledgeBase(copy)
        file.write_bytes(data)


def test_a_missing_file_is_named(copy):
    for file in sorted(copy.iterdir()):
        aside = file.rename(copy / "aside")
        with pytest.raises(KnowledgeBaseError, match=file.name):
            KnowledgeBase(copy)
        aside.rename(file)
    with pytest.raises(KnowledgeBaseError, match="no such knowledge base"):
        KnowledgeBase(copy / "absent")


def test_a_later_format_asks_for_an_upgrade(copy):
    manifest = copy / "mtsp-kb.txt"
    manifest.write_text(manifest.read_text().replace("format 1", "format 3"))
    with pytest.raises(KnowledgeBaseError, match=r"format 3.*Upgrade mtsp"):
        KnowledgeBase(copy)


def test_a_copy_with_stray_files_and_windows_line_ends_is_the_same(kb, copy):
    manifest = copy / "mtsp-kb.txt"
    manifest.write_bytes(manifest.read_bytes().replace(b"\n", b"\r\n"))
    (copy / ".DS_Store").write_text("?")
    assert KnowledgeBase(copy).checksum == kb.checksum


def test_the_stored_format_is_that_of_earlier_builds(kb):
    # If this changes, so must the format's version, or folders on users' disks are misread.
    assert kb.checksum == "1a0b22fdf9f3450a"


def test_a_pickle_reopens_the_same_contents_or_none(copy, build):
    data = pickle.dumps(KnowledgeBase(copy))
    assert pickle.loads(data).lookup("Ma Bell")[0].id == "AT&T"
    shutil.copytree(build("id,name\n1,Ada\n").path, copy, dirs_exist_ok=True)
    with pytest.raises(KnowledgeBaseError, match="another knowledge base"):
        pickle.loads(data)


def test_candidates_can_be_sent_to_another_process(kb):
    assert pickle.loads(pickle.dumps(kb.lookup("Lodz"))) == kb.lookup("Lodz") != kb.lookup("AT&T")


def test_opening_imports_no_reader(kb):
    script = "import sys, mtsp; mtsp.KnowledgeBase(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, kb.path], text=True).split()
    assert mtsp.kb.KnowledgeBase.__module__ in modules
    assert not {"mtsp.kb.builder", "polars", "gensim"} & set(modules)
