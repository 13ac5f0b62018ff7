"""LabelMe: the desktop tool's JSON and the web tool's XML, a file a photo."""

import base64
import io
import math
from collections.abc import Iterator
from itertools import chain
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING, Any

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import decode_record, located
from relsage.formats.scenes import markup, shapes, voc
from relsage.formats.scenes.masks import placed, union
from relsage.formats.scenes.source import Size, Source
from relsage.scene import Box, Mask, Scene, SceneObject, word_key

if TYPE_CHECKING:
    from PIL.Image import Image

_OUTLINED = ("polygon", "circle", "mask")
_WITHOUT_AREA = ("point", "points", "line", "linestrip")


class Shape(msgspec.Struct):
    label: str | None
    points: list[tuple[float, float]]
    shape_type: str | None = None  # early versions drew only polygons
    group_id: int | str | None = None
    description: str | None = None
    flags: dict[str, Any] | None = None
    mask: str | None = None
    score: float | None = None  # X-AnyLabeling's


class File(msgspec.Struct, rename="camel"):
    shapes: list[Shape]
    image_path: str | None = None
    image_width: int | None = None
    image_height: int | None = None
    image_data: str | None = None


def recognizes(source: Source) -> bool:
    if source.opener == "<":
        signs = "imagesize", "object/polygon/pt", "object/segm"
        has_sign = any(source.xml.find(sign) is not None for sign in signs)
        return has_sign and source.xml.find("object/bndbox") is None
    return source.opener == "{" and "shapes" in source.keys


def read(source: Source) -> Iterator[Scene]:
    yield _from_xml(source) if source.opener == "<" else _from_json(source)


def _from_json(source: Source) -> Scene:
    file = decode_record(source.text, File)
    # The path is from the JSON file, and may lead out of its folder.
    parts = [part for part in PureWindowsPath(file.image_path or "").parts if part != ".."]
    name = voc.photo_name(source, PureWindowsPath(*parts).as_posix() if parts else "")
    size = source.size(name, file.image_width, file.image_height)
    if None in size and file.image_data:
        size = _picture(file.image_data).size
    groups: dict[object, list[SceneObject]] = {}
    for number, shape in enumerate(file.shapes, 1):
        with located(f"shape {number}"):
            if shape.label and (geometry := _geometry(shape, size)):
                # Outlines with one label and group are the pieces of one object.
                is_piece = shape.group_id is not None and geometry[1] is not None
                thing = SceneObject(shape.label, geometry[0], shape.score, geometry[1], _own(shape))
                key = (shape.label, shape.group_id) if is_piece else number
                groups.setdefault(key, []).append(thing)
            else:
                source.note("lines, points and shapes without a label are left out of", name)
    objects = list(map(_joined, groups.values()))
    return Scene(image=name, width=size[0], height=size[1], objects=objects)


def _own(shape: Shape) -> dict[str, Any]:
    own = {"group_id": shape.group_id, "description": shape.description, "flags": shape.flags}
    return {key: value for key, value in own.items() if value or value == 0}


def _geometry(shape: Shape, size: Size) -> tuple[Box, Mask | None] | None:
    kind, outline = word_key(shape.shape_type or "polygon"), list(chain.from_iterable(shape.points))
    if kind in ("rectangle", "oriented rectangle", "rotation", "quadrilateral", "cuboid"):
        return shapes.box_around(outline), None
    if kind in _WITHOUT_AREA:
        return None
    if kind not in _OUTLINED:
        raise InputError(f"unknown shape_type {shape.shape_type!r}")
    if kind != "polygon" and len(shape.points) != 2:
        raise InputError(f"a {kind} has two points, not {len(shape.points)}")
    if kind == "circle":
        radius = math.dist(*shape.points)
        outline = shapes.ellipse(shape.points[0], (radius, radius))
    box = shapes.box_around(outline)
    if kind != "mask":
        return box, shapes.mask_within([outline], size)
    import numpy as np

    pixels, left, top = np.asarray(_picture(shape.mask or ""))[..., 0] > 0, int(box[0]), int(box[1])
    box = left, top, left + pixels.shape[1], top + pixels.shape[0]
    return box, placed(pixels, left, top, *size)


def _picture(encoded: str) -> "Image":
    from relsage.images import read_image  # loads Pillow

    try:
        return read_image(io.BytesIO(base64.b64decode(encoded)))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"a picture in it is not base64: {error}") from error


def _joined(pieces: list[SceneObject]) -> SceneObject:
    if len(pieces) == 1:
        return pieces[0]
    box = shapes.box_around([side for piece in pieces for side in piece.box])
    mask = union([piece.mask for piece in pieces if piece.mask])
    return msgspec.structs.replace(pieces[0], box=box, mask=mask)


def _from_xml(source: Source) -> Scene:
    name = voc.photo_name(source, markup.text(source.xml, "filename"))
    sides = (markup.whole(source.xml, f"imagesize/{side}") for side in ("ncols", "nrows"))
    size, objects = source.size(name, *sides), []
    for number, element in enumerate(source.xml.findall("object"), 1):
        if markup.text(element, "deleted") == "1":
            continue
        with located(f"object {number}"):
            points, mask = element.findall("polygon/pt"), None
            outline = [side for point in points for side in markup.numbers(point, "x", "y")]
            if (box := element.find("segm/box")) is not None:
                outline = markup.numbers(box, "xmin", "ymin", "xmax", "ymax")
            elif markup.text(element, "type") != "bounding_box":
                mask = shapes.mask_within([outline], size)
            label = markup.text(element, "name")
            objects.append(SceneObject(label, shapes.box_around(outline), mask=mask))
    return Scene(image=name, width=size[0], height=size[1], objects=objects)
