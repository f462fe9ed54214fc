"""The starting model and the adapted one, side by side on documents that neither learned from."""

import warnings
from collections.abc import Sequence
from typing import Any

from mtsp import _core
from mtsp.document import Document
from mtsp.errors import MtspWarning
from mtsp.learn.problems import Compiled
from mtsp.metrics.scores import Scores, headline
from mtsp.model.model import Model

_NOTICEABLE = 0.05


def _figures(scores: Scores, tasks: Sequence[str]) -> dict[str, float]:
    return {headline(t): round(scores[headline(t)], 2) for t in scores.shared_tasks if t in tasks}


def card(
    start: Model | None,
    train: Sequence[Document],
    compiled: Compiled,
    final: _core.Batch,
    is_dev: bool,
    threads: int,
) -> dict[str, Any]:
    """The adapted model's card, given its `final` outputs on dev. Warns where it is worse than
    `start`.
    """
    held, detected = compiled.dev, any(own.detected for own in compiled.dev.prepared)
    count = len(held.gold)
    where = f"{count} {'dev' if is_dev else 'held-back'} document{'s' * (count != 1)}"
    where = where if is_dev or len(train) > 1 else "the training document itself"
    if detected:
        where += f", detected mentions, {compiled.matching(held)} match, no singletons"
    where += ", labelled mentions only" * compiled.partial
    after = _figures(compiled.scores(held, final), [task.name for task in compiled.tasks])
    data = f"{len(train):,} documents, {sum(len(d.mentions) for d in train):,} mentions"
    if start is None:
        return {"data": data, "scores": {where: after}, "notes": {}}
    answers = start.predict(held.gold, mentions="detect" if detected else "given", threads=threads)
    # A task that has other labels now is not the start's to get right.
    comparable = [task.name for task in start._learned.tasks if task in compiled.tasks]
    before = _figures(compiled.scored(held, list(answers)), comparable)
    if worse := [name for name in before if after[name] < before[name] - _NOTICEABLE]:
        figures = ", ".join(
            f"{name} {after[name]:.1f} against {before[name]:.1f}" for name in worse
        )
        message = (
            f"the new model is worse than the one it started from: {figures}. "
            "Label more documents, check their labels, or keep the starting model"
        )
        warnings.warn(message, MtspWarning, stacklevel=5)
    earlier = start._learned.card
    return {
        **earlier,
        "data": f"{data}, after {earlier.get('data', 'those of the starting model')}",
        "scores": {where: after},
        "starting_scores": {where: before},
        "notes": {},
    }
