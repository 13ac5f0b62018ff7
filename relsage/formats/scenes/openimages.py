"""Open Images' relationship CSV: a row a relation, boxes from 0 to 1, and labels as codes."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice
from pathlib import Path

from relsage.errors import InputError
from relsage.formats.decoding import located, read_lines
from relsage.formats.scenes.source import GO_ON, Source
from relsage.scene import Relation, Scene, SceneObject, check_predicate, to_box

_HEADER = re.compile(r"\bLabelName[12]\b", re.IGNORECASE)
_COLUMNS = (
    *("ImageID", "RelationshipLabel"),
    *("LabelName1", "XMin1", "YMin1", "XMax1", "YMax1"),
    *("LabelName2", "XMin2", "YMin2", "XMax2", "YMax2"),
)
_CODE = re.compile(r"/[mg]/\w+", re.IGNORECASE)


class _Image:
    """Open Images has no instance ids: equal labels and boxes are one object."""

    def __init__(self) -> None:
        self.places: dict[SceneObject, int] = {}
        self.relations: list[Relation] = []

    def place(self, thing: SceneObject) -> int:
        return self.places.setdefault(thing, len(self.places))


def recognizes(source: Source) -> bool:
    return not source.opener and any(_HEADER.search(line) for _, line in source.head)


def read(source: Source) -> Iterator[Scene]:
    if not recognizes(source):
        raise InputError("Open Images' relationships have the columns LabelName1 and LabelName2")
    names = _names_beside(source.path)
    lines = dropwhile(lambda line: not _HEADER.search(line[1]), source.lines())
    images: dict[str, _Image] = defaultdict(_Image)
    for number, (name, predicate, *ends) in _rows(lines):
        with located(f"line {number}"):
            image = images[name]
            subject = image.place(_object(ends[:5], names))
            if predicate.lower() != "is":  # which gives the subject an attribute
                check_predicate(predicate)
                object_ = image.place(_object(ends[5:], names))
                image.relations.append(Relation(subject, predicate, object_))
    photos = {name: source.photo(name) for name in images}
    unsized = [name for name, photo in photos.items() if photo is None]
    if unsized and not source.reading.allow_incomplete:
        raise InputError(
            f"Open Images' boxes run from 0 to 1, and {len(unsized):,} of its images "
            f"have no photo to give their size, such as {unsized[0]}; give --images, or keep such "
            f"boxes as they are, out of proportion, with {GO_ON}"
        )
    for name, image in images.items():
        with located(f"image {name!r}"):
            scene = Scene(image=name, objects=list(image.places), relations=image.relations)
            if photo := photos[name]:
                scene = _in_pixels(scene, photo)
            else:
                source.note("boxes stay in units of 0 to 1 without a photo (--images) for", name)
        yield scene


def is_name_list(path: Path) -> bool:
    """Whether a file is a CSV of codes and their names."""
    with suppress(OSError, UnicodeError):
        if path.suffix.lower() == ".csv" and path.is_file():
            return any(_CODE.match(line.lstrip('" ')) for line in islice(read_lines(path), 5))
    return False


def _names_beside(path: Path) -> dict[str, str]:
    names: dict[str, str] = {}
    for other in sorted(path.parent.iterdir()):
        if other != path and is_name_list(other):
            with located(other.name):
                rows = _cells(line for line in read_lines(other) if _CODE.search(line))
                names |= {row[0].lower(): row[1] for row in rows if len(row) > 1}
    return names


def _cells(lines: Iterable[str]) -> Iterator[list[str]]:
    """Rows split at the first line's first comma, semicolon or tab."""
    lines = iter(lines)
    first = next(lines, "")
    delimiter = next((character for character in first if character in ",;\t"), ",")
    for row in csv.reader(chain([first], lines), delimiter=delimiter, skipinitialspace=True):
        yield [cell.strip() for cell in row]


def _rows(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """Each row's number, and its cells in the order of `_COLUMNS`."""
    start, first = next(lines)
    rows = _cells(chain([first], (line for _, line in lines)))
    header = next(rows)
    columns = [cell.lower().replace("relationlabel", "relationshiplabel") for cell in header]
    if unclear := [column for column in _COLUMNS if columns.count(column.lower()) != 1]:
        raise InputError(f"line {start}: Open Images' header needs one column {unclear[0]!r}")
    positions = [columns.index(column.lower()) for column in _COLUMNS]
    for number, row in enumerate(rows, start + 1):
        if not any(row) or row == header:
            continue
        if len(row) <= max(positions) or any(row[len(header) :]):
            raise InputError(f"line {number}: {len(row)} cells under a header of {len(header)}")
        if not row[positions[0]]:
            raise InputError(f"line {number}: the ImageID is empty")
        yield number, [row[position] for position in positions]


def _object(cells: list[str], names: dict[str, str]) -> SceneObject:
    label, *numbers = cells
    if _CODE.fullmatch(label):
        if label.lower() not in names:
            raise InputError(f"{label} has no name; put the CSV of class names in the same folder")
        label = names[label.lower()]
    try:
        # Nothing from 0 to 1 has thousands, so a comma is a decimal point.
        box = [float(number.replace(",", ".")) for number in numbers]
    except ValueError:
        raise InputError(f"a box is four numbers, not {numbers}") from None
    if not all(-0.5 <= number <= 1.5 for number in box):
        raise InputError(f"a box is four numbers from 0 to 1, not {numbers}")
    return SceneObject(label, to_box(box, "xyxy"))


def _in_pixels(scene: Scene, photo: Path) -> Scene:
    from relsage.images import image_size

    width, height = size = image_size(photo)
    objects = [SceneObject(thing.label, to_box(thing.box, "xyxy", size)) for thing in scene.objects]
    return scene.replace(width=width, height=height, objects=objects)
