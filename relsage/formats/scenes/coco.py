"""COCO instances, with relations inside the file or in rel.json beside it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO, ClassVar, Literal, TypeVar

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import (
    Fields,
    Json,
    check_spelling,
    decode,
    decode_records,
    load,
    located,
    look_up,
    mistakable,
)
from relsage.formats.scenes import shapes, unsupported
from relsage.formats.scenes.jsonl import ENCODER
from relsage.formats.scenes.masks import (
    RunLengths,
    compressed_masks,
    from_run_lengths,
    mask_area,
    mask_box,
    union,
)
from relsage.formats.scenes.source import Source
from relsage.scene import Box, Mask, Relation, Scene, SceneObject, tidy, word_key
from relsage.storage.names import file_name

REL_FILE = "rel.json"

# What a list of predicates may start with that is not a predicate.
_BACKGROUND = {"", "background", "bg", "none", "no relation", "no relationship", "n/a", "unrelated"}

Id = int | str
Blank = Literal[""] | None
_USUAL = list[list[float]] | RunLengths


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
    IGNORED = ("license", "flickr_url", "date_captured")
    id: Id
    file_name: str | None = None
    width: int | Blank = None
    height: int | Blank = None
    coco_url: str | None = None


class Annotation(_WithExtras):
    IGNORED = ("area", "iscrowd")
    image_id: Id
    category_id: Id
    id: Id | None = None
    bbox: list[float] | None = None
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


def recognizes(source: Source) -> bool:
    is_like = source.opener == "{" and bool(source.keys & {"images", "categories"})
    return is_like and not ("images" not in source.keys and unsupported.by_keys(source))


def read(source: Source) -> Iterator[Scene]:
    document = source.document
    check_spelling(tuple(document), _SECTIONS)
    if b'"caption"' in (first := bytes(memoryview(document.get("annotations", b""))[:1024])) and (
        b'"category_id"' not in first and b'"bbox"' not in first
    ):
        raise InputError("these are COCO's captions, which have no boxes; name its instances file")
    images = images_by_id(document)
    labels, predicates = (
        names_by_id(document, "categories"),
        names_by_id(document, "rel_categories"),
    )
    annotations = annotations_of(document, images)
    links = _parts(document, "rel_annotations", Link, images)
    unrelated = _parts(document, "unrelated_annotations", Pair, images)
    beside = {} if "rel_annotations" in document else _relations_beside(source, images)
    masks = sound_masks(annotations)
    for key, image in images.items():
        with located(place := f"image {image.file_name or image.id!r}"):
            # rel.json counts every annotation, so then none may be left out.
            drawn = [each for each in annotations[key] if key in beside or not _is_blank(each)]
            if len(drawn) < len(annotations[key]):
                source.note("annotations with an empty box are left out of", place)
            scene = make_scene(source, image, drawn, labels, masks)
            if key in beside:
                scene = scene.replace(relations=beside[key])
            if key in links or key in unrelated:
                places = _places(drawn)
                scene = scene.replace(
                    relations=beside.get(key)
                    or [_relation(link, places, predicates) for link in links[key]],
                    unrelated=[_ends(pair, places) for pair in unrelated[key]],
                )
        yield scene


def annotations_of(document: Fields, images: dict[str, Image]) -> dict[str, list[Annotation]]:
    return _parts(document, "annotations", Annotation, images)


def _is_blank(annotation: Annotation) -> bool:
    return annotation.bbox == [] and not re.search(rb"\d", annotation.segmentation)


def _section(document: Fields, name: str, kind: Any) -> list[Any]:
    with located(name):
        return decode(document.get(name, b"null"), list[kind] | None) or []


def images_by_id(document: Fields) -> dict[str, Image]:
    images: dict[str, Image] = {}
    records = _section(document, "images", msgspec.Raw)
    for position, image in enumerate(decode_records(records, "images", Image)):
        if images.setdefault(str(image.id), image) is not image:
            raise InputError(f"images[{position}]: the id {image.id!r} is used twice")
    return images


def names_by_id(document: Fields, section: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for category in _section(document, section, Category):
        if names.setdefault(str(category.id), category.name) != category.name:
            raise InputError(f"{section}: the id {category.id!r} is used twice")
    return names


def group_by_image(records: Sequence[Json], name: str, kind: type[Part]) -> dict[str, list[Part]]:
    groups = defaultdict(list)
    for part in decode_records(records, name, kind):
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


def sound_masks(groups: dict[str, list[Annotation]]) -> dict[int, Mask | None]:
    """The masks that need no further look, by the identity of their annotations."""
    listed = [annotation for group in groups.values() for annotation in group]
    masks = compressed_masks([annotation.segmentation for annotation in listed])
    return dict(zip(map(id, listed), masks, strict=True))


def make_scene(
    source: Source,
    image: Image,
    annotations: list[Annotation],
    labels: dict[str, str],
    masks: dict[int, Mask | None],
) -> Scene:
    name = _name(source, image)
    size, objects = source.size(name, image.width or None, image.height or None), []
    with located(None) as current:
        for number, annotation in enumerate(annotations, 1):
            id_ = annotation.id
            current.place = f"box {number}" if id_ is None else f"annotation {id_}"
            mask = masks.get(id(annotation))
            outlines, mask = ([], mask) if mask else _segmentation(annotation.segmentation)
            if outlines:
                mask = shapes.mask_within(outlines, size)
                if None in size:
                    source.note("polygons give no masks without a size (--images) for", name)
            label = look_up(labels, str(annotation.category_id), "category")
            box = _box(annotation, outlines, mask)
            objects.append(SceneObject(label, box, annotation.score, mask, annotation.extras))
    return Scene(image=name, width=size[0], height=size[1], objects=objects, extras=image.extras)


def _name(source: Source, image: Image) -> str:
    """LVIS names a photo by its address: 1.0 only so, and 0.5 also by its name of 2014."""
    if image.coco_url and not (image.file_name and source.photo(image.file_name)):
        name = file_name(image.coco_url)
        if not image.file_name or source.photo(name):
            return name
    return str(image.id) if image.file_name is None else image.file_name


def _box(annotation: Annotation, outlines: list[list[float]], mask: Mask | None) -> Box:
    sides = annotation.bbox
    if not sides or (mask and not any(sides)):
        if mask is None and not outlines:
            raise InputError("it has neither 'bbox' nor 'segmentation'")
        return mask_box(mask) if mask else shapes.box_around([x for o in outlines for x in o])
    if len(sides) != 4:
        raise InputError(f"a bbox is x, y, width and height, not {sides[:8]}")
    x, y, width, height = sides
    box = x, y, tidy(x + width), tidy(y + height)
    own = annotation.extras.get("attributes")
    if isinstance(own, dict) and isinstance(own.get("rotation"), int | float) and not mask:
        # CVAT writes a turned box as it was before the turn. Ours is not to be turned again.
        degrees, own["rotation"] = own["rotation"], 0.0
        return shapes.box_around(shapes.rectangle(box, degrees))
    return shapes.box_around(box) if width < 0 or height < 0 else box


def _segmentation(text: msgspec.Raw) -> tuple[list[list[float]], Mask | None]:
    """Polygons, or else a mask."""
    if len(text) <= len(b"null"):
        return [], None
    try:
        shape = decode(text, _USUAL)
    except msgspec.ValidationError:
        with located("segmentation"):
            return _unusual_segmentation(decode(text, Any))
    if isinstance(shape, RunLengths):
        return [], from_run_lengths(shape)
    if len(shape) > 2 and len(shape[0]) == 2 and all(len(point) == 2 for point in shape):
        return [[side for point in shape for side in point]], None
    return [outline for outline in shape if outline], None


def _unusual_segmentation(shape: Any) -> tuple[list[list[float]], Mask | None]:
    """Empty, a polygon without its list, polygons of points, or a list of run lengths."""
    if not shape:
        return [], None
    first = shape[0] if isinstance(shape, list) else shape
    if isinstance(first, dict):
        listed = shape if isinstance(shape, list) else [shape]
        masks = list(map(from_run_lengths, msgspec.convert(listed, list[RunLengths], strict=False)))
        if len({mask.size for mask in masks}) > 1:
            raise InputError("its masks differ in size")
        return [], union(masks)
    if isinstance(first, list):
        outlines = msgspec.convert(shape, list[list[tuple[float, float]]], strict=False)
        return [[side for point in outline for side in point] for outline in outlines], None
    return [msgspec.convert(shape, list[float], strict=False)], None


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


def _relations_beside(source: Source, images: dict[str, Image]) -> dict[str, list[Relation]]:
    """The relations in rel.json, which holds every split."""
    path = source.path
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
        if not fitting:
            source.note(f"there are no relations: no split of {REL_FILE} has the ids in", path.name)
        # Predicate 0 is background in Visual Genome's file, and `at` in Open Images'.
        background = 0 if predicates and word_key(predicates[0]) in _BACKGROUND else None
        relations = {}
        for key, rows in splits[fitting[0]].items() if fitting else ():
            with located(f"image {key}"):
                relations[key] = [
                    Relation(subject, look_up(predicates, predicate, "predicate"), object_)
                    for subject, object_, predicate in decode(rows, list[tuple[int, int, int]])
                    if predicate != background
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
