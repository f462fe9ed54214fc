"""What a sentence asks of the words that replace a pronoun: case, agreement and a full verb."""

from mtsp.document.phrases import (
    AUXILIARIES,
    CONJUNCTIONS,
    COPULAS,
    DETERMINERS,
    PREPOSITIONS,
    PRONOUNS,
    Grammar,
    Kind,
    word_set,
)
from mtsp.document.rewriting.names import Name
from mtsp.document.rewriting.sources import OWNERS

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
_GIVING = word_set(
    "give gives gave given giving send sends sent show shows showed offer offers offered bring "
    "brings brought buy buys bought teach teaches taught tell tells told owe owes owed"
)
_OPENING_MARKS = word_set("“ ‘ `` $ £ € #")
_PARTICIPLES = word_set(
    "gone done seen taken given known written spoken eaten broken chosen driven fallen forgotten "
    "grown shown thrown drawn flown begun stolen hidden worn gotten"
)
_EITHER_FORM = word_set("come become run put set let cut hit hurt read quit shut cost spread")
_PARTS = word_set(
    "all any both each either few half many most neither none one rest several some two three"
)


class Fitting:
    """Answers for one document's pronouns."""

    def __init__(self, grammar: Grammar, first_rules: bool) -> None:
        self._grammar, self._first_rules = grammar, first_rules
        mentions = grammar.document.mentions
        self._mention_starts = {mention.start for mention in mentions}
        self._inside = {m.start for m in mentions if m.end - m.start > 1}

    def is_possessive(self, token: int) -> bool:
        """Whether the pronoun is an owner. "Her" may be either."""
        grammar = self._grammar
        word, after = grammar.word(token), grammar.word(token + 1)
        if word != "her":
            return word in OWNERS
        if grammar.is_punctuation(token + 1):
            return after in _OPENING_MARKS or (after == '"' and token in self._inside)
        if after in ("a", "an", "the"):
            return False
        if tag := grammar.xpos(token):
            return tag == "PRP$"
        if relation := grammar.relation(token):
            return relation.endswith("poss")
        if token in self._inside and after not in CONJUNCTIONS:
            return True
        return not (
            token + 1 in self._mention_starts
            or after in _AFTER_OBJECT
            or grammar.word(token - 1) in _TAKE_OBJECT_AND_VERB
            or grammar.upos(token + 1) in ("VERB", "ADV")
            or (after.endswith("ly") and after != "family" and grammar.is_punctuation(token + 2))
        )

    def may_be_recipient(self, token: int) -> bool:
        """Whether only a tag makes an owner of the pronoun in "gave her flowers"."""
        word = self._grammar.word
        gives = word(token) == "her" and word(token - 1) in _GIVING
        return gives and not self._first_rules and token not in self._inside

    def is_partitive(self, token: int) -> bool:
        """As in "many of them", where only a definite plural fits."""
        word = self._grammar.word
        counted = word(token - 2) in _PARTS or word(token - 2).isdigit() or word(token - 2) == "%"
        return (
            not self._first_rules and counted and (word(token - 1), word(token)) == ("of", "them")
        )

    def can_be_divided(self, name: Name) -> bool:
        """Neither "both of Ada and Bo" nor "many of all senators" is English."""
        start, end = name.phrase.start, name.phrase.end
        whole = "all" in map(self._grammar.word, range(start, end))
        return name.plural and not (whole or self._grammar.is_list(start, end))

    def can_own(self, name: Name) -> bool:
        """In "residents of Lyon's streets", the streets would seem to be Lyon's."""
        phrase = name.phrase
        modified = (
            phrase.head + 1 < phrase.end and self._grammar.word(phrase.head + 1) in PREPOSITIONS
        )
        return self._first_rules or not (modified and name.plural and phrase.kind is not Kind.NAME)

    def would_disagree(self, pronoun: str, clitic: str, token: int, name: Name) -> bool:
        """Whether the verb shows a number that the name lacks: "they are" for "Norvik"."""
        grammar = self._grammar
        verb = self._next_verb(token + 1)
        word = clitic or grammar.word(verb)
        if pronoun == "they" and not name.plural:
            if word in _AGREEING or grammar.word(token - 1) in _AGREEING:
                return True
            past = grammar.xpos(verb) == "VBD" or grammar.looks_past(verb)
            return not (word in AUXILIARIES or past)
        singular = ("it",) if self._first_rules else ("it", "he", "she")
        if pronoun in singular and name.plural and name.phrase.kind is not Kind.NAME:
            return word in _AGREEING or grammar.xpos(verb) == "VBZ"
        return False

    def _next_verb(self, token: int) -> int:
        """The first token from `token` that is not an adverb."""
        for at in range(token, token + 3):
            if not (self._grammar.word(at) in _ADVERBS or self._grammar.upos(at) == "ADV"):
                return at
        return token

    def full_form(self, clitic: str, after: int) -> str | None:
        """The verb that a clitic stands for, where the next words settle it."""
        grammar, following = self._grammar, self._next_verb(after)
        word, tag = grammar.word(following), grammar.xpos(following)
        past = tag in ("VBN", "VBD") if tag else grammar.looks_past(following)
        if not self._first_rules and not tag:
            past = past or word in _PARTICIPLES
        if clitic == "'s":
            if word in ("been", "got", "had"):
                return "has"
            if past and not self._first_rules:
                # An object shows the perfect, and "by" the passive.
                then = grammar.word(following + 1)
                has_object = then in ("the", "a", "an", "it", "them", "him", "me", "us", *OWNERS)
                naming = word in ("called", "named", "considered")
                return "is" if then == "by" or naming else "has" if has_object else None
            if tag:
                return None if past else "is"
            if not self._first_rules:
                return None if word in _EITHER_FORM else "is"
            settled = word.endswith("ing") or word in DETERMINERS or word in PREPOSITIONS
            return "is" if settled else None
        if clitic == "'d":
            if word in ("been", "better", "had") or past or grammar.looks_past(following):
                return "had"
            if not (self._first_rules or tag or word in _EITHER_FORM):
                return "would"
            return "would" if tag == "VB" or word in ("be", "have", "like", "rather") else None
        return _FULL_FORMS.get(clitic)
