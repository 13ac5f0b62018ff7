"""Made-up scenes in which the boxes, and not the labels, tell the predicate."""

import random

from relsage.scene import Relation, Scene, SceneObject

LABELS = ("person", "horse", "dog", "cup", "table", "lamp")
OFFSETS = {"above": (0, -1), "under": (0, 1), "next to": (1, 0)}


def scene(image, objects, relations=()):
    return Scene(
        image=image,
        objects=[SceneObject(*each) for each in objects],
        relations=[Relation(*each) for each in relations],
    )


def stacked(count, seed=0):
    """Each scene has two related pairs, far from each other."""
    generator = random.Random(seed)
    scenes = []
    for number in range(count):
        objects, relations = [], []
        for x in (100, 700):
            x, y = x + generator.randint(0, 60), generator.randint(120, 300)
            width, height = generator.randint(60, 110), generator.randint(40, 90)
            predicate = generator.choice(list(OFFSETS))
            right, down = OFFSETS[predicate]
            relations.append((len(objects), predicate, len(objects) + 1))
            for left, top in ((x + right * width, y + down * height), (x, y)):
                objects.append((generator.choice(LABELS), (left, top, left + width, top + height)))
        scenes.append(scene(f"photo-{seed}-{number}.jpg", objects, relations))
    return scenes


def with_boxes(scenes, change):
    return [
        each.replace(
            objects=[SceneObject(thing.label, change(*thing.box)) for thing in each.objects]
        )
        for each in scenes
    ]


def with_predicates(scenes, change):
    return [
        each.replace(
            relations=[Relation(r.subject, change(r.predicate), r.object) for r in each.relations]
        )
        for each in scenes
    ]
