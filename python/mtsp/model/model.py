"""A trained model, with the knowledge base that it links against."""

import hashlib
import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mtsp import _core, cancellation
from mtsp.atomic import StrPath
from mtsp.config import Config
from mtsp.document import Document
from mtsp.document.model import COREF, LINK
from mtsp.document.text import SEGMENTATION, check_text, from_text, split_by
from mtsp.errors import ConfigError, InputError, MtspWarning
from mtsp.kb import KnowledgeBase
from mtsp.model import core_types
from mtsp.model.answers import Answers
from mtsp.model.feature_view import Text, view
from mtsp.model.format1.rescorer import with_encoder
from mtsp.model.nil import clustered
from mtsp.model.parameters import Learned
from mtsp.model.pipeline import Pipeline
from mtsp.model.preparation import Mentions, Prepared
from mtsp.model.shipped import model_folder, read_model, tagger
from mtsp.model.storage import DESCRIPTION, Contents, refusing

if TYPE_CHECKING:
    import polars as pl

_BATCH_TOKENS = 8_000
_LANES = 4
"""The most batches in the core at once. Python could not keep more of them supplied."""


class Explanation(NamedTuple):
    """Why a decision was made."""

    text: str
    """The mention."""
    chosen: str | None
    runner_up: str | None
    """For coreference both are an antecedent's text, or `None` for a new cluster."""
    features: list[tuple[str, float]]
    """Each template and what it gave the chosen value over the runner-up, the largest first."""


def open_kb(kb: KnowledgeBase | StrPath | None) -> KnowledgeBase | None:
    """The knowledge base, opened unless it is open."""
    return kb if kb is None or isinstance(kb, KnowledgeBase) else KnowledgeBase(kb)


def thread_count(threads: int) -> int:
    """The number of threads that `threads` asks for, where 0 is one for each core."""
    if not (hasattr(threads, "__index__") and 0 <= threads <= 1024):
        raise ConfigError(
            f"cannot use {threads!r} threads", fix="Use 1 to 1024, or 0 for all cores."
        )
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return threads or len(cores) or os.cpu_count() or 1


