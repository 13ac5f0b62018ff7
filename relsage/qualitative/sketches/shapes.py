"""The decomposition tree with graded facts: a drawing's contour, cycles, geons and loose strokes.

A shape's windows are stretched to its own width and height. So it can meet a match of another
size or in another place, and loses only the facts that say so.
"""

import math
from typing import NamedTuple

import numpy as np

from relsage.arrays import Doubles, Flags, Indices, Singles
from relsage.compiled import compiled
from relsage.qualitative.sketches import spots
from relsage.qualitative.sketches.facts import PART, Fact
from relsage.qualitative.sketches.marks import Chords
from relsage.qualitative.sketches.regions import INK, OUTSIDE, PIXEL, Regions, pixel_at
from relsage.qualitative.sketches.surroundings import ladder_facts, state, state_ladder

KINDS = ("contour", "cycle", "geon", "stroke")
CONTOUR, CYCLE, GEON, STROKE = range(4)
NONE = -1
MOST_SHAPES = 12  # the largest
OVERSHOOT = 6  # chords; a loose run that is shorter, and part of a longer stroke, is no shape
HALF_SPAN, PEN = 1.8, 0.06  # a shape's half width is so many standard deviations, and the pen's

_PLACES = np.linspace(-1, 1, 9)
_SPANS = np.geomspace(0.1, 1.0, 8)
FACTS = (
    *spots.WINDOW_FACTS,
    *spots.place_facts(len(_PLACES)),
    *ladder_facts("wider", (f"over {span:.0%} of the drawing wide" for span in _SPANS), 1.5),
    *ladder_facts("taller", (f"over {span:.0%} of the drawing tall" for span in _SPANS), 1.5),
    *ladder_facts("narrower", (f"under {span:.0%} of the drawing wide" for span in _SPANS[::-1])),
    *ladder_facts("lower", (f"under {span:.0%} of the drawing tall" for span in _SPANS[::-1])),
    *(Fact(f"is{kind.title()}", (PART,), f"a {kind}", salience=3.0) for kind in KINDS),
    Fact("isInner", (PART,), "inside the contour", salience=3.0),
)


class Shapes(NamedTuple):
    """The contour, which is of all the ink, and then the others by falling size."""

    boxes: Doubles  # [shape, (x, y, half width, half height)]
    kinds: Indices
    inner: Flags  # it does not border on the outside
    regions: Indices  # a cycle's or geon's number among the regions
    owners: Indices  # [chord]: the shape that it is part of, or NONE


@compiled
def find_shapes(chords: Chords, joined: Flags, regions: Regions) -> Shapes:
    """Candidates are numbered as the regions are, and loose strokes after those."""
    count = len(regions.waisted)
    moments = np.zeros((count + len(chords), 5))  # points, and the sums of x, y, x² and y²
    for row in range(regions.pixels.shape[0]):
        for column in range(regions.pixels.shape[1]):
            region = regions.pixels[row, column]
            if region > OUTSIDE:
                x, y = (
                    regions.origin[0] + (column + 0.5) * PIXEL,
                    regions.origin[1] + (row + 0.5) * PIXEL,
                )
                _add_point(moments, region, x, y)
    owners, outer = _bordered(chords, joined, regions, moments)
    for i in range(len(chords)):
        _add_point(moments, OUTSIDE, chords[i, 0, 0], chords[i, 0, 1])
        if owners[i] >= count:
            _add_point(moments, owners[i], chords[i, 0, 0], chords[i, 0, 1])
    boxes, sizes = np.zeros((len(moments), 4)), np.zeros(len(moments))
    for each in range(len(moments)):
        points = moments[each, 0]
        if points:
            for axis in range(2):
                boxes[each, axis] = mean = moments[each, 1 + axis] / points
                variance = max(moments[each, 3 + axis] / points - mean * mean, 0)
                boxes[each, 2 + axis] = HALF_SPAN * math.sqrt(variance) + PEN
            # Place breaks ties, so that the order of the strokes does not.
            place = boxes[each, 0] + 0.38 * boxes[each, 1]
            sizes[each] = math.hypot(boxes[each, 2], boxes[each, 3]) - 1e-4 * place
    sizes[OUTSIDE] = np.inf
    return _largest(boxes, sizes, outer, owners, regions.waisted)


@compiled
def _add_point(moments: Doubles, shape: int, x: float, y: float) -> None:
    for place, term in enumerate((1.0, x, y, x * x, y * y)):
        moments[shape, place] += term


