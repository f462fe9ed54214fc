"""Architectures, tasks and odd corpora."""

import itertools
import random
import warnings
from dataclasses import replace

import pytest

import mtsp
from bracketed import annotated
from mtsp.document.text import from_text
from mtsp.errors import ConfigError, InputError, MtspWarning
from mtsp.learn.checkpoints import Checkpoints
from trained import DEV, SMALL, TEST, TRAIN, decisions, files, saved, stripped, train

TASKS = ("coref", "type", "link")
ORDERS = list(itertools.permutations(TASKS))
# The search changes much more than it does by default, so that a fault in it shows.
BOLD = {"svm": {"c": 0.1, "rounds": 2}}
VARIANTS = {
    "stsp": {"arch": "stsp"},
    "joint": {},
    "from stsp": {"start": "stsp"},
    "from random": {"start": "random"},
    "pipeline": {"arch": "pipeline", "order": "link,type,coref"},
    "pipeline of features": {"arch": "pipeline", "features": {"intra": "both"}},
    "cyclic": {"arch": "cyclic", "cyclic": {"training_cycles": 2}},
    "shared": {"arch": "cyclic", "shared_weights": True, "cyclic": {"training_cycles": 2}},
    "clusters and B³": {
        "features": {"groups": ["words", "syntax", "clusters"]},
        "svm": {"loss": "bcubed", "c": 0.1, "rounds": 1},
    },
    "prune-and-score": {"arch": "prune-and-score"},
    "from prune-and-score": {"start": "prune-and-score"},
    "agnostic": {"pruning": "agnostic", "alpha": 0.5},
    "sensitive": {"pruning": "sensitive", "start": "stsp"},
    "paper": {"config": "paper", "features": {"bits": 14}, "beam": 3},
}


def only(tasks, documents):
    return [replace(document, tasks=frozenset(tasks)) for document in documents]


def stages(model):
    schedule = model._learned.schedule
    return [([TASKS[t] for t in s.free], {TASKS[t] for t in s.visible}) for s in schedule.stages]


@pytest.mark.parametrize("name", VARIANTS)
def test_each_variant_learns_ignores_gold_and_threads_and_survives_saving(
    name, sample_kb, tmp_path
):
    options = {"kb": sample_kb, **BOLD, **VARIANTS[name]}
    model = train(**options)
    predicted = list(model.predict(TEST, threads=1))
    scores = mtsp.evaluate(TEST, predicted).to_dict()
    assert scores["coref"]["muc"]["f1"] > 60 and scores["type"]["accuracy"] > 65
    assert scores["link"]["f1"] > 60

    assert saved(model, tmp_path / "one") == saved(train(**options, threads=3), tmp_path / "three")
    loaded = mtsp.load(tmp_path / "one", kb=sample_kb.path)
    assert decisions(loaded.predict(map(stripped, TEST), threads=3)) == decisions(predicted)
    assert saved(loaded, tmp_path / "again") == files(tmp_path / "one")


def test_another_seed_gives_other_weights(sample_kb, sample_model_folder, tmp_path):
    other = saved(train(kb=sample_kb, seed=1), tmp_path)
    assert other["weights.npz"] != files(sample_model_folder)["weights.npz"]


@pytest.mark.parametrize("order", ORDERS)
def test_a_pipeline_sees_the_earlier_tasks_and_a_cycle_all_the_others(order, sample_kb):
    options = {"kb": sample_kb, "order": order, "svm": {"rounds": 1, "passes": 1}}
    pipeline = train(arch="pipeline", **options)
    assert stages(pipeline) == [([task], set(order[:at])) for at, task in enumerate(order)]
    cyclic = train(arch="cyclic", cyclic={"training_cycles": 1}, **options)
    assert stages(cyclic) == [([task], set(order) - {task}) for task in order]


def test_stsp_sees_no_other_task_and_joint_moves_all(sample_kb, sample_model):
    assert stages(train(kb=sample_kb, arch="stsp")) == [([task], set()) for task in TASKS]
    assert stages(sample_model) == [(list(TASKS), set())]


@pytest.mark.parametrize(("shared", "tables"), [(True, 1), (False, 3)])
def test_a_cycle_shares_its_weights_on_request_and_dev_picks_its_length(shared, tables, sample_kb):
    model = train(kb=sample_kb, arch="cyclic", shared_weights=shared, **BOLD)
    assert len({id(stage.weights) for stage in model._learned.schedule.stages}) == tables
    notes = model.info()["notes"]
    assert notes["dev_by_cycle"][notes["training_cycles"]] == max(notes["dev_by_cycle"][1:])


