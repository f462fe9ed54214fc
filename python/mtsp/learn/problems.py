"""A corpus compiled for learning: the classifiers, and every document as a problem.

It depends only on the data and on the feature settings, so many runs can share one.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from mtsp import _core, metrics
from mtsp.config import Config
from mtsp.document import Document
from mtsp.document.model import LINK
from mtsp.errors import ConfigError
from mtsp.kb import KnowledgeBase
from mtsp.learn import corpus as annotation
from mtsp.learn.checkpoints import Checkpoints, digest, fingerprint
from mtsp.learn.classifiers import Fitting
from mtsp.learn.format1.rescorer import Lessons, described_entities, train_rescorer
from mtsp.learn.inputs import Inputs, prepare_inputs, read_inputs
from mtsp.learn.partial import check_complete, loosely_matched
from mtsp.learn.progress import Progress, silent
from mtsp.metrics.scores import headline
from mtsp.model import core_types, feature_view
from mtsp.model.answers import Answers
from mtsp.model.core_types import MENTION, Alias, Classifiers, Source, Task
from mtsp.model.format1.rescorer import Reader, Rescorer
from mtsp.model.neural import Network
from mtsp.model.parameters import Learned
from mtsp.model.preparation import Prepared, in_order
from mtsp.model.schedule import Schedule

SHARED_OPTIONS = {
    *("tasks", "layers", "features", "classifier", "seed"),
    *("detect_mentions", "mention_task", "encoder", "network"),
}
"""The options on which a `Compiled` depends."""


class Split(NamedTuple):
    """Documents in their three forms."""

    gold: Sequence[Document]
    prepared: Sequence[Prepared]
    batch: _core.Batch
    """At the output of classifiers that have not seen them."""


@dataclass(frozen=True, repr=False)
class Compiled:
    """See the module."""

    key: str
    """A name for all that went into it."""
    tasks: tuple[Task, ...]
    inputs: Inputs
    kb: KnowledgeBase | None
    aliases: tuple[Alias, ...]
    classifiers: Classifiers
    """Those that saw every training document."""
    held_out: list[list[Source]]
    """For each training document, the sources of evidence that did not see it."""
    train: Split
    dev: Split
    """The training documents again, where there are no others."""
    prior: _core.Weights
    """The weights from which each scoring function starts."""
    rescorer: Rescorer | None = None
    partial: bool = False
    """Whether the gold labels only some mentions."""

    def learned(self, config: Config) -> Learned:
        """The model so far, which has no schedule and no calibration."""
        inputs = self.inputs
        return Learned(
            *(config, self.tasks, inputs.layers, self.classifiers, Schedule(), {}, self.aliases),
            *(inputs.lexicon_file, inputs.lexicon, inputs.detector),
            encoder_checksum=None if inputs.encoder is None else inputs.encoder.checksum,
            rescorer=self.rescorer,
        )

    def answers(self, split: Split, batch: _core.Batch) -> list[Document]:
        """The documents of a split with the answers of `batch`."""
        answers = Answers(self.tasks, None if self.kb is None else self.kb.core)
        return answers.documents(batch.columns(answers.wanted, 1), split.prepared)

    def matching(self, split: Split) -> str:
        """How a split's predicted mentions are matched with its gold ones."""
        by_head = self.partial or all(annotation.matching(gold) == "head" for gold in split.gold)
        return "head" if self.inputs.detected and by_head else "exact"

    def scores(
        self, split: Split, batch: _core.Batch, only: Collection[str] = ()
    ) -> metrics.Scores:
        """The scores of `batch`, at all tasks or `only` some. Detected singletons do not count."""
        return self.scored(split, self.answers(split, batch), only)

    def scored(
        self, split: Split, answers: Sequence[Document], only: Collection[str] = ()
    ) -> metrics.Scores:
        """The same for documents that answer those of `split`."""
        match, given = self.matching(split), not self.inputs.detected
        gold = [replace(d, tasks=d.tasks.intersection(only or d.tasks)) for d in split.gold]
        return metrics.score(gold, answers, match=match, singletons=given, partial=self.partial)

    def judge(self, batch: _core.Batch, tasks: Sequence[int], criterion: str) -> float:
        """How good the outputs of dev are at some tasks, from 0 to 100."""
        if criterion == "mean":
            names = [self.tasks[task].name for task in tasks]
            measures = self.scores(self.dev, batch, names).measures
            wanted = ["mentions.f1" if name == MENTION else headline(name) for name in names]
            if known := [measures[name] for name in wanted if name in measures]:
                return sum(known) / len(known)
        mistakes = batch.mistakes()
        mentions = sum(len(prepared.document.mentions) for prepared in self.dev.prepared)
        return 100 - 100 * sum(mistakes[task] for task in tasks) / max(len(tasks) * mentions, 1)


def folds(count: int, number: int) -> list[list[int]]:
    """For each fold, the documents outside it. Document `d` is in the fold `d % len(result)`."""
    number = min(number, count)
    return [[at for at in range(count) if at % number != fold] for fold in range(number)]


def _gold_values(
    truth: Document,
    own: Prepared,
    tasks: Sequence[Task],
    kb: _core.KnowledgeBase | None,
    partial: bool,
    loosely: bool = False,
) -> list[list[int]]:
    matched = loosely_matched if loosely or partial else annotation.matched
    mentions = matched(truth, own.document) if own.detected else truth.mentions
    return annotation.gold_values(truth, mentions, tasks, kb, partial)


