"""Which predicted document answers which gold one, and where its mentions lie in the gold."""

import warnings
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from mtsp.document import Document, Mention
from mtsp.errors import ConfigError, InputError, MtspWarning
from mtsp.metrics.zeros import zero_key

_BY_CHARACTERS = (
    "If the prediction was made from the same text with other tokens, use --align characters."
)


@dataclass(slots=True)
class Pair:
    """A gold document and its prediction."""

    gold: Document
    predicted: Document
    answers: list[Mention]
    """The predicted mentions, in their order, with spans and heads counted in gold tokens."""
    gold_keys: list[Hashable]
    """Equal keys are exactly the same mention."""
    answer_keys: list[Hashable]
    partial: bool = False
    """Whether it holds only labelled mentions and their answers, which share their keys."""

    @property
    def corefud(self) -> bool:
        """Whether the CorefUD scorer's rules hold where they differ from the CoNLL scorer's."""
        return "conllu" in self.gold.extra

    def annotates(self, task: str) -> bool:
        """Whether the gold speaks for `task`. One without mentions says that there are none."""
        return task in self.gold.tasks or not self.gold.mentions

    def with_zeros(self) -> "Pair":
        """The pair with its mentions that have no tokens, after all the others."""
        ours, theirs = self.gold.zeros, self.predicted.zeros
        return Pair(
            replace(self.gold, mentions=self.gold.mentions + ours),
            self.predicted,
            self.answers + theirs,
            self.gold_keys + [zero_key(zero) for zero in ours],
            self.answer_keys + [zero_key(zero) for zero in theirs],
            self.partial,
        )


def pair_documents(
    gold: Sequence[Document], predicted: Sequence[Document], align: str = "tokens"
) -> list[Pair]:
    """Pair documents by id or, where the ids differ, in order; and check that they agree."""
    if align not in ("tokens", "characters"):
        raise ConfigError(f"unknown alignment {align!r}", fix="Choose tokens or characters.")
    if not gold:
        raise InputError("there are no gold documents to score against")
    pair = _by_tokens if align == "tokens" else _by_characters
    return [pair(*both) for both in zip(gold, _in_gold_order(gold, predicted), strict=True)]


def _without_first_part(id: str) -> str:
    """Part 0 of CoNLL-2012's document NAME is NAME_0, but NAME in files from the first release."""
    while id.endswith("_0"):
        id = id[:-2]
    return id


def _in_gold_order(gold: Sequence[Document], predicted: Sequence[Document]) -> Sequence[Document]:
    wanted, given = Counter(d.id for d in gold), Counter(d.id for d in predicted)
    for key in str, _without_first_part:
        if Counter(map(key, wanted.elements())) == Counter(map(key, given.elements())):
            by_id: defaultdict[str, deque[Document]] = defaultdict(deque)
            for document in predicted:
                by_id[key(document.id)].append(document)
            return [by_id[key(document.id)].popleft() for document in gold]
    if len(gold) == len(predicted):
        return predicted
    differences = [
        f"{where}: {', '.join(map(repr, list(ids)[:3]))}{', …' if len(ids) > 3 else ''}"
        for where, ids in (("not predicted", wanted - given), ("not in the gold", given - wanted))
        if ids
    ]
    raise InputError(
        f"the gold has {len(gold)} documents and the prediction {len(predicted)} "
        f"({'; '.join(differences)})",
        fix="Predict exactly the gold documents.",
    )


def _name(gold: Document, predicted: Document) -> str:
    other = "" if gold.id == predicted.id else f" (paired in order with {predicted.id!r})"
    return f"document {gold.id!r}{other}"


def _by_tokens(gold: Document, predicted: Document) -> Pair:
    if gold.words != predicted.words:
        _check_words(gold, predicted)
    keys: list[list[Hashable]] = [
        [tuple(map(tuple, m.parts)) if m.parts else (m.start, m.end) for m in side.mentions]
        for side in (gold, predicted)
    ]
    return Pair(gold, predicted, predicted.mentions, keys[0], keys[1])


def _check_words(gold: Document, predicted: Document) -> None:
    """Other spellings of a few words that no gold mention holds cannot change a score."""
    ours, theirs = gold.words, predicted.words
    different = [i for i, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b]
    cause = f"{_name(gold, predicted)} has other tokens in the prediction"
    if len(ours) != len(theirs):
        cause += f" ({len(theirs)}, against {len(ours)} in the gold)"
    if different:
        first = different[0]
        cause += f": token {first} is {theirs[first]!r}, and {ours[first]!r} in the gold"
    if (
        len(ours) != len(theirs)
        or len(different) > len(ours) / 5
        or any(
            bisect_left(different, m.start) < bisect_left(different, m.end) for m in gold.mentions
        )
    ):
        raise InputError(cause, fix=f"Predict from the gold file. {_BY_CHARACTERS}")
    warnings.warn(f"{cause}. It is scored by position.", MtspWarning, stacklevel=2)


def _by_characters(gold: Document, predicted: Document) -> Pair:
    """Offsets skip white space, so that line endings and paragraph breaks may differ."""
    ours, theirs = "".join(gold.text.split()), "".join(predicted.text.split())
    if ours != theirs:
        common = zip(ours, theirs, strict=False)
        at = next((i for i, (a, b) in enumerate(common) if a != b), min(len(ours), len(theirs)))
        around = slice(max(at - 15, 0), at + 15)
        raise InputError(
            f"{_name(gold, predicted)} has another text in the prediction: "
            f"{theirs[around]!r}, against {ours[around]!r} in the gold (spaces left out)",
            fix="Predict from the gold document's text.",
        )
    starts, ends = _token_offsets(gold)
    their_starts, their_ends = _token_offsets(predicted)

    def first_token(token: int) -> int:
        return min(bisect_right(ends, their_starts[token]), len(ends) - 1)

    def in_gold(start: int, end: int) -> tuple[int, int]:
        first = first_token(start)
        return first, max(bisect_left(starts, their_ends[end - 1]), first + 1)

    answers = []
    for mention in predicted.mentions if starts else []:
        start, end = in_gold(mention.start, mention.end)
        parts = mention.parts and [in_gold(*part) for part in mention.parts]
        head = None if mention.head is None else first_token(mention.head)
        answers.append(replace(mention, start=start, end=end, head=head, parts=parts))
    return Pair(
        gold,
        predicted,
        answers,
        [_characters(mention, starts, ends) for mention in gold.mentions],
        [_characters(mention, their_starts, their_ends) for mention in predicted.mentions],
    )


def _characters(mention: Mention, starts: list[int], ends: list[int]) -> Hashable:
    parts = mention.parts or [(mention.start, mention.end)]
    return tuple((starts[start], ends[end - 1]) for start, end in parts)


def _token_offsets(document: Document) -> tuple[list[int], list[int]]:
    before = [0, *accumulate(int(not character.isspace()) for character in document.text)]
    return [before[at] for at in document.word_starts], [before[at] for at in document.word_ends]
