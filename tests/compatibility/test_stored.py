"""What a release stored opens, and gives the answers that were stored with it."""

import json
import pickle
import shutil
from dataclasses import replace

import polars as pl
import pytest

import frozen
import mtsp
from mtsp import upgrades
from mtsp.errors import ModelError
from mtsp.experiment.records import Record
from mtsp.model.encoder import Windows
from mtsp.model.settings import Settings
from mtsp.model.storage import Contents
from trained import DEV, TRAIN, files

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
MODELS = ("bundled", *frozen.MODELS)


def assert_same(found, expected):
    """Confidences may differ as much as processors' arithmetic does."""
    assert len(found) == len(expected)
    for ours, theirs in zip(found, expected, strict=True):
        assert ours | {"confidences": None} == theirs | {"confidences": None}
        assert ours["confidences"] == [pytest.approx(c, abs=2e-3) for c in theirs["confidences"]]


def load(release, name, folder=None):
    if name == "encoder":
        pytest.importorskip("onnxruntime")
    encoder = release / "encoder" if name == "encoder" else None
    return mtsp.load(folder or release / "models" / name, kb=release / "kb", encoder=encoder)


def altered(release, name, folder, change):
    """A released model in today's format, with a change to its description."""
    contents = Contents.read(release / "models" / name).upgraded()
    replace(contents, description=change(contents.description)).write(folder, compressed=False)
    return load(release, name, folder)


def with_settings(**changes):
    return lambda own: own | {"settings": own["settings"] | changes}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_keeps_its_answers(name, release, stored):
    """`tagged` reads layers that its input lacks, so it also needs that release's tagger."""
    before = files(release / "models" / name)
    assert_same(frozen.answers(name, load(release, name), release / "inputs"), stored[name])
    assert files(release / "models" / name) == before


@pytest.mark.parametrize("name", frozen.MODELS)
def test_a_model_keeps_its_answers_when_it_is_saved_again(name, release, stored, tmp_path):
    model = load(release, name)
    model.save(tmp_path / "model")
    again = load(release, name, tmp_path / "model")
    assert again.checksum == model.checksum
    assert_same(frozen.answers(name, again, release / "inputs"), stored[name])


def test_the_command_gives_a_models_answers_on_plain_text(release, stored, cli, tmp_path):
    texts, out = sorted((release / "inputs").glob("*.txt")), tmp_path / "out.jsonl"
    options = "--model", release / "models" / "detecting", "--kb", release / "kb", "--threads", 1
    cli("predict", *texts, *options, "--out", out)
    # The ids of NIL clusters count through a whole run.
    assert [
        (own["words"], own["sentences"], [mention[:5] for mention in own["mentions"]])
        for own in map(frozen.described, mtsp.read(out))
    ] == [
        (own["words"], own["sentences"], [mention[:5] for mention in own["mentions"]])
        for own in stored["detecting"][-len(texts) :]
    ]


def test_a_pickled_model_keeps_its_answers(release, stored):
    model = pickle.loads((release / "model.pickle").read_bytes())
    assert_same(frozen.answers("pickle", model, release / "inputs"), stored["pickle"])


def test_an_upgraded_model_leaves_nothing_to_a_default(release):
    """After adding an option or a setting, give released models its old value in mtsp.upgrades."""
    own = Contents.read(release / "models" / "joint").upgraded().description
    assert set(frozen.keys(own["config"])) == set(frozen.keys(mtsp.Config().model_dump()))
    assert set(frozen.keys(own["settings"])) == set(frozen.keys(Settings().describe()))


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("detecting", {"mention_floor": 0.99}),
        ("encoder", {"encoder_windows": Windows(8, 1, 1)._asdict()}),
        ("encoder", {"encoder_windows": Windows(faint=1.0)._asdict()}),
    ],
)
def test_a_model_follows_its_own_settings(name, setting, release, stored, tmp_path):
    model = altered(release, name, tmp_path / "model", with_settings(**setting))
    with pytest.raises(AssertionError):
        assert_same(frozen.answers(name, model, release / "inputs"), stored[name])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda own: own | {"kind": "oracle"}, "the kind 'oracle'"),
        (lambda own: own | {"format_version": upgrades.MODEL.version + 1}, "format version"),
        (with_settings(segmentation=99), "segmentation 99"),
        (with_settings(features=99), "features 99"),
        (with_settings(dialect="Scots"), "the setting 'dialect'"),
    ],
)
def test_a_model_of_a_later_release_is_refused_with_the_reason(change, cause, release, tmp_path):
    with pytest.raises(ModelError, match=rf"model\.json: .*{cause}.*Upgrade mtsp"):
        altered(release, "joint", tmp_path / "model", change)


