"""From a model and a few annotated documents to a model for documents like them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mtsp import _core
from mtsp.config import Config
from mtsp.document import Document
from mtsp.document.model import LINK
from mtsp.kb import KnowledgeBase
from mtsp.learn import corpus as annotation
from mtsp.learn.adaptation import fine_tuning, scheme
from mtsp.learn.adaptation.learning import Job, learn
from mtsp.learn.partial import check_complete
from mtsp.learn.problems import numbered
from mtsp.learn.progress import Progress
from mtsp.model import core_types
from mtsp.model.core_types import Stage, Task
from mtsp.model.model import Model
from mtsp.model.parameters import Learned


def _widened(start: Learned, tasks: tuple[Task, ...]) -> Learned:
    """The start with further tasks, which its last stage decides too."""
    new = tuple(range(len(start.tasks), len(tasks)))
    if not new:
        return start
    *stages, last = start.schedule.stages or [None]
    prior = core_types.compiler(start.config, tasks, start.lexicon, None, ()).prior()
    last = last or Stage(prior, (), tuple(range(len(start.tasks))))
    # A task's place in the table holds the weight of its log-probabilities.
    length, indices, values = last.weights.entries()
    indices, values = (
        np.append(indices, np.array(new, "u4")),
        np.append(values, np.ones(len(new), "f4")),
    )
    stage = Stage(_core.Weights(length, indices, values), last.free + new, last.visible)
    tables = (*start.classifiers.tasks, *(None for _ in new))
    return replace(
        start,
        tasks=tasks,
        classifiers=start.classifiers._replace(tasks=tables),
        schedule=replace(start.schedule, stages=(*filter(None, stages), stage)),
    )


def adapt(
    model: Model | None,
    train: Sequence[Document],
    dev: Sequence[Document],
    kb: KnowledgeBase | None,
    given: Config,
    partial: bool,
    threads: int,
    progress: Progress,
    tuning: fine_tuning.Request | None = None,
) -> Model:
    """`model` with what `train` adds to it. Without `dev`, some documents are held back.

    With `tuning` its network learns too. Without a model, that is a new one over an encoder.
    """
    earlier = None if model is None else model._learned
    if tuning is not None:
        fine_tuning.require(earlier, tuning.encoder)
    own = annotation.choose_tasks(train, Config(tasks=given.tasks), kb is not None)
    start = earlier or fine_tuning.blank(own)
    config = scheme.configuration(earlier, given, train, tuning is not None)
    names = [task.name for task in own]
    tasks, extending = scheme.tasks(start.tasks, own)
    kb = kb if Task(LINK) in tasks else None
    train, dev = numbered([document for document in train if document.mentions]), numbered(dev)
    division = tuning and fine_tuning.divided(len(train), bool(dev))
    annotation.check_data(train, dev, names, kb.core if kb is not None and LINK in names else None)
    if not partial:
        check_complete(train)
    detects = (model is None or start.detector is not None) and (partial or given.detect_mentions)
    learned = replace(_widened(start, tasks), config=config)
    before = model and Model(start, kb)
    job = Job(before, train, dev, kb, names, extending, partial, detects, threads, progress)
    if tuning is None or division is None:
        learned = learn(job, learned)
    else:
        tuned = fine_tuning.taken_over(start, tasks, names)
        with fine_tuning.tuner(
            *(tuning, learned, train, tuned, division),
            partial=partial,
            detects=detects,
            threads=threads,
            progress=progress,
        ) as tuner:
            learned = fine_tuning.with_network(learned, tuner.tuned(division.network))
            learned = learn(job, learned, division, tuned)
            if not dev:
                learned = replace(learned, detector=tuner.closed([*division.search, *division.dev]))
    return Model(replace(learned, config=config.changed({"tasks": start.config.tasks})), kb)
