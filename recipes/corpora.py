"""The labelled corpora that allow commercial use, each cut down to what it really labels."""

import json
import lzma
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import mtsp
from mtsp import Document, Mention
from mtsp.document.text import from_text
from mtsp.learn.networks.lessons import QUOTATION
from mtsp.model.neural import Labels

# The texts of GUM's other genres may not be used commercially.
GENRES = (
    *("academic", "bio", "conversation", "court", "interview"),
    *("news", "speech", "textbook", "vlog", "voyage"),
)
HELD_BACK = 8
"""One in so many of GUM's training documents is kept from the networks, for the SSVM."""
TYPES = {
    **{"PER": "person", "ORG": "organization", "LOC": "place", "GPE": "place", "TIME": "time"},
    **{"FAC": "place|object", "VEH": "object", "MISC": "abstract|event|object|organization"},
    **{"person": "person", "corporation": "organization", "location": "place"},
    **{"group": "organization|person", "product": "object|abstract"},
    "creative-work": "abstract|object|event",
}
_BEFORE_PREDICATE = frozenset([",", "is", "was", "are", "were", "be", "been", "am", "'s", "as"])


def records(path: Path) -> Iterator[dict[str, Any]]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def _retyped(document: Document, types: Mapping[str, str] = TYPES) -> Document:
    mentions = [replace(m, type=types.get(m.type or "")) for m in document.mentions]
    return replace(document, mentions=mentions)


def _headed(document: Document) -> Document:
    """A mention's head is its first root that is neither punctuation nor a case marker."""
    governors, relations = document.governors or [], document.relations or []
    for m in document.mentions:
        roots = [at for at in range(m.start, m.end) if not m.start <= governors[at] < m.end]
        m.head = next((at for at in roots if relations[at] not in ("punct", "case")), roots[0])
    return document


def _by_characters(record: Mapping[str, Any], text: str) -> Document:
    """The text is split as a user's would be, and each span is widened to whole tokens."""
    document = from_text(text, id=record["id"])
    starts, ends = document.word_starts, document.word_ends
    for own in record["mentions"]:
        inside = [
            at
            for at, (start, end) in enumerate(zip(starts, ends, strict=True))
            if start < own["end_char"] and end > own["start_char"]
        ]
        if inside:
            document.mentions.append(Mention(inside[0], inside[-1] + 1, cluster=own["cluster"]))
    return document


def _with_repeats(document: Document) -> Document:
    """GAP marks one occurrence of each name. The same words elsewhere are the same person."""
    words, taken = document.words, {at for m in document.mentions for at in range(m.start, m.end)}
    names = [m for m in document.mentions if words[m.start].lower() not in _GAP_PRONOUNS]
    for name in names:
        own, length = words[name.start : name.end], name.end - name.start
        for at in range(len(words)):
            around = words[max(at - 1, 0) : at] + words[at + length : at + length + 1]
            alone = not any(word.istitle() for word in around)
            if words[at : at + length] == own and alone and at not in taken:
                document.mentions.append(Mention(at, at + length, cluster=name.cluster))
                taken.update(range(at, at + length))
    return document


_GAP_PRONOUNS = frozenset(["he", "him", "his", "she", "her", "hers"])


class Corpora:
    """Reads each corpus from its folder under `folder`, once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def gum_split(self, split: str) -> list[Document]:
        """All genres. Only those in `GENRES` may be learned from."""
        return list(mtsp.read(self.folder / "gum" / f"{split}.conllu"))

    @cached_property
    def open_gum(self) -> list[Document]:
        return [_headed(d) for d in self.gum_split("train") if d.id.split("_")[1] in GENRES]

    @property
    def gum(self) -> list[Document]:
        return [d for at, d in enumerate(self.open_gum) if at % HELD_BACK]

    @property
    def held_back(self) -> list[Document]:
        return self.open_gum[::HELD_BACK]

    @cached_property
    def open_dev(self) -> list[Document]:
        return [d for d in self.gum_split("dev") if d.id.split("_")[1] in GENRES]

    @cached_property
    def labels(self) -> Labels:
        def values(layer: str) -> tuple[str, ...]:
            return tuple(sorted({value for d in self.open_gum for value in getattr(d, layer)}))

        types = tuple(sorted({m.type for d in self.open_gum for m in d.mentions if m.type}))
        return Labels(types, values("upos"), values("xpos"), values("relations"))

    @cached_property
    def litbank(self) -> list[Document]:
        """LitBank leaves appositions and predicates alone where GUM joins them, so a lone mention
        that may be one is dropped.
        """
        folder, documents = self.folder / "litbank", []
        quoted = {own["id"]: own["quotations"] for own in records(folder / "quotations.jsonl")}
        for document in map(_retyped, mtsp.read(folder / "train.jsonl")):
            sizes = Counter(mention.cluster for mention in document.mentions)
            mentions = [
                m
                for m in document.mentions
                if sizes[m.cluster] > 1 or document.words[m.start - 1] not in _BEFORE_PREDICATE
            ]
            mentions += [
                Mention(own["start"], own["end"], cluster=own["speaker"], type=QUOTATION)
                for own in quoted.get(document.id, ())
            ]
            documents.append(replace(document, mentions=mentions))
        return documents

    @cached_property
    def tne(self) -> list[Document]:
        found = records(self.folder / "tne" / "train.jsonl.xz")
        return [_by_characters(_spaced(own), own["text"].replace("\n", "\n\n")) for own in found]

    @cached_property
    def gap(self) -> list[Document]:
        found = records(self.folder / "gap" / "train.jsonl.xz")
        documents = [_with_repeats(_by_characters(own, own["text"])) for own in found]
        return [
            replace(d, mentions=[replace(m, type="person") for m in d.mentions]) for d in documents
        ]

    @cached_property
    def docred(self) -> list[Document]:
        found = list(mtsp.read(self.folder / "docred" / "train.jsonl.xz"))
        named = ([m for m in d.mentions if m.type not in ("NUM", "TIME")] for d in found)
        return [_retyped(replace(d, mentions=own)) for d, own in zip(found, named, strict=True)]

    @cached_property
    def wnut(self) -> list[Document]:
        found = mtsp.read(self.folder / "names" / "wnut17-train.jsonl.xz")
        typed = [_retyped(document) for document in found if document.mentions]
        return [replace(d, mentions=[replace(m, cluster=None) for m in d.mentions]) for d in typed]


def _spaced(record: Mapping[str, Any]) -> dict[str, Any]:
    """The record's offsets, once each of its line breaks is doubled to end a paragraph."""

    def moved(offset: int) -> int:
        return offset + int(record["text"].count("\n", 0, offset))

    mentions = [
        own | {"start_char": moved(own["start_char"]), "end_char": moved(own["end_char"])}
        for own in record["mentions"]
    ]
    return {**record, "mentions": mentions}
