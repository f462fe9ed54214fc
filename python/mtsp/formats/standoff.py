"""Mentions that are given by character offsets into a text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from unicodedata import normalize
from urllib.parse import unquote

from mtsp.document import Document
from mtsp.errors import InputError
from mtsp.formats.source import Source, shown
from mtsp.textio import with_line_feeds

# Text takes about five characters a token, so this is well beyond any text within the limit.
CHARACTERS_A_TOKEN = 8
TOKENS = "the division into tokens and sentences"
"""What a format of offsets cannot hold."""
_WIDE = re.compile("[\U00010000-\U0010ffff]")
_WIKI = re.compile(r"https?://[\w.]*wiki(?:pedia|data)\.org/(?:wiki|entity)/(.+)")


def same_text(quoted: str, found: str) -> bool:
    """Whether a file's quotation of a span is the span, however it is spaced and accented."""
    one, other = "".join(quoted.split()), "".join(found.split())
    return one == other or normalize("NFC", one) == normalize("NFC", other)


def _trimmed(text: str, first: int, last: int) -> tuple[int, int]:
    while first < last and text[first].isspace():
        first += 1
    while first < last and text[last - 1].isspace():
        last -= 1
    return first, last


def _inside(covers: list[tuple[int, int]], offset: float) -> bool:
    at = bisect_left(covers, offset, key=lambda cover: cover[0])
    return at > 0 and offset < covers[at - 1][1]


def plain(id: str, text: str, source: Source, line: int) -> Document:
    """A document of a text that comes with no annotation. A model may split it its own way."""
    from mtsp.document.text import SEGMENTATION, from_text

    source.check_count(len(text) // CHARACTERS_A_TOKEN, line)
    try:
        document = from_text(text, id=id, segmentation=SEGMENTATION)
    except InputError as error:
        raise source.error(line, error.cause, error.fix or "Correct the text.") from None
    source.check_count(len(document.words), line)
    return document


def tokenised(
    id: str,
    text: str,
    spans: Iterable[tuple[int, int]],
    source: Source,
    line: int,
    speakers: Iterable[tuple[int, str]] = (),
) -> Document:
    """A document without mentions, whose tokens break at the edges of the sound `spans`."""
    from mtsp.document.text import from_text, tokenize

    source.check_count(len(text) // CHARACTERS_A_TOKEN, line)
    trimmed = (_trimmed(text, a, b) for a, b in spans if 0 <= a < b <= len(text))
    sound = sorted((first, last) for first, last in trimmed if first < last)
    # The outermost spans hold sentences together and the pieces between edges break tokens,
    # as the spans themselves would, at a cost that does not grow with their nesting.
    covers: list[tuple[int, int]] = []
    for first, last in sound:
        if covers and first < covers[-1][1]:
            covers[-1] = (covers[-1][0], max(last, covers[-1][1]))
        else:
            covers.append((first, last))
    edges = sorted({edge for span in sound for edge in span})
    pieces = [_trimmed(text, a, b) for a, b in pairwise(edges) if _inside(covers, a + 0.5)]
    turns = [(at, name) for at, name in dict(speakers).items() if not _inside(covers, at)]
    spans = [*covers, *((a, b) for a, b in pieces if a < b)]
    # The tokeniser also passes over invisible characters; `tokens_at` reports a span of those.
    spans = [(a, b) for a, b in spans if text[a].isprintable() or tokenize(text[a:b]).starts]
    try:
        document = from_text(text, id=id, spans=spans, speakers=turns)
    except InputError as error:
        raise source.error(line, error.cause, error.fix or "Correct the offsets.") from None
    source.check_count(len(document.words), line)
    document.mentions, document.origin = [], None
    return document


def by_spaces(id: str, text: str, source: Source) -> Document:
    """A document of a text that has one sentence a line, and white space between its tokens."""
    source.check_count(len(text) // CHARACTERS_A_TOKEN, 1)
    document = Document(id, text, [], [], [], [])
    for line in re.finditer(r"\S[^\n\r]*", text):
        document.sentence_starts.append(len(document.words))
        for word in re.finditer(r"\S+", line[0]):
            document.words.append(word[0])
            document.word_starts.append(line.start() + word.start())
            document.word_ends.append(line.start() + word.end())
            source.check_count(len(document.words), 1)
    return document


def tokens_at(
    document: Document, first: int, last: int, quoted: str | None = None
) -> tuple[int, int]:
    """The tokens at the characters `first` to `last`. A `ValueError` says why there are none."""
    text = document.text
    if not 0 <= first < last <= len(text):
        raise ValueError(f"spans characters {first} to {last}, in a text of {len(text)}")
    if quoted is not None and not same_text(quoted, text[first:last]):
        raise ValueError(
            f"has the text {shown(quoted)}, but its characters are {shown(text[first:last])}"
        )
    first, last = _trimmed(text, first, last)
    start = bisect_right(document.word_ends, first)
    end = bisect_left(document.word_starts, last)
    if start >= end or first == last:
        raise ValueError("covers only white space")
    if document.word_starts[start] < first or document.word_ends[end - 1] > last:
        raise ValueError(f"begins or ends inside a token, at {shown(text[first:last])}")
    return start, end


def from_utf16(text: str) -> Callable[[int], int]:
    wide = [match.start() + count for count, match in enumerate(_WIDE.finditer(text))]
    return lambda offset: offset - bisect_left(wide, offset)


def _from_crlf(text: str) -> Callable[[int], int]:
    returns = [match.start() + count for count, match in enumerate(re.finditer("\n", text))]
    return lambda offset: offset - bisect_left(returns, offset)


def counted(text: str, quotes: Sequence[tuple[int, int, str]]) -> tuple[str, Callable[[int], int]]:
    """The text, and how to turn a file's offsets into its code points.

    Editors change line ends, accents and byte-order marks, and Java counts an emoji twice. Of
    those readings, the first is taken under which most spans are the text that the file quotes.
    """

    def readings() -> Iterator[tuple[str, Callable[[int], int]]]:
        plain = with_line_feeds(text)
        yield plain, int
        yield text, int
        yield plain, _from_crlf(plain)
        for version in (plain, text):
            yield normalize("NFC", version), int
            yield version, from_utf16(version)
            yield version, lambda offset: offset - 1

    best: tuple[str, Callable[[int], int]] = text, int
    most = -1
    for version, place in readings() if quotes else ():
        right = sum(
            b - a <= 2 * len(quoted) + 100 and same_text(quoted, version[place(a) : place(b)])
            for a, b, quoted in quotes
        )
        if right > most:
            best, most = (version, place), right
        if right == len(quotes):
            break
    return best


def link_id(value: str) -> str | None:
    """The knowledge base's id in a link, which may be a Wikipedia or Wikidata address."""
    if match := _WIKI.fullmatch(value):
        return unquote(match[1])
    return value or None
