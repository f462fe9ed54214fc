"""The two pruners of the joint search."""

import json
from dataclasses import replace

import numpy as np
import pytest
import xgboost
from scipy.sparse import csr_matrix

import mtsp
from mtsp import _core, sample
from mtsp.errors import ConfigError, MtspWarning
from mtsp.learn import preferences
from mtsp.learn.checkpoints import Checkpoints
from mtsp.learn.learner import Learner
from mtsp.learn.problems import compile_corpus
from mtsp.learn.pruning import Collector
from mtsp.model.rankers import ActionPruner
from trained import DEV, SMALL, TEST, TRAIN, decisions, saved, train

pytestmark = pytest.mark.filterwarnings("ignore:.*(links|for link|single training document)")

PRUNERS = ("agnostic", "sensitive")
# Eight actions. From best to worst they are 5 2 7 0 | 3 6 1 4, where α = 0.5 cuts.
SCORES = np.float32([5, 2, 7, 4, 1, 8, 3, 6])


def flags(*actions):
    return np.isin(np.arange(8), actions)


def sides(preference):
    return [side.tolist() for side in preference]


@pytest.fixture(scope="module")
def learner(sample_kb):
    """Without the terms over whole entities, which a pruner does not see."""
    groups = [group for group in mtsp.Config().features.groups if group != "wholes"]
    config = (
        mtsp.Config().changed(SMALL).changed({"svm": {"c": 0.1}, "features": {"groups": groups}})
    )
    kept = Checkpoints()
    compiled = compile_corpus(TRAIN, DEV, sample_kb, config, threads=1, checkpoints=kept)
    return Learner(compiled, config, 1, kept)


def test_the_first_agnostic_example_is_good_over_bad():
    random = np.random.default_rng(0)
    assert sides(preferences.good_over_bad(flags(1, 2), 3, random)) == [[1, 2], [0, 3, 4, 5, 6, 7]]
    better, worse = sides(preferences.good_over_bad(flags(1, 2), 2, random))
    assert better == [1, 2] and len(set(worse) - {1, 2}) == len(worse) == 4


@pytest.mark.parametrize(
    ("good", "expected"),
    [
        ((2, 3), [[3], [0]]),
        ((0, 1, 6), [[1, 6], [7, 2]]),  # 0 is kept and good, so 7 and 2 must make room.
        ((0, 1, 2, 4, 7), [[1, 4], [5]]),  # Only one bad action is there to push out.
        ((5, 7), [[], []]),  # No mistake, no example.
    ],
)
def test_pruned_good_actions_should_beat_as_many_of_the_weakest_kept_bad_ones(good, expected):
    assert sides(preferences.missed_over_weakest(flags(*good), SCORES, 0.5)) == expected


@pytest.mark.parametrize(
    ("good", "few", "better"),
    [
        ((1,), 0, [1]),
        ((1,), 0.5, [1, 2]),  # 5 scores higher, and is a mistake.
        ((1,), 100, [1, 2, 7, 0]),  # No larger than the four that are kept.
        ((1, 2, 4), 1, [1, 2, 4, 7]),
        ((0, 1, 2, 4, 6), 1, [0, 1, 2, 4, 6]),
    ],
)
def test_good_and_the_top_few_harmless_actions_should_beat_the_mistakes(good, few, better):
    found = preferences.good_over_mistakes(flags(*good), flags(3, 5), SCORES, 0.5, few)
    assert sides(found) == [better, [3, 5]]


def examples_by_iteration(learner, monkeypatch, learn, **settings):
    config = learner.config.changed({"pruner": {"iterations": 3, **settings}})
    starts = learner.origin().train.randomised(0)
    collector, seen = Collector(replace(learner, config=config), starts), []
    fit = collector._fit
    monkeypatch.setattr(collector, "_fit", lambda own: seen.append([*own]) or fit(own))
    learn(collector)
    return [[(at, *sides(own)) for at, own in examples] for examples in seen]


def test_agnostic_examples_add_up_over_the_iterations(learner, monkeypatch):
    # One split cannot keep all the good actions and none of the bad.
    first, second, third = examples_by_iteration(
        learner, monkeypatch, lambda c: c.agnostic(0.2), ranker={"depth": 1, "rounds": 1}
    )
    assert second[: len(first)] == first != second and third[: len(second)] == second != third


def test_sensitive_examples_start_afresh_and_their_mistakes_add_up(learner, monkeypatch):
    stage = learner.prior(learner.everything)
    first, *later = examples_by_iteration(
        learner, monkeypatch, lambda c: c.sensitive(0.9, stage), anchored=False
    )
    before = {at: set(worse) for at, _, worse in first}
    for examples in later:
        assert len({at for at, *_ in examples}) == len(examples)
        assert all(before.get(at, set()) <= set(worse) for at, _, worse in examples)
    assert any(before.get(at, set()) < set(worse) for at, _, worse in later[-1])


def children(start):
    """The start state of one document after each action, in the core's order."""
    tasks, output = range(len(start.mistakes())), start.outputs()
    for task in tasks:
        for mention, count in enumerate(start.classified(task)[0]):
            at = mention * len(tasks) + task
            for choice in (own for own in range(count) if own != output[at]):
                child = output.copy()
                child[at] = choice
                yield start.at(child)


