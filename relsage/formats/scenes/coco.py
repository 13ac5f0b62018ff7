"""COCO instances, with relations inside the file or in rel.json beside it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, TypeVar

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import (
    Fields,
    check_spelling,
    decode,
    decode_record,
    load,
    located,
    look_up,
    mistakable,
)
from relsage.formats.scenes.jsonl import ENCODER
from relsage.formats.scenes.masks import (
    RunLengths,
    from_polygons,
    from_run_lengths,
    mask_area,
    mask_box,
)
from relsage.scene import Box, Mask, Relation, Scene, SceneObject, tidy, to_box

REL_FILE = "rel.json"

Id = int | str


class Category(msgspec.Struct):
    id: Id
    name: str


class _WithExtras(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    """Users' own keys stand beside COCO's, or under `extras` where COCO uses their name."""

    IGNORED: ClassVar[tuple[str, ...]] = ()
    extras: dict[str, Any] = {}

    def beside(self, **more: Any) -> dict[str, Any]:
        """As it is written, with `more` of COCO's keys."""
        taken = (*self.__struct_fields__, *self.IGNORED)
        hidden = {key: value for key, value in self.extras.items() if key in taken}
        fields = msgspec.structs.asdict(self) | more | {"extras": hidden or None}
        own = {key: value for key, value in fields.items() if value is not None}
        own |= {key: value for key, value in self.extras.items() if key not in taken}
        return own | dict.fromkeys(mistakable(tuple(own), self.__struct_fields__))


class Image(_WithExtras):
    IGNORED = ("license", "coco_url", "flickr_url", "date_captured")
    id: Id
    file_name: str | None = None
    width: int | None = None
    height: int | None = None


class Annotation(_WithExtras):
    IGNORED = ("area", "iscrowd")
    image_id: Id
    category_id: Id
    id: Id | None = None
    bbox: Box | None = None
    score: float | None = None
    segmentation: msgspec.Raw = msgspec.Raw(b"null")  # large, so decoded one image at a time


class Pair(_WithExtras):
    IGNORED = ("id",)
    image_id: Id
    subject_id: Id
    object_id: Id


class Link(Pair):
    predicate_id: Id
    score: float | None = None


Part = TypeVar("Part", Annotation, Link, Pair)
_SECTIONS = (
    *("images", "annotations", "categories"),
    *("rel_annotations", "rel_categories", "unrelated_annotations"),
)


def read(path: Path, document: Fields) -> Iterator[Scene]:
    check_spelling(tuple(document), _SECTIONS)
    images = images_by_id(document)
    labels, predicates = (
        names_by_id(document, "categories"),
        names_by_id(document, "rel_categories"),
    )
    annotations = _parts(document, "annotations", Annotation, images)
    links = _parts(document, "rel_annotations", Link, images)
    unrelated = _parts(document, "unrelated_annotations", Pair, images)
    beside = {} if "rel_annotations" in document else _relations_beside(path, images)
    for key, image in images.items():
        with located(f"image {image.file_name or image.id!r}"):
            scene = make_scene(image, annotations[key], labels)
            places = _places(annotations[key]) if links[key] or unrelated[key] else {}
            scene = scene.replace(
                relations=beside.get(key)
                or [_relation(link, places, predicates) for link in links[key]],
                unrelated=[_ends(pair, places) for pair in unrelated[key]],
            )
        yield scene


def _section(document: Fields, name: str, kind: Any) -> list[Any]:
    with located(name):
        return decode(document.get(name, b"null"), list[kind] | None) or []


def images_by_id(document: Fields) -> dict[str, Image]:
    images: dict[str, Image] = {}
    for position, record in enumerate(_section(document, "images", msgspec.Raw)):
        with located(f"images[{position}]"):
            image = decode_record(record, Image)
            if images.setdefault(str(image.id), image) is not image:
                raise InputError(f"the id {image.id!r} is used twice")
    return images


