"""Corpus-wide entity ids: the link where there is one, else a NIL cluster found by rule sieves."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from mtsp.document import Document, Mention
from mtsp.document.entities import chains, entity_of
from mtsp.document.model import COREF
from mtsp.document.names import Key, Name
from mtsp.document.phrases import Grammar

_NEIGHBOURS = 20
_NAMESAKES = 20


@dataclass(slots=True)
class _Cluster:
    id: str
    name: Name
    """The fullest name so far."""
    neighbours: frozenset[str]
    """The main names of the last document that mentioned it."""


class Cast(NamedTuple):
    """All that the sieves need of a document. Another process can work it out."""

    names: list[Name | None]
    """That of each chain without a link."""
    neighbours: frozenset[str]
    """The document's main names and links."""
    apart: bool
    """Whether its chains are known to be different entities."""


def cast_of(document: Document) -> tuple[Cast, list[list[Mention]]]:
    """Set `entity` in the linked chains, and return the others with their description."""
    # The head of a span that was not detected is annotation: it stays, and decides nothing.
    declared = [
        (mention, mention.head)
        for mention in document.mentions
        if mention.head is not None and "mention" not in mention.confidence
    ]
    for mention, _ in declared:
        mention.head = None
    for mention in document.mentions:
        mention.entity = None
    grammar = Grammar(document)
    found = [_describe(grammar, chain) for chain in chains(document)]
    for mention, head in declared:
        mention.head = head

    main = [(-len(chain), link, name) for chain, link, name in found if name is not None]
    main.sort(key=itemgetter(0))
    neighbours = frozenset(link or " ".join(name.core) for _, link, name in main[:_NEIGHBOURS])
    names, unlinked = [], []
    for chain, link, name in found:
        if link is None:
            names.append(name)
            unlinked.append(chain)
        else:
            for mention in chain:
                mention.entity = mention.link or link
    return Cast(names, neighbours, COREF in document.tasks), unlinked


class NilClusterer:
    """Gives every mention a corpus-wide `entity`, one document at a time.

    A chain without a link joins an earlier document's cluster by the first sieve that finds one:

    1. the same name, apart from case, accents, punctuation, an article and a form of address;
    2. the same name, apart from middle names or a legal form;
    3. a surname or an acronym, if only one cluster fits and the documents share another name.

    Types must agree, and chains that a document keeps apart stay apart. An id is never revised, so
    the result depends on the order of the documents. Only names are kept, and beyond `capacity`
    the one that has gone unused longest is forgotten.
    """

    def __init__(self, capacity: int = 200_000, prefix: str = "NIL") -> None:
        self._capacity, self._prefix = capacity, prefix
        self._count = 0
        self._index: OrderedDict[Key, list[_Cluster]] = OrderedDict()

    def assign(self, document: Document) -> Document:
        """Set `entity` on each of the document's mentions, and return the document."""
        cast, unlinked = cast_of(document)
        for chain, id in zip(unlinked, self.ids(cast), strict=True):
            for mention in chain:
                mention.entity = id
        return document

    def ids(self, cast: Cast) -> list[str]:
        """The id of each unlinked chain of the next document."""
        ids, taken = [], set[str]()
        for name in cast.names:
            if name is None:
                ids.append(self._new_id())
            else:
                ids.append(self._place(name, cast.neighbours, taken))
                if cast.apart:
                    taken.add(ids[-1])
        return ids

    def _new_id(self) -> str:
        self._count += 1
        return f"{self._prefix}{self._count:05d}"

    def _place(self, name: Name, neighbours: frozenset[str], taken: set[str]) -> str:
        cluster = next(self._sieves(name, neighbours, taken), None)
        if cluster is None:
            cluster = _Cluster(self._new_id(), name, neighbours)
        elif len(name.words) > len(cluster.name.words):
            cluster.name = name
        cluster.neighbours = neighbours
        for key in (name.core, *(("", form) for form in sorted(name.short_forms))):
            namesakes = self._index.setdefault(key, [])
            if not any(other is cluster for other in namesakes):
                namesakes.append(cluster)
                del namesakes[:-_NAMESAKES]
            self._index.move_to_end(key)
        while len(self._index) > self._capacity:
            self._index.popitem(last=False)
        return cluster.id

    def _sieves(
        self, name: Name, neighbours: frozenset[str], taken: set[str]
    ) -> Iterator[_Cluster]:
        def under(key: Key) -> list[_Cluster]:
            return [
                c for c in self._index.get(key, ()) if c.id not in taken and name.agrees(c.name)
            ]

        if name.short:
            fitting = under(name.words) + under(("", name.words[0]))
        else:
            namesakes = under(name.core)
            yield from (cluster for cluster in namesakes if cluster.name.words == name.words)
            yield from namesakes
            fitting = [c for form in name.short_forms for c in under((form,)) if c.name.short]
        own = {" ".join(name.core), *name.short_forms}
        supported = {
            cluster.id: cluster
            for cluster in fitting
            if (cluster.neighbours & neighbours) - own - {" ".join(cluster.name.core)}
        }
        if len(supported) == 1:
            yield from supported.values()


def clustered(documents: Iterable[Document], prefix: str | None = "NIL") -> Iterator[Document]:
    """The documents, with ids that hold among them alone; without a `prefix`, as they are."""
    assign = None if prefix is None else NilClusterer(prefix=prefix).assign
    return (assign(document) if assign else document for document in documents)


def _describe(
    grammar: Grammar, chain: list[Mention]
) -> tuple[list[Mention], str | None, Name | None]:
    """A chain with its link and its name. Most have neither, and need no analysis."""
    if names := grammar.names(chain):
        entity = entity_of(grammar, chain, names)
        return chain, entity.link, Name.of(entity.name, entity.type)
    link = None
    for mention in chain:
        if mention.link is not None:
            if link not in (None, mention.link):
                return chain, entity_of(grammar, chain, names).link, None
            link = mention.link
    return chain, link, None
