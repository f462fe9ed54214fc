"""Reads the layout of 2015 and later, 2014's with its file of queries, and neleval's."""

import html
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from mtsp.document import Candidate, Document, Mention
from mtsp.document.model import COREF, LINK
from mtsp.errors import InputError
from mtsp.formats import build, markup, standoff
from mtsp.formats.folder import MARKER
from mtsp.formats.source import Budget, Faults, Pending, Source, failing, shown, split_name

SOURCES_SUFFIX = ".source"
UNTYPED = "-"
_PLACE = re.compile(r"(\S+):([0-9]{1,12})-([0-9]{1,12})")
_NUMBER = re.compile(r"[0-9]{1,12}")
_NIL = re.compile(r"NIL[-_]?[0-9]*")
_DECLARATION = re.compile(r"(<\?xml[^>]*>)\s*")
_EDGE = re.compile(r"\b")
_TEXTS = (".xml", ".sgm", ".txt")
_FOLDERS = ("source_docs", "source_documents", "source")
_FIX = "Between tabs, give run, id, text, document:start-end, link, type, kind and confidence."

Query = tuple[str, str, str, str | None]
"""A mention's document, start, end and text."""


class _Answer(NamedTuple):
    link: str
    type: str | None
    confidence: float | None


class _Row(NamedTuple):
    line: int
    id: str
    """The mention's, in a layout that has one."""
    first: int
    last: int
    quoted: str | None
    kind: str | None
    answers: list[_Answer]
    """The most confident first."""


def _ranked(answers: Iterable[_Answer]) -> list[_Answer]:
    return sorted(
        answers, key=lambda answer: -(1 if answer.confidence is None else answer.confidence)
    )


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
    source.check_text(line, number)
    cells = [cell.strip() for cell in line.split("\t")] if "\t" in line else line.split()
    at = next((i for i in range(3, len(cells) - 1) if _PLACE.fullmatch(cells[i])), 0)
    quoted: str | None
    if place := at and _PLACE.fullmatch(cells[at]):
        id, first, last, quoted = *place.groups(), " ".join(cells[2:at])
        link, type, kind, score = [*cells[at + 1 :], "", "", ""][:4]
        mention, given = cells[1], [(link, score, type)]
    elif len(cells) >= 4 and all(map(_NUMBER.fullmatch, cells[1:3])):
        # neleval lists any number of candidates, each as link, score and type.
        (id, first, last), mention, quoted, kind, rest = cells[:3], "", None, "", [*cells, "", ""]
        given = list(zip(rest[3::3], rest[4::3], rest[5::3], strict=False))
        given[1:] = [answer for answer in given[1:] if answer[1][:1].isdecimal()]
    elif 2 <= len(cells) <= 7 and source.find(".xml"):
        queries = source.companions.once(("queries", source.name), partial(_queries, source))
        if cells[0] not in queries:
            raise source.error(number, f"there is no query {shown(cells[0])}", "Correct the id.")
        id, first, last, quoted = queries[cells[0]]
        mention, link, type, score = [*cells, "", ""][:4]
        kind, given = "", [(link, score if score[:1].isdecimal() else "", type)]
    else:
        fix = f"{_FIX} A file of query ids needs its .xml file beside it."
        raise source.error(number, f"cannot read {shown(line)}", fix)
    if not (_NUMBER.fullmatch(first) and _NUMBER.fullmatch(last) and int(first) <= int(last)):
        raise source.error(number, f"the offsets {shown(f'{first}-{last}')} are no span", _FIX)
    answers = []
    for link, score, type in given:
        try:
            confidence = float(score.replace(",", ".")) if score else None
        except ValueError:
            confidence = math.nan
        if not link or not math.isfinite(confidence or 0):
            raise source.error(number, f"the link or the confidence is bad in {shown(line)}", _FIX)
        answers.append(_Answer(link, None if type in ("", UNTYPED) else type, confidence))
    span = int(first), int(last) + 1
    return id, _Row(number, mention, *span, quoted or None, kind or None, _ranked(answers))


