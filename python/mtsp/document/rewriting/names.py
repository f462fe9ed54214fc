"""The shortest words of a mention that still tell its entity from the document's others."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from mtsp.document.phrases import (
    CONJUNCTIONS,
    LONGEST,
    PREPOSITIONS,
    RELATIVES,
    Grammar,
    Kind,
    Phrase,
    word_set,
)
from mtsp.document.rewriting.number import is_determined, is_plural, is_plural_word

# Alone with one name, these are how the person is known: "Mrs Bennet", "Queen Anne".
_FORMS_OF_ADDRESS = word_set(
    "mr mrs ms mx miss madam madame monsieur sir dame lord lady master king queen prince princess "
    "emperor empress count countess baron baroness duchess sheikh sultan pope father sister "
    "brother aunt uncle"
)
_OFFICES = word_set(
    "dr doctor prof professor president chancellor premier minister secretary senator sen rep "
    "representative congressman congresswoman governor gov mayor councillor ambassador speaker "
    "commissioner judge justice attorney prosecutor sheriff detective inspector officer constable "
    "general gen colonel col lieutenant lt captain capt sergeant sgt corporal cpl admiral "
    "commander rev reverend pastor bishop archbishop cardinal rabbi imam chief ceo cfo cto coo "
    "chairman chairwoman chair director manager executive founder leader coach editor spokesman "
    "spokeswoman spokesperson treasurer superintendent principal nurse agent "
    "actor actress singer author writer poet artist journalist lawyer striker goalkeeper"
)
_BEFORE_ROLE = word_set("former ex retired then acting veteran fellow")
_NAME_SUFFIXES = word_set("jr sr ii iii iv")
_WHEREABOUTS = word_set("in from near")
_AMOUNTS = word_set("some several many most few numerous various certain multiple")
_NUMBERS = word_set("two three four five six seven eight nine ten eleven twelve")
_HESITATIONS = word_set("uh um er erm hmm")
_MARKS = (("(", ")"), ("[", "]"), ("“", "”"))


class Name(NamedTuple):
    """The words that take the place of a mention."""

    phrase: Phrase
    plural: bool
    definite: bool = False
    """Whether "the" goes before the words, which have lost "some" or begin with a number."""


def _is_person(phrase: Phrase) -> bool:
    return (phrase.mention.type or "").lower() in ("person", "per")


def narrowed(grammar: Grammar, phrase: Phrase) -> Phrase:
    """The full name that ends a person's description, as in "poet and baker Ada Vik"."""
    mention = phrase.mention
    if phrase.kind in (Kind.NAME, Kind.PRONOUN) or not _is_person(phrase):
        return phrase
    commas = (token for token in range(mention.start, mention.end) if grammar.word(token) == ",")
    start = end = next(commas, mention.end - grammar.is_possessive_ending(mention.end - 1))
    if end - mention.start > LONGEST or mention.parts or is_plural_word(grammar, phrase.head):
        return phrase
    while start > mention.start and grammar.is_proper(start - 1):
        start -= 1
    described = [grammar.word(token) for token in range(mention.start, start)]
    if (
        end - start > 1
        and described
        and (grammar.upos(start - 1) == "NOUN" or described[-1] in ("named", "called"))
        and not any(word in PREPOSITIONS or word in RELATIVES for word in described)
        and grammar.word(end - 1) not in _OFFICES
    ):
        return phrase._replace(kind=Kind.NAME, start=start, head=start, end=end)
    return phrase


