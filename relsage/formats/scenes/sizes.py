"""Image sizes, from the folder of photos that the user names."""

from collections.abc import Iterable, Iterator

from relsage.errors import InputError
from relsage.formats.decoding import located
from relsage.images import PhotoFolder, image_size
from relsage.scene import Scene


def with_sizes(scenes: Iterable[Scene], photos: PhotoFolder) -> Iterator[Scene]:
    """Fill in each scene's size, or check it. A scene whose photo is not there is left as it is."""
    for scene in scenes:
        with located(f"image {scene.image!r}"):
            if photo := photos.get(scene.image):
                scene = _sized(scene, *image_size(photo))
        yield scene


def _sized(scene: Scene, width: int, height: int) -> Scene:
    if scene.width not in (None, width) or scene.height not in (None, height):
        turned = (scene.height, scene.width) == (width, height)
        raise InputError(
            f"its size is given as {scene.width} × {scene.height}, but the photo is "
            f"{width} × {height}" + (" when upright, the frame that boxes use" if turned else "")
        )
    sides = [side for thing in scene.objects for side in thing.box]
    if max(sides, default=0) <= 1 and any(side % 1 for side in sides):
        raise InputError("its boxes are in units of 0 to 1, and should be in pixels")
    return scene.replace(width=width, height=height)
