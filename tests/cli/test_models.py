"""`mtsp train`, `predict`, `explain`, `info` and `demo`."""

import gzip
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import mtsp
from mtsp import sample
from trained import TEST, decisions, files

LINES = sample.TEST.read_text("utf-8").splitlines(keepends=True)
OUTSIDE = '{"id": "bad", "sentences": [["Hi"]], "mentions": [{"start": 0, "end": 9}]}\n'


@pytest.fixture
def training(sample_kb, tmp_path):
    """The arguments that train the sample model."""
    (tmp_path / "small.toml").write_text("features.bits = 14")
    data = ["--dev", sample.DEV, "--kb", sample_kb.path, "--config", tmp_path / "small.toml"]
    return ["train", *data, "--threads", 1, "--out", tmp_path / "model"]


@pytest.fixture
def model(sample_kb, sample_model_folder):
    return ["--model", sample_model_folder, "--kb", sample_kb.path]


def test_train_makes_the_model_that_python_makes(cli, training, sample_model_folder, tmp_path):
    result = cli(*training, "-", input=sample.TRAIN.read_text("utf-8"))
    assert files(tmp_path / "model") == files(sample_model_folder)
    assert result.stdout.startswith("On dev: coref.conll ") and "joint: pass 1 " in result.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"model", "small.toml"}


def test_the_options_of_train_reach_the_model(cli, training, tmp_path):
    options = "--arch cyclic --order link,coref,type --shared-weights --beam 2 --seed 7"
    cli(*training, sample.TRAIN, *options.split())
    config = json.loads(cli("info", tmp_path / "model", "--json").stdout)["config"]
    names = "arch", "order", "shared_weights", "beam", "seed"
    assert [config[name] for name in names] == ["cyclic", ["link", "coref", "type"], True, 2, 7]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--arch pipeline --pruning agnostic", "--pruning works only with --arch joint"),
        ("--pruning agnostic --alpha 2", "alpha cannot be 2"),
        ("--config nowhere.toml", "no configuration 'nowhere.toml'"),
        ("--kb nowhere", "nowhere"),
        ("--out -", "a folder cannot go to standard output"),
    ],
)
def test_bad_options_are_refused_before_the_corpus_is_read(cli, training, options, message):
    result = cli(*training, "missing.jsonl", *options.split(), status=2)
    assert message in result.stderr and len(result.stderr.splitlines()) == 1


def test_a_malformed_file_is_named_and_earlier_results_survive(
    cli, training, model, sample_model_folder, tmp_path
):
    bad, out = tmp_path / "bad.jsonl", tmp_path / "out.jsonl"
    bad.write_text("".join(LINES[:2]) + OUTSIDE, "utf-8")
    shutil.copytree(sample_model_folder, tmp_path / "model")
    out.write_text("earlier")
    before = files(tmp_path)
    for command in training, ["predict", *model, "--out", out]:
        result = cli(*command, bad, status=2)
        assert result.stderr.startswith(f"error: {bad}:3: ") and not result.stdout
        assert len(result.stderr.splitlines()) == 1 and files(tmp_path) == before


