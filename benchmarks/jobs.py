"""What run.py measures. Each job has a process of its own, and prints its figures as JSON."""

import json
import pickle
import resource
import sys
import tempfile
import time
from collections import Counter
from functools import wraps
from pathlib import Path

PEER = "en_core_web_sm"


def peak_bytes():
    """On Linux `ru_maxrss` starts from the parent's peak, and `VmHWM` does not."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


class Clock:
    def __init__(self):
        self.start()

    def start(self):
        self._wall, self._cpu = time.perf_counter(), time.process_time()

    def read(self):
        return {"wall": time.perf_counter() - self._wall, "cpu": time.process_time() - self._cpu}


def peer(path):
    """spaCy on each text of a JSON Lines file, from when it is loaded. It writes nothing."""
    import spacy

    pipeline = spacy.load(PEER)
    clock = Clock()
    with Path(path).open(encoding="utf-8") as file:
        for _ in pipeline.pipe((json.loads(line)["text"] for line in file), batch_size=4):
            pass
    return clock.read()


def predict(*arguments):
    """`mtsp predict`, from when the model is loaded."""
    from mtsp.cli import main
    from mtsp.model import model

    clock, load = Clock(), model.load

    def loading(*given, **named):
        loaded = load(*given, **named)
        clock.start()
        return loaded

    model.load, sys.argv = loading, ["mtsp", "predict", *arguments]
    try:
        main()
    except SystemExit as ended:
        if ended.code:
            raise
    return clock.read()


def train(train, dev, kb, folder):
    """Reading, training and saving the default model on two threads."""
    import mtsp

    clock = Clock()
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        kept = Path(scratch, "checkpoints")
        model = mtsp.train(mtsp.read(train), dev=mtsp.read(dev), kb=kb, threads=2, checkpoints=kept)
        model.save(Path(folder, "model"))
        figures = clock.read()
        if not Path(folder, "checkpoints").exists():
            kept.rename(Path(folder, "checkpoints"))
    return figures


def oracle(train, dev, kb, folder, repeats):
    """Passes at the weights that `train` ended with: their seconds, and what a cluster sends."""
    import mtsp
    from mtsp.learn.checkpoints import Checkpoints
    from mtsp.learn.oracle import LocalOracle, Loss
    from mtsp.learn.problems import compile_corpus
    from mtsp.model.core_types import Search

    model = mtsp.load(Path(folder, "model"), kb=kb)
    stage, search = model._learned.schedule.stages[-1], Search.of(model.config)
    splits = list(mtsp.read(train)), list(mtsp.read(dev))
    kept = Checkpoints(Path(folder, "checkpoints"))
    compiled = compile_corpus(*splits, model.kb, model.config, threads=2, checkpoints=kept)
    batch, loss = compiled.train.batch, Loss([(1, 1, 1)] * len(compiled.tasks), False)
    seconds = {1: [], 2: []}
    for threads in (1, 2) * int(repeats):
        passes = LocalOracle(batch, loss, search, threads)
        passes.complete(stage)
        clock = Clock()
        constraints = passes.separate(stage)
        seconds[threads].append(clock.read()["wall"])
    return {
        "one": seconds[1],
        "two": seconds[2],
        "documents": len(batch),
        "weights": len(pickle.dumps(stage)),
        "outputs": batch.outputs().nbytes,
        "constraints": len(pickle.dumps(constraints)),
    }


class Stopwatch:
    """Gives each moment of CPU time to the innermost watched call."""

    def __init__(self, outermost):
        self.seconds, self._open, self._last = Counter(), [outermost], time.process_time()

    def lap(self):
        now = time.process_time()
        self.seconds[self._open[-1]] += now - self._last
        self._last = now

    def watched(self, stage, function):
        @wraps(function)
        def call(*arguments, **named):
            self.lap()
            self._open.append(stage)
            try:
                return function(*arguments, **named)
            finally:
                self.lap()
                self._open.pop()

        return call


def stages(source, out, kb, folder=None):
    """The CPU seconds of each stage of one prediction from file to file, on one thread."""
    import gc

    import mtsp
    from mtsp import _core
    from mtsp.cli import COLLECTION_THRESHOLD
    from mtsp.document import text
    from mtsp.model import answers, nil, pipeline
    from mtsp.model.core_types import Search
    from mtsp.model.model import batches

    gc.set_threshold(COLLECTION_THRESHOLD)
    model, watch = mtsp.load(folder, kb=kb), Stopwatch("write")
    for owner, name, stage in (
        (text, "from_text", "tokenise"),
        (pipeline.Pipeline, "predict", "pipeline"),
        (answers.Answers, "documents", "answers"),
        (nil.NilClusterer, "assign", "NIL clusters"),
    ):
        setattr(owner, name, watch.watched(stage, getattr(owner, name)))
    documents = iter(watch.watched("read", mtsp.read(source).__next__), None)
    mtsp.write(model.predict(documents, threads=1), out)
    watch.lap()
    seconds, learned = dict(watch.seconds), model._learned

    # The core does its work in one call, so its parts are timed again, each with those before it.
    parts, unlinked = Stopwatch("other"), mtsp.load(folder)._pipeline.core
    for group in batches(mtsp.read(source)):
        prepare = model._pipeline.prepare
        _, views = prepare(group, None, 1)
        if learned.detector:
            parts.watched("network", _core.annotate)(
                learned.sources[0], views, prepare.threshold, 1
            )
        parts.watched("features", unlinked.compile)(views, False, 1)
        _, batch = parts.watched("candidates", model._pipeline.core.compile)(views, False, 1)
        parts.watched("search", learned.schedule.run)(batch, Search.of(model.config), 1)
    own = parts.seconds
    scale = seconds.pop("pipeline") / (own["candidates"] + own["search"])
    own["candidates"] -= own["features"]
    own["features"] -= own["network"]
    seconds |= {name: own[name] * scale for name in ("network", "features", "candidates", "search")}
    return {"stages": seconds}


JOBS = {job.__name__: job for job in (peer, predict, train, oracle, stages)}

if __name__ == "__main__":
    print(json.dumps(JOBS[sys.argv[1]](*sys.argv[2:]) | {"peak": peak_bytes()}))
