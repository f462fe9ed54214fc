import time

import pytest

import mtsp
from mtsp import sample


@pytest.fixture(scope="session")
def kb(tmp_path_factory):
    return mtsp.kb.build(sample.KB, tmp_path_factory.mktemp("cluster") / "kb")


@pytest.fixture(scope="session")
def model(kb):
    return mtsp.train(mtsp.read(sample.TRAIN), dev=mtsp.read(sample.DEV), kb=kb, threads=1)


@pytest.fixture(scope="session")
def arguments(model, kb):
    """The command line's options for `model`."""
    model.save(kb.path.with_name("model"))
    return "--model", kb.path.with_name("model"), "--kb", kb.path


@pytest.fixture
def corpus(tmp_path):
    """A folder of twelve files, each with two documents."""
    documents = list(mtsp.read(sample.TRAIN))
    for number in range(12):
        mtsp.write(documents[number::12], tmp_path / "corpus" / f"{number:02}.jsonl")
    return tmp_path / "corpus"


@pytest.fixture(scope="module")
def running():
    """A real scheduler and two worker processes, as `--cluster local` starts them."""
    pytest.importorskip("distributed")
    with mtsp.cluster.connect("local", threads=2) as workers:
        workers._client.wait_for_workers(2, timeout=60)
        yield workers._client


@pytest.fixture
def client(running):
    """That cluster. A test must leave nothing on it."""
    yield running
    deadline = time.monotonic() + 30
    while running.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
        assert time.monotonic() < deadline, "tasks were left on the cluster"
        time.sleep(0.05)


@pytest.fixture
def doomed():
    """A cluster of its own for a test that kills a worker, which Dask does not always restart."""
    with mtsp.cluster.connect("local", threads=2) as workers:
        workers._client.wait_for_workers(2, timeout=60)
        yield workers._client


@pytest.fixture
def address(client):
    return client.scheduler.address
