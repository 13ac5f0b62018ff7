"""Ink as graded marks: how much of it has each slope and bend, and where it turns or ends."""

import math

import numpy as np
from numpy.typing import NDArray

from relsage.arrays import Doubles, Flags, Singles
from relsage.compiled import compiled, vectorized
from relsage.ink import Points
from relsage.qualitative.sketches.frame import STEP

# The rows of a drawing's dabs: a place, four slopes, four ways to bend, four ways to be exposed
# (with no ink beyond), corners and loose ends.
X, Y, SLOPES, BENDS, EXPOSED, CORNERS, ENDS, ROWS = 0, 1, 2, 6, 10, 14, 15, 16
COVERED = 0.12  # ink that lies this far behind other ink is not exposed
DAB = 0.0875  # the side of a dab; the drawing is about 2 across
FRAME = 4.55  # ink beyond a square of this side is gathered at its border
THICKEST = 1.3  # lines through a dab that count: drawing over a line again adds little
GENTLE_TURN = 0.25  # radians a chord; a corner is what exceeds it
TOUCHING, APART = 0.03, 0.1  # an end is looser as other ink is farther, between these
OWN_CHORDS = 4  # those next to an end, which it does not touch

Chords = NDArray[np.float64]
"""As `Frame.chords` gives them."""


@compiled
def continues(chords: Chords) -> Flags:
    """For each chord, and one past the last: whether it starts where the one before stops."""
    joined = np.zeros(len(chords) + 1, np.bool_)
    for i in range(1, len(chords)):
        dx = chords[i, 0, 0] - chords[i - 1, 0, 0] - (chords[i, 1, 0] + chords[i - 1, 1, 0]) / 2
        dy = chords[i, 0, 1] - chords[i - 1, 0, 1] - (chords[i, 1, 1] + chords[i - 1, 1, 1]) / 2
        joined[i] = abs(dx) + abs(dy) < 1e-9
    return joined


@compiled
def mark(chords: Chords, joined: Flags) -> Doubles:
    """[chord, (x, y, length, way x, way y, bend x, bend y, corner, loose ends)]"""
    marks = np.zeros((len(chords), 9))
    xs, ys = np.empty(len(chords), np.float32), np.empty(len(chords), np.float32)
    for i in range(len(chords)):
        dx, dy = chords[i, 1, 0], chords[i, 1, 1]
        length = max(math.sqrt(dx * dx + dy * dy), STEP / 2)  # a dot is ink too
        marks[i, 0], marks[i, 1] = xs[i], ys[i] = chords[i, 0, 0], chords[i, 0, 1]
        marks[i, 2], marks[i, 3], marks[i, 4] = length, dx / length, dy / length
    for i in range(len(chords)):
        before, after = i - joined[i], i + joined[i + 1]
        dx, dy = (marks[after, 3] - marks[before, 3]) / 2, (marks[after, 4] - marks[before, 4]) / 2
        marks[i, 5], marks[i, 6] = dx, dy
        marks[i, 7] = max(math.sqrt(dx * dx + dy * dy) - GENTLE_TURN, 0)
        for side in range(2):
            if not joined[i + side]:
                x = chords[i, 0, 0] + (side - 0.5) * chords[i, 1, 0]
                y = chords[i, 0, 1] + (side - 0.5) * chords[i, 1, 1]
                marks[i, 8] += _looseness(xs, ys, joined, i, x, y)
    return marks


@compiled
def _looseness(xs: Singles, ys: Singles, joined: Flags, chord: int, x: float, y: float) -> float:
    first = last = chord
    while first > chord - OWN_CHORDS and joined[first]:
        first -= 1
    while last < chord + OWN_CHORDS and joined[last + 1]:
        last += 1
    least = APART**2
    for i in range(len(xs)):
        squared = (xs[i] - x) ** 2 + (ys[i] - y) ** 2
        if squared < least and not first <= i <= last:
            least = squared
            if least < TOUCHING**2:
                return 0.0
    return (math.sqrt(least) - TOUCHING) / (APART - TOUCHING)


@compiled
def warped(x: float, y: float, warp: Doubles) -> tuple[float, float]:
    return x * warp[0, 0] + y * warp[1, 0], x * warp[0, 1] + y * warp[1, 1]


