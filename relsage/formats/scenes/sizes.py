"""Image sizes, from the folder of photos that the user names."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from relsage.errors import InputError
from relsage.formats.decoding import located
from relsage.images import PhotoFolder, size_and_orientation
from relsage.scene import Mask, Scene, SceneObject, to_box

_SLACK = 0.02  # boxes are often drawn a little over the edge


class _Pictured(NamedTuple):
    """A scene, and its photo's upright size and EXIF orientation."""

    scene: Scene
    size: tuple[int, int] | None
    orientation: int = 1

    @property
    def states_stored_size(self) -> bool:
        stated = self.scene.width, self.scene.height
        return self.orientation >= 5 and self.size == stated[::-1] != stated


def with_sizes(
    scenes: Iterable[Scene], photos: PhotoFolder, notes: dict[str, list[str]]
) -> Iterator[Scene]:
    """Fill in each scene's size, or check it. A scene whose photo is not there is left as it is.

    A tool may state the size of a photo before its EXIF turn, with boxes from before or after it.
    All the boxes of such photos then show which.
    """
    pictured = (_pictured(scene, photos) for scene in scenes)
    for first in pictured:
        if first.states_stored_size:
            break
        yield _sized(first)
    else:
        return
    rest = list(chain([first], pictured))
    upright = _are_upright([each.scene for each in rest if each.states_stored_size])
    for each in rest:
        if each.states_stored_size:
            what = "its masks are left out" if upright else "its boxes are turned with it"
            if upright and not any(thing.mask for thing in each.scene.objects):
                what = "its boxes are taken as upright"
            notes[f"a size is from before the photo's EXIF turn, and {what}"].append(
                each.scene.image
            )
            each = each._replace(scene=_made_upright(each, upright))
        yield _sized(each)


def _pictured(scene: Scene, photos: PhotoFolder) -> _Pictured:
    with located(f"image {scene.image!r}"):
        photo = photos.get(scene.image)
        return _Pictured(scene, *size_and_orientation(photo)) if photo else _Pictured(scene, None)


def _sized(pictured: _Pictured) -> Scene:
    scene, size, _ = pictured
    if size is None:
        return scene
    width, height = size
    with located(f"image {scene.image!r}"):
        if scene.width not in (None, width) or scene.height not in (None, height):
            raise InputError(
                f"its size is given as {scene.width} × {scene.height}, but the photo is "
                f"{width} × {height}"
            )
        sides = [side for thing in scene.objects for side in thing.box]
        if max(sides, default=0) <= 1 and any(side % 1 for side in sides):
            raise InputError("its boxes are in units of 0 to 1, and should be in pixels")
        is_stated = (scene.width, scene.height) == size
        return scene if is_stated else scene.replace(width=width, height=height)


def _are_upright(scenes: list[Scene]) -> bool:
    fit_upright = all(_fits(scene, scene.height, scene.width) for scene in scenes)
    fit_stored = all(_fits(scene, scene.width, scene.height) for scene in scenes)
    if fit_upright == fit_stored and any(scene.objects for scene in scenes):
        width, height = scenes[0].width, scenes[0].height
        raise InputError(
            f"image {scenes[0].image!r}: its size is given as {width} × {height}, but the photo is "
            f"{height} × {width} when upright, and the boxes do not show which they were drawn "
            "on; if on the upright photo, correct the size"
        )
    return fit_upright


def _fits(scene: Scene, width: int | None, height: int | None) -> bool:
    right, bottom = ((side or 0) * (1 + _SLACK) for side in (width, height))
    return all(thing.box[2] <= right and thing.box[3] <= bottom for thing in scene.objects)


def _made_upright(pictured: _Pictured, boxes_are: bool) -> Scene:
    scene = pictured.scene
    objects = [
        replace(thing, mask=None) if boxes_are else _turned(thing, pictured)
        for thing in scene.objects
    ]
    return scene.replace(width=scene.height, height=scene.width, objects=objects)


def _turned(thing: SceneObject, pictured: _Pictured) -> SceneObject:
    """Orientations 5 to 8 swap the axes, and then mirror neither, one or both."""
    width, height = pictured.size or (0, 0)
    across, down = pictured.orientation in (6, 7), pictured.orientation in (7, 8)
    y0, x0, y1, x1 = thing.box
    x0, x1 = (width - x1, width - x0) if across else (x0, x1)
    y0, y1 = (height - y1, height - y0) if down else (y0, y1)
    mirrored = [axis for axis, is_mirrored in enumerate((down, across)) if is_mirrored]
    mask = thing.mask and Mask.from_array(np.flip(thing.mask.to_array().T, tuple(mirrored)))
    return replace(thing, box=to_box((x0, y0, x1, y1), "xyxy"), mask=mask)
