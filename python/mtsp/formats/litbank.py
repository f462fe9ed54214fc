"""LitBank's own layout: `MENTION` and `COREF` lines, beside a text of one sentence a line."""

from collections.abc import Iterator
from functools import partial

from mtsp.document import Document, Mention
from mtsp.document.model import COREF, TYPE
from mtsp.formats import build, standoff
from mtsp.formats.source import Budget, Faults, Pending, Source, shown
from mtsp.textio import split_lines

# Copular and appositive links are not coreference in LitBank's scheme.
_OTHER_LINKS = ("COP", "APPOS")


def read(source: Source) -> Iterator[Pending]:
    yield 1, partial(_parse, source)


def _mention(cells: list[str], document: Document) -> Mention:
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells[2:6]):
        raise ValueError("lacks its four positions")
    first, start, last, end = map(int, cells[2:6])
    starts = document.sentence_starts
    if max(first, last) >= len(starts):
        raise ValueError(f"is in sentence {max(first, last)}, of {len(starts)}")
    mention = Mention(starts[first] + start, starts[last] + end + 1, type=cells[-2])
    mention.extra["kind"] = cells[-1]
    quoted, found = " ".join(cells[6:-2]), " ".join(document.words[mention.start : mention.end])
    if mention.end > len(document.words) or not standoff.same_text(quoted, found):
        raise ValueError(f"is quoted as {shown(quoted)}, but the text has {shown(found)}")
    return mention


def _parse(source: Source) -> Document:
    source.require_file("a LitBank file needs its text beside it")
    text = source.companion(".txt").text()
    source.check_count(text.count(" ") + text.count("\n"), 1)
    sentences = [words for line in split_lines(text) if (words := line.split())]
    document = build.from_sentences(source.id, sentences)
    faults, budget = Faults(source), Budget(source, 1)
    mentions: dict[str, Mention] = {}
    entities: dict[str, tuple[int, str]] = {}
    for number, line in source.filled_lines():
        budget.spend(line)
        cells = line.split()
        if cells[:1] == ["MENTION"] and len(cells) >= 9 and cells[1] not in mentions:
            try:
                mentions[cells[1]] = _mention(cells, document)
            except ValueError as error:
                faults.add(number, f"the mention {error}", "Check that the text is unchanged.")
        elif cells[:1] == ["COREF"] and len(cells) >= 3:
            entities[cells[1]] = number, " ".join(cells[2:])
        elif cells and cells[0] not in _OTHER_LINKS:
            fix = "Give MENTION, COREF, COP and APPOS lines, each mention with its own id."
            faults.add(number, f"cannot read {shown(line)}", fix)
    faults.settle()
    for id in entities.keys() - mentions.keys():
        faults.add(entities[id][0], f"there is no mention {shown(id)}", "Correct the id.")
    faults.settle()
    keys = [entities[id][1] if id in entities else (id,) for id in mentions]
    build.number_clusters(mentions.values(), keys)
    return build.finish(document, list(mentions.values()), (COREF, TYPE), source, 1)
