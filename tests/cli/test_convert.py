import json
import signal
import subprocess
import sys
import time

import pytest

from corpus_files import SAMPLES, sample, save


def test_convert_goes_from_standard_input_to_standard_output(cli):
    result = cli("convert", "-", "--out", "-", "--to", "jsonlines", input=sample("story.conllu"))
    assert json.loads(result.stdout)["clusters"] == [[[0, 1], [5, 5], [7, 7]], [[3, 3], [7, 8]]]
    assert "warning: " in result.stderr and "links (1 document)" in result.stderr


def test_a_bad_document_stops_the_run_unless_it_is_skipped(cli, tmp_path):
    source = save(tmp_path / "in.jsonl", '{"id": "a", "text": "Hi."}\n{"id": "b"}\n{"text": "Ho."}')
    out = save(tmp_path / "out.jsonl", "earlier")
    assert f"{source}:2: " in cli("convert", source, "--out", out, status=2).stderr
    assert out.read_text() == "earlier"
    result = cli("convert", source, "--out", out, "--skip-bad", status=2)
    assert f"skipped: {source}:2: " in result.stderr
    assert [json.loads(line)["text"] for line in out.read_text().splitlines()] == ["Hi.", "Ho."]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_kill_leaves_the_earlier_output_intact(tmp_path):
    out = save(tmp_path / "out.jsonl", "earlier")
    command = [sys.executable, "-m", "mtsp", "convert", "-", "--out", out]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while process.poll() is None and len(list(tmp_path.iterdir())) < 2:
            time.sleep(0.02)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert out.read_text() == "earlier"


def test_check_prints_counts_and_lists_problems(cli, tmp_path):
    report = json.loads(cli("check", SAMPLES / "story.conllu", "--json").stdout)
    assert (report["counts"]["mentions"], report["labels"]) == (5, {"type": {"PER": 3, "GPE": 2}})
    bad = save(tmp_path / "a.jsonl", '{"text": 1}\n{"text": "Hi."}\n{"text": 2}\n')
    lines = cli("check", bad, status=2).stdout.splitlines()
    assert lines[1].split() == ["documents", "1"]
    assert [line.split(": ")[1] for line in lines[-2:]] == [f"{bad}:1", f"{bad}:3"]
