import pickle
import textwrap
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mtsp
from mtsp.document import spelling
from mtsp.document.text import LITERAL, SEGMENTATION, from_text, from_turns, split_by

PROSE = (
    "Marta Kovac opened a bakery in New York in 2019 and ran it with Dr. Tomas Vik, who had left "
    "Norvik Marine Holdings that spring. When the Harbour Trust offered to buy it - for 12 "
    "million - she wrote to Omar Haddad and Lena Park. They told Marta Kovac to wait until May."
)
INVISIBLE = "\xad\u200b\u200c\u200d\u2060\ufeff\u200e\u202a"
FRAGMENTS = [
    *"aI1.,:;'\"-–#>*_`()[]?•/ \t\n\r\xad\u200b\u200d\u0301東ﬁ",
    *["Ada", "Bo: ", "Al: I", "\n", "\n\n", "0:01", "-->", "NYSE", "AB.N", "OSLO", "the", "**"],
]


def split(text):
    return from_text(text, segmentation=SEGMENTATION)


def layout(text):
    document = split(text)
    marks = [" ¶ " if at in document.paragraph_starts else " | " for at in document.sentence_starts]
    return "".join(m + " ".join(s) for m, s in zip(marks, document.sentences, strict=True))[3:]


def turns(text):
    document = split(text)
    spoken = zip(document.speakers, map(" ".join, document.sentences), strict=True)
    return [f"{speaker}> {words}" for speaker, words in spoken]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_any_text_gives_ordered_tokens_that_the_source_spells(text):
    document = split(text)
    spans = list(zip(document.word_starts, document.word_ends, strict=True))
    assert all(a < b for a, b in spans) and all(a[1] <= b[0] for a, b in pairwise(spans))
    for word, (start, end) in zip(document.words, spans, strict=True):
        written = iter(text[start:end].replace("ﬁ", "fi"))
        assert word.split() == [word] and all(
            letter in written for letter in word.replace("ﬁ", "fi")
        )
    starts = document.sentence_starts
    assert starts == sorted(set(starts)) and set(document.paragraph_starts) <= set(starts)
    assert starts[:1] == document.paragraph_starts[:1] == ([0] if spans else [])
    assert len(document.speakers or starts) == len(starts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "History\nAda left. She won.\nStaff\nBo Vik\nAl Ng",
            "History ¶ Ada left . | She won . ¶ Staff ¶ Bo Vik ¶ Al Ng",
        ),
        (
            "Who we are\nNorvik builds ferries in Bergen.",
            "Who we are ¶ Norvik builds ferries in Bergen .",
        ),
        ("Dear Bo,\nThank you.\nYours,\nAda Lane", "Dear Bo , ¶ Thank you . ¶ Yours , ¶ Ada Lane"),
        ("She runs its\r\nlab. We met Dr.\nVik.", "She runs its lab . | We met Dr. Vik ."),
        ("One\nline", "One line"),
        ("Buy\nflour\nsugar\nThen bake.", "Buy ¶ flour ¶ sugar ¶ Then bake ."),
        (
            "Ask:\n- Ada\n- the firm\n•Bo\n1. Mix\n2) stir",
            "Ask : ¶ Ada ¶ the firm ¶ Bo ¶ Mix ¶ stir",
        ),
        ("### Plans\nit grew\n\nTitle\n=====\nAda left.", "Plans ¶ it grew ¶ Title ¶ Ada left ."),
        ("Yes.\n> Ada wrote to the\n> Harbour Trust.", "Yes . ¶ Ada wrote to the Harbour Trust ."),
        (
            "**Ada Lane** met _Bo_'s a_b, 2*3*4 and `x`.",
            "Ada Lane met Bo 's a_b , 2 * 3 * 4 and x .",
        ),
        (
            "The com\xad\npany made a ﬁne well-\nknown deal.",
            "The company made a fine well - known deal .",
        ),
        (
            "A company and a com-\npany had a presi-\ndent.",
            "A company and a company had a president .",
        ),
        ("OSLO (Wire) - Norvik said so.", "OSLO ( Wire ) - | Norvik said so ."),
        ("NEW YORK, May 3 — The firm fell.", "NEW YORK , May 3 — | The firm fell ."),
        ("BOSTON--(WIRE)--eVik said so.", "BOSTON -- ( WIRE ) -- | eVik said so ."),
        ("NASA — the agency — said so.", "NASA — the agency — said so ."),
        ("Vik ( VIK.N ) and Ng (NYSE: NG; TSX: NG.A) rose.", "Vik and Ng rose ."),
        ("Vik [005930.KS] and Ng Inc. (Nasdaq:NG, NGW) rose.", "Vik and Ng Inc. rose ."),
        (
            "The Harbour Trust (HT) and (ISBN: 12) stay.",
            "The Harbour Trust ( HT ) and ( ISBN : 12 ) stay .",
        ),
        ("👩\u200d🚀 می\u200cروم", "👩\u200d🚀 " + " ".join(from_text("می\u200cروم").words)),
    ],
)
def test_layout_ends_sentences_and_leaves_clean_words(text, expected):
    assert layout(text) == expected


@pytest.mark.parametrize("ending", ["\n", "\r\n", " \n  "])
def test_wrapping_at_any_width_changes_nothing(ending):
    for width in range(30, 120):
        lines = textwrap.wrap(PROSE, width)
        assert layout(ending.join(lines)) == layout(PROSE), width


