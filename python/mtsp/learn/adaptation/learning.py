"""Learns corrections, the search's weights and a calibration, on top of a model that stays whole.

Sparse corrections are added to the model's log-probabilities, and start at zero. The SSVM then
starts from the model's own weights and is regularised towards them. It sees each document under
corrections that were trained without it, and only documents that a tuned network has not seen.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

from mtsp import _core
from mtsp.document import Document
from mtsp.document.model import COREF, ENTITY, LINK
from mtsp.kb import KnowledgeBase
from mtsp.learn.adaptation import balance, comparison, mentions
from mtsp.learn.adaptation.balance import Balance
from mtsp.learn.adaptation.fine_tuning import Division
from mtsp.learn.calibration import calibrate
from mtsp.learn.checkpoints import Checkpoints
from mtsp.learn.inputs import Inputs
from mtsp.learn.learner import Learner, Position
from mtsp.learn.problems import Compiled, Split, core_corpus, folds
from mtsp.learn.progress import Progress, Step
from mtsp.model import core_types
from mtsp.model.core_types import MENTION, Alias, Corrections, Search, Task
from mtsp.model.model import Model
from mtsp.model.neural import Network
from mtsp.model.parameters import Learned
from mtsp.model.pipeline import Pipeline
from mtsp.model.preparation import Mentions, Prepared, completed
from mtsp.model.schedule import Schedule

_FLOOR = -6.0
"""No option starts less likely than this, so that a few examples can lift it."""


class Job(NamedTuple):
    """What a user has asked for."""

    start: Model | None
    train: Sequence[Document]
    dev: Sequence[Document]
    kb: KnowledgeBase | None
    names: Sequence[str]
    """The tasks that the corpus teaches."""
    extending: Sequence[int]
    partial: bool
    detects: bool
    threads: int
    progress: Progress

    @property
    def core_kb(self) -> _core.KnowledgeBase | None:
        return None if self.kb is None else self.kb.core


@dataclass(frozen=True)
class _Reading:
    """The training documents and then dev's, as `model` reads them."""

    job: Job
    model: Learned
    prepared: Sequence[Prepared]
    unseen: Sequence[int]
    """For each document, the place of the corrections that have not learned from it."""

    @cached_property
    def gold(self) -> list[Document]:
        return [*self.job.train, *self.job.dev]

    @cached_property
    def compiler(self) -> _core.Compiler:
        own, kb = self.model, self.job.core_kb
        return core_types.compiler(own.config, own.tasks, own.lexicon, kb, own.aliases)

    @cached_property
    def taught(self) -> dict[str, int]:
        """The place of each task that the corpus teaches."""
        names = {*self.job.names, *[MENTION] * (self.job.detects and not self.job.partial)}
        return {task.name: at for at, task in enumerate(self.model.tasks) if task.name in names}

    def corpus(self, places: Sequence[int]) -> _core.Corpus:
        gold, prepared = [self.gold[at] for at in places], [self.prepared[at] for at in places]
        own, job = self.model, self.job
        return core_corpus(gold, prepared, own.tasks, own.layers, job.core_kb, job.partial, True)

    def split(self, places: Sequence[int], corrections: Sequence[Corrections]) -> Split:
        """Some documents, of which any training documents come first."""
        sources = [[*self.model.sources, corrections[self.unseen[at]]] for at in places]
        numbers = [at + 1 for at in places if at < len(self.job.train)]
        batch = self.compiler.compile(self.corpus(places), sources, self.job.threads, numbers)
        return Split([self.gold[at] for at in places], [self.prepared[at] for at in places], batch)

    def compiled(self, train: Split, dev: Split) -> Compiled:
        own, read = self.model, list(self.prepared)
        inputs = Inputs(read, [], own.layers, own.lexicon_file, own.lexicon, own.detector, None)
        parts = own.tasks, inputs, self.job.kb, own.aliases, own.classifiers
        prior = self.compiler.prior()
        return Compiled("", *parts, [], train, dev, prior, partial=self.job.partial)

    def mentions(self, places: Sequence[int]) -> int:
        return sum(len(self.gold[at].mentions) for at in places)


