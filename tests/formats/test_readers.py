import json
import shutil

import pytest

import mtsp
from corpus_files import SAMPLES, STORIES, clusters, edited, one, sample, save, texts
from mtsp import MtspWarning, formats
from mtsp.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")
STORY = [["Malmö", "her city"], ["She", "Zoë Marsh", "her"]]
CITY = "Malmö_(city)"


@pytest.mark.parametrize("name", STORIES)
def test_every_format_gives_the_same_story(name):
    document = one(SAMPLES / name)
    assert document.sentences == [
        ["Zoë", "Marsh", "left", "Malmö", "."],
        ["She", "missed", "her", "city", "."],
    ]
    assert clusters(document) == [[(0, 2), (5, 6), (7, 8)], [(3, 4), (7, 9)]]
    assert texts(document) == STORY
    assert all(document.text[m.start_char : m.end_char] == m.text for m in document.mentions)
    if STORIES[name] not in ("conll2012", "jsonlines"):
        assert [m.type for m in document.mentions] == ["PER", "GPE", "PER", "GPE", "PER"]
    linked = STORIES[name] not in ("conll2012", "jsonlines", "litbank", "ace")
    assert ("link" in document.tasks) == linked
    if linked:
        assert [m.link for m in document.mentions] == [None, CITY, None, CITY, None]


@pytest.mark.parametrize("name", STORIES)
def test_a_format_is_recognised_without_its_extension(name, tmp_path):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    path = (tmp_path / name).rename(tmp_path / f"{name.partition('.')[0]}.data")
    assert formats.check(path).formats == {STORIES[name]: 1}


@pytest.mark.parametrize(
    "prose",
    ["{Aside} He left.", "[1] Notes\nShe left.", "# Title\n\n1 apple, 2 pears", "<b>Hi</b> there"],
)
def test_prose_that_looks_a_little_like_a_format_is_text(prose, tmp_path):
    assert one(save(tmp_path / "a.txt", prose)).text == prose


def test_conllu_gives_layers_heads_and_speakers():
    document = one(SAMPLES / "story.conllu")
    assert document.text == "Zoë Marsh left Malmö. She missed her city."
    assert document.governors == [2, 0, -1, 2, 2, 6, -1, 8, 6, 6]
    assert (document.lemmas[2], document.upos[2], document.xpos[2]) == ("leave", "VERB", "VBD")
    assert [m.head for m in document.mentions] == [0, 3, 5, 8, 7]
    assert document.speakers == ["Ann", "Bob"]
    assert document.extra["genre"] == "fiction"


def test_conllu_gives_zeros_gaps_and_multiword_tokens():
    document = one(SAMPLES / "gaps.conllu")
    assert document.text == "Habla del libro, dice, nuevo"
    assert document.words[:4] == ["Habla", "de", "el", "libro"]
    (book,), (zero,) = document.mentions, document.zeros
    assert (book.parts, book.head) == ([(2, 4), (7, 8)], 3)
    assert (zero.start, zero.end, zero.type) == (0, 0, "person")


def test_conllu_fields_come_in_any_order_and_hold_for_later_documents(tmp_path):
    row = "1\tOslo\t_\t_\t_\t_\t_\t_\t_\tEntity=(Saint%2DLô-place-4)\n\n"
    text = f"# global.Entity = identity-etype-GRP\n# newdoc id = a\n{row}# note\n# newdoc\n{row}"
    first, second = mtsp.read(save(tmp_path / "x.conllu", text))
    assert (first.id, second.id) == ("a", "x-2")
    assert (second.mentions[0].link, second.mentions[0].type) == ("Saint-Lô", "place")
    assert second.extra["conllu"]["comments"][0] == "# note\n# newdoc"


@pytest.mark.parametrize("suffix", [".conllu", ".conll", ".jsonlines"])
def test_a_repeated_span_keeps_its_order(suffix, tmp_path):
    text = "#begin document (d)\n0 a (1(3\n1 b 3)1)\n2 c (3)\n#end document\n"
    document = one(save(tmp_path / "a.conll", text))
    document.extra.clear()
    assert [m.cluster for m in document.mentions] == [0, 1, 1]
    mtsp.write(document, tmp_path / f"b{suffix}")
    assert [m.cluster for m in one(tmp_path / f"b{suffix}").mentions] == [0, 1, 1]


def test_conll2012_gives_heads_speakers_and_named_entities():
    document = one(SAMPLES / "story.conll")
    assert document.governors == [1, 2, -1, 2, 2, 6, -1, 8, 6, 6]
    assert [m.head for m in document.mentions] == [1, 3, 5, 8, 7]
    assert [m.type for m in document.mentions] == ["PER", "GPE", None, None, None]
    assert document.extra["named_entities"] == [{"start": 2, "end": 3, "type": "EVENT"}]
    assert (document.speakers, document.lemmas) == (["Ann", "Bob"], None)


