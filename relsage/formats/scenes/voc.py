"""Pascal VOC, as the dataset, LabelImg, CVAT and Roboflow write it: an XML file a photo."""

from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any
from xml.etree.ElementTree import Element

from relsage.errors import InputError
from relsage.formats.decoding import located
from relsage.formats.scenes import markup, shapes
from relsage.formats.scenes.source import Size, Source
from relsage.scene import Scene, SceneObject, tidy

_FLAGS = ("difficult", "truncated", "occluded")


def recognizes(source: Source) -> bool:
    return source.xml.tag == "annotation"


def read(source: Source) -> Iterator[Scene]:
    if not recognizes(source):
        raise InputError("Pascal VOC is XML that starts with <annotation>")
    name, stated = photo_name(source, markup.text(source.xml, "filename")), source.xml.find("size")
    sides = (0, 0) if stated is None else (markup.whole(stated, s) for s in ("width", "height"))
    size = source.size(name, *sides)
    objects = []
    for number, element in enumerate(source.xml.findall("object"), 1):
        with located(f"object {number}"):
            objects.append(_object(element, size))
    yield Scene(image=name, width=size[0], height=size[1], objects=objects)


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


def _object(element: Element, size: Size) -> SceneObject:
    if (box := element.find("bndbox")) is None:
        raise InputError("it has no <bndbox>")
    attributes = {
        markup.text(each, "name"): markup.text(each, "value")
        for each in element.findall("attributes/attribute")
    }
    # CVAT writes a turned box as it was before the turn.
    degrees = markup.number(attributes.pop("rotation", "") or "0", "rotation")
    x0, y0, x1, y1 = shapes.box_around(markup.numbers(box, "xmin", "ymin", "xmax", "ymax"))
    corners = _edge(x0), _edge(y0), x1, y1
    extras: dict[str, Any] = {flag: True for flag in _FLAGS if element.findtext(flag) == "1"}
    mask = None
    if (polygon := element.find("polygon")) is not None:  # x1, y1, x2, ...
        outline = [markup.number(each.text or "", each.tag) - 1 for each in polygon]
        mask = shapes.mask_within([outline], size)
    return SceneObject(
        markup.text(element, "name"),
        shapes.box_around(shapes.rectangle(corners, degrees)) if degrees else corners,
        mask=mask,
        extras=extras | attributes,
    )


def _edge(first_pixel: float) -> float:
    """VOC counts pixels from 1. Some tools count from 0, and their boxes stay in the photo."""
    return tidy(max(first_pixel - 1, min(first_pixel, 0)))
