import pytest

import mtsp
from corpus_files import clusters, one
from mtsp import formats

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")


def typed(document):
    return [(m.start, m.end, m.type, m.link) for m in document.mentions]


@pytest.fixture(scope="module")
def gum(shared):
    return {document.id: document for document in mtsp.read(shared / "corpora/gum/dev.conllu")}


def test_gum_is_written_back_byte_for_byte(gum, shared, tmp_path):
    assert sum(len(document.mentions) for document in gum.values()) == 7897
    mtsp.write(gum.values(), tmp_path / "a.conllu")
    assert (tmp_path / "a.conllu").read_bytes() == (shared / "corpora/gum/dev.conllu").read_bytes()


def test_gums_exports_agree_with_its_conllu(gum, shared):
    exports = list(mtsp.read(sorted(shared.glob("formats/gum-exports/*.tsv"))))
    assert len(exports) == 4
    for export in exports:
        original = gum[export.id.removesuffix(".webanno")]
        assert export.sentences == original.sentences
        assert (typed(export), clusters(export)) == (typed(original), clusters(original))
        ontogum = one(shared / "formats/gum-exports" / f"{original.id}.ontogum.conll")
        assert ontogum.words == original.words and ontogum.mentions


@pytest.mark.parametrize("files", ["exports/*.conll", "exports/*.ann", "upstream/*.ann"])
def test_litbanks_files_agree_with_its_json_lines(files, shared):
    originals = {d.id: d for d in mtsp.read(shared / "corpora/litbank/dev.jsonl")}
    exports = list(mtsp.read(sorted(shared.glob(f"formats/litbank-{files}"))))
    assert len(exports) >= 3
    for export in exports:
        original = originals[export.id.partition("_brat")[0]]
        assert (export.sentences, clusters(export)) == (original.sentences, clusters(original))
        assert files.endswith(".conll") or typed(export) == typed(original)


@pytest.mark.parametrize("split", ["dev", "test"])
def test_democrats_two_files_agree(split, shared):
    stem = shared / f"corpora/democrat/dem1921_sg_cut2000.{split}"
    columns, lines = (list(mtsp.read(f"{stem}.{suffix}")) for suffix in ("conll", "jsonlines"))
    assert len(columns) > 40
    assert [(d.sentences, clusters(d)) for d in columns] == [
        (d.sentences, clusters(d)) for d in lines
    ]


@pytest.mark.parametrize("side", ["gold", "system"])
def test_nelevals_two_layouts_agree(side, shared):
    def rows(suffix):
        documents = mtsp.read(shared / f"formats/neleval/tac_{side}.{suffix}")
        return [
            (d.id, m.start_char, m.end_char, m.entity, m.type)
            for d in documents
            for m in d.mentions
        ]

    assert len(rows("tab")) == 10
    assert rows("tab") == rows("combined.tsv")


def test_every_other_sample_reads(shared):
    patterns = ("webanno-tsv3/*.tsv", "conll-scorer/*/*", "corefud-scorer/**/TC-*")
    paths = [path for pattern in patterns for path in shared.glob(f"formats/{pattern}")]
    summary = formats.check(paths, unique_ids=False)
    assert not summary.errors
    assert set(summary.formats) == {"webanno", "conll2012", "conllu"}
    assert summary.formats.total() == len(paths)
