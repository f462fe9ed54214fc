"""From annotated documents to a model."""

import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from mtsp.atomic import StrPath
from mtsp.cluster import Cluster, connect
from mtsp.config import Config
from mtsp.config_files import merged
from mtsp.document import Document
from mtsp.errors import ConfigError, InputError
from mtsp.kb import KnowledgeBase
from mtsp.learn.adaptation import adapt, fine_tuning
from mtsp.learn.architectures import Outcome, train_architecture
from mtsp.learn.calibration import calibrate
from mtsp.learn.checkpoints import Checkpoints
from mtsp.learn.learner import Learner
from mtsp.learn.problems import compile_corpus
from mtsp.learn.progress import Progress, Step, silent
from mtsp.learn.shards import Shards
from mtsp.metrics.scores import headline
from mtsp.model.encoder import is_folder, require_extra
from mtsp.model.model import Model, load, open_kb, thread_count
from mtsp.model.parameters import Learned


def configuration(
    config: Config | Mapping[str, Any] | StrPath | None, options: Mapping[str, Any]
) -> Config:
    """A configuration, a file or a named one, changed by those options that are not `None`."""
    changes = {name: value for name, value in options.items() if value is not None}
    if isinstance(encoder := changes.get("encoder"), os.PathLike):
        changes["encoder"] = os.fspath(encoder)
    if isinstance(config, Config):
        return config.changed(changes)
    if config is None or isinstance(config, Mapping):
        return Config().changed(merged(config or {}, changes))
    return Config.load(config, changes)


def _listed(documents: Iterable[Document], role: str) -> list[Document]:
    listed = list(documents) if isinstance(documents, Iterable) else [documents]
    if not all(isinstance(document, Document) for document in listed):
        raise InputError(f"the {role} data are not documents", fix="Pass mtsp.read(path).")
    return listed


def _untimed(notes: Any) -> Any:
    """Times stay out of a model, so that the same data and seed give the same files."""
    if isinstance(notes, Mapping):
        return {key: _untimed(own) for key, own in notes.items() if not key.endswith("seconds")}
    return list(map(_untimed, notes)) if isinstance(notes, list) else notes


def finish(learner: Learner, outcome: Outcome) -> Learned:
    """Calibrate a trained architecture on dev, and gather all that prediction needs."""
    compiled, inputs = learner.compiled, learner.compiled.inputs
    dev = outcome.schedule.run(compiled.dev.batch, learner.search, learner.threads)
    scores, train = compiled.scores(compiled.dev, dev), compiled.train.gold
    where = "dev"
    if compiled.dev is compiled.train:
        where = "held-out training documents" if len(train) > 1 else "the training document itself"
    if inputs.detected:
        where += f", detected mentions, {compiled.matching(compiled.dev)} match, no singletons"
    where += ", labelled mentions only" * compiled.partial
    card = {
        "data": f"{len(train):,} documents, {sum(len(d.words) for d in train):,} tokens, "
        f"{sum(len(d.mentions) for d in train):,} mentions",
        "scores": {
            where: {headline(t): round(scores[headline(t)], 2) for t in scores.shared_tasks}
        },
        "notes": _untimed(outcome.notes),
    }
    calibration = calibrate(compiled, dev, learner.threads)
    learned = compiled.learned(learner.config)
    return replace(learned, schedule=outcome.schedule, calibration=calibration, card=card)


def train(
    documents: Iterable[Document],
    *,
    dev: Iterable[Document] | None = None,
    kb: KnowledgeBase | StrPath | None = None,
    config: Config | Mapping[str, Any] | StrPath | None = None,
    threads: int = 0,
    cluster: "Cluster | None" = None,
    checkpoints: StrPath | None = None,
    progress: Progress = silent,
    start_from: Model | StrPath | None = None,
    partial: bool = False,
    fine_tune: bool = False,
    **options: Any,
) -> Model:
    """Learn the tasks that `documents` annotate.

    `config` is a `Config`, a TOML file or the name `paper`, and `options` change its keys, as in
    `arch="cyclic"` or `svm={"c": 0.01}`. Without `dev`, training is stopped and calibrated on
    out-of-fold outputs. Each finished part is kept in the folder `checkpoints`, from which a
    later call with the same data and options resumes. The oracle passes run on `cluster`: a Dask
    scheduler's address, a Dask client or `local`. Neither it nor `threads` changes the model.

    `start_from` is a model to adapt: `default`, `accurate`, a folder or a loaded one. With
    `partial`, a mention that has no labels is neither right nor wrong. `fine_tune` also tunes that
    model's network, or a new one over `encoder`, in PyTorch. Only this part of adapting keeps
    checkpoints, and its rounding may depend on `threads`.
    """
    config, threads, kb = configuration(config, options), thread_count(threads), open_kb(kb)
    if config.encoder is not None:
        if start_from is None and not fine_tune:
            require_extra(config.encoder)
        if is_folder(config.encoder):
            # The model must find its folder again from any other.
            config = config.changed({"encoder": str(Path(config.encoder).absolute())})
    train, held = _listed(documents, "training"), [] if dev is None else _listed(dev, "dev")
    if dev is not None and not any(document.mentions and document.tasks for document in held):
        raise InputError(
            "the dev documents have no annotated mentions", fix="Name others, or none."
        )
    if start_from is not None or fine_tune:
        if cluster is not None:
            flag = "--fine-tune" if fine_tune else "--from"
            raise ConfigError(f"{flag} does not use a cluster", fix="Leave out --cluster.")
        tuning = fine_tuning.Request(config.encoder, checkpoints) if fine_tune else None
        if isinstance(start_from, Model):
            start: Model | None = start_from
            kb = start_from.kb if kb is None else kb
        else:
            start = None if start_from is None else load(start_from, encoder=config.encoder)
            config = config.changed({"encoder": None})
        return adapt(start, train, held, kb, config, partial, threads, progress, tuning)
    kept = Checkpoints(checkpoints)
    if kept.saved():
        progress(Step("checkpoints", f"resuming from what still applies in {checkpoints}"))
    with nullcontext() if cluster is None else connect(cluster, threads) as workers:
        compiled = compile_corpus(
            train,
            held,
            kb,
            config,
            threads=threads,
            checkpoints=kept,
            progress=progress,
            partial=partial,
        )
        oracles = None if workers is None else Shards(workers, compiled, config)
        learner = Learner(compiled, config, threads, kept, progress, oracles)
        return Model(finish(learner, train_architecture(learner)), compiled.kb)
