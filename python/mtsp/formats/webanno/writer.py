"""Writes WebAnno TSV 3.3 in two layers that INCEpTION has built in, one file for each document."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, chain, pairwise
from operator import le, lt
from pathlib import Path

from mtsp.atomic import replace_file, replace_folder
from mtsp.document import Document
from mtsp.document.model import COREF, LINK, TYPE
from mtsp.errors import OutputError
from mtsp.formats import build
from mtsp.formats.folder import Folder
from mtsp.formats.losses import Losses, unheld
from mtsp.formats.webanno.reader import ESCAPES, utf16_length
from mtsp.textio import StrPath

_SUFFIX = ".tsv"
_API = "de.tudarmstadt.ukp.dkpro.core.api"
_HEADER = (
    "#FORMAT=WebAnno TSV 3.3\n"
    f"#T_SP={_API}.ner.type.NamedEntity|identifier|value\n"
    # The importer makes a link from its relation, so that column must come first.
    f"#T_CH={_API}.coref.type.CoreferenceLink|referenceRelation|referenceType\n\n"
)
_IN_VALUE = re.compile(r"[\\\[\]|_;*\t\n\r]|->")
_IN_TEXT = re.compile(r"[\\\0-\t\f-\x1f]")
_LETTERS = {character: letter for letter, character in ESCAPES.items()}
_NONE = "*"

Stack = list[tuple[str, str]]
"""The annotations of one layer at one token, each as the cells of its two features."""


def _escaped(text: str, reserved: re.Pattern[str] = _IN_VALUE) -> str:
    return reserved.sub(lambda match: "\\" + _LETTERS.get(match[0], match[0]), text)


def _identifier(link: str | None) -> str:
    """INCEpTION knows Wikidata's items by their addresses."""
    if link and re.fullmatch("Q[0-9]+", link):
        return f"http://www.wikidata.org/entity/{link}"
    return _escaped(link.replace("%", "%25")) if link else _NONE


def _entities(document: Document) -> list[Stack]:
    """A mention that is in a chain needs a span only for its type or link."""
    chained = COREF in document.tasks
    spans = [m for m in document.mentions if m.type or m.link or not chained]
    depth = Counter(token for m in spans for token in range(m.start, m.end))
    stacks: list[Stack] = [[] for _ in document.words]
    number = 0
    for mention in spans:
        ambiguous = mention.end - mention.start > 1 or depth[mention.start] > 1
        number += ambiguous
        id, type = f"[{number}]" * ambiguous, _escaped(mention.type or "") or _NONE
        for stack in stacks[mention.start : mention.end]:
            stack.append((_identifier(mention.link) + id, type + id))
    return stacks


def _chains(document: Document) -> list[Stack]:
    stacks: list[Stack] = [[] for _ in document.words]
    mentions, places = document.mentions if COREF in document.tasks else [], Counter[int]()
    for mention, cluster in zip(mentions, build.cluster_numbers(mentions), strict=True):
        places[cluster] += 1
        for stack in stacks[mention.start : mention.end]:
            stack.append((f"{_NONE}->{cluster + 1}-{places[cluster]}", f"{_NONE}[{cluster + 1}]"))
    return stacks


def _cells(stack: Stack) -> str:
    return "".join("|".join(column) + "\t" for column in zip(*stack, strict=True)) or "_\t_\t"


def _separable(document: Document) -> bool:
    """Whether each token has characters of its own, unlike the parts of French "du"."""
    starts, ends = document.word_starts, document.word_ends
    return all(map(lt, starts, ends)) and all(map(le, ends, starts[1:]))


def _lines(document: Document) -> Iterator[str]:
    text, starts, ends = document.text, document.word_starts, document.word_ends
    edges = [0, *chain.from_iterable(zip(starts, ends, strict=True))]
    offsets = list(accumulate(utf16_length(text[a:b]) for a, b in pairwise(edges)))
    entities, chains = _entities(document), _chains(document)
    yield _HEADER
    for sentence, (first, end) in enumerate(build.sentence_ranges(document), 1):
        # An empty line comes before each sentence: the importer refuses one after the last.
        yield "\n"
        for line in text[starts[first] : ends[end - 1]].split("\n"):
            yield f"#Text={_escaped(line, _IN_TEXT)}\n"
        for at in range(first, end):
            place = f"{sentence}-{at - first + 1}\t{offsets[2 * at]}-{offsets[2 * at + 1]}"
            word = _escaped(text[starts[at] : ends[at]])
            yield f"{place}\t{word}\t{_cells(entities[at])}{_cells(chains[at])}\n"


def _files(documents: Iterable[Document], losses: Losses) -> Iterator[tuple[str, str]]:
    for document in documents:
        if not document.words:
            losses["documents without words"] += 1
            continue
        held = {COREF, TYPE, LINK}
        if _separable(document):
            held.add("text")
        losses.update(unheld(document, held))
        if "text" not in held:
            spaced = build.from_sentences(document.id, document.sentences)
            document = replace(spaced, mentions=document.mentions, tasks=document.tasks)
        yield document.id, "".join(_lines(document))


def write(documents: Iterable[Document], path: StrPath, losses: Losses) -> None:
    """`path` is a folder, unless it ends in `.tsv`."""
    if Path(path).suffix.lower() != _SUFFIX:
        with replace_folder(path) as temporary:
            folder = Folder(temporary, path)
            for id, text in _files(documents, losses):
                folder.add(id, _SUFFIX, text)
        return
    with replace_file(path) as temporary:
        files = _files(documents, losses)
        if (first := next(files, None)) is None or next(files, None):
            cause = "a WebAnno file holds exactly one document with words"
            raise OutputError(cause, path=path, fix="Name a folder.")
        temporary.write_bytes(first[1].encode(errors="replace"))
