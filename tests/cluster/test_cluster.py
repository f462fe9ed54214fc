"""Against a real scheduler and two worker processes."""

import json
import os
import signal
import socket
import sys
import warnings
from dataclasses import replace
from itertools import count, islice

import numpy as np
import pytest

import mtsp
from mtsp import sample
from mtsp.cluster import Workers, connect, connection, tasks
from mtsp.errors import ClusterError, InputError, OutputError
from mtsp.formats.jsonl import to_record
from mtsp.learn.checkpoints import Checkpoints
from mtsp.learn.learner import Learner
from mtsp.learn.oracle import LocalOracle, Loss
from mtsp.learn.problems import compile_corpus
from mtsp.learn.shards import Shards

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def kill_a_worker(client):
    os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)


def trained(kb, **options):
    return mtsp.train(mtsp.read(sample.TRAIN), dev=mtsp.read(sample.DEV), kb=kb, **options)


def test_a_local_cluster_listens_on_loopback_only(client):
    processes = map(psutil.Process, {os.getpid(), *client.run(os.getpid).values()})
    sockets = [own for process in processes for own in process.net_connections()]
    assert {own.laddr.ip for own in sockets if own.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_local_workers_leave_ctrl_c_to_the_command(client):
    workers = client.run(os.getpid)
    for pid in workers.values():
        os.kill(pid, signal.SIGINT)
    assert list(Workers(client).map(abs, [-1, -2])) == [1, 2]
    assert client.run(os.getpid) == workers


def test_results_come_in_order_and_items_are_read_as_needed(client):
    items = count()
    assert list(islice(Workers(client).map(pow, items, 2), 20)) == [2**n for n in range(20)]
    assert next(items) < 40


def test_a_workers_warning_reaches_the_caller(client):
    with pytest.warns(mtsp.MtspWarning, match="from afar"):
        list(Workers(client).map(warnings.warn, [mtsp.MtspWarning], "from afar"))


def test_a_stream_equals_the_local_one(model, address, monkeypatch):
    monkeypatch.setattr("mtsp.model.model._BATCH_TOKENS", 200)
    documents = list(mtsp.read(sample.TRAIN))
    documents += [replace(document, id=f"{document.id} again") for document in documents]
    found = mtsp.cluster.predict(model, documents, address, candidates=True)
    expected = model.predict(documents, candidates=True)
    assert list(map(to_record, found)) == list(map(to_record, expected))


def test_the_command_gives_the_local_file_and_the_local_partitions(
    cli, model, arguments, address, corpus, tmp_path
):
    options = *arguments, "--cluster", address
    mtsp.write(model.predict(mtsp.read(sample.TEST)), tmp_path / "local.jsonl")
    cli("predict", sample.TEST, "--out", tmp_path / "one.jsonl", *options)
    assert (tmp_path / "one.jsonl").read_bytes() == (tmp_path / "local.jsonl").read_bytes()
    mtsp.predict_files(model, corpus, tmp_path / "local")
    cli("predict", "corpus", "--out", "many.jsonl", *options, cwd=tmp_path)
    assert contents(tmp_path / "many.jsonl") == contents(tmp_path / "local")


def test_a_bad_file_is_named_and_the_run_resumes_after_it_is_mended(
    model, client, corpus, tmp_path
):
    good = (corpus / "11.jsonl").read_bytes()
    (corpus / "11.jsonl").write_bytes(good + b'{"id": "bad"}\n')
    with pytest.raises(InputError, match=r"11\.jsonl:3"):
        mtsp.predict_files(model, corpus, tmp_path / "out", cluster=client)
    (corpus / "11.jsonl").write_bytes(good)
    totals = mtsp.predict_files(model, corpus, tmp_path / "out", cluster=client)
    assert totals.documents == 24 and 6 <= totals.reused <= 11


def test_a_folder_that_workers_do_not_see_is_an_error(model, client, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("mtsp.cluster.ledger.Ledger.begin", lambda *_: None)
    with pytest.raises(OutputError, match="a worker cannot see"):
        mtsp.predict_files(model, corpus, tmp_path / "out", cluster=client)
    assert not (tmp_path / "out").exists()


def test_a_killed_worker_loses_and_duplicates_nothing(model, doomed, corpus, tmp_path):
    def progress(totals):
        if totals.done == 2:
            kill_a_worker(doomed)

    totals = mtsp.predict_files(model, corpus, tmp_path / "out", cluster=doomed, progress=progress)
    assert (totals.done, totals.documents) == (12, 24)
    mtsp.predict_files(model, corpus, tmp_path / "local")
    assert contents(tmp_path / "out") == contents(tmp_path / "local")


@pytest.mark.parametrize(
    "options",
    [
        {"start": "random", "svm": {"loss": "bcubed"}},
        {"arch": "pipeline", "features": {"intra": "both"}},
        {"detect_mentions": True, "mention_task": True},
        {"pruning": "agnostic", "alpha": 0.1, "start": "prune-and-score"},
    ],
    ids=["random start", "refitted folds", "detected mentions", "pruned"],
)
def test_training_gives_the_local_weights(kb, client, options):
    options = {"svm": {"rounds": 2, "passes": 2}, "threads": 1} | options
    steps = [], []
    local = trained(kb, progress=steps[0].append, **options)
    with distributed.get_task_stream(client) as stream:
        remote = trained(kb, progress=steps[1].append, cluster=client, **options)
    assert remote.checksum == local.checksum
    assert steps[1] == steps[0]
    assert len({task["worker"] for task in stream.data if task["key"].startswith("run")}) == 2


def test_workers_search_with_the_replaced_scores_and_the_masks_of_a_batch(kb, client):
    config, random = mtsp.Config(), np.random.default_rng(0)
    documents = list(mtsp.read(sample.DEV))
    compiled = compile_corpus(documents, [], kb, config, threads=1, checkpoints=Checkpoints())
    learner, plain = Learner(compiled, config, 1, Checkpoints()), compiled.train.batch
    rescored = plain.rescored([(0, -random.random(len(plain.classified(0)[2]), np.float32))])
    actions = mtsp._core.Actions(rescored, [], 1)
    pruned = actions.pruned([random.random(len(good)) < 0.3 for good in actions.good(1)])
    settings, stage = (Loss([(1, 1, 1)] * 3, False), learner.search), learner.prior([0, 1, 2])

    def answers(oracle):
        oracle.complete(stage)
        return [(i.tolist(), v.tolist(), loss) for (i, v), loss in oracle.separate(stage)]

    shards, batches = Shards(Workers(client), compiled, config), (plain, rescored, pruned)
    local = [answers(LocalOracle(batch, *settings, 1)) for batch in batches]
    assert local[0] != local[1] != local[2]
    assert [answers(shards(batch, range(len(batch)), *settings)) for batch in batches] == local


def test_training_rebuilds_the_shard_of_a_killed_worker(kb, model, doomed):
    killed = []

    def progress(step):
        if step.part == "joint" and step.done == 1:
            killed.append(kill_a_worker(doomed))

    assert trained(kb, cluster=doomed, progress=progress, threads=1).checksum == model.checksum
    assert killed


def test_the_command_trains_the_local_model(cli, kb, arguments, address, tmp_path):
    data = sample.TRAIN, "--dev", sample.DEV, "--kb", kb.path
    cli("train", *data, "--out", tmp_path / "model", "--cluster", address)
    assert contents(tmp_path / "model") == contents(arguments[1])


def test_a_study_gives_the_local_scores(cli, kb, address, tmp_path):
    (tmp_path / "quick.toml").write_text("[svm]\nrounds = 1\npasses = 2\n")
    options = {"dev": sample.DEV, "test": sample.TEST, "kb": kb.path, "only": "stsp,joint,beam-1"}
    options["config"] = tmp_path / "quick.toml"
    mtsp.experiment.run(sample.TRAIN, out=tmp_path / "local", threads=1, **options)
    flags = [f"--{name}={value}" for name, value in options.items()]
    cli("experiment", sample.TRAIN, *flags, "--out", tmp_path / "far", "--cluster", address)

    def scores(folder):
        records = map(json.loads, contents(tmp_path / folder / "runs").values())
        return {record["key"]: (record["dev"], record["test"]) for record in records}

    assert scores("far") == scores("local") and len(scores("far")) == 3
    assert not (tmp_path / "far" / "checkpoints").exists()


def test_a_placed_value_is_built_once_and_again_after_its_worker_is_lost(doomed):
    workers = Workers(doomed)
    home = workers.threads()[0]
    counter = workers.place(count, workers.place(10), near=home)

    def ask():
        return workers.reply(workers.submit(next, [counter], None, home)).value

    assert [ask(), ask(), ask()] == [10, 11, 12]
    os.kill(doomed.run(os.getpid)[home], signal.SIGKILL)
    assert ask() == 10


def test_a_worker_with_another_release_is_refused(client, monkeypatch):
    monkeypatch.setattr(tasks._core, "__version__", "0.0.0")
    with pytest.raises(ClusterError, match=r"this is 0\.0\.0"), connect(client):
        pass
    with pytest.raises(ClusterError, match=r"this is 0\.0\.0"):
        list(Workers(client).map(pow, [1], 2))


def test_a_scheduler_without_workers_and_a_lost_one_are_errors(monkeypatch):
    empty = connection._start(0)
    monkeypatch.setattr("mtsp.cluster.connection._CONNECT_SECONDS", 1)
    with empty, connect(empty.scheduler_address) as workers:
        workers.patience = 0.2
        with pytest.raises(ClusterError, match="no workers"):
            list(workers.map(abs, [1]))
        future = workers.submit(abs, [], 1, None)
        empty.close()
        with pytest.raises(ClusterError, match="lost the connection"):
            workers.reply(future)


def test_an_unreachable_scheduler_is_a_clear_error(cli, arguments, corpus, tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # It does not listen, so the port is closed.
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        options = "--out", tmp_path / "out", "--cluster", address
        result = cli("predict", corpus, *options, *arguments, status=2, timeout=60)
    assert result.stderr.startswith(f"error: cannot reach a Dask scheduler at {address}")
    assert result.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("cluster", ["", "nonsense://127.0.0.1:1", "tcp://127.0.0.1:port", 8786])
def test_a_malformed_address_is_a_clear_error(cluster):
    with pytest.raises(ClusterError, match="`local`"), connect(cluster):
        pass


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ClusterError, match=r"mtsp\[dask\]"):
        trained(None, cluster="local")