class Namer:
    """Shortens phrases, knowing what the document's other entities are called."""

    def __init__(self, grammar: Grammar, chains: list[list[Phrase]], first_rules: bool) -> None:
        self._grammar, self._chains, self._first_rules = grammar, chains, first_rules

    def is_clean(self, phrase: Phrase) -> bool:
        """Whether the phrase says something, and is free of hesitations and unpaired marks."""
        grammar = self._grammar
        words = list(map(grammar.word, range(phrase.start, phrase.end)))
        text = grammar.text(phrase.start, phrase.end)
        return not (
            words[1:] in (["one"], ["ones"])
            or any(
                word in _HESITATIONS for word in grammar.document.words[phrase.start : phrase.end]
            )
            or text.endswith("-")
            or text.count("`") % 2
            or any(text.count(left) != text.count(right) for left, right in _MARKS)
        )

    def name(self, phrase: Phrase, entity: int, they: bool, gendered: bool) -> Name:
        """`they` and `gendered` say which pronouns the entity, a place in the chains, goes by."""
        grammar = self._grammar
        plural = is_plural(grammar, phrase, they)
        if self._first_rules or grammar.is_list(phrase.start, phrase.end):
            return Name(phrase, plural)
        if phrase.kind is not Kind.NAME:
            return self._definite(self._without_modifiers(phrase, entity), plural)
        kind = (phrase.mention.type or "").lower()
        person = not plural and (gendered or _is_person(phrase))
        if person:
            phrase = self._without_titles(phrase, entity)
        if person or kind in ("organization", "org"):
            phrase = self._without_whereabouts(phrase, entity, person)
        return Name(phrase, plural)

    @cached_property
    def _entities_by_word(self) -> dict[str, set[int]]:
        """The entities whose head, or a word of whose name, a word is."""
        found = defaultdict(set)
        for entity, chain in enumerate(self._chains):
            for phrase in chain:
                last = min(phrase.end, phrase.head + 4)
                named = range(max(phrase.start, last - 8), last) if phrase.kind is Kind.NAME else ()
                for token in (phrase.head, *named):
                    found[self._grammar.word(token)].add(entity)
        return found

    def _is_clear(self, token: int, entity: int) -> bool:
        others = self._entities_by_word[self._grammar.word(token)]
        return len(others) <= 1 and others <= {entity}

    def _without_titles(self, phrase: Phrase, entity: int) -> Phrase:
        grammar, end = self._grammar, self._name_end(phrase)
        for token in range(end - 2, phrase.start - 1, -1):
            word, start = grammar.word(token).rstrip("."), token + 1
            if not (word in _FORMS_OF_ADDRESS or word in _OFFICES or self._is_role(token, end)):
                continue
            if grammar.word(start) == ".":
                start += 1
            elif grammar.word(start) in ("of", "for"):
                # "Secretary of State Ann Vik" has a name after its title; "Duke of York" has none.
                start += 2 + (grammar.word(start + 1) == "the")
                if end - start < 2:
                    continue
            if start >= end or not grammar.is_proper(start):
                continue
            single = end - start == 1
            if single and (word in _FORMS_OF_ADDRESS or not self._is_clear(start, entity)):
                return phrase._replace(start=token, head=max(phrase.head, token))
            # "Mrs John Dashwood" is not John Dashwood.
            if word == "mrs" and not self._is_clear(start, entity):
                return phrase
            return phrase._replace(start=start, head=max(phrase.head, start))
        return phrase

    def _name_end(self, phrase: Phrase) -> int:
        """The end of the phrase without "Jr.", so that "King Jr." is not a title and a name."""
        end = phrase.end
        while (
            self._grammar.word(end - 1).rstrip(".") in _NAME_SUFFIXES | {""} and end > phrase.start
        ):
            end -= 1
        return end

    def _is_role(self, token: int, end: int) -> bool:
        """Whether the tree, or a word like "former", marks a title that no list has."""
        grammar = self._grammar
        before = token - 1 - (grammar.word(token - 1) == "-")
        return grammar.relation(token) == "nmod:desc" or (
            grammar.word(before).rstrip("-") in _BEFORE_ROLE and end - token > 2
        )

    def _without_whereabouts(self, phrase: Phrase, entity: int, person: bool) -> Phrase:
        """Leaves off "from Lyon", an age, and "of Norvik" after a person's full name."""
        grammar = self._grammar
        for token in range(phrase.head + 1, phrase.end):
            word = grammar.document.words[token]
            if person and word == ",":
                return phrase._replace(end=token)
            full = token - phrase.start > 1 and all(
                map(grammar.is_proper, range(phrase.start, token))
            )
            if word in _WHEREABOUTS or (person and full and word in PREPOSITIONS):
                # "The Senator from Alaska" is no name without its state.
                is_name = grammar.word(phrase.start) != "the" or not person
                if is_name and self._is_clear(token - 1, entity):
                    return phrase._replace(end=token)
                break
        return phrase

    def _without_modifiers(self, phrase: Phrase, entity: int) -> Phrase:
        """Leaves off "by the door", unless another entity has the noun. "Of" completes a noun."""
        grammar = self._grammar
        after = grammar.word(phrase.head + 1)
        if (
            phrase.head + 1 < phrase.end
            and after in PREPOSITIONS
            and after != "of"
            and is_determined(grammar, phrase)
            and self._is_clear(phrase.head, entity)
        ):
            return phrase._replace(end=phrase.head + 1)
        return phrase

    def _definite(self, phrase: Phrase, plural: bool) -> Name:
        """A second "some shells" or "two boys" would be other ones."""
        grammar, start = self._grammar, phrase.start
        first, second = grammar.word(start), grammar.word(start + 1)
        if (first, second) in (("a", "few"), ("lots", "of"), ("plenty", "of")):
            start += 2
        elif first in _AMOUNTS and second not in ("of", *CONJUNCTIONS):
            start += 1
        elif not ((first in _NUMBERS or first.isdigit()) and plural and phrase.head > start):
            return Name(phrase, plural)
        if start >= phrase.end or grammar.word(start) in ("the", "of"):
            return Name(phrase, plural)
        head = phrase.head if phrase.head >= start else phrase.end - 1
        return Name(phrase._replace(start=start, head=head), plural, definite=True)
