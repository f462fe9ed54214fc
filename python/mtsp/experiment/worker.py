"""One run from paths and a configuration, in this process or in any other."""

from collections.abc import Iterable, Iterator
from threading import Lock
from typing import Any, NamedTuple

from mtsp import _core
from mtsp.cluster import Workers
from mtsp.config import Config
from mtsp.experiment.data import Corpus, Data, Fold
from mtsp.experiment.records import VERSION, Record
from mtsp.experiment.workbench import Workbench
from mtsp.learn.checkpoints import digest
from mtsp.learn.problems import SHARED_OPTIONS
from mtsp.learn.progress import Progress, silent


class Job(NamedTuple):
    """All that a process needs to do one run."""

    data: Data
    config: Config
    test: bool
    """Whether test is scored as well as dev."""
    threads: int
    checkpoints: str | None
    """The folder of finished stages. Without one, they are shared within the process only."""
    fold: Fold | None = None

    @property
    def key(self) -> str:
        """A name for all that decides its scores."""
        parts = self.data.fingerprint, self.config.model_dump(), self.test, *(self.fold or ())
        return digest(VERSION, _core.__version__, *parts)


class Worker:
    """Does jobs one at a time, and keeps the last corpus and what it was compiled to."""

    def __init__(self, corpora: dict[str, Corpus] | None = None) -> None:
        self._corpora = corpora or {}
        self._workbenches: dict[str, Workbench] = {}
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Worker, (self._corpora,)

    def perform(self, job: Job, progress: Progress = silent) -> Record:
        name, shared = job.data.fingerprint, job.config.model_dump(include=SHARED_OPTIONS)
        key = digest(name, shared, job.threads, job.checkpoints, job.fold)
        with self._lock:
            if key not in self._workbenches:
                self._workbenches.clear()
                if name not in self._corpora:
                    self._corpora = {name: job.data.read()}
                corpus = self._corpora[name].held_out(job.fold)
                self._workbenches[key] = Workbench(
                    corpus, job.config, job.threads, job.checkpoints, progress
                )
            return self._workbenches[key].run(job.key, job.config, job.test, progress)


def on_cluster(workers: Workers, jobs: Iterable[Job]) -> Iterator[Record]:
    """The jobs' records, as they finish. Each worker compiles the corpus once for all of its jobs.

    Workers write nothing, so they need not see the study's folder and cannot collide in it.
    """
    alone = (job._replace(threads=1, checkpoints=None) for job in jobs)
    return workers.map(Worker.perform, alone, Worker(), ordered=False)
