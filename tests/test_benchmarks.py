"""The benchmark reaches into the model, so it must be kept in step. No time is asserted."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import mtsp
from bracketed import annotated
from mtsp import sample

JOBS = Path(__file__).parents[1] / "benchmarks" / "jobs.py"

pytest.importorskip("resource")


def job(*arguments):
    command = [sys.executable, JOBS, *map(str, arguments)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def test_every_stage_of_a_prediction_is_seen(sample_kb, tmp_path):
    figures = job("stages", sample.STORY, tmp_path / "out.jsonl", sample_kb.path)
    assert set(figures["stages"]) == {
        *("read", "tokenise", "network", "features", "candidates", "search"),
        *("answers", "NIL clusters", "write"),
    }


def test_oracle_passes_follow_a_training(sample_kb, tmp_path):
    data = sample.DEV, sample.TEST, sample_kb.path, tmp_path
    job("train", *data)
    figures = job("oracle", *data, 2)
    assert figures["documents"] == 6 and len(figures["one"]) == len(figures["two"]) == 2


def script(name, *arguments):
    command = [sys.executable, JOBS.with_name(name), *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True).stdout


def test_replacements_are_scored_against_gold(tmp_path):
    marked = "[Ada|1] met [Eva|2]. [She|1] sat. [She|{}] ate. [She|2] left. [She|{}] sang."
    predicted = annotated(marked.format(1, 3))
    for mention, value in zip(predicted.mentions, [1, 1, 0.9, 0.6, 0.9, 1], strict=True):
        mention.confidence["entity"] = value
    mtsp.write([annotated(marked.format(2, 2))], tmp_path / "gold.jsonl")
    mtsp.write([predicted], tmp_path / "predicted.jsonl")
    lines = script("rewriting.py", tmp_path / "gold.jsonl", tmp_path / "predicted.jsonl")
    assert "| 0 | 3 | 80.0 | 66.7 | 50.0 |" in lines
    assert "| 0.7 | 2 | 90.0 | 100.0 | 50.0 |" in lines


def test_the_servers_benchmark_runs(frozen_folder):
    pytest.importorskip("fastapi")
    options = "--model", frozen_folder, "--requests", 40, "--tokens", 30
    assert script("server.py", sample.DEV, *options).startswith("40 requests")
