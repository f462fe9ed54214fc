"""Documents as one self-contained HTML page.

The page is complete without its script, which adds selection, filters and charts.
Whatever comes from a document is escaped, and is never an element's id, a style or part of the
script. The only address is a linked entity's, and it must be HTTPS.
"""

import re
from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from html import escape
from typing import NamedTuple

from markupsafe import Markup

from mtsp.document import spelling
from mtsp.document.comparison import Comparison, compare
from mtsp.document.entities import Entity, chains, entity_of
from mtsp.document.model import CONFIDENCES, Document, Mention
from mtsp.document.pages import TEMPLATES, template
from mtsp.document.phrases import Grammar
from mtsp.errors import InputError

NOTEBOOK_TOKENS = 5000
"""A notebook shows this much of a document, since it keeps its outputs in the file."""

_BLOCK_TOKENS = 300
"""A longer paragraph is cut at a sentence's end: a browser lays out only the blocks in sight."""
_DEEPEST = 40
"""Mentions nested deeper are not drawn. Browsers flatten very deep trees."""
_CHARTED_TOKENS = 1000
"""From this length, each entity has a chart of where it occurs."""
_TOKENS_A_MENTION = 10_000
"""For so many tokens, an entity without a name needs one more mention to be shown at first."""
_GOLDEN_ANGLE = 137.508
_ADDRESS = re.compile(r"https://([\w.-]+)(/[!-~]*)?")
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


class _Row(NamedTuple):
    """An entity as the page lists it."""

    side: str
    position: int
    """Its place among the document's entities."""
    number: int | None
    """Counts the entities that have several mentions, and decides their colour."""
    entity: Entity
    is_main: bool
    """Whether it is shown at first."""

    @property
    def key(self) -> str:
        return f"{self.side}{self.position}"

    @property
    def hue(self) -> int:
        return round(250 + _GOLDEN_ANGLE * ((self.number or 1) - 1)) % 360

    @property
    def name(self) -> str:
        return _shortened(self.entity.name)

    @property
    def addresses(self) -> dict[str, str]:
        """The entity's pages, each under its label."""
        link = self.entity.link
        extra = next((m.extra for m in self.entity.mentions if link and m.link == link), {})
        url, item = str(extra.get("url")), str(extra.get("wikidata"))
        found = {site[1]: url} if (site := _ADDRESS.fullmatch(url)) else {}
        if re.fullmatch("Q[0-9]+", item) and not url.endswith(f"/{item}"):
            found[item] = f"https://www.wikidata.org/wiki/{item}"
        return found


@dataclass(slots=True)
class _Mark:
    """A mention as the page draws it: in pieces, if it crosses another or a block's end."""

    index: int
    start: int
    end: int
    row: _Row
    title: str
    wrong: bool
    place: int
    """Thousandths of the text before it."""
    confidence: int
    """Its lowest, in percent."""
    height: int = 0
    """How many levels of mentions lie inside it."""

    def tag(self) -> str:
        classes = f"m h{min(self.height, 3)}" + (" one" if self.row.number is None else "")
        classes += " wrong" * self.wrong + " minor" * (not self.row.is_main)
        style = "" if self.row.number is None else f' style="--h:{self.row.hue}"'
        return (
            f'<span class="{classes}" data-e="{self.row.key}" data-m="{self.index}" '
            f'data-x="{self.place}" data-c="{self.confidence}"{style} title="{escape(self.title)}">'
        )


class _Block(NamedTuple):
    start: int
    end: int
    speaker: str


