"""YOLO: a text file of boxes or polygons for each photo, in units of 0 to 1."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from relsage.errors import InputError, LimitError
from relsage.formats.decoding import located, look_up, read_lines
from relsage.formats.scenes.masks import from_polygons, polygon_box
from relsage.scene import MAX_OBJECTS, Scene, SceneObject, to_box

if TYPE_CHECKING:
    from relsage.images import PhotoFolder

MAX_YAML_BYTES = 1 << 20
NAME_FILES = ("data.yaml", "data.yml", "dataset.yaml", "classes.txt")


class Dataset(msgspec.Struct):
    names: list[str] | dict[int, str]
    kpt_shape: Any = None  # present when each box is followed by keypoints


def names_file(path: Path) -> Path | None:
    """The file of class names that governs a label file or folder, at most three folders up."""
    if path.suffix.lower() in (".yaml", ".yml"):
        return path
    folders = [path, *path.absolute().parents[:3]]
    files = (folder / name for folder in folders for name in NAME_FILES)
    return next((file for file in files if file.is_file()), None)


def label_files(path: Path) -> list[Path]:
    """The label files that a dataset's YAML, a folder or one such file stands for."""
    if path.suffix.lower() == ".txt":
        return [path]
    folder = path if path.is_dir() else path.parent
    files = [
        file
        for file in sorted(folder.rglob("*.[tT][xX][tT]"))
        if not file.name.lower().startswith((".", "readme", "license", "classes.txt"))
    ]
    return [file for file in files if "labels" in file.relative_to(folder).parts] or files


def files_read(path: Path) -> Iterator[Path | None]:
    from relsage.images import list_photos

    yield names_file(path)
    yield from label_files(path)
    yield from list_photos([_photos_beside(path)])


def read(path: Path, images: str | Path | None) -> Iterator[Scene]:
    from relsage.images import PhotoFolder, image_size, list_photos

    dataset = _dataset(path)
    files = label_files(path)
    photos = PhotoFolder(images or _photos_beside(path))
    labeled: dict[Path, Path | None] = {}
    for file in files:
        photo = _photo_of(file, photos)
        if (other := labeled.setdefault(photo, file)) != file:
            raise InputError(f"{other} and {file} are both for the photo {photo}")
    if path.suffix.lower() != ".txt":
        # A photo without a file has no objects, unless it is in another split's folder.
        folders = {photo.parent for photo in labeled}
        for photo in list_photos([photos.folder]):
            if photo.parent in folders or not folders:
                labeled.setdefault(photo, None)
    for photo, labels in sorted(labeled.items()):
        width, height = size = image_size(photo)
        objects = [] if labels is None else _objects(labels, dataset, size)
        image = photo.relative_to(photos.folder).as_posix()
        yield Scene(image=image, width=width, height=height, objects=objects)


def _dataset(path: Path) -> Dataset:
    import yaml

    file = names_file(path)
    if file is None:
        raise InputError("YOLO labels need data.yaml or classes.txt, in their folder or above it")
    with located(file.name):
        if file.stat().st_size > MAX_YAML_BYTES:
            raise LimitError(f"over the limit of {MAX_YAML_BYTES >> 20} MB")
        text = "".join(read_lines(file))
        if file.suffix == ".txt":
            return Dataset([name.strip() for name in text.strip().split("\n")])
        try:
            # This loader makes only strings, so a class called `on` or `no` keeps its name.
            return msgspec.convert(yaml.load(text, yaml.BaseLoader), Dataset, strict=False)
        except yaml.YAMLError as error:
            raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from error


def _photos_beside(path: Path) -> Path:
    folder = (path if path.is_dir() else path.parent).absolute()
    return next(
        (twin for twin in (_twin(folder), folder / "images") if twin != folder and twin.is_dir()),
        folder,
    )


def _twin(path: Path) -> Path:
    """The path with its last `labels` changed to `images`, as YOLO lays datasets out."""
    before, found, after = f"{path.as_posix()}/".rpartition("/labels/")
    return Path(f"{before}/images/{after}") if found else path


def _photo_of(file: Path, photos: "PhotoFolder") -> Path:
    twin = _twin(file.absolute())
    if twin.is_relative_to(photos.folder.absolute()):
        name = twin.relative_to(photos.folder.absolute())
        # Splits may repeat a name, so first try the very place where the photo belongs.
        for suffix in (".jpg", ".png", ".jpeg"):
            if (photo := photos.folder / name.with_suffix(suffix)).is_file():
                return photo
    if found := photos.get(f"{twin.parent.name}/{file.stem}.jpg"):
        return found
    raise InputError(f"{file.name}: no photo in {photos.folder} to give its size; see --images")


def _objects(file: Path, dataset: Dataset, size: tuple[int, int]) -> list[SceneObject]:
    objects = []
    with located(file.name):
        for number, line in enumerate(read_lines(file), 1):
            if line.strip():
                with located(f"line {number}"):
                    objects.append(_object(line, dataset, size))
            if len(objects) > MAX_OBJECTS:
                raise LimitError(f"over the limit of {MAX_OBJECTS} objects in one scene")
    return objects


def _object(line: str, dataset: Dataset, size: tuple[int, int]) -> SceneObject:
    try:
        category, *numbers = map(float, line.split()[: 5 if dataset.kpt_shape else None])
    except ValueError:
        category, numbers = 0.0, []
    if len(numbers) < 4 or not category.is_integer():
        raise InputError(f"expected `class cx cy w h` or a polygon, not {line.strip()[:60]!r}")
    score = numbers.pop() if len(numbers) % 2 else None
    if strays := [number for number in numbers if not -0.5 <= number <= 1.5]:
        raise InputError(f"YOLO's coordinates are from 0 to 1, not {strays[0]}")
    label = look_up(dataset.names, int(category), "class")
    if len(numbers) == 4:
        return SceneObject(label, to_box(numbers, "cxcywh", size), score)
    polygon = [number * size[position % 2] for position, number in enumerate(numbers)]
    return SceneObject(label, polygon_box(polygon), score, from_polygons([polygon], *size))
