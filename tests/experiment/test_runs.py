from itertools import permutations

import pytest

from mtsp import Config, MtspError, MtspWarning
from mtsp.config import GROUPS
from mtsp.experiment.runs import base_of, orders, plan, select

TASKS = ("coref", "type", "link")


def configs(group, base=None, tasks=TASKS):
    base = base or Config()
    return [base.changed(run.changes) for run in plan(base, tasks) if run.group == group]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_up_to_three_tasks_come_in_every_order(count):
    assert orders(TASKS[:count]) == list(permutations(TASKS[:count]))


def test_with_more_tasks_each_still_takes_every_place():
    found = orders("abcde")
    assert len(set(found)) == 10
    assert all({order[at] for order in found} == set("abcde") for at in range(5))


@pytest.mark.parametrize("base", [Config(), Config.load("paper"), Config(detect_mentions=True)])
@pytest.mark.parametrize("tasks", [TASKS, ("coref", "type"), ("coref",), ("type", "link")])
def test_every_run_has_a_name_of_its_own_and_a_valid_configuration(base, tasks):
    runs = plan(base, tasks, "infstat")
    assert len({run.name for run in runs}) == len(runs)
    for run in runs:
        assert set(base.changed(run.changes).order or tasks) == set(tasks)


@pytest.mark.parametrize("base", [Config(), Config.load("paper")])
def test_beams_and_starts_are_run_with_and_without_tree_moves(base):
    for ending, moves in ("", True), ("-plain", False):
        beams, starts = configs(f"beam{ending}", base), configs(f"start{ending}", base)
        assert [config.beam for config in beams] == [1, 5, 10, 20, 40, 60]
        assert {"random", base.start} <= {config.start for config in starts}
        assert {config.search.tree_moves for config in beams + starts} == {moves}


def test_each_feature_run_switches_one_group():
    default = set(Config().features.groups)
    switched = [default ^ set(config.features.groups) for config in configs("features")]
    assert switched == [set(), *({group} for group in GROUPS)]


def test_what_does_not_apply_to_the_tasks_is_left_out():
    assert not configs("pipeline", tasks=["coref"]) and not configs("cyclic", tasks=["coref"])
    assert not configs("prune-and-score", tasks=["type", "link"])
    names = {run.name for run in plan(Config(), ["coref", "type"])}
    assert "features-without-words" in names and "features-without-aliases" not in names


def test_only_takes_groups_and_runs_and_features_wait_to_be_named():
    runs = plan(Config(), TASKS)
    assert "features" not in {run.group for run in select(runs)}
    chosen = select(runs, ["beam-20, stsp,", "features"])
    assert [run.name for run in chosen[:3]] == ["stsp", "beam-20", "features-base"]
    assert len(chosen) == 3 + len(GROUPS)


@pytest.mark.parametrize(
    ("only", "message"),
    [("joint,beem", "'beem'.*groups are stsp, joint"), (",", "''"), ("extra-task", "--extra-task")],
)
def test_an_unknown_name_is_refused(only, message):
    with pytest.raises(MtspError, match=message):
        select(plan(Config(), TASKS), only)


def test_a_configurations_own_architecture_gives_way_with_a_warning():
    with pytest.warns(MtspWarning, match="arch, shared_weights"):
        assert base_of(Config(arch="cyclic", shared_weights=True, beam=7)) == Config(beam=7)
