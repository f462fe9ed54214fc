"""Writes CoNLL-2012: in the columns that a document came in, or else in OntoNotes' twelve."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import IO

from mtsp.document import Document
from mtsp.document.model import COREF, TYPE
from mtsp.errors import OutputError
from mtsp.formats import brackets, build
from mtsp.formats.conll2012.layout import DEMOCRAT, ONTONOTES, Layout, layout_of, named_spans
from mtsp.formats.conll2012.reader import document_id, reread
from mtsp.formats.jsonvalues import is_list_of
from mtsp.formats.losses import Losses, unheld
from mtsp.formats.source import shown

_SPACE = re.compile(r"[\s\0]")
_RESERVED = re.compile(r"[\s\0()*|]")
_UNSOUND = re.compile(r"[\n\r\0]|^(?:[ \t]|#[^\t])")
_PART = re.compile(r"(.*\S)_(0|[1-9][0-9]{0,2})")
Table = tuple[str, list[list[str]], Layout]


def _kept(document: Document) -> Table | None:
    """What the reader kept, if it still suits the document. Each row gains its last cell."""
    kept = document.extra.get("conll2012")
    if not (type(kept) is dict and is_list_of(kept.get("rows"), str) and kept["rows"]):
        return None
    lines = [f"{row}\t-" for row in kept["rows"]]
    if any(map(_UNSOUND.search, lines)) or not (read := reread(lines)):
        return None
    rows = [line.split("\t") for line in lines]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    layout = layout_of(rows, width)
    if not layout or read.words != document.words or min(map(len, rows)) < min(width, 12):
        return None
    begin = str(kept.get("begin"))
    if document_id(begin) not in (document.id, f"{document.id}_0") or not begin.isprintable():
        begin = _begin(document)
    return begin, rows, layout


def _name_and_part(document: Document) -> tuple[str, int]:
    """The field's tools join the two as `NAME_PART`. Any other id is a name, with the part 0."""
    id = " ".join(document.id.replace("\0", " ").split())
    match = _PART.fullmatch(id)
    return (match[1], int(match[2])) if match else (id, 0)


def _begin(document: Document) -> str:
    return "#begin document ({}); part {:03d}".format(*_name_and_part(document))


def _fresh(document: Document, lost: set[str]) -> Table:
    def cell(value: str) -> str:
        if _SPACE.search(value):
            lost.add("white space in ids, words and speakers, which became _")
        return _SPACE.sub("_", value) or "-"

    name, part = _name_and_part(document)
    blank, key, rows = [""] * len(document.words), [cell(name).lstrip("#") or "-", str(part)], []
    tags, lemmas = document.xpos or blank, document.lemmas or blank
    for sentence, (start, end) in enumerate(build.sentence_ranges(document)):
        speaker = cell(document.speakers[sentence] if document.speakers else "")
        for token in range(start, end):
            word, tag, lemma = cell(document.words[token]), cell(tags[token]), cell(lemmas[token])
            number = str(token - start)
            rows.append([*key, number, word, tag, "-", lemma, "-", "-", speaker, "*", "-"])
    return _begin(document), rows, ONTONOTES


def _write_named(
    document: Document, words: list[list[str]], layout: Layout, lost: set[str]
) -> None:
    column, spans = layout.named or 0, build.named_of(document)
    if sorted(named_spans([row[column] for row in words], lambda *_: None)) == sorted(spans):
        return
    opens, closes = [""] * len(words), [""] * len(words)
    ends: list[int] = []
    for start, end, type in sorted(spans, key=lambda span: (span[0], -span[1])):
        while ends and ends[-1] <= start:
            ends.pop()
        if ends and ends[-1] < end:
            lost.add("the types of mentions that cross another")
            continue
        if _RESERVED.search(type):
            lost.add("brackets and white space in types, which became _")
        ends.append(end)
        opens[start] += f"({_RESERVED.sub('_', type)}"
        closes[end - 1] += ")"
    for row, opening, closing in zip(words, opens, closes, strict=True):
        row[column] = f"{opening}{closing}" if opening and closing else f"{opening}*{closing}"
        if layout == DEMOCRAT:
            # Its second column of named entities would contradict the first.
            row[column + 1] = "*"


def _text(document: Document, lost: set[str]) -> str:
    kept = _kept(document)
    begin, rows, layout = kept or _fresh(document, lost)
    words = [row for row in rows if layout.is_word(row)]
    held = {COREF, *(name for name, _ in layout.layers)}
    if kept:
        held |= {"conll2012", "governors", "head"} if layout.parse or layout.head else {"conll2012"}
    held |= {"speakers"} if layout.speaker else set()
    held |= {"paragraph_starts"} if layout.paragraph else set()
    if layout.named:
        held |= {TYPE, build.NAMED}
        if not kept or TYPE in document.tasks:
            _write_named(document, words, layout, lost)
    lost.update(unheld(document, held))

    ids = map(str, build.cluster_numbers(document.mentions))
    spans = zip(document.mentions, ids, strict=True)
    cells, crossed = brackets.cells(
        (brackets.Bracket(m.start, m.end - 1, i, i) for m, i in spans), "|"
    )
    if crossed:
        lost.add("mentions that cross another of their own cluster")
    for token, cell in cells.items():
        words[token][-1] = cell
    lines, token, starts, opened = [begin], 0, set(document.sentence_starts[1:]), 0
    for row in rows:
        is_word = layout.is_word(row)
        if token in starts and opened != token and (is_word or "-" in row[0]):
            lines.append("")
            opened = token
        lines.append("\t".join(row))
        token += is_word
    return "\n".join([*lines, "", "#end document", ""])


def write(documents: Iterable[Document], file: IO[bytes], losses: Losses) -> None:
    ids: dict[str, str] = {}
    for document in documents:
        lost: set[str] = set()
        text = _text(document, lost)
        other = ids.setdefault(key := document_id(text.partition("\n")[0]), document.id)
        if other != document.id:
            cause = (
                f"the documents {shown(other)} and {shown(document.id)} would both be {shown(key)}"
            )
            raise OutputError(cause, fix="Rename one: in CoNLL-2012, NAME is NAME_0.")
        file.write(text.encode(errors="replace"))
        losses.update(sorted(lost))