@compiled
def gather(marks: Doubles, warp: Doubles, side: float) -> Singles:
    """[row, dab]: the warped marks in each inked square of a fine grid, in the grid's order."""
    across = 2 * int(FRAME / side / 2) + 1  # odd, so that no border runs down the middle
    cells, farthest = np.empty((len(marks), 2), np.int64), np.full((4, across), -np.inf)
    for i in range(len(marks)):
        x, y = warped(marks[i, 0], marks[i, 1], warp)
        column = cells[i, 1] = min(max(int(x / side + across / 2), 0), across - 1)
        row = cells[i, 0] = min(max(int(y / side + across / 2), 0), across - 1)
        for way, (line, out) in enumerate(((row, x), (column, y), (row, -x), (column, -y))):
            farthest[way, line] = max(farthest[way, line], out)
    numbers = np.zeros(across * across, np.int16)  # counted from 1
    sums, count = np.zeros((min(len(marks), len(numbers)) + 1, ROWS + 1)), 0
    for i in range(len(marks)):
        cell, length = cells[i, 0] * across + cells[i, 1], marks[i, 2]
        if numbers[cell] == 0:
            numbers[cell] = count = count + 1
        dab, (x, y) = numbers[cell], warped(marks[i, 0], marks[i, 1], warp)
        dx, dy = warped(marks[i, 3], marks[i, 4], warp)
        bend_x, bend_y = warped(marks[i, 5], marks[i, 6], warp)
        slope = math.atan2(dy, dx) * (4 / math.pi) + 16
        whole = int(slope)
        sums[dab, X] += length * x
        sums[dab, Y] += length * y
        sums[dab, SLOPES + whole % 4] += length * (1 + whole - slope)
        sums[dab, SLOPES + (whole + 1) % 4] += length * (slope - whole)
        sums[dab, BENDS + 2 * (bend_x < 0)] += abs(bend_x)
        sums[dab, BENDS + 1 + 2 * (bend_y < 0)] += abs(bend_y)
        for way, (out, facing) in enumerate(((x, dy), (y, dx), (-x, dy), (-y, dx))):
            behind = (farthest[way, cells[i, way % 2]] - out) / COVERED
            sums[dab, EXPOSED + way] += length * abs(facing) * min(max(1.5 - 1.5 * behind, 0), 1)
        sums[dab, CORNERS] += marks[i, 7]
        sums[dab, ENDS] += marks[i, 8]
        sums[dab, ROWS] += length
    dabs, count = np.empty((ROWS, count), np.float32), 0
    for dab in numbers:
        if dab:
            length = sums[dab, ROWS]
            kept = min(1.0, THICKEST * side / length)
            for row in range(ROWS):
                dabs[row, count] = sums[dab, row] * (1 / length if row < SLOPES else kept)
            count += 1
    return dabs


@vectorized
def spread(dabs: Singles, count: int) -> Points:
    """So many spots, evenly over the ink: each is the middle of the dabs that are nearest to it.

    Each next one starts from the dab that is farthest from those before.
    """
    xs, ys = dabs[X], dabs[Y]
    distances, owners = np.empty(len(xs), np.float32), np.zeros(len(xs), np.int32)
    for dab in range(len(xs)):
        distances[dab] = 100 + xs[dab] ** 2 + ys[dab] ** 2
    spots = np.zeros((count, 2))
    for spot in range(count):
        farthest = 0
        for dab in range(len(xs)):
            if distances[dab] > distances[farthest] + 1e-5:  # so that rounding breaks no tie
                farthest = dab
        spots[spot, 0], spots[spot, 1] = x, y = xs[farthest], ys[farthest]
        for dab in range(len(xs)):
            distance = (xs[dab] - x) ** 2 + (ys[dab] - y) ** 2
            owners[dab] = spot if distance < distances[dab] else owners[dab]
            distances[dab] = min(distance, distances[dab])
    sums = np.zeros((count, 3))
    for dab in range(len(xs)):
        sums[owners[dab], 0] += xs[dab]
        sums[owners[dab], 1] += ys[dab]
        sums[owners[dab], 2] += 1
    for spot in range(count):
        members = sums[spot, 2]
        if members:
            spots[spot, 0], spots[spot, 1] = sums[spot, 0] / members, sums[spot, 1] / members
    return spots
