"""The native format: one JSON document a line, without loss."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, repeat
from operator import contains, eq, le, lt
from typing import IO, Any

from mtsp import upgrades
from mtsp.document import Candidate, Document, Mention
from mtsp.document.model import COREF, LINK, TYPE
from mtsp.document.rows import Columns, Header
from mtsp.errors import InputError
from mtsp.formats import build, neural, quotations, standoff
from mtsp.formats.jsonvalues import (
    Record,
    all_of,
    check_depth,
    dump,
    is_list_of,
    records,
    sentences_of,
)
from mtsp.formats.losses import Losses
from mtsp.formats.numbers import Spelled
from mtsp.formats.source import Faults, Pending, Source, shown

VERSION = upgrades.DOCUMENT.version
_MENTIONS_AT_ONCE = 5_000
_NUMBERS = (int, float, Spelled)
_WORD_LAYERS = ("lemmas", "upos", "xpos", "morphology", "relations")
_SENTENCE_LAYERS = ("speakers", "addressees")
_LAYERS = ("paragraph_starts", *_WORD_LAYERS, "governors", *_SENTENCE_LAYERS)
_DOCUMENT_KEYS = frozenset(
    ("id", "text", "sentences", "mentions", "zeros", "tasks", "word_starts", "word_ends")
) | {"format_version", *_LAYERS}
_QUOTED_KEYS = _DOCUMENT_KEYS | {quotations.KEY}
_MENTION_KEYS = frozenset(
    ("start", "end", "start_char", "end_char", "text", "cluster", "type", "link", "head")
) | {"parts", "labels", "confidence", "candidates", "entity"}


def _is_candidate(value: Any) -> bool:
    return (
        type(value) is dict
        and type(value.get("id")) in (str, type(None))
        and type(value.get("score")) in _NUMBERS
    )


def _is_range(value: Any) -> bool:
    return is_list_of(value, int) and len(value) == 2 and value[0] < value[1]


def _are_objects(column: list[Any], *kinds: type) -> bool:
    return all_of(column, dict) and all_of(chain.from_iterable(map(dict.values, column)), *kinds)


def _are_lists(column: list[Any], is_item: Callable[[Any], bool]) -> bool:
    return all_of(column, list) and all(map(is_item, chain.from_iterable(column)))


# Each rule tests the values of all of a document's mentions at once, which is faster.
_MENTION_VALUES: dict[str, tuple[Callable[[list[Any]], bool], str]] = {
    **dict.fromkeys(
        ("start", "end", "start_char", "end_char", "head"),
        (lambda column: all_of(column, int), "a whole number"),
    ),
    **dict.fromkeys(
        ("text", "type", "link", "entity"), (lambda column: all_of(column, str), "a string")
    ),
    "cluster": (lambda column: all_of(column, int, str), "a whole number or a string"),
    "labels": (
        lambda column: (
            _are_objects(column, str)
            and {COREF, TYPE, LINK}.isdisjoint(chain.from_iterable(column))
        ),
        "an object of strings, for tasks other than coref, type and link",
    ),
    "confidence": (lambda column: _are_objects(column, *_NUMBERS), "an object of numbers"),
    "candidates": (lambda column: _are_lists(column, _is_candidate), 'a list of {"id", "score"}'),
    "parts": (lambda column: _are_lists(column, _is_range), "a list of [start, end]"),
}


def read(source: Source) -> Iterator[Pending]:
    for number, (line, load) in enumerate(records(source), 1):
        yield line, partial(_parse, source, line, load, f"{source.id}-{number}")


def _needs_nesting(extra: Record, known: frozenset[str]) -> bool:
    """Whether carried keys have the names of our own, and so are written under `extra`."""
    return not known.isdisjoint(extra)


def _extras(record: Record, known: frozenset[str]) -> Record:
    if known.issuperset(record):
        return {}
    extra = {key: value for key, value in record.items() if key not in known}
    nested = extra.get("extra")
    is_ours = len(extra) == 1 and type(nested) is dict and _needs_nesting(nested, known)
    return extra["extra"] if is_ours else extra


def _renamed(record: Record, source: Source, line: int) -> Record:
    """The record with the keys that the user has named as its `text` and its `id`."""
    columns = source.columns
    if not columns.text and "text" not in record:
        record = record | {"text": None}
    names, cells = list(record), list(record.values())
    try:
        header = Header.of(names, columns)
        text = header.text_of(cells) if columns.text else record["text"]
    except InputError as error:
        raise source.error(line, error.cause, error.fix or "") from None
    rest = {name: cells[at] for name, at in header.carried.items()}
    return rest | {"text": text, "id": header.id_of(cells, "") or None}


def _parse(source: Source, line: int, load: Callable[[], Record], default_id: str) -> Document:
    record = load()
    if neural.is_neural(record):
        return neural.parse(record, source, line, default_id)
    if not upgrades.DOCUMENT.reads(record):
        cause = f"format_version is {shown(record['format_version'])}; this release reads {VERSION}"
        raise source.error(line, cause, "Upgrade mtsp.")
    record = upgrades.DOCUMENT.upgraded(record)
    if source.columns != Columns():
        record = _renamed(record, source, line)
    id, text = record.get("id"), record.get("text")
    if id is not None and type(id) not in (str, int):
        raise source.error(line, f'"id" is {shown(id)}', "Give a string.")
    if text is not None and type(text) is not str:
        raise source.error(line, f'"text" is {shown(text)}', "Give a string.")
    id = default_id if id is None else str(id)
    faults = Faults(source)
    items, zeros = (_mention_records(record, key, faults, line) for key in ("mentions", "zeros"))

    if record.get("sentences") is not None:
        document = _tokenised(record, id, source, line)
    elif text is None:
        keys = ", ".join(map(shown, list(record)[:8])) or "none"
        cause = f'the document has neither "text" nor "sentences" (its keys: {keys})'
        raise source.error(line, cause, 'Put its text under "text", or give --text-column.')
    elif not (items or zeros) and all(record.get(key) is None for key in _LAYERS):
        document = standoff.plain(id, text, source, line)
    else:
        spans = [(item.get("start_char"), item.get("end_char")) for item in items]
        whole = [(a, b) for a, b in spans if a is not None and b is not None]
        document = standoff.tokenised(id, text, whole, source, line)
        # Token offsets count the tokens of a tokeniser that the file does not show.
        for item in items:
            if item.get("start_char") is not None:
                for key in ("start", "end", "head", "parts"):
                    item.pop(key, None)
    _read_layers(record, document, faults, line)
    if record.get("markup") in ("markdown", "html") and record.get("word_starts"):
        record = dict(record)
        document.markup = record.pop("markup")

    raw = record.get("sentences") is None
    mentions = [] if raw else _usual_mentions(items, document)
    for index, item in enumerate([*items[len(mentions) :], *zeros], len(mentions)):
        zero = index >= len(items)
        try:
            if raw and item.get("start_char") is None:
                raise ValueError('needs "start_char" and "end_char", as there are no "sentences"')
            mentions.append(_mention(item, document, zero))
        except ValueError as error:
            name = f"zeros[{index - len(items)}]" if zero else f"mentions[{index}]"
            faults.add(
                line, f"{name} {error}", "Correct it: offsets start at 0, ends are exclusive."
            )
    faults.settle()

    numbers = _renumber([mention for mention in mentions if mention.cluster is not None])
    if not (record.get("tasks") is None or is_list_of(record["tasks"], str)):
        source.warn(line, '"tasks" is left out, since it is not a list of the tasks annotated')
    tasks = _tasks(record, [*items, *zeros], mentions)
    document.zeros = mentions[len(items) :]
    build.finish(document, mentions[: len(items)], tasks, source, line)
    quoted = quotations.parse(record, document, numbers, source, line)
    document.quotations = quoted or []
    document.extra = _extras(record, _DOCUMENT_KEYS if quoted is None else _QUOTED_KEYS)
    carried = [own.extra for own in mentions if own.extra] + [own.extra for own in quoted or ()]
    check_depth([document.extra, *carried], source, line)
    return document


def _renumber(clustered: list[Mention]) -> dict[Any, int | None] | None:
    """Numbers the clusters unless they are small numbers, and gives each one's new number."""
    keys = [mention.cluster for mention in clustered]
    if all(type(key) is int and 0 <= key < 1 << 31 for key in keys):
        return None
    build.number_clusters(clustered, keys)
    return {key: mention.cluster for key, mention in zip(keys, clustered, strict=True)}


