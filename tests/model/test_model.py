"""Prediction with a model of given mentions."""

import json
import pickle
import queue
import re
import threading
import warnings
from concurrent.futures import CancelledError, ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace
from itertools import count, islice

import pytest

import mtsp
from mtsp import sample
from mtsp.document.text import from_text
from mtsp.errors import ConfigError, InputError, MtspWarning
from mtsp.model.pipeline import Pipeline
from trained import DEV, TEST, TRAIN, decisions, stripped, train


def spanned(markup):
    """A document of a text in which each mention is in square brackets."""
    found = enumerate(re.finditer(r"\[.*?\]", markup))
    spans = [(match.start() - 2 * at, match.end() - 2 * at - 2) for at, match in found]
    return from_text(re.sub(r"[\[\]]", "", markup), spans=spans)


def test_json_lines_without_gold_give_the_same_predictions(sample_model, tmp_path):
    records = [json.loads(line) for line in sample.TEST.read_text("utf-8").splitlines()]
    for record in records:
        spans = [{"start": m["start"], "end": m["end"]} for m in record["mentions"]]
        record["mentions"] = spans[::-1]
    (tmp_path / "bare.jsonl").write_text("\n".join(map(json.dumps, records)))
    before = deepcopy(TEST)
    bare = sample_model.predict(mtsp.read(tmp_path / "bare.jsonl"))
    assert decisions(bare) == decisions(sample_model.predict(TEST))
    assert before == TEST


def test_false_gold_and_declared_heads_change_nothing(sample_model):
    def falsified(document):
        lie = {"cluster": 0, "type": "event", "link": "Dunmarrow", "labels": {"status": "new"}}
        lie |= {"entity": "E1", "confidence": {"mention": 0.01}}
        return replace(
            document, mentions=[replace(m, head=m.start, **lie) for m in document.mentions]
        )

    names = [spanned("[the firm Vik] left."), spanned("[the firm Vik] won.")] * 2
    names += [spanned("[Vik 's pilots] left."), spanned("[Vik 's pilots] won.")]
    lies = sample_model.predict(map(falsified, TEST + names))
    assert decisions(lies) == decisions(sample_model.predict(TEST + names))


def without_gold(conllu):
    """Columns 1 to 9, `SpaceAfter`, the text, paragraphs, speakers, and each span on its own."""
    numbers, opened = count(1), {}

    def bracket(match):
        if match[3]:
            return f"{opened[match[3]].pop()})"
        number = next(numbers)
        if not match[2]:
            opened.setdefault(match[1], []).append(number)
        return f"({number}{match[2]}"

    for line in conllu.split("\n"):
        if line.startswith("# global.Entity"):
            yield "# global.Entity = GRP"
        elif not line or re.match(r"# (newdoc|newpar$|text|speaker|addressee)", line):
            yield line
        elif not line.startswith("#"):
            *columns, misc = line.split("\t")
            kept = [item for item in misc.split("|") if item.startswith("SpaceAfter=")]
            for entities in re.findall(r"(?:^|\|)Entity=([^|]*)", misc):
                pattern = r"\(([^-()]+)[^()]*(\)?)|([^()]+)\)"
                kept.append(f"Entity={re.sub(pattern, bracket, entities)}")
            yield "\t".join([*columns, "|".join(kept) or "_"])


def assert_blind(model, conllu, folder):
    bare = "\n".join(without_gold(conllu))
    assert not re.search("Bridge=|Discourse=|XML=|# transition|::salient|giv:act", bare)
    predicted = []
    for text in conllu, bare:
        (folder / "input.conllu").write_text(text, "utf-8")
        predicted.append(decisions(model.predict(mtsp.read(folder / "input.conllu"))))
    assert predicted[0] and predicted[0] == predicted[1]


def test_conllu_without_gold_gives_the_same_predictions(sample_model, tmp_path):
    mtsp.write(TEST, tmp_path / "test.conllu")
    leaks = 'Bridge=1<2|Discourse=joint:1->2|SplitAnte=1<2|XML=<ref target:::"Dunmarrow">|Entity=('
    conllu = (tmp_path / "test.conllu").read_text("utf-8").replace("\tEntity=(", f"\t{leaks}")
    comments = "# meta::salientEntities = 1 (5*)\n# transition = continue\n# text"
    assert leaks in conllu
    assert_blind(sample_model, conllu.replace("# text", comments), tmp_path)


