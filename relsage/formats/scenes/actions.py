"""What HICO-DET and V-COCO share: pairs of boxes, and PPDM's JSON, in which both are passed on."""

from collections.abc import Iterable, Iterator

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import decode_record, located, look_up
from relsage.formats.scenes.coco_results import COCO_LABELS
from relsage.formats.scenes.source import Size, Source
from relsage.scene import Box, Relation, Scene, SceneObject

NO_INTERACTION = "no interaction"

End = tuple[str, Box]
Action = tuple[End, str, End]


class Thing(msgspec.Struct, gc=False):
    bbox: Box
    category_id: int


class Link(msgspec.Struct, gc=False):
    subject_id: int
    object_id: int
    category_id: int


class Entry(msgspec.Struct):
    file_name: str
    annotations: list[Thing]
    hoi_annotation: list[Link]


def scene_of(
    image: str, size: Size, actions: Iterable[Action], first_pixel: int, idle: Iterable[End] = ()
) -> Scene:
    """Equal labels and boxes are one object. `idle` objects need take no part in an action."""
    places = {end: place for place, end in enumerate(dict.fromkeys(idle))}
    relations, unrelated = [], []
    for person, verb, thing in actions:
        pair = places.setdefault(person, len(places)), places.setdefault(thing, len(places))
        if verb == NO_INTERACTION:
            unrelated.append(pair)
        else:
            relations.append(Relation(pair[0], verb, pair[1]))
    if unrelated:
        related = {(relation.subject, relation.object) for relation in relations}
        unrelated = [pair for pair in dict.fromkeys(unrelated) if pair not in related]
    objects = [
        SceneObject(label, (x0 - first_pixel, y0 - first_pixel, x1, y1))
        for label, (x0, y0, x1, y1) in places
    ]
    width, height = size
    return Scene(
        image=image,
        width=width,
        height=height,
        objects=objects,
        relations=relations,
        unrelated=unrelated,
    )


def paired(
    people: list[Box], verbs: list[str], labels: list[str], things: list[Box]
) -> Iterator[Action]:
    """From lists with an entry for each action."""
    if not len(people) == len(verbs) == len(labels) == len(things):
        raise InputError("its lists of people, verbs and objects differ in length")
    for person, verb, label, thing in zip(people, verbs, labels, things, strict=True):
        yield ("person", person), verb, (label, thing)


def is_ppdm(source: Source, dataset: str) -> bool:
    """Its ids mean what its dataset says. Only the name of a photo or of the file tells which."""
    if source.opener != "[" or "hoi_annotation" not in source.keys:
        return False
    first = bytes(source.fields.get("file_name", b"")).decode(errors="replace")
    names = (name.lower() for name in (first, source.path.name))
    told = next((name for name in names if "hico" in name or "coco" in name), "")
    return dataset in told


def read_ppdm(source: Source, verbs: dict[int, str], first_pixel: int) -> Iterator[Scene]:
    for number, record in enumerate(source.records, 1):
        with located(f"entry {number}"):
            entry = decode_record(record, Entry)
            ends = [(_label(thing), thing.bbox) for thing in entry.annotations]
            actions = _actions(entry, ends, verbs)
            scene = scene_of(entry.file_name, (None, None), actions, first_pixel, ends)
        yield scene


def _label(thing: Thing) -> str:
    return look_up(COCO_LABELS, str(thing.category_id), "category")


def _actions(entry: Entry, ends: list[End], verbs: dict[int, str]) -> Iterator[Action]:
    for link in entry.hoi_annotation:
        if link.object_id != -1:  # as for smiling, or where the object is out of sight
            yield (
                look_up(ends, link.subject_id, "box"),
                look_up(verbs, link.category_id, "verb"),
                look_up(ends, link.object_id, "box"),
            )
