import pickle
import shutil
import subprocess
import sys
from importlib import import_module, metadata

import pytest

import mtsp
from bracketed import annotated
from mtsp import sample
from mtsp.kb import build

spacy = pytest.importorskip("spacy")
# An installed mtsp is found by its entry point; a bare checkout is not.
import_module("mtsp.spacy_component")

TEXT = "Marta Kovac opened the bakery in 2019. She said that her brother helped."
TEXTS = [
    TEXT,
    "",
    " \n\t\n",
    "🎉 Zoë Müller  flew home.\r\n\r\nShe loved it.",
    "Tomas lost his hat.",
]


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("mtsp", config=config)
    return nlp


def summary(doc):
    groups = {
        key: [
            (s.start, s.end, s.label_, s.kb_id_, s._.mtsp_name, s._.mtsp_confidence) for s in group
        ]
        for key, group in doc.spans.items()
    }
    return groups, doc._.mtsp_resolved_text, [group.name for group in doc._.mtsp_clusters]


def annotate(marked, words=None, **config):
    """A `Doc` with the bracketed mentions, which needs no model."""
    nlp, document = pipeline(**config), annotated(marked)
    doc = spacy.tokens.Doc(nlp.vocab, words) if words else nlp.make_doc(document.text)
    nlp.get_pipe("mtsp").set_annotations(doc, document)
    return doc


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


def test_annotations_follow_spacys_conventions():
    doc = annotate("[Ada|7:person:Q1] left [London|3:place]. [She|7:person:Q1] wrote.")
    ada, london, she = doc.spans["mtsp"]
    assert list(doc.spans) == ["mtsp", "coref_clusters_1"]
    assert list(doc.spans["coref_clusters_1"]) == [ada, she]
    assert doc.spans["coref_clusters_1"].attrs == {"name": "Ada", "type": "person", "link": "Q1"}
    assert (she.label_, she.kb_id_, london.kb_id_) == ("person", "Q1", "")
    assert (doc[4:5]._.mtsp_name, doc[1:2]._.mtsp_name) == ("Ada", None)
    assert (list(she._.mtsp_cluster), london._.mtsp_cluster) == ([ada, she], None)
    assert doc._.mtsp_resolved_text == "Ada left London. Ada wrote."
    assert doc.ents == ()


def test_annotations_widen_to_coarser_tokens_without_repeating_a_span():
    doc = annotate(
        "[[Oslo|1:place]-Bergen|2:route] and [Ada|3]'s ", ["Oslo-Bergen", "and", "Ada's"]
    )
    assert [(s.text, s.label_) for s in doc.spans["mtsp"]] == [
        ("Oslo-Bergen", "route"),
        ("Ada's", ""),
    ]


def test_annotations_can_add_names_to_ents():
    marked = "[[Ada's|1:person:Q1] dog|2:animal] left [London|3:place]. [She|1:person] wrote."
    doc = annotate(marked, annotate_ents=True, spans_key="sc", cluster_prefix="chain")
    assert [(e.text, e.label_, e.kb_id_) for e in doc.ents] == [
        ("Ada", "person", "Q1"),
        ("London", "place", ""),
    ]
    assert list(doc.spans) == ["sc", "chain_1"]


def test_annotations_replace_earlier_ones_and_keep_other_components():
    doc = annotate("[Ada|1] met [Bo|2]. [She|1] liked [him|2].")
    doc.spans["other"] = [doc[1:2]]
    doc.ents = [spacy.tokens.Span(doc, 0, 1, "PERSON")]
    again = annotated("[Ada|1:x] met [Bo|2:y]. [She|1] liked him.")
    pipeline(annotate_ents=True).get_pipe("mtsp").set_annotations(doc, again)
    assert set(doc.spans) == {"mtsp", "coref_clusters_1", "other"}
    assert [entity.label_ for entity in doc.ents] == ["PERSON", "y"]


def test_annotations_survive_bytes_docbin_and_pickle():
    doc = annotate("[Ada|7:person:Q1] left [London|3:place:Q2]. [She|7:person:Q1] wrote.")
    stored = spacy.tokens.DocBin(docs=[doc], store_user_data=True).to_bytes()
    for copy in (
        spacy.tokens.Doc(spacy.blank("en").vocab).from_bytes(doc.to_bytes()),
        next(spacy.tokens.DocBin().from_bytes(stored).get_docs(spacy.blank("en").vocab)),
        pickle.loads(pickle.dumps(doc)),
    ):
        assert summary(copy) == summary(doc)
        assert copy._.mtsp == doc._.mtsp


def test_annotations_are_absent_from_a_doc_that_the_component_never_saw():
    doc = spacy.blank("en")("Ada left.")
    assert summary(doc) == ({}, None, [])
    assert (doc._.mtsp, doc[:1]._.mtsp_cluster) == (None, None)