def _joined(rows: list[_Row]) -> list[_Row]:
    """One row for those of one span that share an id or are ranked: they are its candidates."""
    spans: dict[tuple[int, int], list[_Row]] = {}
    for row in rows:
        spans.setdefault((row.first, row.last), []).append(row)
    joined = []
    for own in spans.values():
        answers = _ranked(answer for row in own for answer in row.answers)
        if len({row.id for row in own}) < len(own) or answers[0][2] != answers[-1][2]:
            best = next(row for row in own if answers[0] in row.answers)
            own = [best._replace(answers=list(dict.fromkeys(answers)))]
        joined += own
    return joined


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
    for number, line in source.filled_lines(by_record=True):
        budget.spend(line)
        source.check_count(number, number, "lines")
        if line.startswith("# "):
            continue
        try:
            id, row = _row(source, number, line)
        except InputError as error:
            if error.path != source.name:
                raise
            if source.skips:
                yield number, failing(error)
            else:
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
        own = rows.get(id, []) if written else _joined(rows.get(id, []))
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


def _counted(raw: str, rows: list[_Row]) -> tuple[str, list[tuple[int, int]]]:
    """The text that the offsets count in, and the spans in it.

    Some years count a file's XML declaration, and some begin after it. The reading is taken under
    which more spans are their quoted text or, where none is quoted, whole words.
    """
    quotes = [(row.first, row.last, row.quoted) for row in rows if row.quoted]
    declaration = _DECLARATION.match(raw)
    cuts = (0, declaration.end(), declaration.end(1)) if declaration else (0,)

    def reading(cut: int) -> tuple[int, str, list[tuple[int, int]]]:
        text, place = standoff.counted(raw[cut:], quotes)
        spans, right = [(place(row.first), place(row.last)) for row in rows], 0
        for row, (first, last) in zip(rows, spans, strict=True) if declaration else ():
            if not row.quoted:
                right += all(_EDGE.match(text, edge) for edge in (first, last))
            elif last - first <= 10 * len(row.quoted) + 100:
                right += standoff.same_text(
                    html.unescape(row.quoted), html.unescape(text[first:last])
                )
        return right, text, spans

    return max(map(reading, cuts), key=lambda found: found[0])[1:]


def _parse(
    source: Source, id: str, rows: list[_Row], texts: dict[str, Path], bare: bool, written: bool
) -> Document:
    line = rows[0].line if rows else 1
    spans = [(row.first, row.last) for row in rows]
    tokenised: Callable[..., Document] = standoff.tokenised
    if id in texts:
        raw, spans = _counted(source.beside(texts[id]).text(), rows)
        text = raw
        if split_name(texts[id])[1] != ".txt" or (not written and markup.TAG.match(text)):
            text, tokenised = markup.blanked(text, spans), markup.tokenised
    elif bare:
        raw = text = _stand_in(rows, source)
    else:
        fix = "Put it with the others, or name their folder with --texts."
        raise source.error(line, f"the source document {shown(id)} was not found", fix)
    document, faults = tokenised(id, text, spans, source, line), Faults(source)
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
        link, type, confidence = row.answers[0]
        mention.type = type and plain(type)
        mention.link = None if _NIL.fullmatch(link) else plain(link)
        mention.entity = None if link == "NIL" else plain(link)
        if row.kind:
            mention.extra["kind"] = row.kind
        if confidence not in (None, 1):
            mention.confidence[LINK] = confidence or 0.0
        if len(row.answers) > 1:
            mention.candidates = [
                Candidate(None if _NIL.fullmatch(link) else link, 1.0 if score is None else score)
                for link, _, score in row.answers
            ]
        mentions.append(mention)
    faults.settle()
    build.number_clusters(mentions, [m.entity or number for number, m in enumerate(mentions)])
    return build.finish(document, mentions, {COREF, LINK} | build.annotated(mentions), source, line)
