"""Reads the layers of a WebAnno TSV 3 file that say what the mentions are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from mtsp.document import Document, Mention
from mtsp.document.model import COREF, LINK, TYPE
from mtsp.formats import build, standoff
from mtsp.formats.folder import MARKER
from mtsp.formats.source import Budget, Faults, Pending, Source, shown

_ROW = re.compile(r"(([0-9]{1,9})-[0-9]{1,9})(\.[0-9]+)?\s+([0-9]{1,9})-([0-9]{1,9})(?:[\t ](.*))?")
_ITEM = re.compile(r"(?:[^\\|]++|\\.?)++")
_VALUE = re.compile(r"((?:[^\\\[]++|\\.?)*+)(?:\[([0-9_]+)\])?")
ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
# Layers with one value a token, and where each feature goes.
_WORD_LAYERS = {
    "POS": {"PosValue": "xpos", "coarseValue": "upos"},
    "Lemma": {"value": "lemmas"},
    "MorphologicalFeatures": {"value": "morphology"},
}
_TYPES = ("value", "entity", "etype", "type", "label", "entitytype", "entity_type")
_LINKS = ("identifier", "identity", "link", "iri", "wikidata", "wikipedia")
_KINDS = ("dependencytype", "label", "type", "value", "relation", "relationtype", "kind")
_NOT_IDENTITY = ("bridg", "split", "part", "subset")


class _Layer(NamedTuple):
    kind: str
    name: str
    features: list[str]
    column: int


class _Row(NamedTuple):
    line: int
    token: str
    """The id of the token, which a row for a part of it shares."""
    id: str
    sentence: str
    first: int
    last: int
    word: str
    cells: list[str]


@dataclass(slots=True)
class _Span:
    first: int
    last: int
    values: dict[str, str] = field(default_factory=dict)
    chain: str = ""


def read(source: Source) -> Iterator[Pending]:
    yield 1, _Parser(source).parse


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda m: ESCAPES.get(m[1], m[1]), text) if "\\" in text else text


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def _items(cell: str) -> list[tuple[str, str]]:
    """A cell's stacked values, each with the number that tells it apart. `*` is no value."""
    items = []
    for item in _ITEM.findall(cell) if cell != "_" else ():
        match = _VALUE.fullmatch(item)
        value, number = (match[1], match[2] or "") if match else (item, "")
        items.append(("" if value == "*" else _unescape(value), number))
    return items


def _feature(features: list[str], wanted: tuple[str, ...]) -> str:
    return next((f for name in wanted for f in features if f.lower() == name), "")


def _is_telling(value: str) -> bool:
    """Whether a value is the name of a kind of relation, and not a comment or the like."""
    known = build.means_coreference(value) or value.lower().startswith(_NOT_IDENTITY)
    return known and len(value.split()) <= 2


