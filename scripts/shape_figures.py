"""What the second step adds on real photos, by five folds: the same model with masks and without.

A pair is right if its first answer is one of its predicates. Objects that have no mask get one
from SAM, if --images is given.
"""

import argparse
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from relsage import RelationModel, RelationSettings, Scene, read_scenes
from relsage.config import read_config
from relsage.detection.loading import add_masks
from relsage.evaluation.comparison import cross_validation

POSTURES = {"sit on", "lay on", "lying on", "sleep on", "stand on", "lean on", "ride", "jump with"}
POSTURES |= {"skateboard on", "skate on", "ski on", "snowboard on", "surf on"}


def unmasked(scene: Scene) -> Scene:
    return scene.replace(objects=[replace(thing, mask=None) for thing in scene.objects])


def marks(model: RelationModel, scenes: list[Scene]) -> list[tuple[bool, bool]]:
    """For each pair: whether it is right, and whether it has a verb of posture."""
    found = []
    for scene, answers in zip(
        scenes, model.predict_many(scenes, annotated_pairs=True), strict=True
    ):
        for first in sorted(answers.relations, key=lambda r: (r.subject, r.object)):
            ends = first.subject, first.object
            true = {r.predicate for r in scene.relations if (r.subject, r.object) == ends}
            found.append((first.predicate in true, bool(true & POSTURES)))
    return found


def report(scenes: list[Scene], boxes_only: list[Scene], config: str | None) -> None:
    before, after = [], []
    for train, test in cross_validation(scenes, folds=5):
        model = RelationModel(read_config(config, "relations", RelationSettings))
        model.learn(boxes_only + train)
        before += marks(model, list(map(unmasked, test)))
        after += marks(model, test)
    (boxes, posture), (masks, _) = np.transpose(before), np.transpose(after)
    for name, rows in ("all", np.ones_like(posture)), ("posture", posture):
        won, lost = (masks & ~boxes)[rows].sum(), (boxes & ~masks)[rows].sum()
        print(
            f"{config or 'default'}, {name}, {rows.sum():,} pairs: boxes {boxes[rows].mean():.1%},"
            f" with masks {masks[rows].mean():.1%} ({won} won, {lost} lost)",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--images", type=Path)
    parser.add_argument("--also", type=Path, help="scenes without photos, learned in every fold")
    arguments = parser.parse_args()
    scenes = [scene for scene in read_scenes(arguments.scenes) if scene.relations]
    if arguments.images:
        scenes = list(add_masks(scenes, arguments.images))
    for config in None, "vrd-paper":
        report(scenes, read_scenes(arguments.also) if arguments.also else [], config)


if __name__ == "__main__":
    main()
