"""Trains the sparse classifiers."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from mtsp import _core
from mtsp.config import Config
from mtsp.document.model import COREF
from mtsp.learn.checkpoints import Checkpoints
from mtsp.learn.progress import Progress, Step, silent
from mtsp.model import core_types
from mtsp.model.core_types import Classifiers


class Fitting(NamedTuple):
    """One run's settings. `key` is a name for its corpus and its features."""

    config: Config
    key: str
    threads: int
    checkpoints: Checkpoints
    progress: Progress = silent

    def classifiers(
        self,
        compiler: _core.Compiler,
        corpus: _core.Corpus,
        tasks: Sequence[str],
        subsets: Sequence[Sequence[int]] = (),
    ) -> list[Classifiers]:
        """Those of the whole corpus, and then those of each of `subsets`."""
        config, key, threads, checkpoints, progress = self
        settings = config.classifier, config.seed, threads
        first_pass = core_types.table(_core.FIRST_PASS_BITS)
        if COREF in tasks:
            progress(Step("classifiers", "", 0, len(tasks) + 1))
            fit_first = partial(compiler.fit_first_pass, corpus, tasks.index(COREF), *settings)
            (first_pass,) = checkpoints.tables(f"{key} first pass", lambda: [fit_first()])
        tables, parts = [], [range(len(corpus)), *subsets]
        for at, name in enumerate(tasks):
            message = f"{name}, with {len(subsets)} folds"
            progress(Step("classifiers", message, at + 1, len(tasks) + 1))
            fit = partial(compiler.fit, corpus, at, first_pass, parts, *settings)
            tables.append(checkpoints.tables(f"{key} classifier {at}", fit))
        return [Classifiers(first_pass, own) for own in zip(*tables, strict=True)]
