"""Reads CoNLL-U a document at a time. `mtsp._core` splits the rows and pairs the brackets."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import compress, count, repeat
from operator import contains
from typing import Any

from mtsp import _core
from mtsp.document import Document, Mention
from mtsp.document.model import COREF, LINK
from mtsp.formats import build
from mtsp.formats.conllu import entities, syntax
from mtsp.formats.source import Faults, Pending, Source, shown
from mtsp.textio import MEGABYTE, damage, with_line_feeds

_NEWDOC = re.compile(r"#[ \t]*newdoc\b(?:[ \t]+id\b)?[ \t]*=?(.*)")
_DECLARATION = re.compile(r"#[ \t]*global\.Entity[ \t]*=[ \t]*(\S+)")
_NO_ROWS = re.compile(r"(?:[ \t\ufeff]*+(?:#.*+)?(?:\n|\Z))*+")
_SPECIAL_ID = re.compile(r"([0-9]{1,9})([-.])([0-9]{1,9})")
_NOTE = re.compile(r"\n#[ \t]*(speaker|addressee|newpar)\b(?: id)?[ \t]*(?:=(.*))?$", re.MULTILINE)
_MOST_FIELDS = 1000
_MARGIN = " \t\ufeff\0"

Multiword = tuple[int, int, str, str]
"""Its first token, its end, its form and its MISC."""


def _holding(texts: list[str], part: str) -> Iterator[int]:
    return compress(count(), map(contains, texts, repeat(part)))


def _comment(pattern: re.Pattern[str], text: str, end: int) -> Iterator[tuple[int, str]]:
    """The start and the value of each line before `end` that is a comment of this pattern."""
    for match in pattern.finditer(text, 0, end):
        start = match.start()
        while start and text[start - 1] in _MARGIN:
            start -= 1
        if not start or text[start - 1] == "\n":
            yield start, match[1].strip()


def _first_row(text: str) -> int:
    match = _NO_ROWS.match(text)
    return match.end() if match else 0


def _above(text: str) -> int:
    """Where the comments at the end of `text` start, which belong to the next document."""
    cut = len(text)
    while cut:
        start = text.rfind("\n", 0, cut - 1) + 1
        line = text[start:cut].lstrip(_MARGIN)
        if not line.startswith("#"):
            break
        if _NEWDOC.match(line):
            return len(text)
        cut = start
    return cut


def _debris(text: str) -> int:
    """Where the damaged lines start that follow the last sentence, and so are none of its rows."""
    cut = text.rstrip().rfind("\n\n") + 2
    lines = text[cut:].split("\n") if cut > 1 and damage(text[cut:]) >= 0 else []
    stray = lines and all("\t" not in line and damage(line) >= 0 for line in lines if line.strip())
    return cut if stray else len(text)


def _documents(source: Source) -> Iterator[tuple[int, str]]:
    """Each document's first line number and text. Of one that is too large, only the start."""
    pending: list[str] = []
    first, size, named, dropping = 1, 0, False, False
    most = source.limits.document_mb * MEGABYTE
    for block in map(with_line_feeds, source.blocks(by_record=True)):
        at = 0
        for start, _ in _comment(_NEWDOC, block, len(block)):
            text, at = "".join([*pending, block[at:start]]), start
            cut = _above(text) if named or _first_row(text) < len(text) else 0
            if cut and not dropping:
                yield first, text[:cut]
            first += text.count("\n", 0, cut)
            pending, size, named, dropping = [text[cut:]], len(text) - cut, True, False
        pending.append(block[at:])
        size += len(block) - at
        if size > most or dropping:
            text = "".join(pending)
            if not dropping:
                yield first, text
            first += text.count("\n")
            pending, size, named, dropping = [], 0, True, True
    text, pending = "".join(pending), []
    if not dropping and (named or _first_row(text) < len(text)):
        yield first, text


