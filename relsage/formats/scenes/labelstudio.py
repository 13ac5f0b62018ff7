"""Label Studio's JSON export: rectangles and polygons in per cent, and their relations."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import decode_record, located, look_up, remark
from relsage.formats.scenes.masks import from_polygons, polygon_box
from relsage.scene import Relation, Scene, SceneObject, to_box

if TYPE_CHECKING:
    from relsage.images import PhotoFolder


class Shape(msgspec.Struct):
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    rotation: float = 0
    points: list[tuple[float, float]] = []
    rectanglelabels: list[str] = []
    polygonlabels: list[str] = []
    labels: list[str] = []  # where the shape and its label are separate controls


class Result(msgspec.Struct):
    """A region, something said about one, or a relation."""

    id: str | int | None = None
    value: msgspec.Raw = msgspec.Raw(b"{}")
    original_width: int | None = None
    original_height: int | None = None
    score: float | None = None
    from_id: str | int | None = None
    to_id: str | int | None = None
    labels: list[str] | None = None
    direction: Literal["right", "left", "bi"] = "right"


class Annotation(msgspec.Struct):
    result: list[msgspec.Raw]
    was_cancelled: bool = False
    ground_truth: bool = False


class Task(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[Annotation] = []


def read(path: Path, tasks: list[msgspec.Raw], photos: "PhotoFolder | None") -> Iterator[Scene]:
    several = []
    losses: dict[str, list[str]] = {}
    for number, record in enumerate(tasks, 1):
        with located(f"task {number}"):
            task = decode_record(record, Task)
            image = _image_name(task, photos)
        place = f"task {number} ({image})"
        done = [annotation for annotation in task.annotations if not annotation.was_cancelled]
        done = [annotation for annotation in done if annotation.ground_truth] or done
        with located(place):
            results = [decode_record(result, Result) for result in done[-1].result] if done else []
            scene, lost = _scene(image, results)
        own = {key: value for key, value in task.data.items() if key != _image_key(task)}
        if len(done) > 1:
            several.append(place)
        for loss in lost:
            losses.setdefault(loss, []).append(place)
        yield scene.replace(extras=own)
    remark(path, "only the last of several annotations is read for", several)
    for loss, places in losses.items():
        remark(path, loss, places)


def _image_key(task: Task) -> str:
    texts = [key for key, value in task.data.items() if isinstance(value, str)]
    return texts[0] if len(texts) == 1 and "image" not in task.data else "image"


def _image_name(task: Task, photos: "PhotoFolder | None") -> str:
    address = task.data.get(_image_key(task))
    if not isinstance(address, str):
        raise InputError("its data has no 'image'")
    if local := re.search(r"/data/local-files/?\?d=([^&]*)", address):
        return unquote(local[1])
    if upload := re.search(r"/upload/(?:\d+/)?((?:[0-9a-f]{8}-)?([^/?]+))$", address):
        # An upload gains a random prefix, which exported photos keep and the user's own lack.
        stored, original = unquote(upload[1]), unquote(upload[2])
        return stored if photos is not None and photos.get(stored) else original
    url = re.match(r"\w+://[^/]*/([^?#]*)", address)
    return unquote(url[1]) if url else address


def _scene(image: str, results: list[Result]) -> tuple[Scene, list[str]]:
    """The scene, and what to say of the regions and relations that it leaves out."""
    links = [result for result in results if (result.from_id, result.to_id) != (None, None)]
    objects: list[SceneObject] = []
    places: dict[str | int | None, int | None] = {}  # None for a region that is left out
    width = height = None
    for result in results:
        with located(f"region {result.id!r}"):
            thing = _object(result)
        if thing is not None and (result.id is None or places.get(result.id) is None):
            places[result.id] = len(objects)
            objects.append(thing)
        if result.original_width is not None:
            places.setdefault(result.id, None)
            width, height = result.original_width, result.original_height
    relations = [relation for link in links for relation in _relations(link, places)]
    scene = Scene(image=image, width=width, height=height, objects=objects, relations=relations)
    lost = []
    if None in places.values():
        lost.append("regions other than labeled rectangles and polygons are left out of")
    if not all(link.labels for link in links):
        lost.append("a relation (an arrow) has no label, and is left out of")
    return scene, lost


def _relations(link: Result, places: dict[str | int | None, int | None]) -> list[Relation]:
    start, end = look_up(places, link.from_id, "region"), look_up(places, link.to_id, "region")
    if start is None or end is None:
        return []
    ways = {"right": [(start, end)], "left": [(end, start)], "bi": [(start, end), (end, start)]}
    return [
        Relation(subject, predicate, object_)
        for predicate in link.labels or ()
        for subject, object_ in ways[link.direction]
    ]


def _object(result: Result) -> SceneObject | None:
    shape = decode_record(result.value, Shape)
    labels = shape.rectanglelabels or shape.polygonlabels or shape.labels
    if not labels or (not shape.rectanglelabels and not shape.points and shape.height is None):
        return None
    width, height = result.original_width, result.original_height
    if not (width and height):
        raise InputError("its per cents need 'original_width' and 'original_height'")
    if shape.points:
        polygon = [side for x, y in shape.points for side in (x * width / 100, y * height / 100)]
        mask = from_polygons([polygon], width, height)
        return SceneObject(labels[0], polygon_box(polygon), result.score, mask)
    return SceneObject(labels[0], polygon_box(_corners(shape, width, height)), result.score)


def _corners(shape: Shape, width: int, height: int) -> list[float]:
    """A rectangle's corners in pixels. It turns clockwise about its first corner."""
    numbers = [shape.x, shape.y, shape.width, shape.height, shape.rotation]
    given = [number for number in numbers if number is not None and math.isfinite(number)]
    if len(given) < len(numbers):
        raise InputError(f"x, y, width, height and rotation should be numbers, not {numbers}")
    x0, y0, x1, y1 = to_box(given[:4], "xywh", (width / 100, height / 100))
    cos, sin = math.cos(math.radians(shape.rotation)), math.sin(math.radians(shape.rotation))
    offsets = [(across, down) for across in (0, x1 - x0) for down in (0, y1 - y0)]
    return [side for u, v in offsets for side in (x0 + u * cos - v * sin, y0 + u * sin + v * cos)]
