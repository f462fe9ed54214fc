"""Replacements: their confidence, their words, and those that a passage needs."""

from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from bracketed import annotated
from mtsp.document.markup import from_html, from_markdown
from mtsp.document.resolve import SAFE_CONFIDENCE
from mtsp.errors import ConfigError


def rated(marked, **confidences):
    document = annotated(marked)
    for key, values in confidences.items():
        for mention, value in zip(document.mentions, values, strict=True):
            mention.confidence[key] = value
    return document


def confidences(document, **options):
    return [change.confidence for change in document.replacements(**options)]


def test_a_replacement_has_its_offsets_mention_and_source():
    document = annotated("🎉 [Ada|1] rang. [She|1]'s at [[her|1] desk|2].")
    ada, she, _, her = document.mentions
    assert [
        (document.text[c.start_char : c.end_char], c.text, c.confidence, c.mention, c.source)
        for c in document.replacements()
    ] == [("She's", "Ada is", 1.0, she, ada), ("her", "Ada's", 1.0, her, ada)]


def test_without_an_entity_confidence_the_weakest_link_to_the_name_counts():
    marked = (
        "When [she|1] came, [Ada|1] sat. [She|1] ate. [She|1] left. [Ada|1] rang. [She|1] sang."
    )
    document = rated(marked, coref=[0.1, 0.7, 0.4, 0.9, 0.95, 0.8])
    assert confidences(document) == [0.7, 0.4, 0.4, 0.8]
    # As released, the threshold is then for the mention's own link.
    assert confidences(document, min_confidence=0.85) == [0.4]


def test_an_entity_confidence_decides_and_has_a_safe_default():
    low, high = SAFE_CONFIDENCE - 0.01, SAFE_CONFIDENCE + 0.01
    marked = "[Ada|1] sat. [She|1] ate. [She|1] left."
    document = rated(marked, entity=[1, low, high], coref=[1, 1, 0.1])
    assert document.resolved_text() == "Ada sat. She ate. Ada left."
    assert confidences(document, min_confidence=0) == [low, high]


def test_words_come_only_from_a_mention_that_is_surely_of_the_entity():
    marked = "[A dog|1] ran. [The cat|1] hid. [It|1] barked."
    assert rated(marked, entity=[1, 0.5, 0.99]).resolved_text().endswith("The dog barked.")
    assert confidences(rated(marked, entity=[1, 0.95, 0.99])) == [0.95]


def test_a_predicted_he_among_shes_stays():
    marked = "[Ada|1] sat. [She|1] ate. [He|1] left. [She|1] slept."
    assert rated(marked, entity=[1] * 4).resolved_text() == "Ada sat. Ada ate. He left. Ada slept."


def test_a_model_without_an_entity_confidence_keeps_the_released_wording():
    document = rated("[Dr. Ada Vik|1] came. [She|1] sat.", coref=[1, 1])
    assert document.resolved_text().endswith("Dr. Ada Vik sat.")


@pytest.mark.parametrize(
    ("source", "pronoun", "words"),
    [
        ("Dr. Ada Vik", "she", "Ada Vik"),
        ("Norvik Chief Executive Bo Lund", "he", "Bo Lund"),
        ("Secretary of State Ada Vik", "she", "Ada Vik"),
        ("retired Ranger Bo Lund", "he", "Bo Lund"),
        ("the young baker Ada Vik", "she", "Ada Vik"),
        ("Senator Vik", "she", "Vik"),
        ("Mrs Vik", "she", "Mrs Vik"),
        ("Queen Anne", "she", "Queen Anne"),
        ("Bo Lund King Jr.", "he", "Bo Lund King Jr."),
        ("Bo Judge", "he", "Bo Judge"),
        ("the Bishop of New Averly", "he", "the Bishop of New Averly"),
        ("Ada Vik of Norvik", "she", "Ada Vik"),
        ("Ada Vik, the baker", "she", "Ada Vik"),
        ("Ada Vik, 35", "she", "Ada Vik"),
        ("Actress Ada Vik", "she", "Ada Vik"),
        ("a man named Bo Lund", "he", "Bo Lund"),
        ("a friend of Bo Lund", "she", "the friend of Bo Lund"),
        ("Joan of Arc", "she", "Joan of Arc"),
        ("the man by the door", "he", "the man"),
        ("the edge of the table", "it", "the edge of the table"),
        ("some stones", "they", "the stones"),
        ("a few sailors", "they", "the sailors"),
        ("three ferries", "they", "the three ferries"),
        ("Ada and Bo", "they", "Ada and Bo"),
    ],
)
def test_the_shortest_clear_name_is_put_in(source, pronoun, words):
    kind = ":person" * (pronoun in ("he", "she"))
    document = annotated(f"We saw [{source}|1{kind}] there and then [{pronoun}|1] fell.")
    assert [change.text for change in document.replacements()] == [words]


def test_a_name_is_taken_from_the_end_of_a_description():
    marked = "[Poet and baker Ada Vik, 35|1:person] rang. [She|1] left."
    document = annotated(marked, "NN CC NN NNP NNP , CD VBD . PRP VBD .")
    document.mentions[0].head = 0
    assert [change.text for change in document.replacements()] == ["Ada Vik"]


@pytest.mark.parametrize(
    ("marked", "end"),
    [
        ("[Bo Vik|2] met [Dr. Vik|1] and [she|1] sat.", "Dr. Vik sat."),
        ("[Bo Vik|2] met [Mrs Bo Vik|1] and [she|1] sat.", "Mrs Bo Vik sat."),
        ("[A man|2] saw [the man by the door|1]. [He|1] sat.", "The man by the door sat."),
        ("We asked [analysts|1]. Most of [them|1] agree.", "Most of the analysts agree."),
        ("[Ada|1] rang. [She|1]'d go.", "Ada would go."),
        ("[Ada|1] rang. [She|1]'d seen us.", "Ada had seen us."),
        ("[Ada|1] rang. [She|1]'s taken the van.", "Ada has taken the van."),
        ("[Ada|1] rang. [She|1]'s loved by all.", "Ada is loved by all."),
        ("[Ada|1] rang. [She|1]'s ill.", "Ada is ill."),
        ("[The book|1] came. [It|1] is hard to read.", "The book is hard to read."),
        ("[The plan|1] came. [It|1] is likely to fail.", "The plan is likely to fail."),
        ("[Norvik|1] grew. [It|1] said that sales rose.", "Norvik said that sales rose."),
        ("[The trip|1] began. [It|1] takes two hours.", "The trip takes two hours."),
        ("[The plan|1] came. [It|1] depends on us.", "The plan depends on us."),
        ("[Ada|1] rang. We bought [[her|1] van|2].", "We bought Ada's van."),
        ("[The toy|1] came. [It|1] looks like a cat.", "The toy looks like a cat."),
    ],
)
def test_a_replacement_is_clear_and_grammatical(marked, end):
    assert annotated(marked).resolved_text().endswith(end)


@pytest.mark.parametrize(
    "sentence",
    [
        "[It|1] was raining.",
        "[It|1] seems that we won.",
        "[It|1] turns out that we won.",
        "[It|1]'s not clear whether we won.",
        "[It|1] is important to rest.",
        "[It|1] is hard to read the map.",
        "[It|1] is widely believed that we won.",
        "[It|1] is time to go.",
        "We find [it|1] odd that you ask.",
        "Take [it|1] easy.",
        "Believe [it|1] or not, we won.",
        "[It|1] takes two hours to get there.",
        "[It|1]'s been years since we met.",
        "[It|1] was Bo who called.",
        "[It|1] was in 1990 that we met.",
        "[It|1] doesn't matter what you say.",
        "[It|1] is 5 pm.",
        "[Ada|2] came. We gave [her|2] flowers.",
        "When [it|1] comes to tea, we agree.",
        "We read the law in [its|1] entirety.",
        "[It|1] is called [Norvik|1].",
        "[Ada and Bo|2] came, and both of [them|2] sat.",
        "We saw [residents of Lyon|2] sweep [their|2] streets.",
        "[The boys|2] came. [They|2]'d put up a tent.",
        "[Jo Lund|2], [he|2] never sleeps.",
        "[The, uh, box|2] came. [It|2] fell.",
    ],
)
def test_an_empty_pronoun_or_one_that_no_name_fits_stays(sentence):
    document = annotated(f"[Norvik|1] grew. {sentence}")
    assert document.resolved_text() == document.text


STORY = (
    "[Ada|1] joined [Norvik|2]. [She|1] likes [it|2].\n\n"
    "[She|1] says [the failing firm|2] pays, but [it|2] bores [her|1].\n\n"
    "[Ada|1] knows [she|1] won."
)


def test_a_passage_names_each_entity_once():
    document = annotated(STORY)
    assert document.resolved_text(passages="paragraphs").split("\n\n") == [
        "Ada joined Norvik. She likes it.",
        "Ada says the failing firm pays, but Norvik bores her.",
        "Ada knows she won.",
    ]
    assert "Ada likes Norvik." in document.resolved_text(passages="sentences")


def test_passages_may_overlap_and_one_that_cuts_a_word_leaves_it():
    assert annotated(STORY).resolved_passages([(0, 32), (19, 42), (20, 32), (5, 5)]) == [
        "Ada joined Norvik. She likes it.",
        "Ada likes Norvik.\n\nShe says",
        "he likes Norvik.",
        "",
    ]


@pytest.mark.parametrize("passages", ["pages", 3, [(0, 999)], [(5, 2)], [(0.5, 2)], [4]])
def test_passages_that_are_none_are_refused(passages):
    with pytest.raises(ConfigError, match="passage"):
        annotated(STORY).replacements(passages=passages)


def chained(document, name_tokens):
    """With one entity: the first tokens, and every "it" and "the firm"."""
    words = [word.lower() for word in document.words]
    spans = [(0, name_tokens)] + [(at, at + 1) for at, word in enumerate(words) if word == "it"]
    spans += [(at - 1, at + 1) for at, word in enumerate(words) if word == "firm"]
    document.mentions = [replace(document.span(*span), cluster=0) for span in sorted(spans)]
    return document


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("*It* paid. See [it](it.md).", "*Norvik Foods* paid. See [Norvik Foods](it.md)."),
        (
            "Run `it` or ``a ` it`` on `x` it `y`.",
            "Run `it` or ``a ` it`` on `x` Norvik Foods `y`.",
        ),
        ("We saw the **firm** and <code>it</code>.", None),
        ("See [it].\n\n[it]: page.md\n\n```\nit\n```\n\n    it", None),
    ],
)
def test_markdown_keeps_its_marks_and_code(rest, expected):
    document = chained(from_markdown(f"**Norvik** [Foods](a.md) grew. {rest}"), 2)
    assert document.resolved_text() == f"**Norvik** [Foods](a.md) grew. {expected or rest}"


@pytest.mark.parametrize("name", [r"Star\*Co\*Ltd", r"Nor\<b\>vik", r"A&amp;amp;B", r"Nor\_vik"])
def test_a_name_reads_the_same_in_its_new_place(name):
    document = from_markdown(f"{name} grew.\n\nIt grew.")
    chained(document, document.words.index("grew"))
    document.upos = ["PRON" if word == "It" else "PROPN" for word in document.words]
    document.mentions[0].head = document.mentions[0].end - 1
    first, second = MarkdownIt().render(document.resolved_text()).splitlines()
    assert first == second


def test_html_keeps_its_tags_and_gets_escaped_names():
    start = '<p title="it"><b>AT&amp;T</b> grew. '
    document = from_html(start + "<i>It</i> paid <kbd>it</kbd> and the <b>firm</b>.</p>")
    chained(document, document.words.index("grew"))
    assert document.resolved_text() == (
        start + "<i>AT&amp;T</i> paid <kbd>it</kbd> and the <b>firm</b>.</p>"
    )