@pytest.mark.parametrize("tasks", [c for n in (1, 2) for c in itertools.combinations(TASKS, n)])
@pytest.mark.parametrize("arch", ["joint", "cyclic"])
def test_a_corpus_with_some_tasks_trains_just_those(tasks, arch, sample_kb):
    kb = sample_kb if "link" in tasks else None
    model = train(only(tasks, TRAIN), kb=kb, arch=arch, svm={"rounds": 1})
    document = model(TEST[0])
    assert model.tasks == tasks and document.tasks == set(tasks)
    for task, field in zip(TASKS, ("cluster", "type", "link"), strict=True):
        assert any(getattr(m, field) is not None for m in document.mentions) == (task in tasks)


def test_a_document_without_a_task_teaches_nothing_about_it(sample_kb):
    def unlinked(link):
        mentions = ([replace(m, link=link) for m in d.mentions] for d in TRAIN[:12])
        some = [replace(d, mentions=own) for d, own in zip(TRAIN, mentions, strict=False)]
        return train(only(["coref", "type"], some) + TRAIN[12:], kb=sample_kb).predict(TEST)

    assert decisions(unlinked(None)) == decisions(unlinked("Dunmarrow"))


def test_a_fourth_task_is_a_line_of_toml(sample_kb, tmp_path):
    def with_status(document):
        first = {m.cluster: m for m in reversed(document.mentions)}
        mentions = [
            replace(m, labels={"status": "new" if first[m.cluster] is m else "given"})
            for m in document.mentions
        ]
        return replace(document, mentions=mentions, tasks=document.tasks | {"status"})

    training, dev, test = ([*map(with_status, own)] for own in (TRAIN, DEV, TEST))

    def accuracy(tasks, **options):
        (tmp_path / "four.toml").write_text(f"tasks = {tasks}")
        train(training, dev=dev, config=tmp_path / "four.toml", **SMALL, **BOLD, **options).save(
            tmp_path / "model"
        )
        predicted = mtsp.load(tmp_path / "model", **options).predict(map(stripped, test))
        return mtsp.evaluate(only(["status"], test), predicted).to_dict()["status"]["accuracy"]

    assert accuracy([*TASKS, "status"], kb=sample_kb) > 90 and accuracy(["status"]) > 80


def test_generators_empty_documents_and_repeated_ids_change_nothing(sample_kb, sample_model):
    documents = (replace(d, id="same") for d in [from_text(""), *TRAIN, from_text("No mentions.")])
    with warnings.catch_warnings(action="error"):
        model = train(documents, dev=iter(DEV), kb=sample_kb)
    assert decisions(model.predict(TEST)) == decisions(sample_model.predict(TEST))


def test_without_dev_the_scores_are_out_of_fold(sample_kb):
    model = train(dev=None, kb=sample_kb)
    in_sample = mtsp.evaluate(TRAIN, model.predict(TRAIN)).to_dict()["type"]["accuracy"]
    assert model.info()["scores"]["held-out training documents"]["type.accuracy"] < in_sample - 5


def test_one_document_trains_and_is_not_called_held_out(sample_kb):
    with pytest.warns(MtspWarning, match="single training document"):
        model = train(TRAIN[:1], dev=None, kb=sample_kb)
    assert list(model.info()["scores"]) == ["the training document itself"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kb": None}, "not learned without a knowledge base"),
        ({"documents": only(["type"], TRAIN)}, "has no links, so the knowledge base is not used"),
        ({"tasks": "type"}, "leaves out link"),
        ({"dev": DEV + TRAIN[:2]}, "2 of the 8 dev documents are also training documents"),
        ({"dev": only(["type"], DEV)}, "dev lacks coref, link"),
    ],
)
def test_a_likely_slip_is_warned_of(options, message, sample_kb):
    with pytest.warns(MtspWarning, match=message):
        train(**{"kb": sample_kb, "svm": {"rounds": 1}} | options)


def test_a_knowledge_base_with_other_ids_is_warned_of(tmp_path):
    (tmp_path / "table.csv").write_text("id,name\nQ1,Dunmarrow\n")
    with pytest.warns(MtspWarning, match="has only 0 of the"):
        train(kb=mtsp.kb.build(tmp_path / "table.csv", tmp_path / "kb", threads=1))


