import csv
import gzip
import json
from dataclasses import replace

import polars as pl
import pytest

import mtsp
from corpus_files import SAMPLES, clusters, one, sample, save, texts
from mtsp import MtspWarning
from mtsp.document.frame import frame
from mtsp.document.text import from_text
from mtsp.errors import OutputError
from mtsp.formats.jsonl import to_record

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
OUTPUTS = ["jsonl", "conllu", "conll", "jsonlines", "brat", "tab", "parquet", "csv", "html"]


def written(documents, path):
    mtsp.write(documents, path)
    return path.read_text(encoding="utf-8")


def predicted(document):
    """One cluster of all mentions but the second, in place of the annotation."""
    spans = [m for index, m in enumerate(document.mentions) if index != 1]
    mentions = [replace(document.span(m.start, m.end), cluster=5, type="a b") for m in spans]
    return replace(document, mentions=mentions, tasks=frozenset({"coref", "type"}), zeros=[])


@pytest.mark.parametrize("name", ["story.conllu", "gaps.conllu"])
def test_conllu_comes_back_byte_for_byte_by_way_of_json_lines(name, tmp_path):
    mtsp.write(mtsp.read(SAMPLES / name), tmp_path / "a.jsonl")
    text = written(mtsp.read(tmp_path / "a.jsonl"), tmp_path / "a.conllu")
    assert text == sample(name)


def test_a_prediction_changes_only_the_entities_of_conllu(tmp_path):
    def without_entities(text):
        rows = [line.split("\t") for line in text.split("\n") if "global.Entity" not in line]
        misc = [[i for i in row[-1].split("|") if i[:7] not in ("Entity=", "_")] for row in rows]
        return [row[:-1] for row in rows], misc

    prediction = predicted(one(SAMPLES / "story.conllu"))
    text = written(prediction, tmp_path / "a.conllu")
    assert without_entities(text) == without_entities(sample("story.conllu"))
    back = one(tmp_path / "a.conllu")
    assert (clusters(back), back.tasks) == (clusters(prediction), prediction.tasks)
    assert [(m.type, m.link, m.head) for m in back.mentions[:3]] == [
        ("a b", None, h) for h in (0, 5, 8)
    ]


def test_a_reference_to_an_entity_that_is_gone_is_dropped_aloud(tmp_path):
    with pytest.warns(MtspWarning, match="Bridge"):
        text = written(predicted(one(SAMPLES / "gaps.conllu")), tmp_path / "a.conllu")
    assert "Bridge" not in text and "\n0.1\t" in text and "\n2-3\tdel" in text


@pytest.mark.parametrize("name", ["story.conll", "french.conll"])
def test_conll2012_keeps_its_lines_and_columns(name, tmp_path):
    def cells(text, stop):
        return [line.split()[:stop] for line in text.split("\n")]

    document = one(SAMPLES / name)
    text = written(document, tmp_path / "a.conll")
    assert cells(text, -1) == cells(sample(name), -1)
    assert one(tmp_path / "a.conll") == document
    text = written(predicted(document), tmp_path / "a.conll")
    assert cells(text, 10) == cells(sample(name), 10)
    assert clusters(one(tmp_path / "a.conll")) == clusters(predicted(document))
    assert {m.type for m in one(tmp_path / "a.conll").mentions} == {"a_b"}
    untyped = replace(document, mentions=[], tasks=frozenset({"coref"}))
    assert cells(written(untyped, tmp_path / "a.conll"), -1) == cells(sample(name), -1)


def test_tac_offsets_include_their_end_and_nil_ids_differ_between_documents(tmp_path):
    story = one(SAMPLES / "story.jsonl")
    lines = written([story, replace(story, id="b")], tmp_path / "a.tab").splitlines()
    assert lines[0] == "mtsp\tM1\tZoë Marsh\tstory:0-8\tNIL00001\tPER\tNAM\t1.0"
    assert lines[7] == "mtsp\tM8\tShe\tb:22-24\tNIL00002\tPER\tPRO\t1.0"