def test_upgrade_steps_run_in_order_from_the_records_version():
    steps = (lambda r: r | {"a": r["a"] + "2"}), (lambda r: r | {"a": r["a"] + "3"})
    format = upgrades.StoredFormat("v", steps)
    assert format.upgraded({"a": "1"}) == {"a": "123", "v": 3}
    assert format.upgraded({"a": "x", "v": 2}) == {"a": "x3", "v": 3}
    assert [format.reads({"v": v}) for v in (0, 1, 3, 4, "1", None)] == [0, 1, 1, 0, 0, 0]


def test_a_knowledge_base_keeps_its_answers(release, stored):
    assert frozen.kb_answers(mtsp.KnowledgeBase(release / "kb")) == stored["kb"]


def holds(ours, theirs):
    """Whether a JSON value has all that another has. It may have further keys."""
    if isinstance(theirs, dict):
        return all(key in ours and holds(ours[key], value) for key, value in theirs.items())
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(holds, ours, theirs))
    return ours == (pytest.approx(theirs) if isinstance(theirs, float) else theirs)


def test_json_lines_are_read_whole(release, stored, tmp_path):
    documents = list(mtsp.read(release / "predicted.jsonl"))
    assert_same(list(map(frozen.described, documents)), stored["jsonl"])
    mtsp.write(documents, tmp_path / "predicted.jsonl")
    ours, theirs = (
        list(map(json.loads, (folder / "predicted.jsonl").read_bytes().splitlines()))
        for folder in (tmp_path, release)
    )
    assert holds(ours, [upgrades.DOCUMENT.upgraded(record) for record in theirs])


def test_a_report_is_replaced_by_one_with_its_files_columns_and_scores(release, tmp_path):
    old, new = release / "report", shutil.copytree(release / "report", tmp_path / "report")
    gold, predicted = release / "inputs" / "test.jsonl", release / "predicted.jsonl"
    mtsp.evaluate(gold, predicted, kb=release / "kb").write(new)
    assert set(files(new)) >= set(files(old))
    ours, theirs = (json.loads((folder / "report.json").read_bytes()) for folder in (new, old))
    assert holds(ours, upgrades.REPORT.upgraded(theirs) | {"mtsp": mtsp.__version__})
    for file in old.glob("*.parquet"):
        assert (
            pl.read_parquet_schema(new / file.name).items() >= pl.read_parquet_schema(file).items()
        )


def test_partitions_are_read_and_a_run_into_their_folder_finishes(release, stored, tmp_path):
    folder = shutil.copytree(release / "partitions", tmp_path / "partitions")
    assert_same(list(map(frozen.described, mtsp.read(folder))), stored["partitions"])
    inputs = [release / "inputs" / name for name in ("test.jsonl", "story.txt")]
    assert mtsp.predict_files(load(release, "detecting"), inputs, folder, threads=1).done == 2
    assert_same(list(map(frozen.described, mtsp.read(folder))), stored["partitions"])


def test_a_study_keeps_its_runs_and_goes_on(release, stored, tmp_path):
    folder = shutil.copytree(release / "study", tmp_path / "study")
    runs = files(folder / "runs")
    records = [Record.find(folder / "runs", name.removesuffix(".json")) for name in runs]
    means = {split.figures["mean"] for own in records for split in (own.dev, own.test)}
    assert means == {mean for _, _, mean in stored["study"]}

    report = mtsp.experiment.run(
        TRAIN[:6],
        dev=DEV[:2],
        test=release / "inputs" / "test.jsonl",
        out=folder,
        only="stsp",
        threads=1,
        features={"bits": 11, "groups": ["words"]},
        svm={"rounds": 1},
    )
    assert report.runs.select("run", "split").rows() == [(r, s) for r, s, _ in stored["study"]]
    assert files(folder / "runs").items() >= runs.items()


def test_a_spacy_pipeline_and_its_documents_keep_their_answers(release, stored):
    spacy = pytest.importorskip("spacy")
    import mtsp.spacy_component  # noqa: F401

    nlp = spacy.load(release / "spacy", exclude=["tokenizer", "vocab"])
    (saved,) = spacy.tokens.DocBin().from_disk(release / "docs.spacy").get_docs(nlp.vocab)
    for doc in saved, nlp(saved.text):
        found = frozen.spacy_answers(doc)
        assert found | {"document": None} == stored["spacy"] | {"document": None}
        assert_same([found["document"]], [stored["spacy"]["document"]])
