"""Puts a trained network under the joint search, beside the sparse features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mtsp import Config, Document, KnowledgeBase, _core
from mtsp.document.model import TYPE
from mtsp.learn.architectures import Outcome
from mtsp.learn.checkpoints import Checkpoints
from mtsp.learn.classifiers import Fitting
from mtsp.learn.corpus import choose_tasks
from mtsp.learn.inputs import read_inputs
from mtsp.learn.learner import Learner
from mtsp.learn.problems import compile_corpus, core_corpus
from mtsp.learn.training import finish
from mtsp.model import core_types
from mtsp.model.core_types import Classifiers, Stage
from mtsp.model.neural import Network
from mtsp.model.parameters import Learned
from mtsp.model.preparation import in_order
from mtsp.model.schedule import Schedule
from recipes.corpora import Corpora

# Aliases would be a table of the corpus's names.
_GROUPS = [group for group in Config().features.groups if group != "aliases"]
CONFIG = Config().changed({"detect_mentions": True, "features": {"groups": _GROUPS}})
_TRUST = 0.25
"""How far the joint weights move from their prior towards those that were learned. All the way,
sixteen documents undo on dev what the network has learned of antecedents from millions of words.
"""
_LAST_C = 0.0003
_WARY = 0.5
"""An entity of the mention's type earns a bonus that NIL does not, though nearly any first name has
some famous bearer. With all of it, one ordinary first name in ten is linked.
"""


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


def dense(weights: _core.Weights) -> NDArray[np.float32]:
    """The whole table, with its zeros."""
    length, indices, values = weights.entries()
    table = np.zeros(length, np.float32)
    table[indices] = values
    return table


def _weights(table: NDArray[np.float32]) -> _core.Weights:
    return _core.Weights(len(table), np.flatnonzero(table).astype(np.uint32), table[table != 0])


def wary_of_people(stage: Stage, learned: Learned) -> Stage:
    """The stage, with a cost on each link to a person."""
    compiler = core_types.compiler(learned.config, learned.tasks, learned.lexicon, None, ())
    types, table = dict(learned.tasks)[TYPE], dense(stage.weights)
    if places := compiler.entity_label_places():
        table[places[types.index("person")] :][: len(types)] -= _WARY
    return stage._replace(weights=_weights(table))


def joined(
    network: Network,
    sparse: Classifiers,
    corpora: Corpora,
    kb: KnowledgeBase | None,
    config: Config = CONFIG,
    threads: int = 0,
) -> Learned:
    """The SSVM learns from documents that neither part has seen. Dev stops and calibrates it.

    All tasks are decided jointly, and then types and links once more, given the clusters.
    """
    kept = Checkpoints()
    compiled = compile_corpus(
        *(corpora.held_back, corpora.open_dev, kb, config),
        threads=threads,
        checkpoints=kept,
        network=network,
        classifiers=sparse,
    )
    learner = Learner(compiled, config, threads, kept)
    origin, prior = learner.origin(), learner.prior(learner.everything)
    joint = learner.train(origin, prior, "joint")
    weights = _weights((1 - _TRUST) * dense(prior.weights) + _TRUST * dense(joint.stage.weights))
    joint = joint._replace(stage=prior._replace(weights=weights))
    rest = learner.prior(learner.everything[1:], learner.everything)
    learner = replace(learner, config=config.changed({"svm": {"c": _LAST_C}}))
    last = learner.train(learner.advance(origin, prior, joint), rest, "given the clusters")
    stages = (wary_of_people(own.stage, compiled.learned(config)) for own in (joint, last))
    return finish(learner, Outcome(Schedule(tuple(stages)), last.seconds))


def without_search(learned: Learned) -> Learned:
    """Each mention takes the network's likeliest antecedent and type."""
    return replace(learned, schedule=replace(learned.schedule, stages=()))
