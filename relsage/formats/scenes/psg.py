"""PSG, the panoptic scene graph dataset: both splits in one file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import decode_record, located, look_up
from relsage.formats.scenes.panoptic import segment_masks
from relsage.formats.scenes.source import Source
from relsage.scene import Box, Convention, Mask, Relation, Scene, SceneObject, to_box

# By detectron2's BoxMode. From 2 up, a box runs from 0 to 1.
_MODES: list[Convention] = ["xyxy", "xywh", "xyxy", "xywh"]


class Annotation(msgspec.Struct, gc=False):
    bbox: Box
    category_id: int
    bbox_mode: int = 0


class Segment(msgspec.Struct, gc=False):
    id: int


class Entry(msgspec.Struct):
    file_name: str
    annotations: list[Annotation]
    relations: list[tuple[int, int, int]] = []
    width: int | None = None
    height: int | None = None
    image_id: int | str | None = None
    pan_seg_file_name: str | None = None
    segments_info: list[Segment] = []  # in the order of `annotations`


class Dataset(msgspec.Struct):
    data: list[msgspec.Raw]
    thing_classes: list[str]
    predicate_classes: list[str]
    stuff_classes: list[str] = []
    test_image_ids: list[int | str] = []


def recognizes(source: Source) -> bool:
    return bool(source.keys & {"thing_classes", "predicate_classes"})


def read(source: Source) -> Iterator[Scene]:
    splits = source.reading.split.among(("train", "test"))
    with located("as PSG"):
        dataset = decode_record(source.text, Dataset)
    labels = dataset.thing_classes + dataset.stuff_classes
    test = set(map(str, dataset.test_image_ids))
    for position, record in enumerate(dataset.data):
        with located(f"data[{position}]"):
            entry = decode_record(record, Entry)
        if ("test" if str(entry.image_id) in test else "train") in splits:
            with located(f"image {entry.file_name!r}"):
                scene = _scene(entry, _masks(source, entry), labels, dataset.predicate_classes)
            yield scene


def _masks(source: Source, entry: Entry) -> Sequence[Mask | None]:
    if not (entry.pan_seg_file_name and entry.segments_info):
        return [None] * len(entry.annotations)
    if len(entry.segments_info) != len(entry.annotations):
        raise InputError("its 'segments_info' and 'annotations' differ in length")
    ids = [segment.id for segment in entry.segments_info]
    return segment_masks(source, Path(entry.pan_seg_file_name), ids)


def _scene(
    entry: Entry, masks: Sequence[Mask | None], labels: list[str], predicates: list[str]
) -> Scene:
    return Scene(
        image=entry.file_name,
        width=entry.width,
        height=entry.height,
        objects=[
            SceneObject(look_up(labels, each.category_id, "category"), _box(each, entry), mask=mask)
            for each, mask in zip(entry.annotations, masks, strict=True)
        ],
        relations=[
            Relation(subject, look_up(predicates, predicate, "predicate"), object_)
            for subject, object_, predicate in entry.relations
        ],
    )


def _box(annotation: Annotation, entry: Entry) -> Box:
    if annotation.bbox_mode == 0:
        return annotation.bbox
    convention = look_up(_MODES, annotation.bbox_mode, "bbox_mode")
    if annotation.bbox_mode < 2:
        return to_box(annotation.bbox, convention)
    if not (entry.width and entry.height):
        raise InputError("a box from 0 to 1 needs its image's width and height")
    return to_box(annotation.bbox, convention, (entry.width, entry.height))
