import json
import os
import random
import signal
import threading
from dataclasses import replace
from importlib.resources import files
from itertools import combinations

import numpy as np
import pytest

import mtsp
from mtsp import _core
from mtsp.document.heads import tree_head
from mtsp.document.text import from_text
from mtsp.errors import ConfigError, InputError, ModelError
from mtsp.learn.detector import FLOOR, train_detector
from mtsp.metrics import score
from mtsp.metrics.calibration import calibration_error
from mtsp.model.detector import Detector

LEXICON = _core.Lexicon(files("mtsp").joinpath("bundled/lexicon.bin").read_bytes())
NOUNS = ["dog", "farmer", "boat", "garden", "letter", "window", "doctor", "river"]


def invented(seed, sentences=12):
    """A document from a small grammar, with nested mentions and two on a first conjunct."""
    choice = random.Random(seed).choice
    rows, spans, starts = [], [], []

    def add(word, tag, relation, governor=None):
        rows.append([word, tag, relation, governor])
        return len(rows) - 1

    def phrase(relation, governor, tails=(None, None, "of", "and")):
        first = add(choice(["the", "a"]), "DET", "det")
        if choice([True, False]):
            add(choice(["old", "small", "green"]), "ADJ", "amod")
        head = add(choice(NOUNS), "NOUN", relation, governor)
        for row in rows[first:head]:
            row[3] = head
        if tail := choice(tails):
            tag, link, kind = ("ADP", "case", "nmod") if tail == "of" else ("CCONJ", "cc", "conj")
            if tail == "and":
                spans.append((first, head + 1))
            marker = add(tail, tag, link)
            rows[marker][3] = phrase(kind, head, [None])
        spans.append((first, len(rows)))
        return head

    for _ in range(sentences):
        starts.append(len(rows))
        subject = phrase("nsubj", None)
        verb = rows[subject][3] = add(choice(["saw", "found", "liked"]), "VERB", "root", -1)
        phrase("obj", verb)
        add(".", "PUNCT", "punct", verb)
    words, upos, relations, governors = map(list, zip(*rows, strict=True))
    document = replace(
        from_text(" ".join(words), id=str(seed)),
        sentence_starts=starts,
        upos=upos,
        relations=relations,
        governors=governors,
    )
    document.mentions = [document.span(*s) for s in sorted(spans, key=lambda s: (s[0], -s[1]))]
    return document


def words_only(document):
    return replace(document, upos=None, xpos=None, governors=None, relations=None)


def spans(document):
    return [(mention.start, mention.end) for mention in document.mentions]


def encode(documents):
    return [np.array([[len(word), 3, 1] for word in d.words]).reshape(-1, 3) for d in documents]


def annotate(detector, documents, **options):
    return detector.annotate(documents, vectors=encode(documents), **options)


def f1(gold, found):
    right = sum(len({*spans(a)} & {*spans(b)}) for a, b in zip(gold, found, strict=True))
    return 2 * right / sum(len(document.mentions) for document in gold + found)


TRAIN, UNSEEN = [invented(seed) for seed in range(12)], [invented(seed) for seed in (98, 99)]
KINDS = pytest.mark.parametrize("options", [{}, {"encode": encode}], ids=["linear", "network"])


@pytest.fixture(scope="module", params=[{}, {"encode": encode}], ids=["linear", "network"])
def detector(request):
    return train_detector(TRAIN, lexicon=LEXICON, folds=0, threads=1, **request.param)[0]


def test_it_learns_the_tags_trees_and_nested_mentions_of_a_grammar(detector):
    assert detector.layers == ("upos", "relations", "governors")
    blank = [replace(words_only(document), mentions=[]) for document in UNSEEN]
    for gold, found in zip(UNSEEN, annotate(detector, blank), strict=True):
        assert (found.upos, found.xpos) == (gold.upos, None)
        assert (found.governors, found.relations) == (gold.governors, gold.relations)
        assert spans(found) == spans(gold)
        assert {found.upos[mention.head] for mention in found.mentions} == {"NOUN"}


def test_the_inputs_annotation_is_neither_read_nor_changed(detector):
    document = invented(98)
    misleading = replace(document, upos=document.upos[::-1], mentions=document.mentions[:1])
    assert annotate(detector, [misleading]) == annotate(detector, [document])
    (kept,) = annotate(detector, [misleading], keep_mentions=True)
    assert (kept.upos, kept.mentions) == (document.upos, document.mentions[:1])
    kept.mentions[0].confidence["coref"] = 1.0
    assert document == invented(98)


def check_structure(document):
    ends = [*document.sentence_starts[1:], len(document.words)]
    for start, end in zip(document.sentence_starts, ends, strict=False):
        for token in range(start, end):
            path = [token]
            while (above := document.governors[path[-1]]) != -1:
                assert start <= above < end and above not in path
                path.append(above)
    assert spans(document) == sorted({*spans(document)}, key=lambda s: (s[0], -s[1]))
    assert not any(a[0] < b[0] < a[1] < b[1] for a, b in combinations(spans(document), 2))
    for mention in document.mentions:
        assert mention.start <= mention.head < mention.end
        assert mention.text == document.text[mention.start_char : mention.end_char]


