"""CVAT's own XML, for images and for video."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from relsage.errors import InputError
from relsage.formats.decoding import located
from relsage.formats.scenes import markup, shapes
from relsage.formats.scenes.masks import placed
from relsage.formats.scenes.source import Size, Source
from relsage.scene import Box, Mask, Scene, SceneObject, check_mask_size, to_box

_LEFT_OUT = {
    "polyline": "lines",
    "points": "points",
    "cuboid": "cuboids",
    "skeleton": "skeletons",
    "tag": "tags",
}

Drawn = tuple[Element, str, dict[str, Any]]
"""A shape, its label, and what is known of it besides."""


def recognizes(source: Source) -> bool:
    return source.xml.tag == "annotations"


def read(source: Source) -> Iterator[Scene]:
    if not recognizes(source):
        raise InputError("CVAT's XML starts with <annotations>")
    is_project = source.xml.find("meta/project") is not None
    images = source.xml.findall("image")
    tracks = source.xml.findall("track")
    held = dict.fromkeys(part.get("subset", "") for part in images + tracks)
    subsets = source.reading.split.among(held) if any(held) else held
    for image in images:
        if (subset := image.get("subset", "")) in subsets:
            # A project's photos lie in a folder for each subset, and may share names.
            name = (f"{subset}/" if is_project and subset else "") + markup.text(image, "name")
            drawn: list[Drawn] = [(shape, shape.get("label", ""), {}) for shape in image]
            yield _scene(source, name, image, drawn)
    yield from _frames(source, [track for track in tracks if track.get("subset", "") in subsets])


def _frames(source: Source, tracks: list[Element]) -> Iterator[Scene]:
    """A track lists its shape on every frame, those between key frames included."""
    frames: dict[tuple[str, int], list[Drawn]] = defaultdict(list)
    for track in tracks:
        with located(f"track {track.get('id')}"):
            own = {"track_id": markup.whole(track, "id")}
            for shape in track:
                if shape.get("outside") != "1":
                    key = track.get("task_id", ""), markup.whole(shape, "frame")
                    frames[key].append((shape, track.get("label", ""), own))
    tasks = {markup.text(task, "id"): task for task in source.xml.iterfind("meta//task")}
    several = len({task for task, _ in frames}) > 1
    for (task, frame), drawn in sorted(frames.items(), key=lambda entry: entry[0]):
        stated = tasks.get(task, source.xml).find(".//original_size")
        name = f"{task}/" * several + f"frame_{frame:06}.png"
        scene = _scene(source, name, Element("") if stated is None else stated, drawn)
        yield scene.replace(extras={"frame": frame})


def _scene(source: Source, name: str, stated: Element, drawn: list[Drawn]) -> Scene:
    with located(f"image {name!r}"):
        size = source.size(name, markup.whole(stated, "width"), markup.whole(stated, "height"))
        objects = []
        for shape, label, own in drawn:
            if label.strip() and (geometry := _geometry(shape, size)):
                extras = own | _attributes(shape)
                objects.append(SceneObject(label, geometry[0], None, geometry[1], extras))
            else:
                kinds = _LEFT_OUT.get(shape.tag, f"<{shape.tag}> shapes")
                kinds = kinds if label.strip() else "shapes without a label"
                source.note(f"{kinds} are left out of", name)
        return Scene(image=name, width=size[0], height=size[1], objects=objects)


def _attributes(shape: Element) -> dict[str, Any]:
    extras: dict[str, Any] = {
        each.get("name", ""): each.text or "" for each in shape.findall("attribute")
    }
    if shape.get("occluded") == "1":
        extras["occluded"] = True
    if group := markup.whole(shape, "group_id"):
        extras["group_id"] = group
    return extras


def _geometry(shape: Element, size: Size) -> tuple[Box, Mask | None] | None:
    degrees = markup.number(shape.get("rotation") or "0", "rotation")
    match shape.tag:
        case "box":
            corners = markup.numbers(shape, "xtl", "ytl", "xbr", "ybr")
            return shapes.box_around(shapes.rectangle(corners, degrees)), None
        case "polygon":
            sides = shape.get("points", "").replace(";", ",").split(",")
            outline = [markup.number(side, "points") for side in sides]
        case "ellipse":
            x, y, across, down = markup.numbers(shape, "cx", "cy", "rx", "ry")
            outline = shapes.ellipse((x, y), (across, down), degrees)
        case "mask":
            return _mask(shape, size)
        case _:
            return None
    return shapes.box_around(outline), shapes.mask_within([outline], size)


def _mask(shape: Element, size: Size) -> tuple[Box, Mask | None]:
    """Run lengths go row by row through the mask's own box, and start outside it."""
    import numpy as np

    left, top, width, height = (markup.whole(shape, s) for s in ("left", "top", "width", "height"))
    runs = [round(markup.number(run, "rle")) for run in shape.get("rle", "").split(",")]
    check_mask_size((height, width))
    if min(runs) < 0 or sum(runs) != width * height:
        raise InputError(f"the mask's run lengths do not fill its {width} × {height} box")
    pixels = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
    return to_box((left, top, width, height), "xywh"), placed(pixels, left, top, *size)
