"""Where a document's mentions differ from gold, for the view. Scores belong to `mtsp.metrics`."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from os.path import commonprefix

from mtsp.document.entities import Entity
from mtsp.document.model import COREF, LINK, TYPE, Document, Mention
from mtsp.errors import InputError

Span = tuple[int, int]


def _span(mention: Mention) -> Span:
    return mention.start_char, mention.end_char


def _tasks(document: Document) -> set[str]:
    """The document's tasks, also where it was put together by hand and does not list them."""
    tasks = set(document.tasks)
    for mention in document.mentions:
        values = {COREF: mention.cluster, TYPE: mention.type, LINK: mention.link}
        tasks.update(task for task, value in values.items() if value is not None)
    return tasks


def _offsets(document: Document, gold: Document) -> Callable[[int], int]:
    """Maps a character of the gold text to the document's. The two may differ in white space."""
    if document.text == gold.text:
        return lambda offset: offset
    ours, theirs = ("".join(text.split()) for text in (document.text, gold.text))
    if ours != theirs:
        same = len(commonprefix([ours, theirs]))  # noqa: RUF071 (texts, not paths)
        raise InputError(
            f"document {document.id!r} has {ours[same : same + 20]!r} where its gold document "
            f"has {theirs[same : same + 20]!r}",
            fix="Compare two annotations of the same text.",
        )
    target, source = (
        [at for at, character in enumerate(text) if not character.isspace()]
        for text in (document.text, gold.text)
    )
    return lambda offset: target[min(bisect_left(source, offset), len(target) - 1)]


@dataclass
class Comparison:
    """The gold entities, placed on the document's text, and the differences from them."""

    gold: list[Entity]
    faults: dict[Span, list[str]] = field(default_factory=dict)
    """What is wrong with each of the document's mentions that is not right."""
    missed: set[Span] = field(default_factory=set)
    partners: dict[int, int] = field(default_factory=dict)
    """For an entity of the document, the gold entity that shares most mentions. One to one."""
    counts: Counter[str] = field(default_factory=Counter)
    """The number of differences of each sort."""

    def add(self, mention: Mention, sort: str, detail: str = "") -> None:
        """Record a fault."""
        self.faults.setdefault(_span(mention), []).append(sort + detail)
        self.counts[sort] += 1


def compare(document: Document, entities: list[Entity], gold: Document) -> Comparison:
    """Match mentions by their exact characters, and compare the tasks that both sides have."""
    offset = _offsets(document, gold)
    result = Comparison(gold.entities)
    truth: dict[Span, tuple[int, Mention]] = {}
    for index, entity in enumerate(result.gold):
        entity.mentions[:] = [
            replace(m, start_char=offset(m.start_char), end_char=offset(m.end_char - 1) + 1)
            for m in entity.mentions
        ]
        truth.update((_span(mention), (index, mention)) for mention in entity.mentions)
    found = set(map(_span, document.mentions))
    result.missed = truth.keys() - found
    # A mention is not to blame for an antecedent that was never found.
    firsts = {
        next((span for span in map(_span, entity.mentions) if span in found), None)
        for entity in result.gold
    }
    tasks = _tasks(document) & _tasks(gold)
    overlaps: Counter[tuple[int, int]] = Counter()
    for index, entity in enumerate(entities):
        earlier: set[int] = set()
        for mention in entity.mentions:
            if _span(mention) not in truth:
                result.add(mention, "not in gold")
                continue
            owner, right = truth[_span(mention)]
            overlaps[index, owner] += 1
            if COREF in tasks and not earlier and _span(mention) not in firsts:
                result.add(mention, "antecedent missed")
            elif COREF in tasks and earlier and owner not in earlier:
                result.add(mention, "wrong antecedent")
            earlier.add(owner)
            if TYPE in tasks and right.type is not None and mention.type != right.type:
                result.add(mention, "wrong type", f" (gold: {right.type})")
            if LINK in tasks and mention.link != right.link:
                result.add(mention, "wrong link", f" (gold: {right.link or 'no link'})")
    if result.missed:
        result.counts["not found"] = len(result.missed)
    taken = set()
    for (index, owner), _ in overlaps.most_common():
        if index not in result.partners and owner not in taken:
            result.partners[index] = owner
            taken.add(owner)
    return result
