"""Reads the documents between `#begin document` and `#end document`."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from mtsp.document import Document, Mention
from mtsp.document.heads import tree_head
from mtsp.document.model import COREF
from mtsp.errors import InputError
from mtsp.formats import build
from mtsp.formats.conll2012 import trees
from mtsp.formats.conll2012.layout import BLANKS, Layout, layout_of, named_spans
from mtsp.formats.source import Budget, Faults, Limits, Pending, Source, failing, shown

_MARK = re.compile(r"#\s*(begin|end)\s+document\b\s*(.*)", re.IGNORECASE)
_NAME = re.compile(r"(?:\((.*)\)|([^;]*))\s*;?\s*(?:part\s+([0-9]{1,9}))?")
_BRACKET = re.compile(r"\(([^()|*]++)(\)?)|([^()|*]++)\)|\|")
_BRACKETS = re.compile(r"(?:\([^()|*]++\)?|[^()|*]++\)|\|)++")

Lines = list[tuple[int, str]]


def document_id(begin: str) -> str:
    """The id that a `#begin document` line gives: its name, and `_N` if it names a part."""
    mark = _MARK.fullmatch(begin)
    rest = " ".join(mark[2].split()) if mark else ""
    if not (match := _NAME.fullmatch(rest)):
        return rest
    name = (match[1] or match[2] or "").strip()
    return f"{name}_{int(match[3])}" if name and match[3] else name


def _documents(source: Source) -> Iterator[tuple[int, str, Lines | InputError, bool]]:
    """Each document's first line, its `#begin` line, its rows, and whether it is whole."""
    first, begin, budget, marked, dropping = 0, "", Budget(source, 1), False, False
    rows: Lines = []
    for number, line in source.filled_lines(by_record=True):
        if line[0] in "#\0" and (mark := _MARK.fullmatch(line.lstrip("\0"))):
            ends = mark[1].lower() == "end"
            if (begin or rows) and not dropping:
                yield first, begin, rows, bool(begin) and ends
            first, begin, rows, marked = number, "" if ends else line, [], True
            budget, dropping = Budget(source, first), False
        elif not dropping and (line[0] != "#" or line.startswith("#\t")):
            if not (begin or rows):
                first = number
            rows.append((number, line))
            try:
                budget.spend(line)
                source.check_count(len(rows), first)
                if source.skips:
                    source.check_text(line, number)
            except InputError as error:
                yield first, begin, error, False
                rows, dropping = [], True
    if (begin or rows) and not dropping:
        yield first, begin, rows, not marked


def read(source: Source) -> Iterator[Pending]:
    for count, (first, begin, lines, whole) in enumerate(_documents(source), 1):
        id = document_id(begin) or (source.id if count == 1 else f"{source.id}-{count}")
        if isinstance(lines, InputError):
            yield first, failing(lines)
        else:
            yield first, partial(_Parser(source, first, lines).parse, id, begin, whole)


def reread(rows: list[str]) -> Document | None:
    """The document of some rows, if they are sound."""
    source = Source("rows", Limits(tokens=10**9, nesting=10**9))
    try:
        return _Parser(source, 1, list(enumerate(rows, 1))).parse("", "", True)
    except InputError:
        return None


