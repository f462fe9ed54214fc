"""What every retrieval framework needs: texts or their chunks, rewritten, with their entities."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mtsp.atomic import StrPath
from mtsp.document import Document, Entity
from mtsp.document.entities import chains, entity_of
from mtsp.document.phrases import Grammar
from mtsp.document.resolve import check_confidence
from mtsp.errors import ConfigError
from mtsp.kb import KnowledgeBase
from mtsp.model.model import Model, load

METADATA = ("entities", "entity_types", "entity_links")


class Chunk(NamedTuple):
    """A rewritten text, and the named or linked entities that it refers to."""

    text: str
    entities: list[Entity]

    @property
    def metadata(self) -> dict[str, list[str]]:
        """Parallel lists of strings, which more vector stores take than nested values."""
        columns = [(e.name, e.type or "", e.link or "") for e in self.entities]
        return {key: [row[at] for row in columns] for at, key in enumerate(METADATA)}


def open_model(model: Model | StrPath | None, kb: KnowledgeBase | StrPath | None) -> Model:
    """The model, loaded unless it is loaded."""
    if not isinstance(model, Model):
        return load(model, kb=kb)
    if kb is not None:
        raise ConfigError("a loaded model has its own kb", fix="Give kb to mtsp.load.")
    return model


def located(text: str, chunks: Sequence[str]) -> Iterator[tuple[int, int] | None]:
    """Where each of a splitter's chunks lies. They may overlap, and differ in white space."""
    places = [found.start() for found in re.finditer(r"\S", text)]
    squeezed, start, end = "".join(text.split()), -1, 0
    for chunk in ("".join(chunk.split()) for chunk in chunks):
        # Where text repeats, the place with the least overlap, and else with the least gap.
        at = squeezed.rfind(chunk, start + 1, end + len(chunk))
        at = squeezed.find(chunk, start + 1) if at < 0 or at + len(chunk) <= end else at
        at = squeezed.find(chunk) if at < 0 else at
        if at < 0 or not chunk:
            yield None
        else:
            start, end = at, at + len(chunk)
            yield places[start], places[end - 1] + 1


class _Entities:
    """Finds the entities that a stretch of a document surely refers to."""

    def __init__(self, document: Document, sure: set[int]) -> None:
        grammar, self._found = Grammar(document), []
        for chain in chains(document):
            names = grammar.names(chain)
            if names or any(mention.link for mention in chain):
                entity, named = entity_of(grammar, chain, names), {id(p.mention) for p in names}
                own = (
                    m for m in chain if (m.link and not names) or id(m) in named or id(m) in sure
                )
                self._found += [(mention.start_char, entity) for mention in own]
        self._found.sort(key=lambda pair: pair[0])

    def within(self, start: int, end: int) -> list[Entity]:
        first, last = (bisect_left(self._found, at, key=lambda p: p[0]) for at in (start, end))
        return list({(e.name, e.link): e for _, e in self._found[first:last]}.values())


@dataclass(frozen=True)
class Rewriter:
    """A model, and the options of `Document.replacements`."""

    model: Model
    nouns: bool
    min_confidence: float | None
    threads: int

    def __post_init__(self) -> None:
        check_confidence(self.min_confidence)

    def _entities(self, document: Document) -> _Entities:
        changes = document.replacements(min_confidence=self.min_confidence)
        return _Entities(document, {id(change.mention) for change in changes})

    def whole(self, texts: Sequence[str]) -> Iterator[Chunk]:
        """Each text with all its replacements."""
        for document in self.model.predict(texts, threads=self.threads):
            text = document.resolved_text(nouns=self.nouns, min_confidence=self.min_confidence)
            yield Chunk(text, self._entities(document).within(0, len(document.text)))

    def split(self, texts: Sequence[str], chunks: Sequence[Sequence[str]]) -> Iterator[Chunk]:
        """The chunks of each text, which name an entity once, with the whole text as context.

        A chunk that the splitter has reworded is not found in its text, and is read alone.
        """
        predicted = self.model.predict(texts, threads=self.threads)
        for document, own in zip(predicted, chunks, strict=True):
            places, entities = list(located(document.text, own)), self._entities(document)
            found = [place for place in places if place]
            rewritten = iter(
                document.resolved_passages(
                    found, nouns=self.nouns, min_confidence=self.min_confidence
                )
            )
            for chunk, place in zip(own, places, strict=True):
                if place is None:
                    yield from self.whole([chunk])
                else:
                    yield Chunk(next(rewritten), entities.within(*place))
