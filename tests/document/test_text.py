import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mtsp
from mtsp.document.text import from_text, from_turns, tokenize
from mtsp.errors import InputError

FRAGMENTS = [
    *"aI1.,:;'’\"“”-@#&/()[]!?…_ \t\n\r\x0c\x00\ufeff\u200b\u200d\u0301\xad東。🎉İß",
    *["Dr", "n't", "'s", "www", "http://", "U.S", "cannot", "km", "re", "etc", "The", "\r\n"],
]
texts = st.text(max_size=40) | st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)


def is_blank(character):
    return (
        character.isspace()
        or character < " "
        or "\x7f" <= character <= "\x9f"
        or character in "\u200b\ufeff"
    )


def check_offsets(text):
    document = from_text(text)
    assert document.text == text
    spans = list(zip(document.word_starts, document.word_ends, strict=True))
    assert document.words == [text[start:end] for start, end in spans]
    assert all(document.words) and all(a[1] <= b[0] for a, b in pairwise(spans))
    assert "".join(document.words) == "".join(c for c in text if not is_blank(c))
    starts = document.sentence_starts
    assert starts == sorted(set(starts)) and all(start < len(spans) for start in starts)
    assert starts[:1] == document.paragraph_starts[:1] == ([0] if spans else [])
    assert set(document.paragraph_starts) <= set(starts)
    return document


def layout(text):
    return " | ".join(" ".join(words) for words in from_text(text).sentences)


@settings(max_examples=500)
@given(texts)
def test_tokens_hold_all_but_white_space_at_exact_offsets(text):
    check_offsets(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She can't, and I'd not.", "She ca n't , and I 'd not ."),
        ("Ada’s cats’ bowls cannot break", "Ada ’s cats ’ bowls can not break"),
        ("a well-known non-profit", "a well - known non-profit"),
        ("$1,200.50 for 5km at 9:30", "$ 1,200.50 for 5 km at 9:30"),
        (
            "Mail a.b@example.org (see https://example.org/x_(y)).",
            "Mail a.b@example.org ( see https://example.org/x_(y) ) .",
        ),
        (
            "Dr. Ames of Acme Inc. left the U.S. in May.",
            "Dr. Ames of Acme Inc. left the U.S. in May .",
        ),
        ("He left the U.S. She stayed.", "He left the U.S. | She stayed ."),
        ("So did I. Tom did not.", "So did I . | Tom did not ."),
        ('"Why?" Omar asked. "Go." She went.', '" Why ? " Omar asked . | " Go . " | She went .'),
        ("“ Why ? ” he asked . “ Go . ” She went", "“ Why ? ” he asked . | “ Go . ” | She went"),
        ("« Va ! » Il part. »Geh!« Er ging", "« Va ! » | Il part . | » Geh ! « | Er ging"),
        ("It fell.[1] It rose.", "It fell . [ 1 ] | It rose ."),
        ("1. Mix it. 2. Bake it.", "1 . Mix it . | 2 . Bake it ."),
        ("A title\n\nOne\nline", "A title | One line"),
        ("東京です。はい", "東 京 で す 。 | は い"),
        ("Zoe\u0308 👩\u200d🚀🎉", "Zoe\u0308 👩\u200d🚀 🎉"),
    ],
)
def test_tokens_and_sentences_follow_universal_dependencies(text, expected):
    assert layout(text) == expected


@pytest.mark.parametrize("ending", ["\r\n", "\r", "\r\r\n", " \n"])
def test_line_endings_and_a_byte_order_mark_change_no_token(ending):
    text = "A title\n\nShe runs its\nlab. It grew.\n"
    assert layout("\ufeff" + text.replace("\n", ending)) == layout(text)


@pytest.mark.parametrize("unit", ["so she said ", "a.", "a-", "'", ".)", "a@", "\r", "1,", "x"])
def test_a_long_run_of_one_pattern_keeps_its_offsets(unit):
    check_offsets(unit * 30_000)


def test_text_without_sentence_marks_is_cut_into_bounded_sentences():
    sentences = from_text("my sister called me and she left " * 500).sentences
    assert max(map(len, sentences)) <= 200
    assert {words[0] for words in sentences[1:]} == {"and"}


def test_the_shared_awkward_texts(shared):
    lines = (shared / "inputs/texts.jsonl").read_text("utf-8").splitlines()
    cases = {case["id"]: case["text"] for case in map(json.loads, lines)}
    found = {name: check_offsets(text) for name, text in cases.items()}
    assert found["empty"].words == found["blank"].words == []
    assert [words[0] for words in found["initial-at-sentence-end"].sentences] == ["We", "She"]
    assert layout(cases["spacing"]) == layout(" ".join(cases["spacing"].split()))
    straight = str.maketrans("“”’", '""\'')
    quoted = cases["typographic-quotes"]
    assert layout(quoted).translate(straight) == layout(quoted.translate(straight))


def test_tokens_agree_with_gum(shared):
    gold, found = set(), set()
    for document in mtsp.read(shared / "corpora/gum/dev.conllu"):
        tokens = tokenize(document.text)
        gold |= {
            (document.id, *s) for s in zip(document.word_starts, document.word_ends, strict=True)
        }
        found |= {(document.id, *s) for s in zip(tokens.starts, tokens.ends, strict=True)}
    assert 2 * len(gold & found) / (len(gold) + len(found)) > 0.995


@given(texts, st.data())
def test_a_users_span_becomes_a_mention_within_one_sentence(text, data):
    visible = [at for at, character in enumerate(text) if not is_blank(character)]
    if visible:
        first, last = sorted(data.draw(st.sampled_from(visible)) for _ in range(2))
        document = from_text(text, spans=[(first, last + 1)] * 2)
        (mention,) = document.mentions
        assert (mention.start_char, mention.text) == (first, text[first : last + 1])
        assert not any(mention.start < at < mention.end for at in document.sentence_starts)


def test_each_turn_starts_a_sentence_with_its_speaker():
    document = from_turns([("A", "Hi. Come in"), ("B", " "), ("C", "thanks")])
    assert document.sentences == [["Hi", "."], ["Come", "in"], ["thanks"]]
    assert document.speakers == ["A", "A", "C"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (b"Ada", {}, "must be a str"),
        ("Ada \ud800", {}, "character 4 .* surrogate"),
        ("Ada left", {"spans": [(0, 9)]}, "outside the text"),
        ("Ada left", {"spans": [(3, 4)]}, "only white space"),
        ("Ada left", {"spans": [(0.5, 3)]}, "pair of integers"),
        ("Ada left", {"speakers": [(0, "A"), (0, "B")]}, "two speakers"),
        ("Ada left", {"speakers": [(4, "A")], "spans": [(0, 8)]}, "another turn"),
    ],
)
def test_bad_input_is_refused_with_its_cause(text, options, message):
    with pytest.raises(InputError, match=message):
        from_text(text, **options)
