"""Learns Prune-and-Score (Ma et al. 2014): first the pruner, then the scorer on what it keeps."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any

from mtsp import _core
from mtsp.document.model import COREF
from mtsp.learn import boosting
from mtsp.learn.checkpoints import digest
from mtsp.learn.learner import Learner, Position
from mtsp.learn.problems import folds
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

    greedy = Greedy(None if settings.b == "all" else settings.b, bias=settings.bias)
    if greedy.b is not None:
        greedy = greedy._replace(pruner=ranker(greedy, scoring=False))
    return greedy._replace(scorer=ranker(greedy, scoring=True))


def _gathered(batches: Sequence[_core.Batch], numbers: Sequence[Sequence[int]]) -> _core.Batch:
    """One batch in the order of the documents, from batches that hold those `numbers`."""
    dealt = [document for own in numbers for document in own]
    return sum(batches[1:], batches[0]).subset(sorted(range(len(dealt)), key=dealt.__getitem__))


def _mixed(visits: Sequence[_core.Batch]) -> _core.Batch:
    """Each document as one of the visits left it, with as many from each in every fold.

    Two visits to one document differ in few states, so learning from both only doubles the time.
    """
    documents, count = range(len(visits[0])), len(visits)
    numbers = [[d for d in documents if d // _FOLDS % count == at] for at in range(count)]
    return _gathered([v.subset(own) for v, own in zip(visits, numbers, strict=True)], numbers)


def _held_out(learner: Learner, states: _core.Batch) -> _core.Batch:
    """Each training document with the clusters of a policy that was learned without it.

    Trees make fewer mistakes on their own training documents than they will on others.
    """
    train, share = learner.origin().train, learner.config.prune_and_score.rehearsal
    subsets = folds(len(train), _FOLDS) if len(train) > 1 else [[0]]
    numbers = [range(fold, len(train), len(subsets)) for fold in range(len(subsets))]
    batches = [
        _fit(learner, states.subset(others), share).policy.run(train.subset(own), learner.threads)
        for others, own in zip(subsets, numbers, strict=True)
    ]
    return _gathered(batches, numbers)


def decomposition(greedy: Greedy, batch: _core.Batch, threads: int) -> dict[str, int]:
    """ε = ε_prune + ε_score|prune, in decisions, when a policy runs on the classifiers' output."""
    found = batch.at(greedy.policy.run(batch, threads).outputs())
    decisions, prune, score, first_pass = greedy.policy.errors(found, threads)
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
    coref, key = coref_task(learner), digest(origin.key, "greedy", FEATURES, settings.model_dump())

    def compute() -> Contents:
        began, contents = perf_counter(), Contents()
        visits, steps = [_core.Policy.oracle(origin.train, threads)], settings.iterations + 1
        for done in range(settings.iterations):
            learner.progress(Step("prune-and-score", "collecting the policy's states", done, steps))
            held_out = _held_out(learner, _mixed(visits))
            visits.append(origin.train.at(held_out.outputs()))
        learner.progress(Step("prune-and-score", "learning the rankers", steps - 1, steps))
        contents.description["greedy"] = _fit(learner, _mixed(visits)).put(contents)
        contents.arrays = {"train": held_out.outputs(), "scores": held_out.classified(coref)[2]}
        contents.description["seconds"] = perf_counter() - began
        return contents

    contents = learner.checkpoints.get(key, compute)
    began, greedy = perf_counter(), Greedy.get(contents, contents.description["greedy"])
    dev = greedy.policy.run(origin.dev, threads)
    errors, score = decomposition(greedy, origin.dev, threads), learner.judge(dev, [coref])
    message = (
        f"dev {score:.2f}; of {errors['decisions']:,} decisions, {errors['prune_errors']:,} are "
        f"pruning errors and {errors['score_errors']:,} scoring errors"
    )
    learner.progress(Step("prune-and-score", message, 1, 1))
    train = origin.train.rescored([(coref, contents.arrays["scores"])]).at(contents.arrays["train"])
    seconds = contents.description["seconds"] + perf_counter() - began
    position = Position(train, dev, key, seconds)
    return greedy, position, {"prune_and_score": {"b": settings.b, **errors, "dev": score}}
