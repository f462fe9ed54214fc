import bz2
import gzip
import json
import lzma
import re
import subprocess
import sys
import unicodedata

import pytest

import mtsp
from corpus_files import ALL, SAMPLES, clusters, edited, one, sample, save
from mtsp import MtspWarning, formats
from mtsp.errors import ConfigError, InputError
from mtsp.formats import Limits
from mtsp.textio import TextFile

SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "extra blank lines": lambda text: ("\n\n" + text.replace("\n", "\n\n")).encode(),
    "no blank lines": lambda text: re.sub("\n+", "\n", text).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "spaces for tabs": lambda text: text.replace("\t", "    ").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode(), preset=0),
}


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@pytest.mark.parametrize("name", ALL)
def test_a_file_as_people_save_it_reads_like_a_clean_one(name, tmp_path):
    folder = tmp_path / "Mes données"
    edited(folder, name, "\n", "\n").unlink()
    stem, _, suffix = name.partition(".")
    for saving, change in SAVINGS.items():
        path = save(folder / f"{stem}.{suffix.upper()}", change(sample(name)))
        assert one(path) == one(SAMPLES / name), saving


@pytest.mark.parametrize(
    ("text", "name"),
    [("brat.txt", "brat.ann"), ("forum.xml", "edl.tab"), ("news.sgm", "news.apf.xml")],
)
@pytest.mark.parametrize("saving", ["crlf", "cr", "mark", "utf-16", "gzip"])
def test_the_text_of_stand_off_annotations_may_be_saved_in_any_way(text, name, saving, tmp_path):
    save(edited(tmp_path, text, "\n", "\n"), SAVINGS[saving](sample(text)))
    assert one(tmp_path / name) == one(SAMPLES / name)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(b"Ann left. " * 500, mtime=0)[:-20], "cut off"),
        (b"PK\x03\x04rest", "zip archive"),
        (b"%PDF-1.7", "PDF"),
        (b"one\ntwo\0\n", ":2: holds a zero byte"),
        ("Анна уехала из города.".encode("cp1251"), "--encoding"),
    ],
)
def test_what_is_not_readable_text_is_refused_by_name(data, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        one(save(tmp_path / "a.txt", data))


@pytest.mark.parametrize("name", ["brat.ann", "brat.txt", "edl.tab", "story.tsv", "news.apf.xml"])
def test_decomposed_accents_still_match(name, tmp_path):
    save(edited(tmp_path, name, "ë", "ë"), unicodedata.normalize("NFD", sample(name)))
    name = name.replace(".txt", ".ann")
    assert clusters(one(tmp_path / name)) == clusters(one(SAMPLES / name))


def test_numbers_as_data_frames_and_spreadsheets_write_them_are_read(tmp_path):
    assert one(edited(tmp_path, "story.jsonl", ": 9,", ": 9.0,")) == one(SAMPLES / "story.jsonl")
    assert one(edited(tmp_path, "edl.tab", "1.0", "0,5")).mentions[0].confidence == {"link": 0.5}
    with pytest.raises(InputError, match="Between tabs"):
        one(save(tmp_path / "edl.tab", sample("edl.tab").replace("\t", ";")))


@pytest.mark.parametrize(
    ("name", "doubt"), [("a.xml", "as plain text"), ("a.conllu", "no documents")]
)
def test_a_doubtful_file_gets_a_warning(name, doubt, tmp_path):
    with pytest.warns(MtspWarning, match=doubt):
        list(mtsp.read(save(tmp_path / name, "# id,text\n")))


def test_an_encoding_can_be_named(tmp_path):
    path = save(tmp_path / "a.txt", "Анна уехала".encode("cp1251"))
    assert one(path, encoding="cp1251").words == ["Анна", "уехала"]


def test_lines_do_not_depend_on_where_blocks_end(tmp_path, monkeypatch):
    text = "é😀\r\nab\rc\u2028d\n\n" * 9
    path = save(tmp_path / "a", text)
    for size in range(1, 9):
        monkeypatch.setattr("mtsp.textio._CHUNK", size)
        assert list(TextFile(path).lines()) == ["é😀", "ab", "c\u2028d", ""] * 9


def test_documents_do_not_depend_on_where_blocks_end(tmp_path, monkeypatch):
    path = save(tmp_path / "a", sample("story.conllu") + "# above\n\ufeff" + sample("gaps.conllu"))
    whole = list(mtsp.read(path))
    assert [document.id for document in whole] == ["story", "gaps"]
    monkeypatch.setattr("mtsp.textio._CHUNK", 7)
    assert list(mtsp.read(path)) == whole


def test_a_folder_gives_its_documents_in_order_and_each_once(tmp_path):
    for name in ("brat.ann", "brat.txt", "edl.tab", "forum.xml", "news.apf.xml", "news.sgm"):
        save(tmp_path / name, sample(name))
    for name in ("b/x.txt", "b/notice-1.txt", "a/x.TXT", "README.md", ".hidden", "annotation.conf"):
        save(tmp_path / name, "Ann left.")
    save(tmp_path / "photo.jpg", b"\xff\xd8\0\0")
    with pytest.warns(MtspWarning, match="left out the files.*photo.jpg"):
        ids = [document.id for document in mtsp.read(tmp_path)]
    assert ids == ["forum", "brat", "NEWS_1", "a/x", "b/notice-1", "b/x"]


def test_an_empty_folder_a_missing_file_and_an_unknown_format_are_errors(tmp_path):
    with pytest.raises(InputError, match="holds no documents"):
        one(tmp_path)
    with pytest.raises(InputError, match="cannot read"):
        one(tmp_path / "missing.jsonl")
    with pytest.raises(ConfigError, match="conllu"):
        one(SAMPLES / "story.jsonl", format="word")


def test_a_repeated_id_names_both_places(tmp_path):
    path = save(tmp_path / "a", sample("story.jsonl") * 2)
    with pytest.raises(InputError, match=r"a:2: .*'story' is also at .*a:1"):
        list(mtsp.read(path))


@pytest.mark.parametrize("name", ["story.jsonl", "story.conllu", "story.conll", "story.jsonlines"])
def test_a_bad_document_is_skipped_and_the_next_is_read(name, tmp_path):
    good = sample(name)
    bad = good.replace("e1)", "e5)").replace(" 7)", " 5)").replace("]]", "]")
    path = save(tmp_path / "a", good.replace("story", "a") + bad + good.replace("story", "c"))
    errors = []
    assert [document.id[0] for document in mtsp.read(path, on_error=errors.append)] == ["a", "c"]
    assert len(errors) == 1 and errors[0].line > good.count("\n")


@pytest.mark.parametrize("name", ALL)
def test_every_reader_keeps_to_the_limits(name):
    for limits, option in (
        (Limits(tokens=6), "--max-tokens"),
        (Limits(document_mb=1e-4), "--max-document-mb"),
        (Limits(line_mb=1e-5), "--max-line-mb"),
    ):
        with pytest.raises(InputError, match=option):
            one(SAMPLES / name, limits=limits)


def test_the_limits_on_nesting_and_decompression_can_be_raised(tmp_path):
    spans = [{"start": 0, "end": 1}] * 101
    deep = {"text": "a", "x": json.loads("[" * 101 + "]" * 101)}
    for record in ({"sentences": [["a"]], "mentions": spans}, deep):
        path = save(tmp_path / "a", json.dumps(record))
        with pytest.raises(InputError, match="--max-nesting"):
            one(path)
        assert one(path, limits=Limits(nesting=102)).words == ["a"]
    path = save(tmp_path / "a.gz", gzip.compress(b"word " * 1000))
    with pytest.raises(InputError, match="--max-decompressed-mb"):
        one(path, limits=Limits(decompressed_mb=0.001))
    assert len(one(path).words) == 1000


@pytest.mark.parametrize("name", ["story.jsonl", "story.conllu", "story.conll"])
def test_a_document_arrives_before_the_rest_of_its_file_is_read(name, tmp_path):
    text = "".join(sample(name).replace("story", f"d{n}") for n in range(3000))
    documents = mtsp.read(save(tmp_path / "a", text + "\0"))
    assert clusters(next(documents)) == clusters(one(SAMPLES / name))


def test_check_lists_every_fault_of_a_document(tmp_path):
    text = sample("story.conllu").replace("Entity=e1)", "_").replace("\t2\tobj", "\t9\tobj")
    summary = formats.check([save(tmp_path / "a", text), SAMPLES / "french.conll"])
    assert [error.line for error in summary.errors] == [8, 20]
    assert (summary.counts["tokens"], summary.counts["singletons"]) == (7, 1)
    assert summary.labels == {"type": {"PER": 1}}
    assert "give some mentions no type" in summary.warnings[0]


def test_reading_and_writing_import_no_heavy_library(tmp_path):
    code = (
        "import sys, mtsp; mtsp.write(mtsp.read(sys.argv[1]), sys.argv[2]);"
        "print({'polars', 'numpy', 'pydantic', 'jinja2'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, SAMPLES / "story.conllu", tmp_path / "a.jsonl"]
    assert subprocess.check_output(command, text=True).strip() == "set()"
