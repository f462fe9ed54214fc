import csv
import gzip
import io
import json
from datetime import date

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import mtsp
from mtsp.errors import InputError, MtspWarning
from mtsp.formats import ids

ROWS = [
    ["ID", "Text", "Desk"],
    ["007", 'Zoë said: "Go, now;\nthen stop."', "city"],
    ["b", "Ada left.", ""],
]
EXPECTED = [("007", ROWS[1][1], {"Desk": "city"}), ("b", "Ada left.", {"Desk": None})]


def delimited(rows, separator=",", **options):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, **options).writerows(rows)
    return file.getvalue()


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return path


def found(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(own.id, own.text, own.extra) for own in mtsp.read(path, **options)]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Articles, by desk"], ["Text"], [], *ROWS],
        [ROWS[0], [], ROWS[1], ["", "", ""], ROWS[2], [" "]],
        [[*row, "", ""] for row in [["Export", "", ""], *ROWS]],
        [["", *row] for row in ROWS],
        [ROWS[0], ROWS[1], ROWS[0], ROWS[2]],
    ],
    ids=["clean", "title", "empty rows", "empty columns", "margin", "joined"],
)
def test_an_untidy_table_reads_as_a_clean_one(rows, separator, tmp_path):
    assert found(tmp_path / "a.csv", delimited(rows, separator)) == EXPECTED
    if separator == ",":
        assert found(workbook(tmp_path / "a.xlsx", Notes=[["About"]], News=rows)) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", delimited(ROWS, quoting=csv.QUOTE_ALL).encode("utf-8-sig")),
        ("a.csv", "sep=;\n" + delimited(ROWS, ";")),
        ("a.csv.gz", gzip.compress(delimited(ROWS).encode())),
        ("a.txt", delimited(ROWS, "\t").encode("utf-16")),
        ("a", delimited([ROWS[0], *ROWS[1:]])),
    ],
)
def test_a_table_is_known_however_it_is_saved(name, content, tmp_path):
    assert found(tmp_path / name, content) == EXPECTED


@given(st.lists(st.text('ab ,;|\t"\n', min_size=1).map("x{}".format), min_size=1, max_size=4))
def test_any_text_that_the_csv_module_writes_comes_back(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    for separator in ",;\t":
        rows = [["n", "text"], *enumerate(texts)]
        assert [text for _, text, _ in found(path, delimited(rows, separator))] == texts


def test_quotes_are_characters_in_unquoted_tab_separated_values(tmp_path):
    texts = ['"Go," she said.', '"Never closed', 'A 5" nail']
    content = "id\ttext\n" + "".join(f"{at}\t{text}\n" for at, text in enumerate(texts[:2]))
    assert [text for _, text, _ in found(tmp_path / "a.tsv", content)] == texts[:2]
    assert found(tmp_path / "a.tsv", f"text\n{texts[2]}, a screw\n")[0][1] == f"{texts[2]}, a screw"


def test_a_cell_of_scraped_html_is_read_as_html(tmp_path):
    (tmp_path / "a.csv").write_text("head,body\nNews,<b>Ada</b> &amp; Bo\nSum,a <b and c> d")
    scraped, plain = mtsp.read(tmp_path / "a.csv", text_column=["head", "body"])
    assert (scraped.markup, scraped.sentences) == ("html", [["News"], ["Ada", "&", "Bo"]])
    assert (plain.markup, "".join(plain.words)) == (None, "Suma<bandc>d")


def test_prose_that_lists_the_word_text_is_no_table(tmp_path):
    prose = "Text, images and sound\nare cheap, he said.\n"
    assert found(tmp_path / "a.txt", prose) == [("a", prose, {})]


def test_named_columns_become_paragraphs_in_any_kind_of_table(tmp_path):
    frame = pl.DataFrame({"Key": [4, 5], "Title": ["News", None], "Body": ["Ada left", "Bo won"]})
    frame.write_csv(tmp_path / "a.csv")
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_ndjson(tmp_path / "a.jsonl")
    frame.write_excel(tmp_path / "a.xlsx")
    for path in tmp_path.iterdir():
        rows = found(path, text_column=["title", "Body"], id_column="key")
        assert rows == [("4", "News\n\nAda left", {}), ("5", "Bo won", {})], path


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "News\nid;head;body\n1;a;b\n2;c;d",
            r"a.csv:2: .*'id', 'head', 'body'.*--text-col",
        ),
        ("a.csv", "TEXT,Text\na,b", "2 columns are called 'text'"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,Go, now', "a.csv:4: the row has 3 cells, and the header 2"),
        ("a.csv", "id,text\n1,Ada\nleft", "a.csv:3: the row has 1 cell,"),
        ("a.csv", 'id,text\n1,"Ada\n2,Bo', "a.csv:2: a double quote is never closed"),
        ("a.csv", "id,text\n1,Ada\n1,Bo", "a.csv:3: .* also at .*a.csv:2"),
        ("a.xlsx", "id,text", "cannot be read as a workbook"),
        ("a.parquet", "PAR1", "cannot be read as parquet"),
    ],
)
def test_a_bad_table_is_refused_with_its_line_and_cause(name, content, message, tmp_path):
    with pytest.raises(InputError, match=f"(?s){message}"):
        found(tmp_path / name, content)


