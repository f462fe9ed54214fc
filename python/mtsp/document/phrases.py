"""What sort of phrase a mention is, and which of its words would name its entity elsewhere.

Tags and trees are used where the document has them, and may be a tagger's guesses. Without them
the English word lists below decide, and a phrase that could be a clause counts as one.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from enum import IntEnum
from functools import cached_property
from itertools import compress, count, filterfalse
from operator import ne
from typing import NamedTuple

from mtsp import _core
from mtsp.document import spelling
from mtsp.document.heads import roots
from mtsp.document.model import Document, Mention


def word_set(words: str) -> frozenset[str]:
    """The words of a list written with spaces between them."""
    return frozenset(words.split())


def words_of(*forms: str) -> frozenset[str]:
    """The core's English pronouns or determiners of some forms, less the spellings of speech."""
    return frozenset(word for form in forms for word in _core.WORDS[form]) - {"ya", "em", "'em"}


_FIRST_AND_SECOND, _THIRD = words_of("I", "We", "You"), words_of("He", "She", "It", "They")
REFLEXIVES = frozenset(word for word in (*_FIRST_AND_SECOND, *_THIRD, "thyself") if "sel" in word)
PARTICIPANTS = _FIRST_AND_SECOND - REFLEXIVES
THIRD_PERSON = _THIRD - REFLEXIVES
POSSESSIVES = words_of("Possessed")
DEFINITE = words_of("Definite", "This", "These")
QUANTIFIERS = word_set("every each no any either neither another whose which what such")
DETERMINERS = DEFINITE | POSSESSIVES | QUANTIFIERS | word_set("a an some all both several many")
RELATIVES = word_set("who whom whose which that where when")
PRONOUNS = (PARTICIPANTS | THIRD_PERSON | REFLEXIVES | RELATIVES | DETERMINERS) | word_set(
    "someone somebody something anyone anybody anything everyone everybody everything nobody "
    "nothing oneself one none here there then 's 'em y'all"
)
PREPOSITIONS = word_set(
    "about above across after against along among around as at before behind below beside between "
    "beyond by during for from in inside into like near of off on onto outside over since than "
    "through to toward towards under until upon with within without"
)
COPULAS = word_set(
    "am is are was were be been being 's 're 'm become becomes became remain remains"
)
AUXILIARIES = COPULAS | word_set(
    "has have had do does did will would shall should can could may might must 'll 'd 've ca wo"
)
PAST_TENSES = word_set(
    "ate began bought broke brought built came caught chose drew drove fell felt flew fought found "
    "gave got grew heard held kept knew led left lost made met paid ran rose said sang sat saw "
    "sent slept sold spent spoke stood stole taught thought threw told took went won wore wrote"
)
_PERSONAL = (PARTICIPANTS | THIRD_PERSON) - POSSESSIVES
_COMPLEMENTISERS = word_set("that to whether if how why what because")
_NAME_PARTICLES = word_set("of van von der den de del della di da du la le al el bin ibn 's")
CONJUNCTIONS = word_set("and or nor &")
BREAKS = word_set(", ; : ( [ - -- – —")
NOMINAL_TAGS = {"NN": "NOUN", "NNS": "NOUN", "NNP": "PROPN", "NNPS": "PROPN", "CD": "NUM"}
OTHER_TAGS = {"PR": "PRON", "VB": "VERB", "MD": "AUX", "JJ": "ADJ", "RB": "ADV", "DT": "DET"}
CONTRACTION = re.compile(r"(\w+)('(?:s|d|ll|re|ve|m))")

LONGEST = 8
"""A phrase of more tokens loses the modifiers after its head."""


class Kind(IntEnum):
    """The sorts of phrase, from the best name for an entity to the worst."""

    NAME = 0
    NOUN = 1
    BARE = 2
    """Without tags, a phrase with no determiner: a plural, a mass noun, or perhaps a verb."""
    OTHER = 3
    """A clause, a verb or an adjective."""
    PRONOUN = 4


class Phrase(NamedTuple):
    """A mention without its possessive ending, relative clause or apposition."""

    mention: Mention
    kind: Kind
    head: int
    start: int
    end: int
    predicate: bool
    """It says what the entity is ("she is *a baker*") and does not point to it."""


