"""The entities of a corpus. Sightings wait on disk, and are matched a name at a time."""

import pickle
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from mtsp.document import Document, Mention, spelling
from mtsp.errors import InputError, OutputError
from mtsp.outputs.entities.matching import grouped
from mtsp.outputs.entities.people import titled
from mtsp.outputs.entities.sightings import Sighting, acronyms, sightings

CONTEXTS = 200_000
"""The most mentions that are shown in context, over all entities."""

_OTHER_NAMES = 20
_AROUND = 10
"""Tokens on each side of a mention in its context."""
_LONGEST = 200
"""Characters in each part of a context."""
_TABLES = """
    CREATE TABLE sightings (block, other_block, spelling, vote, value);
    CREATE TABLE labels (label PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE acronyms (short, long, PRIMARY KEY (short, long)) WITHOUT ROWID;
    CREATE TABLE linked (link, value);
    CREATE TABLE entities (documents, mentions, name, value);
    CREATE TABLE contexts (sighting INTEGER PRIMARY KEY, value);
"""
# A sighting takes its other reading if the corpus votes that its name is a person's, or is not.
_BY_BLOCK = """
    WITH votes AS (SELECT spelling, sum(vote) AS total FROM sightings GROUP BY spelling),
    judged AS (
        SELECT *, vote * total < 0 AND other_block NOT NULL AS is_outvoted
        FROM sightings JOIN votes USING (spelling)
    )
    SELECT CASE WHEN is_outvoted THEN other_block ELSE coalesce(long, block) END AS name,
        is_outvoted, value FROM judged
    LEFT JOIN (SELECT short, long FROM acronyms GROUP BY short HAVING count(*) = 1) ON short = block
    ORDER BY name
"""

Context = tuple[str, str, str]
"""The words before a mention, the mention, and the words after it."""


class Row(NamedTuple):
    """An entity of the corpus."""

    name: str
    type: str | None
    link: str | None
    other_names: list[str]
    mentions: int
    documents: dict[int, int]
    """Its mentions in each document, by the document's number."""
    sightings: list[tuple[int, int]]
    """The number of each, and of its document."""
    quotations: int
    quoted_words: int


@dataclass(slots=True)
class _Tally:
    labels: Counter[tuple[int, str]] = field(default_factory=Counter)
    """With their rank: a description, an acronym or a person's one word, or a whole name."""
    forms: Counter[str] = field(default_factory=Counter)
    types: Counter[str] = field(default_factory=Counter)
    documents: Counter[int] = field(default_factory=Counter)
    sightings: list[tuple[int, int]] = field(default_factory=list)
    quotations: int = 0
    quoted_words: int = 0

    def add(self, own: Sighting) -> None:
        is_part = " " not in titled(own.label).name if own.profile else own.label.isupper()
        self.labels[bool(own.forms) * (2 - is_part), own.label] += own.mentions
        self.forms.update(own.forms)
        if own.type is not None:
            self.types[own.type] += own.mentions
        self.documents[own.document] += own.mentions
        self.sightings.append((own.number, own.document))
        self.quotations += own.quotations
        self.quoted_words += own.quoted_words

    def row(self, link: str | None, is_label: Callable[[str], bool]) -> Row:
        """`is_label` says whether any chain of the corpus goes by a name."""

        def merit(label: tuple[int, str]) -> tuple[int, bool, int]:
            return label[0], not label[1].isupper(), self.labels[label]

        name = max(self.labels, key=merit)[1]
        spellings = {_folded(name): name}
        own = {word for _, label in self.labels for word in _words(label)}
        for form, _ in self.forms.most_common():
            # Another entity's name, with no word in common, is a slip of coreference.
            if not (own.isdisjoint(_words(form)) and is_label(form)):
                spellings.setdefault(_folded(form), form.removeprefix("the "))
        others = list(spellings.values())[1 : _OTHER_NAMES + 1]
        type = max(self.types, key=self.types.__getitem__, default=None)
        documents = dict(sorted(self.documents.items()))
        places = self.documents.total(), documents, sorted(self.sightings)
        return Row(name, type, link, others, *places, self.quotations, self.quoted_words)


def _folded(name: str) -> str:
    return name.casefold().removeprefix("the ")


def _words(name: str) -> list[str]:
    return _folded(name).replace(".", "").split()


def _context(document: Document, mention: Mention) -> Context:
    first, last = max(mention.start - _AROUND, 0), min(mention.end + _AROUND, len(document.words))
    end = min(mention.end, mention.start + 4 * _AROUND)
    before = [*spelling.pieces(document, first, mention.start + 1)][:-1]
    after = [*spelling.pieces(document, end - 1, min(last, end + _AROUND))][1:]
    own = spelling.phrase(document, mention.start, end)
    return "".join(before)[-_LONGEST:], own[:_LONGEST], "".join(after)[:_LONGEST]


def _key(text: str) -> bytes:
    return text.encode(errors="replace")


def _reading(is_outvoted: bool, stored: bytes) -> Sighting:
    sighting: Sighting = pickle.loads(stored)
    return (is_outvoted and sighting.other_reading()) or sighting