def word_salad(length):
    words = [*NOUNS, "the", "of", "and", "saw", "old", "東", "🎉", "(", '"']
    return from_text(" ".join(random.Random(length).choices(words, k=length)))


def test_any_text_gets_trees_and_mentions_that_do_not_cross(detector):
    documents = [word_salad(length) for length in (0, 1, 2, 3, 50)]
    documents.append(replace(word_salad(600), sentence_starts=[0]))
    results = annotate(detector, documents, threshold=0.05)
    assert results[0].mentions == [] and results[-1].mentions
    for document in results:
        check_structure(document)


def test_no_mention_starts_or_ends_with_an_emoji(detector):
    texts = [from_text("🎉 old dog saw the ❤ boat of 🎉 🎉"), word_salad(600)]
    for document in annotate(detector, texts, threshold=0.05):
        edges = {t for m in document.mentions for t in (m.start, m.end - 1)}
        assert edges and not {"🎉", "❤"} & {document.words[token] for token in edges}


def test_a_higher_threshold_only_removes_the_less_likely_mentions(detector):
    (many,) = annotate(detector, [word_salad(400)], threshold=0)
    bar = sorted(m.confidence["mention"] for m in many.mentions)[-20]
    (few,) = annotate(detector, [word_salad(400)], threshold=bar)
    assert 0 < len(few.mentions) < len(many.mentions)
    assert few.mentions == [m for m in many.mentions if m.confidence["mention"] >= bar]


def test_a_result_depends_neither_on_threads_nor_on_other_documents(detector):
    documents = [word_salad(1500), *UNSEEN]
    alone = [annotate(detector, [document], threads=1)[0] for document in documents]
    assert annotate(detector, documents, threads=3) == alone


def test_saved_arrays_give_the_same_detector(detector):
    description = json.loads(json.dumps(detector.describe()))
    loaded = Detector.from_arrays(description, detector.to_arrays(), LEXICON)
    assert annotate(loaded, [word_salad(300)]) == annotate(detector, [word_salad(300)])
    with pytest.raises(ModelError, match="lexicon"):
        Detector.from_arrays(description, detector.to_arrays())


@pytest.mark.parametrize("name", ["keys", "values", "scales"])
def test_damaged_arrays_are_refused(detector, name):
    arrays = detector.to_arrays()
    array = arrays[name]
    damaged = [None, array[:-1], array[:0], np.tile(array, 2), array[None], array.astype(float)]
    if name == "scales":
        damaged += [np.full_like(array, value) for value in (np.nan, np.inf, 1e30)]
    if name == "keys" and not detector.width:
        damaged += [array + 1, np.full_like(array, 2**64 - 1)]
    for value in damaged:
        with pytest.raises(ModelError):
            Detector.from_arrays(detector.describe(), {**arrays, name: value}, LEXICON)


def test_a_damaged_description_is_refused(detector):
    labels = detector.labels
    for change in (
        {"format": 2},
        {"threshold": 2},
        {"width": -1},
        {"width": 2**30},
        {"width": detector.width + 16},
        {"labels": {**labels, "upos": [1]}},
        {"labels": {**labels, "relations": []}},
        {"labels": {**labels, "xpos": ["x"] * 100_000}},
    ):
        with pytest.raises(ModelError):
            Detector.from_arrays({**detector.describe(), **change}, detector.to_arrays(), LEXICON)


@pytest.mark.parametrize("scale", [0, 1e-3, 999])
def test_arbitrary_weights_still_give_well_formed_documents(detector, scale):
    arrays, noise = detector.to_arrays(), np.random.default_rng(0)
    arrays["values"] = noise.integers(-128, 128, len(arrays["values"]), dtype=np.int8)
    arrays["scales"] = noise.uniform(-scale, scale, len(arrays["scales"])).astype(np.float32)
    noisy = Detector.from_arrays(detector.describe(), arrays, LEXICON)
    check_structure(*annotate(noisy, [word_salad(120)], threshold=0))


def test_bad_documents_and_arguments_are_refused(detector):
    document = UNSEEN[0]
    with pytest.raises(ConfigError, match="threshold"):
        annotate(detector, [document], threshold=1.5)
    for starts in ([], [1], [0, 9, 4], [0, 10_000]):
        with pytest.raises(InputError, match="sentence starts"):
            annotate(detector, [replace(document, sentence_starts=starts)])
    with pytest.raises(InputError, match="Unicode"):
        annotate(detector, [replace(document, words=["\ud800", *document.words[1:]])])


def test_a_network_refuses_vectors_that_do_not_fit():
    network, _ = train_detector(TRAIN[:1], encode=encode, folds=0, epochs=1)
    (matrix,) = encode(UNSEEN[:1])
    for vectors in (None, [], [matrix[1:]], [matrix[:, 1:]], [matrix * np.nan]):
        with pytest.raises(InputError, match="vectors"):
            network.annotate(UNSEEN[:1], vectors=vectors)


