"""Makes training documents look like those that the model will meet."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from mtsp import _core
from mtsp.config import Config
from mtsp.document import Document
from mtsp.learn.checkpoints import Checkpoints, digest
from mtsp.learn.corpus import choose_layers, thinned
from mtsp.learn.detector import train_detector
from mtsp.learn.progress import Progress, Step
from mtsp.model.core_types import MENTION
from mtsp.model.detector import Detector
from mtsp.model.encoder import Encoded, Encoder, Vectors
from mtsp.model.neural import Network
from mtsp.model.parameters import bundled_lexicon, get_detector, put_detector
from mtsp.model.preparation import Preparation, Prepared, completed
from mtsp.model.storage import Contents


class Inputs(NamedTuple):
    """The documents as features see them, and what it took to make them so."""

    train: list[Prepared]
    dev: list[Prepared]
    layers: tuple[str, ...]
    lexicon_file: bytes | None
    lexicon: _core.Lexicon | None
    detector: Detector | Network | None
    encoder: Encoder | None

    @property
    def detected(self) -> bool:
        """Whether the mentions were detected, and not given."""
        return any(own.detected for own in self.train)

    def lightened(self) -> "Inputs":
        """Without what the encoder made, which no later stage reads."""
        train, dev = ([own._replace(encoded=None) for own in split] for split in self[:2])
        return self._replace(train=train, dev=dev)


def _encoded(
    encoder: Encoder,
    texts: Sequence[Sequence[str]],
    threads: int,
    checkpoints: Checkpoints,
    progress: Progress,
) -> list[Encoded]:
    """Each text is encoded once, however often it is asked for."""

    def compute(at: int) -> Contents:
        progress(Step("encoder", "", at, len(texts)))
        return Contents(arrays=encoder.encode([texts[at]], threads)[0]._asdict())

    keys = (digest("encoded", encoder.checksum, words) for words in texts)
    found = (checkpoints.get(key, partial(compute, at)) for at, key in enumerate(keys))
    return [Encoded(**contents.arrays) for contents in found]


def _described(document: Document, layers: Sequence[str]) -> dict[str, object]:
    spans = [(m.start, m.end, m.head, m.confidence[MENTION]) for m in document.mentions]
    return {"layers": {layer: getattr(document, layer) for layer in layers}, "spans": spans}


def _restored(document: Document, contents: Contents, number: int, threshold: float) -> Document:
    own = contents.description["documents"][number]
    document = replace(document, mentions=[], tasks=frozenset(), zeros=[], **own["layers"])
    for start, end, head, probability in own["spans"]:
        if probability >= threshold:
            mention = document.span(start, end)
            mention.head, mention.confidence[MENTION] = head, probability
            document.mentions.append(mention)
    return document


def read_inputs(
    train: Sequence[Document],
    dev: Sequence[Document],
    config: Config,
    network: Network,
    threads: int,
) -> Inputs:
    """The documents as read by a network that was not trained on them."""
    prepare = Preparation(network.layers, network, config.mention_task, None)

    def read(number: int, document: Document) -> Prepared:
        shown = thinned(document, number) if config.detect_mentions else document
        own, views = prepare([shown], "detect" if config.detect_mentions else "given", threads)
        return completed(own, _core.annotate(network.source(), views, prepare.threshold, threads))[
            0
        ]

    lexicon_file = bundled_lexicon()
    learning, held = ([read(*own) for own in enumerate(split)] for split in (train, dev))
    lexicon = _core.Lexicon(lexicon_file)
    return Inputs(learning, held, network.layers, lexicon_file, lexicon, network, None)


def prepare_inputs(
    train: Sequence[Document],
    dev: Sequence[Document],
    config: Config,
    data: str,
    threads: int,
    checkpoints: Checkpoints,
    progress: Progress,
) -> Inputs:
    """With `detect_mentions`, each training document is annotated by a detector that did not see
    it. `data` is the documents' fingerprint.
    """
    lexicon_file = bundled_lexicon() if "lexicon" in config.features.groups else None
    lexicon = None if lexicon_file is None else _core.Lexicon(lexicon_file)
    encoder = None if config.encoder is None else Encoder(config.encoder)
    checksum = None if encoder is None else encoder.checksum

    def encode(texts: Sequence[Sequence[str]], threads: int) -> list[Encoded]:
        return _encoded(encoder, texts, threads, checkpoints, progress) if encoder else []

    def vectors(documents: Sequence[Document]) -> list[Vectors]:
        return [own.vectors for own in encode([d.words for d in documents], threads)]

    def detect() -> Contents:
        detector, documents = train_detector(
            train,
            dev,
            lexicon=lexicon,
            seed=config.seed,
            threads=threads,
            progress=lambda message: progress(Step("detector", message)),
            encode=vectors if encoder else None,
        )
        contents = Contents()
        contents.description["detector"] = put_detector(contents, detector)
        contents.description["documents"] = [_described(d, detector.layers) for d in documents]
        return contents

    texts = [document.words for document in train]
    encoded: Sequence[Encoded | None] = encode(texts, threads) or [None] * len(train)
    detector = None
    if config.detect_mentions:
        key = digest("detector", data, config.seed, lexicon is None, checksum)
        contents = checkpoints.get(key, detect)
        detector = get_detector(contents, contents.description["detector"], lexicon)
        threshold = 0 if config.mention_task else detector.threshold
        train = [thinned(_restored(d, contents, n, threshold), n) for n, d in enumerate(train)]
        dev = [thinned(document, number) for number, document in enumerate(dev)]
    layers = choose_layers(train, config) if detector is None else detector.layers
    prepare = Preparation(layers, detector, config.mention_task, encode if encoder else None)
    held, views = prepare(dev, "detect" if detector else "given", threads)
    if detector is not None:
        held = completed(held, _core.annotate(detector.core, views, prepare.threshold, threads))
    return Inputs(
        [Prepared(d, config.detect_mentions, v) for d, v in zip(train, encoded, strict=True)],
        held,
        *(layers, lexicon_file, lexicon, detector, encoder),
    )
