"""Training from a model, and on a corpus that labels only some mentions."""

import pickle
import random
import re
import sys
import warnings
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

import mtsp
from bracketed import annotated
from commands import run
from mtsp import MtspWarning, _core, sample
from mtsp.document.heads import tree_head
from mtsp.errors import ConfigError
from mtsp.learn.adaptation import balance
from mtsp.learn.adaptation.balance import Balance
from mtsp.learn.adaptation.fine_tuning import divided
from mtsp.learn.corpus import gold_values
from mtsp.learn.networks.scaffold import Scaffold
from mtsp.learn.partial import check_complete
from mtsp.model.core_types import Corrections, Opinion, Task, table
from mtsp.model.model import Model
from trained import DEV, TEST, TRAIN, decisions, saved, train

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")


def relabelled(documents, change):
    return [replace(d, mentions=[change(m) for m in d.mentions]) for d in documents]


def retyped(documents, names):
    return relabelled(documents, lambda m: replace(m, type=names(m.type)))


def adapted(start, documents=TRAIN, **options):
    return mtsp.train(documents, start_from=start, **{"threads": 1} | options)


def reports(count, seed):
    """Texts in which what matters is a noun modifier, which the start takes for no mention."""
    chance = random.Random(seed)
    for number in range(count):
        a, b = (f"{chance.choice('BDKP')}x{chance.randrange(99)}{own}" for own in "ab")
        marked = (
            f"The team measured the [{a}|1] signal in the city. The [{b}|2] level fell on Monday. "
            f"She said that the [{b}|2] signal was weak. They saw the [{a}|1] level rise."
        )
        yield replace(annotated(marked * 3, id=f"r{number}"), tasks=frozenset({"coref"}))


@pytest.fixture(scope="module")
def detecting():
    return train(detect_mentions=True)


def test_corrections_of_zero_leave_every_answer(detecting):
    learned = detecting._learned
    zero = Corrections((), [table(14)] * len(learned.tasks), -100.0, table(18))
    corrected = Model(replace(learned, corrections=(zero,)))
    texts = [document.text for document in TEST]
    before, after = (
        [row[:5] for row in decisions(m.predict(texts))] for m in (detecting, corrected)
    )
    assert before == after


def test_a_few_partly_labelled_documents_add_their_mentions_and_lose_no_others(detecting):
    model, unseen = adapted(detecting, reports(8, 0), partial=True), list(reports(4, 1))

    def conll(own, gold):
        predicted = own.predict(gold, mentions="detect")
        return mtsp.evaluate(gold, predicted, partial=True).scores.conll

    assert conll(detecting, unseen) < 50 and conll(model, unseen) > 90
    assert conll(model, TEST) > conll(detecting, TEST) - 3
    assert model.tasks == detecting.tasks


def test_a_whole_corpus_also_drops_mentions(detecting):
    people = [replace(d, mentions=[m for m in d.mentions if m.type == "person"]) for d in TRAIN]
    model = adapted(detecting, people, detect_mentions=True)

    def others(own):
        return sum(
            m.type != "person" for d in own.predict(d.text for d in TEST) for m in d.mentions
        )

    assert others(model) < others(detecting) / 2


def test_other_labels_replace_the_models_and_again_those(sample_model, tmp_path):
    model = sample_model
    for names in str.upper, "my {}".format:
        with pytest.warns(MtspWarning, match=f"The corpus has .*'{names('person')}'.*only"):
            model = adapted(model, retyped(TRAIN, names))
        model.save(tmp_path / "m")
        predicted = list(mtsp.load(tmp_path / "m", kb=model.kb).predict(TEST))
        assert decisions(predicted) == decisions(pickle.loads(pickle.dumps(model)).predict(TEST))
        assert mtsp.evaluate(retyped(TEST, names), predicted)["type.accuracy"] > 80
        assert set(model.tasks) == predicted[0].tasks == {"coref", "type", "link"}
        assert not any(mention.labels for mention in predicted[0].mentions)
    explained = model.explain(TEST[0], 0, "type")
    assert explained.chosen == predicted[0].mentions[0].type and explained.features


