"""The key `quotations` of JSON Lines.

Files from before it had a meaning may use the key for something else, which is carried along.
"""

from collections.abc import Mapping
from typing import Any

from mtsp.document import Document, Quotation
from mtsp.document.model import COREF
from mtsp.formats.jsonvalues import Record, is_list_of
from mtsp.formats.source import Source, shown

KEY = "quotations"
_FIELDS = ("start_char", "end_char", "speaker")


def has_key(document: Document) -> bool:
    """Whether the document's record has quotations of its own, if only an empty list."""
    return bool(document.quotations) or (COREF in document.tasks and KEY not in document.extra)


def _quotation(item: Record, length: int, numbers: Mapping[Any, int | None] | None) -> Quotation:
    start, end, speaker = map(item.get, _FIELDS)
    if not (type(start) is type(end) is int and 0 <= start < end <= length):
        raise ValueError(f"has characters {shown(start)} to {shown(end)}, of {length}")
    if speaker is not None:
        if numbers is not None and type(speaker) in (int, str) and speaker in numbers:
            speaker = numbers[speaker]
        elif numbers is not None or type(speaker) is not int:
            raise ValueError(f"has the speaker {shown(speaker)}, which is no cluster")
    return Quotation(start, end, speaker, {k: v for k, v in item.items() if k not in _FIELDS})


def parse(
    record: Record,
    document: Document,
    numbers: Mapping[Any, int | None] | None,
    source: Source,
    line: int,
) -> list[Quotation] | None:
    """The record's quotations, or `None` where the key is absent or is the file's own.

    `numbers` has each cluster's new number, if the reader gave new ones.
    """
    items: Any = record.get(KEY)
    if not (is_list_of(items, dict) and all(item.keys() >= {*_FIELDS} for item in items)):
        return None
    found: list[Quotation] = []
    try:
        for item in items:
            found.append(_quotation(item, len(document.text), numbers))
    except ValueError as error:
        source.warn(line, f'{KEY}[{len(found)}] {error}, so "{KEY}" is only carried along')
        return None
    return found if found or COREF in document.tasks else None


def records(document: Document) -> list[Record]:
    return [
        own.extra | {"start_char": own.start_char, "end_char": own.end_char, "speaker": own.speaker}
        for own in document.quotations
    ]