class _Parser:
    def __init__(self, source: Source) -> None:
        self.source, self.faults = source, Faults(source)
        self.layers: list[_Layer] = []
        self.rows: list[_Row] = []
        self.texts: dict[str, str] = {}

    def _read_lines(self) -> None:
        width, budget, text = 0, Budget(self.source, 1), list[str]()
        for number, line in self.source.filled_lines():
            budget.spend(line)
            self.source.check_count(len(self.rows), 1)
            if line.startswith("#FORMAT=") and (self.rows or not re.search(r"TSV 3\b", line)):
                fix = "Export each document as WebAnno TSV 3, in a file of its own."
                raise self.source.error(number, f"cannot read {shown(line)} here", fix)
            if line.startswith(("#T_SP=", "#T_CH=", "#T_RL=")) and not self.rows:
                name, *features = line[6:].split("|")
                features = [feature for feature in features if feature]
                self.layers.append(_Layer(line[3:5], name.rpartition(".")[2], features, width))
                width += len(features) or 1
            elif line.startswith("#Text="):
                text.append(_unescape(line[6:]))
            elif match := _ROW.fullmatch(line):
                rest = match[6] or ""
                word, *cells = (
                    [c.strip(" ") for c in rest.split("\t")]
                    if "\t" in line
                    else rest.split() or [""]
                )
                if len(cells) != width:
                    cause = f"expected {width + 3} columns, found {len(cells) + 3}"
                    self.faults.add(number, cause, "Give one for each feature in the header.")
                id, edges = match[1] + (match[3] or ""), (int(match[4]), int(match[5]))
                self.rows.append(_Row(number, match[1], id, match[2], *edges, word, cells))
                if text:
                    self.texts[match[2]], text = "\n".join(text), []
            elif line[0] != "#":
                fix = "Start a token's line with its number and offsets, such as 1-1 and 0-4."
                self.faults.add(number, f"cannot read {shown(line)}", fix)
        self.faults.settle()

    def _text(self, tokens: list[_Row]) -> tuple[str, dict[str, int]]:
        """The text, and the code point at which each token starts."""
        pieces, starts, units, size, sentence, origin, own = [], {}, 0, 0, None, 0, b""
        for row in tokens:
            length = row.last - row.first
            spellings = (_unescape(row.word), row.word, normalize("NFC", _unescape(row.word)))
            word = next((w for w in spellings if utf16_length(w) == length), "")
            if not word or row.first < units or row.id in starts:
                cause = (
                    f"the token {shown(row.word)} does not fit the offsets {row.first}-{row.last}"
                )
                self.faults.add(row.line, cause, "Export the document again.")
                continue
            self.source.check_size(row.last, row.line)
            gap = " " * (row.first - units)
            if row.sentence != sentence:
                sentence, origin = row.sentence, row.first
                own = self.texts.get(sentence, "").encode("utf-16-le", "replace")
            elif gap:
                found = own[2 * (units - origin) : 2 * (row.first - origin)].decode(
                    "utf-16-le", "replace"
                )
                gap = found if len(found) == len(gap) and found.isspace() else gap
            starts[row.id] = size + len(gap)
            pieces += [gap, word]
            units, size = row.last, size + len(gap) + len(word)
        self.faults.settle()
        return "".join(pieces), starts

    def _document(self) -> Document:
        """The tokens, divided where a row annotates a part of one. Offsets become code points."""
        tokens = {row.id: row for row in self.rows if row.id == row.token}
        text, origins = self._text([row for row in self.rows if row.id == row.token])
        place = standoff.from_utf16(text)
        edges = {id: {place(row.first), place(row.last)} for id, row in tokens.items()}
        for index, row in enumerate(self.rows):
            token = tokens.get(row.token)
            if token is None or not token.first <= row.first <= row.last <= token.last:
                self.faults.add(row.line, f"{row.id} is outside its token", "Export it again.")
                continue
            self.rows[index] = row = row._replace(first=place(row.first), last=place(row.last))
            if row.first < row.last:
                edges[row.token] |= {row.first, row.last}
        self.faults.settle()
        # In a folder that mtsp wrote, a file's name is an id with percent escapes.
        own = Path(self.source.path).with_name(MARKER).is_file()
        name = unquote(self.source.id) if own else self.source.id
        document, sentence = Document(name, text, [], [], [], []), None
        for id in origins:
            if tokens[id].sentence != sentence:
                sentence = tokens[id].sentence
                document.sentence_starts.append(len(document.words))
            for first, last in pairwise(sorted(edges[id])):
                document.words.append(text[first:last])
                document.word_starts.append(first)
                document.word_ends.append(last)
        return document

    def _spans(self, layer: _Layer) -> dict[str, _Span]:
        """A layer's annotations, by the number or else the row by which relations name them."""
        spans: dict[str, _Span] = {}
        for row in self.rows:
            for offset, feature in enumerate(layer.features or [""]):
                cell = row.cells[layer.column + offset]
                if layer.kind == "CH":
                    found = re.findall(r"(?<!\\)->(([0-9]+)-[0-9]+)", cell)
                    items = [(key, chain, "") for key, chain in found]
                elif feature.startswith("ROLE_") or "." in feature:
                    continue
                else:
                    items = [(number or row.id, "", value) for value, number in _items(cell)]
                for key, chain, value in items:
                    span = spans.setdefault(key, _Span(row.first, row.last, chain=chain))
                    span.first, span.last = min(span.first, row.first), max(span.last, row.last)
                    if value:
                        span.values[feature] = value
        return spans

    def _relations(self, layer: _Layer) -> Iterator[tuple[_Row, str, str, str]]:
        """Each relation's row, value, source and target."""
        # The feature that is named for the relation's kind counts; else any that holds one.
        features = layer.features[:-1]
        features = [named] if (named := _feature(features, _KINDS)) else features
        for row in self.rows:
            ends = _items(row.cells[layer.column + max(len(layer.features), 1) - 1])
            cells = [_items(row.cells[layer.column + layer.features.index(f)]) for f in features]
            for index, (other, numbers) in enumerate(ends):
                source, _, target = numbers.partition("_")
                values = [cell[index][0] for cell in cells if index < len(cell)]
                value = next(filter(_is_telling, values), values[0] if values else "")
                yield (
                    row,
                    value,
                    other if source in ("", "0") else source,
                    row.id if target in ("", "0") else target,
                )

    def _word_layers(self, document: Document) -> None:
        index = {first: token for token, first in enumerate(document.word_starts)}
        tokens = {row.id: index[row.first] for row in self.rows if row.id == row.token}
        size = len(document.words)
        for layer in self.layers:
            for offset, feature in enumerate(layer.features):
                if name := _WORD_LAYERS.get(layer.name, {}).get(feature):
                    values = ["_"] * size
                    for row in self.rows:
                        if row.id in tokens and (items := _items(row.cells[layer.column + offset])):
                            values[tokens[row.id]] = items[0][0] or "_"
                    setattr(document, name, values if set(values) - {"_"} else None)
            if layer.kind == "RL" and layer.name == "Dependency":
                governors, relations = [-1] * size, ["_"] * size
                for row, value, source, _ in reversed(list(self._relations(layer))):
                    if source in tokens and row.id in tokens:
                        governors[tokens[row.id]] = -1 if source == row.id else tokens[source]
                        relations[tokens[row.id]] = value or "_"
                if max(governors, default=-1) >= 0:
                    document.governors, document.relations = governors, relations

    def _mentions(self, layer: _Layer, document: Document) -> dict[str, tuple[Mention, str]]:
        """The layer's annotations as mentions, each with its chain."""
        link = _feature(layer.features, _LINKS)
        type = _feature(layer.features, _TYPES) or next(
            (f for f in layer.features if f != link), ""
        )
        mentions = {}
        for key, span in self._spans(layer).items():
            try:
                mention = Mention(*standoff.tokens_at(document, span.first, span.last))
            except ValueError:
                self.source.warn(None, "annotations that cover no text are left out")
                continue
            mention.type = span.values.pop(type, None)
            mention.link = standoff.link_id(unquote(span.values.pop(link, "")))
            for name, value in span.values.items():
                mention.labels[f"{name}_feature" if name in (COREF, TYPE, LINK) else name] = value
            mentions[key] = mention, span.chain
        return mentions

    def _pairs(self, layer: _Layer, keys: list[str]) -> Iterator[tuple[int, int]]:
        index = {key: number for number, key in enumerate(keys)}
        whole = build.means_coreference(layer.name)
        for row, value, source, target in self._relations(layer):
            if not (whole or build.means_coreference(value)) or value.lower().startswith(
                _NOT_IDENTITY
            ):
                self.source.warn(None, "relations other than coreference are left out")
            elif source in index and target in index:
                yield index[source], index[target]
            else:
                self.faults.add(row.line, "a relation ends at no annotation", "Export it again.")

    def parse(self) -> Document:
        self._read_lines()
        document = self._document()
        self._word_layers(document)
        spans = [x for x in self.layers if x.kind == "SP" and x.name not in _WORD_LAYERS]
        relations = [x for x in self.layers if x.kind == "RL" and x.name != "Dependency"]
        chains = [x for x in self.layers if x.kind == "CH"][:1]

        def over(base: _Layer) -> list[_Layer]:
            return [x for x in relations if x.features and x.features[-1].endswith(f".{base.name}")]

        # Mentions are the spans that coreference connects, or else the named entities.
        spans.sort(
            key=lambda x: (
                not any(build.means_coreference(r.name) for r in over(x)),
                x.name != "NamedEntity",
            )
        )
        used = [*spans[:1], *chains, *(over(spans[0]) if spans and not chains else ())]
        for layer in self.layers:
            if layer not in used and layer.name not in (*_WORD_LAYERS, "Dependency"):
                self.source.warn(None, f"the layer {shown(layer.name)} is left out")
        found = self._mentions(spans[0], document) if spans else {}
        mentions = [mention for mention, _ in found.values()]
        tasks = {LINK} if any(mention.link for mention in mentions) else set()
        links = self._mentions(chains[0], document).values() if chains else ()
        if links:
            named, mentions = mentions, [mention for mention, _ in links]
            build.number_clusters(mentions, [chain for _, chain in links])
            build.apply_named(
                document, mentions, [(m.start, m.end, m.type) for m in named if m.type]
            )
            at = {(m.start, m.end): m for m in named}
            for mention in mentions:
                if other := at.get((mention.start, mention.end)):
                    mention.link, mention.labels = other.link, dict(other.labels)
        elif layers := [x for x in used if x.kind == "RL"]:
            pairs = [pair for layer in layers for pair in self._pairs(layer, list(found))]
            if pairs or any(build.means_coreference(layer.name) for layer in layers):
                build.join_clusters(mentions, pairs)
        self.faults.settle()
        return build.finish(document, mentions, tasks | build.annotated(mentions), self.source, 1)
