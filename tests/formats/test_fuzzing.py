"""Damaged documents are refused, or read as sound ones."""

import random
import shutil
from operator import lt

import pytest

import mtsp
from corpus_files import ALL, SAMPLES, save
from damage import ROUNDS, SEED, damaged
from mtsp.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
SUFFIXES = ("jsonl", "conllu", "conllu", "conll", "jsonlines", "brat", "tab", "webanno")
TEXTS = {"brat.txt": "brat.ann", "forum.xml": "edl.tab", "news.sgm": "news.apf.xml"}
TEXTS |= {"novel.txt": "novel.ann", "ACEtoWIKI.txt": "news.apf.xml"}
PROSE = {
    "a.txt": "OSLO (AP) Dr. Vik's co-\nfounder left.\n\nADA: \"I won't,\" 00:01 a@b.no\nBO: No.\n",
    "a.md": "---\na: b\n---\n# Ada\n\n* *She* [left](x) &amp; `won`.\n\n|a|b|\n|-|-|\n|c|d|\n",
    "a.html": "<title>A</title><script>x</script><p>Ada &amp; <b>B</b>o<br>left.<!-- c --></p>",
    "a.csv": 'id,text,year\n1,"Ada ""left"",\nBo won.",2020\n2,She came.,\n',
}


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


@pytest.mark.parametrize("name", PROSE)
def test_damaged_prose_is_refused_or_gives_sound_tokens(name, tmp_path):
    for number in range(ROUNDS):
        text = damaged(PROSE[name], random.Random(f"{SEED}{name}{number}"))
        try:
            documents = list(mtsp.read(save(tmp_path / name, text)))
        except InputError as error:
            assert error.path and error.fix
            continue
        for document in documents:
            assert_sound(document)
            starts, ends = document.word_starts, document.word_ends
            assert (starts, ends) == (sorted(starts), sorted(ends)) and all(map(lt, starts, ends))
            assert all(end <= len(document.text) for end in ends)
