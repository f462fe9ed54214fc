"""Makes training documents look like those that the model will meet."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mtsp import _core
from mtsp.config import Config
from mtsp.document import Document
from mtsp.learn.checkpoints import Checkpoints, digest
from mtsp.learn.corpus import choose_layers, thinned
from mtsp.learn.detector import train_detector
from mtsp.learn.progress import Progress, Step
from mtsp.model.detector import Detector
from mtsp.model.encoder import Encoder
from mtsp.model.learned import bundled_lexicon, get_detector, put_detector
from mtsp.model.parts import MENTION
from mtsp.model.preparation import Preparation, Prepared
from mtsp.model.storage import Contents
from mtsp.model.view import Vectors


class Inputs(NamedTuple):
    """The documents as features see them, and what it took to make them so."""

    train: list[Prepared]
    dev: list[Prepared]
    layers: tuple[str, ...]
    lexicon_file: bytes | None
    lexicon: _core.Lexicon | None
    detector: Detector | None
    encoder_checksum: str | None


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
    encoder = None if config.encoder is None else Encoder(config.encoder, threads)
    checksum = None if encoder is None else encoder.checksum
    cached: dict[int, Vectors] = {}

    def encode(documents: Sequence[Document]) -> list[Vectors]:
        new = [document.words for document in documents if id(document.words) not in cached]
        for first in range(0, len(new) if encoder else 0, 8):
            progress(Step("encoder", "", first, len(new)))
            texts = new[first : first + 8]
            cached.update(
                zip(map(id, texts), encoder.encode(texts) if encoder else (), strict=True)
            )
        return [cached[id(document.words)] for document in documents]

    def detect() -> Contents:
        detector, documents = train_detector(
            train,
            dev,
            lexicon=lexicon,
            seed=config.seed,
            threads=threads,
            progress=lambda message: progress(Step("detector", message)),
            encode=encode if encoder else None,
        )
        contents = Contents()
        contents.description["detector"] = put_detector(contents, detector)
        contents.description["documents"] = [_described(d, detector.layers) for d in documents]
        return contents

    vectors: Sequence[Vectors | None] = encode(train) if encoder else [None] * len(train)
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
    return Inputs(
        [Prepared(d, config.detect_mentions, v) for d, v in zip(train, vectors, strict=True)],
        prepare(dev, "detect" if detector else "given", threads),
        *(layers, lexicon_file, lexicon, detector, checksum),
    )