class Model:
    """Finds clusters, types and links. Get one from `mtsp.load` or `mtsp.train`.

    Threads may share a model. It pickles with its weights, and with its knowledge base's path.
    """

    def __init__(self, learned: Learned, kb: KnowledgeBase | None = None) -> None:
        self._learned, self._kb = learned, kb
        self._pipeline = Pipeline(learned, self._core_kb, tagger)

    def __repr__(self) -> str:
        return f"Model({self.config.arch}, tasks {', '.join(self.tasks)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._learned.contents(), self._kb)

    @property
    def config(self) -> Config:
        """The configuration that it was trained with."""
        return self._learned.config

    @property
    def tasks(self) -> tuple[str, ...]:
        """The tasks that it learned. It links only where it has a knowledge base."""
        names = (self._learned.tasks[at].name for at in core_types.shown(self._learned.tasks))
        return tuple(name for name in names if name != core_types.MENTION)

    @property
    def kb(self) -> KnowledgeBase | None:
        """The knowledge base that it links against."""
        return self._kb

    @cached_property
    def checksum(self) -> str:
        """A hash of all that it has learned, which saving and loading keep."""
        return self._learned.contents().checksum()

    @property
    def _core_kb(self) -> _core.KnowledgeBase | None:
        return None if self._kb is None else self._kb.core

    def _rehearse(self) -> None:
        """Raises what the first prediction would, if the model's parts do not fit each other."""
        learned = self._learned
        if dict(learned.tasks).get(core_types.MENTION) not in (
            None,
            (core_types.DROP, core_types.KEEP),
        ):
            raise ValueError("the task that keeps or drops mentions has other labels")
        document = from_text("Ada left. She won.", spans=[(0, 3), (10, 13)])
        answers = Answers(learned.tasks, self._core_kb, learned.calibration)
        width = learned.detector.width if learned.detector else 0
        shown = view(document, ())._replace(vectors=np.zeros((len(document.words), width), "f4"))
        _, columns = self._pipeline.core.predict([shown], answers.wanted, 1)
        answers.documents(columns, [Prepared(document, False, None)])

    def info(self) -> dict[str, Any]:
        """The model's card, as JSON values."""
        learned = self._learned
        given = ", ".join(("words", "mentions", *learned.layers))
        base = learned.transformer and learned.transformer.design.base
        extra = "accurate" if base else "encoder"
        return {
            "architecture": self.config.arch,
            "tasks": list(self.tasks),
            "labels": {
                t.name: list(t.labels) for t in learned.tasks if t.labels and t.name in self.tasks
            },
            "input": given if learned.detector is None else "text or words; mentions are optional",
            "encoder": base.name if base else self.config.encoder,
            "needs": (base or self.config.encoder) and f"the extra mtsp[{extra}]",
            **deepcopy(learned.card),
            "config": self.config.model_dump(mode="json"),
        }

    def save(self, path: StrPath) -> None:
        """Write the model as a folder, whole or not at all. The knowledge base stays out of it."""
        self._learned.contents().write(path)

    def __call__(self, text: str | Document, **options: Any) -> Document:
        """One document's prediction. The options are those of `predict`.

        Its NIL ids hold a hash of the text, so that they differ from those of any other call.
        """
        options.setdefault("threads", 1)
        if isinstance(own := text.text if isinstance(text, Document) else text, str):
            tag = hashlib.sha256(own.encode(errors="replace")).hexdigest()[:10]
            options.setdefault("nil_prefix", f"NIL{tag}-")
        return next(self.predict([text], **options))

    def predict(
        self,
        documents: Iterable[str | Document],
        *,
        mentions: Mentions | None = None,
        threads: int = 0,
        candidates: bool = False,
        nil_threshold: float | None = None,
        nil_prefix: str | None = "NIL",
    ) -> Iterator[Document]:
        """A new document for each text or document, in order and as a stream.

        The mentions are the input's where it has any, and are detected otherwise, unless `mentions`
        says `given` or `detect`. The input's clusters, types and links are never read. `candidates`
        lists each mention's ranked link candidates. A link whose confidence is below
        `nil_threshold` becomes NIL. The ids of NIL clusters are `nil_prefix` and a number; with
        `None`, no mention gets an `entity`.
        """
        if mentions not in (None, "given", "detect"):
            raise ConfigError(f"mentions cannot be {mentions!r}", fix="Use given or detect.")
        if nil_threshold is not None and not 0 <= nil_threshold <= 1:
            raise ConfigError(f"the NIL threshold {nil_threshold} is not between 0 and 1")
        if (candidates or nil_threshold) and (self._kb is None or LINK not in self.tasks):
            raise ConfigError(
                "candidates and the NIL threshold need links",
                fix="Name a knowledge base (--kb), and a model that was trained with one.",
            )
        if self.tasks == (LINK,):
            self._require_kb()
        learned = self._learned
        answers = Answers(
            learned.tasks, self._core_kb, learned.calibration, candidates, nil_threshold
        )

        def analyse(group: list[Text | Document], threads: int) -> list[Document]:
            return self._pipeline.predict(group, mentions, answers, threads)

        rules = learned.settings.segmentation
        groups = _overlapped(analyse, batches(documents, rules), thread_count(threads))
        return clustered((document for group in groups for document in group), nil_prefix)

    def predict_frame(
        self,
        frame: "pl.DataFrame | pl.LazyFrame",
        text: str | Sequence[str] | None = None,
        id: str | None = None,
        **options: Any,
    ) -> "pl.DataFrame":
        """The mentions in a table of documents, one a row, each with its document's other columns.

        `text` and `id` name columns, by default `text` and `id` in any letter case. Several text
        columns become paragraphs. The options are those of `predict`.
        """
        from mtsp.document.frame import analysed

        return analysed(frame, text, id, partial(self.predict, **options))

    def _require_kb(self) -> None:
        if self._kb is None:
            raise ConfigError("the task link needs a knowledge base", fix="Name one with --kb.")

    def explain(self, document: str | Document, mention: int, task: str) -> Explanation:
        """The features behind one decision. `mention` is a place in the prediction's mentions."""
        if task not in self.tasks:
            raise ConfigError(
                f"there is no task {task!r}", fix=f"Choose from {', '.join(self.tasks)}."
            )
        if task == LINK:
            self._require_kb()
        learned = self._learned
        (group,) = batches([document], learned.settings.segmentation)
        ((source, detected, *_),), linear, start = self._pipeline.compile(
            group, None, 1, named=True
        )
        batch = learned.schedule.run(start, core_types.Search.of(self.config), 1)
        names = [own.name for own in learned.tasks]
        places = list(range(len(source.mentions)))
        if detected and core_types.MENTION in names:
            keep = learned.tasks[names.index(core_types.MENTION)].labels.index(core_types.KEEP)
            places = (batch.values(names.index(core_types.MENTION)) == keep).nonzero()[0].tolist()
        if not 0 <= mention < len(places):
            raise ConfigError(f"there is no mention {mention} among the document's {len(places)}")
        at, place = names.index(task), places[mention]

        def shown(value: int) -> str | None:
            if task == COREF:
                return None if value == place else source.mentions[value].text
            if task == LINK:
                return None if value == _core.NIL or self._kb is None else self._kb.core.id(value)
            return learned.tasks[at].labels[value]

        stage, classifier = learned.schedule.deciding(at), learned.classifiers.tasks[at]
        for own in learned.corrections:
            classifier = dict(enumerate(own.tasks)).get(at) or classifier
        chosen, rival, features = batch.explain(0, place, at, stage, classifier)
        if learned.rescorer is not None:
            features = with_encoder(features, (linear, start), (place, at), (chosen, rival), stage)
        ranked = sorted((f for f in features if abs(f[1]) > 1e-6), key=lambda f: -abs(f[1]))
        return Explanation(source.mentions[place].text, shown(chosen), shown(rival), ranked)


