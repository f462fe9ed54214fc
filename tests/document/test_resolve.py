from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mtsp
from bracketed import annotated
from mtsp.document.resolve import edits
from mtsp.document.text import from_text

POSSESSIVES = [
    ("[Tomas|1] painted [[his|1] fence|2].", "Tomas painted Tomas's fence."),
    (
        "[Ingrid|1] sold [[her|1] bicycle|2]. [The buyer|3] thanked [her|1].",
        "Ingrid sold Ingrid's bicycle. The buyer thanked Ingrid.",
    ),
    ("[Ingrid|1] sold [her|1] bicycle.", "Ingrid sold Ingrid's bicycle."),
    ("[Ada|1] won. We gave [her|1] [flowers|2].", "Ada won. We gave Ada flowers."),
    ("[Ada|1] won. We gave [her|1] a cup.", "Ada won. We gave Ada a cup."),
    ("[Ada|1] won. We let [her|1] sing.", "Ada won. We let Ada sing."),
    ("[Ada|1] won. We met [[her|1] and Bo|2].", "Ada won. We met Ada and Bo."),
    ("[Ada|1] won. The cup is [hers|1].", "Ada won. The cup is Ada's."),
    ("[Bo|1] won. The cup is [his|1].", "Bo won. The cup is Bo's."),
    ("[The boys|1] lost [their|1] ball.", "The boys lost the boys' ball."),
    ("[The children|1] lost [their|1] ball.", "The children lost the children's ball."),
    ("[The boss|1] lost [his|1] pen.", "The boss lost the boss's pen."),
    ("[Ada and Tomas|1] lost [their|1] way.", "Ada and Tomas lost Ada and Tomas's way."),
    ("[Ada's|1] dog bit [her|1].", "Ada's dog bit Ada."),
    ("[Bo|1] didn’t lose [his|1] hat.", "Bo didn’t lose Bo’s hat."),
]
CONTRACTIONS = [
    ("[Ada|1] rang. [She|1]'s leaving.", "Ada rang. Ada is leaving."),
    ("[Ada|1] rang. [She|1]’s just been out.", "Ada rang. Ada has just been out."),
    ("[Ada|1] rang. [She|1]'s gone.", "Ada rang. Ada's gone."),
    ("[Ada|1] rang. [She|1]'ll come.", "Ada rang. Ada will come."),
    ("[Ada|1] rang. [She|1]'d waited.", "Ada rang. Ada had waited."),
    ("[Ada|1] rang. [She|1]'d like tea.", "Ada rang. Ada would like tea."),
    ("[The boys|1] rang. [They|1]'re late.", "The boys rang. The boys are late."),
]
SPELLING = [
    (
        "We saw [a dog|1]. [It|1] barked at [its|1] tail.",
        "We saw a dog. The dog barked at the dog's tail.",
    ),
    ("[The dog|1] ran and we fed [it|1].", "The dog ran and we fed the dog."),
    ("We like [eBay|1]. [It|1] grew.", "We like eBay. eBay grew."),
    ("[Norvik Inc.|1] grew and we sold [it|1].", "Norvik Inc. grew and we sold Norvik Inc."),
    ("  [Priya\r\nNair|1] came.\r\n\t[She|1] sat. ", "  Priya\r\nNair came.\r\n\tPriya Nair sat. "),
    ("🎉 [Zoë|1] came. 👩‍🚀 [She|1] sat.", "🎉 Zoë came. 👩‍🚀 Zoë sat."),
]
PHRASES = [
    (
        "“[[My|1] dog|2] ran,” [Bo|1] said. “[It|2] hates [me|1].”",
        "“My dog ran,” Bo said. “My dog hates me.”",
    ),
    (
        "[Bo|1] sold [[his|1] boat|2]. [It|2] sank.",
        "Bo sold Bo's boat. Bo's boat sank.",
    ),
    (
        "[The man who sold it|1] left. We saw [him|1].",
        "The man who sold it left. We saw the man.",
    ),
    ("When [she|1] came, [Ada|1] sat.", "When Ada came, Ada sat."),
    ("When we met [Ada|1], [she|1] smiled.", "When we met Ada, Ada smiled."),
    ("[Ada|1] came. [She|1] is [a baker|1].", "Ada came. Ada is a baker."),
    ("[Norvik|1] grew. [The firm's|1] staff left.", "Norvik grew. Norvik's staff left."),
    ("[Norvik|1] said [they|1] would pay.", "Norvik said Norvik would pay."),
    ("We asked [analysts|1]. [They|1] agree.", "We asked analysts. Analysts agree."),
    ("[[My|1] sister|2] says [she|2] won.", "My sister says my sister won."),
    (
        "“[[My|1] train|2] is late,” [Omar|1] said. [It|2] came.",
        "“My train is late,” Omar said. Omar's train came.",
    ),
]
UNTOUCHED = [
    "[Tomas|1] hurt [himself|1].",
    "[Tomas|1] [himself|1] came.",
    "[Marta|1], [the baker|1], came.",
    "[The baker|1], [Marta|1], came.",
    "[Marta|1] is [the baker|1].",
    "[She|1] is [Marta|1].",
    "[He|1] is [a doctor|1] and [he|1] sings.",
    "[Norvik|1] grew. [The failing firm|1] was sold.",
    "We met [a man with [his|1] dog|1].",
    "Norvik [bought|1] a rival. [The purchase|1] surprised us.",
    "Norvik [buys|1] a rival. [It|1] surprises us.",
    "[Norvik bought a rival|1]. [It|1] surprised us.",
    "[The dog ran|1]. [It|1] surprised us.",
    "[It|1] is odd [that children and parents alike agree|1].",
    "[Every child|1] hugged [their|1] toy.",
    "[Someone|1] lost [their|1] hat.",
    "[Norvik|1] says [they|1] are hiring and [they|1] pay well.",
    "[The gardens|1] are open and [it|1] is free.",
    "[The soup|1] is hot, isn't [it|1]?",
    "[A pupil|1] brings [his|1] or [her|1] pen.",
    "“[I|1]’m leaving,” [Omar|1] said. “[My|1] train won’t wait.”",
    "“[[My|1] train|2] is late,” came a voice. [It|2] arrived.",
    "[She|1] said [she|1] won.",
    "[Ada|] said [she|] won.",
]


