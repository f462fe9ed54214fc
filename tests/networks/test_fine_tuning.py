"""`train --fine-tune`: from a shipped model, and over a tiny encoder that the test makes."""

import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import mtsp
from bracketed import annotated
from commands import run
from mtsp.document.text import from_text
from mtsp.errors import ModelError
from mtsp.learn.networks.lessons import COMPLETE, lesson
from mtsp.learn.networks.rehearsal import rehearsed
from mtsp.learn.networks.tunable import Tunable
from mtsp.model.neural import Labels
from mtsp.model.transformer.pieces import pieces
from mtsp.model.transformer.trunk import Transformer, by_word
from trained import DEV, TEST, TRAIN, decisions, files

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
KINDS = {"bert": transformers.BertForMaskedLM, "xlm-roberta": transformers.XLMRobertaForMaskedLM}


@pytest.fixture(scope="module")
def default():
    return mtsp.load()


def tuned(documents, **options):
    return mtsp.train(documents, fine_tune=True, threads=1, **options)


def bare(document):
    """Without its tags and tree."""
    layers = "lemmas", "upos", "xpos", "morphology", "governors", "relations"
    return replace(document, **dict.fromkeys(layers))


def encoder(folder, kind="bert"):
    """Random weights, and a piece for each word of the sample."""
    words = sorted({word for document in (*TRAIN, *TEST) for word in document.words})
    vocabulary = {word: at for at, word in enumerate(["<s>", "<pad>", "</s>", "<unk>", *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 0))
    sizes = {"hidden_size": 48, "intermediate_size": 64, "num_attention_heads": 3}
    sizes |= {"num_hidden_layers": 2, "max_position_embeddings": 514, "initializer_range": 0.08}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(vocabulary), **sizes)
    KINDS[kind](config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder)


def test_a_shipped_network_comes_back_from_pytorch_as_it_was(default, tmp_path):
    stored = default._learned.detector
    again = Tunable.of(stored, tmp_path).stored()
    assert again.design == stored.design and again.arrays.keys() == stored.arrays.keys()
    for name, array in stored.arrays.items():
        np.testing.assert_allclose(again.arrays[name], array, rtol=1e-5, err_msg=name)


@pytest.mark.parametrize("mode", ["partial", "detects", "given"])
def test_a_network_rehearses_what_the_corpus_leaves_open(mode, default, tmp_path):
    stored = default._learned.detector
    document = annotated("[Ada|1] bought a [red|2] boat. [She|3] loves it.")
    labels, words = stored.design.labels, document.words
    scores = Tunable.of(stored, tmp_path).scores(stored, document)
    modes = {"partial": mode == "partial", "detects": mode == "detects"}
    own = rehearsed(
        document, lesson(document, COMPLETE, labels), scores, labels, labels.types, **modes
    )
    clusters = dict(zip((words[at] for at in own.spans[:, 2]), own.clusters, strict=True))
    heads = {word for word, own in zip(words, own.beliefs.presence, strict=True) if own.argmax()}
    labelled, found = {"Ada", "red", "She"}, {"Ada", "boat", "She", "it"}
    assert heads == {"partial": labelled | found, "detects": labelled, "given": found}[mode]
    assert clusters["Ada"] != clusters["She"] and labels.types[own.types[0].argmax()] == "person"
    assert clusters["boat"] == clusters["it"] if mode == "partial" else {*clusters} == labelled


def reports(numbers):
    """What matters in these is an adjective, which `default` takes for no mention."""
    colours = ["red", "green", "blue", "yellow", "black", "white", "grey", "brown", "pink"]
    for number in numbers:
        a, b = colours[number % 9], colours[(number + 1 + number // 9) % 9]
        marked = (
            f"Mia saw a [{a}|1:colour] car. The roof was [{b}|2:colour]. "
            f"She bought a [{b}|2:colour] hat and a [{a}|1:colour] pen."
        )
        yield replace(annotated(marked, id=f"r{number}"), tasks=frozenset({"coref", "type"}))


def test_the_command_tunes_default_into_a_model_that_needs_no_pytorch(default, tmp_path):
    mtsp.write(reports(range(9)), tmp_path / "train.jsonl")
    (tmp_path / "fast.toml").write_text("[network]\nepochs = 5\nrate = 0.001")
    options = "--from", "default", "--partial", "--fine-tune", "--config", tmp_path / "fast.toml"
    status, out, _ = run("train", tmp_path / "train.jsonl", *options, "--out", tmp_path / "m")
    assert status == 0 and "Starting model" in out and not (tmp_path / "m.checkpoints").exists()
    model, unseen = mtsp.load(tmp_path / "m"), list(reports(range(9, 12)))

    def scores(own, gold):
        return mtsp.evaluate(gold, own.predict(gold, mentions="detect"), partial=True)

    after = scores(model, unseen)
    assert scores(default, unseen)["coref.conll"] < 30 < 80 < after["coref.conll"]
    assert after["type.accuracy"] > 80
    assert scores(model, TEST)["coref.conll"] > scores(default, TEST)["coref.conll"] - 8
    script = "import sys; sys.modules['torch'] = None; import mtsp; "
    script += "print(mtsp.load(sys.argv[1])('Ada left.').mentions[0].text)"
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "m"]) == b"Ada\n"


