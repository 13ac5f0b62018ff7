"""Stick figures whose labels and boxes are alike, so that only the mask tells the predicate."""

import random

import numpy as np
from PIL import Image, ImageDraw

from relsage.scene import Mask, Relation, Scene, SceneObject

# The head, then limbs from joint to joint, in a square of side 100.
POSES = {
    "stand on": [(50, 10), ((50, 15), (50, 60)), ((5, 35), (95, 35)),
                 ((50, 60), (25, 98)), ((50, 60), (75, 98))],
    "sit on": [(15, 10), ((15, 15), (15, 65)), ((15, 65), (88, 65)), ((88, 65), (88, 98))],
    "lie on": [(10, 85), ((15, 88), (60, 88)), ((60, 88), (95, 5))],
    "crawl on": [(88, 12), ((10, 25), (85, 25)), ((12, 25), (12, 98)), ((70, 25), (70, 98))],
}  # fmt: skip


def posed(pose, seed, predicate=None):
    """The boxes depend on the seed alone."""
    place, sway = random.Random(seed), random.Random(f"{pose} {seed}")
    left, top, side = place.randint(20, 50), place.randint(10, 20), place.randint(110, 140)

    def at(point):
        x, y = (value + sway.uniform(-3, 3) for value in point)
        return left + x * side / 100, top + y * side / 100

    picture = Image.new("1", (240, 220))
    pen, (head, *limbs) = ImageDraw.Draw(picture), POSES[pose]
    pen.circle(at(head), side * 0.13, fill=1)
    for limb in limbs:
        pen.line(
            [at(joint) for joint in limb], fill=1, width=round(side * sway.uniform(0.14, 0.17))
        )
    person = SceneObject(
        "person", (left, top, left + side, top + side), mask=Mask.from_array(np.array(picture))
    )
    bench = SceneObject("bench", (10, 130, 230, 210))
    return Scene(
        image=f"{seed}.png", objects=[person, bench], relations=[Relation(0, predicate or pose, 1)]
    )
