"""Damaged files. For a long run: MTSP_FUZZ_ROUNDS=20000 pytest tests/formats/test_fuzzing.py"""

import os
import random
import re
import shutil

import pytest

import mtsp
from corpus_files import ALL, SAMPLES, save
from mtsp.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
ROUNDS = int(os.environ.get("MTSP_FUZZ_ROUNDS", "60"))
SEED = os.environ.get("MTSP_FUZZ_SEED", "")
PIECES = [
    *'\t\n\r ()[]{}|-_*#%<>:;,."\\=0129²٣😀\xa0\x0b\x85\u2028\ufeff',
    *(
        "",
        "",
        "-1",
        "9" * 20,
        "9" * 5000,
        "null",
        "true",
        "1.5",
        "[]",
        "{}",
        '""',
        "%FF",
        "\\ud800",
    ),
]
SUFFIXES = ("jsonl", "conllu", "conllu", "conll", "jsonlines", "brat", "tab", "webanno")
TEXTS = {"brat.txt": "brat.ann", "forum.xml": "edl.tab", "news.sgm": "news.apf.xml"}
TEXTS |= {"novel.txt": "novel.ann", "ACEtoWIKI.txt": "news.apf.xml"}


def damaged(text, chance):
    for _ in range(chance.choice((1, 1, 2, 4))):
        unit = chance.choice(
            (r"[^\n]*\n", r"\w+|\W", r"\w+|\W", r'"[^"]*"|\[[^][]*\]|[^\t ]+?\b|.|\n')
        )
        parts = re.findall(unit, text) or [""]
        at, other = chance.randrange(len(parts)), chance.choice(parts)
        piece = chance.choice(PIECES)
        parts[at] = chance.choice(("", other, parts[at] * 2, piece, piece, parts[at] + piece))
        text = "".join(parts)
    return text


def assert_sound(document):
    size = len(document.words)
    assert all(document.words) and len(document.word_starts) == len(document.word_ends) == size
    starts = document.sentence_starts
    assert (
        starts == sorted(set(starts)) and starts[:1] == [0][:size] and all(s < size for s in starts)
    )
    assert all(-1 <= governor < size for governor in document.governors or ())
    for mention in document.mentions:
        assert 0 <= mention.start < mention.end <= size
        assert mention.text == document.text[mention.start_char : mention.end_char]
        assert mention.head is None or mention.start <= mention.head < mention.end


def assert_refused_or_usable(path, folder, suffix, **options):
    try:
        documents = list(mtsp.read(path, **options))
    except InputError as error:
        assert error.path and error.fix and len(str(error)) < 1000
        return
    for document in documents:
        assert_sound(document)
    mtsp.write(documents, folder / f"out.{suffix}")
    if documents:
        back = list(mtsp.read(folder / f"out.{suffix}", unique_ids=False))
        assert sum(bool(d.mentions) for d in back) == sum(bool(d.mentions) for d in documents)


@pytest.mark.parametrize("name", [*ALL, *TEXTS, "kept-conllu.jsonl", "kept-conll.jsonl"])
def test_a_damaged_file_is_refused_or_gives_documents_that_can_be_written(
    name, tmp_path, monkeypatch
):
    monkeypatch.setattr("os.fsync", lambda _: None)
    folder = shutil.copytree(SAMPLES, tmp_path / "samples")
    mtsp.write(mtsp.read(SAMPLES / "gaps.conllu"), folder / "kept-conllu.jsonl")
    mtsp.write(mtsp.read(SAMPLES / "french.conll"), folder / "kept-conll.jsonl")
    text = (folder / name).read_text(encoding="utf-8")
    for number in range(ROUNDS):
        chance = random.Random(f"{SEED}{name}{number}")
        save(folder / name, damaged(text, chance))
        suffix = chance.choice(SUFFIXES)
        path, links = folder / TEXTS.get(name, name), folder / "ACEtoWIKI.txt"
        assert_refused_or_usable(path, tmp_path, suffix, links=links)
