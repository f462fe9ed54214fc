"""What every reader does to make a whole, valid document."""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate, chain
from operator import add, lt

from mtsp.document import Document, Mention
from mtsp.document.model import COREF, TYPE
from mtsp.formats.source import Source, shown

NAMED = "named_entities"
"""The key of `Document.extra` for typed spans that are no mentions."""
Named = tuple[int, int, str]

_SPACE = re.compile(r"[\s\u200b\ufeff]*")
_COREFERENCE = re.compile(
    r"co-?ref|anaphor|cataphor|antecedent|^(?:ident|same|alias|equiv)|^ana$", re.IGNORECASE
)
_TREEBANK = {
    "-LRB-": ("(",),
    "-RRB-": (")",),
    "-LSB-": ("[",),
    "-RSB-": ("]",),
    "-LCB-": ("{",),
    "-RCB-": ("}",),
    "``": ('"', "“"),
    "''": ('"', "”"),
}


def lay_out(words: Sequence[str], gaps: Sequence[str]) -> tuple[str, list[int], list[int]]:
    """The text in which each word is followed by its gap, and the words' starts and ends."""
    pieces = [""] * (2 * len(words))
    pieces[::2], pieces[1::2] = words, gaps
    offsets = list(accumulate(map(len, pieces), initial=0))
    return "".join(pieces), offsets[:-1:2], offsets[1::2]


def starts_of(sentences: Sequence[Sequence[object]]) -> list[int]:
    return list(accumulate(map(len, sentences), initial=0))[:-1]


def sentence_ranges(document: Document) -> list[tuple[int, int]]:
    starts = document.sentence_starts
    return list(zip(starts, [*starts[1:], len(document.words)], strict=False))


def from_sentences(id: str, sentences: Sequence[Sequence[str]]) -> Document:
    """A document of words alone, whose text has a space between any two."""
    words = list(chain.from_iterable(sentences))
    starts = list(accumulate([len(word) + 1 for word in words], initial=0))[:-1]
    ends = list(map(add, starts, map(len, words)))
    return Document(id, " ".join(words), words, starts, ends, starts_of(sentences))


def align(document: Document, text: str, source: Source, line: int) -> None:
    """Give `document` the text in which its words stand, with only white space between them."""
    starts, ends, at = [], [], 0
    for index, word in enumerate(document.words):
        if not text.startswith(word, at):
            at = _SPACE.match(text, at).end()  # type: ignore[union-attr]
        if not text.startswith(word, at):
            spelled = next((s for s in _TREEBANK.get(word, ()) if text.startswith(s, at)), None)
            if spelled is None:
                raise source.error(
                    line,
                    f"token {index} is {shown(word)}, but the text goes on with "
                    f"{shown(text[at : at + 20])} at character {at}",
                    "Make the tokens spell the text, or leave one of the two out.",
                )
            word = spelled
        starts.append(at)
        at += len(word)
        ends.append(at)
    if not _SPACE.fullmatch(text, at):
        raise source.error(
            line,
            f"the tokens end before the text does, at {shown(text[at : at + 20])}",
            "Make the tokens spell the text, or leave one of the two out.",
        )
    document.text, document.word_starts, document.word_ends = text, starts, ends


def span_order(mention: Mention) -> tuple[int, int, Sequence[tuple[int, int]]]:
    return mention.start, -mention.end, tuple(mention.parts) if mention.parts else ()


def number_clusters(mentions: Iterable[Mention], keys: Iterable[Hashable]) -> None:
    """Give the mentions that share a key one cluster, numbered in order of first mention."""
    numbers: dict[Hashable, int] = {}
    for mention, key in sorted(zip(mentions, keys, strict=True), key=lambda p: span_order(p[0])):
        mention.cluster = numbers.setdefault(key, len(numbers))


def set_parts(mention: Mention, ranges: Iterable[tuple[int, int]]) -> None:
    """Make `mention` cover the token ranges, joining those that touch."""
    parts: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if parts and start <= parts[-1][1]:
            parts[-1] = (parts[-1][0], max(end, parts[-1][1]))
        else:
            parts.append((start, end))
    mention.start, mention.end = parts[0][0], parts[-1][1]
    mention.parts = parts if len(parts) > 1 else None


