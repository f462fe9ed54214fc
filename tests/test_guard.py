"""No command and no call harms a file that it did not write."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mtsp
from commands import run, snapshot
from corpus_files import SAMPLES, one, sample, save
from mtsp import MtspWarning, atomic
from mtsp.errors import InputError, OutputError

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
BAD = '{"id": "z", "text": "PRECIOUS",}\n'


@pytest.fixture
def story():
    return one(SAMPLES / "story.jsonl")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, sample_model_folder):
    """Inputs that every command would change: each has gold, or a bad record, or both."""
    root = tmp_path_factory.mktemp("guard") / "root"
    save(root / "c" / "gold.jsonl", BAD + sample("story.jsonl"))
    mtsp.write(one(SAMPLES / "story.jsonl"), root / "b.brat")
    mtsp.write(one(SAMPLES / "story.jsonl"), root / "t.tab")
    shutil.copytree(sample_model_folder, root / "m")
    (root / "to-c").symlink_to("c")
    (root / "to-b.brat").symlink_to("b.brat")
    (root / "link.jsonl").symlink_to("c/gold.jsonl")
    return root


GOLD = ["c/gold.jsonl", "./c/../c/gold.jsonl", "to-c/gold.jsonl", "link.jsonl"]
PAIRS = st.one_of(
    st.tuples(st.sampled_from([*GOLD, "c", "to-c", "c/"]), st.sampled_from([*GOLD, "c", "to-c/"])),
    st.tuples(
        st.sampled_from(["b.brat", "to-b.brat", "b.brat/story.ann"]),
        st.sampled_from(["b.brat", "to-b.brat", "b.brat/story.txt", "b.brat/story.ann"]),
    ),
    st.tuples(st.just("t.tab"), st.sampled_from(["t.tab", "t.source", "t.source/story.txt"])),
)


@settings(max_examples=80)
@given(
    pair=PAIRS,
    command=st.sampled_from(["convert", "predict"]),
    to=st.sampled_from([None, "jsonl", "conllu", "brat", "tac", "webanno"]),
)
def test_no_command_changes_an_input(corpus, pair, command, to):
    work = corpus.with_name("work")
    shutil.rmtree(work, ignore_errors=True)
    shutil.copytree(corpus, work, symlinks=True)
    before = {name: data for name, data in snapshot(work).items() if ".mtsp" not in name}
    source, out = (f"{work}/{path}" for path in pair)
    options = ["--model", work / "m", "--threads", 1] if command == "predict" else []
    result = run(command, source, "--out", out, "--skip-bad", *options, *["--to", to] * bool(to))
    after = snapshot(work)
    assert {name: after.get(name) for name in before} == before, result
    assert not any(atomic.is_partial(part) for name in after for part in Path(name).parts)


@settings(max_examples=40)
@given(
    pair=PAIRS, command=st.sampled_from(["resolve", "entities", "evaluate", "train", "kb build"])
)
def test_nor_does_any_other_command(corpus, pair, command):
    work = corpus.with_name("work")
    shutil.rmtree(work, ignore_errors=True)
    shutil.copytree(corpus, work, symlinks=True)
    before = snapshot(work)
    source, out = (f"{work}/{path}" for path in pair)
    options = {
        "resolve": ["--model", work / "m", "--threads", 1],
        "evaluate": [source],
        "train": ["--from", work / "m", "--threads", 1],
    }.get(command, [])
    skips = ["--skip-bad"] * (command != "kb build")
    result = run(*command.split(), source, *options, "--out", out, *skips)
    after = snapshot(work)
    assert {name: after.get(name) for name in before} == before, result
    assert "Usage" not in result.error


def test_a_model_is_an_input_too_but_results_may_lie_beside_it(corpus, tmp_path):
    model = shutil.copytree(corpus / "m", tmp_path / "m")
    predict = ["predict", SAMPLES / "story.jsonl", "--model", model, "--threads", 1, "--out"]
    assert "is an input" in run(*predict, model / "model.json").error
    assert snapshot(model) == snapshot(corpus / "m")
    assert [run(*predict, model / "a.jsonl").status for _ in range(2)] == [0, 0]


def test_a_file_is_written_over_itself_only_if_nothing_is_lost(sample_model, tmp_path):
    path = save(tmp_path / "a.jsonl", '{"id": "a", "text": "Ada left.", "n": [1.5]}\n')
    mtsp.write((replace(d, extra=d.extra | {"m": 1}) for d in mtsp.read(path)), path)
    assert one(path).extra == {"n": [1.5], "m": 1}
    before = save(path, sample("story.jsonl")).read_bytes()
    for changed in (
        lambda: sample_model.predict(mtsp.read(path), threads=1),
        lambda: (replace(d, mentions=[]) for d in mtsp.read(path)),
        lambda: filter(lambda _: False, mtsp.read(tmp_path)),
    ):
        with pytest.raises(OutputError, match="is an input"):
            mtsp.write(changed(), path)
        assert snapshot(tmp_path) == {"a.jsonl": before}
    mtsp.write([replace(d, mentions=[]) for d in mtsp.read(path)], path)
    assert one(path).mentions == []


@pytest.mark.parametrize(("name", "folder"), [("a.brat", "a.brat"), ("a.tab", "a.source")])
def test_writing_a_folder_again_replaces_only_its_own_files(name, folder, story, tmp_path):
    out, folder = tmp_path / name, tmp_path / folder
    mtsp.write([story, replace(story, id="old")], out)
    mine = {".git/HEAD": b"x", "visual.conf": b"y", "mine.txt": b"z"}
    for file, data in mine.items():
        save(folder / file, data)
    mtsp.write(story, out)
    assert mine.items() <= snapshot(folder).items() and not list(folder.glob("old.*"))
    before = snapshot(tmp_path)
    with pytest.raises(OutputError, match=r"mine\.txt: was not written by mtsp"):
        mtsp.write(replace(story, id="mine"), out)
    assert snapshot(tmp_path) == before
    corrected = save(folder / "story.txt", "Corrected.")
    with pytest.raises(OutputError, match=r"story\.txt: was changed"):
        mtsp.write(story, out)
    assert corrected.read_text() == "Corrected."


def test_a_folder_without_a_listing_keeps_all_that_is_not_written_again(story, tmp_path):
    for name in (".mtsp", "story.ann", "mine.ann"):
        save(tmp_path / "a.brat" / name, "")
    with pytest.warns(MtspWarning, match=r"mine\.ann"):
        mtsp.write(story, tmp_path / "a.brat")
    assert (tmp_path / "a.brat/mine.ann").exists() and one(tmp_path / "a.brat/story.ann").mentions


def test_another_programs_report_is_not_taken_for_ours(story, tmp_path):
    save(tmp_path / "report.json", '{"quarter": 3}')
    with pytest.raises(OutputError, match="that mtsp wrote"):
        mtsp.evaluate([story], [story]).write(tmp_path)
    assert snapshot(tmp_path) == {"report.json": b'{"quarter": 3}'}


def test_a_new_knowledge_base_keeps_files_that_are_named_like_its_own(tmp_path):
    table = save(tmp_path / "a.csv", "id,name\n1,Ada\n")
    mtsp.kb.build(table, tmp_path / "kb", threads=1)
    mine = save(tmp_path / "kb" / "mine.data", "mine")
    mtsp.kb.build(table, tmp_path / "kb", threads=1)
    assert mine.read_text() == "mine"


def test_partitions_never_displace_a_users_file_or_correction(sample_model, tmp_path):
    inputs, out = tmp_path / "in", tmp_path / "out"
    save(inputs / "a.jsonl", sample("story.jsonl"))
    mtsp.predict_files(sample_model, inputs, out, threads=1)
    save(out / "b.jsonl", "mine")
    extra, before = save(inputs / "b.jsonl", sample("story.jsonl")), snapshot(out)
    with pytest.raises(OutputError, match=r"b\.jsonl: was not written by mtsp"):
        mtsp.predict_files(sample_model, inputs, out, threads=1)
    with pytest.raises(OutputError, match="holds the input"):
        mtsp.predict_files(sample_model, [out, SAMPLES / "story.conllu"], out, threads=1)
    assert snapshot(out) == before
    extra.unlink()
    save(out / "a.jsonl", "corrected")
    with pytest.warns(MtspWarning, match="is kept as"):
        mtsp.predict_files(sample_model, inputs, out, threads=1)
    assert b"corrected" in snapshot(out).values()


def test_partitions_of_a_run_that_stopped_are_not_read_as_whole(sample_model, tmp_path):
    inputs, out = tmp_path / "in", tmp_path / "all" / "out"
    save(inputs / "a.jsonl", sample("story.jsonl"))
    bad = save(inputs / "b.jsonl", BAD)
    with pytest.raises(InputError):
        mtsp.predict_files(sample_model, inputs, out, threads=1)
    for folder in out, out.parent:
        with pytest.raises(InputError, match="did not finish"):
            list(mtsp.read(folder))
    with pytest.warns(MtspWarning, match="did not finish"):
        one(out / "a.jsonl")
    bad.unlink()
    mtsp.predict_files(sample_model, inputs, out, threads=1)
    assert one(out).id == "story"


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(
    ("ending", "name"),
    [("SIGTERM", "a.tab"), ("SIGHUP", "a.brat"), ("SIGINT", "a.jsonl"), ("SIGKILL", "a.tab")],
)
def test_a_signal_leaves_the_earlier_output_and_nothing_else(ending, name, story, tmp_path):
    script = (
        "import signal, sys, time, mtsp\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        "def slow():\n    print(flush=True)\n    time.sleep(60)\n    yield\n"
        "mtsp.write(slow(), sys.argv[1])"
    )
    mtsp.write(story, tmp_path / name)
    before = snapshot(tmp_path), sorted(tmp_path.iterdir())
    command = [sys.executable, "-c", script, tmp_path / name]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        busy = sorted(tmp_path.iterdir())
        mtsp.write(story, tmp_path / name)
        assert sorted(tmp_path.iterdir()) == busy != before[1]
        process.send_signal(signal.Signals[ending])
    assert process.returncode == -signal.Signals[ending]
    if ending == "SIGKILL":
        mtsp.write(story, tmp_path / name)
    assert (snapshot(tmp_path), sorted(tmp_path.iterdir())) == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_waits_until_a_folder_is_in_place(story, tmp_path, monkeypatch):
    def interrupted(path, target):
        os.rename(path, target)  # noqa: PTH104
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.001)

    mtsp.write(story, tmp_path / "a.brat")
    save(tmp_path / "a.brat" / "visual.conf", "mine")
    before = snapshot(tmp_path)
    monkeypatch.setattr(Path, "rename", interrupted)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        mtsp.write(story, tmp_path / "a.brat")
    signal.signal(signal.SIGINT, earlier)
    assert snapshot(tmp_path) == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("command", [["check"], ["convert", "--out", "-"]])
def test_a_full_standard_output_is_one_message(command):
    with Path("/dev/full").open("w") as full:
        arguments = [sys.executable, "-m", "mtsp", *command, SAMPLES / "story.jsonl"]
        result = subprocess.run(arguments, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "No space left" in result.stderr


def test_control_characters_from_a_file_are_escaped(tmp_path):
    steering = "\x1b[31m\x9b\r\u202e"
    save(tmp_path / "in" / f"a{steering}.txt", "hello there\0")
    mention = {"start": 0, "end": 1, "type": steering, "labels": {steering: "x"}}
    save(tmp_path / "in/b.jsonl", json.dumps({"sentences": [["Ada"]], "mentions": [mention]}))
    for command in ["check"], ["convert", "--skip-bad", "--out", tmp_path / "a.conll"]:
        _, out, error = run(*command, tmp_path / "in")
        assert "\\u001b[31m" in error and set(out + error).isdisjoint("\x1b\x9b\r\u202e")
    assert steering in json.loads(run("check", tmp_path / "in", "--json").out)["labels"]
