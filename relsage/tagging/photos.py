"""The photos of a job, on this machine or behind a URI."""

import io
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from PIL import Image

from relsage.errors import InputError
from relsage.images import SUFFIXES, ImageSource, PhotoFolder, list_photos, read_image
from relsage.scene import Scene
from relsage.storage import remote

PhotoOf = Callable[[Scene], Image.Image | None]

DRAWN = ".relations.jpg"
"""How the pictures that relsage draws are named. In a folder, they are not taken for photos."""


class Photo(NamedTuple):
    place: str
    """A path or a URI, as the user gave it."""
    version: str
    """Changes when the file does."""


def gather_photos(places: Iterable[str]) -> list[Photo]:
    """The photos at these paths and URIs, folders included, each once."""
    photos: dict[str, Photo] = {}
    for place in places:
        listed = _remote_photos(place) if remote.is_uri(place) else _local_photos(place)
        empty = True
        for photo in listed:
            if photo.place == place or not photo.place.endswith(DRAWN):
                photos[photo.place], empty = photo, False
        if empty:
            raise InputError(f"{place}: no photos in this folder")
    return list(photos.values())


def read_photo(photo: ImageSource | Photo) -> Image.Image:
    source = photo.place if isinstance(photo, Photo) else photo
    if not (isinstance(source, str) and remote.is_uri(source)):
        return read_image(source)
    file = io.BytesIO(remote.download(source))
    file.name = source
    return read_image(file)


def name_of(photo: ImageSource | Photo) -> str:
    """What a photo's scene is called. JSON cannot hold a file name that is not Unicode."""
    source = photo.place if isinstance(photo, Photo) else photo
    names = source, getattr(source, "filename", None), getattr(source, "name", None)
    name = next((name for name in names if isinstance(name, str | os.PathLike)), "")
    return os.fsencode(name).decode(errors="backslashreplace")


def tagged_photos(photos: Iterable[Photo]) -> PhotoOf:
    """Reads again the photo that a scene was made from."""
    renamed = {name: photo.place for photo in photos if (name := name_of(photo)) != photo.place}
    return _or_none(lambda scene: read_photo(renamed.get(scene.image, scene.image)))


def photos_at(places: Mapping[str, str | None]) -> PhotoOf:
    """Reads a scene's photo from the place that is listed for its image, if any."""
    return _or_none(lambda scene: read_photo(place) if (place := places[scene.image]) else None)


def dataset_photos(data: Path, images: Path | None) -> PhotoOf:
    """Reads a scene's photo from `images`, or else from beside `data` or where the scene says."""
    if images is not None:
        folder = PhotoFolder(images)
        return _or_none(lambda scene: read_image(folder.find(scene.image)))

    def nearby(scene: Scene) -> Image.Image | None:
        paths = filter(os.path.isfile, (data.parent / scene.image, Path(scene.image)))
        return next(map(read_image, paths), None)

    return _or_none(nearby)


def file_version(path: str | Path) -> str:
    """Changes when the file does. A missing file has none, and is reported when it is read."""
    try:
        status = Path(path).stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def is_deleted(place: str) -> bool:
    return not (remote.exists(place) if remote.is_uri(place) else file_version(place))


def _or_none(read: PhotoOf) -> PhotoOf:
    """A scene can be shown without its photo, so one that is amiss only gets a remark."""

    def photo_of(scene: Scene) -> Image.Image | None:
        try:
            image = read(scene)
            if image and image.size != (scene.width or image.width, scene.height or image.height):
                raise InputError(f"{scene.image}: is not {scene.width} × {scene.height} as stated")
        except InputError as error:
            logging.getLogger("relsage").warning(f"{error}; shown without its photo")
            return None
        return image

    return photo_of


def _local_photos(place: str) -> Iterator[Photo]:
    return (Photo(str(path), file_version(path)) for path in list_photos([place]))


def _remote_photos(place: str) -> Iterator[Photo]:
    for uri, below, version in remote.list_files(place):
        if not below or ("/." not in below and PurePosixPath(below).suffix.lower() in SUFFIXES):
            yield Photo(uri, version)
