"""VRD (Lu et al. 2016): rows of relations under each image's name, and two lists of words."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from relsage.errors import InputError, OutputError
from relsage.formats.decoding import decode, load, located, look_up, remark
from relsage.formats.scenes import unsupported
from relsage.formats.scenes.jsonl import ENCODER
from relsage.formats.scenes.source import Source
from relsage.scene import Relation, Scene, SceneObject, tidy
from relsage.storage.output import hidden, locked, resolved, write_file

WORD_LISTS = ("objects.json", "predicates.json")


class End(msgspec.Struct, frozen=True, gc=False):
    """VRD has no instance ids: equal ends are one object."""

    category: int
    bbox: tuple[float, float, float, float]  # ymin, ymax, xmin, xmax; from 1; inclusive


class Row(msgspec.Struct, gc=False):
    predicate: int
    subject: End
    object: End


def recognizes(source: Source) -> bool:
    if source.opener != "{" or not source.fields or unsupported.by_keys(source):
        return False
    return all(bytes(memoryview(rows)[:1]) == b"[" for rows in source.fields.values())


def read(source: Source) -> Iterator[Scene]:
    path, images = source.path, source.document
    if missing := [name for name in WORD_LISTS if not path.with_name(name).is_file()]:
        raise InputError(f"VRD annotations need {' and '.join(missing)} beside them")
    labels, predicates = (load(path.with_name(name), list[str]) for name in WORD_LISTS)
    for image, rows in images.items():
        with located(f"image {image!r}"):
            scene = _scene(image, decode(rows, list[Row]), labels, predicates)
        yield scene


def _scene(image: str, rows: list[Row], labels: list[str], predicates: list[str]) -> Scene:
    places: dict[End, int] = {}
    relations = [
        Relation(
            places.setdefault(row.subject, len(places)),
            look_up(predicates, row.predicate, "predicate"),
            places.setdefault(row.object, len(places)),
        )
        for row in rows
    ]
    return Scene(image=image, objects=[_object(end, labels) for end in places], relations=relations)


def _object(end: End, labels: list[str]) -> SceneObject:
    top, bottom, left, right = end.bbox
    if bottom < top - 1 or right < left - 1:
        raise InputError(f"the box {list(end.bbox)} is reversed: VRD's is [ymin, ymax, xmin, xmax]")
    box = (tidy(left - 1), tidy(top - 1), right, bottom)
    return SceneObject(look_up(labels, end.category, "category"), box)


def write(scenes: Iterable[Scene], path: Path, file: BinaryIO) -> None:
    """Word lists that are already there only grow, so the files beside them keep their meaning."""
    if path.name.lower() in WORD_LISTS:
        raise OutputError(f"{path}: VRD keeps that name for a list of words; choose another")
    by_name: dict[str, Scene] = {}
    for number, scene in enumerate(scenes, 1):
        if (name := scene.image or f"scene {number}") in by_name:
            raise OutputError(f"{path}: VRD holds each image once, and {name!r} comes twice")
        by_name[name] = scene
    label_file, predicate_file = (resolved(path.with_name(name)) for name in WORD_LISTS)
    labels = _numbered(label_file, (o.label for s in by_name.values() for o in s.objects))
    predicates = _numbered(
        predicate_file, (r.predicate for s in by_name.values() for r in s.relations)
    )
    images, incomplete = {}, []
    for name, scene in by_name.items():
        ends = [_end(thing, labels) for thing in scene.objects]
        rows = [
            Row(predicates[r.predicate], ends[r.subject], ends[r.object]) for r in scene.relations
        ]
        images[name] = rows
        if len(ends) > len({end for row in rows for end in (row.subject, row.object)}):
            incomplete.append(name)
    file.write(ENCODER.encode(images))
    remark(path, "VRD has no place for objects without relations; some are left out of", incomplete)


def _numbered(word_list: Path, words: Iterable[str]) -> dict[str, int]:
    """Each word's position in a list, after adding those that it lacks. Runs take turns at this."""
    with locked(hidden(word_list, "growing")):
        listed = load(word_list, list[str]) if word_list.exists() else []
        known = set(listed)
        if (new := [word for word in dict.fromkeys(words) if word not in known]) or not listed:
            listed += new
            write_file(word_list, msgspec.json.encode(listed), force=True)
    return {word: position for position, word in enumerate(listed)}


def _end(thing: SceneObject, labels: dict[str, int]) -> End:
    x0, y0, x1, y1 = thing.box
    return End(labels[thing.label], (tidy(y0 + 1), tidy(y1), tidy(x0 + 1), tidy(x1)))
