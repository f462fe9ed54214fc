"""Span repair, and what a link adds to the output."""

import json
from dataclasses import replace

import pytest

import mtsp
from mtsp.document.text import from_text

NAMES = ["Harlow and Finch", "Brannock's", "Institute for Coastal Law"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    rows = (f"{at},{name},Q{at}" for at, name in enumerate(NAMES, 1))
    (folder / "table.csv").write_text("\n".join(["id,name,wikidata", *rows]))
    return mtsp.kb.build(folder / "table.csv", folder / "kb", threads=1)


@pytest.fixture(scope="module")
def repairing(frozen_model, table):
    learned = frozen_model._learned
    groups = [*learned.config.features.groups, "spans"]
    config = learned.config.changed({"features": {"groups": groups}})
    return mtsp.Model(replace(learned, config=config), table)


def texts(document):
    return [mention.text for mention in document.mentions]


def test_a_known_name_is_one_mention(frozen_model, repairing):
    text = "She sued Harlow and Finch in March."
    assert "Finch" in texts(frozen_model(text))
    assert texts(repairing(text)) == ["She", "Harlow and Finch", "March"]
    assert "Brannock's" in texts(repairing("Brannock's sells boots in many countries."))


def test_a_part_that_also_stands_alone_stays_a_mention(repairing):
    assert "Harlow" in texts(repairing("She met Harlow and Finch. She likes Finch."))


def test_given_and_unknown_names_are_not_repaired(frozen_model, repairing):
    given = from_text("She sued Harlow and Finch.", spans=[(9, 15), (20, 25)])
    assert texts(repairing(given)) == ["Harlow", "Finch"]
    text = "She sued Marlow and Lynch over Brannigan's boots."
    assert texts(repairing(text)) == texts(frozen_model(text))


def test_a_link_carries_its_addresses_and_takes_them_along(frozen_folder, table, tmp_path):
    document = mtsp.load(frozen_folder, kb=table)("She joined the Institute for Coastal Law.")
    mtsp.write([document], tmp_path / "out.jsonl")
    written = json.loads((tmp_path / "out.jsonl").read_text())["mentions"]
    linked = {(m["link"], m["wikidata"], m["url"]) for m in written if m["link"]}
    assert linked == {("3", "Q3", "https://www.wikidata.org/wiki/Q3")}
    assert '<a href="https://www.wikidata.org/wiki/Q3"' in document.to_html()
    assert not any(mention.extra for mention in mtsp.load(frozen_folder)(document).mentions)


@pytest.mark.parametrize("url", ["javascript:alert(1)", "https://a.example@b.example", ["x"]])
def test_the_view_links_only_to_plain_https_addresses(url):
    document = from_text("Ada left.", spans=[(0, 3)])
    document.mentions[0].link, document.mentions[0].extra = "Ada", {"url": url, "wikidata": 7}
    assert "<a " not in document.to_html()
