"""The quantities that facts about two boxes are read from."""

from typing import NamedTuple

import numpy as np

from relsage.arrays import Doubles, Indices
from relsage.compiled import compiled

ENOUGH_RIVALS = 3
_SLIVER = 1e-9  # stands in for a side of length zero


class Things(NamedTuple):
    """The objects of any number of scenes, a row each, scene after scene."""

    boxes: Doubles  # x0, y0, x1, y1
    labels: Indices
    scores: Doubles
    scene_spans: Indices  # the first row of the object's scene, and the row after its last


class Boxes:
    def __init__(self, boxes: Doubles) -> None:
        self.left, self.top, self.right, self.bottom = np.ascontiguousarray(boxes.T)
        self.width = np.maximum(self.right - self.left, _SLIVER)
        self.height = np.maximum(self.bottom - self.top, _SLIVER)
        self.area = self.width * self.height
        self.x, self.y = (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def margin_in(self, outer: "Boxes") -> Doubles:
        """The narrowest space between this box and one around it; negative if it sticks out."""
        sides = np.minimum(self.left - outer.left, outer.right - self.right)
        ends = np.minimum(self.top - outer.top, outer.bottom - self.bottom)
        return np.asarray(np.minimum(sides, ends))


class Rivals(NamedTuple):
    """Counts of third objects. Only one at least as sure as `a` counts, so junk changes nothing."""

    nearer: Indices  # to `b` than `a` is; not counted far past ENOUGH_RIVALS
    nearer_twins: Indices  # those with the label of `a`; not counted far past 1
    twins: Indices
    hosts: Indices  # larger than `a`, and holding over 80% of it; not counted past 1


class BoxPairs:
    """A first box `a` against a second `b`, for any number of pairs."""

    def __init__(self, things: Things, firsts: Indices, seconds: Indices) -> None:
        self.a, self.b = a, b = Boxes(things.boxes[firsts]), Boxes(things.boxes[seconds])
        # What the boxes share along each axis; negative where there is a gap.
        self.across = np.minimum(a.right, b.right) - np.maximum(a.left, b.left)
        self.down = np.minimum(a.bottom, b.bottom) - np.maximum(a.top, b.top)
        self.overlap = np.minimum(self.across, self.down)
        self.shared_area = np.maximum(self.across, 0) * np.maximum(self.down, 0)
        self.gap_squared = np.minimum(self.across, 0) ** 2 + np.minimum(self.down, 0) ** 2
        self.a_margin, self.b_margin = a.margin_in(b), b.margin_in(a)
        self.nested = (self.a_margin >= 0) | (self.b_margin >= 0)
        self.rise, self.shift = b.y - a.y, a.x - b.x
        self.area_ratio = a.area / b.area
        self.narrower, self.mean_width = np.minimum(a.width, b.width), (a.width + b.width) / 2
        self.shorter, self.taller = np.minimum(a.height, b.height), np.maximum(a.height, b.height)
        self.rivals = Rivals(*np.zeros((len(Rivals._fields), len(firsts)), np.int64))
        _count_rivals(things, firsts, seconds, self.rivals)


@compiled
def _area(boxes: Doubles, a: int) -> float:
    return float(max((boxes[a, 2] - boxes[a, 0]) * (boxes[a, 3] - boxes[a, 1]), _SLIVER**2))


@compiled
def _shared_area(boxes: Doubles, a: int, b: int) -> float:
    across = min(boxes[a, 2], boxes[b, 2]) - max(boxes[a, 0], boxes[b, 0])
    down = min(boxes[a, 3], boxes[b, 3]) - max(boxes[a, 1], boxes[b, 1])
    return float(max(across, 0.0) * max(down, 0.0))


@compiled
def _same_box(boxes: Doubles, a: int, b: int) -> bool:
    corner = boxes[a, 0] == boxes[b, 0] and boxes[a, 1] == boxes[b, 1]
    return bool(corner and boxes[a, 2] == boxes[b, 2] and boxes[a, 3] == boxes[b, 3])


@compiled
def _remoteness(boxes: Doubles, a: int, b: int) -> float:
    """The distance between the centers, for the boxes' size, less how far they overlap."""
    across = (boxes[a, 0] + boxes[a, 2] - boxes[b, 0] - boxes[b, 2]) / 2
    down = (boxes[a, 1] + boxes[a, 3] - boxes[b, 1] - boxes[b, 3]) / 2
    ours, theirs = _area(boxes, a), _area(boxes, b)
    distance = np.sqrt((across * across + down * down) / (ours + theirs))
    return float(distance - _shared_area(boxes, a, b) / min(ours, theirs))


@compiled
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
