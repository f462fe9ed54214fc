"""ACE 2005: `NAME.apf.xml` beside `NAME.sgm`, and the links of ACE-to-Wiki.

Offsets count the characters of the `.sgm` file outside its tags, and include their end.

That rule is from a description of ACE 2004. The passes `adj`, `fp1` and `fp2` repeat the same ids.
A mention is its extent; `head` is the last token of ACE's head, `head_span` all of it, and
`subtype` a label. Relations, events, values and times are not read.

ACE-to-Wiki's first address for a head is the link, and an entry without an address is NIL. A
mention without an entry, such as a pronoun, takes the commonest link of its entity.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mtsp.document import Document, Mention
from mtsp.document.model import COREF, LINK, TYPE
from mtsp.formats import build, markup, standoff
from mtsp.formats.source import Faults, Pending, Source, shown
from mtsp.textio import StrPath, with_line_feeds

_NO_TEXT = ("<DOCID", "<DOCNO", "<DOCTYPE", "<ENDTIME")
_SPEAKERS = ("<SPEAKER", "<POSTER")
_SLACK = 10

Links = dict[str, dict[int, str | None]]
"""For each document, the link at the start of each annotated head."""


class _Quote(NamedTuple):
    first: int
    last: int
    text: str


class _Item(NamedTuple):
    entity: markup.Element
    mention: markup.Element
    extent: _Quote
    head: _Quote
    number: int
    """The entity's place in the file."""


def read(source: Source) -> Iterator[Pending]:
    yield 1, partial(_parse, source)


def _document_id(name: str) -> str:
    """The id in the name or the path of one of a document's files."""
    return re.sub(r"(?i)^.*[/\\]|\.(?:sgm|apf(?:\.xml)?|xml|txt)$", "", name)


def _read_links(path: StrPath, beside: Source) -> Links:
    """Lines of addresses, document, entity and head offset. The first address is the best."""
    links: Links = {}
    with closing(beside.beside(path)) as source:
        for number, line in source.filled_lines():
            cells = line.rsplit(maxsplit=3)
            if len(cells) < 4 or not (cells[-1].isdecimal() and len(cells[-1]) < 10):
                fix = "Give links, document id, entity id and the offset of the head."
                raise source.error(number, f"cannot read {shown(line)}", fix)
            best = cells[0].split(maxsplit=1)[0]
            link = standoff.link_id(best) if "://" in best else None
            links.setdefault(_document_id(cells[-3]), {})[int(cells[-1])] = link
    return links


def _quote(parent: markup.Element, name: str) -> _Quote:
    element = parent.one(name).one("charseq")
    edges = [element.attributes.get(key, "").strip() for key in ("START", "END")]
    if not all(edge.isdecimal() and len(edge) < 10 for edge in edges):
        raise ValueError(f"has no START and END in its <{name}>")
    return _Quote(int(edges[0]), int(edges[1]) + 1, element.text)


def _text(sgml: str) -> tuple[str, list[tuple[int, str]]]:
    """The text without its tags and with its header blanked, and where each speaker starts."""
    pieces, turns, size = [], [], 0
    tags = ["", *markup.TAG.findall(sgml)]
    for tag, piece in zip(tags, markup.TAG.split(sgml), strict=True):
        if tag.upper().startswith(_NO_TEXT):
            piece = re.sub(r"\S", " ", piece)
        elif tag.upper().startswith(_SPEAKERS):
            turns.append((size, " ".join(piece.split())))
        pieces.append(piece)
        size += len(piece)
    return "".join(pieces), turns


def _located(quote: _Quote, text: str, source: Source, line: int) -> tuple[int, int]:
    """Where the quoted text is: at its offsets or, with a warning, a few characters off."""
    for shift in sorted(range(-_SLACK, _SLACK + 1), key=abs):
        first, last = quote.first + shift, quote.last + shift
        found = text[first:last] if 0 <= first < last <= len(text) else ""
        if found and any(standoff.same_text(quote.text, f) for f in (found, html.unescape(found))):
            if shift:
                source.warn(line, "offsets are a few characters off, and were moved to their text")
            return first, last
    found = text[quote.first : quote.last]
    raise ValueError(f"is quoted as {shown(quote.text)}, but the text has {shown(found)}")


def _link(mentions: list[Mention], items: list[_Item], links: dict[int, str | None]) -> int:
    """Link the mentions, and return how many links have none.

    ACE-to-Wiki leaves pronouns out, so a mention without an entry takes its entity's usual link.
    """
    usual: dict[int | None, Counter[str]] = {}
    for mention, item in zip(mentions, items, strict=True):
        mention.link = links.get(item.head.first)
        if mention.link:
            usual.setdefault(mention.cluster, Counter())[mention.link] += 1
    for mention, item in zip(mentions, items, strict=True):
        if item.head.first not in links and mention.cluster in usual:
            mention.link = usual[mention.cluster].most_common(1)[0][0]
    return len(links.keys() - {item.head.first for item in items})


def _parse(source: Source) -> Document:
    source.require_file("an ACE file needs its .sgm file beside it")
    root, faults = markup.parse_xml(source), Faults(source)
    if len(root.all("document")) != 1:
        cause = f"<{root.name}> does not hold one <document>"
        raise source.error(root.line, cause, "Give an .apf.xml file of ACE's.")
    element = root.one("document")
    items = []
    for number, entity in enumerate(element.all("entity")):
        for own in entity.all("entity_mention"):
            try:
                items.append(_Item(entity, own, _quote(own, "extent"), _quote(own, "head"), number))
            except ValueError as error:
                faults.add(own.line, f"the mention {error}", "Add it.")
    text, turns = _text(with_line_feeds(source.companion(".sgm").text()))
    places = []
    for item in items:
        try:
            places.append([_located(q, text, source, item.mention.line) for q in item[2:4]])
        except ValueError as error:
            faults.add(item.mention.line, f"the mention {error}", "Check the .sgm file.")
    faults.settle()

    id = element.attributes.get("DOCID") or source.id.removesuffix(".apf")
    spans = [span for pair in places for span in pair]
    document = markup.tokenised(id, text, spans, source, 1, turns)
    mentions = []
    for item, pair in zip(items, places, strict=True):
        try:
            (start, end), head = (standoff.tokens_at(document, *span) for span in pair)
        except ValueError as error:
            raise source.error(item.mention.line, f"the mention {error}", "Correct it.") from None
        mention = Mention(start, end, type=item.entity.attributes.get("TYPE"))
        mention.head = min(max(head[1] - 1, start), end - 1)
        if subtype := item.entity.attributes.get("SUBTYPE"):
            mention.labels["subtype"] = subtype
        mention.extra = {"kind": item.mention.attributes.get("TYPE"), "head_span": list(head)}
        mentions.append(mention)
    build.number_clusters(mentions, [item.number for item in items])
    tasks = {COREF, TYPE} | build.annotated(mentions)
    if (path := source.companions.links) is not None:
        links: Links = source.companions.once("links", partial(_read_links, path, source))
        heads = links.get(_document_id(id), links.get(_document_id(Path(source.name).name)))
        if heads is None:
            source.warn(None, f"{path} has no links for the document {shown(id)}")
        else:
            tasks.add(LINK)
            if unused := _link(mentions, items, heads):
                source.warn(None, f"{unused} links of {path} are at no mention's head")
    return build.finish(document, mentions, tasks, source, 1)
