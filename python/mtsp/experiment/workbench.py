"""A compiled corpus with its test set, on which runs are trained, timed and scored."""

from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from time import perf_counter

from mtsp import _core
from mtsp.config import Config
from mtsp.document.model import COREF
from mtsp.experiment.data import Corpus
from mtsp.experiment.records import Record, Scored
from mtsp.learn.architectures import train_architecture
from mtsp.learn.checkpoints import Checkpoints
from mtsp.learn.learner import Learner
from mtsp.learn.problems import Split, compile_corpus
from mtsp.learn.progress import Progress
from mtsp.metrics.matching import match_mentions
from mtsp.metrics.pairing import pair_documents
from mtsp.metrics.scores import headline, score_matchings
from mtsp.model.nil import NilClusterer
from mtsp.model.pipeline import Pipeline
from mtsp.model.storage import Contents

_MEASURES = (
    *("coref.muc.f1", "coref.bcub.f1", "coref.ceafe.f1", "link.accuracy"),
    *("nerlc", "cross_document.ceafm.f1", "hamming", "mean"),
)
_BRIEF_SECONDS = 0.2
"""A prediction that is over sooner is timed three times, and the quickest counts."""


def _import_libraries(config: Config) -> None:
    """Training imports these when it first needs them, which would count against one run."""
    import_module("scipy.optimize")
    import_module("scipy.sparse.csgraph")
    if config.pruning != "none" or "prune-and-score" in (config.arch, config.start):
        import_module("xgboost")


class TimedCheckpoints(Checkpoints):
    """Checkpoints with a clock on which a part takes the time that computing it first took."""

    _offset = 0.0

    def clock(self) -> float:
        return perf_counter() + self._offset

    def get(self, key: str, compute: Callable[[], Contents]) -> Contents:
        def timed() -> Contents:
            contents = compute()
            contents.description["first_seconds"] = self.clock() - began
            return contents

        began = self.clock()
        contents = super().get(key, timed)
        self._offset += began + contents.description["first_seconds"] - self.clock()
        return contents


class Workbench:
    """Serves every configuration whose `SHARED_OPTIONS` are those of `config`."""

    def __init__(
        self, corpus: Corpus, config: Config, threads: int, folder: str | None, progress: Progress
    ) -> None:
        self._corpus, self._config, self._threads = corpus, config, threads
        self._checkpoints = TimedCheckpoints(folder)
        began = self._checkpoints.clock()
        self._compiled = compile_corpus(
            corpus.train,
            corpus.dev,
            corpus.kb,
            config,
            threads=threads,
            checkpoints=self._checkpoints,
            progress=progress,
        )
        self._seconds = self._checkpoints.clock() - began
        self._scored: dict[tuple[int, bytes], Scored] = {}

    @cached_property
    def _test(self) -> tuple[Split, float]:
        """The test set as a saved model compiles it, without its gold, and the time that took."""
        compiled, config, threads = self._compiled, self._config, self._threads
        inputs, kb = compiled.inputs, None if compiled.kb is None else compiled.kb.core
        pipeline = Pipeline(compiled.learned(config), kb, encoder=inputs.encoder)
        test, began = self._corpus.test, perf_counter()
        prepared, _, batch = pipeline.compile(
            test, "detect" if inputs.detected else "given", threads
        )
        return Split(test, prepared, batch), perf_counter() - began

    def run(self, key: str, config: Config, tested: bool, progress: Progress) -> Record:
        """Train on train, choosing on dev, and only then look at test."""
        _import_libraries(config)
        learner = Learner(self._compiled, config, self._threads, self._checkpoints, progress)
        outcome = train_architecture(learner)

        def predict(split: Split) -> tuple[_core.Batch, float]:
            began = perf_counter()
            batch = outcome.schedule.run(split.batch, learner.search, self._threads)
            return batch, perf_counter() - began

        dev = self._score(self._compiled.dev, predict(self._compiled.dev)[0])
        test = seconds = shared_seconds = None
        if tested:
            split, shared_seconds = self._test
            batch, seconds = predict(split)
            if seconds < _BRIEF_SECONDS:
                seconds = min(seconds, predict(split)[1], predict(split)[1])
            test = self._score(split, batch)
        return Record(
            key=key,
            dev=dev,
            test=test,
            threads=self._threads,
            train_seconds=outcome.seconds,
            shared_train_seconds=self._seconds,
            predict_seconds=seconds,
            shared_predict_seconds=shared_seconds,
            notes=dict(outcome.notes),
        )

    def _score(self, split: Split, batch: _core.Batch) -> Scored:
        """Many runs of a sweep give one output, which is scored once."""
        key = id(split), batch.outputs().tobytes()
        if key not in self._scored:
            self._scored[key] = self._measure(split, batch)
        return self._scored[key]

    def _measure(self, split: Split, batch: _core.Batch) -> Scored:
        compiled, clusterer = self._compiled, NilClusterer()
        answers = compiled.answers(split, batch)
        if any(m.link or m.entity for document in split.gold for m in document.mentions):
            answers = [*map(clusterer.assign, answers)]
        match, given = compiled.matching(split), not compiled.inputs.detected
        matchings = [match_mentions(pair, match) for pair in pair_documents(split.gold, answers)]
        scores = score_matchings(matchings, match, singletons=given)
        tasks = scores.shared_tasks
        # The gold's other tasks were not learned, and a score for them would only be a zero.
        unlearned = {*scores.tasks} - {*tasks}
        unlearned |= {"nerlc"} if {"type", "link"} & unlearned else set()
        unlearned |= {"cross_document"} if "link" in unlearned else set()
        names = (*map(headline, tasks), *_MEASURES, *([] if given else ["mentions.f1"]))
        figures = {
            name: scores[name]
            for name in names
            if name in scores.measures and name.partition(".")[0] not in unlearned
        }
        if COREF in tasks:
            other = score_matchings(matchings, match, singletons=not given)
            figures["coref.conll_with_singletons"] = (scores if given else other).conll
            figures["coref.conll_without_singletons"] = (other if given else scores).conll
        return Scored(
            figures=figures,
            documents=scores.documents,
            tasks=scores.tasks,
            shared_tasks=tasks,
            counts={name: values.tolist() for name, values in scores.counts.items()},
        )