@pytest.mark.filterwarnings("ignore:the corpus has no links")
@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"documents": []}, InputError, "have no mentions"),
        ({"documents": "train.jsonl"}, InputError, "mtsp.read"),
        ({"documents": map(stripped, TRAIN)}, InputError, "no clusters, types or links"),
        ({"dev": []}, InputError, "dev documents have no annotated mentions"),
        ({"tasks": "coref,link", "dev": only(["type"], DEV)}, InputError, "none of the tasks"),
        ({"tasks": "coref,link", "kb": None}, ConfigError, "needs a knowledge base"),
        ({"tasks": "coref,link,status"}, ConfigError, "'status' is needed"),
        ({"arch": "pipeline", "order": "coref,type"}, ConfigError, "tasks are coref,type,link"),
        ({"arch": "cyclic", "order": "coref,type,link,ner"}, ConfigError, "--order has"),
        ({"layers": ["upos"]}, ConfigError, "lacks the layer upos"),
        ({"svm": {"costs": {"ner": {}}}}, ConfigError, "'ner', which is not a task"),
        ({"threads": -1}, ConfigError, "threads"),
        ({"threads": 1.5}, ConfigError, "threads"),
    ],
)
def test_what_cannot_be_learned_is_refused_before_any_work(options, error, message, sample_kb):
    with pytest.raises(error, match=message):
        train(**{"kb": sample_kb, "progress": lambda step: pytest.fail(str(step))} | options)


def interrupt_at(part):
    def progress(step):
        if step.part == part:
            raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize("variant", ["pipeline", "pipeline of features"])
def test_training_resumes_to_the_same_model_without_redoing_a_stage(variant, sample_kb, tmp_path):
    options = {"kb": sample_kb, **BOLD, **VARIANTS[variant]}
    with pytest.raises(KeyboardInterrupt):
        train(**options, checkpoints=tmp_path / "kept", progress=interrupt_at("type"))
    steps = []
    resumed = train(**options, checkpoints=tmp_path / "kept", progress=steps.append)
    assert saved(resumed, tmp_path / "resumed") == saved(train(**options), tmp_path / "whole")
    assert len({step.part for step in steps} & set(TASKS)) == 2


@pytest.mark.parametrize(
    "change",
    [
        {"documents": TRAIN[1:]},
        {"dev": DEV[1:]},
        {"seed": 1},
        {"beam": 1},
        {"start": "random"},
        {"svm": {"c": 1}},
        {"classifier": {"epochs": 1}},
        {"features": {"antecedents": 3}},
    ],
)
def test_the_checkpoints_of_another_run_are_not_mistaken(change, sample_kb, tmp_path):
    options = {"kb": sample_kb, "svm": {"c": 0.1, "rounds": 1}}
    train(**options, checkpoints=tmp_path / "kept")
    after = train(**options | change, checkpoints=tmp_path / "kept")
    assert saved(after, tmp_path / "after") == saved(train(**options | change), tmp_path / "fresh")


def test_damaged_checkpoints_are_redone_and_removed(sample_kb, sample_model_folder, tmp_path):
    kept = tmp_path / "kept"
    train(kb=sample_kb, checkpoints=kept)
    first, second, third, *_ = sorted(kept.iterdir())
    (first / "weights.npz").write_bytes(b"PK")
    (second / "model.json").unlink()
    third.rename(kept / f".{third.name}.0a1b2c3d.partial")
    model = train(kb=sample_kb, checkpoints=kept)
    assert saved(model, tmp_path / "model") == files(sample_model_folder)
    Checkpoints(kept).remove()
    assert not kept.exists()


def test_the_pronouns_of_another_language_are_told_apart():
    def stories(numbers):
        for number in numbers:
            chance = random.Random(number)
            subjects = chance.sample(["[le marchand|1]", "[la voisine|2]"], 2)
            sentences = [f"Hier {subjects[0]} regardait {subjects[1]} depuis longtemps."]
            for _ in range(12):
                pronoun = chance.choice(["[il|1]", "[elle|2]"])
                sentences.append(f"Ensuite {pronoun} marchait lentement vers quelque village.")
            yield replace(
                annotated(" ".join(sentences), id=str(number)), tasks=frozenset({"coref"})
            )

    test = list(stories(range(20, 26)))
    assert (
        mtsp.evaluate(test, train(stories(range(12)), dev=None).predict(test))["coref.conll"] > 97
    )
