"""What a lesson does to its own photo, to the others and to the model."""

import pytest

from relsage import Library, Relation, Scene, SceneObject, write_scenes
from relsage.library import Lesson


def told(library, photo):
    return set(library.store.entry(photo).told.triples())


def rider(name, shift=0, *more):
    person, horse = (140 + shift, 40, 220 + shift, 230), (60 + shift, 130, 330 + shift, 380)
    things = [SceneObject("person", person, 0.9), SceneObject("horse", horse, 0.9), *more]
    return Scene(image=name, width=480, height=400, objects=things)


@pytest.fixture
def riders(tmp_path):
    """With `general`. The second photo's person is found twice."""
    twin = SceneObject("person", (150, 45, 228, 228), 0.6)
    scenes = [rider("a.jpg"), rider("b.jpg", 4, twin), rider("c.jpg", 60)]
    write_scenes(scenes, tmp_path / "boxes.jsonl")
    with Library(tmp_path / "riders.db") as library:
        library.index(tmp_path / "boxes.jsonl")
        yield library


def test_a_lesson_holds_on_its_photo_and_does_not_overrule_many_examples(riders):
    riders.teacher.correct(1, Lesson("relate", 0, 1, "behind", "ride"))
    assert told(riders, 1) == {("person", "behind", "horse")}
    list(riders.catch_up())
    assert told(riders, 2) == told(riders, 3) == {("person", "ride", "horse")}
    assert [hit.id for hit in riders.search("person riding horse")] in ([2, 3], [3, 2])


def test_a_new_predicate_takes_nothing_from_what_else_is_true(riders):
    before = riders.search("person riding horse").scores
    lessons = [rider(f"{n}.jpg", n).replace(relations=[Relation(0, "perch", 1)]) for n in range(10)]
    for lesson in lessons:
        riders.teacher.teach(lesson)
    list(riders.catch_up())
    assert told(riders, 3) == {("person", "perch", "horse")}
    assert riders.search("person riding horse").scores == pytest.approx(before, abs=0.02)


def test_a_rejected_relation_comes_back_neither_reversed_nor_for_a_twin(riders):
    receipt = riders.teacher.correct(2, Lesson("unrelate", 0, 1))
    list(riders.catch_up())
    assert told(riders, 2) == set()
    assert not riders.model.summarize(riders.store.entry(2).found).relations
    riders.teacher.undo(receipt.id)
    assert told(riders, 2) == {("person", "ride", "horse")}


def test_a_wrong_object_is_never_taught_as_geometry(riders):
    untaught = riders.model.triples
    riders.teacher.correct(1, Lesson("relate", 0, 1, "tame"))
    riders.teacher.correct(1, Lesson("set", 1, label="camel"))
    assert riders.model.triples - untaught == {("person", "tame", "camel")}
    riders.teacher.correct(1, Lesson("delete", 1))
    assert riders.model.triples == untaught


def test_a_lesson_on_a_common_label_does_not_make_it_more_interesting(riders):
    before = riders.model.sought_labels["horse"]
    riders.teacher.correct(1, Lesson("relate", 0, 1, "tame"))
    assert riders.model.sought_labels["horse"] >= before > 0


def test_taking_back_a_drawn_box_takes_back_what_was_said_of_it(library):
    before = told(library, 1)
    drawn = library.teacher.correct(1, Lesson("set", label="dog", box=(0, 0, 30, 30)))
    library.teacher.correct(1, Lesson("relate", 3, 1, "chase"))
    assert ("dog", "chase", "horse") in told(library, 1)
    library.teacher.undo(drawn.id)
    assert (told(library, 1), len(library.teacher)) == (before, 0)


def test_lessons_outlive_a_new_model_and_their_photo(library, photos, model):
    library.teacher.correct(1, Lesson("relate", 0, 1, "tame"))
    other = model.copy()
    other.teach([rider("x.jpg").replace(relations=[Relation(0, "lead", 1)])])
    library.index(photos, model=other)
    assert ("person", "tame", "horse") in told(library, 1)
    (photos / "000.png").unlink()
    library.index(photos)
    assert {"tame", "lead"} <= set(library.model.predicates)
