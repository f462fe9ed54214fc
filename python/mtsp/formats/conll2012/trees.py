"""Dependencies from the parse column, by head rules for the Penn Treebank's phrases."""

import re
from collections.abc import Sequence

_PIECE = re.compile(r"\(([^()*]*)|[*)]")
_NOUNS = frozenset(("NN", "NNS", "NNP", "NNPS", "NML", "NX", "PRP", "JJR"))
_VERBS = "VP VBD VBZ VBP VB VBN VBG"
_PUNCTUATION = frozenset((",", ".", ":", "``", "''", "-LRB-", "-RRB-", "HYPH", "NFP", "POS"))

# Content words head their phrases, as in Universal Dependencies. Each rule gives the side from
# which to look, and the labels to look for in order of preference.
_RULES = {
    label: (side == "right", wanted.split())
    for labels, side, wanted in (
        ("NP NML NX NAC WHNP", "left", "NP WHNP $ ADJP CD JJ JJS RB QP DT"),
        ("VP", "left", f"{_VERBS} MD ADJP NP TO"),
        ("S SQ SINV SBARQ FRAG", "left", f"{_VERBS} SQ S SINV SBAR ADJP NP"),
        ("SBAR", "left", "S SQ SINV SBAR FRAG"),
        ("PP WHPP", "left", "NP WHNP S SBAR PP ADJP ADVP IN TO"),
        ("ADJP WHADJP", "right", "JJ JJR JJS VBN VBG ADJP NNS NN QP CD"),
        ("ADVP WHADVP", "right", "RB RBR RBS WRB ADVP JJ IN"),
        ("QP", "right", "$ NNS NN CD"),
    )
    for label in labels.split()
}

Node = tuple[str, int]
"""A phrase's label or a word's tag, and its head token."""


def _head(label: str, children: list[Node]) -> int:
    from_right, wanted = _RULES.get(label, (False, []))
    if wanted[:1] == ["NP"] and label not in ("PP", "WHPP"):
        # The first conjunct heads a coordination.
        stop = next((i for i, child in enumerate(children) if i and child[0] == "CC"), None)
        for tag, token in reversed(children[:stop]):
            if tag in _NOUNS:
                return token
    ordered = children[::-1] if from_right else children
    for choice in wanted:
        for tag, token in ordered:
            if tag == choice:
                return token
    return next((token for tag, token in ordered if tag not in _PUNCTUATION), ordered[0][1])


def governors(bits: Sequence[str], tags: Sequence[str], offset: int, deepest: int) -> list[int]:
    """Each token's governor in one sentence. A `ValueError` gives a cause and its token."""
    result = [-1] * len(bits)
    stack: list[tuple[str, list[Node]]] = [("", [])]
    for index, bit in enumerate(bits):
        if bit.count("*") != 1:
            raise ValueError("the parse column needs one * for the word", index)
        for piece in _PIECE.finditer(bit):
            if piece[0] == "*":
                stack[-1][1].append((tags[index], index))
            elif piece[0] != ")":
                stack.append((piece[1].partition("-")[0], []))
                if len(stack) > deepest + 1:
                    cause = f"the parse nests more than {deepest} deep (see --max-nesting)"
                    raise ValueError(cause, index)
            elif len(stack) == 1 or not stack[-1][1]:
                raise ValueError("the parse closes a phrase that is empty or not open", index)
            else:
                label, children = stack.pop()
                head = _head(label, children)
                for _, token in children:
                    if token != head:
                        result[token] = offset + head
                stack[-1][1].append((label, head))
    if len(stack) > 1:
        raise ValueError("the sentence ends inside a phrase of its parse", len(bits) - 1)
    return result
