"""What one closed shape is like: the papers' attributes, each with its English wording."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from relsage.compiled import compiled
from relsage.qualitative.geons.rings import Ring, area, cross, is_peak, resample, squared, turning

POINTS = 64
DIRECTIONS = 96
CORNER_TURN = 0.55  # radians, seen from CORNER_REACH points away
CORNER_REACH = 3
STRAIGHT_BULGE = 0.07  # a straight edge strays from its chord by less than this much of its length
# The third harmonic of a triangle and the fourth of a rectangle, once each is made as wide as long.
TRIANGLE_HARMONIC = 0.121
RECTANGLE_HARMONIC = 0.064

PAPER_ATTRIBUTES = {
    "allStraight": "{0} has straight edges",
    "straightAndCurved": "{0} has both straight and curved edges",
    "allCurved": "{0} has curved edges",
    "hasConcavedEdge": "{0} has a concave edge",
    "noConcavedEdge": "{0} has no concave edge",
    "ellipseSystemShape": "{0} is closest to an ellipse",
    "triangleSystemShape": "{0} is closest to a triangle",
    "rectangleSystemShape": "{0} is closest to a rectangle",
    "spindleSystemShape": "{0} is closest to a spindle",
    "lowRectangularity": "{0} fills little of the rectangle around it",
    "middleRectangularity": "{0} fills much of the rectangle around it",
    "highRectangularity": "{0} nearly fills the rectangle around it",
}
FURTHER_ATTRIBUTES = {
    "horizontallyOriented": "{0} lies flat",
    "verticallyOriented": "{0} stands upright",
    "acutelyOriented": "{0} slants",
    "elongated": "{0} is long and thin",
    "symmetric": "{0} has an axis of symmetry",
}


class Measures(NamedTuple):
    """The quantities behind the attributes. Only `center` changes with place or size."""

    center: complex
    slope: float  # of the long axis, from 0 (flat) to π/2 (upright)
    elongation: float  # the long axis over the short
    curved: float  # the share of the outline that is in curved edges
    solidity: float  # area over that of the convex hull
    rectangularity: float  # area over that of the smallest enclosing rectangle
    threefold: float  # 0 for an ellipse, 1 for a triangle
    fourfold: complex  # 0 for an ellipse, -1 for an oblong, 1 for a diamond
    asymmetry: float  # the outline's distance from its mirror image, over its width


def attributes(shape: Measures) -> tuple[str, ...]:
    """The functors that hold of a shape."""
    found = [
        _grade(shape.curved, 0.25, 0.75, "allStraight", "straightAndCurved", "allCurved"),
        "hasConcavedEdge" if shape.solidity < 0.92 else "noConcavedEdge",
        _closest_shape(shape) + "SystemShape",
        _grade(shape.rectangularity, 0.65, 0.85, "low", "middle", "high") + "Rectangularity",
    ]
    if shape.elongation > 1.3:
        degrees = math.degrees(shape.slope)
        found.append(_grade(degrees, 27, 63, "horizontally", "acutely", "vertically") + "Oriented")
    if shape.elongation > 3.2:
        found.append("elongated")
    if shape.asymmetry < 0.2:
        found.append("symmetric")
    return tuple(found)


def _grade(value: float, low: float, high: float, *names: str) -> str:
    return names[(value > low) + (value > high)]


def _closest_shape(shape: Measures) -> str:
    if max(shape.threefold, abs(shape.fourfold)) < 0.45:
        return "ellipse"
    if shape.threefold > abs(shape.fourfold):
        return "triangle"
    return "spindle" if shape.elongation > 1.3 and shape.fourfold.real > 0 else "rectangle"


def measure(ring: Ring) -> Measures:
    ring = resample(ring, POINTS)
    center, angle, length, width = _inertia(ring)
    aligned = (ring - center) * cmath.rect(1, -angle)
    rounded = aligned.real / length + aligned.imag * (1j / width)
    threefold, fourfold = _harmonics(rounded)
    return Measures(
        center=center,
        slope=abs(angle),
        elongation=length / width,
        curved=_curved_share(ring),
        solidity=_solidity(rounded),
        rectangularity=_rectangularity(aligned),
        threefold=abs(threefold) / TRIANGLE_HARMONIC,
        fourfold=fourfold / RECTANGLE_HARMONIC,
        asymmetry=_mirror_distance(ring - ring.mean()) / width,
    )


@compiled
def _inertia(ring: Ring) -> tuple[complex, float, float, float]:
    """A region's centroid, the angle of its long axis, and its spread along and across that."""
    size = max(area(ring), 1e-12)
    center, skew, spread = 0j, 0j, 0.0
    for i in range(len(ring)):
        a, b = ring[i - 1] - ring[0], ring[i] - ring[0]
        share = cross(a, b) / (2 * size)
        center += (a + b) * (share / 3)
        skew += (a * a + a * b + b * b) * (share / 6)
        spread += (squared(a) + squared(a + b) + squared(b)) * (share / 12)
    skew -= center * center
    spread -= squared(center)
    along = max(spread + abs(skew), 1e-12) / 2
    across = max(spread - along, 1e-8 * along)
    angle = math.atan2(skew.imag, skew.real) / 2
    return ring[0] + center, angle, math.sqrt(along), math.sqrt(across)


