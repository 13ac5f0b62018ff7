from relsage.scene import Relation, Scene, SceneObject
from relsage.scene.shortlist import shortlist

OBJECTS = [SceneObject(label, (0, 0, 1, 1)) for label in ("person", "shirt", "Person", "shirt")]


def test_repeats_mirrors_and_faint_relations_are_left_out():
    best = Relation(0, "wear", 1, 0.9)
    second_predicate = Relation(0, "has", 1, 0.3)
    same_words = Relation(2, "wear", 3, 0.8)
    mirror = Relation(1, "on", 0, 0.7)
    faint = Relation(0, "near", 2, 0.001)
    scene = Scene(objects=OBJECTS, relations=[faint, second_predicate, mirror, same_words, best])
    assert shortlist(scene) == [best, second_predicate]
    assert shortlist(scene, 1) == [best]
    assert shortlist(scene, 1, whole=True) == [best, same_words, mirror, second_predicate, faint]


def test_a_pair_taught_as_unrelated_is_never_listed():
    scene = Scene(objects=OBJECTS, relations=[Relation(0, "wear", 1, 0.0)])
    assert shortlist(scene) == shortlist(scene, whole=True) == []


def test_annotations_keep_their_order():
    relations = [Relation(2, "near", 0), Relation(0, "wear", 1)]
    assert shortlist(Scene(objects=OBJECTS, relations=relations)) == relations
