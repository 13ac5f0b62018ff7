"""The quantities that facts about two boxes are read from. None changes with a move or a zoom."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.compiled import compiled

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Measures = dict[str, NDArray[Any]]

_SLIVER = 1e-9  # stands in for a side of length zero
_ENOUGH_RIVALS = 3


class Things(NamedTuple):
    """The objects of any number of scenes, a row each, scene after scene."""

    boxes: Floats  # x0, y0, x1, y1
    labels: Indices
    scores: Floats
    scene_spans: Indices  # the first row of the object's scene, and the row after its last


class _Boxes:
    def __init__(self, boxes: Floats) -> None:
        self.left, self.top, self.right, self.bottom = np.ascontiguousarray(boxes.T)
        self.width = np.maximum(self.right - self.left, _SLIVER)
        self.height = np.maximum(self.bottom - self.top, _SLIVER)
        self.area = self.width * self.height
        self.x, self.y = (self.left + self.right) / 2, (self.top + self.bottom) / 2


def measure(things: Things, firsts: Indices, seconds: Indices) -> Measures:
    """Each quantity, of the first object against the second."""
    a, b = _Boxes(things.boxes[firsts]), _Boxes(things.boxes[seconds])
    # What the boxes share along each axis; negative where there is a gap.
    across = np.minimum(a.right, b.right) - np.maximum(a.left, b.left)
    down = np.minimum(a.bottom, b.bottom) - np.maximum(a.top, b.top)
    return (
        {"always": np.ones(len(firsts))}
        | _topology(a, b, np.minimum(across, down))
        | _positions(a, b)
        | _sizes(a, b)
        | _overlaps(a, b, across, down)
        | _rivals(things, firsts, seconds)
    )


def _margin(inner: _Boxes, outer: _Boxes) -> Floats:
    """The narrowest space between the inner box and the outer; negative if it sticks out."""
    sides = inner.left - outer.left, outer.right - inner.right
    return np.asarray(np.min([*sides, inner.top - outer.top, outer.bottom - inner.bottom], axis=0))


def _topology(a: _Boxes, b: _Boxes, shared: Floats) -> Measures:
    within, around = _margin(a, b), _margin(b, a)
    nested = (within >= 0) | (around >= 0)
    return {
        "DC": shared < 0,
        "EC": (shared == 0) & ~nested,
        "PO": (shared > 0) & ~nested,
        "EQ": (within == 0) & (around == 0),
        "TPP": (within == 0) & (around < 0),
        "NTPP": within > 0,
        "TPPi": (around == 0) & (within < 0),
        "NTPPi": around > 0,
    }


def _positions(a: _Boxes, b: _Boxes) -> Measures:
    rise, shift = b.y - a.y, a.x - b.x
    taller, mean_width = np.maximum(a.height, b.height), (a.width + b.width) / 2
    return {
        "above": a.bottom <= b.top,
        "rightOf": a.left >= b.right,
        "enclosesHorizontally": (a.left <= b.left) & (a.right >= b.right),
        "enclosesVertically": (a.top <= b.top) & (a.bottom >= b.bottom),
        "centerAbove": rise > 0,
        "centerRightOf": shift > 0,
        "higher": rise / ((a.height + b.height) / 2),
        "furtherRight": shift / mean_width,
        "sideways": np.abs(shift) / mean_width,
        "topHigher": (b.top - a.top) / taller,
        "bottomHigher": (b.bottom - a.bottom) / taller,
        "endsHigh": (b.bottom - a.bottom) / b.height,
        "endsLow": (a.bottom - b.bottom) / b.height,
        "steep": np.degrees(np.arctan2(rise, np.abs(shift))),
    }


def _sizes(a: _Boxes, b: _Boxes) -> Measures:
    ratio = a.area / b.area
    return {
        "areaTiny": ratio < 1 / 4,
        "areaSmall": (ratio >= 1 / 4) & (ratio < 1 / 2),
        "areaMedium": (ratio >= 1 / 2) & (ratio < 3 / 4),
        "areaLarge": ratio >= 3 / 4,
        "larger": ratio,
        "taller": a.height / b.height,
        "wider": a.width / b.width,
        "tall": a.height / a.width,
        "wide": a.width / a.height,
    }


def _overlaps(a: _Boxes, b: _Boxes, across: Floats, down: Floats) -> Measures:
    shared_width = across / np.minimum(a.width, b.width)
    shared_height = down / np.minimum(a.height, b.height)
    gap_squared = np.minimum(across, 0) ** 2 + np.minimum(down, 0) ** 2
    return {
        "inside": np.maximum(across, 0) * np.maximum(down, 0) / a.area,
        "sharesWidth": shared_width,
        "sharesHeight": shared_height,
        "gapAcross": -shared_width,
        "gapDown": -shared_height,
        "apart": np.sqrt(gap_squared / np.minimum(a.area, b.area)),
    }


def _rivals(things: Things, firsts: Indices, seconds: Indices) -> Measures:
    counts = np.zeros((4, len(firsts)), np.int64)
    _count_rivals(things, firsts, seconds, counts)
    nearer, nearer_twins, twins, hosts = counts
    return {
        "nearest": nearer == 0,
        "amongNearest": nearer < _ENOUGH_RIVALS,
        "outdoneByTwin": nearer_twins > 0,
        "hasTwin": twins > 0,
        "insideAnother": hosts > 0,
    }


@compiled
def _area(boxes: Floats, a: int) -> float:
    return float(max((boxes[a, 2] - boxes[a, 0]) * (boxes[a, 3] - boxes[a, 1]), _SLIVER**2))


@compiled
def _shared_area(boxes: Floats, a: int, b: int) -> float:
    across = min(boxes[a, 2], boxes[b, 2]) - max(boxes[a, 0], boxes[b, 0])
    down = min(boxes[a, 3], boxes[b, 3]) - max(boxes[a, 1], boxes[b, 1])
    return float(max(across, 0.0) * max(down, 0.0))


@compiled
def _remoteness(boxes: Floats, a: int, b: int) -> float:
    """The distance between the centers, for the boxes' size, less how far they overlap."""
    across = (boxes[a, 0] + boxes[a, 2] - boxes[b, 0] - boxes[b, 2]) / 2
    down = (boxes[a, 1] + boxes[a, 3] - boxes[b, 1] - boxes[b, 3]) / 2
    ours, theirs = _area(boxes, a), _area(boxes, b)
    distance = np.sqrt((across * across + down * down) / (ours + theirs))
    return float(distance - _shared_area(boxes, a, b) / min(ours, theirs))


@compiled
def _count_rivals(things: Things, firsts: Indices, seconds: Indices, counts: Indices) -> None:
    """Rows of `counts`: nearer to the second, the same with the first's label, twins, hosts.

    Only an object at least as sure as the first is its rival, so junk detections change nothing.
    """
    boxes = things.boxes
    for pair in range(len(firsts)):
        a, b = firsts[pair], seconds[pair]
        remoteness, area = _remoteness(boxes, a, b) - 1e-9, _area(boxes, a)
        for rival in range(things.scene_spans[a, 0], things.scene_spans[a, 1]):
            if rival == a or rival == b or things.scores[rival] < things.scores[a]:  # noqa: SIM109
                continue
            twin = things.labels[rival] == things.labels[a]
            if counts[0, pair] < _ENOUGH_RIVALS or (twin and not counts[1, pair]):
                nearer = _remoteness(boxes, rival, b) < remoteness
                counts[0, pair] += nearer
                counts[1, pair] += nearer and twin
            counts[2, pair] += twin
            if not counts[3, pair] and _shared_area(boxes, a, rival) > 0.8 * area:
                counts[3, pair] += _area(boxes, rival) > area
