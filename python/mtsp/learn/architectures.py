"""The paper's architectures (sections 4.2 to 4.4), each a way to call the one learner."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mtsp.learn.checkpoints import digest
from mtsp.learn.learner import Learner, Position
from mtsp.learn.prune_and_score import coref_task, learn_policy
from mtsp.learn.pruning import learn_pruned
from mtsp.model.core_types import Stage
from mtsp.model.schedule import Schedule


class Outcome(NamedTuple):
    """A trained architecture."""

    schedule: Schedule
    seconds: float
    """The time of its training, without the classifiers that all architectures share."""
    notes: Mapping[str, Any] = {}
    """What was measured or chosen on dev along the way, as JSON values."""


def _order(learner: Learner) -> list[int]:
    """The configured order, after any task that it cannot name: keeping or dropping a mention."""
    names = [task.name for task in learner.compiled.tasks]
    named = [names.index(name) for name in learner.config.order or names]
    return [task for task in learner.everything if task not in named] + named


def _in_turn(
    learner: Learner, order: Sequence[int], stacked: bool
) -> tuple[tuple[Stage, ...], Position]:
    """One stage for each task. If `stacked`, each sees the outputs of those before it."""
    origin = position = learner.origin()
    stages = []
    for place, task in enumerate(order):
        prior = learner.prior([task], sorted(order[:place]) if stacked else ())
        name = learner.compiled.tasks[task].name
        trained = learner.train(position if stacked else origin, prior, name)
        position = learner.advance(position, prior, trained)
        stages.append(trained.stage)
    return tuple(stages), position


def stsp(learner: Learner) -> Outcome:
    """Each task alone, without the inter-task features."""
    stages, position = _in_turn(learner, learner.everything, stacked=False)
    return Outcome(Schedule(stages), position.seconds)


def pipeline(learner: Learner) -> Outcome:
    """One task after another, each with weights of its own."""
    stages, position = _in_turn(learner, _order(learner), stacked=True)
    return Outcome(Schedule(stages), position.seconds)


def _cycles(learner: Learner) -> Iterator[Outcome]:
    """The cyclic architecture after each cycle of training."""
    config, position = learner.config, learner.origin()
    shared, shared_key = learner.prior(()).weights, ""
    for cycle in range(1, config.cyclic.training_cycles + 1):
        stages = []
        for task in _order(learner):
            prior = learner.prior([task], learner.everything)
            if config.shared_weights:
                prior = prior._replace(weights=shared)
            name = f"cycle {cycle}, {learner.compiled.tasks[task].name}"
            trained = learner.train(position, prior, name, shared_key)
            position = learner.advance(position, prior, trained)
            stages.append(trained.stage)
            if config.shared_weights:
                shared, shared_key = trained.stage.weights, trained.key
        if config.shared_weights:
            stages = [stage._replace(weights=shared) for stage in stages]
        yield Outcome(Schedule(tuple(stages), config.cyclic.limit), position.seconds)


def cyclic(learner: Learner) -> Outcome:
    """The tasks in turn and again, each given the latest outputs of all the others."""
    outcomes, dev = list(_cycles(learner)), learner.origin().dev
    scores = [learner.judge(o.schedule.run(dev, learner.search, learner.threads)) for o in outcomes]
    best = scores.index(max(scores))
    notes = {"training_cycles": best + 1, "dev_by_cycle": [learner.judge(dev), *scores]}
    return Outcome(outcomes[best].schedule, outcomes[-1].seconds, notes)


def _start(learner: Learner) -> tuple[Schedule, Position, dict[str, Any]]:
    """The schedule that makes the joint search's start state, that state, and notes on it."""
    config, origin = learner.config, learner.origin()
    if config.start == "random":
        train, dev = (batch.randomised(config.seed) for batch in (origin.train, origin.dev))
        position = Position(train, dev, digest(origin.key, "random"))
        return Schedule(random_seed=config.seed), position, {}
    if config.start == "stsp":
        stages, position = _in_turn(learner, learner.everything, stacked=False)
        return Schedule(first=stages), position, {}
    if config.start == "prune-and-score":
        greedy, position, notes = learn_policy(learner)
        return Schedule(greedy=greedy), position, notes
    return Schedule(), origin, {}


def joint(learner: Learner) -> Outcome:
    """All tasks at once, under one scoring function."""
    schedule, position, notes = _start(learner)
    if learner.config.pruning != "none":
        pruned = learn_pruned(learner, position)
        schedule = replace(schedule, stages=(pruned.stage,), pruner=pruned.pruner)
        return Outcome(schedule, position.seconds + pruned.seconds, notes | pruned.notes)
    trained = learner.train(position, learner.prior(learner.everything), "joint")
    schedule = replace(schedule, stages=(trained.stage,))
    return Outcome(schedule, position.seconds + trained.seconds, notes)


def prune_and_score(learner: Learner) -> Outcome:
    """Clusters by greedy search, and then the other tasks together, given those clusters."""
    (greedy, position, notes), coref = learn_policy(learner), coref_task(learner)
    if not (others := [task for task in learner.everything if task != coref]):
        return Outcome(Schedule(greedy=greedy), position.seconds, notes)
    trained = learner.train(position, learner.prior(others, [coref]), "given the clusters")
    schedule = Schedule((trained.stage,), greedy=greedy)
    return Outcome(schedule, position.seconds + trained.seconds, notes)


def train_architecture(learner: Learner) -> Outcome:
    """Train the architecture that the learner's configuration names."""
    architectures = {
        "stsp": stsp,
        "pipeline": pipeline,
        "joint": joint,
        "cyclic": cyclic,
        "prune-and-score": prune_and_score,
    }
    return architectures[learner.config.arch](learner)
