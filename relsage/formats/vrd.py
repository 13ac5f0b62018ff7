"""VRD (Lu et al. 2016): rows of relations under each image's name, and two lists of words."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from relsage.errors import InputError, OutputError
from relsage.formats.files import Fields, decode, load, located, look_up, remark
from relsage.formats.jsonl import ENCODER
from relsage.scene import Relation, Scene, SceneObject, tidy
from relsage.storage import atomic_write

WORD_LISTS = ("objects.json", "predicates.json")


class End(msgspec.Struct, frozen=True, gc=False):
    """VRD has no instance ids: equal ends are one object."""

    category: int
    bbox: tuple[float, float, float, float]  # ymin, ymax, xmin, xmax; from 1; inclusive


class Row(msgspec.Struct, gc=False):
    predicate: int
    subject: End
    object: End


def read(path: Path, images: Fields) -> Iterator[Scene]:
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


def write(scenes: Iterable[Scene], path: Path) -> None:
    """Word lists that are already there only grow, so the files beside them keep their meaning."""
    if path.name.lower() in WORD_LISTS:
        raise OutputError(f"{path}: VRD keeps that name for a list of words; choose another")
    word_lists = [path.with_name(name) for name in WORD_LISTS]
    before: list[list[str]] = [
        load(file, list[str]) if file.exists() else [] for file in word_lists
    ]
    labels, predicates = (_Words(words) for words in before)
    images: dict[str, list[Row]] = {}
    incomplete = []
    for number, scene in enumerate(scenes, 1):
        image = scene.image or f"scene {number}"
        if image in images:
            raise OutputError(f"{path}: VRD holds each image once, and {image!r} comes twice")
        ends = [_end(thing, labels) for thing in scene.objects]
        images[image] = rows = [
            Row(predicates[relation.predicate], ends[relation.subject], ends[relation.object])
            for relation in scene.relations
        ]
        if len(ends) > len({end for row in rows for end in (row.subject, row.object)}):
            incomplete.append(image)
    with atomic_write(path) as annotations:
        annotations.write(ENCODER.encode(images))
        for word_list, ids, old in zip(word_lists, (labels, predicates), before, strict=True):
            if ids.words != old or not old:
                with atomic_write(word_list) as file:
                    file.write(msgspec.json.encode(ids.words))
    remark(path, "VRD has no place for objects without relations; some are left out of", incomplete)


class _Words(dict[str, int]):
    """Each word's position in a list, which grows to take a new word."""

    def __init__(self, words: list[str]) -> None:
        super().__init__({word: position for position, word in enumerate(words)})
        self.words = list(words)

    def __missing__(self, word: str) -> int:
        self[word] = len(self.words)
        self.words.append(word)
        return self[word]


def _end(thing: SceneObject, labels: _Words) -> End:
    x0, y0, x1, y1 = thing.box
    return End(labels[thing.label], (tidy(y0 + 1), tidy(y1), tidy(x0 + 1), tidy(x1)))