def test_gum_without_gold_gives_the_same_predictions(shared, tmp_path):
    conllu = (shared / "corpora/gum/dev.conllu").read_text("utf-8")
    documents = list(islice(mtsp.read(shared / "corpora/gum/dev.conllu"), 4))
    ids = sorted({m.link for d in documents for m in d.mentions if m.link})
    rows = (json.dumps({"id": id, "name": id.replace("_", " ")}) for id in ids)
    (tmp_path / "table.jsonl").write_text("\n".join(rows))
    kb = mtsp.kb.build(tmp_path / "table.jsonl", tmp_path / "kb", threads=1)
    model = train(documents, dev=None, kb=kb, tasks="coref,type,link,infstat", svm={"rounds": 1})
    assert_blind(model, conllu, tmp_path)


def test_a_prediction_does_not_depend_on_its_neighbours_or_on_threads(sample_model):
    def local(documents):
        return [decision[:7] + decision[8:] for decision in decisions(documents)]

    with ThreadPoolExecutor(3) as pool:
        alone = local(pool.map(pickle.loads(pickle.dumps(sample_model)), TEST))
    assert local(sample_model.predict(TEST * 130, threads=2)) == alone * 130


@pytest.mark.parametrize("threads", [1, 2])
def test_prediction_streams(sample_model, threads):
    endless = (TEST[0] for _ in count())
    assert next(sample_model.predict(endless, threads=threads)).id == TEST[0].id


def test_an_interrupted_prediction_ends_the_work_of_its_threads(sample_model, monkeypatch):
    started, errors, solve = threading.Event(), queue.Queue(), Pipeline.predict

    def watched(*arguments):
        started.set()
        try:
            errors.put(solve(*arguments))
        except BaseException as error:
            errors.put(error)

    def documents():
        yield spanned("[Dunmarrow] said [it] had met [the mayor]. " * 15_000)
        started.wait()
        raise KeyboardInterrupt

    monkeypatch.setattr(Pipeline, "predict", watched)
    with pytest.raises(KeyboardInterrupt):
        next(sample_model.predict(documents(), threads=2))
    assert isinstance(errors.get(timeout=60), CancelledError)


def test_empty_documents_and_repeated_spans_pass(sample_model):
    twice = replace(TEST[0], mentions=TEST[0].mentions[:2] * 2)
    none = replace(TEST[0], mentions=[])
    assert [len(d.mentions) for d in sample_model.predict(["", twice, none, " \n"])] == [0, 4, 0, 0]
    assert list(sample_model.predict([])) == []


def test_raw_text_is_refused_but_a_corpus_may_have_a_document_without_mentions(sample_model):
    bare = from_text("Nothing happened.", id="quiet")
    for document, mentions in (bare, None), (TEST[0], "detect"):
        with pytest.raises(InputError, match="--detect-mentions"):
            sample_model(document, mentions=mentions)
    with pytest.warns(MtspWarning, match="no mentions are given in 'quiet'"):
        assert sample_model(bare, mentions="given").mentions == []
    with pytest.warns(MtspWarning, match="no mentions are given in 'quiet'"):
        assert len(list(sample_model.predict([bare, stripped(TEST[0])]))) == 2


def test_a_missing_layer_is_warned_of():
    def tagged(documents):
        return [replace(d, upos=["NOUN"] * len(d.words)) for d in documents]

    model = train(tagged(TRAIN), dev=tagged(DEV), tasks="type")
    with warnings.catch_warnings(action="error"):
        model(tagged(TEST)[0])
    with pytest.warns(MtspWarning, match="layers upos, which the input lacks"):
        model(TEST[0])