def test_a_further_label_joins_the_models(sample_model):
    def names(type):
        return "site" if type == "place" else type

    few = [
        replace(d, mentions=[m for m in d.mentions if m.type in ("place", "person")]) for d in TRAIN
    ]
    with pytest.warns(MtspWarning, match="The corpus has 'site', so .* beside"):
        model = adapted(sample_model, retyped(few, names), partial=True)
    types = {m.type for d in model.predict(TEST) for m in d.mentions}
    assert {"site", "person", "organization"} <= types


def test_tasks_that_the_start_lacks_are_learned(sample_kb):
    start = train(tasks=["type"])
    model = adapted(start, kb=sample_kb, dev=DEV)
    report = mtsp.evaluate(TEST, model.predict(TEST))
    assert report["coref.conll"] > 70 and report["link.f1"] > 60
    assert list(model.info()["starting_scores"]["6 dev documents"]) == ["type.accuracy"]


@pytest.mark.parametrize("arch", ["stsp", "cyclic"])
def test_a_start_of_several_stages_keeps_them(arch):
    start = train(TRAIN[:12], arch=arch)
    model = adapted(start, TRAIN[12:])
    before, after = (mtsp.evaluate(TEST, own.predict(TEST))["hamming"] for own in (start, model))
    assert model.config.arch == arch and after > before - 2


def test_threads_do_not_change_the_model(detecting, tmp_path):
    one, two = (adapted(detecting, TRAIN[:5], partial=True, threads=n) for n in (1, 2))
    assert saved(one, tmp_path / "a") == saved(two, tmp_path / "b")


def test_the_command_ends_with_both_models_and_says_which_is_worse(sample_model_folder, tmp_path):
    chance, kinds = random.Random(0), ["person", "place", "organization"]
    mtsp.write(retyped(TRAIN, lambda _: chance.choice(kinds)), tmp_path / "noise.jsonl")
    mtsp.write(DEV, tmp_path / "dev.jsonl")
    command = "train", tmp_path / "noise.jsonl", "--from", sample_model_folder, "--threads", 1
    status, out, error = run(*command, "--dev", tmp_path / "dev.jsonl", "--out", tmp_path / "m")
    before, after, _ = map(float, re.search(r"type.accuracy(.*)", out)[1].split())
    predicted = mtsp.load(tmp_path / "m").predict(DEV)
    assert (status, after) == (
        0,
        pytest.approx(mtsp.evaluate(DEV, predicted)["type.accuracy"], abs=0.06),
    )
    assert after < before and "is worse than the one it started from" in error
    assert "On 6 held-back documents" in run(*command, "--out", tmp_path / "m").out
    assert "is the model to start from" in run(*command, "--out", sample_model_folder).error


@pytest.mark.parametrize(
    "options", [{"arch": "cyclic"}, {"features": {"bits": 12}}, {"detect_mentions": True}]
)
def test_an_option_that_the_start_has_settled_is_refused(options, sample_model):
    with pytest.raises(ConfigError, match=f"'{min(options)}' is settled"):
        adapted(sample_model, **options)


def test_an_unlabelled_mention_has_no_right_value():
    gold = annotated("[Ada|1:person] met [Eva|:person] in [town|]. [She|1] left.")
    gold.tasks = frozenset({"coref", "type"})
    tasks, latent = [Task("coref"), Task("type", ("person",))], _core.UNKNOWN
    values = gold_values(gold, [*gold.mentions, None], tasks, None, partial=True)
    assert values == [[0, latent, latent, 0, latent], [0, 0, latent, latent, latent]]


def test_unlabelled_mentions_are_not_learned_as_singletons():
    def blanked(mention):
        return mention if mention.cluster % 3 == 0 else replace(mention, cluster=None)

    corpus = relabelled(TRAIN, blanked)
    with pytest.warns(MtspWarning, match="looks partly labelled.*have no cluster"):
        wrong = train(corpus, dev=None)
    right = train(corpus, dev=None, partial=True)
    wrong, right = (
        mtsp.evaluate(TEST, m.predict(TEST))["coref.muc.recall"] for m in (wrong, right)
    )
    assert right > wrong + 10


def test_only_a_corpus_with_gaps_looks_partly_labelled():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_complete(TRAIN)
    names = [replace(d, mentions=[m for m in d.mentions if m.link]) for d in TRAIN]
    with pytest.warns(MtspWarning, match="personal pronouns are mentions"):
        check_complete(list(reports(8, 0)) + names)
    with pytest.warns(MtspWarning, match="only 24 mentions in"):
        check_complete([replace(d, mentions=d.mentions[:1], words=["mot"] * 99) for d in TRAIN])


