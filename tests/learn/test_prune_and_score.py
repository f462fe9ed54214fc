"""Greedy search with two rankers, and its loss decomposition."""

import json
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import xgboost

import mtsp
from mtsp import _core, sample
from mtsp.errors import ConfigError, ModelError
from mtsp.learn import prune_and_score
from mtsp.learn.checkpoints import Checkpoints
from mtsp.learn.learner import Learner
from mtsp.learn.problems import compile_corpus
from mtsp.model import rankers
from mtsp.model.rankers import Greedy
from trained import DEV, SMALL, TEST, TRAIN, decisions, saved, train

pytestmark = pytest.mark.filterwarnings("ignore:.*(links|for link|single training document)")

ARCH = "prune-and-score"


@pytest.fixture(scope="module")
def learner(sample_kb):
    config, kept = mtsp.Config().changed(SMALL | {"arch": ARCH}), Checkpoints()
    compiled = compile_corpus(TRAIN, DEV, sample_kb, config, threads=1, checkpoints=kept)
    return Learner(compiled, config, 1, kept)


@pytest.fixture(scope="module")
def greedy(learner):
    return prune_and_score.learn_policy(learner)[0]


@pytest.fixture(scope="module")
def model(sample_kb):
    return train(arch=ARCH, kb=sample_kb)


def wrong_decisions(gold, found):
    """A mention is right if it joins some of its entity's mentions, or rightly joins nothing."""
    wrong = 0
    for truth, answer in zip(gold, found, strict=True):
        entities, clusters = ([m.cluster for m in d.mentions] for d in (truth, answer))
        for at, (entity, cluster) in enumerate(zip(entities, clusters, strict=True)):
            joined = [entities[other] for other in range(at) if clusters[other] == cluster]
            wrong += entity not in joined if joined else entity in entities[:at]
    return wrong


@pytest.mark.parametrize("b", [1, 2, 4, None])
def test_the_two_errors_add_up_to_the_wrong_decisions_of_the_output(b, learner, greedy):
    split, greedy = learner.compiled.train, greedy._replace(b=b, bias=2.0)
    errors = prune_and_score.decomposition(greedy, split.batch, 1)
    found = learner.compiled.answers(split, greedy.policy.run(split.batch, 1))
    assert errors["decisions"] == sum(len(document.mentions) for document in TRAIN)
    assert errors["prune_errors"] + errors["score_errors"] == wrong_decisions(split.gold, found) > 0
    # With one action there is nothing to choose, and with all only the first pass prunes.
    assert (errors["score_errors"] == 0) == (b == 1)
    assert b is not None or errors["prune_errors"] == errors["first_pass_errors"]


def test_the_card_has_the_errors_of_the_predictions_on_dev(model):
    notes = model.info()["notes"]["prune_and_score"]
    found = list(model.predict(DEV))
    assert notes["wrong"] == wrong_decisions(DEV, found)
    assert notes["dev"] == pytest.approx(mtsp.evaluate(DEV, found).measures["coref.conll"])


def test_a_b_at_or_above_the_number_of_actions_prunes_nothing(learner, greedy):
    batch = learner.compiled.train.batch
    whole = greedy._replace(b=None, pruner=None).policy.run(batch, 1)
    names, rows, *_ = Greedy(None).policy.rankings(batch.at(whole.outputs()), False, 1)
    most = int(rows.reshape(-1, len(names))[:, names.index("action: actions")].max())
    assert greedy.pruner is not None and most > 2

    def scores(b):
        return greedy._replace(b=b).policy.run(batch, 1).classified(0)[2].tolist()

    assert scores(most) == scores(1000) == whole.classified(0)[2].tolist() != scores(most - 1)


def test_the_scorer_learns_only_from_what_the_pruner_keeps(learner, greedy):
    states, policy = (
        _core.Policy.oracle(learner.compiled.train.batch, 1),
        greedy._replace(b=2).policy,
    )
    (few, *_, every), (many, *_, kept) = (policy.rankings(states, s, 1) for s in (False, True))
    assert every.max() > 2 and set(kept) == {2}
    assert many[: len(few)] == few and len(set(many)) == len(many) > 140


def test_the_oracle_errs_only_where_the_first_pass_does(learner):
    split = learner.compiled.train
    best = _core.Policy.oracle(split.batch, 1)
    wrong = wrong_decisions(split.gold, learner.compiled.answers(split, best))
    assert Greedy(None).policy.errors(best, 1)[1:] == [wrong, 0, wrong]


