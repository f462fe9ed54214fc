"""Hands a batch of texts or documents to the core's pipeline, and takes its columns back."""

from collections.abc import Callable, Sequence
from itertools import chain
from operator import attrgetter

from mtsp import _core
from mtsp.config import LAYERS
from mtsp.document import Document
from mtsp.document.heads import tree_head
from mtsp.model import core_types
from mtsp.model.answers import Answers
from mtsp.model.detector import Detector
from mtsp.model.encoder import Encoder
from mtsp.model.feature_view import Text
from mtsp.model.format1.rescorer import Rescoring
from mtsp.model.neural import Network
from mtsp.model.parameters import Learned
from mtsp.model.preparation import Mentions, Preparation, Prepared, completed, for_answers

_COLUMNS = (("lemmas",), ("upos",), ("xpos",), ("morphology",), ("governors", "relations"))
_ALL_COLUMNS = attrgetter(*chain(*_COLUMNS))


def _with_own_layers(item: Text | Document, predicted: Document) -> Document:
    """The input's lemmas, tags and tree come out as they went in. Predicted ones fill the gaps."""
    predicted.predicted_layers = None
    if isinstance(item, Document) and any(_ALL_COLUMNS(item)):
        own = {str(name): getattr(predicted, name) for name in LAYERS}
        differs = any(layer != getattr(item, name) for name, layer in own.items())
        tagged = any(getattr(item, name) for name in LAYERS)
        predicted.predicted_layers = own if tagged and differs else None
        for names in _COLUMNS:
            if any(layers := [getattr(item, name) for name in names]):
                for name, layer in zip(names, layers, strict=True):
                    setattr(predicted, name, layer)
    return predicted


def _headed(document: Document) -> Document:
    """The tree heads a given mention, and a group that a network found from its "and"."""
    tags = document.upos or ()
    for mention in document.mentions:
        if mention.head is None or tags[mention.head] == "CCONJ":
            mention.head = tree_head(document, mention)
    return document


class Pipeline:
    """A model's parts, joined. `encoder` saves loading one that is at hand."""

    def __init__(
        self,
        learned: Learned,
        kb: _core.KnowledgeBase | None,
        tagger: Callable[[], Detector | None] = lambda: None,
        encoder: Encoder | None = None,
    ) -> None:
        config, settings, self._schedule = learned.config, learned.settings, learned.schedule
        self._search = core_types.Search.of(config)
        checksum, sizes = learned.encoder_checksum, settings.encoder_windows
        self._rescoring = learned.rescorer and Rescoring(
            *(learned.rescorer, config.network, learned.tasks, kb),
            lambda: encoder or Encoder(config.encoder or "", checksum, sizes=sizes),
        )
        encode = self._rescoring.encode if self._rescoring else None
        self.prepare = Preparation(
            learned.layers,
            learned.detector,
            config.mention_task,
            encode,
            tagger,
            settings.mention_floor,
        )
        self.core = _core.Pipeline(
            core_types.compiler(config, learned.tasks, learned.lexicon, kb, learned.aliases),
            learned.sources,
            self.prepare.threshold,
            self._schedule,
            self._search,
        )

    def predict(
        self,
        items: Sequence[Text | Document],
        mentions: Mentions | None,
        answers: Answers,
        threads: int,
    ) -> list[Document]:
        """A new document for each item, with its answers."""
        if self._rescoring is None:
            prepared, inputs = self.prepare(items, mentions, threads)
            readings, columns = self.core.predict(inputs, answers.wanted, threads)
            prepared = for_answers(prepared, readings)
        else:
            prepared, _, batch = self.compile(items, mentions, threads)
            batch = self._schedule.run(batch, self._search, threads)
            columns = batch.columns(answers.wanted, threads)
        found = answers.documents(columns, prepared)
        if isinstance(self.prepare.detector, Network):
            found = list(map(_headed, found))
        return list(map(_with_own_layers, items, found))

    def compile(
        self,
        items: Sequence[Text | Document],
        mentions: Mentions | None,
        threads: int,
        named: bool = False,
    ) -> tuple[list[Prepared], _core.Batch, _core.Batch]:
        """The documents, and their problems before and after any networks of format 1."""
        prepared, inputs = self.prepare(items, mentions, threads)
        readings, batch = self.core.compile(inputs, named, threads)
        prepared = completed(prepared, readings)
        rescored = self._rescoring(prepared, batch, threads) if self._rescoring else batch
        return prepared, batch, rescored
