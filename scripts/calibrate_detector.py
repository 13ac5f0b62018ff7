"""Fit the weights in relsage/detection/calibration.py, and cross-validate them.

    python scripts/calibrate_detector.py DATA

DATA holds `coco/`, whose boxes are complete, and `vrd/train-photos/` and `vcoco/photos.jsonl`,
which have only the objects that someone named. Of V-COCO's photos, every other one is used.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from relsage import RelationModel, read_scenes
from relsage.arrays import Doubles, Flags, Indices, joined, rows_of
from relsage.detection import DetectionSettings
from relsage.detection.calibration import NAMED, WEIGHTS
from relsage.detection.examples import gather_examples
from relsage.detection.owl import OwlDetector
from relsage.detection.scoring import average_precision, right_boxes
from relsage.images import read_image
from relsage.lexicon.everyday import everyday_names
from relsage.scene import Scene, SceneObject

FOLDS = 5
SETS = ("COCO", "VRD", "V-COCO")


class Rows(NamedTuple):
    """A row for each proposal."""

    sets: Indices
    folds: Indices
    cues: Doubles
    right: Flags


def judged(detector: OwlDetector, scenes: list[Scene], folder: Path, name: str) -> Iterator[Rows]:
    names = {} if name == "VRD" else everyday_names()
    annotated = {names.get(o.label, o.label) for scene in scenes for o in scene.objects}
    for number, example in enumerate(gather_examples(scenes, folder)):
        patches = detector.patches_of(image := read_image(example.photo))
        found = detector.proposals(patches)[0]
        labels, cues = np.array(detector.classes)[found.labels], found.cues
        truth = [SceneObject(names.get(o.label, o.label), o.box) for o in example.objects]
        right = right_boxes(
            patches.boxes[found.patches].clip(0, 1) * (image.size * 2), labels, truth
        )
        # V-COCO lists only what takes part in an action, so it has two weights of its own.
        columns = [cues[cue] for cue in WEIGHTS] + [cues[cue] * (name != "COCO") for cue in NAMED]
        columns += [cues[cue] * (name == "V-COCO") for cue in ("constant", "commonness")]
        sets, folds = (np.full(len(right), n) for n in (SETS.index(name), number % FOLDS))
        rows = Rows(sets, folds, np.column_stack(columns), right)
        yield rows_of(rows, np.isin(labels, list(annotated)))


def fit(rows: Rows) -> LogisticRegression:
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    return model.fit(rows.cues, rows.right)


def report(name: str, scores: Doubles, right: Flags) -> None:
    shown = scores >= DetectionSettings().min_score
    gaps = np.bincount((scores[shown] * 10).astype(int), (scores - right)[shown])
    precision, error = 100 * average_precision(scores, right), np.abs(gaps).sum() / shown.sum()
    print(f"{name:20} pooled AP of proposals {precision:.1f}   calibration error {error:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    general, vrd = (
        OwlDetector(DetectionSettings(), RelationModel.pretrained(name).sought_labels)
        for name in ("general", "vrd")
    )
    coco = [s for file in sorted(data.glob("coco/instances_*.json")) for s in read_scenes(file)]
    photos = data / "vrd/train-photos"
    rows = joined(
        [
            *judged(general, coco, data / "coco", "COCO"),
            *judged(vrd, read_scenes(photos / "scenes.jsonl"), photos, "VRD"),
            *judged(
                general, read_scenes(data / "vcoco/photos.jsonl")[::2], data / "vcoco", "V-COCO"
            ),
        ]
    )
    scores = np.zeros(len(rows.right))
    for tested in (rows.folds == fold for fold in range(FOLDS)):
        scores[tested] = fit(rows_of(rows, ~tested)).predict_proba(rows.cues[tested])[:, 1]
    raw = 1 / (1 + np.exp(-rows.cues[:, list(WEIGHTS).index("logit")]))
    for number, name in enumerate(SETS):
        own = rows.sets == number
        report(f"{name}, raw", raw[own], rows.right[own])
        report(f"{name}, calibrated", scores[own], rows.right[own])
    weights = fit(rows).coef_[0].round(3).tolist()
    print("WEIGHTS =", dict(zip(WEIGHTS, weights, strict=False)))
    print("NAMED =", dict(zip(NAMED, weights[len(WEIGHTS) :], strict=False)))


if __name__ == "__main__":
    main()