def _tasks(record: Record, items: list[Record], mentions: list[Mention]) -> set[str]:
    """What the mentions show. The declared tasks count only where no mention can show them."""
    declared = record["tasks"] if is_list_of(record.get("tasks"), str) else []
    if not items:
        return set(declared)
    tasks = build.annotated(mentions)
    for task, key in ((LINK, "link"), (TYPE, "type"), (COREF, "cluster")):
        if (task == LINK or task in declared) and any(map(contains, items, repeat(key))):
            tasks.add(task)
    return tasks


def _mention_records(record: Record, key: str, faults: Faults, line: int) -> list[Record]:
    """The mentions under `key`, whose values are of the right types."""
    items = record.get(key)
    if items is None:
        return []
    if not is_list_of(items, dict):
        fix = 'Give a list of objects such as {"start": 0, "end": 1}.'
        raise faults.source.error(line, f'"{key}" is {shown(items)}', fix)
    faults.source.check_count(len(items), line, "mentions")
    for field in sorted(set().union(*items) & _MENTION_VALUES.keys()):
        are_sound, wanted = _MENTION_VALUES[field]
        if not are_sound([v for v in map(dict.get, items, repeat(field)) if v is not None]):
            for index, item in enumerate(items):
                # A data frame writes 2.0 for 2 in a column that has gaps.
                if type(value := item.get(field)) is float and value.is_integer():
                    item[field] = int(value)
                if value is not None and not are_sound([item[field]]):
                    cause = f'{key}[{index}] has "{field}": {shown(item[field])}'
                    faults.add(line, cause, f"Give {wanted}.")
    faults.settle()
    return list(items)