def test_the_rankers_learn_from_the_states_of_the_oracle_and_of_the_policy(learner, monkeypatch):
    seen, fit = [], prune_and_score._fit
    monkeypatch.setattr(prune_and_score, "_fit", lambda *a: seen.append(a[1]) or fit(*a))
    _, position, _ = prune_and_score.learn_policy(replace(learner, checkpoints=Checkpoints()))

    def clusters(batch):
        return [batch.subset([at]).values(0).tolist() for at in range(len(batch))]

    oracle = _core.Policy.oracle(learner.compiled.train.batch, 1)
    triples = zip(*map(clusters, (seen[-1], oracle, position.train)), strict=True)
    assert {(own == a, own == b) for own, a, b in triples if a != b} == {
        (True, False),
        (False, True),
    }
    assert [len(batch) for batch in seen] == [len(TRAIN) // 2] * 2 + [len(TRAIN)]


def test_the_new_scores_are_a_distribution_over_antecedents(learner, greedy):
    batch = learner.compiled.dev.batch
    counts, _, scores = greedy._replace(b=None).policy.run(batch, 1).classified(0)
    sums = np.add.reduceat(np.exp(scores), np.cumsum(counts, dtype=int) - counts)
    np.testing.assert_allclose(sums, 1, atol=1e-4)
    assert np.abs(scores - batch.classified(0)[2]).max() > 0.1


def test_the_joint_search_starts_from_its_clusters(model, sample_kb):
    still = {"steps": 0, "tree_moves": False}
    started, plain = (train(kb=sample_kb, start=s, search=still) for s in (ARCH, "classifiers"))

    def clusters(own):
        return [[m.cluster for m in d.mentions] for d in own.predict(TEST + DEV)]

    assert clusters(started) == clusters(model) != clusters(plain)


def test_a_saved_model_holds_xgboost_files_and_predicts_without_xgboost(model, tmp_path):
    model.save(tmp_path)
    for name, rounds in ("coref-pruner.json", 16), ("coref-scorer.json", 100):
        assert xgboost.Booster(model_file=tmp_path / name).num_boosted_rounds() == rounds
    code = (
        "import sys, mtsp; list(mtsp.load(sys.argv[1]).predict(mtsp.read(sys.argv[2])));"
        "sys.exit('xgboost' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path, sample.TEST], check=True)
    assert decisions(pickle.loads(pickle.dumps(model)).predict(TEST)) == decisions(
        model.predict(TEST)
    )


def test_trees_over_other_features_are_refused(model, tmp_path, monkeypatch):
    model.save(tmp_path)
    monkeypatch.setattr(rankers, "FEATURES", rankers.FEATURES + 1)
    with pytest.raises(ModelError, match="of the entity features"):
        mtsp.load(tmp_path)


def test_only_scoring_has_no_pruner(tmp_path):
    kept = saved(train(arch=ARCH, tasks=["coref"], prune_and_score={"b": "all"}), tmp_path)
    assert "coref-scorer.json" in kept and "coref-pruner.json" not in kept
    assert json.loads(kept["model.json"])["schedule"]["stages"] == []


def test_an_explanation_names_the_share_of_the_rankers(model):
    explanations = [model.explain(TEST[0], at, "coref") for at in range(1, len(TEST[0].mentions))]
    assert all(sum(share for _, share in own.features) > 0 for own in explanations)
    assert all("rankers, and the floor" in dict(own.features) for own in explanations)


@pytest.mark.parametrize("mention_task", [False, True])
def test_it_finds_its_own_mentions_in_text(mention_task):
    own = train(TRAIN[:12], arch=ARCH, detect_mentions=True, mention_task=mention_task)
    found = list(own.predict(document.text for document in TEST))
    assert mtsp.evaluate(TEST, found, align="characters").measures["coref.muc.f1"] > 30
    assert own("").mentions == []


def test_one_document_with_one_mention_gives_the_rankers_nothing_to_learn(tmp_path):
    tiny = [replace(TRAIN[0], mentions=TRAIN[0].mentions[:1])]
    train(tiny, dev=None, arch=ARCH, tasks=["coref"]).save(tmp_path)
    assert len(mtsp.load(tmp_path)(TEST[0]).mentions) == len(TEST[0].mentions)


@pytest.mark.parametrize(
    "options",
    [{"prune_and_score": {"b": 0}}, {"prune_and_score": {"b": "some"}}, {"tasks": ["type"]}],
)
def test_what_cannot_work_is_refused(options):
    with pytest.raises(ConfigError):
        train(arch=ARCH, **options)
