"""YOLO datasets, as Ultralytics, Darknet, CVAT and Roboflow lay them out."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

import msgspec

from relsage.errors import InputError, LimitError
from relsage.formats.decoding import located, read_lines
from relsage.formats.scenes import unsupported, yolo_lines
from relsage.formats.scenes.source import Source
from relsage.formats.scenes.splits import split_in_folders
from relsage.scene import Scene

if TYPE_CHECKING:
    from relsage.images import PhotoFolder

MAX_YAML_BYTES = 1 << 20
NAME_FILES = (
    *("data.yaml", "data.yml", "dataset.yaml", "classes.txt"),
    *("obj.names", "classes.names", "_darknet.labels"),
)
_SETTINGS = (".yaml", ".yml", ".data")
_LABEL_LINE = re.compile(r"\s*-?\d\S*(\s+\S+){3}")
_PHOTO_LINE = re.compile(r".*\.(jpe?g|png|bmp|tiff?|webp|heic|avif)\s*$", re.IGNORECASE)

Places = str | list[str] | None
Pairs = dict[Path, Path | None]
"""Each photo's file of labels."""


class Dataset(msgspec.Struct, dict=True):
    names: list[str] | dict[int, str]
    path: str | None = None
    train: Places = None
    val: Places = None
    valid: Places = None
    validation: Places = None
    test: Places = None
    kpt_shape: tuple[int, int] | None = None

    @cached_property
    def classes(self) -> dict[int, str]:
        return self.names if isinstance(self.names, dict) else dict(enumerate(self.names))

    @property
    def splits(self) -> dict[str, list[str]]:
        """Each split's folders of photos, or lists of them."""
        given = {
            "train": self.train,
            "val": self.val or self.valid or self.validation,
            "test": self.test,
        }
        listed = {name: [v] if isinstance(v, str) else v for name, v in given.items() if v}
        return {name: places for name, places in listed.items() if places not in (["null"], ["~"])}


def recognizes(source: Source) -> bool:
    path = source.path
    if path.suffix.lower() == ".txt":
        first = _first_line(path)
        if unsupported.by_line(first) and not _LABEL_LINE.match(first):
            return False
        return not first or bool(re.match(r"\s*-?\d", first)) or _is_list(path)
    return path.suffix.lower() in _SETTINGS or path.is_dir()


def is_dataset(folder: Path) -> bool:
    return bool(_settings_in(folder) or (names_file(folder) and has_labels(folder)))


def has_labels(folder: Path) -> bool:
    return any(_LABEL_LINE.match(_first_line(file)) for file in _texts(folder))


def names_file(path: Path) -> Path | None:
    """The file of class names that governs a label file or folder, at most three folders up."""
    if path.suffix.lower() in _SETTINGS:
        return path
    folders = [path, *path.absolute().parents[:3]]
    files = (folder / name for folder in folders for name in NAME_FILES)
    return next((file for file in files if file.is_file()), None)


def read_dataset(file: Path) -> Dataset:
    import yaml

    with located(file.name):
        if file.stat().st_size > MAX_YAML_BYTES:
            raise LimitError(f"over the limit of {MAX_YAML_BYTES >> 20} MB")
        text = "".join(read_lines(file))
        if file.suffix.lower() not in _SETTINGS:
            return Dataset([name.strip() for name in text.strip().split("\n")])
        settings: Any
        if file.suffix.lower() == ".data":
            settings = dict(re.findall(r"^\s*(\w+)\s*=\s*(.*?)\s*$", text, re.MULTILINE))
        else:
            try:
                # This loader makes only strings, so a class called `on` or `no` keeps its name.
                settings = yaml.load(text, yaml.BaseLoader)
            except yaml.YAMLError as error:
                raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from error
        if isinstance(settings, dict) and isinstance(listed := settings.get("names"), str):
            found = _near(listed, [file.parent])
            if found is None or found.suffix.lower() in _SETTINGS:
                raise InputError(f"there is no file of class names {listed!r}")
            settings["names"] = read_dataset(found).names
        return msgspec.convert(settings, Dataset, strict=False)


def files_read(path: Path) -> Iterator[Path | None]:
    from relsage.images import list_photos

    yield names_file(path)
    folder = path if path.is_dir() else path.parent
    yield from folder.glob("*.names")
    if path.suffix.lower() != ".txt":
        yield from _texts(folder)
    yield from list_photos([_photos_beside(path)])
    search = _Search(Source(path))
    for photo, labels in search.pairs().items():
        yield from (photo, labels)
    yield from search.lists