def read(source: Source) -> Iterator[Pending]:
    declaration = None
    for number, (first, text) in enumerate(_documents(source), 1):
        id, line = source.id if number == 1 else f"{source.id}-{number}", first
        end = _first_row(text)
        for _, fields in _comment(_DECLARATION, text, end):
            declaration = fields if damage(fields) < 0 else declaration
        for start, name in _comment(_NEWDOC, text, end):
            id, line = name or id, first + text.count("\n", 0, start)
        cut = _debris(text) if source.skips else len(text)
        yield line, partial(_parse, source, first, text[:cut], declaration, id)
        if cut < len(text):
            line = first + text.count("\n", 0, cut)
            yield line, partial(_parse, source, line, text[cut:], declaration, id)


def _parse(source: Source, first: int, text: str, declaration: str | None, id: str) -> Document:
    source.check_text(text, first)
    fields, faults = declaration or syntax.DEFAULT_FIELDS, Faults(source)
    if fields.count("-") > _MOST_FIELDS or "" in fields.split("-"):
        cause = f"# global.Entity = {shown(fields)} has an empty field, or too many"
        raise source.error(first, cause, "Join the names of the fields with single hyphens.")
    roles = entities.roles(fields)
    if "Entity=(" in text and ("id", "eid") not in roles:
        cause = f"# global.Entity = {shown(fields)} names no entity id"
        raise source.error(first, cause, "Call that field eid or GRP.")
    table = _core.split_conllu(text, fields, roles, source.limits.tokens)
    if table is None:
        raise source.too_large(first)
    for line, cause, fix in table["faults"]:
        faults.add(first + line, cause, fix)

    words, *layers, deps, misc = table["columns"]
    document = Document(id, "", words, [], [], table["sentence_starts"])
    for name, column in zip((*syntax.COLUMNS, "relations"), layers, strict=True):
        if any(map("_".__ne__, column)):
            setattr(document, name, column)
    document.governors = table["governors"]
    notes = _read_comments(document, table["comments"])
    empty, multiwords, misplaced = sort_special(table["special"], document)
    for line, row_id in misplaced:
        fix = "Number words 1, multiword tokens 1-2, empty nodes 1.1; start comments with #."
        faults.add(first + line, f"the ID {shown(row_id)} does not belong here", fix)
    mentions = entities.EntityReader(table["spans"], first, empty, faults).mentions()
    _set_text(document, misc, multiwords)
    cells = [(token, misc[token]) for token in _holding(misc, "<")]
    cells += [(token, row[9]) for _, _, token, row in table["special"] if "<" in row[9]]
    document.extra["conllu"] = {
        "fields": declaration,
        "deps": deps,
        "misc": misc,
        "rows": [[token, "\t".join(row)] for _, _, token, row in table["special"]],
        "comments": table["comments"],
        "anchors": _anchors(mentions, cells, notes.get(syntax.SALIENT_COMMENT)),
    }

    tasks = build.annotated(mentions) | ({LINK} if ("link", "eid") in roles else set())
    if syntax.TASKS_COMMENT in notes:
        tasks = set(notes[syntax.TASKS_COMMENT].split())
        if COREF not in tasks:
            for mention in mentions:
                mention.cluster = None
    if empty.rows:
        document.zeros = [m for m in mentions if m.start == m.end]
        mentions = [m for m in mentions if m.start < m.end]
    return build.finish(document, mentions, tasks, source, first)


def sort_special(
    special: list[tuple[int, int, int, list[str]]], document: Document
) -> tuple[entities.EmptyNodes, list[Multiword], list[tuple[int, str]]]:
    """The rows that are not words, as empty nodes, multiword tokens and misplaced lines."""
    empty, multiwords, misplaced = entities.EmptyNodes(), list[Multiword](), []
    starts, size = document.sentence_starts, len(document.words)
    for row, line, token, cells in special:
        match = _SPECIAL_ID.fullmatch(cells[0])
        if match and starts:
            low, high = int(match[1]), int(match[3])
            follows = match[2] == "." and low > 0
            sentence = max(bisect_right(starts, token - follows) - 1, 0)
            stop = starts[sentence + 1] if sentence + 1 < len(starts) else size
            position = token - starts[sentence]
            if match[2] == "." and low == position:
                empty.rows.append(row)
                empty.tokens.append(token)
                empty.nodes.append([sentence, cells[0], cells[8]])
                continue
            end = token + high - low + 1
            free = not multiwords or multiwords[-1][1] <= token
            if match[2] == "-" and low == position + 1 and token < end <= stop and free:
                multiwords.append((token, end, cells[1], cells[9]))
                continue
        misplaced.append((line, cells[0]))
    return empty, multiwords, misplaced


