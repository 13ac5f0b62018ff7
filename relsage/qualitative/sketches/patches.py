"""Patches of ink: where each lies in the drawing, and how much ink of each slope is around it.

Both are ladders of facts, so that nearly equal amounts share most of their facts. They need no
junctions or closed shapes, and so hold up however the strokes were drawn.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.compiled import compiled, vectorized
from relsage.ink import Points
from relsage.qualitative.sketches.facts import PART, Fact, Parts, camel
from relsage.qualitative.sketches.frame import STEP
from relsage.qualitative.sketches.marks import warped

KIND = "patch"
PATCH = 0.35  # the side of a patch; the drawing is about 2 across
LEAST_INK = 0.25  # in a patch that counts as a part, in sides
DABS = 4  # along a patch's side
CELLS = 13  # patches along the frame's side; odd, so that no border runs down the middle
THICKEST = 1.3  # lines through a dab that count: drawing over a line again adds little

SLOPES = ("horizontal", "falling", "vertical", "rising")
AMOUNTS = {"a trace of": 0.1, "some": 0.3, "much": 0.7}  # 1 is a line straight through
DIRECTIONS = (
    "to the right",
    "to the lower right",
    "below",
    "to the lower left",
    "to the left",
    "to the upper left",
    "above",
    "to the upper right",
)
RINGS = {"close": (0.25, 0.31), "farther": (0.55, 0.54)}  # a window's distance and radius
MARKS = 12  # places along each side of the drawing


class Window(NamedTuple):
    x: float
    y: float
    radius: float
    wording: str


WINDOWS = [Window(0.0, 0.0, 0.28, "at the part")] + [
    Window(distance * math.cos(angle), distance * math.sin(angle), radius, f"{ring} {direction}")
    for ring, (distance, radius) in RINGS.items()
    for direction, angle in zip(DIRECTIONS, np.arange(8) * math.pi / 4, strict=True)
]
_GEOMETRY = np.array([window[:3] for window in WINDOWS], np.float32)
_RUNGS = tuple(AMOUNTS.values())
SIDES = {"left": 2.0, "top": 2.0, "right": 0.0, "bottom": 0.0}  # saliences: two sides say it all
_CORNERS = np.array([(column, row) for row in range(CELLS) for column in range(CELLS)]) - CELLS / 2
_SQUARES = (_CORNERS[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * PATCH

_INK_FACTS = tuple(
    Fact(camel(words), (PART,), words, f"{slope} {window.wording}", rung / window.radius**0.5)
    for window in WINDOWS
    for slope in SLOPES
    for amount, rung in AMOUNTS.items()
    for words in [f"{amount} {slope} ink {window.wording}"]
)
_PLACE_FACTS = tuple(
    Fact(f"from{side.title()}{mark}", (PART,), words, side, salience)
    for side, salience in SIDES.items()
    for mark, share in enumerate((np.arange(MARKS) + 0.5) / MARKS)
    for words in [f"over {share:.0%} in from the {side}"]
)
FACTS = _INK_FACTS + _PLACE_FACTS


class View(NamedTuple):
    """The drawing mirrored or tilted, or as it is."""

    warp: NDArray[np.float64]  # 2 × 2, multiplying points from the right
    dabs: NDArray[np.float32]


def view(chords: NDArray[np.float64], warp: NDArray[np.float64]) -> View:
    return View(warp, _dabs(chords, warp))


def inked_patches(chords: NDArray[np.float64], size: float) -> tuple[Points, Points]:
    """The middle of the ink in each square that has some, and [square, corner, (x, y)]."""
    cells, middles = _patches(chords / size)
    return middles * size, _SQUARES[cells] * size


@cache
def all_squares(size: float) -> tuple[Points, Points]:
    """The same for every square of the frame, so that a lack of ink is described too."""
    cells = np.abs(_CORNERS + 0.5).max(axis=1) * PATCH * size <= 1
    return (_CORNERS[cells] + 0.5) * PATCH * size, _SQUARES[cells] * size


def describe(views: Sequence[View], centers: Points, squares: Points, reach: float) -> Parts:
    """The facts of each patch in each view. `reach` scales the windows."""
    holds = np.empty((len(views), len(centers), len(FACTS)), np.bool_)
    windows = _GEOMETRY * np.float32(reach)
    for (warp, dabs), rows in zip(views, holds, strict=True):
        _state(dabs, centers, warp, windows, rows)
    return Parts(holds, [KIND] * len(centers), squares)


@compiled
def _cell(x: float, y: float, divisions: int) -> int:
    """The square that holds a point, by rows, when each patch is cut `divisions` times each way."""
    side = CELLS * divisions
    column = min(max(int((x / PATCH + CELLS / 2) * divisions), 0), side - 1)
    return min(max(int((y / PATCH + CELLS / 2) * divisions), 0), side - 1) * side + column


@compiled
def _length(dx: float, dy: float) -> float:
    return max(math.sqrt(dx * dx + dy * dy), STEP / 2)  # a dot is ink too


@compiled
def _patches(chords: NDArray[np.float64]) -> tuple[NDArray[np.int64], Points]:
    ink, sums = np.zeros(CELLS * CELLS), np.zeros((CELLS * CELLS, 2))
    most = 0.0
    for i in range(len(chords)):
        x, y, length = chords[i, 0, 0], chords[i, 0, 1], _length(chords[i, 1, 0], chords[i, 1, 1])
        cell = _cell(x, y, 1)
        ink[cell] += length
        sums[cell, 0] += length * x
        sums[cell, 1] += length * y
        most = max(most, ink[cell])
    cells, count = np.empty(len(ink), np.int64), 0
    for cell in range(len(ink)):
        if ink[cell] >= min(LEAST_INK * PATCH, most / 4):
            cells[count] = cell
            sums[count, 0], sums[count, 1] = sums[cell, 0] / ink[cell], sums[cell, 1] / ink[cell]
            count += 1
    return cells[:count], sums[:count]


@compiled
def _dabs(chords: NDArray[np.float64], warp: NDArray[np.float64]) -> NDArray[np.float32]:
    """The ink gathered on a fine grid: [(x, y, length at each slope), dab], for inked dabs."""
    numbers = np.zeros((CELLS * DABS) ** 2, np.int64)  # counted from 1
    sums, count = np.zeros((min(len(chords), len(numbers)) + 1, 7)), 0
    for i in range(len(chords)):
        x, y = warped(chords[i, 0, 0], chords[i, 0, 1], warp)
        dx, dy = warped(chords[i, 1, 0], chords[i, 1, 1], warp)
        cell, length = _cell(x, y, DABS), _length(dx, dy)
        if numbers[cell] == 0:
            numbers[cell] = count = count + 1
        dab, slope = numbers[cell], math.atan2(dy, dx) * (4 / math.pi) + 8
        sums[dab, 0] += length * x
        sums[dab, 1] += length * y
        sums[dab, 2 + int(slope) % 4] += length * (1 - slope % 1)
        sums[dab, 2 + int(slope + 1) % 4] += length * (slope % 1)
        sums[dab, 6] += length
    dabs = np.empty((6, count), np.float32)
    for dab in range(count):
        length = sums[dab + 1, 6]
        kept = min(1.0, THICKEST * PATCH / DABS / length)
        for row in range(6):
            dabs[row, dab] = sums[dab + 1, row] * (1 / length if row < 2 else kept)
    return dabs


@vectorized
def _ink_in(
    dabs: NDArray[np.float32], x: np.float32, y: np.float32, radius: np.float32
) -> tuple[np.float32, np.float32, np.float32, np.float32]:
    """The ink of each slope in a window, fading toward its rim."""
    zero, one = np.float32(0), np.float32(1)
    falloff = one / (radius * radius)
    horizontal = falling = vertical = rising = zero
    for dab in range(dabs.shape[1]):
        dx, dy = dabs[0, dab] - x, dabs[1, dab] - y
        share = max(one - (dx * dx + dy * dy) * falloff, zero)
        share = (share * share) * (share * share)
        horizontal += share * dabs[2, dab]
        falling += share * dabs[3, dab]
        vertical += share * dabs[4, dab]
        rising += share * dabs[5, dab]
    return horizontal, falling, vertical, rising


@compiled
def _state(
    dabs: NDArray[np.float32],
    centers: Points,
    warp: NDArray[np.float64],
    windows: NDArray[np.float32],
    holds: NDArray[np.bool_],
) -> None:
    """Fill in [center, fact], in the order of FACTS."""
    for center in range(len(centers)):
        x, y = warped(centers[center, 0], centers[center, 1], warp)
        fact = 0
        for window in range(len(windows)):
            dx, dy, radius = windows[window, 0], windows[window, 1], windows[window, 2]
            line = radius * 256 / 315  # what a line through the middle adds up to
            for ink in _ink_in(dabs, np.float32(x + dx), np.float32(y + dy), radius):
                for rung in _RUNGS:
                    holds[center, fact] = ink > rung * line
                    fact += 1
        for inward in (x, y, -x, -y):
            for mark in range(MARKS):
                holds[center, fact] = inward > 2 * mark / (MARKS - 1) - 1
                fact += 1
