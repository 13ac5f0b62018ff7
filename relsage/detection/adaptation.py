"""Adapting OWL to a user's boxes: for each label, a linear term on the log odds of its boxes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from relsage.arrays import Doubles, Flags, Indices, Singles, joined
from relsage.detection.calibration import NAMED, Patches, Proposals
from relsage.detection.examples import Example
from relsage.detection.owl import OwlDetector
from relsage.detection.scoring import average_precision, right_boxes
from relsage.images import read_image
from relsage.scene.adaptation import Adaptation

FOLDS = 4
LEAST_RIGHT = 5  # boxes of a label, for held-out photos to tell a gain from luck
LEAST_GAIN = 0.005  # in average precision
_LIKELIEST = 120  # proposals of each photo
_PRECISION, _CUE_PRECISION = 0.25, 3.0  # of the priors on a label's own weights
_EXAMPLE_WEIGHT = 3.0  # of a corrected box, against one that is to stay as it is


class Judged(NamedTuple):
    """A row for each proposal."""

    photos: Indices
    labels: Indices
    log_odds: Doubles  # that the box is right
    present_log_odds: Doubles  # as the detector scores it now
    cues: Doubles  # those of NAMED
    embeddings: Singles
    right: Flags


class Outcome(NamedTuple):
    """Average precision, in per cent, is over all labels, on photos that were held out."""

    adaptation: Adaptation | None
    before: float
    after: float


def judge_photos(
    detector: OwlDetector, examples: Iterable[Example], labels: Collection[str]
) -> Iterator[Judged]:
    """Only boxes of `labels` are judged: of any other, the annotations say nothing."""
    annotated = np.isin(detector.classes, list(labels))
    for number, example in enumerate(examples):
        image = read_image(example.photo)
        yield judged(detector, detector.patches_of(image), example, image.size, number, annotated)


def judged(
    detector: OwlDetector,
    patches: Patches,
    example: Example,
    size: tuple[int, int],
    number: int,
    annotated: Flags,
) -> Judged:
    proposals, present = detector.proposals(patches)
    rows = np.argsort(-present, kind="stable")
    rows = rows[annotated[proposals.labels[rows]]][:_LIKELIEST]
    cues = {name: cue[rows] for name, cue in proposals.cues.items()}
    kept = Proposals(proposals.patches[rows], proposals.labels[rows], cues, proposals.best)
    labels = np.array(detector.classes)[kept.labels]
    return Judged(
        np.full(len(rows), number),
        kept.labels,
        kept.log_odds(detector.weights),
        present[rows],
        np.column_stack([cues[name] for name in NAMED]),
        patches.embeddings[kept.patches].astype(np.float16),
        right_boxes(patches.boxes[kept.patches].clip(0, 1) * (size * 2), labels, example.objects),
    )


def adapt(detector: OwlDetector, photos: Sequence[Judged]) -> Outcome:
    """Fit every label, and keep those that gain on held-out photos, if all together gain too."""
    rows = joined(photos)
    usual, held_out, kept = _usual_cue_weights(rows), rows.present_log_odds.copy(), {}
    for label in np.flatnonzero(np.bincount(rows.labels, rows.right) >= LEAST_RIGHT):
        own = np.flatnonzero(rows.labels == label)
        features = np.hstack([rows.cues[own], rows.embeddings[own]]).astype(np.float32)
        base, right, folds = (
            rows.log_odds[own] + rows.cues[own] @ usual,
            rows.right[own],
            rows.photos[own] % FOLDS,
        )
        tried = base.copy()
        for seen in (folds != fold for fold in range(FOLDS)):
            tried[~seen] += features[~seen] @ _fitted(features[seen], base[seen], right[seen])
        if _losses(tried, right).sum() < _losses(rows.present_log_odds[own], right).sum():
            held_out[own], weights = tried, _fitted(features, base, right)
            weights[: len(usual)] += usual
            kept[detector.classes[label]] = weights
    before, after = (average_precision(x, rows.right) for x in (rows.present_log_odds, held_out))
    if after < before + LEAST_GAIN:
        return Outcome(None, 100 * before, 100 * after)
    rows_kept = np.array(list(kept.values()), np.float32)
    return Outcome(
        Adaptation(detector.settings.detector, list(kept), rows_kept), 100 * before, 100 * after
    )


def _usual_cue_weights(rows: Judged) -> Doubles:
    """How these annotators choose what to name, whatever its label."""
    return _fitted(rows.cues.astype(np.float32), rows.log_odds, rows.right)


def direction_from(
    embeddings: Singles, log_odds: Doubles, right: Flags, others: Singles, their_log_odds: Doubles
) -> Singles:
    """A term on the embedding that moves a few boxes the way that a user says, and few others."""
    counts = np.repeat([_EXAMPLE_WEIGHT, 1], [len(right), len(others)])
    rows = np.vstack([embeddings, others], dtype=np.float32, casting="unsafe")
    base, targets = np.append(log_odds, their_log_odds), np.append(right, expit(their_log_odds))
    precisions = np.full(rows.shape[1], _PRECISION)
    return _logistic_fit(rows, base, targets, counts, precisions).astype(np.float32)


def _fitted(features: Singles, base: Doubles, right: Flags) -> Doubles:
    precisions = np.where(np.arange(features.shape[1]) < len(NAMED), _CUE_PRECISION, _PRECISION)
    return _logistic_fit(features, base, right.astype(float), np.ones(len(base)), precisions)


def _logistic_fit(
    features: Singles, base: Doubles, targets: Doubles, counts: Doubles, precisions: Doubles
) -> Doubles:
    def loss_and_slope(weights: Doubles) -> tuple[float, Doubles]:
        log_odds = base + features @ weights.astype(np.float32)
        errors = (counts * (expit(log_odds) - targets)).astype(np.float32)
        loss = (counts * _losses(log_odds, targets)).sum() + precisions @ weights**2 / 2
        return float(loss), errors @ features + precisions * weights

    start = np.zeros(features.shape[1])
    found = minimize(loss_and_slope, start, jac=True, method="L-BFGS-B", options={"maxiter": 30})
    return np.asarray(found.x)


def _losses(log_odds: Doubles, targets: Doubles | Flags) -> Doubles:
    return np.asarray(np.logaddexp(0, log_odds) - targets * log_odds)