def _read_comments(document: Document, texts: list[str]) -> dict[str, str]:
    """Set the layers that comments give, and return the comments about the whole document."""
    starts = document.sentence_starts
    paragraphs, notes = [], dict(map(syntax.split_comment, texts[0].split("\n")))
    people = {"speaker": [""] * len(starts), "addressee": [""] * len(starts)}
    for sentence, start in enumerate(starts):
        for key, value in _NOTE.findall(f"\n{texts[sentence]}"):
            if key in people:
                people[key][sentence] = value.strip()
            else:
                paragraphs.append(start)
    document.paragraph_starts = sorted({0, *paragraphs}) if paragraphs else None
    document.speakers, document.addressees = (v if any(v) else None for v in people.values())
    if genre := notes.get("meta::genre") or notes.get("genre"):
        document.extra["genre"] = genre
    return notes


def _set_text(document: Document, misc: list[str], multiwords: list[Multiword]) -> None:
    if not misc:
        return
    forms, fused = document.words.copy(), []
    if multiwords:
        misc = misc.copy()
    for start, end, form, own in multiwords:
        misc[start:end] = ["SpaceAfter=No"] * (end - start - 1) + [f"{own}|{misc[end - 1]}"]
        if "".join(forms[start:end]) != form:
            forms[start:end] = [form] + [""] * (end - start - 1)
            fused.append((start, end))
    # `CorrectSpaceAfter=No` says that the text does have a space.
    gaps = [
        "" if "SpaceAfter=No" in cell and "SpaceAfter=No" in cell.split("|") else " "
        for cell in misc
    ]
    for start in (document.paragraph_starts or ())[1:]:
        gaps[start - 1] = syntax.PARAGRAPH_GAP
    gaps[-1] = lead = ""
    for token in _holding(misc, "Spaces"):
        if (after := syntax.misc_value(misc[token], "SpacesAfter")) is not None:
            gaps[token] = syntax.unescape_spaces(after)
        if ahead := syntax.unescape_spaces(syntax.misc_value(misc[token], "SpacesBefore") or ""):
            if token:
                gaps[token - 1] += ahead
            else:
                lead = ahead
    forms[0] = lead + forms[0]
    document.text, starts, ends = build.lay_out(forms, gaps)
    starts[0] = len(lead)
    # The words of French "du", "de" and "le", have no characters of their own, so they share it.
    for start, end in fused:
        starts[start:end] = [starts[start]] * (end - start)
    document.word_starts, document.word_ends = starts, ends


def _anchors(
    mentions: list[Mention], cells: list[tuple[int, str]], salient: str | None
) -> list[list[Any]]:
    """For each reference to an entity, its latest mention: ids change, but spans can be found."""
    references = [(-1, item.split()[0]) for item in (salient or "").split(",") if item.strip()]
    for token, misc in cells:
        if "Bridge=" in misc or "Split" in misc:
            for key in syntax.REFERENCE_KEYS:
                for item in (syntax.misc_value(misc, key) or "").split(","):
                    if match := syntax.REFERENCE.fullmatch(item):
                        references += [(token, match[1]), (token, match[2])]
    if not references:
        return []
    of_entity: dict[str, list[Mention]] = {id: [] for _, id in references}
    for mention in mentions:
        if (own := of_entity.get(mention.extra["eid"])) is not None:
            own.append(mention)
    anchors = []
    for token, id in references:
        if own := of_entity[id]:
            mention = own[max(bisect_right(own, token, key=lambda m: m.start) - 1, 0)]
            anchors.append([token, id, mention.start, mention.end])
    return anchors
