"""The shipped networks, as the core and onnxruntime run them. Training is in tests/networks."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

import mtsp
from mtsp import metrics, sample
from mtsp.document.text import from_text
from mtsp.errors import ModelError
from mtsp.model.feature_view import view
from mtsp.model.storage import Contents
from trained import DEV, TEST, decisions, stripped

STORY = sample.STORY.read_text("utf-8")
AWKWARD = ["", " ", ".", '"', "“”", "a", "word " * 700, "x" * 5000, "🎉 \0 日本語 <s> </s>"]


@pytest.fixture(scope="module")
def default():
    return mtsp.load("default")


@pytest.fixture(scope="module")
def accurate():
    pytest.importorskip("onnxruntime")
    return mtsp.load("accurate")


@pytest.fixture(params=["default", "accurate"])
def model(request):
    return request.getfixturevalue(request.param)


def cluster(document, text):
    return next(mention.cluster for mention in document.mentions if mention.text == text)


def test_the_portable_kernel_gives_the_same_scores(default):
    network, shown = default._learned.detector, view(from_text(STORY), ())
    fast, portable = (
        network.native(portable=own).scores(shown, 0.5, 64, 8) for own in (False, True)
    )
    assert len(fast["spans"]) > 20
    np.testing.assert_equal(portable, fast)


def test_no_answer_depends_on_threads_or_on_other_texts(model):
    texts = [STORY, *AWKWARD, *(document.text for document in TEST[:2])]
    together = [replace(own, id="0") for own in model.predict(texts, threads=2)]
    alone = [model(text) for text in texts]
    for mention in (mention for own in together + alone for mention in own.mentions):
        mention.entity = None
    assert together == alone


def test_predictions_have_tags_and_one_tree_for_each_sentence(model):
    document = model("The old clerk sold her boat. Nobody minded.")
    assert document.upos[:7] == ["DET", "ADJ", "NOUN", "VERB", "PRON", "NOUN", "PUNCT"]
    assert document.xpos[3] == "VBD"
    assert document.governors == [2, 2, 3, -1, 5, 3, 3, 8, -1, 8]
    assert (document.relations[2], document.relations[5]) == ("nsubj", "obj")


def test_given_mentions_are_kept(model):
    given = stripped(TEST[0])
    found = model(given)
    assert [(m.start, m.end) for m in found.mentions] == [(m.start, m.end) for m in given.mentions]
    assert all(m.start <= m.head < m.end for m in found.mentions)
    assert metrics.score([TEST[0]], [found]).conll > 80


def test_an_inputs_tags_and_tree_come_back_and_decide_nothing(default):
    bare = from_text("Irene Salo opened a shop. She sells maps.")
    count = len(bare.words)
    layers = {"upos": ["X"] * count, "xpos": ["FW"] * count, "relations": ["expl"] * count}
    found, plain = default(replace(bare, governors=[-1] * count, **layers)), default(bare)
    assert found.upos == layers["upos"]
    assert found.resolved_text() == plain.resolved_text() != bare.text
    assert found.mentions == plain.mentions


@pytest.mark.parametrize(
    "text", ["Jordan Pike said they would not run again.", "Alex finished their thesis last week."]
)
def test_one_person_may_go_by_they(model, text):
    name, *others = model(text).mentions
    assert [own.cluster for own in others if own.text in ("they", "their")] == [name.cluster]


def test_a_group_and_its_members_are_mentions(model):
    document = model("Greta and Milos rented a van. They drove north.")
    assert cluster(document, "They") == cluster(document, "Greta and Milos")
    assert len({cluster(document, own) for own in ("Greta", "Milos", "They")}) == 3
    assert document.resolved_text().endswith("Greta and Milos drove north.")


@pytest.mark.parametrize("marks", ['""', "“”", "‘’"])
def test_a_quotation_and_its_first_person_belong_to_the_speaker(model, marks):
    said = f"{marks[0]}I have sold the mill,{marks[1]}"
    text = f"Lucas Brandt met Irene Salo at noon.\n\n{said} said Irene."
    document = model(text)
    (quotation,) = document.quotations
    assert text[quotation.start_char : quotation.end_char] == said
    assert quotation.speaker == cluster(document, "I") == cluster(document, "Irene Salo")


def test_a_name_finds_its_entity_far_beyond_the_window(model):
    filler = " ".join(document.text for document in TEST + DEV)
    document = model(f"Orla Fenwick was born in Leeds. {filler} Orla Fenwick died in 1990.")
    first, *between, last, _ = document.mentions
    assert len(between) > 120
    assert last.text == first.text and last.cluster == first.cluster


def test_an_ambiguous_pronoun_is_less_surely_of_its_entity(model):
    def confidence(text):
        return next(m for m in model(text).mentions if m.text == "She").confidence["entity"]

    clear = confidence("Irene Salo opened a shop in 2019. She sells maps.")
    assert confidence("Irene Salo sat between Petra and Mona. She sells maps.") < clear
    assert clear > 0.85


@pytest.mark.parametrize("task", ["coref", "type"])
def test_an_explanation_names_the_network(model, task):
    explanation = model.explain("Irene Salo opened a shop. She sells maps.", 2, task)
    assert explanation.chosen == {"coref": "Irene Salo", "type": "person"}[task]
    assert dict(explanation.features)["network"] > 0


def test_a_saved_or_pickled_model_keeps_its_answers(default, tmp_path):
    default.save(tmp_path / "saved")
    for copy in mtsp.load(tmp_path / "saved"), pickle.loads(pickle.dumps(default)):
        assert decisions([copy(STORY)]) == decisions([default(STORY)])
        assert copy.checksum == default.checksum


def test_a_folder_comes_before_a_shipped_model(sample_model, tmp_path, monkeypatch):
    sample_model.save(tmp_path / "default")
    monkeypatch.chdir(tmp_path)
    assert mtsp.load("default").checksum == sample_model.checksum != mtsp.load().checksum


@pytest.mark.parametrize(
    "damage",
    [
        lambda own: own.arrays.pop("network.heads.types.bias"),
        lambda own: own.arrays.update({"network.trunk.0.1.state.weight": np.zeros((3, 3), "i1")}),
        lambda own: own.arrays["network.heads.hidden.bias"].fill(np.nan),
        lambda own: own.description["detector"]["labels"][1].pop(),
        lambda own: own.description["detector"].update(version=99),
    ],
)
def test_parts_that_do_not_fit_are_refused_on_loading(default, damage, tmp_path):
    default.save(tmp_path / "saved")
    contents = Contents.read(tmp_path / "saved")
    damage(contents)
    contents.write(tmp_path / "saved", compressed=False)
    with pytest.raises(ModelError, match="network"):
        mtsp.load(tmp_path / "saved")


class TestTheBase:
    def test_the_card_needs_no_download(self, cli, tmp_path, monkeypatch):
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
        card = json.loads(cli("info", "accurate", "--json").stdout)
        assert all(card[key] for key in ("data", "credit", "licence", "scores", "limits", "needs"))

        out = tmp_path / "out.jsonl"
        refusal = cli("predict", sample.STORY, "--model", "accurate", "--out", out, status=2).stderr
        assert all(own in refusal for own in ("model.safetensors", "tokenizer.json", "--encoder"))
        assert not out.exists()

    def test_it_may_be_in_a_folder_and_is_checked(self, accurate, tmp_path):
        base = accurate._learned.detector.design.base
        with pytest.raises(ModelError, match="has no tokenizer"):
            mtsp.load("accurate", encoder=tmp_path)("Ada left.")
        (tmp_path / "tokenizer.json").symlink_to(base.file("tokenizer.json"))
        (tmp_path / "model.safetensors").write_bytes(b"half a download")
        with pytest.raises(ModelError, match="is damaged"):
            mtsp.load("accurate", encoder=tmp_path)("Ada left.")
        (tmp_path / "model.safetensors").unlink()
        (tmp_path / "model.safetensors").symlink_to(base.file("model.safetensors"))
        assert mtsp.load("accurate", encoder=tmp_path)("Ada left.") == accurate("Ada left.")
