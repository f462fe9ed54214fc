"""With `on_error`, a bad record costs that record and no other."""

import json
import random

import pytest

import mtsp
from commands import run
from corpus_files import sample, save
from mtsp.errors import InputError
from mtsp.formats import Limits

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
IDS = ["d0", "d1", "d2", "d3", "d4"]
STORY = {"id": "story", "text": "Zoë left.", "tags": [{"a": 1}]}
# What opens the file, a record, what stands between two, and what closes the file.
LAYOUTS = {
    "a.jsonl": ("", sample("story.jsonl"), "", ""),
    "no-extension": ("", sample("story.jsonl"), "", ""),
    "a.jsonlines": ("", sample("story.jsonlines"), "", ""),
    "lines.json": ("[\n", json.dumps(STORY, ensure_ascii=False), ",\n", "\n]"),
    "indented.json": ("[\n", json.dumps(STORY, ensure_ascii=False, indent=2), ",\n", "\n]"),
    "a.conllu": ("", sample("story.conllu"), "", ""),
    "a.conll": ("", sample("story.conll"), "", ""),
    "a.csv": ("id,text\n", 'story,"Zoë\nleft."\n', "", ""),
    "a.tab": ("", "run\tQ\tZoë left\tstory:0-7\tNIL1\tPER\tNAM\t1.0\n", "", ""),
}
DAMAGE = {"byte": b"l\xebft", "undefined": b"l\x81ft", "zero": b"le\0ft", "zeros": bytes(5000)}


def written(folder, name, bad, change, encoding="utf-8"):
    opening, record, between, closing = LAYOUTS[name]
    records = [record.replace("story", id).encode(encoding) for id in IDS]
    before = (opening.encode() + b"".join(r + between.encode() for r in records[:bad])).count(b"\n")
    lines = range(before + 1, before + records[bad].count(b"\n") + 2)
    records[bad] = change(records[bad])
    opening, between, closing = (part.encode(encoding) for part in (opening, between, closing))
    return save(folder / name, opening + between.join(records) + closing), lines


def survivors(path, **options):
    errors = []
    documents = mtsp.read(path, on_error=errors.append, **options)
    return [document.id.removesuffix("_0") for document in documents], errors


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_damaged_record_is_named_and_the_others_are_read(name, tmp_path, monkeypatch):
    chance = random.Random(name)
    for bad in 0, 2, 4:
        for kind, damage in DAMAGE.items():
            monkeypatch.setattr("mtsp.textio._CHUNK", chance.choice([2000, 1 << 18]))
            path, lines = written(tmp_path, name, bad, lambda r, d=damage: r.replace(b"left", d))
            ids, errors = survivors(path)
            assert ids == IDS[:bad] + IDS[bad + 1 :], (bad, kind)
            assert len(errors) == 1 and errors[0].line in lines, (bad, kind)
            with pytest.raises(InputError, match="byte"):
                list(mtsp.read(path))


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_record_past_a_limit_is_skipped_alone(name, tmp_path, monkeypatch):
    monkeypatch.setattr("mtsp.textio._CHUNK", 1000)
    path, _ = written(tmp_path, name, 1, lambda record: record.replace(b"left", b"x" * 9000))
    for limits in [Limits(line_mb=0.004), Limits(document_mb=0.004)][: 1 if "tab" in name else 2]:
        ids, (error,) = survivors(path, limits=limits)
        assert ids == ["d0", "d2", "d3", "d4"] and "raise --max-" in str(error)


@pytest.mark.parametrize("name", ["a.jsonl", "a.conllu", "a.conll", "a.csv", "a.tab"])
def test_debris_between_records_costs_none_of_them(name, tmp_path):
    path, _ = written(tmp_path, name, 1, lambda record: record + b"\0\0\0\n")
    ids, errors = survivors(path)
    assert (ids, len(errors)) == (IDS, 1)


@pytest.mark.parametrize("name", ["lines.json", "indented.json"])
@pytest.mark.parametrize("edit", [(b"]", b""), (b"}", b""), (b"[", b"}}"), (b'"a"', b'"a')])
def test_unbalanced_json_is_skipped_up_to_the_next_object(name, edit, tmp_path):
    ids, errors = survivors(written(tmp_path, name, 1, lambda record: record.replace(*edit))[0])
    assert ids == ["d0", "d2", "d3", "d4"] and errors


def test_half_a_character_in_utf16_is_skipped_alone(tmp_path):
    halved = "left".encode("utf-16-le"), b"\x00\xd8"
    path, _ = written(tmp_path, "a.jsonl", 1, lambda r: r.replace(*halved), "utf-16-le")
    assert survivors(save(path, b"\xff\xfe" + path.read_bytes()))[0] == ["d0", "d2", "d3", "d4"]


def test_the_command_says_how_many_it_skipped_and_where(tmp_path):
    path, _ = written(tmp_path, "a.jsonl", 1, lambda record: b"\0\n" + record + b"\xff\n")
    status, out, error = run("convert", path, "--skip-bad", "--out", "-")
    assert (status, out.count("\n")) == (2, 5)
    assert f"{path}:2: " in error and f"{path}:4: " in error and "skipped 2 " in error
