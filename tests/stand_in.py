"""A rule that has a model's interface, for the tests of the code around a model."""

import re
from pathlib import Path

import mtsp
from mtsp.document.text import from_text
from mtsp.errors import ModelError

_MENTION = re.compile(r"\b(?:(?P<pronoun>[Ss]?[Hh]e|her|his)|[A-Z]\w+(?: [A-Z]\w+)*)\b")


class Model:
    """Capitalised words are people, and a pronoun refers to the latest of them."""

    def __init__(self, path=None, *, kb=None):
        if path is not None and not (Path(path) / "rule").is_file():
            raise ModelError("is not a model", path=path)
        self.kb = None if kb is None else mtsp.KnowledgeBase(kb)

    def save(self, path):
        Path(path).mkdir()
        (Path(path) / "rule").touch()

    def predict(self, texts, *, mentions=None, threads=0):
        return map(self, texts)

    def __call__(self, text):
        found = list(_MENTION.finditer(text))
        document = from_text(text, spans=[match.span() for match in found])
        cluster = 0
        for mention, match in zip(document.mentions, found, strict=True):
            cluster += not match["pronoun"]
            mention.cluster, mention.type = cluster, "person"
            mention.confidence = {"mention": 1 / len(mention.text)}
            if self.kb is not None and (id := mention.text.replace(" ", "_")) in self.kb:
                mention.link = id
        return document
