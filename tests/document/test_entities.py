import pytest

import mtsp
from bracketed import annotated
from mtsp.document.text import from_text


def names(marked, tags=None, **layers):
    return [entity.name for entity in annotated(marked, tags, **layers).entities]


def test_entities_print_readably_in_order_of_first_mention():
    document = annotated("[Ada|4:person:Ada_Lovelace] left [London|1:place]. [She|4] wrote.")
    assert repr(document.entities) == (
        "[Entity('Ada', type='person', link='Ada_Lovelace', mentions=['Ada', 'She']), "
        "Entity('London', type='place', mentions=['London'])]"
    )
    ada = document.entities[0]
    assert isinstance(ada, mtsp.Entity)
    assert (ada.cluster, ada.id) == (4, "Ada_Lovelace")
    assert ada.representative is document.mentions[0]


def test_a_long_chain_prints_only_its_first_mentions():
    (entity,) = annotated("[Ada|1] ran. " * 8).entities
    assert repr(entity).endswith("'Ada', ... 3 more])")


@pytest.mark.parametrize(
    ("marked", "name"),
    [
        ("[She|1] met us. [The baker|1] was tired. We thanked [Marta|1].", "Marta"),
        ("We saw [Kovac|1] and [Kovac|1] saw us. We like [Marta Kovac|1].", "Marta Kovac"),
        ("See [NRA|1], or [NRA|1], or [the Nordic Rail Agency|1].", "the Nordic Rail Agency"),
        ("We saw [Ada|1], then [Ada|1], then [Sir Tomas Edvard Lind|1].", "Ada"),
        ("We met [her brother Tomas van Dijk|1].", "Tomas van Dijk"),
        ("We met [the Duke of Kent|1:person].", "the Duke of Kent"),
        ("We took [Marta's|1] car.", "Marta"),
        ("We met [Marta Kovac, who bakes|1].", "Marta Kovac"),
        ("We met [the man who sold the flat|1] and liked [him|1].", "the man"),
        ("[He|1] is [a doctor|1]. We like [the old fellow|1].", "the old fellow"),
        ("Norvik [bought|1] it. [The purchase|1] failed.", "The purchase"),
        ("[I|1] know that [my|1] turn is next.", "I"),
        ("We met [Priya\r\n  Nair|1].", "Priya Nair"),
        ("We read [the well-known book|1].", "the well-known book"),
        ("We like [the US|1]. [It|1] is big.", "the US"),
        ("[東京|1]は首都です。", "東京"),
    ],
)
def test_the_name_is_the_most_telling_mention(marked, name):
    assert names(marked) == [name]


def test_tags_take_a_description_off_a_name():
    assert names("[the young baker Marta Kovac|1]", "DT JJ NN NNP NNP") == ["Marta Kovac"]
    assert names("[old Marta|1:person] left [northern Italy|2:place]", "JJ NNP VBD JJ NNP") == [
        "Marta",
        "northern Italy",
    ]


def test_a_name_after_the_head_noun_is_the_name():
    assert names("[her brother Tomas|1]", "PRP$ NN NNP", governors=[1, -1, 1]) == ["Tomas"]
    assert names("[the plan B|1]", "DT NN NNP", governors=[1, -1, 1]) == ["the plan B"]


def test_a_tree_takes_a_bare_relative_clause_off_a_noun():
    tree = {"governors": [1, -1, 3, 1], "relations": ["det", "root", "nsubj", "acl:relcl"]}
    assert names("[the book Ada wrote|1]", "DT NN NNP VBD", **tree) == ["the book"]


def test_a_discontinuous_mention_is_named_by_the_part_with_its_head():
    document = annotated("[A man came in with a hat|1]")
    document.mentions[0].parts, document.mentions[0].head = [(0, 2), (4, 7)], 1
    assert document.entities[0].name == "A man"


def test_type_and_link_are_those_of_most_mentions_that_have_one():
    document = annotated("[Jordan|1:place:Jordan] won. [He|1:person] ran. [He|1:person] sat.")
    (entity,) = document.entities
    assert (entity.type, entity.link) == ("person", "Jordan")


def test_the_representative_settles_a_tie():
    assert annotated("[It|1:object] is [Norvik|1:organization].").entities[0].type == "organization"


def test_an_id_across_documents_is_kept_and_shown():
    document = annotated("[Telora|1] grew.")
    document.mentions[0].entity = "NIL7"
    assert repr(document.entities) == "[Entity('Telora', id='NIL7', mentions=['Telora'])]"


def test_mentions_without_clusters_stand_alone_unless_they_share_a_link():
    document = annotated("[Ada|::Q1] met [Bo|] and [Bo|0] and [Bo|] and [Lovelace|::Q1].")
    assert [len(entity.mentions) for entity in document.entities] == [2, 1, 1, 1]


def test_entities_follow_changes_to_the_mentions():
    document = annotated("[Ada|1] met [Bo|2].")
    assert len(document.entities) == 2
    document.mentions[1].cluster = 1
    assert len(document.entities) == 1


def test_an_empty_text_has_no_entities():
    assert from_text("").entities == []
