"""Fit the constants in relsage/detection/calibration.py, and cross-validate its weights.

    python scripts/calibrate_detector.py DATA

DATA holds `coco/` (`instances_*.json` and their photos) and `vrd/annotations_train.json`.
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from scipy.optimize import brentq
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from relsage.detection import DetectionSettings
from relsage.detection.calibration import WEIGHTS, Patches, cues
from relsage.detection.examples import Example, gather_examples
from relsage.detection.owl import OwlDetector
from relsage.detection.regions import Floats, pairwise_iou
from relsage.formats import read_scenes
from relsage.images import read_image
from relsage.scene import SceneObject

FOLDS = 5
KEPT = 50
RAW = {"logit": 1.0}


class Photo(NamedTuple):
    truth: list[SceneObject]
    size: tuple[int, int]
    patches: Patches


class Judged(NamedTuple):
    """A row for each box kept."""

    cues: Floats
    scores: Floats
    hits: Floats


@torch.inference_mode()
def look_at(detector: OwlDetector, example: Example) -> Photo:
    inputs, size = detector.prepare(read_image(example.photo))
    batch = {name: x[None].to(detector.hardware.device) for name, x in inputs.items()}
    return Photo(example.objects, size, detector.look(batch)[0])


def hits(found: list[SceneObject], truth: list[SceneObject]) -> Floats:
    """1 for each box that, in its turn, claims a true object of its label at IoU 0.5."""
    overlaps = pairwise_iou(np.array([a.box for a in found]), np.array([b.box for b in truth]))
    overlaps *= [[a.label == b.label for b in truth] for a in found]
    claims = np.zeros(len(found))
    for row, overlap in enumerate(overlaps):
        if overlap.max() >= 0.5:
            claims[row] = 1
            overlaps[:, overlap.argmax()] = 0
    return claims


def judge(detector: OwlDetector, photo: Photo, counted: list[Photo]) -> Judged:
    """Detect in one photo, knowing how common each label is in the `counted` others."""
    seen = Counter(thing.label for other in counted if other is not photo for thing in other.truth)
    detector.counts = [seen[label] + 1 if counted else 0 for label in detector.classes]
    found = detector.label(photo.patches)
    rows, shape = detector.distinct_rows(found, KEPT), photo.patches.logits.shape
    known = cues(photo.patches, detector.counts)
    columns = [np.broadcast_to(known[name], shape)[rows, found.classes[rows]] for name in WEIGHTS]
    claims = hits(detector.objects_in(found, photo.size), photo.truth)
    return Judged(np.stack(columns, 1), found.scores[rows], claims)


def joined(parts: list[Judged]) -> Judged:
    return Judged(*map(np.concatenate, zip(*parts, strict=True)))


def fit(detector: OwlDetector, photos: list[Photo]) -> dict[str, float]:
    detector.weights = RAW
    for _ in range(3):  # which boxes are kept depends on the weights
        rows = joined([judge(detector, p, counted) for p in photos for counted in (photos, [])])
        model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
        weights = model.fit(rows.cues, rows.hits).coef_[0].round(3).tolist()
        detector.weights = dict(zip(WEIGHTS, weights, strict=True))
    return detector.weights


def report(name: str, rows: Judged, true_objects: int) -> None:
    precision = average_precision_score(rows.hits, rows.scores) * rows.hits.sum() / true_objects
    shown = rows.scores >= DetectionSettings().min_score
    gaps = np.bincount((rows.scores[shown] * 10).astype(int), (rows.scores - rows.hits)[shown])
    error = np.abs(gaps).sum() / shown.sum()
    print(f"{name:26} pooled AP50 {100 * precision:.1f}   calibration error {error:.3f}")


def cross_validate(detector: OwlDetector, photos: list[Photo]) -> None:
    results: dict[str, list[Judged]] = {"raw": [], "calibrated": [], "with label counts": []}
    for fold in range(FOLDS):
        training = [photo for i, photo in enumerate(photos) if i % FOLDS != fold]
        weights = fit(detector, training)
        for rows, used, counted in zip(
            results.values(), (RAW, weights, weights), ([], [], training), strict=True
        ):
            detector.weights = used
            rows += [judge(detector, photo, counted) for photo in photos[fold::FOLDS]]
    for name, rows in results.items():
        report(name, joined(rows), sum(len(photo.truth) for photo in photos))


def namesakes(photos: list[list[SceneObject]]) -> float:
    """How many others of its own label an object has in its photo, on average."""
    pairs = objects = 0.0
    for things in photos:
        chances = np.array([thing.score or 1.0 for thing in things])
        labels = np.array([thing.label for thing in things], str)
        pairs += chances @ (labels[:, None] == labels) @ chances - chances @ chances
        objects += chances.sum()
    return pairs / objects


def fit_crowd_discount(examples: list[Example], vrd: Path, weights: dict[str, float]) -> float:
    """The discount at which detections repeat a label as often as VRD's annotations do."""
    named = [scene.objects for scene in read_scenes(vrd)]
    counts = Counter(thing.label for things in named for thing in things)
    detector = OwlDetector(DetectionSettings(), counts)
    detector.weights = weights
    photos = [look_at(detector, example) for example in examples]
    wanted = namesakes(named)

    def excess(discount: float) -> float:
        detector.crowd_discount = discount
        found = [(detector.favor_prominent(detector.label(p.patches)), p.size) for p in photos]
        return namesakes([detector.objects_in(*photo) for photo in found]) - wanted

    print(f"namesakes an object: {wanted:.2f} in VRD, {excess(0) + wanted:.2f} as detected")
    return round(float(brentq(excess, 0, 3, xtol=1e-3)), 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    files = sorted((data / "coco").glob("instances_*.json"))
    examples = gather_examples((s for file in files for s in read_scenes(file)), data / "coco")
    labels = [kind["name"] for kind in msgspec.json.decode(files[0].read_bytes())["categories"]]
    detector = OwlDetector(DetectionSettings(max_objects=KEPT, min_score=0), labels)
    photos = [look_at(detector, example) for example in examples]
    cross_validate(detector, photos)
    weights = fit(detector, photos)
    print("WEIGHTS =", weights)
    vrd = data / "vrd" / "annotations_train.json"
    print("CROWD_DISCOUNT =", fit_crowd_discount(examples, vrd, weights))


if __name__ == "__main__":
    main()
