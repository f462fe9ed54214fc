"""Documents from Markdown and HTML. The source is their text, and only its prose has tokens."""

import re
from bisect import bisect_left, bisect_right
from html import unescape
from html.parser import HTMLParser

from mtsp import _core
from mtsp.document.model import Document
from mtsp.document.phrases import word_set
from mtsp.document.text import SEGMENTATION, check_text, from_text

_EDGE = "\n\n"
_UNREAD = word_set("script style template title pre svg math noscript iframe textarea select rt rp")
_BLOCKS = word_set(
    "address article aside blockquote body button caption center dd details dialog div dl dt "
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr label legend li "
    "main menu nav ol option p pre section summary table td th tr ul"
)
# Any other element may lack its end tag, and would then hide all that follows it.
_HIDEABLE = word_set("a article aside div footer form header nav ol section span table ul")
_UNDISPLAYED = re.compile(r"(?i)display\s*:\s*none")
_REFERENCE = re.compile(r"(&#?\w{1,32};?)")
_SPACES = str.maketrans("\t\n\f\r", "    ")
_SCRAPED = re.compile(r"(?i)</(?:p|div|span|a|b|i|em|strong|li|td|h[1-6])>|<br ?/?>")
_FOOTNOTE = re.compile(r"[\d\s\[\](),*†–-]*")


class _Prose:
    """The text that a source reads as, piece by piece, and where each piece stands in it."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.unread: list[str] = []
        """The HTML element whose content is passed over, once for each of its kind that is open."""
        self.is_raised = False
        self._texts: list[str] = []
        self._offsets = [0]
        self._ranges: list[tuple[int, int]] = []

    def add(self, text: str, start: int = 0, end: int = 0) -> None:
        """Add what the source from `start` to `end` reads as. White space needs no place."""
        # A raised number is a footnote's mark, and no part of the word before it.
        if text and not self.unread and not (self.is_raised and _FOOTNOTE.fullmatch(text)):
            self._texts.append(text)
            self._offsets.append(self._offsets[-1] + len(text))
            self._ranges.append((start, end))

    def _place(self, offset: int, is_end: bool) -> int:
        piece = (bisect_left if is_end else bisect_right)(self._offsets, offset) - 1
        start, end = self._ranges[piece]
        if end - start == len(self._texts[piece]):
            return start + offset - self._offsets[piece]
        return end if is_end else start

    def document(self, id: str, markup: str) -> Document:
        document = from_text("".join(self._texts), id=id, segmentation=SEGMENTATION)
        document.word_starts = [self._place(start, False) for start in document.word_starts]
        document.word_ends = [self._place(end, True) for end in document.word_ends]
        document.text, document.markup, document.origin = self.source, markup, None
        return document


class _Html(HTMLParser):
    """Adds the prose of one stretch of HTML."""

    def __init__(self, prose: _Prose, spaces: dict[int, int] = _SPACES) -> None:
        super().__init__()
        self._prose, self._spaces = prose, spaces
        self._lines, self._end = [0], 0
        self._link_end = -1

    def read(self, start: int, end: int) -> None:
        source = self._prose.source
        # The parser would search to the end again at each bracket that is never closed.
        self._end = max(source.rfind(">", start, end) + 1, start)
        html = source[start : self._end]
        self._lines = [start, *(start + found.end() for found in re.finditer("\n", html))]
        self.feed(html)
        self.close()
        self._add_text(self._end, end)

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def _add_text(self, start: int, end: int) -> None:
        for at, written in enumerate(_REFERENCE.split(self._prose.source[start:end])):
            text = unescape(written) if at % 2 else written
            self._prose.add(text.translate(self._spaces), start, start + len(written))
            start += len(written)

    def handle_data(self, data: str) -> None:
        # `data` has lost the lengths of its character references, so the source is read instead.
        if not self._prose.unread:
            start, source = self._offset(), self._prose.source
            if source.startswith("<", start):
                end = start + len(data)
            elif (end := source.find("<", start, self._end)) < 0:
                end = self._end
            self._add_text(start, end)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        prose, values = self._prose, dict(attrs)
        if prose.unread:
            prose.unread += [tag] * (tag == prose.unread[0])
            return
        if tag in _BLOCKS:
            prose.add(_EDGE)
        elif tag == "br":
            prose.add("\n")
        elif tag == "img" or (tag == "a" and self._offset() == self._link_end):
            prose.add(" ")
        prose.is_raised = tag == "sup" or (prose.is_raised and tag not in _BLOCKS)
        is_hidden = "hidden" in values or _UNDISPLAYED.search(values.get("style") or "")
        if tag in _UNREAD or (is_hidden and tag in _HIDEABLE):
            prose.unread.append(tag)

    def handle_endtag(self, tag: str) -> None:
        prose = self._prose
        if prose.unread[-1:] == [tag]:
            prose.unread.pop()
        if tag == "a":
            self._link_end = self._offset() + len("</a>")
        elif tag == "sup" or tag in _BLOCKS:
            prose.is_raised = False
            prose.add(_EDGE * (tag != "sup"))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """As browsers do, `<![…>` is a comment. Some Pythons raise on a keyword they lack."""
        return self.parse_bogus_comment(i)


def from_html(source: str, *, id: str = "") -> Document:
    """A document of an HTML page or fragment, whose offsets count in `source`."""
    check_text(source)
    prose = _Prose(source)
    _Html(prose).read(0, len(source))
    return prose.document(id, "html")


def from_cell(text: str, *, id: str = "") -> Document:
    """A document of a table's cell: plain text, unless it has the tags that scraping leaves."""
    if not _SCRAPED.search(text):
        return from_text(text, id=id, segmentation=SEGMENTATION)
    check_text(text)
    prose = _Prose(text)
    _Html(prose, spaces={}).read(0, len(text))
    return prose.document(id, "html")


def from_markdown(source: str, *, id: str = "") -> Document:
    """A document of Markdown, whose offsets count in `source`."""
    check_text(source)
    prose, html = _Prose(source), None
    skipped = int(source.startswith("\ufeff"))
    # The parser never closes a code block whose lines end in a carriage return alone.
    pieces = _core.markdown_pieces(re.sub(r"\r(?!\n)", "\n", source[skipped:]))
    for first, last, text in [*pieces, (0, 0, "")]:
        start, end = first + skipped, last + skipped
        # A block of HTML comes a line at a time, and a tag or a comment may take several.
        if text is None:
            html = (html[0] if html else start), end
            continue
        if html:
            _Html(prose).read(*html)
            html = None
        if text == _EDGE and prose.unread[:1] not in (["div"], ["pre"]):
            prose.unread.clear()  # Prose about `<script>` must not hide the rest of the file.
        prose.add(text, start, end)
    return prose.document(id, "markdown")
