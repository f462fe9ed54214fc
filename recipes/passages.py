"""Texts to learn linking from: each with a tagger's mentions and types, and their right links."""

import json
import lzma
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

from mtsp import Document, Mention, Model
from mtsp._core import alias_key
from mtsp.learn.networks.cutting import excerpt
from mtsp.model.preparation import in_order

UNKNOWN = ""
"""The link of a mention that nobody labelled."""
HELD_OUT = 10
"""One in so many pages is kept for choosing and for calibration's test."""
LEGAL_FORMS = ("Inc.", "Inc", "Corp.", "Corporation", "Co.", "Ltd", "plc", "AG", "Group", "S.A.")
_CHARACTERS = 1300
_LINK = re.compile(r"\[\[([^|\]]+)\|([^\]]*)]]")
# Wikipedia links "Brazil" to a team and "Athens" to a tournament, which no reader of news expects.
_FIGURATIVE = re.compile(r"\d{4}|List_of|.*(_national_.*team|_at_the_|_season$)")


class Page(NamedTuple):
    """The start of an article."""

    id: str
    text: str
    anchors: list[tuple[int, int, str]]
    """Each link's characters and target."""


class Passage(NamedTuple):
    document: Document
    links: list[str | None]
    """For each mention: an id, `None` for NIL, or `UNKNOWN`."""


def read_pages(path: Path) -> list[tuple[str, list[str]]]:
    """Each article's id, and its paragraphs with `[[id|anchor]]` links."""
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [(own["title"], own["paragraphs"]) for own in map(json.loads, lines)]


def anchor_counts(paragraphs: Iterable[str]) -> Counter[tuple[str, str]]:
    """How often each key links to each id."""
    return Counter((alias_key(text), id) for own in paragraphs for id, text in _LINK.findall(own))


def page(
    id: str, paragraphs: Sequence[str], spell: Callable[[str, str], str] = lambda id, text: text
) -> Page:
    """The first paragraphs. `spell` may write an anchor otherwise."""
    text, anchors = "", []
    for paragraph in paragraphs:
        parts = _LINK.split(paragraph)
        for before, target, anchor in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
            start = len(text) + len(before)
            text += before + spell(target, anchor)
            anchors.append((start, len(text), target))
        text += parts[-1] + "\n\n"
        if len(text) > _CHARACTERS:
            break
    return Page(id, text, anchors)


def misspelt(text: str, random: Random) -> str:
    """With a letter dropped, doubled, changed or swapped."""
    at = random.randrange(2, len(text) - 1)
    own, following = text[at], text[at + 1]
    pair = random.choice(
        [following, own * 2 + following, random.choice("aeiou") + following, following + own]
    )
    return text[:at] + pair + text[at + 2 :]


def anchored(own: Page, document: Document) -> Iterator[tuple[Mention, str, str]]:
    """Each anchor's text and target, with the mention that is headed in it and overlaps it most."""
    heads = [
        document.word_starts[m.end - 1 if m.head is None else m.head] for m in document.mentions
    ]
    for start, end, target in own.anchors:
        inside = [m for m, at in zip(document.mentions, heads, strict=True) if start <= at < end]
        if inside:
            best = min(inside, key=lambda m: abs(m.start_char - start) + abs(m.end_char - end))
            yield best, own.text[start:end], target


def _labelled(own: Page, document: Document) -> Passage:
    """An article links a name once. Its repeats, and a person's surname, mean the same."""
    title = own.id.replace("_", " ").partition(" (")[0]
    names, found = {title: own.id}, {}
    for mention, text, target in anchored(own, document):
        if _FIGURATIVE.match(target) and alias_key(text) != alias_key(target):
            names[text] = UNKNOWN
        else:
            found[id(mention)] = names[text] = target
    for mention in document.mentions:
        if mention.type == "person" and " " in mention.text and mention.text in names:
            surname, target = mention.text.rpartition(" ")[2], names[mention.text]
            names[surname] = target if names.get(surname, target) == target else UNKNOWN
    links: list[str | None] = []
    for mention in document.mentions:
        name = re.sub(r"^[Tt]he |['’]s$", "", mention.text)
        links.append(
            found.get(id(mention)) or (UNKNOWN if name.islower() else names.get(name, UNKNOWN))
        )
    return Passage(document, links)


def from_pages(pages: Sequence[Page], tagger: Model) -> list[Passage]:
    return list(map(_labelled, pages, tagger.predict((own.text for own in pages), threads=1)))


def from_corpus(documents: Iterable[Document], tagger: Model) -> list[Passage]:
    """The corpus's own mentions and links, with the tagger's layers and types."""
    gold = list(map(in_order, documents))
    tagged = tagger.predict(gold, mentions="given", threads=1)
    return [Passage(own, [m.link for m in d.mentions]) for d, own in zip(gold, tagged, strict=True)]


def from_fiction(documents: Iterable[Document], tagger: Model) -> list[Passage]:
    """A novel's people are in no knowledge base. Its places may be."""
    gold = list(map(in_order, documents))
    passages = []
    for own, (tagged, _) in zip(gold, from_corpus(gold, tagger), strict=True):
        sizes = Counter(mention.cluster for mention in own.mentions)
        characters = [m.type == "person" and sizes[m.cluster] > 1 for m in own.mentions]
        passages.append(Passage(tagged, [None if known else UNKNOWN for known in characters]))
    return passages


def lowered(document: Document) -> Document:
    return replace(document, words=[word.lower() for word in document.words])


def cropped(passages: Iterable[Passage], random: Random) -> list[Passage]:
    """The passages in runs of one to three sentences."""
    found = []
    for document, links in passages:
        pairs = zip(document.mentions, links, strict=True)
        linked = replace(document, mentions=[replace(m, link=link) for m, link in pairs])
        first = 0
        while first < len(document.sentence_starts):
            part = excerpt(linked, first, first := first + random.choice([1, 1, 2, 3]))
            found.append(Passage(part, [mention.link for mention in part.mentions]))
    return found


def renamed(passages: Iterable[Passage], names: Sequence[str], random: Random) -> Iterator[Passage]:
    """Those with a person's name of one word, which becomes an ordinary first name and so NIL."""
    for document, links in passages:
        words, new = list(document.words), dict[str, str]()
        labels: list[str | None] = [UNKNOWN] * len(links)
        for at, m in enumerate(document.mentions):
            alone = m.end - m.start == 1 and (document.upos or [])[m.start] == "PROPN"
            if alone and m.type == "person":
                words[m.start] = new.setdefault(document.words[m.start], random.choice(names))
                labels[at] = None
        if new:
            yield Passage(replace(document, words=words), labels)