@compiled
def _bordered(
    chords: Chords, joined: Flags, regions: Regions, moments: Doubles
) -> tuple[Indices, Flags]:
    """Each chord's candidate, and which candidates border on the outside.

    A chord between two regions is the smaller one's. With the same on both sides, it is loose.
    """
    owners, outer = np.full(len(chords), NONE), np.zeros(len(moments), np.bool_)
    outside, first = np.zeros(len(chords), np.bool_), NONE
    for i in range(len(chords)):
        left, right = _beside(chords, i, regions, 1.0), _beside(chords, i, regions, -1.0)
        outside[i] = OUTSIDE in (left, right)
        if left != right and max(left, right) > OUTSIDE and INK not in (left, right):
            is_left = right == OUTSIDE or (
                left != OUTSIDE and (moments[left, 0], left) < (moments[right, 0], right)
            )
            owners[i] = left if is_left else right
            outer[owners[i]] |= outside[i]
    for i in range(len(chords)):
        if owners[i] == NONE:
            first = i if first == NONE else first
            if not joined[i + 1] or owners[i + 1] != NONE:
                if i - first >= OVERSHOOT or not (joined[first] or joined[i + 1]):
                    for chord in range(first, i + 1):
                        owners[chord] = len(regions.waisted) + first
                        outer[owners[chord]] |= outside[chord]
                first = NONE
    return owners, outer


@compiled
def _beside(chords: Chords, chord: int, regions: Regions, side: float) -> int:
    """The first region on one side of a chord."""
    dx, dy = chords[chord, 1, 0], chords[chord, 1, 1]
    step = side * PIXEL / max(math.sqrt(dx * dx + dy * dy), 1e-9)
    for steps in (1.2, 2.2, 3.2):
        x, y = chords[chord, 0, 0] - dy * step * steps, chords[chord, 0, 1] + dx * step * steps
        row, column = pixel_at(regions.pixels, regions.origin, x, y)
        if regions.pixels[row, column] != INK:
            return int(regions.pixels[row, column])
    return INK


@compiled
def _largest(
    boxes: Doubles, sizes: Doubles, outer: Flags, owners: Indices, waisted: Flags
) -> Shapes:
    count = min(int(np.count_nonzero(sizes)), MOST_SHAPES)
    kept = Shapes(
        np.empty((count, 4)),
        np.empty(count, np.int64),
        np.empty(count, np.bool_),
        np.empty(count, np.int64),
        np.full(len(owners), NONE),
    )
    places = np.full(len(sizes), NONE)
    for shape in range(count):
        each = kept.regions[shape] = sizes.argmax()
        sizes[each], places[each] = 0, shape
        for column in range(4):
            kept.boxes[shape, column] = boxes[each, column]
        closed = STROKE if each >= len(waisted) else GEON if waisted[each] else CYCLE
        kept.kinds[shape] = CONTOUR if each == OUTSIDE else closed
        kept.inner[shape] = each != OUTSIDE and not outer[each]
    for chord in range(len(owners)):
        if owners[chord] != NONE:
            kept.owners[chord] = places[owners[chord]]
    return kept


@compiled
def state_shapes(dabs: Singles, shapes: Shapes, reach: float, holds: Flags) -> None:
    """Fill in [shape, fact], in the order of FACTS."""
    sites = np.zeros((len(shapes.boxes), 5))
    for shape, (x, y, width, height) in enumerate(shapes.boxes):
        size = math.sqrt(width * height)  # windows go halfway to a thin shape's proportions
        sites[shape, 0], sites[shape, 1] = x, y
        sites[shape, 2] = 1.7 * reach * (math.sqrt(width * size) + 2 * PEN)
        sites[shape, 3] = 1.7 * reach * (math.sqrt(height * size) + 2 * PEN)
    stated = state(dabs, sites, spots.LAYOUT, holds)
    for shape, (x, y, width, height) in enumerate(shapes.boxes):
        fact, case = stated, holds[shape]
        for inward in (x, y, -x, -y):
            fact = state_ladder(case, fact, inward, _PLACES)
        for span in (width, height, _SPANS[0] / width, _SPANS[0] / height):
            fact = state_ladder(case, fact, span, _SPANS)
        for kind in range(len(KINDS)):
            case[fact + kind] = shapes.kinds[shape] == kind
        case[fact + len(KINDS)] = shapes.inner[shape]
