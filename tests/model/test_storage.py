"""Saving, and loading what is damaged."""

import hashlib
import io
import json
import random
import shutil
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest

import mtsp
from mtsp.errors import ModelError, OutputError
from trained import TEST, TRAIN, files, saved, train

ODD = [None, True, -1, 0, 1, 3, 31, 255, 2**31, 2**64, 0.5, 1e300, float("nan"), "", "x", "link"]
ODD += ["mention", "stage0", "classifier0", "../x", "\0", "\ud800", [], [0], [[]], {}, {"x": 1}]


@pytest.fixture
def folder(sample_model_folder, tmp_path):
    return Path(shutil.copytree(sample_model_folder, tmp_path / "model"))


def description(folder):
    return json.loads((folder / "model.json").read_bytes())


def seal(folder, values, *changed):
    """Write a description whose checksums hold, so that the damage gets past them."""
    for name in changed:
        values["files"][name] = hashlib.sha256((folder / name).read_bytes()).hexdigest()
    values.pop("checksum", None)
    values["checksum"] = hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
    (folder / "model.json").write_text(json.dumps(values))


@pytest.mark.parametrize("name", ["model.json", "weights.npz", "lexicon.bin"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: data.replace(b"5", b"6", 1),
        lambda data: None,
    ],
    ids=["truncated", "empty", "altered", "missing"],
)
def test_a_damaged_file_is_refused_by_name(folder, name, damage):
    data = damage((folder / name).read_bytes())
    (folder / name).unlink() if data is None else (folder / name).write_bytes(data)
    with pytest.raises(ModelError, match=name):
        mtsp.load(folder)


def test_a_newer_format_is_refused_by_its_version(folder):
    (folder / "model.json").write_text('{"format": "mtsp-model", "format_version": 99}')
    with pytest.raises(ModelError, match=r"model\.json: has format version 99.*Upgrade"):
        mtsp.load(folder)


def test_line_endings_and_indentation_are_no_damage(folder, sample_model):
    text = json.dumps(description(folder), indent=4).replace("\n", "\r\n")
    (folder / "model.json").write_bytes(text.encode("utf-8-sig"))
    assert mtsp.load(folder).info() == sample_model.info()


def test_a_pickled_array_is_never_loaded(folder):
    class Trace:
        def __reduce__(self):
            return Path.touch, (folder / "ran",)

    np.savez(folder / "weights.npz", **{"first_pass.gaps": np.array([Trace()], dtype=object)})
    seal(folder, description(folder), "weights.npz")
    with pytest.raises(ModelError, match=r"weights\.npz"):
        mtsp.load(folder)
    assert not (folder / "ran").exists()


def places(value):
    """Every container and key in a JSON value, but few of a long list's."""
    keys = value if isinstance(value, dict) else range(min(len(value), 3))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def damage_description(folder, chance):
    values = description(folder)
    # Most values are options, which would otherwise draw most of the damage.
    part = chance.choice(list(values))
    container, key = chance.choice([(values, part), *list(places([values[part]]))[1:]])
    if chance.random() < 0.15:
        del container[key]
    elif isinstance(container, list) and chance.random() < 0.3:
        container.append(container[key])
    else:
        container[key] = chance.choice(ODD)
    seal(folder, values)


def damage_arrays(folder, chance):
    with np.load(folder / "weights.npz") as archive:
        arrays = dict(archive)
    name = chance.choice(list(arrays))
    own = arrays[name]
    changed = own.copy()
    with np.errstate(all="ignore"):
        changed.flat[chance.randrange(own.size)] = np.array(
            chance.choice([0, 1, 9e5, 2**31, np.nan])
        ).astype(own.dtype)
    odd = [own[:0], own[1:], own[::-1], own[None], own[:1].astype("U3"), own.astype(bool), changed]
    arrays[name] = chance.choice([*odd, changed, np.array(1), arrays[chance.choice(list(arrays))]])
    np.savez(folder / "weights.npz", **arrays)
    seal(folder, description(folder), "weights.npz")


