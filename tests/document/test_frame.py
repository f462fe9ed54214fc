import subprocess
import sys

import polars as pl

import mtsp
from bracketed import annotated
from mtsp.document.frame import SCHEMA, frame
from mtsp.document.text import from_text


def test_a_row_holds_a_mention_and_its_entitys_name():
    document = annotated("[Ada|1:person:Q7] left. [She|1:person:Q7] wrote.", speakers=["", "Bo"])
    document.mentions[1].confidence = {"coref": 0.75, "mention": 1}
    rows = document.to_polars().to_dicts()
    assert rows[0]["speaker"] is None
    assert rows[1] == {
        "document": "d",
        "sentence": 1,
        "start": 3,
        "end": 4,
        "start_char": 10,
        "end_char": 13,
        "text": "She",
        "cluster": 1,
        "name": "Ada",
        "type": "person",
        "link": "Q7",
        "entity": None,
        "speaker": "Bo",
        "mention_confidence": 1.0,
        "coref_confidence": 0.75,
        "type_confidence": None,
        "link_confidence": None,
    }


def test_the_schema_does_not_depend_on_what_is_filled():
    for table in (frame([]), from_text("").to_polars(), annotated("[Ada|] ran.").to_polars()):
        assert table.schema == SCHEMA


def test_a_further_label_task_gets_a_column_over_all_documents():
    plain, labelled = annotated("[Ada|1] ran."), annotated("[Bo|1] sat.", id="e")
    labelled.mentions[0].labels["status"] = "new"
    table = frame(iter([plain, labelled]))
    assert table.select("document", "label_status").rows() == [("d", None), ("e", "new")]


def test_only_the_frame_imports_polars():
    script = (
        "import sys; from mtsp.document.text import from_text\n"
        "d = from_text('Ada ran.', spans=[(0, 3)]); d.entities, d.resolved_text()\n"
        "assert 'jinja2' not in sys.modules\n"
        "d.to_html(); assert not {'polars', 'spacy'} & set(sys.modules)\n"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_prediction_with_links_has_their_addresses_whatever_it_links(tmp_path):
    model = mtsp.load(kb="wikipedia")
    news = pl.DataFrame({"text": ["She left London.", "It rained.", ""], "url": list("abc")})
    found = model.predict_frame(news)
    assert found.columns == [*SCHEMA, "link_wikidata", "link_url", "url"]
    assert found.drop_nulls("link_url").select("text", *found.columns[-3:]).rows() == [
        ("London", "Q84", "https://en.wikipedia.org/wiki/London", "a")
    ]
    for text in news["text"]:
        mtsp.write(document := model(text), tmp_path / "out.parquet")
        assert pl.read_parquet(tmp_path / "out.parquet").equals(document.to_polars())
        assert document.to_polars().columns == found.columns[:-1]
    assert mtsp.load()("She left London.").to_polars().schema == SCHEMA