def core_corpus(
    gold: Sequence[Document],
    prepared: Sequence[Prepared],
    tasks: Sequence[Task],
    layers: Sequence[str],
    kb: _core.KnowledgeBase | None,
    partial: bool = False,
    loosely: bool = False,
) -> _core.Corpus:
    """The documents' views, and beside them their gold values. `loosely`, a detected mention may
    have other edges than its gold one even where there is no tree.
    """
    corpus = _core.Corpus()
    for truth, own in zip(gold, prepared, strict=True):
        view = feature_view.view(own.document, layers, detected=own.detected)
        corpus.append(
            view._replace(vectors=own.vectors),
            _gold_values(truth, own, tasks, kb, partial, loosely),
        )
    return corpus


def numbered(documents: Sequence[Document]) -> list[Document]:
    """Ids need not be distinct in training, and scoring pairs documents by them."""
    ids = {document.id for document in documents}
    distinct = len(ids) == len(documents)
    return [
        in_order(d if distinct else replace(d, id=f"{d.id}#{n}")) for n, d in enumerate(documents)
    ]


def compile_corpus(
    train: Sequence[Document],
    dev: Sequence[Document],
    kb: KnowledgeBase | None,
    config: Config,
    *,
    threads: int,
    checkpoints: Checkpoints,
    progress: Progress = silent,
    network: Network | None = None,
    classifiers: Classifiers | None = None,
    partial: bool = False,
) -> Compiled:
    """Train the classifiers, and compile each document with ones that have not seen it.

    A `network` leads them. It and any given `classifiers` have learned from other documents.
    """
    tasks = annotation.choose_tasks(train, config, kb is not None)
    tasks = tasks if network is None else network.widened(tasks)
    names = [task.name for task in tasks]
    kb = kb if LINK in names else None
    core_kb = None if kb is None else kb.core
    train, dev = numbered([d for d in train if d.mentions]), numbered(dev)
    annotation.check_data(train, dev, names, core_kb)
    if not partial:
        check_complete(train)
    data = digest(fingerprint(train), fingerprint(dev), *["partial"] * partial)
    if config.encoder is not None and len(train) < 2:
        raise ConfigError(
            "--encoder needs two or more training documents, so that one can be held out",
            fix="Split the document, or train without an encoder.",
        )
    if network is None:
        inputs = prepare_inputs(train, dev, config, data, threads, checkpoints, progress)
    else:
        inputs = read_inputs(train, dev, config, network, threads)
        data = digest(data, network.checksum)
    encoder = inputs.encoder
    options = config.model_dump(include=SHARED_OPTIONS - {"encoder", "network"})
    detector = config.detect_mentions and encoder and encoder.checksum
    key = digest(data, core_kb and core_kb.checksum, options, detector or None)
    corpus = core_corpus(train, inputs.train, tasks, inputs.layers, core_kb, partial)

    aliases: tuple[Alias, ...] = ()
    if core_kb is not None and "aliases" in config.features.groups:
        found = corpus.aliases(names.index(LINK))
        aliases = tuple(Alias(name, core_kb.id(entity), docs) for name, entity, docs in found)
    compiler = core_types.compiler(config, tasks, inputs.lexicon, core_kb, aliases)
    final, others = classifiers, [classifiers] if classifiers else []
    if final is None:
        # A single document cannot be held out: its scores are then in-sample.
        subsets = folds(len(train), config.classifier.folds) if len(train) > 1 else [[0]]
        fitting = Fitting(config, key, threads, checkpoints, progress)
        final, *others = fitting.classifiers(compiler, corpus, names, subsets)

    leading: list[Source] = [network.source(tasks)] if network else []
    held_out = [[*leading, others[at % len(others)]] for at in range(len(train))]
    batch = compiler.compile(corpus, held_out, threads, range(len(train)))
    dev_corpus = core_corpus(dev, inputs.dev, tasks, inputs.layers, core_kb, partial)
    dev_batch, rescorer = (
        compiler.compile(dev_corpus, [[*leading, final]] * len(dev), threads),
        None,
    )
    if encoder is not None:
        key = digest(key, encoder.checksum, config.network.model_dump())
        work = threads, checkpoints, progress
        entities = described_entities(
            batch + dev_batch, tasks, encoder, core_kb, config.network.description, *work
        )
        gold = [
            _gold_values(*pair, tasks, core_kb, partial)
            for pair in zip(train, inputs.train, strict=True)
        ]
        lessons = Lessons(batch, inputs.train, gold)
        reader = Reader(tasks, config.network, encoder.heads, entities)
        rescorer, batch = train_rescorer(lessons, reader, config.seed, key, *work)
        dev_batch = rescorer(reader, inputs.dev, dev_batch)
        inputs = inputs.lightened()
    train_split = Split(train, inputs.train, batch)
    dev_split = Split(dev, inputs.dev, dev_batch) if dev else train_split
    return Compiled(
        *(key, tasks, inputs, kb, aliases, final, held_out, train_split, dev_split),
        *(compiler.prior(), rescorer, partial),
    )
