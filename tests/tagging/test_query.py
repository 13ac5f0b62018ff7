import pytest

from relsage.errors import InputError
from relsage.scene import Scene, SceneObject
from relsage.search.reading import read_query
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
        ("big zorblax on street", ("zorblax", "on", "street")),
        ("person stand, on, street", ("person stand", "on", "street")),
    ],
)
def test_words_are_split_where_a_reader_would(text, parts):
    (subject,) = read_query(text, LABELS, PREDICATES, open_labels=True).things
    (link,) = subject.links
    assert (
        tuple("".join(x) or "*" for x in (subject.labels, link.predicates, link.other.labels))
        == parts
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("person rdie horse", "'rdie'; the nearest are 'ride'"),
        (", ,", "names nothing"),
        ("", "names nothing"),
    ],
)
def test_a_query_that_cannot_be_answered_says_why(model, text, message):
    with pytest.raises(InputError, match=message):
        find([], text, model)


def test_it_reads_linked_and_negated_queries(model):
    scenes = list(map(stable_scene, range(4)))
    scenes[2] = scenes[2].replace(objects=scenes[2].objects[:2], relations=[])
    first = find(scenes, "someone riding a horse and wearing a hat", model)[0]
    assert (first.image, {r.predicate for r in first.relations}) == ("000.png", {"ride", "wear"})
    assert find(scenes, "a man not wearing a hat", model)[0].image == "002.png"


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