@pytest.mark.parametrize(
    ("suffix", "lost"),
    [("conll", "links"), ("jsonlines", "dependency trees"), ("brat", "speakers"), ("tab", "tags")],
)
def test_a_writer_names_what_its_format_cannot_hold(suffix, lost, tmp_path):
    with pytest.warns(MtspWarning, match=rf"{lost} \(1 document\)"):
        mtsp.write(mtsp.read(SAMPLES / "story.conllu"), tmp_path / f"a.{suffix}")


def test_tables_have_a_row_a_mention_and_the_labels_of_every_batch(tmp_path, monkeypatch):
    monkeypatch.setattr("mtsp.formats.tables._BATCH_TOKENS", 1)
    documents = [one(SAMPLES / name) for name in ("story.jsonl", "brat.ann")]
    for name in ("a.parquet", "a.csv"):
        mtsp.write(documents, tmp_path / name)
    expected = frame(documents)
    assert "label_Role" in expected.columns
    assert pl.read_parquet(tmp_path / "a.parquet").equals(expected)
    assert pl.read_csv(tmp_path / "a.csv", schema=expected.schema).equals(expected)


@pytest.mark.parametrize("cell", ["=1+1", "+a", "-a", "@SUM(A1)", "\t=a", " =a", "\r=a", "＝1"])
def test_no_csv_cell_runs_as_a_formula(cell, tmp_path):
    document = from_text(cell, id=cell, spans=[(0, len(cell))])
    document.mentions[0].type = document.mentions[0].link = cell
    document.mentions[0].labels = {"x": cell}
    mtsp.write(document, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        (row,) = csv.DictReader(file)
    assert {row[key] for key in ("document", "type", "link", "label_x")} == {f"'{cell}"}
    assert row["text"] == f"'{cell.strip()}"


def test_a_page_shows_text_as_text(tmp_path):
    page = written(from_text("<img src=x> Ann", spans=[(12, 15)]), tmp_path / "a.html")
    assert "&lt;img src=x&gt;" in page and "<img" not in page


@pytest.mark.parametrize("suffix", OUTPUTS)
def test_a_failure_leaves_the_earlier_output_intact(suffix, tmp_path):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def failing():
        yield one(SAMPLES / "french.conll")
        raise OSError(28, "No space left on device")

    mtsp.write([], tmp_path / f"a.{suffix}")
    mtsp.write(one(SAMPLES / "story.jsonl"), tmp_path / f"a.{suffix}")
    before = contents()
    with pytest.raises(OutputError, match="No space left"):
        mtsp.write(failing(), tmp_path / f"a.{suffix}")
    assert contents() == before


def test_a_folder_of_somebody_elses_is_never_replaced(tmp_path):
    kept = save(tmp_path / "a.brat" / "annotation.conf", "[entities]")
    with pytest.raises(OutputError, match="Choose another"):
        mtsp.write(one(SAMPLES / "story.jsonl"), kept.parent)
    assert kept.read_text() == "[entities]"


def test_an_id_is_never_a_path(tmp_path):
    story = replace(one(SAMPLES / "story.jsonl"), id="../out/of.here")
    mtsp.write(story, tmp_path / "a.brat")
    assert [path.name for path in tmp_path.iterdir()] == ["a.brat"]
    back = one(tmp_path / "a.brat")
    assert (back.id, texts(back)) == (story.id, texts(story))


def test_output_is_compressed_by_its_extension(tmp_path):
    mtsp.write(mtsp.read(SAMPLES / "story.conllu"), tmp_path / "a.CONLLU.gz")
    assert gzip.decompress((tmp_path / "a.CONLLU.gz").read_bytes()).decode() == sample(
        "story.conllu"
    )
    with pytest.raises(OutputError, match=r"\.parquet"):
        mtsp.write([], tmp_path / "a.xlsx")


@pytest.mark.parametrize("count", [4_999, 5_000, 5_001, 10_000])
def test_a_long_documents_line_is_that_of_its_whole_record(tmp_path, count):
    document = from_text(
        "Zoë " * count, id='a "book"', spans=[(4 * n, 4 * n + 3) for n in range(count)]
    )
    document.extra["mentions"] = "carried"
    line = json.dumps(to_record(document), ensure_ascii=False, separators=(",", ":"))
    assert written(document, tmp_path / "book.jsonl") == line + "\n"
