"""The regions that ink encloses, found on a grid of pixels.

Paper is flooded from where it is farthest from ink. Two floods that meet at a neck stay apart.
That one rule closes the gaps in a cycle, and cuts a waisted cycle into geons.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.compiled import compiled
from relsage.ink import Points
from relsage.qualitative.sketches.marks import FRAME, Chords

PIXEL = 0.035  # the drawing is about 2 across
MARGIN = 3
INK, OUTSIDE = 0, 1
SIDEWAYS, DIAGONAL = 5, 7  # steps between pixels, in whole numbers
NECK = 0.5  # of the width of the narrower side
WIDEST_GAP = 3 * SIDEWAYS  # from its middle; a wider neck between two regions is a waist
NARROWEST = 2 * SIDEWAYS - 1  # from its middle; less is a slip of the pen

Pixels = NDArray[np.int32]


class Regions(NamedTuple):
    pixels: Pixels  # [row, column]: INK, OUTSIDE, or a region's number
    origin: Points  # the corner of the first pixel
    waisted: NDArray[np.bool_]  # by number: whether it is one geon of a larger cycle


@compiled
def find_regions(chords: Chords) -> Regions:
    origin, size = np.empty(2), np.empty(2, np.int64)
    for axis in range(2):
        low, high = FRAME / 2, -FRAME / 2
        for i in range(len(chords)):
            low, high = min(low, chords[i, 0, axis]), max(high, chords[i, 0, axis])
        origin[axis] = max(low, -FRAME / 2) - (MARGIN + 0.5) * PIXEL
        size[axis] = int((min(high, FRAME / 2) - origin[axis]) / PIXEL) + MARGIN + 1
    depths = np.full((size[1], size[0]), 1 << 20, np.int32)
    for i in range(len(chords)):
        for share in (-0.375, -0.125, 0.125, 0.375):
            x, y = (
                chords[i, 0, 0] + share * chords[i, 1, 0],
                chords[i, 0, 1] + share * chords[i, 1, 1],
            )
            depths[pixel_at(depths, origin, x, y)] = 0
    _measure_depths(depths)
    pixels, waisted = _flood(depths.ravel(), size[0])
    return Regions(pixels.reshape(depths.shape), origin, waisted)


@compiled
def pixel_at(pixels: Pixels, origin: Points, x: float, y: float) -> tuple[int, int]:
    """The row and column of a point, kept off the border."""
    row = min(max(int((y - origin[1]) / PIXEL), 1), pixels.shape[0] - 2)
    return row, min(max(int((x - origin[0]) / PIXEL), 1), pixels.shape[1] - 2)


@compiled
def _measure_depths(depths: Pixels) -> None:
    """Give each pixel within the border its distance from ink, in one sweep each way."""
    rows, columns = depths.shape
    for way in (1, -1):
        for step in range(1, rows - 1):
            row = step if way == 1 else rows - 1 - step
            here, behind = depths[row], depths[row - way]
            for column in range(1, columns - 1):
                slanted = min(behind[column - 1], behind[column + 1]) + DIAGONAL
                here[column] = min(here[column], behind[column] + SIDEWAYS, slanted)
            for across in range(1, columns - 1):
                column = across if way == 1 else columns - 1 - across
                here[column] = min(here[column], here[column - way] + SIDEWAYS)


@compiled
def _deepest_first(depths: Pixels, limit: int) -> Pixels:
    """The pixels of paper that are less deep than the limit."""
    starts = np.zeros(limit + 1, np.int32)
    for depth in depths:
        if 0 < depth < limit:
            starts[limit - depth] += 1
    for place in range(limit):
        starts[place + 1] += starts[place]
    order = np.empty(starts[limit], np.int32)
    for pixel in range(len(depths)):
        if 0 < depths[pixel] < limit:
            order[starts[limit - depths[pixel] - 1]] = pixel
            starts[limit - depths[pixel] - 1] += 1
    return order


@compiled
def _flood(depths: Pixels, width: int) -> tuple[Pixels, NDArray[np.bool_]]:
    border = 2 * DIAGONAL * int(FRAME / PIXEL)  # nothing within it is this deep
    floods = np.zeros(len(depths), np.int32)
    for pixel in range(len(depths)):
        floods[pixel] = OUTSIDE if depths[pixel] >= border else INK
    # Floods are numbered as they start, so a lower number is a deeper one.
    joined, deepest = np.zeros(len(depths), np.int32), np.zeros(len(depths), np.int32)
    waisted, count = np.zeros(len(depths), np.bool_), OUTSIDE + 1
    joined[OUTSIDE] = OUTSIDE
    for pixel in _deepest_first(depths, border):
        own, depth, source = INK, depths[pixel], 0
        for neighbor in (pixel - width, pixel - 1, pixel + 1, pixel + width):
            other = floods[neighbor]
            while joined[other] != other:
                other = joined[other]
            if own != INK and other != INK and other != own:
                wide, narrow = min(own, other), max(own, other)
                # The outside goes on past the border, and is never narrow there.
                at_border = max(source, depths[neighbor]) >= border
                if at_border or deepest[narrow] < NARROWEST or depth > NECK * deepest[narrow]:
                    joined[narrow] = own = other = wide
                elif depth > WIDEST_GAP and wide != OUTSIDE:
                    waisted[wide] = waisted[narrow] = True
            if other != INK and depths[neighbor] > source:
                own, source = other, depths[neighbor]
        if own == INK:
            joined[count], deepest[count] = count, depth
            own, count = count, count + 1
        floods[pixel] = own
    for flood in range(OUTSIDE + 1, count):
        is_slip = joined[flood] == flood and deepest[flood] < NARROWEST
        joined[flood] = INK if is_slip else joined[joined[flood]]
    for pixel in range(len(depths)):
        floods[pixel] = joined[floods[pixel]]
    return floods, waisted[:count]
