"""The sample corpus, and models that train on it in a fraction of a second."""

from dataclasses import replace

import mtsp
from mtsp import sample

TRAIN, DEV, TEST = (list(mtsp.read(path)) for path in (sample.TRAIN, sample.DEV, sample.TEST))
SMALL = {"features": {"bits": 14}}


def train(documents=TRAIN, **options):
    return mtsp.train(documents, **{"dev": DEV, "threads": 1, "config": SMALL} | options)


def stripped(document):
    """Its words, layers and spans, and nothing that was annotated."""
    mentions = [document.span(mention.start, mention.end) for mention in document.mentions]
    return replace(document, mentions=mentions, tasks=frozenset(), extra={}, zeros=[])


def decisions(documents):
    """All that a model says of each mention."""
    return [
        (d.id, m.start, m.end, m.cluster, m.type, m.link, m.labels, m.entity, m.confidence)
        for d in documents
        for m in d.mentions
    ]


def files(folder):
    """The bytes of every file under a folder."""
    found = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def saved(model, folder):
    model.save(folder)
    return files(folder)
