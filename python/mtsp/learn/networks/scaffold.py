"""Rough tags and trees for a corpus that has none, from its mentions alone, in any language.

A network finds a mention by its head, and a given mention's head in the tree, so it needs both.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from mtsp.document import Document, Mention

_COMMON = 0.002
"""The share of all words from which one is taken for a function word."""
_ENDING = 0.25
"""The share of a word's occurrences that end a mention, from which it is taken for a noun."""


class Scaffold:
    """How often each word of a corpus occurs, and how often it ends a mention."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._counts = Counter(word.lower() for own in documents for word in own.words)
        self._common = max(_COMMON * self._counts.total(), 3)
        self._endings = Counter(
            own.words[end - 1].lower() for own in documents for end in {m.end for m in own.mentions}
        )

    def _head(self, words: Sequence[str], free: Sequence[int]) -> int:
        """The first likely noun, or else the last rare word."""
        wordy = [at for at in free if any(map(str.isalnum, words[at]))] or free
        counts = {at: self._counts[words[at].lower()] for at in wordy}
        nouns = [at for at in wordy if self._endings[words[at].lower()] >= _ENDING * counts[at]]
        rare = [at for at in wordy if counts[at] < self._common]
        return (nouns[:1] or rare or wordy)[-1]

    def _tag(self, word: str, mention: Mention, opens: bool) -> str:
        if mention.end - mention.start == 1 and self._counts[word.lower()] >= self._common:
            return "PROPN" if word.istitle() and len(word) > 1 and not opens else "PRON"
        return "PROPN" if word[:1].isupper() and not opens else "NOUN"

    def __call__(self, document: Document) -> Document:
        """Each word hangs from the head of the smallest mention around it that it does not head,
        and any other from the last such word before it.
        """
        words, starts = document.words, document.sentence_starts
        governors, openings = [-1] * len(words), set(starts)
        tags = ["X" if any(map(str.isalnum, word)) else "PUNCT" for word in words]
        for mention in sorted(document.mentions, key=lambda own: own.end - own.start):
            span = range(mention.start, mention.end)
            roots = [at for at in span if governors[at] < 0]
            if not roots or not openings.isdisjoint(span[1:]):
                continue
            head = self._head(words, [at for at in roots if tags[at] == "X"] or roots)
            tags[head] = self._tag(words[head], mention, head in openings)
            for at in roots:
                governors[at] = -1 if at == head else head
        for start, end in pairwise([*starts, len(words)]):
            for before, at in pairwise([at for at in range(start, end) if governors[at] < 0]):
                governors[at] = before
        relations = [
            "root" if governor < 0 else "punct" if tag == "PUNCT" else "dep"
            for governor, tag in zip(governors, tags, strict=True)
        ]
        return replace(
            document, upos=document.upos or tags, governors=governors, relations=relations
        )
