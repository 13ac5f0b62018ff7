"""Picking out the one scene, and the one pair in it, that a user asks about."""

from itertools import islice
from pathlib import Path, PurePath
from typing import Unpack

from relsage.errors import InputError
from relsage.formats import ReadOptions, stream_scenes
from relsage.lexicon.matching import covers, nearest_labels
from relsage.relations import RelationModel, Request
from relsage.scene import Relation, Scene, word_key


def choose_scene(
    model: RelationModel,
    data: Path,
    image: str | None,
    images: Path | None,
    **reading: Unpack[ReadOptions],
) -> Scene:
    """The scene of a photo, or the one in a data file that `image` names."""
    from relsage.images import SUFFIXES

    if data.suffix.lower() in SUFFIXES:
        from relsage.tagging.tagger import Tagger

        return Tagger(model).tag(data)
    scenes = stream_scenes(data, images=images, **reading)
    found = list(islice(scenes, 2)) if image is None else [s for s in scenes if _named(s, image)]
    found = [scene for scene in found if scene.image == image][:1] or found
    if not found:
        raise InputError(f"{data}: has no image" + (f" called {image!r}" if image else ""))
    if len(found) > 1:
        raise InputError(f"{data}: say which image, as in --image {found[0].image!r}")
    if images is not None and model.has_shapes:
        from relsage.detection import add_masks

        return next(add_masks(found, images))
    return found[0]


def choose_pair(
    model: RelationModel, scene: Scene, subject: str | None, object_: str | None, request: Request
) -> tuple[tuple[int, int], str | None]:
    """The first line of the summary that fits, or else the best pair that does; and its predicate.

    An end is a position, a label, or None for any.
    """
    subjects, objects = _fitting(scene, subject), _fitting(scene, object_)

    def fits(relation: Relation) -> bool:
        return relation.subject in subjects and relation.object in objects

    lines = [] if request.not_for_summary else model.summarize(scene, request).relations
    for line in filter(fits, lines):
        return (line.subject, line.object), line.predicate
    if len(subjects) == len(objects) == 1 and (subject or object_):
        return (subjects[0], objects[0]), None
    for relation in filter(fits, model.predict(scene, request).relations):
        return (relation.subject, relation.object), None
    raise InputError(f"{scene.image or 'the scene'} has no such pair of objects to explain")


def _named(scene: Scene, image: str) -> bool:
    return image in (scene.image, PurePath(scene.image).name, PurePath(scene.image).stem)


def _fitting(scene: Scene, end: str | None) -> list[int]:
    if end is not None and end.isdecimal():
        return [int(end)]
    labels = [word_key(thing.label) for thing in scene.objects]
    found = [n for n, label in enumerate(labels) if end is None or covers(word_key(end), label)]
    if end is not None and not found:
        raise InputError(
            f"{scene.image or 'the scene'} has no {end!r}; "
            f"the nearest labels are: {nearest_labels(end, labels)}"
        )
    return found