@pytest.mark.parametrize(
    ("phrase", "head"),
    [
        ("Ann/NNP/(NP(NP* 's/POS/*) dog/NN/*)", "dog"),
        ("Ann/NNP/(NP* 's/POS/*)", "Ann"),
        ("cats/NNS/(NP* and/CC/* dogs/NNS/*)", "cats"),
        ("a/DT/(NP(NP* cup/NN/*) of/IN/(PP* tea/NN/(NP*)))", "cup"),
        ("has/VBZ/(VP* gone/VBN/(VP*))", "gone"),
    ],
)
def test_a_phrase_is_headed_by_its_content_word(phrase, head, tmp_path):
    tokens = [token.split("/") for token in phrase.split()]
    marks = ["(0", *"-" * (len(tokens) - 2), "0)"]
    rows = [f"d 0 {n} {' '.join(t)} - - - - * {marks[n]}\n" for n, t in enumerate(tokens)]
    document = one(save(tmp_path / "a.conll", "".join(rows)))
    assert document.words[document.mentions[0].head] == head


def test_democrats_columns_give_trees_and_paragraphs():
    document = one(SAMPLES / "french.conll")
    assert document.id == "conte_1"
    assert document.sentences == [["Léa", "rit"], ["À", "le", "port", "elle", "dort"]]
    assert (document.governors, document.paragraph_starts) == ([1, -1, 4, 4, 6, 6, -1], [0, 2])
    assert texts(document) == [["Léa", "elle"], ["le port"]]


def test_neural_subwords_are_joined_and_predictions_preferred(tmp_path):
    record = {
        "doc_key": "d",
        "sentences": [["[CLS]", "Mar", "##sh", "left", "[SEP]"], ["[CLS]", "She", "[SEP]"]],
        "subtoken_map": [0, 0, 0, 1, 1, 1, 2, 2],
        "sentence_map": [0, 0, 0, 0, 0, 1, 1, 1],
        "clusters": [[[3, 3]]],
        "predicted_clusters": [[[1, 2], [6, 6]]],
    }
    with pytest.warns(MtspWarning, match="predicted_clusters"):
        document = one(save(tmp_path / "a", json.dumps(record)))
    assert document.sentences == [["Marsh", "left"], ["She"]]
    assert texts(document) == [["Marsh", "She"]]


@pytest.mark.parametrize("wrap", ["{0}\n{1}", "[{0},\n{1}]"])
@pytest.mark.parametrize("indent", [None, 2])
def test_json_may_be_indented_or_an_array(wrap, indent, tmp_path):
    records = [json.dumps({"id": id, "text": "A } b."}, indent=indent) for id in (1, "b")]
    assert [d.id for d in mtsp.read(save(tmp_path / "a", wrap.format(*records)))] == ["1", "b"]


@pytest.mark.parametrize(
    ("text", "offsets"),
    [
        ("Hi.\r\n😀 Ann left.", "7 10"),
        ("Hi.\r\n😀 Ann left.", "6 9"),
        ("Hi.\n😀 Ann left.", "7 10"),
        ("Hi.\r\n😀 Ann left.", "8 11"),
        ("\ufeffHi. Ann left.", "5 8"),
    ],
)
def test_brat_offsets_survive_line_ends_marks_and_utf16(text, offsets, tmp_path):
    save(tmp_path / "a.txt", text)
    (mention,) = one(save(tmp_path / "a.ann", f"T1\tPER {offsets}\tAnn\n")).mentions
    assert (mention.text, mention.end - mention.start, mention.cluster) == ("Ann", 1, None)


def test_brat_names_what_it_leaves_out_and_splits_tokens(tmp_path):
    save(tmp_path / "a.txt", "Unlike left and right arms.")
    lines = "T1\tX 2 6\tlike\nT2\tX 7 11;22 26\tleft arms\nR1\tPart-of Arg1:T1 Arg2:T2\nA1\tSure T2"
    with pytest.warns(MtspWarning, match="'Part-of' is not taken for coreference"):
        document = one(save(tmp_path / "a.ann", lines))
    assert document.words[:2] == ["Un", "like"]
    assert document.mentions[1].parts == [(2, 3), (5, 6)]
    assert document.mentions[1].labels == {"Sure": "true"}


