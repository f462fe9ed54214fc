"""A mention's kind, as the scores define it."""

from collections.abc import Iterable

from mtsp.document import Document, Mention
from mtsp.document.phrases import (
    PARTICIPANTS,
    REFLEXIVES,
    THIRD_PERSON,
    Grammar,
    Kind,
    word_set,
    words_of,
)

NAME, NOMINAL, PRONOUN = "name", "nominal", "pronoun"

_PERSONAL = PARTICIPANTS | THIRD_PERSON | REFLEXIVES | word_set("themself 'em")
_ENGLISH_PRONOUNS = _PERSONAL | words_of("This", "These") | word_set("who whom whose which")


def is_pronoun(document: Document, mention: Mention) -> bool:
    """Whether the mention is one word, tagged as a pronoun or, without tags, an English one."""
    if mention.end - mention.start != 1:
        return False
    if document.upos and document.upos[mention.start] != "_":
        return document.upos[mention.start] in ("PRON", "DET")
    word = document.words[mention.start]
    # "US" and "WHO" are names.
    return word.lower() in _ENGLISH_PRONOUNS and not (len(word) > 1 and word.isupper())


def mention_kinds(document: Document, mentions: Iterable[Mention]) -> list[str]:
    """Each mention's kind. Whatever is neither a pronoun nor a name counts as a nominal."""
    grammar = Grammar(document)

    def kind(mention: Mention) -> str:
        if is_pronoun(document, mention):
            return PRONOUN
        return NAME if grammar.phrase(mention).kind is Kind.NAME else NOMINAL

    return [kind(mention) for mention in mentions]
