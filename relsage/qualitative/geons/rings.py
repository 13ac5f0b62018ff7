"""Closed outlines: tracing them round pixels, and spacing their points evenly."""

import math

import numpy as np
from numpy.typing import NDArray

from relsage.compiled import compiled

Ring = NDArray[np.complex128]
"""Points x + iy, with y downward, the last joined to the first. Clockwise area is positive."""


@compiled
def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@compiled
def squared(a: complex) -> float:
    return a.real * a.real + a.imag * a.imag


@compiled
def area(ring: Ring) -> float:
    total = 0.0
    for i in range(len(ring)):
        total += cross(ring[i - 1], ring[i])
    return total / 2


@compiled
def perimeter(ring: Ring) -> float:
    total = 0.0
    for i in range(len(ring)):
        total += math.sqrt(squared(ring[i] - ring[i - 1]))
    return total


@compiled
def turning(ring: Ring, i: int, reach: int) -> float:
    """The turn at point i, in radians, seen from `reach` points away. Concave is negative."""
    before, after = ring[i] - ring[i - reach], ring[i + reach - len(ring)] - ring[i]
    turn = after * before.conjugate()
    return math.atan2(turn.imag, turn.real)


@compiled
def is_peak(values: NDArray[np.float64], i: int, reach: int) -> bool:
    """Whether no value within `reach` round the ring is higher; of equals, the first wins."""
    for k in range(1, reach + 1):
        if values[i - k] >= values[i] or values[i + k - len(values)] > values[i]:
            return False
    return True


@compiled
def resample(ring: Ring, count: int) -> Ring:
    """`count` points at equal distances along a ring, from its first point."""
    points = np.empty(count, np.complex128)
    step = perimeter(ring) / count
    made, walked = 0, 0.0
    for i in range(len(ring)):
        side = ring[i + 1 - len(ring)] - ring[i]
        length = math.sqrt(squared(side))
        while made < count and made * step < walked + length:
            points[made] = ring[i] + side * ((made * step - walked) / length)
            made += 1
        walked += length
    return points[:made]


@compiled
def smooth(ring: Ring, sigma: float) -> Ring:
    """Blur an evenly spaced ring with a Gaussian that is `sigma` points wide."""
    points = np.zeros(len(ring), np.complex128)
    reach = min(int(3 * sigma), len(ring) // 2)
    total = 0.0
    for k in range(-reach, reach + 1):
        weight = math.exp(-0.5 * (k / sigma) ** 2)
        total += weight
        for i in range(len(ring)):
            points[i] += weight * ring[i + k - len(ring) if k > 0 else i + k]
    for i in range(len(ring)):
        points[i] *= 1 / total
    return points


@compiled
def encloses(ring: Ring, point: complex) -> bool:
    inside = False
    for i in range(len(ring)):
        a, b = ring[i - 1] - point, ring[i] - point
        if (a.imag > 0) != (b.imag > 0) and (cross(a, b) > 0) == (b.imag > 0):
            inside = not inside
    return inside


def trace(pixels: NDArray[np.bool_]) -> list[Ring]:
    """The rings round a mask's pieces, and (with negative area) round its holes."""
    padded = np.zeros((pixels.shape[0] + 2, pixels.shape[1] + 2), np.bool_)
    padded[1:-1, 1:-1] = pixels
    unvisited = padded.copy()  # the pixels with background to their left
    unvisited[:, 1:] &= ~padded[:, :-1]
    sides = 2 * (np.count_nonzero(unvisited) + np.count_nonzero(padded[1:] > padded[:-1]))
    path = np.empty(sides, np.complex128)
    rings = []
    for start in np.flatnonzero(unvisited).tolist():
        y, x = divmod(start, padded.shape[1])
        if unvisited[y, x]:
            rings.append(path[: _follow(padded, unvisited, x, y + 1, path)] - (1 + 1j))
    return rings


@compiled
def _follow(
    pixels: NDArray[np.bool_], unvisited: NDArray[np.bool_], x0: int, y0: int, path: Ring
) -> int:
    """Walk up from corner (x0, y0), pixels to the right, noting the middle of each side passed."""
    x, y, dx, dy, count = x0, y0, 0, -1, 0
    while count == 0 or (x != x0 or y != y0 or dy != -1):
        if dy == -1:
            unvisited[y - 1, x] = False
        path[count] = complex(x + dx / 2, y + dy / 2)
        count += 1
        x, y = x + dx, y + dy
        if pixels[y + (dy - dx - 1) // 2, x + (dx + dy - 1) // 2]:  # ahead and to the left
            dx, dy = dy, -dx
        elif not pixels[y + (dy + dx - 1) // 2, x + (dx - dy - 1) // 2]:  # nor to the right
            dx, dy = -dy, dx
    return count
