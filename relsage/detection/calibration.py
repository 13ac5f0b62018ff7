"""From OWL-ViT's logits, which rank badly, to the probability that a labeled box is right.

A logistic regression on a few cues, with the same weights for every label.
"""

from typing import NamedTuple

import numpy as np
import torch

from relsage.arrays import Doubles, Indices, Singles
from relsage.detection.regions import areas, pairwise_intersection, pairwise_iou, unrepeated
from relsage.detection.vocabulary import Vocabulary

# Both are fitted by scripts/calibrate_detector.py.
WEIGHTS = {
    "constant": -4.074,
    "logit": 1.531,
    "baseline": -0.276,
    "scale": 0.068,
    "behind_best_box": -0.692,
    "behind_best_label": -1.008,
    "commonness": 0.492,
    "mean_logit": -0.436,
    "area": -0.077,
    "support": 0.464,
    "within_namesake": -0.642,
}
NAMED = {"constant": 0.052, "area": 0.424, "behind_best_box": -0.074}
"""Added to those weights, they give the chance that a box is right and that someone who described
the photo would name it: people name the large, and few of a crowd."""

_CONSIDERED = 400
_SAME_BOX = 0.5


class Patches(NamedTuple):
    """OWL's view of one photo, a row a patch. A logit is (embedding · query + shift) × scale."""

    boxes: Singles  # in fractions of the photo
    embeddings: Singles
    shift: Singles
    scale: Singles


class Proposals(NamedTuple):
    """Labeled boxes that may be right, no two of a label overlapping much."""

    patches: Indices
    labels: Indices
    cues: dict[str, Doubles]
    best: Singles  # for every patch, its highest logit

    def log_odds(self, weights: dict[str, float]) -> Doubles:
        return np.asarray(sum(weight * self.cues[name] for name, weight in weights.items()))


def dot_products(rows: Singles, others: Singles) -> Singles:
    """[row, other]. By torch, since NumPy's threads would spin while the network runs."""
    return np.asarray(torch.from_numpy(rows) @ torch.from_numpy(others).T)


def propose(
    patches: Patches,
    queries: Singles,
    vocabulary: Vocabulary,
    weights: dict[str, float],
    boosts: Singles | float = 0.0,
) -> Proposals:
    """The likeliest, by the cues that need no other box. `boosts` is [patch, label]."""
    by_phrase = (dot_products(patches.embeddings, queries) + patches.shift) * patches.scale
    everything = np.maximum.reduceat(by_phrase, vocabulary.first_phrases, axis=1)
    logits, boxes = everything[:, : len(vocabulary.labels)], patches.boxes.clip(0, 1)
    dense = {
        "constant": np.ones(1, np.float32),
        "logit": logits,
        "baseline": patches.shift * patches.scale,  # the logit that any word would get
        "scale": patches.scale,
        "behind_best_box": logits.max(axis=0) - logits,
        "behind_best_label": everything.max(axis=1, keepdims=True) - logits,
        "commonness": vocabulary.commonness.astype(np.float32),
        "mean_logit": logits.mean(axis=0),
        "area": np.log(areas(boxes) + 1e-6)[:, None],
    }
    rough = np.ravel(boosts + sum(weights.get(name, 0) * cue for name, cue in dense.items()))
    best = np.argpartition(-rough, min(_CONSIDERED, len(rough) - 1))[:_CONSIDERED]
    rows, labels = np.divmod(best[np.argsort(-rough[best], kind="stable")], logits.shape[1])
    overlaps = pairwise_iou(boxes[rows], boxes) > _SAME_BOX
    kept = unrepeated(overlaps[:, rows] & np.equal.outer(labels, labels))
    rows, labels, overlaps = rows[kept], labels[kept], overlaps[kept]
    cues = {name: np.broadcast_to(cue, logits.shape)[rows, labels] for name, cue in dense.items()}
    agreeing = np.exp(
        logits[:, labels].T - cues["logit"][:, None], where=overlaps, out=overlaps * 0.0
    )
    inside = pairwise_intersection(boxes[rows], boxes[rows]) / np.exp(cues["area"])[:, None]
    likelier_namesakes = np.tril(np.equal.outer(labels, labels), -1)
    cues["support"] = np.log(agreeing.sum(axis=1).clip(1))  # from other patches with this box
    cues["within_namesake"] = (inside * likelier_namesakes).max(axis=1)
    return Proposals(rows, labels, cues, everything.max(axis=1))