def damage_bytes(folder, chance):
    name = chance.choice(list(description(folder)["files"]))
    data = bytearray((folder / name).read_bytes())
    for _ in range(chance.randint(1, 4)):
        near = chance.randrange(min(len(data), 600))
        data[chance.choice([near, ~near, chance.randrange(len(data))])] = chance.randrange(256)
    (folder / name).write_bytes(data)
    seal(folder, description(folder), name)


def damage_header(folder, chance):
    """An array's own header, inside an archive that is whole."""
    with zipfile.ZipFile(io.BytesIO((folder / "weights.npz").read_bytes())) as archive:
        members = {name: bytearray(archive.read(name)) for name in archive.namelist()}
    members[chance.choice(list(members))][chance.randrange(75)] = chance.choice(b"\0\n'(){9-O\\")
    with zipfile.ZipFile(folder / "weights.npz", "w") as archive:
        for name, data in members.items():
            archive.writestr(name, bytes(data))
    seal(folder, description(folder), "weights.npz")


@pytest.fixture(scope="module")
def every_part(sample_kb, tmp_path_factory):
    """The files of a model with a detector, Prune-and-Score and a pruner."""
    few = {"rounds": 2, "depth": 3}
    model = train(
        TRAIN[:8],
        kb=sample_kb,
        detect_mentions=True,
        mention_task=True,
        start="prune-and-score",
        prune_and_score={"pruner": few, "scorer": few},
        pruning="agnostic",
        alpha=0.5,
        pruner={"iterations": 1, "ranker": few},
        svm={"rounds": 1},
    )
    return saved(model, tmp_path_factory.mktemp("every") / "model")


@pytest.mark.parametrize(
    ("damage", "cases"),
    [(damage_description, 150), (damage_arrays, 50), (damage_bytes, 40), (damage_header, 30)],
)
def test_a_fuzzed_model_is_refused_or_works(damage, cases, every_part, sample_kb, tmp_path):
    original, refused, folder = every_part, 0, tmp_path / "model"
    folder.mkdir()
    for seed in range(cases):
        for name, data in original.items():
            (folder / name).write_bytes(data)
        damage(folder, random.Random(seed))
        with warnings.catch_warnings(action="ignore"):
            try:
                model = mtsp.load(folder, kb=sample_kb)
            except ModelError as error:
                assert str(folder) in str(error), seed
                refused += 1
                continue
            try:
                documents = model.predict([TEST[0], TEST[0].text], candidates=True, threads=1)
                mtsp.write(documents, tmp_path / "out.jsonl")
                json.dumps(model.info())
                for task in model.tasks:
                    model.explain(TEST[0], 3, task)
            except mtsp.MtspError:
                refused += 1
    assert 0 < refused < cases


def test_a_failed_save_leaves_the_earlier_model(folder, sample_model, monkeypatch):
    def full(path, data):
        raise OSError(28, "No space left on device")

    before = files(folder.parent)
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(OutputError, match="No space"):
        sample_model.save(folder)
    assert files(folder.parent) == before


def test_saving_again_keeps_the_users_files_and_drops_the_earlier_models(folder):
    (folder / "kb").mkdir()
    (folder / "kb" / "notes.txt").write_text("mine")
    train(tasks="type", features={"groups": ["words"]}).save(folder)
    assert set(files(folder.parent)) == {
        str(Path("model", name)) for name in ("model.json", "weights.npz", "kb/notes.txt")
    }


@pytest.mark.parametrize("name", ["notes.txt", "model.json"])
def test_a_folder_that_is_no_model_is_not_replaced(name, sample_model, tmp_path):
    (tmp_path / name).write_text('{"format": "layers-model"}')
    with pytest.raises(OutputError):
        sample_model.save(tmp_path)
    assert list(files(tmp_path)) == [name]
