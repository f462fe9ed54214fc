"""The latent structured SVM: cutting planes (the paper's Algorithm 1) inside CCCP.

It minimises ½‖w − w₀‖² + C Σ ξ², where a document's slack ξ is the largest value over its outputs
ŷ of loss(ŷ) − w · (Φ(h*) − Φ(ŷ)). The right output h* is latent: any antecedent in the right
cluster is right. CCCP fixes h* at the best right output, solves, and repeats.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from mtsp import _core
from mtsp.config import Svm
from mtsp.learn.oracle import Oracle
from mtsp.model.core_types import Stage

_SWEEPS = 50
_NEGLIGIBLE_DAMPING = 0.05


class Pass(NamedTuple):
    """The result of one pass over the training documents."""

    stage: Stage
    round: int
    added: int
    """The constraints that it added."""
    constraints: int
    objective: float


def passes(oracle: Oracle, prior: Stage, settings: Svm, seed: int) -> Iterator[Pass]:
    """The solver's passes, until a fresh one under a fresh h* adds no constraint."""
    constraints = _core.WorkingSet(len(oracle), prior.weights, settings.c, settings.cache, seed)
    stage, mean, count, damping = prior, None, 0, settings.damping
    for round in range(settings.rounds):
        # A damped solve stops short of the minimum, and a new h* moves it.
        settled = not damping
        for document, change in enumerate(oracle.complete(stage)):
            constraints.shift(document, change)
            settled = settled and not change[1].any()
        for number in range(settings.passes):
            added = sum(
                constraints.add(document, difference, loss, settings.tolerance)
                for document, (difference, loss) in enumerate(oracle.separate(stage))
            )
            # Damping only ever falls: solves with and without it would undo each other for ever.
            if not added:
                damping = damping / 4 if damping > _NEGLIGIBLE_DAMPING else 0
            constraints.solve(damping, settings.tolerance, _SWEEPS)
            stage, count = stage._replace(weights=constraints.weights()), count + 1
            # Later passes count for more, as the first ones swing widely.
            mean = constraints.weights(mean, 3 / (count + 2)) if settings.average else stage.weights
            yield Pass(
                stage._replace(weights=mean),
                round,
                added,
                len(constraints),
                constraints.objective(),
            )
            if not added and number:
                break
            if not added and settled:
                return


def fit(
    oracle: Oracle,
    prior: Stage,
    settings: Svm,
    seed: int,
    judge: Callable[[Stage], float],
    report: Callable[[int, Pass, float], None],
) -> tuple[Stage, int]:
    """The stage that `judge` likes best, and the number of passes that made it."""
    best, best_score, best_number = prior, -1.0, 0
    for number, result in enumerate(passes(oracle, prior, settings, seed), 1):
        score = judge(result.stage)
        report(number, result, score)
        if score >= best_score:
            best, best_score, best_number = result.stage, score, number
        elif number - best_number >= settings.patience:
            break
    return best, best_number
