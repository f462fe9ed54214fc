"""The benchmark reaches into the model, so it must be kept in step. No time is asserted."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from mtsp import sample

JOBS = Path(__file__).parents[1] / "benchmarks" / "jobs.py"

pytest.importorskip("resource")


def job(*arguments):
    command = [sys.executable, JOBS, *map(str, arguments)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def test_every_stage_of_a_prediction_is_seen(sample_kb, tmp_path):
    figures = job("stages", sample.STORY, tmp_path / "out.jsonl", sample_kb.path)
    assert set(figures["stages"]) == {
        *("read", "tokenise", "detect", "features", "candidates", "search"),
        *("answers", "NIL clusters", "write"),
    }


def test_oracle_passes_follow_a_training(sample_kb, tmp_path):
    data = sample.DEV, sample.TEST, sample_kb.path, tmp_path
    job("train", *data)
    figures = job("oracle", *data, 2)
    assert figures["documents"] == 6 and len(figures["one"]) == len(figures["two"]) == 2