@pytest.mark.parametrize("kind", KINDS)
def test_onnxruntime_reads_an_encoder_as_transformers_does(kind, tmp_path):
    folder, document = encoder(tmp_path / kind, kind), from_text(f"Notes\n\n{TEST[0].text}")
    own = Tunable.over(folder, Labels(*[("x",)] * 4), [document], tmp_path)
    split = pieces(Tokenizer.from_file(f"{folder}/tokenizer.json"), document)
    model = transformers.AutoModel.from_pretrained(folder).eval()
    states = (model(torch.tensor(w.ids)[None])[0][0].detach().numpy() for w in split.windows)
    wanted = by_word(split, states)
    (found,) = Transformer(own.design.base, own.outliers, 2, tmp_path / kind)([document], 1)
    assert (split.ends - split.firsts == 1).all()
    assert np.linalg.norm(found - wanted) < 0.05 * np.linalg.norm(wanted)


def test_a_new_network_learns_from_words_alone_and_is_tuned_again(tmp_path, monkeypatch):
    monkeypatch.setattr("mtsp.learn.networks.tuning._LEAST_STEPS", 4)
    folder, options = encoder(tmp_path / "encoder"), {"network": {"epochs": 1}}
    train, dev, test = ([*map(bare, own)] for own in (TRAIN[:12], DEV, TEST))
    model = tuned(train, dev=dev, encoder=folder, **options)
    # An encoder of random weights leads no further than to the documents that were taught.
    taught = mtsp.evaluate(train[:6], model.predict(train[:6]))
    types = Counter(mention.type for own in train[:6] for mention in own.mentions)
    commonest = 100 * max(types.values()) / types.total()
    assert taught["coref.conll"] > 75 and taught["type.accuracy"] > commonest + 10
    found = [m.text for m in model(train[0].text).mentions]
    assert sum(m.text in found for m in train[0].mentions) > 0.7 * len(train[0].mentions)

    model.save(tmp_path / "m")
    moved = (tmp_path / "encoder").rename(tmp_path / "moved")
    with pytest.raises(ModelError, match="--encoder"):
        mtsp.load(tmp_path / "m")(test[0])
    loaded = mtsp.load(tmp_path / "m", encoder=moved)
    assert decisions(loaded.predict(test)) == decisions(model.predict(test))
    again = tuned(train[:6], start_from=tmp_path / "m", encoder=moved, dev=dev, **options)
    assert mtsp.evaluate(train[:6], again.predict(train[:6]))["type.accuracy"] > commonest + 10


def test_an_interrupted_run_resumes_to_the_same_model(default, tmp_path):
    options = {"start_from": default, "network": {"epochs": 1}, "detect_mentions": True}
    options |= {"checkpoints": tmp_path / "kept"}
    tuned(TRAIN[:3], **options).save(tmp_path / "whole")

    def interrupt(step):
        if step.part == "corrections":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tuned(TRAIN[:3], progress=interrupt, **options)
    steps = []
    tuned(TRAIN[:3], progress=steps.append, **options).save(tmp_path / "resumed")
    assert "network" not in {step.part for step in steps}
    assert files(tmp_path / "resumed") == files(tmp_path / "whole")


def test_what_cannot_be_tuned_is_refused(tmp_path):
    folder = encoder(tmp_path / "encoder")
    with pytest.raises(mtsp.MtspError, match="3 or more annotated documents"):
        tuned(TRAIN[:2], encoder=folder)
    with pytest.raises(mtsp.MtspError, match="'arch' does not work with --fine-tune"):
        tuned(TRAIN, encoder=folder, arch="cyclic")
    (tmp_path / "encoder/config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(ModelError, match="of a kind that cannot be tuned"):
        tuned(TRAIN, encoder=folder)
    with pytest.raises(ModelError, match=r"has no config\.json"):
        tuned(TRAIN, encoder=tmp_path)
