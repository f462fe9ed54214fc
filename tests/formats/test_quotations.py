import json

import pytest

import mtsp
from mtsp import Quotation

TEXT = "“Go,” said Ada to Bo."


def line(tmp_path, quotations, clusters=(0, 1)):
    mentions = [
        {"start_char": start, "end_char": end, "cluster": cluster}
        for (start, end), cluster in zip([(11, 14), (18, 20)], clusters, strict=True)
    ]
    record = {"id": "d", "text": TEXT, "mentions": mentions, "quotations": quotations}
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    return tmp_path / "in.jsonl"


def written(document, tmp_path):
    mtsp.write(document, tmp_path / "out.jsonl")
    return json.loads((tmp_path / "out.jsonl").read_bytes())


def spoken(speaker, end=5):
    return [{"start_char": 0, "end_char": end, "speaker": speaker}]


@pytest.mark.parametrize("clusters", [(7, 3), ("ada", "bo"), (1, -1)])
def test_a_speaker_follows_its_cluster_to_its_new_number(clusters, tmp_path):
    (document,) = mtsp.read(line(tmp_path, spoken(clusters[0]), clusters))
    ada = document.mentions[0].cluster
    assert (document.quotations, document.extra) == ([Quotation(0, 5, ada)], {})
    assert written(document, tmp_path)["quotations"] == spoken(ada)


@pytest.mark.parametrize("value", [3, ["Go"], [{"start": 0, "end": 4, "speaker": 0}]])
def test_a_files_own_use_of_the_key_is_carried(value, tmp_path):
    (document,) = mtsp.read(line(tmp_path, value))
    assert (document.quotations, document.extra) == ([], {"quotations": value})
    assert written(document, tmp_path)["quotations"] == value


@pytest.mark.parametrize(
    ("value", "cause"),
    [(spoken("Ada"), "the speaker 'Ada'"), (spoken(0, 99), "characters 0 to 99, of 21")],
)
def test_quotations_that_do_not_fit_are_carried_with_a_warning(value, cause, tmp_path):
    with pytest.warns(mtsp.MtspWarning, match=rf"in\.jsonl.*quotations\[0\] has {cause}"):
        (document,) = mtsp.read(line(tmp_path, value))
    assert (document.quotations, document.extra) == ([], {"quotations": value})


def test_a_prediction_has_the_key_and_never_the_inputs_quotations(sample_model, tmp_path):
    (document,) = mtsp.read(line(tmp_path, spoken(41), (41, 42)))
    assert spoken(41)[0] not in written(sample_model(document), tmp_path)["quotations"]
    assert document.quotations == [Quotation(0, 5, 41)]


def test_a_format_that_cannot_hold_quotations_says_so(tmp_path):
    with pytest.warns(mtsp.MtspWarning, match="leaves out.*quotations"):
        mtsp.write(mtsp.read(line(tmp_path, spoken(0))), tmp_path / "out.conllu")
