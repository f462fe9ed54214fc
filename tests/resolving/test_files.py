"""`mtsp resolve`: an output is its input, but for the replaced words."""

import gzip
import json
import os

import polars as pl
import pytest

import mtsp
from mtsp.errors import ConfigError, InputError, MtspWarning, OutputError
from trained import files

OLD, NEW = "Ada left London. She wrote.", "Ada left London. Ada wrote."
pytestmark = pytest.mark.filterwarnings("ignore:.*Windows-1252")


@pytest.fixture
def resolve(frozen_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(inputs, sources, out, **options):
        for name, data in inputs.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return mtsp.resolve_files(frozen_model, sources, out, threads=1, **options)

    return run


PAGES = {
    "a.txt": f"  {OLD}\r\n\r\nCafé “now”\t\r\n",
    "a.md": f"---\ntitle: She\n---\n# Café\n\n{OLD} `She`\n\n```\nShe ran\n```\n![She](She.png)",
    "a.html": f"<!doctype html><P class=She>{OLD}<!-- She --><script>She</script>Café&nbsp;",
    "a.csv": f'Report;;\r\n\r\nID; Text;n\r\n"1"; "{OLD}\n\n""Café""";007\r\n2;;=A1\r\n3;{OLD}; x',
    "a.tsv": f'text\tnote\n"Yes" we said. {OLD}\t"\n{OLD}\t Café\n\n',
}


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        ("", "utf-8"),
        ("\ufeff", "utf-8"),
        ("\ufeff", "utf-16-be"),
        ("", "utf-16-le"),
        ("", "cp1252"),
    ],
)
def test_every_other_byte_stays(name, mark, encoding, resolve, tmp_path):
    totals = resolve({name: (mark + PAGES[name]).encode(encoding)}, name, f"new-{name}")
    expected = (mark + PAGES[name].replace(OLD, NEW)).encode(encoding)
    assert (tmp_path / f"new-{name}").read_bytes() == expected
    assert totals.replacements == PAGES[name].count(OLD)


def test_a_page_of_ascii_stays_ascii(resolve, tmp_path):
    resolve({"a.html": "<p>Ren&eacute;e left London. She wrote."}, "a.html", "b.html")
    assert (tmp_path / "b.html").read_text() == "<p>Ren&eacute;e left London. Ren&#233;e wrote."


def test_text_columns_are_read_together_and_stay_apart(resolve, tmp_path):
    table = "body,n,title\nShe wrote.,1,Ada left London.\n,2,Nothing\n"
    options = {"reading": {"text_column": ["title", "body"]}}
    resolve({"a.csv": table}, "a.csv", "b.csv", **options)
    assert (tmp_path / "b.csv").read_text() == table.replace("She", "Ada")

    frame = pl.read_csv(table.encode()).with_columns(pl.col("n").cast(pl.UInt8), tags=[1])
    pl.concat([frame.clear(1), frame]).write_parquet(tmp_path / "a.parquet")
    resolve({}, "a.parquet", "b.parquet", **options)
    old, new = (pl.read_parquet(tmp_path / name) for name in ("a.parquet", "b.parquet"))
    assert new["body"].to_list() == [None, "Ada wrote.", None]
    assert new.schema == old.schema and new.drop("body").equals(old.drop("body"))


def test_a_cell_gets_quotes_when_it_needs_them_and_never_becomes_a_formula():
    from mtsp.document.resolve import Replacement
    from mtsp.document.rows import Header
    from mtsp.resolving.copies import _new_cells, _spliced

    assert _spliced("1,It fell\n", ",", ["1", "It fell"], {1: "A, B fell"}) == '1,"A, B fell"\n'
    changes = [Replacement(at, at + 2, "=Rand", 1, None, None) for at in (1, 8)]
    assert _new_cells(Header((0,), None, {}), [" It saw it"], changes) == {0: " It saw =Rand"}


def test_another_extension_gives_a_row_or_a_line_for_each_document(resolve, tmp_path):
    inputs = {"a.csv": f"id,text,note\nx,{OLD},=A1\n", "b.txt": OLD}
    resolve(inputs, list(inputs), "all.jsonl")
    first, second = map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())
    assert (first["id"], first["text"], first["note"], second["id"]) == ("x", NEW, "=A1", "b")
    assert [(c["start_char"], c["text"]) for c in first["replacements"]] == [(17, "Ada")]
    assert [document.text for document in mtsp.read("all.jsonl")] == [NEW, NEW]
    resolve({}, list(inputs), "all.csv")
    assert pl.read_csv("all.csv").rows() == [("x", NEW, "'=A1"), ("b", NEW, None)]