def annotated(mentions: Sequence[Mention]) -> set[str]:
    """The tasks, apart from linking, for which some mention has a value."""
    tasks = set(chain.from_iterable([mention.labels for mention in mentions]))
    if any(mention.cluster is not None for mention in mentions):
        tasks.add(COREF)
    if any(mention.type is not None for mention in mentions):
        tasks.add(TYPE)
    return tasks


def check_nesting(starts: list[int], ends: list[int], source: Source, line: int) -> None:
    """Refuse spans, whose `starts` are in order, of which too many cover one place."""
    depth = source.limits.nesting
    if any(map(lt, starts[depth:], sorted(ends))):
        source.check_depth(depth + 1, line, "mentions")


def finish(
    document: Document, mentions: list[Mention], tasks: Iterable[str], source: Source, line: int
) -> Document:
    """Put the mentions into `document` in order, with their character offsets and text."""
    source.check_count(len(document.words), line)
    source.check_count(len(mentions), line, "mentions")
    mentions.sort(key=span_order)
    # Checked before any text is copied: deep nesting makes the copies quadratic.
    check_nesting([m.start for m in mentions], [m.end for m in mentions], source, line)
    text, starts, ends = document.text, document.word_starts, document.word_ends
    for mention in mentions:
        mention.start_char = first = starts[mention.start]
        mention.end_char = last = ends[mention.end - 1]
        mention.text = text[first:last]
    for zero in document.zeros:
        zero.start_char = zero.end_char = ends[zero.start - 1] if zero.start else 0
    document.mentions, document.tasks = mentions, frozenset(tasks)
    return document


def speakers_of(names: list[str]) -> list[str] | None:
    """Each sentence's speaker, from a format that writes `-` or `_` for none."""
    speakers = ["" if name in ("-", "_") else name for name in names]
    return speakers if any(speakers) else None


def cluster_numbers(mentions: Sequence[Mention]) -> list[int]:
    """Each mention's cluster, counted from 0. A mention without one stands alone."""
    numbers: dict[tuple[bool, int], int] = {}
    keys = [(False, i) if m.cluster is None else (True, m.cluster) for i, m in enumerate(mentions)]
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def means_coreference(name: str) -> bool:
    """Whether an annotation project's name for a relation says that its ends are one entity."""
    return bool(_COREFERENCE.search(name))


def join_clusters(mentions: Sequence[Mention], pairs: Iterable[tuple[int, int]]) -> None:
    """Cluster the mentions that the pairs of their indices connect."""
    parents = list(range(len(mentions)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for one, other in pairs:
        parents[root(one)] = root(other)
    number_clusters(mentions, list(map(root, range(len(mentions)))))


def apply_named(document: Document, mentions: Sequence[Mention], named: Iterable[Named]) -> None:
    """Type the mentions that named entities match, and keep the other named entities aside."""
    at: dict[tuple[int, int], list[Mention]] = {}
    for mention in mentions:
        at.setdefault((mention.start, mention.end), []).append(mention)
    others = []
    for start, end, type in sorted(named, key=lambda span: (span[0], -span[1])):
        if matched := at.pop((start, end), None):
            for mention in matched:
                mention.type = type
        else:
            others.append({"start": start, "end": end, "type": type})
    if others:
        document.extra[NAMED] = others


def named_of(document: Document) -> list[Named]:
    """The reverse of `apply_named`: one type for each span that has any."""
    types: dict[tuple[int, int], str] = {}
    others = document.extra.get(NAMED)
    for item in others if isinstance(others, list) else ():
        match item:
            case {"start": int(start), "end": int(end), "type": str(name)}:
                if 0 <= start < end <= len(document.words):
                    types[start, end] = name
    types |= {(m.start, m.end): m.type for m in document.mentions if m.type}
    return sorted((start, end, name) for (start, end), name in types.items())
