import pytest

from relsage.errors import InputError
from relsage.scene import Scene, SceneObject
from relsage.search.query import Query
from relsage.tagging import find
from tests.tagging.support import stable_scene

LABELS = {"person", "traffic light", "street", "bench", "car"}
PREDICATES = {"on", "sit on", "next to", "carry", "ride", "in the front of", "in"}


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("forklift carry pallet", ("forklift", "carry", "pallet")),
        ("Person  SIT on *", ("person", "sit on", "*")),
        ("* * *", ("*", "*", "*")),
        ("traffic light in the front of person", ("traffic light", "in the front of", "person")),
        ("* * traffic_light", ("*", "*", "traffic light")),
        ("pallet jack next to fire engine", ("pallet jack", "next to", "fire engine")),
        ("pallet jack carry box", ("pallet jack", "carry", "box")),
        ("big zorblax on street", ("big zorblax", "on", "street")),
        ("person stand, on, street", ("person stand", "on", "street")),
    ],
)
def test_words_are_split_where_a_reader_would(text, parts):
    assert Query.parse(text, LABELS, PREDICATES) == parts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("forklift carries pallet", "'carries'; the nearest are 'carry'"),
        ("person riding *", "nearest are 'ride'"),
        ("person sitting on bench", "'sitting on'; the nearest are 'sit on'"),
        ("person ride", "SUBJECT PREDICATE OBJECT"),
        ("a, , b", "SUBJECT PREDICATE OBJECT"),
        ("", "SUBJECT PREDICATE OBJECT"),
    ],
)
def test_a_query_that_cannot_be_answered_says_why(text, message):
    with pytest.raises(InputError, match=message):
        Query.parse(text, LABELS, PREDICATES)


def test_scenes_are_scored_before_any_cut_and_listed_best_first(model):
    scenes = [*map(stable_scene, range(6)), Scene(objects=[SceneObject("hat", (0, 0, 1, 1))])]
    found = find(scenes, "person ride horses", model, k=1, top=1)
    scores = [scene.relations[0].score for scene in found]
    assert scores == sorted(scores, reverse=True)
    assert {scene.image for scene in found[:3]} == {"000.png", "002.png", "004.png"}
    # Where the person stands beside the horse, `ride` is not the first answer, and still counts.
    expected = {
        scene.image: [one]
        for scene in model.predict_many(scenes, k=None)
        for one in scene.relations
        if (one.subject, one.predicate, one.object) == (0, "ride", 1)
    }
    assert len(expected) > 3
    assert {scene.image: scene.relations for scene in found} == expected
    assert len(find(scenes, "person ride horse", model, min_score=0.5)) == 3


def test_any_predicate_gives_the_best_of_each_pair(model):
    (scene,) = find([stable_scene(1)], "person * *", model)
    assert {(one.predicate, one.object) for one in scene.relations} == {("next to", 1), ("wear", 2)}
