import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise, permutations

import numpy as np
import pytest

import mtsp
from mtsp import sample
from mtsp.errors import ConfigError, ModelError
from mtsp.kb import build
from mtsp.learn.checkpoints import Checkpoints
from mtsp.learn.format1 import network
from mtsp.learn.problems import compile_corpus
from mtsp.model.encoder import AFTER, BEFORE, FAINT, WINDOW, Encoder, windows
from mtsp.model.format1 import features

NAME = "Xenova/all-MiniLM-L6-v2"
WORDS = "The nurse met John because he was ill and she had the time".split()  # noqa: SIM905
TRAIN, TEST = list(mtsp.read(sample.TRAIN))[:10], list(mtsp.read(sample.TEST))[:3]
QUICK = {"features": {"bits": 14}, "svm": {"rounds": 1}, "network": {"folds": 2}}


def available(name):
    try:
        return Encoder(name)
    except ModelError as error:
        if "cannot load" in str(error):
            raise
        pytest.skip(f"needs the encoder extra and {name} from Hugging Face: {error}")


@pytest.fixture(scope="module")
def encoder():
    return available(NAME)


@pytest.fixture(scope="module")
def folder(encoder, tmp_path_factory):
    from huggingface_hub import try_to_load_from_cache

    folder = tmp_path_factory.mktemp("encoder")
    for file in "onnx/model.onnx", "tokenizer.json":
        shutil.copy(try_to_load_from_cache(NAME, file), folder)
    return folder


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    return tmp_path_factory.mktemp("checkpoints")


@pytest.fixture(scope="module")
def train(encoder, sample_kb, checkpoints):
    def train(documents=TRAIN, **options):
        shared = {"encoder": NAME, "kb": sample_kb, "checkpoints": checkpoints, "threads": 1}
        return mtsp.train(documents, **QUICK | shared | options)

    return train


@pytest.fixture(scope="module")
def model(train):
    return train()


def answers(documents):
    return [
        [(m.start, m.end, m.cluster, m.type, m.link, m.confidence) for m in document.mentions]
        for document in documents
    ]


def test_a_cluster_gives_the_local_weights_and_answers(train, model):
    pytest.importorskip("distributed")
    documents = list(mtsp.read(sample.TEST))
    with mtsp.cluster.connect("local", threads=2) as workers:
        # Without checkpoints, or the stages would be read and not trained.
        assert train(cluster=workers, checkpoints=None).checksum == model.checksum
        found = list(mtsp.cluster.predict(model, documents, workers))
    assert answers(found) == answers(model.predict(documents))


@pytest.mark.parametrize("length", [0, 1, WINDOW, WINDOW + 1, 2 * WINDOW - BEFORE - AFTER, 2000])
def test_windows_keep_each_piece_once_and_with_context(length):
    found = list(windows(length))
    assert [at for _, _, keep, end in found for at in range(keep, end)] == list(range(length))
    assert all(end - start <= WINDOW for start, end, _, _ in found)
    for (_, end, _, edge), (start, _, _, _) in pairwise(found):
        assert (edge - start, end - edge) == (BEFORE, AFTER)


def test_vectors_and_attention_are_the_named_values_of_the_exported_graph(encoder, folder):
    import onnx
    import onnxruntime
    from tokenizers import Tokenizer

    graph = onnx.load(folder / "model.onnx")
    names = [f"/encoder/layer.{n}/attention/self/Softmax_output_0" for n in range(6)]
    names.append("/encoder/layer.2/output/LayerNorm/Add_1_output_0")
    graph.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    ids = np.array([tokenizer.encode(" ".join(WORDS)).ids])
    feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    *layers, vectors = onnxruntime.InferenceSession(graph.SerializeToString()).run(names, feed)
    expected = np.hstack(layers)[0, :, 1:-1, 1:-1].transpose(1, 2, 0)
    expected *= (expected >= FAINT) & ~np.eye(len(WORDS), dtype=bool)[..., None]

    (encoded,) = encoder.encode([WORDS])
    found = features.attention(encoded, 72, *np.indices(expected.shape[:2]).reshape(2, -1))
    assert np.abs(encoded.vectors - vectors[0, 1:-1]).max() < 0.01
    assert np.abs(found - expected.reshape(-1, 72)).max() < 1 / 255


def test_a_graph_built_from_safetensors_agrees_with_the_export(encoder, monkeypatch):
    # This model may have an export too, which would be preferred.
    monkeypatch.setattr("mtsp.model.encoder._WEIGHTS", ["model.safetensors"])
    built = available("sentence-transformers/all-MiniLM-L6-v2")
    pairs = np.indices((len(WORDS), len(WORDS))).reshape(2, -1)
    (ours,), (theirs,) = built.encode([WORDS]), encoder.encode([WORDS])
    assert np.corrcoef(ours.vectors.ravel(), theirs.vectors.ravel())[0, 1] > 0.99
    attention = [features.attention(own, 72, *pairs).ravel() for own in (ours, theirs)]
    assert np.corrcoef(attention)[0, 1] > 0.98