def _read(job: Job, model: Learned) -> list[Prepared]:
    """The documents with the model's tags and trees, and if it detects, its mentions."""
    # Nothing scores a new task yet.
    empty = core_types.table(model.config.features.bits)
    blank = Corrections((), [empty if own is None else None for own in model.classifiers.tasks])
    pipeline = Pipeline(replace(model, corrections=(*model.corrections, blank)), job.core_kb)
    documents = [*job.train, *job.dev]
    wanted: Mentions = "detect" if job.detects else "given"
    revised = job.detects and (job.kb is not None or model.corrections)
    if revised or not isinstance(model.detector, Network):
        return pipeline.compile(documents, wanted, job.threads)[0]
    prepared, views = pipeline.prepare(documents, wanted, job.threads)
    source, threshold = model.detector.source(), pipeline.prepare.threshold
    return completed(prepared, _core.annotate(source, views, threshold, job.threads))


def _aliases(start: Learned, corpus: _core.Corpus, kb: _core.KnowledgeBase) -> tuple[Alias, ...]:
    """The start's and the corpus's. The start's documents all have the number 0."""
    merged = {(own.key, own.id): [0] * len(own.documents) for own in start.aliases}
    for key, entity, documents in corpus.aliases(start.tasks.index(Task(LINK))):
        merged.setdefault((key, kb.id(entity)), []).extend(number + 1 for number in documents)
    return tuple(Alias(*name, documents) for name, documents in merged.items())


def _of_tasks(
    reading: _Reading, corpus: _core.Corpus, names: Collection[str], plan: mentions.Plan
) -> list[Corrections]:
    """The corrections of the tasks `names`, for each subset."""
    job, own = reading.job, reading.model
    empty, numbers = core_types.table(own.config.features.bits), range(1, len(corpus) + 1)
    tables = [empty if task.name in names else None for task in own.tasks]
    untrained = Corrections(job.extending, tables, _FLOOR)
    if not names:
        return [untrained for _ in plan.subsets]
    job.progress(Step("corrections", ", ".join(sorted(names)), 2, 3))
    fitted = _core.fit_corrections(reading.compiler, corpus, numbers, own.sources, untrained, plan)
    return [
        untrained._replace(tasks=[each[at] if each else None for each in fitted])
        for at in range(len(plan.subsets))
    ]


def _judge(
    reading: _Reading, places: Sequence[int], corrections: Sequence[Corrections]
) -> balance.Judge:
    """One that scores these documents under the model's own schedule."""
    job, config = reading.job, reading.model.config

    @cache
    def scores(trial: Balance) -> dict[int, float]:
        job.progress(Step("balance"))
        split = reading.split(places, [*map(trial.applied, corrections)])
        final = reading.model.schedule.run(split.batch, Search.of(config), job.threads)
        judge = reading.compiled(split, split).judge
        return {at: judge(final, [at], config.svm.criterion) for at in reading.taught.values()}

    return lambda trial, task: scores(trial)[task]


def _balanced(
    reading: _Reading,
    held: Sequence[int],
    corrections: Sequence[Corrections],
    corpus: _core.Corpus,
    plan: mentions.Plan,
) -> Sequence[Corrections]:
    """The corrections as the `held` documents like them best."""
    job, coref, even = (
        reading.job,
        reading.taught.get(COREF),
        Balance.even(len(reading.model.tasks)),
    )
    enough = reading.mentions(held) >= balance.ENOUGH
    if job.partial and coref is not None and corrections[0].tasks[coref] is not None:
        judge = _judge(reading, held if enough else range(len(reading.gold)), corrections)
        return [*map(balance.of_partial(judge, even, coref).applied, corrections)]
    chooses = enough and not job.partial and isinstance(reading.model.detector, Network)
    if not chooses and job.start is not None:
        return corrections
    if coref is not None:
        job.progress(Step("balance", "a second opinion on antecedents"))
        opinions = balance.opinions(reading.compiler, corpus, coref, plan)
        corrections = [a._replace(opinion=b) for a, b in zip(corrections, opinions, strict=True)]
    links = [reading.taught[LINK]] if LINK in reading.taught else []
    # A new network knows no more than the classifier does, so unless shown otherwise they share.
    best = even._replace(share=balance.SHARES[0])
    if chooses:
        best = balance.of_whole(_judge(reading, held, corrections), even, coref, links)
    return [*map(best.applied, corrections)]


