"""Geons: a shape cut into simple segments, with facts on what each is like and how they lie."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relsage.errors import InputError
from relsage.ink import Points
from relsage.qualitative.geons import rings
from relsage.qualitative.geons.attributes import (
    FURTHER_ATTRIBUTES,
    PAPER_ATTRIBUTES,
    attributes,
    measure,
)
from relsage.qualitative.geons.cuts import OUTLINE, Segment, cut_into_segments
from relsage.qualitative.geons.rings import Ring
from relsage.scene import Mask

MAX_SEGMENTS = 8
MIN_SHARE = 0.02  # of the whole area: a smaller part, piece or hole is passed over
RING_POINTS = 200
OVERSAMPLING = 4
SMOOTHING = 1.5  # in points of the ring
PIXEL_BLUR = 1.0  # in pixels, so that a small mask's steps are not taken for corners
DIAGONAL = 0.5  # an offset counts if it is at least this much of the offset on the other axis

RELATIONS = {
    "connected": "{0} is joined to {1}",
    "above": "{0} is above {1}",
    "rightOf": "{0} is right of {1}",
}
WORDING = PAPER_ATTRIBUTES | RELATIONS | FURTHER_ATTRIBUTES | {"hasHole": "{0} has a hole"}
PAPER_FUNCTORS = frozenset(PAPER_ATTRIBUTES | RELATIONS)

Fact = tuple[str, int] | tuple[str, int, int]


class Geons(NamedTuple):
    """Facts over segment numbers, and each segment's outline. Segment 0 is the largest."""

    facts: tuple[Fact, ...]
    outlines: tuple[Points, ...]


def encode_outline(points: ArrayLike) -> Geons:
    """The geons of a closed outline, given as (x, y) points from any start, either way round."""
    ring, origin, unit = _standard_ring(points)
    return _encode([_even_ring(ring, 0.0)], [], origin, unit)


def describe_outline(points: ArrayLike) -> tuple[str, ...]:
    """The attributes of a closed outline taken whole, without cutting it."""
    return attributes(measure(_even_ring(_standard_ring(points)[0], 0.0)))


def encode_mask(mask: Mask | NDArray[Any]) -> Geons:
    """The geons of a mask. An empty mask has none."""
    pixels = mask.to_array() if isinstance(mask, Mask) else np.asarray(mask, np.bool_)
    if pixels.ndim != 2:
        raise InputError(f"a mask has two dimensions, not {pixels.ndim}")
    columns = np.flatnonzero(pixels.any(axis=0))
    if len(columns) == 0:
        return Geons((), ())
    pixels = pixels[:, columns[0] : columns[-1] + 1]
    rows = np.flatnonzero(pixels.any(axis=1))
    traced = sorted(rings.trace(pixels[rows[0] : rows[-1] + 1]), key=rings.area, reverse=True)
    least = MIN_SHARE * rings.area(traced[0])
    pieces = [_even_ring(r, PIXEL_BLUR) for r in traced[:MAX_SEGMENTS] if rings.area(r) >= least]
    holes = [complex(ring.mean()) for ring in traced if rings.area(ring) <= -least]
    return _encode(pieces, holes, complex(columns[0], rows[0]), 1.0)


def _standard_ring(points: ArrayLike) -> tuple[Ring, complex, float]:
    """A clockwise ring in the unit square, with the origin and unit that put it back."""
    array = np.ascontiguousarray(points, np.float64)
    if array.ndim != 2 or array.shape[1] != 2 or len(array) < 3:
        raise InputError("an outline is three or more (x, y) points")
    low = array.min(axis=0)
    unit = float((array - low).max())
    if not 0 < unit < np.inf:
        raise InputError("an outline's points should be finite, and not all the same")
    # Rounded, so that moving or scaling a regular shape does not break its ties another way.
    ring = np.rint((array - low) * (2**20 / unit)).view(np.complex128).ravel() / 2**20
    return ring if rings.area(ring) >= 0 else ring[::-1].copy(), complex(*low), unit


def _even_ring(ring: Ring, blur: float) -> Ring:
    """RING_POINTS evenly spaced points, smoothed over no less than the distance `blur`."""
    start = int((ring.imag + 0.382 * ring.real).argmin())  # a slant that no straight side shares
    dense = rings.resample(np.concatenate([ring[start:], ring[:start]]), RING_POINTS * OVERSAMPLING)
    spacing = rings.perimeter(ring) / RING_POINTS
    sigma = OVERSAMPLING * min(max(SMOOTHING, blur / spacing), RING_POINTS / 32)
    return rings.resample(rings.smooth(dense, sigma), RING_POINTS)


def _encode(pieces: list[Ring], holes: list[complex], origin: complex, unit: float) -> Geons:
    least = max(MIN_SHARE * sum(map(rings.area, pieces)), 1e-6)
    segments = cut_into_segments(pieces, least, MAX_SEGMENTS)
    segments.sort(key=lambda segment: -rings.area(segment.ring))
    shapes = [measure(segment.ring) for segment in segments]
    facts: list[Fact] = []
    for number, (segment, shape) in enumerate(zip(segments, shapes, strict=True)):
        facts += [(functor, number) for functor in attributes(shape)]
        if any(rings.encloses(segment.ring, hole) for hole in holes):
            facts.append(("hasHole", number))
    facts += _connections(segments)
    facts += _positions([shape.center for shape in shapes])
    outlines = [(segment.ring * unit + origin).view(np.float64) for segment in segments]
    return Geons(tuple(facts), tuple(outline.reshape(-1, 2) for outline in outlines))


def _connections(segments: list[Segment]) -> list[Fact]:
    cuts = [set(segment.cuts.tolist()) - {OUTLINE} for segment in segments]
    return [("connected", a, b) for a, b in combinations(range(len(cuts)), 2) if cuts[a] & cuts[b]]


def _positions(centers: list[complex]) -> list[Fact]:
    facts: list[Fact] = []
    for a, b in combinations(range(len(centers)), 2):
        offset = centers[a] - centers[b]
        if abs(offset.imag) > DIAGONAL * abs(offset.real):
            facts.append(("above", a, b) if offset.imag < 0 else ("above", b, a))
        if abs(offset.real) > DIAGONAL * abs(offset.imag):
            facts.append(("rightOf", a, b) if offset.real > 0 else ("rightOf", b, a))
    return facts
