"""Statistics over hits and scores: intervals, precision and recall, calibration."""

from typing import NamedTuple

import msgspec
import numpy as np
from scipy.sparse import csr_array

from relsage.arrays import Doubles, Flags, Indices

RESAMPLES = 1000
CALIBRATION_BINS = 15


class Bin(msgspec.Struct, frozen=True):
    """Answers of about one score: how many there are, their mean score, the share that is right."""

    count: int
    score: float
    accuracy: float


class Ranking(NamedTuple):
    """How well the scores of one predicate's answers sort right from wrong; shares of 1."""

    precision: float
    average_precision: float
    threshold: float | None
    f1: float


def image_weights(images: int, resamples: int) -> Doubles:
    """How often each image counts: once in row 0, and as a bootstrap draws it in each other row."""
    generator = np.random.default_rng(0)
    weights = np.ones((1 + resamples, images), order="F")  # as sparse products want it
    for row in weights[1:]:
        row[:] = np.bincount(generator.integers(images, size=images), minlength=images)
    return weights


def grouped_share(right: Flags, image: Indices, group: Indices, weights: Doubles) -> Doubles:
    """The mean over groups of each group's share of right rows, under each row of `weights`."""
    shape = weights.shape[1], group.max() + 1
    asked, hits = (
        weights @ csr_array((counted, (image, group)), shape)
        for counted in (np.ones(len(right)), right.astype(np.float64))
    )
    return _ratio(np.nansum(_ratio(hits, asked), axis=1), (asked > 0).sum(axis=1))


def pooled_share(right: Flags, image: Indices, weights: Doubles) -> Doubles:
    """Right rows over all rows."""
    return grouped_share(right, image, np.zeros_like(image), weights)


def per_image_share(right: Flags, image: Indices, weights: Doubles) -> Doubles:
    """Each image's own share of right rows, averaged over the images that have rows."""
    asked = np.bincount(image, minlength=weights.shape[1])
    hits = np.bincount(image, right, minlength=weights.shape[1])
    return _ratio(weights @ (hits / np.maximum(asked, 1)), weights @ (asked > 0))


def rank_quality(scores: Doubles, right: Flags, rows: int) -> Ranking:
    """Precision of all the answers, AP, and the least score to keep for the best F1.

    AP sums precision over the steps in recall, without interpolation; tied answers are one step.
    """
    if not right.any():
        return Ranking(0.0, 0.0, None, 0.0)
    order = np.argsort(-scores, kind="stable")
    scores = scores[order]
    last_of_tie = np.flatnonzero(np.append(scores[1:] != scores[:-1], True))
    hits, kept = np.cumsum(right[order])[last_of_tie], last_of_tie + 1
    average_precision = (np.diff(hits, prepend=0) * hits / kept).sum() / rows
    f1 = 2 * hits / (kept + rows)
    threshold = float(scores[last_of_tie[f1.argmax()]])
    return Ranking(
        float(right.mean()),
        float(average_precision),
        threshold if np.isfinite(threshold) else None,
        float(f1.max()),
    )


def reliability(scores: Doubles, right: Flags) -> list[Bin]:
    """Answers binned by score, in bins of equal width; none if the scores are no probabilities."""
    if not ((scores >= 0) & (scores <= 1)).all():
        return []
    place = np.minimum(scores * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)
    members = (place == index for index in np.unique(place))
    return [Bin(int(m.sum()), float(scores[m].mean()), float(right[m].mean())) for m in members]


def calibration_error(bins: list[Bin]) -> float | None:
    """The expected gap between an answer's score and the accuracy of answers that score alike."""
    if not bins:
        return None
    gaps = [abs(each.score - each.accuracy) for each in bins]
    return float(np.average(gaps, weights=[each.count for each in bins]))


def _ratio(top: Doubles, bottom: Doubles) -> Doubles:
    return top / np.where(bottom > 0, bottom, np.nan)