def test_a_text_is_encoded_alike_among_others_and_on_more_threads(encoder):
    long = WORDS * 30
    (alone,), (_, among) = encoder.encode([long]), encoder.encode([WORDS, long], threads=3)
    assert all(np.array_equal(*pair) for pair in zip(alone, among, strict=True))
    source, target, _, _ = alone.attended(np.arange(len(long)))
    assert set(source) == set(target) == set(range(len(long)))


@pytest.mark.parametrize(
    "words", [[], [""], ["\u200b", "a", " "], ["\ud800", "x" * 9999, "[SEP]", "😀", "do", "n't"]]
)
def test_every_word_gets_a_vector(encoder, words):
    (encoded,) = encoder.encode([words])
    assert encoded.vectors.shape == (len(words), 384) and len(encoded.starts) == len(words) + 1
    assert np.isfinite(encoded.vectors).all() and encoded.vectors.any(axis=1).all()


KINDS = {
    "food": "bread cheese soup butter rice pasta bacon salad cake honey beef pizza",
    "animal": "dog horse tiger wolf rabbit monkey lion deer fox elephant cat goat",
}
NOUNS = [
    dict(zip(KINDS, own, strict=True)) for own in zip(*map(str.split, KINDS.values()), strict=True)
]


def riddles(task, folder):
    """Documents whose answers follow only from what two nouns mean, and never the same two."""
    lines, entities = [], ["id\tname\tdescription"]
    for number, nouns in enumerate(NOUNS):
        name = f"Zorb{'abcdefghijkl'[number]}"
        entities += [
            f"{name}_({at})\t{name}\tA kind of {kind}."
            for at, kind in enumerate(sorted(KINDS, reverse=number % 2 == 0))
        ]
        for order in permutations(KINDS):
            for kind in KINDS:
                first, second = (nouns[own] for own in order)
                words, mentions = {
                    "type": (
                        f"We saw the {first} . We saw the {second} .",
                        {3: order[0], 8: order[1]},
                    ),
                    "coref": (
                        f"We saw the {first} and the {second} . We liked the {kind} .",
                        {3: order[0], 6: order[1], 11: kind},
                    ),
                    "link": (
                        f"We saw the {name} {nouns[kind]} .",
                        {3: f"{name}_({sorted(KINDS, reverse=number % 2 == 0).index(kind)})"},
                    ),
                }[task]
                key = "cluster" if task == "coref" else task
                spans = [
                    {"start": at, "end": at + 1 + (task == "link"), key: value}
                    for at, value in mentions.items()
                ]
                lines.append(
                    {"id": str(len(lines)), "sentences": [words.split()], "mentions": spans}
                )
    # A fold holds every other document, so that the folds share no noun.
    lines = [lines[8 * (at // 8) + at % 8 // 2 + 4 * (at % 2)] for at in range(len(lines))]
    (folder / "all.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (folder / "entities.tsv").write_text("\n".join(entities))
    kb = build(folder / "entities.tsv", folder / "kb", threads=1) if task == "link" else None
    return list(mtsp.read(folder / "all.jsonl")), kb


@pytest.mark.parametrize("task", ["coref", "type", "link"])
def test_the_encoder_solves_what_words_alone_cannot(train, task, tmp_path):
    documents, kb = riddles(task, tmp_path)
    options = {
        "kb": kb,
        "features": {"bits": 14, "groups": []},
        "network": {"folds": 2, "epochs": 60},
    }
    models = train(documents[:32], **options), train(documents[:32], **options, encoder=None)
    measure = {"coref": "coref.muc.f1", "type": "type.accuracy", "link": "link.f1"}[task]
    unseen = documents[32:]
    with_it, without = (mtsp.evaluate(unseen, m.predict(unseen)).scores[measure] for m in models)
    assert with_it > 85 and without < 65
    last = len(unseen[0].mentions) - 1
    (name, share), *others = models[0].explain(unseen[0], last, task).features
    assert name == "encoder" and all(abs(part) < share / 2 for _, part in others)


def test_later_stages_learn_from_networks_that_did_not_see_the_document(model, monkeypatch):
    def marking(train, held_out, fixed, settings, seed):
        weights = dict(network.initial(train[0].choices, fixed, settings, np.random.default_rng()))
        seen[id(weights["trust"])] = {own.choices.mentions.tobytes() for own in train}
        return weights

    def checked(networks, choices):
        asked.append(any(choices.mentions.tobytes() in seen[id(w["trust"])] for w in networks))
        return choices.scores

    seen, asked = {}, []
    monkeypatch.setattr(network, "fit", marking)
    monkeypatch.setattr("mtsp.model.format1.rescorer.corrected", checked)
    config = model.config.changed({"tasks": ["coref", "type"]})
    compile_corpus(TRAIN[:4], [], None, config, threads=1, checkpoints=Checkpoints())
    assert asked == [False] * 8


def test_a_model_survives_saving_pickling_and_threads(model, sample_kb, tmp_path):
    model.save(tmp_path / "model")
    expected = answers(map(model, TEST))
    for own in mtsp.load(tmp_path / "model", kb=sample_kb), pickle.loads(pickle.dumps(model)):
        assert answers(own.predict(TEST, threads=3)) == expected
    unlinked = mtsp.load(tmp_path / "model")
    assert {m.link for m in unlinked(TEST[0]).mentions} == {None}
    assert unlinked(replace(TEST[0], mentions=[]), mentions="given").mentions == []
    assert unlinked("", mentions="given").mentions == []


def test_neither_threads_nor_checkpoints_change_the_model(model, train):
    assert train(threads=3, checkpoints=None).checksum == model.checksum


def test_resumed_training_encodes_nothing_again(model, train, monkeypatch):
    monkeypatch.delattr(Encoder, "encode")
    monkeypatch.delattr(Encoder, "summarise")
    assert train(network={"hidden": 4}).checksum != model.checksum


@pytest.mark.parametrize(
    "options",
    [
        {"arch": "stsp"},
        {"arch": "pipeline"},
        {"arch": "cyclic"},
        {"arch": "prune-and-score"},
        {"pruning": "agnostic", "alpha": 0.5},
        {"features": {"bits": 14, "intra": "both"}},
    ],
    ids=str,
)
def test_every_architecture_takes_an_encoder(train, options):
    model = train(**options)
    assert "encoder" in dict(model.explain(TEST[0], 3, "coref").features)
    assert mtsp.evaluate(TRAIN[:2], model.predict(TRAIN[:2])).scores["type.accuracy"] > 80


def test_the_encoder_serves_detection_and_the_tasks_at_once(train):
    model = train(TRAIN[:3], detect_mentions=True, mention_task=True)
    found = {(m.start_char, m.end_char) for m in model(TRAIN[0].text).mentions}
    gold = {(m.start_char, m.end_char) for m in TRAIN[0].mentions}
    assert len(found & gold) > 0.6 * len(gold)


def test_what_cannot_use_an_encoder_is_refused(train):
    with pytest.raises(ConfigError, match="two or more training documents"):
        train(TRAIN[:1])
    with pytest.raises(ConfigError, match=r"--encoder works only with features\.intra"):
        train(features={"intra": "features"})
    with pytest.raises(ConfigError, match="trained without an encoder"):
        mtsp.load(encoder=NAME)


def test_a_folder_is_found_again_or_named_anew_and_never_swapped(
    train, folder, tmp_path, monkeypatch
):
    own = shutil.copytree(folder, tmp_path / "first")
    monkeypatch.chdir(tmp_path)
    model = train(TRAIN[:2], encoder="first", tasks=["type"], kb=None)
    model.save(tmp_path / "model")
    monkeypatch.chdir(own)
    assert answers([mtsp.load(tmp_path / "model")(TEST[0])]) == answers([model(TEST[0])])
    assert mtsp.load(tmp_path / "model", encoder=folder)(TEST[0]).mentions
    with (own / "tokenizer.json").open("a") as file:
        file.write("\n")
    with pytest.raises(ModelError, match="not the one that the model was trained with"):
        mtsp.load(tmp_path / "model")(TEST[0])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has no onnx/model.onnx or"),
        ({"model.onnx": ""}, "cannot load the encoder"),
        ({"model.onnx": "version 1\noid sha256:0\n"}, "cannot load the encoder"),
        ({"model.safetensors": ""}, "has no config.json"),
        ({"model.safetensors": "", "config.json": "["}, "cannot load the encoder"),
        ({"model.safetensors": "", "config.json": '{"model_type": "gpt2"}'}, "only for plain bert"),
    ],
)
def test_an_unusable_folder_is_explained(folder, tmp_path, files, message):
    shutil.copy(folder / "tokenizer.json", tmp_path)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(ModelError, match=message):
        Encoder(str(tmp_path))


def test_without_the_extra_a_model_says_that_it_needs_it(model, tmp_path):
    def run(*arguments):
        blocked = "onnx onnxruntime tokenizers huggingface_hub safetensors threadpoolctl".split()  # noqa: SIM905
        code = f"import sys; sys.modules.update(dict.fromkeys({blocked}))"
        code += "; from mtsp.cli import main; main()"
        command = [sys.executable, "-c", code, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    model.save(tmp_path / "model")
    assert "mtsp[encoder]" in json.loads(run("info", tmp_path / "model", "--json").stdout)["needs"]
    out = tmp_path / "out.jsonl"
    for result in (
        run("predict", sample.TEST, "--model", tmp_path / "model", "--out", out),
        run("train", sample.TEST, "--encoder", NAME, "--out", out),
    ):
        assert result.returncode == 2 and "mtsp[encoder]" in result.stderr and not out.exists()
    assert run("predict", sample.STORY, "--out", out).returncode == 0
