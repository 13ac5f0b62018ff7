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
    low, high = ink.points.min(axis=0), ink.points.max(axis=0)
    middle, unit = (low + high) / 2, (high - low).max() / 2
    points = np.rint((ink.points - middle) * (GRID / unit)) / GRID
    along = _chords(points, ink.starts)[:, 0]
    center = along.mean(axis=0) / 2
    reach = np.sqrt(along.std(axis=0) * SPREAD * points.max(axis=0))
    radius = np.sqrt((reach**2).mean())
    scale = np.maximum(reach / radius, THINNEST) ** stretch * radius
    points = np.rint((points - center) * (GRID / scale)) / GRID
    return Frame(points, ink.starts, middle + center * unit, scale * unit)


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
