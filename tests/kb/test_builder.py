import subprocess
import sys
from pathlib import Path

import pytest

import mtsp.kb
from mtsp.errors import ConfigError, KnowledgeBaseError, OutputError
from wikis import page, wikipedia


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("id,name\n1,Ada\n")
    return path


@pytest.fixture
def previous(table, tmp_path):
    return mtsp.kb.build(table, tmp_path / "kb", threads=1)


@pytest.mark.parametrize(
    "bad", ["id,name\n2,Bo\n,Cy\n", "id,name\n2,Bo\n2,Cy\n", wikipedia(page("Bo"))[:-5]]
)
def test_a_failed_build_leaves_the_previous_one_and_nothing_else(previous, table, tmp_path, bad):
    table.write_text(bad)
    before = contents(tmp_path)
    with pytest.raises(KnowledgeBaseError):
        mtsp.kb.build(table, previous.path, threads=1)
    assert contents(tmp_path) == before


def test_an_interrupted_build_does_too(previous, table, tmp_path):
    def interrupt(stage, size):
        if stage.startswith("sorting"):
            raise KeyboardInterrupt

    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        mtsp.kb.build(table, previous.path, threads=1, progress=interrupt)
    assert contents(tmp_path) == before


def test_a_disk_that_refuses_a_write_does_too(previous, table, tmp_path, cli):
    resource = pytest.importorskip("resource")
    table.write_text("id,name\n" + "".join(f"{id},Name {id}\n" for id in range(2000)))
    before = contents(tmp_path)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    result = cli("kb", "build", table, "--out", previous.path, status=2, preexec_fn=limit)
    assert f"{previous.path}: cannot write" in result.stderr
    assert contents(tmp_path) == before


def test_a_process_that_dies_leaves_the_previous_one_whole(previous, table):
    table.write_text("id,name\n2,Bo\n")
    script = (
        "import os, sys, mtsp.kb\n"
        "mtsp.kb.build(*sys.argv[1:], progress=lambda stage, _: 'sort' in stage and os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", script, table, previous.path]).returncode == 9
    assert list(mtsp.kb.KnowledgeBase(previous.path)) == ["1"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot rename a folder in use")
def test_a_rebuild_does_not_disturb_a_reader(previous, table):
    table.write_text("id,name\n2,Bo\n")
    assert list(mtsp.kb.build(table, previous.path, threads=1)) == ["2"]
    assert previous.entity("1").name == "Ada"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot rename a folder in use")
def test_the_output_may_be_the_empty_working_folder(table, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    assert list(mtsp.kb.build(table, ".", threads=1)) == ["1"]


def test_other_data_is_never_replaced(previous, table, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/todo.txt").write_text("keep")
    inside = previous.path / "table.csv"
    inside.write_text(table.read_text())
    before = contents(tmp_path)
    for out in (tmp_path / "notes", tmp_path / "notes/todo.txt"):
        with pytest.raises(OutputError):
            mtsp.kb.build(table, out)
    for source, out in ((inside, previous.path), (table, table)):
        with pytest.raises(ConfigError, match="which the build replaces"):
            mtsp.kb.build(source, out)
    assert contents(tmp_path) == before


def test_a_wrong_source_is_refused_before_any_is_read(previous, table, tmp_path):
    (tmp_path / "empty").mkdir()
    stages = {}
    for name, cause in [("absent", "cannot read"), ("empty", "no files"), ("kb", "is a built")]:
        with pytest.raises(KnowledgeBaseError, match=f"{name}: .*{cause}"):
            mtsp.kb.build([table, tmp_path / name], tmp_path / "new", progress=stages.__setitem__)
    assert not stages


@pytest.mark.parametrize(
    "options", [{"threads": -1}, {"sort_memory_mb": 0}, {"max_line_mb": float("nan")}]
)
def test_an_option_out_of_range_is_refused(table, tmp_path, options):
    with pytest.raises(ConfigError):
        mtsp.kb.build(table, tmp_path / "kb", **options)


def test_a_table_adds_to_a_dump_and_overrides_its_texts(build):
    dump = wikipedia(page("Ada", "Ada is a [[poet]]. [[Category:Poets]]"), page("Poet"))
    kb = build(dump, "id,name,type,description\nAda,Ada Vik,client,Ours.\nX1,Acme,,\n")
    ada = kb.entity("Ada")
    assert list(kb) == ["Ada", "Poet", "X1"]
    assert (ada.name, ada.description) == ("Ada Vik", "Ours.")
    assert (ada.types, ada.outlinks) == (["client", "Poets"], ["Poet"])


def test_a_source_named_twice_is_read_once(previous, table, tmp_path):
    again = [table, Path(table.parent, "kb", "..", table.name)]
    assert mtsp.kb.build(again, tmp_path / "new", threads=1).checksum == previous.checksum
