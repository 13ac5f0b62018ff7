"""A small world in which labels and boxes together decide the predicate."""

import random

from relsage.scene import Relation, Scene, SceneObject

# Subject, its box, predicate, object; the object's box is always BASE.
BASE = (100, 100, 300, 220)
RULES = [
    ("person", (170, 20, 230, 170), "ride", "horse"),
    ("person", (320, 70, 380, 220), "next to", "horse"),
    ("cup", (180, 75, 210, 110), "on", "table"),
    ("cat", (170, 170, 230, 220), "under", "table"),
    ("cat", (170, 60, 230, 115), "on", "sofa"),
]


def situation(subject, box, predicate, object_, *, seed=0, base=BASE):
    """The pair, with some jitter, and a far-off lamp that has nothing to do with it."""
    jitter = random.Random(seed)
    things = [(subject, box), (object_, base), ("lamp", (700, 400, 740, 500))]
    objects = [
        SceneObject(label, tuple(side + jitter.uniform(-8, 8) for side in sides))
        for label, sides in things
    ]
    relations = [Relation(0, predicate, 1)] if predicate else []
    return Scene(image=f"{seed}.jpg", objects=objects, relations=relations)


def world(count, start=0):
    return [situation(*RULES[n % len(RULES)], seed=n) for n in range(start, start + count)]


def answer(model, scene, **options):
    """The best relation of the first two objects."""
    relations = model.predict(scene, **options).relations
    return next(r for r in relations if (r.subject, r.object) == (0, 1))