def _tokenised(record: Record, id: str, source: Source, line: int) -> Document:
    document = build.from_sentences(id, sentences_of(record, source, line))
    text, starts, ends = (record.get(key) for key in ("text", "word_starts", "word_ends"))
    if text is None:
        return document
    if starts is None and ends is None:
        build.align(document, text, source, line)
        return document
    if not (
        starts is not None
        and ends is not None
        and all(is_list_of(v, int) and len(v) == len(document.words) for v in (starts, ends))
        and all(map(le, [0, *starts], starts))
        and all(map(le, starts, ends))
        and all(map(le, ends, [*ends[1:], len(text)]))
    ):
        cause = '"word_starts" and "word_ends" do not fit the tokens and the text'
        raise source.error(line, cause, "Remove both keys: they are found again from the text.")
    document.text, document.word_starts, document.word_ends = text, starts, ends
    return document


def _read_layers(record: Record, document: Document, faults: Faults, line: int) -> None:
    words, sentences = len(document.words), len(document.sentence_starts)
    for key in _LAYERS:
        value = record.get(key)
        if value is None:
            continue
        if key == "paragraph_starts":
            wanted = "rising token numbers"
            sound = is_list_of(value, int) and all(map(lt, [-1, *value], [*value, words]))
        elif key == "governors":
            wanted = f"a token number, or -1, for each of the {words} tokens"
            sound = is_list_of(value, int) and len(value) == words
            sound = sound and (not value or -1 <= min(value) <= max(value) < words)
        else:
            size, unit = (words, "tokens") if key in _WORD_LAYERS else (sentences, "sentences")
            wanted = f"a string for each of the {size} {unit}"
            sound = is_list_of(value, str) and len(value) == size
        if sound:
            setattr(document, key, value)
        else:
            faults.add(line, f'"{key}" is {shown(value)}', f"Give a list of {wanted}.")


def _usual_mentions(items: list[Record], document: Document) -> list[Mention]:
    """What `_mention` gives, a column at a time; or nothing, if any item needs a closer look."""
    keys = set().union(*items)
    if not items or not keys <= _MENTION_KEYS - {"parts", "candidates"}:
        return []

    def column(key: str) -> list[Any]:
        return list(map(dict.get, items, repeat(key))) if key in keys else [None] * len(items)

    starts, ends, heads = column("start"), column("end"), column("head")
    if None in starts or None in ends:
        return []
    if min(starts) < 0 or max(ends) > len(document.words) or not all(map(lt, starts, ends)):
        return []
    firsts = [document.word_starts[start] for start in starts]
    lasts = [document.word_ends[end - 1] for end in ends]
    if keys & {"start_char", "end_char"} and (firsts, lasts) != (
        column("start_char"),
        column("end_char"),
    ):
        return []
    if "text" in keys:
        # Compared one at a time: copies of deeply nested mentions would be quadratic in size.
        found = map(document.text.__getitem__, map(slice, firsts, lasts))
        if not all(map(eq, column("text"), found)):
            return []
    if "head" in keys and (
        None in heads or not all(map(le, starts, heads)) or not all(map(lt, heads, ends))
    ):
        return []
    labels, confidences = ([own or {} for own in column(key)] for key in ("labels", "confidence"))
    answers = column("cluster"), column("type"), column("link"), heads, labels, confidences
    places = starts, ends, firsts, lasts, repeat("")
    return list(map(Mention, *places, *answers, repeat(None), column("entity")))