def test_fine_tuning_without_pytorch_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    options = "--from", "default", "--fine-tune", "--out", tmp_path / "m"
    status, _, error = run("train", sample.TRAIN, *options)
    assert status == 2 and "needs torch" in error and "mtsp[fine-tune]" in error
    assert "install" in error and not [*tmp_path.iterdir()]


def test_fine_tuning_needs_a_network(sample_model):
    with pytest.raises(ConfigError, match="needs a network to tune"):
        mtsp.train(TRAIN, fine_tune=True)
    with pytest.raises(ConfigError, match="has no network to tune"):
        adapted(sample_model, fine_tune=True)


@pytest.mark.parametrize("has_dev", [False, True])
@pytest.mark.parametrize("count", [3, 4, 9, 20, 177])
def test_the_search_and_the_table_get_documents_that_the_network_does_not(count, has_dev):
    network, search, dev = divided(count, has_dev)
    assert sorted([*network, *search, *dev]) == [*range(count)]
    assert network and search and bool(dev) != has_dev and len(network) >= count * 3 // 4 - 1


def test_a_scaffold_heads_each_mention_at_its_noun():
    marked = "[la maison de [Luc|1]|2] est ici. [Il|1] aime [la maison|2] et [la mer|3]."
    document = annotated(marked)
    own = Scaffold([document])(document)
    heads = [own.words[tree_head(own, mention)] for mention in own.mentions]
    assert heads == ["maison", "Luc", "Il", "maison", "mer"]
    assert own.governors.count(-1) == len(own.sentence_starts)


def antecedent_shares(learned, corrections):
    """For each mention of a document, the probability of each antecedent."""
    model = Model(replace(learned, corrections=corrections))
    counts, values, scores = model._pipeline.compile(TEST[:1], "given", 1)[1].classified(0)
    pairs = zip(values.tolist(), np.exp(scores), strict=True)
    return [Counter(dict(islice(pairs, count))) for count in counts.tolist()]


def test_a_second_opinion_is_mixed_in_and_then_leans(sample_model, tmp_path):
    first, second = sample_model._learned, train(TRAIN[:2], tasks=["coref"])._learned
    opinion = Opinion(second.classifiers.first_pass, second.classifiers.tasks[0], 0.3)
    corrections = (Corrections(opinion=opinion, leans=[-1.0]),)
    Model(replace(first, corrections=corrections)).save(tmp_path / "m")
    found = antecedent_shares(first, mtsp.load(tmp_path / "m")._learned.corrections)
    both = zip(antecedent_shares(first, ()), antecedent_shares(second, ()), strict=True)
    for at, (ours, theirs) in enumerate(both):
        mixed = {own: 0.7 * ours[own] + 0.3 * theirs[own] for own in ours | theirs}
        mixed[at] *= np.exp(-1)
        for own, share in mixed.items():
            assert found[at][own] == pytest.approx(share / sum(mixed.values()), abs=0.01)


def test_the_balance_climbs_to_what_the_held_back_documents_like():
    def judge(own, task):
        return -abs(own.leans[task] - (-1.3, 0, 0.5)[task]) - abs(own.share - 0.7)

    assert balance.of_whole(judge, Balance.even(3), 0, [2]) == ((1, 1, 1), (-1.2, 0, 0.6), 0.7)
    assert balance.of_whole(lambda *_: 0, Balance.even(3), 0, [2]) == Balance.even(3)


def test_a_whole_corpus_of_another_scheme_gets_a_second_opinion(monkeypatch):
    monkeypatch.setattr(balance, "ENOUGH", 50)

    def by_string(document):
        texts = [mention.text.lower() for mention in document.mentions]
        mentions = [replace(m, cluster=texts.index(m.text.lower())) for m in document.mentions]
        return replace(document, mentions=mentions)

    corpus, unseen = ([*map(by_string, own)] for own in (TRAIN, TEST))
    model = adapted("default", corpus, tasks=["coref"], classifier={"rate": 1e-6})
    assert model._learned.corrections[0].opinion is not None
    before, after = (mtsp.evaluate(unseen, m.predict(unseen)) for m in (mtsp.load(), model))
    assert after["coref.conll"] > before["coref.conll"] + 10
    assert model.explain(unseen[0], 2, "coref").features
