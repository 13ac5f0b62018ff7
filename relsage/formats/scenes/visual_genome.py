"""Visual Genome's relationships.json, with sizes from image_data.json beside it."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import decode, load, located, remark
from relsage.scene import Relation, Scene, SceneObject, to_box, word_key

SIZES_FILE = "image_data.json"


class End(msgspec.Struct):
    object_id: int
    x: float
    y: float
    w: float
    h: float
    name: str | None = None
    names: list[str] | None = None

    def __post_init__(self) -> None:
        if self.name is None and self.names is None:
            raise InputError("an object has neither 'name' nor 'names'")

    @property
    def label(self) -> str:
        names = (self.name or "", *(self.names or ()))
        return next((name.strip() for name in names if word_key(name)), "")


class Relationship(msgspec.Struct):
    predicate: str
    subject: End
    object: End


class Entry(msgspec.Struct):
    image_id: int
    relationships: list[Relationship]


class Size(msgspec.Struct):
    width: int
    height: int
    image_id: int | None = None
    id: int | None = None  # the first release's word


def read(path: Path, entries: list[msgspec.Raw]) -> Iterator[Scene]:
    sizes = {}
    if path.with_name(SIZES_FILE).is_file():
        for size in load(path.with_name(SIZES_FILE), list[Size]):
            sizes[size.id if size.image_id is None else size.image_id] = size.width, size.height
    blank = []
    for number, record in enumerate(entries, 1):
        with located(f"entry {number}"):
            entry = decode(record, Entry)
        with located(f"image {entry.image_id}"):
            scene = _scene(entry, *sizes.get(entry.image_id, (None, None)))
        if len(scene.relations) < len(entry.relationships):
            blank.append(f"image {entry.image_id}")
        yield scene
    remark(path, "relations with an empty predicate or name are left out of", blank)


def _scene(entry: Entry, width: int | None, height: int | None) -> Scene:
    places: dict[int, int] = {}
    objects: list[SceneObject] = []

    def place(end: End) -> int:
        if end.object_id not in places:
            places[end.object_id] = len(objects)
            objects.append(SceneObject(end.label, to_box((end.x, end.y, end.w, end.h), "xywh")))
        return places[end.object_id]

    relations = [
        Relation(place(row.subject), word_key(row.predicate), place(row.object))
        for row in entry.relationships
        if word_key(row.predicate) and row.subject.label and row.object.label
    ]
    image = f"{entry.image_id}.jpg"
    return Scene(image=image, width=width, height=height, objects=objects, relations=relations)
