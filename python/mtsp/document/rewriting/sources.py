"""Which mention's words replace which, and how likely it is that the two are one entity."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from mtsp.document.entities import chains, representative
from mtsp.document.model import COREF, ENTITY, Document
from mtsp.document.phrases import (
    POSSESSIVES,
    QUANTIFIERS,
    THIRD_PERSON,
    Grammar,
    Kind,
    Phrase,
    word_set,
    words_of,
)
from mtsp.document.rewriting.names import Name, Namer, narrowed
from mtsp.document.rewriting.number import is_determined, is_plural_word

OWNERS = POSSESSIVES | word_set("hers theirs")
_THEY = words_of("They") & THIRD_PERSON
_GENDERS = {word: form.lower() for form in ("He", "She") for word in words_of(form) & THIRD_PERSON}
_NAMING = word_set("called named dubbed titled entitled nicknamed termed")
_LONGEST_NAME = 16
"""In tokens. It also keeps the result's length linear in the text's."""
_TRUSTED = 0.9
"""A mention that is less surely of its entity lends its words only if no other is surer."""


class Target(NamedTuple):
    """A mention that may be replaced."""

    phrase: Phrase
    name: Name
    confidence: float


def is_calibrated(document: Document) -> bool:
    """Whether a model has said how surely each mention belongs to its entity's name."""
    return any(ENTITY in mention.confidence for mention in document.mentions)


def has_first_rules(document: Document) -> bool:
    """Whether a model without that confidence predicted it. Its rewritten text never changes."""
    rated = any(COREF in mention.confidence for mention in document.mentions)
    return rated and not is_calibrated(document)


def link_confidence(phrase: Phrase) -> float:
    """That of the link to the mention's antecedent. An annotation is certain."""
    return phrase.mention.confidence.get(COREF, 1.0)


def _trust(phrase: Phrase) -> float:
    return phrase.mention.confidence.get(ENTITY, 1.0)


