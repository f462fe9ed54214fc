"""One file on a real cluster gives what it gives without one."""

import json
import os
import signal

import polars as pl
import pytest

import mtsp
from commands import run, snapshot
from mtsp import sample
from mtsp.cluster import Workers

pytest.importorskip("distributed")
TEXTS = [document.text for document in mtsp.read(sample.DEV)] * 3
TEXTS += ['Ada Vik said,\n"100%b of London is %s." She left.', "<p>Ada Vik <b>won</b>.</p>", ""]


@pytest.fixture(autouse=True)
def small_tasks(monkeypatch):
    monkeypatch.setattr("mtsp.cluster.sharing._CHARACTERS", (500, 500))
    monkeypatch.setattr("mtsp.cluster.partitions._SHARED_BYTES", 1000)


def news(path):
    table = pl.DataFrame({"text": TEXTS}).with_row_index("page")
    writers = {".csv": table.write_csv, ".parquet": table.write_parquet}
    writers.get(path.suffix, table.write_ndjson)(path)
    return path


@pytest.mark.parametrize(
    ("source", "out"),
    [
        ("news.csv", "out.jsonl.gz"),
        ("news.parquet", "out.csv"),
        ("news.jsonl", "out.parquet"),
        ("news.csv", "out.conllu"),
        ("test.conllu", "out.jsonl"),
    ],
)
def test_the_output_is_the_same_byte_for_byte(source, out, arguments, address, tmp_path):
    file = tmp_path / source
    mtsp.write(mtsp.read(sample.TEST), file) if source == "test.conllu" else news(file)
    options = ("--model", "default", "--kb", "wikipedia") if "news" in source else arguments
    local = run("predict", file, "--out", tmp_path / out, *options)
    expected = (tmp_path / out).read_bytes()
    (tmp_path / out).unlink()
    far = run("predict", file, "--out", tmp_path / out, *options, "--cluster", address)
    assert far == local and far.status == 0
    assert (tmp_path / out).read_bytes() == expected


@pytest.mark.parametrize("skip", [[], ["--skip-bad"]])
def test_bad_records_and_warnings_are_reported_alike(skip, address, tmp_path):
    lines = [json.dumps({"id": at, "text": text, "tasks": 1}) for at, text in enumerate(TEXTS)]
    lines[7], lines[12], lines[15] = '{"text": ', lines[2], '{"id": "textless"}'
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    command = "predict", tmp_path / "in.jsonl", "--out", "-", *skip
    local, far = run(*command, "--threads", 1), run(*command, "--cluster", address)
    assert (far.status, far.error) == (2, local.error)
    assert "in.jsonl:8" in far.error and far.error.count('"tasks" is left out') == 1
    if skip:
        assert "is also at" in far.error and far.out.count("\n") == len(TEXTS) - 3
        assert far.out == local.out


def test_a_shipped_model_travels_once_and_its_knowledge_base_never(client, tmp_path, monkeypatch):
    model, file = mtsp.load(kb="wikipedia"), tmp_path / "in.jsonl"
    file.write_text("".join(f'{{"text": "Ada left London {n} times."}}\n' for n in range(60)))
    submit, sizes = client.submit, []

    def weighed(function, *arguments, **options):
        sizes.append(sum(len(own) for own in arguments if isinstance(own, bytes)))
        return submit(function, *arguments, **options)

    monkeypatch.setattr(client, "submit", weighed)
    mtsp.predict_files(model, file, tmp_path / "far", cluster=client)
    *others, largest = sorted(sizes)
    assert len(others) > 6 and max(others) < 5_000
    assert largest < sum(own.stat().st_size for own in model.kb.path.iterdir())
    mtsp.predict_files(model, file, tmp_path / "local", threads=1)
    assert snapshot(tmp_path / "far") == snapshot(tmp_path / "local")
    assert b'"link":"London"' in (tmp_path / "far/in.jsonl").read_bytes()


def test_a_killed_worker_loses_nothing_of_a_shared_file(doomed, tmp_path, monkeypatch):
    model, file = mtsp.load(kb="wikipedia"), news(tmp_path / "news.csv")
    reply, answered = Workers.reply, []

    def watched(workers, future):
        answered.append(reply(workers, future))
        if len(answered) == 2:
            os.kill(doomed.run(os.getpid)[answered[-1].worker], signal.SIGKILL)
        return answered[-1]

    monkeypatch.setattr(Workers, "reply", watched)
    assert mtsp.predict_files(model, file, tmp_path / "out", cluster=doomed).documents == len(TEXTS)
    assert len(answered) > 8 and len({own.worker for own in answered}) > 1
    mtsp.predict_files(model, file, tmp_path / "local")
    assert snapshot(tmp_path / "out") == snapshot(tmp_path / "local")
