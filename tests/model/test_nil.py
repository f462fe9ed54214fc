import pickle

import pytest

from annotated import marked
from mtsp.metrics import score
from mtsp.model.nil import NilClusterer


def assigned(*markups, clusterer=None, **options):
    clusterer = clusterer or NilClusterer()
    return [clusterer.assign(marked(m, id=str(at), **options)) for at, m in enumerate(markups)]


def ids(*names, neighbour=False, **options):
    """The entity of each `name/type`, each in a document of its own."""
    place = " in [Quillmere]1/place" if neighbour else ""
    markups = ("We saw [{}]0/{}".format(*name.split("/")) + place for name in names)
    return [document.mentions[0].entity for document in assigned(*markups, **options)]


@pytest.mark.parametrize(
    "names",
    [
        ("Anouk Tarrowby/person", "Dr. Anouk Tarrowby/person"),
        ("Zoë Pellam/person", "ZOE PELLAM/person"),
        ("Jory Pellam/person", "Jory K. Pellam/person"),
        ("the Gannet Ropeworks/organization", "Gannet Ropeworks Ltd./organization"),
        ("Wrenfield/organization", "Wrenfield/"),
    ],
)
def test_forms_of_one_name_are_one_entity(names):
    assert len(set(ids(*names))) == 1


@pytest.mark.parametrize(
    "names",
    [
        ("Jory Pellam/person", "Edric Pellam/person"),
        ("Jory K. Pellam/person", "Jory T. Pellam/person"),
        ("Mr. Pellam/person", "Mrs. Pellam/person"),
        ("Wrenfield/place", "Wrenfield/organization"),
        ("the company/organization", "the company/organization"),
        ("her/person", "her/person"),
        ("Monday/time", "Monday/time"),
        ("Monday/", "Monday/"),
    ],
)
def test_what_only_looks_alike_stays_apart(names):
    assert len(set(ids(*names, neighbour=True))) == 2


@pytest.mark.parametrize(
    "names",
    [
        ("Jory Pellam/person", "Pellam/person"),
        ("Pellam/person", "Jory Pellam/person"),
        ("Mirren/person", "Mirren/person"),
        ("the Guild of Rope Makers/organization", "GRM/organization"),
        ("G.R.M./organization", "the Guild of Rope Makers/organization"),
    ],
)
def test_a_short_name_needs_another_name_in_common(names):
    assert len(set(ids(*names))) == 2
    assert len(set(ids(*names, neighbour=True))) == 1


def test_a_surname_that_fits_two_people_joins_neither():
    found = ids("Jory Pellam/person", "Edric Pellam/person", "Pellam/person", neighbour=True)
    assert len(set(found)) == 3


def test_a_surname_does_not_bridge_two_people():
    found = ids("Pellam/person", "Jory Pellam/person", "Edric Pellam/person", neighbour=True)
    assert found[0] == found[1] != found[2]


def test_a_chain_shares_its_id_and_a_link_is_its_own_id():
    (document,) = assigned("[Ada]0/person/A met [Jory Pellam]1/person . [She]0/person paid [him]1")
    assert [m.entity for m in document.mentions] == ["A", "NIL00001", "A", "NIL00001"]


def test_a_documents_own_coreference_is_respected():
    markup = "We saw [Jory Pellam]{}/person and [Jory Pellam]{}/person"
    (apart,) = assigned(markup.format(0, 1))
    (unresolved,) = assigned(markup.format("", ""), tasks=["type"])
    assert len({m.entity for m in apart.mentions}) == 2
    assert len({m.entity for m in unresolved.mentions}) == 1


def test_ids_that_the_input_came_with_are_not_read():
    document = marked("We saw [a dog] and [a cat]", tasks=[])
    for mention in document.mentions:
        mention.entity = "gold"
    assert [m.entity for m in NilClusterer().assign(document).mentions] == ["NIL00001", "NIL00002"]


def test_the_state_stops_growing_at_its_capacity():
    clusterer, sizes = NilClusterer(capacity=20), []
    for batch in (1, 2):
        ids(*(f"Firm{batch}x{n:03}/organization" for n in range(300)), clusterer=clusterer)
        sizes.append(len(pickle.dumps(clusterer)))
    assert sizes[0] == sizes[1]


def test_clustering_raises_cross_document_ceafm():
    markups = [
        "[Anouk Tarrowby]0/person runs [Wrenfield Optics]1/organization . [She]0/person sings",
        "[Wrenfield Optics Ltd]0/organization thanked [Tarrowby]1/person",
    ]
    gold, plain = ([marked(m, id=str(at)) for at, m in enumerate(markups)] for _ in range(2))
    for mention, entity in zip((m for d in gold for m in d.mentions), "ABABA", strict=True):
        mention.entity = entity
    assert score(gold, plain)["cross_document.ceafm.f1"] == pytest.approx(60)
    assert score(gold, assigned(*markups))["cross_document.ceafm.f1"] == pytest.approx(100)
