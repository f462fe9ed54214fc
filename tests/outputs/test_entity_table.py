import csv
from itertools import permutations

import polars as pl
import pytest

import mtsp
from bracketed import annotated
from mtsp import Quotation, sample
from mtsp.document.text import from_text

PLUMBER = "[John Smith|1:person], a plumber in [Leeds|2:place], won. [He|1:person] retired."
SENATOR = "Senator [John Smith|1:person] of [Ohio|2:place] voted. [Smith|1:person] spoke."
CHIEF = "[John Smith|1:person], the chief executive of [Norvik|2:organization], resigned."


def corpus(*texts, certainty=None):
    """With a `certainty`, the types are a model's."""
    documents = [annotated(text, id=str(at)) for at, text in enumerate(texts)]
    for document in documents:
        document.tasks = frozenset({"coref", "type"})
        for mention in document.mentions if certainty else ():
            mention.confidence["type"] = certainty
    return documents


def where(documents, word):
    """The documents of each entity that has `word` in its name."""
    rows = mtsp.entity_table(documents).filter(pl.col("name").str.contains(word))
    return sorted("".join(sorted(ids)) for ids in rows["document_ids"])


def test_a_row_has_the_names_counts_and_places_of_an_entity():
    documents = corpus(
        "[Marta Kovac|1:person] left. [She|1:person] took [a train|2:object]. So [Kovac|1] said.",
        "It rained.",
        "We met [Dr. Marta Kovac|5:person].",
    )
    assert mtsp.entity_table(documents).to_dicts() == [
        {
            **{"name": "Marta Kovac", "type": "person", "link": None},
            **{"other_names": ["Kovac", "Dr. Marta Kovac"], "mentions": 4, "documents": 2},
            **{"quotations": 0, "quoted_words": 0},
            **{"document_ids": ["0", "2"], "document_mentions": [3, 1]},
        }
    ]


def test_linked_entities_have_the_counts_of_a_plain_group_by():
    documents = list(mtsp.read(sample.TRAIN))
    pairs = [(e.link, d.id, len(e.mentions)) for d in documents for e in d.entities if e.link]
    expected = pl.DataFrame(pairs, ["link", "id", "n"], orient="row").group_by("link")
    found = mtsp.entity_table(documents).drop_nulls("link").select("link", "mentions", "documents")
    assert sorted(found.rows()) == sorted(expected.agg(pl.sum("n"), pl.n_unique("id")).rows())


def test_links_join_different_names_and_part_equal_ones():
    documents = corpus(
        "We saw [Big Blue|1:organization:Q1] in [Paris|2:place:Q2].",
        "We saw [IBM|1:organization:Q1] in [Paris|2:place:Q3].",
    )
    table = mtsp.entity_table(documents).sort("link")
    assert table.select("name", "other_names", "documents").rows() == [
        ("Big Blue", ["IBM"], 2),
        ("Paris", [], 1),
        ("Paris", [], 1),
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("[Norvik Inc.|1:organization] grew.", "We left [NORVIK|1:organization]."),
        ("We met [Renée Vik|1:person].", "We met [Prof. Renee Vik|1:person]."),
        ("We met [Ada M. Lane|1:person].", "We met [Ada Lane of Leeds|1:person]."),
        ("We met [Ada Lane|1:person], a singer.", "We met [Ada Lane|1:person], an actress."),
        ("We like [the Harbour Trust|1:organization], or [HT|1].", "We like [HT|1:organization]."),
        ("We met [Ada Lane|1:person:Q1], a poet.", "We met the poet [Ada Lane|1:person]."),
    ],
)
def test_one_entity_is_joined_across_its_spellings(one, other):
    assert where(corpus(one, other), "") == ["01"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("We met [Ada M. Lane|1:person].", "We met [Ada K. Lane|1:person]."),
        ("We met [Tom Lane Jr.|1:person] there.", "We met [Tom Lane Sr.|1:person] there."),
        ("We met [Alex Lane|1:person]. [He|1] left.", "We met [Alex Lane|1:person]. [She|1] left."),
        ("We met [Ada Lane|1:person], 19, here.", "We met [Ada Lane|1:person], 74, here."),
        ("We met [Ada Lane|1:person], a nurse.", "We met [Ada Lane|1:person], a novelist."),
        ("We met [Lane|1:person].", "We met [Ada Lane|1:person]."),
        ("We met [Jordan|1:person].", "We saw [Jordan|1:place]."),
        ("We saw [Amazon|1:organization].", "We saw [the Amazon|1:place]."),
    ],
)
def test_namesakes_stay_apart(one, other):
    assert where(corpus(one, other), "") == ["0", "1"]


def test_each_namesake_gets_its_own_documents_in_any_order():
    adviser = "[Norvik|2:organization] said that [John Smith|1:person] will advise."
    for documents in permutations(corpus(PLUMBER, SENATOR, CHIEF, adviser)):
        assert where(documents, "Smith") == ["0", "1", "23"]


def test_a_surname_joins_a_full_name_that_keeps_the_same_company():
    documents = corpus(
        CHIEF, PLUMBER, "We hear that [Smith|1:person] left [Norvik|2:organization]."
    )
    assert where(documents, "Smith") == ["02", "1"]


