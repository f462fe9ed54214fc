"""Learns the networks over an encoder's vectors, and scores each document without itself."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mtsp import _core, cancellation
from mtsp.learn.checkpoints import Checkpoints, digest
from mtsp.learn.format1 import network
from mtsp.learn.progress import Progress, Step
from mtsp.model.core_types import Task
from mtsp.model.encoder import Encoder, Vectors
from mtsp.model.format1.features import Options, Whitening
from mtsp.model.format1.network import NAMES, Flags, Parameters
from mtsp.model.format1.rescorer import Reader, Rescorer, entity_texts, one_blas_thread, rescored
from mtsp.model.preparation import Prepared
from mtsp.model.storage import Contents

_SAMPLE = 20_000
_EVENNESS = 0.4
"""At 0.5 all components would have one size, and at 0 each would keep its own."""
_ENTITIES = 512


class Lessons(NamedTuple):
    """The training documents, at the output of classifiers that have not seen them."""

    batch: _core.Batch
    prepared: Sequence[Prepared]
    gold: Sequence[Sequence[Sequence[int]]]
    """By document and task, the right value of each mention."""


def whitening(prepared: Sequence[Prepared], dimensions: int) -> Whitening:
    """The principal components of the last words of mentions."""
    step = sum(len(own.document.mentions) for own in prepared) // _SAMPLE + 1
    sample = np.vstack(
        [
            encoded.vectors[[mention.end - 1 for mention in document.mentions[::step]]]
            for document, _, encoded, *_ in prepared
            if encoded is not None
        ],
        dtype=np.float32,
    )
    mean = sample.sum(axis=0) / max(len(sample), 1)
    sample -= mean
    variances, axes = np.linalg.eigh(sample.T @ sample / max(len(sample), 1))
    # A small sample makes its weak components look weaker than they are.
    noise = variances.mean() * max(len(mean) / max(len(sample), 1), 0.02) + 1e-6
    variances = np.maximum(variances, noise)[::-1][:dimensions]
    scales = variances**-_EVENNESS
    scales /= np.sqrt(np.mean(scales**2 * variances))
    return Whitening(mean, (axes[:, ::-1][:, :dimensions] * scales).astype(np.float32))


def right_options(task: Task, options: Options, gold: Sequence[int]) -> Flags:
    """Which options are right. Where no antecedent or entity is, the first option is."""
    values = np.array(gold, np.intp)
    wanted = values[options.mention]
    if task.kind == "label":
        return np.asarray(options.values == wanted)
    right = (values[options.values] if task.kind == "antecedent" else options.values) == wanted
    right &= ~options.is_first
    right[options.starts] = np.bincount(options.mention, right, len(values)) == 0
    return np.asarray(right & (wanted != _core.UNKNOWN))


def described_entities(
    batch: _core.Batch,
    tasks: Sequence[Task],
    encoder: Encoder,
    kb: _core.KnowledgeBase | None,
    pieces: int,
    threads: int,
    checkpoints: Checkpoints,
    progress: Progress,
) -> Callable[[list[int]], Vectors]:
    """Gives the vectors of any candidates in the batch."""
    values = [batch.classified(at)[1] for at, task in enumerate(tasks) if task.kind == "candidate"]
    if kb is None or not values:
        return lambda wanted: np.empty((0, 2, encoder.width), np.float16)
    entities = np.setdiff1d(values[0], [_core.NIL]).tolist()
    vectors = np.empty((len(entities), 2, encoder.width), np.float16)

    def summarise(texts: Sequence[tuple[str, str]]) -> Contents:
        return Contents(arrays={"vectors": encoder.summarise(texts, pieces, threads)})

    for at in range(0, len(entities), _ENTITIES):
        progress(Step("descriptions", "", at, len(entities)))
        texts = entity_texts(kb, entities[at : at + _ENTITIES])
        found = checkpoints.get(digest(encoder.checksum, pieces, texts), partial(summarise, texts))
        vectors[at : at + _ENTITIES] = found.arrays["vectors"]
    places = {entity: at for at, entity in enumerate(entities)}
    return lambda wanted: vectors[[places[entity] for entity in wanted]]


def train_rescorer(
    lessons: Lessons,
    reader: Reader,
    seed: int,
    key: str,
    threads: int,
    checkpoints: Checkpoints,
    progress: Progress,
) -> tuple[Rescorer, _core.Batch]:
    """The rescorer, and the batch under networks that did not learn from each document."""
    tasks, settings, batch = reader.tasks, reader.settings, lessons.batch
    folds = min(settings.folds, len(batch))

    def whiten() -> Contents:
        return Contents(arrays=whitening(lessons.prepared, settings.dimensions)._asdict())

    def fit(task: int, fold: int) -> Parameters:
        train: list[network.Example] = []
        held_out: list[network.Example] = []
        for at, own in enumerate(questions):
            (choices, places), options = own[task], Options.of(batch, at, task)
            right = right_options(tasks[task], options, lessons.gold[at][task])[places]
            (held_out if at % folds == fold else train).append(network.Example(choices, right))
        fixed = len(tasks[task].labels) or 1
        return network.fit(train, held_out, fixed, settings, [seed, task, fold])

    def fit_all(task: int) -> Contents:
        with cancellation.workers(threads) as executor:
            fitted = enumerate(executor.map(partial(fit, task), range(folds)))
            return Contents(arrays={f"{fold}.{k}": own[k] for fold, own in fitted for k in NAMES})

    with one_blas_thread():
        white = Whitening(**checkpoints.get(f"{key} whitening", whiten).arrays)
        questions, networks = list(reader(white, lessons.prepared, batch)), []
        for at, task in enumerate(tasks):
            progress(Step("networks", f"{task.name}, with {folds} folds", at, len(tasks)))
            arrays = checkpoints.get(f"{key} networks {at}", partial(fit_all, at)).arrays
            networks.append(tuple({k: arrays[f"{n}.{k}"] for k in NAMES} for n in range(folds)))
        unseen = [[[own[at % folds]] for own in networks] for at in range(len(batch))]
        return Rescorer(white, tuple(networks)), rescored(batch, tasks, iter(questions), unseen)
