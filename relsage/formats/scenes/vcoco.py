"""V-COCO: its own lists of COCO's annotation ids, and the two JSON forms that hold the boxes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import Fields, decode, load, located, look_up
from relsage.formats.scenes import actions, coco
from relsage.formats.scenes.coco_results import nearby_files
from relsage.formats.scenes.source import Source
from relsage.scene import Box, Relation, Scene

# Each action with the role of its object, in V-COCO's order, and as a predicate.
_PREDICATES = {
    "hold obj": "hold",
    "stand": "",
    "sit instr": "sit on",
    "ride instr": "ride",
    "walk": "",
    "look obj": "look at",
    "hit instr": "hit with",
    "hit obj": "hit",
    "eat obj": "eat",
    "eat instr": "eat with",
    "jump instr": "jump with",
    "lay instr": "lay on",
    "talk_on_phone instr": "talk on",
    "carry obj": "carry",
    "throw obj": "throw",
    "catch obj": "catch",
    "cut instr": "cut with",
    "cut obj": "cut",
    "run": "",
    "work_on_computer instr": "work on",
    "ski instr": "ski on",
    "surf instr": "surf on",
    "skateboard instr": "skateboard on",
    "smile": "",
    "drink instr": "drink from",
    "kick obj": "kick",
    "point instr": "point with",
    "read obj": "read",
    "snowboard instr": "snowboard on",
}


class Pairs(msgspec.Struct, gc=False):
    file_name: str
    boxes_h: list[Box]
    boxes_o: list[Box]
    actions: list[int]
    objects: list[int]


class Instances(msgspec.Struct):
    annotations: list[Pairs]
    classes: list[str]
    objects: list[str]


class Action(msgspec.Struct):
    """`role_object_id` lists every person, then every object of the next role; 0 is none."""

    action_name: str
    role_name: list[str]
    image_id: list[int]
    label: list[int]
    role_object_id: list[int]


Triples = dict[str, list[tuple[str, str, str]]]
"""By image id: a person's annotation id, a predicate, and an object's."""


def recognizes(source: Source) -> bool:
    signs = {"role_object_id", "action_to_object"}
    return bool(signs & source.keys) or actions.is_ppdm(source, "coco")


def read(source: Source) -> Iterator[Scene]:
    if "images" in source.keys:
        raise InputError("this is plain COCO; name a list such as vcoco/vcoco_val.json instead")
    if source.opener != "[":
        return _read_instances(decode(source.text, Instances))
    if "hoi_annotation" in source.keys:
        return actions.read_ppdm(source, dict(enumerate(_PREDICATES.values())), first_pixel=0)
    return _read_roles(source, _triples(decode(source.text, list[Action])))


def _predicate(name: str) -> str:
    return _PREDICATES.get(name) or name.replace("_", " ")


def _read_instances(file: Instances) -> Iterator[Scene]:
    predicates = list(map(_predicate, file.classes))
    for pairs in file.annotations:
        with located(f"image {pairs.file_name!r}"):
            done = [look_up(predicates, action, "action") for action in pairs.actions]
            things = [look_up(file.objects, thing, "object") for thing in pairs.objects]
            listed = actions.paired(pairs.boxes_h, done, things, pairs.boxes_o)
            scene = actions.scene_of(pairs.file_name, (None, None), listed, first_pixel=0)
        yield scene


def _triples(listed: list[Action]) -> Triples:
    triples: Triples = defaultdict(list)
    for action in listed:
        count, ids = len(action.image_id), action.role_object_id
        if not ids or (len(action.label), len(ids)) != (count, count * len(action.role_name)):
            raise InputError(f"{action.action_name}: its lists differ in length")
        for row, (image, is_done) in enumerate(zip(action.image_id, action.label, strict=True)):
            roles = zip(action.role_name[1:], ids[row + count :: count], strict=True)
            triples[str(image)] += [
                (str(ids[row]), _predicate(f"{action.action_name} {role}"), str(thing))
                for role, thing in (roles if is_done else ())
                if thing
            ]
    return triples


def _read_roles(source: Source, triples: Triples) -> Iterator[Scene]:
    """Only those who act and what they act on are kept, as in the other two forms."""
    images: dict[str, coco.Image] = {}
    labels: dict[str, str] = {}
    annotations: dict[str, list[coco.Annotation]] = {}
    for file in nearby_files(source.path):
        with suppress(InputError, msgspec.DecodeError):  # not every JSON file is COCO
            document = load(file, Fields) if "instances" in file.name.lower() else {}
            found = coco.images_by_id(document)
            if found.keys() & triples.keys() - images.keys():
                groups = coco.annotations_of(document, found)
                labels |= coco.names_by_id(document, "categories")
                images |= found
                annotations |= groups
    if missing := [key for key in triples if key not in images]:
        raise InputError(
            f"V-COCO holds only COCO's ids, and no instances file beside or above it has the image "
            f"{missing[0]}; add instances_vcoco_all_2014.json, or COCO's own"
        )
    for key, rows in triples.items():
        with located(f"image {key}"):
            by_id = {str(annotation.id): annotation for annotation in annotations.get(key, [])}
            ids = list(dict.fromkeys(end for s, _, o in rows for end in (s, o)))
            kept = [look_up(by_id, id_, "annotation") for id_ in ids]
            relations = [Relation(ids.index(s), word, ids.index(o)) for s, word, o in rows]
            scene = coco.make_scene(source, images[key], kept, labels, {}).replace(
                relations=relations
            )
        yield scene
