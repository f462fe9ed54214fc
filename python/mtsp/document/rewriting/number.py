"""Whether words are plural, and whether they have a determiner."""

from mtsp.document.phrases import DETERMINERS, Grammar, Kind, Phrase, word_set

_IRREGULAR_PLURALS = word_set("people men women children police mice feet teeth")


def is_plural_word(grammar: Grammar, token: int) -> bool:
    word = grammar.word(token)
    if word in _IRREGULAR_PLURALS:
        return True
    if tag := grammar.xpos(token):
        return tag in ("NNS", "NNPS")
    return word.endswith("s") and not word.endswith(("ss", "us", "is"))


def is_plural(grammar: Grammar, phrase: Phrase, they: bool) -> bool:
    """`they` says whether the phrase's entity is called so somewhere."""
    if they and grammar.is_list(phrase.start, phrase.end):
        return True
    if phrase.kind is Kind.NAME and not grammar.xpos(phrase.head):
        return grammar.word(phrase.head)[-1:] == "s" and (
            they or grammar.word(phrase.start) == "the"
        )
    return is_plural_word(grammar, phrase.head)


def is_determined(grammar: Grammar, phrase: Phrase) -> bool:
    """Whether an article, a demonstrative or an owner comes before the head."""
    return any(
        grammar.word(token) in DETERMINERS or grammar.is_possessive_ending(token)
        for token in range(phrase.start, phrase.head)
    )