def _schedule(learner: Learner, start: Schedule, taught: Collection[int]) -> Schedule:
    """Each stage in turn, trained from its own weights. One that gains nothing on dev stays, as
    does one that decides none of the `taught` tasks.
    """
    opening, stages = replace(start, stages=()), []
    train, dev = (opening.run(own, learner.search, learner.threads) for own in learner.origin()[:2])
    for number, prior in enumerate(start.stages):
        stage = prior
        if any(task in taught for task in prior.free):
            trained = learner.train(Position(train, dev, str(number)), prior, "search").stage
            stage = max(prior, trained, key=lambda own: learner.judge(learner.predict(dev, own)))
        stages.append(stage)
        if any(task in taught for later in start.stages[number + 1 :] for task in later.free):
            train, dev = (learner.predict(own, stage) for own in (train, dev))
    return replace(start, stages=tuple(stages))


def learn(
    job: Job, model: Learned, division: Division | None = None, tuned: Collection[str] = ()
) -> Learned:
    """`model` with corrections, a schedule, a calibration and a card. With a `division`, its
    network has just learned the mentions and the tasks `tuned`.
    """
    config, threads, count, kb = model.config, job.threads, len(job.train), job.core_kb
    # A single document cannot be held out: its scores are then in-sample.
    others = folds(count, config.classifier.folds) if count > 1 else [[0]]
    plan = mentions.Plan([range(count), *others], config.classifier, config.seed, threads)
    unseen = [1 + at % len(others) for at in range(count)] + [0] * len(job.dev)
    last_fold = [*range(len(others) - 1, count, len(others))]
    _, searched, held = division or Division([], plan.subsets[0 if job.dev else -1], last_fold)
    held = range(count, len(unseen)) if job.dev else held

    job.progress(Step("corrections", "reading", 0, 3))
    reading = _Reading(job, model, _read(job, model), unseen)
    found = [Corrections() for _ in plan.subsets]
    if job.detects and division is None:
        job.progress(Step("corrections", "mentions", 1, 3))
        read, layers = reading.prepared, model.layers
        found = mentions.fit(job.train, read[:count], layers, job.partial, plan)
        each = [found[at] for at in unseen]
        read = mentions.corrected(read, layers, reading.compiler, each, threads)
        reading = replace(reading, prepared=read)
    corpus = reading.corpus(range(count))
    if kb is not None and LINK in job.names and "aliases" in config.features.groups:
        model = replace(model, aliases=_aliases(model, corpus, kb))
        reading = replace(reading, model=model)
    fitted = _of_tasks(reading, corpus, reading.taught.keys() - tuned, plan)
    joined = [
        own._replace(mentions=spans.mentions, threshold=spans.threshold)
        for own, spans in zip(fitted, found, strict=True)
    ]
    corrections = _balanced(reading, held, joined, corpus, plan)

    compiled = reading.compiled(*(reading.split(own, corrections) for own in (searched, held)))
    learner = Learner(compiled, config, threads, Checkpoints(None), job.progress)
    schedule = _schedule(learner, model.schedule, reading.taught.values())
    final = schedule.run(compiled.dev.batch, learner.search, threads)
    taught = {*reading.taught, *[ENTITY] * (COREF in job.names)}
    calibration = {k: v for k, v in calibrate(compiled, final, threads).items() if k in taught}
    return replace(
        model,
        schedule=schedule,
        calibration={**model.calibration, **calibration},
        corrections=(*model.corrections, corrections[0]),
        card=comparison.card(job.start, job.train, compiled, final, bool(job.dev), threads),
    )
