"""A prediction neither misreads its input nor loses a part of it."""

from dataclasses import replace

import polars as pl
import pytest

import mtsp
from corpus_files import SAMPLES, one, sample
from mtsp.errors import InputError


@pytest.fixture(scope="module")
def model():
    return mtsp.load()


@pytest.mark.parametrize("mentions", ["given", "detect"])
@pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
def test_conllus_own_columns_come_out_as_they_went_in(mentions, model, tmp_path):
    def columns(text):
        return [line.split("\t")[:9] for line in text.splitlines() if line[:1].isdigit()]

    mtsp.write(model(one(SAMPLES / "story.conllu"), mentions=mentions), tmp_path / "a.conllu")
    assert columns((tmp_path / "a.conllu").read_text("utf-8")) == columns(sample("story.conllu"))


def test_predicted_layers_fill_only_the_gaps(model):
    story = one(SAMPLES / "story.conllu")
    own = ["X"] * len(story.words)
    predicted = model(replace(story, upos=own, xpos=None, governors=None, relations=None))
    assert predicted.upos == own and predicted.xpos and predicted.governors


@pytest.mark.parametrize("make", [dict, pl.DataFrame])
def test_keys_and_column_names_are_not_taken_for_texts(make, model):
    with pytest.raises(InputError, match=f"type {make.__name__}"):
        list(model.predict(make({"d1": ["Ada left."]})))


def test_separate_calls_share_no_nil_id(model):
    ada, again, tomas = (
        {mention.entity for mention in model(f"{name} left. It rained.").mentions}
        for name in ("Ada Vik", "Ada Vik", "Tomas Berg")
    )
    assert ada == again and ada.isdisjoint(tomas) and None not in ada
