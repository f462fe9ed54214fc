"""Text in which pronouns give way to what they refer to.

A replacement that might break the sentence is not made: the reader then loses nothing.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from mtsp.document.entities import chains, representative
from mtsp.document.model import COREF, Document
from mtsp.document.phrases import (
    AUXILIARIES,
    CONJUNCTIONS,
    CONTRACTION,
    COPULAS,
    DEFINITE,
    DETERMINERS,
    PARTICIPANTS,
    POSSESSIVES,
    PREPOSITIONS,
    PRONOUNS,
    QUANTIFIERS,
    THIRD_PERSON,
    Grammar,
    Kind,
    Phrase,
    word_set,
)
from mtsp.errors import ConfigError

_THEY = word_set("they them their theirs")
_OWNERS = POSSESSIVES | word_set("hers theirs")
_IRREGULAR_PLURALS = word_set("people men women children police mice feet teeth")
_FULL_FORMS = {"'ll": "will", "'re": "are", "'ve": "have"}
_AGREEING = COPULAS | word_set("has have do does 've")
_ADVERBS = word_set(
    "not n't never always also just still already often again too so now then soon ever up down "
    "out away back today yesterday tomorrow tonight anyway enough well once twice alone "
    "everywhere anywhere somewhere nowhere"
)
_AFTER_OBJECT = (PREPOSITIONS | PRONOUNS | CONJUNCTIONS | AUXILIARIES | _ADVERBS) | word_set(
    "but because if while how why whether although though unless"
)
_TAKE_OBJECT_AND_VERB = word_set("let lets letting make makes")
_OPENING_MARKS = word_set("“ ‘ `` $ £ € #")

_LONGEST_NAME = 16
"""In tokens. It also keeps the result's length linear in the text's."""
_DEEPEST_OWNER = 2
"""How far pronouns inside a name are followed: "his" in "her father's house", and no further."""


class Edit(NamedTuple):
    """Puts `text` in place of the characters `start` to `end`."""

    start: int
    end: int
    text: str


class _Name(NamedTuple):
    """The phrase that takes the place of another of its chain."""

    phrase: Phrase
    plural: bool


def resolved_text(document: Document, *, nouns: bool = True, min_confidence: float = 0.0) -> str:
    """See `Document.resolved_text`."""
    return _apply(document.text, 0, len(document.text), edits(document, nouns, min_confidence))


def edits(document: Document, nouns: bool = True, min_confidence: float = 0.0) -> list[Edit]:
    """The replacements that `resolved_text` makes."""
    if not 0 <= min_confidence <= 1:
        raise ConfigError(
            f"min_confidence is {min_confidence}", fix="Give a probability, from 0 to 1."
        )
    return sorted(_Resolver(document, min_confidence).edits(nouns))


def _apply(text: str, start: int, end: int, changes: Iterable[Edit]) -> str:
    pieces = []
    for edit in changes:
        if edit.start >= start:
            pieces += [text[start : edit.start], edit.text]
            start = edit.end
    return "".join([*pieces, text[start:end]])


class _Resolver(Grammar):
    def __init__(self, document: Document, min_confidence: float) -> None:
        super().__init__(document)
        self._apostrophe = "’" if document.text.count("’") > document.text.count("'") else "'"
        self._min_confidence = min_confidence
        self._mention_starts = {mention.start for mention in document.mentions}
        self._inside = {m.start for m in document.mentions if m.end - m.start > 1}
        self._targets = [
            target
            for chain in chains(document)
            for target in self._stand_ins(list(map(self.phrase, chain)))
        ]
        self._pronouns = {
            phrase.start: name for phrase, name in self._targets if phrase.kind is Kind.PRONOUN
        }

    def edits(self, nouns: bool) -> Iterator[Edit]:
        for phrase, name in self._targets:
            if phrase.kind is Kind.PRONOUN:
                edit = self._replace_pronoun(phrase.start, name)
            else:
                edit = self._replace_noun(phrase, name) if nouns else None
            if edit is not None:
                yield edit

    def _stand_ins(self, chain: list[Phrase]) -> Iterator[tuple[Phrase, _Name]]:
        """Pairs phrases with the entity's name or, if it has none, with its latest description."""
        they = any(p.kind is Kind.PRONOUN and self.word(p.start) in _THEY for p in chain)
        best = representative(self, chain)
        if not self._can_stand_in(best, they):
            return
        tied = self._tied(chain, best)
        name = _Name(best, self._is_plural(best, they))
        for index, phrase in enumerate(chain):
            if phrase.kind is not Kind.PRONOUN and best.kind is not Kind.NAME:
                if self._can_stand_in(phrase, they) and (index not in tied or phrase is best):
                    name = _Name(phrase, self._is_plural(phrase, they))
            elif (
                index not in tied
                and not phrase.mention.parts
                and (phrase.kind is not Kind.PRONOUN or phrase.end - phrase.start == 1)
                and phrase.mention.confidence.get(COREF, 1.0) >= self._min_confidence
            ):
                yield phrase, name

    def _is_plural(self, phrase: Phrase, they: bool) -> bool:
        if they and self.is_list(phrase.start, phrase.end):
            return True
        if phrase.kind is Kind.NAME and not self.xpos(phrase.head):
            return self.word(phrase.head)[-1:] == "s" and (they or self.word(phrase.start) == "the")
        return self._is_plural_word(phrase.head)

    def _is_plural_word(self, token: int) -> bool:
        word = self.word(token)
        if word in _IRREGULAR_PLURALS:
            return True
        if tag := self.xpos(token):
            return tag in ("NNS", "NNPS")
        return word.endswith("s") and not word.endswith(("ss", "us", "is"))

    def _can_stand_in(self, phrase: Phrase, they: bool) -> bool:
        if phrase.end - phrase.start > _LONGEST_NAME or phrase.kind > Kind.BARE:
            return False
        if phrase.kind is Kind.NAME:
            return True
        # "Analysts ... they" is a plural noun; "runs ... it" is a verb.
        if phrase.kind is Kind.BARE and not (they and self._is_plural_word(phrase.head)):
            return False
        # "Every child hugged their toy" does not mean "every child's toy".
        return not phrase.predicate and self.word(phrase.start) not in QUANTIFIERS

    def _tied(self, chain: list[Phrase], best: Phrase) -> set[int]:
        """The phrases that are inside, beside or equated with another of their chain."""
        tied = set()
        reach = 0
        for index, (first, second) in enumerate(pairwise(chain)):
            reach = max(reach, first.mention.end)
            if second.mention.start < reach:
                tied.add(index + 1)
            elif second.mention.start - first.mention.end <= 3 and self._equates(first, second):
                tied.add(index + 1)
                # "She is a baker" becomes "Marta is a baker", but "She is Marta" must stay.
                repeats = second.kind is Kind.NAME or second is best
                if repeats or not second.predicate:
                    tied.add(index)
        return tied

    def _equates(self, first: Phrase, second: Phrase) -> bool:
        between = range(first.mention.end, second.mention.start)
        if self.word(second.start) in _OWNERS and second.kind is Kind.PRONOUN:
            return False
        if second.predicate:
            return True
        if second.kind is Kind.PRONOUN and self.word(second.start) in THIRD_PERSON:
            # After a comma a pronoun opens a new clause: "When we met Ada, she smiled".
            return not between
        return all(self.word(token) in (",", "(", ":", "-", "--", "–", "—") for token in between)

    def _replace_noun(self, phrase: Phrase, name: _Name) -> Edit | None:
        """Replaces "the firm", but not "the failing firm", which says something more."""
        mention = phrase.mention
        possessive = self.is_possessive_ending(mention.end - 1)
        if (
            phrase.kind is Kind.NOUN
            and mention.end - mention.start - possessive == 2
            and self.word(mention.start) in DEFINITE
            and not phrase.predicate
            and self.relation(phrase.head) not in ("appos", "vocative", "compound")
            and self._is_plural_word(phrase.head) == name.plural
            and (text := self._spell(name, phrase.start))
        ):
            text = self._possessive(text, name) if possessive else text
            return self._edit(mention.start, mention.end, text)
        return None

    def _replace_pronoun(self, token: int, name: _Name) -> Edit | None:
        pronoun, clitic, end = self.word(token), "", token + 1
        if contraction := CONTRACTION.fullmatch(pronoun):
            pronoun, clitic = contraction.groups()
        elif CONTRACTION.fullmatch(pronoun + self.word(end)):
            clitic, end = self.word(end), end + 1
        if pronoun not in THIRD_PERSON or self._is_fixed(token):
            return None
        text = self._spell(name, token)
        if not text:
            return None
        if not clitic and self._is_possessive(token):
            return self._edit(token, end, self._possessive(text, name))
        if self._would_disagree(pronoun, clitic, token, name):
            return None
        if clitic:
            verb = self._full_form(clitic, end)
            text += f" {verb}" if verb else self._apostrophe + clitic[1:]
        return self._edit(token, end, text)

    def _would_disagree(self, pronoun: str, clitic: str, token: int, name: _Name) -> bool:
        """Whether the verb shows a number that the name lacks: "they are" for "Norvik"."""
        verb = self._next_verb(token + 1)
        word = clitic or self.word(verb)
        if pronoun == "they" and not name.plural:
            if word in _AGREEING or self.word(token - 1) in _AGREEING:
                return True
            return not (word in AUXILIARIES or self.xpos(verb) == "VBD" or self.looks_past(verb))
        if pronoun == "it" and name.plural and name.phrase.kind is not Kind.NAME:
            return word in _AGREEING or self.xpos(verb) == "VBZ"
        return False

    def _is_fixed(self, token: int) -> bool:
        """Whether the pronoun is part of a turn of phrase that a noun does not fit."""
        word, before, after = (self.word(token + step) for step in (0, -1, 1))
        verb = token - 2 if before in ("n't", "not") else token - 1
        asks = self.word(verb) in AUXILIARIES or self.word(verb).endswith("n't")
        paired = any(
            self.word(token + step) in ("or", "/") and self.word(token + 2 * step) in THIRD_PERSON
            for step in (-1, 1)
        )
        return (
            self.relation(token) == "expl"
            or (asks and self.word(verb - 1) == "," and after in ("?", "not", ".", ","))
            or (word == "them" and after in ("all", "both"))
            or (word in ("he", "she", "they") and after == "who")
            or (after == "own" and before in ("on", "of"))
            or paired
        )

    def _is_possessive(self, token: int) -> bool:
        word, after = self.word(token), self.word(token + 1)
        if word != "her":
            return word in _OWNERS
        if self.is_punctuation(token + 1):
            return after in _OPENING_MARKS or (after == '"' and token in self._inside)
        if after in ("a", "an", "the"):
            return False
        if tag := self.xpos(token):
            return tag == "PRP$"
        if relation := self.relation(token):
            return relation.endswith("poss")
        if token in self._inside and after not in CONJUNCTIONS:
            return True
        return not (
            token + 1 in self._mention_starts
            or after in _AFTER_OBJECT
            or self.word(token - 1) in _TAKE_OBJECT_AND_VERB
            or self.upos(token + 1) in ("VERB", "ADV")
            or (after.endswith("ly") and after != "family" and self.is_punctuation(token + 2))
        )

    def _next_verb(self, token: int) -> int:
        """The first token from `token` that is not an adverb."""
        for at in range(token, token + 3):
            if not (self.word(at) in _ADVERBS or self.upos(at) == "ADV"):
                return at
        return token

    def _full_form(self, clitic: str, after: int) -> str | None:
        """The verb that a clitic stands for, where the next words settle it."""
        following = self._next_verb(after)
        word, tag = self.word(following), self.xpos(following)
        if clitic == "'s":
            if word in ("been", "got", "had"):
                return "has"
            if tag:
                return None if tag in ("VBN", "VBD") else "is"
            settled = word.endswith("ing") or word in DETERMINERS or word in PREPOSITIONS
            return "is" if settled else None
        if clitic == "'d":
            if word in ("been", "better", "had") or tag in ("VBN", "VBD"):
                return "had"
            if self.looks_past(following):
                return "had"
            return "would" if tag == "VB" or word in ("be", "have", "like", "rather") else None
        return _FULL_FORMS.get(clitic)

    def _spell(self, name: _Name, at: int, depth: int = 0) -> str | None:
        """The name as it would be written in mid-sentence at the token `at`."""
        document, phrase = self.document, name.phrase
        changes = []
        for token in range(phrase.start, phrase.end):
            word = self.word(token)
            # "My sister" means someone else in another mouth.
            foreign = word in PARTICIPANTS and self._voices[token] != self._voices[at]
            owner = self._pronouns.get(token) if foreign or word in THIRD_PERSON else None
            inner = self._spell(owner, at, depth + 1) if owner and depth < _DEEPEST_OWNER else None
            if owner and inner:
                inner = self._possessive(inner, owner) if self._is_possessive(token) else inner
                changes.append(Edit(document.word_starts[token], document.word_ends[token], inner))
            elif foreign and phrase.kind is not Kind.NAME:
                return None
        start, end = document.word_starts[phrase.start], document.word_ends[phrase.end - 1]
        first = self.word(phrase.start)
        if not (self.is_proper(phrase.start) or (changes and changes[0].start == start)):
            if first in ("a", "an") and phrase.end - phrase.start > 1:
                changes.insert(0, Edit(start, document.word_ends[phrase.start], "the"))
            elif first != "i":
                changes.insert(0, Edit(start, start + 1, document.text[start : start + 1].lower()))
        return " ".join(_apply(document.text, start, end, changes).split())

    @cached_property
    def _voices(self) -> list[object]:
        """For each token, a value that is the same wherever the same person speaks.

        Two quotations have one voice if their "I" is one entity.
        """
        document = self.document
        speakers = dict(zip(document.sentence_starts, document.speakers or (), strict=False))
        paragraphs = set(document.paragraph_starts or ())
        voices, speaker, opened = [], "", -1
        for token, word in enumerate(document.words):
            speaker = speakers.get(token, speaker)
            if word in ("“", "‘", "``") or (word == '"' and (opened < 0 or token in paragraphs)):
                opened = token
            elif token in paragraphs or (
                word in ("”", "’", "''", '"') and not self.is_possessive_ending(token)
            ):
                opened = -1
            voices.append((speaker, opened))
        selves = {
            voices[mention.start]: mention.cluster
            for mention in reversed(document.mentions)
            if mention.cluster is not None and mention.text.lower() in ("i", "me", "my", "mine")
        }
        return [selves.get(voice, voice) for voice in voices]

    def _possessive(self, text: str, name: _Name) -> str:
        if text.endswith(("'s", "’s")):
            return text
        last = name.phrase.end - 1
        if last == name.phrase.head and not self.is_list(name.phrase.start, last):
            plural = name.plural
        else:
            plural = self._is_plural_word(last) and bool(
                self.xpos(last) or not self.is_proper(last)
            )
        return text + self._apostrophe + ("" if plural and text.endswith("s") else "s")

    def _edit(self, start: int, end: int, text: str) -> Edit:
        """Replaces tokens, keeping the capital of a sentence and a single full stop."""
        document = self.document
        first = text.split(maxsplit=1)[0]
        if document.words[start][:1].isupper() and self.opens_sentence(start) and first.islower():
            text = text[0].upper() + text[1:]
        if text.endswith(".") and self.word(end) == ".":
            text = text[:-1]
        return Edit(document.word_starts[start], document.word_ends[end - 1], text)
