"""A mention's head and kind, as the scores define them."""

from mtsp.document import Document, Mention

NAME, NOMINAL, PRONOUN = "name", "nominal", "pronoun"

_ENGLISH_PRONOUNS = frozenset(
    word
    for group in (
        "i me my mine myself we us our ours ourselves you your yours yourself yourselves",
        "thou thee thy thine thyself ye he him his himself she her hers herself it its itself",
        "they them their theirs themselves themself 'em this that these those who whom whose which",
    )
    for word in group.split()
)


def tree_head(document: Document, start: int, end: int) -> int:
    """The span's first root that is not punctuation. The document must have a tree."""
    governors, upos, relations = document.governors, document.upos, document.relations
    assert governors is not None
    roots = [token for token in range(start, end) if not start <= governors[token] < end]
    for token in roots:
        if not ((upos and upos[token] == "PUNCT") or (relations and relations[token] == "punct")):
            return token
    return roots[0] if roots else start


def is_pronoun(document: Document, mention: Mention) -> bool:
    """Whether the mention is one word, tagged as a pronoun or, without tags, an English one."""
    if mention.end - mention.start != 1:
        return False
    if document.upos and document.upos[mention.start] != "_":
        return document.upos[mention.start] in ("PRON", "DET")
    word = document.words[mention.start]
    # "US" and "WHO" are names.
    return word.lower() in _ENGLISH_PRONOUNS and not (len(word) > 1 and word.isupper())


def mention_kind(document: Document, mention: Mention) -> str:
    """Name, nominal or pronoun: by the head's tag, or without tags by capital letters."""
    if is_pronoun(document, mention):
        return PRONOUN
    if mention.head is not None:
        head = mention.head
    elif document.governors:
        head = tree_head(document, mention.start, mention.end)
    else:
        head = _guess_head(document.words, mention.start, mention.end)
    if document.upos and document.upos[head] != "_":
        return {"PROPN": NAME, "PRON": PRONOUN}.get(document.upos[head], NOMINAL)
    word = document.words[head]
    return NAME if word[:1].isupper() and word.lower() not in _FUNCTION_WORDS else NOMINAL


_AFTER_HEAD = frozenset(
    {",", "(", "of", "in", "on", "at", "for", "from", "with", "to", "who", "which", "that"}
)
_FUNCTION_WORDS = frozenset({"the", "a", "an", "one", "some", "all", "both", "each", "many"})


def _guess_head(words: list[str], start: int, end: int) -> int:
    """The last word before a preposition, a relative pronoun or a comma."""
    end = next((token for token in range(start + 1, end) if words[token] in _AFTER_HEAD), end)
    while end - 1 > start and (words[end - 1] in ("'s", "’s") or not words[end - 1][:1].isalnum()):
        end -= 1
    return end - 1
