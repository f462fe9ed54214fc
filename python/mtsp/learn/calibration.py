"""Learns on dev how likely each decision is to be right."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mtsp import _core, metrics
from mtsp.document import Document, Mention
from mtsp.document.model import COREF, ENTITY
from mtsp.document.phrases import THIRD_PERSON
from mtsp.learn.corpus import matched
from mtsp.learn.partial import judged
from mtsp.learn.problems import Compiled
from mtsp.model.answers import Calibration, Wanted, confidences
from mtsp.model.core_types import KEEP, MENTION
from mtsp.model.neural import Network

# Where dev is small, the fit stays near the classifier's own probability.
_RIDGE = 1.0


def logistic(support: NDArray[np.float32], right: NDArray[np.bool_]) -> list[float]:
    """Logistic regression by Newton's method: a weight for each column, and then the bias."""
    inputs = np.column_stack([support, np.ones(len(support))]).astype(np.float64)
    prior = np.zeros(inputs.shape[1])
    prior[0] = 0.5
    weights = np.zeros_like(prior)
    for _ in range(25):
        probabilities = confidences(support, weights.tolist())
        # einsum sums in one order, where BLAS may depend on its number of threads.
        gradient = np.einsum("ni,n", inputs, probabilities - right) + _RIDGE * (weights - prior)
        curvature = np.einsum("ni,n,nj", inputs, probabilities * (1 - probabilities), inputs)
        step = np.linalg.solve(curvature + _RIDGE * np.eye(len(prior)), gradient)
        weights -= step / max(1.0, float(np.abs(step).max()))
    return [round(weight, 4) for weight in weights.tolist()]


def _with_their_names(
    gold: Sequence[Document], answers: Sequence[Document], paths: NDArray[np.float32]
) -> NDArray[np.bool_]:
    """Whether each mention is one entity with the latest that `paths` says names its cluster."""
    naming, right = iter(paths[:, -1] > 0), []
    for truth, answer in zip(gold, answers, strict=True):
        rows = list(zip(answer.mentions, matched(truth, answer), naming, strict=False))
        names = {own.cluster: (own, match) for own, match, names in reversed(rows) if names}
        for own, match, is_name in rows:
            if is_name:
                names[own.cluster] = own, match
            name, named = names[own.cluster]
            right.append(own is name or bool(match and named and match.cluster == named.cluster))
    return np.array(right, dtype=bool)


def _may_be_replaced(document: Document, mention: Mention) -> bool:
    """The confidence serves rewriting, and "you" or "that" is far less often right than "she"."""
    head = mention.start if mention.head is None else mention.head
    is_pronoun = document.upos is not None and document.upos[head] == "PRON"
    return not is_pronoun or document.words[head].lower() in THIRD_PERSON


def calibrate(compiled: Compiled, dev: _core.Batch, threads: int) -> Calibration:
    """The calibration of each task, from the final outputs of dev."""
    split, names = compiled.dev, [task.name for task in compiled.tasks]
    answers = compiled.answers(split, dev)
    kept = np.ones(len(dev.values(0)), dtype=bool)
    if MENTION in names:
        at = names.index(MENTION)
        kept = dev.values(at) == compiled.tasks[at].labels.index(KEEP)
    match = compiled.matching(split)
    if compiled.partial:
        match, (answers, kept[kept]) = "exact", judged(split.gold, answers)
    outcomes = metrics.correct_decisions(split.gold, answers, match=match)
    calibration, support = {}, dev.columns(Wanted(support=range(len(names))), threads).support
    for at, name in enumerate(names):
        known = np.repeat([name in own for own in outcomes], [len(d.mentions) for d in answers])
        right = np.array([each for own in outcomes for each in own.get(name, ())], dtype=bool)
        calibration[name] = logistic(support[at][kept][known], right)
    whole = COREF in names and MENTION not in names and not compiled.partial
    if whole and isinstance(compiled.inputs.detector, Network):
        (paths,) = dev.columns(Wanted(paths=True), threads).support
        right = _with_their_names(split.gold, answers, paths)
        used = np.array([_may_be_replaced(d, m) for d in answers for m in d.mentions], dtype=bool)
        calibration[ENTITY] = logistic(paths[used], right[used])
    return calibration