def coin_tosses(seed):
    """A document of one repeated word, in which chance decides what is a mention."""
    document, chance = from_text("a a a a a a a a\n\n" * 20, id=str(seed)), random.Random(seed)
    document.mentions = [document.span(t, t + 1) for t in range(160) if chance.random() < 0.3]
    return document


def test_a_network_finds_what_only_the_vectors_show():
    def telling(documents):
        marks = [{mention.start for mention in d.mentions} for d in documents]
        return [np.eye(2).repeat(8, axis=1)[[int(t in m) for t in range(160)]] for m in marks]

    *train, unseen = map(coin_tosses, range(8))
    network, _ = train_detector(train, encode=telling, folds=0, epochs=20)
    assert f1([unseen], network.annotate([unseen], vectors=telling([unseen]))) > 0.95


def test_a_probability_is_the_rate_at_which_such_spans_are_mentions():
    *train, unseen = map(coin_tosses, range(30))
    (found,) = train_detector(train, epochs=5)[0].annotate([unseen], threshold=0)
    assert np.mean([m.confidence["mention"] for m in found.mentions]) == pytest.approx(
        0.3, abs=0.04
    )


@KINDS
def test_a_corpus_without_tags_or_trees_is_enough(options):
    detector, _ = train_detector(map(words_only, TRAIN), folds=0, **options)
    found = annotate(detector, UNSEEN)
    assert detector.layers == () and found[0].upos is found[0].governors is None
    assert f1(UNSEEN, found) > 0.95


def test_documents_without_trees_may_join_those_with_them():
    detector, _ = train_detector([*TRAIN[:6], *map(words_only, TRAIN[6:])], folds=0)
    found = detector.annotate(UNSEEN)
    assert found[0].governors == UNSEEN[0].governors and f1(UNSEEN, found) > 0.95


@KINDS
def test_out_of_fold_documents_come_from_detectors_that_did_not_see_them(options):
    unique = replace(TRAIN[0], upos=[tag.replace("VERB", "AUX") for tag in TRAIN[0].upos])
    unique.words = [
        "is" if t == "AUX" else w for w, t in zip(unique.words, unique.upos, strict=True)
    ]
    train = [unique, *TRAIN[1:6]]
    detector, held_out = train_detector(train, **options)
    assert [document.words for document in held_out] == [document.words for document in train]
    assert "AUX" in annotate(detector, [unique])[0].upos and "AUX" not in held_out[0].upos
    assert min(m.confidence["mention"] for d in held_out for m in d.mentions) >= FLOOR - 1e-6
    assert held_out[1].upos == train[1].upos


@KINDS
def test_one_document_is_split_into_folds(options):
    document = invented(0, sentences=90)
    empty = from_text("")
    _, (nothing, held_out) = train_detector([empty, document], **options)
    assert nothing.mentions == [] and held_out.upos == document.upos


@KINDS
def test_the_seed_changes_the_weights_and_threads_do_not(options):
    def trained(**more):
        detector, held_out = train_detector(TRAIN[:4], epochs=2, **options, **more)
        return [array.tobytes() for array in detector.to_arrays().values()], held_out

    assert trained(threads=1) == trained(threads=3) != trained(seed=1)


@KINDS
@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_stops_training(options):
    timer = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            train_detector(TRAIN, epochs=10**6, progress=lambda _: timer.start(), **options)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)


def test_training_refuses_what_it_cannot_learn_from():
    document = TRAIN[0]
    for options in ({"folds": 1}, {"folds": -1}, {"epochs": 0}):
        with pytest.raises(ConfigError):
            train_detector(TRAIN, **options)
    with pytest.raises(InputError, match="no mentions"):
        train_detector([replace(document, mentions=[])])
    with pytest.raises(InputError, match="upos has 119 items"):
        train_detector([replace(document, upos=document.upos[1:])])
    with pytest.raises(InputError, match="matrix"):
        train_detector(TRAIN, encode=lambda documents: [])


def test_a_little_of_gum_gives_accurate_and_calibrated_mentions(shared):
    gold = list(mtsp.read(shared / "corpora/gum/dev.conllu"))
    detector, held_out = train_detector(gold, lexicon=LEXICON, epochs=4, threads=1)
    confidences, right = [], []
    for truth, document in zip(gold, held_out, strict=True):
        heads = [tree_head(truth, mention) for mention in truth.mentions]
        for mention in sorted(document.mentions, key=lambda m: -m.confidence["mention"]):
            confidences.append(mention.confidence["mention"])
            right.append((head := tree_head(truth, mention)) in heads)
            if right[-1]:
                heads.remove(head)
        document.mentions = [
            m for m in document.mentions if m.confidence["mention"] >= detector.threshold
        ]
    assert score(gold, held_out, match="head")["mentions.f1"] > 86
    assert calibration_error(confidences, right) < 4
