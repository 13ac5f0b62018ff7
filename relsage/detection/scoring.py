"""How right a detector's boxes are."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from relsage.arrays import Doubles, Flags
from relsage.detection.regions import Floats, pairwise_iou
from relsage.scene import SceneObject, word_key

ByPhoto = Sequence[Sequence[SceneObject]]


class BoxPrecision(NamedTuple):
    """In per cent: averaged over IoU from 0.5 to 0.95, and at IoU 0.5."""

    mean_ap: float
    mean_ap_50: float


def right_boxes(boxes: Floats, labels: NDArray[np.str_], truth: Sequence[SceneObject]) -> Flags:
    """Which boxes, best first, claim a true object of their label at IoU 0.5."""
    overlaps = pairwise_iou(boxes, np.array([thing.box for thing in truth]).reshape(-1, 4))
    overlaps *= labels[:, None] == np.array([thing.label for thing in truth])
    right = np.zeros(len(boxes), bool)
    for row in np.flatnonzero(overlaps.max(axis=1, initial=0) >= 0.5):
        if overlaps[row].max() >= 0.5:
            right[row] = True
            overlaps[:, overlaps[row].argmax()] = 0
    return right


def average_precision(scores: Doubles, right: Flags) -> float:
    ranks = np.flatnonzero(right[np.argsort(-scores, kind="stable")]) + 1
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks)) if len(ranks) else 0.0


def box_precision(truth: ByPhoto, found: ByPhoto) -> BoxPrecision:
    """COCO's mean average precision, by pycocotools, over the true labels."""
    labels = sorted({word_key(thing.label) for objects in truth for thing in objects})
    with redirect_stdout(io.StringIO()):  # pycocotools prints as it goes
        evaluation = COCOeval(_as_coco(truth, labels), _as_coco(found, labels), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return BoxPrecision(*(100 * max(0.0, float(value)) for value in evaluation.stats[:2]))


def _as_coco(photos: ByPhoto, labels: list[str]) -> Any:
    ids = {label: number for number, label in enumerate(labels)}
    annotations: list[dict[str, Any]] = []
    for photo, objects in enumerate(photos):
        for thing in objects:
            left, top, right, bottom = thing.box
            annotations.append(
                {
                    "id": len(annotations) + 1,  # pycocotools reads 0 as "unmatched"
                    "image_id": photo,
                    "category_id": ids.get(word_key(thing.label), -1),
                    "bbox": [left, top, right - left, bottom - top],
                    "area": (right - left) * (bottom - top),
                    "score": thing.score,
                    "iscrowd": 0,
                }
            )
    coco = COCO()
    coco.dataset = {
        "images": [{"id": photo} for photo in range(len(photos))],
        "categories": [{"id": number} for number in ids.values()],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco
