"""PSG, the panoptic scene graph dataset: both splits in one file."""

from collections.abc import Iterator

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import Json, decode_record, located, look_up
from relsage.scene import Box, Relation, Scene, SceneObject


class Annotation(msgspec.Struct):
    bbox: Box
    category_id: int


class Entry(msgspec.Struct):
    file_name: str
    annotations: list[Annotation]
    relations: list[tuple[int, int, int]] = []
    width: int | None = None
    height: int | None = None
    image_id: int | str | None = None


class Dataset(msgspec.Struct):
    data: list[msgspec.Raw]
    thing_classes: list[str]
    predicate_classes: list[str]
    stuff_classes: list[str] = []
    test_image_ids: list[int | str] = []


def read(text: Json, split: str | None = None) -> Iterator[Scene]:
    """Every image, or only those of the split "train" or "test"."""
    if split not in (None, "train", "test"):
        raise InputError(f"PSG's splits are train and test, not {split!r}")
    with located("as PSG"):
        dataset = decode_record(text, Dataset)
    labels = dataset.thing_classes + dataset.stuff_classes
    test = set(map(str, dataset.test_image_ids))
    for position, record in enumerate(dataset.data):
        with located(f"data[{position}]"):
            entry = decode_record(record, Entry)
        if split in (None, "test" if str(entry.image_id) in test else "train"):
            with located(f"image {entry.file_name!r}"):
                scene = _scene(entry, labels, dataset.predicate_classes)
            yield scene


def _scene(entry: Entry, labels: list[str], predicates: list[str]) -> Scene:
    return Scene(
        image=entry.file_name,
        width=entry.width,
        height=entry.height,
        objects=[
            SceneObject(look_up(labels, annotation.category_id, "category"), annotation.bbox)
            for annotation in entry.annotations
        ],
        relations=[
            Relation(subject, look_up(predicates, predicate, "predicate"), object_)
            for subject, object_, predicate in entry.relations
        ],
    )