def read(source: Source) -> Iterator[Scene]:
    from relsage.images import image_size

    search = _Search(source)
    pairs, shape = search.pairs(), search.dataset.kpt_shape
    lines = {}
    for file in filter(None, pairs.values()):
        with located(file.name):
            lines[file] = yolo_lines.read_labels(file)
    every = [line for of_file in lines.values() for line in of_file]
    layout = yolo_lines.layout_of(every, shape[0] * shape[1] if shape else None)
    if layout.keypoints and not shape:
        source.note("without `kpt_shape`, lines are taken as poses, and give boxes", search.name)
    if layout.score_first:
        source.note("to fit the photos, lines are taken as `class score cx cy w h`", search.name)
    for photo, labels in sorted(pairs.items()):
        width, height = size = image_size(photo)
        with located(labels and labels.name):
            own = lines[labels] if labels else []
            objects = yolo_lines.objects_of(own, layout, search.dataset.classes, size)
        if labels and any(yolo_lines.is_far_outside(thing.box, size) for thing in objects):
            source.note("as `class cx cy w h`, a box reaches far outside its photo", labels.name)
        yield Scene(image=search.name_of(photo), width=width, height=height, objects=objects)


def photos_of(settings: Path) -> list[Path]:
    """Those of every split, or none if they are not at hand."""
    with suppress(InputError):
        return list(_Search(Source(settings)).pairs())
    return []


class _Search:
    """Pairs photos with their label files. A photo without one has no objects."""

    def __init__(self, source: Source) -> None:
        from relsage.images import PhotoFolder

        self.source, self.path, self.name = source, source.path, source.path.name
        settings = _settings_in(self.path) if self.path.is_dir() else []
        if len(settings) > 1:
            raise InputError(f"name one of its files: {', '.join(f.name for f in settings)}")
        self.path = settings[0] if settings else self.path
        if (names := names_file(self.path)) is None:
            raise InputError(
                "YOLO labels need data.yaml, classes.txt or obj.names, in their folder or above it"
            )
        self.dataset = read_dataset(names)
        self.folder = _absolute(self.path if self.path.is_dir() else self.path.parent)
        self.root = self._root() if names == self.path else self.folder
        self.given = source.reading.photos
        self.photos = PhotoFolder(
            _absolute(self.given.folder) if self.given else _photos_beside(self.root)
        )
        self.lists: list[Path] = []
        self.orphans: list[Path] = []

    def _root(self) -> Path:
        """Ultralytics takes `path` from the current folder or from its `datasets`."""
        stated = self.dataset.path or "."
        above = self.folder.parent
        bases = self.folder, self.folder / "datasets", above / "datasets", above, Path.cwd()
        root = _near(stated, bases) if stated != "." else self.folder
        if root is None and PureWindowsPath(stated).name != self.folder.name:
            self.source.note("the YAML's own folder is read, since there is no", repr(stated))
        return root or self.folder

    def name_of(self, photo: Path) -> str:
        bases = filter(photo.is_relative_to, (self.photos.folder, self.root))
        return next((photo.relative_to(base) for base in bases), photo).as_posix()

    def pairs(self) -> Pairs:
        if self.path.suffix.lower() in _SETTINGS and self.dataset.splits:
            pairs = self._of_splits()
        elif self.path.suffix.lower() != ".txt":
            pairs = self._of_folder(self.root)
        elif _is_list(self.path):
            pairs = self._of_list(_absolute(self.path))
        else:
            pairs = self._of_labels([_absolute(self.path)], self.photos)
        if not any(pairs.values()):
            if not self.orphans:
                raise InputError("there are no YOLO label files for its photos")
            where = f"no photo in {self.photos.folder} to give its size; see --images"
            raise InputError(f"{self.orphans[0].name}: {where}")
        for orphan in self.orphans:
            self.source.note("what has no photo is left out", orphan.name)
        return pairs

    def _of_splits(self) -> Pairs:
        pairs: Pairs = {}
        splits, missing = self.dataset.splits, []
        places = [
            place for name in self.source.reading.split.among(splits) for place in splits[name]
        ]
        for place in dict.fromkeys(places):
            # A folder's name alone says too little, but a list's does not.
            found = _near(place, [self.root], whole=not place.endswith(".txt"))
            labels = _near(_swapped(place, "images", "labels"), [self.root], whole=True)
            if found and found.is_file():
                pairs |= self._of_list(found)
            elif found or labels:
                pairs |= self._of_split(found, labels)
            else:
                missing.append(place)
        if missing and not (pairs or self.orphans) and (self.root / "labels").is_dir():
            self.source.note("all labels beside it are read, since there is no", repr(missing[0]))
            self.source.reading.split.is_found = False
            return self._of_folder(self.root)
        if missing and not (pairs or self.orphans):
            where = f"{self.dataset.path} or " if self.dataset.path else ""
            raise InputError(f"there is no {missing[0]} in {where}{self.folder}")
        for place in missing:
            self.source.note("a split is left out, since there is no", repr(place))
        return pairs

    def _of_split(self, folder: Path | None, labels: Path | None) -> Pairs:
        from relsage.images import PhotoFolder, list_photos

        if folder is not None:
            twins = Path(_swapped(folder, "images", "labels")), folder.with_name("labelTxt")
            labels = next(filter(Path.is_dir, twins), folder)
        is_own = folder and (not self.given or folder.is_relative_to(self.photos.folder))
        photos = PhotoFolder(folder) if folder and is_own else self.photos
        unlabeled = dict.fromkeys(list_photos([photos.folder] if is_own else []))
        return unlabeled | self._of_labels(_label_files(labels) if labels else [], photos)

    def _of_folder(self, folder: Path) -> Pairs:
        from relsage.images import list_photos

        files, split = _label_files(folder), self.source.reading.split
        held = {file: split_in_folders(file.relative_to(folder).parent.parts) for file in files}
        if split.is_required and any(held.values()):
            chosen = split.among(dict.fromkeys(held.values()))
            files = [file for file in files if held[file] in chosen]
        pairs = self._of_labels(files, self.photos)
        # A photo in a folder without any labels may be of another split.
        folders = {photo.parent for photo in pairs}
        unlabeled = (p for p in list_photos([self.photos.folder]) if p.parent in folders)
        return dict.fromkeys(unlabeled) | pairs

    def _of_labels(self, files: Iterable[Path], photos: "PhotoFolder") -> Pairs:
        pairs: Pairs = {}
        for file in files:
            if photo := _photo_of(file, photos):
                if (other := pairs.setdefault(photo, file)) != file:
                    raise InputError(f"{other} and {file} are both for the photo {photo}")
            elif file == _absolute(self.path) or _LABEL_LINE.match(_first_line(file)):
                self.orphans.append(file)
        return pairs

    def _of_list(self, file: Path) -> Pairs:
        self.lists.append(file)
        pairs, bases = {}, [file.parent, self.root]
        for line in filter(None, map(str.strip, read_lines(file))):
            beside = _near(line, bases)
            photo = (self.photos.get(line) or beside) if self.given else beside
            if photo is None:
                self.orphans.append(Path(PureWindowsPath(line).name))
                continue
            text = f"{os.path.splitext(beside or line)[0]}.txt"  # noqa: PTH122
            twins = *(_swapped(text, name, "labels") for name in ("images", "JPEGImages")), text
            found = (Path(twin) if beside else _near(twin, bases) for twin in twins)
            pairs[photo] = next((each for each in found if each and each.is_file()), None)
        return pairs