class Census:
    """Takes documents through `add`, and after `match` gives its `rows`."""

    def __init__(self, store: sqlite3.Connection, with_contexts: bool) -> None:
        self.ids: list[str] = []
        """The documents' ids, by number."""
        self._store, self._with_contexts = store, with_contexts
        self._sightings = self._kept = 0
        store.executescript(_TABLES)

    def _put(self, table: str, *values: Any) -> None:
        marks = ", ".join("?" * len(values))
        last = pickle.dumps(values[-1])
        self._store.execute(f"INSERT INTO {table} VALUES ({marks})", (*values[:-1], last))

    def _groups(self, query: str) -> Iterator[tuple[bytes, Iterator[Any]]]:
        return groupby(self._store.execute(query), itemgetter(0))

    def add(self, document: Document) -> None:
        for sighting, chain in sightings(document, len(self.ids)):
            sighting.number = self._sightings = self._sightings + 1
            other, name = sighting.other_reading(), sighting.name
            spelled = _key(" ".join(replace(name, type=None).core) if name else "")
            vote = (sighting.certainty or 1) * (1 if sighting.profile else -1)
            blocks = _key(sighting.block), other and _key(other.block)
            self._put("sightings", *blocks, spelled, vote, sighting)
            label = _key(_folded(sighting.label))
            self._store.execute("INSERT OR IGNORE INTO labels VALUES (?)", (label,))
            pairs = ((_key(short), _key(sighting.block)) for short in acronyms(sighting))
            self._store.executemany("INSERT OR IGNORE INTO acronyms VALUES (?, ?)", pairs)
            if self._with_contexts:
                # Once there are more than a page can show, each document adds only a few.
                kept = chain[: max(CONTEXTS - self._kept, 2)]
                self._put("contexts", sighting.number, [_context(document, own) for own in kept])
                self._kept += len(kept)
        self.ids.append(document.id)

    def _is_label(self, name: str) -> bool:
        query = "SELECT 1 FROM labels WHERE label = ?"
        return bool(self._store.execute(query, (_key(_folded(name)),)).fetchone())

    def _keep(self, members: Iterable[Sighting], link: str | None) -> None:
        tally = _Tally()
        for sighting in members:
            tally.add(sighting)
        row = tally.row(link, self._is_label)
        self._put("entities", len(row.documents), row.mentions, _key(row.name), row)

    def match(self) -> None:
        for _, block in self._groups(_BY_BLOCK):
            for group in grouped(_reading(*row[1:]) for row in block):
                if group.link is None:
                    self._keep(group.sightings, None)
                else:
                    # Its other names are in other blocks.
                    self._put("linked", _key(group.link), group.sightings)
        for link, parts in self._groups("SELECT link, value FROM linked ORDER BY link"):
            self._keep((own for _, part in parts for own in pickle.loads(part)), link.decode())

    def __len__(self) -> int:
        return int(self._store.execute("SELECT count(*) FROM entities").fetchone()[0])

    def rows(self) -> Iterator[Row]:
        """The entities, those in most documents first."""
        query = "SELECT value FROM entities ORDER BY documents DESC, mentions DESC, name, rowid"
        return (pickle.loads(value) for (value,) in self._store.execute(query))

    def contexts(self, row: Row, most: int) -> dict[int, list[Context]]:
        """Up to `most` of an entity's mentions, by document, from as many documents as can be."""
        query = "SELECT value FROM contexts WHERE sighting = ?"
        found = [
            (turn, document, context)
            for number, document in row.sightings[:most]
            for turn, context in enumerate(
                pickle.loads(self._store.execute(query, (number,)).fetchone()[0])
            )
        ]
        chosen = sorted(sorted(range(len(found)), key=lambda at: found[at][0])[:most])
        contexts = defaultdict[int, list[Context]](list)
        for at in chosen:
            contexts[found[at][1]].append(found[at][2])
        return contexts


@contextmanager
def census(
    documents: Document | Iterable[Document], with_contexts: bool = False
) -> Iterator[Census]:
    """Reads the documents once. With `with_contexts`, it keeps their mentions' contexts too."""
    try:
        # Without a name, it is a file that goes with the connection, even after a kill.
        with closing(sqlite3.connect("")) as store:
            found, is_analysed = Census(store, with_contexts), False
            for document in [documents] if isinstance(documents, Document) else documents:
                if not isinstance(document, Document):
                    kind = type(document).__name__
                    fix = "Give what a model returns, or what mtsp.read yields."
                    raise InputError(f"entities are found in documents, not in {kind}", fix=fix)
                is_analysed |= bool(document.tasks or document.mentions)
                found.add(document)
            if found.ids and not is_analysed:
                raise InputError(
                    f"no document has mentions (the first is {found.ids[0]!r})",
                    fix="Give the JSON Lines that `mtsp predict` writes.",
                )
            found.match()
            yield found
    except sqlite3.OperationalError as error:
        fix = "Make room for it, or set TMPDIR to a folder that has some."
        raise OutputError(f"cannot keep a temporary file: {error}", fix=fix) from None