def test_a_blank_pipeline_gives_what_the_model_gives(nlp):
    doc, expected = nlp(TEXT), next(mtsp.load().predict([TEXT]))
    assert doc._.mtsp.mentions == expected.mentions
    assert [(s.text, s.label_, s._.mtsp_confidence) for s in doc.spans["mtsp"]] == [
        (m.text, m.type, m.confidence) for m in expected.mentions
    ]
    assert [span.text for span in doc[:2]._.mtsp_cluster] == ["Marta Kovac", "She", "her"]


def test_other_components_do_not_change_the_answers(nlp):
    full = spacy.blank("en")
    full.add_pipe("sentencizer")
    full.add_pipe("entity_ruler").add_patterns([{"label": "WHO", "pattern": "Marta Kovac"}])
    full.add_pipe("merge_entities")
    full.add_pipe("mtsp")
    doc, plain = full(TEXT), nlp(TEXT)
    assert [(entity.text, entity.label_, len(entity)) for entity in doc.ents] == [
        ("Marta Kovac", "WHO", 1)
    ]
    assert [s.text for s in doc.spans["mtsp"]] == [s.text for s in plain.spans["mtsp"]]


def test_a_text_that_fails_goes_to_the_error_handler_and_its_batch_goes_on(monkeypatch):
    nlp, failed = pipeline(), []
    nlp.set_error_handler(lambda name, component, docs, error: failed.extend(docs))
    analyser = nlp.get_pipe("mtsp").analyser
    predict = type(analyser).predict

    def refusing(self, texts, **options):
        if "Too long." in texts:
            raise mtsp.errors.InputError("is too long")
        return predict(self, texts, **options)

    monkeypatch.setattr(type(analyser), "predict", refusing)
    docs = list(nlp.pipe([TEXT, "Too long.", TEXT]))
    assert [summary(doc) for doc in docs] == [summary(nlp(TEXT))] * 2
    assert [doc.text for doc in failed] == ["Too long."]


def test_a_trained_pipeline_keeps_its_own_annotations(nlp):
    full = pytest.importorskip("en_core_web_sm").load()
    before = [(entity.text, entity.label_) for entity in full(TEXT).ents]
    full.add_pipe("mtsp")
    doc = full(TEXT)
    assert [(entity.text, entity.label_) for entity in doc.ents] == before
    assert summary(doc) == summary(nlp(TEXT))


@pytest.mark.parametrize("processes", [1, 2])
def test_pipe_gives_what_single_calls_give(nlp, processes):
    expected = [summary(nlp(text)) for text in TEXTS]
    assert list(map(summary, nlp.pipe(TEXTS, batch_size=2, n_process=processes))) == expected


def test_a_pickled_pipeline_gives_the_same(nlp):
    expected = summary(nlp(TEXT))
    assert summary(pickle.loads(pickle.dumps(nlp))(TEXT)) == expected


def test_a_saved_pipeline_holds_its_model_and_finds_its_knowledge_base(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mtsp.load().save("first")
    build(sample.KB, "kb")
    original = pipeline(model="first", kb="kb")
    story = sample.STORY.read_text("utf-8")
    expected = summary(original(story))
    assert any(link for _, _, _, link, _, _ in expected[0]["mtsp"])
    for _ in range(2):
        original.to_disk("saved")
    shutil.rmtree("first")
    monkeypatch.chdir(tmp_path / "saved")
    assert summary(spacy.load(tmp_path / "saved")(story)) == expected

    moved = (tmp_path / "kb").rename(tmp_path / "moved")
    with pytest.raises(mtsp.MtspError):
        spacy.load(tmp_path / "saved")
    again = spacy.load(tmp_path / "saved", config={"components.mtsp.kb": str(moved)})
    assert summary(again(story)) == expected


@pytest.mark.parametrize("content", ["{", "[]", '{"version": 99}'])
def test_a_damaged_or_later_component_is_refused_by_name(tmp_path, content):
    (tmp_path / "component.json").write_text(content)
    with pytest.raises(mtsp.MtspError, match=r"component\.json"):
        pipeline().get_pipe("mtsp").from_disk(tmp_path)


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(mtsp.MtspError, match="nowhere"):
        list(pipeline(model=str(tmp_path / "nowhere")).pipe([TEXT]))


def test_an_installed_mtsp_needs_no_import():
    try:
        points = metadata.distribution("mtsp").entry_points
    except metadata.PackageNotFoundError:
        pytest.skip("mtsp is not installed")
    assert points.select(group="spacy_factories").names == {"mtsp"}
    script = "import spacy; spacy.blank('en').add_pipe('mtsp')"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_what_ships_is_named_as_elsewhere():
    nlp = spacy.blank("en")
    nlp.add_pipe("mtsp", config={"model": "default", "kb": "wikipedia"})
    assert [own.link for own in nlp("Angela Merkel resigned.")._.mtsp.mentions] == ["Angela_Merkel"]