def test_an_action_has_the_features_and_the_gain_of_its_child_less_its_parent(learner):
    start, stage = learner.origin().train.subset([0]).randomised(1), learner.prior(range(3))
    columns = _core.Actions.commonest(start, 50_000, 1)
    actions, every = _core.Actions(start, columns, 1), list(children(start))
    values, places, starts = actions.rows([(0, range(len(every)))])
    found = csr_matrix((values, places, starts), (len(every), len(columns))).toarray()
    expected, place = np.zeros_like(found), {index: at for at, index in enumerate(columns)}
    for row, child in zip(expected, every, strict=True):
        ((indices, differences),) = child.differences(start, stage, 1)
        row[[place[index] for index in indices]] = differences
    np.testing.assert_allclose(found, expected, atol=1e-4)
    good = [sum(child.mistakes()) < sum(start.mistakes()) for child in every]
    assert actions.good(1)[0].tolist() == good and any(good)


def test_sparse_actions_score_as_in_xgboost_and_the_search_stays_among_the_kept(learner):
    starts = learner.origin().train.randomised(0)
    collector = Collector(learner, starts)
    pruner = ActionPruner(collector.columns, collector.agnostic(0.05), 0.05)
    start = starts.subset([0])
    actions = _core.Actions(start, pruner.columns, 1)
    (scores,), (kept,) = actions.scores(pruner.trees, 1), pruner.kept(actions, 1)
    rows = csr_matrix(actions.rows([(0, range(len(scores)))]), (len(scores), len(pruner.columns)))
    booster = xgboost.Booster(model_file=bytearray(pruner.trees.json))
    np.testing.assert_allclose(scores, booster.predict(xgboost.DMatrix(rows)), atol=1e-5)

    def changes(batch):
        return {(at, c) for at, c in enumerate(batch.outputs()) if c != start.outputs()[at]}

    pairs = zip(children(start), kept, strict=True)
    allowed = set().union(*(changes(child) for child, stays in pairs if stays))
    stage = learner.prior(learner.everything)
    pruned, whole = (changes(learner.predict(b, stage)) for b in (pruner.prune(start, 1), start))
    assert pruned and pruned <= allowed and not whole <= allowed


@pytest.mark.parametrize("pruning", PRUNERS)
def test_an_alpha_of_one_equals_no_pruning(pruning, sample_kb, tmp_path):
    options = {"kb": sample_kb, "svm": {"c": 0.1}}
    whole, pruned = train(**options), train(**options, pruning=pruning, alpha=1)
    assert "pruner.json" in saved(pruned, tmp_path)
    assert decisions(pruned.predict(TEST)) == decisions(whole.predict(TEST))
    narrow = train(**options, pruning=pruning, alpha=0.01)
    assert decisions(narrow.predict(TEST)) != decisions(whole.predict(TEST))


@pytest.mark.parametrize("pruning", PRUNERS)
def test_dev_chooses_alpha(pruning, tmp_path):
    model = train(pruning=pruning, start="random", pruner={"alphas": [0.9, 0.01]})
    notes = json.loads(saved(model, tmp_path)["model.json"])["card"]["notes"]["pruning"]
    narrow, wide = notes["by_alpha"]
    assert notes["alpha"] == wide["alpha"] == 0.9
    assert narrow["dev"] < wide["dev"] and narrow["good_kept"] < wide["good_kept"]
    assert wide["dev"] == pytest.approx(mtsp.evaluate(DEV, model.predict(DEV)).measures["mean"])


def test_the_settings_of_the_paper_run():
    paper = mtsp.Config.load("paper").pruner
    assert (paper.ranker.depth, paper.ranker.rounds, paper.iterations) == (20, 500, 5)
    options = {"config": "paper", **SMALL, "beam": 2, "pruner": {"ranker": {"rounds": 3}}}
    model = train(TRAIN[:8], pruning="sensitive", alpha=0.9, **options)
    assert mtsp.evaluate(TEST, model.predict(TEST)).measures["coref.muc.f1"] > 30


@pytest.mark.parametrize("pruning", PRUNERS)
def test_without_ranking_examples_nothing_is_pruned(pruning):
    tiny = [replace(TRAIN[0], mentions=TRAIN[0].mentions[:1])]
    with pytest.warns(MtspWarning, match="no ranking examples"):
        train(tiny, dev=None, pruning=pruning, alpha=0.5, tasks=["coref"])


@pytest.mark.parametrize(
    "options",
    [
        {"pruning": "agnostic", "arch": "pipeline"},
        {"pruning": "sensitive", "arch": "prune-and-score"},
        {"alpha": 0.5},
        *({"pruning": "agnostic", "alpha": alpha} for alpha in (0, -0.1, 1.1, float("nan"))),
        {"pruning": "agnostic", "pruner": {"alphas": []}},
        {"pruning": "agnostic", "pruner": {"alphas": [0.5, 2]}},
    ],
)
def test_contradictory_options_are_refused_before_a_document_is_read(options):
    documents = iter(TRAIN)
    with pytest.raises(ConfigError):
        train(documents, **options)
    assert next(documents) is TRAIN[0]


def test_new_scores_keep_the_masks_and_start_from_the_best_allowed_options():
    documents, random = list(mtsp.read(sample.DEV))[:2], np.random.default_rng(0)
    config = mtsp.Config().changed({"tasks": ["type"], "features": {"bits": 12}})
    batch = compile_corpus(documents, [], None, config, threads=1, checkpoints=Checkpoints())
    batch = batch.train.batch
    counts = batch.classified(0)[0]
    scores = -random.random((len(counts), counts[0]), np.float32)
    masks = scores < scores.max(axis=1, keepdims=True)
    rescored = batch.masked(masks.ravel()).rescored([(0, scores.ravel())])
    assert np.array_equal(rescored.masks(), masks.ravel())
    assert np.array_equal(rescored.values(0), scores.argsort(axis=1)[:, -2])
