"""Learns Prune-and-Score (Ma et al. 2014): first the pruner, then the scorer on what it keeps."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any

from mtsp import _core
from mtsp.document.model import COREF
from mtsp.learn import boosting
from mtsp.learn.checkpoints import digest
from mtsp.learn.compiled import folds
from mtsp.learn.learner import Learner, Position
from mtsp.learn.progress import Step
from mtsp.model.rankers import FEATURES, Greedy
from mtsp.model.storage import Contents

_FOLDS = 2


def coref_task(learner: Learner) -> int:
    """The place of coreference among the tasks."""
    return [task.name for task in learner.compiled.tasks].index(COREF)


def _fit(learner: Learner, states: _core.Batch, share: float = 1) -> Greedy:
    """The two stages, on the states that lead to a batch's outputs, with a share of the trees."""
    settings = learner.config.prune_and_score

    def ranker(greedy: Greedy, scoring: bool) -> _core.Trees | None:
        _, values, relevance, sizes = greedy.policy.rankings(states, scoring, learner.threads)
        if not len(sizes):
            return None
        own = settings.scorer if scoring else settings.pruner
        rounds = max(round(share * own.rounds), 1)
        own = own.model_copy(
            update={"rounds": rounds, "rate": min(own.rate * own.rounds / rounds, 1)}
        )
        rows, seed = values.reshape(len(relevance), -1), learner.config.seed
        return boosting.rank(
            rows, relevance, sizes, boosting.LAMBDAMART, own, seed, margins=rows[:, 0].copy()
        )

    greedy = Greedy(None if settings.b == "all" else settings.b)
    if greedy.b is not None:
        greedy = greedy._replace(pruner=ranker(greedy, scoring=False))
    return greedy._replace(scorer=ranker(greedy, scoring=True))


def _joined(batches: Sequence[_core.Batch]) -> _core.Batch:
    return sum(batches[1:], batches[0])


def _held_out(learner: Learner, visits: Sequence[_core.Batch]) -> _core.Batch:
    """Each training document with the clusters of a policy that was learned without it.

    Trees make far fewer mistakes on their own training documents, and would hardly leave the
    oracle's states there.
    """
    train, share = learner.origin().train, learner.config.prune_and_score.rehearsal
    count = len(train)
    subsets = folds(count, _FOLDS) if count > 1 else [[0]]
    order = [range(fold, count, len(subsets)) for fold in range(len(subsets))]
    batches = []
    for others, own in zip(subsets, order, strict=True):
        greedy = _fit(learner, _joined([batch.subset(others) for batch in visits]), share)
        batches.append(greedy.policy.run(train.subset(own), learner.threads))
    dealt = [document for own in order for document in own]
    return _joined(batches).subset(sorted(range(count), key=dealt.__getitem__))


def decomposition(greedy: Greedy, batch: _core.Batch, threads: int) -> dict[str, int]:
    """ε = ε_prune + ε_score|prune, in decisions, for the outputs that a policy made."""
    decisions, prune, score, first_pass = greedy.policy.errors(batch, threads)
    return {
        "decisions": decisions,
        "wrong": prune + score,
        "prune_errors": prune,
        "score_errors": score,
        "first_pass_errors": first_pass,
    }


def learn_policy(learner: Learner) -> tuple[Greedy, Position, dict[str, Any]]:
    """The policy, the clusters that later stages learn from, and its errors on dev."""
    origin, settings, threads = learner.origin(), learner.config.prune_and_score, learner.threads
    key = digest(origin.key, "prune-and-score", FEATURES, settings.model_dump())

    def compute() -> Contents:
        began, contents = perf_counter(), Contents()
        visits, steps = [_core.Policy.oracle(origin.train, threads)], settings.iterations + 1
        for done in range(settings.iterations):
            learner.progress(Step("prune-and-score", "collecting the policy's states", done, steps))
            visits.append(_held_out(learner, visits))
        learner.progress(Step("prune-and-score", "learning from all states", steps - 1, steps))
        contents.description["greedy"] = _fit(learner, _joined(visits)).put(contents)
        contents.arrays["train"] = visits[-1].outputs()
        contents.description["seconds"] = perf_counter() - began
        return contents

    contents = learner.checkpoints.get(key, compute)
    began, greedy = perf_counter(), Greedy.get(contents, contents.description["greedy"])
    dev = greedy.policy.run(origin.dev, threads)
    errors, score = decomposition(greedy, dev, threads), learner.judge(dev, [coref_task(learner)])
    message = (
        f"dev {score:.2f}; of {errors['decisions']:,} decisions, {errors['prune_errors']:,} are "
        f"pruning errors and {errors['score_errors']:,} scoring errors"
    )
    learner.progress(Step("prune-and-score", message, 1, 1))
    seconds = contents.description["seconds"] + perf_counter() - began
    position = Position(origin.train.at(contents.arrays["train"]), dev, key, seconds)
    return greedy, position, {"prune_and_score": {"b": settings.b, **errors, "dev": score}}
