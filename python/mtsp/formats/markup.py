"""The LDC's markup: XML with line numbers, and source documents in SGML."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from xml.parsers import expat

from mtsp.document import Document
from mtsp.formats import standoff
from mtsp.formats.source import Pending, Source

TAG = re.compile(r"<[A-Za-z/?!][^<>]*+>")
_ESCAPE = re.compile(r"&#?[0-9A-Za-z]{1,10};")


@dataclass(slots=True)
class Element:
    name: str
    line: int
    attributes: dict[str, str]
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def all(self, name: str) -> list["Element"]:
        return [child for child in self.children if child.name == name]

    def one(self, name: str) -> "Element":
        """The child `name`. A `ValueError` says that there is none."""
        if not (found := self.all(name)):
            raise ValueError(f"has no <{name}>")
        return found[0]


def parse_xml(source: Source) -> Element:
    """The file's root. Entity declarations are refused, and nothing outside the file is read."""
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    stack, count = [Element("", 0, {})], 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal count
        count += 1
        source.check_depth(len(stack), parser.CurrentLineNumber, "XML elements")
        source.check_count(count, parser.CurrentLineNumber, "XML elements")
        stack[-1].children.append(element := Element(name, parser.CurrentLineNumber, attributes))
        stack.append(element)

    def refuse(*_: object) -> None:
        raise source.error(parser.CurrentLineNumber, "the XML declares an entity", "Remove it.")

    parser.StartElementHandler, parser.EntityDeclHandler = start, refuse
    parser.EndElementHandler = lambda _: stack.pop()
    parser.CharacterDataHandler = lambda text: stack[-1].pieces.append(text)
    text = source.text()
    # Blank lines before the declaration are harmless, but the parser refuses them.
    lead = len(text) - len(text.lstrip())
    declaration = re.compile(r"<\?xml[^>]*>").match(text, lead)
    body = text[:lead] + text[declaration.end() :] if declaration else text
    try:
        parser.Parse(body.encode(errors="replace"), True)
    except expat.ExpatError as error:
        cause = f"invalid XML: {expat.ErrorString(error.code)}"
        raise source.error(error.lineno, cause, "Check that the file is whole.") from None
    return stack[0].children[0]


def blanked(text: str, keep: Sequence[tuple[int, int]] = ()) -> str:
    """`text` with white space for its tags, apart from the spans `keep`, so that offsets hold."""

    def blank(tag: re.Match[str]) -> str:
        return "\n\n".ljust(len(tag[0]))

    plain, pieces, at = TAG.sub(blank, text), [], 0
    for first, last in sorted(keep):
        if at <= first < last <= len(text) and plain[first:last].isspace():
            pieces += [plain[at:first], text[first:last]]
            at = last
    return "".join([*pieces, plain[at:]])


def tokenised(
    id: str,
    text: str,
    spans: Sequence[tuple[int, int]],
    source: Source,
    line: int,
    speakers: Sequence[tuple[int, str]] = (),
) -> Document:
    """As `standoff.tokenised`, where `AT&amp;T` is the word `AT&T`. Text and offsets stay."""
    edges = sorted({edge for span in spans for edge in span})
    pieces, at = [], 0
    # Where each escape ends, before and after those so far have become one character each.
    long, short = [0], [0]
    for match in _ESCAPE.finditer(text):
        start, end = match.span()
        letter = html.unescape(match[0])
        if len(letter) == 1 and bisect_right(edges, start) == bisect_left(edges, end):
            pieces += [text[at:start], letter]
            short.append(short[-1] + start - at + 1)
            long.append(at := end)

    def moved(offset: int, old: list[int], new: list[int]) -> int:
        last = max(bisect_right(old, offset) - 1, 0)
        return new[last] + offset - old[last]

    spans = [(moved(first, long, short), moved(last, long, short)) for first, last in spans]
    turns = [(moved(offset, long, short), name) for offset, name in speakers]
    document = standoff.tokenised(id, "".join([*pieces, text[at:]]), spans, source, line, turns)
    document.text = text
    document.word_starts = [moved(offset, short, long) for offset in document.word_starts]
    document.word_ends = [moved(offset, short, long) for offset in document.word_ends]
    return document


def _source_document(source: Source) -> Document:
    return tokenised(source.id, blanked(source.text()), (), source, 1)


def read(source: Source) -> Iterator[Pending]:
    """A source document without annotations. Its offsets count the tags, as TAC's do."""
    yield 1, partial(_source_document, source)
