"""How well `mtsp entities` matches names, and its time and memory on many documents.

    python benchmarks/entities.py gum/train.conllu gum/dev.conllu [--documents 100000]

The corpus's links are the answers: they are hidden, and two named chains of different documents
belong together if they have the same one. For the size, its passages are repeated, and each round
respells the names that only one document has, so that the number of entities keeps growing.
"""

import argparse
import resource
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, count, islice
from pathlib import Path

import mtsp
from mtsp.formats.build import from_sentences
from mtsp.outputs.entities.census import census
from mtsp.outputs.entities.sightings import sightings

PASSAGE_TOKENS = 250


def unlinked(document: mtsp.Document) -> mtsp.Document:
    return replace(document, mentions=[replace(own, link=None) for own in document.mentions])


def matching(documents: list[mtsp.Document]) -> None:
    hidden, known, numbers = list(map(unlinked, documents)), {}, count(1)
    for at, (document, bare) in enumerate(zip(documents, hidden, strict=True)):
        links = {own.cluster: own.link for own in document.mentions if own.link}
        for (sighting, chain), number in zip(sightings(bare, at), numbers, strict=False):
            if link := links.get(chain[0].cluster):
                known[number] = at, link, sighting.label
    with census(hidden) as found:
        rows = {number: at for at, row in enumerate(found.rows()) for number, _ in row.sightings}

    def pairs(keys: dict[int, object]) -> set[tuple[int, int]]:
        groups = defaultdict(list)
        for number in known:
            groups[keys[number]].append(number)
        every = (pair for group in groups.values() for pair in combinations(group, 2))
        return {(one, other) for one, other in every if known[one][0] != known[other][0]}

    links, names = ({number: own[at] for number, own in known.items()} for at in (1, 2))
    gold = pairs(links)
    print(f"{len(known):,} chains, {len(gold):,} pairs")
    for method, joined in ("mtsp entities", pairs(rows)), ("equal names", pairs(names)):
        right = len(joined & gold)
        print(f"{method}: precision {right / len(joined):.1%}, recall {right / len(gold):.1%}")


def passages(documents: list[mtsp.Document]) -> Iterator[mtsp.Document]:
    spread = Counter(word for document in documents for word in set(document.words))
    for turn in count():
        ending = "".join(chr(ord("a") + int(digit)) for digit in str(turn))
        for document in documents:
            for first in range(0, len(document.words) - PASSAGE_TOKENS, PASSAGE_TOKENS):
                last = first + PASSAGE_TOKENS
                words = [
                    word + ending if word.istitle() and spread[word] == 1 else word
                    for word in document.words[first:last]
                ]
                own = from_sentences(f"{document.id}-{first}-{turn}", [words])
                own.upos, own.tasks = document.upos and document.upos[first:last], document.tasks
                own.mentions = [
                    mtsp.Mention(m.start - first, m.end - first, cluster=m.cluster, type=m.type)
                    for m in document.mentions
                    if first <= m.start and m.end <= last
                ]
                yield own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+")
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--out", default="entities.html", help="Its extension gives the format.")
    arguments = parser.parse_args()
    documents = list(mtsp.read(arguments.corpus))
    matching(documents)
    with tempfile.TemporaryDirectory() as folder:
        path, started = Path(folder, arguments.out), time.process_time()
        mtsp.write_entities(islice(passages(documents), arguments.documents), path)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        print(
            f"{arguments.documents:,} documents: {time.process_time() - started:.0f} CPU seconds, "
            f"a peak of {peak:.0f} MB, a file of {path.stat().st_size / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    main()