def test_a_paragraph_a_line_reads_as_with_blank_lines():
    paragraphs = ["Norvik Buys A Bakery", PROSE, "What comes next", PROSE, "Lena Park"]
    assert layout("\n".join(paragraphs)) == layout("\n\n".join(paragraphs))


@given(st.lists(st.tuples(st.integers(0, len(PROSE)), st.sampled_from(INVISIBLE)), max_size=30))
def test_invisible_characters_change_only_the_offsets(insertions):
    text = PROSE
    for at, character in insertions:
        text = text[:at] + character + text[at:]
    document = split(text)
    assert document.sentences == split(PROSE).sentences
    assert spelling.phrase(document, 0, len(document.words)) == PROSE


@pytest.mark.parametrize(
    "form",
    [
        "{0}: {1}\n",
        "{0}:\t{1}\r\n\r\n",
        "{0}:\n{1}\n",
        "**{0}:** {1}\n",
        "- {0}: {1}\n",
        "[00:01:02] {0}: {1}\n",
        "{0} (00:12): {1}\n",
        "{0} [laughs]: {1}\n",
        "{0}, Chief Executive: {1}\n",
        "{0}  0:03\n{1}\n\n",
        "1/2/24, 10:00 - {0}: {1}\n",
        "[1/2/24, 10:00:01 AM] {0}: {1}\n",
        "7\n00:00:01.000 --> 00:00:04.000\n{0}: {1}\n\n",
    ],
)
def test_the_usual_forms_of_a_transcript_give_its_speakers(form):
    said = [("Ada Lane", "I left. Did you?"), ("Bo Vik", "no"), ("Ada Lane", "Why not?")]
    assert turns("".join(form.format(*turn) for turn in said)) == [
        *("Ada Lane> Ada Lane", "Ada Lane> I left .", "Ada Lane> Did you ?"),
        *("Bo Vik> Bo Vik", "Bo Vik> no"),
        *("Ada Lane> Ada Lane", "Ada Lane> Why not ?"),
    ]


def test_a_speaker_keeps_one_name_and_a_number_names_nobody():
    text = "Call notes\nADA LANE: I left.\nAnd I won.\nSpeaker 2: Why?\nLANE: I was tired."
    assert turns(text) == [
        *("> Call notes", "ADA LANE> ADA LANE", "ADA LANE> I left .", "ADA LANE> And I won ."),
        *("Speaker 2> Why ?", "ADA LANE> LANE", "ADA LANE> I was tired ."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "From: Ada\nTo: Bo\nSubject: Did I win?\n\nI hope so.",
        "Author: Ada Lane\nYear: 2019\n\nAuthor: Bo Vik\nYear: 2020",
        "Norvik: A shipping firm.\nTelora: A bakery.",
        "Review: I loved it, and you will too.",
    ],
)
def test_headers_forms_and_glossaries_are_no_transcripts(text):
    assert split(text).speakers is None


@pytest.mark.parametrize(
    "unit", ["A: I\n", "a-\n", "*a ", "(A.N", "- \n", "\xad", "`a", "> ", "A\n"]
)
def test_a_long_run_of_one_pattern_is_split(unit):
    document = split(unit * 30_000 + " end")
    assert document.word_ends[-1] == len(document.text)


def test_plain_text_is_split_again_by_a_models_own_rules_unless_something_was_added(tmp_path):
    text = "Ada: I le\xadft\nBo: Did I?"
    (tmp_path / "a.txt").write_text(text, "utf-8")
    (read,) = mtsp.read(tmp_path / "a.txt")
    assert read == replace(split(text), id="a") != from_text(text, id="a")
    assert split_by(read, LITERAL) == from_text(text, id="a")
    assert split_by(from_text(text), SEGMENTATION) == split(text)
    dialogue = split_by(from_turns([("A", "I le\xadft"), ("B", "ok")]), SEGMENTATION)
    assert (dialogue.words, dialogue.speakers) == (["I", "left", "ok"], ["A", "B"])
    for changed in replace(from_text(text), speakers=["X"]), from_text(text, spans=[(0, 3)]):
        assert split_by(changed, SEGMENTATION) is changed


def test_the_bundled_model_reads_the_layout_of_a_string():
    text = "Staff\nAda: I le\xadft.\nBo: Did I?"
    found, expected = mtsp.load()(text), split(text)
    assert (found.sentences, found.speakers) == (expected.sentences, expected.speakers)


def test_a_pickle_from_before_the_later_fields_opens():
    document = from_text("Ada left.")
    del document.markup, document.origin
    assert pickle.loads(pickle.dumps(document)) == from_text("Ada left.")


def test_the_rules_cost_nothing_on_gum_and_wrap_no_novel(shared):
    right = {LITERAL: 0, SEGMENTATION: 0}
    for gold in mtsp.read(shared / "corpora/gum/dev.conllu"):
        ends = {gold.word_ends[at - 1] for at in gold.sentence_starts}
        for rules in right:
            own = from_text(gold.text, segmentation=rules)
            right[rules] -= len(ends ^ {own.word_ends[at - 1] for at in own.sentence_starts})
    assert right[SEGMENTATION] >= right[LITERAL]
    text = (shared / "corpora/novels/DaisyMiller/novel_text.txt").read_text("utf-8")
    assert len(split(text).sentence_starts) <= len(from_text(text).sentence_starts)
