"""Choices and verdicts, on results that are made up so that the right answer is known."""

import pytest

from mtsp import Config
from mtsp.experiment.claims import claims
from mtsp.experiment.records import Record, Scored
from mtsp.experiment.results import Finished, Results
from mtsp.experiment.runs import plan

TASKS = ("coref", "type", "link")
RUNS = plan(Config(), TASKS)
EVEN = [50] * 10
AHEAD = [55] * 10
ERRATIC = [90, 10] * 4 + [55, 55]


def scored(right):
    """Documents of a hundred mentions, with so many right types."""
    counts = {"accuracy.type.right": right, "accuracy.type.gold": [100] * len(right)}
    for name in "gold", "predicted", "gold_right", "predicted_right":
        counts[f"mentions.{name}"] = [100] * len(right)
    mean = sum(right) / len(right)
    return Scored(
        figures={"mean": mean, "hamming": 100 - mean},
        documents=[*map(str, range(len(right)))],
        tasks=("type",),
        shared_tasks=("type",),
        counts=counts,
    )


def results(*groups, base=None, documents=10, **differences):
    """Even runs of these groups, but for `differences`, whose keys have _ for - and ."""
    base, rows = base or Config(), []
    for run in RUNS:
        own = differences.pop(run.name.replace("-", "_").replace(".", "_"), None)
        if run.group in groups or own is not None:
            own = {"dev": 50, "test": EVEN, "seconds": 10} | (own or {})
            record = Record(
                key=run.name,
                dev=scored([own["dev"]]),
                test=scored(own["test"][:documents]),
                threads=1,
                train_seconds=own["seconds"],
                shared_train_seconds=100,
                predict_seconds=1,
                shared_predict_seconds=1,
                notes={},
            )
            rows.append(Finished(run, base.changed(run.changes), record))
    assert not differences
    return Results(base, TASKS, None, {}, RUNS, rows)


def claim(beginning, *groups, **differences):
    return next(c for c in claims(results(*groups, **differences)) if c.claim.startswith(beginning))


@pytest.mark.parametrize(
    ("test", "verdict"),
    [(AHEAD, "holds"), (ERRATIC, "unclear"), (EVEN, "does not hold"), ([45] * 10, "does not hold")],
)
def test_a_lead_holds_only_beyond_chance(test, verdict):
    assert claim("Joint beats STSP", "stsp", joint={"test": test}).verdict == verdict


def test_five_documents_prove_no_lead():
    found = claim("Joint beats STSP", "stsp", documents=5, joint={"test": AHEAD})
    assert found.verdict == "unclear" and "+5.00, too few documents" in found.measured


def test_one_better_pipeline_refutes_the_claim_even_if_dev_would_not_choose_it():
    joint, rival = {"test": AHEAD}, {"dev": 1, "test": [60] * 10}
    assert claim("Joint beats every", "pipeline", joint=joint).verdict == "holds"
    found = claim("Joint beats every", "pipeline", joint=joint, pipeline_link_type_coref=rival)
    assert found.verdict == "does not hold"
    assert "Ahead of 5 of 6" in found.measured and "pipeline-link-type-coref" in found.measured


def test_part_of_a_group_decides_no_claim():
    found = claim("Joint beats every", joint={"test": AHEAD}, pipeline_link_type_coref={})
    assert found[1:] == ("not run", "Needs --only pipeline")


def test_dev_chooses_the_headline_whatever_test_says():
    differences = {
        "cyclic_type_link_coref": {"dev": 51, "test": [10] * 10},
        "cyclic_link_type_coref": {"dev": 49, "test": [90] * 10},
    }
    title = "Cyclic, unshared weights"
    assert results("cyclic", **differences).headline()[title].name == "cyclic-type-link-coref"
    assert claim("Unshared", "cyclic", "cyclic-shared", **differences).verdict == "does not hold"
    by_hamming = Config().changed({"svm": {"criterion": "hamming"}})
    chosen = results("cyclic", base=by_hamming, **differences).headline()[title]
    assert chosen.name == "cyclic-link-type-coref"


def test_the_good_start_is_the_base_configurations():
    starts = {"start_plain_stsp": {"test": AHEAD}, "start_plain_random": {}}
    beginning = "A good start beats a random one, in plain"
    assert claim(beginning, base=Config(start="stsp"), **starts).verdict == "holds"
    assert claim(beginning, "start-plain", **starts).verdict == "does not hold"


@pytest.mark.parametrize(
    ("beginning", "groups", "name", "field", "holding", "failing"),
    [
        ("Score-agnostic", ["joint"], "agnostic_0_5", "seconds", 5.9, 6.1),
        ("Cyclic trains", ["joint", "cyclic"], "cyclic_coref_type_link", "seconds", 3.9, 4.1),
        ("Little is gained", ["beam"], "beam_60", "dev", 50.1, 50.3),
    ],
)
def test_times_and_gains_turn_at_their_limits(beginning, groups, name, field, holding, failing):
    assert claim(beginning, *groups, **{name: {field: holding}}).verdict == "holds"
    assert claim(beginning, *groups, **{name: {field: failing}}).verdict == "does not hold"
