"""Documents from raw text: tokens, sentences, the user's own spans, and turns of dialogue."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from operator import index
from typing import NamedTuple

from mtsp import _core
from mtsp.document.model import Document, Origin
from mtsp.errors import ConfigError, InputError

LITERAL = 1
"""The rules by which every visible character is in a token, and only a blank line is a break."""
SEGMENTATION = 2
"""The latest rules, which also read lines, lists, datelines, turns and invisible characters."""


class Tokens(NamedTuple):
    """Where a text's tokens are, in code points, and which start sentences and paragraphs."""

    starts: list[int]
    ends: list[int]
    sentence_starts: list[int]
    paragraph_starts: list[int]


def check_text(text: str) -> None:
    """Refuse what is not a string of valid Unicode."""
    if not isinstance(text, str):
        raise InputError(f"a text must be a str, not {type(text).__name__}")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"character {error.start} of the text is a lone surrogate "
            f"(U+{ord(text[error.start]):04X}), which is not valid Unicode",
            fix="Decode the source with its true encoding, or replace that character.",
        ) from None


def tokenize(text: str) -> Tokens:
    """Splits `text` in the style of English Universal Dependencies, by the `LITERAL` rules."""
    check_text(text)
    return Tokens(*_core.segment(text))


def from_text(
    text: str,
    *,
    id: str = "",
    spans: Iterable[tuple[int, int]] = (),
    speakers: Iterable[tuple[int, str]] | None = None,
    segmentation: int = LITERAL,
) -> Document:
    """A document of `text`, which it keeps untouched.

    `spans` are `(start_char, end_char)` pairs that become the mentions, less any white space at
    their edges; a repeated span counts once. Tokens are split at their edges, and no sentence
    ends inside one. `speakers` are `(start_char, speaker)` pairs: each starts a turn, and with it
    a sentence and a paragraph. `segmentation` is the version of the rules; a model splits the
    document again by its own. A span may hold any character, so spans keep the `LITERAL` ones.
    """
    check_text(text)
    if segmentation not in range(LITERAL, SEGMENTATION + 1):
        raise ConfigError(f"there is no segmentation {segmentation!r}", fix="Use 1 or 2.")
    pairs = [_checked_span(span, text) for span in spans]
    turns = _checked_turns(speakers or (), text)
    found = _core.segment_by(text, LITERAL if pairs else segmentation)
    tokens = Tokens(found["starts"], found["ends"], found["sentences"], found["paragraphs"])
    cuts = {edge for pair in pairs for edge in pair} | turns.keys()
    starts, ends, sentences, paragraphs = _split_at(tokens, cuts)

    ranges = set()
    for first, last in pairs:
        start, end = bisect_left(starts, first), bisect_right(ends, last)
        if start >= end:
            raise InputError(f"the span ({first}, {last}) holds only white space")
        ranges.add((start, end))
    if ranges:
        inside = {token for start, end in ranges for token in range(start + 1, end)}
        sentences = [token for token in sentences if token not in inside]
        paragraphs = [token for token in paragraphs if token not in inside]

    words = found["words"]
    if len(words) < len(starts):
        whole = dict(zip(zip(tokens.starts, tokens.ends, strict=True), words, strict=True))
        words = [whole.get((a, b)) or text[a:b] for a, b in zip(starts, ends, strict=True)]
    document = Document(id, text, words, starts, ends, sentences, paragraph_starts=paragraphs)
    document.mentions = [document.span(*r) for r in sorted(ranges, key=lambda r: (r[0], -r[1]))]
    if turns:
        _add_turns(document, turns)
    elif found["speakers"]:
        document.speakers = found["speakers"]
    if not pairs:
        document.origin = Origin(segmentation, tuple(turns.items()))
    return document


def split_by(document: Document, segmentation: int) -> Document:
    """The document as those rules split it, if it is plain text that nothing was added to."""
    origin = document.origin
    if (
        origin is None
        or origin.segmentation == segmentation
        or document.mentions
        or document.markup
    ):
        return document

    def split(rules: int) -> Document:
        fresh = from_text(document.text, id=document.id, speakers=origin.turns, segmentation=rules)
        return replace(fresh, extra=document.extra, origin=origin._replace(segmentation=rules))

    return split(segmentation) if split(origin.segmentation) == document else document


def from_turns(turns: Iterable[tuple[str, str]], *, id: str = "") -> Document:
    """A dialogue from `(speaker, utterance)` pairs. Its text has a blank line between turns."""
    utterances, speakers, offset = [], [], 0
    for turn in turns:
        match turn:
            case (str(speaker), str(utterance)):
                utterances.append(utterance)
                speakers.append((offset, speaker))
                offset += len(utterance) + 2
            case _:
                raise InputError(f"the turn {turn!r:.80} is not a (speaker, utterance) pair")
    return from_text("\n\n".join(utterances), id=id, speakers=speakers)


def _checked_span(span: tuple[int, int], text: str) -> tuple[int, int]:
    try:
        start, end = map(index, span)
    except (TypeError, ValueError):
        raise InputError(
            f"the span {span!r:.80} is not a pair of integers",
            fix="Give each span as (start_char, end_char).",
        ) from None
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"the span ({start}, {end}) is empty or outside the text of {len(text)} characters",
            fix="Count code points, so that text[start_char:end_char] is the mention.",
        )
    return start, end


def _checked_turns(speakers: Iterable[tuple[int, str]], text: str) -> dict[int, str]:
    turns: dict[int, str] = {}
    for turn in speakers:
        try:
            offset, speaker = turn
            offset = index(offset)
        except (TypeError, ValueError):
            raise InputError(f"the turn {turn!r:.80} is not a (start_char, speaker) pair") from None
        if not isinstance(speaker, str):
            raise InputError(f"the speaker {speaker!r:.80} is not a str")
        if not 0 <= offset <= len(text):
            raise InputError(f"a turn starts at {offset}, outside the {len(text)} characters")
        if turns.setdefault(offset, speaker) != speaker:
            raise InputError(f"two speakers start a turn at character {offset}")
    return turns


def _split_at(tokens: Tokens, cuts: set[int]) -> Tokens:
    """The same tokens, with those that hold one of the offsets `cuts` divided there."""
    old = tokens.starts
    inner = [cut for cut in cuts if (at := bisect_left(old, cut)) and cut < tokens.ends[at - 1]]
    if not inner:
        return tokens
    starts = sorted(old + inner)
    return Tokens(
        starts,
        sorted(tokens.ends + inner),
        [bisect_left(starts, old[token]) for token in tokens.sentence_starts],
        [bisect_left(starts, old[token]) for token in tokens.paragraph_starts],
    )


def _add_turns(document: Document, turns: dict[int, str]) -> None:
    # A turn without tokens gives way to the next one.
    speaker_at = {bisect_left(document.word_starts, at): turns[at] for at in sorted(turns)}
    speaker_at.pop(len(document.words), None)
    for mention in document.mentions:
        if any(token in speaker_at for token in range(mention.start + 1, mention.end)):
            raise InputError(
                f"the span ({mention.start_char}, {mention.end_char}) runs into another turn"
            )
    document.sentence_starts = sorted({*document.sentence_starts, *speaker_at})
    document.paragraph_starts = sorted({*(document.paragraph_starts or ()), *speaker_at})
    speaker = ""
    document.speakers = [
        speaker := speaker_at.get(token, speaker) for token in document.sentence_starts
    ]
