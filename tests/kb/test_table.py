import csv
import gzip
import io
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mtsp.kb
from mtsp.errors import KnowledgeBaseError, MtspWarning

pytestmark = pytest.mark.filterwarnings("error")

HEADER = ["id", "name", "aliases", "type", "description"]
ROWS = [
    ["C1", "Nordlicht Café GmbH", "Nordlicht|NLC", "company", "A roaster in Köln, since 1998"],
    ["P1", "Renée O'Hara", "Renée", "person|engineer", 'Chief of "Nordlicht"; a pilot'],
    ["007", "Zephyr Rail", "", "", ""],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows=(HEADER, *ROWS), **options):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | options).writerows(rows)
    return file.getvalue()


def json_lines(objects):
    return "".join(json.dumps(entity) + "\n" for entity in objects)


def parquet(objects):
    file = io.BytesIO()
    pl.DataFrame(objects).write_parquet(file)
    return file.getvalue()


def with_lists(write):
    def items(text):
        return write(text.split("|") if text else [])

    return [row | {"aliases": items(row["aliases"]), "type": items(row["type"])} for row in OBJECTS]


def literals(write):
    return delimited([HEADER, *(row.values() for row in with_lists(write))])


CLEAN = delimited()
SAVED = {
    "semicolons": delimited(delimiter=";"),
    "tabs": delimited(delimiter="\t"),
    "unquoted tabs": "".join("\t".join(row) + "\n" for row in [HEADER, *ROWS]),
    "all quoted": delimited(quoting=csv.QUOTE_ALL),
    "CRLF": delimited(lineterminator="\r\n"),
    "CR": delimited(lineterminator="\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": delimited(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "Excel's separator line": "sep=;\n" + delimited(delimiter=";"),
    "other titles": delimited([["ID", " Name ", "Alias", "Entity_Type", "DESCRIPTION"], *ROWS]),
    "title rows": "Customers, 2024,,,\n\n" + CLEAN,
    "empty rows": delimited([HEADER, [], ROWS[0], [""] * 5, [" "], *ROWS[1:], [""] * 5]),
    "empty columns": delimited(["", *row, "", ""] for row in [HEADER, *ROWS]),
    "short row": delimited([HEADER, *ROWS[:2], ROWS[2][:2]]),
    "repeated header": delimited([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "other order": delimited(row[::-1] for row in [HEADER, *ROWS[::-1]]),
    "padded cells": delimited([f" {cell} " for cell in row] for row in [HEADER, *ROWS]),
    "line break in a cell": CLEAN.replace("Köln, since", "Köln,\nsince"),
    "NULL": delimited([HEADER, *ROWS[:2], [*ROWS[2][:2], "NULL", "\\N", "#N/A"]]),
    "Python's lists": literals(repr),
    "NumPy's lists": literals(lambda items: repr(items).replace(",", "\n")),
    "JSON's lists": literals(json.dumps),
    "gzip": gzip.compress(CLEAN.encode()),
    "JSON Lines": json_lines(OBJECTS),
    "JSON Lines with lists": json_lines(with_lists(list)),
    "JSON array": json.dumps(OBJECTS, indent=2),
    "parquet": parquet(OBJECTS),
    "parquet with lists": parquet(with_lists(list)),
    "folder of parts": {"a.csv": delimited([HEADER, ROWS[0]]), "b": json_lines(OBJECTS[1:])},
}


def test_a_table_gives_its_entities(build):
    kb = build(CLEAN)
    assert list(kb) == ["007", "C1", "P1"]
    entry = kb.entity("P1")
    assert (entry.name, entry.types) == ("Renée O'Hara", ["person", "engineer"])
    assert entry.description == 'Chief of "Nordlicht"; a pilot'
    for query, title in [("NORDLICHT CAFE GMBH", True), ("nlc", False), ("Nordlicht", False)]:
        assert [(hit.id, hit.title) for hit in kb.lookup(query)] == [("C1", title)]


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_equals_the_clean_one(build, form):
    assert build(SAVED[form]).checksum == build(CLEAN).checksum


def test_windows_encodings_are_read(build):
    with pytest.warns(MtspWarning, match="Windows-1252"):
        assert build(CLEAN.encode("cp1252")).checksum == build(CLEAN).checksum
    cyrillic = "id;name\n1;Северное сияние\n".encode("cp1251")
    with pytest.raises(KnowledgeBaseError, match=r":2: .*--encoding"):
        build(cyrillic)
    assert build(cyrillic, encoding="cp1251").entity("1").name == "Северное сияние"


@given(
    st.lists(st.text("ab,;|\"'\n\t é", max_size=8).map("x{}y".format), min_size=1, max_size=4),
    st.sampled_from(",;|"),
)
def test_whatever_a_csv_writer_wrote_is_read_back(tmp_path, names, delimiter):
    source = tmp_path / "table.csv"
    source.write_bytes(delimited([HEADER[:2], *enumerate(names)], delimiter=delimiter).encode())
    kb = mtsp.kb.build(source, tmp_path / "kb", threads=1)
    assert [kb.entity(id).name for id in kb] == [" ".join(name.split()) for name in names]


def test_stray_quotes_in_tab_separated_text_join_no_rows(build):
    kb = build('id\tname\n1\t"Weird Al\n2\tThe Big 12"\n3\t"Yes" men\n')
    assert [kb.entity(id).name for id in kb] == ['"Weird Al', 'The Big 12"', '"Yes" men']


def test_numeric_ids_lose_no_digit_and_gain_none(build):
    kb = build('{"id": 9007199254740993, "name": "Ada"}\n{"id": 12.0, "name": 1984}\n')
    assert {id: kb.entity(id).name for id in kb} == {"9007199254740993": "Ada", "12": "1984"}


def test_popularity_orders_namesakes_and_a_name_beats_an_alias(build):
    kb = build(
        "id,name,aliases,popularity\na,Ann Vik,Vik,\nb,Vik,,\nc,Vik,,1.2E+03\nd,Vik,,5.0\n"
        f"e,Vik,,{'9' * 400}\n"
    )
    assert [hit.id for hit in kb.lookup("Vik")] == ["e", "c", "d", "b", "a"]


def test_popularity_may_be_grouped_where_that_has_one_meaning(build):
    spellings = [
        "1200000",
        "1\xa0200\xa0000",
        "1'200'000",
        "1,200,000",
        "1.200.000",
        "１２０００００",
    ]
    kb = build("id;name;popularity\n" + "".join(f"{own};A;{own}\n" for own in spellings))
    assert [kb.entity(id).inlinks for id in kb] == [1_200_060] * len(spellings)


def test_optional_columns_are_kept(build):
    kb = build("id,name,parent type,Website,wikidata\n1,Acme,firm,https://www.Acme.test/a,Q9\n")
    entry = kb.entity("1")
    assert (entry.parent_types, entry.websites, entry.wikidata) == (["firm"], ["acme.test"], "Q9")


@pytest.mark.parametrize(
    "table, message",
    [
        ("Title\nid,name\n1,A\n\n2,B\n1,C\n", ':6: the id "1" is already used on line 3'),
        ('id,name\n1,"A\nB"\n,C\n', ":4: the id is missing"),
        ("id,name\n1,A\nTotal,\n", ":3: the name is missing"),
        ("id,name\n1,Acme, Inc.\n", ":2: the row has 3 cells, but the header has 2"),
        ('id,name\n1,"Acme\n2,B\n', ":2: the row cannot be read.*Close the quote"),
        (f"id,name\n1,{'A' * 200_000}\n", ":2: .*use JSON Lines"),
        ("id,name\n1.23457E+11,A\n", ":2: .*a spreadsheet has rounded"),
        ("id,name,Name\n1,A,B\n", ":2: two columns give the name"),
        ("id,name,popularity\n1,A,1.200\n", ":2: cannot read popularity"),
        ("id;name;popularity\n1;A;1.200,000\n", ":2: cannot read popularity"),
        ("id,name,aliases\n1,A,['B]\n", ":2: cannot read aliases"),
        ('id,name\n"1\t2",A\n', ":2: .*control character"),
        ("key,label\n1,A\n", "no header with the columns id and name.*'key,label'"),
        ("id,name\n", "no entities found"),
        ("", "is empty"),
        (b"PK\x03\x04" + bytes(40), "Office file"),
        ('{"id": 1, "name": "A"}\n{"id": 2,\n', ":2: not valid JSON"),
        ('{"id": 1, "name": "A"}\n[1]\n', ":2: not a JSON object"),
        ('{"id": 1, "name": {"en": "A"}}\n', ":1: cannot read name"),
        ('{"id": 1, "name": "\\ud800"}\n', ":1: .*not valid Unicode"),
        ('{"id": 1, "name": ' + "[" * 100_000, ":1: not valid JSON"),
        ('[\n{"id": 1, "name": "A"},\n{"id": 2}]', ":3: the name is missing"),
        ('[{"id": 1, "name": "A"},\n', "not valid JSON"),
        (parquet([{"id": 1, "name": "A"}, {"id": 1, "name": "B"}]), ":2: .*already used"),
        (parquet(OBJECTS)[:-20], "not a whole parquet file"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "damaged or cut off"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_table_is_refused_with_its_file_and_row(build, table, message):
    with pytest.raises(KnowledgeBaseError, match=f"source1.*{message}"):
        build(table)


@pytest.mark.parametrize(
    "table, message",
    [
        ("id,name,descripton\n1,A,B\n", "ignored the columns 'descripton'"),
        ("id,name\n1,A\n2,!!!\n", ":3: the name has no letter or digit"),
        ("id,name,aliases\n1,A,B\n2,C,D; E\n3,F,G; H\n", ":3: the aliases hold ';'"),
    ],
)
def test_a_likely_slip_gets_a_warning(build, table, message):
    with pytest.warns(MtspWarning, match=message):
        build(table)


def test_a_comma_inside_an_alias_is_no_slip_where_bars_are_used(build):
    kb = build('id,name,aliases\n1,A,"Acme, Inc."\n2,B,C|D\n')
    assert [hit.id for hit in kb.lookup("Acme Inc")] == ["1"]
