"""What a writer had to leave out, gathered for one warning."""

from collections import Counter
from collections.abc import Collection, Iterator

from mtsp.document import Document
from mtsp.document.model import COREF, LINK, TYPE

LAYERS = {
    "paragraph_starts": "paragraphs",
    "lemmas": "lemmas",
    "upos": "universal tags",
    "xpos": "tags",
    "morphology": "morphology",
    "governors": "dependency trees",
    "speakers": "speakers",
    "addressees": "addressees",
    "zeros": "zero mentions",
    "quotations": "quotations",
}
_MENTION_FIELDS = {
    "parts": "gaps in mentions",
    "labels": "further labels",
    "confidence": "confidences",
    "candidates": "link candidates",
    "entity": "cross-document ids",
}
_TASKS = {COREF: "clusters", TYPE: "types", LINK: "links"}

Losses = Counter[str]
"""For each thing that was lost, the number of documents that lost it."""


def unheld(document: Document, held: Collection[str]) -> Iterator[str]:
    """What `document` has, beyond the fields, tasks and extra keys named in `held`."""
    mentions = document.mentions
    for name, words in LAYERS.items():
        if name not in held and getattr(document, name):
            yield words
    for name, words in _MENTION_FIELDS.items():
        if name not in held and any(getattr(mention, name) for mention in mentions):
            yield words
    for task, words in _TASKS.items():
        if task not in held and task in document.tasks and mentions:
            yield words
    if "head" not in held and any(mention.head is not None for mention in mentions):
        yield "mention heads"
    if "text" not in held and document.text != " ".join(document.words):
        yield "the text's spacing"
    keys = {*document.extra, *(key for mention in mentions for key in mention.extra)}
    for key in sorted(keys):
        if key not in held and key != "eid":
            yield "CoNLL-U's comments, DEPS and MISC" if key == "conllu" else f"the key {key!r}"
