"""From a model and a few annotated documents to a model for documents like them.

Sparse corrections are added to the model's log-probabilities, and start at zero. The SSVM then
starts from the model's own weights and is regularised towards them. It sees each document under
corrections that were trained without it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mtsp import _core
from mtsp.config import Config
from mtsp.document import Document
from mtsp.document.model import COREF, ENTITY, LINK
from mtsp.kb import KnowledgeBase
from mtsp.learn import corpus as annotation
from mtsp.learn.adaptation import comparison, mentions, scheme
from mtsp.learn.calibration import calibrate
from mtsp.learn.checkpoints import Checkpoints
from mtsp.learn.inputs import Inputs
from mtsp.learn.learner import Learner, Position
from mtsp.learn.partial import check_complete
from mtsp.learn.problems import Compiled, Split, core_corpus, folds, numbered
from mtsp.learn.progress import Progress, Step
from mtsp.model import core_types
from mtsp.model.core_types import MENTION, Alias, Corrections, Stage, Task
from mtsp.model.model import Model
from mtsp.model.parameters import Learned
from mtsp.model.pipeline import Pipeline
from mtsp.model.schedule import Schedule

_FLOOR = -6.0
"""No option starts less likely than this, so that a few examples can lift it."""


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


def _aliases(start: Learned, corpus: _core.Corpus, kb: _core.KnowledgeBase) -> tuple[Alias, ...]:
    """The start's and the corpus's. The start's documents all have the number 0."""
    merged = {(own.key, own.id): [0] * len(own.documents) for own in start.aliases}
    for key, entity, documents in corpus.aliases(start.tasks.index(Task(LINK))):
        merged.setdefault((key, kb.id(entity)), []).extend(number + 1 for number in documents)
    return tuple(Alias(*name, documents) for name, documents in merged.items())


def _schedule(learner: Learner, start: Schedule) -> Schedule:
    """Each stage in turn, trained from its own weights. One that gains nothing on dev stays."""
    opening, stages = replace(start, stages=()), []
    train, dev = (opening.run(own, learner.search, learner.threads) for own in learner.origin()[:2])
    for number, prior in enumerate(start.stages):
        trained = learner.train(Position(train, dev, str(number)), prior, "search").stage
        stages.append(max(prior, trained, key=lambda s: learner.judge(learner.predict(dev, s))))
        train, dev = (learner.predict(own, stages[-1]) for own in (train, dev))
    return replace(start, stages=tuple(stages))


def _part(split: Split, places: Sequence[int]) -> Split:
    gold, prepared = [split.gold[at] for at in places], [split.prepared[at] for at in places]
    return Split(gold, prepared, split.batch.subset(places))


def adapt(
    model: Model,
    train: Sequence[Document],
    dev: Sequence[Document],
    kb: KnowledgeBase | None,
    given: Config,
    partial: bool,
    threads: int,
    progress: Progress,
) -> Model:
    """`model` with what `train` adds to it. Without `dev`, one fold is held back."""
    start = model._learned
    config = scheme.configuration(start, given, train)
    own = annotation.choose_tasks(train, Config(tasks=given.tasks), kb is not None)
    names = [task.name for task in own]
    tasks, extending = scheme.tasks(start.tasks, own)
    kb = kb if Task(LINK) in tasks else None
    core_kb = None if kb is None else kb.core
    train, dev = numbered([document for document in train if document.mentions]), numbered(dev)
    annotation.check_data(train, dev, names, core_kb if LINK in names else None)
    if not partial:
        check_complete(train)
    detects = start.detector is not None and (partial or given.detect_mentions)
    learned, layers = _widened(start, tasks), start.layers
    compiler = core_types.compiler(config, tasks, start.lexicon, core_kb, start.aliases)

    progress(Step("corrections", "reading", 0, 3))
    pipeline = Pipeline(start, core_kb)
    read = [
        pipeline.compile(own, "detect" if detects else "given", threads)[0] for own in (train, dev)
    ]
    # A single document cannot be held out: its scores are then in-sample.
    others = folds(len(train), config.classifier.folds) if len(train) > 1 else [[0]]
    plan = mentions.Plan([range(len(train)), *others], config.classifier, config.seed, threads)
    unseen = [1 + at % len(others) for at in range(len(train))], [0] * len(dev)
    corrections = [Corrections() for _ in plan.subsets]
    if detects:
        progress(Step("corrections", "mentions", 1, 3))
        corrections = mentions.fit(train, read[0], layers, partial, plan)
        read = [
            mentions.corrected(split, layers, compiler, [corrections[at] for at in each], threads)
            for split, each in zip(read, unseen, strict=True)
        ]

    progress(Step("corrections", ", ".join(names), 2, 3))
    corpus, dev_corpus = (
        core_corpus(gold, prepared, tasks, layers, core_kb, partial, loosely=True)
        for gold, prepared in zip((train, dev), read, strict=True)
    )
    if core_kb is not None and LINK in names and "aliases" in config.features.groups:
        learned = replace(learned, aliases=_aliases(learned, corpus, core_kb))
        compiler = core_types.compiler(config, tasks, start.lexicon, core_kb, learned.aliases)
    empty, numbers = core_types.table(config.features.bits), range(1, len(train) + 1)
    taught = {*names, *[MENTION] * (detects and not partial)}
    untrained = Corrections(extending, [empty if t.name in taught else None for t in tasks], _FLOOR)
    tables = _core.fit_corrections(compiler, corpus, numbers, learned.sources, untrained, plan)
    corrections = [
        own._replace(
            extending=extending, tasks=[t[at] if t else None for t in tables], floor=_FLOOR
        )
        for at, own in enumerate(corrections)
    ]

    sources = [[[*learned.sources, corrections[at]] for at in each] for each in unseen]
    splits = (
        Split(train, read[0], compiler.compile(corpus, sources[0], threads, numbers)),
        Split(dev, read[1], compiler.compile(dev_corpus, sources[1], threads)),
    )
    if not dev:
        held = range(len(others) - 1, len(train), len(others))
        splits = _part(splits[0], others[-1]), _part(splits[0], held)
    inputs = Inputs(
        read[0], read[1], layers, start.lexicon_file, start.lexicon, start.detector, None
    )
    compiled = Compiled(
        *("", tasks, inputs, kb, learned.aliases, learned.classifiers, [], *splits),
        prior=compiler.prior(),
        partial=partial,
    )
    learner = Learner(compiled, config, threads, Checkpoints(None), progress)
    schedule = _schedule(learner, learned.schedule)
    final = schedule.run(splits[1].batch, learner.search, threads)
    untaught = {task.name for task in tasks} - taught
    untaught |= {ENTITY} if COREF in untaught else set()
    calibration = {
        k: v for k, v in calibrate(compiled, final, threads).items() if k not in untaught
    }
    learned = replace(
        learned,
        config=config.changed({"tasks": start.config.tasks}),
        schedule=schedule,
        calibration={**start.calibration, **calibration},
    )
    card = comparison.card(Model(start, kb), train, compiled, final, bool(dev), threads)
    return Model(replace(learned, corrections=(*start.corrections, corrections[0]), card=card), kb)
