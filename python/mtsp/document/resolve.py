"""Text in which pronouns give way to what they refer to.

A replacement that might break the sentence is not made: the reader then loses nothing.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mtsp.document.model import Document, Mention
from mtsp.document.phrases import CONTRACTION, DEFINITE, THIRD_PERSON, Grammar, Kind
from mtsp.document.rewriting import idioms, sources
from mtsp.document.rewriting.code import Markup
from mtsp.document.rewriting.fitting import Fitting
from mtsp.document.rewriting.number import is_determined, is_plural_word
from mtsp.document.rewriting.passages import Passages, Reference, needed, ranges
from mtsp.document.rewriting.sources import Sources, Target
from mtsp.document.rewriting.wording import Wording
from mtsp.errors import ConfigError

SAFE_CONFIDENCE = 0.8
"""The default `min_confidence` for a model that gives mentions an `entity` confidence."""


@dataclass(frozen=True, slots=True)
class Replacement:
    """Puts `text` in place of the characters `start_char` to `end_char`."""

    start_char: int
    end_char: int
    text: str
    confidence: float
    """The probability that `mention` and `source` are one entity."""
    mention: Mention
    """The mention that is replaced."""
    source: Mention
    """The mention that the words come from."""


class Edit(NamedTuple):
    """Puts `text` in place of the characters `start` to `end`."""

    start: int
    end: int
    text: str


def replacements(
    document: Document,
    *,
    nouns: bool = True,
    min_confidence: float | None = None,
    passages: Passages | None = None,
) -> list[Replacement]:
    """See `Document.replacements`."""
    resolver = _Resolver(document, nouns, min_confidence)
    if passages is None:
        return resolver.changes
    references = resolver.references()
    kept = {at for own in ranges(document, passages) for at in needed(references, *own)}
    return [resolver.changes[at] for at in sorted(kept)]


def resolved_text(
    document: Document,
    *,
    nouns: bool = True,
    min_confidence: float | None = None,
    passages: Passages | None = None,
) -> str:
    """See `Document.resolved_text`."""
    changes = replacements(document, nouns=nouns, min_confidence=min_confidence, passages=passages)
    return applied(document.text, changes)


def resolved_passages(
    document: Document,
    passages: Passages,
    *,
    nouns: bool = True,
    min_confidence: float | None = None,
) -> list[str]:
    """See `Document.resolved_passages`."""
    resolver = _Resolver(document, nouns, min_confidence)
    references, changes = resolver.references(), resolver.changes
    return [
        applied(document.text, (changes[at] for at in needed(references, start, end)), start, end)
        for start, end in ranges(document, passages)
    ]


def edits(
    document: Document, nouns: bool = True, min_confidence: float | None = None
) -> list[Edit]:
    """The bare offsets and texts of `replacements`."""
    changes = replacements(document, nouns=nouns, min_confidence=min_confidence)
    return [Edit(own.start_char, own.end_char, own.text) for own in changes]


def applied(
    text: str, changes: Iterable[Replacement], start: int = 0, end: int | None = None
) -> str:
    """`text[start:end]` with replacements, which lie inside it and are in order."""
    pieces = []
    for change in changes:
        pieces += [text[start : change.start_char], change.text]
        start = change.end_char
    return "".join([*pieces, text[start:end]])


def check_confidence(min_confidence: float | None) -> None:
    """Refuse a threshold that is no probability."""
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise ConfigError(
            f"min_confidence is {min_confidence}", fix="Give a probability, from 0 to 1."
        )


class _Resolver:
    def __init__(self, document: Document, nouns: bool, min_confidence: float | None) -> None:
        check_confidence(min_confidence)
        self._grammar = grammar = Grammar(document)
        self._first_rules = first_rules = sources.has_first_rules(document)
        self._sources = Sources(grammar, first_rules)
        if min_confidence is None:
            min_confidence = SAFE_CONFIDENCE if sources.is_calibrated(document) else 0.0
        targets = [
            own
            for own in self._sources.targets()
            if (sources.link_confidence(own.phrase) if first_rules else own.confidence)
            >= min_confidence
        ]
        pronouns = {t.phrase.start: t.name for t in targets if t.phrase.kind is Kind.PRONOUN}
        self._fitting = Fitting(grammar, first_rules)
        self._wording = Wording(grammar, self._fitting, pronouns)
        self.changes: list[Replacement] = []
        for own in sorted(
            self._made(targets, nouns), key=lambda c: (c.start_char, c.end_char, c.text)
        ):
            if not self.changes or own.start_char >= self.changes[-1].end_char:
                self.changes.append(own)

    def references(self) -> list[Reference]:
        """The mentions that identify their entity, in the order of the text."""
        changed = {id(own.mention): at for at, own in enumerate(self.changes)}
        found = []
        for entity, chain in enumerate(self._sources.chains):
            named = any(phrase.kind is Kind.NAME for phrase in chain)
            for phrase in chain:
                if (at := changed.get(id(phrase.mention))) is not None:
                    change = self.changes[at]
                    found.append(Reference(change.start_char, change.end_char, entity, at))
                elif phrase.kind <= (Kind.NAME if named else Kind.BARE):
                    start = self._grammar.document.word_starts[phrase.start]
                    end = self._grammar.document.word_ends[phrase.end - 1]
                    found.append(Reference(start, end, entity, None))
        return sorted(found, key=lambda own: own[:3])

    def _made(self, targets: list[Target], nouns: bool) -> Iterator[Replacement]:
        document = self._grammar.document
        markup = Markup(document)
        for target in targets:
            mention = target.phrase.mention
            if target.phrase.kind is Kind.PRONOUN:
                start, (text, end) = target.phrase.start, self._for_pronoun(target)
            else:
                start, end = mention.start, mention.end
                text = self._for_noun(target) if nouns else None
            first, last = document.word_starts[start], document.word_ends[end - 1]
            if text and markup.is_prose(first, last):
                text = markup.escaped(self._wording.placed(text, start, end))
                if text != document.text[first:last]:
                    source = target.name.phrase.mention
                    yield Replacement(first, last, text, target.confidence, mention, source)

    def _for_noun(self, target: Target) -> str | None:
        """Replaces "the firm", but not "the failing firm", which says something more."""
        grammar, (phrase, name, _) = self._grammar, target
        mention = phrase.mention
        possessive = grammar.is_possessive_ending(mention.end - 1)
        if (
            phrase.kind is Kind.NOUN
            and mention.end - mention.start - possessive == 2
            and grammar.word(mention.start) in DEFINITE
            and not phrase.predicate
            and grammar.relation(phrase.head) not in ("appos", "vocative", "compound")
            and is_plural_word(grammar, phrase.head) == name.plural
            and (text := self._wording.spell(name, phrase.start))
        ):
            return self._wording.possessive(text, name) if possessive else text
        return None

    def _for_pronoun(self, target: Target) -> tuple[str | None, int]:
        """The words for a pronoun and any verb contracted with it, and where those end."""
        grammar, fitting, wording = self._grammar, self._fitting, self._wording
        token, name = target.phrase.start, target.name
        pronoun, clitic, end = grammar.word(token), "", token + 1
        if contraction := CONTRACTION.fullmatch(pronoun):
            pronoun, clitic = contraction.groups()
        elif CONTRACTION.fullmatch(pronoun + grammar.word(end)):
            clitic, end = grammar.word(end), end + 1
        if (
            pronoun not in THIRD_PERSON
            or idioms.is_fixed(grammar, token)
            or (not self._first_rules and idioms.is_empty(grammar, token))
        ):
            return None, end
        if fitting.is_partitive(token):
            if not fitting.can_be_divided(name):
                return None, end
            name = name._replace(definite=name.definite or not is_determined(grammar, name.phrase))
        if not (text := wording.spell(name, token)):
            return None, end
        if not clitic and fitting.is_possessive(token):
            fits = fitting.can_own(name) and not fitting.may_be_recipient(token)
            return wording.possessive(text, name) if fits else None, end
        if fitting.would_disagree(pronoun, clitic, token, name):
            return None, end
        if not clitic:
            return text, end
        if verb := fitting.full_form(clitic, end):
            return f"{text} {verb}", end
        # "Ada's gone" is as good as "she's gone", but "the boys'd put" and "Powell's's" are not.
        fits = self._first_rules or (clitic == "'s" and not text.endswith("s"))
        return text + wording.apostrophe + clitic[1:] if fits else None, end
