"""COCO results: a detector's boxes or masks, with ids in place of names."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import Fields, load, located
from relsage.formats.scenes import yolo
from relsage.formats.scenes.coco import (
    Annotation,
    Image,
    group_by_image,
    images_by_id,
    make_scene,
    names_by_id,
    sound_masks,
)
from relsage.formats.scenes.source import GO_ON, Source
from relsage.scene import Scene

# The labels of ids 1 to 90. COCO leaves ten ids unused.
_LISTED = (
    "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,,"
    "stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,,"
    "backpack,umbrella,,,handbag,tie,suitcase,frisbee,skis,snowboard,sports ball,kite,"
    "baseball bat,baseball glove,skateboard,surfboard,tennis racket,bottle,,wine glass,cup,fork,"
    "knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,"
    "couch,potted plant,bed,,dining table,,,toilet,,tv,laptop,mouse,remote,keyboard,cell phone,"
    "microwave,oven,toaster,sink,refrigerator,,book,clock,vase,scissors,teddy bear,hair drier,"
    "toothbrush"
)
COCO_LABELS = {str(id_): label for id_, label in enumerate(_LISTED.split(","), 1) if label}

Results = dict[str, list[Annotation]]
Listing = tuple[dict[str, Image], dict[str, str]]
"""The images and the labels, by id."""


def recognizes(source: Source) -> bool:
    return source.opener == "[" and bool(source.keys & {"category_id", "bbox"})


def nearby_files(path: Path) -> list[Path]:
    """The JSON files beside this one, and any instances in the folder above."""
    above = path.absolute().parent.parent.glob("instances*.json")
    return [*sorted(set(path.parent.glob("*.json")) - {path}), *sorted(above)]


def read(source: Source) -> Iterator[Scene]:
    """Results hold only ids. Names come from the COCO file that they answer, or from YOLO's."""
    results = group_by_image(source.records, "result", Annotation)
    names = {key: _pop_file_name(group) for key, group in results.items()}
    images, labels = (
        _answered_file(source.path, results, names)
        or _by_yolo_names(source, results, names)
        or _coco_itself(source, names)
    )
    masks = sound_masks(results)
    for key, image in images.items():
        with located(f"image {image.file_name or image.id!r}"):
            scene = make_scene(source, image, results.get(key, []), labels, masks)
        yield scene


def _pop_file_name(results: list[Annotation]) -> str | None:
    """Ultralytics names the photo in each result."""
    names = {str(each.extras.pop("file_name")) for each in results if "file_name" in each.extras}
    if len(names) > 1:
        raise InputError(f"{' and '.join(sorted(names))} have one image_id")
    return next(iter(names), None)


def _answered_file(path: Path, results: Results, names: dict[str, str | None]) -> Listing | None:
    used = {str(result.category_id) for group in results.values() for result in group}
    fitting: dict[str, Listing] = {}
    for other in nearby_files(path):
        with suppress(InputError, msgspec.DecodeError):  # not every file is COCO with these ids
            document = load(other, Fields) if other.parent == path.parent else {}
            images, labels = images_by_id(document), names_by_id(document, "categories")
            # Ultralytics' ids are not a COCO file's, unless its photos are named by theirs.
            if results.keys() <= images.keys() and all(
                name in (None, Path(images[key].file_name or name or "").name)
                for key, name in names.items()
            ):
                fitting[other.name] = images, {id_: labels[id_] for id_ in used & {*labels}}
    fitting = {name: each for name, each in fitting.items() if len(each[1]) == len(used)} or fitting
    listing = next(iter(fitting.values()), None)
    if any(other != listing for other in fitting.values()):
        raise InputError(f"{' and '.join(fitting)} read its ids differently; keep one beside it")
    if listing:
        logging.getLogger("relsage").info(f"{path}: ids are read by {next(iter(fitting))}")
    return listing


def _by_yolo_names(
    source: Source, results: Results, names: dict[str, str | None]
) -> Listing | None:
    """Ultralytics' `image_id` is the photo's stem, as a number if it can be."""
    file = yolo.names_file(source.path)
    if file is None or file.parent.absolute() != source.path.parent.absolute():
        return None
    is_recent = None not in names.values()
    by_id = {} if is_recent else {_image_id(p.stem): p.name for p in yolo.photos_of(file)}
    images = {key: Image(key, name or by_id.get(key, key)) for key, name in names.items()}
    used = {str(result.category_id) for group in results.values() for result in group}
    return images, _yolo_labels(source, file, used, is_recent=is_recent)


def _image_id(stem: str) -> str:
    return str(int(stem)) if stem.isdecimal() else stem


def _yolo_labels(source: Source, file: Path, used: set[str], *, is_recent: bool) -> dict[str, str]:
    """Ultralytics counted classes from 0, and from 1 since before it wrote `file_name`.

    On COCO itself, it gives the 80 classes their ids of 1 to 90.
    """
    dataset = yolo.read_dataset(file)
    counts = {
        first: {str(id_ + first): label for id_, label in dataset.classes.items()}
        for first in (1, 0)
    }
    fitting = [labels for labels in counts.values() if used <= labels.keys()]
    if len(dataset.classes) == len(COCO_LABELS) and used <= COCO_LABELS.keys():
        lists = dataset.splits.get("val", [])
        if not fitting or any(v.endswith(("val2017.txt", "test-dev2017.txt")) for v in lists):
            return dict(zip(COCO_LABELS, dataset.classes.values(), strict=True))
    if not fitting:
        raise InputError(
            f"its category ids do not fit the {len(dataset.classes)} classes of {file.name}, "
            "counted from 0 or from 1"
        )
    if len(fitting) > 1 and not is_recent:
        if not source.reading.allow_incomplete:
            raise InputError(
                f"its ids may count the classes of {file.name} from 0, as older Ultralytics did, "
                f"or from 1; take them from 1 with {GO_ON}"
            )
        source.note("ids are taken to count from 1 the classes of", file.name)
    return fitting[0]


def _coco_itself(source: Source, names: dict[str, str | None]) -> Listing:
    if not source.reading.allow_incomplete:
        raise InputError(
            "COCO results hold only ids; put the instances file that they answer beside them (for "
            f"Ultralytics', data.yaml), or take the ids as the COCO dataset's with {GO_ON}"
        )
    logging.getLogger("relsage").warning(f"{source.path}: ids are read as the COCO dataset's")
    images = {
        key: Image(key, name or (f"{key:0>12}.jpg" if key.isdigit() else key))
        for key, name in names.items()
    }
    return images, COCO_LABELS
