"""The quantities that facts about two boxes are read from."""

from typing import NamedTuple

import numpy as np

from relsage.arrays import Doubles, Indices
from relsage.compiled import entry, inlined

ENOUGH_RIVALS = 3
_SLIVER = 1e-9  # stands in for a side of length zero


class Things(NamedTuple):
    """The objects of any number of scenes, a row each, scene after scene."""

    boxes: Doubles  # x0, y0, x1, y1
    labels: Indices
    scores: Doubles
    scene_spans: Indices  # the first row of the object's scene, and the row after its last


class Boxes:
    """`low`, `high`, `sides` and `center` have a row for each axis, and the rest are such rows."""

    def __init__(self, boxes: Doubles, rows: Indices) -> None:
        self.left, self.top, self.right, self.bottom = edges = boxes.take(rows, axis=0).T.copy()
        self.low, self.high = edges[:2], edges[2:]
        self.width, self.height = self.sides = np.maximum(self.high - self.low, _SLIVER)
        self.area, self.center = self.width * self.height, (self.low + self.high) * 0.5


class Rivals(NamedTuple):
    """Counts of third objects. Only one at least as sure as `a` counts, so junk changes nothing."""

    nearer: Indices  # to `b` than `a` is; not counted far past ENOUGH_RIVALS
    nearer_twins: Indices  # those with the label of `a`; not counted far past 1
    twins: Indices
    hosts: Indices  # larger than `a`, and holding over 80% of it; not counted past 1


class BoxPairs:
    """A first box `a` against a second `b`, for any number of pairs."""

    def __init__(self, things: Things, firsts: Indices, seconds: Indices) -> None:
        self.a, self.b = a, b = Boxes(things.boxes, firsts), Boxes(things.boxes, seconds)
        # What the boxes share along each axis; negative where there is a gap.
        self.across, self.down = shared = np.minimum(a.high, b.high) - np.maximum(a.low, b.low)
        self.overlap = np.minimum(self.across, self.down)
        self.shared_area = np.multiply(*np.maximum(shared, 0.0))
        self.gap_squared = np.add(*np.square(np.minimum(shared, 0.0)))
        # The narrowest space between one box and the other around it; negative if it sticks out.
        lows, highs = a.low - b.low, b.high - a.high
        self.a_margin = np.minimum(*np.minimum(lows, highs))
        self.b_margin = -np.maximum(*np.maximum(lows, highs))
        self.nested = np.maximum(self.a_margin, self.b_margin) >= 0.0
        self.rise, self.shift = b.center[1] - a.center[1], a.center[0] - b.center[0]
        self.area_ratio, self.mean_width = a.area / b.area, (a.width + b.width) * 0.5
        self.narrower, self.shorter = np.minimum(a.sides, b.sides)
        self.taller = np.maximum(a.height, b.height)
        self.rivals = Rivals(*np.zeros((len(Rivals._fields), len(firsts)), np.int64))
        _count_rivals(things, firsts, seconds, self.rivals)


@inlined
def _area(boxes: Doubles, a: int) -> float:
    return float(max((boxes[a, 2] - boxes[a, 0]) * (boxes[a, 3] - boxes[a, 1]), _SLIVER**2))


@inlined
def _shared_area(boxes: Doubles, a: int, b: int) -> float:
    across = min(boxes[a, 2], boxes[b, 2]) - max(boxes[a, 0], boxes[b, 0])
    down = min(boxes[a, 3], boxes[b, 3]) - max(boxes[a, 1], boxes[b, 1])
    return float(max(across, 0.0) * max(down, 0.0))


@inlined
def _same_box(boxes: Doubles, a: int, b: int) -> bool:
    corner = boxes[a, 0] == boxes[b, 0] and boxes[a, 1] == boxes[b, 1]
    return bool(corner and boxes[a, 2] == boxes[b, 2] and boxes[a, 3] == boxes[b, 3])


@inlined
def _remoteness(boxes: Doubles, a: int, b: int) -> float:
    """The distance between the centers, for the boxes' size, less how far they overlap."""
    across = (boxes[a, 0] + boxes[a, 2] - boxes[b, 0] - boxes[b, 2]) / 2
    down = (boxes[a, 1] + boxes[a, 3] - boxes[b, 1] - boxes[b, 3]) / 2
    ours, theirs = _area(boxes, a), _area(boxes, b)
    distance = np.sqrt((across * across + down * down) / (ours + theirs))
    return float(distance - _shared_area(boxes, a, b) / min(ours, theirs))


@entry
def _count_rivals(things: Things, firsts: Indices, seconds: Indices, found: Rivals) -> None:
    boxes = things.boxes
    for pair in range(len(firsts)):
        a, b = firsts[pair], seconds[pair]
        remoteness, area = _remoteness(boxes, a, b) - 1e-9, _area(boxes, a)
        for rival in range(things.scene_spans[a, 0], things.scene_spans[a, 1]):
            if rival == a or rival == b or things.scores[rival] < things.scores[a]:  # noqa: SIM109
                continue
            if things.scores[rival] < 1 and _same_box(boxes, rival, b):  # only another reading
                continue
            twin = things.labels[rival] == things.labels[a]
            if found.nearer[pair] < ENOUGH_RIVALS or (twin and not found.nearer_twins[pair]):
                nearer = _remoteness(boxes, rival, b) < remoteness
                found.nearer[pair] += nearer
                found.nearer_twins[pair] += nearer and twin
            found.twins[pair] += twin
            if not found.hosts[pair] and _shared_area(boxes, a, rival) > 0.8 * area:
                found.hosts[pair] += _area(boxes, rival) > area
