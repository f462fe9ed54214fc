"""The named and the linked entities of one document, with what matching them will need."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from statistics import fmean

from mtsp.document import Document, Entity, Mention, spelling
from mtsp.document.entities import chains, entity_of
from mtsp.document.model import COREF, TYPE
from mtsp.document.names import Name
from mtsp.document.phrases import Grammar, Phrase, word_set
from mtsp.outputs.entities import people

LONG = 2000
"""Beyond so many tokens a model loses sight of people, and starts a second chain for them."""

_PLACES = word_set("place location loc gpe fac facility")
_SURE = 0.8
"""The confidence from which the type of a one-word name is believed."""
_COMPANY = 10


@dataclass(slots=True)
class Sighting:
    """One chain of one document."""

    document: int
    """The document's number in the corpus."""
    label: str
    """Its name as a table shows it."""
    forms: dict[str, int]
    """Each of its names as written, and how often."""
    mentions: int
    type: str | None
    link: str | None
    name: Name | None
    """In normal form, and with no type where that is in doubt."""
    title: str = ""
    profile: people.Profile | None = None
    """Only a person has one."""
    company: frozenset[str] = frozenset()
    """The other main names of the document, apart from places."""
    places: frozenset[str] = frozenset()
    certainty: float | None = None
    """A model's confidence in the type. An annotator's type has none."""
    is_distinct: bool = False
    """Whether it is trusted to be another person than the document's other chains."""
    quotations: int = 0
    """How many it speaks."""
    quoted_words: int = 0
    number: int = 0
    """Counts the sightings of the corpus."""

    @property
    def block(self) -> str:
        """What all the names that it could match have in common."""
        if self.name is None:
            return f"\n{self.link}"
        return self.name.words[-1] if self.profile else " ".join(self.name.core)

    def other_reading(self) -> "Sighting | None":
        """A person as a thing or a thing as a person, where a model may have confused the two."""
        if self.name is None or self.certainty is None:
            return None
        is_word = len(self.name.words) == 1
        if self.profile is None:
            name = None if is_word else Name.of(self.label, "person")
            return replace(self, name=name, profile=people.Profile()) if name else None
        is_shown = self.title or self.profile.genders or self.profile.fields
        if is_shown or (is_word and self.certainty >= _SURE):
            return None
        name = Name.of(self.label, None)
        return replace(self, name=name, profile=None) if name else None


def _is_coordination(grammar: Grammar, phrase: Phrase, edges: Counter[int]) -> bool:
    """Whether "Ada and Bo" is two entities, as "Marks and Spencer" is not."""
    words = map(grammar.word, range(phrase.start, phrase.end))
    return not {"and", "or"}.isdisjoint(words) and edges[phrase.mention.end] > 1


def _sighting(grammar: Grammar, number: int, entity: Entity, names: list[Phrase]) -> Sighting:
    chain, type = entity.mentions, entity.type
    forms = Counter(grammar.text(phrase.start, phrase.end) for phrase in names)
    name = Name.of(entity.name, type) if names else None
    label = entity.name.removeprefix("the ")
    found = Sighting(number, label, dict(forms), len(chain), type, entity.link, name)
    if name is None:
        return found
    if TYPE in entity.representative.confidence:
        found.certainty = fmean(mention.confidence.get(TYPE, 1) for mention in chain)
    own, untyped = people.titled(entity.name), replace(name, type=None)
    if name.person and untyped.core != untyped.words:
        # It ends in a company's legal form.
        found.name = untyped
    elif name.person or (type is None and (own.title or people.gender(grammar, chain))):
        found.name = name = Name.of(own.name, "person") or name
        found.title, found.profile = own.title, people.profile(grammar, chain, names, own, name)
        found.label = own.label
    elif (found.certainty or 1) < _SURE:
        found.name = untyped
    return found


def _complete_names(found: list[Sighting]) -> None:
    """Gives "Ada" and "Miss Lane" the name of the one Ada Lane whom the document calls so."""
    owners = defaultdict[tuple[str, str], dict[tuple[str, ...], Name]](dict)
    persons = [(own, own.name) for own in found if own.profile and own.name]
    for sighting, name in persons:
        if len(name.words) > 1:
            titles = (people.titled(form) for form in sighting.forms)
            keys = [
                (t.title, name.words[-1]) for t in titles if t.name.casefold() == name.words[-1]
            ]
            for key in ("", name.words[0]), ("", name.words[-1]), *keys:
                owners[key].setdefault(name.core, name)
    for sighting, name in persons:
        if len(name.words) == 1 and len(fitting := owners[sighting.title, name.words[0]]) == 1:
            (sighting.name,) = fitting.values()


def _speech(document: Document) -> dict[int | None, list[int]]:
    """For each cluster, the number of words in each quotation that it speaks."""
    spoken = defaultdict[int | None, list[int]](list)
    for own in document.quotations:
        if own.speaker is not None:
            start, end = (
                bisect_left(document.word_starts, at) for at in (own.start_char, own.end_char)
            )
            said = spelling.phrase(document, start, end).split()
            spoken[own.speaker].append(sum(any(map(str.isalnum, word)) for word in said))
    return spoken


def sightings(document: Document, number: int) -> list[tuple[Sighting, list[Mention]]]:
    """Each chain that has a name or a link, with its mentions."""
    grammar, spoken, found = Grammar(document), _speech(document), []
    ends = Counter(mention.end for mention in document.mentions)
    for chain in chains(document):
        names = [own for own in grammar.names(chain) if not _is_coordination(grammar, own, ends)]
        if names or any(mention.link for mention in chain):
            sighting = _sighting(grammar, number, entity_of(grammar, chain, names), names)
            said = spoken.get(chain[0].cluster, ())
            sighting.quotations, sighting.quoted_words = len(said), sum(said)
            if sighting.name or sighting.link:
                found.append((sighting, chain))
    ranked = sorted((own for own, _ in found), key=lambda own: -own.mentions)
    if is_long := len(document.words) > LONG:
        _complete_names(ranked)
    company, places = list[str](), list[str]()
    for own in ranked:
        if own.name:
            (places if (own.type or "").lower() in _PLACES else company).append(own.block)
    for own in ranked:
        if own.profile:
            own.company = frozenset(company[:_COMPANY]) - {own.block}
            own.places = frozenset(places[:_COMPANY])
            # A model's second chain of one name is a slip, unless the text describes it too.
            is_trusted = own.certainty is None or bool(own.profile.fields or own.profile.anchors)
            own.is_distinct = COREF in document.tasks and is_trusted and not is_long
    return found


def acronyms(sighting: Sighting) -> set[str]:
    """The blocks of the acronyms that a document uses for this name."""
    if sighting.name is None or sighting.profile:
        return set()
    written = (Name.of(form, None) for form in sighting.forms)
    return {own.words[0] for own in written if own and own.acronym} & sighting.name.short_forms
