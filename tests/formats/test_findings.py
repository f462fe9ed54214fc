"""What fuzzing and oversized files found, each as its smallest case."""

import json
from dataclasses import replace

import pytest

import mtsp
from corpus_files import SAMPLES, clusters, edited, one, save
from mtsp import MtspWarning
from mtsp.errors import InputError
from mtsp.formats import Limits

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")


def test_a_declared_field_needs_a_name(tmp_path):
    with pytest.raises(InputError, match="an empty field"):
        one(edited(tmp_path, "story.conllu", "-other-", "--"))


@pytest.mark.parametrize("suffix", ["conllu", "brat"])
@pytest.mark.parametrize("labels", [{"": "a"}, {"a" * 5000: "b"}], ids=["empty", "long"])
def test_any_name_of_a_label_can_be_written(labels, suffix, tmp_path):
    document = one(SAMPLES / "story.jsonl")
    document.mentions[0].labels = labels
    mtsp.write(document, tmp_path / f"a.{suffix}")
    assert clusters(one(tmp_path / f"a.{suffix}")) == clusters(document)


def test_an_id_may_end_like_an_extension(tmp_path):
    mtsp.write(replace(one(SAMPLES / "story.jsonl"), id="news.apf"), tmp_path / "a.brat")
    assert one(tmp_path / "a.brat").id == "news.apf"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("gaps.conllu", '"0.1\\t', '"0.-1\\t'),
        ("gaps.conllu", "# sent_id", "sent_id"),
        ("gaps.conllu", '"fields":"eid-', '"fields":"eid--'),
        ("french.conll", "\\t2\\tnsubj", "\\tx\\tnsubj"),
        ("french.conll", "rire", "ri\\nre"),
    ],
)
def test_kept_lines_that_were_edited_never_make_an_unreadable_file(name, old, new, tmp_path):
    mtsp.write(one(SAMPLES / name), path := tmp_path / "a.jsonl")
    text = path.read_text(encoding="utf-8")
    assert old in text
    document = one(save(path, text.replace(old, new)))
    with pytest.warns(MtspWarning, match="no longer fit|conll2012'"):
        mtsp.write(document, tmp_path / name)
    assert clusters(one(tmp_path / name)) == clusters(document)


def test_json_too_deep_to_print_is_still_named(tmp_path):
    with pytest.raises(InputError, match='"text" is'):
        one(save(tmp_path / "a", json.dumps({"text": 0}).replace("0", "[" * 1010 + "]" * 1010)))


@pytest.mark.parametrize(
    ("name", "start", "cell"),
    [
        ("a.conll", "#begin document\n", "ab "),
        ("a.conll", "#begin document\n0 a ", "(1)"),
        ("a.tsv", "#FORMAT=WebAnno TSV 3.3\n1-1\t0-1\ta", "\tab"),
        ("a.tab", "r\tm\ta\td:1-1\tNIL1\t", "ab\t"),
        ("a.ann", "T1\tX 0 1\ta\n*\tcoref", " T1"),
    ],
)
def test_a_row_of_countless_cells_is_refused_before_it_is_split(name, start, cell, tmp_path):
    with pytest.raises(InputError, match="--max-tokens"):
        one(save(tmp_path / name, start + cell * 30_000), limits=Limits(tokens=1000))


def test_an_invisible_character_may_lie_between_the_edges_of_mentions(tmp_path):
    save(tmp_path / "a.txt", "her\u200b city")
    path = save(tmp_path / "a.ann", "T1\tX 0 3\nT2\tX 0 9\nT3\tX 5 9\n")
    assert [m.text for m in one(path).mentions] == ["her\u200b city", "her", "city"]
    with pytest.raises(InputError, match=r"a\.ann:1: .*only white space"):
        one(save(path, "T1\tX 3 4\n"))


def test_a_mention_of_white_space_never_makes_an_unreadable_tac_file(tmp_path):
    text = '{"doc_key": "d", "sentences": [["Ada", "\\u00a0"]], "clusters": [[[0, 0], [1, 1]]]}'
    with pytest.warns(mtsp.MtspWarning, match="mentions of white space"):
        mtsp.write(mtsp.read(save(tmp_path / "a.jsonlines", text)), tmp_path / "a.tab")
    assert [m.text for d in mtsp.read(tmp_path / "a.tab") for m in d.mentions] == ["Ada"]
