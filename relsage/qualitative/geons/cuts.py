"""Cutting an outline into segments along its concave closures."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.compiled import compiled
from relsage.qualitative.geons.rings import Ring, cross, is_peak, squared, turning

CORNER_REACH = 4  # points either side over which a corner's turn is measured
MIN_CONCAVITY = 0.2  # radians
MIN_PROTRUSION = 0.5  # the square root of the smaller side's area, over the closure's length
MIN_SALIENCE = 1.1
MEDIAL_SLACK = 0.35  # how far the outline may dent a closure's disk, in closure lengths
OUTLINE = -1


class Segment(NamedTuple):
    """An evenly spaced ring. `cuts` has the number of the cut that each point is on, or OUTLINE."""

    ring: Ring
    cuts: NDArray[np.int64]


def cut_into_segments(rings: list[Ring], min_area: float, limit: int) -> list[Segment]:
    """Cut at the most salient closure, again and again, until there are `limit` segments."""
    segments = [Segment(ring, np.full(len(ring), OUTLINE)) for ring in rings]
    closures = [_best_closure(*segment, min_area) for segment in segments]
    while len(segments) < limit and max(closures)[0] >= MIN_SALIENCE:
        chosen = closures.index(max(closures))
        _, start, stop = closures.pop(chosen)
        whole, cut = segments.pop(chosen), len(segments)
        for segment in (_side(whole, start, stop, cut), _side(whole, stop, start, cut)):
            segments.append(segment)
            closures.append(_best_closure(*segment, min_area))
    return segments


def _side(whole: Segment, start: int, stop: int, cut: int) -> Segment:
    """The points from `start` round to `stop`, closed by points along the cut."""
    ring, count = whole.ring, len(whole.ring)
    kept = np.arange(start, start + (stop - start) % count + 1) % count
    across = ring[start] - ring[stop]
    steps = max(2, round(abs(across) / np.abs(ring[1:] - ring[:-1]).mean()))
    line = ring[stop] + across / steps * np.arange(1, steps)
    return Segment(
        np.concatenate([ring[kept], line]), np.concatenate([whole.cuts[kept], [cut] * len(line)])
    )


@compiled
def _best_closure(ring: Ring, cuts: NDArray[np.int64], min_area: float) -> tuple[float, int, int]:
    """The salience and the two ends of a ring's best concave closure.

    A closure runs from a concave corner to another, or straight across to the far side.
    """
    count = len(ring)
    best = (0.0, 0, 0)
    if count <= 2 * CORNER_REACH:
        return best
    corners = _concave_corners(ring, cuts)
    nearness = np.empty(count)
    for i in range(count):
        if not corners[i]:
            continue
        for j in range(count):
            nearness[j] = -squared(ring[j] - ring[i])
        for j in range(count):
            if j != i and cuts[j] == OUTLINE and (corners[j] or is_peak(nearness, j, 1)):
                salience = _salience(ring, i, j, min_area)
                if salience > best[0] and _spans_medial_axis(ring, i, j):
                    best = (salience, i, j)
    return best


@compiled
def _concave_corners(ring: Ring, cuts: NDArray[np.int64]) -> NDArray[np.bool_]:
    concavity = np.empty(len(ring))
    for i in range(len(ring)):
        concavity[i] = -turning(ring, i, CORNER_REACH)
    corners = np.empty(len(ring), np.bool_)
    for i in range(len(ring)):
        concave = cuts[i] == OUTLINE and concavity[i] > MIN_CONCAVITY
        corners[i] = concave and is_peak(concavity, i, CORNER_REACH)
    return corners


@compiled
def _salience(ring: Ring, i: int, j: int, min_area: float) -> float:
    """How concave a closure's ends are, times how far the part that it cuts off protrudes."""
    count = len(ring)
    near = far = arc = 0.0
    ahead = (j - i) % count
    for k in range(1, count):
        a, b = ring[i + k - 1 - count] - ring[i], ring[i + k - count] - ring[i]
        if k <= ahead:
            near += cross(a, b) / 2
            arc += math.sqrt(squared(b - a))
        else:
            far += cross(a, b) / 2
    length = math.sqrt(squared(ring[j] - ring[i]))
    part = min(near, far)
    if part < min_area or math.sqrt(part) < MIN_PROTRUSION * length:
        return 0.0
    # Concavity is judged at the closure's own scale: a small notch cannot justify a long cut.
    reach = min(max(CORNER_REACH, int(0.5 * length * ahead / arc)), count // 4)
    concavity = max(0.0, -turning(ring, i, reach)) + max(0.0, -turning(ring, j, reach))
    return concavity * min(math.sqrt(part) / length, 2.5)


@compiled
def _spans_medial_axis(ring: Ring, i: int, j: int) -> bool:
    """Whether points i and j are the two closest to some point of the medial axis.

    That point lies on their bisector, where a disk through both holds no other point. Each
    point of the ring limits how far along the bisector, toward its own side, the disk can go.
    """
    chord = ring[j] - ring[i]
    if cross(ring[i + 1 - len(ring)] - ring[i - 1], chord) <= 0:  # it leaves the shape
        return False
    lowest, highest = -math.inf, math.inf
    for k in range(len(ring)):
        # In this frame the chord runs from -1/2 to 1/2, and the bisector is the imaginary axis.
        point = (ring[k] - ring[i]) * chord.conjugate() * (1 / squared(chord)) - 0.5
        if min(squared(point - 0.5), squared(point + 0.5)) > 0.02:
            center = (squared(point) - 0.25) / (2 * point.imag)
            if point.imag > 0:
                highest = min(highest, center)
            elif point.imag < 0:
                lowest = max(lowest, center)
    return lowest <= highest + MEDIAL_SLACK
