"""COCO results: a detector's boxes or masks, with ids in place of names."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import Fields, load, located, look_up
from relsage.formats.scenes.coco import (
    Annotation,
    Image,
    group_by_image,
    images_by_id,
    make_scene,
    names_by_id,
)
from relsage.scene import Scene

# The labels of ids 1 to 90. COCO leaves ten ids unused.
_COCO_LABELS = (
    "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,,"
    "stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,,"
    "backpack,umbrella,,,handbag,tie,suitcase,frisbee,skis,snowboard,sports ball,kite,"
    "baseball bat,baseball glove,skateboard,surfboard,tennis racket,bottle,,wine glass,cup,fork,"
    "knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,"
    "couch,potted plant,bed,,dining table,,,toilet,,tv,laptop,mouse,remote,keyboard,cell phone,"
    "microwave,oven,toaster,sink,refrigerator,,book,clock,vase,scissors,teddy bear,hair drier,"
    "toothbrush"
)

Listing = tuple[dict[str, Image], dict[str, str]]
"""The images and the labels, by id."""


def read(path: Path, results: list[msgspec.Raw]) -> Iterator[Scene]:
    """Results hold only ids. Names come from the COCO file that they answer, if it is near."""
    annotations = group_by_image(results, "result", Annotation)
    images, labels = _answered_file(path, annotations) or _coco_itself(path, annotations)
    for key, image in images.items():
        with located(f"image {image.file_name or image.id!r}"):
            scene = make_scene(image, annotations[key], labels)
        yield scene


def _answered_file(path: Path, results: dict[str, list[Annotation]]) -> Listing | None:
    used = {str(result.category_id) for group in results.values() for result in group}
    fitting: dict[str, Listing] = {}
    for other in sorted(set(path.parent.glob("*.json")) - {path}):
        with suppress(InputError):  # not every JSON file is COCO, or has these ids
            document = load(other, Fields)
            images, labels = images_by_id(document), names_by_id(document, "categories")
            if results.keys() <= images.keys():
                fitting[other.name] = images, {id_: look_up(labels, id_, "") for id_ in used}
    listing = next(iter(fitting.values()), None)
    if any(other != listing for other in fitting.values()):
        raise InputError(f"{' and '.join(fitting)} read its ids differently; keep one beside it")
    if listing:
        logging.getLogger("relsage").info(f"{path}: ids are read by {next(iter(fitting))}")
    return listing


def _coco_itself(path: Path, results: dict[str, list[Annotation]]) -> Listing:
    logging.getLogger("relsage").warning(
        f"{path}: ids are read as those of the COCO dataset; for another, put its instances "
        "file in the same folder"
    )
    images = {key: Image(key, f"{key:0>12}.jpg" if key.isdigit() else key) for key in results}
    labels = {str(id_): label for id_, label in enumerate(_COCO_LABELS.split(","), 1) if label}
    return images, labels
