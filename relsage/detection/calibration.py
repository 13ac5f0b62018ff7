"""From OWL-ViT's logits, which rank badly, to the probability that a labeled box is right.

A logistic regression on a few cues, with the same weights for every label.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.detection.regions import Floats, areas

# So that a label taught from a handful of examples can still be found.
RAREST = -1.0


class Patches(NamedTuple):
    """OWL's answer for one photo, a row a patch. A logit is (likeness + shift) × scale."""

    boxes: Floats  # in fractions of the photo
    logits: Floats  # a column a label
    shift: Floats
    scale: Floats


# Both are fitted by scripts/calibrate_detector.py.
WEIGHTS = {
    "constant": 0.158,
    "logit": 2.016,
    "baseline": -1.409,
    "scale": -0.586,
    "behind_best_box": -1.189,
    "behind_best_label": -1.354,
    "commonness": 0.726,
    "uncounted": 0.577,
}
# People who describe a photo name few of a crowd: the nth largest has its score × n ** -this.
CROWD_DISCOUNT = 0.71


def cues(patches: Patches, counts: Sequence[float]) -> dict[str, Floats]:
    """What is known of each patch and label. A count says how common a label is; 0 is unknown."""
    logits = patches.logits
    seen = np.array(counts, np.float32)
    usual = seen.sum() / np.count_nonzero(seen) if seen.any() else 1
    return {
        "constant": np.ones(1, np.float32),
        "logit": logits,
        "baseline": patches.shift * patches.scale,  # the logit that any word would get
        "scale": patches.scale,
        "behind_best_box": logits.max(axis=0) - logits,
        "behind_best_label": logits.max(axis=1, keepdims=True) - logits,
        "commonness": np.log(np.where(seen > 0, seen / usual, 1)).clip(RAREST),
        "uncounted": (seen == 0).astype(np.float32),
    }


def probabilities(patches: Patches, counts: Sequence[float], weights: dict[str, float]) -> Floats:
    """For each patch and label, the chance that the box is of such an object, at IoU 0.5."""
    known = cues(patches, counts)
    log_odds = sum(weight * known[name] for name, weight in weights.items())
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def places_by_size(boxes: Floats, scores: Floats, classes: NDArray[Any]) -> Floats:
    """1 for the largest object of a label, and so on, each counting as its probability."""
    sizes = areas(boxes.clip(0, 1))
    return np.asarray(1 + (np.equal.outer(classes, classes) & np.less.outer(sizes, sizes)) @ scores)