def test_a_path_without_an_extension_is_a_folder_unless_it_is_something_else(resolve, tmp_path):
    resolve({"a.txt": OLD, "taken": ""}, "a.txt", "free")
    resolve({}, "a.txt", "taken")
    assert (tmp_path / "free" / "a.txt").read_text() == (tmp_path / "taken").read_text() == NEW
    assert resolve({}, ["a.txt", "taken"], os.devnull).documents == 2


def test_a_folder_is_mirrored_and_may_hold_its_output(resolve, tmp_path):
    inputs = {"in/README.md": OLD, "in/x/a.txt": OLD, "in/x/a.md.gz": gzip.compress(OLD.encode())}
    inputs |= {"in/d.jsonl": json.dumps({"text": OLD}), "in/logo.png": b"\x89PNG\0"}
    inputs |= {"in/prices.csv": "item,price\ntea,3\n"}
    for _ in range(2):
        with pytest.warns(MtspWarning, match=r"logo\.png, .*prices\.csv"):
            assert resolve(inputs, "in", "in/out") == (4, 4, 4)
    found = files(tmp_path / "in" / "out")
    assert set(found) == {".mtsp", "README.md", "x/a.txt", "x/a.md.gz", "d.jsonl"}
    assert found["README.md"] == found["x/a.txt"] == gzip.decompress(found["x/a.md.gz"])
    assert found["README.md"].decode() == json.loads(found["d.jsonl"])["text"] == NEW


@pytest.mark.parametrize(
    ("sources", "out"),
    [
        ("in/a.txt", "in/a.txt"),
        ("in/a.txt", "link.txt"),
        ("in/a.txt", "in/"),
        ("in", "in"),
        ("in", "in/a.txt"),
        ("in", "."),
        (["in/a.txt", "other/a.txt"], "out"),
        (["in/a.txt", "other/a.txt"], "out.txt"),
        ("in/a.txt", "out.html"),
        ("in/a.txt", "out.docx"),
    ],
)
def test_an_output_that_would_lose_something_is_refused(sources, out, resolve, tmp_path):
    resolve({"in/a.txt": OLD, "other/a.txt": OLD}, "in", "first")
    (tmp_path / "link.txt").symlink_to("in/a.txt")
    before = files(tmp_path)
    with pytest.raises(OutputError):
        resolve({}, sources, out)
    assert files(tmp_path) == before


def test_a_bad_row_stops_the_run_or_is_copied_as_it_is(resolve, tmp_path):
    table, errors = f'id,text\n1,"open\n2,{OLD}\n', []
    with pytest.raises(InputError, match=r"a\.csv:2"):
        resolve({"a.csv": table}, "a.csv", "b.csv")
    assert list(files(tmp_path)) == ["a.csv"]
    resolve({}, "a.csv", "b.csv", on_error=errors.append)
    assert len(errors) == 1 and (tmp_path / "b.csv").read_text() == table.replace(OLD, NEW)


def test_a_file_that_cannot_be_read_is_skipped_whole(resolve, tmp_path):
    errors = []
    resolve({"in/a.txt": OLD, "in/b.txt": b"%PDF-1"}, "in", "out", on_error=errors.append)
    assert len(errors) == 1 and set(files(tmp_path / "out")) == {".mtsp", "a.txt"}
    with pytest.raises(ConfigError, match="passages"):
        resolve({}, "in", "out", passages="pages")


def test_the_command_reads_a_pipe_and_takes_the_options(cli, frozen_folder, tmp_path):
    command = "resolve", "-", "--model", frozen_folder, "--passages", "sentences", "--out"
    cli(*command, tmp_path / "a.txt", input=f"{OLD} She sold her boat.")
    assert (tmp_path / "a.txt").read_text() == f"{NEW} Ada sold her boat."
    assert json.loads(cli(*command, "-", "--min-confidence", 1, input=OLD).stdout)["text"] == OLD
