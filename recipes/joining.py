"""Puts a trained network under the joint search, beside the sparse features."""

from collections.abc import Sequence
from dataclasses import replace

from mtsp import Config, Document, KnowledgeBase
from mtsp.learn.architectures import train_architecture
from mtsp.learn.checkpoints import Checkpoints
from mtsp.learn.classifiers import Fitting
from mtsp.learn.corpus import choose_tasks
from mtsp.learn.inputs import read_inputs
from mtsp.learn.learner import Learner
from mtsp.learn.problems import compile_corpus, core_corpus
from mtsp.learn.training import finish
from mtsp.model import core_types
from mtsp.model.core_types import Classifiers
from mtsp.model.neural import Network
from mtsp.model.parameters import Learned
from mtsp.model.preparation import in_order
from recipes.corpora import Corpora

# Aliases would be a table of the corpus's names.
_GROUPS = [group for group in Config().features.groups if group != "aliases"]
CONFIG = Config().changed({"detect_mentions": True, "features": {"groups": _GROUPS}})


def classifiers(
    network: Network,
    documents: Sequence[Document],
    kb: KnowledgeBase | None,
    config: Config = CONFIG,
    threads: int = 0,
) -> Classifiers:
    """The sparse classifiers of the documents' tasks, over the network's own mentions and trees."""
    documents = list(map(in_order, documents))
    tasks = network.widened(choose_tasks(documents, config, kb is not None))
    inputs, core = read_inputs(documents, [], config, network, threads), kb.core if kb else None
    bare = [own._replace(vectors=None) for own in inputs.train]
    corpus = core_corpus(documents, bare, tasks, inputs.layers, core)
    compiler = core_types.compiler(config, tasks, inputs.lexicon, core, ())
    fitting = Fitting(config, "", threads, Checkpoints())
    return fitting.classifiers(compiler, corpus, [task.name for task in tasks])[0]


def joined(
    network: Network,
    sparse: Classifiers,
    corpora: Corpora,
    kb: KnowledgeBase | None,
    config: Config = CONFIG,
    threads: int = 0,
) -> Learned:
    """The SSVM learns from documents that neither part has seen. Dev stops and calibrates it."""
    kept = Checkpoints()
    compiled = compile_corpus(
        *(corpora.held_back, corpora.open_dev, kb, config),
        threads=threads,
        checkpoints=kept,
        network=network,
        classifiers=sparse,
    )
    learner = Learner(compiled, config, threads, kept)
    return finish(learner, train_architecture(learner))


def without_search(learned: Learned) -> Learned:
    """Each mention takes the network's likeliest antecedent and type."""
    return replace(learned, schedule=replace(learned.schedule, stages=()))
