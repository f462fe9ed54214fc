"""The rules that each format's own tools follow."""

import json
import pickle
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mtsp
from corpus_files import SAMPLES, clusters, edited, one, sample, save
from mtsp import MtspWarning
from mtsp.errors import InputError, OutputError

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")


def converted(path, out):
    mtsp.write(mtsp.read(path), out)
    return out.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "value",
    [
        *("NaN", "-Infinity", "1e999", "0.1000000000000000055511151231257827"),
        *("123456789012345678901234", "-9223372036854775809", '[{"a":18446744073709551616}]'),
    ],
)
def test_a_number_in_a_further_key_comes_out_as_it_went_in(value, tmp_path):
    mention = f'{{"start":0,"end":1,"m":{value}}}'
    path = save(tmp_path / "a", f'{{"sentences":[["A"]],"mentions":[{mention}],"d":{value}}}')
    mtsp.write(pickle.loads(pickle.dumps(one(path))), tmp_path / "a.jsonl")
    text = (tmp_path / "a.jsonl").read_text()
    assert f'"m":{value}}}' in text and f'"d":{value}}}' in text


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["id", "a", "extra"]), inner),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(["extra", "a", "meta", "constituents"]), VALUES))
def test_further_keys_keep_their_place_and_value(tmp_path_factory, keys):
    folder = tmp_path_factory.mktemp("keys")
    for name, record in (
        ("a.jsonl", {"text": "A"}),
        ("a.jsonlines", {"sentences": [], "doc_key": "d"}),
    ):
        back = json.loads(converted(save(folder / "a", json.dumps(record | keys)), folder / name))
        assert {key: back[key] for key in keys} == keys


def test_a_key_that_is_read_may_not_be_nan_and_no_text_half_a_character(tmp_path):
    with pytest.raises(InputError, match='"link": nan'):
        one(save(tmp_path / "a", '{"text": "A", "mentions": [{"link": NaN}]}'))
    with pytest.raises(InputError, match="invalid JSON"):
        one(save(tmp_path / "a", '{"n": NaN, "text": "\\ud83d"}'))


def test_the_nil_clusters_of_two_files_stay_apart(tmp_path):
    row = "run\tQ\tAda\t{}:0-2\tNIL001\tPER\tNAM\t1.0\n"
    save(tmp_path / "a.tab", row.format("a1") + row.format("a2"))
    save(tmp_path / "b.tab", row.format("b1") + row.format("b2"))
    with pytest.warns(MtspWarning, match="kept apart"):
        ids = [document.mentions[0].entity for document in mtsp.read(tmp_path)]
    assert ids[0] == ids[1] != ids[2] == ids[3]


@pytest.mark.parametrize(
    "quoted",
    [
        "# text = input()",
        "# sent_id = 1\n1\tDogs\tdog\tNOUN\tNNS\t_\t0\troot\t_\t_",
        "#begin document (a); part 000",
        "#FORMAT=WebAnno TSV 3.3",
        "T1\tperson 0 3\tAda",
    ],
)
@pytest.mark.parametrize("name", ["notes.txt", "notes"])
def test_prose_that_quotes_a_format_is_prose(quoted, name, tmp_path):
    text = f"Ada left in 1843\nShe wrote this:\n{quoted}\nThat was all.\n"
    assert one(save(tmp_path / name, text)).text == text


def test_a_broken_file_without_a_telling_name_reaches_its_reader_and_names_the_way_out(tmp_path):
    with pytest.raises(InputError, match=r"10 columns.*--format text"):
        one(save(tmp_path / "a.txt", "A title\n" + sample("story.conllu")))


@pytest.mark.parametrize(
    ("id", "name", "part", "back"),
    [
        ("bc/cnn/00/cnn_0001_1", "bc/cnn/00/cnn_0001", 1, "bc/cnn/00/cnn_0001_1"),
        ("bc/cnn/00/cnn_0001_0", "bc/cnn/00/cnn_0001", 0, "bc/cnn/00/cnn_0001_0"),
        ("bc/cnn/00/cnn_0001", "bc/cnn/00/cnn_0001", 0, "bc/cnn/00/cnn_0001_0"),
        ("nw/wsj/23/wsj_2300", "nw/wsj/23/wsj_2300", 0, "nw/wsj/23/wsj_2300_0"),
    ],
)
def test_a_conll2012_key_is_a_name_and_a_part(id, name, part, back, tmp_path):
    mtsp.write(replace(one(SAMPLES / "story.jsonl"), id=id), path := tmp_path / "a.conll")
    begin, row = path.read_text(encoding="utf-8").splitlines()[:2]
    assert begin == f"#begin document ({name}); part 00{part}"
    assert (row.split()[:2], one(path).id) == ([name, str(part)], back)


def test_two_ids_never_become_one_conll2012_key(tmp_path):
    story = one(SAMPLES / "story.jsonl")
    with pytest.raises(OutputError, match="would both be"):
        mtsp.write([story, replace(story, id="story_0")], tmp_path / "a.conll")


DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
SOURCE = '<DOC id="D">\nAda left AT&amp;T for R&#233;mi&apos;s firm.\n</DOC>'


@pytest.mark.parametrize("counted", ["", DECLARATION])
@pytest.mark.parametrize(
    "row", ["run\t{0}\t{2}\tD:{0}-{1}\tNIL1\tPER\n", "D\t{0}\t{1}\tNIL1\t1\tPER\n"]
)
def test_tac_offsets_hold_with_or_without_the_xml_declaration(counted, row, tmp_path):
    text, names = counted + SOURCE, ["Ada", "AT&amp;T", "firm"]
    spans = [(text.index(name), text.index(name) + len(name) - 1, name) for name in names]
    save(tmp_path / "source/D.xml", DECLARATION + SOURCE)
    path = save(tmp_path / "a.tab", "".join(row.format(*span) for span in spans))
    document = one(path)
    assert [(m.start_char, m.end_char - 1, m.text) for m in document.mentions] == spans
    assert document.words[:6] == ["Ada", "left", "AT&T", "for", "Rémi", "'s"]
    assert f"D:{spans[1][0]}-{spans[1][1]}\t" in converted(path, tmp_path / "out.tab")


