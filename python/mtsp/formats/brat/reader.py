"""Reads an `.ann` file and the text beside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from mtsp.document import Document, Mention
from mtsp.document.model import COREF, LINK, TYPE
from mtsp.formats import build, standoff
from mtsp.formats.source import Budget, Faults, Pending, Source, shown

CONFIGURATION = "annotation.conf"
TASKS_COMMENT = "# mtsp::tasks ="
UNTYPED = "Mention"
RESOURCE = "KB"
"""What mtsp calls the knowledge base of a link."""
REFERENCES = "normalisations"
"""The key of `Mention.extra` for each `RESOURCE:ID` of a span, as its file has them."""

_SPAN = re.compile(r"(\S+)\s+([0-9]{1,12} +[0-9]{1,12}(?:;[0-9]{1,12} +[0-9]{1,12})*+)(?:\s(.*))?")
_LITBANK_TYPE = re.compile(r"(PROP|NOM|PRON)_([A-Z]+)")
_LITBANK_ENTITY = re.compile(r".+-[0-9]+")
# In tokenised text a comma or a full stop stands alone; in raw text it follows its word.
_LOOSE_STOP = re.compile(r" [,;.!?](?=\s|$)")
_TIGHT_STOP = re.compile(r"[^\W\d][,;!?](?=\s|$)|[a-z]{4}\.[^\S\n]*$", re.MULTILINE)


@dataclass(slots=True)
class _Span:
    line: int
    label: str
    ranges: list[tuple[int, int]]
    quoted: str | None
    references: list[str] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)


def read(source: Source) -> Iterator[Pending]:
    yield 1, _Parser(source).parse


def link_of(reference: str) -> str | None:
    """The link in a normalisation's `RESOURCE:ID`."""
    resource, colon, id = reference.partition(":")
    if not colon or id.startswith("//"):
        return standoff.link_id(reference)
    return unquote(id) or None if resource == RESOURCE else standoff.link_id(id)


def _declared_tasks(source: Source) -> set[str] | None:
    """The tasks of a folder that mtsp wrote; a document of singletons cannot show them."""
    path = Path(source.path).with_name(CONFIGURATION)
    if path.is_file():
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            if (first := file.readline(1000)).startswith(TASKS_COMMENT):
                return set(first.removeprefix(TASKS_COMMENT).split())
    return None


