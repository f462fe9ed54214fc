import json
import pickle
import shutil
import time
from dataclasses import replace
from html.parser import HTMLParser

import polars as pl
import pytest

import mtsp
from mtsp import MtspError, MtspWarning, sample
from mtsp.experiment import run, workbench
from mtsp.experiment.data import gather
from mtsp.learn import ssvm

HOSTILE = '<script>$\\oops$"&'


@pytest.fixture(scope="module")
def study(inputs, tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    return run(**inputs, out=out), out


@pytest.fixture
def trained(monkeypatch):
    """The configurations that are trained from here on."""
    configs, train = [], workbench.train_architecture

    def counted(learner):
        configs.append(learner.config)
        return train(learner)

    monkeypatch.setattr(workbench, "train_architecture", counted)
    return configs


def row(report, name, split="test"):
    return report.runs.filter(run=name, split=split).row(0, named=True)


def scores(report):
    return report.runs.select(pl.exclude("^.*seconds$", "notes")).to_dicts()


def splits(change):
    paths = {"train": sample.TRAIN, "dev": sample.DEV, "test": sample.TEST}
    return {name: [change(d) for d in mtsp.read(path)] for name, path in paths.items()}


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.addresses, self.texts = [], [], []
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.append(data.strip())


def assert_as_evaluated(found, model, path, **options):
    gold = list(mtsp.read(path))
    mentions = "detect" if options else "given"
    predicted = list(model.predict(gold, mentions=mentions, threads=1))
    expected = mtsp.evaluate(gold, predicted, **options).measures
    for name, singletons in ("with", True), ("without", False):
        own = mtsp.evaluate(gold, predicted, **options | {"singletons": singletons})
        assert found[f"coref.conll_{name}_singletons"] == pytest.approx(own["coref.conll"])
    measures = [
        *("coref.muc.f1", "coref.bcub.f1", "coref.ceafe.f1", "coref.conll", "type.accuracy"),
        *("link.accuracy", "link.f1", "nerlc", "cross_document.ceafm.f1", "hamming", "mean"),
    ]
    assert [found[name] for name in measures] == pytest.approx([expected[n] for n in measures])


def train_alone(inputs, **options):
    settings = {name: inputs[name] for name in ("kb", "config", "threads")}
    return mtsp.train(mtsp.read(sample.TRAIN), dev=mtsp.read(sample.DEV), **settings, **options)


@pytest.mark.parametrize(
    "name", ["joint", "cyclic-shared-link-type-coref", "start-plain-random", "sensitive-0.3"]
)
def test_a_run_scores_as_a_model_that_is_trained_and_evaluated_alone(study, inputs, name):
    model = train_alone(inputs, **json.loads(row(study[0], name)["changes"]))
    assert_as_evaluated(row(study[0], name), model, sample.TEST)
    assert_as_evaluated(row(study[0], name, "dev"), model, sample.DEV)


def test_folds_score_each_document_by_a_model_that_did_not_learn_it(inputs, tmp_path, trained):
    report = run(**inputs, out=tmp_path, only="joint", folds=2)
    train, dev, test = splits(lambda document: document).values()
    options = {name: inputs[name] for name in ("kb", "config", "threads")}
    gold, predicted = [], []
    for fold in 0, 1:
        model = mtsp.train(train[1 - fold :: 2], dev=dev, **options)
        gold += (held := [*train, *test][fold::2])
        predicted += model.predict(held)
    expected, found = mtsp.metrics.score(gold, predicted), row(report, "joint")
    for measure in "coref.conll", "type.accuracy", "link.f1", "mean":
        assert found[measure] == pytest.approx(expected[measure])
    assert found["coref.conll_with_singletons"] == found["coref.conll"]
    assert "2 folds" in str(report)
    assert scores(run(**inputs, out=tmp_path, only="joint", folds=2)) == scores(report)
    assert len(trained) == 2


@pytest.mark.parametrize("folds", [0, 1, 1000])
def test_impossible_folds_are_refused_before_anything_is_written(inputs, tmp_path, folds):
    with pytest.raises(MtspError, match="folds of 24"):
        run(**inputs, out=tmp_path / "study", folds=folds)
    assert not (tmp_path / "study").exists()


def test_a_run_that_detects_its_mentions_scores_as_a_model_does(inputs, tmp_path):
    report = run(**inputs, out=tmp_path, only="joint", detect_mentions=True)
    model = train_alone(inputs, detect_mentions=True, checkpoints=tmp_path / "checkpoints")
    assert_as_evaluated(row(report, "joint"), model, sample.TEST, singletons=False)


def test_the_whole_study_decides_every_claim_and_times_every_run(study):
    report, out = study
    assert len(report.claims) > 9 and "not run" not in report.claims["verdict"]
    runs = pl.read_parquet(out / "runs.parquet")
    assert runs.equals(report.runs) and not any(runs.null_count().row(0))
    for work in "train", "predict":
        own, shared, total = (runs[f"{p}{work}_seconds"] for p in ("", "shared_", "total_"))
        assert own.min() > 0 and shared.min() > 0 and (own + shared).equals(total)
    tests = pl.read_parquet(out / "significance.parquet")
    lead = tests.filter(run="joint", baseline="stsp", measure="mean")["difference"].item()
    assert lead == pytest.approx(row(report, "joint")["mean"] - row(report, "stsp")["mean"])
    cycles = pl.read_parquet(out / "cycles.parquet").filter(run="cycles")
    assert cycles["cycle"].to_list() == [*range(7)]
    assert cycles["dev"][1:].max() == pytest.approx(row(report, "cycles", "dev")["mean"])


def test_the_page_has_each_counterpart_and_loads_nothing(study):
    report, out = study
    page = Page(out)
    text = " ".join(page.texts)
    for part in "Table 1", "Tables 2 and 3", "Table 4", "Table 5", *(f"Figure {n}" for n in "123"):
        assert part in text
    assert page.tags.count("svg") == 3 and not {"script", "link", "img"} & set(page.tags)
    assert all(address.startswith("#") for address in page.addresses)
    assert all(f"{mean:.2f}" in page.texts for mean in report.runs["mean"])


def test_other_test_documents_change_no_choice(study, inputs, tmp_path):
    def untyped(document):
        return replace(document, mentions=[replace(m, type="?") for m in document.mentions])

    other = run(**inputs | {"test": splits(untyped)["test"]}, out=tmp_path, only="pipeline")
    assert other.runs.filter(split="test")["type.accuracy"].max() == 0
    assert scores(other)[::2] == [r for r in scores(study[0])[::2] if r["group"] == "pipeline"]
    assert other.headline["run"][0] == study[0].headline.filter(architecture="Pipeline")["run"][0]


def test_runs_share_stages_and_keep_their_time(inputs, tmp_path, monkeypatch, trained):
    stages, fit = [], ssvm.fit

    def counted(*arguments):
        stages.append(time.sleep(0.02))
        return fit(*arguments)

    monkeypatch.setattr(ssvm, "fit", counted)
    first = run(**inputs, out=tmp_path, only="stsp,joint,beam-5")
    assert (len(trained), len(stages)) == (2, 4)
    second = run(**inputs, out=tmp_path, only="pipeline-coref-type-link")
    assert len(stages) == 6
    assert row(second, "pipeline-coref-type-link")["train_seconds"] >= 3 * 0.02
    assert row(second, "stsp") == row(first, "stsp")


def test_a_checkpoint_takes_the_time_that_it_first_took(tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(workbench, "perf_counter", lambda: now[0])

    def compute():
        now[0] += 7
        return []

    for _ in range(2):
        checkpoints = workbench.TimedCheckpoints(tmp_path)
        began = checkpoints.clock()
        checkpoints.tables("classifier", compute)
        assert checkpoints.clock() - began == now[0] == 7


def test_an_interrupted_study_resumes_and_redoes_only_a_damaged_run(inputs, tmp_path, trained):
    def interrupt(step):
        if step.part == "study" and step.done == 2:
            raise KeyboardInterrupt

    options = inputs | {"out": tmp_path, "only": "stsp,joint,beam-1"}
    with pytest.raises(KeyboardInterrupt):
        run(**options, progress=interrupt)
    whole = run(**options)
    assert [config.beam for config in trained] == [5, 5, 1]
    record = next((tmp_path / "runs").iterdir())
    record.write_bytes(record.read_bytes()[:100])
    assert scores(run(**options)) == scores(whole) and len(trained) == 4


@pytest.mark.parametrize("what", ["train", "dev", "test", "kb", "seed"])
def test_changed_data_or_configuration_is_run_afresh(study, inputs, tmp_path, trained, what):
    out = shutil.copytree(study[1], tmp_path / "out", ignore=shutil.ignore_patterns("checkpoints"))
    if what == "kb":
        tables = shutil.copytree(sample.KB, tmp_path / "tables")
        (tables / "links.tsv").unlink()
        mtsp.kb.build([tables], changed := tmp_path / "kb")
    elif what == "seed":
        changed = 1
    else:
        changed = list(mtsp.read(inputs[what]))
        changed[0].mentions[0].cluster = 999
    with pytest.warns(MtspWarning, match="configuration" if what == "seed" else "the data changed"):
        report = run(**inputs | {what: changed}, out=out, only="stsp")
    assert len(trained) == 1 and set(report.runs["run"]) == {"stsp"}
    before, after = ({file.name for file in own.glob("runs/*")} for own in (study[1], out))
    assert before < after


def test_a_corpus_travels_as_paths_and_must_not_change(inputs, tmp_path):
    test = shutil.copy(sample.TEST, tmp_path)
    corpus, data = gather((sample.TRAIN, sample.DEV, test), inputs["kb"], {})
    sent = pickle.dumps(data)
    assert len(sent) < sample.TEST.stat().st_size
    assert pickle.loads(sent).read()[:3] == corpus[:3]
    mtsp.write(list(mtsp.read(test))[1:], test)
    with pytest.raises(MtspError, match="differs from the one that the study began with"):
        pickle.loads(sent).read()


def test_a_corpus_without_links_skips_what_needs_them(inputs, tmp_path):
    data = splits(lambda document: replace(document, tasks=document.tasks - {"link"}))
    report = run(**inputs | data | {"kb": None}, out=tmp_path, only="joint,pipeline")
    assert report.runs.filter(group="pipeline", split="dev")["run"].to_list() == [
        "pipeline-coref-type",
        "pipeline-type-coref",
    ]
    found = row(report, "joint")
    assert not [name for name in found if name.startswith(("link", "nerlc", "cross"))]
    assert found["mean"] == pytest.approx((found["coref.conll"] + found["type.accuracy"]) / 2)


def test_links_that_are_not_learned_are_not_scored(inputs, tmp_path):
    with pytest.warns(MtspWarning, match="without a knowledge base"):
        report = run(**inputs | {"kb": None}, out=tmp_path, only="joint")
    assert not [name for name in report.runs.columns if name.startswith(("link", "nerlc"))]


def labelled(document):
    mentions = [replace(m, labels={HOSTILE: str(m.end - m.start > 1)}) for m in document.mentions]
    return replace(document, mentions=mentions, tasks=document.tasks | {HOSTILE})


def test_a_further_task_is_learned_alone_and_jointly(inputs, tmp_path):
    report = run(**inputs | splits(labelled), out=tmp_path, only="extra-task", extra_task=HOSTILE)
    measure = f"{HOSTILE}.accuracy"
    alone, joint = (row(report, f"extra-task-{way}")[measure] for way in ("alone", "joint"))
    assert min(alone, joint) > 80
    assert report.significance.select("measure", "difference").rows() == [(measure, joint - alone)]
    assert "script" not in Page(tmp_path).tags


def test_a_tasks_name_stays_text_in_tables_and_charts(inputs, tmp_path):
    run(**inputs | splits(labelled), out=tmp_path, only="cyclic", tasks=[HOSTILE, "coref"])
    page = Page(tmp_path)
    assert "script" not in page.tags and page.texts.count(f"{HOSTILE} → coref") == 2


def test_feature_runs_never_see_test(inputs, tmp_path):
    report = run(**inputs, out=tmp_path, only="features-base,features-without-words")
    assert report.runs["split"].to_list() == ["dev", "dev"]
    change = report.runs["mean"][1] - report.runs["mean"][0]
    assert change and f"{change:+.2f}" in Page(tmp_path).texts


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "jiont"}, "no run or group 'jiont'"),
        ({"extra_task": "infstat"}, "'infstat' is needed"),
        ({"extra_task": "type"}, "--extra-task cannot be 'type'"),
        ({"test": sample.STORY}, "test documents do not annotate coref, type, link"),
        ({"dev": []}, "dev documents do not annotate"),
        ({"dev": ["text"]}, "dev data are not documents"),
        ({"dev": "-", "test": "-"}, "only once"),
        ({"test": "missing.jsonl"}, "missing.jsonl"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(inputs, tmp_path, options, message):
    with pytest.raises(MtspError, match=message):
        run(**inputs | options, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["thesis.tex", "experiment.json"])
@pytest.mark.parametrize("text", ['{"mine": 1}', "[1]", "mine"])
def test_a_folder_of_other_files_is_left_alone(inputs, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(MtspError, match="Choose another"):
        run(**inputs, out=tmp_path, only="stsp")
    assert [file.read_text() for file in tmp_path.iterdir()] == [text]


def test_test_documents_that_were_trained_on_get_a_warning(inputs, tmp_path):
    with pytest.warns(MtspWarning, match="6 test documents are also in train or dev"):
        run(**inputs | {"test": sample.DEV}, out=tmp_path, only="stsp")


def test_the_command_prints_results_and_resumes(study, inputs, cli, tmp_path):
    out = shutil.copytree(study[1], tmp_path / "out")
    options = [f"--{name}={value}" for name, value in inputs.items() if name != "train"]
    result = cli("experiment", sample.TRAIN, *options, "--out", out, "--only", "stsp,joint")
    assert "2 of 2 runs are finished already" in result.stderr
    assert result.stdout == f"{study[0]}\n" and "Joint beats STSP" in result.stdout


def test_the_command_lists_runs_without_a_corpus(cli):
    lines = cli("experiment", "--list", "--only", "beam").stdout.splitlines()
    assert [line.split()[1] for line in lines] == [f"beam-{n}" for n in (1, 5, 10, 20, 40, 60)]
    assert "missing --test, --out" in cli("experiment", "a", "--dev", "b", status=2).stderr
