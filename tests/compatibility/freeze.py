"""Stores what a release writes and answers, from the project's own sample.

    PYTHONPATH=RELEASE/python:tests python tests/compatibility/freeze.py tests/compatibility/COMMIT

RELEASE is a built checkout of the released commit, with the extras `encoder` and `spacy`. Run it
once for each release, and never again for that release: the folder stands for users' files.
"""

import contextlib
import json
import pickle
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import spacy
from safetensors.numpy import save_file
from spacy.tokens import DocBin
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

import frozen
import mtsp
from mtsp import sample

FEW = {"rounds": 3, "depth": 3}
SMALL = {"features": {"bits": 11}, "svm": {"rounds": 1}}
OPTIONS = {
    "joint": {},
    "cyclic": {"arch": "cyclic"},
    "pruned": {"pruning": "sensitive", "alpha": 0.5, "pruner": {"iterations": 1, "ranker": FEW}},
    "paper": {"config": "paper"},
    "prune-and-score": {
        "arch": "prune-and-score",
        "prune_and_score": {"pruner": FEW, "scorer": FEW},
    },
    "tagged": {},
    "detecting": {"detect_mentions": True, "mention_task": True},
    "encoder": {
        "encoder": "encoder",
        "network": dict.fromkeys(["dimensions", "pair_dimensions", "hidden", "pair_hidden"], 8)
        | {"rank": 4, "folds": 2, "rate": 0.02},
    },
}
# Layouts that later rules of segmentation are likely to treat in another way.
TEXTS = {
    "transcript": "VERRIN: I sold the ferry to Halcott Marine.\nTHORNCASTLE: Did they pay you?\n"
    "VERRIN: They did, and I bought a van.\nNessa Thorncastle (00:12): It broke down.\n",
    "layout": "# Harbour news\nHalcott Marine buys a yard\nPORT AVERLY (Wire) - Dr. Ilsa Verrin, "
    "its chief, didn't\nname a price. She listed:\n- the Skerrow Belle\n- **two** cranes, e.g. "
    "No. 4\n\nSee https://example.org/yard or write to ilsa@example.org... It's hers!\n",
}