class _Parser:
    def __init__(self, source: Source, first: int, lines: Lines) -> None:
        self.source, self.first, self.lines = source, first, lines
        self.faults = Faults(source)
        self.at: list[int] = []
        """The line of each token."""

    def _rows(self) -> tuple[list[list[str]], Layout]:
        """The cells of each line, coreference last."""
        rows = [line.split("\t") if "\t" in line else line.split() for _, line in self.lines]
        widths = Counter(map(len, rows))
        width = widths.most_common(1)[0][0]
        for index, (_, line) in enumerate(self.lines):
            if "\t" in line and (" " in line or "\t\t" in line):
                cells = [cell.strip(" ") for cell in rows[index]]
                split = line.split()
                rows[index] = split if len(cells) != width == len(split) else cells
        layout = layout_of(rows, width)
        if layout is None:
            raise self.source.error(
                self.lines[0][0],
                f"the columns of {shown(self.lines[0][1])} are in no known order",
                "Give document, part, word number and word first, and coreference last.",
            )
        # LitBank leaves the last cell empty outside mentions, and editors strip its tab.
        if all(len(row) in (12, 13) and row[11] == "_" for row in rows):
            rows, width = [[*row, ""] if len(row) == 12 else row for row in rows], 13
        for (number, line), row in zip(self.lines, rows, strict=True):
            # OntoNotes has a further column for each predicate of a sentence.
            if len(row) != width and not (layout.parse and layout.named and len(row) >= 12):
                cause = f"expected {width} columns, found {len(row)} in {shown(line)}"
                self.faults.add(number, cause, "Write - in an empty column.")
            elif not row[layout.word]:
                self.faults.add(number, "the word is empty", "Fill it in.")
        self.faults.settle()
        return rows, layout

    def _sentence_starts(self, words: list[list[str]], layout: Layout) -> list[int]:
        """Word numbers that restart mark the sentences; without those, blank lines do."""
        if layout.number is not None:
            numbers = [row[layout.number] for row in words]
            base, previous = "0" if "0" in numbers else "1", None
            for line, number in zip(self.at, numbers, strict=True):
                value = int(number) if number.isdecimal() and len(number) < 10 else None
                if value is None or (number != base and previous not in (None, value - 1)):
                    cause = f"the word number {shown(number)} is out of order"
                    self.faults.add(line, cause, "Look for a lost or repeated line.")
                previous = value
            if base in numbers[1:] or layout.head or layout.parse:
                return [
                    token for token, number in enumerate(numbers) if number == base or not token
                ]
        at = self.at
        starts = [token for token in range(len(at)) if not token or at[token] > at[token - 1] + 1]
        double_spaced = len(starts) == len(at) and len(at) > 3
        return [t for t in starts if not (double_spaced and t and at[t] == at[t - 1] + 2)]

    def _mentions(self, words: list[list[str]]) -> list[Mention]:
        mentions, keys = [], []
        opened: dict[str, list[Mention]] = {}
        for token, row in enumerate(words):
            cell = row[-1]
            if cell in BLANKS:
                continue
            if not _BRACKETS.fullmatch(cell):
                cause = f"the last column is {shown(cell)}, which is not coreference"
                self.faults.add(self.at[token], cause, "Write (1, 1), (1) or - there.")
                continue
            for opens, single, closes in _BRACKET.findall(cell):
                if opens:
                    # In the order of opening: of a repeated span, scorers take the first.
                    mentions.append(Mention(token, token + 1))
                    keys.append(opens)
                    if not single:
                        opened.setdefault(opens, []).append(mentions[-1])
                elif opened.get(closes):
                    opened[closes].pop().end = token + 1
                elif closes:
                    cause = f"a mention of entity {shown(closes)} is closed but was never opened"
                    self.faults.add(self.at[token], cause, "Add its opening bracket.")
            self.source.check_count(len(mentions), self.first, "mentions")
        for key, unclosed in opened.items():
            for mention in unclosed:
                cause = f"a mention of entity {shown(key)} is opened and never closed"
                self.faults.add(self.at[mention.start], cause, "Add its closing bracket.")
        build.number_clusters(mentions, keys)
        return mentions

    def _governors(self, document: Document, words: list[list[str]], layout: Layout) -> None:
        column = layout.head or layout.parse
        cells = [row[column] for row in words] if column else []
        if not set(cells) - BLANKS - {"*"}:
            return
        governors: list[int] = []
        for start, end in build.sentence_ranges(document):
            own = cells[start:end]
            if layout.head:
                known = {str(n + 1): start + n for n in range(end - start)} | {"0": -1, "_": -1}
                governors += [known.get(cell, -1) for cell in own]
                for token, cell in enumerate(own, start):
                    if cell not in known:
                        cause = f"the head {shown(cell)} is no word of this sentence"
                        self.faults.add(self.at[token], cause, f"Give 0 to {end - start}.")
            elif set(own) <= BLANKS:
                governors += [-1] * len(own)
            else:
                tags = [row[4] for row in words[start:end]]
                try:
                    governors += trees.governors(own, tags, start, self.source.limits.nesting)
                except ValueError as error:
                    cause, index = error.args
                    self.faults.add(self.at[start + index], cause, "Balance its brackets.")
        document.governors = governors

    def _layers(self, document: Document, words: list[list[str]], layout: Layout) -> None:
        for name, column in layout.layers:
            cells = [row[column] for row in words]
            # OntoNotes gives the lemmas of predicates only, which is no layer of lemmas.
            partial_lemmas = layout.parse and name == "lemmas" and 2 * cells.count("-") > len(cells)
            if set(cells) - BLANKS and not partial_lemmas:
                setattr(document, name, cells)
        starts = document.sentence_starts
        if layout.speaker:
            document.speakers = build.speakers_of([words[s][layout.speaker] for s in starts])
        if column := layout.paragraph or 0:
            document.paragraph_starts = [
                s for s in starts if not s or words[s][column] != words[s - 1][column]
            ]
        self._governors(document, words, layout)

    def parse(self, id: str, begin: str, whole: bool) -> Document:
        self.source.check_text(begin, self.first)
        if not whole:
            cause = "the document has no #end document" if begin else "a row is in no document"
            fix = "Check that the file is whole, with #begin and #end document around each."
            raise self.source.error(self.first, cause, fix)
        rows, layout = self._rows() if self.lines else ([], Layout(0))
        words = []
        for (number, _), row in zip(self.lines, rows, strict=True):
            if layout.is_word(row):
                words.append(row)
                self.at.append(number)
            elif row[-1] not in BLANKS:
                self.faults.add(
                    number, "a multiword token has coreference", "Move it to its words."
                )
        document = build.from_sentences(id, [[row[layout.word] for row in words]])
        document.sentence_starts = self._sentence_starts(words, layout)
        self._layers(document, words, layout)
        mentions = self._mentions(words)
        named = named_spans(
            [row[layout.named] for row in words] if layout.named else (),
            lambda token, cause: self.faults.add(self.at[token], cause, "Balance its brackets."),
        )
        self.faults.settle()
        build.apply_named(document, mentions, named)
        if begin:
            kept = ["\t".join(row[:-1]) for row in rows]
            document.extra["conll2012"] = {"begin": begin, "rows": kept}
        tasks = build.annotated(mentions) or ({COREF} if begin else set())
        build.finish(document, mentions, tasks, self.source, self.first)
        if layout.parse and document.governors:
            for mention in mentions:
                mention.head = tree_head(document, mention)
        return document