@pytest.mark.parametrize(("marked", "expected"), POSSESSIVES + CONTRACTIONS + SPELLING + PHRASES)
def test_words_alone_give_a_grammatical_replacement(marked, expected):
    assert annotated(marked).resolved_text() == expected


@pytest.mark.parametrize("marked", UNTOUCHED)
def test_what_a_name_would_not_fit_is_left_alone(marked):
    document = annotated(marked)
    assert document.resolved_text() == document.text


@pytest.mark.parametrize(
    ("marked", "tags", "expected"),
    [
        ("[Ada|1] saw [her|1] duck", "NNP VBD PRP$ NN", "Ada saw Ada's duck"),
        ("[Ada|1] saw [her|1] duck", "NNP VBD PRP VB", "Ada saw Ada duck"),
        ("[Ada|1] thanked [her|1].", "NNP VBD PRP$ .", "Ada thanked Ada."),
        ("[Ada|1] says [she|1]'s ill", "NNP VBZ PRP VBZ JJ", "Ada says Ada is ill"),
        ("[Ada|1] said [she|1]'d go", "NNP VBD PRP MD VB", "Ada said Ada would go"),
        ("[Rice|1] grows if [it|1] can", "NN VBZ IN PRP MD", "Rice grows if rice can"),
        ("[Run|1] if [it|1] helps", "VB IN PRP VBZ", "Run if it helps"),
        ("[The plan is a mess|1], [it|1] shows", "DT NN VBZ DT NN , PRP VBZ", None),
    ],
)
def test_tags_settle_what_words_cannot(marked, tags, expected):
    document = annotated(marked, tags)
    for mention in document.mentions:
        mention.head = mention.end - 1
    assert document.resolved_text() == (expected or document.text)


def test_a_contraction_may_be_one_token():
    words = ["Ada", "says", "she'll", "go"]
    document = mtsp.Document("d", " ".join(words), words, [0, 4, 9, 16], [3, 8, 15, 18], [0])
    document.mentions = [replace(document.span(at, at + 1), cluster=0) for at in (0, 2)]
    assert document.resolved_text() == "Ada says Ada will go"


def test_my_is_not_carried_to_another_speaker():
    marked = "[[My|1] dog|2] ran. [It|2] hid. [It|2] came back."
    document = annotated(marked, speakers=["Ada", "Ada", "Bo"])
    assert document.resolved_text() == "My dog ran. My dog hid. It came back."


def test_options_keep_nouns_and_doubtful_pronouns():
    document = annotated("[Norvik|1] grew. [The firm|1] hired. [It|1] paid. [It|1] won.")
    document.mentions[2].confidence["coref"] = 0.4
    assert document.resolved_text(nouns=False, min_confidence=0.5) == (
        "Norvik grew. The firm hired. It paid. Norvik won."
    )
    with pytest.raises(mtsp.MtspError, match="from 0 to 1"):
        document.resolved_text(min_confidence=50)


def test_owners_of_owners_do_not_pile_up():
    steps = "".join(f" We met [[her|{n}] friend|{n + 1}]." for n in range(200))
    document = annotated("[Ada|0] came." + steps)
    assert len(document.resolved_text()) < 3 * len(document.text)


WORDS = "Ada the a dog boys her his it they she my 's 'd ' , . ( “ ” - and of who is ran İ"
TAGS = ["NN", "NNS", "NNP", "PRP", "PRP$", "VBD", "DT", "_"]


@settings(max_examples=150)
@given(st.data())
def test_any_spans_tags_and_governors_give_edits_at_mentions_only(data):
    document = from_text(" ".join(data.draw(st.lists(st.sampled_from(WORDS.split()), min_size=1))))
    size = len(document.words)
    tokens = st.integers(0, size - 1)
    for start, length in data.draw(st.sets(st.tuples(tokens, st.sampled_from([1, 1, 2, 4])))):
        mention = document.span(start, min(start + length, size))
        mention.cluster = data.draw(st.integers(0, 2))
        document.mentions.append(mention)
    if data.draw(st.booleans()):
        document.xpos = [data.draw(st.sampled_from(TAGS)) for _ in range(size)]
        document.governors = [data.draw(tokens) for _ in range(size)]
    assert {edit.start for edit in edits(document)} <= {m.start_char for m in document.mentions}
    assert all(entity.name for entity in document.entities)
    assert document.resolved_text().strip()


@pytest.mark.parametrize("tagged", [True, False])
def test_on_gum_most_pronouns_go_and_no_verb_does(shared, tagged):
    pronouns = replaced = 0
    for gold in mtsp.read(shared / "corpora/gum/dev.conllu"):
        layers = dict.fromkeys(["upos", "xpos", "governors", "relations"])
        changes = edits(gold if tagged else replace(gold, **layers))
        token_at = {start: token for token, start in enumerate(gold.word_starts)}
        assert {gold.upos[token_at[edit.start]] for edit in changes} <= {"PRON", "DET"}
        personal = {
            m.start_char for m in gold.mentions if m.text.lower() in ("he", "she", "him", "her")
        }
        pronouns += len(personal)
        replaced += len(personal & {edit.start for edit in changes})
    assert replaced > 0.85 * pronouns > 0