def write_json(path, value):
    """A line for each entry, which keeps the file small and a difference readable."""
    lines = [f"{json.dumps(k)}:{json.dumps(v, separators=(',', ':'))}" for k, v in value.items()]
    Path(path).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def invent_encoder(folder, documents, width=16):
    """A BERT of two layers with random weights, whose vocabulary is the documents' words."""
    words = sorted({word.lower() for document in documents for word in document.words})
    vocabulary = {word: at for at, word in enumerate(["[UNK]", "[CLS]", "[SEP]", *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    folder.mkdir()
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)

    rows = {"word": len(vocabulary), "position": 260, "token_type": 1}
    shapes = {f"embeddings.{name}_embeddings.weight": (n, width) for name, n in rows.items()}
    norms = ["embeddings"]
    for layer in "encoder.layer.0", "encoder.layer.1":
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        parts = ["attention.self.query", "attention.self.key", "attention.self.value"]
        for part in *parts, "attention.output.dense", "intermediate.dense", "output.dense":
            shapes |= {f"{layer}.{part}.weight": (width, width), f"{layer}.{part}.bias": (width,)}
    shapes |= {
        f"{name}.LayerNorm.{part}": (width,) for name in norms for part in ("weight", "bias")
    }
    chance = np.random.default_rng(0)
    weights = {
        name: (chance.normal(0, 0.3, shape) + name.endswith("Norm.weight")).astype(np.float16)
        for name, shape in shapes.items()
    }
    save_file(weights, folder / "model.safetensors")
    config = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
    config |= {"hidden_size": width, "num_attention_heads": 2, "num_hidden_layers": 2}
    write_json(folder / "config.json", config)


def write_inputs(folder):
    folder.mkdir()
    shutil.copy(sample.STORY, folder)
    for name, text in TEXTS.items():
        (folder / f"{name}.txt").write_text(text)
    mtsp.write(list(mtsp.read(sample.TEST))[:3], folder / "test.jsonl")


def tagged(documents):
    """With tags and trees, so that a model of them needs a tagger for input that has none."""
    layers = ("upos", "xpos", "governors", "relations")
    parsed = mtsp.load().predict(documents, threads=1)
    return [
        replace(document, **{name: getattr(own, name) for name in layers})
        for document, own in zip(documents, parsed, strict=True)
    ]


def freeze():
    inputs, answers = Path("inputs"), {}
    write_inputs(inputs)
    train, dev = list(mtsp.read(sample.TRAIN))[:12], list(mtsp.read(sample.DEV))
    kb = mtsp.kb.build(sample.KB, "kb", threads=1)
    answers["kb"] = frozen.kb_answers(kb)
    invent_encoder(Path("encoder"), train)

    mtsp.load().save("models/bundled")
    for name in frozen.MODELS:
        prepare = tagged if name == "tagged" else list
        options = SMALL | OPTIONS[name]
        model = mtsp.train(prepare(train), dev=prepare(dev), kb=kb, threads=1, **options)
        model.save(f"models/{name}")
    # Training stores the encoder's absolute path, and loading stores the one that it is given.
    mtsp.load("models/encoder", encoder="encoder").save("models/encoder")
    for name in "bundled", *frozen.MODELS:
        answers[name] = frozen.answers(name, mtsp.load(f"models/{name}", kb=kb), inputs)

    wordy = SMALL | {"features": {"bits": 11, "groups": ["words"]}}
    model = mtsp.train(train, dev=dev, threads=1, **wordy)
    Path("model.pickle").write_bytes(pickle.dumps(model))
    answers["pickle"] = frozen.answers("pickle", model, inputs)

    model, test = mtsp.load("models/detecting", kb=kb), inputs / "test.jsonl"
    predicted = list(model.predict(mtsp.read(test), candidates=True, threads=1))
    mtsp.write(predicted, "predicted.jsonl")
    answers["jsonl"] = [frozen.described(document) for document in mtsp.read("predicted.jsonl")]
    mtsp.evaluate(test, "predicted.jsonl", kb=kb).write("report")

    mtsp.predict_files(model, [test, inputs / "story.txt"], "partitions", threads=1)
    answers["partitions"] = [frozen.described(document) for document in mtsp.read("partitions")]

    study = mtsp.experiment.run(
        train[:6], dev=dev[:2], test=test, out="study", only="stsp", threads=1, **wordy
    )
    answers["study"] = study.runs.select("run", "split", "mean").rows()

    nlp = spacy.blank("en")
    nlp.add_pipe("mtsp", config={"model": "models/detecting"})
    doc = nlp(sample.STORY.read_text("utf-8"))
    answers["spacy"] = frozen.spacy_answers(doc)
    nlp.to_disk("spacy", exclude=["tokenizer", "vocab"])
    DocBin(docs=[doc], store_user_data=True).to_disk("docs.spacy")

    write_json("answers.json", answers)
    public = frozen.public_names()
    surface = {"modules": frozen.modules(), "public": public, "commands": frozen.commands()}
    surface["options"] = list(frozen.keys(mtsp.Config().model_dump()))
    write_json("surface.json", surface)
    write_json("signatures.json", frozen.python_surface(public))

    # One copy of the lexicon serves all. The tests put it back where a description names it.
    for path in list(Path().rglob("lexicon.bin")):
        if path.parent != Path("models/bundled"):
            path.unlink()
    # Receipts name their inputs by absolute paths, as if the folder had been moved since.
    for path in Path("partitions").rglob("*.receipt"):
        path.write_text(path.read_text().replace(Path.cwd().as_posix(), "/frozen"))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    with contextlib.chdir(sys.argv[1]):
        freeze()
