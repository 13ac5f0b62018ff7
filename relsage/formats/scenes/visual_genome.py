"""Visual Genome's relationships, scene graphs and objects, of any release."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import check_spelling, decode, load, located
from relsage.formats.scenes.source import Source
from relsage.scene import Relation, Scene, SceneObject, to_box, word_key

SIZES_FILE = "image_data.json"


class Thing(msgspec.Struct, gc=False):
    x: float
    y: float
    w: float
    h: float
    object_id: int | None = None
    id: int | None = None  # the first release's word, here and below
    name: str | None = None
    names: list[str] | None = None
    attributes: list[str] | None = None

    def __post_init__(self) -> None:
        if self.name is None and self.names is None:
            raise InputError("an object has neither 'name' nor 'names'")

    @property
    def label(self) -> str:
        for name in self.name or "", *(self.names or ()):
            if word_key(name):
                return name.strip()
        return ""

    @property
    def key(self) -> object:
        id_ = self.id if self.object_id is None else self.object_id
        return (self.label, self.x, self.y, self.w, self.h) if id_ is None else id_


class Relationship(msgspec.Struct, gc=False):
    """It holds its ends, or names two of the image's objects."""

    predicate: str
    subject: Thing | None = None
    object: Thing | None = None
    subject_id: int | None = None
    object_id: int | None = None


class Entry(msgspec.Struct):
    image_id: int | None = None
    id: int | None = None
    objects: list[Thing] = []
    relationships: list[Relationship] = []


class Size(msgspec.Struct, gc=False):
    width: int
    height: int
    image_id: int | None = None
    id: int | None = None


def recognizes(source: Source) -> bool:
    keys = source.keys
    return bool(keys & {"image_id", "id"} and keys & {"relationships", "objects"})


def sizes_beside(path: Path) -> dict[int | None, tuple[int, int]]:
    """Each image's width and height by its id, in the order of the file."""
    if not (file := path.with_name(SIZES_FILE)).is_file():
        return {}
    return {_id(size): (size.width, size.height) for size in load(file, list[Size])}


def read(source: Source) -> Iterator[Scene]:
    sizes = sizes_beside(source.path)
    check_spelling(tuple(source.fields), ("objects", "relationships"))
    for number, record in enumerate(source.records, 1):
        with located(f"entry {number}"):
            entry = decode(record, Entry)
            if _id(entry) is None:
                raise InputError("it has no 'image_id'")
        with located(place := f"image {_id(entry)}"):
            scene = _scene(entry, *sizes.get(_id(entry), (None, None)))
        if len(scene.relations) < len(entry.relationships):
            what = "relations with an empty predicate or name, or an unlisted object,"
            source.note(f"{what} are left out of", place)
        yield scene


def _id(record: Entry | Size) -> int | None:
    return record.id if record.image_id is None else record.image_id


def _scene(entry: Entry, width: int | None, height: int | None) -> Scene:
    places: dict[object, int] = {}
    objects: list[SceneObject] = []

    def place(thing: Thing) -> int:
        if (key := thing.key) not in places:
            places[key] = len(objects)
            own = {"attributes": thing.attributes} if thing.attributes else {}
            box = to_box((thing.x, thing.y, thing.w, thing.h), "xywh")
            objects.append(SceneObject(thing.label, box, extras=own))
        return places[key]

    for thing in entry.objects:
        if thing.label:
            place(thing)
    relations = []
    for row in entry.relationships:
        predicate = word_key(row.predicate)
        if row.subject and row.object:
            if predicate and row.subject.label and row.object.label:
                relations.append(Relation(place(row.subject), predicate, place(row.object)))
        elif row.subject_id is None or row.object_id is None:
            raise InputError("a relation has 'subject' and 'object', or their ids")
        elif predicate and row.subject_id in places and row.object_id in places:
            relations.append(Relation(places[row.subject_id], predicate, places[row.object_id]))
    image = f"{_id(entry)}.jpg"
    return Scene(image=image, width=width, height=height, objects=objects, relations=relations)
