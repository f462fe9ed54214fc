"""The bundled model, as someone meets it straight after installing."""

import json
import re
import unicodedata

import pytest

import mtsp
from mtsp.model.parameters import BUNDLED

ENTITIES = """id,name,type,description,aliases
C1,Norvik Marine,company,Norwegian maker of ship engines,Norvik
C2,Telora,company,Software company in Lisbon,
C3,Quillon Foods,company,,
C4,Brastow Partners,company,Law firm,
C5,Zentrix Labs,company,,
C6,Halvane Energy,company,Wind farm operator,
P1,Priya Nair,person,Engineer,
P2,Marta Kovac,person,Baker,
P3,Omar Haddad,person,,
P4,Tomas Lindqvist,person,Chief executive of Norvik Marine,
P5,Ingrid Solvang,person,,
P6,Dmitri Okonkwo,person,Lawyer,
"""


@pytest.fixture(scope="module")
def model():
    return mtsp.load()


@pytest.fixture(scope="module")
def linker(tmp_path_factory):
    folder = tmp_path_factory.mktemp("invented")
    (folder / "entities.csv").write_text(ENTITIES)
    return mtsp.load(kb=mtsp.kb.build(folder / "entities.csv", folder / "kb"))


def chains(document):
    return [[mention.text for mention in entity.mentions] for entity in document.entities]


def together(document, *texts):
    return any(set(texts) <= set(chain) for chain in chains(document))


def test_it_finds_clusters_and_types_without_a_knowledge_base(model):
    document = model("Ada left London. She wrote.")
    assert chains(document) == [["Ada", "She"], ["London"]]
    assert [(e.name, e.type, e.link) for e in document.entities] == [
        ("Ada", "person", None),
        ("London", "place", None),
    ]
    for mention in document.mentions:
        assert set(mention.confidence) == {"mention", "coref", "type", "entity"}
        assert all(0.5 < value <= 1 for value in mention.confidence.values())


def test_it_is_small_and_holds_no_table_of_names(model):
    for name in "default", "accurate":
        files = [*(BUNDLED / name).iterdir(), BUNDLED / "lexicon.bin"]
        assert sum(file.stat().st_size for file in files) < 15_000_000
        assert json.loads((BUNDLED / name / "model.json").read_text())["aliases"] == []


def test_its_card_states_data_credit_licence_scores_and_limits(cli):
    card = json.loads(cli("info", "--json").stdout)
    assert all(card[key] for key in ("data", "credit", "licence", "scores", "limits"))
    assert not re.search("essay|fiction|letter|podcast|whow", card["data"])


def test_the_command_writes_a_page(cli, tmp_path):
    (tmp_path / "story.txt").write_text("Ada left London. She wrote.")
    cli("predict", tmp_path / "story.txt", "--out", tmp_path / "story.html")
    assert "London" in (tmp_path / "story.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "links"),
    [
        (
            "Priya Nair joined Telora in 2021. She runs its lab.",
            {"Priya Nair": "P1", "She": "P1", "Telora": "C2", "its": "C2", "2021": None},
        ),
        (
            "Omar Haddad works for Halvane Energy. He likes Oslo. Peter Brown does not.",
            {"Omar Haddad": "P3", "He": "P3", "Halvane Energy": "C6", "Peter Brown": None},
        ),
        (
            "Tomas Lindqvist said he was pleased. Lindqvist has led Norvik since 2015.",
            {"Tomas Lindqvist": "P4", "he": "P4", "Lindqvist": "P4", "Norvik": "C1"},
        ),
    ],
)
def test_it_links_invented_entities_and_their_pronouns(linker, text, links):
    found = {mention.text: mention.link for mention in linker(text).mentions}
    assert {text: found[text] for text in links} == links


def test_the_knowledge_base_types_a_name_that_misleads(linker):
    assert linker("Marta Kovac sued Quillon Foods.").mentions[1].type == "organization"


@pytest.mark.parametrize(
    ("text", "chain"),
    [
        ("Omar Haddad met Marta Kovac in Berlin. She was late.", ["Marta Kovac", "She"]),
        ("Marta Kovac thanked Omar Haddad. He was late.", ["Omar Haddad", "He"]),
        ('"I am leaving," Omar said. "My train is late."', ["I", "Omar", "My"]),
        ("Anna Berg sings in a choir. Tomas Berg audits the books.", ["Anna Berg"]),
    ],
)
def test_it_keeps_to_gender_quotation_and_names(model, text, chain):
    assert chain in chains(model(text))


@pytest.mark.parametrize(
    "text",
    [
        "{} sat down. {} was tired. {} brought some tea.",
        "{} walked to the harbour. {} had promised {} a place on the ferry.",
    ],
)
@pytest.mark.parametrize(
    "people", [("Anna Berg", "She", "Sofia Marchetti"), ("Tom Halvane", "He", "Peter Lund")]
)
def test_a_pronoun_does_not_join_two_people_of_different_names(model, text, people):
    found = chains(model(text.format(*people)))
    assert list(people[:2]) in found
    assert [people[2]] in found


def test_decomposed_accents_and_emoji_change_no_entity(model):
    text = "Zoë Müller flew to Malmö. She loved it."
    decorated = model(f"🎉 {unicodedata.normalize('NFD', text)} 🎉")
    composed = [[unicodedata.normalize("NFC", own) for own in chain] for chain in chains(decorated)]
    assert composed == chains(model(text))


class TestAwkwardTexts:
    @pytest.fixture
    def texts(self, shared):
        lines = (shared / "inputs" / "texts.jsonl").read_text("utf-8").splitlines()
        return {line["id"]: line["text"] for line in map(json.loads, lines)}

    def test_text_comes_back_unchanged_and_offsets_fit_it(self, model, texts):
        for text in texts.values():
            document = model(text)
            assert document.text == text
            assert bool(document.mentions) == bool(text.strip())
            assert all(text[m.start_char : m.end_char] == m.text for m in document.mentions)

    def test_pronouns_find_their_entities(self, model, texts):
        assert together(model(texts["cut-mid-word"]), "Marta Kovac", "She", "her")
        document = model(texts["initial-at-sentence-end"])
        assert together(document, "She", "she")
        assert not {sentence[-1] for sentence in document.sentences} & {"Dr.", "Mrs."}

    def test_a_shared_first_name_makes_no_entity(self, model, texts):
        document = model(texts["shared-first-name"])
        assert together(document, "Anna Berg", "Berg") and together(document, "Anna Silva", "Silva")
        assert not together(document, "Anna Berg", "Anna Silva")

    def test_resolved_text(self, model, texts):
        assert model(texts["possessive"]).resolved_text() == "Tomas painted Tomas's fence."
        resolved = model(texts["her-twice"]).resolved_text()
        assert "Ingrid's bicycle" in resolved and "thanked Ingrid" in resolved
        assert model(texts["verb-antecedent"]).resolved_text() == texts["verb-antecedent"]

    def test_spacing_and_quotes_change_no_entity(self, model, texts):
        def entities(text):
            return [(m.start, m.end, m.cluster, m.type) for m in model(text).mentions]

        spaced, quoted = texts["spacing"], texts["typographic-quotes"]
        assert entities(spaced) == entities(" ".join(spaced.split()))
        assert entities(quoted) == entities(quoted.translate(str.maketrans("“”’", '""\'')))

    def test_a_long_text_without_sentence_marks_has_mentions_throughout(self, model, texts):
        document = model(" ".join([texts["no-sentence-marks"]] * 500))
        assert sum(mention.text == "she" for mention in document.mentions) == 500
