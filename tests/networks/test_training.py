"""Networks as PyTorch trains them, and the same weights as the core and onnxruntime run them."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch

import mtsp
from mtsp import _core
from mtsp.document.text import from_text
from mtsp.learn.networks import adapted
from mtsp.learn.networks.batch import Batch
from mtsp.learn.networks.export import quantised
from mtsp.learn.networks.fitting import Network, Rates, fit, steps
from mtsp.learn.networks.frozen import Frozen
from mtsp.learn.networks.heads import Heads, Sizes
from mtsp.learn.networks.lessons import COMPLETE, NEW, Scheme, excerpt, lesson
from mtsp.learn.networks.losses import losses
from mtsp.learn.networks.recurrent import Recurrent
from mtsp.learn.networks.teaching import taught
from mtsp.model import neural
from mtsp.model.feature_view import view
from mtsp.model.parameters import bundled_lexicon
from mtsp.model.transformer.trunk import Transformer
from recipes.base import BASE
from trained import TEST, TRAIN

SIZES = Sizes(48, 48, arc_rank=16, pair_rank=16, pair_hidden=24, window=12, best=40, role=16)
RATES = Rates(1e-2, 1e-2, 2e-2)
TYPES = tuple(sorted({mention.type for document in TRAIN for mention in document.mentions}))
LABELS = neural.Labels(TYPES, ("NOUN", "X"), ("NN", "FW"), ("root", "dep"))


def headed(document):
    return replace(document, mentions=[replace(m, head=m.end - 1) for m in document.mentions])


LESSONS = [lesson(headed(document), COMPLETE, LABELS) for document in TRAIN]


def untrained():
    torch.manual_seed(0)
    trunk = Recurrent(_core.Lexicon(bundled_lexicon()), 32, 16, 2, dropout=0.05)
    return Network(trunk, Heads(trunk.width, SIZES, LABELS, dropout=0.05))


def plan(epochs):
    random = Random(0)
    return [step for _ in range(epochs) for step in steps(LESSONS, 300, random)]


def loss(network, lessons):
    batch = Batch([own.document for own in lessons])
    return losses(network.eval().heads, network.trunk(batch), batch, lessons)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    network = untrained()
    fit(network, plan(12), RATES, tmp_path_factory.mktemp("run") / "run.pt", lambda line: None)
    return network


@pytest.fixture(scope="module")
def stored(network):
    arrays = quantised(network.heads.weights(), "heads")
    arrays |= quantised(network.trunk.weights(), "trunk")
    design = neural.Design(labels=LABELS, window=SIZES.window, best=SIZES.best)
    return neural.Network(design, arrays, network.trunk.lexicon)


def scores(stored, document):
    return stored.core.scores(view(document, ()), 0.5, SIZES.window, SIZES.best)


def test_training_lowers_every_loss_on_other_documents(network):
    others = [lesson(headed(document), COMPLETE, LABELS) for document in TEST]
    before, after = loss(untrained(), others), loss(network, others)
    assert set(after) == {"presence", "edges", "types", "antecedents"}
    assert all(after[name] < before[name] for name in after)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("mtsp.learn.networks.fitting._SECONDS", -1)
    whole, resumed, few = untrained(), untrained(), plan(1)[:4]
    fit(whole, few, RATES, tmp_path / "whole.pt", lambda line: None)

    def interrupt(line):
        if "step 2 " in line:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(untrained(), few, RATES, tmp_path / "cut.pt", interrupt)
    fit(resumed, few, RATES, tmp_path / "cut.pt", lambda line: None)
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict())


def close(found, wanted):
    """Eight-bit products move a probability a little."""
    gaps = np.abs(np.asarray(found) - np.asarray(wanted))
    return gaps.mean() < 0.004 and gaps.max() < 0.15


@torch.no_grad()
def test_the_core_gives_the_scores_that_pytorch_does(network, stored):
    document = from_text(" ".join(own.text for own in TEST[:4]))
    found, batch, heads = scores(stored, document), Batch([document]), network.heads
    vectors = network.trunk(batch)
    assert len(batch.rows) > 1 and len(found["spans"]) > 2 * SIZES.window
    assert close(found["presence"], heads.presence(heads.words(vectors, batch)).softmax(1))

    mentions = heads.vectors(vectors, torch.tensor(found["spans"]))
    assert close(torch.tensor(found["types"]).softmax(1), heads.types(mentions).softmax(1))
    seen, facts = map(torch.tensor, batch.texts[0].antecedents(found["spans"], SIZES.window))
    sides, facts = heads.antecedents.project(mentions, mentions), facts.long()
    totals = heads.antecedents.rough(sides, seen, facts)
    totals[:, 1:] += heads.antecedents.fine(sides, seen, facts)
    ours, theirs = [], []
    for options, others, shares in zip(found["antecedents"], seen, totals.softmax(1), strict=True):
        places = [-1, *others.tolist()]
        ours += torch.tensor([score for _, score in options]).softmax(0).tolist()
        theirs += [shares[places.index(mention)].item() for mention, _ in options]
    assert close(ours, theirs)


def test_a_corpus_that_labels_nothing_teaches_nothing(network):
    blank = lesson(replace(TEST[0], mentions=[]), Scheme(), LABELS)
    assert all(part == 0 for part in loss(network, [blank]).values())


@pytest.mark.parametrize("clusters", [[0, 0], [0, 1]])
def test_a_teacher_is_held_to_the_labelled_clusters(stored, clusters):
    document = from_text("She sold the ferry. She left.", spans=[(0, 3), (20, 23)])
    for mention, cluster in zip(document.mentions, clusters, strict=True):
        mention.cluster, mention.type = cluster, "place"
    own = taught(lesson(document, Scheme(sure=True), LABELS), scores(stored, document))
    first, second = (own.spans[:, 2].tolist().index(word) for word in (0, 5))
    assert (own.clusters[first] == own.clusters[second]) == (clusters == [0, 0])
    assert TYPES[own.types[second].argmax()] == "place"
    assert own.beliefs.clusters[first, 0] == NEW
    assert excerpt(own, 1, 2).spans[0].tolist() == [0, 1, 0]


def test_a_stored_network_predicts_under_the_joint_search(stored, tmp_path):
    from mtsp.learn.architectures import train_architecture
    from mtsp.learn.checkpoints import Checkpoints
    from mtsp.learn.learner import Learner
    from mtsp.learn.problems import compile_corpus
    from mtsp.learn.training import finish

    config, kept = mtsp.Config(detect_mentions=True, tasks="coref,type"), Checkpoints()
    compiled = compile_corpus(TEST, [], None, config, threads=1, checkpoints=kept, network=stored)
    learner = Learner(compiled, config, 1, kept)
    model = mtsp.Model(finish(learner, train_architecture(learner)))
    model.save(tmp_path / "model")
    found = mtsp.load(tmp_path / "model")(TRAIN[0].text)
    assert found == model(TRAIN[0].text)
    assert {"Ilsa Verrin", "she"} <= {mention.text for mention in found.mentions}

    own = [
        replace(d, mentions=[replace(m, type=m.type.upper()) for m in d.mentions]) for d in TRAIN
    ]
    with pytest.warns(mtsp.MtspWarning):
        mtsp.train(own, start_from=model, partial=True, threads=1).save(tmp_path / "own")
    after = mtsp.load(tmp_path / "own")(TRAIN[0].text)
    types = {mention.text: mention.type.upper() for mention in found.mentions}
    assert (
        {m.text: m.type for m in after.mentions}["Ilsa Verrin"] == types["Ilsa Verrin"] == "PERSON"
    )


@torch.no_grad()
def test_onnxruntime_gives_the_vectors_that_pytorch_does(tmp_path):
    model = adapted.pretrained(BASE, 2)
    outliers = adapted.outliers(model, list(range(4, 300)))
    trunk = adapted.Adapted(model, Frozen(BASE, outliers, 1, tmp_path), rank=4)
    documents = [from_text(" ".join(own.text for own in TRAIN[:12])), from_text("Ada left.")]
    trunk.standardise(Batch(documents))
    plain = trunk(Batch(documents))
    for name, weights in trunk.named_parameters():
        if name.endswith(".up"):
            weights.normal_(std=0.2)
    wanted = trunk(Batch(documents))
    found = Transformer(BASE, trunk.arrays() | outliers, 2, None)(documents, 1)
    assert len(trunk.frozen.pieces(documents[0]).windows) > 1
    error = (torch.tensor(np.concatenate(found)) - wanted).norm() / wanted.norm()
    assert error < 0.1 < 0.4 < (plain - wanted).norm() / wanted.norm()
