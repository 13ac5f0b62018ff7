"""Pascal VOC, as the dataset, LabelImg, CVAT and Roboflow write it: an XML file a photo."""

import math
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any
from xml.etree.ElementTree import Element

from relsage.errors import InputError
from relsage.formats.decoding import located, read_lines
from relsage.formats.scenes import markup, shapes
from relsage.formats.scenes.source import Reading, Size, Source
from relsage.scene import Box, Scene, SceneObject, tidy, to_box

_FLAGS = ("difficult", "truncated", "occluded")


def recognizes(source: Source) -> bool:
    return source.xml.tag == "annotation"


def read(source: Source) -> Iterator[Scene]:
    if not recognizes(source):
        raise InputError("Pascal VOC is XML that starts with <annotation>")
    name, stated = photo_name(source, markup.text(source.xml, "filename")), source.xml.find("size")
    sides = (0, 0) if stated is None else (markup.whole(stated, s) for s in ("width", "height"))
    size = source.size(name, *sides)
    objects, first_pixel = [], _first_pixel(source.xml)
    for number, element in enumerate(source.xml.findall("object"), 1):
        with located(f"object {number}"):
            objects.append(_object(element, size, first_pixel))
    yield Scene(image=name, width=size[0], height=size[1], objects=objects)


def split_lists(annotations: Path) -> dict[str, Path]:
    """The lists of each split's photos. Those such as `cat_val.txt` are for one class."""
    sets = annotations.absolute().parent / "ImageSets"
    found = (sorted((sets / task).glob("*.txt")) for task in ("Main", "", "Segmentation"))
    return {file.stem: file for file in next(filter(None, found), []) if "_" not in file.stem}


def of_split(files: list[Path], reading: Reading) -> list[Path]:
    if not (reading.split.name and (lists := split_lists(files[0].parent))):
        return files
    by_stem, listed = {file.stem: file for file in files}, set[str]()
    chosen = [lists[name] for name in reading.split.among(lists)]
    for file in chosen:
        with located(file.name):
            listed |= {line.strip().strip('"') for line in read_lines(file) if line.strip()}
    if listed.isdisjoint(by_stem):
        raise InputError(f"{chosen[0].name} lists no photo that has an XML file")
    if missing := sorted(listed - by_stem.keys()):
        reading.notes["listed photos without an XML file are left out"] += missing
    return [file for file in files if file.stem in listed]


def photo_name(source: Source, stated: str) -> str:
    """Tools pair a file with the photo of its own name. What it states is stale after a rename."""
    stem, written = source.path.stem, PureWindowsPath(stated)
    if written.suffix.lower() in (".json", ".xml"):  # a slip that LabelMe has made
        stated, written = written.stem, PureWindowsPath(written.stem)
    if written.stem == stem and written.suffix:
        return stated.replace("\\", "/")
    suffixes = dict.fromkeys(filter(None, (written.suffix, ".jpg", ".png", ".jpeg", ".JPG")))
    folders = source.path.parent, source.path.absolute().parent.parent / "JPEGImages"
    near = (folder / (stem + suffix) for folder in folders for suffix in suffixes)
    if photo := next((file for file in near if file.is_file()), None) or source.photo(stem):
        return photo.name
    return stated.replace("\\", "/") if written.suffix else f"{stated or stem}.jpg"


def _first_pixel(root: Element) -> int:
    """VOC counts from 1. CVAT and Datumaro count from 0, and leave these marks."""
    is_unknown = all(root.findtext(f"source/{tag}") == "Unknown" for tag in ("annotation", "image"))
    return 0 if is_unknown or root.find("object/attributes/attribute") is not None else 1


def _object(element: Element, size: Size, first_pixel: int) -> SceneObject:
    attributes = {
        markup.text(each, "name"): markup.text(each, "value")
        for each in element.findall("attributes/attribute")
    }
    # CVAT writes a turned box as it was before the turn.
    degrees = markup.number(attributes.pop("rotation", "") or "0", "rotation")
    box = _box(element, degrees, first_pixel)
    extras: dict[str, Any] = {flag: True for flag in _FLAGS if element.findtext(flag) == "1"}
    mask = None
    if (polygon := element.find("polygon")) is not None:  # x1, y1, x2, ...
        outline = [markup.number(each.text or "", each.tag) - first_pixel for each in polygon]
        mask = shapes.mask_within([outline], size)
    return SceneObject(markup.text(element, "name"), box, mask=mask, extras=extras | attributes)


def _box(element: Element, degrees: float, first_pixel: int) -> Box:
    if (turned := element.find("robndbox")) is not None:  # roLabelImg's
        *sides, radians = markup.numbers(turned, "cx", "cy", "w", "h", "angle")
        outline = shapes.rectangle(to_box(sides, "cxcywh"), math.degrees(radians))
        # Its angles have six decimals, so more than three in a corner would be noise.
        return shapes.box_around([round(side, 3) for side in outline])
    if (box := element.find("bndbox")) is None:
        raise InputError("it has no <bndbox>")
    x0, y0, x1, y1 = shapes.box_around(markup.numbers(box, "xmin", "ymin", "xmax", "ymax"))
    # An unmarked tool may count from 0 too, and its boxes stay in the photo.
    x0, y0 = (tidy(max(side - first_pixel, min(side, 0))) for side in (x0, y0))
    corners = x0, y0, x1, y1
    return shapes.box_around(shapes.rectangle(corners, degrees)) if degrees else corners