def test_webanno_counts_utf16_and_reads_chains_and_parts_of_tokens(tmp_path):
    text = (
        "#FORMAT=WebAnno TSV 3.3\n#T_SP=x.NamedEntity|value\n"
        "#T_CH=x.CoreferenceLink|referenceRelation|referenceType\n\n#Text=😀\\tAnn's her\n"
        "1-1\t0-2\t😀\tSIGN\t_\t_\n1-2\t3-8\tAnn's\t_\t_\t_\n"
        "1-2.1\t3-6\tAnn\tA\\|B\t*->4-1\t*[4]\n1-3\t9-12\ther\t_\t*->4-2\t*[4]\n"
    )
    document = one(save(tmp_path / "a.tsv", text))
    assert (document.text, document.words) == ("😀\tAnn's her", ["😀", "Ann", "'s", "her"])
    assert texts(document) == [["Ann", "her"]]
    assert document.mentions[0].type == "A|B"
    assert document.extra["named_entities"] == [{"start": 0, "end": 1, "type": "SIGN"}]


def test_ace_gives_heads_and_links_pronouns_through_their_entity():
    document = one(SAMPLES / "news.apf.xml", links=SAMPLES / "ACEtoWIKI.txt")
    assert document.id == "NEWS_1"
    assert [document.words[m.head] for m in document.mentions[:4]] == [
        "Marsh",
        "Malmö",
        "She",
        "city",
    ]
    assert [m.link for m in document.mentions] == [None, CITY, None, CITY, None]
    assert document == one([SAMPLES / n for n in ("ACEtoWIKI.txt", "news.apf.xml", "news.sgm")])


def test_ace_counts_an_entity_as_written_and_finds_speakers(tmp_path):
    save(tmp_path / "a.sgm", "<DOC><TURN><SPEAKER>Al</SPEAKER>\nAT&amp;T won.</TURN></DOC>")
    seq = '<charseq START="3" END="10">AT&amp;T</charseq>'
    mention = f"<entity_mention><extent>{seq}</extent><head>{seq}</head></entity_mention>"
    xml = f'<source_file><document><entity TYPE="ORG">{mention}</entity></document></source_file>'
    document = one(save(tmp_path / "a.apf.xml", xml))
    assert (document.id, texts(document), document.speakers[-1]) == ("a", [["AT&amp;T"]], "Al")


def test_ace_offsets_that_are_slightly_off_are_moved_with_a_warning(tmp_path):
    edited(tmp_path, "news.sgm", "<TEXT>\n", "<TEXT>\n\n\n")
    with pytest.warns(MtspWarning, match="a few characters off"):
        assert texts(one(tmp_path / "news.apf.xml")) == STORY


def test_tac_reads_gold_files_as_the_ldc_describes_them(tmp_path):
    """Eleven columns, and a name whose line break is dropped after a hyphen and else a space."""
    text = '<DOC id="d">\nÅ Saint-\nMalo and Ann\n\u00a0Lee</DOC>'
    save(tmp_path / "source_docs" / "eng" / "newswire" / "d.nw.xml", text)
    rows = [
        "LDC\tTEDL15_TRAINING_00001\tSaint-Malo\td:15-25\tm.0abc\tGPE\tNAM\t1.0\tN\tN\tY",
        "LDC\tTEDL15_TRAINING_00002\tAnn Lee\td:31-38\tNIL00001\tPER\tNAM\t1.0\tY\tN\tN",
    ]
    document = one(save(tmp_path / "gold.tab", "\n".join(rows)))
    assert [(m.text, m.type, m.link) for m in document.mentions] == [
        ("Saint-\nMalo", "GPE", "m.0abc"),
        ("Ann\n\u00a0Lee", "PER", None),
    ]


def test_tac_reads_queries_and_names_inside_tags(tmp_path):
    save(tmp_path / "texts" / "d.df.xml", '<doc id="d"><post author="Ann">Hi Ann</post></doc>')
    query = '<query id="{}"><name>Ann</name><docid>d</docid><beg>{}</beg><end>{}</end></query>'
    queries = query.format("q1", 26, 28) + query.format("q2", 34, 36)
    save(tmp_path / "a.xml", f"<kbpentlink>{queries}</kbpentlink>")
    path = save(tmp_path / "a.tab", "q1\tNIL1\tPER\t0.5\nq2\tNIL1\tPER\n")
    document = one(path, texts=tmp_path / "texts")
    assert (document.words, clusters(document)) == (["Ann", "Hi", "Ann"], [[(0, 1), (2, 3)]])
    first = document.mentions[0]
    assert (first.link, first.entity, first.confidence) == (None, "NIL1", {"link": 0.5})
    with pytest.warns(MtspWarning, match="no source documents"):
        assert [m.start_char for m in one(path).mentions] == [26, 34]


