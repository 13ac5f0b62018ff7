"""Rebuild the bundled relation models, from each dataset's usual files or from scenes.

    python scripts/build_model.py vrd --vrd annotations_train.json
    python scripts/build_model.py general --vrd annotations_train.json \\
        --genome relationships.json --vcoco vcoco_trainval.json --hico anno_bbox.mat

A file that holds several splits gives its training part.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from relsage.detection.regions import pairwise_iou
from relsage.formats import stream_scenes
from relsage.lexicon import singular
from relsage.lexicon.categories import category
from relsage.lexicon.everyday import everyday_names, everyday_things
from relsage.lexicon.predicates import is_listed, meaning
from relsage.relations import BUNDLED_MODELS, RelationModel, RelationSettings
from relsage.scene import Relation, Scene, SceneObject, word_key

DATASETS = {"vrd": "VRD", "genome": "Visual Genome", "vcoco": "V-COCO", "hico": "HICO-DET"}
# These two list only what people do. A label is not as common in photos as it is in them.
OF_ACTIONS = {"V-COCO": 0.5, "HICO-DET": 0.25}
# The datasets' own words for things that the everyday list names otherwise.
LABELS = {
    **dict.fromkeys(("people", "player"), "person"),
    "cone": "traffic cone",
    "hydrant": "fire hydrant",
    "picture": "picture frame",
    "plane": "airplane",
    "plant": "potted plant",
    "post": "pole",
    "tire": "wheel",
    "track": "railroad track",
}
# Not things, or two things at once: Visual Genome's `glass` is also its word for glasses.
LEFT_OUT = {"background", "glass", "line", "part", "reflection", "shadow", "spot", "top", "for"}
# No dataset has boxes of whole rooms, so a photo is taken to be of one if it holds these things.
ROOMS = {
    "bathroom": {"toilet"},
    "kitchen": {"stove", "oven", "refrigerator"},
    "bedroom": {"bed"},
    "living room": {"couch"},
    "office": {"monitor"},
}
SETTING_COUNT = 300  # how common each such place is, for the detector
SAME_OBJECT = 0.7  # HICO-DET and Visual Genome draw an object again for each of its relations


def label_of(word: str) -> str:
    word = word_key(word)
    word = word if word in everyday_things() else singular(word)
    return LABELS.get(word) or everyday_names().get(word, word)


def relation_of(subject: int, word: str, object_: int, objects: list[SceneObject]) -> Relation:
    """In the predicate table's words."""
    word = word_key(word).removeprefix("be ").removesuffix(" a")
    predicate = meaning(word) if is_listed(word) else word
    if predicate == "talk":
        predicate = "talk to" if objects[object_].label == "person" else "talk on"
    if predicate == "part of":
        return Relation(object_, "has", subject)
    return Relation(subject, predicate, object_)


def in_common_words(scenes: Iterable[Scene], *, of_actions: bool) -> Iterator[Scene]:
    for scene in scenes:
        objects: list[SceneObject] = []
        places: dict[int, int] = {}
        boxes = np.array([thing.box for thing in scene.objects]).reshape(-1, 4)
        repeats, labels = (
            pairwise_iou(boxes, boxes) > SAME_OBJECT,
            [label_of(o.label) for o in scene.objects],
        )
        for number, label in enumerate(labels):
            if earlier := [n for n in places if repeats[number, n] and labels[n] == label]:
                places[number] = places[earlier[0]]
            elif label not in LEFT_OUT:
                places[number] = len(objects)
                objects.append(SceneObject(label, scene.objects[number].box))
        relations = dict.fromkeys(
            relation_of(places[r.subject], r.predicate, places[r.object], objects)
            for r in scene.relations
            if r.subject in places and r.object in places and r.predicate not in LEFT_OUT
        )
        scene = scene.replace(objects=objects, relations=list(relations))
        yield _with_idle_pairs(scene) if of_actions else scene


def _with_idle_pairs(scene: Scene) -> Scene:
    """Annotators of actions could have spoken only of what the people that they listed do."""
    related = {(r.subject, r.object) for r in scene.relations}
    actors, objects = sorted({subject for subject, _ in related}), range(len(scene.objects))
    pairs = [(actor, other) for actor in actors for other in objects if actor != other]
    return scene.replace(unrelated=[pair for pair in pairs if pair not in related])


def in_its_room(scene: Scene) -> Scene | None:
    """The scene with a room's box around all that it has, and each thing `in` the room."""
    labels = {thing.label for thing in scene.objects}
    if not (room := next((room for room, signs in ROOMS.items() if signs & labels), None)):
        return None
    right, bottom = np.max([thing.box[2:] for thing in scene.objects], axis=0)
    place, things = len(scene.objects), range(len(scene.objects))
    return scene.replace(
        objects=[*scene.objects, SceneObject(room, (0, 0, right, bottom))],
        relations=[Relation(thing, "in", place) for thing in things],
        unrelated=[(place, thing) for thing in things],
    )


def general(files: dict[str, Path]) -> RelationModel:
    model, counts = RelationModel(RelationSettings(voters=200)), Counter[str]()
    rooms: list[Scene] = []
    for name, file in files.items():
        of_actions = name in OF_ACTIONS
        scenes = list(
            in_common_words(stream_scenes(file, prefer_split="train"), of_actions=of_actions)
        )
        model.learn(scenes, dataset=name, partial=of_actions, selected=name == "HICO-DET")
        for label, count in Counter(o.label for s in scenes for o in s.objects).items():
            counts[label] += round(count * OF_ACTIONS.get(name, 1))
        if not of_actions:
            rooms += filter(None, map(in_its_room, scenes))
    model.learn(rooms, dataset="rooms", partial=True)
    counts.update(
        dict.fromkeys(filter(lambda x: category(x) == "setting", everyday_things()), SETTING_COUNT)
    )
    sought = {label: max(counts[label], 1) for label in everyday_things()}
    model.look_for(dict.fromkeys(model.labels) | sought)
    return model


def vrd(file: Path) -> RelationModel:
    model = RelationModel(RelationSettings(scores="mention", plausibility=False))
    model.learn(stream_scenes(file), dataset="VRD")
    return model


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", choices=BUNDLED_MODELS)
    for option, name in DATASETS.items():
        parser.add_argument(
            f"--{option}", type=Path, required=option == "vrd", help=f"{name}'s annotations"
        )
    given = vars(parser.parse_args())
    files = {name: given[option] for option, name in DATASETS.items() if given[option]}
    model = vrd(files["VRD"]) if given["model"] == "vrd" else general(files)
    model.save(file := BUNDLED_MODELS[given["model"]], force=True)
    print(f"{model!r}, {file.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
