from pathlib import Path

import mtsp
from mtsp import sample


def rows(name):
    lines = (sample.KB / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines[1:]]


def test_the_mentions_of_a_cluster_agree_and_link_into_the_knowledge_base():
    ids = {row[0] for row in rows("entities.tsv")}
    for document in mtsp.read([sample.TRAIN, sample.DEV, sample.TEST]):
        assert document.tasks == {"coref", "type", "link"}
        for entity in document.entities:
            assert len({(mention.type, mention.link) for mention in entity.mentions}) == 1
            assert entity.link is None or entity.link in ids


def test_aliases_and_links_name_known_entities():
    named = {row[1] for row in rows("aliases.tsv")}
    named |= {id for source, targets in rows("links.tsv") for id in (source, *targets.split("|"))}
    assert named == {row[0] for row in rows("entities.tsv")}


def test_the_data_folder_shows_the_packaged_files():
    data = Path(__file__).parent.parent / "data"
    for path in (sample.TRAIN, sample.DEV, sample.TEST, sample.STORY, sample.KB / "links.tsv"):
        assert (data / path.relative_to(sample.FOLDER)).read_bytes() == path.read_bytes()
