import json

import pytest

import mtsp
from mtsp import sample


def test_json_has_the_documented_shape(cli):
    result = cli("evaluate", sample.TEST, "-", "--json", input=sample.TEST.read_text())
    scores = json.loads(result.stdout)
    for metric in ("muc", "bcub", "ceafe", "ceafm", "lea", "blanc"):
        assert scores["coref"][metric] == pytest.approx(
            {"recall": 100, "precision": 100, "f1": 100}
        )
    assert {"accuracy", "precision", "recall", "f1"} <= scores["link"].keys()
    assert scores["coref"]["conll"] == scores["type"]["accuracy"] == scores["nerlc"] == 100
    assert result.stderr == ""


def test_a_table_is_printed_and_a_report_written(cli, tmp_path):
    from mtsp.kb import build

    build([sample.KB], tmp_path / "kb")
    documents = list(mtsp.read(sample.TEST))
    documents[0].mentions[0].link = "Elsewhere"
    mtsp.write(documents, tmp_path / "gold.jsonl")
    options = "--kb", tmp_path / "kb", "--out", tmp_path / "report", "--no-singletons"
    table = cli("evaluate", tmp_path / "gold.jsonl", sample.TEST, *options).stdout
    assert "without singletons" in table and "not in the knowledge base" in table
    assert "Elsewhere" in (tmp_path / "report" / "report.html").read_text()


def test_other_documents_are_an_error_that_names_the_file(cli, tmp_path):
    result = cli("evaluate", sample.TRAIN, sample.TEST, "--out", tmp_path / "report", status=2)
    assert result.stderr.startswith(f"error: {sample.TEST}: the gold has 24 documents")
    assert not result.stdout and not any(tmp_path.iterdir())


def test_a_gold_without_mentions_is_an_error(cli):
    assert "no mentions" in cli("evaluate", sample.STORY, sample.STORY, status=2).stderr


def test_a_folder_that_is_no_report_is_not_replaced(cli, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    cli("evaluate", sample.TEST, sample.TEST, "--out", tmp_path, status=2)
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.txt"]