@pytest.mark.parametrize(
    "rows",
    [
        "r\tQ\tAda\tD:0-2\twrong\tORG\tNAM\t0.1\nr\tQ\tAda\tD:0-2\tright\tPER\tNAM\t0.9\n",
        "r\tQ\tAda\tD:0-2\tright\tPER\tNAM\t0.9\nr\tR\tAda\tD:0-2\twrong\tORG\tNAM\t0.1\n",
        "D\t0\t2\twrong\t0.1\tORG\tright\t0.9\tPER\n",
    ],
)
def test_the_more_confident_tac_candidate_is_the_answer(rows, tmp_path):
    (mention,) = one(save(tmp_path / "a.tab", rows)).mentions
    assert (mention.link, mention.type) == ("right", "PER")
    assert mention.candidates == [("right", 0.9), ("wrong", 0.1)]


@pytest.mark.parametrize("name", ["NEWS_1.sgm", "nw/adj/NEWS_1.apf.xml", "news.sgm"])
def test_an_ace_link_may_name_the_documents_file(name, tmp_path):
    links = save(tmp_path / "links", sample("ACEtoWIKI.txt").replace("NEWS_1\t", f"{name}\t"))
    expected = one(SAMPLES / "news.apf.xml", links=SAMPLES / "ACEtoWIKI.txt")
    assert name in links.read_text() and one(SAMPLES / "news.apf.xml", links=links) == expected


def test_an_escape_in_ace_is_part_of_its_word(tmp_path):
    edited(tmp_path, "news.sgm", "</DOC>", "So did AT&amp;T</DOC>")
    document = one(tmp_path / "news.apf.xml")
    assert (
        document.words[-1] == "AT&T" and document.text[document.word_starts[-1] :][:8] == "AT&amp;T"
    )


def test_brat_keeps_every_normalisation_and_its_resource(tmp_path):
    save(tmp_path / "a.txt", "Paris")
    lines = [
        "T1\tLOC 0 5\tParis",
        "N1\tReference T1 GeoNames:29\t29",
        "N2\tReference T1 Wikidata:Q90\tQ90",
    ]
    with pytest.warns(MtspWarning, match="several normalisations"):
        document = one(save(tmp_path / "a.ann", "\n".join(lines)))
    assert document.mentions[0].link == "Q90"
    mtsp.write(document, tmp_path / "out.brat")
    assert (tmp_path / "out.brat/a.ann").read_text().splitlines() == lines
    document.mentions[0].link = "Q1"
    mtsp.write(document, tmp_path / "out.brat")
    assert one(tmp_path / "out.brat").mentions[0].link == "Q1"


@pytest.mark.parametrize(
    ("features", "cells", "joined"),
    [
        ("comment|label", "*\tcoreference", True),
        ("label|comment", "coreference\tsure", True),
        ("comment|label", "coreference?\temployer", False),
        ("note|art", "checked\tanaphoric", True),
    ],
)
def test_a_webanno_relations_kind_may_be_any_of_its_features(features, cells, joined, tmp_path):
    text = (
        "#FORMAT=WebAnno TSV 3.3\n#T_SP=custom.Span|value\n"
        f"#T_RL=custom.Relation|{features}|BT_custom.Span\n\n\n#Text=Ada she\n"
        f"1-1\t0-3\tAda\tPER\t{cells}\t1-2\t\n1-2\t4-7\tshe\tPER\t_\t_\t_\t\n"
    )
    document = one(save(tmp_path / "a.tsv", text))
    assert ("coref" in document.tasks and len(clusters(document)) == 1) == joined


@pytest.mark.parametrize("cell", ["Nordlicht\nNLC", "Nordlicht\r\nNLC\r\n", "Nordlicht\vNLC"])
def test_aliases_on_lines_of_a_cell_are_several(cell, tmp_path):
    table = save(tmp_path / "a.csv", f'id,name,aliases\nC1,Nordlicht Coffee,"{cell}"\n')
    kb = mtsp.kb.build(table, tmp_path / "kb", threads=1)
    assert [hit.id for name in ("NLC", "Nordlicht") for hit in kb.lookup(name)] == ["C1", "C1"]


@pytest.mark.parametrize("earlier", [("a", "a_1"), ("a_0", "a_1_0")])
def test_the_first_releases_conll2012_ids_still_pair(earlier):
    documents = one(SAMPLES / "story.jsonl"), one(SAMPLES / "french.conll")
    gold, predicted = (
        [replace(document, id=id) for document, id in zip(documents, ids, strict=True)]
        for ids in (("a_0", "a_1"), earlier)
    )
    assert mtsp.evaluate(gold, predicted[::-1]).to_dict()["coref"]["conll"] == 100


def test_files_that_continue_one_count_share_their_nil_clusters(tmp_path):
    for name, ids in {"a": ["NIL1", "NIL2"], "b": ["NIL2", "NIL3"], "c": ["NIL1"]}.items():
        mentions = [{"start": 0, "end": 1, "entity": id} for id in ids]
        save(tmp_path / f"{name}.jsonl", json.dumps({"sentences": [["A"]], "mentions": mentions}))
    ids = [m.entity for document in mtsp.read(tmp_path) for m in document.mentions]
    assert ids == ["NIL1", "NIL2", "NIL2", "NIL3", "NIL1-3"]
