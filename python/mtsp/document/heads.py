"""A mention's head in a tree, as formats, scores, training and rewriting all find it."""

from collections.abc import Iterator, Sequence

from mtsp.document.model import Document, Mention


def tokens(mention: Mention) -> Sequence[int]:
    """The mention's tokens, without the gaps of a discontinuous one."""
    if mention.parts:
        return [token for start, end in mention.parts for token in range(start, end)]
    return range(mention.start, mention.end)


def roots(document: Document, span: Sequence[int]) -> Iterator[int]:
    """The tokens that are governed from outside `span`. Without a tree that is all of them."""
    governors, inside = document.governors, span if isinstance(span, range) else set(span)
    return (token for token in span if not governors or governors[token] not in inside)


def tree_head(document: Document, mention: Mention) -> int:
    """The mention's first root that is not punctuation."""
    upos, relations = document.upos, document.relations
    found = list(roots(document, tokens(mention)))
    for token in found:
        if not ((upos and upos[token] == "PUNCT") or (relations and relations[token] == "punct")):
            return token
    return found[0] if found else mention.start
