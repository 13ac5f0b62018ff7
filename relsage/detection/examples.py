"""Annotated photos, as a detector is trained and scored on them."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relsage.errors import InputError
from relsage.images import PhotoFolder, image_size
from relsage.scene import Scene, SceneObject, word_key
from relsage.scene.guesses import refuse_guesses

log = logging.getLogger("relsage")


class Example(NamedTuple):
    photo: Path
    objects: list[SceneObject]


def photo_of(scene: Scene, photos: PhotoFolder) -> Path:
    """A scene's photo, which must be of the size that the scene states."""
    path = photos.find(scene.image)
    width, height = image_size(path)
    if (scene.width or width, scene.height or height) != (width, height):
        raise InputError(
            f"{path}: is {width} × {height}, but annotated as {scene.width} × {scene.height}"
        )
    return path


def gather_examples(
    scenes: Iterable[Scene], images: str | Path, *, accept_guesses: bool = False
) -> list[Example]:
    """The scenes that have boxes, clipped to their photos. Every photo is looked for now."""
    photos = PhotoFolder(images)
    examples, total = [], 0
    for scene in scenes:
        total += 1
        if not accept_guesses:
            refuse_guesses(scene, "boxes", scene.objects)
        if scene.objects:
            photo = photo_of(scene, photos)
            if objects := _clipped(scene.objects, image_size(photo)):
                examples.append(Example(photo, objects))
    if not examples:
        raise InputError("the data has no boxes")
    if total > len(examples):
        log.info("left out %d of %d photos, which have no boxes", total - len(examples), total)
    return examples


def _clipped(objects: list[SceneObject], size: tuple[int, int]) -> list[SceneObject]:
    boxes = np.clip([thing.box for thing in objects], 0, size * 2)
    return [
        SceneObject(word_key(thing.label), tuple(box))
        for thing, box in zip(objects, boxes, strict=True)
        if min(box[2:] - box[:2]) >= 1
    ]
