"""Scenes as Label Studio's tasks with predictions, and a labeling configuration for them."""

from collections.abc import Iterable
from typing import Any, BinaryIO
from urllib.parse import quote
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import msgspec

from relsage.errors import OutputError
from relsage.formats.decoding import remark
from relsage.formats.scenes.jsonl import ENCODER
from relsage.scene import Scene
from relsage.storage.names import file_name

KEPT = "relsage"
_IMAGE, _LABELS = "image", "label"
_NOT_IN_BROWSERS = (".heic", ".heif", ".hif", ".tif", ".tiff", ".jp2", ".ppm", ".pgm", ".pbm")


class Link(msgspec.Struct, omit_defaults=True):
    start: str
    predicate: str
    end: str
    score: float | None = None
    extras: dict[str, Any] = {}


class Kept(msgspec.Struct, omit_defaults=True):
    """What the editor would lose, by the ids of regions. It hands a task's data back untouched."""

    image: str = ""
    size: tuple[int | None, int | None] = (None, None)
    extras: dict[str, Any] = {}
    objects: dict[str, dict[str, Any]] = {}
    relations: list[Link] = []
    unrelated: list[tuple[str, str]] = []


def write(scenes: Iterable[Scene], file: BinaryIO) -> None:
    unseen = []
    file.write(b"[")
    for number, scene in enumerate(scenes):
        file.write((b",\n" if number else b"\n") + ENCODER.encode(_task(scene)))
        if file_name(scene.image).lower().endswith(_NOT_IN_BROWSERS):
            unseen.append(scene.image)
    file.write(b"\n]\n")
    remark(
        "Label Studio", "most browsers cannot show these photos, so convert them to JPEG", unseen
    )


def _task(scene: Scene) -> dict[str, Any]:
    if not scene.image:
        raise OutputError("Label Studio needs each scene's image, and one has none")
    ids = [f"r{position}" for position in range(len(scene.objects))]
    is_url = "://" in scene.image
    kept = Kept(
        scene.image if is_url else "",
        (scene.width, scene.height),
        {key: value for key, value in scene.extras.items() if key in (_IMAGE, KEPT)},
        {id_: thing.extras for id_, thing in zip(ids, scene.objects, strict=True) if thing.extras},
        [
            Link(ids[r.subject], r.predicate, ids[r.object], r.score, r.extras)
            for r in scene.relations
        ],
        [(ids[subject], ids[object_]) for subject, object_ in scene.unrelated],
    )
    address = scene.image if is_url else f"/data/local-files/?d={quote(scene.image)}"
    result = [*_regions(scene, ids), *_arrows(kept.relations)]
    return {
        "data": scene.extras | {_IMAGE: address, KEPT: kept},
        "predictions": [{"model_version": "relsage", "result": result}],
    }


def _regions(scene: Scene, ids: list[str]) -> Iterable[dict[str, Any]]:
    for id_, thing in zip(ids, scene.objects, strict=True):
        if not (scene.width and scene.height):
            raise OutputError(
                f"{scene.image}: Label Studio's boxes are in per cent, so they need the photo's "
                "size; give --images"
            )
        x0, y0, x1, y1 = thing.box
        across, down = 100 / scene.width, 100 / scene.height
        box = {
            "x": x0 * across,
            "y": y0 * down,
            "width": (x1 - x0) * across,
            "height": (y1 - y0) * down,
        }
        yield {
            "id": id_,
            "type": "rectanglelabels",
            "from_name": _LABELS,
            "to_name": _IMAGE,
            "original_width": scene.width,
            "original_height": scene.height,
            "image_rotation": 0,
            "value": box | {"rotation": 0, "rectanglelabels": [thing.label]},
        } | ({} if thing.score is None else {"score": thing.score})


def _arrows(links: list[Link]) -> Iterable[dict[str, Any]]:
    """One for each pair: the editor drops a second."""
    predicates: dict[tuple[str, str], dict[str, None]] = {}
    for link in links:
        predicates.setdefault((link.start, link.end), {})[link.predicate] = None
    return [
        {
            "type": "relation",
            "from_id": start,
            "to_id": end,
            "direction": "right",
            "labels": [*words],
        }
        for (start, end), words in predicates.items()
    ]


def write_config(scenes: Iterable[Scene], file: BinaryIO) -> None:
    """The editor drops any label or predicate that its configuration does not list."""
    labels, predicates = set[str](), set[str]()
    for scene in scenes:
        labels.update(thing.label for thing in scene.objects)
        predicates.update(relation.predicate for relation in scene.relations)
    for word in sorted(labels | predicates):
        if not word.isprintable():
            raise OutputError(f"Label Studio's configuration cannot hold the word {word!r}")
    view = Element("View")
    SubElement(view, "Image", name=_IMAGE, value=f"${_IMAGE}", zoom="true")
    boxes = SubElement(view, "RectangleLabels", name=_LABELS, toName=_IMAGE)
    boxes.extend([Element("Label", value=label) for label in sorted(labels)])
    arrows = SubElement(view, "Relations", choice="multiple")
    arrows.extend([Element("Relation", value=word) for word in sorted(predicates)])
    indent(view)
    ElementTree(view).write(file, encoding="utf-8")
    file.write(b"\n")