def _near(written: str, bases: Sequence[Path], *, whole: bool = False) -> Path | None:
    """What a path stands for. It may be from another machine, so its start may be dropped.

    With `whole`, a relative path loses nothing but its leading `..`.
    """
    path = PureWindowsPath(written)
    names = [part for part in path.parts[bool(path.anchor) :] if part != ".."]
    shortest = (min(2, len(names)) if path.anchor else len(names)) if whole else 1
    tails = ["/".join(names[start:]) for start in range(len(names) - max(shortest, 1) + 1)]
    places = (base / tail for tail in (path.as_posix(), *tails) for base in bases)
    return next((_absolute(place) for place in places if os.path.exists(place)), None)  # noqa: PTH110


def _absolute(path: Path) -> Path:
    """Without `..`, and still through any links: a linked photo's labels lie beside the link."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _swapped(path: str | Path, old: str, new: str) -> str:
    """With its last folder called `old` changed, as YOLO finds labels from photos."""
    before, found, after = f"/{path}/".replace("\\", "/").rpartition(f"/{old}/")
    return f"{before}/{new}/{after}"[1:-1] if found else str(path)


def _settings_in(folder: Path) -> list[Path]:
    """The folder's own YAML files that say where a dataset's splits are."""
    found = []
    for file in sorted(folder.glob("*.y*ml")):
        with suppress(InputError):
            found += [file] if read_dataset(file).splits else []
    return [file for file in found if file.name in NAME_FILES][:1] or found


def _texts(folder: Path) -> Iterator[Path]:
    for file in folder.rglob("*.[tT][xX][tT]"):
        if not file.name.lower().startswith((".", "readme", "license", "classes.txt")):
            yield file


def _label_files(folder: Path) -> list[Path]:
    files, depth = sorted(_texts(folder)), len(folder.parts)
    return [file for file in files if "labels" in file.parts[depth:]] or files


def _first_line(file: Path) -> str:
    with suppress(UnicodeError):
        return next((line for line in read_lines(file) if line.strip()), "")
    return "?"


def _is_list(file: Path) -> bool:
    first = _first_line(file)
    return bool(_PHOTO_LINE.match(first)) and first.lstrip()[0] not in "{["


def _photos_beside(path: Path) -> Path:
    folder = _absolute(path if path.is_dir() else path.parent)
    twins = Path(_swapped(folder, "labels", "images")), folder / "images"
    return next((twin for twin in twins if twin != folder and twin.is_dir()), folder)


def _photo_of(file: Path, photos: "PhotoFolder") -> Path | None:
    twin = Path(_swapped(file, "labels", "images"))
    if twin.is_relative_to(photos.folder):
        # Splits may repeat a name, so first try the very place where the photo belongs.
        for suffix in (".jpg", ".png", ".jpeg"):
            if (photo := twin.with_suffix(suffix)).is_file():
                return photo
    found = photos.get(f"{twin.parent.name}/{file.stem}.jpg")
    # Where the photo's own folder is at hand, one of its name elsewhere is another photo.
    is_at_hand = twin != file and twin.is_relative_to(photos.folder) and twin.parent.is_dir()
    return None if found and is_at_hand and found.parent != twin.parent else found
