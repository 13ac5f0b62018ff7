"""From marked pixels to strokes: thin them, follow the skeleton, and tidy what thinning leaves."""

from collections import Counter

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import ndimage
from skimage.morphology import skeletonize

from relsage.errors import InputError
from relsage.ink import Points

Pixels = NDArray[np.bool_]


def pen_width(marks: Pixels) -> float:
    """The median length of a run of marked pixels, across or down."""
    padded = np.pad(marks, 1)
    changes = np.flatnonzero(np.diff(np.concatenate([padded.ravel(), padded.T.ravel()])))
    return float(np.median(changes[1::2] - changes[::2])) if len(changes) else 1.0


def trace_lines(marks: Pixels) -> list[Points]:
    """The center lines of marks, from end or junction to end or junction."""
    pen = pen_width(marks)
    skeleton = np.pad(skeletonize(_cleaned(marks, pen)), 1)
    links, dots = _links(skeleton)
    lines = _without_spurs(_merged(links), 0.75 * pen + 2)
    if (len(lines) or len(dots)) and sum(map(len, lines)) + len(dots) <= 2 * pen:
        raise InputError("the drawing is a single dot")
    lines = _without_dust([*_tidied(lines, pen), *dots], pen)
    return [line - 0.5 for line in lines]  # less the padding, to the centers of pixels


def _cleaned(marks: Pixels, pen: float) -> Pixels:
    """Without pinholes, nor the stray pixels and ragged sides that a broad pen would not make."""
    if pen > 2:
        blurred = ndimage.gaussian_filter(marks.astype(np.float32), min(pen / 4, 1.5))
        pieces, _ = ndimage.label(marks, np.ones((3, 3)))
        sizable = marks & (np.bincount(pieces.ravel()) > min(pen, 6))[pieces]
        marks = sizable | (blurred > 0.5)
    gaps, _ = ndimage.label(~marks)
    return np.asarray(marks | (np.bincount(gaps.ravel()) <= max(2.0, pen * pen / 2))[gaps])


def _links(skeleton: Pixels) -> tuple[Points, Points]:
    """The two-point lines between neighboring pixels, and the pixels that have no neighbor."""
    y, x = np.nonzero(skeleton)
    links, alone = [], np.ones(len(x), np.bool_)
    for dx, dy in ((1, 0), (0, 1), (1, 1), (-1, 1)):
        linked = skeleton[y + dy, x + dx]
        alone &= ~linked & ~skeleton[y - dy, x - dx]
        if dx and dy:  # no short cut across a corner
            linked &= ~skeleton[y + dy, x] & ~skeleton[y, x + dx]
        links.append(np.stack([x, y, x + dx, y + dy], axis=1)[linked])
    dots = np.stack([x, y], axis=1)[alone]
    return np.concatenate(links).reshape(-1, 2, 2).astype(float), dots[:, None].astype(float)


def _merged(lines: Points | list[Points]) -> list[Points]:
    """Joins lines wherever exactly two meet."""
    if len(lines) == 0:
        return []
    owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    together = shapely.multilinestrings(shapely.linestrings(np.concatenate(lines), indices=owners))
    return list(map(shapely.get_coordinates, shapely.get_parts(shapely.line_merge(together))))


def _without_spurs(lines: list[Points], longest: float) -> list[Points]:
    """Drops the short branches that thinning grows at corners and blunt ends."""
    ends = [(complex(*line[0]), complex(*line[-1])) for line in lines]
    meeting = Counter(end for pair in ends for end in pair)
    kept = [
        line
        for line, (start, stop) in zip(lines, ends, strict=True)
        if len(line) > longest or (meeting[start] == 1) == (meeting[stop] == 1)
    ]
    return _merged(kept or lines)


def _without_dust(lines: list[Points], pen: float) -> list[Points]:
    """Drops the dots that lie well outside the drawing, since they would shrink it."""
    long = [line for line in lines if np.ptp(line, axis=0).max() > 2 * pen]
    if sum(map(len, long)) <= len(lines):  # it is made of dots
        return lines
    points = np.concatenate(long)
    middle, size = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
    return [line for line in lines if (abs(line[0] - middle) <= size / 2 + size.max() / 4).all()]


def _tidied(lines: list[Points], pen: float) -> list[Points]:
    """Smooths away the pixel steps, leaving the ends where they meet other lines."""
    if not lines:
        return []
    tidy = []
    for line in lines:
        smooth = ndimage.gaussian_filter1d(line, min(1 + pen / 3, 3), axis=0, mode="nearest")
        smooth[[0, -1]] = line[[0, -1]]
        tidy.append(shapely.linestrings(smooth))
    return list(map(shapely.get_coordinates, shapely.simplify(tidy, min(0.5 + pen / 12, 1))))
