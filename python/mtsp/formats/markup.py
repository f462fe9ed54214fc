"""The LDC's markup: XML with line numbers, and source documents in SGML."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from xml.parsers import expat

from mtsp.document import Document
from mtsp.formats import standoff
from mtsp.formats.source import Pending, Source

TAG = re.compile(r"<[A-Za-z/?!][^<>]*+>")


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


def _source_document(source: Source) -> Document:
    return standoff.tokenised(source.id, blanked(source.text()), (), source, 1)


def read(source: Source) -> Iterator[Pending]:
    """A source document without annotations. Its offsets count the tags, as TAC's do."""
    yield 1, partial(_source_document, source)
