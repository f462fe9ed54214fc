import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mtsp
from corpus_files import clusters
from mtsp.document import Candidate, Document, Quotation
from mtsp.formats import build

pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
LETTERS = 'aB1é😀#_-*|()[]%=\\"<>:;,./'
WORDS = st.text(LETTERS, min_size=1, max_size=3)
NAMES = st.text(LETTERS + " ", min_size=1, max_size=4).filter(lambda name: name == name.strip())
SCORES = st.floats(0, 1)


@st.composite
def documents(draw, types=NAMES, rich=False):
    sentences = draw(st.lists(st.lists(WORDS, min_size=1, max_size=4), min_size=1, max_size=3))
    words = [word for sentence in sentences for word in sentence]
    gaps = [draw(st.sampled_from(["", " ", " ", "\n", " \t", "\xa0"])) for _ in words]
    text, starts, ends = build.lay_out(words, gaps)
    document = Document("d", text, words, starts, ends, build.starts_of(sentences))
    edges = st.lists(st.integers(0, len(words)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = []
    for a, b in draw(st.lists(edges, min_size=1, max_size=5, unique_by=tuple)):
        # Brackets cannot hold spans that cross.
        if not any(a < c < b < d or c < a < d < b for c, d in spans):
            spans.append((a, b))
    links = draw(
        st.lists(st.none() | NAMES, min_size=3, max_size=3, unique_by=lambda v: v or object())
    )
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        mention = document.span(start, end)
        mention.cluster, mention.type = draw(st.integers(0, 2)), draw(types)
        mention.link, mention.labels = links[mention.cluster], {"role": draw(NAMES)}
        if rich:
            mention.head, mention.entity = (
                draw(st.integers(start, end - 1)),
                draw(st.none() | NAMES),
            )
            mention.confidence = draw(st.dictionaries(st.sampled_from(["coref", "link"]), SCORES))
            candidates = st.lists(st.builds(Candidate, st.none() | NAMES, SCORES), max_size=2)
            mention.candidates = draw(st.none() | candidates)
            mention.extra = draw(st.dictionaries(st.sampled_from(["x", "start", "extra"]), NAMES))
        document.mentions.append(mention)
    document.tasks = frozenset({"coref", "type", "link", "role"})
    document.speakers = [f"{draw(st.sampled_from('AB'))}n" for _ in sentences]
    document.id = draw(NAMES)
    for start, end in spans if rich and draw(st.booleans()) else ():
        quotation = Quotation(starts[start], ends[end - 1], draw(st.none() | st.integers(0, 2)))
        quotation.extra = draw(st.dictionaries(st.just("confidence"), SCORES))
        document.quotations.append(quotation)
    return document


def round_trip(document, suffix):
    with tempfile.TemporaryDirectory() as folder:
        mtsp.write(document, Path(folder) / f"a.{suffix}")
        (back,) = mtsp.read(Path(folder) / f"a.{suffix}")
    assert back.id in (document.id, f"{document.id}_0")[: 2 if suffix == "conll" else 1]
    return back


def values(document, *names):
    return [[getattr(mention, name) for name in names] for mention in document.mentions]


def by_characters(document):
    return clusters(document, lambda mention: (mention.start_char, mention.end_char))


KEYS = st.sampled_from(["genre", "text", "clusters", "quotations"])


@given(documents(rich=True), st.dictionaries(KEYS, NAMES))
def test_json_lines_loses_nothing(document, extra):
    document = replace(document, extra=extra)
    assert round_trip(document, "jsonl") == document


@given(documents(rich=True))
def test_conllu_keeps_text_tokens_and_annotation(document):
    back = round_trip(document, "conllu")
    for name in ("text", "sentences", "word_starts", "speakers", "tasks"):
        assert getattr(back, name) == getattr(document, name)
    names = ("start", "end", "type", "link", "labels", "head")
    assert (values(back, *names), clusters(back)) == (values(document, *names), clusters(document))


@pytest.mark.parametrize("suffix", ["conll", "jsonlines"])
@settings(max_examples=30)
@given(documents(types=st.sampled_from(["PER", "work-of-art"])))
def test_formats_of_tokens_keep_tokens_speakers_clusters_and_types(suffix, document):
    back = round_trip(document, suffix)
    assert (back.sentences, back.speakers) == (document.sentences, document.speakers)
    assert (values(back, "type"), clusters(back)) == (values(document, "type"), clusters(document))


@pytest.mark.parametrize("suffix", ["brat", "tab"])
@settings(max_examples=30)
@given(documents())
def test_formats_of_offsets_keep_text_clusters_types_and_links(suffix, document):
    back = round_trip(document, suffix)
    assert (back.text, by_characters(back)) == (document.text, by_characters(document))
    names = ("text", "type", "link", "parts", *["labels"] * (suffix == "brat"))
    assert values(back, *names) == values(document, *names)


@given(documents())
def test_webanno_keeps_tokens_offsets_clusters_types_and_links(document):
    back = round_trip(document, "webanno")
    assert (back.sentences, back.word_starts) == (document.sentences, document.word_starts)
    names = ("start", "end", "type", "link")
    assert (values(back, *names), clusters(back)) == (values(document, *names), clusters(document))
