"""Reads CoNLL-U a document at a time and, for speed, a column at a time."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import accumulate, compress, count, repeat
from operator import contains, not_
from typing import Any

from mtsp.document import Document, Mention
from mtsp.document.model import LINK
from mtsp.formats import build
from mtsp.formats.conllu import syntax
from mtsp.formats.conllu.entities import EntityReader, Rows
from mtsp.formats.source import Faults, Pending, Source, shown
from mtsp.textio import split_lines

_NEWDOC = re.compile(r"#\s*newdoc\b(?:\s+id\b)?\s*=?\s*(.*)")
_DECLARATION = re.compile(r"#\s*global\.Entity\s*=\s*(\S+)")
_SPECIAL_ID = re.compile(r"([0-9]{1,9})([-.])([0-9]{1,9})")
_NUMBERS = [str(number) for number in range(1, 1001)]
_VALUES = {"_": 0, "0": 0} | {text: number for number, text in enumerate(_NUMBERS, 1)}


def _holding(texts: list[str], part: str) -> Iterator[int]:
    return compress(count(), map(contains, texts, repeat(part)))


def _document_lines(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Each document's first line number and stripped lines."""
    pending: list[str] = []
    first, size, named = 1, 0, False
    for block in source.blocks():
        lines = split_lines(block.replace("\n\ufeff", "\n"))
        lines = list(map(str.strip, lines, repeat(" \t")))
        at = 0
        for index in _holding(lines, "newdoc"):
            if not _NEWDOC.match(lines[index]):
                continue
            pending += lines[at:index]
            at = index
            if named or any(line and line[0] != "#" for line in pending):
                # Comments just above `# newdoc` belong to the new document's first sentence.
                cut = len(pending)
                while cut and pending[cut - 1].startswith("#"):
                    cut -= 1
                if any(map(_NEWDOC.match, pending[cut:])):
                    cut = len(pending)
                source.check_size(sum(map(len, pending)), first)
                yield first, pending[:cut]
                first, pending, size = first + cut, pending[cut:], 0
            named = True
        pending += lines[at:]
        size += sum(map(len, lines[at:])) if at else len(block)
        source.check_size(size, first)
        # Comments and blank lines are allowed for; tokens are counted exactly later.
        source.check_count(len(pending) // 2, first)
    if named or any(line and line[0] != "#" for line in pending):
        yield first, pending


def read(source: Source) -> Iterator[Pending]:
    declaration = None
    for number, (first, lines) in enumerate(_document_lines(source), 1):
        id, start = source.id if number == 1 else f"{source.id}-{number}", first
        for offset, line in enumerate(lines):
            if line and line[0] != "#":
                break
            if match := _DECLARATION.match(line):
                declaration = match[1]
            elif match := _NEWDOC.match(line):
                id, start = match[1] or id, first + offset
        yield start, partial(_Parser(source, first, lines, declaration).parse, id)


class _Parser:
    def __init__(self, source: Source, first: int, lines: list[str], fields: str | None) -> None:
        self.source, self.first, self.lines, self.fields = source, first, lines, fields
        self.faults = Faults(source)

    @cached_property
    def _row_lines(self) -> list[int]:
        return [n for n, line in enumerate(self.lines, self.first) if line and line[0] != "#"]

    def _line(self, row: int) -> int:
        return self._row_lines[row]

    def _columns(self, rows: list[str]) -> list[list[str]]:
        if set(map(str.count, rows, repeat("\t"))) - {9}:
            for index, row in enumerate(rows):
                if row.count("\t") == 9:
                    continue
                for cells in (re.split("\t+", row, maxsplit=20), row.split(maxsplit=20)):
                    if len(cells) == 10:
                        rows[index] = "\t".join(cells)
                        break
                else:
                    found = row.count("\t") + 1 if "\t" in row else len(cells)
                    cause = f"expected 10 columns, found {found} in {shown(row)}"
                    fix = "Separate the columns with tabs, and write _ in an empty one."
                    self.faults.add(self._line(index), cause, fix)
                    rows[index] = "\t".join([cells[0] if cells else "_", *"_________"])
        joined = "\t".join(rows)
        cells = joined.split("\t") if rows else []
        if " " in joined:
            cells = [cell.strip(" ") or cell for cell in cells]
        if "\t\t" in joined:
            for index in compress(count(), map(not_, cells[1::10])):
                self.faults.add(self._line(index), "the word is empty", "Fill in column 2.")
            cells = [cell or "_" for cell in cells]
        return [cells[column::10] for column in range(10)]

    def _sentence_starts(self, ids: list[str], is_word: list[bool]) -> list[int]:
        starts = list(compress(count(), map("1".__eq__, ids)))
        expected: list[str] = []
        for start, end in zip(starts, [*starts[1:], len(ids)], strict=False):
            expected += _NUMBERS[: end - start]
        if expected != ids:
            previous = 0
            for row, id in zip(compress(count(), is_word), ids, strict=True):
                if id not in ("1", str(previous + 1)):
                    cause = f"expected word number {previous + 1} or 1, not {shown(id)}"
                    self.faults.add(self._line(row), cause, "Look for a lost or repeated line.")
                previous = int(id[:9])
        return starts

    def _governors(self, heads: list[str], document: Document, is_word: list[bool]) -> list[int]:
        governors: list[int] = []
        for start, end in build.sentence_ranges(document):
            cells, size = heads[start:end], end - start
            numbers = list(map(_VALUES.get, cells, repeat(size + 1)))
            if max(numbers) > size:
                numbers = [_VALUES.get(h, int(h[:9]) if h.isdecimal() else size + 1) for h in cells]
                if bad := [i for i, number in enumerate(numbers) if number > size]:
                    rows = list(compress(count(), is_word))
                    for i in bad:
                        cause = f"the head {shown(cells[i])} is no word of this sentence"
                        self.faults.add(self._line(rows[start + i]), cause, f"Give 0 to {size}.")
            base = start - 1
            governors += [base + number if number else -1 for number in numbers]
        return governors

    def parse(self, id: str) -> Document:
        rows: list[str] = []
        comments: dict[int, list[str]] = {}
        for line in filter(None, self.lines):
            if line[0] != "#":
                rows.append(line)
            elif len(rows) in comments:
                comments[len(rows)].append(line)
            else:
                comments[len(rows)] = [line]
        self.source.check_count(len(rows), self.first)
        cells = self._columns(rows)
        del rows
        is_word = list(map(str.isdecimal, cells[0]))
        before = list(accumulate(is_word, initial=0))
        special = list(compress(count(), map(not_, is_word)))
        brackets = _take_entities(cells[9])
        columns = [list(compress(column, is_word)) for column in cells] if special else cells

        document = Document(id, "", columns[1], [], [], self._sentence_starts(columns[0], is_word))
        size = len(document.words)
        for name, column in zip(
            (*syntax.COLUMNS, "relations"), (*columns[2:6], columns[7]), strict=True
        ):
            if any(map("_".__ne__, column)):
                setattr(document, name, column)
        if any(map("_".__ne__, columns[6])):
            document.governors = self._governors(columns[6], document, is_word)
        kept: dict[str, Any] = {"fields": self.fields, "deps": columns[8], "misc": columns[9]}
        kept["rows"] = [[before[row], "\t".join([c[row] for c in cells])] for row in special]
        kept["comments"] = texts = [""] * (len(document.sentence_starts) + 1)
        for row, lines in comments.items():
            sentence = bisect_right(document.sentence_starts, before[row]) - (before[row] < size)
            texts[sentence] = "\n".join([texts[sentence], *lines] if texts[sentence] else lines)
        notes = _read_comments(document, texts)
        document.extra["conllu"] = kept

        layout = Rows(before, [], [], self._line)
        multiwords = self._sort_special(special, cells, layout, document)
        fields = self.fields or syntax.DEFAULT_FIELDS
        if brackets and not set(fields.split("-")) & set(syntax.ID_FIELDS):
            cause = f"# global.Entity = {shown(fields)} names no entity id"
            raise self.source.error(self.first, cause, "Call that field eid or GRP.")
        reader = EntityReader(fields, layout, self.faults)
        self.source.check_count(
            sum([value.count("(") for _, value in brackets]), self.first, "mentions"
        )
        for row, value in brackets:
            if "-" in cells[0][row]:
                cause = "a multiword token has Entity="
                self.faults.add(self._line(row), cause, "Move it to the words that follow.")
            reader.feed(row, value)
        mentions = reader.finish()

        _set_text(document, columns[9], multiwords)
        kept["anchors"] = _anchors(mentions, cells[9], before, notes.get(syntax.SALIENT_COMMENT))
        tasks = build.annotated(mentions)
        if "identity" in fields.split("-"):
            tasks.add(LINK)
        if syntax.TASKS_COMMENT in notes:
            tasks = set(notes[syntax.TASKS_COMMENT].split())
            if "coref" not in tasks:
                for mention in mentions:
                    mention.cluster = None
        if layout.empty_rows:
            document.zeros = [m for m in mentions if m.start == m.end]
            mentions = [m for m in mentions if m.start < m.end]
        return build.finish(document, mentions, tasks, self.source, self.first)

    def _sort_special(
        self, special: list[int], cells: list[list[str]], layout: Rows, document: Document
    ) -> list[tuple[int, int, str, str]]:
        """Put the empty nodes into `layout`; return each multiword's tokens, form and MISC."""
        multiwords: list[tuple[int, int, str, str]] = []
        starts, size = document.sentence_starts, len(document.words)
        for row in special:
            id, token = cells[0][row], layout.tokens_before[row]
            match = _SPECIAL_ID.fullmatch(id)
            if match and starts:
                low, high = int(match[1]), int(match[3])
                follows = match[2] == "." and low > 0
                sentence = max(bisect_right(starts, token - follows) - 1, 0)
                stop = starts[sentence + 1] if sentence + 1 < len(starts) else size
                position = token - starts[sentence]
                if match[2] == "." and low == position:
                    layout.empty_rows.append(row)
                    layout.empty_nodes.append([sentence, id, cells[8][row]])
                    continue
                end = token + high - low + 1
                free = not multiwords or multiwords[-1][1] <= token
                if match[2] == "-" and low == position + 1 and token < end <= stop and free:
                    multiwords.append((token, end, cells[1][row], cells[9][row]))
                    continue
            fix = "Number words 1, multiword tokens 1-2, empty nodes 1.1; start comments with #."
            self.faults.add(self._line(row), f"the ID {shown(id)} does not belong here", fix)
        return multiwords


def _take_entities(misc: list[str]) -> list[tuple[int, str]]:
    """Cut the value of `Entity=` out of each row that has one."""
    brackets = []
    for row in _holding(misc, "Entity="):
        cell = misc[row]
        if cell.startswith("Entity="):
            head, rest = "Entity=", cell[7:]
        else:
            head, key, rest = cell.partition("|Entity=")
            head += key
        value, bar, tail = rest.partition("|")
        while "Entity=" in tail and (again := re.search(r"(?:^|\|)Entity=([^|]*)", tail)):
            value += again[1]
            tail = (tail[: again.start()] + tail[again.end() :]).lstrip("|")
        if value:
            misc[row] = head + bar + tail
            brackets.append((row, value))
    return brackets


def _read_comments(document: Document, texts: list[str]) -> dict[str, str]:
    """Set the layers that comments give, and return the comments about the whole document."""
    starts = document.sentence_starts
    paragraphs, notes = [], {}
    people = {"speaker": [""] * len(starts), "addressee": [""] * len(starts)}
    for sentence, text in enumerate(texts[: len(starts) or 1]):
        if sentence and not ("newpar" in text or "speaker" in text or "addressee" in text):
            continue
        for line in text.split("\n"):
            key, value = syntax.split_comment(line)
            if starts and key in people:
                people[key][sentence] = value
            elif starts and key in ("newpar", "newpar id"):
                paragraphs.append(starts[sentence])
            elif not sentence:
                notes[key] = value
    document.paragraph_starts = sorted({0, *paragraphs}) if paragraphs else None
    document.speakers, document.addressees = (v if any(v) else None for v in people.values())
    if genre := notes.get("meta::genre") or notes.get("genre"):
        document.extra["genre"] = genre
    return notes


def _set_text(
    document: Document, misc: list[str], multiwords: list[tuple[int, int, str, str]]
) -> None:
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
    mentions: list[Mention], misc: list[str], before: list[int], salient: str | None
) -> list[list[Any]]:
    """For each reference to an entity, its latest mention: ids change, but spans can be found."""
    references = [(-1, item.split()[0]) for item in (salient or "").split(",") if item.strip()]
    for row in _holding(misc, "<"):
        if "Bridge=" in misc[row] or "Split" in misc[row]:
            for key in syntax.REFERENCE_KEYS:
                for item in (syntax.misc_value(misc[row], key) or "").split(","):
                    if match := syntax.REFERENCE.fullmatch(item):
                        references += [(before[row], match[1]), (before[row], match[2])]
    if not references:
        return []
    entities: dict[str, list[Mention]] = {id: [] for _, id in references}
    for mention in mentions:
        if (own := entities.get(mention.extra["eid"])) is not None:
            own.append(mention)
    anchors = []
    for token, id in references:
        if own := entities[id]:
            mention = own[max(bisect_right(own, token, key=lambda m: m.start) - 1, 0)]
            anchors.append([token, id, mention.start, mention.end])
    return anchors