def _span(item: Record, document: Document, zero: bool) -> tuple[int, int]:
    get = item.get
    start, end, first, last = get("start"), get("end"), get("start_char"), get("end_char")
    if (start is None) != (end is None) or (first is None) != (last is None):
        raise ValueError("has only half of a pair of offsets")
    if start is None or end is None:
        if first is None or last is None or zero:
            raise ValueError('has neither "start" and "end" nor "start_char" and "end_char"')
        return standoff.tokens_at(document, first, last, item.get("text"))
    if not 0 <= start <= end <= len(document.words) or (start == end) != zero:
        raise ValueError(f"spans tokens {start} to {end}, of {len(document.words)}")
    if zero:
        return start, end
    own = document.word_starts[start], document.word_ends[end - 1]
    if first is not None and (first, last) != own:
        raise ValueError(f"has characters {first} to {last}, but its tokens are at {own}")
    text = item.get("text")
    found = document.text[own[0] : own[1]]
    if text is not None and text != found and not standoff.same_text(text, found):
        raise ValueError(f"has the text {shown(text)}, but its tokens are {shown(found)}")
    return start, end


def _mention(item: Record, document: Document, zero: bool) -> Mention:
    start, end = _span(item, document, zero)
    get = item.get
    # In the order of `Mention`'s fields, since keywords would double the cost.
    mention = Mention(
        start,
        end,
        0,
        0,
        "",
        get("cluster"),
        get("type"),
        get("link"),
        get("head"),
        get("labels") or {},
        get("confidence") or {},
        None,
        get("entity"),
        _extras(item, _MENTION_KEYS),
    )
    if get("candidates") is not None:
        mention.candidates = [Candidate(c.get("id"), c["score"]) for c in item["candidates"]]
    if get("parts"):
        build.set_parts(mention, item["parts"])
        if (mention.start, mention.end) != (start, end):
            raise ValueError("has parts that do not reach from its start to its end")
    if mention.head is not None and not start <= mention.head < end:
        raise ValueError(f"has its head, {mention.head}, outside its tokens {start} to {end}")
    return mention


def _add_extras(record: Record, extra: Record, known: frozenset[str]) -> None:
    record.update({"extra": extra} if _needs_nesting(extra, known) else extra)


def _mention_records_of(mentions: list[Mention], tasks: frozenset[str]) -> list[Record]:
    coref, typed, linked = COREF in tasks, TYPE in tasks, LINK in tasks
    items = []
    for m in mentions:
        item: Record = {
            "start": m.start,
            "end": m.end,
            "start_char": m.start_char,
            "end_char": m.end_char,
            "text": m.text,
        }
        if coref or m.cluster is not None:
            item["cluster"] = m.cluster
        if typed or m.type is not None:
            item["type"] = m.type
        if linked or m.link is not None:
            item["link"] = m.link
        if m.head is not None:
            item["head"] = m.head
        if m.parts:
            item["parts"] = m.parts
        if m.labels:
            item["labels"] = m.labels
        if m.confidence:
            item["confidence"] = m.confidence
        if m.candidates is not None:
            item["candidates"] = [{"id": id, "score": score} for id, score in m.candidates]
        if m.entity is not None:
            item["entity"] = m.entity
        if m.extra:
            _add_extras(item, m.extra, _MENTION_KEYS)
        items.append(item)
    return items


def to_record(document: Document) -> Record:
    return _record(document, _mention_records_of(document.mentions, document.tasks))


def _record(document: Document, mentions: list[Record]) -> Record:
    record: Record = {
        "id": document.id,
        "text": document.text,
        "sentences": document.sentences,
        "mentions": mentions,
        "format_version": VERSION,
        "tasks": sorted(document.tasks),
        "word_starts": document.word_starts,
        "word_ends": document.word_ends,
    }
    if document.zeros:
        record["zeros"] = _mention_records_of(document.zeros, document.tasks)
    for key in _LAYERS:
        if (layer := getattr(document, key)) is not None:
            record[key] = layer
    if document.markup:
        record["markup"] = document.markup
    if is_quoted := quotations.has_key(document):
        record[quotations.KEY] = quotations.records(document)
    _add_extras(record, document.extra, _QUOTED_KEYS if is_quoted else _DOCUMENT_KEYS)
    return record


def _pieces(document: Document) -> list[bytes]:
    """The document's line. As records, all of a book's mentions would take twice the memory."""
    id, mentions = document.id, document.mentions
    if len(mentions) <= _MENTIONS_AT_ONCE:
        return [dump(to_record(document), id)]
    after = _record(document, [])
    before = {key: after.pop(key) for key in ("id", "text", "sentences", "mentions")}
    pieces = [dump(before, id).removesuffix(b"]}\n")]
    for at in range(0, len(mentions), _MENTIONS_AT_ONCE):
        own = _mention_records_of(mentions[at : at + _MENTIONS_AT_ONCE], document.tasks)
        pieces += dump(own, id)[1:-2], b","
    return [*pieces[:-1], b"],", dump(after, id).removeprefix(b"{")]


def write(documents: Iterable[Document], file: IO[bytes], losses: Losses) -> None:
    for document in documents:
        file.writelines(_pieces(document))
