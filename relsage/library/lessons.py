"""A user's corrections to one photo, and the scene that they make of it.

Objects keep their positions for good. One that is deleted, or is not yet drawn, has a score of 0.
"""

from collections.abc import Iterable
from typing import Literal

import msgspec

from relsage.scene import Box, Relation, Scene, SceneObject

Pair = tuple[int, int]


class Lesson(msgspec.Struct, frozen=True, omit_defaults=True):
    """`relate` and `unrelate` are of two objects; `set` and `delete` of the subject alone."""

    kind: Literal["relate", "unrelate", "set", "delete"]
    subject: int
    object: int | None = None
    predicate: str | None = None
    label: str | None = None
    box: Box | None = None
    words: str = ""  # what it says, for a list
    example: Scene | None = None  # what the model is taught; it outlives the photo

    @property
    def pair(self) -> Pair:
        return self.subject, self.subject if self.object is None else self.object


def corrected(found: Scene, lessons: Iterable[Lesson]) -> Scene:
    """With the objects as corrected. Its relations are the certain ones: stated, or taught."""
    objects, relations, unrelated = list(found.objects), found.relations, found.unrelated
    for lesson in lessons:
        ends, thing = {*lesson.pair}, objects[lesson.subject]
        if lesson.kind != "unrelate":
            for end in ends:
                _drop_other_readings(objects, end)
        if lesson.kind == "delete":
            objects[lesson.subject] = msgspec.structs.replace(thing, score=0.0)
        elif lesson.kind == "set":
            box, mask = (lesson.box, None) if lesson.box else (thing.box, thing.mask)
            objects[lesson.subject] = SceneObject(
                lesson.label or thing.label, box, None, mask, thing.extras
            )
        else:
            relations = [r for r in relations if {r.subject, r.object} != ends]
            unrelated = [pair for pair in unrelated if {*pair} != ends]
        if lesson.kind == "unrelate":
            unrelated = [*unrelated, lesson.pair]
        elif lesson.predicate:
            relations = [Relation(lesson.subject, lesson.predicate, lesson.pair[1]), *relations]
            for end in ends:
                objects[end] = msgspec.structs.replace(objects[end], score=None)
    gone = {place for place, thing in enumerate(objects) if thing.score == 0}
    relations = [r for r in relations if gone.isdisjoint((r.subject, r.object))]
    return found.replace(objects=objects, relations=relations, unrelated=unrelated)


def without_deleted(scene: Scene) -> Scene:
    """For a file, where positions need not last."""
    kept = [place for place, thing in enumerate(scene.objects) if thing.score != 0]
    places = {old: new for new, old in enumerate(kept)}
    relations = [
        msgspec.structs.replace(r, subject=places[r.subject], object=places[r.object])
        for r in scene.relations
    ]
    unrelated = [(places[a], places[b]) for a, b in scene.unrelated if a in places and b in places]
    return scene.replace(
        objects=[scene.objects[n] for n in kept], relations=relations, unrelated=unrelated
    )


def _drop_other_readings(objects: list[SceneObject], place: int) -> None:
    for other, thing in enumerate(objects):
        if other != place and thing.score and thing.box == objects[place].box:
            objects[other] = msgspec.structs.replace(thing, score=0.0)