def _shortened(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _blocks(document: Document) -> list[_Block]:
    """Cuts the text at paragraphs and at changes of speaker, and where it runs long."""
    speakers = dict(zip(document.sentence_starts, document.speakers or (), strict=False))
    sentences, paragraphs = set(document.sentence_starts), set(document.paragraph_starts or ())
    cuts, speaker = [(0, speakers.get(0, ""))], speakers.get(0, "")
    first = 0
    for token in range(1, len(document.words)):
        turn = speakers.get(token, speaker) != speaker
        limit = _BLOCK_TOKENS if token in sentences else 3 * _BLOCK_TOKENS
        if turn or token in paragraphs or token - first >= limit:
            speaker = speakers.get(token, speaker)
            cuts.append((document.word_starts[token], speaker if turn else ""))
            first = token
    ends = [*(start for start, _ in cuts[1:]), len(document.text)]
    # A transcript's text names its speakers itself.
    return [
        _Block(start, end, "" if document.text.startswith(f"{who}:", start) else who)
        for (start, who), end in zip(cuts, ends, strict=True)
    ]


def _title(mention: Mention, row: _Row, faults: Iterable[str]) -> str:
    facts = [row.name, mention.type, mention.link or mention.entity]
    facts += [f"{task}: {value}" for task, value in mention.labels.items()]
    keys = [*CONFIDENCES, *sorted(mention.confidence.keys() - CONFIDENCES)]
    sure = [f"{key} {mention.confidence[key]:.0%}" for key in keys if key in mention.confidence]
    lines = [" · ".join(filter(None, facts)), sure and "Confidence: " + ", ".join(sure), *faults]
    return "\n".join(line for line in lines if line)


def _confidence(mention: Mention) -> int:
    return round(100 * min([1, *(max(0, value) for value in mention.confidence.values())]))


def _marks(
    rows: list[_Row], faults: dict[tuple[int, int], list[str]], length: int
) -> tuple[list[_Mark], int]:
    """The marks to draw, in the order of the text, and the number left out as too deep."""
    pairs = [(mention, row) for row in rows for mention in row.entity.mentions]
    pairs.sort(key=lambda pair: (pair[0].start_char, -pair[0].end_char))
    marks: list[_Mark] = []
    around: list[_Mark] = []
    for mention, row in pairs:
        start, end = mention.start_char, mention.end_char
        around = [mark for mark in around if mark.end > start]
        if len(around) < _DEEPEST and start < end:
            for height, mark in enumerate(reversed(around), 1):
                mark.height = max(mark.height, height)
            wrong = faults.get((start, end), [])
            title, place = _title(mention, row, wrong), 1000 * start // max(length, 1)
            marks.append(
                _Mark(len(marks), start, end, row, title, bool(wrong), place, _confidence(mention))
            )
            around.append(marks[-1])
    return marks, len(pairs) - len(marks)


def _draw(text: str, blocks: list[_Block], marks: list[_Mark]) -> Iterator[Markup]:
    """The HTML of each block."""
    waiting = marks[::-1]
    stack: list[_Mark] = []
    for block in blocks:
        out = [mark.tag() for mark in stack]
        at = block.start
        while at < block.end:
            while waiting and waiting[-1].start <= at:
                stack.append(waiting.pop())
                out.append(stack[-1].tag())
            stop = min(
                block.end,
                *(mark.end for mark in stack),
                *(m.start for m in waiting[-1:]),
                len(text),
            )
            out.append(escape(text[at:stop], quote=False))
            at = stop
            ended = next((depth for depth, mark in enumerate(stack) if mark.end <= at), len(stack))
            for mark in reversed(stack[ended:]):
                if mark.end <= at and mark.row.number is not None:
                    out.append(f'<sub data-n="{mark.row.number}"></sub>')
                out.append("</span>")
            stack[ended:] = [mark for mark in stack[ended:] if mark.end > at]
            out += [mark.tag() for mark in stack[ended:]]
        yield Markup(("".join(out) + "</span>" * len(stack)).strip())


def _entities(document: Document) -> tuple[list[Entity], set[int]]:
    """The entities, and the places among them of those that are named, are linked or recur."""
    grammar, entities, main = Grammar(document), list[Entity](), set[int]()
    often = 2 + len(document.words) // _TOKENS_A_MENTION
    for at, chain in enumerate(chains(document)):
        entities.append(entity_of(grammar, chain, names := grammar.names(chain)))
        if names or entities[-1].link is not None or len(chain) >= often:
            main.add(at)
    return entities, main


def _rows(
    entities: list[Entity], main: Container[int], side: str, taken: dict[int, int], last: int
) -> list[_Row]:
    """Numbers the chains, longest first: by `taken`, and otherwise onwards from `last`."""
    rows = []
    for index, entity in sorted(enumerate(entities), key=lambda pair: -len(pair[1].mentions)):
        number = None
        if len(entity.mentions) > 1 and (number := taken.get(index)) is None:
            last += 1
            number = last
        rows.append(_Row(side, index, number, entity, index in main))
    return rows


class _Column:
    """One annotation of a text: the document's own, or the gold one."""

    def __init__(
        self,
        label: str,
        text: str,
        blocks: list[_Block],
        rows: list[_Row],
        faults: dict[tuple[int, int], list[str]],
    ) -> None:
        self.label = label
        marks, self.undrawn = _marks(rows, faults, len(text))
        self.blocks = list(_draw(text, blocks, marks))
        self.mentions = len(marks) + self.undrawn
        self.entities = len(rows)
        self.listed = [row for row in rows if row.is_main]
        self.others = [row for row in rows if not row.is_main]


class _Section:
    """One document of the page."""

    def __init__(self, document: Document, gold: Document | None) -> None:
        if document.markup and gold is None:
            document = spelling.prose(document)
        self.id = document.id
        self.tokens = len(document.words)
        self.blocks = _blocks(document)
        self.is_charted = self.tokens >= _CHARTED_TOKENS
        entities, main = _entities(document)
        rows = _rows(entities, main, "p", {}, 0)
        result = Comparison([]) if gold is None else compare(document, entities, gold)
        self.differences = result.counts
        self.columns = [_Column("Predicted", document.text, self.blocks, rows, result.faults)]
        if gold is not None:
            numbers = {row.position: row.number for row in rows if row.number}
            shared = {
                to: numbers[index] for index, to in result.partners.items() if index in numbers
            }
            partners = {to for index, to in result.partners.items() if index in main}
            main = {
                at
                for at, own in enumerate(result.gold)
                if len(own.mentions) > 1 or own.link is not None or at in partners
            }
            rows = _rows(result.gold, main, "g", shared, len(numbers))
            missed = {span: ["not found"] for span in result.missed}
            self.columns.append(_Column("Gold", document.text, self.blocks, rows, missed))


def _paired(documents: list[Document], gold: list[Document]) -> list[Document | None]:
    ids = [document.id for document in documents]
    by_id = {document.id: document for document in gold}
    if len(gold) == len(ids) and ([d.id for d in gold] == ids or by_id.keys().isdisjoint(ids)):
        return list(gold)
    if documents and by_id.keys().isdisjoint(ids):
        raise InputError(
            f"none of the {len(gold)} gold documents has an id such as {ids[0]!r}",
            fix="Give gold documents with the same ids, or as many of them in the same order.",
        )
    return [by_id.get(name) for name in ids]


def _listed(documents: Document | Iterable[Document]) -> list[Document]:
    listed = [documents] if isinstance(documents, Document) else list(documents)
    for item in listed:
        if not isinstance(item, Document):
            raise InputError(
                f"the view shows documents, not {type(item).__name__}",
                fix="Give what a model returns, or what mtsp.read yields.",
            )
    return listed


def _render(sections: list[_Section], note: str = "") -> str:
    return _UNWRITABLE.sub(
        "\ufffd", template(TEMPLATES / "view").render(sections=sections, note=note)
    )


def page(
    documents: Document | Iterable[Document], gold: Document | Iterable[Document] | None = None
) -> str:
    """A page that shows the documents, each beside its gold document where `gold` has one.

    Gold documents are paired by id or, if no id is shared, by position.
    """
    listed = _listed(documents)
    partners = [None] * len(listed) if gold is None else _paired(listed, _listed(gold))
    return _render([_Section(*pair) for pair in zip(listed, partners, strict=True)])


def notebook_view(document: Document) -> str:
    """The page inside a frame, where neither the notebook's theme nor another view reaches it."""
    note = ""
    if len(document.words) > NOTEBOOK_TOKENS:
        note = (
            f"The first {NOTEBOOK_TOKENS:,} of {len(document.words):,} tokens. "
            "to_html() gives the whole document."
        )
        sentences = bisect_right(document.sentence_starts, NOTEBOOK_TOKENS - 1)
        document = replace(
            document,
            text=document.text[: document.word_ends[NOTEBOOK_TOKENS - 1]],
            words=document.words[:NOTEBOOK_TOKENS],
            sentence_starts=document.sentence_starts[:sentences],
            mentions=[m for m in document.mentions if m.end <= NOTEBOOK_TOKENS],
        )
    source = escape(_render([_Section(document, None)], note))
    # The div keeps IPython's HTML() from advising IFrame(), which cannot hold a page's source.
    return (
        f'<div><iframe title="Entities" data-mtsp srcdoc="{source}" '
        'style="width:100%;height:420px;border:1px solid #8884;border-radius:8px"></iframe></div>'
    )
