"""A document's entities: its mentions grouped, named, typed and linked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mtsp.document.model import Document, Mention
from mtsp.document.phrases import QUANTIFIERS, Grammar, Kind, Phrase

_SHOWN = 5


@dataclass(frozen=True, slots=True, repr=False)
class Entity:
    """Something that a document refers to, once or more."""

    name: str
    """Its fullest usual name, else its first description, else its first pronoun."""
    type: str | None
    """The type that most of its mentions have."""
    link: str | None
    """The knowledge-base id that most of its linked mentions have."""
    mentions: list[Mention]
    """In the order of the text."""
    representative: Mention
    """The mention that the name is taken from."""
    cluster: int | None = None
    """Its mentions' `cluster`, which means something only inside the document."""
    id: str | None = None
    """Its mentions' `entity`, which holds across documents, else its link."""

    def __repr__(self) -> str:
        known = {"type": self.type, "link": self.link}
        if self.id != self.link:
            known["id"] = self.id
        texts = [repr(mention.text) for mention in self.mentions[:_SHOWN]]
        if len(self.mentions) > _SHOWN:
            texts.append(f"... {len(self.mentions) - _SHOWN} more")
        fields = "".join(f"{key}={value!r}, " for key, value in known.items() if value is not None)
        return f"Entity({self.name!r}, {fields}mentions=[{', '.join(texts)}])"


def chains(document: Document) -> list[list[Mention]]:
    """The mentions of each entity, in the order of first mention.

    Mentions outside any cluster belong together only if they have the same link or entity id.
    """
    groups: dict[object, list[Mention]] = {}
    ordered = sorted(document.mentions, key=lambda mention: (mention.start, -mention.end))
    for index, mention in enumerate(ordered):
        key = mention.cluster
        groups.setdefault(
            (mention.entity or mention.link or (index,)) if key is None else key, []
        ).append(mention)
    return list(groups.values())


def representative(grammar: Grammar, phrases: Sequence[Phrase]) -> Phrase:
    """The phrase of a chain that names its entity best."""
    names = [phrase for phrase in phrases if phrase.kind is Kind.NAME]
    if names:
        return _fullest_name(grammar, names)
    return min(
        phrases,
        key=lambda phrase: (
            phrase.kind,
            phrase.predicate,
            grammar.word(phrase.start) in QUANTIFIERS,
            grammar.upos(phrase.head) == "NUM",
        ),
    )


def _fullest_name(grammar: Grammar, names: list[Phrase]) -> Phrase:
    """The commonest name, or a longer form of it.

    Starting from the commonest keeps one stray mention from renaming a long chain.
    """
    if len(names) == 1:
        return names[0]
    forms: dict[tuple[str, ...], list[Phrase]] = {}
    for name in names:
        words = tuple(map(grammar.word, range(name.start, name.end)))
        forms.setdefault(words[1:] if words[0] == "the" and words[1:] else words, []).append(name)
    usual = max(forms, key=lambda form: len(forms[form]))

    def extends_usual(form: tuple[str, ...]) -> bool:
        name = forms[form][0]
        capitals = [at for at in range(name.start, name.end) if grammar.is_proper(at)]
        if usual == ("".join(grammar.word(at)[:1] for at in capitals),) and len(capitals) > 1:
            return True
        return set(usual) < set(form) and len(capitals) == len(form)

    best = max(filter(extends_usual, forms), key=lambda form: len(forms[form]), default=usual)
    # A heading's capitals and a modifier's missing article ("US law") are not the usual spelling.
    return min(
        forms[best],
        key=lambda name: (
            grammar.text(name.start, name.end).isupper(),
            grammar.relation(name.head) == "compound",
        ),
    )


def _commonest(values: list[str | None]) -> str | None:
    """The first of the commonest values other than `None`."""
    if len(distinct := set(values) - {None}) < 2:
        return distinct.pop() if distinct else None
    counts = Counter(value for value in values if value is not None)
    return max(counts, key=counts.__getitem__)


def entity_of(grammar: Grammar, chain: list[Mention], names: list[Phrase]) -> Entity:
    """The entity of a chain, given `grammar.names(chain)`."""
    best = representative(grammar, names or [grammar.phrase(mention) for mention in chain])
    # The representative comes first in order to win ties.
    voters = [best.mention, *[mention for mention in chain if mention is not best.mention]]
    link = _commonest([mention.link for mention in voters])
    return Entity(
        name=grammar.text(best.start, best.end),
        type=_commonest([mention.type for mention in voters]),
        link=link,
        mentions=chain,
        representative=best.mention,
        cluster=best.mention.cluster,
        id=_commonest([mention.entity for mention in voters]) or link,
    )


def entities(document: Document) -> list[Entity]:
    """The entities of a document, in the order of first mention."""
    grammar = Grammar(document)
    return [entity_of(grammar, chain, grammar.names(chain)) for chain in chains(document)]