class _Parser:
    def __init__(self, source: Source) -> None:
        self.source, self.faults = source, Faults(source)
        self.spans: dict[str, _Span] = {}
        self.pairs: list[tuple[str, str]] = []

    def _span(self, number: int, id: str, rest: str) -> None:
        if not (match := _SPAN.fullmatch(rest)):
            self.faults.add(number, f"cannot read the span {shown(rest)}", "Give TYPE START END.")
        elif id in self.spans:
            self.faults.add(number, f"the id {shown(id)} is used twice", "Renumber one.")
        else:
            edges = list(map(int, re.split("[ ;]+", match[2])))
            ranges = list(zip(edges[::2], edges[1::2], strict=True))
            self.spans[id] = _Span(number, match[1], ranges, match[3] or None)

    def _about_spans(self, number: int, id: str, rest: str, ids: set[str]) -> None:
        kind, cells = id[0], rest.partition("\t")[0].split()
        if kind not in "RAMNE*#" or len(cells) < {"R": 3, "N": 3, "E": 1}.get(kind, 2):
            cause = f"cannot read the annotation {shown(f'{id} {rest}')}"
            self.faults.add(number, cause, "Start each line with an id such as T1, R1, A1 or N1.")
            return
        name = cells[0]
        targets = [c.rpartition(":")[2] for c in cells[1 : None if kind in "R*" else 2]]
        if missing := [target for target in targets if target not in ids]:
            self.faults.add(
                number, f"there is no annotation {shown(missing[0])}", "Correct the id."
            )
        elif kind in "E#" or not all(target in self.spans for target in targets):
            self.source.warn(None, "events and notes are left out")
        elif kind in "AM":
            self.spans[targets[0]].attributes[name] = " ".join(cells[2:]) or "true"
        elif kind == "N":
            self.spans[targets[0]].references.append(cells[2])
        elif build.means_coreference(name):
            self.pairs += [(targets[0], target) for target in targets]
        elif not self.is_litbank:
            self.source.warn(None, f"{shown(name)} is not taken for coreference, and is left out")

    def _read_lines(self) -> None:
        others, budget = [], Budget(self.source, 1)
        for number, line in self.source.filled_lines():
            budget.spend(line)
            self.source.check_count(number // 8, 1, "mentions")
            id, rest = [*line.split(maxsplit=1), "", ""][:2]
            if id.startswith("T"):
                self._span(number, id, rest)
            elif id:
                others.append((number, id, rest))
        self.faults.settle()
        labels = [span.label for span in self.spans.values()]
        self.is_litbank = any(map(_LITBANK_TYPE.fullmatch, labels))
        ids = {*self.spans, *(id for _, id, _ in others)}
        for number, id, rest in others:
            self._about_spans(number, id, rest, ids)

    def _fold_litbank(self) -> None:
        """LitBank gives each span twice: as `NOM_PER`, and under the name of its entity."""
        typed = {
            tuple(s.ranges): id for id, s in self.spans.items() if _LITBANK_TYPE.fullmatch(s.label)
        }
        first: dict[str, str] = {}
        for id, span in list(self.spans.items()):
            if _LITBANK_ENTITY.fullmatch(span.label):
                owner = typed.get(tuple(span.ranges), id)
                self.pairs.append((first.setdefault(span.label, owner), owner))
                if owner == id:
                    span.label = UNTYPED
                else:
                    del self.spans[id]

    def _document(self, id: str) -> Document:
        source, spans = self.source, self.spans.values()
        raw = source.companion(".txt").text()
        quotes = [(*s.ranges[0], s.quoted) for s in spans if s.quoted and len(s.ranges) == 1]
        text, place = standoff.counted(raw, quotes)
        for span in spans:
            span.ranges = [(place(first), place(last)) for first, last in span.ranges]
        ranges = [pair for span in spans for pair in span.ranges]
        if len(_LOOSE_STOP.findall(text)) > 20 * len(_TIGHT_STOP.findall(text)):
            document = standoff.by_spaces(id, text, source)
            starts, ends = set(document.word_starts), set(document.word_ends)
            if all(first in starts and last in ends for first, last in ranges):
                return document
        return standoff.tokenised(id, text, ranges, source, 1)

    def _mention(self, span: _Span, document: Document, own: bool) -> Mention:
        mention = Mention(0, 0)
        build.set_parts(mention, [standoff.tokens_at(document, *pair) for pair in span.ranges])
        found = " ".join(document.text[first:last] for first, last in span.ranges)
        if span.quoted is not None and not standoff.same_text(span.quoted, found):
            raise ValueError(f"is quoted as {shown(span.quoted)}, but the text has {shown(found)}")
        plain = unquote if own else str
        if litbank := not own and _LITBANK_TYPE.fullmatch(span.label):
            mention.extra["kind"], mention.type = litbank.groups()
        elif span.label != UNTYPED:
            mention.type = plain(span.label)
        if references := list(dict.fromkeys(span.references)):
            best = min(references, key=lambda reference: not reference.lower().startswith("wiki"))
            mention.link = link_of(best)
            if references != [f"{RESOURCE}:{best.partition(':')[2]}"]:
                mention.extra[REFERENCES] = references
            if len(references) > 1:
                cause = "a span has several normalisations; its link is Wikipedia's or Wikidata's"
                self.source.warn(None, f"{cause}, or else the first, and {REFERENCES!r} keeps all")
        for name, value in span.attributes.items():
            key = plain(name)
            mention.labels[f"{key}_attribute" if key in (COREF, TYPE, LINK) else key] = plain(value)
        return mention

    def parse(self) -> Document:
        source = self.source
        source.require_file("a brat file needs its text beside it")
        self._read_lines()
        declared = _declared_tasks(source)
        own = declared is not None
        if self.is_litbank and not own:
            self._fold_litbank()
        document = self._document(unquote(source.id) if own else source.id)
        mentions = []
        for span in self.spans.values():
            try:
                mentions.append(self._mention(span, document, own))
            except ValueError as error:
                self.faults.add(span.line, f"the span {error}", "Check that the text is unchanged.")
        self.faults.settle()
        tasks = (declared or set()) & {COREF, LINK}
        if self.pairs or COREF in tasks:
            index = {id: number for number, id in enumerate(self.spans)}
            pairs = [(index[a], index[b]) for a, b in self.pairs if a in index and b in index]
            build.join_clusters(mentions, pairs)
        tasks |= build.annotated(mentions) | ({LINK} if any(m.link for m in mentions) else set())
        return build.finish(document, mentions, tasks, source, 1)