@compiled
def _harmonics(ring: Ring) -> tuple[complex, complex]:
    """How three-cornered and four-cornered a ring is: its reach from the origin, by direction."""
    third, fourth, total = 0j, 0j, 0.0
    for k in range(DIRECTIONS):
        direction = _direction(k)
        reach = (ring[_farthest(ring, direction)] * direction.conjugate()).real
        twice = direction * direction
        third += twice * direction * reach
        fourth += twice * twice * reach
        total += reach
    return third * (1 / total), fourth * (1 / total)


@compiled
def _solidity(ring: Ring) -> float:
    hull = np.empty(DIRECTIONS, np.complex128)
    for k in range(DIRECTIONS):
        hull[k] = ring[_farthest(ring, _direction(k))]
    return area(ring) / area(hull)


@compiled
def _rectangularity(ring: Ring) -> float:
    smallest = math.inf
    for k in range(DIRECTIONS // 4):
        direction, box = _direction(k), 1.0
        for side in (direction, direction * 1j):
            span = ring[_farthest(ring, side)] - ring[_farthest(ring, -side)]
            box *= (span * side.conjugate()).real
        smallest = min(smallest, box)
    return area(ring) / smallest


_DIRECTIONS = np.exp(2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS)


@compiled
def _direction(k: int) -> complex:
    return complex(_DIRECTIONS[k])


@compiled
def _farthest(ring: Ring, direction: complex) -> int:
    best, farthest = 0, -math.inf
    for i in range(len(ring)):
        reach = ring[i].real * direction.real + ring[i].imag * direction.imag
        if reach > farthest:
            best, farthest = i, reach
    return best


@compiled
def _curved_share(ring: Ring) -> float:
    """Splits a ring into edges at its corners, and adds up those that are not straight."""
    count = len(ring)
    turns = np.empty(count)
    for i in range(count):
        turns[i] = abs(turning(ring, i, CORNER_REACH))
    first, last, straight = -1, -1, 0
    for i in range(count):
        if turns[i] > CORNER_TURN and is_peak(turns, i, CORNER_REACH):
            if first < 0:
                first = i
            else:
                straight += _straight_length(ring, last, i)
            last = i
    if first != last:
        straight += _straight_length(ring, last - count, first)
    return 1 - straight / count


@compiled
def _straight_length(ring: Ring, start: int, stop: int) -> int:
    """The points in an edge if it is straight, else 0. Its ends, being blunted, are left out."""
    origin = ring[start + 1]
    chord = ring[stop - 1] - origin
    for i in range(start + 2, stop - 1):
        if abs(cross(chord, ring[i] - origin)) > STRAIGHT_BULGE * squared(chord):
            return 0
    return stop - start


@compiled
def _mirror_distance(ring: Ring) -> float:
    """The RMS distance from a centered ring to its nearest mirror image, walked the other way."""
    best = total = 0.0
    for shift in range(len(ring)):
        correlation = 0j
        for i in range(len(ring)):
            correlation += ring[i] * ring[shift - i]
        best = max(best, squared(correlation))
        total += squared(ring[shift])
    return math.sqrt(max(0.0, 2 * (total - math.sqrt(best)) / len(ring)))
