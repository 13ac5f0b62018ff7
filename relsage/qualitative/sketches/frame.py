"""Ink in a standard frame, whatever its place, its size and the order of its strokes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.compiled import compiled
from relsage.ink import Ink, Points

STEP = 0.04  # the length of a chord; the frame runs from about -1 to 1
GRID = 2**20  # coordinates are rounded, so that moving or scaling breaks no tie another way
SPREAD = 1.65  # half the width of a typical drawing, in standard deviations of its ink
THINNEST = 0.15


class Frame(NamedTuple):
    """A drawing's strokes, where `points * scale + origin` is the ink as it was given."""

    points: Points
    starts: NDArray[np.int64]
    origin: Points
    scale: Points

    def to_ink(self, points: Points) -> Points:
        return points * self.scale + self.origin

    def from_ink(self, points: Points) -> Points:
        return (points - self.origin) / self.scale

    def chords(self) -> NDArray[np.float64]:
        """[chord, (middle, span), (x, y)]: the strokes in short even steps. A dot spans nothing."""
        return _chords(self.points, self.starts)


def frame(ink: Ink, stretch: float) -> Frame:
    """Center and scale a drawing. A `stretch` of 1 makes it as tall as wide; 0 keeps its shape.

    Center and size are halfway between those of its box and those of its ink, so that neither a
    stray line nor a dense patch moves it far.
    """
    points, origin, scale = _framed(ink.points, ink.starts, float(stretch))
    return Frame(points, ink.starts, origin, scale)


@compiled
def _framed(
    given: Points, starts: NDArray[np.int64], stretch: float
) -> tuple[Points, Points, Points]:
    origin, unit, reach = np.empty(2), np.zeros(2), np.empty(2)
    for axis in range(2):
        low, high = given[:, axis].min(), given[:, axis].max()
        origin[axis] = (low + high) / 2
        unit[0] = unit[1] = max(unit[0], (high - low) / 2)
    points, center = _on_grid(given, origin, unit), np.empty(2)
    chords = _chords(points, starts)
    for axis in range(2):
        along = chords[:, 0, axis]
        center[axis] = along.mean() / 2
        reach[axis] = (along.std() * SPREAD * max(points[:, axis].max(), 0.0)) ** 0.5
    radius = ((reach[0] ** 2 + reach[1] ** 2) / 2) ** 0.5
    for axis in range(2):
        reach[axis] = max(reach[axis] / radius, THINNEST) ** stretch * radius
        origin[axis] += center[axis] * unit[axis]
        unit[axis] *= reach[axis]
    return _on_grid(points, center, reach), origin, unit


@compiled
def _on_grid(points: Points, origin: Points, unit: Points) -> Points:
    moved = np.empty((len(points), 2))
    for i in range(len(points)):
        for axis in range(2):
            moved[i, axis] = np.rint((points[i, axis] - origin[axis]) * (GRID / unit[axis])) / GRID
    return moved


@compiled
def _chords(points: Points, starts: NDArray[np.int64]) -> NDArray[np.float64]:
    walked = np.zeros(len(points))
    for i in range(1, len(points)):
        dx, dy = points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1]
        walked[i] = walked[i - 1] + (dx * dx + dy * dy) ** 0.5
    chords = np.empty((int(walked[-1] / STEP) + len(starts), 2, 2))
    count = 0
    for stroke in range(len(starts) - 1):
        at, last = starts[stroke], starts[stroke + 1] - 1
        begun, length = walked[at], walked[last] - walked[at]
        steps = int(length / STEP + 0.01) + 1
        x, y = points[at, 0], points[at, 1]
        for step in range(1, steps + 1):
            goal = begun + length * step / steps
            while at + 1 < last and walked[at + 1] < goal:
                at += 1
            to = min(at + 1, last)
            share = (goal - walked[at]) / max(walked[to] - walked[at], 1e-12)
            dx = points[at, 0] + share * (points[to, 0] - points[at, 0]) - x
            dy = points[at, 1] + share * (points[to, 1] - points[at, 1]) - y
            chords[count, 0, 0], chords[count, 0, 1] = x + dx / 2, y + dy / 2
            chords[count, 1, 0], chords[count, 1, 1] = dx, dy
            x, y, count = x + dx, y + dy, count + 1
    return chords[:count]
