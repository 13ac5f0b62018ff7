"""A user's corrections to one photo, the scene that they make of it, and what they teach.

Objects keep their positions for good. One that is deleted, or is not yet drawn, has a score of 0.
"""

from collections.abc import Iterable
from itertools import product
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from relsage.scene import Box, Relation, Scene, SceneObject, word_key
from relsage.summary.objects import twins_of

Pair = tuple[int, int]
Word = Annotated[str, msgspec.Meta(min_length=1, max_length=100)]


class Lesson(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One correction. `subject` and `object` are positions among the photo's objects.

    `relate` takes both and a `predicate`, perhaps `instead_of` another; `unrelate` takes both.
    `set` gives the subject a `label`, a `box` or both, and without a subject adds an object.
    `delete` takes the subject.
    """

    kind: Literal["relate", "unrelate", "set", "delete"]
    subject: int = -1
    object: int = -1
    predicate: Word | None = None
    instead_of: str | None = None
    label: Word | None = None
    box: Box | None = None

    @property
    def is_of_pair(self) -> bool:
        return self.kind in ("relate", "unrelate")

    @property
    def ends(self) -> set[int]:
        return {self.subject, self.object} if self.is_of_pair else {self.subject}


class Taught(msgspec.Struct, frozen=True, omit_defaults=True):
    """A lesson as it is stored. One that came as a whole scene has only its example."""

    words: str
    lesson: Lesson | None = None
    example: Scene | None = None  # what the model is taught; it outlives the photo


def corrected(found: Scene, lessons: Iterable[Lesson]) -> Scene:
    """With the objects as corrected. Its relations are the certain ones: stated, or taught."""
    objects, relations, unrelated = list(found.objects), found.relations, found.unrelated
    for lesson in lessons:
        ends, thing = lesson.ends, objects[lesson.subject]
        if lesson.kind == "unrelate":
            relations = [r for r in relations if {r.subject, r.object} != ends]
            unrelated = list(dict.fromkeys([*unrelated, *_every_reading(objects, lesson)]))
            continue
        for twin in {twin for end in ends for twin in twins_of(objects, end)} - ends:
            objects[twin] = replace(objects[twin], score=0.0)
        if lesson.kind == "delete":
            objects[lesson.subject] = replace(thing, score=0.0)
        elif lesson.kind == "set":
            box, mask = (lesson.box, None) if lesson.box else (thing.box, thing.mask)
            label = lesson.label or thing.label
            objects[lesson.subject] = SceneObject(label, box, None, mask, thing.extras)
        else:
            outdated = {word_key(word or "") for word in (lesson.predicate, lesson.instead_of)}
            relations = [
                Relation(lesson.subject, lesson.predicate or "", lesson.object),
                *(
                    r
                    for r in relations
                    if {r.subject, r.object} != ends or word_key(r.predicate) not in outdated
                ),
            ]
            unrelated = [pair for pair in unrelated if {*pair} != ends]
            for end in ends:  # whoever relates them has seen them
                objects[end] = replace(objects[end], score=None)
    gone = {place for place, thing in enumerate(objects) if thing.score == 0}
    return found.replace(
        objects=objects,
        relations=[r for r in relations if gone.isdisjoint((r.subject, r.object))],
        unrelated=[pair for pair in unrelated if gone.isdisjoint(pair)],
    )


def example_of(lesson: Lesson, scene: Scene) -> Scene | None:
    """What a lesson teaches the model, now that the photo is corrected to `scene`.

    It follows later corrections of its objects, so a wrong object never teaches geometry.
    """
    pair, relations, unrelated = (lesson.subject, lesson.object), [], []
    if lesson.kind == "relate":
        relations = [r for r in scene.relations if (r.subject, r.object) == pair]
    elif lesson.kind == "unrelate" and pair in scene.unrelated:
        unrelated = [x for x in _every_reading(scene.objects, lesson) if x in scene.unrelated]
    if not (unrelated or any(r.predicate == lesson.predicate for r in relations)):
        return None
    return without_deleted(scene.replace(relations=relations, unrelated=unrelated, extras={}))


def without_deleted(scene: Scene) -> Scene:
    """For a file, where positions need not last."""
    kept = [place for place, thing in enumerate(scene.objects) if thing.score != 0]
    places = {old: new for new, old in enumerate(kept)}
    return scene.replace(
        objects=[scene.objects[place] for place in kept],
        relations=[
            replace(r, subject=places[r.subject], object=places[r.object]) for r in scene.relations
        ],
        unrelated=[(places[a], places[b]) for a, b in scene.unrelated],
    )


def _every_reading(objects: list[SceneObject], lesson: Lesson) -> list[Pair]:
    """The pair both ways round, and with any twin in an object's place."""
    subjects, others = ([end, *twins_of(objects, end)] for end in (lesson.subject, lesson.object))
    pairs = [(a, b) for a, b in product(subjects, others) if a != b]
    return [*pairs, *((b, a) for a, b in pairs)]
