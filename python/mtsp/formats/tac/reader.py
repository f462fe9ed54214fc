"""Reads the layout of 2015 and later, 2014's with its file of queries, and neleval's."""

import html
import math
import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from mtsp.document import Document, Mention
from mtsp.document.model import COREF, LINK
from mtsp.errors import InputError
from mtsp.formats import build, markup, standoff
from mtsp.formats.folder import MARKER
from mtsp.formats.source import Budget, Faults, Pending, Source, shown, split_name

SOURCES_SUFFIX = ".source"
UNTYPED = "-"
_PLACE = re.compile(r"(\S+):([0-9]{1,12})-([0-9]{1,12})")
_NUMBER = re.compile(r"[0-9]{1,12}")
_NIL = re.compile(r"NIL[-_]?[0-9]*")
_TEXTS = (".xml", ".sgm", ".txt")
_FOLDERS = ("source_docs", "source_documents", "source")
_FIX = "Between tabs, give run, id, text, document:start-end, link, type, kind and confidence."

Query = tuple[str, str, str, str | None]
"""A mention's document, start, end and text."""


class _Row(NamedTuple):
    line: int
    first: int
    last: int
    quoted: str | None
    link: str
    type: str | None
    kind: str | None
    confidence: float | None


def _queries(source: Source) -> dict[str, Query]:
    with closing(source.companion(".xml")) as file:
        queries: dict[str, Query] = {}
        for query in markup.parse_xml(file).all("query"):
            try:
                id, first, last, name = (query.one(n).text for n in ("docid", "beg", "end", "name"))
            except ValueError as error:
                raise file.error(query.line, f"the query {error}", "Add it.") from None
            queries[query.attributes.get("id", "")] = id.strip(), first.strip(), last.strip(), name
        return queries


def _row(source: Source, number: int, line: str) -> tuple[str, _Row]:
    cells = [cell.strip() for cell in line.split("\t")] if "\t" in line else line.split()
    at = next((i for i in range(3, len(cells) - 1) if _PLACE.fullmatch(cells[i])), 0)
    quoted: str | None
    if place := at and _PLACE.fullmatch(cells[at]):
        id, first, last, quoted = *place.groups(), " ".join(cells[2:at])
        link, type, kind, score = [*cells[at + 1 :], "", "", ""][:4]
    elif len(cells) >= 4 and all(map(_NUMBER.fullmatch, cells[1:3])):
        id, first, last, link, score, type = [*cells, "", ""][:6]
        quoted, kind = None, ""
    elif 2 <= len(cells) <= 7 and source.find(".xml"):
        queries = source.companions.once(("queries", source.name), partial(_queries, source))
        if cells[0] not in queries:
            raise source.error(number, f"there is no query {shown(cells[0])}", "Correct the id.")
        id, first, last, quoted = queries[cells[0]]
        link, type, score = [*cells[1:], "", ""][:3]
        kind, score = "", score if score[:1].isdecimal() else ""
    else:
        fix = f"{_FIX} A file of query ids needs its .xml file beside it."
        raise source.error(number, f"cannot read {shown(line)}", fix)
    try:
        confidence = float(score.replace(",", ".")) if score else None
    except ValueError:
        confidence = math.nan
    if not (_NUMBER.fullmatch(first) and _NUMBER.fullmatch(last) and int(first) <= int(last)):
        raise source.error(number, f"the offsets {shown(f'{first}-{last}')} are no span", _FIX)
    if not link or not math.isfinite(confidence or 0):
        raise source.error(number, f"the link or the confidence is bad in {shown(line)}", _FIX)
    typed = None if type in ("", UNTYPED) else type
    return id, _Row(
        number, int(first), int(last) + 1, quoted or None, link, typed, kind or None, confidence
    )


def _texts(source: Source) -> tuple[dict[str, Path], bool]:
    """The source documents by id, and whether mtsp wrote them for this very file."""
    folders, loose = [], []
    if source.companions.texts is not None:
        folders = [Path(source.companions.texts)]
    elif source.is_file:
        here = Path(source.path).parent
        own = here / f"{split_name(source.path)[0]}{SOURCES_SUFFIX}"
        folders = [own] if own.is_dir() else [here / name for name in _FOLDERS]
        loose = [] if own.is_dir() else list(here.iterdir())
    written = len(folders) == 1 and (folders[0] / MARKER).is_file()
    texts: dict[str, Path] = {}
    for path in sorted([*loose, *(path for folder in folders for path in folder.rglob("*"))]):
        stem, suffix = split_name(path)
        if suffix in _TEXTS and path.is_file():
            texts.setdefault(unquote(stem) if written else stem, path)
            if stem.endswith((".df", ".nw")):
                texts.setdefault(stem[:-3], path)
    return texts, written


