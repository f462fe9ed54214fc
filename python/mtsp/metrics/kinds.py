"""A mention's head and kind, as the scores define them."""

from collections.abc import Iterable, Sequence

from mtsp.document import Document, Mention
from mtsp.document.phrases import Grammar, Kind, word_set

NAME, NOMINAL, PRONOUN = "name", "nominal", "pronoun"

_ENGLISH_PRONOUNS = word_set(
    "i me my mine myself we us our ours ourselves you your yours yourself yourselves "
    "thou thee thy thine thyself ye he him his himself she her hers herself it its itself "
    "they them their theirs themselves themself 'em this that these those who whom whose which"
)


def tokens(mention: Mention) -> Sequence[int]:
    """The mention's tokens, without the gaps of a discontinuous one."""
    if mention.parts:
        return [token for start, end in mention.parts for token in range(start, end)]
    return range(mention.start, mention.end)


def tree_head(document: Document, mention: Mention) -> int:
    """The span's first root that is not punctuation. The document must have a tree."""
    governors, upos, relations = document.governors, document.upos, document.relations
    assert governors is not None
    span = tokens(mention)
    roots = [token for token in span if governors[token] not in span]
    for token in roots:
        if not ((upos and upos[token] == "PUNCT") or (relations and relations[token] == "punct")):
            return token
    return roots[0] if roots else mention.start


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
