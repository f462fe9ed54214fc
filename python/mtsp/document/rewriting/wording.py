"""A name's words, as they are written in another place of the text."""

from collections.abc import Mapping
from functools import cached_property

from mtsp.document import spelling
from mtsp.document.phrases import PARTICIPANTS, THIRD_PERSON, Grammar, Kind
from mtsp.document.rewriting.fitting import Fitting
from mtsp.document.rewriting.names import Name
from mtsp.document.rewriting.number import is_plural_word

_DEEPEST_OWNER = 2
"""How far pronouns inside a name are followed: "his" in "her father's house", and no further."""


class Wording:
    """Spells names. `pronouns` gives the name behind each pronoun that may be replaced."""

    def __init__(self, grammar: Grammar, fitting: Fitting, pronouns: Mapping[int, Name]) -> None:
        self._grammar, self._fitting, self._pronouns = grammar, fitting, pronouns
        text = grammar.document.text
        self.apostrophe = "’" if text.count("’") > text.count("'") else "'"

    def spell(self, name: Name, at: int, depth: int = 0) -> str | None:
        """The name as it would be written in mid-sentence at the token `at`."""
        grammar, phrase = self._grammar, name.phrase
        pieces, done = [], phrase.start
        for token in range(phrase.start, phrase.end):
            word = grammar.word(token)
            # "My sister" means someone else in another mouth.
            foreign = word in PARTICIPANTS and self._voices[token] != self._voices[at]
            owner = self._pronouns.get(token) if foreign or word in THIRD_PERSON else None
            inner = self.spell(owner, at, depth + 1) if owner and depth < _DEEPEST_OWNER else None
            if owner and inner:
                owns = self._fitting.is_possessive(token)
                pieces += [self._run(name, done, token), self._space(name, token)]
                pieces += [self.possessive(inner, owner) if owns else inner]
                pieces += [self._space(name, done := token + 1)]
            elif foreign and phrase.kind is not Kind.NAME:
                return None
        text = "".join([*pieces, self._run(name, done, phrase.end)])
        return f"the {text}" if name.definite else text

    def _space(self, name: Name, token: int) -> str:
        """What stands before a token, inside the name."""
        document = self._grammar.document
        if not name.phrase.start < token < name.phrase.end:
            return ""
        return spelling.space(
            document.text[document.word_ends[token - 1] : document.word_starts[token]]
        )

    def _run(self, name: Name, start: int, end: int) -> str:
        """Some of the name's tokens. The first loses a sentence's capital; "a" becomes "the"."""
        grammar = self._grammar
        text, first = grammar.text(start, end) if start < end else "", grammar.word(start)
        if not text or start != name.phrase.start or grammar.is_proper(start) or first == "i":
            return text
        if first in ("a", "an") and name.phrase.end - start > 1:
            # The letter of "A&B" or "A-list" is no article.
            return "the" + text[len(first) :] if self._space(name, start + 1) else text
        return text[0].lower() + text[1:]

    @cached_property
    def _voices(self) -> list[object]:
        """For each token, a value that is the same wherever the same person speaks.

        Two quotations have one voice if their "I" is one entity.
        """
        grammar, document = self._grammar, self._grammar.document
        speakers = dict(zip(document.sentence_starts, document.speakers or (), strict=False))
        paragraphs = set(document.paragraph_starts or ())
        voices, speaker, opened = [], "", -1
        for token, word in enumerate(document.words):
            speaker = speakers.get(token, speaker)
            if word in ("“", "‘", "``") or (word == '"' and (opened < 0 or token in paragraphs)):
                opened = token
            elif token in paragraphs or (
                word in ("”", "’", "''", '"') and not grammar.is_possessive_ending(token)
            ):
                opened = -1
            voices.append((speaker, opened))
        selves = {
            voices[mention.start]: mention.cluster
            for mention in reversed(document.mentions)
            if mention.cluster is not None and mention.text.lower() in ("i", "me", "my", "mine")
        }
        return [selves.get(voice, voice) for voice in voices]

    def possessive(self, text: str, name: Name) -> str:
        """The spelled name as an owner."""
        grammar, phrase = self._grammar, name.phrase
        if text.endswith(("'s", "’s")):
            return text
        last = phrase.end - 1
        if last == phrase.head and not grammar.is_list(phrase.start, last):
            plural = name.plural
        else:
            is_common = bool(grammar.xpos(last)) or not grammar.is_proper(last)
            plural = is_plural_word(grammar, last) and is_common
        return text + self.apostrophe + ("" if plural and text.endswith("s") else "s")

    def placed(self, text: str, start: int, end: int) -> str:
        """`text` in place of tokens, with the capital of a sentence and a single full stop."""
        grammar, first = self._grammar, text.split(maxsplit=1)[0]
        capital = grammar.document.words[start][:1].isupper() and grammar.opens_sentence(start)
        if capital and first.islower():
            text = text[0].upper() + text[1:]
        return text[:-1] if text.endswith(".") and grammar.word(end) == "." else text
