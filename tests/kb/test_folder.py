import csv
import io
import lzma
import random
from collections import Counter, defaultdict

import pytest

from mtsp.errors import KnowledgeBaseError, MtspWarning
from mtsp.kb import Candidate

pytestmark = pytest.mark.filterwarnings("error")

ENTITIES = [
    ["id", "inlinks", "types", "description"],
    ["Averly", "40", "city|port", 'A city, called "the Gate".'],
    ["Averly_(film)", "", "", ""],
    ['"Weird"_Averly', "2", "singer", ""],
]


def tsv(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def quoted(rows, quoting):
    file = io.StringIO()
    csv.writer(file, delimiter="\t", quoting=quoting).writerows(rows)
    return file.getvalue()


def random_folder(entities=150):
    pick = random.Random(1)
    ids = [f"Thing_{number}" for number in pick.sample(range(1000), entities)]
    aliases = [
        (f"name {pick.randrange(80)}", pick.choice(ids), pick.randrange(9)) for _ in range(900)
    ]
    links = [(pick.choice(ids), pick.choices(ids, k=pick.randrange(1, 9))) for _ in range(300)]
    folder = {
        "entities.tsv": tsv([["id"], *zip(ids)]),
        "aliases.tsv": tsv([["alias", "id", "count"], *aliases]),
        "links.tsv": tsv([["id", "targets"], *((id, "|".join(ends)) for id, ends in links)]),
    }
    return folder, ids, aliases, links


def test_counts_and_links_equal_those_of_plain_dictionaries(build):
    folder, ids, aliases, links = random_folder()
    kb = build(folder)
    counts, outlinks = defaultdict(Counter), defaultdict(set)
    for alias, id, count in aliases:
        counts[alias][id] += count
    for id, targets in links:
        outlinks[id] |= set(targets) - {id}
    inlinks = Counter(target for targets in outlinks.values() for target in targets)

    assert list(kb) == sorted(ids)
    for id in ids:
        entry = kb.entity(id)
        assert (entry.outlinks, entry.inlinks) == (sorted(outlinks[id]), inlinks[id])
    for alias, found in counts.items():
        best_first = sorted(found.items(), key=lambda hit: (-hit[1], -inlinks[hit[0]], hit[0]))
        assert [(hit.id, hit.anchors) for hit in kb.lookup(alias)] == best_first


def test_neither_threads_nor_spilling_change_a_byte(build):
    folder, *_ = random_folder()
    # Room for three records makes more runs than a sort keeps open.
    assert build(folder, threads=3, sort_memory_mb=1e-4).checksum == build(folder).checksum


def test_a_title_is_an_alias_with_and_without_its_qualifier(build):
    aliases = 'alias\tid\tcount\nAverly\t"Weird"_Averly\t3\naverly\tAverly\t2\n'
    kb = build({"entities.tsv": tsv(ENTITIES), "aliases.tsv": aliases})
    assert kb.lookup("Averly") == [
        Candidate("Averly", 7, 2, True, False),
        Candidate('"Weird"_Averly', 3, 3, False, False),
        Candidate("Averly_(film)", 1, 0, False, True),
    ]
    assert kb.entity("Averly").inlinks == 40


@pytest.mark.parametrize(
    "folder",
    [
        {"Entities.TSV.xz": lzma.compress(tsv(ENTITIES).encode()), "notes.txt": "?"},
        {"entities.tsv": ("Places\n\n" + tsv(ENTITIES).replace("id", "ID", 1)).encode("utf-16")},
        {"entities.tsv": tsv(ENTITIES).replace("\n", "\r\n\t\r\n").replace("40", "40.0")},
        {"entities.tsv": quoted(ENTITIES, csv.QUOTE_MINIMAL)},
        {"entities.tsv": quoted(ENTITIES, csv.QUOTE_ALL)},
    ],
)
def test_a_folder_as_people_save_it_equals_the_clean_one(build, folder):
    assert build(folder).checksum == build({"entities.tsv": tsv(ENTITIES)}).checksum


def test_a_title_in_quotes_keeps_them(build):
    assert list(build({"entities.tsv": 'id\n"Heroes"\nHeroes\n'})) == ['"Heroes"', "Heroes"]


@pytest.mark.parametrize(
    "files, message",
    [
        ({"entities.tsv": "id\nA\nB\nA\n"}, "entities.tsv:4: .*already used on line 2"),
        ({"entities.tsv": "id\tinlinks\nA\t-1\n"}, 'entities.tsv:2: inlinks is "-1"'),
        ({"entities.tsv": "id\nA\tB\n"}, "entities.tsv:2: 2 columns"),
        ({"entities.tsv": 'id\tname\nA\tA\nB\t"b\nc"\n'}, "entities.tsv:3: .*line break"),
        ({"entities.tsv": "id,name\nA,B\n"}, "entities.tsv:1: no header with id"),
        ({"entities.tsv": "id\tid\nA\tB\n"}, "two columns are titled id"),
        ({"entities.tsv.gz": ""}, "holds both"),
        ({"aliases.tsv": "alias\tid\nA\t\n"}, "aliases.tsv:2: the id is empty"),
        ({"links.tsv": "A\tB\n"}, "links.tsv:1: no header with id and targets"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(build, files, message):
    with pytest.raises(KnowledgeBaseError, match=message):
        build({"entities.tsv": "id\nA\n"} | files)


def test_aliases_and_links_of_no_entity_are_counted_in_a_warning(build):
    folder = {
        "entities.tsv": "id\nA\nB\n",
        "aliases.tsv": "alias\tid\nsea\tC\n",
        "links.tsv": "id\ttargets\nA\tB|C|D\n",
    }
    with pytest.warns(MtspWarning, match="1 aliases and 2 links.*'C'"):
        kb = build(folder)
    assert (kb.entity("A").outlinks, kb.lookup("sea")) == (["B"], [])