class Grammar:
    """Answers questions about one document's tokens and mentions."""

    def __init__(self, document: Document) -> None:
        own = document.predicted_layers or {}
        fits = own and all(len(layer) == len(document.words) for layer in own.values() if layer)
        self.document = replace(document, **own) if fits else document
        forms = {word: word.lower().replace("’", "'") for word in set(document.words)}
        self._lower = list(map(forms.__getitem__, document.words))
        self._marks = {
            form
            for form in ("", *filterfalse(str.isalnum, forms.values()))
            if not any(map(str.isalnum, form))
        }
        closing = self._marks - {",", "-", "&", "/"}
        after_marks = compress(count(1), map(closing.__contains__, self._lower))
        self._openings = {0, *document.sentence_starts, *after_marks}

    def word(self, token: int) -> str:
        """The token in lower case with a straight apostrophe; empty outside the document."""
        return self._lower[token] if 0 <= token < len(self._lower) else ""

    def text(self, start: int, end: int) -> str:
        """The text of some tokens, on one line."""
        return spelling.phrase(self.document, start, end)

    def xpos(self, token: int) -> str:
        """The Penn Treebank tag, or an empty string."""
        return _item(self.document.xpos, token)

    def relation(self, token: int) -> str:
        """The dependency relation, or an empty string."""
        return _item(self.document.relations, token)

    def upos(self, token: int) -> str:
        """The universal tag, if need be from the Penn tag, or an empty string."""
        tags = self.document.upos
        if tags and 0 <= token < len(tags) and (tag := tags[token]) and tag != "_":
            return tag
        tag = self.xpos(token)
        return NOMINAL_TAGS.get(tag) or OTHER_TAGS.get(tag[:2], "")

    def is_punctuation(self, token: int) -> bool:
        """Whether the token has no letter or digit."""
        return self.word(token) in self._marks

    def opens_sentence(self, token: int) -> bool:
        """Whether any word would take a capital here."""
        return token in self._openings

    def is_proper(self, token: int) -> bool:
        """Whether the token has a capital that its place in the sentence does not explain."""
        word = self.document.words[token]
        if word == word.lower() or self.word(token) == "i":
            return False
        if not self.opens_sentence(token) or (len(word) > 1 and not word.istitle()):
            return True
        if self.word(token) in DETERMINERS:
            return False
        if tag := self.upos(token):
            return tag == "PROPN" or self._inner_words[word] > self._inner_words[word.lower()]
        return self._inner_words[word] >= self._inner_words[word.lower()]

    def is_verb(self, token: int) -> bool:
        """Whether the token is a verb; without tags, whether it looks like one."""
        word = self.word(token)
        if tag := self.upos(token):
            return tag in ("VERB", "AUX")
        if word == "'s" or self.is_proper(token):
            return False
        return word in AUXILIARIES or self.looks_past(token)

    def looks_past(self, token: int) -> bool:
        """Whether the token is spelled like a verb in the past tense."""
        word = self.word(token)
        return word in PAST_TENSES or (len(word) > 4 and word[-2:] == "ed" and word[-3] != "e")

    def is_possessive_ending(self, token: int) -> bool:
        """Whether the token is the 's or the bare apostrophe after an owner."""
        word = self.word(token)
        return word == "'s" or (word == "'" and self.word(token - 1).endswith("s"))

    def phrase(self, mention: Mention) -> Phrase:
        """Analyse a mention of the document."""
        return self._phrase(mention, *self._headed(mention))

    def names(self, mentions: Iterable[Mention]) -> list[Phrase]:
        """The phrases of those mentions that are names. The others cost next to nothing."""
        found, proper = [], self._proper
        for mention in mentions:
            if proper.find(True, mention.start, mention.end) >= 0:
                start, end, head = self._headed(mention)
                # A name is its mention's head, or follows it as in "her brother Tomas".
                if any(proper[head : head + 2]):
                    phrase = self._phrase(mention, start, end, head)
                    if phrase.kind is Kind.NAME:
                        found.append(phrase)
        return found

    @cached_property
    def _proper(self) -> bytearray:
        """For each token, whether it is proper by its tag or by `is_proper`."""
        words, tags = self.document.words, self.document.upos
        if tags is None or len(tags) != len(words) or "_" in tags or "" in tags:
            tags = list(map(self.upos, range(len(words)))) if tags or self.document.xpos else None
        proper = bytearray(map("PROPN".__eq__, tags)) if tags else bytearray(len(words))
        for token in compress(count(), map(ne, words, self._lower)):
            proper[token] = proper[token] or self.is_proper(token)
        return proper

    def _headed(self, mention: Mention) -> tuple[int, int, int]:
        """The start, end and head of the part that has the head, without a possessive ending."""
        start, end = mention.start, mention.end
        if end - start == 1:
            return start, end, start
        if mention.parts:
            head = self._head(mention, start, end)
            start, end = next((p for p in mention.parts if p[0] <= head < p[1]), mention.parts[0])
        if end - start > 1 and self.is_possessive_ending(end - 1):
            end -= 1
        return start, end, self._head(mention, start, end)

    def _phrase(self, mention: Mention, start: int, end: int, head: int) -> Phrase:
        kind = self._kind(start, end, head)
        if kind <= Kind.BARE and end - start > 1:
            end = self._core_end(start, end, head)
            if kind is Kind.NOUN and end > head + 1 and self._is_apposed_name(head + 1, end):
                kind, start, head = Kind.NAME, head + 1, end - 1
            elif kind is Kind.NAME:
                start = self._name_start(start, head, mention.type)
            start, end = self._without_stray_marks(start, end, head)
        return Phrase(mention, kind, head, start, end, self._is_predicate(mention, head))

    @cached_property
    def _inner_words(self) -> Counter[str]:
        words = self.document.words
        counts = Counter(words)
        for token in self._openings - {len(words)}:
            counts[words[token]] -= 1
        return counts

    def _head(self, mention: Mention, start: int, end: int) -> int:
        if mention.head is not None and start <= mention.head < end:
            return mention.head
        if self.document.governors is not None:
            for token in roots(self.document, range(start, end)):
                if not self.is_punctuation(token):
                    return token
        head = next(filterfalse(self.is_punctuation, range(start, end)), start)
        for token in range(head + 1, end):
            word = self.word(token)
            if not self._hyphenated(token) and (
                word in PREPOSITIONS or word in RELATIVES or word in BREAKS
            ):
                break
            if not self.is_punctuation(token):
                head = token
        return head

    def _hyphenated(self, token: int) -> bool:
        """Whether the token is the hyphen inside a word, or the part after it."""
        if "-" not in self._lower[max(token - 1, 0) : token + 1]:
            return False
        starts, ends = self.document.word_starts, self.document.word_ends
        return any(
            self.word(at) == "-"
            and 0 < at < len(starts) - 1
            and (self.xpos(at) == "HYPH" or starts[at + 1] - ends[at - 1] == 1)
            for at in (token, token - 1)
        )

    def _kind(self, start: int, end: int, head: int) -> Kind:
        tag, word = self.upos(head), self.word(head)
        if "'" in word and (contraction := CONTRACTION.fullmatch(word)):
            word = contraction[1]
        if end - start == 1 and word in PRONOUNS and not self._is_acronym(head):
            return Kind.PRONOUN
        if tag in ("PRON", "DET"):
            return Kind.PRONOUN
        if self._is_clause(start, end, head):
            return Kind.OTHER
        if tag:
            if tag == "PROPN" or (tag == "NOUN" and self._is_title(start, head)):
                return Kind.NAME
            nominal = tag in ("NOUN", "NUM") or (tag == "ADJ" and self.word(start) == "the")
            return Kind.NOUN if nominal else Kind.OTHER
        if word in PRONOUNS and not self._is_acronym(head):
            return Kind.PRONOUN
        if self.is_proper(head):
            return Kind.NAME
        if self.is_verb(head) or self.is_punctuation(head):
            return Kind.OTHER
        determined = self.word(start) in DETERMINERS or self.word(start).isdigit()
        owned = any(self.is_possessive_ending(token) for token in range(start, head))
        return Kind.NOUN if determined or owned else Kind.BARE

    def _is_title(self, start: int, head: int) -> bool:
        """Whether a common noun is part of a name, as in "the Harbour Trust"."""
        return head > start and self.is_proper(head) and self.is_proper(head - 1)

    def _is_acronym(self, token: int) -> bool:
        """Tells "US" and "IT" from pronouns, unless the text around them is in capitals too."""
        if tag := self.upos(token):
            return tag in ("PROPN", "NOUN")
        words = self.document.words
        around = "".join(words[max(token - 1, 0) : token + 2])
        return len(words[token]) > 1 and words[token].isupper() and not around.isupper()

    def _is_clause(self, start: int, end: int, head: int) -> bool:
        governors = self.document.governors
        if governors is not None:
            for token in range(start, end):
                if governors[token] == head and self.relation(token).startswith(("cop", "nsubj")):
                    return True
        # "That children need it" is no "that child".
        if not self.upos(head) and self.word(start) in _COMPLEMENTISERS and head - start > 2:
            return True
        for token in range(start, head):
            word, before = self.word(token), self.word(token - 1)
            if self._hyphenated(token) or self.is_proper(token):
                continue
            if tag := self.upos(token):
                if tag == "AUX" or self.xpos(token) in ("VBD", "VBZ", "VBP", "MD"):
                    return True
            elif token == start or before in DETERMINERS or before in CONJUNCTIONS:
                continue
            elif self.is_verb(token) or word in DETERMINERS or word in THIRD_PERSON:
                return True
        return False

    def _core_end(self, start: int, end: int, head: int) -> int:
        listed = self.is_list(head, end)
        for token in range(head + 1, end):
            word = self.word(token)
            if self._hyphenated(token) or self.is_proper(token):
                continue
            if word == "," and (listed or self.word(token + 1)[:4].isdigit()):
                continue
            if (
                word in BREAKS
                or word in RELATIVES
                or (word in _PERSONAL and not listed)
                or word.endswith(("self", "selves"))
                or self.is_verb(token)
            ):
                # The subject of a bare relative clause goes with its verb: "the book Ada wrote".
                end = min(token, self._modifier_start(head, token))
                break
        if end - start > LONGEST and not listed:
            later = range(head + 1, end)
            end = next((at for at in later if self.word(at) in PREPOSITIONS), end)
        while end - 1 > head and (
            self.word(end - 1) in PREPOSITIONS
            or self.word(end - 1) in CONJUNCTIONS
            or self.word(end - 1) in DETERMINERS
            or self.upos(end - 1) == "ADV"
        ):
            end -= 1
        return end

    def _modifier_start(self, head: int, token: int) -> int:
        """The first token after `head` that hangs on the verb `token`, or `token` itself."""
        governors = self.document.governors
        if governors is None or not self.is_verb(token):
            return token
        verb = governors[token] if self.upos(token) == "AUX" else token
        first = token
        for at in range(token - 1, head, -1):
            if governors[at] == verb or first <= governors[at] < token:
                first = at
        return first

    def is_list(self, start: int, end: int) -> bool:
        """Whether the tokens join phrases with "and" or "or", before any modifier."""
        for token in range(start, end):
            word = self.word(token)
            if word in CONJUNCTIONS:
                return True
            if word in RELATIVES or word in PREPOSITIONS or word == "(" or self.is_verb(token):
                break
        return False

    def _is_apposed_name(self, start: int, end: int) -> bool:
        """Whether the tokens after a common noun are a name, as in "her brother Tomas"."""
        return not self.is_proper(start - 1) and all(
            self.is_proper(token) and self.document.words[token][1:2].islower()
            for token in range(start, end)
        )

    def _name_start(self, start: int, head: int, type: str | None) -> int:
        """Leaves out a description before a name, as in "the young baker Marta"."""
        # "Old Marta" is Marta, but "northern Italy" is not Italy.
        person = (type or "").lower() in ("person", "per")
        describing = ["NOUN", "ADJ"] if person else ["NOUN"]
        if (person and self.word(start) in DETERMINERS) or self.word(start) in POSSESSIVES:
            describing.append("")
        for token in range(head - 1, start - 1, -1):
            word = self.word(token)
            if self.upos(token) in describing and self.document.words[token].islower():
                if word in DETERMINERS or word in CONJUNCTIONS or word in _NAME_PARTICLES:
                    continue
                if self.is_proper(token + 1) and self.word(token + 1) not in PRONOUNS:
                    return token + 1
                break
        return start

    def _without_stray_marks(self, start: int, end: int, head: int) -> tuple[int, int]:
        marks = [at for at in range(start, end) if self.word(at) in ('"', "“", "”", "``", "''")]
        if len(marks) % 2:
            if marks[-1] > head:
                end = marks[-1]
            elif marks[0] < head:
                start = marks[0] + 1
        while end - 1 > head and self.word(end - 1) in BREAKS:
            end -= 1
        return start, end

    def _is_predicate(self, mention: Mention, head: int) -> bool:
        before = mention.start - 1
        while before > mention.start - 3 and (
            self.word(before) in ("not", "n't", "also", "still", "now")
            or self.upos(before) == "ADV"
        ):
            before -= 1
        if self.relation(head).startswith("nsubj"):
            return False
        return self.word(before) in COPULAS or self.word(before) == "as"


def _item(layer: list[str] | None, token: int) -> str:
    if layer is None or not 0 <= token < len(layer) or layer[token] == "_":
        return ""
    return layer[token]
