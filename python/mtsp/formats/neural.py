"""The `jsonlines` of neural coreference tools, whose spans include their last token.

`doc_key`, `sentences`, `speakers`, `clusters` and `ner` are read and written. `predicted_clusters`
comes before `clusters`. Subwords are joined by `subtoken_map` and `sentence_map`.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import IO, Any

from mtsp.document import Document, Mention
from mtsp.document.model import COREF, TYPE
from mtsp.formats import build
from mtsp.formats.jsonvalues import Record, check_depth, dump, is_list_of, records, sentences_of
from mtsp.formats.losses import Losses, unheld
from mtsp.formats.source import Faults, Pending, Source, shown

_SIGNS = ("doc_key", "clusters", "predicted_clusters")
_KEYS = frozenset((*_SIGNS, "sentences", "speakers", "ner"))
# These count subwords where a record has them, and mean nothing once those are joined into words.
_OF_SUBWORDS = frozenset(("subtoken_map", "sentence_map", "tokens", "constituents")) | {
    *("top_spans", "head_scores", "pronouns")
}
# What is not carried into this format: it would be misread, or belongs to another.
_RESERVED = {*_SIGNS, "mentions", "subtoken_map", "conllu", "conll2012", build.NAMED}
_HELD = frozenset((COREF, TYPE, "speakers", build.NAMED))
_SEGMENT_MARKS = ("[CLS]", "[SEP]", "<s>", "</s>")


def is_neural(record: Record) -> bool:
    return "mentions" not in record and "sentences" in record and any(k in record for k in _SIGNS)


def read(source: Source) -> Iterator[Pending]:
    for number, (line, load) in enumerate(records(source), 1):

        def pending(load: Any = load, line: int = line, number: int = number) -> Document:
            return parse(load(), source, line, f"{source.id}-{number}")

        yield line, pending


def _from_subwords(
    record: Record, pieces: list[str], source: Source, line: int
) -> tuple[list[list[str]], list[int]]:
    """The sentences of a record that is cut into a transformer's segments; each piece's word."""
    owners, numbers = record["subtoken_map"], record.get("sentence_map", [])
    if not all(is_list_of(v, int) and len(v) == len(pieces) for v in (owners, numbers)):
        cause = f'"subtoken_map" and "sentence_map" do not each have {len(pieces)} numbers'
        raise source.error(line, cause, "Give one for each subword.")
    given = record["tokens"] if is_list_of(record.get("tokens"), str) else []
    words: list[str] = []
    sentence_of, word_of, previous = [], [], None
    for piece, owner, number in zip(pieces, owners, numbers, strict=True):
        if piece not in _SEGMENT_MARKS:
            whole = given[owner] if 0 <= owner < len(given) else ""
            if owner != previous:
                words.append(whole or piece.lstrip("▁Ġ") or piece)
                sentence_of.append(number)
            elif not whole:
                words[-1] += piece.removeprefix("##")
            previous = owner
        word_of.append(len(words) - 1)
    groups = groupby(zip(sentence_of, words, strict=True), key=lambda pair: pair[0])
    return [[word for _, word in group] for _, group in groups], word_of


def parse(record: Record, source: Source, line: int, default_id: str) -> Document:
    source.format = "jsonlines"
    sentences = sentences_of(record, source, line)
    pieces = list(chain.from_iterable(sentences))
    word_of = list(range(len(pieces)))
    if "subtoken_map" in record:
        sentences, word_of = _from_subwords(record, pieces, source, line)
    id = record.get("doc_key", record.get("id"))
    document = build.from_sentences(default_id if id is None else str(id), sentences)
    faults = Faults(source)

    def spans(items: Any, key: str, shape: list[type]) -> Iterator[Any]:
        for item in items if type(items) is list else [items]:
            if type(item) is not list or list(map(type, item)) != shape:
                fix = "Give [first token, last token]" + (", and the type." if shape[2:] else ".")
                faults.add(line, f'"{key}" holds {shown(item)}', fix)
            elif not 0 <= item[0] <= item[1] < len(pieces) or word_of[item[0]] < 0:
                cause = f'"{key}" has the span {shown(item)}, in {len(pieces)} tokens'
                faults.add(line, cause, "Count from 0 through the document; the end is included.")
            else:
                yield word_of[item[0]], word_of[item[1]] + 1, *item[2:]

    key = "clusters" if record.get("predicted_clusters") is None else "predicted_clusters"
    if key != "clusters" and record.get("clusters"):
        source.warn(None, 'reading "predicted_clusters", and leaving out "clusters"')
    clusters = record.get(key) or []
    mentions, keys = [], []
    for number, cluster in enumerate(clusters if type(clusters) is list else [clusters]):
        for start, end in spans(cluster, key, [int, int]):
            mentions.append(Mention(start, end))
            keys.append(number)
    build.number_clusters(mentions, keys)
    # Other tools group "ner" by sentence, or give it a tag a token; that is carried along unread.
    named = record.get("ner")
    flat = is_list_of(named, list) and all(n and type(n[0]) is int for n in named or ())
    if flat:
        build.apply_named(document, mentions, list(spans(named, "ner", [int, int, str])))

    if speakers := record.get("speakers"):
        nested = is_list_of(speakers, list)
        names = list(chain.from_iterable(speakers)) if nested else speakers
        if type(names) is list and len(names) == len(pieces):
            by_word = dict(zip(reversed(word_of), reversed(names), strict=True))
            firsts = [by_word[start] for start in document.sentence_starts]
            document.speakers = build.speakers_of(["" if s is None else str(s) for s in firsts])
        else:
            faults.add(line, f'"speakers" is {shown(speakers)}', "Give one for each token.")
    faults.settle()
    known = _KEYS if flat else _KEYS - {"ner"}
    known |= _OF_SUBWORDS if "subtoken_map" in record else set()
    known |= set() if "doc_key" in record else {"id"}
    document.extra |= {name: value for name, value in record.items() if name not in known}
    check_depth([document.extra], source, line)
    tasks = build.annotated(mentions) | ({COREF} if record.get(key) is not None else set())
    return build.finish(document, mentions, tasks, source, line)


def write(documents: Iterable[Document], file: IO[bytes], losses: Losses) -> None:
    for document in documents:
        sentences, mentions = document.sentences, document.mentions
        speakers = document.speakers or [""] * len(sentences)
        clusters: dict[int, list[tuple[int, int]]] = {}
        for mention, number in zip(mentions, build.cluster_numbers(mentions), strict=True):
            clusters.setdefault(number, []).append((mention.start, mention.end - 1))
        record: Record = {
            "doc_key": document.id,
            "sentences": sentences,
            "speakers": [[s or "-"] * len(w) for s, w in zip(speakers, sentences, strict=True)],
            "clusters": list(clusters.values()),
        }
        if named := build.named_of(document):
            record["ner"] = [(start, end - 1, type) for start, end, type in named]
        carried = {key: value for key, value in document.extra.items() if key not in _RESERVED}
        file.write(
            dump(record | {k: v for k, v in carried.items() if k not in record}, document.id)
        )
        losses.update(unheld(document, _HELD | (carried.keys() - record.keys())))
