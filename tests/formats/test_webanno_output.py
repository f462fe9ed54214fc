"""What INCEpTION's importer demands of a file, after its specification and its own exports."""

import json
from dataclasses import replace

import pytest

import mtsp
from commands import run
from corpus_files import SAMPLES, clusters, one, save
from mtsp import MtspWarning
from mtsp.errors import OutputError

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
API = "de.tudarmstadt.ukp.dkpro.core.api"


def test_every_character_is_where_the_specification_puts_it(tmp_path):
    mentions = [
        {"start": 0, "end": 3, "cluster": 7, "type": "a_b", "link": "Q42"},
        {"start": 0, "end": 1, "cluster": 3, "type": "*", "link": "A->[5%]"},
        {"start": 4, "end": 5, "cluster": 7, "link": None},
    ]
    sentences = [["😊", "|", "x\\y", "."], ["It"]]
    record = {"text": " 😊\t|\nx\\y.\n\nIt", "sentences": sentences, "mentions": mentions}
    mtsp.write(one(save(tmp_path / "a.jsonl", json.dumps(record))), tmp_path / "out.webanno")
    q42 = "http://www.wikidata.org/entity/Q42[1]"
    assert (tmp_path / "out.webanno/a-1.tsv").read_text("utf-8").replace("\t", " ¦ ").split(
        "\n"
    ) == [
        "#FORMAT=WebAnno TSV 3.3",
        f"#T_SP={API}.ner.type.NamedEntity|identifier|value",
        f"#T_CH={API}.coref.type.CoreferenceLink|referenceRelation|referenceType",
        "",
        "",
        r"#Text=😊\t|",
        r"#Text=x\\y.",
        rf"1-1 ¦ 1-3 ¦ 😊 ¦ {q42}|A\->\[5%25\][2] ¦ a\_b[1]|\*[2] ¦ *->1-1|*->2-1 ¦ *[1]|*[2] ¦ ",
        rf"1-2 ¦ 4-5 ¦ \| ¦ {q42} ¦ a\_b[1] ¦ *->1-1 ¦ *[1] ¦ ",
        rf"1-3 ¦ 6-9 ¦ x\\y ¦ {q42} ¦ a\_b[1] ¦ *->1-1 ¦ *[1] ¦ ",
        "1-4 ¦ 9-10 ¦ . ¦ _ ¦ _ ¦ _ ¦ _ ¦ ",
        "",
        "#Text=It",
        "2-1 ¦ 12-14 ¦ It ¦ _ ¦ _ ¦ *->1-2 ¦ *[1] ¦ ",
        "",
    ]


@pytest.mark.parametrize("name", ["testMultiTokenChain", "testSimpleChain"])
def test_chains_are_written_as_inception_writes_them(name, shared, tmp_path):
    theirs = shared / "formats" / "webanno-tsv3" / f"{name}.tsv"
    mtsp.write(mtsp.read(theirs), tmp_path / "a.tsv", format="webanno")
    ours = (tmp_path / "a.tsv").read_text("utf-8")
    rows = [
        [line.split("\t") for line in text.split("\n\n\n")[1].splitlines()]
        for text in (ours, theirs.read_text("utf-8"))
    ]
    assert [row[:3] + row[5:] for row in rows[0]] == rows[1]


def test_a_draft_is_a_folder_that_reads_as_the_prediction(sample_model_folder, tmp_path):
    predict = ["predict", SAMPLES / "story.jsonl", "--model", sample_model_folder, "--out"]
    assert run(*predict, f"{tmp_path}/draft/", "--to", "webanno").status == 0
    assert run(*predict, tmp_path / "a.jsonl").status == 0
    draft, predicted = one(tmp_path / "draft"), one(tmp_path / "a.jsonl")
    assert (draft.id, clusters(draft)) == (predicted.id, clusters(predicted))
    assert [m.type for m in draft.mentions] == [m.type for m in predicted.mentions]


def test_mentions_without_clusters_are_named_entities(tmp_path):
    text = '{"text": "Ada left.", "mentions": [{"start_char": 0, "end_char": 3}]}'
    mtsp.write(one(save(tmp_path / "a.jsonl", text)), tmp_path / "a.webanno")
    back = one(tmp_path / "a.webanno")
    assert ([m.text for m in back.mentions], back.tasks) == (["Ada"], frozenset())


def test_tokens_that_share_their_characters_are_set_apart(tmp_path):
    story = one(SAMPLES / "story.jsonl")
    fused = replace(story, word_starts=[0, 0, *story.word_starts[2:]])
    with pytest.warns(MtspWarning, match="the text's spacing"):
        mtsp.write(fused, tmp_path / "a.webanno")
    assert one(tmp_path / "a.webanno").sentences == story.sentences


def test_a_file_holds_one_document_and_none_is_empty(tmp_path):
    story = one(SAMPLES / "story.jsonl")
    with pytest.raises(OutputError, match="exactly one document"):
        mtsp.write([story, replace(story, id="b")], tmp_path / "a.tsv", format="webanno")
    assert not any(tmp_path.iterdir())
    with pytest.warns(MtspWarning, match=r"documents without words \(1 document\)"):
        mtsp.write([story, mtsp.Document("e", "", [], [], [], [])], tmp_path / "a.webanno")
    assert one(tmp_path / "a.webanno").id == story.id