def names_by_id(document: Fields, section: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for category in _section(document, section, Category):
        if names.setdefault(str(category.id), category.name) != category.name:
            raise InputError(f"{section}: the id {category.id!r} is used twice")
    return names


def group_by_image(
    records: list[msgspec.Raw], name: str, kind: type[Part]
) -> dict[str, list[Part]]:
    groups = defaultdict(list)
    for position, record in enumerate(records):
        with located(f"{name}[{position}]"):
            part = decode_record(record, kind)
        groups[str(part.image_id)].append(part)
    return groups


def _parts(
    document: Fields, section: str, kind: type[Part], images: dict[str, Image]
) -> dict[str, list[Part]]:
    groups = group_by_image(_section(document, section, msgspec.Raw), section, kind)
    with located(section):
        for key in groups:
            look_up(images, key, "image")
    return groups


def make_scene(image: Image, annotations: list[Annotation], labels: dict[str, str]) -> Scene:
    objects = []
    for number, annotation in enumerate(annotations, 1):
        with located(f"box {number}" if annotation.id is None else f"annotation {annotation.id}"):
            objects.append(_object(annotation, image, labels))
    name = image.file_name if image.file_name is not None else str(image.id)
    # Some tools write 0 for a size that they do not know.
    width, height = image.width or None, image.height or None
    return Scene(image=name, width=width, height=height, objects=objects, extras=image.extras)


def _object(annotation: Annotation, image: Image, labels: dict[str, str]) -> SceneObject:
    mask = _mask(annotation, image)
    if annotation.bbox is not None:
        box = to_box(annotation.bbox, "xywh")
    elif mask is not None:
        box = mask_box(mask)
    else:
        raise InputError("it has neither 'bbox' nor 'segmentation'")
    label = look_up(labels, str(annotation.category_id), "category")
    return SceneObject(label, box, annotation.score, mask, annotation.extras)


def _mask(annotation: Annotation, image: Image) -> Mask | None:
    with located("segmentation"):
        shape = decode(annotation.segmentation, list[list[float]] | RunLengths | None)
    if isinstance(shape, RunLengths):
        return from_run_lengths(shape)
    if not shape:
        return None
    if not (image.width and image.height):
        raise InputError("a polygon needs its image's width and height")
    return from_polygons(shape, image.width, image.height)


def _places(annotations: list[Annotation]) -> dict[str, int]:
    places = {str(annotation.id): place for place, annotation in enumerate(annotations)}
    if len(places) < len(annotations):
        raise InputError("its annotations need ids of their own, since relations refer to them")
    return places


def _ends(pair: Pair, places: dict[str, int]) -> tuple[int, int]:
    what = "annotation of this image"
    return look_up(places, str(pair.subject_id), what), look_up(places, str(pair.object_id), what)


def _relation(link: Link, places: dict[str, int], predicates: dict[str, str]) -> Relation:
    subject, object_ = _ends(link, places)
    predicate = look_up(predicates, str(link.predicate_id), "predicate")
    return Relation(subject, predicate, object_, link.score, link.extras)


def _relations_beside(path: Path, images: dict[str, Image]) -> dict[str, list[Relation]]:
    """The relations in rel.json, which holds every split, where predicate 0 is background."""
    if not path.with_name(REL_FILE).is_file():
        return {}
    document = load(path.with_name(REL_FILE), Fields)
    with located(REL_FILE):
        predicates = _section(document, "rel_categories", str)
        splits = {
            name: decode(split, Fields)
            for name, split in document.items()
            if bytes(split)[:1] == b"{"
        }
        fitting = [name for name, split in splits.items() if not images.keys().isdisjoint(split)]
        fitting = [name for name in fitting if name.lower() in path.stem.lower()] or fitting
        if len(fitting) > 1:
            raise InputError(f"{' and '.join(fitting)} both fit; put one in {path.name}'s name")
        relations = {}
        for key, rows in splits[fitting[0]].items() if fitting else ():
            with located(f"image {key}"):
                relations[key] = [
                    Relation(subject, look_up(predicates, predicate, "predicate"), object_)
                    for subject, object_, predicate in decode(rows, list[tuple[int, int, int]])
                    if predicate != 0
                ]
    return relations


def write(scenes: Iterable[Scene], file: BinaryIO) -> None:
    document: dict[str, list[Any]] = {section: [] for section in _SECTIONS}
    labels: dict[str, int] = {}
    predicates: dict[str, int] = {}
    for image, scene in enumerate(scenes, 1):
        first = len(document["annotations"]) + 1
        entry = Image(image, scene.image, scene.width, scene.height, extras=scene.extras)
        document["images"].append(entry.beside())
        for id_, thing in enumerate(scene.objects, first):
            category = labels.setdefault(thing.label, len(labels) + 1)
            annotation = Annotation(image, category, id_, score=thing.score, extras=thing.extras)
            document["annotations"].append(annotation.beside(**_geometry(thing)))
        for relation in scene.relations:
            predicate = predicates.setdefault(relation.predicate, len(predicates) + 1)
            ends = first + relation.subject, first + relation.object
            link = Link(image, *ends, predicate, relation.score, extras=relation.extras)
            document["rel_annotations"].append(link.beside())
        for subject, object_ in scene.unrelated:
            document["unrelated_annotations"].append(Pair(image, first + subject, first + object_))
    for section, ids_by_name in ("categories", labels), ("rel_categories", predicates):
        document[section] = [Category(id_, name) for name, id_ in ids_by_name.items()]
    # pycocotools wants `info` when it loads results for a file.
    file.write(ENCODER.encode({"info": {}, **document}))


def _geometry(thing: SceneObject) -> dict[str, Any]:
    x0, y0, x1, y1 = thing.box
    return {
        "bbox": [tidy(number) for number in (x0, y0, x1 - x0, y1 - y0)],
        "area": mask_area(thing.mask) if thing.mask else tidy((x1 - x0) * (y1 - y0)),
        "iscrowd": 0,
        "segmentation": thing.mask,
    }