def read(source: Source) -> Iterator[Pending]:
    rows: dict[str, list[_Row]] = {}
    faults, budget = Faults(source), Budget(source, 1)
    for number, line in source.filled_lines():
        budget.spend(line)
        source.check_count(number, number, "lines")
        if line.startswith("# "):
            continue
        try:
            id, row = _row(source, number, line)
        except InputError as error:
            if error.path != source.name:
                raise
            faults.add(error.line, error.cause, error.fix or _FIX)
        else:
            rows.setdefault(id, []).append(row)
    faults.settle()
    texts, written = _texts(source)
    if written:
        rows = {unquote(id): own for id, own in rows.items()}
    ours = written and source.companions.texts is None
    bare = source.companions.texts is None and rows.keys().isdisjoint(texts)
    if bare and rows:
        cause = "no source documents were found, so each holds only its mentions"
        source.warn(None, f"{cause}; name their folder with --texts")
    for id in dict.fromkeys([*rows, *(texts if ours else ())]):
        own = rows.get(id, [])
        yield own[0].line if own else 1, partial(_parse, source, id, own, texts, bare, written)


def _stand_in(rows: list[_Row], source: Source) -> str:
    """A text of nothing but the mentions, each at its offsets."""
    size = max(row.last for row in rows)
    source.check_count(size // standoff.CHARACTERS_A_TOKEN, rows[0].line)
    source.check_count(sum(row.last - row.first for row in rows) // 100, rows[0].line)
    text = [" "] * size
    for row in rows:
        length = row.last - row.first
        text[row.first : row.last] = (
            row.quoted if row.quoted and len(row.quoted) == length else "x" * length
        )
    return "".join(text)


def _parse(
    source: Source, id: str, rows: list[_Row], texts: dict[str, Path], bare: bool, written: bool
) -> Document:
    line = rows[0].line if rows else 1
    spans = [(row.first, row.last) for row in rows]
    if id in texts:
        raw = source.beside(texts[id]).text()
        text, place = standoff.counted(raw, [(r.first, r.last, r.quoted) for r in rows if r.quoted])
        spans = [(place(first), place(last)) for first, last in spans]
        raw = text
        if split_name(texts[id])[1] != ".txt" or (not written and markup.TAG.match(text)):
            text = markup.blanked(text, spans)
    elif bare:
        raw = text = _stand_in(rows, source)
    else:
        fix = "Put it with the others, or name their folder with --texts."
        raise source.error(line, f"the source document {shown(id)} was not found", fix)
    document, faults = standoff.tokenised(id, text, spans, source, line), Faults(source)
    plain = unquote if written else str
    mentions = []
    for row, (first, last) in zip(rows, spans, strict=True):
        try:
            mention = Mention(*standoff.tokens_at(document, first, last))
            versions = (raw[first:last], html.unescape(raw[first:last]), text[first:last])
            if row.quoted and not (
                bare or any(standoff.same_text(row.quoted, v) for v in versions)
            ):
                raise ValueError(f"is {shown(row.quoted)}, but the text has {shown(versions[0])}")
        except ValueError as error:
            faults.add(row.line, f"the mention {error}", "Offsets count tags, and include the end.")
            continue
        mention.type = row.type and plain(row.type)
        mention.link = None if _NIL.fullmatch(row.link) else plain(row.link)
        mention.entity = None if row.link == "NIL" else plain(row.link)
        if row.kind:
            mention.extra["kind"] = row.kind
        if row.confidence not in (None, 1):
            mention.confidence[LINK] = row.confidence or 0.0
        mentions.append(mention)
    faults.settle()
    build.number_clusters(mentions, [row.line if row.link == "NIL" else row.link for row in rows])
    return build.finish(document, mentions, {COREF, LINK} | build.annotated(mentions), source, line)