def test_two_chains_of_one_name_are_two_people_unless_a_model_may_have_slipped():
    text = "We saw [John Smith|1:person] and later [John Smith|2:person]."
    assert where(corpus(text), "Smith") == ["0", "0"]
    assert where(corpus(text, certainty=0.9), "Smith") == ["0"]


@pytest.mark.parametrize(("usual", "slip"), [("organization", "person"), ("person", "place")])
def test_the_corpus_outvotes_a_models_slip_of_type(usual, slip):
    texts = [f"We like [Morgan Vale|1:{type}]." for type in (slip, usual, usual)]
    table = mtsp.entity_table(corpus(*texts, certainty=0.9))
    assert table.select("type", "documents").rows() == [(usual, 3)]


def test_a_person_by_her_pronouns_is_not_outvoted():
    firm = "We like [Morgan Vale|1:organization]."
    documents = corpus("We met [Morgan Vale|1:person]. [She|1] left.", firm, firm, certainty=0.9)
    assert where(documents, "Vale") == ["0", "12"]


def test_another_entitys_name_in_a_chain_is_no_other_name():
    documents = corpus(
        "We like [Ohio|1:place], yes [Ohio|1], [Buckeye State|1] and [Maine|1].",
        "We like [Maine|1:place].",
    )
    assert mtsp.entity_table(documents)["other_names"].to_list() == [["Buckeye State"], []]


def test_a_long_texts_chains_of_one_character_are_joined():
    rain = " Rain fell." * 700
    text = f"We met [Ada Lane|1:person].{rain} Then [Ada|2:person] and [Mr. Lane|3:person] left."
    table = mtsp.entity_table(corpus(text))
    assert table.select("name", "mentions").rows() == [("Ada Lane", 2), ("Mr. Lane", 1)]


def test_speech_is_counted_for_its_speaker():
    (document,) = corpus("“I don’t — go,” said [Ada|1:person] to [Bo|2:person]. “No.” “Why?”")
    document.quotations = [Quotation(0, 15, 1), Quotation(32, 37, 1), Quotation(38, 44)]
    table = mtsp.entity_table(document).select("name", "quotations", "quoted_words")
    assert table.rows() == [("Ada", 2, 4), ("Bo", 0, 0)]


def test_the_command_writes_the_table_and_formulas_stay_text(cli, tmp_path):
    documents = corpus(CHIEF, "We like [Norvik|1:=1+1:@link].")
    documents[0].id = "=SUM(A1)"
    mtsp.write(documents, tmp_path / "in.jsonl")
    cli("entities", tmp_path / "in.jsonl", "--out", tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(mtsp.entity_table(documents))
    rows = csv.DictReader(cli("entities", tmp_path / "in.jsonl", "--out", "-").stdout.splitlines())
    assert {(row["type"], row["link"], row["document_ids"]) for row in rows} == {
        ("person", "", "'=SUM(A1)"),
        ("organization", "", "'=SUM(A1)"),
        ("'=1+1", "'@link", "1"),
    }


def test_no_entities_are_an_empty_table_with_its_header(tmp_path):
    mtsp.write_entities(corpus("[It|1] rained."), tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv").columns == mtsp.entity_table([]).columns


@pytest.mark.parametrize(
    ("documents", "name", "message"),
    [
        ([from_text("Ada left.")], "out.csv", "mtsp predict"),
        (["Ada left."], "out.csv", "not in str"),
        ([], "out.xlsx", r"\.csv, \.parquet or \.html"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(documents, name, message, tmp_path):
    with pytest.raises(mtsp.MtspError, match=message):
        mtsp.write_entities(documents, tmp_path / name)
    assert not list(tmp_path.iterdir())


def page(documents, tmp_path):
    mtsp.write_entities(documents, tmp_path / "entities.html")
    return (tmp_path / "entities.html").read_text("utf-8")


def names(tab):
    return tab.locator("td.name bdi").all_text_contents()


def test_the_page_searches_filters_sorts_and_shows_contexts(show, tmp_path):
    tab = show(
        page(corpus(PLUMBER, CHIEF, "We left [Leeds|1:place] for [Århus|2:place]."), tmp_path)
    )
    assert names(tab)[0] == "Leeds"
    tab.get_by_role("button", name="Name").click()
    assert names(tab) == ["Århus", "John Smith", "John Smith", "Leeds", "Norvik"]
    tab.get_by_label("Type").select_option("place")
    assert names(tab) == ["Århus", "Leeds"]
    tab.get_by_label("Search").fill("arhus")
    tab.get_by_role("button", name="Århus").click()
    assert names(tab) == ["Århus"]
    assert tab.locator(".contexts p").all_text_contents() == ["We left Leeds for Århus."]


def test_the_page_keeps_names_ids_and_contexts_as_text(show, tmp_path):
    odd = "</script><img src=x onerror=alert(1)>"
    (document,) = corpus(f"{odd} We met [Ada|1:{odd}:{odd}].")
    document.id = odd
    tab = show(page([document], tmp_path))
    tab.locator("tr.entity").click()
    assert tab.locator("td.type, td.link, h2 bdi").all_text_contents() == [odd] * 3
    assert tab.locator("img").count() == 0