def test_a_bad_row_costs_only_itself(tmp_path):
    errors = []
    rows = found(tmp_path / "a.csv", 'id,text\n1,"Ada\n2,Bo\n3,a,b\n4,Al', on_error=errors.append)
    assert ([row[0] for row in rows], [error.line for error in errors]) == (["2", "4"], [2, 4])


def test_what_is_left_out_gets_a_warning(tmp_path):
    with pytest.warns(MtspWarning, match="only the sheet 'A' is read, and not 'B'"):
        assert found(workbook(tmp_path / "a.xlsx", A=ROWS, B=ROWS)) == EXPECTED
    (tmp_path / "a.xlsx").unlink()
    (tmp_path / "a.txt").write_text("Ada left.")
    (tmp_path / "prices.csv").write_text("item,price\nbun,2")
    with pytest.warns(MtspWarning) as caught:
        assert found(tmp_path) == [("a", "Ada left.", {})]
    assert "'item', 'price'" in str(caught[0].message)


def test_a_repeated_id_is_found_among_those_that_left_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(ids, "_IN_MEMORY", 3)
    with pytest.raises(InputError, match=r"a.csv:12: .* also at .*a.csv:3"):
        found(tmp_path / "a.csv", delimited([["id", "text"], *((n, "a") for n in [*range(10), 1])]))


def test_other_columns_reach_json_lines_and_tables(tmp_path):
    others = {"type": ["=1+1", "-2.5"], "day": [date(2024, 1, 2), None], "n": [float("nan"), 2]}
    frame = pl.DataFrame({"text": ["Ada", "Bo"], "tags": [["a"], []], **others}, strict=False)
    frame.write_parquet(tmp_path / "in.parquet")
    documents = list(mtsp.read(tmp_path / "in.parquet"))
    for document in documents:
        document.mentions = [document.span(0, 1)]
    for suffix in "jsonl", "parquet", "csv":
        mtsp.write(documents, tmp_path / f"out.{suffix}")
    record = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    assert [record[key] for key in ("id", "tags", *others)] == [
        "in-1",
        ["a"],
        "=1+1",
        "2024-01-02",
        None,
    ]
    carried = ["tags", "document_type", "day", "n"]
    assert pl.read_parquet(tmp_path / "out.parquet").select(carried).rows() == [
        ('["a"]', "=1+1", "2024-01-02", None),
        ("[]", "-2.5", None, 2.0),
    ]
    assert pl.read_csv(tmp_path / "out.csv")["document_type"].to_list() == ["'=1+1", "-2.5"]


def test_a_frame_gives_the_mentions_that_its_file_gives(tmp_path):
    frame = pl.DataFrame(
        {
            "Id": [7, 8, 9],
            "body": ["Ada Lane left London. She wrote.", None, "Norvik hired Omar."],
            "day": [date(2024, 1, day) for day in (1, 2, 3)],
        }
    )
    frame.write_parquet(tmp_path / "in.parquet")
    model = mtsp.load()
    documents = mtsp.read(tmp_path / "in.parquet", text_column="body")
    mtsp.write(model.predict(documents, threads=1), tmp_path / "out.parquet")
    mentions = model.predict_frame(frame.lazy(), text="body", threads=1)
    assert mentions.cast({"day": pl.String}).equals(pl.read_parquet(tmp_path / "out.parquet"))
    assert set(mentions.select("document", "day").rows()) == {
        ("7", date(2024, 1, 1)),
        ("9", date(2024, 1, 3)),
    }
    assert model.predict_frame(frame.clear(), text="body").schema == mentions.schema
    with pytest.raises(InputError, match=r"(?s)'Id', 'body', 'day'.*text="):
        model.predict_frame(frame)
    with pytest.raises(InputError, match="not a string"):
        model.predict_frame(frame, text="day")
