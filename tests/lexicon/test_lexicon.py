import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relsage.errors import InputError
from relsage.lexicon import choose_sense, kinship, kinships, senses, singular

MEANINGS = {
    "pony": "pony.n.01",
    "Sofas": "sofa.n.01",
    "couch": "sofa.n.01",
    "traffic_light": "traffic_light.n.01",
    "Traffic-Lights": "traffic_light.n.01",
    "tv": "television_receiver.n.01",
    "potted plants": "pot_plant.n.01",
    "men": "man.n.01",
    "people": "person.n.01",
    "knives": "knife.n.01",
    "hands": "hand.n.01",
    "glasses": "spectacles.n.01",
    "wine glasses": "wineglass.n.01",
    "shorts": "short_pants.n.01",
    "pants": "trouser.n.01",
    "red forklift": "forklift.n.01",
    "big red fire trucks": "fire_engine.n.01",
    "blue jacket": "jacket.n.01",
    "cup of coffee": "cup.n.01",
    "skate board": "skateboard.n.01",
    "sky-other-merged": "sky.n.01",
    "wall-brick": "wall.n.01",
    "floor-wood": "floor.n.01",
    "wall-clock": "wall_clock.n.01",
    "person 2": "person.n.01",
    "Café": "cafe.n.01",
    "Bat (Animal)": "bat.n.01",
    "monitor": "monitor.n.04",
    "kite": "kite.n.03",
    "tie": "necktie.n.01",
    "van": "van.n.05",
    "plant": "plant.n.02",
}


@pytest.mark.parametrize(("label", "name"), MEANINGS.items())
def test_the_likeliest_sense(label, name):
    assert choose_sense(label, None).name == name


@pytest.mark.parametrize("label", ["", "zorblax", "red zorblax", "17", "=1+1", "(", "馬"])
def test_unknown_labels_have_no_sense(label):
    assert (senses(label), choose_sense(label, None)) == ([], None)


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Sofas", "sofa"),
        ("red_buses", "red bus"),
        ("ponies", "pony"),
        ("women", "woman"),
        ("bookshelves", "bookshelf"),
        ("T-shirts", "t-shirt"),
        ("wine glasses", "wine glass"),
        *((same, same) for same in ("glasses", "shorts", "pants", "bus", "grass", "zorblax")),
    ],
)
def test_singular(label, expected):
    assert singular(label) == expected


def test_a_sense_is_chosen_by_name():
    assert choose_sense("bat", "Bat.n.01") in senses("bat")[1:]
    assert choose_sense("zorblax", "truck.n.01") == senses("truck")[0]
    with pytest.raises(InputError, match=r"bat\.n\.05 \(a club.*bat\.n\.01 \(nocturnal"):
        choose_sense("bat", "bat.n.99")


@pytest.mark.parametrize(
    ("label", "nearest"),
    [
        *(("pony", "horse"), ("couch", "sofa"), ("man", "person"), ("skier", "person")),
        *(("forklift", "truck"), ("puppy", "dog"), ("sneaker", "shoe"), ("oak", "tree")),
        ("apple", "pizza"),
    ],
)
def test_the_nearest_kin(label, nearest):
    known = ["person", "horse", "dog", "sofa", "table", "truck", "boat", "shoe", "hat", "tree"]
    known += ["pizza", "paper"]
    scores = kinships(choose_sense(label), [choose_sense(other) for other in known])
    assert known[scores.argmax()] == nearest


@given(st.lists(st.sampled_from(list(MEANINGS)).map(choose_sense), min_size=1, max_size=6))
def test_kinship_is_symmetric_and_the_same_in_bulk(some):
    first = some[0]
    one_by_one = [kinship(other, first) for other in some]
    assert kinships(first, [*some, None]).tolist() == pytest.approx([*one_by_one, 0])
    assert all(0 <= value <= 1 for value in one_by_one)
    assert [value == 1 for value in one_by_one] == [other == first for other in some]


@given(st.text(max_size=30))
def test_any_text_is_a_label(text):
    assert all(choose_sense(text, sense.name) == sense for sense in senses(text))
    assert singular(singular(text)) == singular(text)


def test_every_label_of_vrd_and_coco_is_a_physical_thing_or_a_sign(data):
    from relsage.lexicon.table import lineage

    coco = json.loads((data / "coco/instances_train2017.json").read_text())["categories"]
    vrd = json.loads((data / "vrd/objects.json").read_text())
    for label in [*vrd, *(category["name"] for category in coco)]:
        kinds = lineage(choose_sense(label).name).keys()
        assert kinds & {"physical_entity.n.01", "sign.n.02", "signal.n.01"}, label