class Sources:
    """Finds a document's targets."""

    def __init__(self, grammar: Grammar, first_rules: bool) -> None:
        self._grammar, self._first_rules = grammar, first_rules
        self._calibrated = is_calibrated(grammar.document)
        found = [list(map(grammar.phrase, chain)) for chain in chains(grammar.document)]
        self.chains = found if first_rules else [[narrowed(grammar, p) for p in c] for c in found]
        self._namer = Namer(grammar, self.chains, first_rules)

    def targets(self) -> Iterator[Target]:
        for number, chain in enumerate(self.chains):
            if len(chain) > 1:
                yield from self._of_chain(chain, number)

    def _of_chain(self, chain: list[Phrase], number: int) -> Iterator[Target]:
        """Pairs phrases with the entity's name or, if it has none, with its latest description."""
        grammar = self._grammar
        pronouns = Counter(grammar.word(p.start) for p in chain if p.kind is Kind.PRONOUN)
        they = not _THEY.isdisjoint(pronouns)
        genders = Counter(_GENDERS[word] for word in pronouns.elements() if word in _GENDERS)
        lenders = self._lenders(chain, they)
        if not lenders or not self._can_stand_in(best := representative(grammar, lenders), they):
            return
        tied, lending = self._tied(chain, best), set(map(id, lenders))
        name = self._namer.name(best, number, they, bool(genders))

        # A document does not say which mention is whose antecedent, so the path between two
        # mentions is taken to run through all that lie between them. A repeated name starts anew.
        links = list(map(link_confidence, chain))
        place = next(index for index, phrase in enumerate(chain) if phrase is best)
        before = list(accumulate(links[place:0:-1], min, initial=1.0))[::-1]
        moved, since = False, 1.0
        for index, phrase in enumerate(chain):
            since = 1.0 if index == place and not moved else min(since, links[index])
            if phrase.kind is Kind.NAME and phrase.mention.text == best.mention.text:
                moved, since = True, 1.0
            if phrase.kind is not Kind.PRONOUN and best.kind is not Kind.NAME:
                if (
                    id(phrase) in lending
                    and self._can_stand_in(phrase, they)
                    and (index not in tied or phrase is best)
                    and not self._is_poorer(phrase, name)
                ):
                    name = self._namer.name(phrase, number, they, bool(genders))
                    moved, since = True, 1.0
            elif (
                index not in tied
                and not phrase.mention.parts
                and (phrase.kind is not Kind.PRONOUN or phrase.end - phrase.start == 1)
                and not self._is_stray(phrase, genders)
            ):
                if ENTITY in phrase.mention.confidence:
                    confidence = min(_trust(phrase), _trust(name.phrase))
                else:
                    confidence = since if moved or index > place else before[index]
                yield Target(phrase, name, confidence)

    def _lenders(self, chain: list[Phrase], they: bool) -> list[Phrase]:
        """The phrases from which the words may come."""
        if self._first_rules:
            return chain
        clean = [p for p in chain if p.kind <= Kind.BARE and self._namer.is_clean(p)]
        if self._calibrated and clean:
            bar = min(_TRUSTED, max(map(_trust, clean)))
            return [phrase for phrase in clean if _trust(phrase) >= bar]
        return clean

    def _is_poorer(self, phrase: Phrase, name: Name) -> bool:
        """A heading or a modifier lacks the article that a sentence needs: "trend", "the trend"."""
        grammar = self._grammar
        if self._first_rules or is_determined(grammar, phrase):
            return False
        return grammar.relation(phrase.head) == "compound" or (
            grammar.word(phrase.head) == grammar.word(name.phrase.head)
            and is_determined(grammar, name.phrase)
            and not is_plural_word(grammar, phrase.head)
        )

    def _is_stray(self, phrase: Phrase, genders: Counter[str]) -> bool:
        """Whether it is a "he" among "she"s, or the reverse."""
        gender = _GENDERS.get(self._grammar.word(phrase.start))
        if self._first_rules or gender is None or not phrase.mention.confidence:
            return False
        return 2 * genders[gender] <= genders.total()

    def _can_stand_in(self, phrase: Phrase, they: bool) -> bool:
        if phrase.end - phrase.start > _LONGEST_NAME or phrase.kind > Kind.BARE:
            return False
        if phrase.kind is Kind.NAME:
            return True
        # "Analysts ... they" is a plural noun; "runs ... it" is a verb.
        if phrase.kind is Kind.BARE and not (they and is_plural_word(self._grammar, phrase.head)):
            return False
        # "Every child hugged their toy" does not mean "every child's toy".
        return not phrase.predicate and self._grammar.word(phrase.start) not in QUANTIFIERS

    def _tied(self, chain: list[Phrase], best: Phrase) -> set[int]:
        """The phrases that are inside, beside or equated with another of their chain."""
        tied = set()
        reach = 0
        for index, (first, second) in enumerate(pairwise(chain)):
            reach = max(reach, first.mention.end)
            if second.mention.start < reach:
                tied.add(index + 1)
            elif second.mention.start - first.mention.end > 3:
                continue
            elif not self._first_rules and self._gives_name(first, second):
                tied.add(index)
            elif not self._first_rules and self._resumes(first, second):
                tied.add(index + 1)
            elif self._equates(first, second):
                tied.add(index + 1)
                # "She is a baker" becomes "Marta is a baker", but "She is Marta" must stay.
                repeats = second.kind is Kind.NAME or second is best
                if repeats or not second.predicate:
                    tied.add(index)
        return tied

    def _gives_name(self, first: Phrase, second: Phrase) -> bool:
        """As in "it is called Norvik", "her name is Ada" and "we call it Norvik"."""
        between = map(self._grammar.word, range(first.mention.end, second.mention.start))
        return second.kind is Kind.NAME and not (_NAMING | {"name"}).isdisjoint(between)

    def _resumes(self, first: Phrase, second: Phrase) -> bool:
        """Whether a pronoun takes up the phrase that opened its sentence: "Jo, he's leaving"."""
        grammar = self._grammar
        return (
            first.kind is not Kind.PRONOUN
            and grammar.word(second.start) in ("he", "she", "it", "they")
            and second.mention.start == first.mention.end + 1
            and grammar.word(first.mention.end) == ","
            and (
                grammar.relation(first.head) == "dislocated"
                or grammar.opens_sentence(first.mention.start)
            )
        )

    def _equates(self, first: Phrase, second: Phrase) -> bool:
        word = self._grammar.word
        between = range(first.mention.end, second.mention.start)
        if word(second.start) in OWNERS and second.kind is Kind.PRONOUN:
            return False
        if second.predicate:
            return True
        if second.kind is Kind.PRONOUN and word(second.start) in THIRD_PERSON:
            # After a comma a pronoun opens a new clause: "When we met Ada, she smiled".
            return not between
        return all(word(token) in (",", "(", ":", "-", "--", "–", "—") for token in between)
