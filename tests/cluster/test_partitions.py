import gzip
import json
import os
import shutil
from collections import defaultdict

import pytest

import mtsp
from mtsp import sample
from mtsp.errors import ConfigError, InputError, OutputError
from mtsp.formats.jsonl import to_record


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def without_ids(documents):
    records = list(map(to_record, documents))
    for mention in (mention for record in records for mention in record["mentions"]):
        del mention["entity"]
    return records


def redone(model, corpus, out, **options):
    totals = mtsp.predict_files(model, corpus, out, threads=1, **options)
    return totals.done - totals.reused


def test_partitions_hold_the_predictions_of_one_stream(model, corpus, tmp_path):
    totals = mtsp.predict_files(model, corpus, tmp_path / "out")
    expected = list(model.predict(mtsp.read(corpus)))
    assert sorted(contents(tmp_path / "out")) == sorted(contents(corpus))
    assert without_ids(mtsp.read(tmp_path / "out")) == without_ids(expected)
    assert totals == (12, 12, 0, 24, sum(len(document.words) for document in expected))


def test_no_nil_id_is_in_two_partitions(model, corpus, tmp_path):
    shutil.copytree(corpus, tmp_path / "twin")
    mtsp.predict_files(model, [corpus, tmp_path / "twin"], tmp_path / "out")
    homes = defaultdict(set)
    for name in contents(tmp_path / "out"):
        for mention in (m for d in mtsp.read(tmp_path / "out" / name) for m in d.mentions):
            homes[mention.entity].add(name)
    nils = [names for id, names in homes.items() if id.startswith("NIL")]
    assert len(set().union(*nils)) == 24
    assert all(len(names) == 1 for names in nils)


def test_an_interrupted_run_resumes_from_its_finished_partitions(model, corpus, tmp_path):
    def interrupt(totals):
        if totals.done == 5:
            raise KeyboardInterrupt

    out, marker = tmp_path / "out", tmp_path / "out" / ".mtsp" / "run.json"
    with pytest.raises(KeyboardInterrupt):
        mtsp.predict_files(model, corpus, out, progress=interrupt)
    assert not json.loads(marker.read_text())["complete"]
    finished = {name: (out / name).stat().st_ino for name in contents(out)}
    (out / ".05.jsonl.0123abcd.partial").write_text("{")
    assert redone(model, corpus, out) == 7
    assert {name: (out / name).stat().st_ino for name in finished} == finished
    assert json.loads(marker.read_text())["complete"]
    mtsp.predict_files(model, corpus, tmp_path / "fresh")
    assert contents(out) == contents(tmp_path / "fresh")


def test_only_what_changed_is_done_again(model, corpus, tmp_path):
    out, edited = tmp_path / "out", corpus / "00.jsonl"
    mtsp.predict_files(model, corpus, out)
    before = edited.stat()
    edited.write_bytes(edited.read_bytes().replace(b"Halcott", b"Holcatt"))
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    (corpus / "01.jsonl").touch()
    (corpus / "02.jsonl").unlink()
    shutil.copy(sample.DEV, corpus / "0.jsonl")
    (out / "03.jsonl").unlink()
    (out / "04.jsonl").write_text("")
    (out / ".mtsp" / "05.jsonl.receipt").write_text("[1")
    (out / "notes.txt").write_text("mine")
    assert redone(model, corpus, out) == 5
    mtsp.predict_files(model, corpus, tmp_path / "fresh")
    assert contents(out) == contents(tmp_path / "fresh") | {"notes.txt": b"mine"}


def test_another_model_or_option_is_noticed(model, kb, arguments, corpus, tmp_path):
    out, source = tmp_path / "out", corpus / "00.jsonl"
    other = mtsp.train(mtsp.read(sample.DEV), kb=kb, threads=1)
    assert redone(model, source, out) == 1
    assert redone(mtsp.load(arguments[1], kb=kb), source, out, candidates=False) == 0
    assert redone(mtsp.load(arguments[1]), source, out) == 1
    assert redone(other, source, out) == 1
    assert redone(other, source, out, candidates=True) == 1
    with pytest.warns(mtsp.MtspWarning, match="leaves out link candidates"):
        assert redone(other, source, out, candidates=True, format="csv") == 1
    assert list(contents(out)) == ["00.csv"]


def test_a_changed_text_beside_annotations_is_noticed(model, tmp_path):
    corpus, out = tmp_path / "corpus", tmp_path / "out"
    corpus.mkdir()
    (corpus / "a.ann").write_text("T1\tperson 0 3\tAda\n")
    for text in "Ada wrote.", "Ada left.":
        (corpus / "a.txt").write_text(text)
        assert redone(model, corpus, out) == 1
        assert [document.text for document in mtsp.read(out)] == [text]


def test_the_folders_extension_gives_the_format(model, corpus, tmp_path):
    mtsp.predict_files(model, corpus / "00.jsonl", tmp_path / "out.csv.gz")
    assert b"Halcott" in gzip.decompress((tmp_path / "out.csv.gz" / "00.csv.gz").read_bytes())
    with pytest.raises(OutputError, match="partitions"):
        mtsp.predict_files(model, corpus, tmp_path / "out.tab")


def test_output_inside_the_input_is_never_read(model, corpus):
    assert redone(model, corpus, corpus / "out") == 12
    assert mtsp.predict_files(model, corpus, corpus / "out")[:3] == (12, 12, 12)


def test_refusals_leave_everything_alone(model, corpus, tmp_path):
    before = contents(corpus)
    with pytest.raises(OutputError, match="exists"):
        mtsp.predict_files(model, sample.DEV, corpus)
    with pytest.raises(OutputError, match="holds the input"):
        mtsp.predict_files(model, corpus / "00.jsonl", corpus)
    with pytest.raises(InputError, match="stream"):
        mtsp.predict_files(model, "-", tmp_path / "out")
    with pytest.raises(InputError, match=r"missing\.jsonl"):
        mtsp.predict_files(model, [corpus, tmp_path / "missing.jsonl"], tmp_path / "out")
    with pytest.raises(ConfigError):
        mtsp.predict_files(model, corpus, tmp_path / "out", mentions="all")
    assert contents(corpus) == before
    assert not (tmp_path / "out").exists()


def test_skipped_and_foreign_files_are_reported_on_every_run(model, corpus, tmp_path):
    with (corpus / "00.jsonl").open("a") as file:
        file.write('{"id": "bad"}\n')
    (corpus / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(200))
    with pytest.raises(InputError, match=r"00\.jsonl:3"):
        mtsp.predict_files(model, corpus, tmp_path / "out")
    assert not contents(tmp_path / "out")
    for expected in 13, 0:
        errors = []
        with pytest.warns(mtsp.MtspWarning, match=r"photo\.png"):
            assert redone(model, corpus, tmp_path / "out", on_error=errors.append) == expected
        assert len(errors) == 1 and "00.jsonl:3" in str(errors[0])
        assert len(contents(tmp_path / "out")) == 12


def test_the_command_writes_partitions_for_a_folder(cli, arguments, corpus, tmp_path):
    cli("predict", corpus, "--out", f"{tmp_path / 'out'}/", *arguments)
    again = cli("predict", corpus, "--out", tmp_path / "out", *arguments)
    assert "24 documents of 12 files, 12 of them from an earlier run" in again.stderr
