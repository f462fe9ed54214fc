"""A document's words as a transformer's word pieces, in overlapping windows."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtsp.document import Document

if TYPE_CHECKING:
    from tokenizers import Tokenizer

WINDOW = 440
"""The most pieces whose vectors one window gives."""
CONTEXT = 56
"""The pieces before them that it reads too. Antecedents lie before, and windows end sentences."""
_LONGEST_WORD = 32
_CLINGS_LEFT = re.compile(r"[.,;:!?)\]%”’-]+|n['’]t|['’](?:s|m|d|re|ve|ll)?", re.IGNORECASE)
_CLINGS_RIGHT = frozenset("([“‘$£€-")
_CLOSERS = frozenset(".!?\"'”’)")


class Window(NamedTuple):
    """The ids that one run of the transformer reads, and those of them whose vectors count."""

    ids: NDArray[np.int64]
    kept: slice


class Pieces(NamedTuple):
    """The windows' kept pieces follow each other, and every word has at least one."""

    windows: list[Window]
    firsts: NDArray[np.intp]
    ends: NDArray[np.intp]
    """For each word, its first piece and the end of its last."""


def _breaks(document: Document) -> set[int]:
    """The words that start a line: a paragraph, a turn, or the sentence after a heading."""
    words, starts = document.words, document.sentence_starts
    breaks = {at for at in starts[1:] if words[at - 1][-1:] not in _CLOSERS}
    turns = zip(starts[1:], pairwise(document.speakers or ()), strict=False)
    breaks.update(at for at, (before, speaker) in turns if before != speaker)
    return breaks.union(document.paragraph_starts or ()) - {0}


def _printed(document: Document) -> list[str]:
    """Each word with the space before it, as in print. The text's own spacing is not read, so
    that the same words give the same answers from every format.
    """
    breaks, printed, clings, quoting = _breaks(document), [], False, False
    for at, word in enumerate(document.words):
        quoting = quoting and at not in breaks
        closes = quoting if word == '"' else _CLINGS_LEFT.fullmatch(word)
        space = "\n " if at in breaks else "" if clings or closes else " "
        printed.append(space + (word[:_LONGEST_WORD].strip() or "_"))
        quoting ^= word == '"'
        clings = quoting if word == '"' else word in _CLINGS_RIGHT
    return printed


def _cuts(count: int, sentence_starts: Sequence[int]) -> list[int]:
    """Divides `count` pieces into near-equal windows, between sentences where one is near."""
    cuts = [0]
    while (left := count - cuts[-1]) > WINDOW:
        even = cuts[-1] + left // -(-left // (WINDOW - 40))
        after = bisect_left(sentence_starts, even)
        near = [at for at in sentence_starts[max(after - 1, 0) : after + 1] if abs(at - even) <= 40]
        cuts.append(min(near, key=lambda at: abs(at - even), default=even))
    return [*cuts, count]


def pieces(tokenizer: "Tokenizer", document: Document) -> Pieces:
    """The pieces of a document that has words."""
    printed = _printed(document)
    split = tokenizer.encode_batch_fast(printed, add_special_tokens=False)
    opening, *_, filler, closing = tokenizer.encode("_").ids
    each = [own.ids or [filler] for own in split]
    ids = [piece for own in each for piece in own]
    ends = np.cumsum([len(own) for own in each])
    starts = np.concatenate([[0], ends[:-1]])
    # A line break's piece, if it has one, belongs to no word.
    skipped = len(tokenizer.encode("\n a")) > len(tokenizer.encode(" a"))
    firsts = np.minimum(starts + [skipped and word[0] == "\n" for word in printed], ends - 1)
    windows = []
    for start, end in pairwise(_cuts(len(ids), starts[document.sentence_starts].tolist())):
        context = min(start, CONTEXT)
        read = np.array([opening, *ids[start - context : end], closing], np.int64)
        windows.append(Window(read, slice(1 + context, -1)))
    return Pieces(windows, firsts, ends)