def test_predict_reads_folders_and_standard_input(cli, model, sample_model, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.jsonl.gz").write_bytes(gzip.compress("".join(LINES[:2]).encode()))
    (tmp_path / "in" / "b.JSONL").write_text("".join(LINES[2:4]), "utf-16")
    result = cli("predict", tmp_path / "in", "-", *model, "--out", "-", input="".join(LINES[4:]))
    (tmp_path / "out.jsonl").write_text(result.stdout, "utf-8")
    assert decisions(mtsp.read(tmp_path / "out.jsonl")) == decisions(sample_model.predict(TEST))
    keys = {"start", "end", "start_char", "end_char", "text", "cluster", "type", "link", "entity"}
    for record in map(json.loads, result.stdout.splitlines()):
        assert {"id", "text", "sentences"} <= set(record) and not result.stderr
        assert all(keys <= set(mention) for mention in record["mentions"])


def test_predict_can_skip_bad_documents(cli, model, tmp_path):
    bad, out = tmp_path / "bad.jsonl", tmp_path / "out.jsonl"
    bad.write_text("".join([LINES[0], OUTSIDE, "{\n", LINES[1]]), "utf-8")
    options = "--skip-bad", "--candidates", "--nil-threshold", 1
    result = cli("predict", bad, *model, "--out", out, *options, status=2)
    assert f"{bad}:2: " in result.stderr and f"{bad}:3: " in result.stderr
    first, second = mtsp.read(out)
    assert (first.id, second.id) == (TEST[0].id, TEST[1].id)
    assert first.mentions[0].link is None and first.mentions[0].candidates[0].id


def test_predict_does_not_write_over_its_input(cli, model, tmp_path):
    gold = Path(shutil.copy(sample.TEST, tmp_path))
    assert "is an input" in cli("predict", gold, *model, "--out", gold, status=2).stderr
    assert gold.read_bytes() == sample.TEST.read_bytes()


def test_predict_says_when_a_model_could_have_linked(cli, sample_model_folder):
    result = cli("predict", sample.TEST, "--model", sample_model_folder, "--out", "-")
    assert result.stderr.startswith("warning: ") and "--kb" in result.stderr


def test_prediction_imports_nothing_that_only_training_needs(cli, model, tmp_path):
    arguments = ["predict", sample.TEST, *model, "--out", tmp_path / "out.jsonl"]
    command = [sys.executable, "-X", "importtime", "-m", "mtsp", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip().split(".")[0] for line in lines}
    assert "numpy" in imported
    assert not imported & {"xgboost", "scipy", "polars", "matplotlib", "dask", "onnxruntime"}


def test_explain_and_info_print_for_people(cli, model, sample_model, sample_model_folder):
    arguments = "--document", TEST[1].id, "--mention", 0, "--task", "type"
    first, *features = cli("explain", sample.TEST, *model, *arguments).stdout.splitlines()
    expected = sample_model.explain(TEST[1], 0, "type")
    assert first == f"{expected.text!r}: {expected.chosen!r}, over {expected.runner_up!r}"
    assert len(features) == len(expected.features)
    card = cli("info", sample_model_folder).stdout
    assert "coref, type, link" in card and "24 documents" in card


def test_demo_trains_predicts_and_reports_anywhere(cli, tmp_path):
    result = cli("demo", "--out", tmp_path / "a démo")
    assert "model-labelled" in result.stdout and "CoNLL" in result.stdout
    model = mtsp.load(tmp_path / "a démo/model", kb=tmp_path / "a démo/kb")
    written = mtsp.read(tmp_path / "a démo/predicted.jsonl")
    assert decisions(written) == decisions(model.predict(TEST))
    assert (tmp_path / "a démo/report/summary.parquet").is_file()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_a_search_inside_one_document(sample_model_folder, training, tmp_path):
    """Left alone, this search takes minutes."""
    words = [word for document in TEST for word in document.words] * 150
    mentions = [
        {"start": at, "end": at + 1, "cluster": at % 2, "type": "ab"[at % 2]}
        for at in range(0, len(words), 2)
    ]
    record = {"sentences": [words[at : at + 20] for at in range(0, len(words), 20)]}
    (tmp_path / "long.jsonl").write_text(json.dumps({"id": "d", **record, "mentions": mentions}))
    slow = 'features.bits = 14\nclassifier.epochs = 1\nsvm.loss = "bcubed"\nbeam = 1000'
    (tmp_path / "small.toml").write_text(slow)
    shutil.copytree(sample_model_folder, tmp_path / "model")
    command = [sys.executable, "-m", "mtsp", *map(str, training), tmp_path / "long.jsonl"]
    # A job in the background inherits an order to ignore the signal.
    options = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            next(line for line in process.stderr if line.startswith("classifiers: type"))
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(4)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130 and "Traceback" not in process.stderr.read()
        finally:
            process.kill()
    assert files(tmp_path / "model") == files(sample_model_folder)
    assert Path(tmp_path, "model.checkpoints").is_dir()