def _weight(item: Text | Document) -> int:
    """About its tokens, and a few for what any document costs."""
    return (len(item.text) // 5 if isinstance(item, Text) else len(item.words)) + 20


def batches(
    items: Iterable[str | Text | Document], segmentation: int = SEGMENTATION
) -> Iterator[list[Text | Document]]:
    """The items, in groups that are worth a call to the core. `segmentation` splits plain text."""
    batch: list[Text | Document] = []
    tokens = 0
    # A mapping or a table would give its keys, which are not the texts.
    one = isinstance(items, str | bytes | Text | Mapping) or hasattr(items, "columns")
    each: Iterable[Any] = [items] if one or not isinstance(items, Iterable) else items
    for number, item in enumerate(each):
        if not isinstance(item, str | Text | Document):
            raise InputError(
                f"cannot analyse an object of type {type(item).__name__}",
                fix="Give texts, such as a dict's values, or documents from mtsp.read. "
                "For a table, use predict_frame.",
            )
        if isinstance(item, str):
            check_text(item)
            item = Text(str(number), item, segmentation)
        batch.append(item if isinstance(item, Text) else split_by(item, segmentation))
        tokens += _weight(batch[-1])
        if tokens >= _BATCH_TOKENS:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch


def _overlapped(
    analyse: Callable[[list[Text | Document], int], list[Document]],
    groups: Iterator[list[Text | Document]],
    threads: int,
) -> Iterator[list[Document]]:
    """With several threads, the core works on later batches while Python reads and writes."""
    if threads == 1:
        yield from (analyse(group, 1) for group in groups)
        return
    lanes, pending = min(threads, _LANES), deque[Future[list[Document]]]()
    with cancellation.workers(lanes) as executor:
        for group in groups:
            # Usual batches share the threads. The last one and a long document may run alone.
            usual = _BATCH_TOKENS <= sum(map(_weight, group)) < 2 * _BATCH_TOKENS
            pending.append(
                executor.submit(analyse, group, -(-threads // lanes) if usual else threads)
            )
            if len(pending) > lanes + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _restore(contents: Contents, kb: KnowledgeBase | None) -> Model:
    return Model(Learned.of(contents), kb)


def load(
    path: StrPath | None = None,
    *,
    kb: KnowledgeBase | StrPath | None = None,
    encoder: StrPath | None = None,
) -> Model:
    """The model in a folder, or one that ships: `default` or `accurate`. It links only with `kb`.

    `encoder` says where the transformer that the model was trained with is now.
    """
    folder, opened = model_folder(path), open_kb(kb)
    contents = read_model(folder)
    with refusing(Path(folder, DESCRIPTION)):
        model = _restore(contents, opened)
        # Parts that do not fit each other show now, and not in the middle of someone's corpus.
        model._rehearse()
    if encoder is not None and (network := model._learned.transformer):
        found = network.changed(folder=os.fspath(Path(encoder).absolute()))
        model = Model(replace(model._learned, detector=found), opened)
    elif encoder is not None:
        if model.config.encoder is None:
            raise ConfigError(
                "the model was trained without an encoder", fix="Leave out --encoder."
            )
        config = model.config.changed({"encoder": os.fspath(encoder)})
        model = Model(replace(model._learned, config=config), opened)
    if opened is not None and LINK not in model.tasks:
        warnings.warn(
            "the model was trained without links, so the knowledge base is not used",
            MtspWarning,
            stacklevel=2,
        )
    return model
