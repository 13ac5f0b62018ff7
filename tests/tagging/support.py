"""Photos of colored blocks, a detector that finds them at once, and a model that relates them.

Run as a script, this is the command line with that detector in place of the real one.
"""

import os
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from relsage.detection import Detector, Prepared
from relsage.scene import Mask, Relation, Scene, SceneObject

COLORS = {"person": (255, 0, 0), "horse": (0, 255, 0), "hat": (0, 0, 255)}
SIZE = (240, 180)


class BlockDetector(Detector):
    labels = tuple(COLORS)
    batch_size = 3

    def __init__(self, masks=False, delay=0.0, trace=None):
        self.masks, self.delay, self.trace = masks, delay, trace
        self.seen = 0

    def prepare(self, image):
        return Prepared(np.asarray(image), image.size)

    def detect(self, batch):
        if self.trace:
            Path(self.trace, str(os.getpid())).touch()
        time.sleep(self.delay * len(batch))
        self.seen += len(batch)
        return [list(self._objects(photo.inputs)) for photo in batch]

    def _objects(self, pixels):
        for label, color in COLORS.items():
            inside = (pixels == color).all(2)
            if inside.any():
                ys, xs = np.nonzero(inside)
                box = (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)
                yield SceneObject(label, box, 0.9, Mask.from_array(inside) if self.masks else None)


def stable_scene(number):
    """A person in a hat, who rides a horse if `number` is even and else stands beside it."""
    x, y = (int(shift) for shift in np.random.default_rng(number).integers(0, 25, 2))
    riding = number % 2 == 0
    left, top = (x + 50, y + 20) if riding else (x + 160, y + 75)
    objects = [
        SceneObject("person", (left, top, left + 25, top + 70)),
        SceneObject("horse", (x + 10, y + 70, x + 120, y + 145)),
        SceneObject("hat", (left + 3, top - 8, left + 22, top + 6)),
    ]
    relations = [Relation(0, "ride" if riding else "next to", 1), Relation(0, "wear", 2)]
    return Scene(
        image=f"{number:03}.png", width=240, height=180, objects=objects, relations=relations
    )


def paint(scene):
    photo = Image.new("RGB", SIZE, "white")
    for thing in sorted(scene.objects, key=lambda thing: thing.label != "horse"):
        x0, y0, x1, y1 = thing.box
        ImageDraw.Draw(photo).rectangle((x0, y0, x1 - 1, y1 - 1), COLORS[thing.label])
    return photo


def write_photos(folder, numbers):
    folder.mkdir(parents=True, exist_ok=True)
    for scene in map(stable_scene, numbers):
        paint(scene).save(folder / scene.image)
    return folder


def stable_model():
    from relsage.relations import RelationModel

    model = RelationModel()
    model.learn(map(stable_scene, range(100, 160)))
    return model


if __name__ == "__main__":
    from relsage.cli import main
    from relsage.tagging import tagger

    tagger.load_detector = lambda *_, **__: BlockDetector(delay=0.01)
    main()