def test_a_source_document_alone_keeps_its_offsets():
    document = one(SAMPLES / "forum.xml")
    assert document.words[0] == "Zoë"
    assert document.word_starts[0] == sample("forum.xml").index("Zoë")


FAULTS = [
    ("story.conllu", "Entity=e1)", "_", 8, "opened and never closed"),
    ("story.conllu", "Entity=e2)", "Entity=e2)e9)", 20, "'e9' is closed but was never opened"),
    ("story.conllu", "\tTense=Past", "", 10, "expected 10 columns, found 9"),
    ("story.conllu", "3\tleft", "4\tleft", 10, "expected word number 3"),
    ("story.conllu", "\t1\tflat", "\t6\tflat", 9, "the head '6' is no word"),
    ("story.conllu", "(e1-PER-1)", "(e1-PER-2)", 17, "not the number of a word"),
    ("story.conllu", "(e1-PER-1)", "e1", 17, "lacks a bracket"),
    ("story.conllu", "eid-", "id-", 1, "names no entity id"),
    ("gaps.conllu", "(e2[2/2]-object-2)", "(e3)", 9, "only 1 of its 2 parts"),
    ("gaps.conllu", "2-3", "3-4", 7, "does not belong here"),
    ("story.conll", " 7)\n", " -\n", 2, "opened and never closed"),
    ("story.conll", "(3)", "3", 5, "not coreference"),
    ("story.conll", "#end document", "", 1, "no #end document"),
    ("story.conll", "(GPE)", "(GPE*", 5, "named entity is opened"),
    ("story.conll", "(NP*))", "(NP*)", 6, "ends inside a phrase"),
    ("story.conll", "0  2  left", "0  3  left", 4, "out of order"),
    ("french.conll", "\trire", "", 3, "expected 15 columns, found 14"),
    ("story.jsonl", '"end": 9', '"end": 11', 1, r"mentions\[3\] spans tokens 7 to 11, of 10"),
    ("story.jsonl", '"end": 9', '"end": "9"', 1, "whole number"),
    ("story.jsonl", '"left"', '"went"', 1, "token 2 is 'went'"),
    ("story.jsonl", "}]}", "}]", 1, "invalid JSON"),
    ("story.jsonl", '{"id"', '{"format_version": 2, "id"', 1, "Upgrade"),
    ("offsets.jsonl", "41", "99", 1, "33 to 99, in a text of 42"),
    ("story.jsonlines", "[7, 8]", "[7, 10]", 1, "in 10 tokens"),
    ("brat.ann", "15 20", "14 19", 2, "is quoted as 'Malmö'"),
    ("brat.ann", "15 20", "15 200", 2, "in a text of 43"),
    ("brat.ann", "Arg1:T5", "Arg1:T9", 7, "no annotation 'T9'"),
    ("brat.ann", "T3\t", "T2\t", 3, "used twice"),
    ("novel.ann", "\t0\t3\t0\t3", "\t0\t2\t0\t2", 3, "is quoted as"),
    ("novel.ann", "COREF\tT1", "COREF\tT8", 4, "no mention 'T8'"),
    ("edl.tab", "39-43", "38-42", 2, "the text has"),
    ("edl.tab", "forum:39", "other:39", 2, "'other' was not found"),
    ("edl.tab", "1.0", "high", 1, "confidence"),
    ("story.tsv", "10-14", "10-15", 9, "does not fit the offsets"),
    ("story.tsv", "2-1[0_1]", "2-2[0_1]", 7, "ends at no annotation"),
    ("story.tsv", "left\t_", "left", 9, "expected 7 columns, found 6"),
    ("story.tsv", "TSV 3.3", "TSV 2", 1, "as WebAnno TSV 3"),
    ("news.apf.xml", ">She<", ">Her<", 10, "is quoted as 'Her'"),
    ("news.apf.xml", "</entity>", "", 29, "invalid XML"),
    ("news.apf.xml", 'SYSTEM "apf.v5.1.1.dtd"', '[<!ENTITY a "b">]', 2, "declares an entity"),
]


@pytest.mark.parametrize(("name", "old", "new", "line", "cause"), FAULTS)
def test_a_fault_is_named_with_its_file_and_line(name, old, new, line, cause, tmp_path):
    path = edited(tmp_path, name, old, new)
    with pytest.raises(InputError, match=cause) as caught:
        list(mtsp.read(path))
    assert str(caught.value).startswith(f"{path}:{line}: ")
    assert caught.value.fix


@pytest.mark.parametrize("name", ["brat.ann", "novel.ann", "news.apf.xml"])
def test_a_missing_text_is_named(name, tmp_path):
    with pytest.raises(InputError, match=r"\.(txt|sgm) is missing"):
        one(save(tmp_path / name, sample(name)))