@pytest.mark.parametrize(
    ("documents", "options"),
    [
        (None, {}),
        (sample.TEST, {}),
        ([b"bytes"], {}),
        (replace(TEST[0], mentions=[mtsp.Mention(0, 999)]), {}),
        (replace(TEST[0], mentions=[mtsp.Mention(-1, 1)]), {}),
        (replace(TEST[0], words=[None] * 99), {}),
        (TEST, {"mentions": "gold"}),
        (TEST, {"nil_threshold": 1.5}),
        (TEST, {"nil_threshold": float("nan")}),
        (TEST, {"threads": None}),
    ],
)
def test_bad_arguments_raise_errors_of_mtsp(sample_model, documents, options):
    with pytest.raises(mtsp.MtspError):
        list(sample_model.predict(documents, **options))


def test_candidates_come_on_request_ranked_and_with_nil(sample_model):
    plain, listed = (list(sample_model.predict(TEST, candidates=own)) for own in (False, True))
    assert decisions(plain) == decisions(listed)
    assert all(m.candidates is None for d in plain for m in d.mentions)
    mentions = [mention for document in listed for mention in document.mentions]
    assert max(len(mention.candidates) for mention in mentions) > 2
    for mention in mentions:
        ids, scores = zip(*mention.candidates, strict=True)
        assert ids[0] == mention.link and None in ids and len(set(ids)) == len(ids)
        assert list(scores) == sorted(scores, reverse=True) and sum(scores) < 1.001


def test_the_nil_threshold_drops_just_the_links_below_it(sample_model):
    def mentions(**options):
        return [m for document in sample_model.predict(TEST, **options) for m in document.mentions]

    linked = sorted(m.confidence["link"] for m in mentions() if m.link)
    median = linked[len(linked) // 2]
    expected = [m.link if m.confidence["link"] >= median else None for m in mentions()]
    assert linked[0] < median and [m.link for m in mentions(nil_threshold=median)] == expected
    assert mentions(nil_threshold=0) == mentions()


def test_entity_ids_hold_across_documents(sample_model):
    texts = "[Orla Quenneby] lives in [Dunmarrow].", "[Orla Quenneby] met [Tam Ferrowby]."
    (orla, town), (again, tam) = (d.mentions for d in sample_model.predict(map(spanned, texts)))
    assert town.entity == "Dunmarrow" and orla.link is None
    assert orla.entity == again.entity != tam.entity


def test_a_model_links_against_another_knowledge_base(sample_model_folder, tmp_path):
    table = "id,name,type\nC1,Vik Rail,company\nP1,Orla Quenneby,engineer\n"
    (tmp_path / "table.csv").write_text(table)
    kb = mtsp.kb.build(tmp_path / "table.csv", tmp_path / "kb", threads=1)
    text = "[Orla Quenneby] said [she] had left [Dunmarrow] for [Vik Rail]."
    document = mtsp.load(sample_model_folder, kb=kb)(spanned(text))
    assert [mention.link for mention in document.mentions] == ["P1", "P1", None, "C1"]


def test_without_a_knowledge_base_a_model_does_the_other_tasks(sample_model_folder):
    model = mtsp.load(sample_model_folder)
    document = model(TEST[0])
    assert document.tasks == {"coref", "type"} and not any(m.link for m in document.mentions)
    with pytest.raises(ConfigError, match="--kb"):
        model(TEST[0], candidates=True)
    with pytest.raises(ConfigError, match="--kb"):
        model.explain(TEST[0], 0, "link")


def test_an_explanation_is_of_the_decision_that_was_made(sample_model):
    mentions = sample_model(TEST[0]).mentions
    for at, mention in enumerate(mentions):
        coref, kind, link = (sample_model.explain(TEST[0], at, t) for t in sample_model.tasks)
        earlier = [m.text for m in mentions[:at] if m.cluster == mention.cluster]
        assert coref.chosen in (earlier or [None])
        assert (kind.text, kind.chosen, link.chosen) == (mention.text, mention.type, mention.link)
        assert kind.runner_up != kind.chosen and sum(part for _, part in kind.features) > 0
    for at, task in (-1, "type"), (len(mentions), "type"), (0, "ner"):
        with pytest.raises(ConfigError):
            sample_model.explain(TEST[0], at, task)
